"""PRISM: for each class, grow a rule by the test with the highest p/t until it is exact, and repeat."""

from __future__ import annotations

from dataclasses import dataclass

from defrule import AS, MATCH, TEST, Fact, KnowledgeEngine, Rule, W
from defrule.facts.table import Table

from .counting.covering import Covering
from .counting.examples import Examples
from .edited import Edited, engine_class
from .learner import Observer, engine_of, run
from .models.rule_set import RuleSet


class Goal(Fact):
    """`(goal hard 4)`: a class, and how many of its rows no rule covers yet."""


class Draft(Fact):
    """`(draft 4 12)`: p and t of the rule being grown."""


class Candidate(Fact):
    """`(candidate 2 astigmatism = yes 4 12)`: a test's number, the test, and the p and t that it gives."""


class Best(Fact):
    """`(best 2 astigmatism = yes 4 12)`: the best candidate so far. Until there is one, it is `(best)`."""


class PrismRules(KnowledgeEngine):
    covering: Covering

    @Rule(AS.draft << Draft(MATCH.p, MATCH.p), salience=60)
    def emit(self, draft: Draft) -> None:
        self.finish(draft)

    @Rule(Draft(W(), W()), salience=50)
    def score(self) -> None:
        # The last comes first, so that `promote` starts with the candidate that wins ties.
        for number, (option, p, t) in reversed(list(enumerate(self.covering.options()))):
            self.declare(Candidate(number, *option.test, p, t))
        self.declare(Best())

    @Rule(AS.useless << Candidate(W(), W(), W(), W(), 0, W()), salience=45)
    def discard(self, useless: Candidate) -> None:
        """A test that keeps no row of the class leads nowhere."""
        self.retract(useless)

    @Rule(
        Best(MATCH.best_n, W(), W(), W(), MATCH.best_p, MATCH.best_t),
        AS.worse << Candidate(MATCH.n, W(), W(), W(), MATCH.p, MATCH.t),
        TEST(lambda n, p, t, best_n, best_p, best_t: (p * best_t, t, best_n) < (best_p * t, best_t, n)),
        salience=40,
    )
    def eliminate(self, worse: Candidate) -> None:
        """The lower p/t loses; then the smaller coverage; then the later test."""
        self.retract(worse)

    @Rule(AS.best << Best(), AS.better << Candidate(), salience=35)
    def promote(self, best: Best, better: Candidate) -> None:
        """A candidate that the best so far could not eliminate takes its place."""
        self.retract(best)
        self.retract(better)
        self.declare(Best(better[0], better[1], better[2], better[3], better[4], better[5]))

    @Rule(AS.draft << Draft(W(), W()), AS.best << Best(MATCH.number), salience=30)
    def refine(self, draft: Draft, best: Best, number: int) -> None:
        self.retract(draft)
        self.retract(best)
        self.declare(Draft(*self.covering.refine(number)))

    @Rule(AS.draft << Draft(W(), W()), AS.nothing << Best(), salience=20)
    def emit_inexact(self, draft: Draft, nothing: Best) -> None:
        """No test tells these rows apart, though their classes differ."""
        self.retract(nothing)
        self.finish(draft)

    @Rule(AS.goal << Goal(W(), 0), salience=10)
    def next_class(self, goal: Goal) -> None:
        self.retract(goal)
        if self.covering.next_class():
            self.declare(Goal(self.covering.label, self.covering.left))

    @Rule(AS.goal << Goal(W(), W()))
    def start_rule(self, goal: Goal) -> None:
        self.retract(goal)
        self.declare(Draft(*self.covering.begin_rule()))

    def finish(self, draft: Draft) -> None:
        """Keeps the draft as a rule, and sets aside the rows of the class that it covers."""
        self.retract(draft)
        self.covering.emit()
        self.declare(Goal(self.covering.label, self.covering.left))


@dataclass(frozen=True)
class Prism:
    explain: bool = False
    only: str | None = None  # the one class to cover; other rows fall back on the commonest of the rest
    rules: Edited = None  # in place of PrismRules

    def fit(self, table: Table, observe: Observer | None = None) -> RuleSet:
        examples = Examples.of(table).distinct()
        covering = Covering(examples, self.only, self.explain)
        with engine_of(engine_class(self.rules, PrismRules), covering=covering) as engine:
            engine.declare(Goal(covering.label, covering.left))
            run(engine, observe)
        fallback = examples.majority(besides=self.only)
        return RuleSet("PRISM", tuple(covering.rules), (fallback,), covering.working or ())
