"""A learned tree as rules: one for each leaf."""

from collections.abc import Sequence

from ..learner import LearnedRule, Step, TreeNode
from .rule_set import RuleSet


def paths(nodes: Sequence[TreeNode]) -> list[LearnedRule]:
    """For each node, the tests on the way to it, and its class."""
    rules: list[LearnedRule] = []
    for node in nodes:
        path = () if node.parent is None else rules[node.parent].tests
        for test in node.tests:
            path = test.after(path)
        rules.append(LearnedRule(path, node.label, node.covered, node.correct))
    return rules


def tree_rules(name: str, nodes: Sequence[TreeNode], working: Sequence[Step] = ()) -> RuleSet:
    """A row that finds no branch falls back on the last node that it reached."""
    leaves, forks = [], []
    for node, rule in zip(nodes, paths(nodes), strict=True):
        if node.feature is None:
            leaves.append(rule)
        elif node.parent is None or node.label != nodes[node.parent].label:  # else its parent's will do
            forks.append((node.depth, rule))
    deepest_first = tuple(rule for _, rule in sorted(forks, key=lambda fork: -fork[0]))
    return RuleSet(name, tuple(leaves), deepest_first, tuple(working), tuple(nodes))
