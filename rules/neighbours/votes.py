"""The votes that the slides' plain count does not cover: weighted ones, and means."""

from collections.abc import Iterator, Sequence
from math import fsum, isclose
from typing import Any

from ..learner import Neighbour, Step


def inverse_squares(distances: Sequence[float]) -> list[float]:
    """Weights in proportion to 1/d², the nearest having 1. Exact matches, if any, share all the weight."""
    least = min(distances)
    return [1.0 if distance == least else (least / distance) ** 2 for distance in distances]


def weighted_mean(values: Sequence[Any], weights: Sequence[float]) -> float:
    total = fsum(weights)
    return fsum(value * (weight / total) for value, weight in zip(values, weights, strict=True))


def totals(classes: Sequence[Any], weights: Sequence[float]) -> dict[str, float]:
    """Each class's vote, in the order that the classes sort."""
    votes: dict[str, list[float]] = {label: [] for label in sorted(classes)}
    for label, weight in zip(classes, weights, strict=True):
        votes[label].append(weight)
    return {label: fsum(cast) for label, cast in votes.items()}


def heaviest(classes: Sequence[Any], weights: Sequence[float]) -> str:
    """A tied vote goes to the class that sorts first. Rounding breaks no tie: 1/(√2)² is not quite a half."""
    votes = totals(classes, weights)
    most = max(votes.values())
    return next(label for label, total in votes.items() if isclose(total, most, rel_tol=1e-12))


def working(row: int | str, near: Sequence[Neighbour], predicted: Any, weighted: bool) -> Iterator[Step]:
    """The neighbours' weights, and what they add up to."""
    values, distances = [each.value for each in near], [each.distance for each in near]
    weights = [1.0] * len(near)
    if weighted and near:
        unit = min(distances) ** 2 or 1.0
        weights = [weight / unit for weight in inverse_squares(distances)]
    table: Any = tuple((*each, weight) for each, weight in zip(near, weights, strict=True))
    yield Step(f"neighbours of {row}", ("id", "distance", "target", "weight"), table)
    if all(isinstance(value, float) for value in values):
        yield Step(f"mean for {row}", ("total weight", "mean"), ((fsum(weights), predicted),), 0)
    else:
        votes = totals(values, weights)
        chosen = list(votes).index(predicted) if predicted in votes else None
        yield Step(f"vote for {row}", ("class", "total"), tuple(votes.items()), chosen)
