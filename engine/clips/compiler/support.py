"""Small functions that generated code calls."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NoReturn

from ...model.errors import EvaluationError
from ...model.values import TRUE, number, written
from ..depth import apply
from ..functions.registry import Builtin, reject
from ..functions.state import warn
from .sites import Sites


def wrapped(result: float) -> float:
    """An integer cut down to 64 bits; a float as it is."""
    return number(result) if type(result) is int else result


def unbound(name: str) -> NoReturn:
    raise EvaluationError(f"?{name} has no value yet")


def multifield(function: str, value: object) -> tuple[object, ...]:
    if type(value) is not tuple:
        reject(function, 1, "a multifield", value)
    return value


def part(function: Builtin, index: int, value: object) -> str:
    """An argument of `str-cat` or `sym-cat`, as text."""
    if type(value) is not float:
        function.check(index, value)
    return written(value)


def count_range(first: object, last: object) -> range:
    if type(first) is not int:
        reject("loop-for-count", 1, "an integer", first)
    if type(last) is not int:
        reject("loop-for-count", 2, "an integer", last)
    return range(first, last + 1)


def report(sites: Sites, caught: Exception) -> str:
    """For `try`, which carries on after a function has failed."""
    try:
        sites.raise_for(caught)
    except EvaluationError as error:
        warn(str(error))
    return TRUE


def call_function(engine: Any, module: str, name: str, arguments: Sequence[object]) -> object:
    """Call a deffunction with arguments that could not be counted beforehand."""
    procedure = engine.procedure(module, name)
    procedure.definition.check_count(len(arguments))
    return apply(procedure.call, arguments)
