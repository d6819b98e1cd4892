"""The bookkeeping behind PRISM's rules: which rows a draft rule covers, and which are still to cover."""

from __future__ import annotations

from dataclasses import dataclass
from functools import reduce

import numpy as np

from defrule.rules.blocks import Blocks
from defrule.rules.counting import SHORTLIST, UNWATCHED_SHORTLIST, Array, Examples
from defrule.rules.learner import FeatureTest, LearnedRule, Step
from defrule.rules.ratios import Filter, Option, Scorer

# Many rules begin with the same tests. Where those match this many rows, their counts are kept and updated.
WORTH_KEEPING = 1000
MOST_KEPT = 64  # times the number of rows
FEW_ROWS = 300  # sorting their values is quicker than counting in blocks


@dataclass
class Selection:
    """The rows that pass some filters, and the counts of their blocks as of an earlier rule."""

    rows: Array  # covered or not
    counts: Array | None = None
    as_of: int = 0  # how many rows had been covered


class Covering:
    """Covers one class at a time. Rows of the other classes always stay, so that no rule strays onto them."""

    def __init__(self, examples: Examples, explain: bool, watched: bool) -> None:
        self.examples = examples
        self.rules: list[LearnedRule] = []
        self.working: list[Step] | None = [] if explain else None
        self._scorer = Scorer(
            examples.features, SHORTLIST if watched else UNWATCHED_SHORTLIST, in_full=explain
        )
        self._values = np.column_stack([each.codes for each in examples.features]) + self._scorer.offsets[:-1]
        self._blocks = Blocks(examples.features, self._scorer.offsets, self._values, exact=explain or watched)
        self._classes = iter(np.flatnonzero(examples.class_counts()).tolist())
        self._options: list[Option] = []
        self.next_class()

    def next_class(self) -> bool:
        """Turns to the next class, if there is one."""
        if (code := next(self._classes, None)) is None:
            return False
        self.label = self.examples.labels[code]
        self._positive = self.examples.classes == code
        self._cells = self._blocks.of_rows * 2 + self._positive[:, None]  # one count gives every p and t
        self._uncovered = np.ones(len(self._positive), dtype=bool)
        self.left = int(self._positive.sum())
        self._covered = np.empty(self.left, np.intp)  # in the order of covering; `left` places are unfilled
        self._everything = Selection(np.arange(len(self._positive)))
        self._forget()
        return True

    def begin_rule(self) -> tuple[int, int]:
        """Returns p and t of the rule with no tests."""
        self._filters: list[Filter] = []
        self._selection = self._everything
        return self.left, len(self._positive) - self._done

    def score(self) -> list[Option]:
        self._options = self._scorer.options(*self._count(), self._filters)
        return self._options

    def refine(self, number: int) -> None:
        if self.working is not None:
            self.working.append(self._step(number))
        self._filters.append(chosen := self._options[number].filter)
        rows = self._selection.rows
        keeping = len(rows) > WORTH_KEEPING
        if keeping and (kept := self._kept.get(key := frozenset(self._filters))):
            self._selection = kept
            return
        self._selection = Selection(rows := self._passing(rows, chosen))
        if keeping:
            if self._room < 0:
                self._forget()
            self._kept[key] = self._selection
            self._room -= len(rows) + 2 * len(self._blocks.firsts)

    def emit(self) -> None:
        rows = self._selection.rows
        right = rows[self._positive[rows]]
        covered = right[self._uncovered[right]]
        self._uncovered[covered] = False
        self._covered[self._done : self._done + len(covered)] = covered
        self.left -= len(covered)
        self.rules.append(LearnedRule(self._tests(), self.label, len(rows), len(right)))

    @property
    def _done(self) -> int:
        return len(self._covered) - self.left

    def _forget(self) -> None:
        self._kept: dict[frozenset[Filter], Selection] = {}
        self._room = MOST_KEPT * len(self._positive)

    def _passing(self, rows: Array, each: Filter) -> Array:
        return rows.compress(each.passes(self.examples.features[each.column].codes.take(rows)))

    def _count(self) -> tuple[Array, Array, Array]:
        """The values that occur in the draft's uncovered rows, and p and t for each."""
        selection, blocks = self._selection, self._blocks
        size = 2 * len(blocks.firsts)
        if selection.counts is None:
            rows = selection.rows.compress(self._uncovered.take(selection.rows))
            is_sparse = size > 8 * len(rows) * len(self.examples.features) + 4096
            if is_sparse or (len(rows) < FEW_ROWS and not blocks.are_values):
                return _by_value(self._values.take(rows, axis=0), self._positive[rows, None])
            selection.counts = np.bincount(self._cells.take(rows, axis=0).ravel(), minlength=size)
        elif len(gone := reduce(self._passing, self._filters, self._covered[selection.as_of : self._done])):
            selection.counts -= np.bincount(self._cells.take(gone, axis=0).ravel(), minlength=size)
        selection.as_of = self._done
        p = selection.counts[1::2]
        t = selection.counts[0::2] + p
        if not blocks.are_values:
            return self._closer(p, t)
        values = t.nonzero()[0]
        return values, p[values], t[values]

    def _closer(self, p: Array, t: Array) -> tuple[Array, Array, Array]:
        """Counts the promising blocks by value. Each run of the others passes for its lowest value."""
        promising = self._blocks.promising(p, t)
        rows, values = self._blocks.members(promising)
        inside = self._uncovered[rows]
        for each in self._filters:
            inside &= each.passes(self.examples.features[each.column].codes[rows])
        counted = _by_value(values[inside], self._positive[rows[inside]])
        others = self._blocks.others(promising, p, t)
        values, p, t = map(np.concatenate, zip(counted, others, strict=True))
        order = values.argsort(kind="stable")
        return values[order], p[order], t[order]

    def _tests(self) -> tuple[FeatureTest, ...]:
        tests: tuple[FeatureTest, ...] = ()
        for each in self._filters:
            tests = each.test.after(tests)
        return tests

    def _step(self, chosen: int) -> Step:
        so_far = "".join(f"{test} and " for test in self._tests())
        rows = tuple((str(each.test), f"{p}/{t}", p / t) for each, p, t in self._options)
        heading = f"rule {len(self.rules) + 1}: if {so_far}? then {self.label}"
        return Step(heading, ("test", "p/t", "ratio"), rows, chosen)


def _by_value(values: Array, positive: Array) -> tuple[Array, Array, Array]:
    cells = np.sort(values * 2 + positive, axis=None)
    values = cells >> 1
    is_edge = np.ones(len(cells) + 1, bool)
    np.not_equal(values[1:], values[:-1], out=is_edge[1:-1])
    edges = is_edge.nonzero()[0]
    return values[edges[:-1]], np.add.reduceat(cells & 1, edges[:-1]), edges[1:] - edges[:-1]
