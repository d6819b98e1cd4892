"""The agenda as programs and tools see it."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from ..kernel import agenda as kernel
from ..kernel.elements import Element
from ..kernel.journal import Activation
from ..kernel.strategies import STRATEGIES
from ..model.errors import DefruleError
from ..model.rules import MAIN


class Agenda(kernel.Agenda):
    fact: Callable[[Element], Any]  # an element as a Python Fact
    memory: Any

    @property
    def strategy(self) -> str:
        return self.order.strategy

    @strategy.setter
    def strategy(self, name: str) -> None:
        if name not in STRATEGIES:
            raise DefruleError(f"there is no strategy {name!r}; choose from {', '.join(STRATEGIES)}")
        if name != self.strategy:
            self._mend()
            self.rank_by(str(name))

    def _mend(self) -> None:
        if not self.guard.busy:
            self.guard.check()

    def peek(self) -> Activation | None:
        """The activation that would fire next. Unlike firing, looking leaves the focus alone."""
        self._mend()
        return next(filter(None, map(self.best, reversed(self.focus_stack or [MAIN]))), None)

    def get_next(self) -> Activation | None:
        self.guard.check()
        return self.drop_next()

    def listing(self, module: str | None = None) -> list[Activation]:
        """A module's activations, or else every module's, in the order in which they would fire."""
        self._mend()
        modules = [module] if module else dict.fromkeys([*reversed(self.focus_stack), *self.modules])
        return [activation for name in modules for activation in self.in_order(name)]

    @property
    def activations(self) -> list[Activation]:
        """As in Experta, the last is the next to fire."""
        return self.listing()[::-1]

    def __str__(self) -> str:
        return "\n".join(f"{activation.salience:<6} {activation}" for activation in self.listing())

    __repr__ = __str__
