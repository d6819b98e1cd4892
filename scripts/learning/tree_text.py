"""A learned tree as text."""

from collections.abc import Iterator

from defrule.rules.models.tree import Tree, TreeNode

from ..text import inert


def _leaf(node: TreeNode) -> str:
    return f"{inert(node.label)} ({node.correct}/{node.covered})"


def tree(learned: Tree, encoding: str) -> Iterator[str]:
    nodes = list(learned)
    middle, last, through = ("├─ ", "└─ ", "│  ") if "utf" in encoding.lower() else ("|- ", "`- ", "|  ")
    last_child = {node.parent: index for index, node in enumerate(nodes)}
    margins = [""]  # by depth, for the branch being drawn
    yield _leaf(nodes[0]) if nodes[0].feature is None else inert(nodes[0].feature)
    for index, node in enumerate(nodes[1:], 1):
        is_last = last_child[node.parent] == index
        margin = margins[node.depth - 1]
        margins[node.depth :] = [margin + ("   " if is_last else through)]
        ending = f": {_leaf(node)}" if node.feature is None else ""
        yield margin + (last if is_last else middle) + inert(" and ".join(map(str, node.tests))) + ending
