"""Rules at the stated limits run, and those past them are refused. Dead matches do not pile up."""

import gc
import sys

import pytest

import defrule
from defrule import AS, MATCH, NOT, OR, Fact, KnowledgeEngine, LoadError, Rule


class Link(Fact):
    pass


class Tick(Fact):
    pass


def engine_with(*conditions):
    engine = type("Engine", (KnowledgeEngine,), {"only": Rule(*conditions)(lambda self: None)})()
    engine.reset()
    return engine


def test_a_chain_of_200_patterns():
    engine = engine_with(*(Link(n, getattr(MATCH, f"v{n}"), getattr(MATCH, f"v{n + 1}")) for n in range(200)))
    engine.declare(*(Link(n, n, n + 1) for n in reversed(range(200))))
    assert engine.run() == 1


def test_199_negations_are_withdrawn_together():
    engine = engine_with(Tick(), *(NOT(Link(n)) for n in range(199)))
    gone = []
    engine.listen(type("Ear", (defrule.Listener,), {"deactivated": lambda self, each: gone.append(each)})())
    engine.retract(engine.declare(Tick()))
    assert len(gone) == 1 and engine.run() == 0


def test_a_pattern_that_tests_500_fields():
    fields = " ".join(f"~{n}" for n in range(500))
    engine = defrule.loads(f"(deffacts f (row {'x ' * 500})) (defrule r (row {fields}) =>)")()
    engine.reset()
    assert engine.run() == 1


def test_a_rule_nests_loops_around_a_deep_match():
    fields = " ".join(f"$? {n}" for n in range(8))
    chain = " ".join(f"(link {n} ?v{n}&:(> ?v{n} 0))" for n in range(12))
    row = "(assert (row (- -1 ?n) 0 1 2 3 4 5 6 7))"
    nested = "(loop-for-count 1 " * 30 + row + ")" * 30
    engine = defrule.loads(f"""
        (deffacts f {"".join(f"(link {n} 1) (go {n})" for n in range(12))})
        (defrule deep (row {fields}) {chain} (not (link 0 ?x&:(> ?x 1))) =>)
        (defrule shallow (go ?n) => {row} {nested})""")()
    engine.reset()
    assert engine.run() == 12 + 12


def test_a_pattern_with_30_multifields():
    fields = " ".join(f"$? {n}" for n in range(30))
    engine = defrule.loads(
        f"(deffacts f (row {' '.join(map(str, range(30)))})) (defrule r (row {fields}) =>)"
    )()
    engine.reset()
    assert engine.run() == 1


def nested(depth):
    condition = Link()
    for _ in range(depth):
        condition = NOT(Tick(), condition)
    return condition


@pytest.mark.parametrize(("depth", "firings"), [(49, 0), (50, 1)])
def test_groups_50_deep(depth, firings):
    engine = engine_with(nested(depth))
    engine.declare(Tick(), Link())
    assert engine.run() == firings


@pytest.mark.parametrize(
    ("conditions", "message"),
    [
        ([Link(n) for n in range(201)], "more than 200 conditions"),
        ([OR(Link(n), Tick(n)) for n in range(40)], "more than 4096 alternatives"),
        ([nested(51)], "more than 50 deep"),
        ([nested(400)], "more than 50 deep"),
    ],
)
def test_past_a_limit_the_rule_is_named(conditions, message):
    with pytest.raises(LoadError, match=f"rule only.*{message}"):
        engine_with(*conditions)


def test_dead_matches_do_not_pile_up():
    class Engine(KnowledgeEngine):
        @Rule(AS.tick << Tick(MATCH.n), salience=1)
        def count(self, tick, n):
            self.modify(tick, _0=n + 1)

        @Rule(Link(MATCH.x), Tick(MATCH.n), NOT(Link(0)), Link(MATCH.n))
        def blocked(self):
            pass

        @Rule(Link(MATCH.x), Tick(), NOT(Link(MATCH.x), Tick(-1)))
        def starved(self):
            pass

    def blocks_after(firings):
        engine.run(firings)
        gc.collect()
        return sys.getallocatedblocks()

    engine = Engine()
    engine.reset()
    engine.declare(*map(Link, range(10)), Tick(0))
    settled = blocks_after(1000)
    assert blocks_after(5000) - settled < 500
