"""The kernel's nodes, with what the layout needs to know in order to share them and take them out again."""

from __future__ import annotations

from collections.abc import Hashable
from typing import Any

import cython

from ..kernel import nodes as kernel
from ..kernel.elements import Element, Relation
from ..kernel.instances import Concerns
from ..model.rules import RuleDef
from .checks import Check, Place
from .patterns import Scope, Split, StepPlan

if not cython.compiled:
    from ..kernel.records import is_collected, set_collected

# The kinds of join. A TEST has no pattern, so nothing blocks it.
JOIN, NOT, EXISTS, TEST, ACCUMULATE = KINDS = "join", "not", "exists", "test", "accumulate"

Needs = frozenset[Place]  # fields that a Python Fact may lack and must have
NO_NEEDS: Needs = frozenset()
_NEEDS_NOTHING = (NO_NEEDS,)
_NONE: list[Any] = []  # stands for every empty list of nodes, so it must stay empty: see `inserted`


class Step(kernel.Step):
    def __init__(self, plan: StepPlan, parent: Step | None, key: Hashable) -> None:
        self.set_up(_NONE, _NONE, [] if parent is None else _NONE)
        self.plan = plan
        self.parent = parent
        self.key = key  # under which the parent files it: its plan, or a look-up's literal
        self.concerns: Concerns | None = None  # among object patterns: of those that pass through it
        self.has_cuts: bool = plan.split is not None or (self.parent is not None and self.parent.has_cuts)

    def path(self) -> list[Step]:
        """This step and those before it, last first."""
        steps, step = [self], self.parent
        while step is not None:
            steps.append(step)
            step = step.parent
        return steps

    def copy(self) -> Step:
        """One that tests a fact as this does, but leads to no further step."""
        copy = Step(self.plan, self.parent, self.key)
        copy.shape, copy.test, copy.lookup, copy.split = self.shape, self.test, self.lookup, self.split
        copy.singles_after, copy.newest = self.singles_after, self.newest
        copy.takes_the_rest, copy.shortest_first = self.takes_the_rest, self.shortest_first
        copy.memories, copy.columns = self.memories, self.columns
        return copy


class AlphaMemory(kernel.Node):
    """Where a pattern ends: remembers the facts that match it. Its successors are joins."""

    def __init__(
        self,
        number: int,
        step: Step,
        identity: Hashable,
        relation: Relation,
        fields: tuple[Place, ...],
        last_splits: tuple[Split, ...],
    ) -> None:
        self.set_up(number)
        self.step = step
        self.identity = identity  # among the step's memories
        self.relation = relation
        self.fields = fields  # its key
        self.last_splits = last_splits
        self.has_cuts = self.step.has_cuts
        self.needs: tuple[Needs, ...] = ()  # any one of these will do


class Inner(kernel.Node):
    """A node that receives tokens, and ends no rule."""

    def place_below(self, number: int, parent: Join | None, needs: Needs) -> None:
        self.set_up(number)
        self.parent = parent
        self.level: int = 0 if parent is None else parent.level + 1  # how many cells its tokens have
        self.needs = or_needs((), needs)  # any one of these will do

    @property
    def chain(self) -> tuple[Join, ...]:
        return _chain(self.parent)


class Join(Inner):
    """A join, or for any other kind a negative node."""

    def __init__(self, number: int, parent: Join | None, needs: Needs, kind: str, identity: Hashable) -> None:
        self.place_below(number, parent, needs)
        self.kind = kind
        self.identity = identity  # equal for joins that must be shared
        self.is_first = parent is None and kind is JOIN
        self.is_negative, self.needs_blocker = kind is not JOIN, kind is EXISTS
        self.alpha: AlphaMemory | None = None
        self.group: GroupInput | None = None
        self.places: tuple[Place, ...] = ()  # its key
        self.checks: tuple[Check, ...] = ()
        self.gate_checks: tuple[Check, ...] = ()  # on what leaves a negative node
        self.holds_support = False  # its memory ends some rule's logical conditions


class GroupInput(Inner):
    """Holds the inner matches of an accumulator, or of a `not` or `exists` over several patterns."""

    def __init__(self, number: int, parent: Join, needs: Needs, join: Join) -> None:
        self.place_below(number, parent, needs)
        self.join = self.group_join = join


class Terminal(kernel.Terminal):
    def __init__(
        self,
        number: int,
        parent: Join,
        needs: Needs,
        rule: RuleDef,
        places: tuple[Place, ...],
        specificity: int,
        logical: int,
    ) -> None:
        self.set_up(number)
        self.end_rule(rule, parent.level + 1, specificity, logical)
        self.parent, self.needs = parent, or_needs((), needs)
        self.places = places  # of its `variables`
        self.has_cuts, self.successors = _has_cuts(parent), _NONE

    @property
    def chain(self) -> tuple[Join, ...]:
        return _chain(self.parent)

    @property
    def scope(self) -> Scope:
        return dict(zip(self.variables, self.places, strict=True))

    def as_matched(self, version: Element) -> Element:
        """An instance as its variables read it."""
        objects, *_ = [join.alpha for join in self.chain if join.alpha and join.alpha.relation.has_instances]
        return objects.relation.copy(version, objects.step.path()[-1].columns)


BetaNode = Join | GroupInput | Terminal


def roots_towards(memories: list[AlphaMemory]) -> list[Step | None]:
    """By relation number, copies of the trees of steps, with only the branches that lead to these."""
    copies = {step: step.copy() for memory in memories for step in memory.step.path()}
    for step, copy in copies.items():
        if step.parent is not None:
            above = copies[step.parent]
            above.by_value[step.key] = copy
    for step, copy in copies.items():
        if step.lookup is None:
            children = [step.by_value[key] for key in copy.by_value]
            if len(children) > 1:
                children.sort(key=step.children.index)
            copy.children, copy.by_value = [copies[child] for child in children], step.by_value
    roots: list[Step | None] = [None] * (1 + max([memory.relation.number for memory in memories]))
    for memory in memories:
        roots[memory.relation.number] = copies[memory.step.path()[-1]]
    return roots


def parts_of(nodes: list[Any]) -> list[Any]:
    """New nodes, the steps that lead to them, and the lists and dicts of both that are still tracked."""
    parts = nodes[:]
    for node in nodes:
        parts.append(node.successors)
        if type(node) is Terminal:
            terminal: Terminal = node
            parts.append(terminal.variables)
            for place in terminal.places:
                if is_collected(place):
                    parts += place.parts()
        elif type(node) is AlphaMemory:
            memory: AlphaMemory = node
            step: Step | None = memory.step
            while step is not None:
                parts += (step, step.children, step.memories, step.by_value)
                step = step.parent
    return [part for part in parts if is_collected(part)]


def set_tracked(parts: list[Any], is_tracked: bool) -> None:
    for part in parts:
        set_collected(part, is_tracked)


def inserted(nodes: list[Any], place: int, node: object) -> list[Any]:
    """Most steps have no children or no memories, and are spared a list of their own."""
    nodes = nodes or []
    nodes.insert(place, node)
    return nodes


def or_needs(choices: tuple[Needs, ...], needs: Needs) -> tuple[Needs, ...]:
    return (*choices, needs) if choices or needs else _NEEDS_NOTHING


def _chain(join: Join | None) -> tuple[Join, ...]:
    """The joins down to this one: one for each cell of a token that leaves it."""
    joins = []
    while join is not None:
        joins.append(join)
        join = join.parent
    return tuple(joins[::-1])


def _has_cuts(join: Join | None) -> bool:
    while join is not None:
        if join.source is not None or (join.alpha is not None and join.alpha.has_cuts):
            return True
        join = join.parent
    return False
