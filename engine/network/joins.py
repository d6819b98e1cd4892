"""Splits a row of conditions into joins, as CLIPS does."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

from ..model.rules import Accumulate, Pattern, Test
from .checks import RESULT, Check, Every, Inverse, Place, Same, places, predicates
from .expansion import Accumulated, Item, Quantified, Row, is_test
from .nodes import Kind
from .patterns import PatternPlan, Scope, holds

Reader = Callable[[Pattern, int, Scope], PatternPlan]


@dataclass
class JoinPlan:
    kind: Kind
    pattern: PatternPlan | None = None
    inner: list[JoinPlan] = field(default_factory=list)
    checks: list[Check] = field(default_factory=list)
    gate_checks: list[Check] = field(default_factory=list)
    specificity: int = 0
    key: tuple[Place, ...] = ()  # of a group: the outer variables that it uses
    accumulate: Accumulate | None = None
    counted: list[JoinPlan] = field(default_factory=list)  # an accumulator's own chain
    operand: Check | None = None

    def places(self) -> Iterator[Place]:
        yield from places([*self.checks, *self.gate_checks, *filter(None, [self.operand])])
        for plan in (*self.inner, *self.counted):
            yield from plan.places()


def plan_joins(row: Row, level: int, scope: Scope, read: Reader) -> list[JoinPlan]:
    """The row starts at `level` of its rule. Its variables are added to `scope`."""
    plans: list[JoinPlan] = []
    if not row or is_test(row[0]):
        plans.append(JoinPlan(Kind.TEST, specificity=len(row[:1])))
    for item in row:
        if is_test(item):
            _add_test(plans[-1], _test(item, scope))
        elif isinstance(item, Pattern):
            plan = read(item, level + len(plans), scope)
            plans.append(JoinPlan(Kind.JOIN, plan, checks=[*plan.checks], specificity=plan.specificity))
        elif isinstance(item, Quantified):
            inner = plan_joins(item.row, level + len(plans), dict(scope), read)
            specificity = sum(plan.specificity for plan in inner)
            plans.append(JoinPlan(Kind.NOT, None, inner, [], [], specificity) if item.is_group else inner[0])
            plans[-1].kind = Kind.EXISTS if item.exists else Kind.NOT
            _set_key(plans[-1], level + len(plans) - 1)
        elif isinstance(item, Accumulated):
            plans.append(_accumulator(item, level + len(plans), scope, read))
    return plans


def _accumulator(item: Accumulated, level: int, scope: Scope, read: Reader) -> JoinPlan:
    condition, inside, place = item.condition, dict(scope), Place(level, RESULT, None)
    plan = JoinPlan(
        Kind.ACCUMULATE, accumulate=condition, counted=plan_joins(item.row, level + 1, inside, read)
    )
    plan.specificity = sum(each.specificity for each in plan.counted)
    plan.operand = holds(condition.operand, inside) if condition.operand else None
    if condition.result in scope:
        plan.gate_checks.append(Same(place, scope[condition.result]))
    scope.setdefault(condition.result, place)
    return plan


def _set_key(group: JoinPlan, level: int) -> None:
    """Groups that open at the same pattern all take the key of the outermost."""
    key = tuple(
        dict.fromkeys(place for plan in group.inner for place in plan.places() if place.level < level)
    )
    while group.inner:
        group.key, group = key, group.inner[0]


def _test(item: Item, scope: Scope) -> Check:
    if isinstance(item, Test):
        return holds(item.predicate, scope)
    assert isinstance(item, Quantified)
    check = Every(tuple(_test(inner, scope) for inner in item.row))
    return check if item.exists else Inverse(check)


def _add_test(plan: JoinPlan, check: Check) -> None:
    specificity = sum(predicate.specificity for predicate in predicates([check]))
    if plan.kind is Kind.JOIN:
        plan.checks.append(check)
        plan.specificity += specificity
        return
    if plan.inner:
        plan.specificity += specificity + (not plan.gate_checks)
    elif plan.kind is Kind.TEST:
        plan.specificity += specificity
    plan.gate_checks.append(check)
