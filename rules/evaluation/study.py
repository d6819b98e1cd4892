"""One learner on one data set: which rows it learns from, which it predicts, and how well."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from defrule.facts.table import Table, Value
from defrule.model.errors import DefruleError

from ..learner import Learner, Observer, Predictions
from ..scores import ClassScores, Scores, score
from .folds import Folds, Progress, assign_split, count_folds, cross_validate, predict


@dataclass(eq=False)
class Study:
    """Nothing is computed until it is asked for.

    It predicts every labelled row if there are `folds`; else those that a `split` leaves; else the rows
    `asked` for, or all of `test`; else the table's unlabelled rows; else the training rows themselves.
    """

    learner: Learner
    table: Table
    test: Table | None = None
    asked: Sequence[int | str] = ()
    folds: Folds | None = None
    split: float | None = None  # the percentage of the labelled rows to learn from
    seed: int = 1
    jobs: int | None = None
    may_fork: bool = False
    neighbours: bool = False
    observe: Observer | None = None
    progress: Progress | None = None

    def __post_init__(self) -> None:
        if self.folds:  # refuse now, before any long work
            count_folds(self.training, self.folds)

    @cached_property
    def training(self) -> Table:
        return self._labelled.take(self._learning) if self.split else self._labelled

    @cached_property
    def _learning(self) -> NDArray[np.bool_]:
        assert self._labelled.target is not None and self.split
        return assign_split(self._labelled.target, self.split, self.seed)

    @cached_property
    def _labelled(self) -> Table:
        held_out = self.asked if self.test is None else ()
        rows = (self.table.take(~_having(self.table, held_out)) if held_out else self.table).labelled()
        if not len(rows):
            raise DefruleError("no labelled rows are left to learn from")
        return rows

    @cached_property
    def rows(self) -> Table:
        """The rows to predict."""
        if self.folds:
            return self.training
        if self.split:
            return self._labelled.take(~self._learning)
        source = self.table if self.test is None else self.test
        if self.asked:
            return source.take(_having(source, self.asked))
        if self.test is not None:
            return self.test
        assert self.table.target is not None
        unlabelled = self.table.target.missing
        return self.table.take(unlabelled) if unlabelled.any() else self.training

    @property
    def predicts_unseen_rows(self) -> bool:
        return bool(self.folds) or self.rows is not self.training

    @cached_property
    def model(self) -> Any:
        return self.learner.fit(self.training, self.observe)

    @cached_property
    def predictions(self) -> Predictions:
        if not self.folds:
            return predict(self.model, self.rows, self.observe, self.neighbours)
        return cross_validate(
            self.learner,
            self.training,
            self.folds,
            seed=self.seed,
            jobs=self.jobs,
            may_fork=self.may_fork,
            neighbours=self.neighbours,
            observe=self.observe,
            progress=self.progress,
        )

    @cached_property
    def actual(self) -> list[Value]:
        return [None] * len(self.rows) if self.rows.target is None else self.rows.target.values()

    @cached_property
    def scores(self) -> Scores | None:
        return score(self.rows.target, self.predictions.values)


def best(studies: Sequence[Study]) -> Study:
    """The first of those with the highest accuracy, or the lowest RMSE."""

    def loss(study: Study) -> float:
        if study.scores is None:
            raise DefruleError("the rows to predict have no labels, so there is nothing to measure")
        return -study.scores.accuracy if isinstance(study.scores, ClassScores) else study.scores.rmse

    return min(studies, key=loss)


def _having(table: Table, ids: Sequence[int | str]) -> NDArray[np.bool_]:
    present = table.ids.tolist()
    wanted = set(ids)
    if absent := wanted.difference(present):
        raise DefruleError(f"no row has the id {min(absent, key=ids.index)}")
    return np.fromiter(map(wanted.__contains__, present), bool, len(present))
