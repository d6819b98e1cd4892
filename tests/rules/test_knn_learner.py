from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
from sklearn.decomposition import PCA
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler

from defrule.facts.datasets import load_dataset
from defrule.facts.table import Column, Table
from defrule.model.errors import DefruleError
from defrule.rules.neighbours.index import INDEXES
from defrule.rules.neighbours.learner import KNN, METRICS
from tests.rules.tables import firings, split, table_of, untidy_table

SLIDES = load_dataset("slides")
SLIDES_TABLE = ["no", "no", "no", "yes", "no", "no", "no"]


@pytest.mark.parametrize("pairwise", [False, True])
@pytest.mark.parametrize("k", range(1, 7))
def test_the_slides_table_comes_from_k_up_to_three(k, pairwise):
    predicted = KNN(k, "manhattan", pairwise=pairwise).leave_one_out(SLIDES).values
    assert (predicted == SLIDES_TABLE) == (k <= 3)


def test_the_slides_distances_from_item_six():
    found = KNN(metric="manhattan").fit(SLIDES.take(SLIDES.ids != 6)).distances(SLIDES.take(SLIDES.ids == 6))
    assert [n.id for n in found] == [7, 5, 4, 3, 2, 1]
    assert [round(n.distance, 3) for n in found] == [1.0, 0.667, 2.0, 2.0, 1.667, 2.333]


def fired_for_item_six(**settings):
    model = KNN(metric="manhattan", **settings).fit(SLIDES.take(SLIDES.ids != 6))
    return firings(lambda observe: model.predict(SLIDES.take(SLIDES.ids == 6), observe))


def test_a_small_table_has_no_index():
    assert fired_for_item_six() == fired_for_item_six(pairwise=True)
    assert len(fired_for_item_six()) == 26


@pytest.mark.parametrize("k", [1, 3, 20])
def test_with_an_index_all_six_rules_still_make_every_prediction(k):
    training, test = split(numbers(regression=False)[2], 360)
    fired = Counter(firings(lambda observe: KNN(k).fit(training).predict(test, observe)))
    each = {
        "compare": k + 1,
        "demote": k * (k + 1) // 2,
        "drop": 1,
        "collect0": 1,
        "collect": k,
        "predict": 1,
    }
    assert fired == {name: 40 * count for name, count in each.items()}


def numbers(regression, width=4):
    random = np.random.default_rng(5)
    x = random.normal(size=(400, width)) * 10.0 ** np.arange(width)
    y = x[:, 0] + random.normal(size=400)
    y = y if regression else np.array(list("abc"))[np.digitize(y, [-0.5, 0.5])]
    x[-1] = x[0]  # an exact match
    return x, y, table_of(y.tolist(), **{f"x{n}": values for n, values in enumerate(x.T)})


@pytest.mark.parametrize("index", INDEXES)
@pytest.mark.parametrize("metric", METRICS)
@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("regression", [False, True])
def test_the_same_predictions_as_scikit_learn(index, metric, weighted, regression):
    x, y, table = numbers(regression)
    training, test = split(table, 320)
    kind = KNeighborsRegressor if regression else KNeighborsClassifier
    weights = (lambda d: 1 / (d**2 + 1e-200)) if weighted else "uniform"
    peer = make_pipeline(MinMaxScaler(), kind(4, metric=metric, weights=weights)).fit(x[:320], y[:320])
    predicted = KNN(4, metric, weighted=weighted, index=index).fit(training).predict(test).values
    expected = peer.predict(x[320:]).tolist()
    assert predicted == (pytest.approx(expected) if regression else expected)


def test_unscaled_neighbours_are_scikit_learns():
    x, y, table = numbers(regression=False)
    training, test = split(table, 320)
    distances, rows = KNeighborsClassifier(5).fit(x[:320], y[:320]).kneighbors(x[320:])
    found = KNN(5, scale=False).fit(training).predict(test, neighbours=True).neighbours
    assert [[n.id - 1 for n in each] for each in found] == rows.tolist()
    assert np.allclose([[n.distance for n in each] for each in found], distances)


def test_principal_components_as_in_scikit_learn():
    x, y, table = numbers(regression=False)
    training, test = split(table, 320)
    peer = make_pipeline(MinMaxScaler(), PCA(2), KNeighborsClassifier(3)).fit(x[:320], y[:320])
    assert KNN(components=2).fit(training).predict(test).values == peer.predict(x[320:]).tolist()


@pytest.mark.parametrize("regression", [False, True])
def test_selection_keeps_the_feature_that_matters(regression):
    assert KNN(select=1).fit(numbers(regression)[2]).features == ("x0",)


def table_full_of_ties(random, rows):
    kinds = [
        lambda: random.choice(["p", "q", "r"], rows).tolist(),
        lambda: random.integers(5, size=rows) / 10,
        lambda: 1e6 + random.integers(3, size=rows),
    ]
    features = {f"f{n}": kinds[random.integers(3)]() for n in range(random.integers(1, 4))}
    return table_of(random.choice(list("abc"), rows).tolist(), **features)


@pytest.mark.parametrize("seed", range(24))
def test_every_index_ranks_as_every_pair_does_ties_included(seed, monkeypatch):
    monkeypatch.setattr("defrule.rules.neighbours.index.PRODUCT_PAIRS", 10**9 * (seed % 2))
    monkeypatch.setattr("defrule.rules.neighbours.index.BLOCK", 512)
    monkeypatch.setattr("defrule.rules.neighbours.learner.BATCH", 40)
    random = np.random.default_rng(seed)
    training, test = split(table_full_of_ties(random, 70), 62)
    settings = KNN(int(random.integers(1, 7)), METRICS[seed // 2 % 2], weighted=seed % 3 == 0)
    expected = replace(settings, pairwise=True).fit(training).predict(test, neighbours=True)
    for index in INDEXES[1:]:
        assert replace(settings, index=index).fit(training).predict(test, neighbours=True) == expected


@pytest.mark.parametrize("seed", range(4))
def test_leaving_one_out_with_an_index_ranks_as_every_pair_does(seed):
    for table in table_full_of_ties(np.random.default_rng(seed), 25), untidy_table(seed, rows=20):
        expected = KNN(seed + 1, pairwise=True).leave_one_out(table, None, True)
        assert KNN(seed + 1, index="scan").leave_one_out(table, None, True) == expected


def test_a_missing_value_is_a_whole_range_from_any_other():
    table = table_of(list("abc"), x=[0, 10, None], color=["red", None, None])
    for scale, expected in (True, [0, 1, 2]), (False, [0, 10, 11]):
        model = KNN(1, "manhattan", scale=scale).fit(table)
        assert [n.distance for n in model.distances(table.take([2]))] == expected


@pytest.mark.parametrize(
    "settings", [KNN(index="scan"), KNN(weighted=True, index="scan"), KNN(1), KNN(select=2)]
)
def test_leave_one_out_is_the_same_as_refitting(settings):
    table = untidy_table(4, rows=25)
    each = [
        settings.fit(table.take(table.ids != n)).predict(table.take(table.ids == n), None, True)
        for n in table.ids
    ]
    assert settings.leave_one_out(table).values == [one.values[0] for one in each]
    assert settings.leave_one_out(table, None, True).neighbours == [one.neighbours[0] for one in each]


@pytest.mark.parametrize("pairwise", [False, True])
def test_rows_to_predict_may_have_the_ids_of_training_rows(pairwise):
    model = KNN(1, pairwise=pairwise).fit(table_of(list("ab"), x=[0, 10]))
    assert model.predict(Table.of([Column.numeric("x", [9, 1])])).values == ["b", "a"]


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        (KNN(0), "k must be"),
        (KNN(61), r"training rows \(60\)"),
        (KNN(metric="cosine"), "euclidean, manhattan"),
        (KNN(index="kd-tree"), "missing numbers"),
        (KNN(select=5), "5 features out of 4"),
        (KNN(components=50), "50 principal components"),
    ],
)
def test_impossible_settings_are_refused(settings, message):
    with pytest.raises(DefruleError, match=message):
        settings.fit(untidy_table(0)).predict(untidy_table(0))


@pytest.mark.parametrize("classes", ["baa", "abb"])
def test_rounding_does_not_break_a_tie_between_weighted_votes(classes):
    """One neighbour weighs 1, and two at the square root of 2 weigh a half each."""
    training, test = split(table_of([*classes, None], x=[1, 1, -1, 0], y=[0, 1, 1, 0]), 3)
    assert KNN(weighted=True, scale=False).fit(training).predict(test).values == ["a"]


@pytest.mark.parametrize(("levels", "gets_a_tree"), [(8, True), (30, False)])
def test_nominal_features_get_a_tree_if_their_combinations_are_crowded(levels, gets_a_tree, monkeypatch):
    monkeypatch.setattr("defrule.rules.neighbours.index.TREE_PAIRS", 0)
    random = np.random.default_rng(1)
    a, b, y = random.integers(levels, size=(3, 900)).astype(str).tolist()
    training, test = split(table_of(y, a=a, b=b, x=random.integers(40, size=900)), 800)
    model = KNN().fit(training)
    assert model.predict(test, neighbours=True) == KNN(index="scan").fit(training).predict(test, None, True)
    assert ("_tree" in vars(model._index)) == gets_a_tree
