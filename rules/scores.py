"""How good a set of predictions is."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from defrule.facts.table import Column, Value


@dataclass(frozen=True)
class ClassScores:
    classes: tuple[str, ...]
    pairs: Counter[tuple[Value, Value]]  # how often each (actual, predicted) occurs

    @property
    def total(self) -> int:
        return self.pairs.total()

    @property
    def correct(self) -> int:
        return sum(self.pairs[label, label] for label in self.classes)

    @property
    def accuracy(self) -> float:
        return self.correct / self.total

    @property
    def confusion(self) -> list[list[int]]:
        """A row for each actual class, and a column for each predicted one."""
        return [[self.pairs[actual, predicted] for predicted in self.classes] for actual in self.classes]

    @property
    def kappa(self) -> float | None:
        """Cohen's: how far accuracy has come from chance towards 1. None if chance is never wrong."""
        by_chance = sum(self._actual(label) * self._predicted(label) for label in self.classes)
        room = self.total**2 - by_chance
        return (self.correct * self.total - by_chance) / room if room else None

    def precision(self, label: str) -> float | None:
        """None if the class was never predicted."""
        predicted = self._predicted(label)
        return self.pairs[label, label] / predicted if predicted else None

    def recall(self, label: str) -> float | None:
        """None if no row has the class."""
        actual = self._actual(label)
        return self.pairs[label, label] / actual if actual else None

    def f_measure(self, label: str) -> float:
        """The harmonic mean of precision and recall."""
        return 2 * self.pairs[label, label] / (self._actual(label) + self._predicted(label))

    def _actual(self, label: str) -> int:
        return sum(self.pairs[label, predicted] for predicted in self.classes)

    def _predicted(self, label: str) -> int:
        return sum(self.pairs[actual, label] for actual in self.classes)


@dataclass(frozen=True)
class RegressionScores:
    total: int
    mae: float
    rmse: float


Scores = ClassScores | RegressionScores


def score(actual: Column | None, predicted: Sequence[Value]) -> Scores | None:
    """Over the rows whose actual value is known; None if there are none."""
    if actual is None or actual.missing.all():
        return None
    if actual.is_numeric:
        errors = (np.array(predicted, float) - actual.data)[~actual.missing]
        return RegressionScores(len(errors), float(np.abs(errors).mean()), float(np.sqrt((errors**2).mean())))
    counts = Counter(zip(actual.values(), predicted, strict=True))
    pairs = Counter({pair: count for pair, count in counts.items() if pair[0] is not None})
    occurring = {label for pair in pairs for label in pair}
    # Edited rules may predict a class of their own, such as "unsure".
    levels: dict[Any, None] = dict.fromkeys([*actual.levels, *(label for _, label in pairs)])
    return ClassScores(tuple(level for level in levels if level in occurring), pairs)
