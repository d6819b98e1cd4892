"""Entropy and information gain, in bits, for every open node of a tree at once."""

from __future__ import annotations

from functools import cache
from typing import NamedTuple

import numpy as np

from defrule.rules.counting import Array, Coded, Examples, tally

GAIN_PLACES = 10  # gains that agree this far are tied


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
    classes, class_count = examples.classes[rows], len(examples.labels)
    totals = tally(nodes, node_count, classes, class_count)[1]
    shape = (node_count, len(examples.features))
    remaining, below, above = np.empty(shape), np.zeros(shape, np.intp), np.zeros(shape, np.intp)
    for place, feature in enumerate(examples.features if node_count else ()):
        keys = nodes * feature.size + feature.codes[rows]
        found, counts = tally(keys, node_count * feature.size, classes, class_count)
        owners, codes = np.divmod(found, feature.size)
        if feature.numeric:
            remaining[:, place], below[:, place], above[:, place] = _cut(
                feature, owners, codes, counts, totals
            )
        else:
            branches = np.bincount(owners)
            remaining[:, place] = np.where(branches > 1, np.bincount(owners, disorder(counts)), np.inf)
    gains = (disorder(totals)[:, None] - remaining) / totals.sum(axis=0)[:, None]
    return Splits(np.where(np.isinf(remaining), -1.0, np.abs(gains.round(GAIN_PLACES))), below, above)


def _cut(feature: Coded, owners: Array, codes: Array, counts: Array, totals: Array) -> tuple[Array, ...]:
    """Each node's best threshold. Its branches are the rows up to it, those above, and those missing."""
    starts = np.flatnonzero(np.diff(owners, prepend=-1))
    is_missing = codes == feature.missing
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
