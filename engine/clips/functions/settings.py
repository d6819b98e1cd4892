"""Switches that a program can read and set. Setting one returns what it was."""

from collections.abc import Callable
from typing import Any

from ...model.errors import EvaluationError
from ...model.values import FALSE
from .registry import BOOLEAN, builtin


def _switch(name: str, attribute: str, owner: Callable[[Any], Any] = lambda engine: engine) -> None:
    @builtin(f"get-{name}", result=BOOLEAN)
    def get(engine: Any) -> bool:
        return bool(getattr(owner(engine), attribute))

    @builtin(f"set-{name}", result=BOOLEAN)
    def change(engine: Any, value: object) -> bool:
        previous = get(engine)
        setattr(owner(engine), attribute, value != FALSE)
        return previous


_switch("fact-duplication", "duplication", lambda engine: engine.facts)
_switch("reset-globals", "reset_globals")
_switch("dynamic-constraint-checking", "dynamic_checking")
_switch("sequence-operator-recognition", "sequence_operators")


def _always_on(name: str) -> None:
    """A switch of CLIPS 6.3 that 6.4 fixed in its default position."""

    @builtin(f"get-{name}", result=BOOLEAN, pure=False)
    def get() -> bool:
        return True

    @builtin(f"set-{name}", result=BOOLEAN, pure=False)
    def change(value: object) -> bool:
        if value == FALSE:
            raise EvaluationError(f"set-{name} cannot turn it off: since CLIPS 6.4 it is always on")
        return True


_always_on("incremental-reset")
_always_on("static-constraint-checking")
_always_on("auto-float-dividend")
