"""What translated programs call: CLIPS's functions on Python's values, and an engine that has the rest.

Each function of CLIPS that needs no engine is an attribute of this module: `nth$` is `nth`.
"""

from collections.abc import Callable
from typing import Any

from ..model.values import InstanceName
from .constructs import Global, Multislot, Slot, construct
from .engine import Engine
from .functions import FUNCTIONS, integral, multifield, number, progn, recursive, sort
from .values import VOID

__all__ = [
    "VOID", "Engine", "Global", "InstanceName", "Multislot", "Slot", "construct", "integral", "multifield",
    "number", "progn", "recursive", "sort",
]  # fmt: skip


def __getattr__(name: str) -> Callable[..., Any]:
    if name not in FUNCTIONS:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return FUNCTIONS[name]


def __dir__() -> list[str]:
    return [*__all__, *FUNCTIONS]
