"""Patterns and conditional elements. Experta is the oracle where it is right, and CLIPS where it is not."""

from enum import Enum
from functools import partial

import clips
import pytest

from defrule import (
    AND,
    AS,
    BETWEEN,
    CALL,
    CONTAINS,
    EQ,
    EXISTS,
    FORALL,
    GE,
    GT,
    ILIKE,
    IS,
    IS_NOT,
    LE,
    LIKE,
    LT,
    MATCH,
    NE,
    NOT,
    OR,
    REGEX,
    TEST,
    TRUTH,
    Fact,
    Field,
    L,
    LoadError,
    P,
    W,
)  # fmt: skip
from defrule.python.stock import experta
from tests.engine.python.engines import CLASSIC, OURS, STOCK, A, B, C, engine_with, firings

x, y = MATCH.x, MATCH.y
Colour = Enum("Colour", "RED GREEN")


class Child(A):
    pass


class Lamp(Fact):
    watts = Field(int, default=40)
    room = Field(str)


class Spot(Fact):
    _1 = Field(int, default=7)


NUMBERS = [A(n) for n in range(6)]
WORDS = [A(word) for word in ("alpha", "Beta", "gamma7", "")]
NESTED = [A(d={"k": [1, {"z": 2}]}), A(d={"k": [3]}), A(d=5), A(d={"j": 1}), A(e=1)]
PAIRS = [A(1, 1), A(1, 2), A(2, 1), B(1), B(3)]

AS_EXPERTA = {
    "no conditions": ([], NUMBERS),
    "any fact of the class": ([AS.f << A()], [A(), A(1), A(k=2), B()]),
    "a subclass is another kind": ([A(x)], [A(1), Child(2)]),
    "the bare class is its own kind": ([Fact(x)], [Fact(1), A(2)]),
    "positions match a prefix": ([A(1, x)], [A(1), A(1, 2), A(1, 3, 4), A(2, 2)]),
    "positions and keywords": ([A(x, k=y)], [A(1), A(k=2), A(3, k=4), A(5, 6, k=7, j=8)]),
    "a wildcard needs the key": ([AS.f << A(k=W())], [A(k=None), A(j=1)]),
    "equality is Python's": ([A(1, x)], [A(1.0, "a"), A(True, "b"), A("1", "c")]),
    "None and False": ([A(None, x)], [A(None, 1), A(False, 2), A(0, 3), A("nil", 4)]),
    "joins use Python's equality": ([A(x), NOT(B(x))], [A(1), B(1.0), A(2), B("2")]),
    "any hashable value": ([A(Colour.RED, x)], [A(Colour.RED, int), A(Colour.GREEN, str)]),
    "a list literal": ([A([1, 2], x)], [A([1, 2], "list"), A((1, 2), "tuple"), A([2], "no")]),
    "a dict literal": ([A({"a": [1]}, x)], [A({"a": [1]}, "yes"), A({"a": 1}, "no")]),
    "a set literal": ([A({1, 2}, x)], [A({2, 1}, "yes"), A({1}, "no")]),
    "a bound literal": ([A("x" << L(2))], NUMBERS),
    "a bound predicate": ([A("x" << P(lambda n: n % 2))], NUMBERS),
    "and": ([A(x & GT(1) & LT(4))], NUMBERS),
    "or": ([AS.f << A(L(1) | L(4))], NUMBERS),
    "not": ([A(x & ~L(1) & ~L(2))], NUMBERS),
    "not of or": ([A(x & ~(L(1) | L(2)))], NUMBERS),
    "not of and": ([A(x & ~(GT(1) & LT(4)))], NUMBERS),
    "not of a predicate": ([A(x & ~P(lambda n: n > 2))], NUMBERS),
    "or within and": ([A(x & (L(1) | GT(3)))], NUMBERS),
    "a new name after an old one": ([B(x), A(x & y)], [*NUMBERS, B(2)]),
    "a variable differs": ([B(x), A(y & ~x)], [*NUMBERS, B(2)]),
    "a join": ([A(x, y), B(y)], PAIRS),
    "a self-join": ([A(x, y), A(y, x)], PAIRS[1:]),
    "anyof": ([A(x & experta.utils.anyof(1, 3))], NUMBERS),
    "operator LT": ([A(x & LT(2))], NUMBERS),
    "operator LE": ([A(x & LE(2))], NUMBERS),
    "operator EQ": ([A(x & EQ(2))], NUMBERS),
    "operator NE": ([A(x & NE(2))], NUMBERS),
    "operator GE": ([A(x & GE(2))], NUMBERS),
    "operator GT": ([A(x & GT(2))], NUMBERS),
    "operator BETWEEN": ([A(x & BETWEEN(1, 3))], NUMBERS),
    "operator TRUTH": ([A(x & TRUTH)], NUMBERS),
    "operator CONTAINS": ([A(x & CONTAINS("mm"))], WORDS),
    "operator CALL": ([A(x & CALL.startswith("al"))], WORDS),
    "operator REGEX": ([A(x & REGEX(r".*\d"))], WORDS),
    "operator LIKE": ([A(x & LIKE("*a"))], WORDS),
    "operator ILIKE": ([A(x & ILIKE("b*"))], WORDS),
    "operator IS": ([A(IS(None), x)], [A(None, 1), A(0, 2)]),
    "operator IS_NOT": ([A(IS_NOT(None), x)], [A(None, 1), A(0, 2)]),
    "one operator with two operands": ([A(x & GT(3)), A(y & GT(4))], [A(4), A(5)]),
    "a nested key": ([A(d__k=x)], NESTED),
    "a nested index": ([A(d__k__0=x)], NESTED),
    "a deep path": ([A(d__k__1__z=x)], NESTED),
    "a nested literal": ([AS.f << A(d__k__0=3)], NESTED),
    "a default is matched": ([Lamp(watts=40, room=x)], [Lamp(room="a"), Lamp(room="b", watts=60)]),
    "a default is bound": ([Lamp(watts=x)], [Lamp(), Lamp(watts=60)]),
    "a positional default": ([Spot(x, y)], [Spot(), Spot(1), Spot(2, 3)]),
    "NOT alone": ([NOT(B())], NUMBERS),
    "NOT first": ([NOT(B(9)), A(x)], PAIRS[1:]),
    "NOT of a join": ([A(x), NOT(B(x))], [*NUMBERS, B(1), B(4)]),
    "NOT of OR": ([A(x), NOT(OR(B(x), C(x)))], [*NUMBERS, B(1), C(4)]),
    "OR": ([OR(A(x), B(x))], [A(1), B(1), B(2)]),
    "OR of ANDs": ([OR(AND(A(x), B(x)), AND(A(x), C(x)))], [A(1), A(2), A(3), B(1), C(2)]),
    "OR with a NOT": ([A(x), OR(B(x), NOT(C()))], [A(1), A(2), B(1), C()]),
    "operators on patterns": ([(A(x) & ~B(x)) | C(x)], [A(1), A(2), B(1), C(3)]),
    "TEST": ([A(x), A(y), TEST(lambda x, y: y == x + 4)], NUMBERS),
    "TEST of a fact": ([AS.f << A(), TEST(lambda f: f[0] > 3)], NUMBERS),
    "TEST of nothing": ([A(x), TEST(lambda: True)], NUMBERS),
    "TEST gets None for an unknown name": ([A(x), TEST(lambda z: z is None)], NUMBERS),
    "EXISTS fires once": ([EXISTS(A())], NUMBERS),
    "FORALL": ([FORALL(A(x), B(x), C(x))], [A(1), B(1), C(1), B(2)]),
    "FORALL of nothing": ([FORALL(A(x), B(x))], []),
}


@pytest.mark.parametrize(("conditions", "facts"), AS_EXPERTA.values(), ids=AS_EXPERTA)
def test_matches_what_experta_does(conditions, facts):
    expected = firings(STOCK, conditions, facts)
    assert expected

    def unordered(found):
        return sorted(repr(sorted(variables.items())) for variables in found)

    assert unordered(firings(OURS, conditions, facts)) == unordered(expected)


x_is_less = TEST(lambda x, y: x < y)
AS_CLIPS = {
    "(a ?x ?) (not (and (b ?x) (c ?x)))": [A(x, W()), NOT(AND(B(x), C(x)))],
    "(a ?x ?) (not (and (b ?x) (c ?x) ))": [A(x, W()), NOT(B(x), C(x))],
    "(b ?x) (not (and (b ?y) (test (< ?x ?y))))": [B(x), NOT(AND(B(y), x_is_less))],
    "(b ?x) (not (and (a ?x ?y) (not (c ?y))))": [B(x), NOT(AND(A(x, y), NOT(C(y))))],
    "(b ?x) (not (not (a ?x ?)))": [B(x), NOT(NOT(A(x, W())))],
    "(b ?x) (exists (a ?x ?))": [B(x), EXISTS(A(x, W()))],
    "(b ?x) (exists (a ?x ?y) (c ?y))": [B(x), EXISTS(A(x, y), C(y))],
    "(b ?x) (exists (or (a ? ?x) (c ?x)))": [B(x), EXISTS(OR(A(W(), x), C(x)))],
    "(b ?x) (not (exists (a ?x ?y) (test (< ?x ?y))))": [B(x), NOT(EXISTS(A(x, y), x_is_less))],
    "(b ?x) (forall (a ?x ?y) (c ?y))": [B(x), FORALL(A(x, y), C(y))],
    "(b ?x) (forall (a ?x ?y) (test (< ?x ?y)))": [B(x), FORALL(A(x, y), x_is_less)],
    "(b ?x) (forall (a ?x ?y) (exists (a ?y ?)))": [B(x), FORALL(A(x, y), EXISTS(A(y, W())))],
    "(b ?x) (not (forall (a ?x ?y) (c ?y)))": [B(x), NOT(FORALL(A(x, y), C(y)))],
    "(b ?x) (or (test (= ?x 1)) (c ?x))": [B(x), OR(TEST(lambda x: x == 1), C(x))],
    "(b ?x) (not (test (= ?x 1)))": [B(x), NOT(TEST(lambda x: x == 1))],
    "(b ?x) (c ?) (c ?)": [B(x), C(), C()],
    "(a ?x ?x)": [A(x, x)],
    "(a ?x ~?x)": [A(x, ~x)],
    "(a ?y ?x&~?y)": [A(~x, x)],
    "(or (a ?y ?x&~?y) (a ?y ?x&~?y))": [OR(A(~x, x), A(~x, x))],
    "(not (a 9 ?x)) (a ?y ?x&~?y)": [NOT(A(9, x)), A(~x, x)],
    "(b ?y) (c ?x&?y|4)": [B(y), C(x & (y | L(4)))],
    "(b ?y) (a ?x ~?y&~?x)": [B(y), A(x, ~y & ~x)],
    "(b ?x&1|2|3|9)": [B(x & ((L(1) | L(2)) | (L(3) | L(9))))],
    "(b ?x) (c ?x) (a ?x ?) (a ? ?x)": [(B(x) & C(x)) & (A(x, W()) & A(W(), x))],
}
WORLD = [A(1, 2), B(1), A(1, 3), C(2), B(2), A(2, 2), B(3), C(4), A(3, 4), B(4), A(3, 1)]


@pytest.mark.parametrize(("pattern", "conditions"), AS_CLIPS.items(), ids=AS_CLIPS)
def test_fires_as_clips_does_where_experta_errs(pattern, conditions):
    environment, expected = clips.Environment(), []
    environment.define_function(lambda value: expected.append(value), "note")
    environment.build(f"(defrule r {pattern} => (note ?x))")
    environment.reset()
    for fact in WORLD:
        environment.assert_string(f"({type(fact).__name__.lower()} {' '.join(map(str, fact.values()))})")
    environment.run()
    assert expected
    assert [variables["x"] for variables in firings(OURS, conditions, WORLD)] == expected


def test_two_new_names_for_one_field():
    assert firings(OURS, [A(x & y)], [A(1)]) == firings(STOCK, [A(x & y)], [A(1)])


def test_alternatives_are_tried_in_order():
    facts = [A("n/a"), A(5), A(50)]
    assert firings(OURS, [A(x & (L("n/a") | GT(30)))], facts) == [{"x": 50}, {"x": "n/a"}]


def test_alternatives_do_not_multiply():
    conditions = [A(n, L(1) | L(2) | L(3) | L(4)) for n in range(20)]  # 4 ** 20 rules, if expanded
    assert firings(OURS, conditions, [A(n, 3) for n in range(20)]) == [{}]


def test_a_test_keeps_the_default_of_a_parameter_that_is_no_variable():
    assert firings(OURS, [A(x), TEST(lambda x, least=4: x > least)], NUMBERS) == [{"x": 5}]


@pytest.mark.parametrize(
    "above",
    [
        lambda n: lambda x: x > n,
        lambda n: lambda x, n=n: x > n,
        lambda n: lambda x, *, n=n: x > n,
        lambda n: partial(lambda n, x: x > n, n),
    ],
)
def test_tests_with_one_code_and_different_values_stay_apart(above):
    engine = engine_with(OURS, low=[A(x), TEST(above(1))], high=[A(x), TEST(above(5))])
    engine.reset()
    engine.declare(A(3))
    engine.run()
    assert engine.log == [("low", {"x": 3})]


def test_an_action_gets_only_its_own_alternatives_variables():
    assert firings(OURS, [OR(A(x), B(y))], [A(1), B(2)]) == [{"y": 2}, {"x": 1}]


def test_a_rule_of_a_hundred_patterns():
    conditions = [A(getattr(MATCH, f"v{n}"), getattr(MATCH, f"v{n + 1}")) for n in range(100)]
    (variables,) = firings(CLASSIC, conditions, [A(n, n + 1) for n in range(100)])
    assert variables["v100"] == 100


@pytest.mark.parametrize(
    ("conditions", "complaint"),
    [
        ([A], r"write A\(\.\.\.\)"),
        (["text"], "not a pattern"),
        ([A(k=NOT(L(1)))], "use &, | and ~"),
        ([A(), TEST(True)], "TEST takes one function"),
        ([A(~x)], "x"),
    ],
)
def test_a_malformed_rule_is_refused_by_name_and_line(conditions, complaint):
    with pytest.raises(LoadError, match=complaint) as caught:
        engine_with(OURS, faulty=conditions)
    assert "faulty" in str(caught.value)
    assert caught.value.position.file.endswith("engines.py")
