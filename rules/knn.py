"""K nearest neighbours as the slides' six rules, in their order and under their names.

knn.clp is the same program in CLIPS, pattern for pattern.
"""

from collections.abc import Callable, Sequence
from functools import cache
from typing import Any

from defrule import AS, MATCH, NOT, TEST, KnowledgeEngine, Rule, W
from defrule.facts.course import Collect, Distance, Item, Predict, Prediction


def most_frequent(classes: Sequence[Any]) -> Any:
    """A tied vote goes to the class that sorts first."""
    return max(sorted(set(classes), key=str), key=classes.count, default=None)


@cache
def knn_rules(k: int) -> Any:
    """The engine class for one K: a TEST has no `self` to ask. A subclass supplies `distance`."""

    class KNNRules(KnowledgeEngine):
        distance: Callable[[Sequence[Any], Sequence[Any]], float]

        @Rule(
            Item(MATCH.unknown, MATCH.here, W()),
            Predict(MATCH.unknown),
            Item(MATCH.known, MATCH.there, W()),
            NOT(Predict(MATCH.known)),
        )
        def compare(self, unknown: Any, here: Sequence[Any], known: Any, there: Sequence[Any]) -> None:
            self.declare(Distance(unknown, known, self.distance(here, there), 1))

        @Rule(
            AS.farther << Distance(MATCH.unknown, MATCH.known, MATCH.far, MATCH.rank),
            Distance(MATCH.unknown, ~MATCH.known, MATCH.near, MATCH.rank),
            TEST(lambda far, near: far >= near),
        )
        def demote(self, farther: Distance, unknown: Any, known: Any, far: float, rank: int) -> None:
            self.retract(farther)
            self.declare(Distance(unknown, known, far, rank + 1))

        @Rule(AS.beyond << Distance(W(), W(), W(), MATCH.rank), TEST(lambda rank: rank > k), salience=10)
        def drop(self, beyond: Distance) -> None:
            self.retract(beyond)

        @Rule(Predict(MATCH.unknown), salience=-10)
        def collect0(self, unknown: Any) -> None:
            self.declare(Collect(unknown, ()))

        @Rule(
            AS.votes << Collect(MATCH.unknown, MATCH.classes),
            AS.near << Distance(MATCH.unknown, MATCH.known, W(), W()),
            Item(MATCH.known, W(), MATCH.label),
        )
        def collect(self, votes: Collect, near: Distance, unknown: Any, classes: Any, label: Any) -> None:
            self.retract(near)
            self.retract(votes)
            self.declare(Collect(unknown, (*classes, label)))

        @Rule(Collect(MATCH.unknown, MATCH.classes), NOT(Distance(MATCH.unknown, W(), W(), W())))
        def predict(self, unknown: Any, classes: Sequence[Any]) -> None:
            label = self.vote(unknown, classes)
            self.declare(Prediction(unknown, label))
            self.announce(unknown, label)

        def vote(self, unknown: Any, classes: Sequence[Any]) -> Any:
            return most_frequent(classes)

        def announce(self, unknown: Any, label: Any) -> None:
            print(unknown, "is predicted as in", "nil" if label is None else label)

    return KNNRules


KNNRules = knn_rules(3)  # the class to subclass: the learner gives it the `drop` of another K
