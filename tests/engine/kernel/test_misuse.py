"""Whatever a program does to an engine, and whenever, it gets an exception at worst."""

import copy
import gc
import pickle
from collections import Counter
from contextlib import contextmanager, suppress
from itertools import count

import pytest

import defrule
from defrule import AS, LOGICAL, MATCH, NOT, TEST, DefruleError, Fact, KnowledgeEngine, Listener, P, Rule, W
from defrule.inspection.recording.history import History
from defrule.kernel import COMPILED
from defrule.python.engine import runtime_of

REFUSED = "cannot change while a change is being matched"


class A(Fact):
    pass


class B(Fact):
    pass


class Derived(Fact):
    pass


def nothing(self):
    pass


def engine_with(*conditions, action=nothing):
    engine = type("Engine", (KnowledgeEngine,), {"only": Rule(*conditions)(action)})()
    engine.reset()
    return engine


def meddled(hook):
    """An engine that calls `hook` with the name of each place from which a program's own code can be run."""

    class Value:
        def __init__(self, number):
            self.number = number

        def __eq__(self, other):
            hook("__eq__")
            return type(other) is Value and other.number == self.number

        def __hash__(self):
            hook("__hash__")
            return self.number

        def __del__(self):
            hook("__del__")

        @property
        def part(self):
            hook("property")
            return self.number

    class Engine(KnowledgeEngine):
        @Rule(LOGICAL(A(MATCH.x, key=MATCH.k), NOT(B(key=MATCH.k))), TEST(lambda: hook("test") or True))
        def derive(self, x):
            hook("action")
            self.declare(Derived(x, key=Value(x)))

        @Rule(AS.b << B(key__part=MATCH.y), Derived(MATCH.y, key=Value(1)), module="OTHER", auto_focus=True)
        def take(self, b):
            self.retract(b)

        @Rule(A(MATCH.x), B(MATCH.y & P(lambda y: hook("test") or True)), salience=-1)
        def pair(self):
            pass

        @Rule(A(MATCH.x), AS.keys << defrule.COLLECT(MATCH.k, B(key=MATCH.k)), salience=-1)
        def gather(self, keys):
            pass

    engine = Engine()
    hearers = {event: lambda self, *details, event=event: hook(event) for event in EVENTS}
    engine.listen(type("Ear", (Listener,), hearers)())
    return engine, Value


ONLY_IN_CLIPS = {"printed", "made", "unmade", "slot_set", "recorded"}
EVENTS = [event for event in vars(Listener) if event[0] != "_" and event not in ONLY_IN_CLIPS]
PLACES = ["test", "action", "__eq__", "__hash__", "__del__", "property", *EVENTS]
_names = count()


def add_wider_rule(engine):
    fields = {f"f{next(_names)}": W() for _ in range(3)}
    engine.add_rule(Rule(A(**fields), B(**fields))(nothing), f"wider{next(_names)}")


def change_strategy(engine):
    engine.agenda.strategy = "lex" if engine.agenda.strategy == "depth" else "depth"


MEDDLING = {
    "reset": lambda engine: engine.reset(),
    "retract all": lambda engine: engine.facts.clear(),
    "retract": lambda engine: engine.retract(max(engine.facts)),
    "modify": lambda engine: engine.modify(max(engine.facts), extra=next(_names)),
    "declare": lambda engine: engine.declare(A(next(_names), key=0)),
    "run": lambda engine: engine.run(2),
    "add a rule": add_wider_rule,
    "remove a rule": lambda engine: engine.remove_rule("pair"),
    "take an activation": lambda engine: engine.agenda.get_next(),
    "list the agenda": lambda engine: [each.context for each in engine.agenda.listing()],
    "change the strategy": change_strategy,
    "move the focus": lambda engine: (engine.focus("OTHER"), engine.pop_focus("MAIN")),
    "ask": lambda engine: (engine.query(A(MATCH.x), B(MATCH.x)), str(engine.why_not("derive"))),
    "copy": lambda engine: engine.__getstate__(),
    "record": lambda engine: History(engine).close(),
}


def exercise(engine, value, attempt=lambda step: step()):
    attempt(engine.reset)
    for n in range(3):
        attempt(lambda n=n: engine.declare(A(n, key=value(n))))
    attempt(lambda: engine.run(20))
    for n in range(3):
        attempt(lambda n=n: engine.declare(B(n, key=value(2 - n)), B(n, key=value(1))))
    attempt(lambda: engine.run(20))
    attempt(lambda: add_wider_rule(engine))
    attempt(lambda: engine.modify(max(engine.facts), _0=7))
    attempt(lambda: engine.remove_rule("take"))
    attempt(engine.facts.clear)


def is_in_order(engine):
    """Whether its matches are those of its facts: a rule that is added now finds as many as it should."""
    engine.add_rule(Rule(A(MATCH.x), B(MATCH.x), salience=99)(nothing), "check")
    engine.declare(A("new"), B("new"))
    firsts = {kind: Counter(f[0] for f in engine.facts.values() if type(f) is kind) for kind in (A, B)}
    waiting = [each for each in engine.agenda.listing() if each.rule.name == "check"]
    return len(waiting) == sum(number * firsts[B][x] for x, number in firsts[A].items())


@pytest.mark.parametrize("meddle", MEDDLING.values(), ids=MEDDLING)
@pytest.mark.parametrize("place", PLACES)
@pytest.mark.parametrize("period", [1, 3])
def test_meddling_from_anywhere(place, meddle, period):
    def attempt(step):
        with suppress(DefruleError, LookupError, ValueError):
            step()

    def hook(name):
        nonlocal calls, is_armed
        if is_armed and name == place and calls < 40:
            calls, is_armed = calls + 1, False
            if calls % period == 0:
                attempt(lambda: meddle(engine))
            is_armed = True

    calls, is_armed = 0, False
    engine, value = meddled(hook)
    is_armed = True
    exercise(engine, value, attempt)
    is_armed = False
    assert calls and is_in_order(engine)


@pytest.mark.parametrize(
    "change",
    [
        "reset",
        "retract all",
        "retract",
        "modify",
        "declare",
        "run",
        "add a rule",
        "remove a rule",
        "take an activation",
    ],
)
def test_a_change_from_within_a_test_is_refused_and_changes_nothing(change):
    class Engine(KnowledgeEngine):
        @Rule(A(P(lambda _: MEDDLING[change](engine))))
        def meddle(self):
            pass

        @Rule(B(), salience=1)
        def pair(self):
            pass

    engine = Engine()
    engine.reset()
    engine.declare(B(1))
    with pytest.raises(DefruleError, match=REFUSED):
        engine.declare(A(1))
    assert [*engine.facts] == [0, 1, 2] and len(engine.rules) == 2 and engine.run() == 1


CLIPS_MEDDLING = [
    "(reset)",
    "(clear)",
    "(retract *)",
    "(assert (c (gensym*)))",
    "(do-for-all-facts ((?f t)) TRUE (modify ?f (x (+ ?f:x 1))))",
    "(do-for-all-facts ((?f t a)) TRUE (reset))",
    "(run)",
    "(undefrule *)",
    "(undeffunction meddle)",
    '(build "(defrule pair (t (x ?x)) (a ?x) (not (c ?x)) =>)")',
    '(build "(deffunction meddle () 1)")',
    '(build "(deftemplate t (slot y) (slot z) (slot x))")',
    "(refresh pair)",
    "(refresh-agenda)",
    "(set-strategy lex) (agenda *) (set-strategy breadth)",
    "(matches pair) (facts) (dependents 1)",
    "(clear-focus-stack)",
]
CLIPS_PLACES = {
    "pattern": "(defrule r (a ?x&:(meddle)) =>)",
    "join": "(defrule r (logical (a ?x)) (not (c ?x)) (test (meddle)) => (assert (d ?x)))",
    "salience": "(defrule r (declare (salience (meddle))) (a ?x) =>)",
    "action": "(defrule r (logical ?f <- (t)) (a $? ?y $?) => (meddle) (assert (d ?y)) (modify ?f (x 9)))",
    "query": "(defrule r => (do-for-all-facts ((?f t) (?g a)) (meddle) (print ?f:x ?g:implied)))",
    "slot": "(defrule r ?f <- (t (x 1)) => (modify ?f (x (meddle))))",
    "default": "(deftemplate u (slot x (default-dynamic (meddle)))) (deffacts more (u) (u))",
}


@pytest.mark.parametrize("place", CLIPS_PLACES.values(), ids=CLIPS_PLACES)
def test_meddling_from_anywhere_in_clips(place):
    for commands in CLIPS_MEDDLING:
        quoted = f"(progn {commands})".replace('"', r"\"")
        engine = defrule.loads(f"""
            (defglobal ?*left* = 0)
            (deftemplate t (slot x))
            (deffunction meddle () (if (> ?*left* 0) then (bind ?*left* (- ?*left* 1)) (eval "{quoted}")) 1)
            (deffacts start (t (x 1)) (t (x 2)) (a 1) (a 2) (c 2))
            (defrule pair (t (x ?x)) (a ?y) =>)
            {place}""")()
        engine.evaluate("(set-reset-globals FALSE) (set-salience-evaluation every-cycle)")
        for step in ["(reset)", "(run 20)", "(assert (a 3))", "(retract 5)", "(run 20)", "(reset)"]:
            with suppress(DefruleError):
                engine.evaluate(f"(bind ?*left* 2) {step}")
        engine.evaluate("(clear) (defrule last (z ?) =>) (assert (z 1) (z 2))")
        assert engine.run() == 2, commands


@contextmanager
def at_a_collection(turn, meddle):
    """A finaliser can run whenever an object is made, and another thread can then have its turn."""

    def collected(phase, info):
        if phase == "stop" and next(turns) == turn:
            with suppress(DefruleError):
                meddle()

    turns, thresholds = count(), gc.get_threshold()
    gc.callbacks.append(collected)
    gc.set_threshold(1, 10**6, 10**6)
    try:
        yield
    finally:
        gc.set_threshold(*thresholds)
        gc.callbacks.remove(collected)


READING = {
    "listing": lambda engine: engine.agenda.listing(),
    "peek": lambda engine: [engine.agenda.peek() for _ in range(9)],
    "get_next": lambda engine: [engine.agenda.get_next() for _ in range(9)],
    "run": lambda engine: engine.run(),
    "copy": lambda engine: engine.__getstate__(),
    "matches": lambda engine: engine.evaluate("(matches r terse) (dependencies 9)"),
}


@pytest.mark.parametrize("read", READING.values(), ids=READING)
def test_a_finaliser_retracts_while_matches_are_being_read(read):
    engine_class = defrule.loads("""
        (deffacts f (a 1 2 3) (a 4 5 6) (b 1) (b 2))
        (defrule r (logical (a $?x $?y) (b ?)) => (assert (c ?x ?y)))""")
    heard = []
    for turn in range(60):
        engine = engine_class()
        engine.listen(type("Ear", (Listener,), {"fired": lambda self, each, _: heard.append(each)})())
        engine.reset()
        engine.run(6)
        # Uncompiled, finalisers cannot be held back, and a match that has gone is an error but no crash.
        with at_a_collection(turn, engine.facts.clear), suppress(() if COMPILED else AttributeError):
            read(engine)
        assert not COMPILED or all(all(each.elements) for each in heard)
        engine.reset()
        assert engine.run() == 16


class Touchy:
    """Like an array, whose comparisons have no one answer."""

    def __hash__(self):
        return 1

    def __eq__(self, other):
        raise ValueError("ambiguous")


@pytest.mark.parametrize("conditions", [[A(x=1)], [A(x=~defrule.L(1))], [B(x=MATCH.x), A(x=MATCH.x)]])
def test_a_value_that_cannot_be_compared_costs_only_its_own_matches(conditions):
    engine = engine_with(defrule.OR(defrule.AND(*conditions), Derived()))
    engine.declare(Derived(), B(x=1))
    with pytest.raises(ValueError, match="ambiguous"):
        engine.declare(A(x=Touchy()))
    assert engine.run() == 1


def test_a_test_fails_on_a_value_that_cannot_be_shown():
    class Shy:
        def __repr__(self):
            raise RuntimeError("not now")

    engine = engine_with(A(P(lambda n: n > 0)))
    engine.declare(A(1))
    with pytest.raises(TypeError):
        engine.declare(A(Shy()))
    assert engine.run() == 1


def test_a_late_rule_reads_a_property_that_raises():
    class Account:
        def __init__(self, total):
            self.total = total

        @property
        def share(self):
            return 1 / self.total

    engine = engine_with(A(owner=W()), B())
    engine.declare(*[A(owner=Account(total)) for total in (1, 0, 2)])
    with pytest.raises(ZeroDivisionError):
        engine.add_rule(Rule(A(owner__share=MATCH.share), B())(nothing), "late")
    engine.add_rule(Rule(B())(nothing), "later")
    engine.declare(B())
    assert Counter(each.rule.name for each in engine.agenda.listing()) == {"only": 3, "late": 2, "later": 1}


def test_facts_and_activations_outlast_their_engine():
    engine = engine_with(AS.a << A(MATCH.x), NOT(B()))
    fact = engine.declare(A(1))
    activation, agenda, facts = engine.agenda.peek(), engine.agenda, engine.facts
    del engine
    gc.collect()
    assert agenda.listing() == [activation] and facts[1] is fact
    (element, _), terminal = activation.elements, activation.terminal
    del agenda, facts, activation
    gc.collect()
    assert (repr(element), element.fact, terminal.rule.name) == ("f-1 (a 1)", fact, "only")


def test_another_engines_facts_and_activations_are_refused():
    ours, theirs = engine_with(A()), engine_with(A())
    ours.declare(A("ours"))
    fact = theirs.declare(A("theirs"))
    for change in (ours.retract, ours.modify):
        with pytest.raises(IndexError):
            change(fact)
    with pytest.raises(DefruleError, match="not on the agenda"):
        runtime_of(ours).fire(theirs.agenda.peek())
    assert ours.run() == theirs.run() == 1


@pytest.mark.parametrize("is_dropped", [False, True])
def test_a_clips_address_from_another_engine_is_no_fact_here(is_dropped):
    text = """(deftemplate t (slot x)) (deffacts f (t (x 1)))
        (deffunction spoil (?f) (modify ?f (x 2)) (retract ?f))"""
    ours, theirs = defrule.loads(text)(), defrule.loads(text)()
    ours.reset()
    address = theirs.evaluate("(reset) (nth$ 1 (find-fact ((?f t)) TRUE))")
    if is_dropped:
        del theirs
        gc.collect()
    ours.call("MAIN", "spoil", [address])
    assert ours.facts[1]["x"] == 1


@pytest.mark.parametrize(
    "duplicate",
    [
        copy.copy,
        copy.deepcopy,
        lambda x: pickle.loads(pickle.dumps(x, 0)),
        lambda x: pickle.loads(pickle.dumps(x)),
    ],
    ids=["copy", "deepcopy", "old pickle", "pickle"],
)
def test_a_copy_of_any_part_is_refused_or_can_be_read(duplicate):
    engine = defrule.loads("(defrule r (a ?x) =>)")()
    address = engine.evaluate("(reset) (assert (a 1))")
    activation = engine.agenda.peek()
    for part in (engine, engine.agenda, engine.memory, activation, address, address.element, engine.facts):
        with suppress(TypeError, AttributeError, pickle.PicklingError):
            assert str(duplicate(part))
    gc.collect()
    assert duplicate(engine_with(A()).declare(A(1)))[0] == 1 and engine.run() == 1


@pytest.mark.parametrize("wrong", [None, 1.5, "a", (), {}, {"__factid__": 1}, A, object()])
def test_arguments_of_the_wrong_type(wrong):
    engine = engine_with(A())
    engine.declare(A(1))
    memory, runtime = engine.memory, runtime_of(engine)
    calls = [engine.declare, engine.retract, engine.modify, engine.duplicate, engine.add_rule, engine.focus]
    calls += [runtime.fire, memory.insert, memory.current, lambda wrong: memory.replace(wrong, ())]
    for call in calls:
        with pytest.raises((TypeError, ValueError, LookupError, AttributeError, DefruleError)):
            call(wrong)
    assert engine.run() == 1


@pytest.mark.parametrize("change", ["(assert (b))", "(retract ?f)", "(modify ?f (x 2))"])
def test_a_change_from_within_a_test_is_blamed_on_its_own_line(change):
    engine = defrule.loads(f"""(deftemplate a (slot x)) (deffacts given (a (x 1)))
        (deffunction meddle (?f)
          {change} TRUE)
        (defrule r ?f <- (a) (test (meddle ?f)) =>)""")()
    with pytest.raises(defrule.DefruleError, match=REFUSED) as caught:
        engine.reset()
    assert caught.value.position.line == 3
