"""What ID3, PRISM and 1R learn, and how it predicts: by running in the engine."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, repeat

import numpy as np

from defrule import KnowledgeEngine
from defrule.facts.course import Class, Fallback, Feature
from defrule.facts.table import Column, Table
from defrule.model import RuleDef
from defrule.process import rare_collection
from defrule.rules.bulk import first_matches
from defrule.rules.counting import Array, alike
from defrule.rules.learner import FeatureTest, LearnedRule, Observer, Predictions, Step, TreeNode, run

# Matching row by row costs about a microsecond for each test and row. Past a tenth of a second, go in bulk.
MOST_WORK = 100_000
MOST_TESTS = 50  # in one rule
ROWS_PER_COMPILATION = 200  # compiling a test costs as much as matching it against this many rows


@dataclass(frozen=True)
class RuleSet:
    name: str
    rules: tuple[LearnedRule, ...]
    fallbacks: tuple[LearnedRule, ...]  # for rows that no rule matches; the first that matches applies
    disjoint: bool  # no row can match two of the rules
    tree: tuple[TreeNode, ...] = ()
    working: tuple[Step, ...] = ()

    @classmethod
    def of_tree(cls, name: str, tree: Sequence[TreeNode], working: tuple[Step, ...]) -> RuleSet:
        """A rule for each leaf. A row that finds no branch falls back on the last node that it reached."""
        paths: list[tuple[FeatureTest, ...]] = []
        rules, fallbacks = [], []
        for node in tree:
            paths.append(
                () if node.parent is None or node.test is None else node.test.after(paths[node.parent])
            )
            rule = LearnedRule(paths[-1], node.label, node.covered, node.correct)
            if node.feature is None:
                rules.append(rule)
            elif node.parent is None or tree[node.parent].label != node.label:
                fallbacks.append((node.depth, rule))
        fallbacks.sort(key=lambda pair: -pair[0])
        return cls(name, tuple(rules), tuple(rule for _, rule in fallbacks), True, tuple(tree), working)

    def definitions(self) -> list[RuleDef]:
        """The rules and then the fall-backs, in the engine's rule model."""
        from defrule.rules.definitions import define_fallbacks, define_rules  # brings in the CLIPS compiler

        ranking = None if self.disjoint else self._ranking()
        return [*define_rules(self.rules, ranking), *define_fallbacks(self.fallbacks)]

    def facts(self, table: Table) -> Iterator[Feature]:
        """The rows as facts, with only the features that the rules mention."""
        ids = table.ids.tolist()
        for name in self._thresholds or table.names[:1]:
            yield from map(Feature, ids, repeat(name), table.feature(name).values())

    @rare_collection()
    def predict(self, table: Table, observe: Observer | None = None) -> Predictions:
        if observe is not None:
            return self._row_by_row(table, observe)
        # Rows that no test can tell apart are predicted once.
        seen = (_as_tested(table.feature(name), cuts) for name, cuts in self._thresholds.items())
        first, groups = alike(seen, len(table))
        lengths = [len(rule.tests) for rule in self.rules]
        is_small = (
            sum(lengths) * (len(first) + ROWS_PER_COMPILATION) <= MOST_WORK and max(lengths) <= MOST_TESTS
        )
        predictions = (self._row_by_row if is_small else self._in_bulk)(table.take(first))
        return predictions.take(groups.tolist())

    def _row_by_row(self, table: Table, observe: Observer | None = None) -> Predictions:
        engine = KnowledgeEngine()
        for definition in self.definitions():
            engine.add_rule(definition)
        engine.reset()
        engine.declare(*self.facts(table))
        run(engine, observe)
        classes = {element.values[0]: element.values[1] for element in engine.relation(Class).elements()}
        fallen = {element.values[0] for element in engine.relation(Fallback).elements()}
        ids = table.ids.tolist()
        return Predictions([classes[row] for row in ids], [row in fallen for row in ids])

    def _in_bulk(self, table: Table) -> Predictions:
        rules = self.rules if self.disjoint else [self.rules[place] for place in self._ranking()]
        ranked = (*rules, *self.fallbacks)
        winners = first_matches(ranked, table)
        return Predictions(
            [ranked[place].label for place in winners.tolist()], (winners >= len(rules)).tolist()
        )

    def _ranking(self) -> list[int]:
        """Where rules overlap the more precise wins, then the wider, then the one learned earlier."""
        merits = [(-rule.correct / rule.covered, -rule.covered) for rule in self.rules]
        return sorted(range(len(merits)), key=merits.__getitem__)

    def training_accuracy(self, table: Table) -> float:
        """`table` is the one that the rules were learned from."""
        if self.disjoint or all(rule.correct == rule.covered for rule in self.rules):
            return sum(rule.correct for rule in self.rules) / sum(rule.covered for rule in self.rules)
        assert table.target is not None
        return float(np.mean(np.array(self.predict(table).values, object) == table.target.values()))

    def _repr_html_(self) -> str:
        from defrule.inspection.notebook import html_table

        rows = (
            (kind, " and ".join(map(str, rule.tests)) or "always", rule.label, rule.covered, rule.correct)
            for kind, rules in (("rule", self.rules), ("fall-back", self.fallbacks))
            for rule in rules
        )
        header = ("", "if", "then", "covered", "correct")
        return html_table(self.name, header, rows, len(self.rules) + len(self.fallbacks))

    @cached_property
    def _thresholds(self) -> dict[str, list[float]]:
        """Each feature that the rules mention, with the numbers that they compare it to."""
        found: dict[str, list[float]] = {}
        for feature, _, value in dict.fromkeys(chain.from_iterable(rule.tests for rule in self.rules)):
            found.setdefault(feature, []).extend([value] if isinstance(value, float) else [])
        return found


def _as_tested(column: Column, thresholds: list[float]) -> Array:
    if not column.is_numeric:
        return column.data
    return np.where(column.missing, -1, np.searchsorted(np.unique(thresholds), column.data))
