"""Why a rule is not the one to fire, at any moment of a history."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from operator import attrgetter
from typing import Any

from ...clips.namespace import namespace_of
from ...kernel.elements import Element, Relation
from ...kernel.journal import Activation
from ...model.conditions import predicates_in
from ...model.errors import DefruleError
from ...model.rules import Accumulate, Condition, Exists, Forall, Group, Not, Or, Pattern, RuleDef, Test
from ...network.checks import Place
from ...python.declaring import field_key
from ...python.relations import ClassRelation
from ...values import to_python
from ..recording.moment import Moment
from ..words import closest
from .conditions import in_sequence
from .effects import reads_state
from .misses import MissFinder, NearMiss
from .probe import PartialMatch, Probe
from .why import Change, latest_changes

_Converter = Callable[[Place, Any], Any]

SHOWN = 3  # examples of each kind
_SAMPLE = 200  # partial matches among which they are sought
_RETRACTED = 1000  # the latest retracted facts that are tried against a pattern
_ALIKE = 0.74  # one letter in four may differ


@dataclass(frozen=True)
class Unmatched:
    """No fact matches a pattern."""

    condition: Pattern
    relation: Relation
    fact_count: int  # of that relation
    misses: list[NearMiss]
    gone: Change | None  # the retraction of a fact that would match
    unknown_field: str | None  # one that the pattern names, and no fact has
    lookalike: str | None  # what may have been meant, if that or the relation is unknown
    relative: Element | None  # a fact that would match, were it not of a subclass


@dataclass(frozen=True)
class Untrue:
    """A test fails for every match of the conditions before it."""

    condition: Test
    partials: list[PartialMatch]


@dataclass(frozen=True)
class Blocked:
    condition: Not
    blocks: list[tuple[PartialMatch, tuple[Element, ...]]]  # a match so far, and the facts that block it


@dataclass(frozen=True)
class Within:
    """An `or`, `exists`, `forall` or accumulator fails because of what is inside it."""

    condition: Group
    failures: list[Failure]
    counterexample: tuple[Element, ...] = ()  # for `forall`


Failure = Unmatched | Untrue | Blocked | Within


@dataclass(frozen=True)
class Fails:
    number: int  # of the first condition that fails, from 1
    failure: Failure


@dataclass(frozen=True)
class Waiting:
    activation: Activation  # the rule's first
    ahead: int
    first: Activation  # on the agenda
    in_focus: bool
    focus: tuple[str, ...]  # the stack, whose top is last
    strategy: str


@dataclass(frozen=True)
class Spent:
    """The conditions hold, but a rule fires only once for each match."""

    partial: PartialMatch
    step: int | None  # in which it fired on these facts, if that is in the history


@dataclass(frozen=True)
class WhyNot:
    rule: RuleDef
    answer: Fails | Waiting | Spent
    last_fired: int | None
    unsteady: bool  # its tests may read more than facts, and so may not give what they gave at the time


def why_not(
    moment: Moment, rule: RuleDef, values: Mapping[str, Any] | None = None, convert: _Converter | None = None
) -> WhyNot:
    """With `values`, why not with its variables bound to those: CLIPS's, or what `convert` takes."""
    given = _given(moment, rule, values or {}, convert or _from_clips)
    inquiry = _Inquiry(moment, rule)
    last_fired = next((step for step, _ in inquiry.firings()), None)
    agenda = moment.agenda()
    for ahead, activation in enumerate(agenda):
        if activation.rule is rule and given.context.items() <= activation.context.items():
            in_focus = moment.is_in_focus(activation)
            waiting = Waiting(activation, ahead, agenda[0], in_focus, moment.focus, moment.strategy)
            return WhyNot(rule, waiting, last_fired, False)
    namespace = namespace_of(moment.history.runtime.engine)
    unsteady = any(reads_state(predicate, namespace) for predicate in predicates_in(rule.conditions))
    return WhyNot(rule, inquiry.answer(given), last_fired, unsteady)


def variables_of(moment: Moment, rule: RuleDef) -> dict[str, Place]:
    """Those that hold a field."""
    terminals = moment.history.runtime.network.terminals[rule]
    places = {name: place for terminal in terminals for name, place in terminal.scope.items()}
    return {name: place for name, place in places.items() if place.is_field and name[:2] != "__"}


def _given(moment: Moment, rule: RuleDef, values: Mapping[str, Any], convert: _Converter) -> PartialMatch:
    places = variables_of(moment, rule)
    for name in values.keys() - places.keys():
        raise DefruleError(f"{rule.name} has no variable {name}; it has {', '.join(places) or 'none'}")
    return PartialMatch((), {name: convert(places[name], value) for name, value in values.items()})


def _from_clips(place: Place, value: Any) -> Any:
    return to_python(value) if place.relation.keyed else value


class _Inquiry:
    def __init__(self, moment: Moment, rule: RuleDef) -> None:
        self._moment, self._rule = moment, rule
        self._runtime = moment.history.runtime
        self._probe = Probe(self._runtime, rule, moment.facts())

    def answer(self, given: PartialMatch) -> Fails | Spent:
        conditions = in_sequence(self._rule.conditions)
        partials = {each.elements: each for each in self._probe.matches(conditions, [given], _SAMPLE)}
        if not partials:
            return self._first_failure(conditions, [given])
        for step, elements in self.firings():
            if elements in partials:
                return Spent(partials[elements], step)
        return Spent(next(iter(partials.values())), None)

    def firings(self) -> Iterator[tuple[int, tuple[Element, ...]]]:
        """The rule's firings so far, latest first."""
        for stretch in self._moment.history.backwards(self._moment.position):
            for step, fired in reversed(stretch.firings()):
                if fired.rule is self._rule and step <= self._moment.position:
                    yield step, tuple(filter(None, fired.elements))

    def _first_failure(self, conditions: Sequence[Condition], given: list[PartialMatch]) -> Fails:
        """The conditions are known to fail together."""
        reached, count = given, 1
        while count < len(conditions) and (found := self._probe.matches(conditions[:count], given, _SAMPLE)):
            reached, count = found, count + 1
        return Fails(count, self._explained(conditions[count - 1], reached))

    def _explained(self, condition: Condition, given: list[PartialMatch]) -> Failure:
        if isinstance(condition, Pattern):
            return self._unmatched(condition, given)
        if isinstance(condition, Test):
            return Untrue(condition, given[:SHOWN])
        inner = condition.conditions
        if isinstance(condition, Or):
            return Within(condition, [self._inside([choice], given) for choice in inner])
        if isinstance(condition, Exists):
            return Within(condition, [self._inside(inner, given)])
        if isinstance(condition, Accumulate):
            is_empty = condition.needs_match and not self._probe.matches(inner, given, 1)
            return Within(condition, [self._inside(inner, given)] if is_empty else [])
        if isinstance(condition, Forall):
            found = self._probe.matches([inner[0], Not(inner[1:])], given[:1], 1)
            counterexample = found[0].elements[len(given[0].elements) :] if found else ()
            return Within(condition, [self._inside(inner[1:], found)] if found else [], counterexample)
        assert isinstance(condition, Not)
        if len(inner) == 1 and isinstance(inner[0], Not):
            return Within(condition, [self._inside(inner[0].conditions, given)])
        blocks = [
            (partial, found.elements[len(partial.elements) :])
            for partial in given[:SHOWN]
            for found in self._probe.matches(inner, [partial], SHOWN if len(given) == 1 else 1)
        ]
        return Blocked(condition, blocks)

    def _inside(self, conditions: Sequence[Condition], given: list[PartialMatch]) -> Failure:
        return self._first_failure(in_sequence(conditions), given).failure

    def _unmatched(self, pattern: Pattern, given: list[PartialMatch]) -> Unmatched:
        relation = self._runtime.relation(pattern.relation)
        facts = list(filter(self._of_kind(pattern), self._moment.facts()))
        misses = MissFinder(self._runtime, self._rule, pattern).nearest(self._probe, facts, given)
        unknown, lookalike = None, None
        if not facts and not pattern.classes:
            lookalike = closest(relation.name, {each.relation.name for each in self._moment.facts()}, _ALIKE)
        elif isinstance(relation, ClassRelation):
            fields = {key for fact in facts for key in fact.fact if isinstance(key, str)}
            keys = (field_key(slot.name.split("__")[0]) for slot in pattern.slots if slot.name)
            named = (key for key in keys if isinstance(key, str) and key not in relation.declared)
            if unknown := next((name for name in named if name not in fields), None):
                lookalike = closest(unknown, fields, _ALIKE)
        gone, relative = self._gone(pattern, given), self._relative(pattern, given)
        return Unmatched(pattern, relation, len(facts), misses[:SHOWN], gone, unknown, lookalike, relative)

    def _relative(self, pattern: Pattern, given: list[PartialMatch]) -> Element | None:
        wanted = self._runtime.relation(pattern.relation)
        if isinstance(wanted, ClassRelation) and pattern.slots:
            for other in dict.fromkeys(element.relation for element in self._moment.facts()):
                if isinstance(other, ClassRelation) and wanted.fact_class in other.fact_class.__mro__[1:]:
                    for found in self._probe.matches([replace(pattern, relation=other.fact_class)], given, 1):
                        return found.elements[-1]
        return None

    def _gone(self, pattern: Pattern, given: list[PartialMatch]) -> Change | None:
        is_of_kind = self._of_kind(pattern)
        changes = latest_changes(self._moment, lambda element: not element.alive and is_of_kind(element))
        latest = islice((change for change in changes if not change.added), _RETRACTED)
        retracted = {change.element: change for change in latest}
        matched = Probe(self._runtime, self._rule, retracted).matches([pattern], given, _SAMPLE)
        return max((retracted[found.elements[-1]] for found in matched), key=attrgetter("step"), default=None)

    def _of_kind(self, pattern: Pattern) -> Callable[[Any], bool]:
        """Whether an element is of its relation, or of one of its classes."""
        if pattern.classes:
            return lambda each: each.relation.has_instances and each.relation.definition in pattern.classes
        relation = self._runtime.relation(pattern.relation)
        return lambda each: each.relation is relation
