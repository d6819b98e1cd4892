"""Every function that depends on its arguments alone, on edge values and random ones, against CLIPS."""

import itertools
import math
import random

import pytest

import defrule.clips.loader  # noqa: F401 (it registers the functions that call other code)
from defrule.clips.functions import BUILTINS
from defrule.model.errors import EvaluationError
from defrule.model.values import InstanceName, String, number
from tests.engine.clips.both import ours, real
from tests.engine.clips.functions.oracle import FAILED, Oracle, notation, tagged

INTEGERS = [0, 1, -1, 2, 3, 4, -7, 10, 2**53 + 1, 2**63 - 1, -(2**63)]
FLOATS = [0.0, -0.0, 1.0, -1.0, 0.5, 2.5, -2.5, 0.1, 0.49999999999999994, 1e-26, 1e-300, 1e15, 2.0**53, 1e30]
FLOATS += [1e308, -800.0, math.pi, math.pi / 2, math.inf, -math.inf]
NUMBERS = INTEGERS + [number(value) for value in FLOATS]
SYMBOLS = ["a", "b", "abc", "Abc", "éa", "nil", "FALSE"]
STRINGS = ["", "a", "b", "abcabc", " 1.50 x", 'q"\\z"', "é ü", "(a ?x) [i] a<b;c", "-007 1e3 1e .5 5. +"]
TEXTS = [*SYMBOLS, *map(String, STRINGS), InstanceName("a")]
MULTIFIELDS = [
    (),
    ("a",),
    ("a", "b"),
    ("b", "c"),
    ("a", "a", "b", "b"),
    ("a", "b", "c", "a", "b"),
    (1, number(1.0), "a", String("a"), String('q"\\'), InstanceName("a"), 0.1),
]
VALUES = NUMBERS + TEXTS + MULTIFIELDS

# The ones that CLIPS 6.4 dropped are in test_old_names.py.
PURE = sorted({each.name for each in BUILTINS.values() if each.pure and not each.name.startswith("mv-")})


@pytest.fixture(scope="module")
def oracle():
    return Oracle()


def differs_on_purpose(name, arguments):
    return (name == "length$" and isinstance(arguments[0], str)) or name == "operating-system"


def check(oracle, name, arguments):
    if differs_on_purpose(name, arguments):
        return
    text = f"({' '.join([name, *map(notation, arguments)])})"
    expected = oracle.eval(text)
    try:
        actual = tagged(BUILTINS[name].call(None, arguments))
    except EvaluationError as error:
        assert name in str(error)
        assert expected.value == FAILED or expected.complaint, text
    else:
        assert actual == expected.value, text


def admitted(name, index):
    return [value for value in VALUES if BUILTINS[name].kind_of(index).admits(value)]


def random_value(chance, name, index):
    value = chance.choice(admitted(name, index))
    if chance.random() < 0.3:
        return value
    if type(value) is int:
        return chance.randint(-1, 6)
    if isinstance(value, float):
        return number(chance.uniform(-2, 2) * 10.0 ** chance.choice([0, 0, 0, 1, 3, -5, 17]))
    if type(value) is tuple:
        return tuple(chance.choices("abc", k=chance.randint(0, 7 if index == 0 else 3)))
    if type(value) is String:
        return String("".join(chance.choices("abB é1.e-+<&()[]", k=chance.randint(0, 6))))
    return chance.choice("abc") if type(value) is str else value


@pytest.mark.parametrize("name", PURE)
def test_edge_values(oracle, name):
    count = BUILTINS[name].least
    calls = list(itertools.product(*(admitted(name, index) for index in range(count))))
    for arguments in random.Random(name).sample(calls, min(len(calls), 1000)):
        check(oracle, name, arguments)


@pytest.mark.parametrize("name", PURE)
def test_random_arguments(oracle, name):
    chance, builtin = random.Random(name), BUILTINS[name]
    for _ in range(150):
        count = chance.randint(builtin.least, builtin.least + 2 if builtin.most is None else builtin.most)
        check(oracle, name, [random_value(chance, name, index) for index in range(count)])


@pytest.mark.parametrize("name", PURE)
def test_wrong_kinds_and_counts(oracle, name):
    builtin = BUILTINS[name]
    right = [admitted(name, index)[1] for index in range(builtin.least + 2)]
    for count in range(1 if name == "length$" else 0, len(right) + 1):
        check(oracle, name, right[:count])
    for index, wrong in itertools.product(range(builtin.least), [1, 0.5, "a", String("a"), ("a",)]):
        check(oracle, name, [*right[:index], wrong, *right[index + 1 : builtin.least]])


def test_a_checked_call_names_the_function_the_argument_and_the_value():
    call = BUILTINS["sub-string"].call
    assert call(None, (2, 3, "abc")) == String("bc")
    with pytest.raises(EvaluationError, match=r'^sub-string expects an integer as argument 2, not "3"$'):
        call(None, (2, String("3"), "abc"))
    with pytest.raises(EvaluationError, match=r"^sub-string takes exactly 3 arguments, not 2$"):
        call(None, (2, 3))


@pytest.mark.parametrize("order", "<>")
def test_equal_numbers_keep_their_places_in_a_sort(order):
    text = f"(println (sort {order} 2 1.0 1 2.0 -0.0 0 0.0 1.5 1 1.0))"
    assert ours(text) == real(text).output
