"""Emitted programs predict as the model does, in real CLIPS and on stock Experta."""

from dataclasses import replace

import pytest

from defrule.facts.datasets import load_dataset
from defrule.facts.table import Column, Table
from defrule.model.errors import DefruleError
from defrule.python.stock import experta
from defrule.rules.evaluation import verify
from defrule.rules.evaluation.verify import against_clips
from defrule.rules.id3 import ID3
from defrule.rules.models.export import to_clips, to_python
from defrule.rules.neighbours.learner import KNN, METRICS
from defrule.rules.one_r import OneR
from defrule.rules.prism import Prism
from tests.rules.tables import rows_of, split, table_of, untidy_table
from tests.scripts import shell

AWKWARD = [
    'a "b"',
    "nil",
    None,
    "TRUE",
    "1",
    "1.0",
    "=",
    ":",
    "?x",
    "$?",
    "(exit)",
    "a\nb",
    "back\\",
    "é;",
    "[i]",
    "<-",
]


def awkward_table():
    name = "\") (exit) '\n"
    return Table.of([Column.nominal(name, AWKWARD)], Column.nominal("class", [f"{v}" for v in AWKWARD[::-1]]))


TABLES = {
    "untidy": (untidy_table(3, rows=50), 25),
    "weather": (load_dataset("weather"), 14),
    "iris": (load_dataset("iris").take(slice(None, None, 3)), 45),
    "awkward text": (awkward_table(), len(AWKWARD)),
    "long rules": (table_of(list("ab" * 20), x=list(range(40))), 40),
    "one class": (table_of(list("aa"), x=[1, 2]), 2),
}
each_learner = pytest.mark.parametrize("learner", [ID3(), Prism(), OneR(2)], ids=["id3", "prism", "1r"])
each_table = pytest.mark.parametrize("name", TABLES)


@each_learner
@each_table
def test_in_clips(learner, name):
    table, training_rows = TABLES[name]
    verdict = against_clips(learner.fit(split(table, training_rows)[0]), table)
    assert verdict.agree, verdict.message


@each_learner
@each_table
def test_on_stock_experta(learner, name):
    table, training_rows = TABLES[name]
    model = learner.fit(split(table, training_rows)[0])
    table = table.take(slice(-20, None))
    module = {"__name__": "emitted"}
    exec(to_python(model), module)
    engine = module["Rules"]()
    assert type(engine).__bases__ == (experta.KnowledgeEngine,)
    engine.reset()
    for number, row in enumerate(rows_of(table)):
        engine.declare(*(module["Feature"](number, *pair) for pair in row.items()))
    engine.run()
    classes = sorted((f[0], f[1]) for f in engine.facts.values() if type(f).__name__ == "Class")
    fallen = sorted(f[0] for f in engine.facts.values() if type(f).__name__ == "Fallback")
    expected = model.predict(table)
    assert classes == list(enumerate(expected.values))
    assert fallen == [number for number, fell_back in enumerate(expected.fell_back) if fell_back]


@pytest.mark.parametrize(("name", "emit"), [("rules.clp", to_clips), ("rules.py", to_python)])
def test_one_facts_file_serves_both_programs(name, emit, tmp_path):
    (tmp_path / name).write_text(emit(ID3().fit(load_dataset("weather"))))
    shell.write(tmp_path, day_fct="(feature 1 outlook rainy) (feature 1 windy TRUE)")
    _, output, _ = shell.finish(shell.start(tmp_path, "run", name, "--facts", "day.fct", "--watch", "facts"))
    assert output.endswith("(class 1 no)\n")


def test_a_difference_from_clips_names_the_row(monkeypatch):
    table = load_dataset("weather")
    monkeypatch.setattr(verify, "to_clips", lambda model: to_clips(model).replace("overcast", "foggy"))
    verdict = against_clips(OneR().fit(table), table)
    assert not verdict.agree
    assert verdict.message.startswith("Row 3 is yes here, but yes (a fall-back)")


@pytest.mark.parametrize("metric", METRICS)
@pytest.mark.parametrize("table", [untidy_table(1, rows=20), load_dataset("slides"), awkward_table()])
def test_pairwise_knn_fires_as_its_twin(metric, table):
    training, test = split(table, len(table) - 3)
    verdict = against_clips(KNN(2, metric).fit(training), test)
    assert verdict.agree, verdict.message


def test_a_twin_with_another_distance_is_caught(monkeypatch):
    written = verify._distance_in_clips
    monkeypatch.setattr(
        verify, "_distance_in_clips", lambda metric: written(replace(metric, euclidean=False))
    )
    training, test = split(load_dataset("slides"), 6)
    assert not against_clips(KNN().fit(training), test).agree


def test_the_twin_cannot_check_weights():
    with pytest.raises(DefruleError, match="plain vote"):
        against_clips(KNN(weighted=True).fit(load_dataset("slides")), load_dataset("slides"))
