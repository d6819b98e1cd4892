"""CLIPS's prompt, and CLIPS code in the debugger."""

# ruff: noqa: F811
import random
import re
import signal
from pathlib import Path

import pytest
from click.testing import CliRunner
from prompt_toolkit.application import create_app_session
from prompt_toolkit.input import create_pipe_input
from prompt_toolkit.output import DummyOutput

import defrule.rules
from defrule.clips.reader import read
from defrule.inspection.debugging.debugger import Debugger
from defrule.scripts.main import commands
from defrule.scripts.stepper.editor import Editor
from tests.engine.clips.both import real
from tests.scripts.debugging import debug  # noqa: F401
from tests.scripts.shell import finish, start, write

COUNT = """(defglobal ?*total* = 0)
(deffacts start (count 0))
(defrule up ?c <- (count ?n&:(< ?n 5))
  => (retract ?c) (bind ?*total* (+ ?*total* ?n)) (println "at " ?n) (assert (count (+ ?n 1))))
"""
ITEMS = """(deffacts items (item 1 medium blue brick yes) (item 2 small red sphere yes)
  (item 3 large green pillar yes) (item 4 large green sphere yes) (item 5 small red wedge no)
  (item 6 large red wedge no) (item 7 large red pillar no) (predict 6))"""


@pytest.fixture
def shell(tmp_path, monkeypatch):
    """Gives the answer to each command, without the echo."""
    monkeypatch.chdir(tmp_path)
    write(tmp_path, count_clp=COUNT)

    def type_in(typed, *arguments, status=0):
        result = CliRunner().invoke(commands, ["shell", *arguments], "\n".join(typed), catch_exceptions=False)
        assert result.exit_code == status
        turns = re.split(r"(?m)^CLIPS(?: \[.*?\])?> ", result.output)[1:]
        return [turn.removeprefix(f"{line}\n") for line, turn in zip(typed, turns, strict=False)]

    return type_in


def test_the_slides_knn_typed_and_stepped_shows_what_clips_shows(shell):
    program = Path(defrule.rules.__file__).with_name("knn.clp").read_text(encoding="utf-8") + ITEMS
    typed = [*(form.text for form in read(program)), "(watch rules)", "(watch facts)", "(reset)"]
    typed += [*["(agenda)", "(run 1)"] * 40, "(facts)"]
    shown = "".join(shell(typed))
    assert shown == real("\n".join(typed)).output
    assert "predict: " in shown


def test_values_are_echoed(shell):
    echoes = {
        "(+ 1 2.0)": "3.0\n",
        '(str-cat "a" 1)': '"a1"\n',
        '(create$ a "b")': '(a "b")\n',
        "(assert (a))": "<Fact-1>\n",
        "(bind ?x\n  ; )\n  [i])": "[i]\n",
        "?x": "[i]\n",
        "red": "red\n",
        '"two\nlines"': '"two\nlines"\n',
        "(println 1) (> 1 2)": "1\nFALSE\n",
        "(defrule r =>)": "",
        "": "",
    }
    assert shell([*echoes, "1"]) == [*echoes.values(), "1\n"]


@pytest.mark.parametrize(
    ("slip", "phrase"),
    [
        ("(/ 1 0)", "divide by zero"),
        ("(defrule up (a) => ?x)", "?x has no value"),
        ("(count 1)", "write (assert (count 1))"),
        (")", "closes nothing"),
        ("&", "expected a constant"),
        ("why nothing", "usage: why"),
        ("(deftemplate count (slot n))", "ordered facts"),
        ("(defglobal ?*total* = (/ 1 0))", "divide by zero"),
        ("(" * 1001 + ")" * 1001, "nested more than"),
    ],
    ids=lambda value: value[:20],
)
def test_an_error_costs_only_its_command(shell, slip, phrase):
    answers = shell(["(reset)", "(run 2)", slip, "(run)", "?*total*"], "count.clp")
    assert phrase in answers[2]
    assert answers[3:] == ["at 2\nat 3\nat 4\n", "10\n"]


def test_an_unfinished_command_at_the_end_is_reported(shell):
    assert "bracket is missing" in shell(["(defrule r\n  (a)"])[0]


def test_questions_are_answered_by_the_next_line_and_exit_gives_its_status(shell):
    assert shell(["(+ 1 (read))\n41", "(exit 3)", "(println late)"], status=3) == ["42\n", ""]


def test_back_undoes_and_the_session_goes_on_as_clips_would_from_there(shell):
    chance = random.Random(1)
    for _ in range(15):
        kept = ["(watch rules)", "(reset)"]
        typed = [*kept]
        for number in range(8):
            command = chance.choice(["(run 1)", f"(progn (assert (count -{number + 1})) (void))"])
            typed += [command, *chance.choice([[], ["(run 1)", "back"], ["(reset)", "(run 2)", "back 3"]])]
            kept.append(command)
            if kept.count("(run 1)") == 3:  # so that there is always a rule left to fire
                break
        looks = ["(facts)", "(agenda)", "(println ?*total*)"]
        before = real(COUNT + "\n".join(kept)).output
        shown = "".join(shell([*typed, *looks], "count.clp")[-3:])
        assert before + shown == real(COUNT + "\n".join([*kept, *looks])).output


def test_looking_at_the_past_drops_nothing_and_changing_it_says_what_it_drops(shell):
    typed = [
        "(reset)",
        "(run)",
        "back 2",
        "?*total*",
        "(defrule r => ?x)",
        "(why f-4)",
        "(run 1)",
        "?*total*",
    ]
    answers = shell(typed, "count.clp")
    assert answers[3] == "3\n"
    assert "asserted in step 4 by up" in answers[5]
    assert answers[6:] == ["at 3\nBranched at step 4, dropping the 2 later steps.\n", "6\n"]


def test_what_touched_a_file_is_not_done_again(shell, tmp_path):
    typed = [
        "(reset)",
        "(save-facts a.fct)",
        "(remove a.fct)",
        "(run)",
        "back",
        "(facts)",
        "globals",
        "(run)",
    ]
    answers = shell(typed, "count.clp")
    assert "(count 4)" in answers[5]
    assert answers[6].endswith("these are from step 6.\n?*total* = 10\n")
    assert "cannot change the past: the program calls remove, save-facts" in answers[7]
    assert not (tmp_path / "a.fct").exists()


def test_files_are_loaded_as_far_as_they_are_sound_and_their_runs_can_be_undone(shell, tmp_path):
    write(tmp_path, go_bat="(defrule r => (nope))\n(load count.clp)\n(reset)\n(run)", more_fct="(count 4)")
    assert shell(["back 4", "(run 1)"], "go.bat")[1].startswith("at 1\n")
    assert shell(["(facts)", "(run 1)"], "count.clp") == ["", ""]
    assert shell(["(run 1)"], "count.clp", "--facts", "more.fct") == ["at 4\n"]
    assert shell(["(run 1)"], "count.clp", "--facts", "more.fct", "--strategy", "breadth") == ["at 0\n"]


def test_a_programs_own_function_comes_before_our_command_and_reset_keeps_what_was_typed(shell):
    typed = ["(deffunction back () 7)", "(deffacts d (a))", "reset", "(back)", "(facts)"]
    assert shell(typed)[3:] == ["7\n", "f-1     (a)\nFor a total of 1 fact.\n"]


@pytest.mark.parametrize("endless", ["(progn (println going) (while TRUE))", "(run)"])
def test_ctrl_c_costs_only_its_command(tmp_path, endless):
    rule = (
        "(defrule up ?f <- (n ?n) => (retract ?f) (if (= ?n 9) then (println going)) (assert (n (+ ?n 1))))"
    )
    process = start(tmp_path, "shell", environment={"PYTHONUNBUFFERED": "1"})
    process.stdin.write(f"{rule}\n(assert (n 0))\n{endless}\n")
    process.stdin.flush()
    assert "going\n" in iter(process.stdout.readline, "")
    process.send_signal(signal.SIGINT)
    status, output, _ = finish(process, "(length$ (get-defrule-list))\n")
    assert (status, output.startswith("Interrupted."), output.endswith("\n1\n")) == (0, True, True)


def test_the_editor_takes_a_construct_of_several_lines_whole_and_recalls_it():
    with create_pipe_input() as keys, create_app_session(keys, DummyOutput()):
        editor = Editor(lambda line: [])
        keys.send_text('(defrule r ; )\r(a ")"\r)\r=>)\r')
        typed = editor.ask("> ")
        assert typed == '(defrule r ; )\n  (a ")"\n    )\n  =>)'
        keys.send_text("facts (a\r\x04")
        assert [editor.ask("> "), editor.ask("> ")] == ["facts (a", None]


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("(defr", ["(defrule", "(defrule-module"]),
        ("(assert(cou", ["(assert(count"]),
        ("(+ ?*t", ["?*total*"]),
    ],
)
def test_completion_of_clips(debug, line, words):
    assert debug(COUNT).session.completions(line) == words


def test_the_debugger_evaluates_clips_at_the_step_that_it_is_at(debug):
    type_in = debug(COUNT)
    assert type_in("step 4", "(* 2 ?*total*)") == "12"
    assert type_in("back", "globals") == "?*total* = 3"
    assert type_in("(do-for-fact ((?f count)) TRUE (println ?f:implied))") == "(3)"
    assert type_in.debugger.history.last == 4
    assert "Branched at step 3" in type_in("(bind ?*total* 100)")
    assert "==> f-5     (extra 101)" in type_in("(assert (extra (+ ?*total* 1)))")
    assert type_in("continue", "back", "?*total*") == "103"
    assert type_in.output == "at 0\nat 1\nat 2\nat 3\nat 3\nat 4\n"


def test_a_python_program_takes_the_debuggers_commands_and_no_clips(shell):
    answers = CliRunner().invoke(commands, ["shell", "slides-knn"], "(+ 1 2)\n(agenda)\n").output
    assert "cannot evaluate CLIPS" in answers
    assert answers.endswith("For a total of 0 activations.\n")


def test_why_not_looks_into_an_or_of_logicals(shell):
    typed = [
        "(defrule wet (or (logical (rain)) (logical (hose) (tap))) =>)",
        "(assert (hose))",
        "why-not wet",
    ]
    assert "(tap)" in shell(typed)[2]


def test_back_works_after_a_file_is_edited_and_loaded_again(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with Debugger(defrule.loads("")) as debugger:
        for last in (None, 5, 2):
            if last:
                write(tmp_path, count_clp=COUNT.replace("5", str(last)))
            for command in ("(clear)", "(load count.clp)", "(reset)", "(run)"):
                debugger.evaluate(command)
        debugger.back()
        assert debugger.evaluate("(fact-slot-value (nth$ 1 (get-fact-list)) implied)").value == (1,)


def test_a_typed_rule_may_wait_for_the_initial_fact_of_older_courses(shell):
    assert shell(["(defrule r (initial-fact) => (println hi))", "(reset)", "(run)"])[2] == "hi\n"


def test_loading_an_edited_file_over_the_old_one_is_no_slip(shell, tmp_path):
    write(tmp_path, moved_clp=f"; edited\n{COUNT}")
    assert shell(["(load moved.clp)"], "count.clp") == [":$*\nTRUE\n"]
