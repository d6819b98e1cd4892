"""A run is the same whoever watches it, although its tests read state that changes.

Every test of these random programs also counts its calls, and fails on some of them by that count. So one
call more or fewer, or two in another order, changes all that follows.
"""

import os
import re
from random import Random

import pytest

import defrule
from defrule import Listener
from defrule.inspection.debugging.debugger import Debugger
from defrule.inspection.profile import Profile
from defrule.inspection.trace import Recording
from defrule.python.engine import runtime_of
from defrule.python.watch_lines import Watcher
from tests.engine.order.programs import Generator

PROGRAMS = int(os.environ.get("PROGRAMS", 300)) // 10
FIRINGS = 300
STRATEGIES = ["depth", "breadth", "lex", "mea", "random"]

COUNTING = """
(defglobal MAIN ?*calls* = 0 ?*mood* = 0)
(deffunction MAIN::fickle (?answer)
  (bind ?*calls* (+ ?*calls* 1))
  (and ?answer (<> 0 (mod (+ ?*calls* ?*mood*) 7))))
"""
COUNTING_IN_PYTHON = """
mood = 0
def counter():
    calls = 0
    def fickle(answer):
        nonlocal calls
        calls += 1
        return answer and (calls + mood) % 7 != 0
    return fickle
fickle = counter()
def say(engine, text):
    global mood
    mood += 1
    engine.write(text)
"""


def large_program(seed):
    """A random program, with more rules, and with facts that a last rule goes on asserting in turn."""
    generator = Generator(seed, clips_only=bool(seed % 2))
    generator.modules = generator.modules[:1]
    program, earlier = generator.program(), []
    rules = [generator.rule(f"more{n}", earlier) for n in range(6)]
    facts = [generator.fact([]) for _ in range(40)]
    return program, rules, facts


def clips_engine(program, rules, facts):
    text = program.constructs + "".join(rule.clips for rule in rules)
    text = re.sub(r"(\(test |&:)(\((?:>|<=|<>) [^()]*\))", r"\1(fickle \2)", text)
    text = text.replace("  =>\n", "  (test (fickle TRUE))\n  =>\n  (bind ?*mood* (+ ?*mood* 1))\n")
    feeding = "".join(f"(case {n} then (assert {fact.clips}))" for n, fact in enumerate(facts))
    feed = f"""(defrule feed (declare (salience -5)) ?turn <- (turn ?n)
        => (retract ?turn) (switch (mod ?n 40) {feeding}) (assert (turn (+ ?n 1))))"""
    engine_class = defrule.loads(text.replace("(deftemplate", COUNTING + "(deftemplate", 1) + feed)

    def make():
        engine = engine_class()
        return engine, lambda: engine.evaluate(f"{' '.join(program.commands)} (assert (turn 0))")

    return make


def python_engine(program, rules, facts):
    classes, given = program.python.rsplit("facts = ", 1)
    text = classes + "".join(rule.python for rule in rules)
    text = re.sub(r"(lambda[\w, ]*: )([^()]*)\)", r"\1fickle(\2))", text)
    text = text.replace("salience=", "TEST(lambda: fickle(True)), salience=").replace(
        "self.write(", "say(self, "
    )
    text += f"""
    @Rule(AS.turn << Fact(turn=MATCH.n), salience=-5)
    def feed(self, turn, n):
        self.declare([{", ".join(fact.python for fact in facts)}][n % 40])
        self.modify(turn, turn=n + 1)
"""
    code = compile(f"{COUNTING_IN_PYTHON}{text}facts = {given}", "<random>", "exec")

    def make():
        exec(code, names := {})
        engine = names["Engine"]()
        return engine, lambda: engine.declare(*names["facts"], defrule.Fact(turn=0))

    return make


def plain(engine, start):
    start()
    engine.run(FIRINGS)


def watched(engine, start):
    Watcher(engine, ("facts", "rules", "activations", "focus"), len)
    plain(engine, start)


def watched_now_and_then(engine, start):
    class Peeking(Listener):
        def activated(self, activation):
            engine.agenda.peek()

        def retracted(self, element, changed=None):
            engine.agenda.listing()

    start()
    for _ in range(FIRINGS // 20):
        engine.run(10)
        engine.listen(peeking := Peeking())
        engine.run(10)
        engine.unlisten(peeking)


def profiled(engine, start):
    Profile().observe(engine)
    plain(engine, start)


def traced(engine, start):
    recording = Recording(engine, "random", id)
    plain(engine, start)
    recording.close()
    assert recording.firings == FIRINGS


def debugged(engine, start):
    start()
    random = Random(0)
    with Debugger(engine) as debugger:
        while debugger.position < FIRINGS:
            debugger.forward(min(random.randint(1, 60), FIRINGS - debugger.position))
            if debugger.position < FIRINGS:
                debugger.back(random.randint(0, 10))


def outcome(make, strategy, observe):
    (engine, fill), printed = make(), []
    runtime_of(engine).output = printed.append
    engine.agenda.strategy = strategy
    engine.agenda.random.seed(1)
    observe(engine, lambda: (engine.reset(), fill()))
    return printed, [repr(element) for element in engine.memory.elements.values()], str(engine.agenda)


@pytest.mark.parametrize("first", range(4))
def test_a_run_is_the_same_however_it_is_observed(first):
    lines = 0
    for seed in range(first, PROGRAMS, 4):
        make = (clips_engine if seed % 2 else python_engine)(*large_program(seed))
        strategy = STRATEGIES[seed % len(STRATEGIES)]
        expected = outcome(make, strategy, plain)
        lines += len(expected[0])
        for observe in (watched, watched_now_and_then, profiled, traced, debugged):
            assert outcome(make, strategy, observe) == expected, (seed, observe.__name__)
    assert lines > 20 * PROGRAMS
