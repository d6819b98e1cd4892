"""The network's generated functions. Each is written when it is first called, and again when it gets hot.

At first every join, walk and action is a function of its own: those are quick to compile, and many share
their code. Once one has been called often enough to repay compiling it again, its callers take it in.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable
from itertools import chain, repeat
from operator import length_hint
from typing import TYPE_CHECKING, Any

from ..source import Source

if TYPE_CHECKING:
    from .network import Network

Function = Callable[..., Any]
CALLS_TO_GET_HOT = 8000


class Routine:
    __slots__ = ("call", "callers", "generate", "is_hot", "is_outdated", "size")

    call: Function

    def __init__(self, generate: Callable[[], Function]) -> None:
        self.generate = generate
        self.is_hot = not CALLS_TO_GET_HOT
        self.size = 0  # bytes of code, when it was last written
        self.callers: set[Routine] = set()
        self.forget()

    def forget(self) -> None:
        self.call, self.is_outdated = self._first_call, True

    def _first_call(self, *arguments: Any) -> Any:
        self.is_outdated = False
        function = self.generate()
        if not self.is_outdated:  # writing it may have had a memory filled by a walk that it took in
            self.call = function
        return self.call(*arguments)

    def rewrite_callers(self) -> None:
        while self.callers:
            self.callers.pop().forget()


class Routines:
    def __init__(self, network: Network) -> None:
        self._network = network
        self._known: dict[Hashable, dict[Hashable, Routine]] = {}  # by subject, then writer and details
        self._written: set[Routine] = set()
        self._writing: Routine | None = None
        self._calls_left: dict[Routine, repeat[None]] = {}  # an iterator counts quickest

    def get(self, writer: Callable[..., Function], subject: Hashable, *details: Hashable) -> Routine:
        """The routine that `writer(network, subject, *details)` makes."""
        known = self._known.setdefault(subject, {})
        if (key := (writer, *details)) not in known:
            routine = known[key] = Routine(lambda: self._write(routine, subject, key))
        return known[key]

    def _write(self, routine: Routine, subject: Hashable, key: tuple[Any, ...]) -> Function:
        outer, self._writing = self._writing, routine
        try:
            function: Function = key[0](self._network, subject, *key[1:])
        finally:
            self._writing = outer
        self._written.add(routine)
        routine.size = len(function.__code__.co_code)
        return function

    def count_calls(self, source: Source) -> bool:
        """Whether the routine that is being written is hot. If not, it will find out when it is."""
        assert self._writing
        if not self._writing.is_hot:
            left = self._calls_left.setdefault(self._writing, repeat(None, CALLS_TO_GET_HOT - 1))
            source.line(f"next({source.ref(chain(left, map(Routines._heat, repeat(self))))})")
        return self._writing.is_hot

    def _heat(self) -> None:
        """Those that are halfway there go along, so that their callers are written just once more."""
        for routine, left in list(self._calls_left.items()):
            if length_hint(left) <= CALLS_TO_GET_HOT // 2:
                del self._calls_left[routine]
                routine.is_hot = True
                routine.forget()
                routine.rewrite_callers()

    def note_call(self, routine: Routine) -> None:
        """The routine that is being written calls this one, or has it inside."""
        if self._writing:
            routine.callers.add(self._writing)

    def forget(self, subject: Hashable) -> None:
        self._network.disturb()  # a hot action must not go on with the code inside it
        for routine in self._known.get(subject, {}).values():
            routine.forget()
            routine.rewrite_callers()

    def forget_all(self) -> None:
        self._network.disturb()
        while self._written:
            self._written.pop().forget()

    def discard(self, subjects: Iterable[Hashable]) -> None:
        for subject in subjects:
            for routine in self._known.pop(subject, {}).values():
                self._calls_left.pop(routine, None)
