"""Arithmetic and comparison, on C's 64-bit integers and doubles."""

import math
import operator
from collections.abc import Callable

from ...model.errors import EvaluationError
from ...model.values import INTEGER_LIMIT, number
from .registry import BOOLEAN, FLOAT, INTEGER, NUMBER, builtin


@builtin("+", NUMBER, result=NUMBER, least=2)
def add(*terms: float) -> float:
    total: float = 0
    for term in terms:
        total = number(total + term)
    return total


@builtin("-", NUMBER, result=NUMBER, least=2)
def subtract(total: float, *terms: float) -> float:
    for term in terms:
        total = number(total - term)
    return total


@builtin("*", NUMBER, result=NUMBER, least=2)
def multiply(product: float, *factors: float) -> float:
    for factor in factors:
        product = number(product * factor)
    return product


@builtin("/", NUMBER, result=FLOAT, least=2)
def divide(dividend: float, *divisors: float) -> float:
    quotient = float(dividend)
    for divisor in divisors:
        if not divisor:
            raise EvaluationError("/ cannot divide by zero")
        quotient /= divisor
    return number(quotient)


@builtin("div", NUMBER, result=INTEGER, least=2)
def divide_integers(dividend: float, *divisors: float) -> int:
    quotient = dividend if type(dividend) is int else integer(dividend)
    for divisor in divisors:
        if type(divisor) is int and quotient >= 0 and divisor > 0:
            quotient //= divisor
        else:
            quotient = _quotient("div", quotient, integer(divisor))
    return quotient


@builtin("mod", NUMBER, result=NUMBER)
def remainder(dividend: float, divisor: float) -> float:
    if type(dividend) is int and type(divisor) is int:
        if dividend >= 0 and divisor > 0:
            return dividend % divisor
        return dividend - _quotient("mod", dividend, divisor) * divisor
    if not divisor:
        raise EvaluationError("mod cannot divide by zero")
    # Not math.fmod: that is exact, where CLIPS rounds the quotient first.
    return number(dividend - math.modf(dividend / divisor)[1] * divisor)


def _quotient(name: str, dividend: int, divisor: int) -> int:
    """Rounded towards zero."""
    if not divisor:
        raise EvaluationError(f"{name} cannot divide by zero")
    quotient = abs(dividend) // abs(divisor) * (1 if (dividend < 0) == (divisor < 0) else -1)
    if quotient == INTEGER_LIMIT:
        raise EvaluationError(f"{name} of {dividend} by {divisor} overflows a 64-bit integer")
    return quotient


@builtin("integer", NUMBER, result=INTEGER)
def integer(value: float) -> int:
    """A float that does not fit gives the lowest integer, as in CLIPS on x86."""
    return int(value) if -INTEGER_LIMIT <= value < INTEGER_LIMIT else -INTEGER_LIMIT


@builtin("float", NUMBER, result=FLOAT)
def floating(value: float) -> float:
    return number(float(value))


@builtin("round", NUMBER, result=INTEGER)
def rounded(value: float) -> int:
    if type(value) is int:
        return value
    fraction, whole = math.modf(value)
    return integer(whole + math.copysign(abs(fraction) >= 0.5, value))


@builtin("abs", NUMBER, result=NUMBER)
def absolute(value: float) -> float:
    return number(-value) if value < 0 else value


# Python compares an integer with a float exactly, where C makes both floats.


@builtin("max", NUMBER, result=NUMBER)
def maximum(best: float, *others: float) -> float:
    for other in others:
        if best < other and (type(best) is type(other) or float(best) < float(other)):
            best = other
    return best


@builtin("min", NUMBER, result=NUMBER)
def minimum(best: float, *others: float) -> float:
    for other in others:
        if best > other and (type(best) is type(other) or float(best) > float(other)):
            best = other
    return best


def _comparison(names: str, fails: Callable[[float, float], bool], *, chained: bool) -> None:
    """It is true unless a pair `fails`: each argument with the next if `chained`, else with the first."""

    @builtin(names, NUMBER, result=BOOLEAN, least=2)
    def compare(left: float, *others: float) -> bool:
        for right in others:
            if fails(left, right) if type(left) is type(right) is int else fails(float(left), float(right)):
                return False
            if chained:
                left = right
        return True


_comparison("=", operator.ne, chained=False)
_comparison("<> !=", operator.eq, chained=False)
_comparison("<", operator.ge, chained=True)
_comparison("<=", operator.gt, chained=True)
_comparison(">", operator.le, chained=True)
_comparison(">=", operator.lt, chained=True)
