"""Objects and generic functions, construct by construct and command by command beside CLIPS."""

import contextlib
import re
from pathlib import Path

import pytest

from defrule.clips.parser.expressions import CONSTRUCTS
from defrule.clips.parser.object_names import OBJECT_FUNCTIONS
from defrule.clips.reader import read
from defrule.model.values import quoted
from tests.engine.clips.functions.engines import Ours
from tests.engine.clips.functions.oracle import FAILED, Oracle

TEXT = (Path(__file__).parent / "sessions.clp").read_text(encoding="utf-8")
SESSIONS = dict(part.split("\n", 1) for part in TEXT.split("\n;== ")[1:])


def real_outcome(oracle, form):
    if form.head not in CONSTRUCTS:
        return oracle.eval(form.text)
    return oracle.eval(f"(build {quoted(form.text)})")._replace(value=None)


def agree(ours, real):
    """Where CLIPS complains, its value tells little, and what it has printed by then may differ."""
    if real.complaint or real.value == FAILED:
        return bool(ours.complaint)
    output = re.sub(r"<Pointer-C-\w+>", "<Pointer>", real.output)
    return (ours.value, ours.output, ours.complaint) == (real.value, output, "")


@pytest.mark.parametrize("title", SESSIONS)
def test_session(title, tmp_path):
    oracle, engine, differences = Oracle(), Ours(), []
    for side in ("real", "ours"):
        (tmp_path / side).mkdir()
    for form in read(SESSIONS[title]):
        with contextlib.chdir(tmp_path / "real"):
            real = real_outcome(oracle, form)
        with contextlib.chdir(tmp_path / "ours"):
            ours = engine.eval(form.text)
        if not agree(ours, real):
            differences.append(f"{form.text}\n  ours:  {ours}\n  CLIPS: {real}")
    assert not differences, "\n".join(differences)
    for path in (tmp_path / "real").iterdir():
        assert (tmp_path / "ours" / path.name).read_text() == path.read_text()


def test_every_function_has_a_case():
    called = set(re.findall(r"\(([^\s()]+)[ )]", TEXT))
    assert sorted(OBJECT_FUNCTIONS - called) == []
