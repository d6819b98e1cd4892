"""Spares `compare` the pairs that cannot matter.

A search only proposes candidates, among which are all rows as near as the k-th. The metric then measures
those, so every kind of index offers what the rules need to rank as they would from every pair.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from functools import cache, cached_property, partial
from math import prod
from typing import Any, NamedTuple

import numpy as np

from defrule.facts.table import Array
from defrule.model.errors import DefruleError

from ..counting.examples import group_alike
from .metric import Metric
from .space import Embedding

INDEXES = ("auto", "scan", "kd-tree", "ball-tree")

TREE_WIDTH = 12  # in more dimensions a tree prunes too little
MOST_AXES = 100  # of any kind in a tree, which holds a number for each
TREE_PAIRS = 4e7  # fewer are scanned in less time than SciPy takes to import
PRODUCT_PAIRS = 10_000  # fewer are measured before the matrices would be ready
PRODUCT_WIDTH = 40  # axes per feature, beyond which comparing values beats multiplying matrices
BLOCK = 2**20  # distances at a time, which stay in the processor's cache

# Parallel arrays of queries and rows. One batch holds all the candidates of the queries that it mentions.
Candidates = Iterator[tuple[Array, Array]]
TreeQuery = Callable[[Array, int], tuple[Array, Array]]  # distances and rows, for so many neighbours


class Offers(NamedTuple):
    """Parallel arrays, sorted by query and then by row."""

    queries: Array
    rows: Array
    distances: Array


class Index:
    def __init__(self, metric: Metric, columns: Sequence[Array], k: int, kind: str) -> None:
        self.metric, self.k, self.kind = metric, k, kind
        self.rows = _without_surplus_copies(columns, k)
        self.columns = [column[self.rows] for column in columns]
        self.embedding = Embedding(metric, self.columns)
        self._is_nominal = all(scale.span is None for scale in metric.scales)

    def offers(self, queries: Sequence[Array]) -> Offers:
        """The rows nearer than the k-th distance, and the first k and the last k of those at it.

        Of more that are tied there, `demote` could keep none. The row after the k-th is always offered,
        so that it is `drop` that draws the line.
        """
        parts, size = [], len(self.rows)
        for asking, found in self._candidates(queries):
            asking, found = np.divmod(np.sort(asking * size + found), size)
            apart = self.metric.between([q[asking] for q in queries], [c[found] for c in self.columns])
            order = np.lexsort((apart, asking))
            kept = np.sort(order[_worth_offering(asking[order], apart[order], self.k)])
            parts.append((asking[kept], self.rows[found[kept]], apart[kept]))
        asking, rows, apart = map(np.concatenate, zip(*parts, strict=True))
        order = asking.argsort(kind="stable")
        return Offers(asking[order], rows[order], apart[order])

    def _candidates(self, queries: Sequence[Array]) -> Candidates:
        complete = not any(np.isnan(column).any() for column in (*self.columns, *queries))
        pairs = len(queries[0]) * len(self.rows)
        multiplies = (
            complete
            and pairs > PRODUCT_PAIRS
            and self.embedding.width <= PRODUCT_WIDTH * len(queries)
            and (self.metric.euclidean or self._is_nominal)
        )
        scans = self.kind == "scan"
        if self.kind == "auto":
            pairs *= 1 if multiplies else 2 * len(queries)
            scans = not complete or not self._suits_a_tree() or pairs <= TREE_PAIRS
        if scans:
            return self._scan(len(queries[0]), (self._products if multiplies else self._measures)(queries))
        if not complete:
            raise DefruleError(f"a {self.kind} cannot place rows with missing numbers: use the scan index")
        return self._descend(self.embedding.points(queries))

    def _suits_a_tree(self) -> bool:
        """Nominal features' axes do no harm if a row's neighbours can all have its own values."""
        both = zip(self.metric.scales, self.embedding.origins, strict=True)
        levels = [len(origin) for scale, origin in both if scale.span is None]
        width, is_crowded = self.embedding.width, prod(levels) * 2 * (self.k + 1) <= len(self.rows)
        return width - sum(levels) * is_crowded <= TREE_WIDTH and width <= MOST_AXES

    def _scan(self, count: int, measure: Callable[[slice], tuple[Array, Any]]) -> Candidates:
        size = len(self.rows)
        step = max(8, BLOCK // size)
        lanes, last = min(size, max(256, 4 * self.k)), min(self.k, size - 1)
        for start in range(0, count, step):
            apart, slack = measure(slice(start, start + step))
            # The n-th smallest of the lanes' minima bounds the n-th distance, for far less than a partition.
            minima = apart[:, : size - size % lanes].reshape(len(apart), -1, lanes).min(axis=1)
            bound = np.partition(minima, last, axis=1)[:, last]
            limit = (bound + slack + 1e-9 * np.abs(bound)).astype(apart.dtype)
            asking, found = np.divmod(np.flatnonzero(apart <= limit[:, None]), size)
            yield asking + start, found

    def _measures(self, queries: Sequence[Array]) -> Callable[[slice], tuple[Array, Any]]:
        def measure(block: slice) -> tuple[Array, Any]:
            here = [column[block, None] for column in queries]
            width = max(1, BLOCK // 32 // len(here[0]))  # the metric makes several arrays of this size
            parts = range(0, len(self.rows), width)
            there = ([column[start : start + width] for column in self.columns] for start in parts)
            return np.hstack([self.metric.between(here, part) for part in there]), 0.0

        return measure

    def _products(self, queries: Sequence[Array]) -> Callable[[slice], tuple[Array, Any]]:
        """Ranks rows by |row|² - 2 query·row in single precision, with slack for its rounding."""
        known, asked = self.embedding.points(self.columns), self.embedding.points(queries)
        unit = max(np.abs(known).max(), np.abs(asked).max(initial=0)) or 1.0
        known, asked = known / unit, asked / unit
        squares = np.einsum("ij,ij->i", known, known)
        right = np.vstack([-2 * known.T, squares]).astype(np.float32, order="C")
        left = np.column_stack([asked, np.ones(len(asked))]).astype(np.float32)
        slack = 4e-7 * (known.shape[1] + 3) * (np.einsum("ij,ij->i", asked, asked) + squares.max()) + 1e-30

        def measure(block: slice) -> tuple[Array, Any]:
            # Waking BLAS's threads can take thirty times as long as a product this small.
            with _thread_pools().limit(limits=1, user_api="blas"):
                return left[block] @ right, slack[block]

        return measure

    def _descend(self, points: Array) -> Candidates:
        """Asks the tree for more and more neighbours, until the last is clearly beyond the k-th."""
        pending, wanted = np.arange(len(points)), self.k + 1
        slack = 1e-12 * np.abs(points).sum(axis=1)
        while len(pending):
            wanted = min(wanted, len(self.rows))
            tied = []
            for asking in np.array_split(pending, 1 + len(pending) * wanted // BLOCK):
                apart, found = (a.reshape(-1, wanted) for a in self._tree(points[asking], wanted))
                clear = apart[:, -1] > apart[:, self.k - 1] * (1 + 1e-9) + slack[asking]
                clear |= wanted == len(self.rows)
                yield np.repeat(asking[clear], wanted), found[clear].ravel()
                tied.append(asking[~clear])
            pending, wanted = np.concatenate(tied), wanted * 4

    @cached_property
    def _tree(self) -> TreeQuery:
        plant = _ball_tree if self.kind == "ball-tree" else _kd_tree
        return plant(self.embedding.points(self.columns), 2 if self.metric.euclidean else 1)


def _ball_tree(points: Array, power: int) -> TreeQuery:
    from sklearn.neighbors import BallTree

    query: TreeQuery = BallTree(points, p=power).query
    return query


def _kd_tree(points: Array, power: int) -> TreeQuery:
    """Points and queries that are near in space are put near in memory, which halves the time."""
    from scipy.spatial import KDTree

    plant = partial(KDTree, leafsize=96, balanced_tree=False, compact_nodes=False)
    rows = plant(points).indices
    tree = plant(points.take(rows, axis=0))

    def query(queries: Array, wanted: int) -> tuple[Array, Array]:
        order = plant(queries, leafsize=4).indices
        apart, found = tree.query(queries[order], wanted, p=power, workers=-1)
        back = np.argsort(order)
        return apart[back], rows[found[back]]

    return query


@cache
def _thread_pools() -> Any:
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()


def _without_surplus_copies(columns: Sequence[Array], k: int) -> Array:
    """The rows that can be neighbours: of those that are identical, the first k and the last k."""
    count = len(columns[0])
    first, groups = group_alike(columns, count)
    if len(first) == count:
        return first
    order = np.argsort(groups, kind="stable")
    sizes = np.bincount(groups)
    to_end = np.cumsum(sizes)[groups[order]] - np.arange(count)
    return np.sort(order[(to_end <= k) | (to_end > sizes[groups[order]] - k)])


def _worth_offering(asking: Array, apart: Array, k: int) -> Array:
    """A mask of the candidates, which are sorted by query, distance and row."""
    starts = np.flatnonzero(np.diff(asking, prepend=-1))
    sizes = np.diff(starts, append=len(asking))
    rank = np.arange(len(asking)) - starts.repeat(sizes)
    kth = apart[starts + k - 1].repeat(sizes)
    nearer, within = (np.add.reduceat(mask, starts).repeat(sizes) for mask in (apart < kth, apart <= kth))
    worth: Array = (rank <= k) | ((rank < within) & ((rank < nearer + k) | (rank >= within - k)))
    return worth
