"""Stepping, breakpoints, edits, and programs that ask, fail or drive themselves."""

# ruff: noqa: F811
import gc
import random
import signal
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from click.testing import CliRunner

import defrule
from defrule.inspection.debugging.debugger import Debugger
from defrule.programs import Program
from defrule.scripts.main import commands
from tests.engine.order.programs import random_program
from tests.scripts import shell
from tests.scripts.debugging import debug  # noqa: F401

COUNT = """
(defglobal ?*total* = 0)
(deffacts start (count 0))
(defrule up ?c <- (count ?n&:(< ?n 5))
  => (retract ?c) (bind ?*total* (+ ?*total* ?n)) (printout t "at " ?n crlf) (assert (count (+ ?n 1))))
(defrule done (declare (salience -1)) (count ?n) => (assert (total ?*total*)))
"""
ASK = """
class Ask(KnowledgeEngine):
    @Rule(NOT(Fact(name=W())))
    def ask(self):
        with open("log", "a") as log:
            log.write("x")
        self.declare(Fact(name=input("Name? ")))

    @Rule(Fact(name=MATCH.name))
    def greet(self, name):
        print("Hello", name)
"""
FOREVER = """
(deffacts start (n 0))
(defrule up ?f <- (n ?n) => (retract ?f) (if (= ?n 9) then (printout t "going" crlf)) (assert (n (+ ?n 1))))
"""


def test_a_step_shows_the_rule_its_bindings_and_what_came_and_went(debug):
    assert debug(COUNT)("step").splitlines() == [
        "FIRE    1 up: f-1",
        "  ?c = f-1, ?n = 0",
        "  <== f-1     (count 0)",
        "  ==> f-2     (count 1)",
        "  <== Activation -1     done: f-1",
        "  ==> Activation -1     done: f-2",
        "  ==> Activation 0      up: f-2",
        "At step 1: 1 fact, 2 activations. Next is up: f-2",
    ]


def test_back_shows_what_was_there(debug):
    say = debug(COUNT)
    before = say("step 2", "facts"), say("agenda"), say("output")
    assert "nothing is left to fire" in say("continue")
    assert "At step 2 of 6" in say("back 4")
    assert (say("facts"), say("agenda"), say("output")) == before
    assert "goes back no further" in say("back 9")
    assert say.facts == ["(count 0)"]


def test_going_forward_again_repeats_no_effect_and_no_question(debug, tmp_path):
    say = debug(ASK, answers=["Ada"])
    say("continue", "goto 0", "step", "back", "continue")
    assert say.output == "Name? Hello Ada\n"
    assert (tmp_path / "log").read_text() == "x"
    assert say("output") == "Name? Ada\nHello Ada"
    assert say("back", "output") == "Name? Ada"


@pytest.mark.parametrize(
    ("breakpoint", "stops"),
    [
        ("up", [0, 1, 2, 3, 4]),
        ("done", [5]),
        ("assert (count 3)", [3]),
        ("retract (count 3)", [4]),
        ("(count 3)", [3, 4]),
        ("assert (count ?n&:(oddp ?n))", [1, 3, 5]),
        ("assert total", [6]),
        ("f-2", [1, 2]),
    ],
)
def test_breakpoints_stop_live_and_recorded_runs_alike(debug, breakpoint, stops):
    say = debug(COUNT)
    say(f"break {breakpoint}")
    for expected in stops, [stop for stop in stops if stop]:
        reached = []
        while "Breakpoint" in say("continue"):
            reached.append(say.debugger.position)
        assert (reached, say.debugger.position) == (expected, 6)
        say("goto 0")
    assert "nothing is left" in say("unbreak", "continue")


def test_several_steps_stop_at_a_breakpoint(debug):
    say = debug(COUNT)
    assert "done is about to fire" in say("break done", "step 9")
    assert "done is about to fire" in say("goto 0", "step 900")
    assert say.debugger.position == 5


def test_a_pattern_picks_python_facts_by_slot(debug):
    say = debug(ASK, answers=["Ada"])
    assert "(fact (name Ada)) was asserted" in say("break assert (fact (name Ada|Bo))", "continue")
    assert "0 facts" in say("facts (fact (name Bo))")
    assert "Did you mean fact?" in say("break (fcat)")


def test_assert_retract_and_fire_are_steps(debug):
    say = debug(COUNT)
    assert "==> Activation -1     done: f-2" in say("assert (count 9)")
    assert "<== Activation 0      up: f-1" in say("fire 2", "retract f-1")
    assert say.facts == ["(count 9)", "(total 0)"]
    assert "given: asserted in step 1, outside the rules" in say("why f-3")
    assert "already a fact" in say("assert (count 9)")
    assert say.debugger.position == 3


def test_a_branch_has_the_globals_of_its_past_and_prints_nothing_twice(debug):
    say = debug(COUNT)
    assert "Branched at step 3, dropping the 3 later steps" in say("continue", "goto 3", "fire 2")
    assert say.facts == ["(count 3)", "(total 3)"]
    assert say.output.count("at 1") == 1


def test_a_branch_keeps_the_answers_already_given(debug):
    say = debug(
        "(defrule ask => (assert (name (read)))) (defrule again (name ?) => (assert (age (read))))",
        answers=["Ada", "36", "37"],
    )
    say("continue", "back", "assert (extra)", "continue")
    assert say.facts == ["(name Ada)", "(extra)", "(age 37)"]


@pytest.mark.parametrize("seed", range(15))
def test_a_branch_equals_making_the_change_at_the_time(debug, seed):
    program, chance = random_program(seed, clips_only=True), random.Random(seed)
    text = "\n".join([program.constructs, "(set-current-module MAIN) (reset)", *program.commands, "(run)"])
    direct, branched = debug(text), debug(text)
    for _ in range(3):
        steps, edit = chance.randint(1, 3), chance.choice(["assert (a 1 7)", "retract 2", "fire 2"])
        direct(f"step {steps}")
        position = direct.debugger.position
        branched("step 9", f"goto {position}")
        assert direct(edit).splitlines()[-1] == branched(edit).splitlines()[-1]
    assert (direct("step 5", "facts"), direct("agenda")) == (branched("step 5", "facts"), branched("agenda"))


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        (ASK, "Python code may have changed anything"),
        (COUNT + '(defrule x (x) => (open "f" f "w"))', "calls open"),
    ],
)
def test_a_past_that_cannot_be_run_again_is_not_changed(debug, text, reason):
    say = debug(text, answers=["Ada"])
    assert reason in say("step 2", "back", "retract 1" if text is ASK else "retract 2")
    assert (say.debugger.position, say.debugger.history.last) == (1, 2)


def test_a_branch_is_refused_if_the_file_has_changed(debug):
    say = debug(COUNT)
    say("step 3", "back")
    say.path.write_text(COUNT.replace("(count 0)", "(count 1)"))
    assert "did not reach the same state" in say("assert (x)")
    assert say.debugger.history.last == 3


def test_reset_reads_the_files_again_and_survives_a_bad_one(debug):
    say = debug(COUNT)
    say("break done", "continue")
    say.path.write_text("(defrule")
    assert "never closed" in say("reset")
    assert say.facts == ["(count 5)"]
    say.path.write_text(COUNT.replace("(count 0)", "(count 4)"))
    assert "At step 1:" in say("reset", "continue")


def test_a_script_goes_on_after_each_run(debug):
    say = debug(
        """
        class Echo(KnowledgeEngine):
            @Rule(Fact(MATCH.n))
            def echo(self, n):
                print("rule", n)

        engine = Echo()
        engine.reset()
        engine.declare(Fact(1), Fact(2))
        print("fired", engine.run(1))
        engine.declare(Fact(input()))
        print("fired", engine.run())
        other = Echo()
        other.reset()
        other.declare(Fact(4))
        other.run()
        print("end")
        """,
        answers=["x"],
    )
    assert say.output == ""
    assert "STEP    2 outside the rules\n  ==> f-3     (fact x)" in say("step 2")
    assert "nothing is left to fire" in say("continue")
    assert say.output.splitlines() == ["rule 2", "fired 1", "rule x", "rule 1", "fired 2", "rule 4", "end"]
    assert say.facts == ["(fact 4)"]


def test_a_batch_file_keeps_its_limit_and_its_halt(debug):
    say = debug(
        COUNT + "(defrule stop (declare (salience 1)) (count 4) => (halt)) (reset) (run 2) (facts) (run)"
    )
    assert "halted" in say("continue")
    assert say.output == "at 0\nat 1\nf-3     (count 2)\nFor a total of 1 fact.\nat 2\nat 3\n"
    say("continue")
    assert say.facts == ["(count 5)", "(total 10)"]


def test_a_failing_rule_stops_there_and_leaves_the_session_usable(debug):
    say = debug(
        """
        class Divide(KnowledgeEngine):
            @DefFacts()
            def start(self):
                yield from (Fact(2), Fact(0))

            @Rule(Fact(MATCH.n))
            def divide(self, n):
                self.declare(Fact(tried=n))
                print(1 / n)
        """
    )
    for _ in range(2):
        assert "program.py:10: rule divide failed: ZeroDivisionError" in say("goto 0", "continue")
        assert say.debugger.position == 1
    assert "by divide: f-2" in say("why f-3")
    say("continue")
    assert say.output == "0.5\n"


def test_exit_in_a_rule_ends_the_program_but_not_the_session(debug):
    say = debug("(defrule leave => (assert (gone)) (exit))")
    assert "The program has ended" in say("continue")
    assert say.facts == ["(gone)"]


def test_another_thread_can_interrupt_and_the_history_stays_bounded(debug):
    say = debug(FOREVER, limit=10_000)

    def interrupt_once_steps_are_forgotten():
        while not say.debugger.history.first:
            time.sleep(0.01)
        say.debugger.interrupt()

    threading.Thread(target=interrupt_once_steps_are_forgotten, daemon=True).start()
    assert "were all of up" in say("continue")
    last = say.debugger.position
    assert say.debugger.history.size <= 10_000
    say("back")
    assert say.facts == [f"(n {last - 1})"]
    assert "older than the history" in say(f"why f-{last} 1000000")


def test_it_can_be_made_on_one_thread_and_used_on_another(tmp_path):
    shell.write(tmp_path, count_clp=COUNT)
    debugger = Debugger(Program((str(tmp_path / "count.clp"),)))
    with ThreadPoolExecutor(1) as worker:
        for action in (debugger.start, debugger.forward, debugger.close):
            worker.submit(action).result()
    assert debugger.position == 6


def test_a_given_engine_is_handed_back_as_it_stands(capsys):
    engine = defrule.loads(COUNT)()
    engine.reset()
    with Debugger(engine) as debugger:
        debugger.forward(2)
        debugger.back()
    assert engine.run() == 4
    assert capsys.readouterr().out == "".join(f"at {n}\n" for n in range(5))
    assert not gc.get_freeze_count()


@pytest.mark.parametrize(
    ("typed", "answer"),
    [
        ("(run 2)", "At step 2:"),
        ("(facts)", "(count 0)"),
        ("(assert (a) (b))", "f-3     (b)"),
        ("AG", "up: f-1"),
        ("why\t<Fact-1>", "given"),
        ("rules up", "(retract ?c)"),
        ("stpe", "did you mean step?"),
        ("re", "could be retract or reset"),
        ("step -1", "usage: step [N]"),
        ("continue 3", "usage: continue"),
        ("goto", "usage: goto N"),
        ("break upp", "did you mean up?"),
        ("break (count", "never closed"),
        ("break (count ?x&)", "is not a pattern"),
        ("unbreak up", "no breakpoint on up"),
        ("assert (count ?n)", "only constants"),
        ("retract 7", "no fact f-7"),
        ("fire 3", "the agenda has 2"),
        ("why f-9", "no fact f-9"),
        ("why-not up m=1", "up has no variable m; it has n"),
        ("()", "there is no command"),
        ('assert (note "[red]\x1b[2J")', r'"[red]\x1b[2J"'),
    ],
)
def test_what_people_type(debug, typed, answer):
    assert answer in debug(COUNT)(typed)


def test_an_empty_line_repeats_a_step(debug):
    assert "At step 4:" in debug(COUNT)("step 2", "")


@pytest.mark.parametrize(
    ("typed", "words"),
    [
        ("wh", ["why", "why-not"]),
        ("why-not d", ["done"]),
        ("why-not up ", ["n="]),
        ("break assert (c", ["(count"]),
        ("facts c", ["count"]),
        ("retract ", ["f-1"]),
        ("nonsense ", []),
    ],
)
def test_completion(debug, typed, words):
    assert debug(COUNT).session.completions(typed) == words


def test_piped_commands_and_answers_share_the_input(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shell.write(tmp_path, ask_py="from experta import *\n" + ASK)
    typed = "step\nAda\nback\n\ncontinue\nquit\nstep\n"
    result = CliRunner().invoke(commands, ["debug", str(tmp_path / "ask.py")], input=typed)
    assert result.exit_code == 0
    assert "[0] step\nFIRE    1 ask: *\nName? Ada\n" in result.output
    assert result.output.count("Name?") == result.output.count("Hello Ada") == 1
    assert result.output.endswith("[2] quit\n")


def test_a_program_that_cannot_load_is_bad_input(tmp_path):
    shell.write(tmp_path, bad_clp="(defrule a (b) (c))")
    result = CliRunner().invoke(commands, ["debug", str(tmp_path / "bad.clp")], input="step\n")
    assert result.exit_code == 2
    assert "bad.clp:1" in result.stderr


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")
def test_ctrl_c_returns_to_the_prompt(tmp_path):
    shell.write(tmp_path, forever_clp=FOREVER)
    process = shell.start(tmp_path, "debug", "forever.clp", environment={"PYTHONUNBUFFERED": "1"})
    process.stdin.write("continue\n")
    process.stdin.flush()
    assert "going\n" in iter(process.stdout.readline, "")
    process.send_signal(signal.SIGINT)
    status, output, _ = shell.finish(process, "back\nfacts\n")
    assert status == 0
    assert "Interrupted." in output
    assert output.endswith("For a total of 1 fact.\n")
