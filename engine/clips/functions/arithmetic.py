"""Arithmetic and comparison, on C's 64-bit integers and doubles."""

import math

from ...kernel.arithmetic import numeric
from ...kernel.trees import Constant, Context, Frame
from ...model.values import INTEGER_LIMIT, TRUE, number
from .registry import BOOLEAN, BUILTINS, FLOAT, INTEGER, NUMBER, Kind, builtin


def _register(names: str, result: Kind, least: int, most: int | None = None) -> None:
    """The kernel does these. A call of one is its own tree, and this is for calls by name."""
    name = names.split()[0]

    def calculate(*operands: float) -> object:
        tree = numeric(name, map(Constant, operands), BUILTINS[name].check, None)
        value = Frame(Context(None)).evaluate(tree)
        return value == TRUE if result is BOOLEAN else value

    builtin(names, NUMBER, result=result, least=least, most=most)(calculate)


for _name in "+-*":
    _register(_name, NUMBER, 2)
for _name in ("=", "<> !=", "<", "<=", ">", ">="):
    _register(_name, BOOLEAN, 2)
_register("/", FLOAT, 2)
_register("div", INTEGER, 2)
_register("mod", NUMBER, 2, 2)
_register("abs", NUMBER, 1, 1)
_register("max", NUMBER, 1)
_register("min", NUMBER, 1)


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
