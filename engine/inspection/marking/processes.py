"""Runs each attempt in its own process and folder, as many at once as there are cores."""

from __future__ import annotations

import faulthandler
import multiprocessing
import os
import pickle
import signal
import sys
from collections.abc import Generator, Iterable
from contextlib import suppress
from itertools import islice
from multiprocessing.connection import wait
from pathlib import Path
from tempfile import TemporaryDirectory
from time import monotonic
from typing import Any

from .attempt import Attempt, Results

MOST_MEMORY = 2**31  # bytes for each process
_LONGEST_WAIT = 86_400.0  # seconds; the system refuses an endless one
# A fork starts in a few milliseconds with everything imported, but only on Linux is it safe.
_START_METHOD = "fork" if sys.platform == "linux" else "spawn"


def results_of(attempts: Iterable[Attempt], timeout: float) -> Generator[tuple[Attempt, Results]]:
    """In the order in which they end. Closing it stops those that are under way."""
    waiting, timeout = iter(attempts), min(timeout, _LONGEST_WAIT)
    running: list[_Run] = []
    try:
        while True:
            for attempt in islice(waiting, _cores() - len(running)):
                running.append(_Run(attempt, timeout))
            if not running:
                return
            ended = wait([run.process.sentinel for run in running], running[0].deadline - monotonic())
            now = monotonic()
            for run in [run for run in running if run.process.sentinel in ended or run.deadline <= now]:
                results = run.finish()
                running.remove(run)
                yield run.attempt, results
    finally:
        for run in running:
            run.finish()


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


class _Run:
    def __init__(self, attempt: Attempt, timeout: float) -> None:
        self.attempt = attempt
        self._timeout = timeout
        self._folder = TemporaryDirectory(prefix="defrule-", ignore_cleanup_errors=True)
        self._report = Path(self._folder.name, "results")
        context: Any = multiprocessing.get_context(_START_METHOD)
        self.process = context.Process(target=_serve, args=(attempt, self._report, timeout))
        self.process.start()
        self.deadline = monotonic() + timeout

    def finish(self) -> Results:
        is_late = monotonic() >= self.deadline
        if sys.platform != "win32":
            with suppress(OSError):
                os.killpg(self.process.pid, signal.SIGKILL)  # whatever it has started goes too
        self.process.kill()
        self.process.join()
        with self._folder:
            if self._report.exists():
                results: Results = pickle.loads(self._report.read_bytes())
                return results
        if is_late:
            return Results(error=f"it was still running after {self._timeout:g} s", timed_out=True)
        status = self.process.exitcode
        cause = signal.strsignal(-status) if status < 0 else f"exit status {status}"
        return Results(error=f"its process ended before the run did: {cause}")


def _serve(attempt: Attempt, report: Path, timeout: float) -> None:
    """The whole life of a process."""
    nowhere = os.open(os.devnull, os.O_RDWR)
    for stream in range(3):
        os.dup2(nowhere, stream)
    faulthandler.dump_traceback_later(2 * timeout + 1, exit=True, file=nowhere)  # should the marker be killed
    if sys.platform != "win32":
        import resource

        os.setsid()
        with suppress(ValueError):  # the limit is lower already
            resource.setrlimit(resource.RLIMIT_DATA, (MOST_MEMORY, MOST_MEMORY))
    (folder := report.with_name("folder")).mkdir()
    draft = report.with_name("draft")
    draft.write_bytes(pickle.dumps(attempt.results(folder)))
    draft.rename(report)
    os._exit(0)  # without waiting for any thread that the program has left
