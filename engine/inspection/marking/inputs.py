"""The files that a teacher names: submissions, and a folder of cases."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from ...files import read_text
from ...model.errors import LoadError

_PROGRAMS = (".clp", ".clips", ".py", ".pyw", ".ipynb")  # a notebook cannot run, but must not go unmarked


@dataclass(frozen=True)
class Case:
    name: str = "default"
    facts: Path | None = None
    typed: str = ""
    folder: Path | None = None


def cases_in(folder: str) -> list[Case]:
    if not os.path.isdir(folder):
        raise LoadError(f"--cases takes a folder of NAME.fct and NAME.in files, and {folder} is not a folder")
    parts: dict[str, dict[str, Path]] = {}
    for file in _in_order(Path(folder).iterdir()):
        if file.suffix.lower() in (".fct", ".in") and not file.name.startswith("."):
            parts.setdefault(file.stem, {})[file.suffix.lower()] = file
        elif file.name.lower().endswith((".fct.txt", ".in.txt")):  # as Notepad saves them
            raise LoadError(f"{file} would be left out of the cases: take .txt off its name")
    if not parts:
        raise LoadError(f"{folder} holds no cases: a case is NAME.fct, NAME.in or both")
    return [
        Case(name, files.get(".fct"), read_text(files[".in"]) if ".in" in files else "", Path(folder))
        for name, files in parts.items()
    ]


def submissions_in(paths: Iterable[str]) -> list[str]:
    """A folder stands for the programs in it and below it, or for itself if there are none."""
    found: list[str] = []
    for path in paths:
        if not os.path.exists(path):
            raise LoadError(f"there is no file or folder {path}")
        programs = [
            file
            for file in Path(path).rglob("*")
            if file.suffix.lower() in _PROGRAMS
            and not any(part.startswith(".") for part in file.relative_to(path).parts)
        ]
        found += [str(file) for file in _in_order(programs)] or [path]
    return list(dict.fromkeys(found))


def _in_order(files: Iterable[Path]) -> list[Path]:
    """case2 comes before case10."""
    return sorted(files, key=lambda file: re.sub(r"\d+", lambda number: number[0].zfill(20), str(file)))
