"""A test runs when its facts arrive, on what it sees then. Nothing guesses or shares its answer."""

import gc
import signal
import sys
import tracemalloc
import weakref
from functools import partial

import pytest

import defrule
from defrule import AS, MATCH, TEST, Fact, KnowledgeEngine, P, Rule, RuleError
from tests.engine.clips.both import ours, real
from tests.engine.kernel.test_misuse import A, B, engine_with, nothing


def names_fired(first, second, value, prepare=lambda: None):
    """Which of two rules, each with one of these tests, a fact activates."""
    rules = {"first": Rule(A(P(first)))(nothing), "second": Rule(A(P(second)))(nothing)}
    engine = type("Engine", (KnowledgeEngine,), rules)()
    prepare()
    engine.reset()
    engine.declare(A(value))
    return sorted(each.rule.name for each in engine.agenda.listing())


def test_closures_that_start_equal_are_two_tests():
    def raise_limits():
        nonlocal low, high
        low, high = 50, 100

    low = high = 0
    assert names_fired(lambda n: n > low, lambda n: n > high, 70, raise_limits) == ["first"]


def test_the_same_code_over_other_globals_is_another_test():
    low, high = {"limit": 0}, {"limit": 0}
    tests = [eval("lambda n: n > limit", names) for names in (low, high)]
    assert names_fired(*tests, 70, partial(high.update, limit=100)) == ["first"]


class Limit:
    def __init__(self):
        self.value = 0

    def __eq__(self, other):
        return True

    def __hash__(self):
        return 0

    def __call__(self, n):
        return n > self.value


@pytest.mark.parametrize(
    "test_of",
    [
        lambda limit: limit,
        lambda limit: limit.__call__,
        lambda limit: partial(Limit.__call__, limit),
        lambda limit: lambda n, limit=limit: limit(n),
        lambda limit: lambda n, *, limit=limit: limit(n),
    ],
    ids=["object", "method", "partial", "default", "keyword"],
)
def test_equal_objects_make_two_tests(test_of):
    low, high = Limit(), Limit()
    assert names_fired(test_of(low), test_of(high), 70, lambda: setattr(high, "value", 100)) == ["first"]


@pytest.mark.parametrize(("one", "other"), [("1", "1.0"), ("1", "True"), ("0.0", "-0.0"), ("(1,)", "(1.0,)")])
def test_equal_constants_of_other_types_make_two_tests(one, other):
    names = {}
    tests = [eval(f"lambda text: text == repr({constant})", names) for constant in (one, other)]
    assert names_fired(*tests, one) == ["first"]


def test_a_test_reads_a_closure_as_it_is_when_the_fact_arrives():
    best, records = -1, []

    class Engine(KnowledgeEngine):
        @Rule(AS.offer << A(MATCH.n))
        def bid(self, offer, n):
            nonlocal best
            self.retract(offer)
            self.declare(B(n))
            best = n

        @Rule(B(MATCH.n), TEST(lambda n: n > best))
        def record(self, n):
            records.append(n)

    engine = Engine()
    engine.reset()
    for n in range(300):
        engine.declare(A(n))
        engine.run()
    assert records == [*range(300)]


def test_a_test_reads_a_mutable_argument_as_it_is_when_the_fact_arrives():
    def buy(self, turn, cost):
        bought.append(cost)
        self.retract(turn)

    bought, purse = [], Limit()
    affordable = TEST(lambda purse, cost: cost <= purse.value)
    engine = engine_with(AS.turn << A(MATCH.purse), B(MATCH.cost), affordable, action=buy)
    engine.declare(*map(B, range(1, 31)))
    for _ in range(3):
        purse.value = 100
        engine.declare(A(purse))
        purse.value = 5
        engine.run()
    assert bought == [30, 30, 30]


def test_a_test_runs_once_for_each_combination():
    seen = []
    engine = engine_with(A(MATCH.x), B(MATCH.y), TEST(lambda x, y: seen.append((x, y))))
    engine.declare(*[kind(n) for n in range(20) for kind in (A, B)])
    assert sorted(seen) == [(x, y) for x in range(20) for y in range(20)]


LIKE_CLIPS = {
    "a later rule binds a global that an earlier test reads": """
        (defglobal ?*least* = 5)
        (defrule over (v ?x&:(> ?x ?*least*)) => (println ?x))
        (reset)
        (defrule lift ?go <- (go) => (assert (v 7)) (bind ?*least* 10) (retract ?go))
        (progn (assert (go)) (run) (assert (v 8) (v 11)) (run))""",
    "a global is defined again while its matches wait": """
        (defglobal ?*most* = 100)
        (defrule buy ?turn <- (turn ?n) (item ?c) (test (<= (+ ?c ?n) ?*most*))
          => (println ?c) (retract ?turn))
        (loop-for-count (?c 30) (assert (item ?c)))
        (progn (assert (turn 0)) (run) (assert (turn 1)))
        (defglobal ?*most* = 5)
        (progn (run) (assert (turn 2)) (run))""",
    "a function is defined again": """
        (deffunction wanted (?x) (oddp ?x))
        (defrule r (v ?x&:(wanted ?x)) => (println ?x))
        (assert (v 1) (v 2))
        (deffunction wanted (?x) (evenp ?x))
        (assert (v 3) (v 4))
        (run)""",
    "an integer meets a float beyond 53 bits": """
        (defrule same (c ?x) (d ?y&:(= ?x ?y)) => (println same))
        (defrule more (c ?x) (d ?y&:(> ?x ?y)) => (println more))
        (defrule joined (c ?x) (d ?x) => (println joined))
        (assert (c 9007199254740993) (d 9007199254740992.0) (d 9007199254740992) (d 9007199254740993))
        (run)
        (println (= 9007199254740993 9007199254740992.0))""",
    "integers with one hash are not one value": """
        (defrule joined (c ?x) (d ?x) => (println ?x))
        (assert (c -1) (d -2) (c 0) (d 2305843009213693951) (d 2))
        (assert (c 4611686018427387904) (d 4611686018427387904))
        (run)
        (facts)""",
}


@pytest.mark.parametrize("text", LIKE_CLIPS.values(), ids=LIKE_CLIPS)
def test_as_in_clips(text):
    assert ours(text) == real(text).output != ""


def test_an_error_in_a_match_that_would_not_have_lasted_stops_the_run():
    engine = defrule.loads("""
        (deffacts start (go))
        (defrule brief ?go <- (go) => (assert (v 0)) (retract ?go))
        (defrule divide (go) (v ?x) (test (> (/ 1 ?x) 0)) =>)""")()
    engine.reset()
    with pytest.raises(RuleError, match="rule divide failed: / cannot divide by zero"):
        engine.run()


NAN = float("nan")


@pytest.mark.parametrize(
    ("a", "b"),
    [
        (NAN, NAN),
        (NAN, float("nan")),
        ((NAN,), (NAN,)),
        (1, 1.0),
        (1, True),
        (-1, -2),
        (0, 2**61 - 1),
        (2**53 + 1, 2.0**53),
        (2**80, 2.0**80),
        (2**80, 2**80 + 1),
        (0.0, -0.0),
    ],
    ids=repr,
)
def test_two_values_either_join_or_differ_as_in_a_set(a, b):
    same, different = (engine_with(A(MATCH.x), B(term)) for term in (MATCH.x, ~MATCH.x))
    for engine in (same, different):
        engine.declare(A(a), B(b))
    assert (same.run(), different.run()) == (b in {a}, b not in {a})


@pytest.mark.parametrize("query", ["any-factp", "find-fact", "do-for-fact"])
def test_a_query_stops_at_its_first_match(query):
    tried = []
    text = f"""(deftemplate e (slot id))
        (defrule fill => (loop-for-count (?i 500) (assert (e (id ?i)))))
        (defrule ask (e) => ({query} ((?e e)) (tried ?e:id)))"""
    engine = defrule.loads(text, {"tried": lambda number: tried.append(number) or True})()
    engine.reset()
    engine.run()
    assert tried == [1] * 500


def test_a_query_copies_no_list_of_facts():
    """A copy would be made with no test tried, so this counts bytes."""

    engine = defrule.loads("(deftemplate e (slot id)) (deffunction ask () (any-factp ((?e e)) TRUE))")()
    engine.evaluate("(loop-for-count (?i 5000) (assert (e (id ?i)))) (ask)")
    tracemalloc.start()
    try:
        assert engine.call("MAIN", "ask", []) == "TRUE"
        assert tracemalloc.get_traced_memory()[1] < 5000
    finally:
        tracemalloc.stop()


def settings():
    handlers = [signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM)]
    return gc.isenabled(), gc.get_threshold(), gc.get_freeze_count(), sys.getrecursionlimit(), *handlers


@pytest.mark.parametrize("is_collecting", [True, False])
def test_the_hosts_settings_are_the_same_throughout(is_collecting):
    seen = set()
    look = lambda *_: seen.add(settings()) or True  # noqa: E731
    gc.enable() if is_collecting else gc.disable()
    try:
        look()
        engine = defrule.loads(
            """(deffunction down (?n) (if (= ?n 0) then (look) else (down (- ?n 1))))
            (defrule r (n $?a&:(look) $?b) => (down 2000) (println ?a ?b))""",
            {"look": look},
        )()
        engine.listen(type("Ear", (defrule.Listener,), {"activated": look, "fired": look, "printed": look})())
        engine.evaluate("(reset) (assert (n 1)) (matches r) (run)")
        look()
    finally:
        gc.enable()
    assert len(seen) == 1


def test_the_collector_goes_on_working_during_a_run():
    class Garbage:
        def __init__(self):
            self.me = self

    def step(self, counter, n):
        alive.add(Garbage())
        sizes.append(len(alive))
        self.modify(counter, n=n + 1)

    alive, sizes = weakref.WeakSet(), []
    engine = engine_with(AS.counter << Fact(n=MATCH.n), action=step)
    engine.declare(Fact(n=0))
    engine.run(4 * gc.get_threshold()[0])
    assert max(sizes) < len(sizes) / 2
