"""Splits a row of conditions into joins, as CLIPS does."""

from __future__ import annotations

from collections.abc import Callable, Hashable
from typing import Any

from ..kernel.elements import Relation
from ..model.rules import Accumulate, Pattern, Test
from .checks import OWN, RESULT, Check, Inverse, Place, Same, Several, places, predicates
from .expansion import Accumulated, Quantified, Row, is_test
from .nodes import ACCUMULATE, EXISTS, JOIN, NOT, TEST
from .patterns import PatternPlan, Scope, holds


class JoinPlan:
    def __init__(self, kind: str, specificity: int) -> None:
        self.kind, self.specificity = kind, specificity
        self.pattern: PatternPlan | None = None
        self.inner: tuple[JoinPlan, ...] = ()  # a group's or an accumulator's own chain
        self.checks: tuple[Check, ...] = ()
        self.gate_checks: tuple[Check, ...] = ()
        self.key: tuple[Place, ...] = ()  # of a group: the outer variables that it uses
        self.accumulate: Accumulate | None = None
        self.operand: Check | None = None

    def hold(self, inner: tuple[JoinPlan, ...]) -> None:
        self.inner = inner
        for plan in inner:
            self.specificity += plan.specificity

    def inner_places(self) -> list[Place]:
        found = []
        for plan in self.inner:
            found += places(
                plan.checks + plan.gate_checks + (() if plan.operand is None else (plan.operand,))
            )
            found += plan.inner_places()
        return found

    def set_key(self, level: int) -> None:
        """Groups that open at the same pattern all take the key of the outermost."""
        key = tuple(dict.fromkeys([place for place in self.inner_places() if place.level < level]))
        group = self
        while group.inner and group.accumulate is None:
            group.key, group = key, group.inner[0]

    def add_test(self, check: Check) -> None:
        specificity = 0
        for predicate in predicates((check,)):
            specificity += predicate.specificity
        if self.kind is JOIN:
            self.checks += (check,)
            self.specificity += specificity
            return
        if self.inner and self.accumulate is None:
            self.specificity += specificity + (not self.gate_checks)
        elif self.kind is TEST:
            self.specificity += specificity
        self.gate_checks += (check,)


class Planner:
    def __init__(self, relation: Callable[[Hashable], Relation], facts: dict[Hashable, Place]) -> None:
        self._relation = relation
        self._facts = facts  # the network's places, by level and relation

    def plan(self, row: Row, level: int, scope: Scope) -> tuple[JoinPlan, ...]:
        """The row starts at `level` of its rule. Its variables are added to `scope`."""
        plans: list[JoinPlan] = []
        if not row or is_test(row[0]):
            plans.append(JoinPlan(TEST, 1 if row else 0))
        for item in row:
            if type(item) is Pattern:
                plans.append(self._pattern(item, level + len(plans), scope))
            elif type(item) is Accumulated:
                plans.append(self._accumulator(item, level + len(plans), scope))
            elif type(item) is Quantified and not is_test(item):
                plans.append(self._quantified(item, level + len(plans), scope))
            else:
                last = plans[-1]
                last.add_test(_test(item, scope))
        return tuple(plans)

    def _fact(self, level: int, relation: Relation) -> Place:
        key = level, relation
        place = self._facts.get(key)
        if place is None:
            own = None if level == OWN else self._fact(OWN, relation)
            place = self._facts[key] = Place(level, relation, own)
        return place

    def _pattern(self, pattern: Pattern, level: int, scope: Scope) -> JoinPlan:
        read = PatternPlan(pattern, self._fact(level, self._relation(pattern.relation)), scope)
        plan = JoinPlan(JOIN, read.specificity)
        plan.pattern, plan.checks = read, read.checks
        return plan

    def _quantified(self, item: Quantified, level: int, scope: Scope) -> JoinPlan:
        inner = self.plan(item.row, level, scope.copy())
        plan = JoinPlan(NOT, 0) if item.is_group else inner[0]
        plan.kind = EXISTS if item.exists else NOT
        if item.is_group:
            plan.hold(inner)
            plan.set_key(level)
        return plan

    def _accumulator(self, item: Accumulated, level: int, scope: Scope) -> JoinPlan:
        condition, inside, place = item.condition, scope.copy(), self._fact(level, RESULT)
        plan = JoinPlan(ACCUMULATE, 0)
        plan.accumulate = condition
        plan.hold(self.plan(item.row, level + 1, inside))
        plan.operand = holds(condition.operand, inside, None, False) if condition.operand else None
        if condition.result in scope:
            plan.gate_checks = (Same(place, scope[condition.result]),)
        scope.setdefault(condition.result, place)
        return plan


def _test(item: Any, scope: Scope) -> Check:
    if type(item) is Test:
        return holds(item.predicate, scope, None, False)
    check = Several(tuple([_test(inner, scope) for inner in item.row]), True)
    return check if item.exists else Inverse(check)
