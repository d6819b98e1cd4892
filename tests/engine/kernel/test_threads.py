"""Threads that share an engine get refusals, and engines that share a class's network keep apart."""

import sys
import threading
from collections import Counter
from contextlib import nullcontext, suppress
from functools import partial
from random import Random

import pytest

import defrule
from defrule import MATCH, NOT, DefruleError, KnowledgeEngine, P, Rule, W
from defrule.kernel import COMPILED
from defrule.python.engine import runtime_of
from tests.engine.kernel.test_misuse import (
    MEDDLING,
    REFUSED,
    A,
    B,
    engine_with,
    is_in_order,
    meddled,
    nothing,
)
from tests.engine.order.programs import random_program


def in_threads(*tasks):
    failures = []

    def guarded(task):
        try:
            task()
        except BaseException as error:
            failures.append(error)

    threads, interval = (
        [threading.Thread(target=guarded, args=[task]) for task in tasks],
        sys.getswitchinterval(),
    )
    sys.setswitchinterval(1e-5)
    try:
        for thread in threads:
            thread.start()
        for thread in threads:
            thread.join()
    finally:
        sys.setswitchinterval(interval)
    if failures:
        raise failures[0]


def test_a_second_thread_is_refused_while_the_first_is_matching():
    inside, done = threading.Event(), threading.Event()
    engine = engine_with(A(P(lambda _: inside.set() or done.wait(60))))

    def intrude():
        inside.wait(60)
        try:
            for change in ("declare", "reset", "run", "add a rule"):
                with pytest.raises(DefruleError, match=REFUSED):
                    MEDDLING[change](engine)
        finally:
            done.set()

    in_threads(lambda: engine.declare(A(1)), intrude)
    assert engine.run() == 1


@pytest.mark.parametrize("seed", range(4))
def test_threads_do_anything_at_once_to_one_engine(seed):
    """Uncompiled, reading the agenda is not one step, so there the threads need a lock of their own."""
    lock = nullcontext() if COMPILED else threading.Lock()
    engine, value = meddled(lambda place: None)
    engine.reset()

    others = [
        meddle for name, meddle in MEDDLING.items() if name != "ask"
    ]  # `ast` is not thread-safe in 3.11

    def work(random):
        changes = [
            lambda engine: engine.declare(random.choice([A, B])(random.randrange(9), key=value(1)))
        ] * 20
        for meddle in random.choices([*others, *changes], k=100):
            with lock, suppress(DefruleError, LookupError, ValueError, RuntimeError):
                meddle(engine)

    in_threads(*[partial(work, Random(f"{seed} {number}")) for number in range(3)])
    assert is_in_order(engine)


def shared_class():
    class Engine(KnowledgeEngine):
        @Rule(A(MATCH.x), B(MATCH.x))
        def pair(self):
            pass

        @Rule(A(MATCH.x), NOT(B(MATCH.x)))
        def single(self):
            pass

    return Engine


def waiting(engine):
    return Counter(each.rule.name for each in engine.agenda.listing())


def filled(engine_class, size):
    engine = engine_class()
    engine.reset()
    engine.declare(*[A(n, **{f"f{size}": n}) for n in range(size)], B(0))
    return engine


def test_engines_share_a_network_until_one_changes_its_rules():
    engine_class = shared_class()
    first, second, third = engines = [filled(engine_class, size) for size in (2, 3, 4)]
    assert len({id(runtime_of(engine).network) for engine in engines}) == 1
    first.add_rule(Rule(A(MATCH.x, f2=W()), B(MATCH.x))(nothing), "late")
    second.remove_rule("pair")
    for engine in engines:
        engine.declare(B(1))
    assert [waiting(engine) for engine in engines] == [
        {"pair": 2, "late": 2},
        {"single": 1},
        {"pair": 2, "single": 2},
    ]
    assert waiting(filled(engine_class, 2)) == {"pair": 1, "single": 1}
    assert runtime_of(engine_class()).network is runtime_of(third).network


def test_each_thread_has_its_own_engines_of_a_new_class_and_adds_rules():
    def work(size):
        for turn in range(12):
            engine = filled(engine_class, size)
            if turn % 2:
                engine.add_rule(Rule(A(**{f"f{size}": W()}), B())(nothing), "late")
            assert +waiting(engine) == +Counter(pair=1, single=size - 1, late=size * (turn % 2))

    for _ in range(3):
        engine_class = shared_class()
        in_threads(*[partial(work, size) for size in range(2, 8)])


def test_clips_engines_keep_their_own_globals_functions_and_templates():
    engine_class = defrule.loads("""
        (defglobal ?*least* = 0)
        (deftemplate t (slot x))
        (deffunction scaled (?x) ?x)
        (defrule r (t (x ?x&:(> (scaled ?x) ?*least*))) =>)""")
    changes = [
        ("(bind ?*least* 2)", 1),
        ("(deffunction scaled (?x) (- ?x 1))", 2),
        ("(undefrule r) (deftemplate t (slot y) (slot x))", 0),
        ("(defrule s (t (x 1)) =>)", 4),
        ("", 3),
    ]
    engines = [engine_class() for _ in changes]
    for engine, (change, _) in zip(engines, changes, strict=True):
        engine.evaluate(f"(reset) {change}")
    for engine, (change, firings) in zip(engines, changes, strict=True):
        engine.evaluate("(assert (t (x 1)) (t (x 2)) (t (x 3)))")
        assert engine.run() == firings, change


def test_an_engine_gets_a_fact_while_it_is_taking_up_its_classs_rules():
    answers = iter([False, True])
    engine_class = defrule.loads(
        """(defrule one (a ?x) =>)
        (defglobal ?*early* = (if (is-wanted) then (assert (b 1 2) (a 1))))
        (defrule two (a ?x) (b ?x ?) =>)""",
        {"is-wanted": lambda: next(answers)},
    )
    assert [waiting(engine_class()) for _ in range(2)] == [{}, {"one": 1, "two": 1}]


@pytest.mark.parametrize("seeds", [range(start, start + 10) for start in range(0, 40, 10)], ids=str)
def test_engines_that_take_turns_do_what_each_does_alone(seeds):
    def session(engine, program, changes_rules):
        printed = []
        runtime_of(engine).output = printed.append
        commands = ["(reset)", "(watch all) (unwatch statistics)", *program.commands, "(run 30)", "(facts *)"]
        if changes_rules:
            commands[4:4] = [
                "(defrule MAIN::late (a ?x ?) (not (c ?x)) => (println ?x))",
                "(undefrule MAIN::r0)",
            ]
        for command in commands:
            engine.evaluate(command)
            yield "".join(printed)

    for seed in seeds:
        program = random_program(seed, clips_only=True)
        alone = [[*session(defrule.loads(program.constructs)(), program, kind)] for kind in (True, False)]
        engine_class = defrule.loads(program.constructs)
        sessions = [session(engine_class(), program, kind) for kind in (True, False)]
        together = zip(*sessions, strict=False)
        assert [*together] == [*zip(*alone, strict=False)], seed
