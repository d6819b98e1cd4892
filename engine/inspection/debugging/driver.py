"""Lets a program drive itself as far as its next `run`, and keeps it waiting there.

The program gets a greenlet rather than a thread, so that its own code and its rules' actions share one
thread, as they do in a plain run, and Ctrl-C reaches both.
"""

from __future__ import annotations

from dataclasses import dataclass

from greenlet import getcurrent, greenlet

from ...programs import Host, Outcome, Program, Stop
from ...python.engine import KnowledgeEngine


@dataclass
class Run:
    """A call to `run` that has yet to return."""

    engine: KnowledgeEngine
    limit: float
    fired: int = 0
    halted: bool = False
    unfocused: bool = False  # the focus stack has run out

    @property
    def is_over(self) -> bool:
        return self.halted or self.unfocused or self.fired >= self.limit


class Driver(Host):
    def __init__(self, program: Program) -> None:
        self.waiting: Run | None = None
        self.outcome: Outcome | None = None  # once the program has ended well
        self._program = greenlet(lambda: setattr(self, "outcome", program.launch(self)))

    def resume(self) -> None:
        """Let the program go on to its next run, or to its end. Its faults are raised here."""
        self.waiting = None
        self._program.switch()

    def close(self) -> None:
        """End the program where it stands."""
        self.waiting = None
        if self._program:
            self._program.throw(Stop)

    def run(self, engine: KnowledgeEngine, steps: float) -> int:
        if getcurrent() is not self._program:  # the debugger's own call, or an action's
            return super().run(engine, steps)
        run = self.waiting = Run(engine, steps)
        assert self._program.parent is not None
        self._program.parent.switch()
        return run.fired
