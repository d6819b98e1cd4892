"""A learned tree, which stands for one rule for each leaf."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import compress, count, repeat
from typing import NamedTuple

from ..learner import LearnedRule, Tests


class TreeNode(NamedTuple):
    parent: int | None  # its place in the tree
    depth: int
    tests: Tests  # on the branch from its parent: one, or both ends of an interval
    feature: str | None  # that it splits on; None in a leaf
    label: str
    covered: int
    correct: int


@dataclass(frozen=True)
class Tree:
    """A flat sequence of nodes, each followed by all below it, so that no depth needs recursion.

    It is held a field at a time, since a fold needs few of its tree's nodes as objects.
    """

    parents: Sequence[int | None]
    depths: Sequence[int]
    tests: Sequence[Tests]
    features: Sequence[str | None]
    labels: Sequence[str]
    covered: Sequence[int]
    correct: Sequence[int]

    @classmethod
    def of(cls, nodes: Iterable[TreeNode]) -> Tree:
        return cls(*zip(*nodes, strict=True))

    def __iter__(self) -> Iterator[TreeNode]:
        return map(TreeNode, *vars(self).values())

    def leaves(self) -> list[int]:
        return [place for place, feature in enumerate(self.features) if feature is None]

    def fallbacks(self) -> list[int]:
        """A row that finds no branch takes the class of the last node that it reached, so deepest first."""
        labels = self.labels
        forks = [
            place
            for place, parent, feature in zip(count(), self.parents, self.features)
            if feature is not None and (parent is None or labels[place] != labels[parent])
        ]
        return sorted(forks, key=self.depths.__getitem__, reverse=True)

    def paths(self, wanted: Iterable[bool] | None = None, in_full: bool = False) -> dict[int, Tests]:
        """The tests on the way to each node. Only `in_full` keeps a bound that a later one tightens."""
        paths: dict[int, Tests] = {}
        for place, parent, tests in compress(zip(count(), self.parents, self.tests), wanted or repeat(True)):
            path = () if parent is None else paths[parent]
            for test in tests:
                path = (*path, test) if in_full else test.after(path)
            paths[place] = path
        return paths

    def rules(self, places: Iterable[int]) -> tuple[LearnedRule, ...]:
        paths = self.paths()
        return tuple(LearnedRule(paths[n], self.labels[n], self.covered[n], self.correct[n]) for n in places)
