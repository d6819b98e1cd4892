"""Where a debugger stops by itself: before a rule fires, or after a fact has come or gone."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

from ...kernel.elements import Element
from ...kernel.events import Listener
from ...kernel.journal import Activation
from ...model.rules import RuleDef
from ...network.runtime import Runtime
from ..recording.history import History
from ..recording.steps import Reason, Stop
from ..sources import full_name
from .fact_pattern import FactPattern


@dataclass(frozen=True)
class RuleBreak:
    name: str  # its full name

    def __str__(self) -> str:
        return self.name


@dataclass(frozen=True)
class FactBreak:
    pattern: FactPattern
    on_assert: bool = True
    on_retract: bool = True

    def __str__(self) -> str:
        event = "" if self.on_assert == self.on_retract else "assert " if self.on_assert else "retract "
        return f"{event}{self.pattern}"


Breakpoint = RuleBreak | FactBreak


class BreakpointChecker(Listener):
    """Holds steps, recorded or live, against some breakpoints."""

    def __init__(self, breakpoints: Sequence[Breakpoint]) -> None:
        self.hit: Stop | None = None  # by a fact, in a live run
        self._rules = {each.name for each in breakpoints if isinstance(each, RuleBreak)}
        self._facts = [each for each in breakpoints if isinstance(each, FactBreak)]

    def before(self, rule: RuleDef) -> Stop | None:
        name = full_name(rule)
        return Stop(Reason.BREAKPOINT, f"{name} is about to fire") if name in self._rules else None

    def after(self, added: bool, element: Element) -> Stop | None:
        for each in self._facts:
            if (each.on_assert if added else each.on_retract) and each.pattern.matches(element):
                return Stop(Reason.BREAKPOINT, f"{element!r} was {'asserted' if added else 'retracted'}")
        return None

    def in_history(self, history: History, start: int, end: int) -> Iterator[tuple[int, Stop]]:
        """Each position from `start` to `end` at which a live run stops."""
        for stretch in history.stretches if self._rules or self._facts else ():
            if stretch.last <= start or stretch.first >= end:
                continue
            for number, fired, changes in stretch.outline():
                if start < number <= end:
                    if fired and (stop := self.before(fired.rule)):
                        yield number - 1, stop
                    if stop := next(filter(None, (self.after(*change) for change in changes)), None):
                        yield number, stop

    @contextmanager
    def watching(self, runtime: Runtime) -> Iterator[None]:
        """Meanwhile, a run pauses at any breakpoint."""
        self._runtime = runtime
        if self._rules or self._facts:
            runtime.listen(self)
        try:
            yield
        finally:
            runtime.unlisten(self)

    def asserted(self, element: Element, changed: Collection[int] | None = None) -> None:
        self.hit = self.hit or self.after(True, element)

    def retracted(self, element: Element, changed: Collection[int] | None = None) -> None:
        self.hit = self.hit or self.after(False, element)

    def recorded(self, added: bool, version: Element) -> None:
        self.hit = self.hit or self.after(added, version)

    def finished(self, activation: Activation) -> None:
        upcoming = self._runtime.agenda.peek() if self._rules else None
        if self.hit or (upcoming and self.before(upcoming.rule)):
            self._runtime.pause()
