"""--trace: records a run, and saves it as one page that needs nothing else."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from importlib.resources import files
from typing import Any

from defrule.files import check_output, replacing
from defrule.inspection.recording.history import History
from defrule.inspection.streams import redirected
from defrule.inspection.trace import Trace
from defrule.kernel.failures import rule_error
from defrule.model.errors import DefruleError
from defrule.network.runtime import Runtime
from defrule.python.engine import KnowledgeEngine, runtime_of

MOST_ENGINES = 10
BUDGET = 8_000_000  # characters, shared by the engines


@contextmanager
def traced(path: str, title: str, inputs: Iterable[str] = ()) -> Iterator[Callable[[KnowledgeEngine], None]]:
    """Yields what to call with each engine. A run that fails or is interrupted is saved too."""
    inputs = tuple(inputs)
    check_output(path, inputs)
    histories: dict[Runtime, History] = {}
    notes: dict[str, None] = {}

    def observe(engine: KnowledgeEngine) -> None:
        runtime = runtime_of(engine)
        if runtime not in histories and len(histories) < MOST_ENGINES:
            histories[runtime] = History(engine)
        elif runtime not in histories:
            notes[f"Only the first {MOST_ENGINES} engines were recorded."] = None

    def note_output(text: str) -> None:
        if histories and not notes:
            running = [history for runtime, history in histories.items() if runtime.running]
            (running or [*histories.values()])[-1].note_output(text)

    try:
        with redirected(note_output):
            yield observe
    except KeyboardInterrupt:
        notes["The run was interrupted."] = None
        raise
    except Exception as error:
        if report := rule_error(error) or (isinstance(error, DefruleError) and error):
            notes[f"The run ended with an error.\n{report}"] = None
        raise
    finally:
        if histories:
            page = _page(title, histories, list(notes))
            with replacing(path, inputs) as draft:
                draft.write_text(page, encoding="utf-8")


def _page(title: str, histories: dict[Runtime, History], notes: list[str]) -> str:
    for history in histories.values():
        history.close()
    active = {runtime: each for runtime, each in histories.items() if each.last} or histories
    runs = [
        _run(type(runtime.engine).__name__, Trace(history, BUDGET // len(active)))
        for runtime, history in active.items()
    ]
    data = json.dumps({"title": title, "notes": notes, "runs": runs}, separators=(",", ":"))
    template = files("defrule.scripts").joinpath("trace.html").read_text(encoding="utf-8")
    return template.replace("{{data}}", data.replace("<", "\\u003c"))  # so that no text can end the script


def _run(name: str, trace: Trace) -> dict[str, Any]:
    return {
        "name": name,
        "rules": trace.rules,
        "activations": trace.activations,
        "facts": [(life.index, life.text, life.asserted, life.retracted) for life in trace.facts],
        "frames": [
            (
                each.number,
                each.fact_count,
                each.agenda_size,
                each.agenda,
                each.fired,
                each.bindings,
                each.output,
            )
            for each in trace.frames
        ],
    }
