import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_iris
from sklearn.model_selection import cross_val_score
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
