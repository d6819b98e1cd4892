"""Stands in for a large set of learned rules, with the same results.

Thousands of rules take seconds to compile, and then every feature fact meets thousands of joins. So here
general rules pass whole sets of rows through the learned tests, along the runs that the rules begin with.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np

from defrule import MATCH, Fact, KnowledgeEngine, Rule
from defrule.facts.table import MISSING, Table, Value
from defrule.rules.counting import Array
from defrule.rules.learner import FeatureTest, LearnedRule, engine_of


class Branch(Fact):
    """From one node to another by a test that several rules share."""


class Ending(Fact):
    """A node, the rank of a rule that has come that far, and the tests that it has left."""


class Reached(Fact):
    """Some rows have passed every test on the way to this node."""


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
