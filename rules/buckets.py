"""The counting behind 1R: one feature's rows in buckets, a value each or by Holte's intervals."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from defrule.rules.counting import Array, Coded, Examples, tally
from defrule.rules.learner import FeatureTest, LearnedRule


@dataclass(frozen=True)
class Buckets:
    feature: Coded
    labels: tuple[str, ...]
    starts: Array  # each bucket's lowest code
    counts: Array  # [class, bucket]

    @classmethod
    def of(cls, examples: Examples, column: int, least: int) -> Buckets:
        feature = examples.features[column]
        codes, counts = tally(feature.codes, feature.size, examples.classes, len(examples.labels))
        if feature.numeric and feature.missing:
            starts = [*_intervals(counts[:, : feature.missing], least), *codes[feature.missing :]]
            codes, counts = codes[starts], np.add.reduceat(counts, starts, axis=1)
        return cls(feature, examples.labels, codes, counts)

    @property
    def errors(self) -> int:
        return int(self.counts.sum() - self.counts.max(axis=0).sum())

    def rules(self) -> list[LearnedRule]:
        starts = self.starts.tolist()
        return [
            LearnedRule(
                self._tests(start, end), self.labels[counts.index(max(counts))], sum(counts), max(counts)
            )
            for start, end, counts in zip(
                starts, [*starts[1:], self.feature.missing], self.counts.T.tolist(), strict=True
            )
        ]

    def _tests(self, start: int, end: int) -> tuple[FeatureTest, ...]:
        feature = self.feature
        if not feature.numeric or start == feature.missing:
            return (feature.equals(start),)
        tests = [FeatureTest(feature.name, ">", feature.threshold(start - 1, start))] if start else []
        if end < feature.missing or not start:  # a lone interval ends at the largest number seen
            tests.append(FeatureTest(feature.name, "<=", feature.threshold(end - 1, end)))
        return tuple(tests)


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
    leader = (before.take(full, axis=1) - before[:, :-1]).argmax(axis=0)
    favoured = np.append(counts.argmax(axis=0), -1)
    changes = np.flatnonzero(np.diff(favoured)) + 1
    run_ends = np.append(np.repeat(changes, np.diff(changes, prepend=0)), size)
    following = np.where(favoured[full] == leader, run_ends[full], full).data
    starts, start = [], 0
    while start < size:
        starts.append(start)
        start = following[start]
    return np.compress(np.diff(leader[starts], prepend=-1) != 0, starts)
