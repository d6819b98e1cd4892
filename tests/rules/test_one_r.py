from collections import Counter

import pytest

from defrule.facts.datasets import load_dataset
from defrule.model.errors import DefruleError
from defrule.rules.one_r import OneR
from tests.rules.tables import firings, table_of, texts


@pytest.mark.parametrize(
    ("name", "bucket", "feature", "cuts", "right"),
    [
        ("weather", 6, "outlook", set(), 10),
        ("weather-numeric", 3, "humidity", {82.5, 95.5}, 11),
        ("iris", 6, "petalwidth", {0.8, 1.75}, 144),
        ("contact-lenses", 6, "tear-prod-rate", set(), 17),
    ],
)
def test_the_notes_figures(name, bucket, feature, cuts, right):
    table = load_dataset(name)
    model = OneR(bucket).fit(table)
    tests = [test for rule in model.rules for test in rule.tests]
    assert {test.feature for test in tests} == {feature}
    assert {test.value for test in tests if test.op != "="} == cuts
    assert sum(map(str.__eq__, model.predict(table).values, table.target.values())) == right
    assert model.training_accuracy(table) == right / len(table)


def test_the_working_gives_errors_per_feature():
    last = OneR(explain=True).fit(load_dataset("weather")).working[-1]
    assert last.rows == (
        ("outlook", "4/14"),
        ("temperature", "5/14"),
        ("humidity", "4/14"),
        ("windy", "5/14"),
    )
    assert last.chosen == 0


def test_the_rules_make_the_decisions():
    fired = Counter(firings(lambda observe: OneR().fit(load_dataset("weather"), observe)))
    assert fired == {"score": 4, "eliminate": 3, "choose": 1, "emit": 3}


def test_missing_is_a_value_of_its_own():
    rules = OneR(bucket=2).fit(table_of(list("aabbc"), x=[1, 2, 3, 4, None])).rules
    assert texts(rules) == ["x <= 2.5 -> a", "x > 2.5 -> b", "x = ? -> c"]


def test_equal_numbers_are_never_parted():
    rules = OneR(bucket=1).fit(table_of(list("aabbb"), x=[1, 1, 1, 2, 2])).rules
    assert texts(rules) == ["x <= 1.5 -> a", "x > 1.5 -> b"]


def test_a_bucket_below_one_is_refused():
    with pytest.raises(DefruleError, match="at least 1"):
        OneR(bucket=0).fit(load_dataset("iris"))
