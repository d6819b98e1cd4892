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
        self._known: dict[Hashable, Routine] = {}
        self._written: list[Routine] = []  # the last is being written, or was the last to be

    def get(self, writer: Callable[..., Function], *subject: Hashable) -> Routine:
        """The routine that `writer(network, *subject)` makes."""
        key = (writer, *subject)
        if key not in self._known:
            joins = min(self._network.layout.size, MOST_JOINS)
            self._known[key] = Routine(partial(self._write, key), CALLS_TO_GET_HOT * joins)
        return self._known[key]

    def _write(self, key: tuple[Any, ...]) -> Function:
        self._written.append(self._known[key])
        function: Function = key[0](self._network, *key[1:])
        return function

    def note_call(self, routine: Routine) -> None:
        """The routine that is being written calls this one."""
        routine.callers.update(self._written[-1:])

    def forget_all(self) -> None:
        while self._written:
            self._written.pop().forget()
