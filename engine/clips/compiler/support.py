"""Small functions that generated code calls."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NoReturn

from defrule.clips.compiler.sites import Sites
from defrule.clips.functions.registry import reject
from defrule.clips.functions.runtime import warn
from defrule.errors import EvaluationError
from defrule.values import TRUE, number


def wrapped(result: float) -> float:
    """An integer cut down to 64 bits; a float as it is."""
    return number(result) if type(result) is int else result


def unbound(name: str) -> NoReturn:
    raise EvaluationError(f"?{name} has no value yet")


def multifield(function: str, value: object) -> tuple[object, ...]:
    if type(value) is not tuple:
        reject(function, 1, "a multifield", value)
    return value


def count_range(first: object, last: object) -> range:
    if type(first) is int and type(last) is int:
        return range(first, last + 1)
    index, value = (2, last) if type(first) is int else (1, first)
    reject("loop-for-count", index, "an integer", value)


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
    return procedure.call(*arguments)
