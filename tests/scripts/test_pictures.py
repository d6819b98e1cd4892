from itertools import combinations
from pathlib import Path

import numpy as np
import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg
from sklearn.metrics import confusion_matrix

from defrule.facts.datasets import load_dataset
from defrule.facts.reading import read_table
from defrule.facts.table import Column, Table
from defrule.rules.evaluation.boundary import find_boundary
from defrule.rules.id3 import ID3
from defrule.rules.neighbours.learner import KNN
from defrule.rules.one_r import OneR
from defrule.rules.prism import Prism
from defrule.rules.scores import score
from defrule.scripts.learning import plots, tree_plot
from defrule.scripts.learning.confusion import by_class
from defrule.scripts.text import width_of

WEKA_EXAMPLES = Path("/usr/share/doc/weka/examples")


def words(figure):
    return [text.get_text() for text in figure.axes[0].texts]


@pytest.mark.parametrize(
    ("learner", "name"), [(ID3(), "vote"), (ID3(), "diabetes"), (ID3(), "iris"), (OneR(), "glass")]
)
def test_a_tree_fits_a_screen_and_no_words_touch(learner, name):
    figure = tree_plot.tree(learner.fit(read_table(WEKA_EXAMPLES / f"{name}.arff")).tree)
    renderer = FigureCanvasAgg(figure).get_renderer()
    places = [text.get_window_extent(renderer) for text in figure.axes[0].texts]
    assert max(figure.get_size_inches()) <= 16
    assert not any(one.overlaps(other) for one, other in combinations(places, 2))


def test_the_vote_tree_is_drawn_whole_and_a_larger_one_says_that_it_is_cut():
    vote, credit = (ID3().fit(read_table(WEKA_EXAMPLES / f"{name}.arff")) for name in ("vote", "credit-g"))
    assert sum("/" in text for text in words(tree_plot.tree(vote.tree))) == len(vote.rules)
    assert "goes on" in tree_plot.tree(credit.tree).texts[0].get_text()


def test_an_interval_shows_both_its_ends():
    drawn = words(tree_plot.tree(OneR().fit(load_dataset("iris")).tree))
    assert [text for text in drawn if text[0] in "<>"] == ["<= 0.8", "> 0.8 and <= 1.75", "> 1.75"]


def test_a_boundary_is_over_the_features_that_tell_most():
    found = find_boundary(Prism(), load_dataset("contact-lenses"))
    assert found.table.names == ("astigmatism", "tear-prod-rate")
    assert len(np.unique(found.predicted)) == 3


def test_a_missing_level_has_a_cell_of_its_own():
    table = read_table(WEKA_EXAMPLES / "vote.arff")
    axes = plots.boundary(Prism(), table, None).axes[0]
    assert [label.get_text() for label in axes.get_xticklabels()] == ["?", "n", "y"]
    assert len(axes.collections[-1].get_offsets()) == 435


@pytest.mark.parametrize(("name", "far"), [("iris", 30.0), ("weather", "unheard of")])
def test_every_row_and_a_far_query_are_inside_the_picture(name, far):
    table = load_dataset(name)
    query = Table.of(
        Column.numeric(each.name, [far]) if each.is_numeric else Column.nominal(each.name, [far], each.levels)
        for each in table.features
    )
    asked = query, KNN().fit(table).predict(query, neighbours=True)
    axes = plots.boundary(KNN(), table, None, asked).axes[0]
    rows, stars = (each.get_offsets() for each in axes.collections[-2:])
    assert (len(rows), len(stars)) == (len(table), 1)
    assert all(axes.viewLim.fully_contains(*point) for point in [*rows, *stars])
    assert sum(line.get_marker() == "o" for line in axes.lines) == 3


@pytest.mark.parametrize(("rows", "width"), [(700, 80), (50_000, 80), (700, 50)])
def test_nineteen_classes_fit_the_terminal_with_every_count(rows, width):
    random, labels = np.random.default_rng(0), [f"葉の病気 number {n}" for n in range(19)]
    actual, predicted = random.choice(labels, (2, rows)).tolist()
    lines = list(by_class(score(Column.nominal("class", actual, labels), predicted), width))
    assert max(map(width_of, lines)) <= width
    counts = [[] for _ in labels]
    for number, _, rest in (line.partition("|") for line in lines if "|" in line):
        if number.strip():
            counts[int(number) - 1] += map(int, rest.split("葉")[0].replace(".", "0").split())
    assert counts == confusion_matrix(actual, predicted, labels=labels).tolist()
    assert all(label in line for label, line in zip(labels, lines[-19:], strict=True))
