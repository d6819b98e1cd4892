"""What ID3, PRISM and 1R learn, and how it predicts: by running those rules or, if they are many, in bulk."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cached_property
from itertools import chain, repeat

import numpy as np

from defrule import KnowledgeEngine
from defrule.facts.course import Class, Fallback, Feature
from defrule.facts.table import Table
from defrule.model.rules import RuleDef

from ..bulk import as_tested, first_matches, thresholds_of
from ..counting.examples import alike
from ..learner import LearnedRule, Observer, Predictions, Step, TreeNode, run
from .tree import LEAF, Tree

# Matching row by row costs about a microsecond for each test and row. Past this much, go in bulk.
MOST_WORK = 50_000
MOST_TESTS = 50  # in one rule
ROWS_PER_COMPILATION = 200  # compiling a test costs as much as matching it against this many rows


class RuleSet:
    """Rules that may overlap. For a row that none of them matches, the first fall-back that does applies."""

    disjoint = False  # no row can match two of the rules
    tree: tuple[TreeNode, ...] = ()

    def __init__(
        self,
        name: str,
        rules: tuple[LearnedRule, ...],
        fallbacks: tuple[LearnedRule, ...],
        working: tuple[Step, ...] = (),
    ) -> None:
        self.name, self.rules, self.fallbacks, self.working = name, rules, fallbacks, working

    def __eq__(self, other: object) -> bool:
        return isinstance(other, RuleSet) and (self.rules, self.fallbacks) == (other.rules, other.fallbacks)

    def __repr__(self) -> str:
        return f"<{self.name}: {self.rule_count} rules>"

    @property
    def rule_count(self) -> int:
        return len(self.rules)

    def definitions(self) -> list[RuleDef]:
        """The rules and then the fall-backs, in the engine's rule model."""
        from .definitions import define_fallbacks, define_rules  # brings in the CLIPS compiler

        ranking = None if self.disjoint else self._ranking()
        return [*define_rules(self.rules, ranking), *define_fallbacks(self.fallbacks)]

    def facts(self, table: Table) -> Iterator[Feature]:
        """The rows as facts, with only the features that the rules mention."""
        ids = table.ids.tolist()
        for name in self._thresholds or table.names[:1]:
            yield from map(Feature, ids, repeat(name), table.feature(name).values())

    def predict(self, table: Table, observe: Observer | None = None) -> Predictions:
        if observe is not None:
            return self._row_by_row(table, observe)
        if self.rule_count * ROWS_PER_COMPILATION > MOST_WORK:
            return self.predict_in_bulk(table)
        # Rows that no test can tell apart are predicted once.
        seen = (as_tested(table.feature(name), cuts) for name, cuts in self._thresholds.items())
        first, groups = alike(seen, len(table))
        lengths = [len(rule.tests) for rule in self.rules]
        is_small = (
            sum(lengths) * (len(first) + ROWS_PER_COMPILATION) <= MOST_WORK and max(lengths) <= MOST_TESTS
        )
        predictions = (self._row_by_row if is_small else self.predict_in_bulk)(table.take(first))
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

    def predict_in_bulk(self, table: Table) -> Predictions:
        """With no rule compiled, which suits a model that is one of many."""
        ranked = (*(self.rules[place] for place in self._ranking()), *self.fallbacks)
        winners = first_matches(ranked, table)
        labels = np.array([rule.label for rule in ranked], object)[winners]
        return Predictions(labels.tolist(), (winners >= len(self.rules)).tolist())

    def _ranking(self) -> list[int]:
        """Where rules overlap the more precise wins, then the wider, then the one learned earlier."""
        merits = [(-rule.correct / rule.covered, -rule.covered) for rule in self.rules]
        return sorted(range(len(merits)), key=merits.__getitem__)

    def training_accuracy(self, table: Table) -> float:
        """`table` is the one that the rules were learned from."""
        if all(rule.correct == rule.covered for rule in self.rules):
            return 1.0
        assert table.target is not None
        return float(np.mean(np.array(self.predict_in_bulk(table).values, object) == table.target.values()))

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
        return thresholds_of(chain.from_iterable(rule.tests for rule in self.rules))


class TreeRuleSet(RuleSet):
    """A rule for each leaf. A row that finds no branch falls back on the last node that it reached.

    The rules are read off the tree when they are first wanted, which in a large fold is never.
    """

    disjoint = True

    def __init__(self, name: str, tree: Tree, working: tuple[Step, ...]) -> None:
        self.name, self._tree, self.working = name, tree, working

    @cached_property
    def tree(self) -> tuple[TreeNode, ...]:  # type: ignore[override]
        return tuple(self._tree.nodes())

    @cached_property
    def rules(self) -> tuple[LearnedRule, ...]:  # type: ignore[override]
        is_leaf = (self._tree.columns == LEAF).tolist()
        return tuple(self._by_node[node] for node in self._tree.order if is_leaf[node])

    @cached_property
    def fallbacks(self) -> tuple[LearnedRule, ...]:  # type: ignore[override]
        """The deepest first. A node that agrees with its parent needs none."""
        tree = self._tree
        differs = tree.majorities != tree.majorities[tree.parents]
        differs[0] = True
        needed = (differs & (tree.columns != LEAF)).tolist()
        deepest_first = sorted(filter(needed.__getitem__, tree.order), key=lambda node: -tree.depths[node])
        return tuple(self._by_node[node] for node in deepest_first)

    @property
    def rule_count(self) -> int:
        return int((self._tree.columns == LEAF).sum())

    def training_accuracy(self, table: Table) -> float:
        return int(self._tree.correct[self._tree.columns == LEAF].sum()) / len(table)

    def predict_in_bulk(self, table: Table) -> Predictions:
        tree = self._tree
        nodes = tree.last_nodes(table)
        labels = np.array(tree.labels, object)[tree.majorities[nodes]]
        return Predictions(labels.tolist(), (tree.columns[nodes] != LEAF).tolist())

    @cached_property
    def _by_node(self) -> list[LearnedRule]:
        return self._tree.rules()
