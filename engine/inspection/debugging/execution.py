"""One launch of a program, taken forward on demand. It knows only the present."""

from __future__ import annotations

import signal
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial

from ...model.errors import DefruleError
from ...programs import Program
from ...programs.streams import console
from ...programs.tracebacks import explained
from ...python.engine import KnowledgeEngine
from ..recording.history import History
from ..recording.steps import Reason, Stop
from .breakpoints import BreakpointChecker
from .driver import Driver, Run

_FIRINGS_AT_A_TIME = 100_000
_CUT_SHORT = "The step was cut short, and what it had done by then stands."


class Execution:
    engine: KnowledgeEngine  # the one that the program last ran
    history: History

    def __init__(
        self,
        subject: Program | KnowledgeEngine,
        limit: int,
        write: Callable[[str], object],
        read_line: Callable[[], str | None],
    ) -> None:
        self.write, self.read_line = write, read_line
        self.started = False
        self.answers: list[str | None] = []  # all that the program has read
        self.failures: dict[int, Stop] = {}  # by step
        self.earlier_output: list[str] = []  # from before the history began
        self._subject = subject
        self._limit = limit
        self._driver: Driver | None = None
        self._interrupted = self._reading = False
        with console(self._print, self._read):
            self._streams = sys.stdout, sys.stdin

    @property
    def run(self) -> Run | None:
        """The call in which the program is waiting, unless it has ended."""
        return self._driver.waiting if self._driver else None

    def start(self) -> list[str]:
        """Take the program as far as its first run. Returns any notes on how it started."""
        if not isinstance(self._subject, Program):
            self._record(self._subject)
            return []
        self._driver = Driver(self._subject)  # it belongs to the thread that makes it
        with self._inside():
            self._driver.resume()
        outcome = self._driver.outcome
        engine = self.run.engine if self.run else outcome.engine if outcome else None
        if engine is None:
            raise DefruleError("\n".join([*(outcome.notes if outcome else ()), "the program made no engine"]))
        self._record(engine)
        return outcome.notes if outcome else []

    def end_program(self) -> None:
        """The engine can still be stepped, but the program's own code will go no further."""
        if self._driver:
            with self._inside():
                self._driver.close()

    def close(self) -> None:
        self.end_program()
        if self.started:
            self.history.close()

    def interrupt(self) -> None:
        self._interrupted = True
        if self.started:
            self.history.runtime.pause()

    def advance(self, count: float, checker: BreakpointChecker, leaving: bool) -> Stop:
        """Make `count` more steps. If `leaving` a breakpoint, the first is made whatever rule it fires."""
        self._interrupted = False
        while count > 0:
            history, start = self.history, self.history.last
            with checker.watching(history.runtime):
                stop = self._attempt(partial(self._go_on, count, checker, leaving))
            if stop or checker.hit or self._interrupted:
                failed = stop if stop and stop.reason is Reason.FAILED else None
                return failed or checker.hit or stop or Stop(Reason.INTERRUPTED)
            made = history.last - start if self.history is history else 1
            count, leaving = count - made, leaving and not made
        return Stop(Reason.ARRIVED)

    def reach(self, position: int) -> bool:
        """Go on past errors and halts, if the program gets that far."""
        while (start := self.history.last) < position:
            reason = self.advance(position - start, BreakpointChecker(()), True).reason
            if reason is Reason.INTERRUPTED or (reason is Reason.FINISHED and self.history.last == start):
                break
        return self.history.last == position

    def apply(self, edit: Callable[[Execution], object]) -> Stop:
        """Make a change by hand, as a step of its own."""

        def action() -> None:
            edit(self)

        self._interrupted = False
        if self.run:
            self.run.unfocused = False  # the run may now have more to do
        return self._attempt(action) or Stop(Reason.ARRIVED)

    def _attempt(self, action: Callable[[], Stop | None]) -> Stop | None:
        """Run the program's code. However that ends, the history is whole and the engine can go on."""
        with self._inside():
            before = self.history.last
            try:
                try:
                    return action()
                finally:
                    self.history.update()
            except KeyboardInterrupt:
                return Stop(Reason.INTERRUPTED, _CUT_SHORT)
            except SystemExit:
                if self._driver:
                    self._driver.close()
                return Stop(Reason.EXITED)
            except BrokenPipeError:
                raise
            except Exception as error:
                stop = Stop(Reason.FAILED, str(explained(error)))
                if self.history.last > before:
                    self.failures[self.history.last] = stop
                return stop

    def _go_on(self, count: float, checker: BreakpointChecker, leaving: bool) -> Stop | None:
        runtime, run = self.history.runtime, self.run
        upcoming = runtime.agenda.peek()
        if run and (run.is_over or upcoming is None):
            return self._return_to_program(run)
        if upcoming is None:
            return Stop(Reason.FINISHED)
        if not leaving and (stop := checker.before(upcoming.rule)):
            return stop
        run = run or Run(self.engine, float("inf"))
        start = self.history.last
        try:
            runtime.run(min(count, run.limit - run.fired, _FIRINGS_AT_A_TIME))
        finally:
            run.fired += self.history.last - start
            run.halted, run.unfocused = runtime.halted, not runtime.agenda.focus_stack
        return Stop(Reason.HALTED) if run.halted and run is not self.run and run.fired < count else None

    def _return_to_program(self, run: Run) -> Stop | None:
        assert self._driver
        self._driver.resume()
        if self.run:
            if self.run.engine is not self.engine:
                self.history.close()
                self.earlier_output.append(self.history.output(self.history.last))
                self._record(self.run.engine)
            return None
        if self.history.runtime.agenda.peek() is None:
            return Stop(Reason.FINISHED)
        return Stop(Reason.HALTED if run.halted else Reason.EXITED)

    def _record(self, engine: KnowledgeEngine) -> None:
        self.engine, self.history, self.failures = engine, History(engine, self._limit), {}
        self.started = True

    def _print(self, text: str) -> None:
        self._note_output(text)
        self.write(text)

    def _note_output(self, text: str) -> None:
        if self.started:
            self.history.note_output(text)
        else:
            self.earlier_output.append(text)

    def _read(self) -> str | None:
        self._reading = True
        try:
            answer = self.read_line()
        finally:
            self._reading = False
        self.answers.append(answer)
        if answer is not None:
            self._note_output(f"{answer}\n")
        return answer

    @contextmanager
    def _inside(self) -> Iterator[None]:
        """Give the program its own streams and Ctrl-C."""
        ours = sys.stdout, sys.stdin
        sys.stdout, sys.stdin = self._streams
        in_main_thread = threading.current_thread() is threading.main_thread()
        handling = self.started and in_main_thread
        handler = signal.signal(signal.SIGINT, self._on_ctrl_c) if handling else None
        try:
            yield
        finally:
            if handling:
                signal.signal(signal.SIGINT, handler)
            self._streams = sys.stdout, sys.stdin
            sys.stdout, sys.stdin = ours

    def _on_ctrl_c(self, *_: object) -> None:
        """The first lets the firing end, unless that is waiting for an answer."""
        if self._interrupted or self._reading:
            raise KeyboardInterrupt
        self.interrupt()
