"""Lays out the network, sharing and ordering nodes exactly as CLIPS does: firing order follows from that."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass, field
from functools import partial
from typing import Any, cast

from ..kernel.elements import Relation
from ..model.rules import Pattern, RuleDef
from .checks import OWN
from .expansion import alternatives
from .joins import JoinPlan, plan_joins
from .nodes import AlphaMemory, BetaNode, GroupInput, Join, Kind, Needs, Step, Terminal
from .patterns import PatternPlan, Scope, StepPlan
from .wiring import Wiring

PLANS_KEPT = 1000
_NO_NEEDS: Needs = frozenset()


@dataclass
class Addition:
    """What a rule added to the network: the nodes from `start` up to `end`."""

    rule: RuleDef
    start: int
    end: int = 0
    terminals: list[Terminal] = field(default_factory=list)
    memories: list[AlphaMemory] = field(default_factory=list)
    # The topmost new nodes. Each has the frontmost old successor of its parent, unless it is a first node.
    topmost: list[tuple[BetaNode, BetaNode | None]] = field(default_factory=list)
    unshared: set[int] = field(default_factory=set)  # joins that it did not share, since they had tokens


class Network:
    """It holds no matches, and nothing of any engine."""

    def __init__(self) -> None:
        self.nodes: list[Any] = []  # by number; None for one that has been removed
        self.roots: list[Step | None] = []  # by relation number
        self.first_joins: list[Any] = []
        self.terminals: dict[RuleDef, list[Terminal]] = {}
        self.joins: dict[tuple[Join | None, Hashable], Join] = {}
        self._plans: dict[Hashable, tuple[PatternPlan, Scope]] = {}  # each with the scope that it leaves

    def root(self, relation: Relation) -> Step:
        self.roots += [None] * (relation.number + 1 - len(self.roots))
        root = self.roots[relation.number] = self.roots[relation.number] or Step(StepPlan(), None, None)
        return root

    def columns(self, relation: Relation) -> list[Any]:
        root = self.roots[relation.number] if relation.number < len(self.roots) else None
        return root.columns if root else []

    def add(self, rule: RuleDef, runtime: Any, late: bool, has_tokens: Callable[[int], bool]) -> Addition:
        """A rule is `late` if there are facts already."""
        planned, read = [], partial(self._read, runtime.relation)
        for row, logical in alternatives(rule):  # all planned first, so that a bad rule adds nothing
            supporting = len(plan_joins(row[:logical], 0, {}, read)) if logical else 0
            scope: Scope = {}
            planned.append((plan_joins(row, 0, scope, read), scope, supporting))
        builder = _Builder(
            self, Wiring(runtime, self.root), Addition(rule, len(self.nodes)), late, has_tokens
        )
        for plans, scope, supporting in planned:
            builder.add_terminal(plans, scope, supporting)
        self.terminals[rule], builder.added.end = builder.added.terminals, len(self.nodes)
        return builder.added

    def _read(
        self, relation: Callable[[Hashable], Relation], pattern: Pattern, level: int, scope: Scope
    ) -> PatternPlan:
        """Rules that a program writes, as the learners do, have the very same patterns over and over."""
        if pattern.position:  # it stands once, in some text
            return PatternPlan(pattern, relation(pattern.relation), level, scope)
        key = (id(pattern), level, *scope.items())  # the plan holds the pattern, so its id is not reused
        if known := self._plans.get(key):
            scope.update(known[1])
            return known[0]
        if len(self._plans) > PLANS_KEPT:
            self._plans.clear()
        plan = PatternPlan(pattern, relation(pattern.relation), level, scope)
        self._plans[key] = plan, dict(scope)
        return plan

    def remove(self, node: BetaNode) -> list[BetaNode | AlphaMemory]:
        """Take a node out, and with it whatever served only that node. Returns them, downstream first."""
        removed: list[BetaNode | AlphaMemory] = [node]
        self._plans.clear()
        (node.parent.successors if node.parent else self.first_joins).remove(node)
        if isinstance(node, Join):
            del self.joins[node.parent, node.identity]
            if node.group:
                removed += self.remove(node.group)
            if isinstance(node.source, Join):
                removed.append(node.source)
            if node.alpha:
                node.alpha.successors.remove(node)
                if not node.alpha.successors:
                    _remove_memory(node.alpha)
                    removed.append(node.alpha)
        parent = node.parent
        if parent and not parent.successors and (parent.parent, parent.identity) in self.joins:
            removed += self.remove(parent)
        return removed

    def keep_only(self, rules: Iterable[RuleDef]) -> None:
        """Take out every node that serves none of these, in whatever state `add` or `remove` has left it."""
        self.terminals = {rule: self.terminals[rule] for rule in rules}
        self._plans.clear()  # they name alpha memories
        kept: set[Any] = set()
        waiting: list[Any] = [terminal for terminals in self.terminals.values() for terminal in terminals]
        while waiting:
            if (node := waiting.pop()) is not None and node not in kept:
                kept.add(node)
                waiting += [getattr(node, source, None) for source in ("parent", "group", "alpha")]
        for number, node in enumerate(self.nodes):
            if node in kept:
                node.successors[:] = filter(kept.__contains__, node.successors)
                continue
            if isinstance(node, AlphaMemory) and node in node.step.memories:
                _remove_memory(node)
            self.nodes[number] = None
        self.first_joins[:] = filter(kept.__contains__, self.first_joins)
        self.joins = {key: join for key, join in self.joins.items() if join in kept}


class _Builder:
    """Adds one rule. Each node is wired before it is attached, so the matcher never meets half of one."""

    def __init__(
        self,
        network: Network,
        wiring: Wiring,
        added: Addition,
        late: bool,
        has_tokens: Callable[[int], bool],
    ) -> None:
        self.network, self.wiring, self.added, self.late, self.has_tokens = (
            network,
            wiring,
            added,
            late,
            has_tokens,
        )

    def add_terminal(self, plans: list[JoinPlan], scope: Scope, logical: int) -> None:
        last, needs = self._build(plans, None, _NO_NEEDS, logical)
        specificity = sum(plan.specificity for plan in plans)
        terminal = self._numbered(Terminal, last, needs, self.added.rule, scope, specificity, logical)
        self.wiring.terminal(terminal)
        self._attach(terminal)
        self.added.terminals.append(terminal)

    def _numbered(self, kind: Any, *details: Any) -> Any:
        node = kind(len(self.network.nodes), *details)
        self.network.nodes.append(node)
        return node

    def _build(
        self, plans: list[JoinPlan], parent: Join | None, needs: Needs, logical: int = 0
    ) -> tuple[Join, Needs]:
        joins = self.network.joins
        for plan in plans:
            if plan.accumulate:
                parent = self._accumulator(plan, parent, needs)
                continue
            level = parent.level + 1 if parent else 0
            alpha, last_inner, right_needs = None, None, needs
            if plan.pattern:
                alpha = self._alpha_memory(plan.pattern)
                right_needs = needs | _needs(plan.pattern, level) if plan.pattern.needs else needs
            elif plan.inner:
                last_inner, right_needs = self._build(plan.inner, parent, needs)
            # The optional fields that a rule asks for do not split a join that CLIPS would share, unless they
            # decide what blocks.
            blocking = None if plan.kind is Kind.JOIN else right_needs - needs
            checks = (tuple(plan.checks), tuple(plan.gate_checks))
            identity: Hashable = (plan.kind, alpha, last_inner, plan.key, checks, blocking)
            own_needs = right_needs if alpha else needs
            join = joins.get((parent, identity))
            if self._is_too_narrow(join, own_needs):
                identity = (identity, own_needs)
                join = joins.get((parent, identity))
            if join and 0 < logical == level and not join.holds_support and self._has_matches(join):
                join.identity = object()  # CLIPS shares it no further
                joins[parent, join.identity], join = join, None
            if join is None:
                join = self._numbered(Join, parent, own_needs, plan.kind, identity)
                self._equip(join, plan, alpha, last_inner, right_needs - needs)
                joins[parent, identity] = join
            elif own_needs not in join.needs:
                join.needs[own_needs] = None
                self._rewire([join, *join.successors])
            join.holds_support |= 0 < logical == level
            parent, needs = join, right_needs if plan.kind is Kind.JOIN else needs
        assert parent
        return parent, needs

    def _accumulator(self, plan: JoinPlan, parent: Join | None, needs: Needs) -> Join:
        """No other rule shares it, nor the chain that hangs from its source."""
        source = self._numbered(Join, parent, needs, Kind.TEST, object())
        last_inner, inner_needs = self._build(plan.counted, source, needs)
        join: Join = self._numbered(Join, parent, needs, plan.kind, object())
        join.source, join.gate_checks = source, tuple(plan.gate_checks)
        join.group = self._numbered(GroupInput, last_inner, inner_needs, join)
        self.wiring.accumulator(join, plan)
        self._attach(join)
        self._attach(join.group)
        self.network.joins[parent, join.identity] = join
        return join

    def _rewire(self, nodes: list[BetaNode]) -> None:
        for node in nodes:
            self.wiring.node(node)

    def _is_too_narrow(self, node: Join | AlphaMemory | None, needs: Needs) -> bool:
        """A node that has been at work already may have turned away facts that a late rule would take."""
        return self.late and node is not None and not any(known <= needs for known in node.needs)

    def _has_matches(self, join: Join) -> bool:
        """In CLIPS, the joins that need no fact pass their match on as soon as they are defined."""
        if self.has_tokens(join.number):
            self.added.unshared.add(join.number)
            return True
        return all(upper.kind in (Kind.NOT, Kind.TEST) and not upper.group for upper in join.chain)

    def _equip(
        self,
        join: Join,
        plan: JoinPlan,
        alpha: AlphaMemory | None,
        last_inner: Join | None,
        inner_needs: Needs,
    ) -> None:
        join.checks, join.gate_checks, join.places = tuple(plan.checks), tuple(plan.gate_checks), plan.key
        if alpha and plan.pattern:
            join.alpha, join.right = alpha, alpha.number
            join.places = tuple([place for place, _ in plan.pattern.key])
        if last_inner:
            join.group = group = self._numbered(GroupInput, last_inner, inner_needs, join)
            join.right, join.is_group = group.number, True
        self.wiring.node(join.group or join)
        self._attach(join, second=last_inner is not None)
        if alpha:
            alpha.successors.append(join)
        if join.group:
            self._attach(join.group)

    def _attach(self, node: BetaNode, second: bool = False) -> None:
        parent, start = node.parent, self.added.start
        siblings = parent.successors if parent else self.network.first_joins
        if parent is None or parent.number < start:
            old = (each for each in reversed(siblings) if each.number < start)
            self.added.topmost.append((node, next(old, None) if parent else None))
        siblings.insert(len(siblings) - (second and parent is not None), node)

    def _alpha_memory(self, plan: PatternPlan) -> AlphaMemory:
        if plan.memory and not self.late:
            return cast(AlphaMemory, plan.memory)
        relation, needs = plan.relation, _needs(plan, OWN)
        step = self.network.root(relation)
        for step_plan, literal in plan.steps(needs if relation.is_untyped else None):
            step = step.by_value.get(step_plan) or self._step(step, step_plan, step_plan, relation)
            if step_plan.split:
                step.takes_the_rest &= step_plan.split in plan.last_splits
            if step_plan.lookup:
                step = step.by_value.get(literal) or self._step(step, StepPlan(), literal, relation)
        last_splits = tuple(plan.last_splits)
        known = {memory.identity: memory for memory in step.memories}
        fields = tuple([field for _, field in plan.key])
        is_object = relation.has_instances
        identity: Hashable = (
            (last_splits, fields, plan.pattern.classes, plan.columns) if is_object else last_splits
        )
        if self._is_too_narrow(known.get(identity), needs):
            identity = (identity, needs)
        memory: AlphaMemory | None = known.get(identity)
        if memory is None:
            memory = self._numbered(AlphaMemory, step, identity, relation, fields, last_splits)
            if is_object:
                self.wiring.concerns(memory, plan)
        if needs not in memory.needs:
            memory.needs[needs] = None
            self.wiring.alpha_memory(memory)
            self._rewire(memory.successors)
        if identity not in known:
            step.memories.insert(0 if is_object else len(step.memories), memory)
            self.added.memories.append(memory)
            for upper in step.path():
                upper.newest = memory.number
        plan.memory = None if self.late else memory
        return memory

    def _step(self, parent: Step, plan: StepPlan, key: Hashable, relation: Relation) -> Step:
        step = Step(plan, parent, key)
        if not parent.lookup:
            self.wiring.step(step, relation)
            parent.children.insert(_place_among(parent.children, plan, relation), step)
        parent.by_value[key] = step
        return step


def _place_among(siblings: list[Step], plan: StepPlan, relation: Relation) -> int:
    """A new step goes in front; but among object patterns, behind those that test the same field."""
    for place, other in enumerate(siblings if relation.has_instances else ()):
        if (other.plan.slot, max(other.plan.position, 0)) == (plan.slot, max(plan.position, 0)):
            return place
    return len(siblings)


def _needs(plan: PatternPlan, level: int) -> Needs:
    return frozenset([(level, plan.relation, slot) for slot in plan.needs]) if plan.needs else _NO_NEEDS


def _remove_memory(memory: AlphaMemory) -> None:
    step = memory.step
    step.memories.remove(memory)
    while step.parent and not step.memories and not step.by_value:
        del step.parent.by_value[step.key]
        if not step.parent.lookup:
            step.parent.children.remove(step)
        step = step.parent
