"""CLIPS's values as a translated program holds them. Unlike `defrule.values`, a round trip loses nothing.

A `str` that could be a symbol is one, and any other is a string. `String` and `Symbol` mark the exceptions.
"""

from __future__ import annotations

from functools import lru_cache
from typing import Any

from ..kernel.elements import FactAddress
from ..model.errors import EvaluationError
from ..model.values import INTEGER_LIMIT, String, is_symbol, number
from ..python.language import Fact
from ..values import Symbol, from_python, to_python


class _Void:
    def __repr__(self) -> str:
        return "VOID"


VOID = _Void()  # what a call that returns no value gives; None is the symbol nil

_clips_text = lru_cache(4096)(from_python)


@lru_cache(4096, typed=True)
def _python_text(text: str) -> object:
    if type(text) is String:
        return text if is_symbol(text) else str(text)
    return to_python(text) if is_symbol(text) else Symbol(text)


def clips_value(value: Any) -> Any:
    kind = type(value)
    if kind is int:
        return value if -INTEGER_LIMIT <= value < INTEGER_LIMIT else number(value)  # Python's do not wrap
    if kind is str:
        return _clips_text(value)
    if kind is float:
        return number(value)
    if kind is tuple or kind is list:
        return (*map(clips_value, value),)
    if isinstance(value, Fact):
        if "_address" not in vars(value):
            raise EvaluationError(f"{value!r} is not the engine's own fact: use what declare returns")
        return vars(value)["_address"]
    return None if value is VOID else from_python(value)


def python_value(engine: Any, value: Any) -> Any:
    """Without an engine, it must hold only facts that Python has seen."""
    kind = type(value)
    if kind is int:
        return value
    if kind is str or kind is String:
        return _python_text(value)
    if kind is tuple:
        return tuple([each if type(each) is int else python_value(engine, each) for each in value])
    if kind is FactAddress:
        return engine._runtime.fact(value.element) if engine else value.element.fact
    return VOID if value is None else float(value) if isinstance(value, float) else value
