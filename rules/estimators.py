"""The learners as scikit-learn estimators, for arrays and DataFrames."""

from numbers import Real
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import (
    assert_all_finite,
    check_consistent_length,
    check_is_fitted,
    column_or_1d,
    validate_data,
)

from defrule.facts.table import Column, Table, Value
from defrule.model.errors import DefruleError

from .id3 import ID3
from .learner import LearnedRule, Learner
from .neighbours.learner import KNN
from .one_r import OneR
from .prism import Prism

Array = NDArray[Any]


class _Estimator(BaseEstimator):  # type: ignore[misc]
    """Columns of numbers are numeric. All others are nominal, or ordinal if they are ordered categoricals."""

    def _learner(self) -> Learner:
        raise NotImplementedError

    def _fit(self, x: Any, target: Column) -> Self:
        cells = self._cells(x, reset=True)
        check_consistent_length(cells[0], target.data)
        names = getattr(self, "feature_names_in_", [f"x{index}" for index in range(len(cells))])
        dtypes = list(x.dtypes) if hasattr(x, "iloc") else [None] * len(cells)
        features = [_column(*parts) for parts in zip(names, cells, dtypes, strict=True)]
        self.columns_ = tuple(feature.take(np.arange(0)) for feature in features)
        try:
            self.model_: Any = self._learner().fit(Table.of(features, target))
        except DefruleError as error:  # scikit-learn's tools expect bad settings to raise ValueError
            raise ValueError(f"{error} (n_samples={len(target)})") from error
        return self

    def _predict(self, x: Any) -> list[Value]:
        check_is_fitted(self)
        pairs = zip(self.columns_, self._cells(x, reset=False), strict=True)
        values: list[Value] = self.model_.predict(Table.of(_like(*pair) for pair in pairs)).values
        return values

    def _cells(self, x: Any, reset: bool) -> list[Array]:
        """One array for each column."""
        if hasattr(x, "iloc") and x.ndim == 2 and x.size:
            validate_data(self, x, reset=reset, skip_check_array=True)
            return [
                cells.to_numpy(float, na_value=np.nan)
                if cells.dtype.kind in "iuf"
                else cells.to_numpy(object, na_value=None)
                for _, cells in x.items()
            ]
        if isinstance(x, list) and np.asarray(x).dtype.kind == "U":
            x = np.array(x, object)  # or the numbers among the words would become words
        return list(validate_data(self, x, reset=reset, dtype=None, ensure_all_finite=False).T)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = True
        return tags


def _column(name: str, cells: Array, dtype: Any) -> Column:
    if hasattr(dtype, "categories"):
        column = Column.nominal(name, _words(cells), map(str, _words(dtype.categories)))
        return Column(name, "ordinal", column.data, column.levels) if dtype.ordered else column
    is_numeric = cells.dtype.kind in "iuf" or all(
        cell is None or (isinstance(cell, Real) and not isinstance(cell, bool)) for cell in cells
    )
    return _numeric(name, cells) if is_numeric else Column.nominal(name, _words(cells))


def _like(model: Column, cells: Array) -> Column:
    if model.is_numeric:
        return _numeric(model.name, cells)
    column = Column.nominal(model.name, _words(cells), model.levels)
    if model.kind == "ordinal" and column.levels != model.levels:
        raise ValueError(f"{column.levels[-1]!r} is not among the levels of {model.name!r}")
    return Column(model.name, model.kind, column.data, column.levels)


def _numeric(name: str, cells: Array) -> Column:
    try:
        column = Column.numeric(name, cells)
    except ValueError as error:
        raise ValueError(f"{name!r} is numeric: {error}") from error
    if np.isinf(column.data).any():
        raise ValueError(f"{name!r} contains infinity")
    return column


def _words(cells: Any) -> list[str | None]:
    """A column of whole numbers turns to floats when it gains a NaN, and its words must not change."""
    return [
        None
        if cell is None or cell != cell
        else str(cell).removesuffix(".0" if isinstance(cell, float) else "")
        for cell in cells.tolist()
    ]


class _Classifier(ClassifierMixin, _Estimator):  # type: ignore[misc]
    def fit(self, X: Any, y: Any) -> Self:
        y = column_or_1d(y, warn=True)
        assert_all_finite(y, input_name="y")
        check_classification_targets(y)
        self.classes_ = np.unique(y)
        self._names = np.array(self._class_names(), object)
        # In the order first seen, as when a file is read: it decides PRISM's order, and some ties.
        return self._fit(X, Column.nominal("class", self._names[np.searchsorted(self.classes_, y)]))

    def predict(self, X: Any) -> Array:
        values = self._predict(X)
        places = {name: place for place, name in enumerate(self._names)}
        labels: Array = self.classes_[[places[value] for value in values]]
        return labels

    def _class_names(self) -> list[str]:
        return list(map(str, self.classes_.tolist()))


class _RuleClassifier(_Classifier):
    @property
    def rules_(self) -> tuple[LearnedRule, ...]:
        check_is_fitted(self)
        return tuple(self.model_.rules)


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


class KNNRegressor(RegressorMixin, _Neighbours):  # type: ignore[misc]
    def fit(self, X: Any, y: Any) -> Self:
        target = _numeric("y", column_or_1d(y, warn=True))
        assert_all_finite(target.data, input_name="y")
        return self._fit(X, target)

    def predict(self, X: Any) -> Array:
        return np.array(self._predict(X), float)
