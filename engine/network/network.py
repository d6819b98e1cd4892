"""Lays out the network, sharing and ordering nodes exactly as CLIPS does: firing order follows from that."""

from __future__ import annotations

import gc
import weakref
from collections.abc import Callable, Hashable, Iterable
from typing import Any

from ..kernel.elements import Relation
from ..kernel.trees import Tree
from ..model.data import untrack
from ..model.rules import RuleDef
from .checks import Check, Place
from .expansion import alternatives
from .joins import JoinPlan, Planner
from .nodes import (
    JOIN,
    NO_NEEDS,
    NOT,
    TEST,
    AlphaMemory,
    BetaNode,
    GroupInput,
    Join,
    Needs,
    Step,
    Terminal,
    inserted,
    or_needs,
    parts_of,
    set_tracked,
)
from .patterns import PatternPlan, Scope, Split, StepPlan
from .wiring import Wiring

_NO_TEST = StepPlan()
_MADE_FROM_RULES = (Tree, Check, StepPlan, Split)


class Addition:
    """What a rule added to the network: the nodes from `start` up to `end`."""

    def __init__(self, rule: RuleDef, start: int) -> None:
        self.rule = rule
        self.start = self.end = start
        self.opens_negatively = False  # some alternative's first node is no plain join
        self.terminals: list[Terminal] = []
        # The numbers of the topmost new nodes, each with that of its parent's frontmost old successor, or -1
        self.topmost: tuple[tuple[int, int], ...] = ()
        self.unshared: tuple[int, ...] = ()  # joins that it did not share, since they had tokens


class Network:
    """It holds no matches, and nothing of any engine.

    While none of its rules is tracked by the collector, nor are its nodes: going over them again and again
    would take as long as making them. They refer to each other, so they are tracked again before any goes.
    """

    def __init__(self) -> None:
        self.nodes: list[Any] = []  # by number; None for one that has been removed
        self.roots: list[Step | None] = []  # by relation number
        self.first_joins: list[Any] = []
        self.terminals: dict[RuleDef, list[Terminal]] = {}
        self.joins: dict[Hashable, Join] = {}  # by their identities
        self._facts: dict[Hashable, Place] = {}
        self._untracked: list[Any] | None = []
        self._track_again: Any = None

    def root(self, relation: Relation) -> Step:
        while len(self.roots) <= relation.number:
            self.roots.append(None)
        root = self.roots[relation.number]
        if root is None:
            root = self.roots[relation.number] = Step(_NO_TEST, None, None)
        return root

    def columns(self, relation: Relation) -> list[Any]:
        root = self.roots[relation.number] if relation.number < len(self.roots) else None
        return root.columns if root else []

    def add(self, rule: RuleDef, runtime: Any, late: bool, has_tokens: Callable[[int], bool]) -> Addition:
        """A rule is `late` if there are facts already."""
        planned, planner = [], Planner(runtime.relation, self._facts)
        for row, logical in alternatives(rule):  # all planned first, so that a bad rule adds nothing
            supporting = len(planner.plan(row[:logical], 0, {})) if logical else 0
            scope: Scope = {}
            planned.append((planner.plan(row, 0, scope), scope, supporting))
        if gc.is_tracked(rule):
            self._track()
        added = Addition(rule, len(self.nodes))
        builder = _Builder(self, Wiring(runtime, self.root), added, late, has_tokens)
        for plans, scope, supporting in planned:
            builder.add_terminal(plans, scope, supporting)
        self.terminals[rule], added.end = added.terminals, len(self.nodes)
        if self._untracked is not None:
            self._untrack([added, added.terminals, *parts_of(self.nodes[added.start :])], self._untracked)
        return added

    def _untrack(self, parts: list[Any], untracked: list[Any]) -> None:
        if self._track_again is None:
            self._track_again = weakref.finalize(self, set_tracked, untracked, True)
            self._track_again.atexit = False
            parts += [self.nodes, self.first_joins]
        untracked += parts
        set_tracked([untracked, *parts], False)

    def _track(self) -> None:
        self._untracked = None
        if self._track_again is not None:
            self._track_again()  # it works only once

    def remove(self, node: BetaNode) -> list[BetaNode | AlphaMemory]:
        """Take a node out, and with it whatever served only that node. Returns them, downstream first."""
        self._track()
        removed: list[BetaNode | AlphaMemory] = [node]
        parent = node.parent
        (parent.successors if parent else self.first_joins).remove(node)
        if isinstance(node, Join):
            removed += self._remove_inputs(node)
        if parent and not parent.successors and parent.identity in self.joins:
            removed += self.remove(parent)
        return removed

    def _remove_inputs(self, join: Join) -> list[BetaNode | AlphaMemory]:
        del self.joins[join.identity]
        removed = self.remove(join.group) if join.group else []
        if isinstance(join.source, Join):
            removed.append(join.source)
        if join.alpha:
            join.alpha.successors.remove(join)
            if not join.alpha.successors:
                _remove_memory(join.alpha)
                removed.append(join.alpha)
        return removed

    def keep_only(self, rules: Iterable[RuleDef]) -> None:
        """Take out every node that serves none of these, in whatever state `add` or `remove` has left it."""
        self._track()
        self.terminals = {rule: self.terminals[rule] for rule in rules}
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
        self, network: Network, wiring: Wiring, added: Addition, late: bool, has_tokens: Callable[[int], bool]
    ) -> None:
        self.network, self.wiring, self.added = network, wiring, added
        self.nodes, self.late, self.has_tokens = self.network.nodes, late, has_tokens
        self.is_plain = not gc.is_tracked(self.added.rule)

    def add_terminal(self, plans: tuple[JoinPlan, ...], scope: Scope, logical: int) -> None:
        last, needs = self._build(plans, None, NO_NEEDS, logical)
        specificity = 0
        for plan in plans:
            specificity += plan.specificity
        places = tuple(scope.values())
        terminal = Terminal(len(self.nodes), last, needs, self.added.rule, places, specificity, logical)
        self.nodes.append(terminal)
        self.wiring.terminal(terminal, scope)
        self._attach(terminal, last, False)
        self._untrack((terminal.action, places))
        self.added.terminals.append(terminal)
        plan = plans[0]
        self.added.opens_negatively |= plan.kind is not JOIN

    def _build(
        self, plans: tuple[JoinPlan, ...], parent: Join | None, needs: Needs, logical: int
    ) -> tuple[Join, Needs]:
        for plan in plans:
            if plan.accumulate is not None:
                parent = self._accumulator(plan, parent, needs)
                continue
            alpha, last_inner, right_needs = None, None, needs
            if plan.pattern is not None:
                alpha = self._alpha_memory(plan.pattern)
                right_needs = needs | plan.pattern.needs(False) if plan.pattern.optional else needs
            elif plan.inner:
                last_inner, right_needs = self._build(plan.inner, parent, needs, 0)
            # The optional fields that a rule asks for do not split a join that CLIPS would share, unless they
            # decide what blocks.
            blocking = NO_NEEDS if plan.kind is JOIN or right_needs is needs else right_needs - needs
            left, right = _number(parent), _number(last_inner if alpha is None else alpha)
            identity = (left, right, plan.kind, plan.key, plan.checks, plan.gate_checks, blocking)
            next_number = len(self.nodes)
            is_support = parent is not None and logical == parent.level + 1
            join = self._join(
                identity, parent, needs if alpha is None else right_needs, plan.kind, is_support
            )
            if join.number == next_number:
                self._equip(join, plan, alpha, last_inner, blocking)
            join.holds_support |= is_support
            parent, needs = join, right_needs if plan.kind is JOIN else needs
        assert parent is not None
        return parent, needs

    def _join(
        self, identity: Hashable, parent: Join | None, needs: Needs, kind: str, is_support: bool
    ) -> Join:
        """One that can be shared, or else a new one."""
        joins = self.network.joins
        join = joins.get(identity)
        if join is not None and self._is_too_narrow(join.needs, needs):
            identity = (identity, needs)
            join = joins.get(identity)
        if join is not None and is_support and not join.holds_support and self._has_matches(join):
            join.identity = object()  # CLIPS shares it no further
            joins[join.identity], join = joins.pop(identity), None
        if join is None:
            return self._new_join(parent, needs, kind, identity)
        if needs not in join.needs:
            join.needs = or_needs(join.needs, needs)
            self._rewire([join, *join.successors])
        return join

    def _new_join(self, parent: Join | None, needs: Needs, kind: str, identity: Hashable) -> Join:
        join = Join(len(self.nodes), parent, needs, kind, identity)
        self.nodes.append(join)
        return join

    def _accumulator(self, plan: JoinPlan, parent: Join | None, needs: Needs) -> Join:
        """No other rule shares it, nor the chain that hangs from its source."""
        source = self._new_join(parent, needs, TEST, object())
        last_inner, inner_needs = self._build(plan.inner, source, needs, 0)
        join = self._new_join(parent, needs, plan.kind, object())
        join.source, join.gate_checks = source, plan.gate_checks
        join.group = GroupInput(len(self.nodes), last_inner, inner_needs, join)
        self.nodes.append(join.group)
        self.wiring.accumulator(join, plan)
        self._attach(join, parent, False)
        self._attach(join.group, last_inner, False)
        self.network.joins[join.identity] = join
        return join

    def _rewire(self, nodes: list[BetaNode]) -> None:
        for node in nodes:
            self.wiring.node(node)

    def _is_too_narrow(self, choices: tuple[Needs, ...], needs: Needs) -> bool:
        """A node that has been at work already may have turned away facts that a late rule would take."""
        return self.late and not any(map(needs.issuperset, choices))

    def _has_matches(self, join: Join) -> bool:
        """In CLIPS, the joins that need no fact pass their match on as soon as they are defined."""
        if self.has_tokens(join.number):
            self.added.unshared += (join.number,)
            return True
        return not [upper for upper in join.chain if upper.kind not in (NOT, TEST) or upper.group]

    def _equip(
        self, join: Join, plan: JoinPlan, alpha: AlphaMemory | None, last_inner: Join | None, blocking: Needs
    ) -> None:
        join.checks, join.gate_checks, join.places = plan.checks, plan.gate_checks, plan.key
        if alpha is not None and plan.pattern is not None:
            join.alpha, join.right, join.places = alpha, alpha.number, plan.pattern.key
        if last_inner is not None:
            join.group = GroupInput(len(self.nodes), last_inner, blocking, join)
            self.nodes.append(join.group)
            join.right, join.is_group = join.group.number, True
        self.wiring.node(join if join.group is None else join.group)
        self._attach(join, join.parent, last_inner is not None)
        if alpha is not None:
            alpha.successors.append(join)
        if join.group is not None:
            self._attach(join.group, last_inner, False)
        self.network.joins[join.identity] = join
        self._untrack((join.identity, join.places, join.test, join.gate))

    def _untrack(self, parts: tuple[object, ...]) -> None:
        """A rule that the collector need not track leads back to no node. Nor does what is made from it."""
        if self.is_plain:
            untrack(parts, _MADE_FROM_RULES)

    def _attach(self, node: BetaNode, parent: Join | None, is_second: bool) -> None:
        if parent is None:
            self.added.topmost += ((node.number, -1),)
            self.network.first_joins.append(node)
            return
        if parent.number < self.added.start:
            self.added.topmost += ((node.number, _frontmost(parent.successors, self.added.start)),)
        parent.successors.insert(len(parent.successors) - is_second, node)

    def _alpha_memory(self, plan: PatternPlan) -> AlphaMemory:
        needs = plan.needs(True) if plan.optional else NO_NEEDS
        step, fields, is_object = self._last_step(plan), plan.key_fields, plan.relation.has_instances
        identity: Hashable = (
            (plan.last_splits, fields, plan.pattern.classes, plan.columns) if is_object else plan.last_splits
        )
        memory = _memory_with(step.memories, identity)
        if memory is not None and self._is_too_narrow(memory.needs, needs):
            identity = (identity, needs)
            memory = _memory_with(step.memories, identity)
        is_new = memory is None
        if memory is None:
            memory = AlphaMemory(len(self.nodes), step, identity, plan.relation, fields, plan.last_splits)
            self.nodes.append(memory)
            if is_object:
                self.wiring.concerns(memory, plan)
        if needs not in memory.needs:
            memory.needs = or_needs(memory.needs, needs)
            self.wiring.alpha_memory(memory)
            self._rewire(memory.successors)
        if is_new:
            step.memories = inserted(step.memories, 0 if is_object else len(step.memories), memory)
            self._untrack((fields, identity, memory.last_splits))
            for upper in step.path():
                upper.newest = memory.number
        return memory

    def _last_step(self, pattern: PatternPlan) -> Step:
        step = self.network.root(pattern.relation)
        for plan in pattern.steps:
            step = self._step(step, plan, plan, pattern.fact.own)
            if plan.split is not None:
                step.takes_the_rest &= plan.split in pattern.last_splits
            if plan.lookup is not None:
                step = self._step(step, _NO_TEST, plan.literal, pattern.fact.own)
        return step

    def _step(self, parent: Step, plan: StepPlan, key: Hashable, fact: Place) -> Step:
        step: Step | None = parent.by_value.get(key)
        if step is None:
            step = Step(plan, parent, key)
            if parent.lookup is None:
                self.wiring.step(step, fact)
                place = _place_among(parent.children, plan, fact.relation)
                parent.children = inserted(parent.children, place, step)
                self._untrack((plan, step.shape, step.test))
            parent.by_value[key] = step
        return step


def _number(node: Join | AlphaMemory | None) -> int:
    return -1 if node is None else node.number


def _frontmost(nodes: list[BetaNode], below: int) -> int:
    for node in reversed(nodes):
        if node.number < below:
            return node.number
    return -1


def _memory_with(memories: list[AlphaMemory], identity: Hashable) -> AlphaMemory | None:
    for memory in memories:
        if memory.identity == identity:
            return memory
    return None


def _place_among(siblings: list[Step], plan: StepPlan, relation: Relation) -> int:
    """A new step goes in front; but among object patterns, behind those that test the same field."""
    for place, other in enumerate(siblings if relation.has_instances else ()):
        if other.plan.slot == plan.slot and max(other.plan.position, 0) == max(plan.position, 0):
            return place
    return len(siblings)


def _remove_memory(memory: AlphaMemory) -> None:
    step = memory.step
    step.memories.remove(memory)
    while step.parent and not step.memories and not step.by_value:
        del step.parent.by_value[step.key]
        if not step.parent.lookup:
            step.parent.children.remove(step)
        step = step.parent
