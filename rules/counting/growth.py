"""The bookkeeping behind ID3's rules: which rows are at which node, and how they count up."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from functools import cache, partial
from itertools import count

import numpy as np

from ..learner import FeatureTest, Step, TreeNode
from ..models.tree import paths
from .entropy import GAIN_PLACES, best_splits, disorder
from .examples import Array, Coded, Examples, commonest, renumber

UP_TO, ABOVE, MISSING = range(3)  # the branches of a numeric split
LEAF = -1  # in place of a column


class Growth:
    """A tree that grows a level at a time. Nodes are numbered as they are made, the root being 0."""

    def __init__(self, examples: Examples, explain: bool) -> None:
        self.examples, self._explain = examples, explain
        self.names = [feature.name for feature in examples.features]
        self._numeric = np.array([feature.numeric for feature in examples.features])
        self._missing = np.array([feature.missing for feature in examples.features])
        self._test = cache(partial(_branch_test, examples.features))
        self._working: dict[int, Step] = {}
        # By node:
        self._parents: list[int] = [-1]
        self._tests: list[FeatureTest] = [FeatureTest("", "=", None)]  # the root's is not used
        self._columns: list[int] = []
        self._labels: list[str] = []
        self._counts: list[Array] = []  # [class, node], a level at a time
        # The rows in the newest level's impure nodes, and each one's place among those nodes.
        self._rows = np.arange(len(examples.classes))
        self._at = np.zeros_like(self._rows)
        self._open(examples.class_counts()[:, None])

    def nodes(self) -> Iterator[tuple[int, int | None, object, float, int]]:
        """The newest level: each node with its parent, its branch, its entropy and its size."""
        first = self._first
        parents = self._parents[first:] if first else [None]
        branches = [test.branch for test in self._tests[first:]]
        return zip(count(first), parents, branches, self._entropies.tolist(), self._sizes.tolist())

    def gains(self, column: int) -> Iterator[tuple[int, float]]:
        """Each impure node of the newest level whose rows this feature tells apart, and the gain there."""
        gains = self._splits.gains[:, column]
        return zip(self._impure[gains >= 0].tolist(), gains[gains >= 0].tolist(), strict=True)

    def counts(self, node: int, column: int) -> Array:
        """The node's rows as [class, branch], if it were split on this feature."""
        return self._tally(int(self._impure.searchsorted(node)), column)[1]

    def can_start_with(self, column: int) -> bool:
        return bool((self._splits.gains[:, column] >= 0).all())

    def label(self, node: int) -> str:
        """Its most frequent class."""
        return self._labels[node]

    def choose(self, node: int, column: int) -> None:
        self._columns[node] = column

    def branch(self) -> bool:
        """Divides each node by the feature chosen for it. False if they are all leaves."""
        chosen = np.array(self._columns[self._first :])[self._impure - self._first]
        splitting = np.flatnonzero(chosen != LEAF)
        if not len(splitting):
            return False
        if self._explain:
            self._working.update((self._impure.item(at), self._step(at)) for at in splitting.tolist())
        self._keep(chosen != LEAF)
        chosen = chosen[splitting]
        below, above = (codes[splitting, chosen] for codes in self._splits[1:])
        branches = self._branches(self._rows, chosen[self._at], below[self._at])
        width = int(branches.max()) + 1
        found, self._at = renumber(self._at * width + branches, len(chosen) * width)
        at, branches = np.divmod(found, width)
        self._parents += self._impure[splitting[at]].tolist()
        ways = (each.tolist() for each in (chosen[at], branches, below[at], above[at]))
        self._tests += map(self._test, *ways)
        self._open(self.examples.tally(self._at, len(found), self._rows)[1])
        return True

    def tree(self, leaves: Mapping[int, str]) -> tuple[list[TreeNode], list[Step]]:
        """The nodes, each followed by all below it, and the working. `leaves` gives their classes."""
        labels = list(map(leaves.get, count(), self._labels))
        codes = {label: self.examples.code(label) for label in set(labels)}
        counts = np.hstack(self._counts)
        covered = counts.sum(axis=0).tolist()
        correct = counts[[codes[label] for label in labels], np.arange(len(labels))].tolist()
        first_child = np.searchsorted(self._parents, np.arange(len(labels) + 1)).tolist()
        names = [*self.names, None]  # the last is a LEAF's
        nodes: list[TreeNode] = []
        order: list[int] = []
        pending: list[tuple[int, int | None, int]] = [(0, None, 0)]
        while pending:
            node, parent, depth = pending.pop()
            children = range(first_child[node], first_child[node + 1])
            pending += [(child, len(nodes), depth + 1) for child in reversed(children)]
            tests, feature = (self._tests[node],) if node else (), names[self._columns[node]]
            nodes.append(TreeNode(parent, depth, tests, feature, labels[node], covered[node], correct[node]))
            order.append(node)
        return nodes, list(self._located(nodes, order)) if self._working else []

    def _open(self, counts: Array) -> None:
        self._first = len(self._columns)  # the number of the newest level's first node
        self._counts.append(counts.astype(np.int32))
        self._columns += [LEAF] * counts.shape[1]
        self._labels += map(self.examples.labels.__getitem__, commonest(counts).tolist())
        self._sizes = counts.sum(axis=0)
        self._entropies = (disorder(counts) / self._sizes).round(GAIN_PLACES)
        self._impure = self._first + np.flatnonzero(self._entropies)
        self._keep(self._entropies > 0)
        self._splits = best_splits(self.examples, self._rows, self._at, len(self._impure))
        self._reaching: list[Array] = []  # the rows of each impure node, once they are asked for

    def _branches(self, rows: Array, columns: Array | int, below: Array) -> Array:
        """The branch that each row takes, where its node is split on that column."""
        codes: Array = self.examples.codes[columns, rows]
        if not self._numeric.any():
            return codes
        sides = np.where(codes == self._missing[columns], MISSING, codes > below)
        return np.where(self._numeric[columns], sides, codes)

    def _keep(self, nodes: Array) -> None:
        """Narrows the rows to those in a mask of the nodes."""
        if not nodes.all():
            staying = np.flatnonzero(nodes[self._at])
            self._rows, self._at = self._rows[staying], (np.cumsum(nodes) - 1)[self._at[staying]]

    def _tally(self, at: int, column: int) -> tuple[Array, Array]:
        """The branches of an impure node that some row takes, and those rows as [class, branch]."""
        if not self._reaching:
            self._reaching = np.split(self._rows[np.argsort(self._at)], np.cumsum(np.bincount(self._at)))
        rows, feature = self._reaching[at], self.examples.features[column]
        branches = self._branches(rows, column, self._splits.below[at, column])
        return self.examples.tally(branches, MISSING + 1 if feature.numeric else feature.size, rows)

    def _step(self, at: int) -> Step:
        """The working at an impure node, under a heading that has yet to say where the node is."""
        node, gains = self._impure[at], self._splits.gains[at].tolist()
        entropy = self._entropies.item(node - self._first)
        columns = [column for column, gain in enumerate(gains) if gain >= 0]
        table = tuple((*self._described(at, n), abs(entropy - gains[n]), gains[n]) for n in columns)
        heading = f"{self._sizes[node - self._first]} rows, entropy {entropy:.3f}"
        titles = ("feature", "branch entropies", "remainder", "gain")
        return Step(heading, titles, table, columns.index(self._columns[node]))

    def _described(self, at: int, column: int) -> tuple[str, str]:
        """A split, and the entropy and size of each of its branches."""
        feature, cut = self.examples.features[column], (codes.item(at, column) for codes in self._splits[1:])
        title = str(self._test(column, UP_TO, *cut)) if feature.numeric else feature.name
        names = ["<=", ">", "?"] if feature.numeric else [*feature.values, "?"]
        found, counts = self._tally(at, column)
        sizes = counts.sum(axis=0)
        figures = zip(found, disorder(counts) / sizes, sizes, strict=True)
        return title, ", ".join(f"{names[code]} {bits:.3f} ({size})" for code, bits, size in figures)

    def _located(self, nodes: list[TreeNode], order: list[int]) -> Iterator[Step]:
        for node, rule in zip(order, paths(nodes), strict=True):
            if step := self._working.get(node):
                yield step._replace(heading=f"{' and '.join(map(str, rule.tests)) or 'all'}: {step.heading}")


def _branch_test(
    features: tuple[Coded, ...], column: int, branch: int, below: int, above: int
) -> FeatureTest:
    feature = features[column]
    if not feature.numeric:
        return feature.equals(branch)
    if branch == MISSING:
        return feature.equals(feature.missing)
    return FeatureTest(feature.name, "<=" if branch == UP_TO else ">", feature.threshold(below, above))
