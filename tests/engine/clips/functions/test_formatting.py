import math
import random

import pytest

from defrule.clips.functions.formatting import formatted
from defrule.model.errors import EvaluationError
from defrule.model.values import String, number
from tests.engine.clips.functions.oracle import FAILED, Oracle, notation

NUMBERS = [0, 1, -1, 255, -(2**63), 2**53 + 1, 0.5, 2.5, -2.75, 1e-7, math.inf, -math.inf]
NUMBERS += [number(1e30), number(-0.0)]
VALUES = {"s": ["a", String(""), String("é ü"), "abcdefghijk"], "c": [65, 32, "abc", String("éa")]}


def check(oracle, control, values):
    call = f"(format nil {' '.join(map(notation, [String(control), *values]))})"
    expected = oracle.eval(call)
    if expected.value == FAILED or expected.complaint:
        with pytest.raises(EvaluationError, match="format"):
            formatted(control, values)
    else:
        assert ("string", formatted(control, values)) == expected.value, call


def test_random_directives():
    chance, oracle = random.Random(1), Oracle()
    for _ in range(4000):
        letter = chance.choice("ddoxuefgsc")
        flags = "".join(chance.sample("-+ #0", chance.randint(0, 2)))
        size = chance.choice(["", "", "1", "7", "25"]) + chance.choice(["", "", ".", ".0", ".2", ".17"])
        check(oracle, f"<%{flags}{size}{letter}>", [chance.choice(VALUES.get(letter, NUMBERS))])


@pytest.mark.parametrize(
    ("control", "values"),
    [
        ("", []),
        ("a%nb%rc%td%ve%%f", []),
        ("%d%%%s%n", [1, "a"]),
        ("%c|%c|", [0, String("")]),
        ("%", []),
        ("%5", []),
        ("%5%", []),
        ("%q", [1]),
        ("%5-d", [1]),
        ("%d", []),
        ("a", [1]),
        ("%d", ["a"]),
        ("%s", [1]),
        ("%s", [("a",)]),
        ("%c", [1.5]),
    ],
)
def test_edge_cases(control, values):
    check(Oracle(), control, values)


def test_an_enormous_width_is_refused():
    with pytest.raises(EvaluationError, match="at most 1,000,000"):
        formatted(f"%{'9' * 5000}d", [1])
