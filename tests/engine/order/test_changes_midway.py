"""Sessions that change facts, rules or settings between firings go as in CLIPS. Each line is one form."""

import random

import pytest

from defrule import MATCH, NOT, TEST, Fact, KnowledgeEngine, P, Rule, W, loads
from defrule.model.errors import RuleError
from tests.engine.order.traces import our_output, real_output

PHASES = """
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
NEGATIONS = """
(defrule pair (left ?a) (right ?b) (not (stop ?b)) => (println ?a ?b))
(defrule link (left ?a) (right ?b) (not (linked ?a ?b)) => (println link ?a ?b) (assert (linked ?a ?b)))
(reset)
(assert (left a) (left b) (right 1) (stop 1) (left c) (right 2) (linked b 2) (right 3))
"""
COUNTING = """
(deftemplate count (slot n))
(deffacts start (count (n 0)))
(defrule see (seen ?n) (asked ?n) => (println seen ?n))
(defrule count ?c <- (count (n ?n&:(< ?n 12))) => (if (= ?n 9) then {}) (modify ?c (n (+ ?n 1))) {})
(reset)
(run)
(facts)
"""
QUEUE = """
(defrule serve ?j <- (job ?n) ?t <- (turn ?n&:(< ?n 680)) => (retract ?j ?t) (assert (turn (+ ?n 1))))
(defrule arrive (declare (salience 1)) (turn ?n&:(< ?n 80)) => (assert (job (+ ?n 600))))
(defrule waiting (go) {} => (println waiting))
(defrule oldest (declare (salience 2)) (turn ?t&:(> ?t 20)) (job ?n&:(<= ?n ?t)) => (println oldest ?n))
(reset)
(loop-for-count (?i 600) (assert (job ?i)))
(assert (go) (turn 1))
(run)
"""
SESSIONS = {
    "a long row of blockers goes oldest first": QUEUE.format("(not (job ?))"),
    "a long row of a group's matches goes oldest first": QUEUE.format("(not (and (job ?n) (not (lost ?n))))"),
    "two negations each lose a blocker": NEGATIONS + "(retract 4 7)\n(run)",
    "blockers meet activations that wait": NEGATIONS
    + "(retract 1)\n(assert (stop 2) (linked c 3))\n(agenda)\n(retract 9)\n(run)",
    "fired matches come back when their blockers go": NEGATIONS
    + "(run)\n(assert (stop 3))\n(do-for-all-facts ((?f stop linked)) TRUE (retract ?f))\n(run)",
    "a negation's matches are listed midway": NEGATIONS + "(run 2)\n(println (matches link terse))\n(run)",
    "a late rule shares a negated pattern": NEGATIONS
    + "(defrule late (right ?b) (stop ?b) => (println late ?b))\n(assert (stop 3))\n(retract 4)\n(run)",
    "a rule with blocked matches is removed": NEGATIONS + "(undefrule pair)\n(agenda)\n(run)",
    "a reset comes while matches are blocked": NEGATIONS
    + "(reset)\n(assert (left a) (right 1) (stop 1))\n(retract 3)\n(run)",
    "a blocker's field has a variable and a literal": """
        (defrule r (a ?x) (not (b ?x&1)) => (println ?x))
        (assert (a 1) (a 2) (b 1))
        (run)""",
    "a late rule extends a late rule that ends in not": """
        (assert (z))
        (defrule r (a ?x) (not (b)) => (println ?x))
        (assert (a 1) (a 2))
        (defrule s (a ?x) => (println s ?x))
        (run)""",
    "a query retracts matched facts": "(defrule z (declare (salience -1)) (old ?n) => (print ?n))"
    + COUNTING.format("(do-for-all-facts ((?f old)) TRUE (retract ?f))", "(assert (old ?n))"),
    "an action sets the focus": COUNTING.format("(focus MAIN) (pop-focus) (focus MAIN)", ""),
    "an action starts a watch": COUNTING.format("(watch facts)", ""),
    "an action adds a rule": COUNTING.format(
        '(build "(defrule late (declare (salience 1)) (count (n 11)) => (println late))")', ""
    ),
    "an action fills an empty memory": COUNTING.format("(assert (seen 0))", "(assert (asked ?n))")
    + "(assert (seen 9))\n(run)",
    "an action retracts by index": COUNTING.format("(retract 2)", "(assert (asked ?n) (seen 0))"),
    "a modify makes a duplicate": COUNTING.format("(assert (count (n 10))) (println (fact-index ?c))", ""),
    "blockers come after the first firing": PHASES
    + "(run 1)\n(loop-for-count (?i 10) (assert (stop ?i)))\n(run)",
    "the agenda is listed midway": PHASES + "(run 3)\n(agenda)\n(run)",
    "a rule is refreshed midway": PHASES + "(run 1)\n(refresh pick)\n(println (matches pick terse))",
    "a new fact fills a memory": PHASES + "(assert (extra 1))\n(retract 1)\n(run)",
    "a blocker leaves before its memory is filled": PHASES + "(retract 1)\n(assert (extra 1))\n(run)",
    "one blocker leaves an old rule's match and a new one's": SHARED_BLOCKER
    + "(assert (phase 2) (thing 3))\n(retract 13)\n(run)",
    "one blocker leaves the matches of two rules": SHARED_BLOCKER
    + "(assert (phase 2) (step 2))\n(retract 13)\n(run)",
    "one blocker leaves after another has come": SHARED_BLOCKER
    + "(assert (phase 2) (step 2))\n(assert (part 11))\n(retract 13)\n(run)",
    "the strategy changes midway": PHASES + "(run 2)\n(set-strategy breadth)\n(run)",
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
    "a late rule shares the first pattern of a self-join": """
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


@pytest.mark.parametrize("seed", range(20))
def test_rules_added_one_by_one_find_their_facts(seed):
    """No pattern begins another: CLIPS would match old facts twice with the shorter one."""
    chance = random.Random(seed)

    def value():
        return chance.choice(["a", "b", '"a"', "1", "1.0"])

    def pattern():
        test = f"?x&:(neq ?x {value()})"
        first, second = chance.sample([value(), value(), test, f"~{value()}"], 2)
        return chance.choice(
            [f"(t (p {first}) (q {second}))", f"(o {first} $? {second})", f"(o {first} {second})"]
        )

    def change():
        facts = [f"(assert (t (p {value()}) (q {value()})))", f"(assert (o {value()} {value()}))"]
        some = f"(do-for-fact ((?f t)) (eq ?f:p {value()})"
        others = [f"{some} (retract ?f))", f"{some} (modify ?f (q {value()})))", "(reset)"]
        return chance.choices(facts + others, [12, 12, 2, 3, 1])[0]

    forms = ["(deftemplate t (slot p) (slot q))", "(watch activations)"]
    for number in range(40):
        forms += [change() for _ in range(chance.randrange(3))]
        forms.append(f"(defrule r{number} {pattern()} {pattern() * chance.randrange(2)} =>)")
    expected = real_output(forms)
    assert expected and our_output(forms) == expected


def test_a_failure_after_many_firings_names_its_call():
    engine = loads(COUNTING.format("(assert (seen (+ ?n 1) (/ 1 (- ?n 9))))", ""))()
    with pytest.raises(RuleError, match=r":5:\d+: rule count failed: / cannot divide by zero"):
        engine.run_batch()
    assert [str(element) for element in engine.memory.elements.values()] == ["(count (n 9))"]


class A(Fact):
    pass


class B(Fact):
    pass


def engine_with(*conditions):
    engine = type("Engine", (KnowledgeEngine,), {"first": Rule(*conditions)(lambda self: None)})()
    engine.reset()
    return engine


def test_an_action_may_look_at_an_empty_agenda():
    seen = []
    engine = type("Engine", (KnowledgeEngine,), {"r": Rule()(lambda self: seen.append(self.agenda.peek()))})()
    engine.reset()
    assert engine.run() == 1 and seen == [None]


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
