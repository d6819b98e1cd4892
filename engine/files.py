"""Reading and writing users' files."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from defrule.errors import DefruleError, LoadError

MAX_FILE_BYTES = 2**30


def read_bytes(path: str | Path) -> bytes:
    try:
        with open(path, "rb") as file:
            too_big = os.fstat(file.fileno()).st_size > MAX_FILE_BYTES
            data = b"" if too_big else file.read(MAX_FILE_BYTES + 1 if not file.seekable() else -1)
    except OSError as error:
        raise LoadError(f"cannot read {path}: {error.strerror}") from error
    if too_big or len(data) > MAX_FILE_BYTES:
        raise LoadError(f"{path} is larger than the limit of {MAX_FILE_BYTES >> 30} GiB")
    return data


def read_text(path: str | Path) -> str:
    """A file in UTF-8, UTF-16 or Windows-1252, with every line ending as `\\n`."""
    from charset_normalizer import from_bytes

    # Left to choose among all encodings, it garbles short files. Data need not look like prose, either.
    text = from_bytes(read_bytes(path), cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=10).best()
    if text is None:
        raise LoadError(f"{path} is not text in UTF-8, UTF-16 or Windows-1252")
    return str(text).replace("\r\n", "\n").replace("\r", "\n")


@contextmanager
def replacing(path: str | Path, inputs: Iterable[str | Path] = ()) -> Iterator[Path]:
    """Yield a path to write to. It takes the place of `path` once it is whole."""
    target = Path(path).resolve()
    if target.exists() and any(os.path.exists(source) and target.samefile(source) for source in inputs):
        raise DefruleError(f"{path} is an input of this run; choose another name for the output")
    draft = target.with_name(f".{os.urandom(4).hex()}-{target.name}")
    try:
        yield draft
        draft.replace(target)
    except OSError as error:
        raise DefruleError(f"cannot write {path}: {error.strerror}") from error
    finally:
        if draft.exists():
            draft.unlink()
