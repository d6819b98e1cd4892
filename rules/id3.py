"""ID3: split on the feature with the highest gain, and repeat wherever entropy is above 0."""

from __future__ import annotations

from dataclasses import dataclass

from defrule import AS, MATCH, TEST, Fact, KnowledgeEngine, Rule, W
from defrule.facts.table import Table
from defrule.model.errors import DefruleError

from .counting.examples import Examples
from .counting.growth import Growth
from .edited import Edited, engine_class
from .learner import Observer, engine_of, facts_of, run
from .models.rule_set import TreeRuleSet


class Level(Fact):
    """`(level 1)`: the depth that the tree has reached."""


class Root(Fact):
    """`(root size)`: the first split must be on this feature."""


class Node(Fact):
    """`(node 3 0 pillar 1.0 2)`: an open node, with its parent, its branch, its entropy and its size."""


class Unscored(Fact):
    """`(unscored shape 2)`: a feature that has yet to be tried at this level, and its column."""


class Candidate(Fact):
    """`(candidate 0 shape 0.699 2)`: a node, a feature, its gain, and its column."""


class Split(Fact):
    """`(split 0 shape)`"""


class Leaf(Fact):
    """`(leaf 1 yes)`"""


class ID3Rules(KnowledgeEngine):
    """Grows a tree a level at a time. The saliences order the phases within a level."""

    growth: Growth

    @Rule(AS.pure << Node(MATCH.node, W(), W(), 0.0), salience=60)
    def emit(self, pure: Node, node: int) -> None:
        self.retract(pure)
        self.declare(Leaf(node, self.growth.label(node)))

    @Rule(Root(MATCH.feature), AS.other << Candidate(0, ~MATCH.feature, W(), W()), salience=40)
    def force_root(self, other: Candidate) -> None:
        self.retract(other)

    @Rule(
        AS.worse << Candidate(MATCH.node, MATCH.feature, MATCH.gain, MATCH.column),
        Candidate(MATCH.node, ~MATCH.feature, MATCH.rival_gain, MATCH.rival_column),
        TEST(
            lambda gain, column, rival_gain, rival_column: (
                gain < rival_gain or (gain == rival_gain and column > rival_column)
            )
        ),
        salience=30,
    )
    def eliminate(self, worse: Candidate) -> None:
        self.retract(worse)

    @Rule(AS.unscored << Unscored(MATCH.feature, MATCH.column), salience=25)
    def score(self, unscored: Unscored, feature: str, column: int) -> None:
        """Features come one at a time, so each meets only the best so far."""
        self.retract(unscored)
        for node, gain in self.growth.gains(column):
            self.declare(Candidate(node, feature, gain, column))

    @Rule(
        AS.impure << Node(MATCH.node, W(), W(), W()),
        AS.best << Candidate(MATCH.node, MATCH.feature, W(), MATCH.column),
        salience=20,
    )
    def choose(self, impure: Node, best: Candidate, node: int, feature: str, column: int) -> None:
        self.retract(impure)
        self.retract(best)
        self.growth.choose(node, column)
        self.declare(Split(node, feature))

    @Rule(AS.stuck << Node(MATCH.node, W(), W(), W()), salience=10)
    def emit_majority(self, stuck: Node, node: int) -> None:
        """No feature tells these rows apart, though their classes differ."""
        self.retract(stuck)
        self.declare(Leaf(node, self.growth.label(node)))

    @Rule(AS.level << Level(MATCH.depth))
    def split(self, level: Level, depth: int) -> None:
        self.retract(level)
        if self.growth.branch():
            self.open(depth + 1)

    def open(self, depth: int) -> None:
        for node in self.growth.nodes():
            self.declare(Node(*node))
        for column, feature in reversed(list(enumerate(self.growth.names))):
            self.declare(Unscored(feature, column))
        self.declare(Level(depth))


@dataclass(frozen=True)
class ID3:
    root: str | None = None  # the feature of the first split, whatever its gain
    explain: bool = False
    rules: Edited = None  # in place of ID3Rules

    def fit(self, table: Table, observe: Observer | None = None) -> TreeRuleSet:
        if self.root is not None and self.root not in table.names:
            raise DefruleError(f"the root {self.root} is not one of the features: {', '.join(table.names)}")
        growth = Growth(Examples.of(table).distinct(), self.explain)
        if self.root is not None and not growth.can_start_with(table.names.index(self.root)):
            raise DefruleError(f"the root {self.root} has only one value, so there is nothing to split on")
        with engine_of(engine_class(self.rules, ID3Rules), growth=growth) as engine:
            if self.root is not None:
                engine.declare(Root(self.root))
            engine.open(depth=0)
            run(engine, observe)
        return TreeRuleSet("ID3", *growth.tree({leaf[0]: leaf[1] for leaf in facts_of(engine, Leaf)}))
