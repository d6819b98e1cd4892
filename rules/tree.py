"""A learned tree as arrays, which can be read out as nodes or as rules."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from math import inf

import numpy as np

from defrule.rules.counting import Array
from defrule.rules.learner import FeatureTest, LearnedRule, TreeNode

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
