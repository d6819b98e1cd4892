"""What sessions.txt cannot show: the real streams, faults, and files as people save them."""

import gc
import os
import re
import subprocess
import sys

import pytest

from defrule.clips.functions.watching import mute
from defrule.model.errors import DefruleError
from defrule.model.values import String
from tests.engine.clips.functions.engines import Ours
from tests.engine.clips.functions.oracle import Oracle


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_single_bytes_on_the_standard_streams():
    """These calls pass by clipspy's routers, so CLIPS gets a process of its own."""
    program = """(progn (get-char) (unget-char 120) (put-char (get-char)) (unget-char t 121)
        (println (readline)) (while (<> (bind ?c (get-char t)) -1) (put-char t ?c)))"""
    script = "import clips, sys; clips.Environment().eval(sys.argv[1])"
    typed = "ab\né €\n"
    theirs = subprocess.run(
        [sys.executable, "-c", script, program], input=typed.encode(), capture_output=True
    )
    output = Ours(typed=typed).eval(program).output
    assert output == "xyb\né €\n"
    assert theirs.stdout.decode().startswith(output)


@pytest.mark.parametrize("question", ["(read)", "(readline)", "(read-number)", "(get-char)"])
def test_asking_again_and_again_after_the_end_of_input_stops(question):
    with pytest.raises(DefruleError, match="the input has ended, but the program keeps asking"):
        Ours(typed="maybe\n").value(f"(while (neq {question} yes))")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_a_file_reads_alike_however_it_was_saved(tmp_path, encoding, newline):
    (tmp_path / "in.txt").write_text('café 1\n"x\ny"\nlast', encoding=encoding, newline=newline)
    read = Ours().value('(open "in.txt" f) (create$ (read f) (readline f) (read f) (read f) (read f))')
    assert read == ("café", String(" 1"), String("x\ny"), "last", "EOF")


def test_numbers_are_read_from_a_file_word_by_word(tmp_path):
    (tmp_path / "in.txt").write_text("1  2.5\n\n x -3\n")
    read = Ours().value(f'(open "in.txt" f) (create$ {"(read-number f) " * 5})')
    assert read == (1, 2.5, "FALSE", -3, "EOF")


def test_a_file_that_the_program_leaves_open_is_whole_and_gets_closed(tmp_path):
    ours = Ours()
    ours.value('(open "out.txt" f "w") (printout f "é" crlf)')
    assert (tmp_path / "out.txt").read_bytes() == "é\n".encode()
    stream = ours.engine.function_state.files["f"].stream
    del ours
    gc.collect()
    assert stream.closed


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs /dev/full")
def test_a_full_disk_is_reported_by_the_call_that_meets_it():
    ours = Ours()
    with pytest.raises(DefruleError, match="cannot write /dev/full: No space left"):
        ours.value('(open "/dev/full" f "w") (printout f a)')
    assert ours.value("(close f)") == "TRUE"


def test_writing_to_a_file_that_is_open_for_reading_is_an_error(tmp_path):
    (tmp_path / "in.txt").write_text("kept")
    with pytest.raises(DefruleError, match=r"in\.txt: it is open for reading only"):
        Ours().value('(open "in.txt" f) (printout f a)')
    assert (tmp_path / "in.txt").read_text() == "kept"


def test_engines_share_no_files_symbols_or_random_numbers():
    first, second = Ours(), Ours()
    first.value('(open "out.txt" f "w") (gensym) (seed 5)')
    question = "(progn (seed 1) (create$ (close f) (gensym) (random)))"
    assert second.eval(question) == Oracle().eval(question)


@pytest.mark.parametrize(("call", "status"), [("(exit)", 0), ("(exit 3)", 3)])
def test_exit_leaves_with_its_status(call, status):
    with pytest.raises(SystemExit) as leaving:
        Ours(f"(defrule stop => {call})").value("(run)")
    assert leaving.value.code == status


def test_a_muted_watch_prints_nothing():
    ours = Ours("(defrule r (a) => (println fired))")
    mute(ours.engine)
    assert ours.eval("(watch all) (assert (a)) (run)").output == "fired\n"


def test_watched_statistics_open_as_in_clips():
    oracle, ours = Oracle(), Ours("(defrule r =>)")
    oracle.environment.build("(defrule r =>)")
    theirs, mine = (side.eval("(progn (watch statistics) (run))").output for side in (oracle, ours))
    assert re.sub(r"\d[\d.e+-]+", "N", theirs).startswith(re.sub(r"\d[\d.e+-]+", "N", mine))
    assert mine.startswith("1 rules fired")
