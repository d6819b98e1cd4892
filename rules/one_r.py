"""1R: each value of a feature predicts its most frequent class, and the feature with fewest errors wins."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

from defrule import AS, MATCH, TEST, Fact, KnowledgeEngine, Rule, W
from defrule.facts.table import Table
from defrule.model.errors import DefruleError

from .counting.buckets import Buckets
from .counting.examples import Examples
from .learner import Observer, Step, engine_of, run
from .models.rule_set import RuleSet, TreeRuleSet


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
    winner: int
    emitted: list[int]  # its buckets

    @Rule(AS.unscored << Unscored(MATCH.feature, MATCH.column), salience=10)
    def score(self, unscored: Unscored, feature: str, column: int) -> None:
        self.retract(unscored)
        self.scored[column] = Buckets.of(self.examples, column, self.least)
        self.declare(Candidate(feature, self.scored[column].errors, column))

    @Rule(
        AS.worse << Candidate(W(), MATCH.errors, MATCH.column),
        Candidate(W(), MATCH.rival_errors, MATCH.rival_column),
        TEST(
            lambda errors, column, rival_errors, rival_column: (errors, column) > (rival_errors, rival_column)
        ),
        salience=20,
    )
    def eliminate(self, worse: Candidate) -> None:
        self.retract(worse)

    @Rule(Candidate(W(), W(), MATCH.column))
    def choose(self, column: int) -> None:
        self.winner = column
        for number, (value, label) in enumerate(self.scored[column].described()):
            self.declare(Bucket(number, value, label))

    @Rule(Bucket(MATCH.number, W(), W()))
    def emit(self, number: int) -> None:
        self.emitted.append(number)


@dataclass(frozen=True)
class OneR:
    bucket: int = 6
    explain: bool = False

    def fit(self, table: Table, observe: Observer | None = None) -> RuleSet:
        if self.bucket < 1:
            raise DefruleError(f"the minimum bucket must be at least 1, not {self.bucket}")
        with engine_of(
            OneRRules, observe, examples=Examples.of(table), least=self.bucket, scored={}, emitted=[]
        ) as engine:
            for column, name in reversed(list(enumerate(table.names))):
                engine.declare(Unscored(name, column))
            run(engine, observe)
            working = tuple(_working(engine, len(table))) if self.explain else ()
            return TreeRuleSet("1R", engine.scored[engine.winner].tree(sorted(engine.emitted)), working)


def _working(engine: OneRRules, rows: int) -> Iterator[Step]:
    scored = [buckets for _, buckets in sorted(engine.scored.items())]
    for buckets in scored:
        table = tuple(
            (" and ".join(map(str, tests)), label, f"{covered - correct}/{covered}")
            for tests, label, covered, correct in buckets.rules()
        )
        yield Step(buckets.feature.name, ("if", "then", "errors"), table)
    totals = tuple((buckets.feature.name, f"{buckets.errors}/{rows}") for buckets in scored)
    yield Step("errors per feature", ("feature", "errors"), totals, engine.winner)
