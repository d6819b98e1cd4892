"""Engines inside somebody else's process: threads, lifetimes and Ctrl-C."""

import ast
import gc
import os
import sys
import time
import weakref
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from itertools import pairwise

import pytest

import defrule
from defrule import AS, MATCH, NOT, TEST, Fact, KnowledgeEngine, Rule
from defrule.clips.fact_files import assert_facts
from defrule.inspection.explaining import quoting

ENGINES = int(os.environ.get("DEFRULE_ENGINES", 80))  # raise it for a thorough search for leaks


class Edge(Fact):
    pass


class Path(Fact):
    pass


class Closure(KnowledgeEngine):
    @Rule(AS.edge << Edge(MATCH.a, MATCH.b), TEST(lambda a, b: a < b))
    def start(self, edge, a, b):
        self.declare(Path(a, b))

    @Rule(Path(MATCH.a, MATCH.b), Edge(MATCH.b, MATCH.c), NOT(Path(MATCH.a, MATCH.c)))
    def extend(self, a, c):
        self.declare(Path(a, c))


CLOSURE = """
(deffunction ordered (?a ?b) (< ?a ?b))
(defrule start (edge ?a ?b) (test (ordered ?a ?b)) => (assert (path ?a ?b)))
(defrule extend (path ?a ?b) (edge ?b ?c) (not (path ?a ?c)) => (assert (path ?a ?c)))
"""


@pytest.fixture(params=["python", "clips"])
def closure(request):
    return Closure if request.param == "python" else defrule.loads(CLOSURE)


def chain(engine_class, length):
    engine = engine_class()
    engine.reset()
    engine.declare(*(Edge(n, n + 1) for n in range(length)))
    return engine


def paths(engine):
    return sum(element.relation.name == "path" for element in engine.memory.elements.values())


def test_engines_in_threads_keep_apart(closure):
    def firings(length):
        return chain(closure, length).run()

    lengths, interval, thresholds = range(20, 44), sys.getswitchinterval(), gc.get_threshold()
    sys.setswitchinterval(1e-5)
    try:
        with ThreadPoolExecutor(6) as pool:
            assert list(pool.map(firings, lengths)) == [n * (n + 1) // 2 for n in lengths]
    finally:
        sys.setswitchinterval(interval)
    assert gc.get_threshold() == thresholds


def why_not_quoted(depth):
    """Python 3.11.7 miscounts when two parses overlap at different depths of the stack."""
    if depth:
        return why_not_quoted(depth - 1)
    quoting._decorators.cache_clear()
    return chain(Closure, 0).why_not(next(iter(Closure().rules)).name).data["failure"]["condition"]


@contextmanager
def at_each_collection(action):
    gc.callbacks.append(callback := lambda *_: action())
    try:
        yield
    finally:
        gc.callbacks.remove(callback)


def test_why_not_in_several_threads():
    with at_each_collection(lambda: time.sleep(0.001)), ThreadPoolExecutor(4) as pool:  # mid-parse
        assert all(text.startswith("AS.edge << Edge(") for text in pool.map(why_not_quoted, range(8)))


def test_why_not_while_the_host_parses():
    with at_each_collection(lambda: ast.parse("1")):
        assert "edge" in why_not_quoted(0)


def test_watch_leaves_another_threads_engine_alone_until_its_next_run(caplog):
    with ThreadPoolExecutor(1) as other:
        engine = other.submit(chain, Closure, 0).result()
        defrule.watch("FACTS")
        try:
            other.submit(engine.declare, Edge(0, 1)).result()
            other.submit(engine.run).result()
        finally:
            defrule.unwatch()
    assert caplog.messages == [" ==> <f-2>: Path(0, 1)"]


def steady_growth(churn):
    """In memory blocks. A leak shows in every round; a cache that fills, in only some."""

    def blocks():
        churn()
        gc.collect()
        sys._clear_type_cache()  # it holds up to 4,096 attribute names
        return sys.getallocatedblocks()

    return min(after - before for before, after in pairwise([blocks() for _ in range(4)]))


def test_dropped_engines_leave_nothing_behind(closure):
    def churn():
        for _ in range(ENGINES):
            engine = chain(closure, 3)
            engine.run()
        last = weakref.ref(engine)
        del engine
        gc.collect()
        assert last() is None

    assert steady_growth(churn) < 60


def test_an_engine_that_is_reset_again_and_again_does_not_grow(closure):
    engine = closure()

    def churn():
        for _ in range(500):
            engine.reset()
            engine.declare(Edge(0, 1), Edge(1, 2))
            engine.run()

    assert steady_growth(churn) < 400


def test_a_rule_that_is_defined_again_and_again_does_not_grow():
    engine = defrule.loads("")()
    engine.evaluate("(reset) (loop-for-count (?n 500) (assert (job ?n)))")

    def churn():
        for _ in range(40):
            engine.evaluate("(defrule work (job ?n) =>)")

    assert steady_growth(churn) < 500


def test_the_joins_of_a_replaced_rule_are_let_go():
    engine = defrule.loads("")()
    engine.evaluate("(reset) (assert (job 1))")

    def churn():
        for _ in range(100):
            engine.evaluate("(defrule work (job ?n) (not (done ?n)) =>) (run)")

    assert steady_growth(churn) < 1000


def test_a_facts_file_that_is_loaded_again_and_again_leaves_nothing_behind(tmp_path):
    class Order(Fact):
        tags = defrule.Field(list)

    class Engine(KnowledgeEngine):
        @Rule(Order())
        def take(self):
            pass

    engine, path = Engine(), tmp_path / "orders.fct"
    path.write_text("(order (tags a b)) (order (tags a c))")

    def churn():
        for _ in range(100):
            engine.reset()
            assert_facts(engine, path)

    assert steady_growth(churn) < 500


def test_retracted_facts_are_let_go():
    class Engine(KnowledgeEngine):
        @Rule(defrule.AS.edge << Edge())
        def consume(self, edge):
            self.retract(edge)

    engine = Engine()
    engine.reset()
    declared = [weakref.ref(engine.declare(Edge(n))) for n in range(50)]
    assert engine.run() == 50
    assert sum(fact() is not None for fact in declared) == 0
