"""Where a table's rows lie for KNN: the features kept, their scales, and any reduction."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from defrule.facts.table import Array, Column, Table
from defrule.model.errors import DefruleError

from ..counting.entropy import best_splits
from ..counting.examples import Examples
from .metric import Metric, Scale

# Squares of larger numbers would overflow.
NUMBER_LIMIT = 1e150
QUANTILES = (0.25, 0.5, 0.75)


def fit_metric(table: Table, euclidean: bool, scale: bool) -> Metric:
    return Metric(tuple(_fit_scale(feature, scale) for feature in table.features), euclidean)


def _fit_scale(feature: Column, scale: bool) -> Scale:
    if not feature.is_numeric:
        return Scale.ordinal(feature.levels) if feature.kind == "ordinal" else Scale()
    extent = float(np.fmax.reduce(feature.data)) - float(np.fmin.reduce(feature.data))
    extent = extent if extent > 0 else 1.0
    return Scale(extent) if scale else Scale(1.0, far=extent)


def places(table: Table, metric: Metric) -> list[Array]:
    """Each feature as `Metric.between` takes it."""
    columns = []
    for feature, scale in zip(table.features, metric.scales, strict=True):
        data = feature.data
        if scale.levels:
            if (data >= len(scale.levels)).any():
                scale.place(feature.levels[data.max()])  # raises, naming the levels
            data = np.where(feature.missing, np.nan, data)
        elif scale.span is not None and (huge := np.abs(data) > NUMBER_LIMIT * min(scale.span, 1)).any():
            raise DefruleError(f"{feature.name} is too large to measure in row {table.ids[huge][0]}")
        columns.append(data)
    return columns


class Embedding:
    """Rows as points that lie the metric's distance apart, unless a number is missing (which gives NaN)."""

    def __init__(self, metric: Metric, known: Sequence[Array]) -> None:
        self.metric = metric
        # A nominal feature gets an axis for each known value. A number is measured from its mean.
        self.origins: list[Any] = [
            np.unique(column) if scale.span is None else np.nansum(column) / max(1, (column == column).sum())
            for scale, column in zip(metric.scales, known, strict=True)
        ]
        self.width = sum(np.size(origin) for origin in self.origins)

    def points(self, columns: Sequence[Array]) -> Array:
        """A value that training never saw is equally far from all known rows, so it needs no axis."""
        half = 0.5**0.5 if self.metric.euclidean else 0.5
        return np.column_stack(
            [
                (column[:, None] == origin) * half if scale.span is None else (column - origin) / scale.span
                for scale, origin, column in zip(self.metric.scales, self.origins, columns, strict=True)
            ]
        )


def best_features(table: Table, target: Column, count: int) -> tuple[str, ...]:
    """The features of highest information gain, in table order. A numeric target counts by quartile."""
    if not 1 <= count <= len(table.features):
        raise DefruleError(f"cannot select {count} features out of {len(table.features)}")
    if target.is_numeric:
        quartiles = np.searchsorted(np.quantile(target.data, QUANTILES), target.data)
        table = replace(table, target=Column(target.name, "nominal", quartiles, ("1", "2", "3", "4")))
    examples = Examples.of(table)
    rows = np.arange(len(table))
    gains = best_splits(examples, rows, np.zeros_like(rows), 1).gains[0]
    return tuple(table.names[place] for place in sorted(np.argsort(-gains, kind="stable")[:count]))


@dataclass(frozen=True)
class Projection:
    """Principal components of the scaled features. A missing number counts as the training mean."""

    embedding: Embedding
    pca: Any

    @classmethod
    def fit(cls, table: Table, scale: bool, count: int) -> Projection:
        from sklearn.decomposition import PCA

        metric = fit_metric(table, euclidean=True, scale=scale)
        known = places(table, metric)
        embedding = Embedding(metric, known)
        most = min(len(table), embedding.width)
        if not 1 <= count <= most:
            raise DefruleError(f"cannot find {count} principal components: this data has at most {most}")
        with np.errstate(invalid="ignore", divide="ignore"):  # rows that are all alike have no variance
            pca = PCA(count, svd_solver="full").fit(np.nan_to_num(embedding.points(known)))
        return cls(embedding, pca)

    def __call__(self, table: Table) -> Table:
        points = np.nan_to_num(self.embedding.points(places(table, self.embedding.metric)))
        axes = self.pca.transform(points).T
        return replace(table, features=tuple(Column.numeric(f"pc{n}", a) for n, a in enumerate(axes, 1)))
