"""New symbols, random numbers, the clock, and the rest."""

import sys
import time
from typing import Any, NoReturn

from ...model.values import FALSE, TRUE, number
from .registry import (
    FLOAT,
    INTEGER,
    MULTIFIELD,
    SYMBOL,
    VOID,
    builtin,
    reject,
)
from .state import warn

_DAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
_SYSTEMS = {"linux": "LINUX", "darwin": "DARWIN", "win32": "WINDOWS"}


@builtin("gensym", result=SYMBOL)
def gensym(engine: Any) -> object:
    return engine.function_state.gensym()


@builtin("gensym*", result=SYMBOL)
def unused_symbol(engine: Any) -> object:
    return engine.function_state.gensym_star()


@builtin("setgen", INTEGER, result=INTEGER)
def setgen(engine: Any, start: int) -> int:
    if start < 1:
        reject("setgen", 1, "an integer of at least 1", start)
    if start < engine.function_state.next_symbol:
        engine.function_state.note_symbols(" ".join(map(str, engine.memory.elements.values())))
    engine.function_state.next_symbol = start
    return start


@builtin("seed", INTEGER, result=VOID)
def seed(engine: Any, value: int) -> None:
    engine.agenda.random.seed(value)


@builtin("random", INTEGER, result=INTEGER)
def random(engine: Any, low: int | None = None, high: int | None = None) -> int:
    drawn: int = engine.agenda.random.draw()
    if low is None:
        return drawn
    if high is None or high < low:
        warn("random takes no arguments, or the lowest and then the highest result; the range was ignored")
        return drawn
    return low + drawn % (high - low + 1)


@builtin("time", result=FLOAT, pure=False)
def now() -> float:
    return number(time.time())


def _calendar(moment: time.struct_time) -> tuple[object, ...]:
    return (*moment[:6], _DAYS[moment.tm_wday], moment.tm_yday - 1, TRUE if moment.tm_isdst > 0 else FALSE)


@builtin("local-time", result=MULTIFIELD, pure=False)
def local_time() -> tuple[object, ...]:
    return _calendar(time.localtime())


@builtin("gm-time", result=MULTIFIELD, pure=False)
def universal_time() -> tuple[object, ...]:
    return _calendar(time.gmtime())


@builtin("operating-system", result=SYMBOL)
def operating_system() -> str:
    return _SYSTEMS.get(sys.platform, "UNKNOWN")


@builtin("void", result=VOID)
def void() -> None:
    return None


@builtin("set-error", result=VOID)
def set_error(engine: Any, value: object) -> None:
    engine.function_state.error = value


@builtin("get-error")
def get_error(engine: Any) -> object:
    return engine.function_state.error


@builtin("clear-error")
def clear_error(engine: Any) -> object:
    error, engine.function_state.error = engine.function_state.error, FALSE
    return error


@builtin("exit", INTEGER, result=VOID, pure=False)
def leave(status: int = 0) -> NoReturn:
    raise SystemExit(status)
