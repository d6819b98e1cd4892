"""What a learner predicts at each point of a plane spanned by two features."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from math import isqrt

import numpy as np
from numpy.typing import NDArray

from defrule.facts.table import Column, Table
from defrule.model.errors import DefruleError

from ..id3 import ID3
from ..learner import Learner
from ..neighbours.learner import KNN

STEPS = 200  # along each axis
FEWEST_STEPS = 30
MOST_FIRINGS = 1_500_000  # for a picture; past them, KNN gets a coarser grid
MARGIN = 0.05
MOST_VORONOI_CELLS = 2000

Floats = NDArray[np.float64]


@dataclass(frozen=True)
class Boundary:
    table: Table  # the rows that have both features, and only those features
    xs: Floats  # numbers, or the codes of levels
    ys: Floats
    predicted: Floats  # by y, then x: numbers, or the codes of classes
    edges: Floats  # the ends of each Voronoi edge; none unless the learner is Euclidean 1-NN


def find_boundary(learner: Learner, table: Table, axes: Sequence[str] | None = None) -> Boundary:
    """The learner is fitted to the two features alone: by default the first two, numeric ones first."""
    axes = axes or [column.name for column in sorted(table.features, key=lambda c: not c.is_numeric)[:2]]
    if len(set(axes)) != 2 or not set(axes) <= set(table.names):
        raise DefruleError(f"a decision boundary needs two different features of: {', '.join(table.names)}")
    x, y = table.select(axes).features
    table = table.select(axes).take(~(x.missing | y.missing))
    if not len(table) or table.target is None:
        raise DefruleError(f"no labelled row has both {x.name!r} and {y.name!r}")
    if isinstance(learner, KNN):
        learner = replace(learner, select=None, components=None, pairwise=False)
    elif isinstance(learner, ID3) and learner.root not in axes:
        learner = replace(learner, root=None)
    xs, ys = (_ticks(column, _steps(learner, len(table))) for column in table.features)
    grid = Table.of([replace(x, data=np.tile(xs, len(ys))), replace(y, data=np.repeat(ys, len(xs)))])
    values = learner.fit(table).predict(grid).values
    codes = {level: code for code, level in enumerate(table.target.levels)}
    predicted = np.array([codes.get(str(value), np.nan) for value in values] if codes else values, float)
    return Boundary(table, xs, ys, predicted.reshape(len(ys), len(xs)), _voronoi_edges(learner, table))


def _steps(learner: Learner, rows: int) -> int:
    if not isinstance(learner, KNN):
        return STEPS
    compared = learner.k + 1 if learner.uses_index(rows * STEPS**2) else rows
    return max(FEWEST_STEPS, min(STEPS, isqrt(MOST_FIRINGS // (compared * (learner.k + 2)))))


def _ticks(column: Column, steps: int) -> Floats:
    if not column.is_numeric:
        return np.arange(len(column.levels[:STEPS]), dtype=column.data.dtype)
    margin = MARGIN * np.ptp(column.data) or 1
    return np.linspace(column.data.min() - margin, column.data.max() + margin, steps)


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
