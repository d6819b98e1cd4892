"""The table of built-in functions, under Python's names and on Python's values."""

from __future__ import annotations

import keyword
from collections.abc import Callable
from contextvars import ContextVar
from functools import partial, wraps
from typing import Any, NoReturn

from ..clips import loader  # noqa: F401 (it completes the table)
from ..clips.commands import merge_sorted
from ..clips.functions import BUILTINS, Builtin
from ..clips.functions.registry import STRING
from ..clips.parser.object_names import OBJECT_FUNCTIONS
from ..kernel.failures import MAX_CALL_DEPTH, TOO_DEEP
from ..kernel.host import nested
from ..model.errors import EvaluationError
from ..model.values import String, written
from .values import clips_value, python_value

_RENAMED = {"+": "add", "-": "subtract", "*": "multiply", "/": "divide", "**": "power", "=": "equal"}
_RENAMED |= {"<>": "unequal", "<": "less", "<=": "at_most", ">": "greater", ">=": "at_least"}
# These names have other uses here.
_RENAMED |= {"facts": "print_facts", "agenda": "print_agenda", "run": "run_rules", "halt": "halt_rules"}
_RENAMED |= {"reset": "restart", "clear": "clear_all", "sort": "sort_by_name"}
_TAKE_ANY_TEXT = ("format", "open")  # so that "%d" and "r" need no `String`
_LONGEST_REMEMBERED = 4  # arguments; longer calls could have any number of different types


def python_name(builtin: Builtin) -> str:
    name = _RENAMED.get(builtin.name) or builtin.name.rstrip("$").replace("*", "_star").replace("-", "_")
    return name + "_" * keyword.iskeyword(name)


def _adapted(builtin: Builtin) -> Callable[..., Any]:
    function, is_predicate = builtin.function, builtin.is_predicate
    takes_any_text = builtin.name in _TAKE_ANY_TEXT
    admitted: set[tuple[type, ...]] = set()  # the types of arguments that have passed its checks

    def call(engine: Any, *arguments: object) -> Any:
        values = [*map(clips_value, arguments)]
        for index, value in enumerate(values) if takes_any_text else ():
            if type(value) is str and builtin.kind_of(index) is STRING:
                values[index] = String(value)
        if (types := (*map(type, values),)) not in admitted:
            result = builtin.call(engine, values)
            if len(types) <= _LONGEST_REMEMBERED:
                admitted.add(types)
            return python_value(engine, result)
        result = function(*values) if engine is None else function(engine, *values)
        return bool(result) if is_predicate else python_value(engine, result)

    adapted: Any = call if builtin.takes_engine else partial(call, None)
    adapted.__name__ = adapted.__qualname__ = python_name(builtin)
    adapted.__doc__ = f"CLIPS's `{builtin.name}`."
    return adapted  # type: ignore[no-any-return]


OFFERED = [each for each in BUILTINS.values() if each.name not in OBJECT_FUNCTIONS]
FUNCTIONS = {python_name(each): _adapted(each) for each in OFFERED if not each.takes_engine}
METHODS = {python_name(each): _adapted(each) for each in OFFERED if each.takes_engine}


def _refuse(expected: str, value: object) -> NoReturn:
    raise EvaluationError(f"expected {expected}, not {written(clips_value(value)) or 'no value'}")


def number(value: Any) -> Any:
    """The value, if it is one. Python would go on to add two texts, or to take False for 0."""
    return value if type(value) is int or type(value) is float else _refuse("a number", value)


def integral(value: Any) -> Any:
    return value if type(value) is int else _refuse("an integer", value)


def multifield(value: Any) -> Any:
    return value if type(value) is tuple else _refuse("a multifield", value)


def progn(*values: Any) -> Any:
    return values[-1]


def sort(must_swap: Callable[[Any, Any], object], *values: object) -> tuple[object, ...]:
    return merge_sorted(FUNCTIONS["create"](*values), lambda pair: clips_value(must_swap(*pair)))


_depth = ContextVar("depth", default=0)


def recursive(function: Callable[..., Any]) -> Callable[..., Any]:
    """Lets a function call itself as deeply as a deffunction can, whatever Python's limit."""
    with_room = nested(function)

    @wraps(function)
    def counted(*arguments: object) -> Any:
        if _depth.get() >= MAX_CALL_DEPTH:
            raise EvaluationError(TOO_DEEP)
        outer = _depth.set(_depth.get() + 1)
        try:
            return with_room(*arguments)
        except EvaluationError as error:
            raise error.with_traceback(None) from None  # thousands of frames would say no more
        finally:
            _depth.reset(outer)

    return counted
