import pickle
from collections import Counter
from math import log2

import pytest

from defrule.facts.datasets import load_dataset
from defrule.model.errors import DefruleError
from defrule.rules.id3 import ID3
from tests.rules.tables import firings, holds, rows_of, table_of, texts, untidy_table

SLIDES = load_dataset("slides")


def test_slides_entropies_and_gains():
    first = ID3(explain=True).fit(SLIDES).working[0]
    assert first.heading == "all: 7 rows, entropy 0.985"
    # The slides subtract rounded entropies, and so print 0.6995 as 0.699.
    gains = {"size": 0.128, "color": 0.522, "shape": 0.699}
    assert {row[0]: row[-1] for row in first.rows} == pytest.approx(gains, abs=0.0006)
    assert "red 0.811 (4)" in first.rows[1][1]
    assert first.rows[first.chosen][0] == "shape"


def test_slides_tree():
    assert set(texts(ID3().fit(SLIDES).rules)) == {
        "shape = brick -> yes",
        "shape = sphere -> yes",
        "shape = wedge -> no",
        "shape = pillar and color = green -> yes",
        "shape = pillar and color = red -> no",
    }


def test_slides_tree_rooted_at_size():
    assert set(texts(ID3(root="size").fit(SLIDES).rules)) == {
        "size = medium -> yes",
        "size = small and shape = sphere -> yes",
        "size = small and shape = wedge -> no",
        "size = large and color = green -> yes",
        "size = large and color = red -> no",
    }


def test_the_rules_make_the_decisions():
    fired = Counter(firings(lambda observe: ID3().fit(SLIDES, observe)))
    assert (fired["choose"], fired["emit"], fired["eliminate"]) == (2, 5, 2)


@pytest.mark.parametrize("seed", range(3))
def test_every_candidate_is_asserted_and_choose_makes_every_split(seed):
    table = untidy_table(seed, rows=300)
    fired = Counter(firings(lambda observe: ID3().fit(table, observe)))
    model = ID3(explain=True).fit(table)
    assert fired["choose"] == sum(node.feature is not None for node in model.tree) > 50
    assert fired["eliminate"] == sum(len(step.rows) - 1 for step in model.working)


def test_a_forced_root_may_be_the_worst_feature():
    features = {f"good{n}": list("aabb") for n in range(9)}
    assert (
        ID3(root="poor").fit(table_of(list("xxyy"), **features, poor=list("abab"))).tree.features[0] == "poor"
    )


@pytest.mark.parametrize(("root", "message"), [("weight", "not one of the features"), ("same", "one value")])
def test_an_impossible_root_is_refused(root, message):
    with pytest.raises(DefruleError, match=message):
        ID3(root=root).fit(table_of(list("xy"), same=list("aa"), other=list("ab")))


def test_splits_without_gain_while_entropy_remains():
    table = table_of(list("nyyn"), a=list("0011"), b=list("0101"))
    assert ID3().fit(table).predict(table).values == list("nyyn")


def test_thresholds_lie_halfway_and_missing_has_a_branch():
    rules = ID3().fit(table_of(list("aabbc"), x=[0, 0.1, 0.2, 1, None])).rules
    assert texts(rules) == ["x <= 0.15 -> a", "x > 0.15 -> b", "x = ? -> c"]
    assert rules[0].tests[0].value == 0.15


def test_a_number_that_is_mostly_missing():
    table = table_of(list("ab" + "c" * 40), x=[1, 2] + [None] * 40)
    assert ID3().fit(table).predict(table).values == table.target.values()


def test_an_unseen_value_falls_back_on_the_last_node_reached():
    table = table_of(list("yyyynnyy"), a=list("ppppqqqq"), b=list("uuuuuuvw"))
    predictions = ID3().fit(table.take(slice(7))).predict(table.take(slice(6, 8)))
    assert (predictions.values, predictions.fell_back) == (["y", "n"], [False, True])


def test_a_tree_over_a_thousand_levels_deep():
    table = table_of(list("ab" * 520), x=list(range(1040)))
    model = pickle.loads(pickle.dumps(ID3().fit(table)))
    assert max(node.depth for node in model.tree) > 1000
    assert model.predict(table).values == table.target.values()


def entropy(labels):
    return -sum(n / len(labels) * log2(n / len(labels)) for n in Counter(labels).values())


def gain(labels, keys):
    parts = [[label for label, key in zip(labels, keys, strict=True) if key == each] for each in set(keys)]
    return entropy(labels) - sum(len(part) / len(labels) * entropy(part) for part in parts)


def best_gain(rows, labels):
    ways = []
    for name in rows[0]:
        values = [row[name] for row in rows]
        cuts = {value for value in values if isinstance(value, float)}
        ways += [[None if v is None else v <= cut for v in values] for cut in cuts] or [values]
    return max((gain(labels, keys) for keys in ways if len(set(keys)) > 1), default=None)


@pytest.mark.parametrize("seed", range(8))
def test_every_split_has_the_highest_gain_by_the_definition(seed):
    table = untidy_table(seed)
    tree = list(ID3().fit(table).tree)
    reaching = []
    for place, node in enumerate(tree):
        above = (
            zip(rows_of(table), table.target.values(), strict=True) if place == 0 else reaching[node.parent]
        )
        reaching.append([pair for pair in above if place == 0 or holds(*node.tests, pair[0])])
        rows, labels = zip(*reaching[place], strict=True)
        assert (node.covered, node.correct) == (len(rows), max(Counter(labels).values()))
        if node.feature is None:
            assert entropy(labels) == 0 or best_gain(rows, labels) is None
        else:
            tests = [child.tests[0] for child in tree if child.parent == place]
            keys = [tuple(holds(test, row) for test in tests) for row in rows]
            assert gain(labels, keys) == pytest.approx(best_gain(rows, labels), abs=1e-9)
