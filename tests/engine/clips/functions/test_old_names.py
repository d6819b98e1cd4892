"""What CLIPS 6.4 dropped, against its successor in 6.4, and against 6.30 where that is installed."""

import shutil
import subprocess

import pytest

from defrule.model.errors import EvaluationError
from tests.engine.clips.functions.engines import Ours
from tests.engine.clips.functions.oracle import Oracle

ABC = "(create$ a b c)"
SUCCESSORS = {
    f"(member b {ABC})": f"(member$ b {ABC})",
    f"(nth 2 {ABC})": f"(nth$ 2 {ABC})",
    f"(length {ABC})": f"(length$ {ABC})",
    '(length "four")': '(str-length "four")',
    "(length$ four)": "(str-length four)",
    f"(subset (create$ c) {ABC})": f"(subsetp (create$ c) {ABC})",
    f"(mv-append x {ABC})": f"(create$ x {ABC})",
    f"(mv-subseq 2 9 {ABC})": f"(subseq$ {ABC} 2 9)",
    f"(mv-delete 2 {ABC})": f"(delete$ {ABC} 2 2)",
    f"(mv-replace 2 {ABC} x)": f"(replace$ {ABC} 2 2 x)",
    f"(str-implode {ABC})": f"(implode$ {ABC})",
    '(str-explode "a 1")': '(explode$ "a 1")',
    "(wordp a)": "(symbolp a)",
    f"(sequencep {ABC})": f"(multifieldp {ABC})",
    "(pointerp a)": "(external-addressp a)",
    "(!= 1 2 1.0)": "(<> 1 2 1.0)",
    '(format nil "%3ld" 5)': '(format nil "%3d" 5)',
    "(progn (printout wdisplay a) b)": "(progn (printout t a) b)",
    "(get-incremental-reset)": "TRUE",
    "(set-incremental-reset TRUE)": "TRUE",
    "(get-static-constraint-checking)": "TRUE",
    "(set-static-constraint-checking TRUE)": "TRUE",
    "(get-auto-float-dividend)": "TRUE",
    "(set-auto-float-dividend TRUE)": "TRUE",
}


@pytest.mark.parametrize(("old", "new"), SUCCESSORS.items())
def test_an_old_name_does_what_its_successor_does(old, new):
    assert Ours().eval(old) == Oracle().eval(new)


@pytest.mark.skipif(not shutil.which("clips"), reason="needs the clips command")
def test_old_names_print_what_the_old_clips_prints(tmp_path):
    commands = "\n".join(f"(printout t {old} crlf)" for old in SUCCESSORS if "%3ld" not in old)
    (tmp_path / "old.clp").write_text(commands + "\n(exit)\n")
    old = subprocess.run(
        ["clips", "-f2", "old.clp"], cwd=tmp_path, capture_output=True, text=True, timeout=20
    )
    if "EXPRNPSR3" in old.stdout + old.stderr:
        pytest.skip("this clips command is 6.4 or later")
    assert Ours().eval(commands).output == old.stdout


def test_a_switch_that_is_gone_cannot_be_turned_off():
    with pytest.raises(EvaluationError, match="set-incremental-reset cannot turn it off"):
        Ours().value("(set-incremental-reset FALSE)")
