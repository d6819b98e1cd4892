"""Learned rules in the engine's rule model, from where they can be run or printed.

They are shaped for the Rete. Rules that open alike share their joins, so a row walks a tree only once. A
bound on a number is a `test`, which sees only the rows that came that far, where a constraint would see all.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache
from itertools import groupby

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

from ..learner import FeatureTest, LearnedRule

MOST_TESTS = 8  # in one defrule; a longer rule goes on from a part, which others can share

Tests = tuple[FeatureTest, ...]
Spelling = Callable[[object], object]  # of a nominal value, in the program's language

_ID = Term((Variable("id"),))
_ANY = Term()


def _pattern(relation: type, *terms: Term) -> Pattern:
    return Pattern(relation, (Slot(None, terms),))


_ANY_FEATURE = _pattern(Feature, _ID, _ANY, _ANY)
_UNDECIDED = Not((_pattern(Class, _ID, _ANY),))


def define(
    rules: Sequence[LearnedRule],
    fallbacks: Sequence[LearnedRule],
    may_overlap: bool,
    spell: Spelling,
    is_wanted: Callable[[Tests], bool],
) -> list[RuleDef]:
    """Saliences settle which rule speaks first, and a row that has its class is left alone.

    A rule is left out unless its tests are wanted. The others keep their names and saliences.
    """
    saliences = _saliences(rules) if may_overlap else [0] * len(rules)
    writer = _Writer(spell, is_wanted, part_salience=max(saliences, default=0) + 1)
    for number, (rule, salience) in enumerate(zip(rules, saliences, strict=True), 1):
        writer.add(f"rule-{number}", rule, salience, guarded=may_overlap or not rule.tests, is_fallback=False)
    for number, (rule, level) in enumerate(zip(fallbacks, _levels(fallbacks), strict=True), 1):
        writer.add(f"fallback-{number}", rule, -1 - level, guarded=True, is_fallback=True)
    return writer.definitions


class _Writer:
    def __init__(self, spell: Spelling, is_wanted: Callable[[Tests], bool], part_salience: int) -> None:
        self.definitions: list[RuleDef] = []
        self._spell, self._is_wanted, self._part_salience = spell, is_wanted, part_salience
        self._parts: dict[tuple[str | None, Tests], str] = {}  # by the part before, and their own tests
        # Most tests and conclusions recur in many rules.
        self._run, self._conclusion = cache(self._conditions_of_run), cache(_conclusion)

    def add(self, name: str, rule: LearnedRule, salience: int, guarded: bool, is_fallback: bool) -> None:
        if not self._is_wanted(rule.tests):
            return
        part, starts = None, range(0, len(rule.tests) or 1, MOST_TESTS)
        for start in starts[:-1]:
            part = self._part(part, rule.tests[start : start + MOST_TESTS])
        conditions = self._conditions(part, rule.tests[starts[-1] :]) + (_UNDECIDED,) * guarded
        self.definitions.append(
            RuleDef(name, conditions, self._conclusion(rule.label, is_fallback), salience)
        )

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
        for place, (_, run) in enumerate(groupby(tests, key=lambda test: (test.feature, test.op == "=")), 1):
            conditions += self._run(place, *run)
        return tuple(conditions or [_ANY_FEATURE])

    def _conditions_of_run(self, place: int, *tests: FeatureTest) -> list[Condition]:
        """For tests of one feature in a row. Of its bounds, the last in each direction is tightest."""
        if tests[0].op == "=":
            return [_feature(test.feature, _equal_to(self._spell(test.value))) for test in tests]
        name = f"v{place}"
        number, bounds = nodes.Variable(name), {test.op: nodes.Constant(test.value) for test in tests}
        pattern = _feature(
            tests[0].feature, Variable(name), Satisfies(Check(nodes.Call("numberp", (number,))))
        )
        return [pattern, *(Test(Check(nodes.Call(op, (number, bound)))) for op, bound in bounds.items())]


def _saliences(rules: Sequence[LearnedRule]) -> list[int]:
    """The more precise rule wins, then the wider, then the one learned earlier."""
    merits = [(rule.correct / rule.covered, rule.covered, -place) for place, rule in enumerate(rules)]
    weakest_first = sorted(range(len(rules)), key=merits.__getitem__)
    levels = dict(zip(weakest_first, _levels(rules[place] for place in weakest_first), strict=True))
    return [levels[place] for place in range(len(rules))]


def _levels(rules: Iterable[LearnedRule]) -> Iterator[int]:
    """Counts up at each change of class. CLIPS has few saliences, and rules that agree can share one."""
    for level, (_, run) in enumerate(groupby(rules, key=lambda rule: rule.label)):
        yield from (level for _ in run)


def _feature(name: str, *constraints: Constraint) -> Pattern:
    return _pattern(Feature, _ID, Term((Literal(name),)), Term(constraints))


def _equal_to(value: object) -> Constraint:
    if isinstance(value, bool):  # as a table spells it, or as Python and a facts file give it
        return AnyOf((Literal(str(value).upper()), Literal(value)))
    return Literal(value)


def _conclusion(label: str, is_fallback: bool) -> Actions:
    return Actions((_assertion(Class, label), *([_assertion(Fallback)] if is_fallback else [])))


def _assertion(relation: type, *values: str) -> nodes.Assert:
    return nodes.Assert(relation, (nodes.Fields(None, (nodes.Variable("id"), *map(nodes.Constant, values))),))
