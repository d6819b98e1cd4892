"""Drives the KNN rules: asserts a table's rows, and reads the predictions back."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain, islice
from typing import Any

import numpy as np

from defrule.facts.course import Item, Near, Predict, Prediction, as_field
from defrule.facts.table import Array, Column, Table, Value
from defrule.model.errors import DefruleError

from ..counting.examples import group_alike, training_target
from ..edited import Edited, engine_class
from ..knn import KNNRules
from ..learner import ROWS_AT_ONCE, Neighbour, Observer, Predictions, engine_of, facts_of, run
from .index import INDEXES, Index, Offers
from .space import Projection, best_features, fit_metric, places
from .variants import knn_variant, ranks_as_the_slides

METRICS = ("euclidean", "manhattan")

FEW_PAIRS = 1000  # so few need no index
# Pairs in working memory at once. Few are faster, since they stay in the cache and die young.
BATCH = 500
INDEXED_BATCH = 64

Batch = tuple[list[Any], list[Any]]  # facts, and the ids of the unknowns among them


@dataclass(frozen=True)
class KNN:
    k: int = 3
    metric: str = "euclidean"
    scale: bool = True  # min-max, over the training rows
    weighted: bool = False  # by 1/d²
    index: str = "auto"
    pairwise: bool = False  # no index, however large the table
    select: int | None = None  # keep this many features
    components: int | None = None  # and then reduce them to this many principal components
    rules: Edited = None  # in place of KNNRules

    def fit(self, table: Table, observe: Observer | None = None) -> KNNModel:
        """No rule runs until there is something to predict."""
        return KNNModel(self, table)

    def leave_one_out(
        self, table: Table, observe: Observer | None = None, neighbours: bool = False
    ) -> Predictions:
        """Predicts each row from all the others, with one index for as many rows as it is right for."""
        self.check(len(table) - 1)
        refits = np.ones(len(table), dtype=bool)
        if self.uses_index(len(table) ** 2) and self.select is None and self.components is None:
            refits = _sets_a_scale(table)
        own = np.flatnonzero(~refits)
        parts = [self.fit(table).predict_own(own, observe, neighbours)] if len(own) else []
        for row in np.flatnonzero(refits):
            others = table.take(np.arange(len(table)) != row)
            parts.append(self.fit(others).predict(table.take(slice(row, row + 1)), observe, neighbours))
        return Predictions.merged(parts, refits)

    @property
    def engine_class(self) -> Any:
        return engine_class(self.rules, KNNRules)

    def uses_index(self, pairs: int) -> bool:
        """An index knows which pairs matter to the slides' ranking, and not to an edited one."""
        if self.pairwise or not ranks_as_the_slides(self.engine_class):
            return False
        return self.index != "auto" or pairs > FEW_PAIRS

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
            return Predictions([], [], [] if neighbours else None)
        table = self.view(table)
        if not self.settings.uses_index(len(table) * len(self.known)):
            parts = table.batches(max(1, BATCH // len(self.known)))
            return self._run(map(self.pairwise_facts, parts), observe, indexed=False, neighbours=neighbours)
        queries = places(table, self.metric)
        first, groups = group_alike(queries, len(table))  # rows that are alike are asserted once
        offers = self._index.offers([column[first] for column in queries])
        unknowns = Table(self._unknown_ids(table), table.features).take(first)
        batches = self._offered_facts(unknowns, offers)
        return self._run(batches, observe, indexed=True, neighbours=neighbours).take(groups.tolist())

    def predict_own(self, own: Array, observe: Observer | None, neighbours: bool) -> Predictions:
        """Predicts training rows, none of which may be its own neighbour."""
        index = Index(self.metric, self._places, self.settings.k + 1, self.settings.index)
        offers = index.offers([column[own] for column in self._places])
        others = offers.rows != own[offers.queries]
        batches = self._offered_facts(self.known.take(own), Offers(*(column[others] for column in offers)))
        return self._run(batches, observe, indexed=True, neighbours=neighbours)

    def distances(self, row: Table) -> list[Neighbour]:
        """From one row to every training row, the last first, which is the order that `compare` takes."""
        view = self.view(row)
        if ranks_as_the_slides(self.settings.engine_class):
            apart = self.metric.between(places(view, self.metric), self._places).tolist()
        else:
            with engine_of(self.rules(), metric=self.metric) as engine:
                (here,) = _items(view)
                apart = [engine.distance(here[1], there[1]) for there in _items(self.known)]
        return list(map(Neighbour, self.known.ids.tolist(), apart, self.target.values()))[::-1]

    def rules(self, indexed: bool = False, keeping: bool = False) -> Any:
        """The engine class that predicts."""
        return knn_variant(self.settings.engine_class, self.settings.k, indexed, keeping)

    def pairwise_facts(self, view: Table) -> Batch:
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

    def _offered_facts(self, unknowns: Table, offers: Offers) -> Iterator[Batch]:
        """Each batch has a few of the unknowns, and the known rows that are offered to them."""
        step, size = max(1, INDEXED_BATCH // (self.settings.k + 1)), len(self.known)
        batch_of_offer = offers.queries // step
        batch_of_row, rows = np.divmod(np.unique(batch_of_offer * size + offers.rows), size)
        known, asked = _items(self.known.take(rows)), _items(unknowns)
        pairs = unknowns.ids[offers.queries], self.known.ids[offers.rows], offers.distances
        near = map(Near, *(column.tolist() for column in pairs))
        counts = zip(np.bincount(batch_of_row).tolist(), np.bincount(batch_of_offer).tolist(), strict=True)
        for number, (row_count, offer_count) in enumerate(counts):
            ids = unknowns.ids[number * step : (number + 1) * step].tolist()
            items = *islice(known, row_count), *islice(asked, step)
            yield [*items, *map(Predict, ids), *islice(near, offer_count)], ids

    def _run(
        self, batches: Iterable[Batch], observe: Observer | None, indexed: bool, neighbours: bool
    ) -> Predictions:
        weighted, regression = self.settings.weighted, self.target.is_numeric
        rules = self.rules(indexed, keeping=neighbours or weighted)
        values: list[Value] = []
        lists: list[tuple[Neighbour, ...]] = []
        with engine_of(rules, metric=self.metric, weighted=weighted, regression=regression) as engine:
            for facts, ids in batches:
                if values:
                    engine.reset()
                engine.declare(*facts)
                run(engine, None if values else observe)  # an observer stays with the engine
                predicted = {fact[0]: fact[1] for fact in facts_of(engine, Prediction)}
                if silent := [unknown for unknown in ids if predicted.get(unknown) is None]:
                    raise DefruleError(f"the rules made no prediction for row {silent[0]}")
                values += map(predicted.get, ids)
                lists += map(engine.neighbours, ids) if neighbours else ()
        return Predictions(values, [False] * len(values), lists if neighbours else None)


def _items(table: Table) -> Iterator[Item]:
    return chain.from_iterable(map(_some_items, table.batches(ROWS_AT_ONCE)))


def _some_items(table: Table) -> Iterator[Item]:
    features = zip(*map(_fields, table.features), strict=True)
    labels = [None] * len(table) if table.target is None else table.target.values()
    return map(Item, table.ids.tolist(), features, labels)


def _fields(feature: Column) -> list[Any]:
    return replace(feature, levels=tuple(map(as_field, feature.levels))).values()


def _sets_a_scale(table: Table) -> Array:
    """The rows without which some feature's range would be different."""
    sets = np.zeros(len(table), dtype=bool)
    for feature in table.features:
        if feature.is_numeric:
            for extreme in np.fmin.reduce(feature.data), np.fmax.reduce(feature.data):
                holders = feature.data == extreme
                sets |= holders & (holders.sum() == 1)
    return sets
