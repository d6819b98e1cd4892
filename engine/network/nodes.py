"""The network's nodes. They hold structure and memories; what they do is generated from them.

A partial match is a flat tuple: its link (see `links`) or None, then one cell per join. A cell is an
`Element`, a `Fit`, or for any other join a *passage*: a list that is emptied when the match stops holding.
No match is removed from a memory when it dies: it is live while all its cells are, and the dead are dropped
when next met, or by a sweep.
"""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Iterator
from enum import Enum
from typing import TYPE_CHECKING, Any

from ..kernel.elements import Element, Relation
from ..model.rules import Predicate, RuleDef
from .checks import Check, Field, Place, predicates
from .patterns import Scope, Split, StepPlan
from .routines import Routine

if TYPE_CHECKING:
    from ..kernel.agenda import Level

STALE = True
TRIALS = 20

Memory = dict[Hashable, list[Any]]  # by join key, oldest first
Needs = frozenset[tuple[int, Relation, str]]  # optional slots that must be there, by level


class Fit:
    """One way in which a fact fits a pattern that has several `$?` in a slot."""

    __slots__ = ("cuts", "element", "serial")

    def __init__(self, element: Element, cuts: tuple[int, ...], serial: int) -> None:
        self.element = element
        self.cuts = cuts  # where each `$?` ends
        self.serial = serial


def element_in(cell: Any) -> Element | None:
    return cell if type(cell) is Element else cell.element if type(cell) is Fit else None


def are_live(cells: Iterable[Any]) -> bool:
    return all(element.alive if (element := element_in(cell)) else cell for cell in cells)


class Step:
    """A node of a relation's tree. Children are oldest first, and are visited newest first."""

    def __init__(self, plan: StepPlan, parent: Step | None, key: Hashable, serial: int) -> None:
        self.plan = plan
        self.parent = parent
        self.key = key  # under which the parent files it: its plan, or a look-up's literal
        self.serial = serial
        self.late = False  # added while there were facts
        self.children: dict[Hashable, Step] = {}
        self.ends: dict[Hashable, End] = {}
        self.splits: int = (parent.splits if parent else 0) + (plan.split is not None)
        self.tests: list[Predicate] = [*parent.tests, *predicates(plan.checks)] if parent else []  # so far
        # Orders a fact's entries. Under a `$?` step they interleave, and only a Fit's serial tells.
        self.rank: tuple[int, ...] = ()
        if parent:
            self.rank = parent.rank if parent.splits else (*parent.rank, -serial)

    def path(self) -> Iterator[Step]:
        """This step and those before it, last first."""
        step = self
        while step.parent:
            yield step
            step = step.parent

    def all_ends(self) -> Iterator[End]:
        steps = [self]
        while steps:
            step = steps.pop()
            steps += step.children.values()
            yield from step.ends.values()


class End:
    """Where a pattern ends: remembers the facts that match it."""

    def __init__(
        self,
        step: Step,
        identity: Hashable,
        relation: Relation,
        key: tuple[Field, ...],
        last_splits: tuple[Split, ...],
    ) -> None:
        self.step = step
        self.identity = identity  # among the step's ends
        self.relation = relation
        self.key = key
        self.last_splits = last_splits
        self.needs: dict[Needs, None] = {}  # any one of these will do
        self.joins: list[Join] = []  # oldest first
        self.filled = False  # see `thrift`
        self.memory: Memory = {}


class Kind(Enum):
    JOIN = "join"
    NOT = "not"
    EXISTS = "exists"
    TEST = "test"  # has no pattern, so nothing blocks it


class Node:
    """Whatever receives a join's matches."""

    def __init__(self, parent: Join | None, identity: Hashable) -> None:
        self.parent = parent
        self.identity = identity  # equal for siblings that must be shared
        self.chain: tuple[Join, ...] = (*parent.chain, parent) if parent else ()  # one join per cell
        self.needs: dict[Needs, None] = {}  # any one of these will do
        self.arrivals: list[tuple[Any, ...]] | None = None  # kept if it was added late: see `priming`
        self.removed = False
        self.linked = False  # something below must hear when its matches die

    def above(self, start: int = 0) -> Iterator[Join]:
        """Every join that feeds it from level `start` on, those inside groups too."""
        for join in self.chain[start:]:
            yield join
            if join.group:
                yield from join.group.above(join.level)


class Join(Node):
    """Its left memory holds matches. Unless the join is positive, each sits in a *gate*: the list
    `[passage or None, the join, the match]`, which may be emptied once the match has died."""

    def __init__(self, parent: Join | None, kind: Kind, identity: Hashable) -> None:
        super().__init__(parent, identity)
        self.kind = kind
        self.level = len(self.chain)
        self.end: End | None = None
        self.group: GroupInput | None = None
        self.key: tuple[Place, ...] = ()  # on the left
        self.checks: tuple[Check, ...] = ()  # beyond the key
        self.gate_checks: tuple[Check, ...] = ()  # on what leaves
        self.successors: list[Node] = []  # visited last to first
        self.memory: Memory = {}
        self.holds_support = False  # its left memory ends some rule's logical conditions
        self.rank: tuple[Any, ...] = ()  # of its gates among a blocker's dependents
        self.release: Routine | None = None  # called with a gate whose blocker has gone

    @property
    def is_gated(self) -> bool:
        return self.kind is not Kind.JOIN

    def below(self) -> Iterator[Node]:
        """This join and everything that it feeds."""
        nodes: list[Node] = [self]
        while nodes:
            yield (node := nodes.pop())
            if isinstance(node, Join):
                nodes += node.successors


class GroupInput(Node):
    """The right input of a `not` or `exists` over several patterns: remembers the inner matches.

    Each has an `InnerMatch` in the place of its link.
    """

    def __init__(self, parent: Join, join: Join) -> None:
        super().__init__(parent, object())
        self.join = join
        self.memory: Memory = {}


Owner = Join | End | GroupInput  # of a memory


class Terminal(Node):
    """One alternative of a rule. On the agenda, its match is `(terminal, cells..., link)`."""

    fire: Routine  # returns STALE, having done nothing, if the match has died
    is_live: Routine
    bindings: Routine
    key: Routine  # under the agenda's strategy
    level: Level
    latest: tuple[Any, ...]  # the match that fired last

    def __init__(self, parent: Join, rule: RuleDef, scope: Scope, specificity: int, logical: int) -> None:
        super().__init__(parent, object())
        self.rule = rule
        self.scope = scope
        self.specificity = specificity
        self.logical = logical  # how many leading cells support what the rule asserts
        self.handled = {place.relation for place in scope.values() if place.field is None}  # by address
        self.waits = bool(self.handled)  # its changes may gain by waiting for the action's end
        self.trials = TRIALS if self.handled else 0  # firings left in which to find that out

    def judge(self, changes: list[Element]) -> None:
        """Waiting pays where a firing retracts a fact after it has asserted another."""
        retractions = [element.present for element in changes]
        pays = retractions != sorted(retractions, reverse=True)
        self.trials = 0 if pays else self.trials - 1
        self.waits = pays or self.trials > 0
