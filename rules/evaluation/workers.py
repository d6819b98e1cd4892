"""Runs folds on several cores."""

import os
import pickle
import signal
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import IO, Any, TypeVar

from defrule.model.errors import DefruleError

Result = TypeVar("Result")

CAN_FORK = sys.platform == "linux"  # Windows cannot, and macOS's own libraries do not survive it


def by_joblib(work: Callable[[int], Result], numbers: range, jobs: int) -> Iterator[Result]:
    """Safe in any program, but its workers take over half a second to start."""
    from concurrent.futures import BrokenExecutor

    from joblib import Parallel, delayed, effective_n_jobs

    workers = min(effective_n_jobs(jobs), len(numbers))
    try:
        yield from Parallel(workers, return_as="generator")(map(delayed(work), numbers))
    except BrokenExecutor as error:
        raise DefruleError("a worker process died, perhaps for lack of memory; try --jobs 1") from error


def by_forking(work: Callable[[int], Result], numbers: range, jobs: int) -> Iterator[Result]:
    """Starts at once, but is only for a process that has no other thread.

    This process takes a share, and whatever a worker fails to deliver, so any error is raised here.
    The standard pools would hang when a worker is killed, or outlive a parent that is.
    """
    workers = min(jobs if jobs > 0 else len(os.sched_getaffinity(0)), len(numbers))
    with ExitStack() as stack:
        pipes = {n: stack.enter_context(_worker(work, numbers[n::workers])) for n in range(1, workers)}
        for place, number in enumerate(numbers):
            pipe = pipes.get(place % workers)
            result = _received(pipe) if pipe else None
            yield work(number) if result is None else result


@contextmanager
def _worker(work: Callable[[int], object], numbers: range) -> Iterator[IO[bytes]]:
    """The pipe down which a new process sends its results."""
    _flush()
    reading, writing = os.pipe()
    with open(reading, "rb") as incoming:
        with open(writing, "wb") as outgoing:
            if not (child := os.fork()):
                try:
                    incoming.close()
                    for result in map(work, numbers):
                        _flush()
                        pickle.dump(result, outgoing)
                        outgoing.flush()
                finally:
                    os._exit(0)
        try:
            yield incoming
        finally:
            os.kill(child, signal.SIGKILL)
            os.waitpid(child, 0)


def _received(pipe: IO[bytes]) -> Any:
    try:
        return pickle.load(pipe)
    except (EOFError, pickle.UnpicklingError):
        return None


def _flush() -> None:
    """Edited rules may print, and that must be neither lost nor doubled."""
    sys.stdout.flush()
    sys.stderr.flush()
