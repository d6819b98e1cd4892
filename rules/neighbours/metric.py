"""The distance between two rows.

It is written with operators alone, so that one definition serves a pair of facts and whole NumPy columns.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from math import nan, sqrt
from typing import Any

from defrule.model.errors import DefruleError


@dataclass(frozen=True)
class Scale:
    """How one feature is measured. A missing value is one of its own, `far` from every other."""

    span: float | None = None  # the difference that counts as 1; None for a nominal feature
    far: float = 1.0
    levels: tuple[str, ...] = ()  # of an ordinal feature, in order

    @classmethod
    def ordinal(cls, levels: Sequence[str]) -> "Scale":
        return cls(float(len(levels)), levels=tuple(levels))

    def place(self, value: Any) -> Any:
        """What `gap` takes for a value as a fact holds it."""
        if self.span is None:
            return value
        if value is None:
            return nan
        if self.levels and str(value) not in self.levels:
            raise DefruleError(f"{value} is not one of {', '.join(self.levels)}")
        return self.levels.index(str(value)) if self.levels else value

    def gap(self, here: Any, there: Any) -> Any:
        if self.span is None:
            return here != there
        gap = abs(here - there) / self.span
        unknown = gap != gap
        if unknown if isinstance(gap, float) else unknown.any():
            stand_in = self.far * ((here != here) != (there != there))
            if isinstance(gap, float):
                return stand_in
            gap[unknown] = stand_in[unknown]
        return gap


@dataclass(frozen=True)
class Metric:
    scales: tuple[Scale, ...]
    euclidean: bool = True  # or else Manhattan

    def between(self, here: Sequence[Any], there: Sequence[Any]) -> Any:
        """From places, one per feature: single values, or arrays that broadcast."""
        total: Any = 0.0
        for scale, a, b in zip(self.scales, here, there, strict=True):
            gap = scale.gap(a, b)
            total += gap * gap if self.euclidean else gap
        if not self.euclidean:
            return total
        return sqrt(total) if isinstance(total, float) else total**0.5

    def __call__(self, here: Sequence[Any], there: Sequence[Any]) -> float:
        """From the features of two items."""
        distance: float = self.between(self._places(here), self._places(there))
        return distance

    def _places(self, features: Sequence[Any]) -> list[Any]:
        if len(features) != len(self.scales):
            raise DefruleError(f"an item needs {len(self.scales)} features, and this one has {len(features)}")
        return list(map(Scale.place, self.scales, features))
