import pickle
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.datasets import load_iris
from sklearn.model_selection import cross_val_score
from sklearn.multiclass import OneVsRestClassifier
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator

from defrule.facts.datasets import load_dataset
from defrule.rules.estimators import (
    ID3Classifier,
    KNNClassifier,
    KNNRegressor,
    OneRClassifier,
    PrismClassifier,
)

CLASSIFIERS = [KNNClassifier(), ID3Classifier(), PrismClassifier(), OneRClassifier()]


def frame(name):
    table = load_dataset(name)
    return pd.DataFrame({column.name: column.values() for column in table.features}), table.target.values()


@pytest.mark.parametrize("estimator", [*CLASSIFIERS, KNNRegressor()], ids=repr)
def test_scikit_learns_contract(estimator):
    check_estimator(estimator, on_skip=None)


@pytest.mark.parametrize("estimator", CLASSIFIERS, ids=repr)
def test_in_a_pipeline(estimator):
    pipeline = make_pipeline(StandardScaler(), estimator)
    assert cross_val_score(pipeline, *load_iris(return_X_y=True), cv=3, error_score="raise").mean() > 0.85


def test_a_data_frame_names_the_rules_and_may_have_gaps():
    x, y = frame("weather-numeric")
    model = OneRClassifier(bucket=3).fit(x, y)
    assert (str(model.rules_[0].tests[0]), model.score(x, y)) == ("humidity <= 82.5", 11 / 14)
    x.loc[0, ["outlook", "humidity"]] = None
    assert ID3Classifier().fit(x, y).score(x, y) == 1


def test_an_ordered_categorical_is_ordinal():
    x, y = frame("slides")
    x["size"] = pd.Categorical(x["size"], ["small", "medium", "large"], ordered=True)
    predicted = [
        KNNClassifier(metric="manhattan").fit(x.drop(row), np.delete(y, row)).predict(x.iloc[[row]])[0]
        for row in range(7)
    ]
    assert predicted == ["no", "no", "no", "yes", "no", "no", "no"]


def test_a_list_may_mix_words_and_numbers():
    model = ID3Classifier().fit([["a", 1], ["a", 9], ["b", 2], ["b", 8]], [False, True, False, True])
    assert model.predict([["c", 7.5], ["a", 0]]).tolist() == [True, False]


def test_a_tied_vote_between_numbers_goes_as_in_scikit_learn():
    x, y = [[0], [3]], [10, 9]
    assert KNNClassifier(2).fit(x, y).predict([[1]]) == KNeighborsClassifier(2).fit(x, y).predict([[1]])


@pytest.mark.parametrize("estimator", CLASSIFIERS, ids=repr)
def test_tools_that_need_probabilities(estimator):
    x, y = load_iris(return_X_y=True)
    assert cross_val_score(estimator, x, y, cv=3, scoring="roc_auc_ovr", error_score="raise").mean() > 0.9
    assert OneVsRestClassifier(estimator).fit(x, y).score(x, y) > 0.9


@pytest.mark.parametrize("weighted", [False, True])
def test_shares_of_the_vote_are_scikit_learns(weighted):
    random = np.random.default_rng(0)
    x, y, queries = random.random((80, 3)), random.integers(8, 12, 80), random.random((30, 3))
    theirs = KNeighborsClassifier(6, weights=(lambda d: d**-2) if weighted else "uniform").fit(x, y)
    ours = KNNClassifier(6, scale=False, weighted=weighted).fit(x, y)
    assert ours.predict_proba(queries) == pytest.approx(theirs.predict_proba(queries))


def test_probabilities_count_the_rows_under_the_rule_that_fired():
    x, y = frame("weather")
    asked = x.iloc[[0, 2, 3, 0]].copy()
    asked.iloc[3, 0] = "foggy"
    shares = OneRClassifier().fit(x, y).predict_proba(asked)
    assert shares[:, 1] == pytest.approx([2 / 5, 4 / 4, 3 / 5, 9 / 14])


def test_a_row_with_no_branch_gets_the_shares_of_the_last_node_that_it_reached():
    x, y = frame("weather")
    asked = pd.DataFrame([["rainy", "hot", "high", None], ["sunny", "hot", None, None]], columns=x.columns)
    assert ID3Classifier().fit(x, y).predict_proba(asked)[:, 1] == pytest.approx([3 / 5, 2 / 5])


@pytest.mark.parametrize("estimator", [KNNClassifier(4), KNNClassifier(4, weighted=True), *CLASSIFIERS[1:]])
@pytest.mark.parametrize("seed", range(8))
def test_the_likeliest_class_is_the_one_predicted(estimator, seed):
    random = np.random.default_rng(seed)
    x = random.choice(np.array(["a", "b", "c", None]), (160, 4))
    x[:, 0], x[-20:, 1] = random.choice([1, 2, np.nan], 160), "new"
    model = clone(estimator).fit(x[:100], random.choice(["z", "y", "x"], 100))
    shares = pickle.loads(pickle.dumps(model)).predict_proba(x)
    assert model.classes_[shares.argmax(axis=1)].tolist() == model.predict(x).tolist()
    assert shares.sum(axis=1) == pytest.approx(1)
    assert model.predict_proba(x[:-6:-1]).tolist() == shares[:-6:-1].tolist()


def holders(rows):
    plain = pd.DataFrame(rows)
    nullable = plain.convert_dtypes()
    decimals = [[Decimal(str(cell)) if type(cell) is float else cell for cell in row] for row in rows]
    gaps = np.array([[cell is None for cell in row] for row in rows])
    return [
        tuple(map(tuple, rows)),
        np.array(rows, object),
        np.ma.array(np.where(gaps, 99, np.array(rows, object)), mask=gaps),
        plain,
        plain.apply(lambda cells: cells.astype("category") if "b" in cells.tolist() else cells),
        nullable,
        nullable.to_numpy(),
        nullable.to_numpy().tolist(),
        decimals,
        pd.DataFrame(decimals),
    ]


@pytest.mark.parametrize("estimator", [*CLASSIFIERS, KNNRegressor()], ids=repr)
@pytest.mark.parametrize(
    "choices",
    [
        [[True, False], [0.5, 1.25, 7.0]],
        [[True, False, None], [0.5, 1.25, 7.0, None], [1, 2, 30, None], ["c", "b", "a", None]],
    ],
)
def test_the_same_cells_are_read_alike_whatever_holds_them(estimator, choices):
    random = np.random.default_rng(1)
    rows = [[each[random.integers(len(each))] for each in choices] for _ in range(24)]
    y = random.integers(0, 3, 24)
    model = clone(estimator).fit(rows, y)
    kinds = ["nominal", "numeric", "numeric", "nominal"][: len(choices)]
    assert [column.kind for column in model.columns_] == kinds
    expected = model.predict(rows).tolist()
    for x in holders(rows):
        other = clone(estimator).fit(x, y)
        assert [column.kind for column in other.columns_] == kinds
        assert other.rules_ == model.rules_
        assert other.predict(rows).tolist() == model.predict(x).tolist() == expected


def test_bools_are_still_known_in_an_array_of_numbers():
    rows = [[True, 1.5], [False, 1.5]]
    assert ID3Classifier().fit(rows, ["a", "b"]).predict(np.array(rows)).tolist() == ["a", "b"]


def test_numbers_that_numpy_made_words_are_refused():
    with pytest.raises(ValueError, match=r"numbers or words: x1\. .*dtype=object"):
        ID3Classifier().fit(np.array([["a", 1.5], ["b", 2]]), [0, 1])


def test_nullable_classes_keep_their_type_and_may_have_no_gap():
    y = pd.Series([True, False], dtype="boolean")
    assert ID3Classifier().fit([[1], [2]], y).predict([[1]]).dtype == bool
    with pytest.raises(ValueError, match="no class at position 1"):
        ID3Classifier().fit([[1], [2]], y.mask(~y))
