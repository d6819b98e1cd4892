"""The two times. Tracing would slow CLIPS far more than us, so a side runs once more, untraced, if it can.

Each clock counts processor time, from the first reset or run to the program's end.
"""

from __future__ import annotations

from contextlib import redirect_stderr
from io import StringIO

from ...clips.engine import ClipsEngine
from ...programs import Program, Stop
from ...python.engine import KnowledgeEngine, runtime_of
from .batch import Batch
from .keyboard import Keyboard
from .lockstep import Given, SameSetup
from .process import Child


class _Rerun(SameSetup):
    def __init__(self, given: Given, keyboard: Keyboard, firings: int) -> None:
        super().__init__(given)
        self.output, self.input = len, keyboard.reader()
        self.remaining = firings

    def run(self, engine: KnowledgeEngine, steps: float) -> int:
        allowed = min(steps, self.remaining)
        fired = super().run(engine, allowed)
        self.remaining -= fired
        if fired == allowed < steps and runtime_of(engine).agenda.peek():
            raise Stop
        return fired


def can_repeat(program: Program) -> bool:
    """A user's Python may do anything, so it runs only once."""
    if engine_class := program.engine_class:
        functions = issubclass(engine_class, ClipsEngine) and engine_class.program.python_functions
        return engine_class.__module__.startswith("defrule.") and not functions
    return program.is_clips


def our_time(program: Program, given: Given, keyboard: Keyboard, firings: int) -> float:
    rerun = _Rerun(given, keyboard, firings)
    with redirect_stderr(StringIO()):  # its warnings have been shown once
        program.launch(rerun)
    return rerun.clock.seconds


def clips_rerun(batch: Batch, keyboard: Keyboard, firings: int) -> Child:
    """Its one message is its time."""
    steps = [(step.kind, step.text) for step in batch.steps]
    if not batch.drives_itself:
        steps[-1] = ("drive", f"(run {firings})")
    typed = "".join(f"{line}\n" for line in keyboard.lines).encode(errors="replace")
    return Child({"traced": False, "steps": steps}, typed=typed)
