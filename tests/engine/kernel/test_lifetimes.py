"""A retracted fact is freed at once, and a dropped engine by the next collection."""

import gc
import weakref
from contextlib import suppress

import pytest

import defrule
from defrule import AS, EXISTS, LOGICAL, MATCH, NOT, TEST, KnowledgeEngine, Listener, Rule
from defrule.inspection.profile import Profile
from defrule.inspection.recording.history import History
from defrule.python.engine import runtime_of
from defrule.python.watch_lines import Watcher
from tests.engine.kernel.test_misuse import A, B, Derived, engine_with, nothing


class Load:
    """What a fact holds."""


@pytest.fixture
def no_collector():
    gc.disable()
    yield
    gc.enable()


def python_class():
    class Engine(KnowledgeEngine):
        @Rule(AS.a << A(MATCH.n, load=MATCH.load), B(MATCH.n), TEST(lambda load: load))
        def join(self, a, load):
            pass

        @Rule(LOGICAL(A(MATCH.n, load=MATCH.load)))
        def derive(self, n, load):
            self.declare(Derived(n, load=load))

        @Rule(B(MATCH.n), NOT(A(MATCH.n), Derived(MATCH.n)), EXISTS(A(load=MATCH.load)))
        def group(self):
            pass

    return Engine


WAYS_OUT = {
    "retract": lambda engine: engine.retract(2),
    "modify": lambda engine: engine.modify(2, load=None),
    "reset": lambda engine: engine.reset(),
    "clear": lambda engine: engine.facts.clear(),
}


@pytest.mark.parametrize("has_run", [False, True])
@pytest.mark.parametrize("is_watched", [False, True])
@pytest.mark.parametrize("remove", WAYS_OUT.values(), ids=WAYS_OUT)
def test_a_fact_that_goes_is_freed_at_once(remove, is_watched, has_run, no_collector):
    engine = python_class()()
    engine.reset()
    if is_watched:
        Watcher(engine, ("facts", "rules", "activations"), len)
        Profile().observe(engine)
    fact = weakref.ref(engine.declare(B(1), A(1, load=Load())))
    load = weakref.ref(fact()["load"])
    engine.declare(A(2, load=1), A(3, load=1))
    engine.run(99 * has_run)
    remove(engine)
    assert (fact(), load()) == (None, None)


def test_an_accumulator_keeps_no_more_retracted_facts_than_it_has_others(no_collector):
    engine = engine_with(AS.loads << defrule.COLLECT(MATCH.load, A(load=MATCH.load)))
    engine.declare(*[A(load=n) for n in range(10)])
    loads = weakref.WeakSet()
    for _ in range(100):
        loads.add((fact := engine.declare(A(load=Load())))["load"])
        engine.retract(fact)
        assert len(loads) <= 10 + 1


def test_a_fact_on_which_a_test_raised_is_freed_at_once(no_collector):
    engine = KnowledgeEngine()
    engine.add_rule(Rule(A(MATCH.load), TEST(lambda load: load > 0))(nothing))
    engine.reset()
    with suppress(TypeError):
        engine.declare(A(Load()))
    load = weakref.ref(engine.facts[1][0])
    engine.retract(1)
    assert load() is None


CLIPS = """
(defglobal ?*count* = 0)
(deftemplate job (slot n) (multislot parts))
(deffunction note ($?parts) (bind ?*count* (+ ?*count* (length$ ?parts))))
(deffacts start (job (n 1) (parts a b)))
(defrule derive (logical (job (n ?n) (parts $?before ?part $?)))
  => (note ?before ?part) (assert (part ?part)))
(defrule search (declare (salience (- 0 ?*count*))) ?job <- (job (n 1)) (not (and (part ?p) (lost ?p)))
  => (do-for-all-facts ((?f part)) TRUE (note ?f ?job)) (modify ?job (n 2)))
"""


def test_a_clips_fact_that_goes_is_freed_at_once(no_collector):
    engine = defrule.loads(CLIPS)()
    engine.evaluate("(reset) (run)")
    views = [weakref.ref(fact) for fact in engine.facts.values()]
    engine.evaluate("(retract 1)")
    assert [view() for view in views] == [None] * 3


def spoil(engine):
    def hear(self, *details):
        raise KeyboardInterrupt

    for _ in range(2):
        engine.listen(type("Impatient", (Listener,), {"asserted": hear})())
    with suppress(KeyboardInterrupt):
        engine.declare(B(9))


USES = {
    "plain": lambda engine: None,
    "listened to": lambda engine: engine.listen(type("Ear", (Listener,), {"fired": lambda *_: engine})()),
    "recorded": History,
    "profiled": lambda engine: Profile().observe(engine),
    "given a rule": lambda engine: engine.add_rule(Rule(A(late=MATCH.x))(lambda self: engine), "late"),
    "counting": lambda engine: engine.add_rule(Rule(AS.n << defrule.COUNT(A()))(nothing), "count"),
    "asked": lambda engine: engine.query(B(MATCH.n)),
    "in its own fact": lambda engine: engine.declare(A(7, load=engine)),
}


@pytest.mark.parametrize("end", [lambda engine: engine.run(), spoil], ids=["run", "spoiled"])
@pytest.mark.parametrize("use", USES.values(), ids=USES)
@pytest.mark.parametrize("make_class", [python_class, lambda: defrule.loads(CLIPS)], ids=["python", "clips"])
def test_a_dropped_engine_is_freed_with_its_facts(make_class, use, end):
    def life():
        engine = engine_class()
        engine.reset()
        use(engine)
        engine.declare(B(1), A(1, load=Load()))
        engine.run(2)
        parts = [engine, runtime_of(engine), *engine.facts.values()]
        end(engine)
        return map(weakref.ref, parts)

    engine_class = make_class()
    parts = [*life(), *life()]  # the first builds the network that the class keeps
    gc.collect()
    assert [part() for part in parts if part()] == []


@pytest.mark.parametrize("make_class", [python_class, lambda: defrule.loads(CLIPS)], ids=["python", "clips"])
def test_a_dropped_class_is_freed_with_its_network(make_class):
    engine = make_class()()
    engine.reset()
    engine.run()
    parts = [weakref.ref(type(engine)), weakref.ref(runtime_of(engine).network)]
    del engine
    gc.collect()
    assert [part() for part in parts] == [None, None]


PARSED = """
(deftemplate t (slot n)) (defclass C (is-a USER) (slot n)) (definstances i (c of C)) (deffacts f (t (n 1)))
(defmessage-handler C twice () (* 2 (length$ (create$ ?self:n))))
(defmethod half ((?n INTEGER)) (/ ?n 2))
(defrule r ?f <- (t (n ?n&:(< ?n (outside)))) ?c <- (object (is-a C))
  => (modify ?f (n (+ ?n (half (send ?c twice)) (outside)))))
"""
CHANGES = {
    "none": lambda engine: None,
    "python rule": lambda engine: engine.add_rule(Rule(defrule.InitialFact())(lambda self: engine), "late"),
    "rules come and go": lambda engine: engine.evaluate(
        "(defrule a (t) (not (and (t (n 7)) (b))) (c) =>) (defrule b (t (n 8)) =>) (undefrule a)"
    ),
}


@pytest.mark.parametrize("change", CHANGES.values(), ids=CHANGES)
@pytest.mark.parametrize("in_python", [False, True])
def test_the_parts_of_parsed_rules_that_the_collector_is_spared_keep_nothing_alive(in_python, change):
    def life():
        functions = {"outside": lambda: 3 * bool(engine)} if in_python else {}
        engine = defrule.loads("(deffunction outside () 3)" * (not in_python) + PARSED, functions)()
        change(engine)
        engine.reset()
        assert engine.run() == 1
        templates = [each for each in engine.program.constructs if each.kind == "deftemplate"]
        return map(weakref.ref, [engine, type(engine), *templates])

    parts = [*life()]
    gc.collect()
    assert parts[0]() is None
    gc.collect()  # the nodes, which are tracked again once their network has gone
    gc.collect()  # what only untracked parts held
    assert [part() for part in parts] == [None] * 3
