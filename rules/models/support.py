"""Which learned rule decides each row, and the classes of the training rows behind that rule."""

from dataclasses import replace

import numpy as np

from defrule.facts.table import Array, Table

from ..counting.examples import training_target
from .reach import Reach
from .rule_set import RuleSet, TreeRuleSet


class Support:
    def __init__(self, model: RuleSet, training: Table) -> None:
        target, reach = training_target(training), Reach(training)
        tree = model.tree
        rules = tree.rules(range(len(tree.labels))) if tree else (*model.rules, *model.fallbacks)
        self._model, self._labels = model, [rule.label for rule in rules]
        self._counts = counts = np.zeros((len(rules), len(target.levels)), np.int32)
        for place, rule in reversed(list(enumerate(rules))):  # in a tree, children before their parent
            if rule.correct == rule.covered:
                counts[place, target.levels.index(rule.label)] = rule.covered
            elif not counts[place].any():
                counts[place] = np.bincount(target.data[reach.mask(rule.tests)], minlength=len(target.levels))
            if tree and (parent := tree.parents[place]) is not None:
                counts[parent] += counts[place]

    def __call__(self, table: Table) -> tuple[list[str], Array]:
        """Each row's class, and the training rows that its rule covers, as [row, class]."""
        fired = [int(str(number)) for number in _numbered(self._model).predict(table).values]
        return [self._labels[number] for number in fired], self._counts[fired]


def _numbered(model: RuleSet) -> RuleSet:
    """The same rules, each concluding its own number in place of a class, so that a run says which fired."""
    if model.tree:
        return TreeRuleSet(model.name, replace(model.tree, labels=[*map(str, range(len(model.tree.labels)))]))
    rules = [rule._replace(label=str(place)) for place, rule in enumerate([*model.rules, *model.fallbacks])]
    return RuleSet(model.name, tuple(rules[: len(model.rules)]), tuple(rules[len(model.rules) :]))
