"""1R: each value of a feature predicts its most frequent class, and the feature with fewest errors wins."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

from defrule import AS, MATCH, TEST, Fact, KnowledgeEngine, Rule, W
from defrule.errors import DefruleError
from defrule.facts.table import Table
from defrule.rules.buckets import Buckets
from defrule.rules.counting import Examples
from defrule.rules.learner import LearnedRule, Observer, Step, TreeNode, run
from defrule.rules.rule_set import RuleSet


class Unscored(Fact):
    """`(unscored outlook 0)`: a feature and its column."""


class Candidate(Fact):
    """`(candidate outlook 4 0)`: a feature, its errors, and its column."""


class Bucket(Fact):
    """`(bucket 0 "outlook = sunny" no)`: a value or interval of the winner, and its most frequent class."""


class OneRRules(KnowledgeEngine):
    examples: Examples
    least: int  # rows of its own class that a numeric bucket must hold
    scored: dict[int, Buckets]  # by column
    winner: int
    offered: list[LearnedRule]  # the winner's, by bucket
    emitted: dict[int, LearnedRule]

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
        self.winner, self.offered = column, self.scored[column].rules()
        for number, rule in enumerate(self.offered):
            self.declare(Bucket(number, " and ".join(map(str, rule.tests)), rule.label))

    @Rule(Bucket(MATCH.number, W(), W()))
    def emit(self, number: int) -> None:
        self.emitted[number] = self.offered[number]


@dataclass(frozen=True)
class OneR:
    bucket: int = 6
    explain: bool = False

    def fit(self, table: Table, observe: Observer | None = None) -> RuleSet:
        if self.bucket < 1:
            raise DefruleError(f"the minimum bucket must be at least 1, not {self.bucket}")
        engine = OneRRules()
        engine.examples, engine.least = Examples.of(table), self.bucket
        engine.scored, engine.emitted = {}, {}
        engine.reset()
        for column, name in reversed(list(enumerate(table.names))):
            engine.declare(Unscored(name, column))
        run(engine, observe)
        rules = tuple(rule for _, rule in sorted(engine.emitted.items()))
        default = engine.examples.majority()
        tree = (
            TreeNode(None, 0, None, table.names[engine.winner], *default[1:]),
            *(TreeNode(0, 1, rule.tests[-1], None, *rule[1:]) for rule in rules),
        )
        working = tuple(_working(engine, len(table))) if self.explain else ()
        return RuleSet("1R", rules, (default,), disjoint=True, tree=tree, working=working)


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
