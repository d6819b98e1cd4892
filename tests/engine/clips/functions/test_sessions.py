"""The functions that work on an engine, command by command beside CLIPS."""

import contextlib
import re
from pathlib import Path

import pytest

from tests.engine.clips.functions.engines import Ours
from tests.engine.clips.functions.oracle import FAILED, Oracle

FOLDER = Path(__file__).parent
TEXT = (FOLDER / "sessions.txt").read_text(encoding="utf-8")
SESSIONS = {
    title: lines for title, *lines in (re.split(r"\n(?! )", part) for part in TEXT.split("\n== ")[1:])
}


def outcomes(side, commands, folder):
    folder.mkdir()
    with contextlib.chdir(folder):
        return [side.eval(command) for command in commands]


@pytest.mark.parametrize("title", SESSIONS)
def test_session(title, tmp_path):
    lines = SESSIONS[title]
    typed = "".join(line[2:] + "\n" for line in lines if line.startswith("<"))
    constructs = [line[2:] for line in lines if line.startswith("+")]
    commands = [line for line in lines if line.startswith("(")]
    oracle = Oracle(typed)
    for construct in constructs:
        oracle.environment.build(construct)
    theirs = outcomes(oracle, commands, tmp_path / "theirs")
    ours = outcomes(Ours("\n".join(constructs), typed), commands, tmp_path / "ours")
    differences = [
        f"{command}\n  ours:  {actual}\n  CLIPS: {expected}"
        for command, actual, expected in zip(commands, ours, theirs, strict=True)
        if not agree(actual, expected)
    ]
    assert not differences, "\n".join(differences)


def agree(actual, expected):
    """Where CLIPS prints an error message and carries on, stopping is allowed too."""
    same_value = actual.value == expected.value or (expected.complaint and actual.value == FAILED)
    return (
        same_value and actual.output == expected.output and bool(actual.complaint) == bool(expected.complaint)
    )
