import asyncio
from functools import wraps
from pathlib import Path

import pytest

from defrule.inspection.debugging.debugger import Debugger
from defrule.programs import Program
from defrule.scripts.debugger.app import DebuggerApp
from defrule.scripts.stepper.session import Session

COUNT = """
(deffacts start (count 0) (note "[bold red]x[/] [@click=app.quit]y"))
(defrule up ?f <- (count ?n&:(< ?n 4)) => (retract ?f) (assert (count (+ ?n 1))) (printout t "up " ?n crlf))
(defrule say (declare (salience -5)) (note ?text) => (printout t ?text crlf))
"""
ASKS = {
    "p.clp": '(defrule greet => (printout t "Name? ") (bind ?name (read)) (printout t "Hello " ?name crlf))',
    "p.py": "from experta import *\n"
    "class E(KnowledgeEngine):\n"
    "    @Rule()\n"
    "    def greet(self): print('Hello', input('Name? '))\n"
    "e = E(); e.reset(); e.run()\n",
}


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def piloted(test):
    @wraps(test)
    def run(*arguments, **keywords):
        asyncio.run(asyncio.wait_for(test(*arguments, **keywords), 60))

    return run


class User:
    """Sits at a terminal of 80 by 24, and knows only what it shows."""

    def __init__(self, text, name="p.clp"):
        Path(name).write_text(text, encoding="utf-8")
        self.session = Session(Debugger(Program((name,))))
        self.app = DebuggerApp(self.session)
        self._running = self.app.run_test(size=(80, 24))

    async def __aenter__(self):
        self.pilot = await self._running.__aenter__()
        await self.wait()
        return self

    async def __aexit__(self, *exception):
        await self._running.__aexit__(*exception)

    @property
    def screen(self):
        return "\n".join(strip.text for strip in self.app.screen._compositor.render_strips())

    async def wait(self):
        await self.pilot.pause(0.01)
        while self.app.pending and not self.app.asking and self.app.is_running:
            await self.pilot.pause(0.01)
        await self.pilot.pause(0.01)

    async def press(self, *keys):
        for key in keys:
            await self.pilot.press(key)
            await self.wait()

    async def enter(self, line):
        self.app.line.value = line
        await self.press("enter")

    async def sees(self, *texts):
        for _ in range(1000):
            if all(text in self.screen for text in texts):
                return
            await self.pilot.pause(0.05)
        pytest.fail(f"{texts} are not all in\n{self.screen}")


@piloted
async def test_stepping_both_ways():
    async with User(COUNT) as user:
        await user.sees("Step 0 of 0", "Next up: f-1", "say: f-2  salience -5", "Back", "Step", "Quit")
        await user.press("right", "right")
        await user.sees(
            "Fired up: f-3", "?n=1", "(defrule up", "- f-3   (count 1)", "+ f-4   (count 2)", "up 1"
        )
        await user.press("left")
        await user.sees("Step 1 of 2", "+ f-3   (count 1)", "up 0")
        assert "up 1" not in user.screen and "f-4" not in user.screen
        await user.press("f5")
        await user.sees("Step 5 of 5", "The run has ended", "│[bold red]x[/] [@click=app.quit]y")
        await user.pilot.click("Timeline", offset=(0, 0))
        await user.sees("Step 0 of 5")


@piloted
async def test_commands_completion_and_answers():
    async with User(COUNT) as user:
        await user.press(*"br", "tab", "s", "tab")
        assert user.app.line.value == "break say "
        await user.press("enter", "f5")
        await user.sees("Breakpoint: ", "Next say: f-2", "● say")
        await user.press("shift+tab", "shift+tab", "enter")
        await user.sees("Answer", "(count 4)", "(count 3)")
        await user.press("escape", "up")
        assert "Answer" not in user.screen and user.app.line.value == "break say "
        await user.enter("stpe")
        await user.sees("did you mean step?")
        await user.enter("goto 1")
        await user.enter("assert (count 9)")
        await user.sees("Branched at step 1", "(count 9)", "up 0")
        await user.enter("reset")
        await user.sees("Step 0 of 0")
        assert "up 0" not in user.screen
        await user.enter("quit")
        assert user.session.finished


@pytest.mark.parametrize("name", ASKS)
@piloted
async def test_a_question_is_asked_once(name):
    async with User(ASKS[name], name) as user:
        await user.press("right")
        await user.sees("Name?", "waiting for your answer")
        await user.enter("Ada")
        await user.sees("Name? Ada", "Hello Ada")
        await user.press("left")
        assert "Ada" not in user.screen
        await user.press("right")
        await user.sees("Hello Ada")
        assert not user.app.asking


@piloted
async def test_the_latest_output_stays_in_sight():
    text = '(defrule r => (loop-for-count (?n 30) (printout t "line " ?n crlf)) (printout t "got " (read)))'
    async with User(text) as user:
        await user.press("right")
        await user.sees("line 30")
        await user.enter("it")
        await user.enter("help")
        await user.press("escape")
        await user.sees("got it")


@piloted
async def test_a_question_while_loading():
    async with User("print('Hi', input('Who? '))\n" + ASKS["p.py"], "p.py") as user:
        await user.sees("Who?")
        await user.enter("Bob")
        await user.sees("Hi Bob", "Next greet")


@pytest.mark.parametrize(("key", "shown"), [("ctrl+c", "Interrupted"), ("ctrl+d", "Hello EOF")])
@piloted
async def test_leaving_a_question_unanswered(key, shown):
    async with User(ASKS["p.clp"]) as user:
        await user.press("right", key)
        await user.sees(shown)


@pytest.mark.parametrize(
    ("action", "presses", "shown"),
    [("(retract ?f) (assert (go))", 1, "firings were all of spin"), ("(while TRUE)", 2, "cut short")],
)
@piloted
async def test_an_endless_run_can_be_stopped(action, presses, shown):
    async with User(f"(deffacts d (go)) (defrule spin ?f <- (go) => {action})") as user:
        await user.pilot.press("f5")
        await user.sees("running")
        await user.pilot.press(*["ctrl+c"] * presses)
        await user.sees("Interrupted", shown)


@piloted
async def test_quitting_at_a_question_ends_the_worker():
    async with User(ASKS["p.clp"]) as user:
        await user.press("right")
        await user.pilot.press("ctrl+q")
    assert not user.app.worker._thread.is_alive()


@piloted
async def test_the_far_end_of_many_facts():
    async with User("(defrule fill => (loop-for-count (?n 20000) (assert (item ?n))))") as user:
        await user.press("right")
        await user.sees("Facts (20,000)", "(item 1)")
        await user.press("shift+tab", "shift+tab", "end")
        await user.sees("(item 20000)")


@piloted
async def test_long_facts_are_wrapped_and_can_be_read_to_their_ends():
    text = """(deftemplate distance (slot unknown) (slot known) (slot label) (slot value))
    (defrule fill =>
      (assert (distance (unknown 6) (known 3) (label 漢字漢字漢字漢字) (value (/ 9 8))))
      (bind ?words (create$)) (loop-for-count (?n 150) (bind ?words ?words ?n))
      (assert (tall ?words (+ 4000 321)))
      (loop-for-count (?n 3000) (assert (distance (unknown 6) (known 3) (label yes) (value (+ ?n 0.25))))))"""
    async with User(text) as user:
        await user.press("right")
        await user.sees("1.125))", "(tall 1 2")
        await user.press("shift+tab", "shift+tab", "down")
        assert "4321)" not in user.screen
        for _ in range(20):
            if "4321)" not in user.screen:
                await user.press("down")
        assert "4321)" in user.screen and user.app.facts.cursor == 1
        await user.press("end")
        await user.sees("f-3002", "3000.25))")
        await user.pilot.click("#facts", offset=(5, user.app.facts.size.height))  # the last fact's last line
        await user.sees("Answer", "f-3002 (distance")


@piloted
async def test_a_program_that_does_not_load_ends_the_view():
    user = User("(defrule broken")
    async with user._running:
        while not user.session.finished:
            await asyncio.sleep(0.01)
    assert "p.clp:1" in str(user.session.failure)
