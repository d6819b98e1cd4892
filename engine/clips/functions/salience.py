"""Salience that is evaluated again after a rule has been defined."""

from typing import Any

from .listing import modules
from .registry import SYMBOL, VOID, builtin
from .state import warn

_MODES = WHEN_DEFINED, WHEN_ACTIVATED, EVERY_CYCLE = ("when-defined", "when-activated", "every-cycle")


@builtin("get-salience-evaluation", result=SYMBOL)
def get_mode(engine: Any) -> str:
    return _MODES[engine.agenda.salience_when_activated + engine.agenda.salience_every_cycle]


@builtin("set-salience-evaluation", SYMBOL, result=SYMBOL)
def set_mode(engine: Any, mode: str) -> str:
    previous = get_mode(engine)
    if mode not in _MODES:
        warn(f"set-salience-evaluation knows no mode {mode}; choose from {', '.join(_MODES)}")
    else:
        engine.agenda.salience_when_activated = mode != WHEN_DEFINED
        engine.agenda.salience_every_cycle = mode == EVERY_CYCLE
    return previous


@builtin("refresh-agenda", SYMBOL, result=VOID)
def refresh_agenda(engine: Any, module: str | None = None) -> None:
    engine.agenda.refresh_saliences(modules(engine, "refresh-agenda", module))
