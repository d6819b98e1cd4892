"""Breaks off our side when it hangs. It runs in the caller's process, so there is no process to kill."""

import ctypes
import threading
from collections.abc import Callable
from contextlib import suppress
from typing import TypeVar

from ...programs import Stop

_LOOKS = 10  # within one timeout
_GRACE = 1.0  # seconds for the program to unwind, before it is interrupted again

T = TypeVar("T")


class _Stalled(Stop, KeyboardInterrupt):
    """The kernel breaks off a long match only for a second KeyboardInterrupt."""


def watched(work: Callable[[], T], progress: Callable[[], int | None], timeout: float) -> T:
    """Raises TimeoutError if `progress` stays the same for `timeout` seconds. None means a fair wait."""
    worker = ctypes.c_ulong(threading.get_ident())
    ended, stalled = threading.Event(), threading.Event()

    def watch() -> None:
        last, idle = None, 0
        while idle < _LOOKS:  # looks are counted, not seconds, as a suspended process has not hung
            if ended.wait(min(timeout / _LOOKS, threading.TIMEOUT_MAX)):
                return
            now = progress()
            last, idle = now, idle + 1 if now is not None and now == last else 0
        stalled.set()
        while not ended.is_set():
            ctypes.pythonapi.PyThreadState_SetAsyncExc(worker, ctypes.py_object(_Stalled))
            ended.wait(_GRACE)

    watcher = threading.Thread(target=watch, daemon=True)
    with suppress(_Stalled):
        try:
            watcher.start()
            result = work()
        finally:
            ended.set()
            watcher.join()
    if stalled.is_set():
        ended.set()  # the interruption may have come just before the first
        raise TimeoutError
    return result
