"""The counting behind 1R: one feature's rows in buckets, a value each or by Holte's intervals."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import repeat
from math import inf

import numpy as np

from ..learner import LearnedRule
from ..models.tree import LEAF, UNKNOWN, Tree, branch_name
from .examples import Array, Coded, Examples, commonest


@dataclass(frozen=True)
class Buckets:
    feature: Coded
    labels: tuple[str, ...]
    starts: Array  # each bucket's lowest code
    counts: Array  # [class, bucket]

    @classmethod
    def of(cls, examples: Examples, column: int, least: int) -> Buckets:
        feature = examples.features[column]
        codes, counts = examples.tally(feature.codes, feature.size, slice(None))
        if feature.numeric and feature.missing:
            starts = [*_intervals(counts[:, : feature.missing], least), *codes[feature.missing :]]
            codes, counts = codes[starts], np.add.reduceat(counts, starts, axis=1)
        return cls(feature, examples.labels, codes, counts)

    @property
    def errors(self) -> int:
        return int(self.counts.sum() - self.counts.max(axis=0).sum())

    @cached_property
    def bounds(self) -> Array:
        """Of each bucket, as a Tree has them."""
        feature = self.feature
        bounds = np.where(self.starts == feature.missing, UNKNOWN, self.starts)
        if feature.numeric and feature.missing:
            later = self.starts[bounds > 0]
            # A lone interval ends at the largest number seen.
            bounds[: len(later) + 1] = (
                *feature.thresholds(later - 1, later),
                inf if len(later) else feature.values[-1],
            )
        return bounds

    def described(self) -> Iterator[tuple[str | None, str]]:
        """Each bucket's value or limit, and its most frequent class."""
        bounds = self.bounds.tolist()
        names = map(branch_name, repeat(self.feature.levels), [-inf, *bounds], bounds)
        return zip(names, map(self.labels.__getitem__, commonest(self.counts).tolist()), strict=True)

    def tree(self, buckets: Sequence[int]) -> Tree:
        """A root, and a leaf for each of these buckets."""
        counts = np.column_stack([self.counts.sum(axis=1), self.counts[:, buckets]])
        return Tree(
            {self.feature.name: self.feature.levels},
            self.labels,
            parents=np.array([-1] + [0] * len(buckets)),
            bounds=np.append(UNKNOWN, self.bounds[buckets]),
            columns=np.array([0] + [LEAF] * len(buckets)),
            majorities=commonest(counts),
            covered=counts.sum(axis=0),
            correct=counts.max(axis=0),
        )

    def rules(self) -> list[LearnedRule]:
        return self.tree(range(len(self.starts))).rules()[1:]


def _intervals(counts: Array, least: int) -> Array:
    """Where intervals start, from counts as [class, value].

    An interval grows until one class has `least` rows in it, and then for as long as the next value favours
    that class too. Neighbours that end up with the same class are joined.
    """
    size = counts.shape[1]
    before = np.zeros((len(counts), size + 1), dtype=np.intp)
    np.cumsum(counts, axis=1, out=before[:, 1:])
    # Work out the end of an interval from every possible start at once; then follow those that are real.
    full = np.full(size, size)
    for row, running in zip(counts, before, strict=True):
        ends = np.append(np.repeat(np.arange(1, size + 1), row), size)  # just past each of the class's rows
        np.minimum(full, ends.take(running[:-1] + min(least, len(ends)) - 1, mode="clip"), out=full)
    leader = commonest(before.take(full, axis=1) - before[:, :-1])
    favoured = np.append(commonest(counts), -1)
    changes = np.flatnonzero(np.diff(favoured)) + 1
    run_ends = np.append(np.repeat(changes, np.diff(changes, prepend=0)), size)
    following = np.where(favoured[full] == leader, run_ends[full], full).data
    starts, start = [], 0
    while start < size:
        starts.append(start)
        start = following[start]
    return np.compress(np.diff(leader[starts], prepend=-1) != 0, starts)
