"""The bookkeeping behind ID3's rules: which rows are at which node, and how they count up."""

from __future__ import annotations

from collections.abc import Iterator
from math import inf
from typing import NamedTuple

import numpy as np

from ..learner import Step
from ..models.tree import LEAF, UNKNOWN, Tree, branch_name, branch_tests
from .entropy import GAIN_PLACES, best_splits, disorder
from .examples import (
    SHORTLIST,
    UNWATCHED_SHORTLIST,
    Array,
    Coded,
    Examples,
    alike,
    commonest,
    renumber,
)

UP_TO, ABOVE, MISSING = range(3)  # the branches of a numeric split


class Level(NamedTuple):
    """The nodes at one depth, as a Tree has them."""

    parents: Array
    bounds: Array
    columns: Array
    majorities: Array
    covered: Array
    correct: Array


class Growth:
    """A tree that grows a level at a time. Nodes are numbered as they are made, the root being 0.

    The rules only compare gains and columns. So unless they are `watched`, they are shown one of a level's
    pure nodes, and one node for each kind of contest, and what they decide holds for the rest.
    """

    def __init__(self, examples: Examples, root: str | None, explain: bool, watched: bool) -> None:
        self.examples, self.watched = examples, watched
        self.working: dict[int, Step] | None = {} if explain else None
        self._names = [feature.name for feature in examples.features]
        self._numeric = np.array([feature.numeric for feature in examples.features])
        self._missing = np.array([feature.missing for feature in examples.features])
        self._root = None if root is None else self._names.index(root)
        self._levels: list[Level] = []
        self._first = 0  # the number of the newest level's first node
        # The rows in that level's impure nodes, and each one's place among those nodes.
        self._rows = np.arange(len(examples.classes))
        self._at = np.zeros_like(self._rows)
        self._open(np.array([-1]), np.array([UNKNOWN]), examples.class_counts()[:, None])

    def nodes(self) -> Iterator[tuple[int, int | None, str | None, float]]:
        """The newest level: each node with its parent, its branch and its entropy."""
        if len(self._levels) == 1:
            yield 0, None, None, float(self._entropies[0])
            return
        level, above, shown = self._levels[-1], self._levels[-2], self._shown
        features = self.examples.features
        columns = above.columns[level.parents[shown] - self._first]  # counted back from that level's end
        ways = zip(
            columns.tolist(), level.bounds[shown - 1].tolist(), level.bounds[shown].tolist(), strict=True
        )
        branches = (branch_name(features[column].levels, low, bound) for column, low, bound in ways)
        numbers, entropies = (self._first + shown).tolist(), self._entropies[shown].tolist()
        yield from zip(numbers, level.parents[shown].tolist(), branches, entropies, strict=True)

    def candidates(self) -> Iterator[tuple[int, str, float, int]]:
        """Node, feature, gain and the feature's column, for the shortlist of each impure node."""
        shown = self._shown[self._entropies[self._shown] > 0]
        gains = self._listed[self._impure.searchsorted(shown)]
        at, columns = np.nonzero(gains >= 0)
        nodes, names = (self._first + shown[at]).tolist(), map(self._names.__getitem__, columns.tolist())
        return zip(nodes, names, gains[at, columns].tolist(), columns.tolist(), strict=True)

    def label(self, node: int) -> str:
        return str(self.examples.labels[self._levels[-1].majorities[node - self._first]])

    def choose(self, node: int, column: int) -> None:
        self._levels[-1].columns[node - self._first] = column

    def branch(self) -> bool:
        """Divides each node by the feature chosen for it. False if they are all leaves."""
        columns, features = self._levels[-1].columns, self.examples.features
        if not self.watched and len(columns) > 1:
            self._follow_precedents()
        chosen = columns[self._impure]
        splitting = np.flatnonzero(chosen != LEAF)
        if not len(splitting):
            return False
        if self.working is not None:
            self.working.update(self._steps(splitting))
        self._keep(chosen != LEAF)
        chosen = chosen[splitting]
        below, above = (codes[splitting, chosen] for codes in self._splits[1:])
        branches = self._branches(self._rows, chosen[self._at], below[self._at])
        width = int(branches.max()) + 1
        found, self._at = renumber(self._at * width + branches, len(chosen) * width)
        counts = self.examples.tally(self._at, len(found), self._rows)[1]
        at, branches = np.divmod(found, width)
        bounds = np.empty(len(found))
        for column in set(chosen.tolist()):
            using = np.flatnonzero(chosen[at] == column)
            bounds[using] = _bounds(features[column], branches[using], below[at[using]], above[at[using]])
        parents = self._first + self._impure[splitting[at]]
        self._first += len(columns)
        self._open(parents, bounds, counts)
        return True

    def tree(self) -> Tree:
        arrays = map(np.concatenate, zip(*self._levels, strict=True))
        levels = {feature.name: feature.levels for feature in self.examples.features}
        return Tree(levels, self.examples.labels, *arrays)

    def _open(self, parents: Array, bounds: Array, counts: Array) -> None:
        covered, count = counts.sum(axis=0), len(parents)
        level = Level(parents, bounds, np.full(count, LEAF), commonest(counts), covered, counts.max(axis=0))
        self._entropies = (disorder(counts) / covered).round(GAIN_PLACES)
        self._impure = np.flatnonzero(self._entropies)
        self._keep(self._entropies > 0)
        self._splits = best_splits(self.examples, self._rows, self._at, len(self._impure))
        gains = self._splits.gains
        shortlist = SHORTLIST if self.watched else UNWATCHED_SHORTLIST
        self._best = best = np.argsort(-gains, axis=1, kind="stable")[:, :shortlist]
        best_gains = np.take_along_axis(gains, best, axis=1)
        self._listed = np.full(gains.shape, -1.0)  # the gains that become candidates
        np.put_along_axis(self._listed, best, best_gains, axis=1)
        if self._root is not None and not self._levels:
            self._listed[:, self._root] = gains[:, self._root]
        self._levels.append(level)
        self._shown = self._groups = np.arange(count)
        if not self.watched:
            kinds = np.zeros(count, np.intp)
            in_order, tied = best[:, 0] < best[:, -1], best_gains[:, 0] == best_gains[:, -1]
            kinds[self._impure] = 1 + 4 * (best_gains >= 0).sum(axis=1) + 2 * in_order + tied
            self._shown, self._groups = alike([kinds], count)

    def _follow_precedents(self) -> None:
        """Each impure node takes the candidate of the rank that won at the node shown in its place."""
        columns = self._levels[-1].columns
        shown = self._shown[self._groups[self._impure]]
        ranks = (self._best[self._impure.searchsorted(shown)] == columns[shown, None]).argmax(axis=1)
        winners = self._best[np.arange(len(ranks)), ranks]
        columns[self._impure] = np.where(columns[shown] == LEAF, LEAF, winners)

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

    def _steps(self, splitting: Array) -> Iterator[tuple[int, Step]]:
        """The working, under headings that have yet to say where their nodes are."""
        level, features = self._levels[-1], self.examples.features
        reaching = np.split(self._rows[np.argsort(self._at)], np.cumsum(np.bincount(self._at)))
        for at, place in zip(splitting.tolist(), self._impure[splitting].tolist(), strict=True):
            entropy, (gains, below, above) = self._entropies[place], (each[at] for each in self._splits)
            columns = np.flatnonzero(gains >= 0).tolist()
            table = tuple(
                (
                    _title(features[n], below[n], above[n]),
                    self._branch_entropies(n, reaching[at], below[n]),
                    float(abs(entropy - gains[n])),
                    float(gains[n]),
                )
                for n in columns
            )
            heading = f"{level.covered[place]} rows, entropy {entropy:.3f}"
            titles = ("feature", "branch entropies", "remainder", "gain")
            yield self._first + place, Step(heading, titles, table, columns.index(level.columns[place]))

    def _branch_entropies(self, column: int, rows: Array, below: Array) -> str:
        feature = self.examples.features[column]
        names = ["<=", ">", "?"] if feature.numeric else [*feature.values, "?"]
        codes = self._branches(rows, column, below)
        found, counts = self.examples.tally(codes, len(names), rows)
        sizes = counts.sum(axis=0)
        figures = zip(found, disorder(counts) / sizes, sizes, strict=True)
        return ", ".join(f"{names[code]} {bits:.3f} ({size})" for code, bits, size in figures)


def _bounds(feature: Coded, branches: Array, below: Array, above: Array) -> Array:
    if not feature.numeric:
        return np.where(branches == feature.missing, UNKNOWN, branches)
    bounds, lower = np.where(branches == ABOVE, inf, UNKNOWN), branches == UP_TO
    bounds[lower] = feature.thresholds(below[lower], above[lower])
    return bounds


def _title(feature: Coded, below: int, above: int) -> str:
    if not feature.numeric:
        return feature.name
    return str(branch_tests(feature.name, None, -inf, feature.threshold(below, above))[0])
