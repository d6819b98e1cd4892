"""--trace and `defrule.trace`: records runs, and makes one page of them that needs nothing else."""

from __future__ import annotations

import json
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import fields
from html import escape
from importlib.resources import files
from operator import attrgetter
from typing import Any

from defrule.files import check_output, replacing
from defrule.inspection.trace import MOST_OUTPUT, FactLife, Frame, Recording, Trace, abridged
from defrule.kernel.failures import rule_error
from defrule.model.errors import DefruleError
from defrule.programs import Outcome
from defrule.programs.streams import overheard
from defrule.programs.tracebacks import explained
from defrule.python.engine import KnowledgeEngine, runtime_of

MOST_ENGINES = 25
BUDGET = 16_000_000  # characters, shared by the engines
DOCTYPE = b"<!doctype html>"
TYPED = "\ufdd0"  # a noncharacter: the page shows the rest of its line as an answer


@contextmanager
def trace(engine: KnowledgeEngine) -> Iterator[TracePage]:
    """Records what `engine` does inside a `with` block. A notebook shows the page, and `save` writes it."""
    page = TracePage(type(engine).__name__)
    page(engine)
    with page.recording():
        yield page


@contextmanager
def traced(path: str, title: str, inputs: Iterable[str] = ()) -> Iterator[TracePage]:
    """The page is saved however the run ends, so that an older one is never taken for it."""
    inputs = tuple(inputs)
    check_output(path, inputs)
    _refuse_other_kinds(path)
    page = TracePage(title)
    try:
        with page.recording():
            yield page
    finally:
        page.save(path, inputs)


def _refuse_other_kinds(path: str) -> None:
    """Left without a name, `--trace` takes the next word, which may be one of the program's files."""
    if os.path.isfile(path) and not path.lower().endswith((".html", ".htm")):
        with open(path, "rb") as file:
            if not DOCTYPE.startswith(file.read(len(DOCTYPE))):
                raise DefruleError(
                    f"--trace would replace {path}, which is no page; give it a name such as run.html"
                )


class TracePage:
    """Call it with each engine that it is to record."""

    def __init__(self, title: str) -> None:
        self.title = title
        self.notes: list[str] = []  # shown at every step
        self._recordings: list[Recording] = []
        self._active: Recording | None = None  # of the engine that last began or fired, if that is recorded
        self._earlier_output: list[str] = []  # from before any engine began
        self._unstarted = Frame(0, 0, 0, 0, [])  # all that there is to show if none does
        self._data: dict[str, Any] | None = None

    def __call__(self, engine: KnowledgeEngine, name: str = "") -> None:
        self._active = next((each for each in self._recordings if each.runtime is runtime_of(engine)), None)
        if not self._active and len(self._recordings) < MOST_ENGINES:
            self._active = Recording(engine, name or type(engine).__name__, self._activate)
            self._recordings.append(self._active)
        elif not self._active:
            self.notes.append(f"Only the first {MOST_ENGINES} engines, and their output, were recorded.")

    @contextmanager
    def recording(self) -> Iterator[None]:
        try:
            with overheard(self._printed, self._typed):
                yield
        except KeyboardInterrupt:
            self.notes.append("The run was interrupted.")
            raise
        except Exception as error:
            self._note_error(error)
            raise
        finally:
            self._finish()

    def _note_error(self, error: Exception) -> None:
        report, blamed = str(explained(error)), rule_error(error)
        if self._active:
            self._active.note_error(report, in_rule=bool(blamed and blamed.rule))
        elif self._recordings:
            self.notes.append(f"An engine that was not recorded failed.\n{report}")
        else:
            self._unstarted.error = report

    def note_outcome(self, outcome: Outcome) -> None:
        self.notes += [
            f"The run was cut short: {note}" if outcome.stopped else note for note in outcome.notes
        ]

    def html(self) -> str:
        if self._data is None:
            raise DefruleError("the page is not ready until its `with` block has ended")
        data = json.dumps(self._data, separators=(",", ":"))
        template = files("defrule.scripts").joinpath("trace.html").read_text(encoding="utf-8")
        return template.replace("{{data}}", data.replace("<", "\\u003c"))  # so no text can end the script

    def save(self, path: str | os.PathLike[str], inputs: Iterable[str] = ()) -> None:
        with replacing(os.fspath(path), inputs) as draft:
            draft.write_text(self.html(), encoding="utf-8")

    def __repr__(self) -> str:
        return f"<trace of {self.title}: a notebook shows it, and .save('run.html') writes it>"

    def _repr_html_(self) -> str:
        """In a frame, so that the page and the notebook cannot reach into each other."""
        return (
            f'<iframe title="{escape(self.title)}" sandbox="allow-scripts" srcdoc="{escape(self.html())}" '
            'style="width: 100%; height: 620px; border: 0"></iframe>'
        )

    def _activate(self, recording: Recording) -> None:
        self._active = recording

    def _printed(self, text: str) -> None:
        running = [each for each in self._recordings if each.runtime.cycle.running]
        if recording := running[-1] if running else self._active:
            recording.history.note_output(text)
        elif not self._recordings:
            self._earlier_output.append(text)

    def _typed(self, text: str) -> None:
        self._printed("".join(TYPED + line for line in text.splitlines(keepends=True)))

    def _finish(self) -> None:
        recordings, self._recordings, self._active = self._recordings, [], None
        self._data = self._summary([], "The page was interrupted while it was being made.")
        for recording in recordings:
            recording.close()
        shown = [each for each in recordings if each.history.last or each.errors] or recordings
        earlier, left = "".join(self._earlier_output), BUDGET
        runs: dict[Recording, object] = {}
        # The shortest first, so that the others get whatever they leave of their shares.
        for recording in sorted(shown, key=attrgetter("history.last")):
            share = max(left, 0) // (len(shown) - len(runs))
            kept = Trace(recording, share, earlier if recording is shown[0] else "")
            left -= share - kept.left
            runs[recording] = _run(recording.name, kept.frames, kept.facts, kept.activations, kept.rules)
        if not shown:
            self._unstarted.output = abridged(earlier, MOST_OUTPUT)
        unstarted = [] if shown else ["The program ended before its run began, so no facts were recorded."]
        self._data = self._summary([runs[each] for each in shown], *unstarted)

    def _summary(self, runs: list[object], *notes: str) -> dict[str, Any]:
        return {
            "title": self.title,
            "notes": list(dict.fromkeys([*self.notes, *notes])),
            "runs": runs or [_run("", [self._unstarted], [], [], [])],
        }


def _run(name: str, frames: list[Frame], facts: list[FactLife], activations: object, rules: object) -> object:
    return {
        "name": name,
        "frames": _rows(Frame, frames),
        "facts": _rows(FactLife, facts),
        "activations": activations,
        "rules": rules,
    }


def _rows(kind: Any, records: Iterable[object]) -> list[object]:
    """Without the fields' names, which would be much of the page."""
    return list(map(attrgetter(*(each.name for each in fields(kind))), records))
