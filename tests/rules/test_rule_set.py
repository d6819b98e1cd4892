"""What holds for all three learners of rules."""

from concurrent.futures import ThreadPoolExecutor
from fractions import Fraction

import pytest

from defrule.facts.table import Column, Table
from defrule.model.errors import DefruleError
from defrule.rules.evaluation import cross_validate
from defrule.rules.id3 import ID3
from defrule.rules.one_r import OneR
from defrule.rules.prism import Prism
from tests.rules.tables import firings, holds, rows_of, split, table_of, untidy_table

pytestmark = pytest.mark.parametrize("learner", [ID3(), Prism(), OneR(bucket=2)], ids=["id3", "prism", "1r"])


def by_reading_the_rules(model, row):
    def matching(rules):
        return [rule for rule in rules if all(holds(test, row) for test in rule.tests)]

    if rules := matching(model.rules):
        return max(rules, key=lambda rule: (Fraction(rule.correct, rule.covered), rule.covered)).label, False
    return matching(model.fallbacks)[0].label, True


@pytest.mark.parametrize("seed", range(4))
def test_each_row_gets_the_prediction_that_the_rules_say(learner, seed):
    table = untidy_table(seed, rows=120)
    model = learner.fit(split(table, 50)[0])
    expected = [by_reading_the_rules(model, row) for row in rows_of(table)]
    predictions = model.predict(table)
    assert list(zip(predictions.values, predictions.fell_back, strict=True)) == expected


@pytest.mark.parametrize("rows", [slice(60, 61), slice(60, 65), slice(60, None)])
def test_leaving_out_rules_that_cannot_fire_changes_no_firing(learner, rows, monkeypatch):
    table = untidy_table(7, rows=90)
    model, runs = learner.fit(table.take(slice(60))), []
    for few in 0, 1000:
        monkeypatch.setattr("defrule.rules.models.rule_set.FEW_RULES", few)
        fired = firings(lambda observe: model.predict(table.take(rows), observe))
        runs.append((fired, model.predict(table.take(rows))))
    assert runs[0] == runs[1]


def test_rows_may_come_in_batches(learner, monkeypatch):
    training, test = split(untidy_table(8, rows=120), 60)
    model = learner.fit(training)
    at_once = model.predict(test)
    monkeypatch.setattr("defrule.rules.models.rule_set.BATCH", 9)
    monkeypatch.setattr("defrule.rules.models.rule_set.ROWS_AT_ONCE", 7)
    assert model.predict(test) == at_once


def test_in_folds_too_the_learned_rules_predict(learner):
    table = Table.of([Column.nominal("x", "ppppqqqq")], Column.nominal("class", "aaaabbbb"))
    fired = firings(lambda observe: cross_validate(learner, table, 2, observe=observe))
    assert sorted(name for name in fired if name.startswith("rule-")) == ["rule-1"] * 2 + ["rule-2"] * 2


def test_a_repeated_row_counts_each_time(learner):
    table = untidy_table(2, rows=600).select(["size", "flag"])
    rows = list(zip(rows_of(table), table.target.values(), strict=True))
    for rule in learner.fit(table).rules:
        labels = [label for row, label in rows if all(holds(test, row) for test in rule.tests)]
        assert (rule.covered, rule.correct) == (len(labels), labels.count(rule.label))


@pytest.mark.parametrize("seed", range(3))
def test_watching_changes_no_rule(learner, seed):
    table = untidy_table(seed, rows=200)
    watched, unwatched = learner.fit(table, observe=lambda engine: None), learner.fit(table)
    assert (watched.rules, watched.fallbacks) == (unwatched.rules, unwatched.fallbacks)


def test_a_value_is_known_by_its_name(learner):
    predictions = learner.fit(table_of(list("aab"), x=list("ppq"))).predict(
        table_of(list("aaa"), x=list("qrp"))
    )
    assert (predictions.values, predictions.fell_back) == (list("baa"), [False, True, False])


def test_threads_do_not_share_an_engine(learner):
    tables = [untidy_table(seed, rows=150) for seed in range(6)]
    with ThreadPoolExecutor(3) as pool:
        together = [model.rules for model in pool.map(learner.fit, tables)]
    assert together == [learner.fit(table).rules for table in tables]


def test_training_accuracy_is_that_of_predicting(learner):
    table = untidy_table(1, rows=200)
    model = learner.fit(table)
    right = sum(map(str.__eq__, model.predict(table).values, table.target.values()))
    assert model.training_accuracy(table) == right / 200 < 1


@pytest.mark.parametrize("values", [[1, 2, 3], [5, 5, 5], [None] * 3, list("ppp"), [1, None, 1]])
@pytest.mark.parametrize("classes", ["aaa", "aba"])
def test_tables_with_little_to_learn(learner, values, classes):
    table = table_of(list(classes), x=values)
    model = learner.fit(table)
    predictions = model.predict(table)
    assert predictions.values[0] == "a"
    assert not any(predictions.fell_back)
    assert model.predict(table.take(slice(0))).values == []


def test_neighbouring_and_extreme_numbers_are_parted(learner):
    numbers = [-1.7e308, -1.7e308, 1.0, 1.0, 1.0000000000000002, 1.0000000000000002, 1.7e308, 1.7e308]
    table = table_of(list("aabbaabb"), x=numbers)
    assert learner.fit(table).predict(table).values == list("aabbaabb")


@pytest.mark.parametrize(
    ("table", "message"),
    [
        (table_of([1, 2], x=[1, 2]), "numeric"),
        (table_of(["a", None], x=[1, 2]), "row 2 has no class"),
        (table_of(["a"], x=[1]).take(slice(0)), "no rows"),
        (Table.of([Column.numeric("x", [1])]), "no rows"),
        (table_of([f"c{n}" for n in range(1001)], x=[0] * 1001), "1,001 classes"),
        (table_of([f"c{n}" for n in range(1000)] * 51, x=[0] * 51_000), "classes times rows"),
    ],
)
def test_what_cannot_be_learned_is_refused(learner, table, message):
    with pytest.raises(DefruleError, match=message):
        learner.fit(table)
