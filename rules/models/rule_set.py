"""What ID3, PRISM and 1R learn, and how it predicts: by running those rules."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import chain, islice, repeat
from operator import eq

import numpy as np

from defrule import KnowledgeEngine
from defrule.facts.course import Class, Fallback, Feature
from defrule.facts.table import MISSING, Array, Column, Table, Value
from defrule.model.rules import RuleDef

from ..counting.examples import group_alike
from ..learner import ROWS_AT_ONCE, LearnedRule, Observer, Predictions, Step, Tests, facts_of, run
from .definitions import Spelling, define, saliences_by_merit
from .reach import Reach
from .tree import Tree

Rules = tuple[LearnedRule, ...]

FEW_RULES = 50  # or nodes. So few are all added to the engine, even those that cannot fire
BATCH = 256  # facts in working memory at once. Few are faster, since they stay in the cache and die young


class RuleSet:
    """For a row that none of the rules matches, the first fall-back that does applies."""

    tree: Tree | None = None

    def __init__(self, name: str, rules: Rules, fallbacks: Rules, working: Iterable[Step] = ()) -> None:
        self.name, self.rules, self.fallbacks, self.working = name, rules, fallbacks, tuple(working)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, RuleSet) and (self.rules, self.fallbacks) == (other.rules, other.fallbacks)

    def __hash__(self) -> int:
        return hash(self.rules)

    def __repr__(self) -> str:
        return f"<{self.name}: {len(self.rules)} rules>"

    def definitions(self, spell: Spelling = lambda value: value, reach: Reach | None = None) -> list[RuleDef]:
        """The rules and then the fall-backs, in the engine's rule model; with `reach`, those within it."""
        rules, fallbacks = (
            [(rule.tests if not reach or reach(rule.tests) else None, rule.label) for rule in each]
            for each in (self.rules, self.fallbacks)
        )
        return define(rules, fallbacks, saliences_by_merit(self.rules), spell)

    def facts(self, table: Table) -> Iterator[Feature]:
        """Row by row, with only the features that the rules mention."""
        return chain.from_iterable(chain.from_iterable(map(self._facts_by_row, table.batches(ROWS_AT_ONCE))))

    def _facts_by_row(self, table: Table) -> Iterator[tuple[Feature, ...]]:
        ids, columns = table.ids.tolist(), table.select(self._thresholds or table.names[:1]).features
        return zip(*(map(Feature, ids, repeat(each.name), each.values()) for each in columns), strict=True)

    def predict(self, table: Table, observe: Observer | None = None) -> Predictions:
        """Rows that no test can tell apart are asserted once."""
        seen = (_as_tested(table.feature(name), cuts) for name, cuts in self._thresholds.items())
        first, groups = group_alike(seen, len(table))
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
        engine = KnowledgeEngine()
        for rule in self.definitions(reach=Reach(table) if len(self._tests) > FEW_RULES else None):
            engine.add_rule(rule)
        facts, width = self.facts(table), len(self._thresholds) or 1
        rows = max(1, BATCH // width)
        for start in range(0, len(table), rows):
            engine.reset()
            engine.declare(*islice(facts, rows * width))
            run(engine, None if start else observe)  # an observer stays with the engine
            yield engine

    def training_accuracy(self, table: Table) -> float:
        """`table` is the one that the rules were learned from."""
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

    @property
    def _tests(self) -> Sequence[Tests]:
        return [rule.tests for rule in self.rules]

    @cached_property
    def _thresholds(self) -> dict[str, list[float]]:
        """Each feature that the rules mention, with the numbers that they compare it to, ascending."""
        found: dict[str, set[float]] = {}
        for feature, _, value in dict.fromkeys(chain.from_iterable(self._tests)):
            found.setdefault(feature, set()).update([value] if isinstance(value, float) else [])
        return {feature: sorted(numbers) for feature, numbers in found.items()}


class TreeRuleSet(RuleSet):
    """The rules are the leaves of a tree. They are spelt out only if they are asked for."""

    tree: Tree

    def __init__(self, name: str, tree: Tree, working: Iterable[Step] = ()) -> None:
        self.name, self.tree, self.working = name, tree, tuple(working)

    @cached_property
    def rules(self) -> Rules:  # type: ignore[override]
        return self.tree.rules(self.tree.leaves())

    @cached_property
    def fallbacks(self) -> Rules:  # type: ignore[override]
        return self.tree.rules(self.tree.fallbacks())

    def definitions(self, spell: Spelling = lambda value: value, reach: Reach | None = None) -> list[RuleDef]:
        """Paths are in full, so that a rule opens as its neighbours do, and shares their joins."""
        tree = self.tree
        paths = tree.paths(reach.nodes(tree) if reach else None, in_full=True)
        rules, fallbacks = (
            [(paths.get(place), tree.labels[place]) for place in places]
            for places in (tree.leaves(), tree.fallbacks())
        )
        return define(rules, fallbacks, None, spell)

    def training_accuracy(self, table: Table) -> float:
        if sum(rule.covered for rule in self.rules) < len(table):  # edited rules have left a branch out
            return super().training_accuracy(table)
        return sum(rule.correct for rule in self.rules) / len(table)

    @property
    def _tests(self) -> Sequence[Tests]:
        return self.tree.tests


def _as_tested(column: Column, thresholds: list[float]) -> Array:
    """Codes that are equal where no test can tell two values apart."""
    if not column.is_numeric:
        return column.data
    return np.where(column.missing, MISSING, np.searchsorted(thresholds, column.data))
