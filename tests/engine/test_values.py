import math
import random
import struct

import pytest

from defrule.model.values import InstanceName, String, is_symbol, number, printed
from defrule.values import from_python, to_python
from tests.engine.clips.functions.oracle import Oracle, notation


@pytest.fixture(scope="module")
def oracle():
    return Oracle()


def test_values_print_as_in_clips(oracle):
    chance = random.Random(1)
    floats = [struct.unpack("d", chance.randbytes(8))[0] for _ in range(300)]
    floats += [0.0, -0.0, 0.1 + 0.2, 1e14, 1e15, 1e-4, 1e-5, 999999999999999.9, math.inf, -math.inf]
    values = [number(value) for value in floats if not math.isnan(value)]
    values += [-5, "a", String('a "b" \\'), InstanceName("a"), (), (1, String('"'), InstanceName("a"), "b")]
    for value in values:
        assert printed(value) == oracle.eval(f"(printout t {notation(value)})").output


def test_not_a_number_prints_as_in_clips(oracle):
    infinity = float("inf")
    assert printed(infinity - infinity) == oracle.eval("(printout t (- 1e999 1e999))").output


def test_is_symbol_agrees_with_the_clips_scanner(oracle):
    chance = random.Random(1)
    for _ in range(3000):
        text = "".join(chance.choices("ae1.+-<=:$[]*é\\&; ", k=chance.randint(1, 4)))
        scanned = oracle.eval(f"(explode$ {notation(String(text))})").value
        assert is_symbol(text) == (scanned == [("symbol", text)] and text != "&"), text


@pytest.mark.parametrize("text", ["", "?x", "$?x", "?", "(", "a b", "a\n", "a\xa0b", '"a"'])
def test_what_needs_quotes_is_no_symbol(text):
    assert not is_symbol(text)


def test_values_are_equal_when_clips_calls_them_eq(oracle):
    values = [1, number(1.0), 0, number(0.0), number(-0.0), 0.5, "a", String("a"), InstanceName("a"), ("a",)]
    for left in values:
        for right in values:
            same = oracle.eval(f"(eq {notation(left)} {notation(right)})").value == ("symbol", "TRUE")
            assert (left == right, left != right, len({left, right}) == 1) == (same, not same, same)


@pytest.mark.parametrize("value", [True, False, None, 1, 1.0, 0.5, "a", "a b", "", "12", (1, "x y")])
def test_python_values_come_back_unchanged(value):
    back = to_python(from_python(value))
    assert (back, type(back)) == (value, type(value))


def test_a_long_run_of_digits_before_a_letter_is_a_symbol():
    """A pattern that backtracks takes many minutes over this."""
    assert is_symbol("1" * 300_000 + "x")
