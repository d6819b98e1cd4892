"""A history keeps the parts of a Python Fact or an instance, and gives back one fact for them."""

import gc
import weakref
from itertools import count, pairwise

import pytest

import defrule
from defrule import AS, MATCH, TEST, Fact, Field, KnowledgeEngine, Rule
from defrule.inspection.recording import history as recording
from defrule.inspection.recording.history import History
from defrule.kernel import COMPILED


class Count(Fact):
    pass


class Noted(Fact):
    def __repr__(self):
        return f"Noted({self.note})"


class Counting(KnowledgeEngine):
    @Rule(AS.count << Count(n=MATCH.n), TEST(lambda n: n < 30))
    def up(self, count, n):
        self.modify(count, n=n + 1)


@pytest.fixture(autouse=True)
def short_pages(monkeypatch):
    monkeypatch.setattr(recording, "PAGE_SIZE", 5)


def recorded(engine):
    engine.reset()
    return engine, History(engine)


def test_a_fact_is_one_object_on_every_page():
    engine, history = recorded(Counting())
    first = weakref.ref(engine.declare(Count(n=0, unit="kg", sizes=(1, 2))))
    engine.run()
    assert (first() is None) == COMPILED
    steps = [history.step(number) for number in range(1, history.last + 1)]
    for n, (before, step) in enumerate(pairwise(steps)):
        (made,), (gone,) = before.asserted, step.retracted
        assert made is gone is step.activation.elements[0]
        assert made.fact.as_dict() == {"n": n, "unit": "kg", "sizes": (1, 2)}
        assert (type(made.fact), made.fact.__factid__, made.alive) == (Count, n + 1, False)
        assert step.activation.context["n"] == n
    assert len(steps) == 31 and steps[-1].asserted[0].fact is engine.facts[31]


def test_a_later_rule_reads_more_of_a_fact_that_has_gone():
    engine, history = recorded(Counting())
    engine.declare(Count(n=99, unit="kg", place="yard"))
    history.update()
    engine.add_rule(Rule(Count(unit=MATCH.unit, place=MATCH.place))(lambda self: self.retract(1)), "late")
    engine.run()
    gc.collect()
    narrow = history.step(1).asserted[0]
    fired = history.step(history.last).activation
    assert fired.elements[0] is narrow and fired.context == {"unit": "kg", "place": "yard"}


def test_a_fact_with_attributes_is_kept_whole():
    engine, history = recorded(Counting())
    engine.declare(Noted(1)).note = "by hand"
    engine.retract(1)
    history.update()
    assert repr(history.step(1).retracted[0].fact) == "Noted(by hand)"


def test_each_version_of_an_instance_comes_back():
    text = """(defclass C (is-a USER) (slot n)) (definstances given (c of C (n 0)))
        (defrule up ?c <- (object (n ?n&:(< ?n 20))) => (send ?c put-n (+ ?n 1)))"""
    engine, history = recorded(defrule.loads(text)())
    engine.run()
    steps = [history.step(number) for number in range(1, 21)]
    assert [step.activation.context["n"] for step in steps] == list(range(20))
    assert all(a.asserted[0] is b.retracted[0] for a, b in pairwise(steps))


def test_a_fact_that_has_gone_has_its_attributes_and_the_defaults_that_it_drew():
    numbers = count(1)

    class Order(Fact):
        number = Field(int, default=lambda: next(numbers))

    engine, history = recorded(Counting())
    order = engine.declare(Order(item="tea"))
    order.note, drawn = "urgent", order["number"]
    engine.retract(order)
    del order
    history.update()
    gone = history.step(1).retracted[0].fact
    assert (gone["number"], gone.note, next(numbers)) == (drawn, "urgent", 2)


def test_a_fact_that_something_else_keeps_comes_back_as_itself():
    engine, history = recorded(Counting())
    fact = engine.declare(Count(n=99))
    engine.retract(fact)
    history.update()
    assert history.step(1).retracted[0].fact is fact
