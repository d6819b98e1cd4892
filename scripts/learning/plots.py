"""Pictures of a decision boundary and of a sweep over k."""

from collections.abc import Mapping, Sequence
from typing import Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.collections import LineCollection
from matplotlib.colors import ListedColormap, Normalize
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from defrule.facts.table import MISSING, Column, Table, Value
from defrule.rules.evaluation.boundary import Boundary, Floats, find_boundary
from defrule.rules.evaluation.study import Study, best
from defrule.rules.learner import Learner, Predictions
from defrule.rules.scores import ClassScores

from ..pictures import brief, colour
from ..text import counted, shown
from . import report

MOST_POINTS = 5000
MOST_CLASSES_IN_LEGEND = 20
MOST_LEVELS_NAMED = 30
MOST_QUERIES_NAMED = 10
JITTER = 0.25  # rows with the same levels would hide each other

_RING: dict[str, Any] = {"marker": "o", "ms": 10, "mfc": "none", "c": "black", "ls": "", "zorder": 4}


def boundary(
    learner: Learner,
    table: Table,
    names: Sequence[str] | None,
    asked: tuple[Table, Predictions] | None = None,
) -> Figure:
    """`asked` are rows to mark, with what the model of all the features predicted for them."""
    found = find_boundary(learner, table, names, asked and asked[0])
    figure = Figure((7, 5.5))
    axes = figure.add_subplot()
    assert found.table.target is not None
    palette = _Palette(found.table.target)
    shading: dict[str, Any] = {"cmap": palette.colours, "norm": palette.norm}
    xs, ys = _borders(found.xs), _borders(found.ys)
    axes.pcolormesh(xs, ys, found.predicted, alpha=0.3, rasterized=True, **shading)
    axes.set(xlim=(xs[0], xs[-1]), ylim=(ys[0], ys[-1]))
    axes.add_collection(LineCollection(list(found.edges), colors="0.3", linewidths=0.5), autolim=False)
    jitter = np.random.default_rng(0).uniform(-JITTER, JITTER, (len(found.table), 2))
    points = _points(found.table) + jitter * [not column.is_numeric for column in found.table.features]
    some, size = slice(None, None, -(-len(points) // MOST_POINTS)), 30 if len(points) < 500 else 16
    (x, y), classes = points[some].T, found.table.target.data[some]
    axes.scatter(x, y, size, classes, edgecolors="white", linewidths=0.5, zorder=3, **shading)
    palette.explain(figure, axes)
    if asked:
        keys = _mark(axes, found.table, points, palette, *asked)
        figure.legend(
            keys.values(), keys, loc="lower center", bbox_to_anchor=(0.5, 0.96), ncols=2, frameon=False
        )
    _name_axes(axes, found)
    alone = ", fitted to these two features alone" if len(table.features) > 2 else ""
    gaps = len(table) - len(found.table)
    without = f"\nLeft out: {counted(gaps, 'row')} with a number missing" if gaps else ""
    axes.set_title(f"Decision boundary{alone}{without}")
    return figure


class _Palette:
    def __init__(self, target: Column) -> None:
        self._target = target
        if target.is_numeric:
            self.colours = matplotlib.colormaps["viridis"]
            self.norm = Normalize(target.data.min(), target.data.max())
        else:
            self.colours = ListedColormap([colour(code) for code in range(len(target.levels))])
            self.norm = Normalize(-0.5, len(target.levels) - 0.5)

    def of(self, value: Value) -> Any:
        if isinstance(value, float):
            return self.colours(self.norm(value))
        return colour(self._target.levels.index(value)) if value in self._target.levels else "white"

    def explain(self, figure: Figure, axes: Axes) -> None:
        name, levels = brief(self._target.name), self._target.levels[:MOST_CLASSES_IN_LEGEND]
        if self._target.is_numeric:
            figure.colorbar(ScalarMappable(self.norm, self.colours), ax=axes, label=name)
        else:
            dots = [Line2D([], [], marker="o", linestyle="", color=self.of(level)) for level in levels]
            axes.legend(dots, map(brief, levels), title=name, loc="upper left", bbox_to_anchor=(1.01, 1))


def _borders(middles: Floats) -> Floats:
    half = (middles[1] - middles[0]) / 2 if len(middles) > 1 else 0.5
    return np.append(middles - half, middles[-1] + half)


def _points(rows: Table) -> Floats:
    """As [row, axis], with NaN for a missing number."""
    return np.column_stack([column.data for column in rows.features]).astype(float)


def _mark(
    axes: Axes, known: Table, points: Floats, palette: _Palette, rows: Table, result: Predictions
) -> dict[str, Line2D]:
    """Draws a star for each row, or a line if it lacks one of the two numbers. Returns their key."""
    spots, are_few = _points(rows.select(known.names)), len(rows) <= MOST_QUERIES_NAMED
    fills = [palette.of(value) for value in result.values]
    axes.scatter(
        spots[:, 0], spots[:, 1], 320 if are_few else 90, fills, marker="*", edgecolors="black", zorder=5
    )
    keys = {"predicted from all features": Line2D([], [], c="black", marker="*", ms=13, mfc="white", ls="")}
    if not are_few:
        return keys
    places = dict(zip(known.ids.tolist(), points, strict=True))
    for place, (row, spot) in enumerate(zip(rows.ids.tolist(), spots, strict=True)):
        gaps = np.isnan(spot)
        spot = np.where(gaps, [np.mean(axes.get_xlim()), np.mean(axes.get_ylim())], spot)
        if gaps.sum() == 1:
            (axes.axhline if gaps[0] else axes.axvline)(spot[~gaps][0], color=fills[place], linestyle="--")
        lacking = "".join(f"\n{brief(name)} = ?" for name, gap in zip(known.names, gaps, strict=True) if gap)
        ends = [places[n.id] for n in result.neighbours[place] if n.id in places] if result.neighbours else []
        for end in ends:
            axes.plot(*end, **_RING)
            keys["its neighbours"] = Line2D([], [], **_RING)
            if not gaps.any():
                axes.plot(*np.transpose([spot, end]), color="black", linewidth=0.7, zorder=3.5)
        text = f"{brief(str(row))}: {brief(shown(result.values[place]))}{lacking}"
        _name_point(axes, text, spot)
    return keys


def _name_point(axes: Axes, text: str, spot: Floats) -> None:
    """The name goes towards the middle, clear of the neighbours and of the names before it."""
    inward = np.where(axes.transLimits.transform(spot) < 0.5, 1, -1)
    axes.annotate(
        text,
        tuple(spot),
        tuple(inward * (30, 30 + 20 * (len(axes.texts) % 3))),
        textcoords="offset points",
        ha="left" if inward[0] > 0 else "right",
        va="center",
        bbox={"boxstyle": "round", "facecolor": "white", "alpha": 0.85},
        arrowprops={"arrowstyle": "-", "linestyle": ":"},
        zorder=4,
    )


def _name_axes(axes: Axes, found: Boundary) -> None:
    both = zip((axes.xaxis, axes.yaxis), found.table.features, (found.xs, found.ys), strict=True)
    for axis, column, ticks in both:
        axis.set_label_text(brief(column.name))
        if column.is_numeric:
            continue
        named = ticks[:: -(-len(ticks) // MOST_LEVELS_NAMED)].astype(int)
        levels = ["?" if code == MISSING else brief(column.levels[code]) for code in named]
        is_crowded = axis is axes.xaxis and len(levels) * max(map(len, levels)) > 55
        slant: dict[str, Any] = {"rotation": 45, "ha": "right"} if is_crowded else {}
        axis.set_ticks(named, levels, **slant)
        axis.set_ticks(ticks[1:] - 0.5, minor=True)
        axis.set_tick_params(which="minor", length=0)
        axis.grid(which="minor", color="white", linewidth=1.5)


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
