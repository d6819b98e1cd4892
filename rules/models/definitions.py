"""Learned rules in the engine's rule model, from where they can be run or printed."""

from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import groupby

from defrule.clips.code import Actions, Check
from defrule.facts.course import Class, Fallback, Feature, Passed
from defrule.model import expressions as nodes
from defrule.model.rules import AnyOf, Literal, Not, Pattern, RuleDef, Satisfies, Slot, Term, Variable

from ..learner import FeatureTest, LearnedRule

MOST_TESTS = 90  # in one defrule, which keeps it within the engine's limit on conditions

_ID = Term((Variable("id"),))
_ANY = Term()


def _pattern(relation: type, *terms: Term) -> Pattern:
    return Pattern(relation, (Slot(None, terms),))


_ANY_FEATURE = _pattern(Feature, _ID, _ANY, _ANY)
_UNDECIDED = Not((_pattern(Class, _ID, _ANY),))


def define(
    rules: Sequence[LearnedRule], fallbacks: Sequence[LearnedRule], may_overlap: bool
) -> list[RuleDef]:
    """Saliences settle which rule speaks first, and a row that has its class is left alone."""
    saliences = _saliences(rules) if may_overlap else [0] * len(rules)
    highest = max(saliences, default=0)
    definitions = []
    for number, (rule, salience) in enumerate(zip(rules, saliences, strict=True), 1):
        parts, patterns = _in_parts(name := f"rule-{number}", rule.tests, highest + 1)
        guard = (_UNDECIDED,) if may_overlap or not rule.tests else ()
        definitions += [*parts, RuleDef(name, (*patterns, *guard), _conclusion(rule.label, False), salience)]
    for number, (rule, level) in enumerate(zip(fallbacks, _levels(fallbacks), strict=True), 1):
        parts, patterns = _in_parts(name := f"fallback-{number}", rule.tests, highest + 1)
        definitions += [
            *parts,
            RuleDef(name, (*patterns, _UNDECIDED), _conclusion(rule.label, True), -1 - level),
        ]
    return definitions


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


def _in_parts(name: str, tests: Sequence[FeatureTest], salience: int) -> tuple[list[RuleDef], list[Pattern]]:
    """The rules that check the early tests of a very long rule, and the patterns that are left to it."""
    parts: list[RuleDef] = []
    passed: list[Pattern] = []
    while len(tests) > MOST_TESTS:
        part = f"{name}-part-{len(parts) + 1}"
        conditions = (*passed, *_patterns(tests[:MOST_TESTS]))
        parts.append(RuleDef(part, conditions, Actions((_assertion(Passed, part),)), salience))
        passed, tests = [_pattern(Passed, _ID, Term((Literal(part),)))], tests[MOST_TESTS:]
    return parts, passed + _patterns(tests)


def _patterns(tests: Sequence[FeatureTest]) -> list[Pattern]:
    return [_tested(place, *test) for place, test in enumerate(tests, 1)] or [_ANY_FEATURE]


@lru_cache(maxsize=4096, typed=True)
def _tested(place: int, feature: str, op: str, value: object) -> Pattern:
    term = Term((Literal(value),))
    if isinstance(value, bool):  # as a table spells it, or as Python and a facts file give it
        term = Term((AnyOf((Literal(str(value).upper()), Literal(value))),))
    elif op != "=":
        variable = f"v{place}"
        check = Check(nodes.Call(op, (nodes.Variable(variable), nodes.Constant(value))))
        is_number = Check(nodes.Call("numberp", (nodes.Variable(variable),)))
        term = Term((Variable(variable), Satisfies(is_number), Satisfies(check)))
    return _pattern(Feature, _ID, Term((Literal(feature),)), term)


@lru_cache(maxsize=4096)
def _conclusion(label: str, is_fallback: bool) -> Actions:
    return Actions((_assertion(Class, label), *([_assertion(Fallback)] if is_fallback else [])))


def _assertion(relation: type, *values: str) -> nodes.Assert:
    return nodes.Assert(relation, (nodes.Fields(None, (nodes.Variable("id"), *map(nodes.Constant, values))),))
