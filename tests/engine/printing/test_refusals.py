import pytest

import defrule
from defrule import AS, MATCH, NOT, DefFacts, Fact, KnowledgeEngine, L, Rule, W
from defrule.printing import Unprintable, condition_text, to_clips, to_python
from defrule.programs.translation import translate_files
from defrule.python.engine import runtime_of


class TrafficLight(Fact):
    pass


class Coded(KnowledgeEngine):
    @Rule(
        AS.light << TrafficLight(MATCH.n, W(), colour=L("red") | L("dark red")),
        NOT(Fact(~MATCH.n), Fact(None)),
    )
    def wait(self):
        pass


@pytest.mark.parametrize(
    ("program", "message"),
    [
        ('(defrule shout => (format t "%c" a))', "1:19: cannot print the defrule shout as Python: .* format"),
        ("(defrule find (list $? ?x $?) =>)", "defrule find .* inside a multifield"),
        ("(defmodule M) (defrule M::r =>)", "defmodule M .* no modules"),
        ("(deftemplate t) (deffunction f () (any-factp ((?f t)) TRUE))", "deffunction f .* any-factp"),
        ("(deffunction f () (assert (a))) (defrule r (b) (test (f)) =>)", "defrule r .* change facts"),
    ],
)
def test_what_python_cannot_say_is_named(program, message):
    with pytest.raises(Unprintable, match=message):
        to_python(defrule.loads(program))


@pytest.mark.parametrize("printer", [to_clips, to_python])
def test_python_code_is_named(printer):
    class Seeded(KnowledgeEngine):
        @DefFacts()
        def seeds(self):
            yield Fact(1)

    with pytest.raises(Unprintable, match="rule wait: its action is Python code"):
        printer(Coded)
    with pytest.raises(Unprintable, match="DefFacts seeds"):
        printer(Seeded)


def test_the_command_that_is_in_the_way_is_named(tmp_path):
    (tmp_path / "a.clp").write_text("(reset) (assert (a)) (run)")
    with pytest.raises(Unprintable, match="the command assert"):
        translate_files([str(tmp_path / "a.clp")], "python")


def test_a_command_is_not_dropped_in_silence(tmp_path):
    (tmp_path / "a.clp").write_text("(defrule r =>) (reset) (assert (a)) (run)")
    with pytest.raises(Unprintable, match="cannot translate the command"):
        translate_files([str(tmp_path / "a.clp")], "python")


def test_what_stock_experta_gets_wrong_needs_defrule():
    text = to_python(defrule.loads("(defrule r (a ?x) (exists (b ?x)) =>)"))
    assert "cannot do EXISTS" in text and "from experta" not in text


def test_the_conditions_of_a_python_rule_can_still_be_shown():
    (rule,) = runtime_of(Coded()).rules.values()
    assert list(map(condition_text, rule.conditions)) == [
        '?light <- (traffic-light ?n ? (colour red|"dark red"))',
        "(not (and (fact ~?n) (fact nil)))",
    ]
