"""The kernel's nodes, with what the layout needs to know in order to share them and take them out again."""

from __future__ import annotations

from collections.abc import Hashable, Iterator
from enum import Enum

from ..kernel import nodes as kernel
from ..kernel.elements import Element, Relation
from ..kernel.instances import Concerns
from ..model.rules import RuleDef
from .checks import Check, Field, Place
from .patterns import Scope, Split, StepPlan

Needs = frozenset[tuple[int, Relation, str]]  # fields that a Python Fact may lack and must have, by level


class Step(kernel.Step):
    def __init__(self, plan: StepPlan, parent: Step | None, key: Hashable) -> None:
        super().__init__()
        self.plan = plan
        self.parent = parent
        self.key = key  # under which the parent files it: its plan, or a look-up's literal
        self.concerns: Concerns | None = None  # among object patterns: of those that pass through it
        self.splits: int = (parent.splits if parent else 0) + (plan.split is not None)

    def path(self) -> Iterator[Step]:
        """This step and those before it, last first."""
        step: Step | None = self
        while step:
            yield step
            step = step.parent


class AlphaMemory(kernel.Node):
    """Where a pattern ends: remembers the facts that match it. Its successors are joins."""

    def __init__(
        self,
        number: int,
        step: Step,
        identity: Hashable,
        relation: Relation,
        fields: tuple[Field, ...],
        last_splits: tuple[Split, ...],
    ) -> None:
        super().__init__(number)
        self.step = step
        self.identity = identity  # among the step's memories
        self.relation = relation
        self.fields = fields  # its key
        self.last_splits = last_splits
        self.has_cuts = step.splits > 0
        self.needs: dict[Needs, None] = {}  # any one of these will do


class Kind(Enum):
    JOIN = "join"
    NOT = "not"
    EXISTS = "exists"
    TEST = "test"  # has no pattern, so nothing blocks it
    ACCUMULATE = "accumulate"


class Below:
    """What a node that receives tokens knows of its place."""

    def place_below(self, parent: Join | None, needs: Needs) -> None:
        self.parent = parent
        self.chain: tuple[Join, ...] = (*parent.chain, parent) if parent else ()  # one join per cell
        self.needs = {needs: None}  # any one of these will do


class Join(Below, kernel.Node):
    """A join, or for any other kind a negative node."""

    def __init__(
        self, number: int, parent: Join | None, needs: Needs, kind: Kind, identity: Hashable
    ) -> None:
        super().__init__(number)
        self.place_below(parent, needs)
        self.kind = kind
        self.identity = identity  # equal for siblings that must be shared
        self.level = len(self.chain)
        self.is_first = parent is None and kind is Kind.JOIN
        self.is_negative, self.needs_blocker = kind is not Kind.JOIN, kind is Kind.EXISTS
        self.alpha: AlphaMemory | None = None
        self.group: GroupInput | None = None
        self.places: tuple[Place, ...] = ()  # its key
        self.checks: tuple[Check, ...] = ()
        self.gate_checks: tuple[Check, ...] = ()  # on what leaves a negative node
        self.holds_support = False  # its memory ends some rule's logical conditions


class GroupInput(Below, kernel.Node):
    """Holds the inner matches of an accumulator, or of a `not` or `exists` over several patterns."""

    def __init__(self, number: int, parent: Join, needs: Needs, join: Join) -> None:
        super().__init__(number)
        self.place_below(parent, needs)
        self.join = self.group_join = join


class Terminal(Below, kernel.Terminal):
    def __init__(
        self,
        number: int,
        parent: Join,
        needs: Needs,
        rule: RuleDef,
        scope: Scope,
        specificity: int,
        logical: int,
    ) -> None:
        super().__init__(number, rule, parent.level + 1, specificity, logical)
        self.place_below(parent, needs)
        self.scope = scope
        self.objects: AlphaMemory | None = next(
            (join.alpha for join in self.chain if join.alpha and join.alpha.relation.has_instances), None
        )
        self.has_cuts = any(join.source or (join.alpha and join.alpha.has_cuts) for join in self.chain)

    def as_matched(self, version: Element) -> Element:
        """An instance as its variables read it."""
        assert self.objects
        *_, root = self.objects.step.path()
        return self.objects.relation.copy(version, root.columns)


BetaNode = Join | GroupInput | Terminal
