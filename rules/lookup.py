"""Neighbours among nominal rows, found without a scan where enough of them differ in one feature at most."""

from collections.abc import Iterator, Sequence
from math import prod

import numpy as np

from .counting import Array

BATCH = 2**20  # candidates at a time


def near_matches(known: Sequence[Array], queries: Sequence[Array], k: int) -> Iterator[tuple[Array, Array]]:
    """Parallel arrays of queries and rows, among which are their k nearest. Other queries are left out."""
    columns = [np.concatenate(pair).astype(np.int64) + 1 for pair in zip(known, queries, strict=True)]
    sizes, count = [int(column.max()) + 1 for column in columns], len(known[0])
    if prod(sizes) >= 2**63:  # in so large a space, hardly any rows are that near
        return
    digits = [column * prod(sizes[:place]) for place, column in enumerate(columns)]
    whole = np.sum(digits, axis=0)
    # The rows that agree with a query but for one feature lie together, once sorted without that feature.
    groups = []
    for every_key in [whole, *(whole - left_out for left_out in digits)]:
        keys, asked = every_key[:count], every_key[count:]
        order = keys.argsort(kind="stable")
        groups.append((order, *(keys[order].searchsorted(asked, side) for side in ("left", "right"))))
    everyone = np.arange(len(queries[0]))
    for asking in np.array_split(everyone, 1 + len(everyone) * len(groups) * k // BATCH):
        latest = []
        for order, starts, ends in groups:
            places = ends[asking, None] - np.arange(1, k + 1)
            latest.append(np.where(places >= starts[asking, None], order[places], -1))
        rows = np.sort(np.hstack(latest))
        is_new = np.diff(rows, prepend=-1) > 0
        at, place = (is_new & (is_new.sum(axis=1) >= k)[:, None]).nonzero()
        yield asking[at], rows[at, place]
