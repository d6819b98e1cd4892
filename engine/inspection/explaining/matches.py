"""How far a rule's conditions are met: each pattern by itself, and each with all before it."""

from __future__ import annotations

from dataclasses import dataclass

from ...kernel.elements import Element
from ...kernel.journal import Activation
from ...model.conditions import variables_in
from ...model.rules import Condition, Exists, Not, Pattern, RuleDef, Term
from ..recording.moment import Moment
from .conditions import binders, in_sequence, terms_of, with_terms
from .probe import PartialMatch, Probe

LIMIT = 10_000  # where counting stops


@dataclass(frozen=True)
class ConditionMatches:
    condition: Condition
    facts: list[Element] | None  # that fit its pattern by itself; None if it has no one pattern
    partials: list[PartialMatch]  # of the conditions up to and including it


@dataclass(frozen=True)
class RuleMatches:
    rule: RuleDef
    conditions: list[ConditionMatches]
    activations: list[Activation]


def matches(moment: Moment, rule: RuleDef) -> RuleMatches:
    probe = Probe(moment.history.runtime, rule, moment.facts())
    conditions, found = in_sequence(rule.conditions), []
    partials = [PartialMatch()]
    for count, condition in enumerate(conditions, 1):
        inner = condition.conditions if isinstance(condition, Not | Exists) else [condition]
        facts = None
        if len(inner) == 1 and isinstance(inner[0], Pattern):
            alone = probe.matches([_by_itself(inner[0])], [PartialMatch()], LIMIT)
            facts = list(dict.fromkeys(each.elements[0] for each in alone))
        partials = partials and probe.matches(conditions[:count], [PartialMatch()], LIMIT)
        found.append(ConditionMatches(condition, facts, partials))
    return RuleMatches(rule, found, [activation for activation in moment.agenda() if activation.rule is rule])


def _by_itself(pattern: Pattern) -> Pattern:
    """Without the tests that need another pattern's variables."""
    terms, own = terms_of(pattern), {pattern.address}
    binding = {spot: name for name, spot in binders(pattern, ()).items()}
    for spot, term in terms.items():
        own.add(binding.get(spot))
        kept = (each for each in term.constraints if own.issuperset(variables_in([each])))
        terms[spot] = Term(tuple(kept), term.multi)
    return with_terms(pattern, terms)
