"""What translated programs call: CLIPS's functions on Python's values, and an engine that has the rest.

Each function of CLIPS that needs no engine is an attribute of this module: `nth$` is `nth`.
"""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from ..model.values import InstanceName
from .constructs import Global, Multislot, Slot, construct
from .engine import Engine
from .functions import FUNCTIONS, integral, multifield, number, progn, recursive, sort
from .values import VOID

__all__ = [
    "VOID", "Engine", "Global", "InstanceName", "Multislot", "Slot", "construct", "integral", "multifield",
    "number", "progn", "recursive", "sort",
]  # fmt: skip


globals().update(FUNCTIONS)

if TYPE_CHECKING:

    def __getattr__(name: str) -> Callable[..., Any]: ...
