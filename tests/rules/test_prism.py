from collections import Counter
from dataclasses import replace
from fractions import Fraction

import numpy as np
import pytest

from defrule.facts.datasets import load_dataset
from defrule.model.errors import DefruleError
from defrule.rules.counting.examples import Examples
from defrule.rules.learner import FeatureTest
from defrule.rules.prism import Prism
from tests.rules.tables import firings, holds, rows_of, table_of, texts, untidy_table

LENSES = load_dataset("contact-lenses")


def test_the_notes_first_rule_for_hard_lenses():
    steps = [step for step in Prism(explain=True).fit(LENSES).working if step.heading.endswith("then hard")][
        :3
    ]
    assert [step.rows[step.chosen][:2] for step in steps] == [
        ("astigmatism = yes", "4/12"),
        ("tear-prod-rate = normal", "4/6"),
        ("spectacle-prescrip = myope", "3/3"),
    ]
    assert ("tear-prod-rate = normal", "4/12") in [row[:2] for row in steps[0].rows]
    assert ("age = young", "2/2") in [row[:2] for row in steps[2].rows]


def test_contact_lenses_take_nine_rules():
    model = Prism().fit(LENSES)
    assert Counter(rule.label for rule in model.rules) == {"soft": 3, "hard": 2, "none": 4}
    assert model.predict(LENSES).values == LENSES.target.values()


def test_the_rules_make_the_decisions():
    fired = Counter(firings(lambda observe: Prism().fit(LENSES, observe)))
    assert (fired["emit"], fired["refine"], fired["next_class"]) == (9, 26, 3)


def test_every_candidate_is_asserted_and_refine_adds_every_test():
    table = untidy_table(0, rows=150).select(["color", "flag"])
    fired = Counter(firings(lambda observe: Prism().fit(table, observe)))
    model = Prism(explain=True).fit(table)
    assert fired["refine"] == sum(len(rule.tests) for rule in model.rules)
    assert len(model.working[0].rows) == 6 + 2
    candidates = sum(len(step.rows) for step in model.working)
    assert fired["discard"] + fired["eliminate"] + fired["promote"] == candidates


def test_tied_candidates_meet_the_best_only_once():
    table = table_of(list("ab" * 20), x=[f"v{n}" for n in range(40)])
    fired = Counter(firings(lambda observe: Prism().fit(table, observe)))
    assert fired["promote"] == fired["refine"] == 40


def test_one_class_gets_the_rules_that_it_has_among_all():
    model = Prism(only="hard").fit(LENSES)
    assert model.rules == tuple(rule for rule in Prism().fit(LENSES).rules if rule.label == "hard")
    assert Counter(model.predict(LENSES).values) == {"hard": 4, "none": 20}
    assert Prism(only="none").fit(LENSES).fallbacks[0].label == "soft"
    with pytest.raises(DefruleError, match="firm is not one of the classes: soft, hard, none"):
        Prism(only="firm").fit(LENSES)


def test_numeric_tests():
    rules = Prism().fit(table_of(list("aabba"), x1=[1, 1.5, 2.5, 3, 5])).rules
    assert texts(rules) == ["x1 <= 2 -> a", "x1 > 4 -> a", "x1 > 2 and x1 <= 4 -> b"]


def test_contradictory_rows_go_to_the_more_precise_rule():
    table = table_of(list("abbc"), x=list("pppq"))
    model = Prism().fit(table)
    assert model.predict(table).values == list("bbbc")
    assert model.training_accuracy(table) == 0.75


def options(rows):
    for name in rows[0]:
        values = {row[name] for row in rows}
        for value in values:
            ops = ("<=", ">") if isinstance(value, float) else ("=",)
            yield from (FeatureTest(name, op, value) for op in ops)


def merit(test, pairs, label):
    labels = [each for row, each in pairs if holds(test, row)]
    if not labels or (test.op != "=" and len(labels) == len(pairs)):
        return -1, 0
    return Fraction(labels.count(label), len(labels)), len(labels)


@pytest.mark.parametrize("seed", range(4))
def test_every_rule_is_grown_greedily_by_the_definition(seed):
    table = untidy_table(seed, rows=40)
    model = Prism(explain=True).fit(table)
    assert model.rules == Prism().fit(table).rules
    everything = list(zip(rows_of(table), table.target.values(), strict=True))
    done = set()
    for number, rule in enumerate(model.rules, 1):
        pairs = [pair for n, pair in enumerate(everything) if pair[1] != rule.label or n not in done]
        used = set()
        for step in (step for step in model.working if step.heading.startswith(f"rule {number}:")):
            feature, op, value = step.rows[step.chosen][0].split()
            test = FeatureTest(feature, op, None if value == "?" else value if op == "=" else float(value))
            rivals = set(options([row for row, _ in pairs])) - used
            used.add(test)
            assert merit(test, pairs, rule.label) == max(merit(rival, pairs, rule.label) for rival in rivals)
            pairs = [pair for pair in pairs if holds(test, pair[0])]
        matched = [n for n, (row, _) in enumerate(everything) if all(holds(test, row) for test in rule.tests)]
        right = {n for n in matched if everything[n][1] == rule.label}
        assert (rule.covered, rule.correct) == (len(matched), len(right))
        done |= right
    assert len(done) == len(table)


@pytest.mark.parametrize("seed", range(4))
def test_a_number_offers_its_best_threshold_in_each_direction(seed):
    table = untidy_table(seed, rows=80)
    pairs = list(zip(rows_of(table), table.target.values(), strict=True))
    first, label = Prism(explain=True).fit(table).working[0], table.target.levels[0]
    offered = {tuple(test.split()[:2]): counts for test, counts, _ in first.rows if " = " not in test}
    assert len(offered) == 4
    for (feature, op), counts in offered.items():
        known = sorted({row[feature] for row, _ in pairs} - {None})
        cuts = (FeatureTest(feature, op, value) for value in known)
        ratio, t = max(merit(cut, pairs, label) for cut in cuts)
        assert counts == f"{ratio * t}/{t}"


def test_counts_that_are_kept_between_rules_stay_right(monkeypatch):
    table = untidy_table(1, rows=300).select(["color", "flag"])
    more = [untidy_table(seed, rows=300).feature("color") for seed in (2, 3)]
    table = replace(table, features=(*table.features, *(replace(c, name=str(n)) for n, c in enumerate(more))))
    counted_afresh = Prism(explain=True).fit(table).rules
    monkeypatch.setattr("defrule.rules.counting.selection.WORTH_KEEPING", 0)
    assert Prism().fit(table).rules == counted_afresh


@pytest.mark.parametrize("seed", range(6))
def test_counting_numbers_in_blocks_changes_no_candidate(seed, monkeypatch):
    random = np.random.default_rng(seed)
    numbers = random.normal(size=(2, 150)).round(1 + seed % 2)
    classes = np.where(numbers[0] + random.normal(size=150) * seed / 4 > 0, "a", "b").tolist()
    numbers[random.random(numbers.shape) < 0.1] = np.nan
    table = table_of(classes, x=numbers[0], color=list("rgb" * 50), y=numbers[1])
    by_value = Prism(explain=True).fit(table).working
    for name in "blocks.FEWEST_NUMBERS", "selection.FEW_ROWS", "selection.WORTH_KEEPING":
        monkeypatch.setattr(f"defrule.rules.counting.{name}", 4)
    monkeypatch.setattr("defrule.rules.counting.selection.MOST_KEPT", 8)
    assert Prism(explain=True).fit(table).working == by_value


@pytest.mark.parametrize("seed", range(6))
def test_repeated_rows_change_no_rule(seed, monkeypatch):
    random = np.random.default_rng(seed)
    classes, *columns = np.array(["p", "q", "r", None])[random.integers(4, size=(3 + seed % 3, 300))].tolist()
    table = table_of([label or "p" for label in classes], **{f"f{n}": each for n, each in enumerate(columns)})
    monkeypatch.setattr("defrule.rules.counting.selection.WORTH_KEEPING", 10)
    quickly = Prism().fit(table).rules
    monkeypatch.setattr(Examples, "distinct", lambda self: self)
    assert quickly == Prism(explain=True).fit(table).rules


def test_a_rule_may_test_more_features_than_the_engine_allows_conditions():
    table = table_of(list("xyy"), **{f"f{n}": list("aaa") for n in range(220)})
    predictions = Prism().fit(table).predict(table)
    assert (predictions.values, predictions.fell_back) == (list("yyy"), [False] * 3)
