"""Accumulators, against recomputation."""

import math
import random
import statistics
from datetime import timedelta
from decimal import Decimal
from fractions import Fraction

import pytest

import defrule
from defrule import (
    ACCUMULATE,
    AS,
    COLLECT,
    COUNT,
    EXISTS,
    LOGICAL,
    MANY,
    MATCH,
    MAX,
    MIN,
    NOT,
    OR,
    SUM,
    TEST,
    Fact,
    KnowledgeEngine,
    LoadError,
    Rule,
)
from defrule.inspection.checking.check import check
from defrule.inspection.topology import topology
from defrule.python.engine import runtime_of
from tests.engine.python.engines import OURS, A, B, C, engine_with, firings


class Product:
    def __init__(self):
        self.value = Fraction(1)

    def add(self, value):
        self.value *= abs(Fraction(value)) + 1

    def remove(self, value):
        self.value /= abs(Fraction(value)) + 1

    def result(self):
        return self.value


KINDS = {  # the condition for an operand and conditions, and its value for a list; None for no match
    "count": (lambda _, *conditions: COUNT(*conditions), len),
    "sum": (SUM, math.fsum),
    "min": (MIN, lambda values: min(values, default=None)),
    "max": (MAX, lambda values: max(values, default=None)),
    "collect": (COLLECT, tuple),
    "class": (
        lambda *parts: ACCUMULATE(Product, *parts),
        lambda vs: math.prod(abs(Fraction(v)) + 1 for v in vs),
    ),
    "function": (
        lambda *parts: ACCUMULATE(statistics.median, *parts),
        lambda vs: statistics.median(vs) if vs else None,
    ),
}
K, V = MATCH.k, MATCH.v


def shapes(make, value):
    """Each rule's conditions, and its values of `r` for lists of the facts of A, B and C, each as (k, v)."""

    def under(key, facts):
        return value([v for k, v in facts if k == key])

    def each(values):
        return [r for r in values if r is not None]

    return {
        "first": ([AS.r << make(V, B(v=V))], lambda a, b, c: each([value([v for _, v in b])])),
        "keyed": ([A(k=K), AS.r << make(V, B(k=K, v=V))], lambda a, b, c: each(under(k, b) for k, _ in a)),
        "own": ([B(k=K), AS.r << make(V, B(k=K, v=V))], lambda a, b, c: each(under(k, b) for k, _ in b)),
        "inner": (
            [AS.r << make(V, A(k=K), B(k=K, v=V), NOT(C(k=K)))],
            lambda a, b, c: each([value([v for k, _ in a for j, v in b if j == k and k not in dict(c)])]),
        ),
        "joined": (
            [AS.r << make(V, B(v=V)), A(v=MATCH.r), TEST(lambda r: r != 2)],
            lambda a, b, c: [v for _, v in a if v == value([v for _, v in b]) != 2],
        ),
        "nested": (
            [AS.r << make(MATCH.n, A(k=K), AS.n << COUNT(B(k=K)))],
            lambda a, b, c: each([value([sum(j == k for j, _ in b) for k, _ in a])]),
        ),
        "denied": (
            [C(k=K, v=MATCH.r), NOT(AS.n << make(V, B(k=K, v=V)), TEST(lambda n: n == 1))],
            lambda a, b, c: [v for k, v in c if under(k, b) != 1],
        ),
        "exists": (
            [
                EXISTS(AS.n << COUNT(A()), TEST(lambda n: n > 1)),
                OR(AS.r << make(lambda v: -v, C(v=V)), B(v=MATCH.r)),
            ],
            lambda a, b, c: each([value([-v for _, v in c]), *(v for _, v in b)]) if len(a) > 1 else [],
        ),
    }


@pytest.mark.parametrize("kind", KINDS)
def test_each_accumulator_agrees_with_a_recomputation(kind):
    rules = shapes(*KINDS[kind])
    for seed in range(8):
        chance = random.Random(seed)
        engine = engine_with(OURS, **{name: conditions for name, (conditions, _) in rules.items()})
        engine.reset()
        for _ in range(80):
            facts, luck = [fact for fact in engine.facts.values() if "k" in fact], chance.random()
            k, v = chance.randrange(3), chance.choice([0, 1, 2, 3, 0.1, 0.2, -1e17, 1e17])
            if luck < 0.02:
                engine.reset()
            elif luck < 0.06:
                name = chance.choice(list(rules))
                engine.add_rule(Rule(*rules[name][0])(lambda self, r: None), name)
            elif luck < 0.09:
                runtime_of(engine)._mend()
            elif luck < 0.2 and facts:
                engine.modify(chance.choice(facts), v=v)
            elif luck < 0.45 and facts:
                engine.retract(chance.choice(facts))
            else:
                engine.declare(chance.choice([A, B, B, C])(k=k, v=v))
            lists = [
                [(f["k"], f["v"]) for f in engine.facts.values() if type(f) is each] for each in (A, B, C)
            ]
            waiting = engine.agenda.listing()
            for name, (_, expected) in rules.items():
                got = [each.context["r"] for each in waiting if each.rule.name == name]
                assert sorted(got, key=rank) == sorted(expected(*lists), key=rank), (seed, name)
            conditions, expected = rules[chance.choice(list(rules))]
            got = [each["r"] for each in engine.query(*conditions)]
            assert sorted(got, key=rank) == sorted(expected(*lists), key=rank), seed


def rank(value):
    return (True, *value) if type(value) is tuple else (False, value)


@pytest.mark.parametrize(
    ("stays", "goes", "total"),
    [
        ([0.1, 0.2], [1e30, math.inf, -math.inf, math.nan], 0.1 + 0.2),
        ([1, 2], [0.5], 3),
        ([1e308, 1.1e308], [], math.inf),
        ([Decimal("0.10"), 1], [Decimal("1e40"), Decimal("NaN")], Decimal("1.10")),
        ([timedelta(1), timedelta(2)], [timedelta(4)], timedelta(3)),
        ([], [timedelta(4)], 0),
    ],
)
def test_what_has_gone_leaves_no_trace_in_a_sum(stays, goes, total):
    engine = engine_with(OURS, rule=[AS.r << SUM(V, A(v=V))])
    engine.reset()
    passing = [engine.declare(A(v=v)) for v in goes]
    engine.declare(*(A(v=v) for v in stays))
    for fact in passing:
        engine.retract(fact)
    engine.run()
    assert repr(engine.log) == repr([("rule", {"r": total})])


def test_a_rule_fires_again_only_when_the_value_changes():
    engine = engine_with(OURS, rule=[AS.r << MAX(V, A(v=V))])
    engine.reset()
    for v in (1, 5, 3):
        engine.declare(A(v=v))
        engine.run()
    engine.retract(2)
    engine.run()
    assert [variables["r"] for _, variables in engine.log] == [1, 5, 3]


def test_a_test_never_fails_on_a_stale_value():
    engine = engine_with(OURS, rule=[AS.n << COUNT(A()), A(v=V), TEST(lambda v, n: v / n > 1)])
    engine.reset()
    engine.declare(A(v=2))
    assert engine.run() == 1
    with pytest.raises(TypeError):
        engine.declare(A(v="x"))


@pytest.mark.parametrize("make", [SUM, MIN])
def test_a_bad_value_raises_once_and_nothing_matches_until_it_goes(make):
    engine = engine_with(OURS, rule=[AS.r << make(V, A(v=V))])
    engine.reset()
    engine.declare(A(v=0))
    with pytest.raises(TypeError, match=r"'x'|'str'") as caught:
        engine.declare(A(v="x"))
    assert "rule rule failed" in caught.value.__notes__[0]
    engine.declare(A(v=-2))
    assert engine.run() == 0
    engine.retract(2)
    engine.run()
    assert engine.log == [("rule", {"r": -2})]


@pytest.mark.parametrize("error", [KeyboardInterrupt, TimeoutError])
def test_an_interrupt_inside_an_accumulator_loses_nothing(error):
    pending = [error]

    class Interrupted(Product):
        def add(self, value):
            super().add(value)
            if value == 2 and pending:
                raise pending.pop()

    engine = engine_with(OURS, rule=[AS.r << ACCUMULATE(Interrupted, V, A(v=V))])
    engine.reset()
    with pytest.raises(error):
        engine.declare(A(v=1), A(v=2))
    engine.run()
    assert engine.log == [("rule", {"r": 6})]


def test_runs_of_fields_and_facts_themselves_can_be_collected():
    facts = [A(1, 2), A(3)]
    assert firings(OURS, [AS.r << SUM(V, A(MANY(), V, MANY()))], facts) == [{"r": 6}]
    (found,) = firings(OURS, [AS.r << COLLECT(AS.a, AS.a << A())], facts)
    assert [fact[0] for fact in found["r"]] == [1, 3]


class Shop(KnowledgeEngine):
    @Rule(LOGICAL(A(k=K), AS.total << SUM(V, B(k=K, v=V)), TEST(lambda total: total > 5)))
    def large(self, k, total):
        self.last = self.declare(C(k=k, total=total))

    @Rule(AS.least << MIN(V, B(k=9, v=V)))
    def cheapest(self, least): ...


def test_support_and_explanations_follow_the_value():
    engine = Shop()
    engine.record()
    engine.reset()
    engine.declare(A(k=1), B(k=1, v=4), B(k=2, v=9))
    assert "is false for total = 4" in str(engine.why_not("large"))
    assert "has no value, since nothing matches:\n    B(k=9, v=V)" in str(engine.why_not("cheapest"))
    engine.declare(B(k=1, v=3), B(k=1, v=0))
    engine.run()
    engine.retract(2)
    assert engine.query(C()) == []
    origin = engine.why(engine.last).data["origins"][0]
    assert (origin["grounds"], origin["variables"]) == ([1, 2, 4, 5], {"k": 1, "total": 7})
    assert any("(sum ?v" in box.text for box in topology(engine))


def test_check_knows_what_an_accumulator_binds():
    engine = Shop()
    engine.add_rule(Rule(AS.n << COUNT(B(v=V)))(lambda self, n, v: None), "slip")
    (finding,) = [each.message for each in check(engine).findings if " takes " in each.message]
    assert "takes v, which is bound only inside" in finding


def test_a_clips_programs_facts_are_accumulated_as_python_values():
    class Line(Fact):
        pass

    class Sums(defrule.loads('(deftemplate line (slot v)) (deffacts d (line (v "a")) (line (v 2.0)))')):
        @Rule(AS.r << COLLECT(V, Line(v=V)))
        def all(self, r):
            self.found = r

    engine = Sums()
    engine.reset()
    engine.run()
    assert engine.found == ("a", 2.0)


@pytest.mark.parametrize(
    ("condition", "message"),
    [
        (COUNT(A()), "needs a name"),
        (AS.r << SUM(A(v=V)), "takes a variable"),
        (AS.r << SUM(A(), A(v=V)), "takes a variable first"),
        (AS.r << SUM(K, A(v=V)), "reads k, which no pattern binds"),
        (AS.v << SUM(V, A(v=V)), "names both"),
        (AS.r << COUNT(A() | B()), "has an `or` in its COUNT"),
    ],
)
def test_a_faulty_accumulator_is_refused(condition, message):
    with pytest.raises(LoadError, match=message):
        engine_with(OURS, rule=[condition])
