"""KNN with one or two of the slides' rules overridden."""

from collections.abc import Mapping, Sequence
from functools import cache
from math import fsum, isclose
from typing import Any, Literal

from defrule import AS, MATCH, NOT, Rule, W
from defrule.facts.course import Collect, Distance, Item, Predict, Prediction

from ..knn import knn_rules
from ..learner import Neighbour

Search = Literal["pairwise", "indexed", "gathered"]


@cache
def knn_variant(k: int, search: Search, keeping: bool) -> Any:
    class Quiet(knn_rules(k)):  # type: ignore[misc]
        def announce(self, unknown: Any, label: Any) -> None:
            """The driver reads the Prediction facts."""

    rules = _keeping_distances(Quiet) if keeping else Quiet
    if search == "pairwise":
        return rules
    return _with_index(rules) if search == "indexed" else _gathering(rules)


def _with_index(base: Any) -> Any:
    class IndexedKNN(base):  # type: ignore[misc]
        """An index has found the k nearest, so `demote` and `drop` are left with nothing to do."""

        nearest: Mapping[Any, Sequence[tuple[Any, float]]]

        @Rule(Predict(MATCH.unknown))
        def compare(self, unknown: Any) -> None:
            for rank, (known, distance) in enumerate(self.nearest[unknown], 1):
                self.declare(Distance(unknown, known, distance, rank))

    return IndexedKNN


def _gathering(base: Any) -> Any:
    class GatheringKNN(base):  # type: ignore[misc]
        """`collect` takes k firings and k² matches for an unknown. Here the list is full from the start."""

        nearest: Mapping[Any, tuple[Any, ...]]

        @Rule(Predict(MATCH.unknown), salience=-10)
        def collect0(self, unknown: Any) -> None:
            self.declare(Collect(unknown, self.nearest[unknown]))

    return GatheringKNN


def _keeping_distances(base: Any) -> Any:
    class KeepingKNN(base):  # type: ignore[misc]
        """Collects each neighbour's id and distance along with its class."""

        weighted = False
        regression = False

        @Rule(
            AS.votes << Collect(MATCH.unknown, MATCH.kept),
            AS.near << Distance(MATCH.unknown, MATCH.known, MATCH.gap, W()),
            Item(MATCH.known, W(), MATCH.label),
        )
        def collect(
            self, votes: Collect, near: Distance, unknown: Any, kept: Any, known: Any, gap: float, label: Any
        ) -> None:
            self.retract(near)
            self.retract(votes)
            self.declare(Collect(unknown, (*kept, known, gap, label)))

        @Rule(Collect(MATCH.unknown, MATCH.kept), NOT(Distance(MATCH.unknown, W(), W(), W())))
        def predict(self, unknown: Any, kept: Sequence[Any]) -> None:
            distances, values = kept[1::3], kept[2::3]
            weights = inverse_squares(distances) if self.weighted else [1.0] * len(values)
            decide = weighted_mean if self.regression else heaviest
            self.declare(Prediction(unknown, decide(values, weights)))

    return KeepingKNN


def kept_neighbours(kept: Sequence[Any]) -> list[Neighbour]:
    """The neighbours in the multifield of a Collect fact that keeps distances."""
    return list(map(Neighbour, kept[0::3], kept[1::3], kept[2::3]))


def inverse_squares(distances: Sequence[float]) -> list[float]:
    """Weights in proportion to 1/d². Exact matches, if there are any, share all the weight."""
    least = min(distances)
    return [1.0 if distance == least else (least / distance) ** 2 for distance in distances]


def weighted_mean(values: Sequence[float], weights: Sequence[float]) -> float:
    total = fsum(weights)
    return fsum(value * (weight / total) for value, weight in zip(values, weights, strict=True))


def heaviest(classes: Sequence[str], weights: Sequence[float]) -> str:
    """A tied vote goes to the class that sorts first. Rounding breaks no tie: 1/(√2)² is not quite a half."""
    votes: dict[str, list[float]] = {label: [] for label in sorted(classes)}
    for label, weight in zip(classes, weights, strict=True):
        votes[label].append(weight)
    totals = {label: fsum(cast) for label, cast in votes.items()}
    most = max(totals.values())
    return next(label for label, total in totals.items() if isclose(total, most, rel_tol=1e-12))
