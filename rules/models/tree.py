"""A learned tree as rules: one for each leaf."""

from collections.abc import Sequence

from ..learner import LearnedRule, TreeNode

Rules = tuple[LearnedRule, ...]


def paths(nodes: Sequence[TreeNode], in_full: bool = False) -> list[LearnedRule]:
    """For each node, its class and the tests on the way. Only `in_full` keeps a bound that is tightened."""
    rules: list[LearnedRule] = []
    for node in nodes:
        path = () if node.parent is None else rules[node.parent].tests
        for test in node.tests:
            path = (*path, test) if in_full else test.after(path)
        rules.append(LearnedRule(path, node.label, node.covered, node.correct))
    return rules


def rules_and_fallbacks(nodes: Sequence[TreeNode], in_full: bool = False) -> tuple[Rules, Rules]:
    """A row that finds no branch falls back on the last node that it reached."""
    leaves, forks = [], []
    for node, rule in zip(nodes, paths(nodes, in_full), strict=True):
        if node.feature is None:
            leaves.append(rule)
        elif node.parent is None or node.label != nodes[node.parent].label:  # else its parent's will do
            forks.append((node.depth, rule))
    return tuple(leaves), tuple(rule for _, rule in sorted(forks, key=lambda fork: -fork[0]))
