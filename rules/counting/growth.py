"""The bookkeeping behind ID3's rules: which rows are at which node, and how they count up."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from functools import cache, partial
from itertools import count

import numpy as np

from defrule.facts.table import Array

from ..learner import FeatureTest, Step, Tests
from ..models.tree import Tree
from .entropy import GAIN_PLACES, best_splits, disorder
from .examples import Coded, Examples, commonest, renumber

UP_TO, ABOVE, MISSING = range(3)  # the branches of a numeric split
LEAF = -1  # in place of a column


class Growth:
    """A tree that grows a level at a time. Nodes are numbered as they are made, the root being 0."""

    def __init__(self, examples: Examples, explain: bool) -> None:
        self.examples, self._explain = examples, explain
        self.names = [feature.name for feature in examples.features]
        self._numeric = np.array([feature.numeric for feature in examples.features])
        self._missing = np.array([feature.missing for feature in examples.features])
        self._branch_tests = cache(partial(_branch_tests, examples.features))
        self._working: dict[int, Step] = {}
        # By node:
        self._parents: list[int] = [0]  # the root's is not used
        self._tests: list[Tests] = [()]  # on the branch from its parent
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
        branches = [test.branch for (test,) in self._tests[first:]] if first else [None]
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
        self._tests += map(self._branch_tests, *ways)
        self._open(self.examples.tally(self._at, len(found), self._rows)[1])
        return True

    def tree(self, leaves: Mapping[int, str]) -> tuple[Tree, list[Step]]:
        """With its working. `leaves` gives their classes."""
        places = np.array(_depth_first(self._parents))
        order = places.argsort()
        nodes = order.tolist()
        labels = list(map(leaves.get, nodes, map(self._labels.__getitem__, nodes)))
        codes = {label: self.examples.code(label) for label in set(labels)}
        counts = np.hstack(self._counts)
        depths = np.repeat(range(len(self._counts)), [level.shape[1] for level in self._counts])
        tree = Tree(
            parents=[None, *places[self._parents][order[1:]].tolist()],
            depths=depths[order].tolist(),
            tests=list(map(self._tests.__getitem__, nodes)),
            features=np.array([*self.names, None], object)[self._columns][order].tolist(),  # LEAF is the last
            labels=labels,
            covered=counts.sum(axis=0)[order].tolist(),
            correct=counts[list(map(codes.__getitem__, labels)), order].tolist(),
        )
        return tree, list(self._located(tree, nodes)) if self._working else []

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
        title = str(*self._branch_tests(column, UP_TO, *cut)) if feature.numeric else feature.name
        names = ["<=", ">", "?"] if feature.numeric else [*feature.values, "?"]
        found, counts = self._tally(at, column)
        sizes = counts.sum(axis=0)
        figures = zip(found, disorder(counts) / sizes, sizes, strict=True)
        return title, ", ".join(f"{names[code]} {bits:.3f} ({size})" for code, bits, size in figures)

    def _located(self, tree: Tree, nodes: list[int]) -> Iterator[Step]:
        for node, tests in zip(nodes, tree.paths().values(), strict=True):
            if step := self._working.get(node):
                yield step._replace(heading=f"{' and '.join(map(str, tests)) or 'all'}: {step.heading}")


def _depth_first(parents: list[int]) -> list[int]:
    """Each node's place, if every node is followed by all below it."""
    sizes = [1] * len(parents)
    for node in range(len(parents) - 1, 0, -1):
        sizes[parents[node]] += sizes[node]
    places, latest = [0], [0]  # by node: the last place taken below it so far
    for parent, size in zip(parents[1:], sizes[1:], strict=True):
        place = latest[parent] + 1
        latest[parent] += size
        places.append(place)
        latest.append(place)
    return places


def _branch_tests(features: tuple[Coded, ...], column: int, branch: int, below: int, above: int) -> Tests:
    feature = features[column]
    if not feature.numeric:
        return (feature.equals(branch),)
    if branch == MISSING:
        return (feature.equals(feature.missing),)
    return (FeatureTest(feature.name, "<=" if branch == UP_TO else ">", feature.threshold(below, above)),)
