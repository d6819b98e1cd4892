"""Scores every test that PRISM could add to a rule, in one pass over all the features."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from defrule.facts.table import Array

from ..learner import FeatureTest
from .examples import Coded

UP_TO, ABOVE = range(2)


class Filter(NamedTuple):
    """A test, as the codes of one column that pass it."""

    test: FeatureTest
    column: int
    low: int
    high: int

    def passes(self, codes: Array) -> Array:
        mask: Array = (
            codes == self.low if self.low == self.high else (codes >= self.low) & (codes <= self.high)
        )
        return mask


Option = tuple[Filter, int, int]  # with this filter a rule would cover t rows, p of them in the class


class Scorer:
    """Every value of every feature has a number of its own, from that feature's offset on."""

    def __init__(self, features: Sequence[Coded]) -> None:
        self.features = features
        sizes = [feature.size for feature in features]
        self.offsets = np.cumsum([0, *sizes])
        self._columns = np.repeat(np.arange(len(features)), sizes)
        self._is_number = np.repeat([feature.numeric for feature in features], sizes)
        self._is_number[self.offsets[1:] - 1] = False  # the missing value
        self._has_numbers = bool(self._is_number.any())
        self._equality = cache(self._make_equality)

    def options(self, values: Array, p: Array, t: Array, used: Sequence[Filter]) -> list[Option]:
        """A test for each value, or a numeric feature's best threshold in each direction, in column order.

        A value that all the rows share is a test like any other, once: it can win a tie on coverage.
        """
        cuts: list[Option] = []
        if self._has_numbers:
            cuts = self._best_cuts(values, p, t)
            named = ~self._is_number[values]
            values, p, t = values[named], p[named], t[named]
        taken = set(map(id, used))  # each equality is made once
        every = zip(map(self._equality, values.tolist()), p.tolist(), t.tolist(), strict=True)
        options = [option for option in every if id(option[0]) not in taken]
        return sorted(cuts + options, key=lambda option: option[0].column) if cuts else options

    def _best_cuts(self, values: Array, p: Array, t: Array) -> list[Option]:
        """A cut follows a number. Past a feature's last number, it parts the known from the missing."""
        columns, is_number = self._columns[values], self._is_number[values]
        at = (is_number[:-1] & (columns[:-1] == columns[1:])).nonzero()[0]
        if not len(at):
            return []
        columns = columns[at]
        before = np.zeros((2, len(values) + 1), np.intp)
        np.cumsum([p, t], axis=1, out=before[:, 1:])
        starts, ends = values.searchsorted(self.offsets[:-1]), values.searchsorted(self.offsets[1:] - 1)
        so_far = before[:, at + 1]
        p, t = np.stack([so_far - before[:, starts[columns]], before[:, ends[columns]] - so_far], axis=1)
        merits = p / np.maximum(t, 1) + 1j * t  # [side, cut]; NumPy compares complex numbers as pairs
        firsts = np.diff(columns, prepend=-1) > 0
        best = np.maximum.reduceat(merits, firsts.nonzero()[0], axis=1)[:, firsts.cumsum() - 1]
        sides, places = won = ((merits == best) & (t > 0)).nonzero()
        below, above = values[at[places]].tolist(), values[at[places] + 1].tolist()
        filters = map(self._cut, columns[places].tolist(), sides.tolist(), below, above)
        return list(zip(filters, p[won].tolist(), t[won].tolist(), strict=True))

    def _cut(self, column: int, side: int, below: int, above: int) -> Filter:
        feature, offset = self.features[column], self.offsets.item(column)
        threshold = feature.threshold(below - offset, above - offset)
        # Rows that are already covered may lie between the two numbers, on either side of the threshold.
        last = int(feature.values.searchsorted(threshold, side="right")) - 1
        if side == UP_TO:
            return Filter(FeatureTest(feature.name, "<=", threshold), column, 0, last)
        return Filter(FeatureTest(feature.name, ">", threshold), column, last + 1, feature.missing - 1)

    def _make_equality(self, value: int) -> Filter:
        column = int(self._columns[value])
        code = value - int(self.offsets[column])
        return Filter(self.features[column].equals(code), column, code, code)
