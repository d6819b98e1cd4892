"""The bookkeeping behind PRISM's rules: the rows that a draft rule covers, and how its tests score."""

from __future__ import annotations

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from defrule.rules.counting import SHORTLIST, Array, Examples
from defrule.rules.learner import FeatureTest, LearnedRule, Step

EQUAL, UP_TO, ABOVE = range(3)


class Option(NamedTuple):
    """A test on `column` that passes the codes from `low` to `high`: t rows, of which p are in the class."""

    test: FeatureTest
    p: int
    t: int
    column: int
    low: int
    high: int


class Covering:
    """Covers one class at a time. Rows of the other classes always stay, so that no rule strays onto them."""

    def __init__(self, examples: Examples, explain: bool) -> None:
        self.examples = examples
        self.rules: list[LearnedRule] = []
        self.working: list[Step] | None = [] if explain else None
        self.options: list[Option] = []
        features = examples.features
        sizes = [feature.size for feature in features]
        # Every value of every feature has a number of its own, so that one count scores them all.
        self._offsets = np.cumsum([0, *sizes])
        self._columns = np.repeat(np.arange(len(features)), sizes)
        self._ranked = np.repeat([feature.numeric for feature in features], sizes)
        self._ranked[self._offsets[1:] - 1] = False
        self._has_numbers = bool(self._ranked.any())
        self._values = np.column_stack([feature.codes for feature in features]) + self._offsets[:-1]
        self._classes = iter(np.flatnonzero(examples.class_counts()).tolist())
        self.next_class()

    def next_class(self) -> bool:
        """Turns to the next class, if there is one."""
        if (code := next(self._classes, None)) is None:
            return False
        self.label = self.examples.labels[code]
        self._positive = self.examples.classes == code
        self._cells = self._values * 2 + self._positive[:, None]
        self._uncovered = np.ones(len(self._positive), dtype=bool)
        self._all_counts = np.bincount(self._cells.ravel(), minlength=2 * self._offsets[-1])
        self.left = int(self._positive.sum())
        return True

    def begin_rule(self) -> tuple[int, int]:
        """Returns p and t of the rule with no tests."""
        self._tests: tuple[FeatureTest, ...] = ()
        self._unused = np.ones(len(self._columns), dtype=bool)
        self._matching = np.arange(len(self._positive))  # among all rows, already covered or not
        self._rows = np.flatnonzero(self._uncovered)
        return self.left, len(self._rows)

    def score(self) -> list[Option]:
        """The best few of the tests that the rule could gain, in the order of the features and values."""
        values, p, t = self._count()
        kinds, following = np.zeros_like(values), values
        if self._has_numbers:
            values, following, kinds, p, t = self._with_thresholds(values, p, t)
        # A value that all the rows share is a test like any other, once: it can win a tie on coverage.
        useful = np.where(kinds == EQUAL, self._unused[values], t < len(self._rows)).nonzero()[0]
        ratios = p[useful] / t[useful]
        if self.working is not None:
            listed = self._best_of_each(useful, ratios, t, values, kinds)
        else:
            if len(useful) > 64 * SHORTLIST:
                contending = ratios >= np.partition(ratios, -SHORTLIST)[-SHORTLIST]
                useful, ratios = useful[contending], ratios[contending]
            listed = np.sort(useful[np.lexsort((-t[useful], -ratios))[:SHORTLIST]])
        figures = (column[listed].tolist() for column in (values, following, kinds, p, t))
        self.options = list(map(self._option, *figures))
        return self.options

    def refine(self, number: int) -> None:
        test, _, _, column, low, high = self.options[number]
        if self.working is not None:
            self.working.append(self._step(number))
        codes = self.examples.features[column].codes
        codes = codes[self._matching] if self._tests else codes
        self._matching = self._matching.compress(
            codes == low if low == high else (codes >= low) & (codes <= high)
        )
        self._rows = self._matching.compress(self._uncovered[self._matching])
        self._tests = test.after(self._tests)
        self._unused[self._offsets[column] + low] = False

    def emit(self) -> None:
        covered = self._rows[self._positive[self._rows]]
        self._uncovered[covered] = False
        self.left -= len(covered)
        np.subtract.at(self._all_counts, self._cells[covered].ravel(), 1)
        correct = int(np.count_nonzero(self._positive[self._matching]))
        self.rules.append(LearnedRule(self._tests, self.label, len(self._matching), correct))

    def _count(self) -> tuple[Array, Array, Array]:
        """The values that occur in the rows, and p and t for each."""
        counts, size = self._all_counts, len(self._all_counts)
        if self._tests:
            cells = self._cells.take(self._rows, axis=0).ravel()
            if size > 8 * len(cells) + 4096:
                values, places = np.unique(cells >> 1, return_inverse=True)
                return values, np.bincount(places, cells & 1).astype(np.intp), np.bincount(places)
            counts = np.bincount(cells, minlength=size)
        p = counts[1::2]
        t = counts[0::2] + p
        values = (t > 0).nonzero()[0]
        return values, p[values], t[values]

    def _with_thresholds(self, values: Array, p: Array, t: Array) -> tuple[Array, ...]:
        """Replaces the numbers by a test on either side of each cut."""
        ranked = self._ranked[values]
        parts = []
        edges = np.searchsorted(values, self._offsets).tolist()
        for start, end in pairwise(edges):
            middle = start + int(
                np.count_nonzero(ranked[start:end])
            )  # a missing value comes after the numbers
            if middle > start:
                lower_p, lower_t = p[start:middle].cumsum(), t[start:middle].cumsum()
                cuts = _worthwhile_cuts(p[start:middle], t[start:middle])
                # Past the last number, a cut parts the known from the missing.
                below, above = values[start + cuts], values[np.minimum(start + cuts + 1, middle - 1)]
                parts.append((below, above, np.full_like(cuts, UP_TO), lower_p[cuts], lower_t[cuts]))
                below, above, cuts = below[:-1], above[:-1], cuts[:-1]
                upper = lower_p[-1] - lower_p[cuts], lower_t[-1] - lower_t[cuts]
                parts.append((below, above, np.full_like(cuts, ABOVE), *upper))
            rest = values[middle:end]
            parts.append((rest, rest, np.full_like(rest, EQUAL), p[middle:end], t[middle:end]))
        return tuple(map(np.concatenate, zip(*parts, strict=True)))

    def _best_of_each(self, useful: Array, ratios: Array, t: Array, values: Array, kinds: Array) -> Array:
        """For the working: every nominal test, and the best threshold on each side of a numeric feature."""
        order = useful[np.lexsort((-t[useful], -ratios))]
        family = np.where(kinds == EQUAL, values, -(self._columns[values] * 2 + kinds))
        return np.sort(order[np.unique(family[order], return_index=True)[1]])

    def _option(self, value: int, following: int, kind: int, p: int, t: int) -> Option:
        column = int(self._columns[value])
        feature, offset = self.examples.features[column], int(self._offsets[column])
        code = value - offset
        if kind == EQUAL:
            return Option(feature.equals(code), p, t, column, code, code)
        threshold = feature.threshold(code, following - offset)
        # Rows that are already covered may lie between the two numbers, on either side of the threshold.
        last = int(np.searchsorted(feature.values, threshold, side="right")) - 1
        if kind == UP_TO:
            return Option(FeatureTest(feature.name, "<=", threshold), p, t, column, 0, last)
        return Option(FeatureTest(feature.name, ">", threshold), p, t, column, last + 1, feature.missing - 1)

    def _step(self, chosen: int) -> Step:
        so_far = "".join(f"{test} and " for test in self._tests)
        rows = tuple((str(test), f"{p}/{t}", p / t) for test, p, t, *_ in self.options)
        heading = f"rule {len(self.rules) + 1}: if {so_far}? then {self.label}"
        return Step(heading, ("test", "p/t", "ratio"), rows, chosen)


def _worthwhile_cuts(p: Array, t: Array) -> Array:
    """The values to cut after, with the last. The best cut never parts two that are pure in the same way."""
    purity = (p == t).view(np.int8) - (p == 0)
    return np.flatnonzero(np.append((purity[:-1] != purity[1:]) | (purity[1:] == 0), True))
