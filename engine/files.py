"""Reading and writing users' files."""

import codecs
import os
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from pathlib import Path

from .model.errors import DefruleError, LoadError

MAX_FILE_BYTES = 2**30
ENCODINGS = ("utf-8", "utf-16", "cp1250", "cp1251", "cp1252", "cp1254", "cp866", "gb18030", "cp932")

_SEPARATORS = bytes.maketrans(b',;"', b"   ")
_assumed_encoding: ContextVar[str | None] = ContextVar("encoding", default=None)
_reader: ContextVar[Callable[[str | Path], bytes] | None] = ContextVar("reader", default=None)


def read_bytes(path: str | Path) -> bytes:
    try:
        with open(path, "rb") as file:
            too_big = os.fstat(file.fileno()).st_size > MAX_FILE_BYTES
            data = b"" if too_big else file.read(MAX_FILE_BYTES + 1 if not file.seekable() else -1)
    except OSError as error:
        raise LoadError(f"cannot read {path}: {error.strerror}") from error
    except ValueError as error:
        raise LoadError(f"cannot read {str(path)!r}: no file can have that name") from error
    if too_big or len(data) > MAX_FILE_BYTES:
        raise LoadError(f"{path} is larger than the limit of {MAX_FILE_BYTES >> 30} GiB")
    return data


def read_text(path: str | Path, encoding: str | None = None) -> str:
    """A file's text, with every line ending as `\\n`. Standard error names any encoding but UTF-8."""
    data = (_reader.get() or read_bytes)(path)
    if encoding is None:
        with suppress(UnicodeDecodeError):  # the usual case, which need not wait for chardet's models to load
            return _decoded(data, "utf-8")
    name = encoding or _assumed_encoding.get() or _detected(data)
    if name is None:
        raise LoadError(f"{path} is not text in an encoding that can be told; name one with --encoding")
    try:
        text = _decoded(data, name)
    except UnicodeError as error:
        raise LoadError(f"{path} is not text in {name}; name its encoding with --encoding") from error
    except LookupError as error:
        raise LoadError(f"there is no text encoding {name!r}; try utf-8 or windows-1252") from error
    if not codecs.lookup(name).name.startswith("utf-8"):
        print(f"{path}: read as {name}", file=sys.stderr)
    return text


@contextmanager
def assuming_encoding(name: str | None) -> Iterator[None]:
    """Read files as `name`, but for those in UTF-8, such as the ones that the run itself writes."""
    token = _assumed_encoding.set(name)
    try:
        yield
    finally:
        _assumed_encoding.reset(token)


@contextmanager
def reading_with(reader: Callable[[str | Path], bytes]) -> Iterator[None]:
    """`read_text` takes its bytes from `reader`, so that a replay can see files as they were."""
    token = _reader.set(reader)
    try:
        yield
    finally:
        _reader.reset(token)


def _decoded(data: bytes, encoding: str) -> str:
    return data.decode(encoding).removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")


def _detected(data: bytes) -> str | None:
    import chardet

    # It weighs only the first 16 KB, as prose. Numbers, keywords and repeated cells would mislead it.
    words = dict.fromkeys(word for word in data.translate(_SEPARATORS).split() if not word.isascii())
    return chardet.detect(b" ".join(words), include_encodings=ENCODINGS)["encoding"]


def check_output(path: str | Path, inputs: Iterable[str | Path] = ()) -> None:
    """Refuse a path that cannot or must not be written. Call it before long work, to fail early."""
    if "\0" in str(path) or not str(path):
        raise DefruleError(f"cannot write {str(path)!r}: no file can have that name")
    if os.path.isdir(path):
        raise DefruleError(f"cannot write {path}: it is a folder")
    if not os.path.isdir(os.path.dirname(path) or "."):
        raise DefruleError(f"cannot write {path}: there is no such folder")
    if os.path.isfile(path) and any(os.path.exists(file) and os.path.samefile(file, path) for file in inputs):
        raise DefruleError(f"{path} is an input of this run; choose another name for the output")


@contextmanager
def replacing(path: str | Path, inputs: Iterable[str | Path] = ()) -> Iterator[Path]:
    """Yield a path to write to. It takes the place of `path` once it is whole."""
    check_output(path, inputs)
    target = Path(os.path.realpath(path))
    draft = target.with_name(f".{os.urandom(4).hex()}-{target.name[-40:]}")
    try:
        if os.path.exists(path) and not os.path.isfile(path):  # a device or a pipe must stay what it is
            yield Path(path)
            return
        if target.exists():
            draft.touch(target.stat().st_mode & 0o777)  # a private file stays private
        yield draft
        draft.replace(target)
    except OSError as error:
        raise DefruleError(f"cannot write {path}: {error.strerror}") from error
    finally:
        if os.path.exists(draft):
            draft.unlink()
