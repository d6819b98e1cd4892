"""Sees that changes to one engine come one at a time, and that an exception leaves none half made."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from ..model.errors import EvaluationError

BUSY = (
    "facts and rules cannot change while a change is being matched: "
    "not from a test, from a listener or from another thread"
)


class Guard:
    """What a test or a listener raises during a change is raised once that has been made.

    Anything else that escapes has `spoiled` the matches, and they are mended before they are next used. That
    takes a second Ctrl-C or a lack of memory or, where the kernel is not compiled, any signal.
    """

    def __init__(self) -> None:
        self.busy = self.spoiled = False
        self.mend: Any = None
        self.failure: BaseException | None = None
        self.changes = 0  # how many have begun

    def check(self) -> None:
        if self.busy:
            raise EvaluationError(BUSY)
        while self.spoiled:
            self._make(self.mend)

    def change(self, action: Callable[[], object]) -> None:
        """`WorkingMemory.change` does the same without a call, for the changes that must be quick."""
        self.check()
        self._make(action)

    def _make(self, action: Callable[[], object]) -> None:
        if self.busy:  # uncompiled, another thread can come in after the check
            raise EvaluationError(BUSY)
        try:
            self.busy, self.spoiled = True, False
            self.changes += 1
            action()
            self.busy = False
        finally:
            if self.busy:
                self.busy, self.spoiled, self.failure = False, True, None
        self.report()

    def defer(self, error: BaseException) -> None:
        """The first is kept, but a request to stop goes before an error."""
        if isinstance(error, KeyboardInterrupt) and isinstance(self.failure, KeyboardInterrupt):
            raise error
        if self.failure is None or (isinstance(self.failure, Exception) and not isinstance(error, Exception)):
            self.failure = error

    def report(self) -> None:
        failure, self.failure = self.failure, None
        try:
            if failure is not None:
                raise failure
        finally:
            failure = None  # uncompiled, its traceback holds this frame, and the cycle would keep its facts

    def tell(self, hearers: list[Any], details: tuple[Any, ...]) -> None:
        for hear in hearers:
            try:
                hear(*details)
            except BaseException as error:
                if not self.busy:
                    raise
                self.defer(error)
