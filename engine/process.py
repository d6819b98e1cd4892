"""What a run borrows from the process, and gives back: the collector's threshold and Ctrl-C."""

from __future__ import annotations

import gc
import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from types import FrameType
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from defrule.runtime import Runtime

# At Python's own 700, the cyclic collector walks working memory again and again, and finds nothing.
ALLOCATIONS_PER_COLLECTION = 500_000
_ENGINE_MODULES = tuple(
    f"defrule.{name}" for name in ("memory", "network.", "agenda", "support", "inspection.history")
)


_lock = threading.Lock()
_thresholds: list[tuple[int, int, int]] = []  # one for each borrower; the first is the process's own


@contextmanager
def rare_collection() -> Iterator[None]:
    with _lock:
        young, *older = own = _thresholds[0] if _thresholds else gc.get_threshold()
        _thresholds.append(own)
        gc.set_threshold(young and max(young, ALLOCATIONS_PER_COLLECTION), *older)
    try:
        yield
    finally:
        with _lock:
            _thresholds.pop()
            if not _thresholds:
                gc.set_threshold(*own)


class RunGuard:
    """Ctrl-C that falls while facts or matches are half changed waits for the firing to end."""

    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime
        self._handling = False
        self._interrupted = False

    def __enter__(self) -> RunGuard:
        in_main_thread = threading.current_thread() is threading.main_thread()
        if in_main_thread and signal.getsignal(signal.SIGINT) is signal.default_int_handler:
            signal.signal(signal.SIGINT, self._interrupt)
            self._handling = True
        return self

    def __exit__(self, *exception: object) -> None:
        if self._handling and signal.getsignal(signal.SIGINT) == self._interrupt:
            signal.signal(signal.SIGINT, signal.default_int_handler)
        if exception[0] is None:
            self.check()

    def check(self) -> None:
        if self._interrupted:
            self._interrupted = False
            raise KeyboardInterrupt

    def _interrupt(self, number: int, frame: FrameType | None) -> None:
        """The first Ctrl-C lets the firing end, unless that is waiting for input or stuck in a loop."""
        if self._interrupted:
            raise KeyboardInterrupt
        self._interrupted = True
        self._runtime.halt()
        if not _inside_engine(frame):
            self.check()


def _inside_engine(frame: FrameType | None) -> bool:
    """Whether the innermost run is in its own code, as against an action's."""
    innermost = frame
    while frame:
        module = frame.f_globals.get("__name__", "")
        if module.startswith(_ENGINE_MODULES):
            return True
        if module == "defrule.runtime":
            return frame is innermost and frame.f_code.co_name != "read_line"
        frame = frame.f_back
    return False
