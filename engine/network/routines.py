"""The network's generated functions. Each is written when it is first called, and again when it gets hot.

At first every join is a function of its own: those are quick to compile, and many share their code. Once one
has been called often enough to repay compiling it again, its callers are rewritten with it inside them.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable
from functools import partial
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from defrule.network.network import Network

Function = Callable[..., Any]
CALLS_TO_GET_HOT = 40  # per join, since callers take longer to rewrite where there are more
MOST_JOINS = 300


class Routine:
    __slots__ = ("call", "callers", "coolness", "generate")

    call: Function

    def __init__(self, generate: Callable[[], Function], coolness: int = 0) -> None:
        self.generate = generate
        self.coolness = coolness  # counted down by the function itself, if it could be inlined
        self.callers: set[Routine] = set()
        self.forget()

    @property
    def is_hot(self) -> bool:
        return self.coolness <= 0

    def forget(self) -> None:
        self.call = self._first_call

    def _first_call(self, *arguments: Any) -> Any:
        self.call = self.generate()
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

    def get(self, writer: Callable[..., Function], subject: Hashable, *details: Hashable) -> Routine:
        """The routine that `writer(network, subject, *details)` makes."""
        known = self._known.setdefault(subject, {})
        if (key := (writer, *details)) not in known:
            coolness = CALLS_TO_GET_HOT * min(self._network.layout.size, MOST_JOINS)
            known[key] = Routine(partial(self._write, subject, key), coolness)
        return known[key]

    def _write(self, subject: Hashable, key: tuple[Any, ...]) -> Function:
        outer, self._writing = self._writing, self._known[subject][key]
        self._written.add(self._writing)
        try:
            function: Function = key[0](self._network, subject, *key[1:])
        finally:
            self._writing = outer
        return function

    def note_call(self, routine: Routine) -> None:
        """The routine that is being written calls this one, or has it inside."""
        if self._writing:
            routine.callers.add(self._writing)

    def forget(self, subject: Hashable) -> None:
        for routine in self._known.get(subject, {}).values():
            routine.forget()
            routine.rewrite_callers()

    def forget_all(self) -> None:
        while self._written:
            self._written.pop().forget()

    def discard_removed(self) -> None:
        """Let go of the nodes that are no longer in the network. A blocker may still hold their gates."""
        for subject in [subject for subject in self._known if getattr(subject, "removed", False)]:
            for routine in self._known.pop(subject).values():
                routine.call = lambda *arguments: None
