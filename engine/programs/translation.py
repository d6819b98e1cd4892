"""Translates whole CLIPS files, which may hold commands as well as constructs."""

import os
from collections.abc import Sequence

from ..clips.loader import load
from ..clips.parser.constructs import is_construct
from ..printing.clips import to_clips
from ..printing.listing import Unprintable
from ..printing.python.module import to_python
from .program import Program

_PLAIN_ENDINGS = [[], [["exit"]], [["reset"], ["run"]], [["reset"], ["run"], ["exit"]]]


def translate_files(files: Sequence[str], language: str, heading: str = "") -> str:
    if not Program(tuple(files)).is_clips:
        raise Unprintable(f"cannot translate {files[0]}: its tests and actions are Python code")
    engine_class = load(*files)
    batch = engine_class.program.batch
    if batch not in _PLAIN_ENDINGS:
        form = next((form for form in batch if form not in _PLAIN_ENDINGS[-1]), batch[-1])
        what = f"a {form.head} that follows a command" if is_construct(form) else f"the command {form.head}"
        raise Unprintable(f"cannot translate {what}: only constructs, then (reset) (run)", form.position)
    if language == "clips":
        return (
            to_clips(engine_class, heading) + "".join(f"\n{form.text}" for form in batch) + "\n" * bool(batch)
        )
    name = os.path.splitext(os.path.basename(files[-1]))[0] + "-rules"
    return to_python(engine_class, heading, name, script=engine_class.drives_itself)
