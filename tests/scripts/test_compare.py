import json
import re

import pytest
from click.testing import CliRunner

from defrule.rules.builtin import KNN_TWIN
from defrule.scripts import compare, translate
from tests.slides.record import given_facts

ITEMS = "(item 1 small red brick yes) (item 2 large red wedge no) (item 3 large blue wedge no) (predict 3)"


def invoke(module, *arguments, typed=""):
    return CliRunner().invoke(module.command, list(map(str, arguments)), input=typed, catch_exceptions=False)


@pytest.fixture
def items(tmp_path):
    (tmp_path / "items.fct").write_text(ITEMS)
    return tmp_path / "items.fct"


def test_a_built_in_agrees_with_its_twin_in_one_line(items):
    result = invoke(compare, "slides-knn", "--facts", items)
    assert result.exit_code == 0
    assert re.fullmatch(
        r"slides-knn and CLIPS agree on \d+ firings \(defrule .+s, CLIPS .+s\)\n", result.stdout
    )


def test_a_changed_test_is_pointed_at(items, tmp_path):
    (tmp_path / "changed.clp").write_text(KNN_TWIN.read_text().replace("(>= ", "(<= "))
    result = invoke(compare, "slides-knn", "--facts", items, "--against", tmp_path / "changed.clp", "--json")
    report = json.loads(result.stdout)
    assert (result.exit_code, report["agree"], report["divergence"]["ours"]["rule"]) == (1, False, "demote")


def test_rules_that_only_print_the_prediction_agree_as_the_slides_do(tmp_path):
    rules, facts = tmp_path / "printing.clp", tmp_path / "predict-6.fct"
    rules.write_text(KNN_TWIN.read_text().replace("(assert (prediction ?unknown ?label))", ""))
    facts.write_text("\n".join(given_facts("predict-6")))
    result = invoke(compare, "slides-knn", "--facts", facts, "--against", rules)
    assert "agree on 26 firings" in result.stdout
    assert "(prediction 6 no)" in result.stderr


def test_a_translated_script_agrees_on_typed_input(tmp_path):
    original, port = tmp_path / "ask.clp", tmp_path / "ask.py"
    original.write_text('(defrule ask => (printout t "Age? " (+ 1 (read)) crlf)) (reset) (run)')
    port.write_text(invoke(translate, original).stdout)
    assert invoke(compare, port, "--against", original, typed="41\n").exit_code == 0
    assert invoke(translate, original, "--to", "clips").stdout.endswith("\n(reset)\n(run)\n")
