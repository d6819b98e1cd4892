"""A learned tree as a picture: downwards if it is narrow enough, and otherwise from left to right."""

from collections.abc import Iterator, Sequence
from itertools import accumulate
from textwrap import fill
from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from defrule.model.errors import DefruleError
from defrule.rules.models.tree import Tree, TreeNode

from ..pictures import brief, colour, inches

MOST_LEAVES = 48
MOST_ROOT_BRANCHES = 80
MOST_LEVELS = 20
POINTS = 9
# In inches:
WIDEST_DOWNWARDS = 10
WIDEST = 15
LEVEL = 1.1  # downwards
LINE = 0.32  # sideways, for each leaf
PADDING = 0.2


class _Box(NamedTuple):
    node: TreeNode
    across: float  # counted in leaves
    branch: str
    text: str


def tree(learned: Tree) -> Figure:
    """A tree too large to read is cut off at the deepest level that fits."""
    nodes = list(learned)
    depth = _deepest_that_fits(nodes)
    boxes = _boxes(nodes, depth, sideways=False)
    pitch = max(inches(f"{box.text}\n{box.branch}", POINTS) for box in boxes.values()) + 1.5 * PADDING
    if pitch * _leaves(boxes) <= WIDEST_DOWNWARDS:
        figure = _downwards(boxes, depth, pitch)
    else:
        while sum(_columns(boxes := _boxes(nodes, depth, sideways=True))) > WIDEST and depth > 1:
            depth -= 1
        figure = _sideways(boxes)
    if len(boxes) < len(nodes):
        levels = max(node.depth for node in nodes)
        note = f"The first {depth} of {levels} levels. The tree goes on from each dashed box."
        figure.text(0, 1, note, va="bottom", fontsize=POINTS + 1)
    return figure


def _deepest_that_fits(nodes: Sequence[TreeNode]) -> int:
    depths = np.array([node.depth for node in nodes])
    is_leaf = np.array([node.feature is None for node in nodes])
    widths = np.bincount(depths, ~is_leaf) + np.cumsum(np.bincount(depths, is_leaf))
    if len(widths) > 1 and widths[1] > MOST_ROOT_BRANCHES:
        raise DefruleError(f"the root has {widths[1]:.0f} branches, and a picture holds {MOST_ROOT_BRANCHES}")
    return min(int((widths <= max(MOST_LEAVES, *widths[:2])).sum()) - 1, MOST_LEVELS)


def _boxes(nodes: Sequence[TreeNode], depth: int, sideways: bool) -> dict[int, _Box]:
    drawn = {index: node for index, node in enumerate(nodes) if node.depth <= depth}
    ends = [index for index, node in drawn.items() if node.feature is None or node.depth == depth]
    places = {index: [float(column)] for column, index in enumerate(ends)}
    boxes = {}
    for index, node in reversed(drawn.items()):  # children before their parent
        across = (min(places[index]) + max(places[index])) / 2
        if node.parent is not None:
            places.setdefault(node.parent, []).append(across)
        if node.feature is None:
            text = brief(node.label) + ("  " if sideways else "\n") + f"{node.correct}/{node.covered}"
        else:  # only a node with children has the room for more lines
            text = brief(node.feature) if node.depth == depth else _wrapped(brief(node.feature))
        boxes[index] = _Box(node, across, _branch(node), text)
    return dict(reversed(boxes.items()))


def _wrapped(name: str) -> str:
    return fill(name, max(14, len(name) // 2), break_long_words=False)


def _branch(node: TreeNode) -> str:
    return " and ".join(
        brief(str(test).removeprefix(test.feature + " ").removeprefix("= ")) for test in node.tests
    )


def _leaves(boxes: dict[int, _Box]) -> float:
    return max(box.across for box in boxes.values()) + 1


def _downwards(boxes: dict[int, _Box], depth: int, pitch: float) -> Figure:
    figure = Figure((pitch * _leaves(boxes), LEVEL * (depth + 0.7)))
    axes = figure.add_axes((0, 0, 1, 1), xlim=(-0.5, _leaves(boxes) - 0.5), ylim=(depth + 0.35, -0.35))
    for box, style in _styled(boxes):
        x, y = box.across, box.node.depth
        if box.node.parent is not None:
            above = boxes[box.node.parent].across
            axes.plot([above, above, x, x], [y - 1, y - 0.62, y - 0.62, y], color="0.55", linewidth=1)
            _label(axes, x, y - 0.42, box.branch, "center", _BRANCH)
        _label(axes, x, y, box.text, "center", style)
    axes.set_axis_off()
    return figure


def _columns(boxes: dict[int, _Box]) -> list[float]:
    """For each level, the width of its branches and then of its boxes. A leaf may run on to the right."""
    depth = max(box.node.depth for box in boxes.values())
    widths = [0.0] * (2 * depth + 2)
    for node, _, branch, text in boxes.values():
        at = 2 * node.depth
        widths[at] = max(widths[at], inches(branch, POINTS) + PADDING)
        if node.feature is not None or node.depth == depth:
            widths[at + 1] = max(widths[at + 1], inches(text, POINTS) + PADDING)
    return widths


def _sideways(boxes: dict[int, _Box]) -> Figure:
    starts = [0, *accumulate(_columns(boxes))]
    figure = Figure((starts[-1], LINE * (_leaves(boxes) + 1)))
    axes = figure.add_axes((0, 0, 1, 1), xlim=(0, starts[-1]), ylim=(_leaves(boxes), -1))
    for box, style in _styled(boxes):
        at, y = 2 * box.node.depth, box.across
        fork, x = starts[at], starts[at + 1] + PADDING / 4
        if box.node.parent is not None:
            left, above = starts[at - 1] + PADDING / 4, boxes[box.node.parent].across
            axes.plot([left, fork, fork, x], [above, above, y, y], color="0.55", linewidth=1)
            _label(axes, (fork + starts[at + 1]) / 2, y, box.branch, "center", _BRANCH)
        _label(axes, x, y, box.text, "left", style)
    axes.set_axis_off()
    return figure


_BRANCH: dict[str, object] = {"facecolor": "white", "edgecolor": "none", "pad": 1.5}


def _styled(boxes: dict[int, _Box]) -> Iterator[tuple[_Box, dict[str, object]]]:
    labels = list(dict.fromkeys(box.node.label for box in boxes.values()))
    parents = {box.node.parent for box in boxes.values()}
    for index, box in boxes.items():
        if box.node.feature is None:
            tint = 0.65 + 0.35 * np.array(colour(labels.index(box.node.label)))
            yield box, {"boxstyle": "round", "facecolor": tint, "edgecolor": "0.4"}
        else:
            line = "solid" if index in parents else "dashed"
            yield box, {"boxstyle": "square", "facecolor": "0.94", "edgecolor": "0.3", "linestyle": line}


def _label(axes: Axes, x: float, y: float, text: str, align: str, box: dict[str, object]) -> None:
    axes.text(x, y, text, ha=align, va="center", ma="center", fontsize=POINTS, bbox=box)
