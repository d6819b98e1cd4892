"""Learned rules in the engine's rule model, from where they can be run or printed."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby

from defrule.clips.code import Actions, Check
from defrule.facts.course import Class, Fallback, Feature
from defrule.model import expressions as nodes
from defrule.model.rules import AnyOf, Literal, Not, Pattern, RuleDef, Satisfies, Slot, Term, Variable

from ..learner import FeatureTest, LearnedRule

_ID = Term((Variable("id"),))
_ANY = Term()


def _pattern(relation: type, *terms: Term) -> Pattern:
    return Pattern(relation, (Slot(None, terms),))


_ANY_FEATURE = _pattern(Feature, _ID, _ANY, _ANY)
_UNDECIDED = Not((_pattern(Class, _ID, _ANY),))


def define_rules(rules: Sequence[LearnedRule], ranking: Sequence[int] | None) -> Iterator[RuleDef]:
    """If the rules can overlap, `ranking` gives their places with the strongest first."""
    saliences = [0] * len(rules)
    weakest_first = (ranking or ())[::-1]
    for place, level in zip(weakest_first, _levels(rules[n] for n in weakest_first), strict=True):
        saliences[place] = level
    for number, (rule, salience) in enumerate(zip(rules, saliences, strict=True), 1):
        guard = (_UNDECIDED,) if ranking or not rule.tests else ()
        action = Actions((_assertion(Class, rule.label),))
        yield RuleDef(f"rule-{number}", (*_patterns(rule.tests), *guard), action, salience)


def define_fallbacks(fallbacks: Sequence[LearnedRule]) -> Iterator[RuleDef]:
    for number, (rule, level) in enumerate(zip(fallbacks, _levels(fallbacks), strict=True), 1):
        action = Actions((_assertion(Class, rule.label), _assertion(Fallback)))
        yield RuleDef(f"fallback-{number}", (*_patterns(rule.tests), _UNDECIDED), action, -1 - level)


def _levels(rules: Iterable[LearnedRule]) -> Iterator[int]:
    """Counts up at each change of class. CLIPS has few saliences, and rules that agree can share one."""
    for level, (_, run) in enumerate(groupby(rules, key=lambda rule: rule.label)):
        yield from (level for _ in run)


def _patterns(tests: Sequence[FeatureTest]) -> list[Pattern]:
    return [_tested(test, f"v{place}") for place, test in enumerate(tests, 1)] or [_ANY_FEATURE]


def _tested(test: FeatureTest, variable: str) -> Pattern:
    value = Term((Literal(test.value),))
    if isinstance(test.value, bool):  # as a table spells it, or as Python and a facts file give it
        value = Term((AnyOf((Literal(str(test.value).upper()), Literal(test.value))),))
    elif test.op != "=":
        check = Check(nodes.Call(test.op, (nodes.Variable(variable), nodes.Constant(test.value))))
        is_number = Check(nodes.Call("numberp", (nodes.Variable(variable),)))
        value = Term((Variable(variable), Satisfies(is_number), Satisfies(check)))
    return _pattern(Feature, _ID, Term((Literal(test.feature),)), value)


def _assertion(relation: type, *values: str) -> nodes.Assert:
    return nodes.Assert(relation, (nodes.Fields(None, (nodes.Variable("id"), *map(nodes.Constant, values))),))
