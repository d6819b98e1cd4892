"""CLIPS's prompt: the debugger's session, in which CLIPS has the first word and answers in its own way."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from rich.text import Text

from defrule.clips.parser.scope import function_named
from defrule.clips.reader import Form
from defrule.inspection.cycles import cycle_report
from defrule.inspection.debugging.debugger import Debugger
from defrule.inspection.recording.steps import Reason
from defrule.model.errors import DefruleError
from defrule.model.values import written

from . import clips, render
from .commands import Answer
from .session import NAMES, Session, help_on

_WORDS = {*NAMES, "whynot", "exit", "run"} - {"output"}  # the prompt keeps no record of output
_ADDED = ("why", "why-not", "back", "step", "goto", "continue", "break", "unbreak", "globals", "quit")


class PromptSession(Session):
    greeting = "Type CLIPS here. `help` lists what else there is, and (exit) or Ctrl-D leaves."

    def __init__(self, debugger: Debugger, opening: Sequence[Form]) -> None:
        """The `opening` constructs and commands are carried out first, without showing their values."""
        super().__init__(debugger)
        self._opening = opening

    @property
    def prompt(self) -> str:
        position, last = self.debugger.position, self.debugger.history.last
        return "CLIPS> " if position == last else f"CLIPS [{position} of {last}]> "

    def start(self) -> Iterator[Text]:
        self.debugger.start()
        for form in self._opening:
            if not self.finished:
                yield from filter(None, self._evaluate(form))

    def execute(self, line: str) -> Iterator[Text]:
        """An empty line repeats nothing, and `reset` is CLIPS's, which keeps what has been typed."""
        return super().execute("(reset)" if line.strip().lower() == "reset" else line.strip() or ";")

    def _is_clips(self, line: str) -> bool:
        word = clips.first_word(line)
        if not line.startswith("("):
            return word not in _WORDS
        assert self._namespace
        return word not in _WORDS or word == "assert" or function_named(self._namespace, word) is not None

    def _evaluate(self, code: str | Form) -> Answer:
        debugger = self.debugger
        position, history, last = debugger.position, debugger.history, debugger.history.last
        try:
            evaluation = debugger.evaluate(code)
        except DefruleError:  # the past cannot be made again, but the history has these two
            if code not in ("(facts)", "(agenda)"):
                raise
            yield from self._command(str(code))
            return
        reason = evaluation.stop.reason
        if isinstance(code, str):
            yield render.paragraph(written(evaluation.value))
        if reason is Reason.EXITED:
            self.finished, self.status = True, evaluation.status
            return
        yield render.stop(evaluation.stop)
        if (
            reason is Reason.INTERRUPTED
            and debugger.step
            and debugger.step.activation
            and debugger.position > position
        ):
            yield render.paragraph(cycle_report(debugger.engine))
        yield render.branch(position, (last - position) * (debugger.history is not history))

    def _help(self) -> Text:
        return render.joined([render.line("Besides CLIPS's constructs and commands:"), help_on(_ADDED)])
