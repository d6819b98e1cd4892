"""What Experta lacks, or gets wrong."""

import pytest

from defrule import (
    AS,
    LOGICAL,
    MATCH,
    NOT,
    TEST,
    DefruleError,
    Fact,
    Field,
    KnowledgeEngine,
    LoadError,
    P,
    Rule,
)
from defrule.kernel.failures import rule_error
from defrule.python.stock import experta
from tests.engine.python.engines import CLASSIC, OURS, A, B, C, engine_with

x = MATCH.x
pytestmark = pytest.mark.parametrize("base", [OURS, CLASSIC], ids=["ours", "classic"])


def started(engine, *facts):
    engine.reset()
    engine.declare(*facts)
    return engine


def shown(engine):
    return [repr(fact) for fact in engine.facts.values()][1:]


def test_every_blocked_rule_leaves_the_agenda(base):
    rules = {f"r{n}": [A(), NOT(B(n))] for n in range(8)}
    for blocked in range(8):
        engine = started(engine_with(base, **rules), A(), B(blocked))
        engine.run()
        assert sorted(name for name, _ in engine.log) == [name for name in rules if name != f"r{blocked}"]


def test_rules_that_compete_for_a_fact_take_it_once(base):
    takers = {f"r{n}": Rule(AS.f << A())(lambda self, f: self.retract(f)) for n in range(8)}
    assert started(type("Engine", (base,), takers)(), A(1), A(2), A(3)).run() == 3


def test_a_fact_declared_and_retracted_in_one_action_fires_nothing(base):
    engine = engine_with(base, seen=[A()])
    engine.add_rule(Rule()(lambda self: self.retract(self.declare(A()))), "flicker")
    assert (started(engine).run(), engine.log) == (1, [])


def test_a_passing_blocker_lets_a_rule_fire_again(base):
    engine = engine_with(base, free=[A(), NOT(B())])
    engine.add_rule(Rule(salience=-1)(lambda self: self.retract(self.declare(B()))), "flicker")
    started(engine, A()).run()
    assert len(engine.log) == 2


def test_a_rule_without_conditions_fires_once(base):
    class Engine(base):
        make = Rule()(lambda self: self.declare(A()))
        use = Rule(AS.f << A())(lambda self, f: self.retract(f))

    assert started(Engine()).run(50) == 2


def test_an_action_sees_the_agenda_that_it_has_made(base):
    class Engine(base):
        @Rule(A(x), NOT(B(x)))
        def mark(self, x):
            self.declare(B(1), B(2))
            self.waiting = len(self.agenda.activations)

    engine = started(Engine(), A(1), A(2), A(3))
    engine.run(1)
    assert engine.waiting == 0


def test_ties_go_in_order_of_definition(base):
    engine = started(engine_with(base, **{name: [A()] for name in "qwerty"}), A())
    engine.run()
    assert "".join(name for name, _ in engine.log) == "qwerty"


def test_depth_prefers_the_newest_activation_and_experta_the_newest_fact(base):
    engine = started(engine_with(base, freed=[A(), NOT(B())], plain=[C()]), B(), A(), C())
    engine.retract(1)
    engine.run()
    assert [name for name, _ in engine.log] == (["freed", "plain"] if base is OURS else ["plain", "freed"])


def test_an_activation_lists_its_facts_in_pattern_order(base):
    engine = started(engine_with(base, r=[A(n) for n in range(5)]), A(3), A(0), A(4), A(2), A(1))
    assert [fact.__factid__ for fact in engine.agenda.activations[0].facts] == [2, 5, 4, 1, 3]


def test_two_engines_of_one_class_keep_their_own_self(base):
    first = engine_with(base, seen=[A(x)])
    second = type(first)()
    second.log = []
    bound = first.seen
    started(first, A(1)), started(second, A(2)), second.seen
    first.run(), second.run(), bound(x=3)
    assert (first.log, second.log) == ([("seen", {"x": 1}), ("seen", {"x": 3})], [("seen", {"x": 2})])


def test_one_fact_object_can_serve_two_engines(base):
    fact = A(1)
    first, second = started(base(), fact), started(base(), B(), fact)
    first.retract(fact)
    assert (shown(first), shown(second)) == ([], ["B()", "A(1)"])


def test_logical_support(base):
    class Engine(base):
        derive = Rule(LOGICAL(A(x), NOT(C(x))))(lambda self, x: self.declare(B(x % 2)))

    engine = started(Engine(), A(1), A(2), A(4))
    engine.run()
    engine.retract(2)
    assert {"B(0)", "B(1)"} <= set(shown(engine))
    engine.retract(3)
    engine.declare(C(1))
    assert shown(engine) == ["A(1)", "C(1)"]


def test_rules_come_and_go_on_a_live_engine(base):
    engine = started(engine_with(base, old=[A(x)]), A(1), B(1), A(2))

    @Rule(A(x), B(x))
    def new(self, x):
        self.log.append(("new", x))

    engine.add_rule(new)
    engine.remove_rule("old")
    engine.run()
    assert engine.log == [("new", 1)]
    assert [rule.name for rule in engine.rules] == ["new"]
    with pytest.raises(DefruleError, match="no rule old"):
        engine.remove_rule("old")


def test_clearing_the_facts_retracts_them(base):
    engine = started(engine_with(base, seen=[A()]), A())
    engine.facts.clear()
    assert (len(engine.facts), engine.run()) == (0, 0)
    assert engine.declare(A())


def test_an_action_that_raises_is_reported_and_the_run_can_go_on(base):
    class Engine(base):
        @Rule(A(x))
        def invert(self, x):
            self.declare(B(x))
            self.declare(C(1 / x))

    engine = started(Engine(), A(2), A(0))
    with pytest.raises(ZeroDivisionError) as caught:
        engine.run()
    report = rule_error(caught.value)
    assert (report.rule, report.facts, report.position.text.strip()) == (
        "invert",
        ("f-2 (a 0)",),
        "self.declare(C(1 / x))",
    )
    assert (engine.running, engine.run()) == (False, 1)
    assert shown(engine)[2:] == ["B(0)", "B(2)", "C(0.5)"]


@pytest.mark.parametrize("conditions", [[A(x & P(lambda n: 1 / n))], [A(x), TEST(lambda x: 1 / x)]])
def test_a_test_that_raises_fails_for_that_fact_alone(base, conditions):
    engine = started(engine_with(base, picky=conditions, easy=[A(x)]))
    with pytest.raises(ZeroDivisionError) as caught:
        engine.declare(A(0))
    assert rule_error(caught.value).rule == "picky"
    engine.declare(A(1))
    engine.run()
    assert sorted((name, found["x"]) for name, found in engine.log) == [
        ("easy", 0),
        ("easy", 1),
        ("picky", 1),
    ]


def test_a_refused_modify_loses_nothing(base):
    class Count(Fact):
        n = Field(int)

    engine = started(base(), Count(n=1))
    with pytest.raises(ValueError, match="'n'"):
        engine.modify(engine.facts[1], n="one")
    assert shown(engine) == ["Count(n=1)"]


def test_a_strategy_class_is_refused_with_advice(base):
    class Mine(experta.strategies.DepthStrategy):
        pass

    with pytest.raises(LoadError, match="--stock"):
        type("Engine", (base,), {"__strategy__": Mine})()


def test_expertas_own_fact_class_still_works(base):
    class Theirs(experta.Fact):
        pass

    engine = started(engine_with(base, seen=[Theirs(x), experta.Fact(x)]), Theirs(1), Fact(1))
    assert engine.run() == 1
    assert isinstance(engine, KnowledgeEngine)
