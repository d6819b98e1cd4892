"""Pictures of a tree, a decision boundary and a sweep over k."""

from collections.abc import Mapping, Sequence

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.colors import ListedColormap, Normalize
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from defrule.facts.table import Table
from defrule.model.errors import DefruleError
from defrule.rules.evaluation.boundary import Boundary, find_boundary
from defrule.rules.evaluation.study import Study, best
from defrule.rules.learner import Learner, TreeNode
from defrule.rules.scores import ClassScores

from ..text import inert
from . import report

MOST_LEAVES = 32
MOST_ROOT_BRANCHES = 80
MOST_LEVELS = 20
MOST_POINTS = 5000
MOST_CLASSES_IN_LEGEND = 20


def _colour(code: int) -> tuple[float, float, float, float]:
    return matplotlib.colormaps["tab20"](code * 2 % 20 + code // 10 % 2)


def _brief(text: str) -> str:
    return inert(text if len(text) <= 28 else text[:25] + "...")


def tree(nodes: Sequence[TreeNode]) -> Figure:
    """A tree too large to read is cut off at the deepest level that fits."""
    depth = _deepest_that_fits(nodes)
    drawn = {index: node for index, node in enumerate(nodes) if node.depth <= depth}
    ends = [index for index, node in drawn.items() if node.feature is None or node.depth == depth]
    places = {index: [float(column)] for column, index in enumerate(ends)}
    across: dict[int, float] = {}
    for index, node in reversed(drawn.items()):  # children before their parent
        across[index] = (min(places[index]) + max(places[index])) / 2
        if node.parent is not None:
            places.setdefault(node.parent, []).append(across[index])

    labels = list(dict.fromkeys(node.label for node in nodes))
    longest = max(
        len(_brief(text)) for n in drawn.values() for text in (n.label, n.feature or "", _branch(n))
    )
    figure = Figure((max(3, len(ends) * (0.45 + 0.075 * longest)), 1.1 * depth + 0.8))
    axes = figure.add_axes((0, 0, 1, 1), xlim=(-0.6, len(ends) - 0.4), ylim=(depth + 0.35, -0.35))
    axes.set_axis_off()
    for index, node in drawn.items():
        x, y = across[index], node.depth
        if node.parent is not None:
            above = across[node.parent]
            axes.plot([above, above, x, x], [y - 1, y - 0.65, y - 0.65, y], color="0.55", linewidth=1)
            _label(axes, x, y - 0.42, _brief(_branch(node)), facecolor="white", edgecolor="none", pad=1.5)
        if node.feature is None:
            tint = 0.65 + 0.35 * np.array(_colour(labels.index(node.label)))
            text = f"{_brief(node.label)}\n{node.correct}/{node.covered}"
            _label(axes, x, y, text, boxstyle="round", facecolor=tint, edgecolor="0.4")
        else:
            text = _brief(node.feature) + ("\n(goes on)" if y == depth else "")
            _label(axes, x, y, text, boxstyle="square", facecolor="0.94", edgecolor="0.3")
    return figure


def _deepest_that_fits(nodes: Sequence[TreeNode]) -> int:
    depths = np.array([node.depth for node in nodes])
    is_leaf = np.array([node.feature is None for node in nodes])
    widths = np.bincount(depths, ~is_leaf) + np.cumsum(np.bincount(depths, is_leaf))
    if len(widths) > 1 and widths[1] > MOST_ROOT_BRANCHES:
        raise DefruleError(f"the root has {widths[1]:.0f} branches, and a picture holds {MOST_ROOT_BRANCHES}")
    return min(int((widths <= max(MOST_LEAVES, *widths[:2])).sum()) - 1, MOST_LEVELS)


def _branch(node: TreeNode) -> str:
    return ", ".join(str(test).removeprefix(test.feature + " ").removeprefix("= ") for test in node.tests)


def _label(axes: Axes, x: float, y: float, text: str, **box: object) -> None:
    axes.text(x, y, text, ha="center", va="center", fontsize=9, bbox=box)


def boundary(learner: Learner, table: Table, names: Sequence[str] | None) -> Figure:
    found = find_boundary(learner, table, names)
    figure = Figure((7, 5.5))
    axes = figure.add_subplot()
    _draw_regions(figure, axes, found)
    axes.autoscale(False)
    axes.add_collection(LineCollection(list(found.edges), colors="0.3", linewidths=0.5), autolim=False)
    for axis, column, ticks in zip(
        (axes.xaxis, axes.yaxis), found.table.features, (found.xs, found.ys), strict=True
    ):
        axis.set_label_text(_brief(column.name))
        if not column.is_numeric:
            axis.set_ticks(ticks, [_brief(level) for level in column.levels[: len(ticks)]])
    alone = ", fitted to these two features alone" if len(table.features) > 2 else ""
    axes.set_title(f"Decision boundary{alone}")
    return figure


def _draw_regions(figure: Figure, axes: Axes, found: Boundary) -> None:
    rows = found.table.take(slice(None, None, -(-len(found.table) // MOST_POINTS)))
    target = rows.target
    assert target is not None
    if target.is_numeric:
        colours, norm = matplotlib.colormaps["viridis"], Normalize(target.data.min(), target.data.max())
    else:
        count = len(target.levels)
        colours, norm = ListedColormap([_colour(code) for code in range(count)]), Normalize(-0.5, count - 0.5)
    axes.pcolormesh(found.xs, found.ys, found.predicted, cmap=colours, norm=norm, alpha=0.3, rasterized=True)
    # Rows with the same levels would hide each other.
    jitter = np.random.default_rng(0).uniform(-0.25, 0.25, (2, len(rows)))
    x, y = (
        c.data if c.is_numeric else c.data + shift for c, shift in zip(rows.features, jitter, strict=True)
    )
    size = 30 if len(rows) < 500 else 8
    points = axes.scatter(
        x, y, size, target.data, cmap=colours, norm=norm, edgecolors="white", linewidths=0.5, zorder=3
    )
    if target.is_numeric:
        figure.colorbar(points, label=_brief(target.name))
        return
    levels = [_brief(level) for level in target.levels[:MOST_CLASSES_IN_LEGEND]]
    keys = [Line2D([], [], marker="o", linestyle="", color=_colour(code)) for code in range(len(levels))]
    axes.legend(keys, levels, title=_brief(target.name), loc="upper left", bbox_to_anchor=(1.01, 1))


def sweep(studies: Mapping[int, Study]) -> Figure:
    chosen = best(list(studies.values()))
    scores = {k: study.scores for k, study in studies.items() if study.scores}
    heights = {k: s.accuracy if isinstance(s, ClassScores) else s.rmse for k, s in scores.items()}
    best_k = next(k for k, study in studies.items() if study is chosen)
    figure = Figure((7, 4.5))
    measure = "accuracy" if isinstance(chosen.scores, ClassScores) else "RMSE"
    axes = figure.add_subplot(xlabel="k", ylabel=measure, title=report.method(chosen))
    axes.plot(list(heights), list(heights.values()), marker="o")
    axes.plot(best_k, heights[best_k], "o", markersize=14, fillstyle="none", label=f"best: k = {best_k}")
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    axes.grid(alpha=0.3)
    axes.legend()
    return figure
