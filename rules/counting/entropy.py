"""Entropy and information gain, in bits, for every open node of a tree at once."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

import numpy as np

from defrule.facts.table import Array

from .examples import Examples

GAIN_PLACES = 10  # gains that agree this far are tied
BATCH = 30_000  # codes at a time. Where rows are few, NumPy's time goes on calls, so features go together


class Splits(NamedTuple):
    """The best split of each node by each feature, as [node, feature]."""

    gains: Array  # -1 where the feature does not tell the node's rows apart
    below: Array  # for a numeric feature, the codes on either side of the threshold
    above: Array


def disorder(counts: Array) -> Array:
    """Entropy times the number of rows, from counts as [class, group]."""
    bits: Array = _weigh(counts.sum(axis=0)) - _weigh(counts).sum(axis=0)
    return bits


def _weigh(counts: Array) -> Array:
    """Each count times its logarithm. One below 0, as above a node's missing values, counts as 0."""
    weighed: Array = _weights(int(counts.max(initial=0)).bit_length()).take(counts, mode="clip")
    return weighed


@cache
def _weights(bits: int) -> Array:
    counts = np.arange(2**bits)
    weights: Array = counts * np.log2(np.maximum(counts, 1))
    return weights


def best_splits(examples: Examples, rows: Array, nodes: Array, node_count: int) -> Splits:
    """`nodes` says where each of the `rows` is. Every node below `node_count` has some."""
    totals = examples.tally(nodes, node_count, rows)[1]
    shape = (len(examples.features), node_count)
    remaining, below, above = np.empty(shape), np.zeros(shape, np.intp), np.zeros(shape, np.intp)
    for numeric, batch in _batches(examples, len(rows)) if node_count else ():
        # Each pair of a feature and a node is an owner of codes.
        missing = np.array([examples.features[column].missing for column in batch])
        size, owner_count = int(missing.max()) + 1, len(batch) * node_count
        keys = np.array([examples.features[column].codes[rows] for column in batch])
        keys += nodes * size
        keys[1:] += np.arange(1, len(batch))[:, None] * (node_count * size)
        found, counts = examples.tally(keys, owner_count * size, rows)
        owners, codes = np.divmod(found, size)
        if numeric:
            is_missing = codes == missing.repeat(node_count)[owners]
            cuts = _cut(owners, codes, is_missing, counts, np.tile(totals, len(batch)))
            remaining[batch], below[batch], above[batch] = (each.reshape(len(batch), -1) for each in cuts)
        else:
            left = np.where(np.bincount(owners) > 1, np.bincount(owners, disorder(counts)), np.inf)
            remaining[batch] = left.reshape(len(batch), -1)
    gains = (disorder(totals) - remaining) / totals.sum(axis=0)
    return Splits(np.where(np.isinf(remaining), -1.0, np.abs(gains.round(GAIN_PLACES))).T, below.T, above.T)


def _batches(examples: Examples, rows: int) -> Iterator[tuple[bool, list[int]]]:
    """Columns that are all numeric, or all not."""
    step = max(1, BATCH // (rows * len(examples.labels)))
    for numeric in False, True:
        columns = [column for column, feature in enumerate(examples.features) if feature.numeric == numeric]
        for start in range(0, len(columns), step):
            yield numeric, columns[start : start + step]


def _cut(owners: Array, codes: Array, is_missing: Array, counts: Array, totals: Array) -> tuple[Array, ...]:
    """Each node's best threshold. Its branches are the rows up to it, those above, and those missing."""
    starts = np.flatnonzero(np.diff(owners, prepend=-1))
    missing = np.zeros_like(totals)
    missing[:, owners[is_missing]] = counts[:, is_missing]
    lower = np.cumsum(counts, axis=1) - (np.cumsum(totals, axis=1) - totals).take(owners, axis=1)
    upper = (totals - missing).take(owners, axis=1) - lower
    remaining = disorder(lower) + disorder(upper) + disorder(missing)[owners]
    # A cut needs a further value in its node. If that is "missing", it parts the known from the missing.
    remaining[starts - 1] = np.inf
    least = np.minimum.reduceat(remaining, starts)
    ties = np.flatnonzero(remaining <= (least + 10.0**-GAIN_PLACES * totals.sum(axis=0))[owners])
    first = ties[np.searchsorted(ties, starts)]
    return least, codes[first], codes.take(first + 1, mode="clip")
