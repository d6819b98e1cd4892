"""Runs the same text as a batch file, here and in real CLIPS."""

import tempfile
from pathlib import Path

import defrule
from defrule.python.engine import runtime_of
from tests.engine.clips.functions.oracle import Oracle


def started(text, typed="", **options):
    """An engine whose batch has run, and the list that gathers its output."""
    engine, output = defrule.loads(text, **options)(), []
    lines = iter(typed.splitlines())
    runtime_of(engine).output = output.append
    runtime_of(engine).input = lambda: next(lines, None)
    engine.run_batch()
    return engine, output


def ours(text, typed="", **options):
    return "".join(started(text, typed, **options)[1])


def real(text, typed=""):
    """Its `.output`, and its `.complaint`s."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "program.clp")
        path.write_text(text + "\n", encoding="utf-8")
        return Oracle(typed).eval(f'(batch* "{path.as_posix()}")')
