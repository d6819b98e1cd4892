"""What one step of a run did, and where a debugger came to rest."""

from __future__ import annotations

from dataclasses import dataclass
from enum import Enum

from ...kernel.elements import Element
from ...kernel.journal import Activation


@dataclass(frozen=True, slots=True)
class Step:
    """One firing, or what the program or the user changed between two firings."""

    number: int
    activation: Activation | None  # None if no rule fired
    changes: tuple[tuple[bool, Element], ...]  # in order: True for an assert, False for a retract
    activated: tuple[Activation, ...]  # those that came and went within the step are in neither
    deactivated: tuple[Activation, ...]  # without firing
    output: str  # with any answers that were typed

    @property
    def asserted(self) -> list[Element]:
        return [element for added, element in self.changes if added]

    @property
    def retracted(self) -> list[Element]:
        return [element for added, element in self.changes if not added]


class Reason(Enum):
    ARRIVED = "arrived"  # it went as far as it was asked to
    BREAKPOINT = "breakpoint"
    FINISHED = "finished"  # nothing is left to fire
    HALTED = "halted"
    FAILED = "failed"
    INTERRUPTED = "interrupted"
    EXITED = "exited"  # the program asked to end
    OLDEST = "oldest"  # the history goes back no further


@dataclass(frozen=True, slots=True)
class Stop:
    reason: Reason
    detail: str = ""  # the breakpoint, or the report on the error
