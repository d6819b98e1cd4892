"""PRISM: for each class, grow a rule by the test with the highest p/t until it is exact, and repeat."""

from __future__ import annotations

from dataclasses import dataclass

from defrule import AS, MATCH, TEST, Fact, KnowledgeEngine, Rule, W
from defrule.facts.table import Table

from .counting.covering import Covering
from .counting.examples import Examples
from .learner import Observer, engine_of, run
from .models.rule_set import RuleSet


class Goal(Fact):
    """`(goal hard 4)`: a class, and how many of its rows no rule covers yet."""


class Draft(Fact):
    """`(draft 4 12)`: p and t of the rule being grown."""


class Candidate(Fact):
    """`(candidate 2 astigmatism = yes 4 12)`: a test's number, the test, and the p and t that it gives."""


class PrismRules(KnowledgeEngine):
    covering: Covering

    @Rule(AS.draft << Draft(MATCH.p, MATCH.p), salience=60)
    def emit(self, draft: Draft) -> None:
        self.retract(draft)
        self.covering.emit()
        self.declare(Goal(self.covering.label, self.covering.left))

    @Rule(Draft(W(), W()), salience=50)
    def score(self) -> None:
        for number, (option, p, t) in enumerate(self.covering.options):
            self.declare(Candidate(number, *option.test, p, t))

    @Rule(
        AS.worse << Candidate(MATCH.n, W(), W(), W(), MATCH.p, MATCH.t),
        Candidate(MATCH.rival_n, W(), W(), W(), MATCH.rival_p, MATCH.rival_t),
        TEST(
            lambda n, p, t, rival_n, rival_p, rival_t: (p * rival_t, t, rival_n) < (rival_p * t, rival_t, n)
        ),
        salience=40,
    )
    def eliminate(self, worse: Candidate) -> None:
        """The lower p/t loses; then the smaller coverage; then the later test."""
        self.retract(worse)

    @Rule(
        AS.draft << Draft(W(), W()),
        AS.best << Candidate(MATCH.number, W(), W(), W(), W(), W()),
        salience=30,
    )
    def refine(self, draft: Draft, best: Candidate, number: int) -> None:
        self.retract(draft)
        self.retract(best)
        self.declare(Draft(*self.covering.refine(number)))

    @Rule(AS.draft << Draft(W(), W()), salience=20)
    def emit_inexact(self, draft: Draft) -> None:
        """No test tells these rows apart, though their classes differ."""
        self.emit(draft)

    @Rule(AS.goal << Goal(W(), 0), salience=10)
    def next_class(self, goal: Goal) -> None:
        self.retract(goal)
        if self.covering.next_class():
            self.declare(Goal(self.covering.label, self.covering.left))

    @Rule(AS.goal << Goal(W(), W()))
    def start_rule(self, goal: Goal) -> None:
        self.retract(goal)
        self.declare(Draft(*self.covering.begin_rule()))


@dataclass(frozen=True)
class Prism:
    explain: bool = False

    def fit(self, table: Table, observe: Observer | None = None) -> RuleSet:
        examples = Examples.of(table).distinct()
        covering = Covering(examples, self.explain, watched=observe is not None)
        with engine_of(PrismRules, observe, covering=covering) as engine:
            engine.declare(Goal(covering.label, covering.left))
            run(engine, observe)
        working = tuple(covering.working or ())
        return RuleSet("PRISM", tuple(covering.rules), (examples.majority(),), working)
