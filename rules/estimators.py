"""The learners as scikit-learn estimators, for arrays and DataFrames."""

from collections.abc import Sequence
from typing import Any, Literal, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import (
    assert_all_finite,
    check_consistent_length,
    check_is_fitted,
    column_or_1d,
    validate_data,
)

from defrule.facts import arrays
from defrule.facts.table import Array, Column, Table, Value
from defrule.model.errors import DefruleError

from .id3 import ID3
from .learner import LearnedRule, Learner
from .models.support import Support
from .neighbours.learner import KNN
from .neighbours.votes import inverse_squares
from .one_r import OneR
from .prism import Prism


class _Estimator(BaseEstimator):  # type: ignore[misc]
    """Columns of numbers are numeric. All others are nominal, or ordinal if they are ordered categoricals."""

    def _learner(self) -> Learner:
        raise NotImplementedError

    def _fit(self, x: Any, target: Column) -> Self:
        cells = self._cells(x, reset=True)
        check_consistent_length(cells[0], target.data)
        names = getattr(self, "feature_names_in_", [f"x{index}" for index in range(len(cells))])
        arrays.refuse_numbers_as_words(names, cells)
        dtypes = list(x.dtypes) if hasattr(x, "iloc") else [None] * len(cells)
        features = [arrays.column(*parts) for parts in zip(names, cells, dtypes, strict=True)]
        self.columns_ = tuple(feature.take(np.arange(0)) for feature in features)
        try:
            self._learn(Table.of(features, target))
        except DefruleError as error:  # scikit-learn's tools expect bad settings to raise ValueError
            raise ValueError(f"{error} (n_samples={len(target)})") from error
        return self

    def _learn(self, table: Table) -> None:
        self.model_: Any = self._learner().fit(table)

    def _table(self, x: Any) -> Table:
        """Rows to predict."""
        check_is_fitted(self)
        return Table.of(map(arrays.like, self.columns_, self._cells(x, reset=False)))

    def _predict(self, x: Any) -> list[Value]:
        table = self._table(x)
        values: list[Value] = self.model_.predict(table).values
        return values

    def _cells(self, x: Any, reset: bool) -> list[Array]:
        """One array for each column."""
        if hasattr(x, "iloc") and x.ndim == 2 and x.size:
            validate_data(self, x, reset=reset, skip_check_array=True)
            return [arrays.of_series(series) for _, series in x.items()]
        x = arrays.unconverted(x)
        return list(validate_data(self, x, reset=reset, dtype=None, ensure_all_finite=False).T)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = True
        return tags


class _Classifier(ClassifierMixin, _Estimator):  # type: ignore[misc]
    def fit(self, X: Any, y: Any) -> Self:
        # scikit-learn would make floats of a nullable column's bools and integers.
        y = column_or_1d(np.asarray(y) if hasattr(y, "iloc") else y, warn=True)
        if y.dtype == object and None in (labels := arrays.with_gaps(y)):
            raise ValueError(f"y has no class at position {labels.index(None)}")
        assert_all_finite(y, input_name="y")
        check_classification_targets(y)
        self.classes_ = np.unique(y)
        self._names = np.array(self._class_names(), object)
        # In the order first seen, as when a file is read: it decides PRISM's order, and some ties.
        return self._fit(X, Column.nominal("class", self._names[np.searchsorted(self.classes_, y)]))

    def predict(self, X: Any) -> Array:
        places = self._places(self._predict(X))
        labels: Array = self.classes_[places]
        return labels

    def predict_proba(self, X: Any) -> Array:
        """Each class's share of the neighbours' vote, or of the training rows under the rule that fired.

        The class that the rules chose always has the largest. It wins a tie by the least that a float can,
        and where PRISM has only a rule that is mostly wrong, the commoner classes are cut down to tie.
        """
        chosen, votes = self._votes(self._table(X))
        rows, places = np.arange(len(votes)), self._places(chosen)
        votes = np.minimum(votes, votes[rows, places][:, None])
        shares: Array = votes / votes.sum(axis=1, keepdims=True)
        tied = shares.argmax(axis=1) != places
        shares[tied, places[tied]] = np.nextafter(shares[tied, places[tied]], 1)
        return shares

    def _votes(self, table: Table) -> tuple[Sequence[Value], Array]:
        """Each row's class, and the weight of each of `classes_` there."""
        raise NotImplementedError

    def _places(self, names: Sequence[Value]) -> Array:
        """In `classes_`."""
        places = {name: place for place, name in enumerate(self._names)}
        return np.array([places[name] for name in names])

    def _class_names(self) -> list[str]:
        return list(map(str, self.classes_.tolist()))


class _RuleClassifier(_Classifier):
    @property
    def rules_(self) -> tuple[LearnedRule, ...]:
        check_is_fitted(self)
        return tuple(self.model_.rules)

    def _learn(self, table: Table) -> None:
        super()._learn(table)
        assert table.target is not None
        self._support = Support(self.model_, table)
        self._order = np.argsort(self._places(table.target.levels))

    def _votes(self, table: Table) -> tuple[Sequence[Value], Array]:
        chosen, counts = self._support(table)
        return chosen, counts[:, self._order]


class ID3Classifier(_RuleClassifier):
    def __init__(self, root: str | None = None) -> None:
        self.root = root

    def _learner(self) -> Learner:
        return ID3(root=self.root)


class PrismClassifier(_RuleClassifier):
    def _learner(self) -> Learner:
        return Prism()


class OneRClassifier(_RuleClassifier):
    def __init__(self, bucket: int = 6) -> None:
        self.bucket = bucket

    def _learner(self) -> Learner:
        return OneR(self.bucket)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.poor_score = True  # it looks at one feature
        return tags


class _Neighbours(_Estimator):
    def __init__(
        self,
        k: int = 3,
        *,
        metric: Literal["euclidean", "manhattan"] = "euclidean",
        scale: bool = True,
        weighted: bool = False,
        index: Literal["auto", "scan", "kd-tree", "ball-tree"] = "auto",
        pairwise: bool = False,
        select: int | None = None,
        components: int | None = None,
    ) -> None:
        self.k = k
        self.metric = metric
        self.scale = scale
        self.weighted = weighted
        self.index = index
        self.pairwise = pairwise
        self.select = select
        self.components = components

    def _learner(self) -> Learner:
        return KNN(**self.get_params())

    @property
    def rules_(self) -> tuple[LearnedRule, ...]:
        """KNN learns none: it keeps the rows."""
        check_is_fitted(self)
        return ()


class KNNClassifier(_Classifier, _Neighbours):
    def _class_names(self) -> list[str]:
        """They sort as `classes_` does, so that a vote tied between 9 and 10 goes to 9."""
        return [f"{place:010}" for place in range(len(self.classes_))]

    def _votes(self, table: Table) -> tuple[Sequence[Value], Array]:
        result = self.model_.predict(table, neighbours=True)
        votes = np.zeros((len(table), len(self.classes_)))
        for row, near in zip(votes, result.neighbours, strict=True):
            _, distances, names = zip(*near, strict=True)
            weights = inverse_squares(distances) if self.model_.settings.weighted else 1
            np.add.at(row, list(map(int, names)), weights)
        return result.values, votes


class KNNRegressor(RegressorMixin, _Neighbours):  # type: ignore[misc]
    def fit(self, X: Any, y: Any) -> Self:
        target = arrays.numeric("y", column_or_1d(y, warn=True))
        assert_all_finite(target.data, input_name="y")
        return self._fit(X, target)

    def predict(self, X: Any) -> Array:
        return np.array(self._predict(X), float)
