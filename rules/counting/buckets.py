"""The counting behind 1R: one feature's rows in buckets, a value each or by Holte's intervals."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from defrule.facts.table import Array

from ..learner import FeatureTest, Tests
from ..models.tree import TreeNode
from .examples import Coded, Examples, commonest


@dataclass(frozen=True)
class Buckets:
    feature: Coded
    examples: Examples
    starts: Array  # each bucket's lowest code
    counts: Array  # [class, bucket]

    @classmethod
    def of(cls, examples: Examples, column: int, least: int) -> Buckets:
        feature = examples.features[column]
        codes, counts = examples.tally(feature.codes, feature.size, slice(None))
        if feature.numeric and feature.missing:
            starts = [*_intervals(counts[:, : feature.missing], least), *codes[feature.missing :]]
            codes, counts = codes[starts], np.add.reduceat(counts, starts, axis=1)
        return cls(feature, examples, codes, counts)

    @property
    def errors(self) -> int:
        return int(self.counts.sum() - self.counts.max(axis=0).sum())

    @cached_property
    def tests(self) -> list[Tests]:
        """What a row must pass to fall in each bucket."""
        feature, starts = self.feature, self.starts.tolist()
        if not (feature.numeric and feature.missing):
            return [(feature.equals(code),) for code in starts]
        cuts = [feature.threshold(start - 1, start) for start in starts if 0 < start < feature.missing]
        tests: list[Tests] = [()]
        for cut in cuts:
            tests[-1] += (FeatureTest(feature.name, "<=", cut),)
            tests.append((FeatureTest(feature.name, ">", cut),))
        if not cuts:  # a lone interval ends at the largest number seen
            tests = [(FeatureTest(feature.name, "<=", float(feature.values[-1])),)]
        return tests + [(feature.equals(feature.missing),)] * (starts[-1] == feature.missing)

    @property
    def labels(self) -> list[str]:
        """Each bucket's most frequent class."""
        return [self.examples.labels[code] for code in commonest(self.counts).tolist()]

    def described(self) -> Iterator[tuple[object, str]]:
        """Each bucket's value or limit, and its most frequent class."""
        return zip([tests[-1].branch for tests in self.tests], self.labels, strict=True)

    def leaves(self, labels: Mapping[int, str]) -> Iterator[TreeNode]:
        """One for each bucket that is given a class."""
        sizes = self.counts.sum(axis=0).tolist()
        for bucket, label in sorted(labels.items()):
            correct = self.counts.item(self.examples.code(label), bucket)
            yield TreeNode(0, 1, self.tests[bucket], None, label, sizes[bucket], correct)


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
        holding = np.flatnonzero(row > 0)
        ends = np.append(np.repeat(holding + 1, row[holding]), size)  # just past each of the class's rows
        np.minimum(full, ends.take(running[:-1] + (min(least, len(ends)) - 1), mode="clip"), out=full)
    leader = commonest(before.take(full, axis=1) - before[:, :-1])
    favoured = np.append(commonest(counts), -1)
    is_change = favoured[1:] != favoured[:-1]
    run_ends = np.append(np.flatnonzero(is_change) + 1, size)[np.append(0, np.cumsum(is_change))]
    following = np.where(favoured[full] == leader, run_ends[full], full).data
    starts, start = [], 0
    while start < size:
        starts.append(start)
        start = following[start]
    found = np.array(starts)
    return np.compress(np.diff(leader[found], prepend=-1) != 0, found)
