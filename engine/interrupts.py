"""Ctrl-C during a run."""

from __future__ import annotations

import _signal  # type: ignore[import-not-found]  # `signal` spends a third of a short run making enums
import signal
import threading
import traceback
from types import FrameType
from typing import TYPE_CHECKING

from .source import is_unbroken

if TYPE_CHECKING:
    from .network.runtime import Runtime

PATIENCE = 0.3  # the seconds that Ctrl-C waits for a firing to end


class RunGuard:
    """Ctrl-C waits for the firing to end, so that neither it nor working memory is left half done."""

    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime
        self._handling = False
        self._reminder: threading.Timer | None = None  # set while a Ctrl-C waits
        self._pressed_again = False

    def __enter__(self) -> RunGuard:
        in_main_thread = threading.current_thread() is threading.main_thread()
        if in_main_thread and _signal.getsignal(signal.SIGINT) is signal.default_int_handler:
            _signal.signal(signal.SIGINT, self._interrupt)
            self._handling = True
        return self

    def __exit__(self, *exception: object) -> None:
        if self._reminder:
            self._reminder.cancel()
        if self._handling and _signal.getsignal(signal.SIGINT) == self._interrupt:
            _signal.signal(signal.SIGINT, signal.default_int_handler)
        if exception[0] is None:
            self.check()

    def check(self) -> None:
        if self._reminder:
            self._reminder.cancel()
            self._reminder = None
            raise KeyboardInterrupt

    def _interrupt(self, number: int, frame: FrameType | None) -> None:
        """A firing that waits for input, or is stuck in a loop, is broken off by a second Ctrl-C: our own."""
        if not (self._pressed_again and _is_matching(frame)):
            self.check()
        self._pressed_again = False
        self._reminder = threading.Timer(PATIENCE, self._press_again)
        self._reminder.start()
        self._runtime.halt()

    def _press_again(self) -> None:
        self._pressed_again = True
        if hasattr(signal, "pthread_kill"):  # only a real signal ends a wait for input
            signal.pthread_kill(threading.main_thread().ident or 0, signal.SIGINT)
        else:
            signal.raise_signal(signal.SIGINT)


def _is_matching(frame: FrameType | None) -> bool:
    """A long match is broken off only if the user insists, since that leaves memories half filled."""
    stack = traceback.walk_stack(frame) if frame else ()
    modules = ("defrule.kernel.memory", "defrule.kernel.agenda")
    return any(each.f_globals.get("__name__") in modules or is_unbroken(each) for each, _ in stack)
