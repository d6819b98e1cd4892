"""The bookkeeping behind ID3's rules: which rows are at which node, and how they count up."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from defrule.rules.counting import SHORTLIST, Array, Coded, Examples, renumber, tally
from defrule.rules.entropy import GAIN_PLACES, Splits, best_splits, disorder
from defrule.rules.learner import FeatureTest, Step, TreeNode

UP_TO, ABOVE, MISSING = range(3)  # the branches of a numeric split


class Sprout(NamedTuple):
    """A node as it is made, before the rules have dealt with it."""

    parent: int | None
    test: FeatureTest | None
    label: str
    covered: int
    correct: int
    entropy: float


class Growth:
    """A tree that grows a level at a time. Nodes are numbered as they are made, the root being 0."""

    def __init__(self, examples: Examples, explain: bool) -> None:
        self.examples = examples
        self.nodes: list[Sprout] = []
        self.working: dict[int, Step] | None = {} if explain else None
        self._places = {feature.name: place for place, feature in enumerate(examples.features)}
        self._chosen: dict[int, str] = {}
        self._leaves: set[int] = set()
        self._splits: Splits
        # The newest level: its nodes, the rows that reach them, and each row's place in `_level`.
        self._level = self._add([(None, None)], examples.class_counts()[:, None])
        self._rows = np.arange(len(examples.classes))
        self._at = np.zeros_like(self._rows)

    def candidates(self, always: str | None = None) -> Iterator[tuple[int, str, float, int]]:
        """Node, feature, gain and the feature's place, for the shortlist of each open node."""
        self._keep(np.array([node not in self._leaves for node in self._level.tolist()]))
        if not len(self._level):
            return
        self._splits = best_splits(self.examples, self._rows, self._at, len(self._level))
        gains = self._splits.gains
        listed = np.zeros(gains.shape, dtype=bool)
        np.put_along_axis(listed, np.argsort(-gains, axis=1, kind="stable")[:, :SHORTLIST], True, axis=1)
        if always is not None:
            listed[:, self._places[always]] = True
        at, places = np.nonzero(listed & (gains >= 0))
        names = np.array(list(self._places), dtype=object)[places]
        yield from zip(
            self._level[at].tolist(), names, gains[at, places].tolist(), places.tolist(), strict=True
        )

    def close(self, node: int) -> str:
        """Makes the node a leaf, and returns its class."""
        self._leaves.add(node)
        return self.nodes[node].label

    def choose(self, node: int, feature: str) -> None:
        self._chosen[node] = feature
        if self.working is not None:
            self.working[node] = self._step(node, feature)

    def branch(self) -> list[int]:
        """Divides each node by the feature chosen for it, and returns the new nodes."""
        chosen = np.array([self._places.get(self._chosen.get(n), -1) for n in self._level.tolist()], np.intp)  # type: ignore[arg-type]
        if not (chosen >= 0).any():
            return []
        below, above = (codes[np.arange(len(chosen)), chosen][chosen >= 0] for codes in self._splits[1:])
        self._keep(chosen >= 0)
        chosen, features = chosen[chosen >= 0], self.examples.features
        branches, by_row = np.empty_like(self._rows), chosen[self._at]
        for place in set(chosen.tolist()):
            feature, using = features[place], np.flatnonzero(by_row == place)
            codes = feature.codes[self._rows[using]]
            if feature.numeric:
                codes = np.where(codes == feature.missing, MISSING, codes > below[self._at[using]])
            branches[using] = codes
        width = int(branches.max()) + 1
        found, self._at = renumber(self._at * width + branches, len(chosen) * width)
        counts = tally(self._at, len(found), self.examples.classes[self._rows], len(self.examples.labels))[1]
        at, branches = np.divmod(found, width)
        origins = np.array([self._level[at], chosen[at], branches, below[at], above[at]]).T.tolist()
        self._level = self._add([(node, _test(features[f], *branch)) for node, f, *branch in origins], counts)
        return list(self._level.tolist())

    def preorder(self) -> Iterator[tuple[int, TreeNode]]:
        """Each node's number, and the node as part of the finished tree."""
        children: list[list[int]] = [[] for _ in self.nodes]
        for number, sprout in enumerate(self.nodes):
            if sprout.parent is not None:
                children[sprout.parent].append(number)
        pending: list[tuple[int, int | None, int]] = [(0, None, 0)]
        for place in range(len(self.nodes)):
            number, parent, depth = pending.pop()
            _, test, label, covered, correct, _ = self.nodes[number]
            yield number, TreeNode(parent, depth, test, self._chosen.get(number), label, covered, correct)
            pending += [(child, place, depth + 1) for child in reversed(children[number])]

    def _add(self, origins: list[tuple[int | None, FeatureTest | None]], counts: Array) -> Array:
        covered = counts.sum(axis=0)
        labels = [self.examples.labels[code] for code in counts.argmax(axis=0).tolist()]
        entropies = (disorder(counts) / covered).round(GAIN_PLACES)
        figures = zip(labels, covered.tolist(), counts.max(axis=0).tolist(), entropies.tolist(), strict=True)
        self.nodes += [Sprout(*origin, *figure) for origin, figure in zip(origins, figures, strict=True)]
        return np.arange(len(self.nodes) - len(origins), len(self.nodes))

    def _keep(self, nodes: Array) -> None:
        """Narrows the newest level to a mask of its nodes."""
        if not nodes.all():
            staying = np.flatnonzero(nodes[self._at])
            self._rows, self._at = self._rows[staying], (np.cumsum(nodes) - 1)[self._at[staying]]
            self._level = self._level[nodes]

    def _step(self, node: int, chosen: str) -> Step:
        at, sprout = int(np.searchsorted(self._level, node)), self.nodes[node]
        rows, names = [], []
        for feature, gain, below, above in zip(
            self.examples.features, *(a[at] for a in self._splits), strict=True
        ):
            if gain >= 0:
                name = str(_test(feature, UP_TO, below, above)) if feature.numeric else feature.name
                rows.append(
                    (name, self._branch_entropies(feature, at, below), abs(sprout.entropy - gain), gain)
                )
                names.append(feature.name)
        heading = f"{self._path(node) or 'all'}: {sprout.covered} rows, entropy {sprout.entropy:.3f}"
        table = tuple((name, branches, float(left), float(gain)) for name, branches, left, gain in rows)
        return Step(heading, ("feature", "branch entropies", "remainder", "gain"), table, names.index(chosen))

    def _branch_entropies(self, feature: Coded, at: int, below: int) -> str:
        rows = self._rows[self._at == at]
        codes = feature.codes[rows]
        names = [*feature.values, "?"] if not feature.numeric else ["<=", ">", "?"]
        if feature.numeric:
            codes = np.where(codes == feature.missing, MISSING, codes > below)
        found, counts = tally(codes, len(names), self.examples.classes[rows], len(self.examples.labels))
        sizes = counts.sum(axis=0)
        figures = zip(found, disorder(counts) / sizes, sizes, strict=True)
        return ", ".join(f"{names[code]} {bits:.3f} ({size})" for code, bits, size in figures)

    def _path(self, node: int | None) -> str:
        tests: tuple[FeatureTest, ...] = ()
        steps = []
        while node is not None:
            node, test = self.nodes[node][:2]
            steps.append(test)
        for test in filter(None, reversed(steps)):
            tests = test.after(tests)
        return " and ".join(map(str, tests))


def _test(feature: Coded, branch: int, below: int, above: int) -> FeatureTest:
    if not feature.numeric:
        return feature.equals(branch)
    if branch == MISSING:
        return feature.equals(feature.missing)
    return FeatureTest(feature.name, "<=" if branch == UP_TO else ">", feature.threshold(below, above))
