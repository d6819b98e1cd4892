"""1R: each value of a feature predicts its most frequent class, and the feature with fewest errors wins."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

from defrule import AS, MATCH, NOT, TEST, Fact, KnowledgeEngine, Rule, W
from defrule.facts.table import Table
from defrule.model.errors import DefruleError

from .counting.buckets import Buckets
from .counting.examples import Examples
from .edited import Edited, engine_class
from .learner import Observer, Step, engine_of, run
from .models.rule_set import TreeRuleSet
from .models.tree import Tree, TreeNode


class Unscored(Fact):
    """`(unscored outlook 0)`: a feature and its column."""


class Candidate(Fact):
    """`(candidate outlook 4 0)`: a feature, its errors, and its column."""


class Bucket(Fact):
    """`(bucket 0 sunny no)`: a value or interval of the winner, and its most frequent class."""


class OneRRules(KnowledgeEngine):
    examples: Examples
    least: int  # rows of its own class that a numeric bucket must hold
    scored: dict[int, Buckets]  # by column
    winner: int | None = None
    emitted: dict[int, str]  # the class of each of its buckets

    @Rule(AS.unscored << Unscored(MATCH.feature, MATCH.column), salience=10)
    def score(self, unscored: Unscored, feature: str, column: int) -> None:
        self.retract(unscored)
        self.scored[column] = Buckets.of(self.examples, column, self.least)
        self.declare(Candidate(feature, self.scored[column].errors, column))

    @Rule(
        AS.worse << Candidate(MATCH.feature, MATCH.errors, MATCH.column),
        Candidate(~MATCH.feature, MATCH.rival_errors, MATCH.rival_column),
        TEST(
            lambda errors, column, rival_errors, rival_column: (errors, column) > (rival_errors, rival_column)
        ),
        salience=20,
    )
    def eliminate(self, worse: Candidate) -> None:
        self.retract(worse)

    @Rule(Candidate(W(), W(), MATCH.column), NOT(Bucket(W(), W(), W())))
    def choose(self, column: int) -> None:
        self.winner = column
        for number, (value, label) in enumerate(self.scored[column].described()):
            self.declare(Bucket(number, value, label))

    @Rule(Bucket(MATCH.number, W(), MATCH.label))
    def emit(self, number: int, label: str) -> None:
        self.emitted[number] = label


@dataclass(frozen=True)
class OneR:
    bucket: int = 6
    explain: bool = False
    rules: Edited = None  # in place of OneRRules

    def fit(self, table: Table, observe: Observer | None = None) -> TreeRuleSet:
        if self.bucket < 1:
            raise DefruleError(f"the minimum bucket must be at least 1, not {self.bucket}")
        examples, rules = Examples.of(table), engine_class(self.rules, OneRRules)
        with engine_of(rules, examples=examples, least=self.bucket, scored={}, emitted={}) as engine:
            for column, name in reversed(list(enumerate(table.names))):
                engine.declare(Unscored(name, column))
            run(engine, observe)
        if engine.winner is None:
            raise DefruleError("the rules eliminated every feature, and chose none")
        root = TreeNode(None, 0, (), table.names[engine.winner], *examples.majority()[1:])
        nodes = [root, *engine.scored[engine.winner].leaves(engine.emitted)]
        return TreeRuleSet("1R", Tree.of(nodes), _working(engine, len(table)) if self.explain else ())


def _working(engine: OneRRules, rows: int) -> Iterator[Step]:
    scored = [buckets for _, buckets in sorted(engine.scored.items())]
    for buckets in scored:
        table = tuple(
            (" and ".join(map(str, leaf.tests)), leaf.label, f"{leaf.covered - leaf.correct}/{leaf.covered}")
            for leaf in buckets.leaves(dict(enumerate(buckets.labels)))
        )
        yield Step(buckets.feature.name, ("if", "then", "errors"), table)
    totals = tuple((buckets.feature.name, f"{buckets.errors}/{rows}") for buckets in scored)
    yield Step("errors per feature", ("feature", "errors"), totals, engine.winner)
