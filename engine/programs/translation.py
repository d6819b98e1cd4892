"""Translates whole CLIPS files, which may hold commands as well as constructs."""

import os
from collections.abc import Sequence

from ..clips.loader import load
from ..printing.clips import to_clips
from ..printing.listing import Unprintable
from ..printing.python.module import to_python
from .program import Program


def translate_files(files: Sequence[str], language: str, heading: str = "") -> str:
    if not Program(tuple(files)).is_clips:
        raise Unprintable(f"cannot translate {files[0]}: its tests and actions are Python code")
    engine_class = load(*files)
    if language == "clips":  # from the first command on, the order matters, and the text stays as it is
        batch = engine_class.program.batch
        return (
            to_clips(engine_class, heading) + "".join(f"\n{form.text}" for form in batch) + "\n" * bool(batch)
        )
    name = os.path.splitext(os.path.basename(files[-1]))[0] + "-rules"
    return to_python(engine_class, heading, name, script=True)
