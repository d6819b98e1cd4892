"""Powers, logarithms and trigonometry."""

import math
from collections.abc import Callable

from ...model.errors import EvaluationError
from ...model.values import number, written
from .registry import FLOAT, NUMBER, builtin, reject

# How near CLIPS lets a sine or cosine, or any other divisor, come to zero.
_ASYMPTOTE, _TINY = 1e-15, 1e-25

Real = Callable[[float], float]
Domain = tuple[str, Callable[[float], bool]]  # what is expected, and the test for what is not

_ANYWHERE = None
_POSITIVE: Domain = ("a number above 0", lambda x: x <= 0)
_WITHIN_ONE: Domain = ("a number from -1 to 1", lambda x: abs(x) > 1)
_BEYOND_ONE: Domain = ("a number that is not between -1 and 1", lambda x: abs(x) < 1)
_AWAY_FROM_ZERO: Domain = ("a number away from 0", lambda x: abs(x) < _TINY)
_HAS_SINE: Domain = ("an angle whose sine is not 0", lambda x: abs(_sin(x)) < _ASYMPTOTE)
_HAS_COSINE: Domain = ("an angle whose cosine is not 0", lambda x: abs(_cos(x)) < _ASYMPTOTE)


def _periodic(function: Real) -> Real:
    return lambda x: x - x if math.isinf(x) else function(x)


def _unbounded(function: Real, *, odd: bool = False) -> Real:
    """Python raises where C overflows to infinity."""

    def calculate(x: float) -> float:
        try:
            return function(x)
        except OverflowError:
            return math.copysign(math.inf, x) if odd else math.inf

    return calculate


def _area(x: float, radicand: float) -> float:
    """The textbook form of the inverse hyperbolic functions, which rounds as CLIPS does."""
    total = x + math.sqrt(radicand)
    return math.log(total) if total else -math.inf


def _inverse_square(x: float) -> float:
    return 1 / (x * x) if x * x else math.inf


_sin: Real = _periodic(math.sin)
_cos: Real = _periodic(math.cos)
_sinh, _cosh = _unbounded(math.sinh, odd=True), _unbounded(math.cosh)

_FUNCTIONS: dict[str, tuple[Real, Domain | None]] = {
    "sqrt": (math.sqrt, ("a number that is not negative", lambda x: x < 0)),
    "exp": (_unbounded(math.exp), _ANYWHERE),
    "log": (math.log, _POSITIVE),
    "log10": (math.log10, _POSITIVE),
    "deg-rad": (lambda x: x * math.pi / 180, _ANYWHERE),
    "rad-deg": (lambda x: x * 180 / math.pi, _ANYWHERE),
    "deg-grad": (lambda x: x / 0.9, _ANYWHERE),
    "grad-deg": (lambda x: x * 0.9, _ANYWHERE),
    "sin": (_sin, _ANYWHERE),
    "cos": (_cos, _ANYWHERE),
    "tan": (lambda x: _sin(x) / _cos(x), _HAS_COSINE),
    "sec": (lambda x: 1 / _cos(x), _HAS_COSINE),
    "csc": (lambda x: 1 / _sin(x), _HAS_SINE),
    "cot": (lambda x: _cos(x) / _sin(x), _HAS_SINE),
    "asin": (math.asin, _WITHIN_ONE),
    "acos": (math.acos, _WITHIN_ONE),
    "atan": (math.atan, _ANYWHERE),
    "asec": (lambda x: math.acos(1 / x), _BEYOND_ONE),
    "acsc": (lambda x: math.asin(1 / x), _BEYOND_ONE),
    "acot": (lambda x: math.pi / 2 if abs(x) < _TINY else math.atan(1 / x), _ANYWHERE),
    "sinh": (_sinh, _ANYWHERE),
    "cosh": (_cosh, _ANYWHERE),
    "tanh": (math.tanh, _ANYWHERE),
    "sech": (lambda x: 1 / _cosh(x), _ANYWHERE),
    "csch": (lambda x: 1 / _sinh(x), _AWAY_FROM_ZERO),
    "coth": (lambda x: 1 / math.tanh(x), _AWAY_FROM_ZERO),
    "asinh": (lambda x: _area(x, x * x + 1), _ANYWHERE),
    "acosh": (lambda x: _area(x, x * x - 1), ("a number of at least 1", lambda x: x < 1)),
    "atanh": (
        lambda x: 0.5 * math.log((1 + x) / (1 - x)),
        ("a number between -1 and 1", lambda x: abs(x) >= 1),
    ),
    "asech": (
        lambda x: _area(1 / x, _inverse_square(x) - 1),
        ("a number above 0, up to 1", lambda x: x <= 0 or x > 1),
    ),
    "acsch": (lambda x: _area(1 / x, _inverse_square(x) + 1), ("a number other than 0", lambda x: x == 0)),
    "acoth": (
        lambda x: 0.5 * math.log((x + 1) / (x - 1)),
        ("a number below -1 or above 1", lambda x: abs(x) <= 1),
    ),
}


def _register(name: str, function: Real, domain: Domain | None) -> None:
    @builtin(name, NUMBER, result=FLOAT)
    def calculate(value: float) -> float:
        x = float(value)
        if domain is not None and domain[1](x):
            reject(name, 1, domain[0], value)
        return number(function(x))


for _name, _entry in _FUNCTIONS.items():
    _register(_name, *_entry)


@builtin("pi", result=FLOAT)
def pi() -> float:
    return math.pi


@builtin("atan2", NUMBER, result=FLOAT)
def atan2(y: float, x: float) -> float:
    if not x and not y:
        raise EvaluationError("atan2 is not defined when both arguments are 0")
    return number(math.atan2(y, x))


@builtin("**", NUMBER, result=FLOAT)
def power(base: float, exponent: float) -> float:
    if (not base and exponent <= 0) or (base < 0 and math.modf(exponent)[0]):
        raise EvaluationError(f"** cannot raise {written(base)} to the power {written(exponent)}")
    try:
        return number(math.pow(base, exponent))
    except OverflowError:
        return -math.inf if base < 0 and float(exponent) % 2 else math.inf
