"""The engine's interface. A test that takes `base` runs on Experta too, which vouches for what it expects."""

import copy
import functools
import logging
import pickle

import pytest

import defrule
from defrule import AS, MATCH, NOT, TEST, DefFacts, Fact, Field, L, Rule, W
from defrule.python.stock import experta
from tests.engine.python.engines import CLASSIC, OURS, STOCK, A, B, engine_with


@pytest.fixture(params=[STOCK, CLASSIC, OURS], ids=["stock", "classic", "ours"])
def base(request):
    return request.param


@pytest.fixture
def engine(base):
    engine = engine_with(base, seen=[A(MATCH.x)])
    engine.reset()
    return engine


class User(Fact):
    name = Field(str, mandatory=True)
    age = Field(lambda age: age >= 0)
    tags = Field([str], default=list)
    role = Field(str, default="guest")


def contents(engine):
    return [(index, repr(fact)) for index, fact in engine.facts.items()]


def test_we_offer_every_name_that_experta_does():
    theirs = {name for name, value in vars(experta).items() if not isinstance(value, type(experta))}
    assert {name for name in theirs if not name.startswith("_")} <= set(defrule.__all__)


def test_reset_leaves_only_the_initial_fact(engine):
    engine.declare(A(1))
    engine.reset()
    assert contents(engine) == [(0, "InitialFact()")]
    assert isinstance(engine.facts[0], experta.InitialFact)
    assert not engine.agenda.activations


def test_declare_returns_the_last_fact_or_none_for_a_duplicate(engine):
    fact = A(2, j=1, k=2)
    assert engine.declare(A(1), fact) is fact
    assert (str(fact), fact.__factid__, fact["__factid__"]) == ("<f-2>", 2, 2)
    assert engine.declare(A(2, k=2, j=1)) is None
    assert engine.declare(A(1.0)) is None
    assert engine.declare(B(1)).__factid__ == 3


def test_duplicates_when_allowed(engine):
    engine.facts.duplication = True
    first, _ = engine.declare(A(1)), engine.declare(A(1))
    engine.retract(first)
    engine.declare(A(1))
    engine.run()
    assert list(engine.facts) == [0, 2, 3]
    assert len(engine.log) == 2


def test_retract_by_fact_or_index(engine):
    engine.declare(A(1), A(2))
    gone = engine.declare(A(3))
    engine.retract(1)
    engine.retract(gone)
    engine.run()
    assert engine.log == [("seen", {"x": 2})]
    for missing in (1, gone, A(9)):
        with pytest.raises(IndexError):
            engine.retract(missing)


def test_modify_makes_a_new_fact(engine):
    old = engine.declare(A(1, 2, k=3))
    new = engine.modify(old, _1="b", k=4, j=[5])
    assert contents(engine)[1:] == [(2, "A(1, 'b', k=4, j=frozenlist([5,]))")]
    assert new is engine.facts[2]
    assert repr(old) == "A(1, 2, k=3)"


def test_modify_into_a_duplicate_leaves_one(engine):
    engine.declare(A(1))
    assert engine.modify(engine.declare(A(2)), _0=1) is None
    assert list(engine.facts) == [0, 1]


def test_duplicate_keeps_the_original(engine):
    engine.duplicate(engine.declare(A(1, k=2)), k=3)
    assert contents(engine)[1:] == [(1, "A(1, k=2)"), (2, "A(1, k=3)")]


def test_a_declared_fact_is_frozen(engine):
    given = {"list": [1, {2}]}
    fact = engine.declare(A(given))
    given["list"].append(3)
    assert fact.as_dict() == {0: {"list": [1, {2}]}}
    with pytest.raises(RuntimeError):
        fact["k"] = 1
    with pytest.raises(TypeError):
        A(bytearray())


def test_a_fact_can_be_filled_before_it_is_declared(engine):
    fact = A()
    fact[0] = [1]
    engine.declare(fact)
    engine.run()
    assert engine.log == [("seen", {"x": (1,)})]
    assert pickle.loads(pickle.dumps(fact)) == fact


def test_a_fact_can_hold_a_fact(engine):
    inner = engine.declare(B(1))
    engine.declare(A(inner))
    engine.run()
    assert engine.log[0][1]["x"] is inner


@pytest.mark.parametrize(
    ("fact", "error"),
    [
        (User(), ValueError),
        (User(name=5), ValueError),
        (User(name="u", age=-1), ValueError),
        (User(name="u", tags=[1]), ValueError),
        (A(L(1)), TypeError),
        (A(k=W()), TypeError),
        (A(a__b=1), KeyError),
    ],
    ids=repr,
)
def test_a_bad_fact_is_refused(engine, fact, error):
    with pytest.raises(error):
        engine.declare(fact)
    assert list(engine.facts) == [0]


def test_defaults_are_read_but_not_stored(engine):
    user = engine.declare(User(name="u", extra=1))
    assert (user["role"], user["tags"], "role" in user) == ("guest", [], False)
    with pytest.raises(KeyError):
        user["age"]


def test_fields_are_inherited(engine):
    class Admin(User):
        role = Field(str, default="admin")

    assert engine.declare(Admin(name="a"))["role"] == "admin"
    with pytest.raises(ValueError, match="name"):
        engine.declare(Admin())


def test_a_fact_class_with_its_own_constructor(engine):
    class Point(Fact):
        def __init__(self, x, y=0):
            super().__init__(x=x, y=y)

    assert engine.modify(engine.declare(Point(1)), y=2).as_dict() == {"x": 1, "y": 2}


def test_deffacts_go_by_order_then_name_and_get_the_arguments_they_name(base):
    class Engine(base):
        @DefFacts(order=1)
        def a_late(self, **rest):
            yield A(*sorted(rest))

        @DefFacts()
        def z(self, size=0):
            yield A("z", size)

        @DefFacts()
        def y(self):
            yield A("y")

    engine = Engine()
    engine.reset(size=3, colour=1)
    assert [text for _, text in contents(engine)[1:]] == ["A('y')", "A('z', 3)", "A('colour', 'size')"]
    engine.reset()
    assert [text for _, text in contents(engine)[1:]] == ["A('y')", "A('z', 0)", "A()"]


def test_run_takes_steps(engine):
    engine.declare(A(1), A(2), A(3))
    engine.run(0)
    engine.run(2)
    assert [variables["x"] for _, variables in engine.log] == [3, 2]
    engine.run()
    engine.run()
    assert len(engine.log) == 3


@pytest.mark.parametrize("stop", ["halt", "reset"])
def test_halt_and_reset_end_the_run_after_the_action(base, stop):
    log = []

    class Engine(base):
        @DefFacts()
        def start(self):
            yield from (A(1), A(2))

        @Rule(A(MATCH.x))
        def once(self, x):
            assert self.running
            getattr(self, stop)()
            log.append(x)

    engine = Engine()
    engine.reset()
    engine.run()
    assert (log, engine.running) == ([2], False)
    engine.run()
    assert log == [2, 1 if stop == "halt" else 2]


def test_salience_comes_first(base):
    log = []

    class Engine(base):
        low = Rule(A(), salience=-20000)(lambda self: log.append("low"))
        half = Rule(B(), salience=0.5)(lambda self: log.append("half"))
        plain = Rule(A())(lambda self: log.append("plain"))

    engine = Engine()
    engine.reset()
    engine.declare(B(), A())
    engine.run()
    assert log == ["half", "plain", "low"]


def test_rules_are_inherited_overridden_and_switched_off(base):
    log = []

    class Mixin:
        @Rule(A(), salience=4)
        def mixed(self):
            log.append("mixed")

    class Parent(base):
        @Rule(A(), salience=3)
        def kept(self):
            log.append("kept")

        @Rule(A(), salience=2)
        def changed(self):
            log.append("old")

        @Rule(A())
        def dropped(self):
            log.append("dropped")

    class Child(Mixin, Parent):
        dropped = None

        @Rule(A(), salience=1)
        def changed(self):
            log.append("new")
            super().changed()

    engine = Child()
    engine.reset()
    engine.declare(A())
    engine.run()
    assert log == ["mixed", "kept", "new", "old"]
    assert sorted(rule.__name__ for rule in engine.get_rules()) == ["changed", "kept", "mixed"]


def test_an_action_gets_the_variables_that_it_names_however_it_is_wrapped(base):
    log = []

    def wrapped(function):
        @functools.wraps(function)
        def wrapper(self, **variables):
            return function(self, **variables)

        return wrapper

    class Engine(base):
        @Rule(AS.f << A(MATCH.x, MATCH.y), salience=1)
        def some(self, y, absent="default", *, f):
            log.append((y, absent, f[0]))

        @Rule(A(MATCH.x, MATCH.y))
        @wrapped
        def decorated(self, x):
            log.append(x)

    engine = Engine()
    engine.reset()
    engine.declare(A(1, 2))
    engine.run()
    assert log == [(2, "default", 1), 1]


def test_a_subclass_may_use_our_extra_names(base):
    class Engine(base):
        def __init__(self):
            super().__init__()
            self.rules, self.memory, self.relation, self.write = [], {}, "friend", None

        @Rule(AS.f << A(1))
        def listen(self, f):
            self.rules.append(self.modify(f, _0=2))

    engine = Engine()
    engine.reset()
    engine.declare(A(1))
    engine.run()
    assert list(map(repr, engine.rules)) == ["A(2)"]


def test_rules_can_come_from_get_rules(base):
    log = []

    class Engine(base):
        def get_rules(self):
            made = [Rule(A(n), salience=n)(lambda self, n=n: log.append(n)) for n in range(3)]
            return [*super().get_rules(), *made]

    engine = Engine()
    engine.reset()
    engine.declare(A(0), A(2), A(1))
    engine.run()
    assert log == [2, 1, 0]


def test_modify_goes_through_an_overridden_retract_and_declare(base):
    log = []

    class Engine(base):
        def declare(self, *facts):
            log.append("declare")
            return super().declare(*facts)

        def retract(self, fact):
            log.append("retract")
            super().retract(fact)

    engine = Engine()
    engine.reset()
    engine.modify(engine.declare(A(1)), _0=2)
    assert log == ["declare", "retract", "declare"]


def test_the_agenda_lists_the_next_activation_last(engine):
    engine.declare(A(1), A(2))
    last = engine.agenda.activations[-1]
    assert (len(engine.agenda.activations), last.rule.__name__, last.context["x"]) == (2, "seen", 2)
    assert list(last.facts) == [engine.facts[2]]
    assert engine.agenda.get_next() == last
    engine.run()
    assert engine.log == [("seen", {"x": 1})]


def test_facts_print_one_to_a_line(engine):
    engine.declare(A("a", k=1))
    assert str(engine.facts) == "<f-0>: InitialFact()\n<f-1>: A('a', k=1)"
    assert (len(engine.facts), engine.facts.last_index, engine.facts.get(7)) == (2, 2, None)


def test_watch_logs_facts_and_firings(base, caplog):
    language = experta if base is STOCK else defrule
    engine = engine_with(base, seen=[A(MATCH.x)])
    engine.reset()
    language.watch("RULES", "FACTS", level=logging.INFO)
    try:
        fact = engine.declare(A(1))
        engine.run()
        engine.retract(fact)
    finally:
        language.unwatch()
    engine.declare(A(2))
    assert caplog.messages == [" ==> <f-1>: A(1)", "FIRE 1 seen: <f-1>", " <== <f-1>: A(1)"]


def test_a_test_can_read_what_changes(base):
    limit = [0]
    engine = engine_with(base, over=[A(MATCH.x), TEST(lambda x: x > limit[0]), NOT(B())])
    engine.reset()
    engine.declare(A(1))
    limit[0] = 5
    engine.declare(A(2))
    engine.run()
    assert engine.log == [("over", {"x": 1})]


@pytest.mark.parametrize("base", [STOCK, CLASSIC])
class TestLooseEnds:
    def test_a_kept_fact_list_outlives_a_reset(self, engine):
        engine.declare(A(1))
        kept = engine.facts
        engine.reset()
        engine.declare(A(2), A(3))
        assert (repr(kept[1]), len(kept), len(engine.facts)) == ("A(1)", 2, 3)

    def test_a_loop_written_after_expertas_own(self, engine):
        engine.declare(A(1), A(2))
        engine.running = True
        while engine.running:
            engine.strategy.update_agenda(engine.agenda, *engine.get_activations())
            if not (activation := engine.agenda.get_next()):
                break
            activation.rule(engine, **{k: v for k, v in activation.context.items() if k[:2] != "__"})
        assert engine.log == [("seen", {"x": 2}), ("seen", {"x": 1})]

    def test_a_new_matcher_takes_up_new_rules(self, engine):
        type(engine).late = Rule(B())(lambda self: self.log.append("late"))
        engine.matcher = engine.__matcher__(engine)
        engine.reset()
        engine.declare(A(1), B())
        engine.run()
        assert engine.log == ["late", ("seen", {"x": 1})]


@pytest.mark.parametrize("others", [{}, {"tags": ["new"]}])
def test_a_fact_within_a_fact_joins_with_itself(base, others):
    rules = {"field": [AS.a << A(), B(owner=MATCH.a)], "item": [AS.a << A(), B(all__0=MATCH.a)]}
    engine = engine_with(base, **rules)
    engine.reset()
    owner = engine.declare(A(1))
    engine.declare(B(owner=owner, **others), B(all=[owner]))
    engine.run()
    assert sorted(name for name, _ in engine.log) == ["field", "item"]


@pytest.mark.parametrize(
    "snapshot", [copy.copy, copy.deepcopy, lambda facts: pickle.loads(pickle.dumps(facts))]
)
def test_a_copy_of_the_facts_stays_as_it_was(engine, snapshot):
    engine.declare(A(1))
    before = snapshot(engine.facts)
    engine.declare(A(2))
    assert [fact.as_dict() for fact in before.values()] == [{}, {0: 1}]


def test_retracting_what_is_not_a_fact():
    engine = OURS()
    engine.declare(A(1))
    with pytest.raises(TypeError, match="not None, which `declare` returns for a duplicate"):
        engine.retract(engine.declare(A(1)))
