"""The words of `why`, `why-not` and `matches`."""

# ruff: noqa: F811
import pytest

from tests.scripts.debugging import debug  # noqa: F401

PEOPLE = """
(defglobal ?*calls* = 0)
(deftemplate person (slot name) (slot age) (multislot likes))
(deffacts people
  (person (name Ada) (age 15) (likes tea jam)) (person (name Bo) (age 40) (likes jam))
  (ticket Ada 1.0) (banned Bo) (city "Oslo") (route a b c))
"""
SHOP = """
class Order(Fact): pass
class Stock(Fact): pass
adult = Order(age=P(lambda age: age > 17))

class Shop(KnowledgeEngine):
    @DefFacts()
    def start(self):
        yield Order(item="tea", amount=3, age=15)
        yield Stock("tea", 2)

    @Rule(%s)
    def sell(self): pass
"""


@pytest.mark.parametrize(
    ("conditions", "words"),
    [
        ("(person (name Ada) (age ?a&:(> ?a 17)))", ["(name Ada)", "age is 15, which fails ?a&:(> ?a 17)"]),
        ("(ticket Ada 1)", ["f-3 (ticket Ada 1.0)", "field 2 is 1.0, not 1"]),
        ("(city Oslo)", ['field 1 is "Oslo", not Oslo']),
        ("(banned ?who) (ticket ?who ?)", ["condition 2", "(after f-4)", "field 1 is Ada, but ?who is Bo"]),
        ("(ticket Bo 2)", ["field 1 is Ada, not Bo", "field 2 is 1.0, not 2"]),
        ("(ticket ?)", ["it has 2 fields, but the pattern asks for 1"]),
        ("(route $? z)", ["the last field is c, not z"]),
        ("(route $? z $?)", ["nothing in it fits z at that place"]),
        ("(route $? b $? b $?)", ["f-6 (route a b c)", "its fields fit one by one, but not all at once"]),
        (
            "(person (name Bo) (likes ? ?))",
            ["likes has 1 field, but the pattern asks for 2", "name is Ada, not Bo"],
        ),
        ("(person (likes ? ? ? $?))", ["likes has 1 field, but the pattern asks for at least 3"]),
        ("(tickets ?)", ["There are no tickets facts. Did you mean ticket?"]),
        ("(person (age ?a))  (test (> ?a  50))", ["(test (> ?a  50))", "is false for ?a = 40  (after f-2)"]),
        ("(person (name ?n&Bo)) (not (banned ?n))", ["(not (banned ?n))", "is blocked by f-4 (banned Bo)"]),
        ("(not (and (banned ?n) (person (name ?n))))", ["blocked by f-4 (banned Bo) and f-2 (person"]),
        ("(exists (banned ?n) (ticket ?n ?))", ["(ticket ?n ?)", "field 1 is Ada, but ?n is Bo"]),
        ("(forall (person (name ?n)) (ticket ?n ?))", ["does not hold for f-2 (person (name Bo)"]),
        ("(ticket Bo ?n&:(> ?n 0))", ["field 1 is Ada, not Bo"]),
        ("(route z ?n&:(> ?n 0) ?)", ["field 1 is a, not z", "field 2 is b, which fails ?n&:(> ?n 0)"]),
        ("(not (not (city Rome)))", ["not Rome"]),
        ("(forall (person (name ?n)) (person (name ?n) (age 15)))", ["of 2:\n      f-2 (person (name Bo)"]),
        ("(or (banned Cy) (city Rome))", ["Every alternative fails", "Bo, not Cy", "not Rome"]),
        ("(logical ?t <- (ticket ?n 2)) (city ?)", ["condition 1", "  ?t <- (ticket ?n 2)"]),
        (
            "(city ?) (test (< (bind ?*calls* (+ ?*calls* 1)) 0))",
            ["binds a global, so it cannot be run again"],
        ),
    ],
)
def test_a_clips_condition_that_fails(debug, conditions, words):
    answer = debug(f"{PEOPLE} (defrule r {conditions} =>)")("why-not r")
    assert [word for word in words if word not in answer] == []


@pytest.mark.parametrize(
    ("conditions", "words"),
    [
        ("AS.o << Order(item='jam')", ["  AS.o << Order(item='jam')", "item is 'tea', not 'jam'"]),
        ("Order(amont=3)", ["No order fact has the field amont. Did you mean amount?"]),
        ("Fact(item='tea')", ["There are no such facts.", "f-1 (order (item tea)", "facts of a subclass"]),
        ("Order(amount=4, item=GT(5))", ["amount is 3, not 4", "item is 'tea', which fails GT(5)"]),
        ("Order(amount='3')", ["amount is 3, not '3'"]),
        (
            "Stock('jam') | Order(age=1) | ~Stock()",
            ["    Stock('jam')\n", "    Order(age=1)\n", "    ~Stock()\n"],
        ),
        ("Order(amount=GT(5))", ["amount is 3, which fails GT(5)"]),
        ("Order(amount=MATCH.n), Stock(W(), MATCH.n)", ["field 2 is 2, but n is 3"]),
        ("Stock(W(), W(), W())", ["it has 2 fields, but the pattern asks for at least 3"]),
        ("Stock(W(), MATCH.n),\n TEST(lambda n:\n n > 2)", ["TEST(lambda n: n > 2)", "is false for n = 2"]),
        ("NOT(Stock('tea')), salience=3", ["NOT(Stock('tea'))", "blocked by f-2 (stock tea 2)"]),
        (
            "OR(Stock('jam'), AND(Stock(), Order(age=1)))",
            ["Stock('jam')", "Order(age=1)", "age is 15, not 1"],
        ),
        ("adult", ["  adult\n", "age is 15, which fails"]),
        ("*[Stock('jam')]", ["(stock jam)", "field 1 is 'tea', not 'jam'"]),
    ],
)
def test_a_python_condition_that_fails(debug, conditions, words):
    answer = debug("from experta.operator import GT\n" + SHOP % conditions)("why-not sell")
    assert [word for word in words if word not in answer] == []


def test_what_is_ahead_and_why(debug):
    say = debug(
        """
        (defmodule MAIN (export ?ALL))
        (deffacts start (a) (b))
        (defrule old (a) =>) (defrule new (b) =>) (defrule low (declare (salience -5)) (a) =>)
        (defmodule OTHER (import MAIN ?ALL)) (defrule away (a) =>)
        """
    )
    assert say("why-not new") == "new: f-2 is first on the agenda."
    assert "the depth strategy prefers the newest activation" in say("why-not old")
    assert "behind 2 others.\n  new: f-2 is first: its salience is 0, against -5." in say("why-not low")
    assert "its module, OTHER, is not in focus" in say("why-not away")
    assert "new has already fired on f-2, in step 1." in say("step", "why-not new")


def test_the_past_is_explained_as_it_was(debug):
    say = debug(
        """
        (deffacts start (door 1) (door 2) (lock 2))
        (defrule unlock (declare (salience 1)) ?l <- (lock ?) => (retract ?l))
        (defrule enter ?d <- (door ?n) (not (lock ?n)) => (retract ?d))
        """
    )
    assert "(door 1) would match, but was retracted in step 3, when enter" in say("continue", "why-not enter")
    assert "enter: f-1,* is on the agenda" in say("goto 0", "why-not enter")
    assert "is blocked by f-3 (lock 2)" in say("why-not enter ?n=2")
    assert say("matches enter").splitlines() == [
        "1. ?d <- (door ?n)",
        "     by itself: 2 facts  f-1  f-2",
        "2. (not (lock ?n))",
        "     by itself: 1 fact  f-3",
        "     so far:    1 match  f-1",
        "On the agenda",
        "     now:       1 activation  f-1",
    ]


def test_a_test_that_asks_a_question_is_not_run_again(debug):
    say = debug(SHOP % "Stock(), TEST(lambda: input('Sell? ') == 'yes')", answers=["no"])
    assert "asks a question" in say("why-not sell")
    assert say.output == "Sell? "


def test_why_follows_retracted_and_modified_facts_down_to_the_given_ones(debug):
    say = debug(
        """
        (deftemplate pot (slot state))
        (deffacts start (pot (state cold)) (gas) (unused))
        (defrule boil ?p <- (pot (state cold)) ?g <- (gas) => (retract ?g) (modify ?p (state hot)))
        (defrule pour (pot (state hot)) => (assert (tea)))
        """
    )
    assert say("continue", "why f-4").splitlines() == [
        "f-4 (tea)",
        "    asserted in step 2 by pour: f-1",
        "f-1 (pot (state hot))",
        "    modified in step 1 by boil: f-1,f-2",
        "f-2 (gas)  (retracted in step 1)",
        "    given",
        "f-1 (pot (state cold))  (retracted in step 1)",
        "    given",
    ]
    assert "The chain goes on" in say("why f-4 2")
    assert say("goto 0", "why f-1") == "f-1 (pot (state cold))\n    given"


def test_facts_and_dicts_within_a_fact_stay_short(debug):
    say = debug(
        """
        class Search(KnowledgeEngine):
            @Rule(AS.start << InitialFact())
            def grow(self, start):
                self.declare(Fact(parent=start, path=[start], cost={"fuel": [1]}))
        """
    )
    assert "(fact (parent <Fact-0>) (path <Fact-0>) (cost {'fuel': [1]}))" in say("step")


def test_output_includes_what_came_before_the_run_and_from_earlier_engines(debug):
    say = debug(
        """
        class Greeter(KnowledgeEngine):
            @Rule()
            def greet(self): print("hello")
        for name in (input("Who? "), "bo"):
            print(name)
            engine = Greeter(); engine.reset(); engine.run()
        """,
        answers=["ann"],
    )
    assert say("output") == "Who? ann\nann"
    assert "moved on to another engine" in say("continue")
    assert say("output") == "Who? ann\nann\nhello\nbo\nhello"
