import gzip
import re
from pathlib import Path

import pytest

import defrule
from tests.engine.clips.both import ours, real, started

SECTIONS = dict(
    re.findall(r";;; (.*)\n((?:(?!;;;).*\n)*)", Path(__file__).with_name("programs.clp").read_text("utf-8"))
)
EXAMPLES = Path("/usr/share/doc/clips-common/examples")


@pytest.mark.parametrize("text", SECTIONS.values(), ids=SECTIONS)
def test_prints_what_clips_prints(text):
    expected = real(text)
    assert expected.output and not expected.complaint
    assert ours(text) == expected.output


@pytest.mark.skipif(not EXAMPLES.is_dir(), reason="needs the clips-common package")
@pytest.mark.parametrize(
    "names",
    [
        "mab",
        "zebra",
        "wordgame",
        "cam",
        "sudoku/sudoku sudoku/solve sudoku/output-simple sudoku/puzzles/grid2x2-p1",
    ],
)
def test_traces_the_examples_as_clips_does(names):
    paths = [next(EXAMPLES.glob(f"{name}.clp*")) for name in names.split()]
    texts = [
        (gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()) for path in paths
    ]
    text = b"\n".join([*texts, b"(watch rules)\n(watch facts)\n(reset)\n(run)"]).decode()
    assert ours(text) == real(text).output


def test_a_question_is_printed_before_its_answer_is_read():
    text = '(printout t "Name? " (read) " and " (readline) crlf)'
    assert ours(text, "Ann\nB C\n") == real(text, "Ann\nB C\n").output


def test_variables_last_from_one_command_to_the_next_as_at_the_prompt():
    assert ours('(bind ?x 4) (bind ?f (assert (a ?x))) (println ?f (eval "(+ ?x 1)"))') == "<Fact-1>5\n"
    with pytest.raises(defrule.DefruleError, match=r"1:30: \?x has no value"):
        ours("(bind ?x 4) (reset) (println ?x)")


def test_load_and_batch_take_other_files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("rules.clp").write_text("(deftemplate t (slot a))\n(defrule r (t (a ?a)) => (println ?a))\n")
    Path("go.bat").write_text("(assert (t (a 1)))\n(run)\n")
    text = '(clear)\n(load "rules.clp")\n(batch* "go.bat")\n(assert (t (a 2)))\n(run)'
    assert ours(text) == real(text).output == "%*\n1\n2\n"
    assert defrule.loads(text).drives_itself
    computed = "(load (str-cat rules .clp))\n(assert (t (a 3)))\n(run)"
    assert ours(computed) == real(computed).output == "%*\n3\n"


def test_try_and_with_open_file(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    text = """(deffunction half (?x) (div 1 ?x))
        (println (try (half 0) (print no) catch (print caught)) (try 1 catch (print no)))
        (println (with-open-file ("out.txt" f "w") (printout f hello)))
        (println (with-open-file ("no/such" f) (print no)))
        (with-open-file ("out.txt" f) (println (read f)))
        (println (close f))"""
    assert ours(text) == real(text).output


def test_initial_fact_is_there_for_programs_that_match_it():
    text = "(deffacts d (a)) (defrule start ?f <- (initial-fact) => (println ?f) (facts)) (reset) (run)"
    assert ours(text) == "<Fact-0>\nf-0     (initial-fact)\nf-1     (a)\nFor a total of 2 facts.\n"


def test_old_names_work_unless_the_program_takes_them():
    assert ours("(println (length (create$ a b)) (member b (create$ a b)) (nth 1 (create$ a)))") == "22a\n"
    assert (
        ours("(deffunction print (?x) (printout t <- ?x)) (deffunction length () 7) (print (length))")
        == "<-7"
    )


@pytest.mark.parametrize(
    ("text", "drives"),
    [
        ("(defrule r => (run))", False),
        ("(set-strategy breadth) (defrule r =>)", False),
        ("(defrule r =>) (reset)", True),
        ("(deffunction main () (run)) (main)", True),
        ("(deffunction main () (run))", False),
    ],
)
def test_knows_whether_a_program_drives_itself(text, drives):
    assert defrule.loads(text).drives_itself is drives


def test_reset_takes_the_commands_before_the_programs_own_reset(capsys):
    engine = defrule.loads("(set-strategy breadth) (defrule r => (println fired)) (reset) (run) (run)")()
    engine.reset()
    assert (engine.agenda.strategy, capsys.readouterr().out) == ("breadth", "")
    assert engine.run() == 1


def test_a_global_that_the_program_never_binds_can_still_be_bound_from_python():
    engine, _ = started("(defglobal ?*k* = 1) (deffunction g (?x) (+ ?x ?*k*)) (deffunction f (?x) (g ?x))")
    assert engine.evaluate("(f 1)") == 2
    assert engine.evaluate("(bind ?*k* 5) (f 1)") == 6


def test_files_may_repeat_a_deftemplate():
    part = "(deftemplate t (slot a))\n(defrule r{0} (t (a ?a)) => (println {0} ?a))\n"
    text = part.format(1) + part.format(2) + "(assert (t (a x)))\n(run)"
    assert ours(text) == real(text).output


def test_engines_of_one_program_share_nothing():
    first, _ = started("(defglobal ?*n* = 0) (deffunction up () (bind ?*n* (+ ?*n* 1)))")
    second = type(first)()
    first.evaluate("(up) (up) (assert (a)) (deffunction up () changed)")
    assert second.evaluate("(up)") == 1
    assert not second.memory.elements


@pytest.mark.parametrize("item", ["facts", "activations", "focus"])
def test_what_the_watch_shows_of_a_clear(item):
    exercise = "(defrule r (a) =>)\n(reset)\n(assert (a))\n"
    text = f"(watch {item})\n{exercise}(clear)\n{exercise}"
    assert ours(text) == real(text).output != ""


def test_rules_are_removed_in_order():
    text = "(defrule a (x) =>)\n(defrule b (x) =>)\n(assert (x))\n(watch activations)\n(undefrule *)"
    assert ours(text) == real(text).output != ""
