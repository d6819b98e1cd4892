"""What a learner predicts at each point of a plane spanned by two features."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from math import isqrt

import numpy as np
from numpy.typing import NDArray

from defrule.facts.table import MISSING, Column, Table
from defrule.model.errors import DefruleError

from ..counting.examples import training_target
from ..id3 import ID3
from ..learner import Learner
from ..neighbours.learner import KNN
from ..neighbours.space import best_features

STEPS = 200  # along each axis
FEWEST_STEPS = 30
MOST_FIRINGS = 1_500_000  # for a picture; past them, KNN gets a coarser grid
MARGIN = 0.05
MOST_VORONOI_CELLS = 2000

Floats = NDArray[np.float64]


@dataclass(frozen=True)
class Boundary:
    table: Table  # the rows that have a place on the plane, with only its two features
    xs: Floats  # numbers, or the codes of levels, after MISSING if some row lacks one
    ys: Floats
    predicted: Floats  # by y, then x: numbers, or the codes of classes
    edges: Floats  # the ends of each Voronoi edge; none unless the learner is Euclidean 1-NN


def find_boundary(
    learner: Learner, table: Table, axes: Sequence[str] | None = None, asked: Table | None = None
) -> Boundary:
    """The learner is fitted to the two features alone. The plane reaches as far as the `asked` rows."""
    axes = axes or _telling_features(table, asked)
    if len(set(axes)) != 2 or not set(axes) <= set(table.names):
        raise DefruleError(f"a decision boundary needs two different features of: {', '.join(table.names)}")
    x, y = table.select(axes).features
    table = table.select(axes).take(~(_unplaced(x) | _unplaced(y)))
    if not len(table) or table.target is None:
        raise DefruleError(f"no labelled row has both {x.name!r} and {y.name!r}")
    if isinstance(learner, KNN):
        learner = replace(learner, select=None, components=None, pairwise=False)
    elif isinstance(learner, ID3) and learner.root not in axes:
        learner = replace(learner, root=None)
    shown = [table] if asked is None else [table, asked]
    xs, ys = (_ticks([each.feature(name) for each in shown], _steps(learner, len(table))) for name in axes)
    if asked is not None:  # for the levels that training never saw
        table = replace(
            table, features=tuple(replace(c, levels=asked.feature(c.name).levels) for c in table.features)
        )
    x, y = table.features
    grid = Table.of([replace(x, data=np.tile(xs, len(ys))), replace(y, data=np.repeat(ys, len(xs)))])
    values = learner.fit(table).predict(grid).values
    codes = {level: code for code, level in enumerate(training_target(table).levels)}
    predicted = np.array([codes.get(str(value), np.nan) for value in values] if codes else values, float)
    return Boundary(table, xs, ys, predicted.reshape(len(ys), len(xs)), _voronoi_edges(learner, table))


def _unplaced(column: Column) -> NDArray[np.bool_]:
    """A missing level gets a cell of its own, but an axis of numbers has nowhere to put one."""
    return column.missing & column.is_numeric


def _telling_features(table: Table, asked: Table | None) -> tuple[str, ...]:
    """The two of highest gain; if possible, of those that the asked rows have, and of the numeric ones."""
    names = table.names
    known = [name for name in names if asked is None or not _unplaced(asked.feature(name)).any()]
    for preferred in known, [column.name for column in table.features if column.is_numeric]:
        if len(both := tuple(name for name in names if name in preferred)) >= 2:
            names = both
    if len(names) <= 2 or table.target is None:
        return names
    return best_features(table.select(names), table.target, 2)


def _steps(learner: Learner, rows: int) -> int:
    if not isinstance(learner, KNN):
        return STEPS
    compared = learner.k + 1 if learner.uses_index(rows * STEPS**2) else rows
    return max(FEWEST_STEPS, min(STEPS, isqrt(MOST_FIRINGS // (compared * (learner.k + 2)))))


def _ticks(columns: Sequence[Column], steps: int) -> Floats:
    if not columns[0].is_numeric:
        first = MISSING if any(column.missing.any() for column in columns) else 0
        return np.arange(first, len(columns[-1].levels[:STEPS]), dtype=columns[0].data.dtype)
    numbers = np.concatenate([column.data[~column.missing] for column in columns])
    margin = MARGIN * np.ptp(numbers) or 1
    ticks: Floats = np.linspace(numbers.min() - margin, numbers.max() + margin, steps)
    return ticks


def _voronoi_edges(learner: Learner, table: Table) -> Floats:
    none = np.empty((0, 2, 2))
    if not (
        isinstance(learner, KNN) and (learner.k, learner.metric, learner.rules) == (1, "euclidean", None)
    ):
        return none
    points = np.unique(np.column_stack([column.data for column in table.features]), axis=0)
    low, spans = points.min(axis=0), np.ptp(points, axis=0)
    if not (all(c.is_numeric for c in table.features) and spans.all()) or len(points) > MOST_VORONOI_CELLS:
        return none
    from scipy.spatial import Voronoi

    # Cells are drawn where the distances are measured. Four far points close those on the rim.
    units = spans if learner.scale else spans.max()
    far = [(-9, -9), (-9, 10), (10, -9), (10, 10)]
    diagram = Voronoi(np.vstack([(points - low) / units, far]))
    inner = np.array(diagram.ridge_vertices)[(diagram.ridge_points < len(points)).all(axis=1)]
    edges: Floats = diagram.vertices[inner] * units + low
    return edges
