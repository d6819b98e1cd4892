"""Drives the KNN rules: asserts a table's rows, and reads the predictions back."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from defrule.facts.course import Collect, Item, Predict, Prediction, as_field
from defrule.facts.table import Table
from defrule.model.errors import DefruleError

from ..counting.examples import Array, alike, renumber, training_target
from ..learner import Neighbour, Observer, Predictions, engine_of, run
from .index import INDEXES, Index
from .space import Projection, best_features, fit_metric, places
from .variants import Search, kept_neighbours, knn_variant

METRICS = ("euclidean", "manhattan")

# Distances for one engine to hold. Smaller working memories are faster, and memory stays flat.
BATCH = 50_000

# The slides' `collect` makes k² matches for an unknown. Past these limits, its list is asserted full.
MOST_NEIGHBOURS_COLLECTED = 15
MOST_COLLECTED = 2000  # over all the unknowns, which takes about a twentieth of a second


@dataclass(frozen=True)
class KNN:
    k: int = 3
    metric: str = "euclidean"
    scale: bool = True  # min-max, over the training rows
    weighted: bool = False  # by 1/d²
    index: str = "auto"
    pairwise: bool = False  # the slides' `compare`, in place of an index
    select: int | None = None  # keep this many features
    components: int | None = None  # and then reduce them to this many principal components

    def fit(self, table: Table, observe: Observer | None = None) -> KNNModel:
        """No rule runs until there is something to predict."""
        return KNNModel(self, table)

    def leave_one_out(
        self, table: Table, observe: Observer | None = None, neighbours: bool = False
    ) -> Predictions:
        """Predicts each row from all the others, with one index for as many rows as it is right for."""
        self.check(len(table) - 1)
        refits = np.ones(len(table), dtype=bool)
        parts = []
        if not (self.pairwise or self.select is not None or self.components is not None):
            refits = _sets_a_scale(table)
            parts.append(self.fit(table).predict_own(np.flatnonzero(~refits), observe, neighbours))
        for row in np.flatnonzero(refits):
            others = table.take(np.arange(len(table)) != row)
            parts.append(self.fit(others).predict(table.take(slice(row, row + 1)), observe, neighbours))
        return _joined(parts, neighbours).take(np.argsort(np.argsort(refits, kind="stable")).tolist())

    def check(self, rows: int) -> None:
        for name, value, allowed in ("metric", self.metric, METRICS), ("index", self.index, INDEXES):
            if value not in allowed:
                raise DefruleError(f"the {name} must be one of {', '.join(allowed)}, not {value}")
        if not 1 <= self.k <= rows:
            raise DefruleError(f"k must be from 1 to the number of training rows ({rows}), not {self.k}")


class KNNModel:
    def __init__(self, settings: KNN, table: Table) -> None:
        self.settings = settings
        self.target = training_target(table)
        settings.check(len(table))
        self.features = table.names
        if settings.select is not None:
            self.features = best_features(table, self.target, settings.select)
        self._projection = None
        if settings.components is not None:
            self._projection = Projection.fit(
                table.select(self.features), settings.scale, settings.components
            )
        self.known = self.view(table)
        scaled = settings.scale and self._projection is None
        self.metric = fit_metric(self.known, settings.metric == "euclidean", scaled)
        self._places = places(self.known, self.metric)

    def view(self, table: Table) -> Table:
        """A table with the features that distances are measured on."""
        table = table if table.names == self.features else table.select(self.features)
        return table if self._projection is None else self._projection(table)

    def predict(self, table: Table, observe: Observer | None = None, neighbours: bool = False) -> Predictions:
        if not len(table):
            return _joined([], neighbours)
        table = self.view(table)
        if self.settings.pairwise:
            parts = _batches(len(table), len(self.known) + BATCH // 200)  # unknowns meet each other too
            batches = (self.pairwise_facts(table.take(part)) for part in parts)
            return _joined(
                [self._run("pairwise", *batch, observe, neighbours) for batch in batches], neighbours
            )
        rows, distances = self._index.nearest(places(table, self.metric))
        return self._vote(self._unknown_ids(table), rows, distances, observe, neighbours)

    def predict_own(self, own: Array, observe: Observer | None, neighbours: bool) -> Predictions:
        """Predicts training rows, none of which may be its own neighbour."""
        k = self.settings.k
        index = Index(self.metric, self._places, k + 1, self.settings.index)
        rows, distances = index.nearest([column[own] for column in self._places])
        others = np.argsort(rows == own[:, None], axis=1, kind="stable")[:, :k]
        rows, distances = (np.take_along_axis(found, others, axis=1) for found in (rows, distances))
        return self._vote(self.known.ids[own], rows, distances, observe, neighbours)

    def distances(self, row: Table) -> list[Neighbour]:
        """From one row to every training row, the last first, which is the order that `compare` takes."""
        apart = self.metric.between(places(self.view(row), self.metric), self._places)
        return list(map(Neighbour, self.known.ids.tolist(), apart.tolist(), self.target.values()))[::-1]

    def pairwise_facts(self, view: Table) -> tuple[list[Any], list[Any]]:
        """The facts on which the slides' rules predict these rows, and the ids that the rows have there."""
        ids = self._unknown_ids(view)
        unknowns = _items(Table(ids, view.features))
        return [*_items(self.known), *unknowns, *map(Predict, ids.tolist())], ids.tolist()

    @cached_property
    def _index(self) -> Index:
        return Index(self.metric, self._places, self.settings.k, self.settings.index)

    def _unknown_ids(self, table: Table) -> Array:
        """The rows' own ids, unless some training row has one of them."""
        ids, taken = table.ids, self.known.ids
        if ids.dtype != object and taken.dtype != object and not np.isin(ids, taken).any():
            return ids
        names, used = ids.tolist(), set(taken.tolist())
        while not used.isdisjoint(names):
            names = [f"test-{name}" for name in names]
        return np.array(names, dtype=object)

    def _vote(
        self, ids: Array, rows: Array, distances: Array, observe: Observer | None, neighbours: bool
    ) -> Predictions:
        groups = None
        if observe is None and not neighbours:
            # Unknowns whose neighbours look the same to `collect` and `predict` are asserted once.
            votes = self.target.data[rows]
            evidence = [*votes.T, *distances.T] if self.settings.weighted else np.sort(votes, axis=1).T
            first, groups = alike(evidence, len(rows))
            ids, rows, distances = ids[first], rows[first], distances[first]
        k, parts = self.settings.k, []
        collects = observe is not None or (k <= MOST_NEIGHBOURS_COLLECTED and k * len(ids) <= MOST_COLLECTED)
        for batch in _batches(len(ids), k):
            unknowns = ids[batch].tolist()
            facts: list[Any] = list(map(Predict, unknowns))
            found: Iterable[Any]
            if collects:
                facts[:0] = _items(self.known.take(renumber(rows[batch], len(self.known))[0]))
                found = map(list, map(zip, self.known.ids[rows[batch]].tolist(), distances[batch].tolist()))
            else:
                found = map(tuple, self._collected(rows[batch], distances[batch], neighbours).tolist())
            nearest = dict(zip(unknowns, found, strict=True))
            parts.append(
                self._run(
                    "indexed" if collects else "gathered", facts, unknowns, observe, neighbours, nearest
                )
            )
        return _joined(parts, neighbours) if groups is None else _joined(parts, False).take(groups.tolist())

    def _keeps_distances(self, neighbours: bool) -> bool:
        return neighbours or self.settings.weighted or self.target.is_numeric

    def _collected(self, rows: Array, distances: Array, neighbours: bool) -> Array:
        """What `collect` would put in each unknown's list."""
        labels = np.array(self.target.take(rows.ravel()).values(), object).reshape(rows.shape)
        if not self._keeps_distances(neighbours):
            return labels
        return np.stack([self.known.ids[rows], distances, labels], axis=2, dtype=object).reshape(
            len(rows), -1
        )

    def _run(
        self,
        search: Search,
        facts: list[Any],
        ids: list[Any],
        observe: Observer | None,
        neighbours: bool,
        nearest: Any = None,
    ) -> Predictions:
        settings, regression = self.settings, self.target.is_numeric
        k = 1 if search == "gathered" else settings.k  # with no distances to drop, one class serves every k
        rules = knn_variant(k, search, self._keeps_distances(neighbours))
        with engine_of(
            rules,
            observe,
            distance=self.metric,
            nearest=nearest,
            weighted=settings.weighted,
            regression=regression,
        ) as engine:
            engine.declare(*facts)
            run(engine, observe)
            predicted = _by_unknown(engine, Prediction)
            kept = _by_unknown(engine, Collect) if neighbours else {}
        values = [predicted[unknown] for unknown in ids]
        if not neighbours:
            return Predictions(values, [False] * len(ids))
        lists = [sorted(kept_neighbours(kept[unknown]), key=self._nearness) for unknown in ids]
        return Predictions(values, [False] * len(ids), list(map(tuple, lists)))

    def _nearness(self, neighbour: Neighbour) -> tuple[float, int]:
        return neighbour.distance, -self._row_numbers[neighbour.id]

    @cached_property
    def _row_numbers(self) -> dict[Any, int]:
        return {known: row for row, known in enumerate(self.known.ids.tolist())}


def _items(table: Table) -> Iterable[Item]:
    features = zip(*(map(as_field, feature.values()) for feature in table.features), strict=True)
    labels = [None] * len(table) if table.target is None else table.target.values()
    return map(Item, table.ids.tolist(), features, labels)


def _by_unknown(engine: Any, kind: type) -> dict[Any, Any]:
    return {element.values[0]: element.values[1] for element in engine.relation(kind).elements()}


def _batches(count: int, distances_each: int) -> Iterator[slice]:
    step = max(1, BATCH // distances_each)
    return (slice(start, start + step) for start in range(0, count, step))


def _joined(parts: Sequence[Predictions], neighbours: bool) -> Predictions:
    values = [value for part in parts for value in part.values]
    lists = [found for part in parts for found in part.neighbours or ()]
    return Predictions(values, [False] * len(values), lists if neighbours else None)


def _sets_a_scale(table: Table) -> Array:
    """The rows without which some feature's range would be different."""
    sets = np.zeros(len(table), dtype=bool)
    for feature in table.features:
        if feature.is_numeric:
            for extreme in np.fmin.reduce(feature.data), np.fmax.reduce(feature.data):
                holders = feature.data == extreme
                sets |= holders & (holders.sum() == 1)
    return sets
