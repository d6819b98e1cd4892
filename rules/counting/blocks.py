"""Spares PRISM from scoring every threshold for every rule.

Neighbouring numbers are counted in blocks. Those counts bound the p/t of any cut inside a block, and only the
few blocks that could hold a feature's best cut, in either direction, are then counted value by value.
"""

from collections.abc import Sequence
from math import isqrt

import numpy as np

from defrule.facts.table import Array

from .examples import Coded

FEWEST_NUMBERS = 1000  # in a feature, for blocks to pay


class Blocks:
    """A level, a missing value, and a number of a feature that has few, is a block by itself."""

    def __init__(self, features: Sequence[Coded], offsets: Array, values: Array) -> None:
        """`values` is [row, feature], numbered from each feature's offset."""
        steps = [
            isqrt(each.size) // 2 if each.numeric and each.size > FEWEST_NUMBERS else 1 for each in features
        ]
        firsts = [
            np.append(np.arange(0, f.missing, step), f.missing)
            for f, step in zip(features, steps, strict=True)
        ]
        sizes = list(map(len, firsts))
        self.firsts = np.concatenate(firsts) + np.repeat(offsets[:-1], sizes)  # each block's lowest value
        self.are_values = len(self.firsts) == offsets[-1]
        widths = np.diff(self.firsts, append=offsets[-1])
        self.of_rows = np.repeat(np.arange(len(widths)), widths)[values]
        if self.are_values:
            return
        # The blocks of several numbers, and where among them each one's feature starts and ends.
        wide = np.repeat(np.array(steps) > 1, sizes)
        wide[np.cumsum(sizes) - 1] = False
        self._wide = np.flatnonzero(wide)
        self._stands_apart = ~(wide & np.roll(wide, 1))
        lengths = np.array([size - 1 for size, step in zip(sizes, steps, strict=True) if step > 1])
        self._ends = np.repeat(np.cumsum(lengths), lengths)
        self._lengths, self._feature_starts = lengths, np.cumsum(lengths) - lengths
        self._starts = self._ends - np.repeat(lengths, lengths)
        order = np.argsort(self.of_rows, axis=None)
        edges = np.cumsum(np.bincount(self.of_rows.ravel(), minlength=len(widths)))
        self._members = np.split(np.array([order // len(features), values.ravel()[order]]), edges, axis=1)

    def promising(self, p: Array, t: Array) -> Array:
        """From each block's counts, those with a cut inside or beside them that may be a feature's best."""
        p, t = p[self._wide], t[self._wide]
        side_p, side_t = self._sides(p), self._sides(t)
        parts_rows = side_t[::-1] + t > 0
        ratios = side_p * parts_rows / np.maximum(side_t, 1)
        reached = np.maximum.reduceat(ratios, self._feature_starts, axis=1).repeat(self._lengths, axis=1)
        # At best, a cut takes in the block's rows of the class and none of its others.
        hopes = (side_p + p) / np.maximum(side_t + p, 1)
        blocks: Array = self._wide[(hopes >= reached).any(axis=0) & (t > 0)]
        return blocks

    def others(self, promising: Array, p: Array, t: Array) -> tuple[Array, Array, Array]:
        """Each run of the blocks between those, with its lowest value, p and t."""
        starts_run = self._stands_apart.copy()
        starts_run[promising] = starts_run[promising + 1] = True
        runs = starts_run.nonzero()[0]
        p, t = np.add.reduceat(p, runs), np.add.reduceat(t, runs)
        t[runs.searchsorted(promising)] = 0
        occurring = t.nonzero()[0]
        return self.firsts[runs[occurring]], p[occurring], t[occurring]

    def members(self, blocks: Array) -> Array:
        """The rows in these blocks and their values, as two parallel arrays."""
        return np.concatenate([self._members[n] for n in (-1, *blocks.tolist())], axis=1)  # the last is empty

    def _sides(self, counts: Array) -> Array:
        """What its feature has before each block, and after it."""
        before = np.zeros(len(counts) + 1)
        counts.cumsum(out=before[1:])
        return np.array([before[:-1] - before[self._starts], before[self._ends] - before[1:]])
