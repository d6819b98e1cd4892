import os
import stat

import pytest

from defrule.files import assuming_encoding, read_text, replacing
from defrule.model.errors import DefruleError


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("text", ["", "é", "€5\n", "½,=1+1\n", "a,1\n" * 3000 + "Größe\n"], ids=len)
def test_text_reads_back(tmp_path, text, encoding):
    (tmp_path / "a").write_bytes(text.replace("\n", "\r\n").encode(encoding))
    assert read_text(tmp_path / "a") == text


@pytest.mark.parametrize("rows_before", [0, 9000])
@pytest.mark.parametrize(
    ("encoding", "words"),
    [
        ("cp1252", "très élevé"),
        ("cp1252", "£5 niño"),
        ("cp1250", "żółty słońce"),
        ("cp1251", "да нет"),
        ("cp866", "да нет"),
        ("cp1254", "güneşli hay\u0131r"),
        ("gbk", "是 否"),
        ("cp932", "はい いいえ"),
    ],
)
def test_an_encoding_is_found_and_named(tmp_path, capsys, encoding, words, rows_before):
    text = "a,1\n" * rows_before + "".join(f"{word},{n}\n" for n in range(7) for word in words.split())
    (tmp_path / "a").write_bytes(text.encode(encoding))
    assert read_text(tmp_path / "a") == text
    named = capsys.readouterr().err.removeprefix(f"{tmp_path / 'a'}: read as ").strip()
    assert text.encode(named) == text.encode(encoding)


def test_an_encoding_can_be_given_for_a_file_or_for_a_run(tmp_path, capsys):
    (tmp_path / "old").write_bytes("ψέμμη".encode("cp1253"))
    (tmp_path / "new").write_bytes("ψέμμη".encode())
    assert read_text(tmp_path / "old", "cp1253") == "ψέμμη"
    with assuming_encoding("cp1253"):
        assert read_text(tmp_path / "old") == read_text(tmp_path / "new") == "ψέμμη"
    assert capsys.readouterr().err == f"{tmp_path / 'old'}: read as cp1253\n" * 2
    assert read_text(tmp_path / "old") != "ψέμμη"


@pytest.mark.parametrize(
    ("encoding", "message"),
    [("utf-8", "is not text in utf-8"), ("x", "no text encoding"), ("hex", "no text")],
)
def test_a_wrong_encoding_is_refused(tmp_path, encoding, message):
    (tmp_path / "a").write_bytes(b"caf\xe9")
    with pytest.raises(DefruleError, match=message):
        read_text(tmp_path / "a", encoding)


def test_a_failed_write_leaves_the_old_file(tmp_path):
    (tmp_path / "a").write_text("old")
    with pytest.raises(DefruleError, match="No space"), replacing(tmp_path / "a") as path:
        path.write_text("half")
        raise OSError(28, "No space left on device")
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]


@pytest.mark.parametrize(
    ("name", "message"),
    [("./a", "is an input"), (".", "is a folder"), ("nowhere/b", "no such folder"), ("a\0", "that name")],
)
def test_a_bad_output_path_is_refused(tmp_path, name, message):
    (tmp_path / "a").write_text("data")
    with pytest.raises(DefruleError, match=message), replacing(tmp_path / name, [tmp_path / "a"]):
        pass


@pytest.mark.skipif(os.name != "posix", reason="needs file modes and named pipes")
def test_a_private_file_stays_private_and_a_pipe_stays_a_pipe(tmp_path):
    (tmp_path / "a").touch(0o600)
    os.mkfifo(tmp_path / "pipe")
    with replacing(tmp_path / "a") as path, replacing(tmp_path / "pipe"):
        path.write_text("new")
    assert stat.S_IMODE((tmp_path / "a").stat().st_mode) == 0o600
    assert (tmp_path / "pipe").is_fifo()
