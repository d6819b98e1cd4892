"""After an exception or an interrupt at any point, running on fires what an undisturbed run does.

A signal handler runs as a Python function is entered, after a call into C, and as a loop goes round. A
profile function can raise at the first two, so it stands in for a signal at each of those, with no clock.
"""

import gc
import os
import signal
import sys
from collections import Counter
from contextlib import contextmanager, suppress
from functools import partial
from inspect import CO_GENERATOR
from itertools import count
from random import Random

import pytest

import defrule
from defrule import (
    AS,
    EXISTS,
    LOGICAL,
    MATCH,
    NOT,
    TEST,
    DefruleError,
    Fact,
    KnowledgeEngine,
    Listener,
    P,
    Rule,
)
from defrule.inspection.recording.history import History
from defrule.inspection.recording.moment import Moment
from defrule.kernel import COMPILED
from defrule.python.engine import runtime_of

TRIALS = int(os.environ.get("TRIALS", 50 if COMPILED else 25))


class Timeout(Exception):
    pass


class Key:
    """A value whose comparisons are Python's, and so can be interrupted."""

    def __init__(self, number):
        self.number = number

    def __eq__(self, other):
        return type(other) is Key and other.number == self.number

    def __hash__(self):
        return self.number

    def __repr__(self):
        return f"Key({self.number})"


class A(Fact):
    pass


class B(Fact):
    pass


class Derived(Fact):
    pass


class Joins(KnowledgeEngine):
    """An action that an interrupt has cut short is not run again, so each of these is one step."""

    def __init__(self):
        self.log = []
        super().__init__()

    @Rule(LOGICAL(A(MATCH.x & P(lambda x: x < 2))), salience=5)
    def derive(self, x):
        self.declare(Derived(x), Derived(x, x))

    @Rule(A(MATCH.x), B(MATCH.y), TEST(lambda x, y: (x + y) % 2))
    def pair(self, x, y):
        self.log += [("pair", x, y)]

    @Rule(AS.a << A(MATCH.x, key=MATCH.k), NOT(B(key=MATCH.k)), salience=1)
    def lonely(self, x):
        self.log += [("lonely", x)]

    @Rule(B(MATCH.y, key=Key(1)), EXISTS(A(MATCH.x), Derived(MATCH.x), TEST(lambda x, y: x < y)))
    def backed(self, y):
        self.log += [("backed", y)]

    @Rule(B(MATCH.y), AS.total << defrule.SUM(MATCH.x, A(MATCH.x), TEST(lambda x, y: x < y)))
    def total(self, y, total):
        self.log += [("total", y, total)]

    @Rule(NOT(Derived(0)), salience=-1)
    def bare(self):
        self.log += [("bare",)]


def late(self, x, tag):
    self.log += [("late", x, tag)]


def find(engine, kind, first):
    return next((f for f in engine.facts.values() if type(f) is kind and f[0] == first), None)


def retract(kind, first, engine):
    if fact := find(engine, kind, first):
        engine.retract(fact)


def modify(first, key, engine):
    if (fact := find(engine, B, first))["key"] != key:
        engine.modify(fact, key=key)


def add_late(engine):
    if "late" not in [rule.name for rule in engine.rules]:
        engine.add_rule(Rule(A(MATCH.x, tag=MATCH.tag), NOT(B(MATCH.x, tag=MATCH.tag)))(late))


def remove_pair(engine):
    if "pair" in [rule.name for rule in engine.rules]:
        engine.remove_rule("pair")


def started(strategy="depth"):
    engine = Joins()
    engine.agenda.strategy = strategy
    engine.reset()
    engine.declare(*[A(n, key=Key(n), tag=n % 2) for n in range(4)], B(1, key=Key(1)), B(2, key=Key(2)))
    engine.run(5)
    return engine


# Each can be taken again, whether or not it was done.
STEPS = {
    "declare": lambda engine: engine.declare(B(3, key=Key(1))),
    "declare many": lambda engine: engine.declare(*[A(n, key=Key(n % 3)) for n in range(4, 9)]),
    "retract a blocker": partial(retract, B, 2),
    "retract a support": partial(retract, A, 0),
    "modify": partial(modify, 1, Key(3)),
    "add a rule": add_late,
    "remove a rule": remove_pair,
    "list the agenda": lambda engine: engine.agenda.listing(),
    "run": lambda engine: engine.run(),
}


def outcome(engine):
    """All that fires from here on, while every kind of change is made."""
    for step in (STEPS["run"], *STEPS.values(), partial(retract, A, 1), STEPS["run"]):
        step(engine)
    assert all(fact.__factid__ == index for index, fact in engine.facts.items())
    return Counter(engine.log), sorted(map(repr, engine.facts.values()))


def is_point(frame, event):
    """A generator is left out, since it is also entered to be closed, and what it raises then is lost."""
    is_ours = frame.f_code.co_name in ("raising_at", "__enter__", "__exit__")
    return not is_ours and (
        event == "c_return" or (event == "call" and not frame.f_code.co_flags & CO_GENERATOR)
    )


@contextmanager
def raising_at(points, error):
    """Raise at these of the points where a signal handler could."""
    counter, waiting = count(), list(points)

    def profile(frame, event, argument):
        if is_point(frame, event) and waiting and next(counter) >= waiting[0]:
            del waiting[0]
            sys.settrace(trace if waiting else None)
            raise error

    def trace(frame, event, argument):
        sys.settrace(None)
        sys.setprofile(profile)  # Python drops a profile function that raises

    previous = sys.getprofile(), sys.gettrace()
    gc.disable()  # or the points would include other objects' finalisers
    sys.setprofile(profile)
    try:
        yield
    finally:
        sys.setprofile(previous[0])
        sys.settrace(previous[1])
        gc.enable()


def points_of(step):
    engine, points = started(), count()
    sys.setprofile(lambda frame, event, argument: is_point(frame, event) and next(points))
    step(engine)
    sys.setprofile(None)
    total = next(points)
    return sorted(Random(0).sample(range(total), min(total, TRIALS)))


def undisturbed(step, strategy="depth"):
    engine = started(strategy)
    step(engine)
    return outcome(engine)


# A second Ctrl-C is obeyed at once, so it can cut a `modify` in two, or cost the firing in hand.
TWICE = [(name, gap) for name in STEPS for gap in (0, 7) if name not in ("modify", "run")]


@pytest.mark.parametrize(("name", "gap"), [*((name, None) for name in STEPS), *TWICE])
def test_ctrl_c_at_any_point_loses_nothing(name, gap):
    step = STEPS[name]
    expected, raised = {strategy: undisturbed(step, strategy) for strategy in ("depth", "lex")}, 0
    for point in points_of(step):
        strategy = "lex" if point % 2 else "depth"
        engine = started(strategy)
        try:
            with raising_at([point] if gap is None else [point, point + gap], KeyboardInterrupt):
                step(engine)
        except KeyboardInterrupt:
            raised += 1
        step(engine)
        assert outcome(engine) == expected[strategy], point
    assert raised


@pytest.mark.parametrize("step", STEPS.values(), ids=STEPS)
def test_a_handlers_own_exception_at_any_point_loses_nothing(step):
    expected = undisturbed(step)
    for point in points_of(step)[::2]:
        engine = started()
        with suppress(Timeout), raising_at([point], Timeout):
            step(engine)
        step(engine)
        assert outcome(engine) == expected, point


def test_a_reset_that_was_interrupted_can_be_made_again():
    def fresh_start(engine):
        engine.reset()
        engine.log.clear()
        engine.declare(B(1, key=Key(1)))
        return outcome(engine)

    expected = fresh_start(started())
    for point in points_of(Joins.reset):
        engine = started()
        with suppress(KeyboardInterrupt), raising_at([point], KeyboardInterrupt):
            engine.reset()
        assert fresh_start(engine) == expected, point


def test_mending_keeps_the_agendas_order_and_the_history():
    class Impatient(Listener):
        def asserted(self, element, changed=None):
            raise KeyboardInterrupt

    for strategy in ("depth", "breadth", "lex", "random"):
        engine = started(strategy)
        history, waiting = History(engine), str(engine.agenda)
        listeners = Impatient(), Impatient()
        for listener in listeners:
            engine.listen(listener)
        with pytest.raises(KeyboardInterrupt):
            engine.declare(Derived("matches nothing"))
        for listener in listeners:
            engine.unlisten(listener)
        assert str(engine.agenda) == waiting and runtime_of(engine).mended == 1
        assert engine.run() == len(waiting.splitlines()) > 3
        moment = Moment(history)
        moment.go(0)
        assert moment.agenda_size == len(waiting.splitlines())


@pytest.mark.parametrize("error", [ValueError, DefruleError, KeyboardInterrupt, SystemExit])
@pytest.mark.parametrize("event", ["asserted", "retracted", "activated", "deactivated", "fired", "finished"])
def test_a_listener_that_raises_loses_nothing(event, error):
    def hear(self, *details):
        if next(calls) == turn:
            raise error("from a listener")

    expected = outcome(started())
    for turn in range(2 if event == "deactivated" else 3):
        engine, calls, raised = started(), count(), 0
        engine.listen(type("Ear", (Listener,), {event: hear})())
        for step in (STEPS["run"], *STEPS.values()):
            try:
                step(engine)
            except error:
                raised += 1
                step(engine)
        assert (raised, outcome(engine)) == (next(calls) > turn, expected), turn


CLIPS = """
(deftemplate job (slot n) (slot state (default new)))
(defrule pair (job (n ?x) (state done)) (job (n ?y&:(odd ?x ?y)))
  (not (job (n ?y) (state held))) => (println ?x ?y))
(defrule keep (logical (job (n ?x) (state done))) => (assert (kept ?x)))
"""


@pytest.mark.parametrize("error", [Timeout, KeyboardInterrupt])
def test_a_clips_program_is_interrupted_in_each_of_its_tests(error):
    def odd(x, y):
        if next(calls) == turn:
            raise error
        return (x + y) % 2 == 1

    commands = [f"(assert (job (n {n})))" for n in range(4)]
    commands += [
        f"(modify {n} (state {state}))" for n, state in [(1, "done"), (2, "held"), (3, "done"), (2, "done")]
    ]
    engine_class, outputs = defrule.loads(CLIPS, functions={"odd": odd}), []
    for turn in range(-1, 14):
        engine, calls, printed, raised = engine_class(), count(), [], 0
        runtime_of(engine).output = printed.append
        for command in ["(reset)", *commands, "(run)", "(retract 1)", "(run)", "(facts)"]:
            try:
                engine.evaluate(command)
            except (error, DefruleError):
                raised += 1
        assert raised == (turn >= 0)
        outputs.append(printed)
    assert all(printed == outputs[0] for printed in outputs)


def test_an_action_that_raises_has_had_its_turn_and_the_rest_go_on():
    class Engine(KnowledgeEngine):
        @Rule(LOGICAL(A(MATCH.x)))
        def divide(self, x):
            self.declare(B(6 // x))

    engine = Engine()
    engine.reset()
    zero = engine.declare(A(1), A(2), A(0))
    with pytest.raises(ZeroDivisionError):
        engine.run()
    engine.declare(B("needs no support"))
    engine.retract(zero)
    assert engine.run() == 2
    assert [fact[0] for fact in engine.facts.values() if type(fact) is B] == ["needs no support", 3, 6]


def is_interrupted(call, seconds, error):
    """Call it with a timer set. Whenever that goes off, even too late, the test must pass."""

    def handle(number, frame):
        if is_inside:
            raise error

    is_inside, previous = True, signal.signal(signal.SIGALRM, handle)
    gc.disable()  # what a handler raises in a finaliser is lost
    try:
        signal.setitimer(signal.ITIMER_REAL, seconds)
        call()
        is_inside = False
    except error:
        return True
    finally:
        is_inside = False
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, previous)
        gc.enable()
    return False


if hasattr(signal, "setitimer"):

    @pytest.mark.parametrize("error", [Timeout, KeyboardInterrupt])
    def test_a_real_signal_at_a_random_moment_loses_nothing(error):
        steps, random, raised = list(STEPS.values()), Random(1), 0
        expected = [undisturbed(step) for step in steps]
        for trial in range(4 * TRIALS):
            engine, step = started(), steps[trial % len(steps)]
            raised += is_interrupted(partial(step, engine), 2 ** random.uniform(-17, -9), error)
            step(engine)
            assert outcome(engine) == expected[trial % len(steps)], trial
        assert raised
