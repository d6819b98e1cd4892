"""Cross-validation, and the percentage split."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from random import Random
from time import perf_counter
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from defrule.facts.table import Column, Table
from defrule.model.errors import DefruleError

from ..edited import portable
from ..learner import Learner, Observer, Predictions
from .workers import CAN_FORK, by_forking, by_joblib

Folds = int | Literal["loo"]
Progress = Callable[[int, int], object]  # given the steps done, and their total

ROWS_WORTH_FORKING = 1000
SECONDS_WORTH_SHARING = 2.0
WARM_UP = 0.3  # the seconds that a first fold may spend on imports

stage = ContextVar("stage", default="")  # for observers: what the engines are doing, while in a fold


@contextmanager
def _at_stage(name: str) -> Iterator[None]:
    token = stage.set(name)
    try:
        yield
    finally:
        stage.reset(token)


def count_folds(table: Table, folds: Folds) -> int:
    count = len(table) if folds == "loo" else folds
    if len(table) < 2:
        raise DefruleError("cross-validation needs at least 2 labelled rows")
    if not 2 <= count <= len(table):
        raise DefruleError(f"cannot make {count} folds of {len(table)} rows: give from 2 to {len(table)}")
    return count


def assign_folds(target: Column, count: int, seed: int) -> NDArray[np.int64]:
    """Each row's fold."""
    return _places_in_pack(target, seed) % count


def assign_split(target: Column, percentage: float, seed: int) -> NDArray[np.bool_]:
    """A mask of the rows to learn from."""
    rows = len(target)
    wanted = int(rows * percentage / 100 + 0.5)
    if not 0 < wanted < rows:
        purpose = "test on" if wanted else "learn from"
        raise DefruleError(f"a {percentage:g}% split of {rows} rows leaves none to {purpose}")
    learning: NDArray[np.bool_] = _places_in_pack(target, seed) * wanted % rows < wanted  # evenly spaced
    return learning


def _places_in_pack(target: Column, seed: int) -> NDArray[np.int64]:
    """Rows are shuffled and then sorted by target, so that dealing them out gives fair samples."""
    # Python's generator gives the same bytes for a seed in every version; NumPy's makes no such promise.
    lots = np.frombuffer(Random(seed).randbytes(8 * len(target)), "<u8")
    shuffled = np.argsort(lots)
    places = np.empty(len(target), np.int64)
    places[shuffled[np.argsort(target.data[shuffled], kind="stable")]] = np.arange(len(target))
    return places


def predict(model: Any, rows: Table, observe: Observer | None, neighbours: bool) -> Predictions:
    """Only KNN's models can be asked for neighbours."""
    predictions: Predictions = model.predict(rows, observe, **({"neighbours": True} if neighbours else {}))
    return predictions


def cross_validate(
    learner: Learner,
    table: Table,
    folds: Folds = 10,
    *,
    seed: int = 1,
    jobs: int | None = None,
    may_fork: bool = False,
    neighbours: bool = False,
    observe: Observer | None = None,
    progress: Progress | None = None,
) -> Predictions:
    """Predict every row from the folds that it is not in.

    `jobs` is joblib's: -1 is every core. Left out, it is every core once the first fold has proved slow.
    Folds stay in this process if they are observed, or if edited rules are given as a class and not a file.
    A program that has no other threads `may_fork`, which pays on much smaller tables.
    """
    if table.target is None or table.target.missing.any():
        raise DefruleError("cross-validation needs every row's target")
    count = count_folds(table, folds)
    if folds == "loo" and (shortcut := getattr(learner, "leave_one_out", None)):
        predictions: Predictions = shortcut(table, observe, neighbours)
        return predictions
    assigned = np.arange(count) if folds == "loo" else assign_folds(table.target, count, seed)
    sent = None if observe else portable(learner)
    fold = _Fold(sent or learner, table, assigned, count, neighbours, observe)
    parts = []
    for part in _run(fold, jobs if sent else 1, may_fork and CAN_FORK):
        parts.append(part)
        if progress:
            progress(len(parts), count)
    return Predictions.merged(parts, assigned)


@dataclass(frozen=True, eq=False)  # joblib's Dask backend hashes what it calls
class _Fold:
    learner: Learner
    table: Table
    assigned: NDArray[np.int64]
    count: int
    neighbours: bool
    observe: Observer | None

    def __call__(self, number: int) -> Predictions:
        held_out = self.assigned == number
        with _at_stage(f"Fold {number + 1} of {self.count}: learning"):
            model = self.learner.fit(self.table.take(np.flatnonzero(~held_out)), self.observe)
        rows = self.table.take(np.flatnonzero(held_out))
        with _at_stage(f"Fold {number + 1} of {self.count}: predicting"):
            return predict(model, rows, self.observe, self.neighbours)


def _run(fold: _Fold, jobs: int | None, fork: bool) -> Iterator[Predictions]:
    if jobs is None and fork and len(fold.table) >= ROWS_WORTH_FORKING:
        jobs = -1
    done = 0
    while done < fold.count and jobs in (None, 1):
        start = perf_counter()
        yield fold(done)
        done += 1
        seconds = perf_counter() - start - WARM_UP * (done == 1)
        if jobs is None and seconds * (fold.count - done) > SECONDS_WORTH_SHARING:
            jobs = -1
    if jobs and done < fold.count:
        yield from (by_forking if fork else by_joblib)(fold, range(done, fold.count), jobs)
