"""Runs the debugger's commands on a thread of their own, so that the screen stays alive meanwhile."""

from __future__ import annotations

import ctypes
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from queue import SimpleQueue
from threading import Thread

from rich.text import Text
from textual.message import Message

from defrule.inspection.cycles import cycle_report
from defrule.inspection.recording.steps import Reason

from ..stepper import render
from ..stepper.session import Session
from .snapshot import Snapshot

OUTPUT_KEPT = 20_000  # characters, and pieces of a command's output
PATIENCE = 2.0  # seconds, for a firing to end at quit


@dataclass
class Done(Message):
    snapshot: Snapshot
    reply: Text


class Asked(Message):
    """The program waits for `Worker.answer`."""


@dataclass
class Ended(Message):
    crash: BaseException | None


class Worker:
    """Only its own thread touches the debugger, except to interrupt it."""

    def __init__(self, session: Session, post: Callable[[Message], object]) -> None:
        self.session = session
        self._post = post
        self._lines: SimpleQueue[str] = SimpleQueue()
        self._answers: SimpleQueue[str | KeyboardInterrupt | None] = SimpleQueue()
        self._shown = ""  # printed up to the step at which the command began
        self._live: deque[str] = deque(maxlen=OUTPUT_KEPT)
        self._busy = self._asking = self._interrupted = self._closing = False
        self._thread = Thread(target=self._work, daemon=True)
        session.debugger.write, session.debugger.read_line = self._live.append, self._read_line

    @property
    def output(self) -> str:
        return (self._shown + "".join(self._live.copy()))[-OUTPUT_KEPT:]

    def start(self) -> None:
        self._thread.start()

    def submit(self, line: str) -> None:
        self._lines.put(line)

    def answer(self, line: str | None) -> None:
        self._answers.put(line)

    def interrupt(self) -> None:
        """The first time lets the firing end. The second breaks into one that is stuck."""
        debugger = self.session.debugger
        if self._asking:
            self._answers.put(KeyboardInterrupt())
        elif self._busy and (self._interrupted or not debugger.started):
            thread = ctypes.c_ulong(self._thread.ident or 0)
            ctypes.pythonapi.PyThreadState_SetAsyncExc(thread, ctypes.py_object(KeyboardInterrupt))
        elif self._busy:
            self._interrupted = True
            debugger.interrupt()

    def close(self) -> None:
        self._closing = True
        self.submit("quit")
        for _ in range(3):
            if self._thread.is_alive():
                self.interrupt()
                self._thread.join(PATIENCE)

    def _work(self) -> None:
        crash = None
        try:
            self._carry_out(None)
            while not (self.session.finished or self._closing):
                with suppress(KeyboardInterrupt):  # one that came just too late
                    self._carry_out(self._lines.get())
        except BaseException as error:
            crash = error
        finally:
            self.session.debugger.close()
            self._post(Ended(crash))

    def _carry_out(self, line: str | None) -> None:
        """None starts the program."""
        debugger = self.session.debugger
        earlier_stop = debugger.stop
        self._busy, self._interrupted = True, False
        try:
            texts = list(self.session.start() if line is None else self.session.execute(line))
        except KeyboardInterrupt:
            if not debugger.started:
                raise
            texts = [render.line("Interrupted.", "yellow")]
        finally:
            self._busy = False
        if self.session.finished or self._closing:
            return
        stop = debugger.stop if debugger.stop is not earlier_stop else None
        if stop:  # the panes show the step itself
            texts = [text for text in texts if text.style == "yellow"] + [render.stop(stop)]
            if stop.reason is Reason.INTERRUPTED:
                texts.append(render.paragraph(cycle_report(debugger.engine)))
        self._live.clear()
        self._shown = debugger.output()[-OUTPUT_KEPT:]
        self._post(Done(Snapshot.of(debugger, self._shown), render.joined(filter(None, texts))))

    def _read_line(self) -> str | None:
        self._asking = True
        self._post(Asked())
        answer = KeyboardInterrupt() if self._closing else self._answers.get()
        self._asking = False
        if isinstance(answer, KeyboardInterrupt):
            raise answer
        self._live.append("" if answer is None else f"{answer}\n")
        return answer
