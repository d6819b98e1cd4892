"""Learned rules in the engine's rule model, from where they can be run or printed.

They are shaped for the Rete. Rules that open alike share their joins, so a row walks a tree only once. A
bound on a number is a `test`, which sees only the rows that came that far, where a constraint would see all.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cache, cached_property, lru_cache, partial
from itertools import count, groupby
from operator import attrgetter
from typing import Any

from defrule.clips.code import Actions, Check
from defrule.facts.course import Class, Fallback, Feature, Passed
from defrule.model import expressions as nodes
from defrule.model.rules import (
    AnyOf,
    Condition,
    Constraint,
    Literal,
    Not,
    Pattern,
    RuleDef,
    Satisfies,
    Slot,
    Term,
    Test,
    Variable,
)

from ..learner import FeatureTest, LearnedRule, Tests

MOST_TESTS = 8  # in one defrule; a longer rule goes on from a part, which others can share

Clause = tuple[Tests | None, str]  # tests and a class. None leaves a rule out, and the rest keep their names
Spelling = Callable[[object], object]  # of a nominal value, in the program's language

_ID = Term((Variable("id"),))
_ANY = Term()
_FEATURE = attrgetter("feature")


def _pattern(relation: type, *terms: Term) -> Pattern:
    return Pattern(relation, (Slot(None, terms),))


_ANY_FEATURE = _pattern(Feature, _ID, _ANY, _ANY)
_UNDECIDED = Not((_pattern(Class, _ID, _ANY),))


def define(
    rules: Iterable[Clause], fallbacks: Sequence[Clause], saliences: Sequence[int] | None, spell: Spelling
) -> list[RuleDef]:
    """Rules that overlap need `saliences` to settle which speaks first. A row with a class is left alone."""
    writer = _Writer(spell, part_salience=max(saliences or [0]) + 1)
    for number, (tests, label) in enumerate(rules, 1):
        if tests is not None:
            salience, guarded = (saliences[number - 1], True) if saliences else (0, not tests)
            writer.add(f"rule-{number}", tests, label, salience, guarded, is_fallback=False)
    for number, (tests, label), level in zip(count(1), fallbacks, _levels(label for _, label in fallbacks)):
        if tests is not None:
            writer.add(f"fallback-{number}", tests, label, -1 - level, guarded=True, is_fallback=True)
    return writer.definitions


class _Writer:
    def __init__(self, spell: Spelling, part_salience: int) -> None:
        self.definitions: list[RuleDef] = []
        self._part_salience = part_salience
        self._parts: dict[tuple[str | None, Tests], str] = {}  # by the part before, and their own tests
        # Most patterns and conclusions recur in many rules.
        self._run = cache(partial(_conditions_of_run, spell))
        self._conclusion = cache(_conclusion)

    def add(
        self, name: str, tests: Tests, label: str, salience: int, guarded: bool, is_fallback: bool
    ) -> None:
        part = None
        while len(tests) > MOST_TESTS:
            part, tests = self._part(part, tests[:MOST_TESTS]), tests[MOST_TESTS:]
        conditions = self._conditions(part, tests) + (_UNDECIDED,) * guarded
        self.definitions.append(RuleDef(name, conditions, self._conclusion(label, is_fallback), salience))

    def _part(self, before: str | None, tests: Tests) -> str:
        if (before, tests) not in self._parts:
            name = self._parts[before, tests] = f"part-{len(self._parts) + 1}"
            action = Actions((_assertion(Passed, name),))
            self.definitions.append(
                RuleDef(name, self._conditions(before, tests), action, self._part_salience)
            )
        return self._parts[before, tests]

    def _conditions(self, part: str | None, tests: Tests) -> tuple[Condition, ...]:
        conditions: list[Condition] = [_pattern(Passed, _ID, Term((Literal(part),)))] if part else []
        for place, (_, run) in enumerate(groupby(tests, key=_FEATURE), 1):
            conditions += self._run(place, *run)
        return tuple(conditions or [_ANY_FEATURE])


def _conditions_of_run(spell: Spelling, place: int, *tests: FeatureTest) -> list[Condition]:
    """For tests of one feature in a row. Of its bounds, the last in each direction is tightest."""
    name = tests[0].feature
    conditions: list[Condition] = [
        _feature(name, _equal_to(spell(value))) for _, op, value in tests if op == "="
    ]
    if bounds := {op: value for _, op, value in tests if op != "="}:
        pattern, number = _number(name, f"v{place}")
        calls = (nodes.Call(op, (number, nodes.Constant(bound))) for op, bound in bounds.items())
        conditions += [pattern, *map(Test, map(Check, calls))]
    return conditions


@lru_cache(maxsize=1024)
def _number(feature: str, name: str) -> tuple[Pattern, nodes.Variable]:
    number = nodes.Variable(name)
    return _feature(feature, Variable(name), Satisfies(Check(nodes.Call("numberp", (number,))))), number


def saliences_by_merit(rules: Sequence[LearnedRule]) -> list[int]:
    """The more precise rule wins, then the wider, then the one learned earlier."""
    merits = [(rule.correct / rule.covered, rule.covered, -place) for place, rule in enumerate(rules)]
    weakest_first = sorted(range(len(rules)), key=merits.__getitem__)
    levels = dict(zip(weakest_first, _levels(rules[place].label for place in weakest_first), strict=True))
    return [levels[place] for place in range(len(rules))]


def _levels(labels: Iterable[str]) -> Iterator[int]:
    """Counts up at each change of class. CLIPS has few saliences, and rules that agree can share one."""
    return (level for level, (_, run) in enumerate(groupby(labels)) for _ in run)


def _feature(name: str, *constraints: Constraint) -> Pattern:
    return _pattern(Feature, _ID, Term((Literal(name),)), Term(constraints))


def _equal_to(value: object) -> Constraint:
    if isinstance(value, bool):  # as a table spells it, or as Python and a facts file give it
        return AnyOf((Literal(str(value).upper()), Literal(value)))
    return Literal(value)


class _Conclusion(Actions):
    """Hundreds of rules end alike, so those that find the row's id in the same place share one tree."""

    variables = ("id",)

    @cached_property
    def _trees(self) -> dict[object, tuple[Any, int]]:
        return {}

    def action_tree(self, runtime: Any, names: Sequence[str], readers: Mapping[str, Any]) -> tuple[Any, int]:
        key = runtime, readers["id"].slot, readers["id"].column
        if key not in self._trees:
            self._trees[key] = super().action_tree(runtime, names, readers)
        return self._trees[key]


def _conclusion(label: str, is_fallback: bool) -> Actions:
    return _Conclusion((_assertion(Class, label), *([_assertion(Fallback)] if is_fallback else [])))


def _assertion(relation: type, *values: str) -> nodes.Assert:
    return nodes.Assert(relation, (nodes.Fields(None, (nodes.Variable("id"), *map(nodes.Constant, values))),))
