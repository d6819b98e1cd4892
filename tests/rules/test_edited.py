"""An edited rule changes the model as the edit says, whether or not anybody watches."""

from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
from sklearn.neighbors import KNeighborsClassifier

from defrule import AS, MATCH, TEST, L, Rule, W
from defrule.facts.course import Distance
from defrule.facts.datasets import load_dataset
from defrule.model.errors import DefruleError
from defrule.rules import id3, one_r, prism
from defrule.rules.evaluation import cross_validate
from defrule.rules.knn import KNNRules
from defrule.rules.neighbours.learner import KNN
from tests.rules.tables import firings, split, table_of, texts, untidy_table


class LowestGain(id3.ID3Rules):
    @Rule(
        AS.higher << id3.Candidate(MATCH.node, MATCH.feature, MATCH.gain),
        id3.Candidate(MATCH.node, ~MATCH.feature, MATCH.rival_gain),
        TEST(lambda gain, rival_gain: gain >= rival_gain),
        salience=30,
    )
    def eliminate(self, higher):
        self.retract(higher)


class Narrowest(prism.PrismRules):
    @Rule(
        prism.Best(W(), W(), W(), W(), W(), MATCH.best_t),
        AS.wider << prism.Candidate(W(), W(), W(), W(), W(), MATCH.t),
        TEST(lambda t, best_t: t >= best_t),
        salience=40,
    )
    def eliminate(self, wider):
        self.retract(wider)


class MostErrors(one_r.OneRRules):
    @Rule(
        AS.better << one_r.Candidate(MATCH.feature, MATCH.errors),
        one_r.Candidate(~MATCH.feature, MATCH.rival_errors),
        TEST(lambda errors, rival_errors: errors <= rival_errors),
        salience=20,
    )
    def eliminate(self, better):
        self.retract(better)


class Farthest(KNNRules):
    @Rule(
        AS.nearer << Distance(MATCH.unknown, MATCH.known, MATCH.near, MATCH.rank),
        Distance(MATCH.unknown, ~MATCH.known, MATCH.far, MATCH.rank),
        TEST(lambda near, far: near <= far),
    )
    def demote(self, nearer, unknown, known, near, rank):
        self.retract(nearer)
        self.declare(Distance(unknown, known, near, rank + 1))


@pytest.mark.parametrize(
    "learner",
    [
        id3.ID3(rules=LowestGain),
        prism.Prism(rules=Narrowest),
        one_r.OneR(2, rules=MostErrors),
        KNN(rules=Farthest),
    ],
    ids=lambda learner: learner.rules.__name__,
)
def test_the_same_changed_model_plain_and_watched(learner):
    training, test = split(untidy_table(5, rows=120), 100)
    watched = []
    assert firings(lambda observe: watched.append(learner.fit(training, observe).predict(test, observe)))
    assert watched == [learner.fit(training).predict(test)]
    assert watched != [replace(learner, rules=None).fit(training).predict(test)]


@pytest.mark.parametrize("seed", range(3))
def test_every_split_and_every_test_obeys_the_edit(seed):
    table = untidy_table(seed, rows=100)
    for step in id3.ID3(explain=True, rules=LowestGain).fit(table).working:
        assert step.rows[step.chosen][-1] == min(row[-1] for row in step.rows)
    for step in prism.Prism(explain=True, rules=Narrowest).fit(table).working:
        counts = [tuple(map(int, row[1].split("/"))) for row in step.rows]
        assert counts[step.chosen][1] == min(t for p, t in counts if p)


def test_one_r_takes_the_feature_that_the_edit_says():
    assert one_r.OneR(rules=MostErrors).fit(load_dataset("weather")).tree.features[0] in (
        "temperature",
        "windy",
    )


@pytest.mark.parametrize("k", [1, 4])
def test_no_index_hides_rows_from_an_edited_ranking(k):
    table = table_of(list("ab" * 50), x=np.arange(100))
    found = KNN(k, index="kd-tree", rules=Farthest).fit(table).predict(table.take(slice(20)), neighbours=True)
    assert {tuple(n.id for n in near) for near in found.neighbours} == {tuple(range(100, 100 - k, -1))}


def test_an_edited_distance_predicts_as_scikit_learns():
    class Chebyshev(KNNRules):
        def distance(self, here, there):
            return max(abs(a - b) for a, b in zip(here, there, strict=True))

    random = np.random.default_rng(0)
    x, y = random.random((120, 3)), random.choice(list("ab"), 120)
    training, test = split(table_of(y.tolist(), a=x[:, 0], b=x[:, 1], c=x[:, 2]), 100)
    peer = KNeighborsClassifier(5, metric="chebyshev").fit(x[:100], y[:100])
    model = KNN(5, rules=Chebyshev).fit(training)
    assert model.predict(test).values == peer.predict(x[100:]).tolist()
    assert min(n.distance for n in model.distances(test.take([0]))) == peer.kneighbors(x[100:101])[0].min()


def test_an_edited_vote_keeps_the_index():
    class Rarest(KNNRules):
        def vote(self, unknown, classes):
            return min(sorted(classes), key=classes.count)

    table = table_of(list("aab" * 40), x=np.arange(120) ** 1.1)
    model = KNN(rules=Rarest).fit(table)
    assert Counter(firings(lambda observe: model.predict(table, observe)))["compare"] == 4 * 120
    assert set(model.predict(table).values) == {"b"}


def test_an_added_rule_can_prune_and_name_its_leaves():
    class Pruning(id3.ID3Rules):
        @Rule(
            AS.small << id3.Node(MATCH.node, W(), W(), W(), MATCH.rows),
            TEST(lambda rows: rows < 6),
            salience=70,
        )
        def prune(self, small, node):
            self.retract(small)
            self.declare(id3.Leaf(node, "no"))

    table = load_dataset("weather")
    model = id3.ID3(rules=Pruning).fit(table)
    assert texts(model.rules) == [f"outlook = {value} -> no" for value in ("sunny", "overcast", "rainy")]
    assert model.training_accuracy(table) == 5 / 14


def test_rules_that_could_never_finish_are_stopped():
    class Hopeless(prism.PrismRules):
        @Rule(AS.useful << prism.Candidate(W(), W(), W(), W(), ~L(0)), salience=45)
        def discard(self, useful):
            self.retract(useful)

    with pytest.raises(DefruleError, match="covers no new row"):
        prism.Prism(rules=Hopeless).fit(load_dataset("weather"))


def test_a_class_that_no_worker_could_import_still_cross_validates():
    class Local(LowestGain):
        eliminate = LowestGain.eliminate

    table = load_dataset("weather")
    expected = cross_validate(id3.ID3(rules=LowestGain), table, 2, jobs=1)
    assert cross_validate(id3.ID3(rules=Local), table, 2, jobs=2) == expected


def test_a_class_of_another_learner_is_refused():
    with pytest.raises(DefruleError, match="Narrowest is not a subclass of ID3Rules"):
        id3.ID3(rules=Narrowest).fit(load_dataset("weather"))
