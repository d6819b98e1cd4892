"""How the kernel lives in a Python process without changing any of its settings. This is never compiled."""

from __future__ import annotations

import dis
import traceback
from collections.abc import Callable
from functools import cache, partial, wraps
from threading import local
from typing import Any, ParamSpec, TypeVar

P = ParamSpec("P")
T = TypeVar("T")

LEVELS_ON_A_STACK = 25  # of a function that is `nested`


def breathe() -> None:
    """On entering a Python function, the interpreter runs signal handlers and gives other threads a turn."""


def stopped_at_entry(error: Any, function: Any) -> bool:
    """Whether a signal handler raised `error` just as `function` was entered, before any of it had run."""
    code, entry = getattr(function, "__code__", None), error.__traceback__
    for frame, _ in traceback.walk_tb(entry):
        assert entry
        if frame.f_code is code:
            return bool(dis.opname[frame.f_code.co_code[entry.tb_lasti]] == "RESUME")
        entry = entry.tb_next
    return False


@cache
def _segment_class() -> Any:
    from greenlet import greenlet

    return type("Segment", (greenlet,), {})


def on_fresh_stack(call: Callable[[], T]) -> T:
    """Go on recursing past Python's limit and the size of the thread's stack.

    Each call gets a greenlet, and all start from where the first was asked for. The library moves the
    stacks of those that are waiting to the heap.
    """
    segment = _segment_class()
    here = segment.getcurrent()
    if isinstance(here, segment):
        return here.parent.switch(call)[0]  # type: ignore[no-any-return]

    def begin(call: Callable[[], T]) -> Callable[[], Any]:
        waiting.append(segment(lambda: [call()]))
        waiting[-1].gr_context = here.gr_context
        return waiting[-1].switch  # type: ignore[no-any-return]

    waiting: list[Any] = []
    resume = begin(call)
    while True:
        try:
            outcome = resume()
        except BaseException as error:
            waiting.pop()
            if not waiting:
                raise
            resume = partial(waiting[-1].throw, error)
            continue
        if not waiting[-1].dead:
            resume = begin(outcome)
            continue
        waiting.pop()
        if not waiting:
            return outcome[0]  # type: ignore[no-any-return]
        resume = partial(waiting[-1].switch, outcome)


class _Nesting(local):
    levels = 0


_nesting = _Nesting()


def nested(function: Callable[P, T]) -> Callable[P, T]:
    """For a function that calls itself once for each bracket of a user's text."""

    @wraps(function)
    def with_room(*arguments: P.args, **keywords: P.kwargs) -> T:
        levels = _nesting.levels = _nesting.levels + 1
        try:
            if levels % LEVELS_ON_A_STACK:
                return function(*arguments, **keywords)
            return on_fresh_stack(partial(function, *arguments, **keywords))
        finally:
            _nesting.levels = levels - 1

    return with_room
