"""Room for deep recursion.

Calls between Python functions spend no machine stack, so they need only a higher recursion limit. But that
limit is the whole process's, and guards other code that does spend it: so it is only borrowed.
"""

import sys
import threading
from collections.abc import Callable, Sequence
from functools import cache
from typing import Any

from ..source import Source

MAX_CALL_DEPTH = 10_000
USUAL_NESTING = 40  # of brackets, which Python's own limit has room for
_LIMIT = MAX_CALL_DEPTH + 2000
_MOST_SPREAD = 32

_lock = threading.Lock()
_limits: list[int] = []  # one for each borrower; the first is the process's own


def borrow_room() -> None:
    with _lock:
        _limits.append(sys.getrecursionlimit())
        if _limits[-1] < _LIMIT:
            sys.setrecursionlimit(_LIMIT)


def return_room() -> None:
    with _lock:
        own = _limits.pop()
        if not _limits and sys.getrecursionlimit() == _LIMIT:
            sys.setrecursionlimit(own)


@cache
def keep_room() -> None:
    """For deeply nested code, which may be compiled or printed at any later time."""
    borrow_room()


def too_deep() -> str:
    limit = f"more than {MAX_CALL_DEPTH:,} deep, or about 1,000 by way of funcall, eval or sort"
    return f"functions call each other {limit if _limits else 'too deeply'}"


def apply(function: Callable[..., Any], arguments: Sequence[object]) -> Any:
    """`function(*arguments)`, which in Python 3.11 would spend machine stack."""
    if len(arguments) > _MOST_SPREAD:
        return function(*arguments)
    return _spreader(len(arguments))(function, arguments)


@cache
def _spreader(count: int) -> Callable[..., Any]:
    source = Source("function", "arguments")
    source.line(f"return function({', '.join(f'arguments[{index}]' for index in range(count))})")
    return source.function()
