"""Lays out the network, sharing and ordering nodes exactly as CLIPS does: firing order follows from that."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass, field
from itertools import count

from ..kernel.elements import Relation
from ..model.rules import Pattern, RuleDef, Test
from .checks import OWN, Check, Every, Inverse, Place, Same, places, predicates
from .expansion import Item, Quantified, Row, alternatives, is_test
from .nodes import End, GroupInput, Join, Kind, Needs, Node, Step, Terminal
from .patterns import PatternPlan, Scope, StepPlan, holds


@dataclass
class JoinPlan:
    kind: Kind
    pattern: PatternPlan | None = None
    inner: list[JoinPlan] = field(default_factory=list)
    checks: list[Check] = field(default_factory=list)
    gate_checks: list[Check] = field(default_factory=list)
    specificity: int = 0
    key: tuple[Place, ...] = ()  # of a group: the outer variables that it uses

    def places(self) -> Iterator[Place]:
        yield from places([*self.checks, *self.gate_checks])
        for plan in self.inner:
            yield from plan.places()


@dataclass
class Addition:
    """What a rule added to the network."""

    terminals: list[Terminal] = field(default_factory=list)
    nodes: list[Node] = field(default_factory=list)
    ends: list[End] = field(default_factory=list)


class Layout:
    def __init__(self, relation: Callable[[Hashable], Relation]) -> None:
        self.trees: dict[Relation, Step] = {}
        self.first_joins: list[Node] = []
        self._relation = relation
        self._joins: dict[tuple[Join | None, Hashable], Join] = {}
        self._serials = count(1)
        self._added = Addition()
        self._late = False

    def joins(self) -> list[Join]:
        return list(self._joins.values())

    def ends(self) -> list[End]:
        return [end for tree in self.trees.values() for end in tree.all_ends()]

    def add(self, rule: RuleDef, late: bool) -> Addition:
        """A rule is `late` if there are facts already."""
        planned = []
        for row, logical in alternatives(rule):  # all planned first, so that a bad rule adds nothing
            supporting = len(self._plan(row[:logical], 0, {})) if logical else 0
            scope: Scope = {}
            planned.append((self._plan(row, 0, scope), scope, supporting))
        self._added, self._late = Addition(), late
        for plans, scope, supporting in planned:
            last, needs = self._build(plans, None, frozenset(), supporting)
            terminal = Terminal(last, rule, scope, sum(plan.specificity for plan in plans), supporting)
            self._attach(terminal, needs, linked=bool(supporting))
            self._added.terminals.append(terminal)
        return self._added

    def remove(self, node: Node) -> list[Node]:
        """Take a node out, and with it whatever served only that node. Returns them all."""
        node.removed, removed = True, [node]
        (node.parent.successors if node.parent else self.first_joins).remove(node)
        if isinstance(node, Join):
            del self._joins[node.parent, node.identity]
            if node.group:
                removed += self.remove(node.group)
            if node.end:
                node.end.joins.remove(node)
                if not node.end.joins:
                    _remove_end(node.end)
        parent = node.parent
        if parent and not parent.successors and (parent.parent, parent.identity) in self._joins:
            removed += self.remove(parent)
        return removed

    def _plan(self, row: Row, level: int, scope: Scope) -> list[JoinPlan]:
        plans: list[JoinPlan] = []
        if not row or is_test(row[0]):
            plans.append(JoinPlan(Kind.TEST, specificity=len(row[:1])))
        for item in row:
            if is_test(item):
                _add_test(plans[-1], _test(item, scope))
            elif isinstance(item, Pattern):
                plan = PatternPlan(item, self._relation(item.relation), level + len(plans), scope)
                plans.append(JoinPlan(Kind.JOIN, plan, checks=plan.checks, specificity=plan.specificity))
            elif isinstance(item, Quantified):
                inner = self._plan(item.row, level + len(plans), dict(scope))
                specificity = sum(plan.specificity for plan in inner)
                plans.append(
                    JoinPlan(Kind.NOT, None, inner, [], [], specificity) if item.is_group else inner[0]
                )
                plans[-1].kind = Kind.EXISTS if item.exists else Kind.NOT
                _set_key(plans[-1], level + len(plans) - 1)
        return plans

    def _build(
        self, plans: list[JoinPlan], parent: Join | None, needs: Needs, logical: int = 0
    ) -> tuple[Join, Needs]:
        for plan in plans:
            level = parent.level + 1 if parent else 0
            end, last_inner, right_needs = None, None, needs
            if plan.pattern:
                end = self._end(plan.pattern)
                right_needs |= _needs(plan.pattern, level)
            elif plan.inner:
                last_inner, right_needs = self._build(plan.inner, parent, needs)
            # The optional slots that a rule asks for do not split a join that CLIPS would share, unless they
            # decide what blocks.
            blocking = None if plan.kind is Kind.JOIN else right_needs - needs
            checks = (tuple(plan.checks), tuple(plan.gate_checks))
            identity: Hashable = (plan.kind, end, last_inner, plan.key, checks, blocking)
            own_needs = right_needs if end else needs
            if self._is_too_narrow(self._joins.get((parent, identity)), own_needs):
                identity = (identity, own_needs)
            join = self._joins.get((parent, identity))
            if join and 0 < logical == level and not join.holds_support and _has_matches(join):
                join.identity = object()  # CLIPS shares it no further
                self._joins[parent, join.identity], join = join, None
            if join is None:
                join = self._joins[parent, identity] = Join(parent, plan.kind, identity)
                self._equip(join, plan, end)
                self._attach(join, own_needs, second=last_inner is not None)
                if last_inner:
                    join.group = GroupInput(last_inner, join)
                    self._attach(join.group, right_needs - needs, linked=True)
                    join.linked = True
            join.holds_support |= 0 < logical == level
            join.needs[own_needs] = None
            parent, needs = join, right_needs if plan.kind is Kind.JOIN else needs
        assert parent
        return parent, needs

    def _is_too_narrow(self, node: Join | End | None, needs: Needs) -> bool:
        """A memory that has been filled already may lack facts that a late rule would take."""
        return self._late and node is not None and not any(known <= needs for known in node.needs)

    def _equip(self, join: Join, plan: JoinPlan, end: End | None) -> None:
        join.checks, join.gate_checks = tuple(plan.checks), tuple(plan.gate_checks)
        if end and plan.pattern:
            join.end = end
            end.joins.append(join)
            join.key = tuple(place for place, _ in plan.pattern.key)
            hashed = {Same(Place(join.level, end.relation, own), place) for place, own in plan.pattern.key}
            join.checks = tuple(check for check in plan.checks if check not in hashed)
        else:
            join.key = plan.key

    def _attach(self, node: Node, needs: Needs, linked: bool = False, second: bool = False) -> None:
        siblings = node.parent.successors if node.parent else self.first_joins
        siblings.insert(len(siblings) - (second and node.parent is not None), node)
        node.needs[needs] = None
        self._added.nodes.append(node)
        if linked:
            for upstream in (*node.chain, node):
                upstream.linked = True

    def _end(self, plan: PatternPlan) -> End:
        relation, needs = plan.relation, _needs(plan, OWN)
        if relation not in self.trees:
            self.trees[relation] = Step(StepPlan(), None, None, 0)
        step = self.trees[relation]
        for step_plan, literal in plan.steps(needs if relation.is_untyped else None):
            step = self._child(step, step_plan, step_plan)
            if step_plan.lookup:
                step = self._child(step, StepPlan(), literal)
        last_splits = tuple(plan.last_splits)
        identity: Hashable = last_splits
        if self._is_too_narrow(step.ends.get(identity), needs):
            identity = (identity, needs)
        if identity not in step.ends:
            key = tuple(field for _, field in plan.key)
            step.ends[identity] = End(step, identity, relation, key, last_splits)
            self._added.ends.append(step.ends[identity])
        step.ends[identity].needs[needs] = None
        return step.ends[identity]

    def _child(self, parent: Step, plan: StepPlan, key: Hashable) -> Step:
        if key not in parent.children:
            parent.children[key] = Step(plan, parent, key, next(self._serials))
            parent.children[key].late = self._late
        return parent.children[key]


def _has_matches(join: Join) -> bool:
    """In CLIPS, the joins that need no fact pass their match on as soon as they are defined."""
    return bool(join.memory) or all(
        upper.kind in (Kind.NOT, Kind.TEST) and not upper.group for upper in join.chain
    )


def _set_key(group: JoinPlan, level: int) -> None:
    """Groups that open at the same pattern all take the key of the outermost."""
    key = tuple(
        dict.fromkeys(place for plan in group.inner for place in plan.places() if place.level < level)
    )
    while group.inner:
        group.key, group = key, group.inner[0]


def _needs(plan: PatternPlan, level: int) -> Needs:
    return frozenset((level, plan.relation, slot) for slot in plan.needs)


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


def _remove_end(end: End) -> None:
    step = end.step
    del step.ends[end.identity]
    while step.parent and not step.ends and not step.children:
        del step.parent.children[step.key]
        step = step.parent
