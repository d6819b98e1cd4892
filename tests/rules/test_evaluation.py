from collections import Counter

import numpy as np
import pytest
from joblib import parallel_config
from sklearn import metrics
from sklearn.model_selection import PredefinedSplit, cross_val_predict
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler

from defrule.facts.datasets import load_dataset
from defrule.facts.table import Column, Table
from defrule.rules.evaluation.boundary import find_boundary
from defrule.rules.evaluation.folds import assign_folds, assign_split, cross_validate
from defrule.rules.id3 import ID3
from defrule.rules.neighbours.learner import KNN
from defrule.rules.scores import score


def points(rows, seed):
    chance = np.random.default_rng(seed)
    x, y = chance.normal(size=(rows, 2)) * [1, 50], chance.choice(["a", "b"], rows).tolist()
    return (
        x,
        y,
        Table.of([Column.numeric("u", x[:, 0]), Column.numeric("v", x[:, 1])], Column.nominal("c", y)),
    )


@pytest.mark.parametrize("seed", range(5))
def test_folds_are_stratified_and_follow_the_seed(seed):
    target = Column.nominal("c", np.random.default_rng(seed).choice(list("aaabbc"), 103).tolist())
    folds = assign_folds(target, 10, seed)
    for rows in [folds, *(folds[target.data == code] for code in range(3))]:
        assert np.ptp(np.bincount(rows, minlength=10)) <= 1
    assert (folds == assign_folds(target, 10, seed)).all()
    assert (folds != assign_folds(target, 10, seed + 1)).any()


@pytest.mark.parametrize(("percentage", "wanted"), [(66, 68), (50, 52), (10, 10), (99, 102)])
def test_a_split_is_stratified_and_follows_the_seed(percentage, wanted):
    target = Column.nominal("c", np.random.default_rng(0).choice(list("aaabbc"), 103).tolist())
    learning = assign_split(target, percentage, 1)
    assert learning.sum() == wanted
    assert np.abs(np.bincount(target.data, learning) - np.bincount(target.data) * wanted / 103).max() < 1
    assert (learning != assign_split(target, percentage, 2)).any()


def test_cross_validation_agrees_with_scikit_learn_on_the_same_folds():
    x, y, table = points(90, 0)
    peer = make_pipeline(MinMaxScaler(), KNeighborsClassifier(3))
    expected = cross_val_predict(peer, x, y, cv=PredefinedSplit(assign_folds(table.target, 5, 7)))
    assert cross_validate(KNN(), table, 5, seed=7).values == expected.tolist()


@pytest.mark.parametrize("backend", ["loky", "threading"])
def test_workers_change_nothing(backend):
    table, steps = load_dataset("iris"), []
    with parallel_config(backend):
        shared = cross_validate(ID3(), table, 4, jobs=2, progress=lambda *step: steps.append(step))
    assert shared == cross_validate(ID3(), table, 4, jobs=1)
    assert steps == [(1, 4), (2, 4), (3, 4), (4, 4)]


def test_scores_agree_with_scikit_learn():
    actual, predicted = np.random.default_rng(0).choice(list("abc"), (2, 60)).tolist()
    scores = score(Column.nominal("c", [*actual, None], "abc"), [*predicted, "a"])
    assert scores.accuracy == metrics.accuracy_score(actual, predicted)
    assert scores.confusion == metrics.confusion_matrix(actual, predicted).tolist()
    precision, recall, f_measure, _ = metrics.precision_recall_fscore_support(actual, predicted)
    assert [*map(scores.precision, "abc"), *map(scores.recall, "abc")] == [*precision, *recall]
    assert list(map(scores.f_measure, "abc")) == pytest.approx(f_measure)
    assert scores.kappa == pytest.approx(metrics.cohen_kappa_score(actual, predicted))


def test_a_class_never_predicted_has_no_precision():
    scores = score(Column.nominal("c", "ab"), ["a", "a"])
    assert (scores.precision("b"), scores.recall("b")) == (None, 0)
    assert scores.pairs == Counter([("a", "a"), ("b", "a")])


def test_each_voronoi_edge_is_as_near_to_two_rows_in_scaled_units():
    x, _, table = points(30, 1)
    middles = find_boundary(KNN(k=1), table).edges.mean(axis=1)
    distances = np.sort(np.linalg.norm((middles[:, None] - x) / np.ptp(x, axis=0), axis=2))
    assert len(middles) > 60
    assert distances[:, 0] == pytest.approx(distances[:, 1])
