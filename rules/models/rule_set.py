"""What ID3, PRISM and 1R learn, and how it predicts: by running those rules."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import repeat
from operator import eq

import numpy as np

from defrule import KnowledgeEngine
from defrule.facts.course import Class, Fallback, Feature
from defrule.facts.table import MISSING, Column, Table, Value
from defrule.model.rules import RuleDef

from ..counting.examples import Array, alike
from ..learner import LearnedRule, Observer, Predictions, Step, TreeNode, facts_of, run
from .definitions import Spelling, Tests, define
from .reach import Reach
from .tree import rules_and_fallbacks

FEW_RULES = 50  # so few are all added to the engine, even those that cannot fire
BATCH = 128  # rows in working memory at once. Few are faster, and memory stays flat


def _always(tests: Tests) -> bool:
    return True


@dataclass(frozen=True)
class RuleSet:
    """For a row that none of the rules matches, the first fall-back that does applies."""

    name: str = field(compare=False)
    rules: tuple[LearnedRule, ...]
    fallbacks: tuple[LearnedRule, ...]
    working: tuple[Step, ...] = field(default=(), compare=False)
    tree: tuple[TreeNode, ...] = field(default=(), compare=False)  # if the rules are the leaves of one

    @classmethod
    def of_tree(cls, name: str, nodes: Sequence[TreeNode], working: Sequence[Step]) -> RuleSet:
        return cls(name, *rules_and_fallbacks(nodes), tuple(working), tuple(nodes))

    def __repr__(self) -> str:
        return f"<{self.name}: {len(self.rules)} rules>"

    def definitions(
        self,
        spell: Spelling = lambda value: value,
        is_wanted: Callable[[Tests], bool] = _always,
    ) -> list[RuleDef]:
        """The rules and then the fall-backs, in the engine's rule model."""
        rules = rules_and_fallbacks(self.tree, in_full=True) if self.tree else (self.rules, self.fallbacks)
        return define(*rules, may_overlap=not self.tree, spell=spell, is_wanted=is_wanted)

    def facts(self, table: Table) -> Iterator[Feature]:
        """The rows as facts, with only the features that the rules mention."""
        ids = table.ids.tolist()
        for name in self._thresholds or table.names[:1]:
            yield from map(Feature, ids, repeat(name), table.feature(name).values())

    def predict(self, table: Table, observe: Observer | None = None) -> Predictions:
        """Rows that no test can tell apart are asserted once."""
        seen = (_as_tested(table.feature(name), cuts) for name, cuts in self._thresholds.items())
        first, groups = alike(seen, len(table))
        distinct = table.take(first)
        classes: dict[object, Value] = {}
        fallen: set[object] = set()
        for engine in self._runs(distinct, observe):
            classes.update({fact[0]: fact[1] for fact in facts_of(engine, Class)})
            fallen.update(fact[0] for fact in facts_of(engine, Fallback))
        ids = distinct.ids.tolist()
        predictions = Predictions([classes[row] for row in ids], [row in fallen for row in ids])
        return predictions.take(groups.tolist())

    def _runs(self, table: Table, observe: Observer | None) -> Iterator[KnowledgeEngine]:
        """One engine, after it has run on each batch of the rows."""
        engine, is_wanted = KnowledgeEngine(), Reach(table) if len(self.rules) > FEW_RULES else _always
        for rule in self.definitions(is_wanted=is_wanted):
            engine.add_rule(rule)
        for number, batch in enumerate(table.batches(BATCH)):
            engine.reset()
            engine.declare(*self.facts(batch))
            run(engine, None if number else observe)  # an observer stays with the engine
            yield engine

    def training_accuracy(self, table: Table) -> float:
        """`table` is the one that the rules were learned from."""
        if self.tree and sum(rule.covered for rule in self.rules) == len(table):  # each row is in one leaf
            return sum(rule.correct for rule in self.rules) / len(table)
        assert table.target is not None
        right: int = sum(map(eq, self.predict(table).values, table.target.values()))
        return right / len(table)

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
        """Each feature that the rules mention, with the numbers that they compare it to, ascending."""
        found: dict[str, set[float]] = {}
        holders: Sequence[TreeNode | LearnedRule] = self.tree or self.rules
        for feature, _, value in dict.fromkeys(test for each in holders for test in each.tests):
            found.setdefault(feature, set()).update([value] if isinstance(value, float) else [])
        return {feature: sorted(numbers) for feature, numbers in found.items()}


def _as_tested(column: Column, thresholds: list[float]) -> Array:
    """Codes that are equal where no test can tell two values apart."""
    if not column.is_numeric:
        return column.data
    return np.where(column.missing, MISSING, np.searchsorted(thresholds, column.data))
