"""The two times. Tracing would slow CLIPS far more than us, so each side runs once more, untraced.

Each clock counts processor time, from the first reset or run to the program's end.
"""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import closing, redirect_stderr
from io import StringIO
from time import process_time
from typing import Any

from defrule.engine import KnowledgeEngine, runtime_of
from defrule.events import Listener
from defrule.inspection.compare.batch import Batch
from defrule.inspection.compare.keyboard import Keyboard
from defrule.inspection.compare.lockstep import Equaliser
from defrule.inspection.compare.process import Child
from defrule.programs import Program, Stop


class _Stopwatch(Equaliser, Listener):
    def __init__(self, facts: Sequence[Any], keyboard: Keyboard, firings: int) -> None:
        super().__init__(facts)
        self.output, self.input = len, keyboard.reader()
        self.start: float | None = None
        self.remaining = firings

    def created(self, engine: KnowledgeEngine) -> None:
        super().created(engine)
        runtime_of(engine).listen(self)

    def emptied(self) -> None:
        self.start = self.start or process_time()

    def run(self, engine: KnowledgeEngine, steps: float) -> int:
        self.emptied()
        allowed = min(steps, self.remaining)
        fired = super().run(engine, allowed)
        self.remaining -= fired
        if fired == allowed < steps and runtime_of(engine).agenda.peek():
            raise Stop
        return fired


def our_time(program: Program, facts: Sequence[Any], keyboard: Keyboard, firings: int) -> float:
    stopwatch = _Stopwatch(facts, keyboard, firings)
    with redirect_stderr(StringIO()):  # its warnings have been shown once
        program.launch(stopwatch)
    return process_time() - stopwatch.start if stopwatch.start else 0.0


def clips_time(batch: Batch, keyboard: Keyboard, firings: int, patience: float) -> float:
    steps = [(step.kind, step.text) for step in batch.steps]
    if not batch.drives_itself:
        steps[-1] = ("drive", f"(run {firings})")
    typed = "".join(f"{line}\n" for line in keyboard.lines).encode(errors="replace")
    with closing(Child({"traced": False, "steps": steps}, typed=typed)) as child:
        return float(child.receive(patience)[1])
