"""The counting behind PRISM: the rows that pass a draft's tests, and p and t of each value among them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce

import numpy as np

from defrule.facts.table import Array

from .blocks import Blocks
from .examples import Examples
from .ratios import Filter

# Many rules begin with the same tests. Where those match this many rows, their counts are kept and updated.
WORTH_KEEPING = 1000
MOST_KEPT = 64  # times the number of rows
FEW_ROWS = 300  # sorting their values is quicker than counting in blocks

Counts = tuple[Array, Array, Array]  # the values that occur, and p and t of each


@dataclass(slots=True)
class Selection:
    """The rows that pass some filters, and the counts of their blocks as of an earlier rule."""

    rows: Array  # covered or not
    counts: Array | None = None
    as_of: int = 0  # how many rows had been covered


class Rows:
    """Each row weighs as many as it stands for, until a rule covers it."""

    def __init__(self, examples: Examples, offsets: Array) -> None:
        self._classes, self._codes = examples.classes, [feature.codes for feature in examples.features]
        self._copies = np.ones(len(self._classes)) if examples.copies is None else examples.copies
        self._values = np.column_stack(self._codes) + offsets[:-1]
        self._blocks = Blocks(examples.features, offsets, self._values)
        self._size = 2 * len(self._blocks.firsts)

    def turn_to(self, code: int) -> None:
        """Starts on a class, with every row uncovered."""
        self._positive = self._classes == code
        self._cells = self._blocks.of_rows * 2 + self._positive[:, None]  # one count gives every p and t
        self._weights = self._copies.copy()
        self._covered, self._done = np.empty(self._positive.sum(), np.intp), 0  # in the order of covering
        self.everything = Selection(np.arange(len(self._positive)))
        self._forget()

    def narrowed(self, selection: Selection, filters: Sequence[Filter]) -> Selection:
        """`selection` has passed all the filters but the last."""
        if len(selection.rows) <= WORTH_KEEPING:
            return Selection(self._passing(selection.rows, filters[-1]))
        if (kept := self._kept.get(key := frozenset(filters))) is None:
            if self._room < 0:
                self._forget()
            kept = self._kept[key] = Selection(self._passing(selection.rows, filters[-1]))
            self._room -= len(kept.rows) + self._size
        return kept

    def cover(self, selection: Selection) -> tuple[int, int]:
        """Sets aside its rows of the class. Returns their number, and how many of them were uncovered."""
        right = selection.rows[self._positive[selection.rows]]
        fresh = right[self._weights[right].nonzero()]
        self._weights[fresh] = 0
        self._covered[self._done : self._done + len(fresh)] = fresh
        self._done += len(fresh)
        return int(self._copies[right].sum()), int(self._copies[fresh].sum())

    def count(self, selection: Selection, filters: Sequence[Filter]) -> Counts:
        rows, by_value = selection.rows, self._blocks.are_values
        if selection.counts is None or self._done - selection.as_of > 2 * len(rows):
            if not by_value:
                rows = rows[self._weights[rows] > 0]
            is_sparse = self._size > 8 * len(rows) * len(self._codes) + 4096
            if is_sparse or (len(rows) < FEW_ROWS and not by_value):
                return self._by_value(rows, self._values.take(rows, 0))
            selection.counts = self._tally(rows, self._weights)
        elif len(gone := reduce(self._passing, filters, self._covered[selection.as_of : self._done])):
            selection.counts -= self._tally(gone, self._copies)
        selection.as_of = self._done
        p = selection.counts[1::2]
        t = selection.counts[0::2] + p
        if not by_value:
            return self._closer(p, t, filters)
        values = t.nonzero()[0]
        return values, p[values], t[values]

    def _forget(self) -> None:
        self._kept: dict[frozenset[Filter], Selection] = {}
        self._room = MOST_KEPT * len(self._positive)

    def _passing(self, rows: Array, each: Filter) -> Array:
        passes = each.passes(self._codes[each.column][rows])
        return rows[passes] if len(rows) < FEW_ROWS else rows.compress(passes)

    def _tally(self, rows: Array, weights: Array) -> Array:
        cells, each = self._cells.take(rows, 0).ravel(), weights[rows].repeat(len(self._codes))
        return np.bincount(cells, each, self._size).astype(np.intp)

    def _closer(self, p: Array, t: Array, filters: Sequence[Filter]) -> Counts:
        """Counts the promising blocks by value. Each run of the others passes for its lowest value."""
        promising = self._blocks.promising(p, t)
        rows, values = self._blocks.members(promising)
        inside = self._weights[rows] > 0
        for each in filters:
            inside &= each.passes(self._codes[each.column][rows])
        counted = self._by_value(rows[inside], values[inside, None])
        others = self._blocks.others(promising, p, t)
        values, p, t = map(np.concatenate, zip(counted, others, strict=True))
        order = values.argsort(kind="stable")
        return values[order], p[order], t[order]

    def _by_value(self, rows: Array, values: Array) -> tuple[Array, Array, Array]:
        """Counts by sorting. `values` has a line for each of the rows."""
        cells = (values * 2 + self._positive[rows, None]).repeat(self._weights[rows].astype(np.intp), 0)
        cells = np.sort(cells, axis=None)
        values = cells >> 1
        is_edge = np.ones(len(cells) + 1, bool)
        np.not_equal(values[1:], values[:-1], out=is_edge[1:-1])
        edges = is_edge.nonzero()[0]
        return values[edges[:-1]], np.add.reduceat(cells & 1, edges[:-1]), edges[1:] - edges[:-1]
