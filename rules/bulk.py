"""Stands in for a large set of learned rules, with the same results.

Thousands of rules take seconds to compile, and then every feature fact meets thousands of joins. So here
general rules pass whole sets of rows through the learned tests: along the runs of tests that PRISM's rules
begin with, or down a tree a level at a time.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np

from defrule import MATCH, Fact, KnowledgeEngine, Rule
from defrule.facts.table import MISSING, Column, Table, Value
from defrule.rules.counting import Array
from defrule.rules.learner import FeatureTest, LearnedRule, engine_of
from defrule.rules.tree import LEAF, UNKNOWN, Tree


class Branch(Fact):
    """From one node to another by a test that several rules share."""


class Ending(Fact):
    """A node, the rank of a rule that has come that far, and the tests that it has left."""


class Reached(Fact):
    """Some rows have passed every test on the way to this node."""


class Depth(Fact):
    """Some rows have come this far down a tree."""


class BulkRules(KnowledgeEngine):
    columns: dict[str, Array]
    codes: dict[str, dict[Value, int]]  # of each nominal feature's values
    rows: dict[int, Array]  # by node
    winners: Array

    @Rule(Reached(MATCH.node), Branch(MATCH.node, MATCH.child, MATCH.tests))
    def descend(self, node: int, child: int, tests: Sequence[FeatureTest]) -> None:
        if len(rows := self.passing(node, tests)):
            self.rows[child] = rows
            self.declare(Reached(child))

    @Rule(Reached(MATCH.node), Ending(MATCH.node, MATCH.rank, MATCH.tests))
    def conclude(self, node: int, rank: int, tests: Sequence[FeatureTest]) -> None:
        if len(rows := self.passing(node, tests)):
            self.winners[rows] = np.minimum(self.winners[rows], rank)

    def passing(self, node: int, tests: Sequence[FeatureTest]) -> Array:
        rows = self.rows[node]
        for feature, op, value in tests:
            data = self.columns[feature][rows]
            if op != "=":
                rows = rows[data <= value if op == "<=" else data > value]
            elif feature in self.codes:
                rows = rows[data == self.codes[feature].get(value, MISSING - 1)]
            else:
                rows = rows[np.isnan(data)]
            if not len(rows):
                break
        return rows


class Descent:
    """Rows on their way down a tree."""

    def __init__(self, tree: Tree, table: Table) -> None:
        self.tree = tree
        used = set(tree.columns.tolist())
        self.values = np.zeros((len(tree.features), len(table)))
        for column, (name, levels) in enumerate(tree.features.items()):
            if column in used:
                self.values[column] = _as_bounds(table.feature(name), levels)
        self.numeric = np.array([levels is None for levels in tree.features.values()])
        branches = _paired(tree.parents, tree.bounds)
        self.children = np.argsort(branches, kind="stable")
        self.branches = branches[self.children]
        self.rows = np.arange(len(table))  # those still on their way
        self.nodes = np.zeros_like(self.rows)

    def step(self) -> None:
        """A row takes the first branch whose bound is not below its value, if that one fits."""
        tree = self.tree
        rows = self.rows[tree.columns[self.nodes[self.rows]] != LEAF]
        nodes = self.nodes[rows]
        values = self.values[tree.columns[nodes], rows]
        children = self.children.take(self.branches.searchsorted(_paired(nodes, values)), mode="clip")
        bounds, is_number = tree.bounds[children], self.numeric[tree.columns[nodes]] & (values != UNKNOWN)
        fits = (tree.parents[children] == nodes) & np.where(is_number, values <= bounds, values == bounds)
        self.rows = rows[fits]
        self.nodes[self.rows] = children[fits]


class DescentRules(KnowledgeEngine):
    descent: Descent

    @Rule(Depth(MATCH.depth))
    def descend(self, depth: int) -> None:
        self.descent.step()
        if len(self.descent.rows):
            self.declare(Depth(depth + 1))


def last_nodes(tree: Tree, table: Table) -> Array:
    """For each row, its leaf, or the node where it found no branch."""
    descent = Descent(tree, table)
    with engine_of(DescentRules, None, descent=descent) as engine:
        engine.declare(Depth(0))
        engine.run()
    return descent.nodes


def _as_bounds(column: Column, levels: Sequence[str] | None) -> Array:
    if levels is None:
        return np.where(column.missing, UNKNOWN, column.data)
    codes: Array = np.append(Column.nominal(column.name, column.levels, levels).data, UNKNOWN)[column.data]
    return codes


def _paired(nodes: Array, numbers: Array) -> Array:
    """NumPy sorts and searches complex numbers as pairs."""
    return np.column_stack([nodes, numbers]).view(np.complex128).ravel()


def first_matches(rules: Sequence[LearnedRule], table: Table) -> Array:
    """For each row, the place of the first of the rules that it satisfies."""
    codes = {
        column.name: {None: MISSING, **{level: code for code, level in enumerate(column.levels)}}
        for column in table.features
        if not column.is_numeric
    }
    columns = {column.name: column.data for column in table.features}
    rows, winners = {0: np.arange(len(table))}, np.full(len(table), len(rules))
    with engine_of(BulkRules, None, columns=columns, codes=codes, rows=rows, winners=winners) as engine:
        engine.declare(*_as_facts([rule.tests for rule in rules]), Reached(0))
        engine.run()
    return winners


def _as_facts(rules: Sequence[tuple[FeatureTest, ...]]) -> Iterator[Fact]:
    nodes: list[tuple[int, Sequence[int]]] = [(0, range(len(rules)))]  # tests passed, and the rules still in
    for node, (depth, ranks) in enumerate(nodes):
        by_next_test = defaultdict(list)
        for rank in ranks:
            by_next_test[rules[rank][depth : depth + 1]].append(rank)
        for tests, sharing in by_next_test.items():
            if tests and len(sharing) > 1:
                yield Branch(node, len(nodes), tests)
                nodes.append((depth + 1, sharing))
            else:
                yield Ending(node, sharing[0], rules[sharing[0]][depth:])
