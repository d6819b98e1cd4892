"""The six rules fire as real CLIPS fires their twin, and mean the same on Experta's own matcher."""

import random

import clips
import pytest

from defrule import RuleError
from defrule.facts.course import Item, Predict, Prediction
from defrule.facts.datasets import load_dataset
from defrule.python.stock import experta
from defrule.python.watch_lines import Watcher
from defrule.rules import id3, one_r, prism
from defrule.rules.builtin import BUILTINS
from defrule.rules.knn import knn_rules, most_frequent
from defrule.rules.neighbours.metric import Metric, Scale

SLIDES_KNN = BUILTINS["slides-knn"]


def slides_facts():
    table = load_dataset("slides")
    features = zip(*(feature.values() for feature in table.features), strict=True)
    return [*map(Item, table.ids.tolist(), features, table.target.values()), Predict(6)]


def random_facts(seed):
    draw = random.Random(seed)
    choices = ["small", "medium", "large"], ["red", "green"], ["brick", "wedge"]
    count = draw.randint(1, 14)
    facts = [Item(n, tuple(map(draw.choice, choices)), draw.choice("abc")) for n in range(count)]
    facts += map(Predict, draw.sample(range(count), draw.randint(1, min(count, 3))))
    draw.shuffle(facts)
    return facts


def started(engine_class, facts):
    engine = engine_class()
    engine.reset()
    for fact in facts:
        engine.declare(fact.copy())
    return engine


def our_trace(facts, capsys, items=("rules", "facts")):
    engine = started(SLIDES_KNN.engine, facts)
    Watcher(engine, items)
    engine.run()
    return capsys.readouterr().out.splitlines()


def clips_trace(facts, items=("rules", "facts")):
    written = []

    class Recorder(clips.Router):
        def query(self, name):
            return name == "stdout"

        def write(self, name, text):
            written.append(text)

    environment = clips.Environment()
    environment.add_router(Recorder("recorder", 40))
    environment.load(str(SLIDES_KNN.twin_path))
    environment.reset()
    for fact in facts:
        fields = (fact[0], *fact[1], fact[2]) if isinstance(fact, Item) else (fact[0],)
        environment.assert_string(f"({type(fact).__name__.lower()} {' '.join(map(str, fields))})")
    for item in items:
        environment.eval(f"(watch {item})")
    environment.run()
    lines = "".join(written).splitlines()
    for item in items:
        environment.eval(f"(unwatch {item})")
    return lines


def test_predicting_item_six_takes_26_firings(capsys):
    trace = our_trace(slides_facts(), capsys)
    assert trace == clips_trace(slides_facts())
    assert trace[-3:] == [
        "FIRE   26 predict: f-30,*",
        "==> f-31    (prediction 6 no)",
        "6 is predicted as in no",
    ]


@pytest.mark.parametrize("seed", range(25))
def test_ties_fall_as_in_clips(seed, capsys):
    facts = random_facts(seed)
    expected = clips_trace(facts)
    assert our_trace(facts, capsys) == expected
    started(SLIDES_KNN.engine, facts).run()
    assert capsys.readouterr().out.splitlines() == [line for line in expected if "is predicted" in line]


def on_expertas_matcher(engine_class):
    members = {name: member for name, member in vars(engine_class).items() if not name.startswith("__")}
    return type(engine_class.__name__, (experta.KnowledgeEngine,), members)


@pytest.mark.parametrize("seed", range(3))
def test_knn_predicts_the_same_on_expertas_matcher(seed):
    draw = random.Random(seed)
    facts = [Item(n, (draw.random(), draw.random()), draw.choice("abc")) for n in range(15)]
    results = []
    for engine_class in knn_rules(3), on_expertas_matcher(knn_rules(3)):
        engine = started(engine_class, [*facts, Predict(0), Predict(7)])
        engine.distance = Metric((Scale(1.0), Scale(1.0)))
        engine.run()
        results.append({fact[0]: fact[1] for fact in engine.facts.values() if isinstance(fact, Prediction)})
    assert results[0] == results[1]
    assert set(results[0]) == {0, 7}


@pytest.mark.parametrize(
    ("module", "name", "learner"),
    [
        (id3, "ID3Rules", id3.ID3(root="age")),
        (prism, "PrismRules", prism.Prism()),
        (one_r, "OneRRules", one_r.OneR()),
    ],
)
def test_the_learners_learn_the_same_on_expertas_matcher(module, name, learner, monkeypatch):
    table = load_dataset("contact-lenses")
    ours = learner.fit(table)
    monkeypatch.setattr(module, name, on_expertas_matcher(getattr(module, name)))
    engines = []
    assert learner.fit(table, engines.append) == ours
    assert type(engines[0].matcher).__name__ == "ReteMatcher"


def test_a_tied_vote_goes_to_the_class_that_sorts_first():
    assert most_frequent(("yes", "no", "maybe", "yes", "no")) == "no"


@pytest.mark.parametrize(
    ("features", "message"),
    [(("huge", "red", "wedge"), "huge is not one of small, medium, large"), (("small",), "needs 3 features")],
)
def test_an_item_that_cannot_be_measured_is_reported(features, message):
    with pytest.raises(RuleError, match=message):
        started(SLIDES_KNN.engine, [*slides_facts(), Item(8, features, "no")]).run()
