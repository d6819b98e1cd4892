"""A learned tree as arrays, which can be read out as nodes or as rules, or walked by many rows at once."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from math import inf

import numpy as np

from defrule.facts.table import Column, Table

from ..counting.examples import Array
from ..learner import FeatureTest, LearnedRule, TreeNode

LEAF = -1  # in place of a column
UNKNOWN = -inf  # the bound of a branch for missing values

Tests = tuple[FeatureTest, ...]


@dataclass(frozen=True, eq=False)
class Tree:
    """Each array has an entry for each node. The root is first, and the others are in their parents' order.

    The bound of a branch is the code of its level; or on a numeric feature, the largest number that takes it.
    """

    features: Mapping[str, tuple[str, ...] | None]  # the levels of each; None if it is numeric
    labels: tuple[str, ...]
    parents: Array
    bounds: Array
    columns: Array  # of the feature that the node splits on
    majorities: Array
    covered: Array
    correct: Array

    @cached_property
    def order(self) -> list[int]:
        """The nodes' numbers, each followed by all that lie below it."""
        firsts = np.searchsorted(self.parents, np.arange(len(self.parents) + 1)).tolist()
        order, pending = [], [0]
        while pending:
            order.append(node := pending.pop())
            pending += range(firsts[node + 1] - 1, firsts[node] - 1, -1)
        return order

    @cached_property
    def depths(self) -> list[int]:
        depths = [0]
        for parent in self.parents[1:].tolist():
            depths.append(depths[parent] + 1)
        return depths

    def nodes(self) -> Iterator[TreeNode]:
        places = [None, *np.argsort(self.order)[self.parents[1:]].tolist()]
        names = np.array([*self.features, None], object)[self.columns].tolist()
        tests = [None, *(tests[-1] for tests in self._branches[1:])]
        for node in self.order:
            yield TreeNode(places[node], self.depths[node], tests[node], names[node], *self._figures[node])

    def rules(self) -> list[LearnedRule]:
        """One for each node, by number: the tests on the way to it, and its most frequent class."""
        rules: list[LearnedRule] = []
        for parent, tests, figures in zip(self.parents.tolist(), self._branches, self._figures, strict=True):
            path = rules[parent].tests if rules else ()
            for test in tests:
                path = test.after(path)
            rules.append(LearnedRule(path, *figures))
        return rules

    def last_nodes(self, table: Table) -> Array:
        """For each row, its leaf, or the node where it found no branch."""
        cells, used = np.zeros((len(self.features), len(table))), set(self.columns.tolist())
        for column, (name, levels) in enumerate(self.features.items()):
            if column in used:
                cells[column] = _as_bounds(table.feature(name), levels)
        numeric = np.array([levels is None for levels in self.features.values()])
        branches = _paired(self.parents, self.bounds)
        in_order = np.argsort(branches, kind="stable")
        branches = branches[in_order]
        rows, reached = np.arange(len(table)), np.zeros(len(table), np.intp)
        # A row takes the first branch whose bound is not below its value, if that one fits.
        while len(rows := rows[self.columns[reached[rows]] != LEAF]):
            nodes = reached[rows]
            values = cells[self.columns[nodes], rows]
            children = in_order.take(branches.searchsorted(_paired(nodes, values)), mode="clip")
            bounds, is_number = self.bounds[children], numeric[self.columns[nodes]] & (values != UNKNOWN)
            fits = (self.parents[children] == nodes) & np.where(is_number, values <= bounds, values == bounds)
            rows = rows[fits]
            reached[rows] = children[fits]
        return reached

    @cached_property
    def _figures(self) -> list[tuple[str, int, int]]:
        labels = map(self.labels.__getitem__, self.majorities.tolist())
        return list(zip(labels, self.covered.tolist(), self.correct.tolist(), strict=True))

    @cached_property
    def _branches(self) -> list[Tests]:
        names, levels = list(self.features), list(self.features.values())
        lows = np.where(np.diff(self.parents) == 0, self.bounds[:-1], -inf).tolist()
        ways = list(zip(self.columns[self.parents[1:]].tolist(), lows, self.bounds[1:].tolist(), strict=True))
        tests = {
            (n, low, bound): branch_tests(names[n], levels[n], low, bound) for n, low, bound in set(ways)
        }
        return [(), *map(tests.__getitem__, ways)]


def branch_name(levels: tuple[str, ...] | None, low: float, bound: float) -> str | None:
    """As a fact holds it. `low` is the bound of the branch before this one."""
    if bound == UNKNOWN:
        return None
    if levels is not None:
        return levels[int(bound)]
    return f"> {low}" if bound == inf else f"<= {bound}"


def branch_tests(feature: str, levels: tuple[str, ...] | None, low: float, bound: float) -> Tests:
    if bound == UNKNOWN:
        return (FeatureTest(feature, "=", None),)
    if levels is not None:
        return (FeatureTest(feature, "=", levels[int(bound)]),)
    above = (FeatureTest(feature, ">", low),) if low > -inf else ()
    return (*above, FeatureTest(feature, "<=", bound)) if bound < inf else above


def _as_bounds(column: Column, levels: tuple[str, ...] | None) -> Array:
    if levels is None:
        return np.where(column.missing, UNKNOWN, column.data)
    codes: Array = np.append(Column.nominal(column.name, column.levels, levels).data, UNKNOWN)[column.data]
    return codes


def _paired(nodes: Array, numbers: Array) -> Array:
    """NumPy sorts and searches complex numbers as pairs."""
    return np.column_stack([nodes, numbers]).view(np.complex128).ravel()
