"""Scores every test that PRISM could add to a rule, in one pass over all the features."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from ..learner import FeatureTest
from .examples import UNWATCHED_SHORTLIST, Array, Coded

UP_TO, ABOVE, EQUAL = range(3)
TINY = np.array(1e-30)  # changes no count, but makes 0/0 come out as 0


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

    def __init__(self, features: Sequence[Coded], shortlist: int, in_full: bool) -> None:
        self.features, self.shortlist, self.in_full = features, shortlist, in_full
        sizes = [feature.size for feature in features]
        self.offsets = np.cumsum([0, *sizes])
        self._columns = np.repeat(np.arange(len(features)), sizes)
        self._ranked = np.repeat([feature.numeric for feature in features], sizes)
        self._ranked[self.offsets[1:] - 1] = False  # the missing value
        self._by_merit = not (self._ranked.any() or in_full or shortlist > UNWATCHED_SHORTLIST)
        self._merits = np.zeros(len(self._ranked), complex)  # p/t and t, which NumPy compares as a pair
        self._ratios, self._coverages = self._merits.real, self._merits.imag
        self._equality = cache(self._make_equality)

    def options(self, values: Array | None, p: Array, t: Array, used: Sequence[Filter]) -> list[Option]:
        """The shortlist, in the order of features and values, from p and t of each value that occurs.

        With no `values`, p and t are given for every value.
        A value that all the rows share is a test like any other, once: it can win a tie on coverage.
        """
        if values is None:
            if self._by_merit:
                return self._best_values(p, t, used)
            values = t.nonzero()[0]
            p, t = p[values], t[values]
        return self._with_thresholds(values, p.astype(np.intp), t.astype(np.intp), used)

    def _best_values(self, p: Array, t: Array, used: Sequence[Filter]) -> list[Option]:
        """The shortlist, less any test that covers none of the class."""
        merits = self._merits
        listed: list[int] = []
        np.divide(p, t + TINY, self._ratios)
        self._coverages[:] = t
        while len(listed) < self.shortlist and merits.item(value := int(merits.argmax())).real:
            merits[value] = 0
            if self._equality(value) not in used:
                listed.append(value)
        listed.sort()
        return [(self._equality(value), int(p.item(value)), int(t.item(value))) for value in listed]

    def _with_thresholds(self, values: Array, p: Array, t: Array, used: Sequence[Filter]) -> list[Option]:
        ranked = self._ranked[values]
        equal = np.flatnonzero(~ranked)
        for test, column, code, _ in used:
            if test.op == "=":
                equal = equal[values[equal] != self.offsets[column] + code]
        # A best test stops just before a value that has other rows, and just after one that has the class's.
        gains, spoils, inner = p > 0, p < t, ranked[:-1] & ranked[1:]
        starts, ends = values.searchsorted(self.offsets[:-1]), values.searchsorted(self.offsets[1:] - 1)
        inner[starts[1:] - 1] = False
        up_to = np.flatnonzero(inner & gains[:-1] & spoils[1:])
        above = np.flatnonzero(inner & spoils[:-1] & gains[1:])
        # Past the last number, a cut parts the known from the missing.
        lasts = equal[equal > starts[self._columns[values[equal]]]] - 1
        up_to = np.concatenate([up_to, lasts[ranked[lasts]]])
        left, right = starts[self._columns[values[up_to]]], ends[self._columns[values[above]]]

        def totals(counts: Array) -> Array:
            before = np.zeros(len(counts) + 1, np.intp)
            np.cumsum(counts, out=before[1:])
            return np.concatenate(
                [before[up_to + 1] - before[left], before[right] - before[above + 1], counts[equal]]
            )

        at, p, t = np.concatenate([up_to, above, equal]), totals(p), totals(t)
        kinds = np.repeat([UP_TO, ABOVE, EQUAL], [len(up_to), len(above), len(equal)])
        listed = self._listed(values[at], kinds, p / t, t)
        figures = zip(*(column[listed].tolist() for column in (at, kinds, p, t)), strict=True)
        return [(self._filter(values, at, kind), p, t) for at, kind, p, t in figures]

    def _listed(self, values: Array, kinds: Array, ratios: Array, t: Array) -> Array:
        """The shortlist; or in full, every nominal test and the best threshold on each side of a feature."""
        places = np.arange(len(values))
        if len(places) > self.shortlist and not self.in_full:
            places = np.flatnonzero(ratios >= np.partition(ratios, -self.shortlist)[-self.shortlist])
        values, kinds = values[places], kinds[places]
        family = self._columns[values] * 3 + kinds
        best = np.lexsort((values, family, -t[places], -ratios[places]))
        if self.in_full:
            best = best[np.unique(np.where(kinds == EQUAL, -1 - values, family)[best], return_index=True)[1]]
        else:
            best = best[: self.shortlist]
        listed: Array = places[best[np.lexsort((values[best], family[best]))]]
        return listed

    def _filter(self, values: Array, at: int, kind: int) -> Filter:
        if kind == EQUAL:
            return self._equality(int(values[at]))
        column = int(self._columns[values[at]])
        feature, offset = self.features[column], self.offsets[column]
        threshold = feature.threshold(values[at] - offset, values[at + 1] - offset)
        # Rows that are already covered may lie between the two numbers, on either side of the threshold.
        last = int(feature.values.searchsorted(threshold, side="right")) - 1
        if kind == UP_TO:
            return Filter(FeatureTest(feature.name, "<=", threshold), column, 0, last)
        return Filter(FeatureTest(feature.name, ">", threshold), column, last + 1, feature.missing - 1)

    def _make_equality(self, value: int) -> Filter:
        column = int(self._columns[value])
        code = value - int(self.offsets[column])
        return Filter(self.features[column].equals(code), column, code, code)
