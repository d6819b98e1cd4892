"""What ID3, PRISM and 1R learn, and how it predicts: by running in the engine."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import repeat

import numpy as np

from defrule import KnowledgeEngine
from defrule.facts.course import Class, Fallback, Feature
from defrule.facts.table import Column, Table
from defrule.model import RuleDef
from defrule.rules.counting import Array, alike
from defrule.rules.definitions import define_fallbacks, define_rules
from defrule.rules.learner import FeatureTest, LearnedRule, Observer, Predictions, Step, TreeNode, run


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
        return [
            *define_rules(self.name, self.rules, self.disjoint),
            *define_fallbacks(self.name, self.fallbacks),
        ]

    def facts(self, table: Table) -> Iterator[Feature]:
        """The rows as facts, with only the features that the rules mention."""
        ids = table.ids.tolist()
        for name in self._thresholds() or table.names[:1]:
            yield from map(Feature, ids, repeat(name), table.feature(name).values())

    def predict(self, table: Table, observe: Observer | None = None) -> Predictions:
        groups = np.arange(len(table))
        if observe is None:
            # Rows that no test can tell apart are asserted once.
            seen = (_as_tested(table.feature(name), cuts) for name, cuts in self._thresholds().items())
            first, groups = alike(seen, len(table))
            table = table.take(first)
        engine = KnowledgeEngine()
        for definition in self.definitions():
            engine.add_rule(definition)
        engine.reset()
        for fact in self.facts(table):
            engine.declare(fact)
        run(engine, observe)
        classes = {element.values[0]: element.values[1] for element in engine.relation(Class).elements()}
        fallen = {element.values[0] for element in engine.relation(Fallback).elements()}
        ids = table.ids.tolist()
        values = np.array([classes[row] for row in ids], dtype=object)
        fell_back = np.array([row in fallen for row in ids], dtype=bool)
        return Predictions(values[groups].tolist(), fell_back[groups].tolist())

    def training_accuracy(self, table: Table) -> float:
        """`table` is the one that the rules were learned from."""
        if self.disjoint or all(rule.correct == rule.covered for rule in self.rules):
            return sum(rule.correct for rule in self.rules) / sum(rule.covered for rule in self.rules)
        assert table.target is not None
        return float(np.mean(np.array(self.predict(table).values, object) == table.target.values()))

    def _thresholds(self) -> dict[str, list[float]]:
        """Each feature that the rules mention, with the numbers that they compare it to."""
        found: dict[str, list[float]] = {}
        for feature, op, value in dict.fromkeys(test for rule in self.rules for test in rule.tests):
            found.setdefault(feature, []).extend([value] if isinstance(value, float) else [])
        return found


def _as_tested(column: Column, thresholds: list[float]) -> Array:
    if not column.is_numeric:
        return column.data
    return np.where(column.missing, -1, np.searchsorted(np.unique(thresholds), column.data))
