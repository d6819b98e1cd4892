"""Steps a program forwards and backwards.

The engine itself only ever goes forward. The past is read from its history, so no action runs twice.
"""

from __future__ import annotations

import io
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext, redirect_stderr
from functools import partial
from math import inf
from typing import TYPE_CHECKING, Any, NamedTuple, Self, TextIO, TypeVar

from ...kernel.journal import Activation
from ...model.errors import DefruleError
from ...model.rules import RuleDef
from ...programs import Program
from ...python.engine import KnowledgeEngine, runtime_of
from ..recording.history import LIMIT, History
from ..recording.moment import Moment
from ..recording.steps import Reason, Step, Stop
from ..sources import rule_named
from .breakpoints import Breakpoint, BreakpointChecker
from .execution import Execution

if TYPE_CHECKING:
    from ...clips.reader import Form
    from .evaluation import Evaluation

Edit = Callable[[Execution], object]
Found = TypeVar("Found")


class _Change(NamedTuple):
    """An edit, between the positions before and after it. They are equal if it made no step."""

    start: int
    end: int
    edit: Edit


class Debugger:
    """Debugs a Program, an engine that has its facts, or a new engine of a class, which is not even reset.

    Call `start` first, and all else on that thread.
    """

    moment: Moment

    def __init__(
        self, subject: Program | KnowledgeEngine | type[KnowledgeEngine], limit: int = LIMIT
    ) -> None:
        self.breakpoints: list[Breakpoint] = []
        self.stop = Stop(Reason.ARRIVED)  # why it is where it is
        self.write: Callable[[str], object] = sys.stdout.write  # takes the program's output, once
        self.read_line: Callable[[], str | None] = partial(_next_line, sys.stdin, sys.stdout)
        self._subject, self._limit = subject, limit
        self._execution = self._new_execution()
        self._changes: list[_Change] = []
        self._has_moved = False

    def start(self) -> list[str]:
        """Load the program, and stop before any rule fires. Returns any notes on how it started."""
        notes = self._start(self._execution)
        self.moment = Moment(self.history)
        return notes

    def close(self) -> None:
        self._execution.close()

    def __enter__(self) -> Self:
        self.start()
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    @property
    def started(self) -> bool:
        return self._execution.started

    @property
    def engine(self) -> KnowledgeEngine:
        return self._execution.engine

    @property
    def history(self) -> History:
        return self._execution.history

    @property
    def position(self) -> int:
        return self.moment.position

    @property
    def step(self) -> Step | None:
        """The step that led here."""
        return self.history.step(self.position) if self.position > self.history.first else None

    @property
    def upcoming(self) -> Activation | None:
        """What fires in the next step, if anything does."""
        if self.position < self.history.last:
            return self.history.delta(self.position + 1).fired
        run = self._execution.run
        return None if run and run.is_over else self.history.runtime.agenda.peek()

    def output(self) -> str:
        """What had been printed, and typed in answer, by this step."""
        earlier = [] if self.history.first else self._execution.earlier_output
        return "".join([*earlier, self.history.output(self.position)])

    def breakpoint_ahead(self) -> Stop | None:
        upcoming = self.upcoming
        return BreakpointChecker(self.breakpoints).before(upcoming.rule) if upcoming else None

    def rule(self, name: str) -> RuleDef:
        return rule_named(self.history.runtime.rules.values(), name)

    def forward(self, count: float = inf, leaving: bool | None = None) -> Stop:
        """Go on by `count` steps, or to a breakpoint.

        If `leaving`, a breakpoint on the very next rule is passed. By default it is, except at the outset.
        """
        leaving = self._has_moved if leaving is None else leaving
        self.stop = self._forward(count, BreakpointChecker(self.breakpoints), leaving)
        return self.stop

    def back(self, count: int = 1) -> Stop:
        target = self.position - count
        self.moment.go(max(target, self.history.first))
        self.stop = Stop(Reason.ARRIVED if self.position == target else Reason.OLDEST)
        return self.stop

    def goto(self, position: int) -> Stop:
        """It passes breakpoints, and errors that have already happened."""
        if position <= self.position:
            return self.back(self.position - position)
        self.moment.go(min(position, self.history.last))
        self.stop = self._forward(position - self.position, BreakpointChecker(()), True)
        return self.stop

    def interrupt(self) -> None:
        """Stop after the firing in hand. Any thread may call this."""
        self._execution.interrupt()

    def assert_facts(self, text: str) -> Stop:
        """Facts in CLIPS notation."""
        from ...clips.fact_files import assert_forms, facts_in
        from .fact_pattern import TYPED

        forms = facts_in(text, TYPED)
        return self._edit(lambda execution: assert_forms(execution.engine, forms))

    def retract(self, *indices: int) -> Stop:
        if missing := [index for index in indices if not self.moment.fact(index)]:
            raise DefruleError(f"there is no fact f-{missing[0]} at this step")

        def retract(execution: Execution) -> None:
            memory = execution.history.runtime.memory
            for index in indices:
                if element := memory.elements.get(index):  # it may have lost its logical support meanwhile
                    memory.remove(element)
                elif version := memory.everything().get(index):
                    memory.population.system.send("delete", version.values[-1])

        return self._edit(retract)

    def fire(self, place: int) -> Stop:
        """Fire the agenda's activation number `place`, counting from 1."""
        if not 1 <= place <= self.moment.agenda_size:
            raise DefruleError(f"there is no activation {place}: the agenda has {self.moment.agenda_size:,}")

        def fire(execution: Execution) -> None:
            runtime = execution.history.runtime
            runtime.fire(runtime.agenda.listing()[place - 1])
            if execution.run:
                execution.run.halted |= runtime.halted

        return self._edit(fire)

    def evaluate(self, code: str | Form, write: Callable[[str], object] | None = None) -> Evaluation:
        """Carry out CLIPS code at this step.

        Code that only looks is no step of its own, starts no branch, and prints to `write` if that is given.
        """
        from .evaluation import Evaluation

        evaluation = Evaluation(code, self.engine, write or self.write)
        with self._execution_here() as execution:
            evaluation.stop = stop = execution.apply(evaluation.carry_out)
            came_to_nothing = stop.reason is Reason.FAILED and execution.history.last == self.position
            if not (evaluation.only_looks or (came_to_nothing and execution is not self._execution)):
                self._keep(evaluation.carry_out, execution, stop)
        return evaluation

    def read_engine(self, read: Callable[[KnowledgeEngine], Found]) -> Found:
        """Look into the engine as it was at this step, for what the history does not hold."""
        with self._execution_here() as execution:
            return read(execution.engine)

    def reset(self) -> list[str]:
        """Start the program afresh, from its files as they are now. Breakpoints stay."""
        if not isinstance(self._subject, Program):
            raise DefruleError("this engine was set up elsewhere, so it cannot start afresh: try `goto 0`")
        self._execution.end_program()
        fresh = self._new_execution()
        notes = self._start(fresh)
        self._changes.clear()
        self._switch_to(fresh)
        self._has_moved, self.stop = False, Stop(Reason.ARRIVED)
        return notes

    def _new_execution(self) -> Execution:
        streams = (lambda text: self.write(text)), (lambda: self.read_line())
        subject: Any = self._subject
        if not isinstance(subject, type):
            return Execution(subject, self._limit, *streams)
        engine = subject()
        execution = Execution(engine, self._limit, *streams)
        # Past the history, where what a command prints would be a step, for `back` to stumble on.
        runtime_of(engine).output = lambda text: execution.write(text)
        return execution

    def _start(self, execution: Execution) -> list[str]:
        """A CLIPS program's warnings are among the notes, since a full screen would hide standard error."""
        warnings = io.StringIO()
        is_clips = isinstance(self._subject, Program) and self._subject.is_clips
        with redirect_stderr(warnings) if is_clips else nullcontext():
            notes = execution.start()
        return [*warnings.getvalue().splitlines(), *notes]

    def _forward(self, count: float, checker: BreakpointChecker, leaving: bool) -> Stop:
        history, start = self.history, self.position
        self._has_moved = True
        end = int(min(start + count, history.last))
        failures = [(step, stop) for step, stop in self._execution.failures.items() if start < step <= end]
        end, stop = failures[0] if failures else (end, None)
        for position, hit in checker.in_history(history, start, end):
            if position > start or not leaving:
                end, stop = position, stop if position == end and stop else hit
                break
        self.moment.go(end)
        if stop or end - start == count:
            return stop or Stop(Reason.ARRIVED)
        try:
            return self._execution.advance(count - (end - start), checker, leaving and end == start)
        finally:
            self._go_to_present()

    def _go_to_present(self) -> None:
        if self.moment.history is not self.history:
            self.moment = Moment(self.history)
        self.moment.go(self.history.last)

    def _edit(self, edit: Edit) -> Stop:
        """In the past, this starts a branch, and the steps that came after are dropped."""
        with self._execution_here() as execution:
            stop = execution.apply(edit)
            if execution.history.last == self.position:  # nothing came of it, so nothing need be dropped
                raise DefruleError(stop.detail or "nothing changed: that is already a fact")
            self._keep(edit, execution, stop)
        return stop

    @contextmanager
    def _execution_here(self) -> Iterator[Execution]:
        """In the past it is a replica, which is thrown away unless it is kept."""
        execution = self._replayed() if self.position < self.history.last else self._execution
        try:
            yield execution
        finally:
            if execution is not self._execution:
                execution.close()

    def _keep(self, edit: Edit, execution: Execution, stop: Stop) -> None:
        changes, start, end = self._changes, self.position, execution.history.last
        while changes and changes[-1].end > start:
            changes.pop()
        if stop.reason is not Reason.INTERRUPTED:  # made again, it might never end
            changes.append(_Change(start, end, edit))
        self._switch_to(execution)
        if end > start:
            self.stop = stop

    def _replayed(self) -> Execution:
        """A second launch, taken in silence to this position, with the same answers and edits."""
        from ...clips.namespace import namespace_of
        from ..explaining.effects import why_unrepeatable

        subject, last = self._subject, self.history.last
        if not isinstance(subject, Program | type):
            raise DefruleError(f"cannot change the past: this engine cannot start again; `goto {last}` first")
        is_python = isinstance(subject, Program) and not subject.is_clips
        reason = why_unrepeatable(None if is_python else namespace_of(self.engine))
        if reason and not (isinstance(subject, Program) and subject.is_built_in):
            afresh = f"; `reset`, then `goto {self.position}`, runs it all again"
            again = afresh if isinstance(subject, Program) else ""
            raise DefruleError(
                f"cannot change the past: {reason}. `goto {last}` returns to the present{again}"
            )
        replica = self._new_execution()
        streams = replica.write, replica.read_line
        replica.write, replica.read_line = len, partial(next, iter(self._execution.answers), None)
        with redirect_stderr(io.StringIO()):
            replica.start()
            for change in self._changes:  # a `(run)` that went further, or was cut short, is left to `reach`
                if change.end <= self.position and replica.reach(change.start):
                    replica.apply(change.edit)
            arrived = replica.reach(self.position)
        if not arrived or _state(Moment(replica.history)) != _state(self.moment):
            replica.close()
            raise DefruleError(
                "cannot change the past: run again, the program did not reach the same state. "
                f"`goto {last}` returns to the present"
            )
        replica.write, replica.read_line = streams
        return replica

    def _switch_to(self, execution: Execution) -> None:
        if execution is not self._execution:
            self._execution.close()
            self._execution = execution
        self._go_to_present()


def _state(moment: Moment) -> tuple[list[str], list[str]]:
    return list(map(repr, moment.facts())), list(map(str, moment.agenda()))


def _next_line(source: TextIO, screen: TextIO) -> str | None:
    screen.flush()
    line = source.readline()
    return line.rstrip("\r\n") if line else None
