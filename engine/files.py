"""Reading and writing users' files."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from .model.errors import DefruleError, LoadError

MAX_FILE_BYTES = 2**30
ENCODINGS = ["utf_8", "cp1252", "utf_16"]  # the strictest first; a byte-order mark overrules this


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


def read_text(path: str | Path) -> str:
    """A file in UTF-8, UTF-16 or Windows-1252, with every line ending as `\\n`."""
    from charset_normalizer import from_bytes

    # Its own ranking asks what looks most like prose, which garbles data such as "€5".
    readings = from_bytes(read_bytes(path), cp_isolation=ENCODINGS, threshold=100, preemptive_behaviour=False)
    text = min(readings, key=lambda reading: ENCODINGS.index(reading.encoding), default=None)
    if text is None:
        raise LoadError(f"{path} is not text in UTF-8, UTF-16 or Windows-1252")
    return str(text).replace("\r\n", "\n").replace("\r", "\n")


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
