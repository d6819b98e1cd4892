"""The lines that CLIPS's `watch` prints for messages, handlers, generic functions and methods."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

from ...kernel.population import Population
from ...model.values import written
from ...python.engine import runtime_of

_HOOKS = {
    "messages": ("on_message", "MSG {arrow} {subject} ED:{depth} {arguments}\n"),
    "message-handlers": ("on_handler", "HND {arrow} {subject}\n       ED:{depth} {arguments}\n"),
    "generic-functions": ("on_generic", "GNC {arrow} {subject}  ED:{depth} {arguments}\n"),
    "methods": ("on_method", "MTH {arrow} {subject}  ED:{depth} {arguments}\n"),
}


class Tracer:
    def __init__(self, engine: Any) -> None:
        self.engine, self.runtime = engine, runtime_of(engine)
        self.open: list[tuple[int, int]] = []  # for each call under way: its depth, and the kernel's count

    def attach(self, population: Population) -> None:
        """To show the right depth it follows all four kinds of call, if any is watched."""
        is_wanted = not self.engine.watched.isdisjoint(_HOOKS)
        for item, (hook, _) in _HOOKS.items():
            setattr(population, hook, partial(self._trace, item) if is_wanted else None)

    @contextmanager
    def _trace(self, item: str, subject: object, arguments: tuple[Any, ...]) -> Iterator[None]:
        calls = self.runtime.memory.population.calls
        depth, earlier = self.open[-1] if self.open else (self.runtime.cycle.depth, -1)
        depth += max(1, calls - earlier) if item in ("messages", "generic-functions") else 0
        self._line(item, ">>", subject, depth, arguments)
        self.open.append((depth, calls))
        try:
            yield
        finally:
            self.open.pop()
            self._line(item, "<<", subject, depth, arguments)

    def _line(self, item: str, arrow: str, subject: object, depth: int, arguments: tuple[Any, ...]) -> None:
        if item in self.engine.watched:
            shown = written(tuple("<Pointer>" if type(each) is list else each for each in arguments))
            self.engine.write(
                _HOOKS[item][1].format(arrow=arrow, subject=subject, depth=depth, arguments=shown)
            )
