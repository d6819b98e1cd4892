"""Sessions that interrupt a short cut halfway, or change the rules under it. Each line is one CLIPS form."""

import pytest

from defrule import MATCH, NOT, TEST, Fact, KnowledgeEngine, P, Rule, W, loads
from defrule.errors import RuleError
from tests.engine.order.traces import our_output, real_output

LARGE_SEARCH = """
(defrule pick ?f <- (phase ?p) (item ?x) (not (stop ?x)) => (println ?p " " ?x))
(defrule rare ?f <- (phase ?p) (item ?x) (special ?x) (not (rest ?x)) (extra ?) => (println special ?x))
(reset)
(assert (rest 1))
(loop-for-count (?i 10) (assert (item ?i)))
(assert (phase 1))
(run)
(retract 12)
(assert (special 1))
(assert (phase 2))
"""
SHARED_BLOCKER = """
(defrule first ?f <- (phase ?p) (item ?x) (not (stop ?x)) => (println first ?p " " ?x))
(defrule second ?f <- (step ?p) (item ?x) (not (stop ?x)) (not (part ?x)) => (println second ?p " " ?x))
(defrule third (thing ?x) (not (stop ?x)) => (println third ?x))
(reset)
(loop-for-count (?i 10) (assert (item ?i)))
(assert (phase 1) (step 1))
(run)
(retract 11 12)
(assert (stop 3))
"""
SESSIONS = {
    "a blocker meets a suspended search that has begun": LARGE_SEARCH
    + "(run 1)\n(loop-for-count (?i 10) (assert (stop ?i)))\n(run)",
    "the agenda is listed midway": LARGE_SEARCH + "(run 3)\n(agenda)\n(run)",
    "a suspended rule is refreshed": LARGE_SEARCH + "(run 1)\n(refresh pick)\n(println (matches pick terse))",
    "a new fact fills a memory": LARGE_SEARCH + "(assert (extra 1))\n(retract 1)\n(run)",
    "a blocker leaves before its memory is filled": LARGE_SEARCH + "(retract 1)\n(assert (extra 1))\n(run)",
    "a blocker holds a suspended search's gate and a later one": SHARED_BLOCKER
    + "(assert (phase 2) (thing 3))\n(retract 13)\n(run)",
    "a blocker holds the gates of two suspended searches": SHARED_BLOCKER
    + "(assert (phase 2) (step 2))\n(retract 13)\n(run)",
    "the later of two suspended searches is run in full first": SHARED_BLOCKER
    + "(assert (phase 2) (step 2))\n(assert (part 11))\n(retract 13)\n(run)",
    "the strategy changes midway": LARGE_SEARCH + "(run 2)\n(set-strategy breadth)\n(run)",
    "two rules share logical support": """
        (defrule one (logical (a)) (b) => (assert (from one)))
        (defrule two (declare (salience -1)) (logical (a)) (b) => (assert (from two)))
        (reset)
        (assert (a) (b))
        (run)
        (undefrule one)
        (retract 1)
        (facts)""",
    "duplicates outlast duplication": """
        (set-fact-duplication TRUE)
        (assert (a) (a) (a))
        (set-fact-duplication FALSE)
        (println (assert (a)))
        (retract 3 1)
        (println (assert (a)))
        (retract 2)
        (println (assert (a)))""",
    "a late rule extends a join that borrows its memory": """
        (defrule pair (n ?k ?a) (n ?k ?b&~?a) => (println ?a ?b))
        (reset)
        (assert (n 1 a) (n 1 b))
        (defrule none (n ?k ?a) (not (and (n ?k ?c) (m ?c))) => (println ?a))
        (assert (n 1 c) (m a))
        (retract 4)
        (run)""",
}


@pytest.mark.parametrize("session", SESSIONS.values(), ids=SESSIONS)
def test_a_session_goes_as_in_clips(session):
    forms = [line.strip() for line in session.strip().splitlines()]
    expected = real_output(forms)
    assert expected and our_output(forms) == expected


class A(Fact):
    pass


class B(Fact):
    pass


def engine_with(*conditions):
    engine = type("Engine", (KnowledgeEngine,), {"first": Rule(*conditions)(lambda self: None)})()
    engine.reset()
    return engine


def test_a_late_rule_sees_facts_that_lack_an_earlier_rules_keywords():
    engine = engine_with(A(x=W()), B())
    engine.declare(A(y=1), A(x=1), B())
    assert engine.run() == 1
    engine.add_rule(Rule(A(), B())(lambda self: None), "late")
    assert engine.run() == 2


def test_a_test_that_raised_is_not_run_again():
    engine = engine_with(A(), B(P(lambda n: n > 0)))
    with pytest.raises(TypeError):
        engine.declare(B("text"))
    engine.declare(A(), B(1))
    assert engine.run() == 1


def test_modify_keeps_its_fact_though_a_test_raises():
    engine = engine_with(A(MATCH.x), NOT(B(v=1)), TEST(lambda x: x > 0))
    blocker = engine.declare(A(1), B(v=1))
    engine.declare(A("text"))
    with pytest.raises(TypeError):
        engine.modify(blocker, v=2)
    assert [fact["v"] for fact in engine.facts.values() if isinstance(fact, B)] == [2]

    engine = loads("(deftemplate b (slot v)) (defrule r (a ?x) (not (b (v 1))) (test (> ?x 0)) =>)")()
    engine.evaluate("(reset) (assert (b (v 1)) (a text))")
    with pytest.raises(RuleError):
        engine.evaluate("(modify 1 (v 2))")
    assert engine.facts[1]["v"] == 2
