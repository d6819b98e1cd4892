"""A printed program fires as its original does in real CLIPS."""

from pathlib import Path

import clips
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import defrule
from defrule.clips.code import Actions
from defrule.facts.course import Class, Feature
from defrule.inspection.compare import ClipsFailure, Text
from defrule.model import expressions as nodes
from defrule.model.rules import Literal, Pattern, RuleDef, Slot, Term, Variable
from defrule.printing import Unprintable, to_clips, to_python
from tests.engine.order import programs

SHOP = (Path(__file__).with_name("released") / "shop.clp").read_text("utf-8")
MODULES = """
(defmodule MAIN (export deftemplate ?ALL) (export deffunction odd))
(deffunction odd (?n))
(deffunction even (?n) (or (= ?n 0) (odd (- ?n 1))))
(deffunction odd (?n) (and (> ?n 0) (even (- ?n 1))))
(deftemplate n (slot v (range 0 ?VARIABLE)) (slot tag (default-dynamic (gensym*))))
(deffacts numbers (n (v 3)) (n (v 4)))
(defmodule SIDE (import MAIN ?ALL))
(defglobal SIDE ?*high* = 7)
(defrule SIDE::pick (declare (salience ?*high*) (auto-focus TRUE))
  (logical (n (v ?v&:(odd ?v)&~=(+ 2 2))))
  (forall (n (v ?w)) (test (>= ?w ?v)))
  (or (exists (n (v 4))) (not (and (n (v 5)) (n (v 6)))))
  =>
  (do-for-all-facts ((?f n)) (> ?f:v ?v) (printout t ?f:tag crlf)))
"""


def saved(tmp_path, name, text):
    (tmp_path / name).write_text(text, encoding="utf-8")
    return tmp_path / name


@pytest.mark.parametrize("original", [SHOP, MODULES], ids=["shop", "modules"])
def test_clips_as_clips(tmp_path, original):
    printed = to_clips(defrule.loads(original))
    assert defrule.assert_same_as_clips(saved(tmp_path, "printed.clp", printed), Text(original)).firings > 1
    defrule.assert_same_as_clips(saved(tmp_path, "original.clp", original), Text(printed))


def test_clips_as_python(tmp_path):
    port = saved(tmp_path, "port.py", to_python(defrule.loads(SHOP)))
    assert defrule.assert_same_as_clips(port, Text(SHOP)).firings == 5


@pytest.mark.parametrize("seed", range(15))
def test_random_programs_as_clips(tmp_path, seed):
    program = programs.random_program(seed, clips_only=True)
    commands = "\n".join(["(reset)", *program.commands, "(run 60)"])
    original = saved(tmp_path, "original.clp", program.constructs + commands)
    try:
        defrule.assert_same_as_clips(original, Text(to_clips(defrule.loads(program.constructs)) + commands))
    except ClipsFailure:  # some nested negations crash CLIPS itself; then so must the original
        with pytest.raises(ClipsFailure, match="crashed"):
            defrule.compare(original)


def labelling(value):
    terms = (Term((Variable("id"),)), Term((Literal(value),)), Term((Literal(value),)))
    conclusion = nodes.Assert(Class, (nodes.Fields(None, (nodes.Variable("id"), nodes.Constant(value))),))
    return RuleDef("label", (Pattern(Feature, (Slot(None, terms),)),), Actions((conclusion,)))


ODD = [
    "=",
    ":",
    "=>",
    "<-",
    "",
    "?x",
    "$?",
    "1",
    "1e3",
    "[a]",
    '")) (exit',
    "\\",
    "a\nb",
    "';x",
    "TRUE",
    "a::b",
]


@settings(max_examples=150, derandomize=True, deadline=None, database=None)
@given(st.sampled_from(ODD) | st.text(max_size=4) | st.floats(allow_nan=False))
def test_odd_values_stay_values(value):
    module = {}
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("collections.Mapping", None, raising=False)
        exec(to_python([labelling(value)], f"coding: {value}\n{value}").encode(), module)
    engine = module["Rules"]()
    engine.reset()
    engine.declare(module["Feature"](1, value, value))
    engine.run()
    assert engine.facts[2][1] == value

    if "\0" in str(value) or "\b" in str(value):
        with pytest.raises(Unprintable, match="label"):
            to_clips([labelling(value)])
        return
    environment = clips.Environment()
    environment.build(to_clips([labelling(value)], f"{value}"))
    field = defrule.values.from_python(value)
    field = clips.Symbol(field) if type(field) is str else value
    environment.define_function(lambda: field, "given")
    environment.eval("(assert (feature 1 (given) (given)))")
    environment.run()
    assert [fact[1] for fact in environment.find_template("class").facts()] == [value]
