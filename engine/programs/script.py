"""Runs a Python file as `python FILE` would."""

import io
import os
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from types import ModuleType

from defrule.errors import LoadError
from defrule.files import read_bytes, read_text
from defrule.programs.imports import modules_replaced


@contextmanager
def as_main(path: str, arguments: Sequence[str]) -> Iterator[ModuleType]:
    """Yield an empty `__main__` for the file. Afterwards, a new launch imports its neighbours afresh."""
    module = ModuleType("__main__")
    module.__file__ = os.path.abspath(path)
    folder = os.path.dirname(os.path.realpath(path))
    argv, search_path, imported = sys.argv, sys.path[:], set(sys.modules)
    sys.argv = [path, *arguments]
    sys.path.insert(0, folder)
    try:
        with modules_replaced({"__main__": module}):
            yield module
    finally:
        sys.argv, sys.path[:] = argv, search_path
        for name in sys.modules.keys() - imported:
            place = os.path.join(folder, name.partition(".")[0])
            if str(getattr(sys.modules[name], "__file__", "")).startswith((f"{place}.", place + os.sep)):
                del sys.modules[name]


def execute(path: str, module: ModuleType) -> None:
    source = read_bytes(path)
    declares_encoding = any(b"coding" in line for line in source.splitlines()[:2])
    try:
        code = compile(source if declares_encoding else read_text(path), path, "exec", dont_inherit=True)
    except (ValueError, RecursionError, MemoryError) as error:
        raise LoadError(f"Python cannot read {path}: {error}") from error
    exec(code, vars(module))


@contextmanager
def console(
    write: Callable[[str], object] | None, read_line: Callable[[], str | None] | None
) -> Iterator[None]:
    """Stand in for standard output, standard input or both."""
    stdout, stdin = sys.stdout, sys.stdin
    sys.stdout = _Output(write) if write else stdout
    sys.stdin = _Input(read_line) if read_line else stdin
    try:
        yield
    finally:
        sys.stdout = stdout if write else sys.stdout
        sys.stdin = stdin if read_line else sys.stdin


class _Output(io.TextIOBase):
    encoding = "utf-8"

    def __init__(self, write: Callable[[str], object]) -> None:
        self._write = write

    def write(self, text: str) -> int:
        if str.__len__(text):  # refuses bytes, by which libraries tell a text stream
            self._write(text)
        return len(text)


class _Input(io.TextIOBase):
    encoding = "utf-8"

    def __init__(self, read_line: Callable[[], str | None]) -> None:
        self._read_line = read_line

    def readline(self, size: int = -1) -> str:  # type: ignore[override]
        line = self._read_line()
        return "" if line is None else f"{line}\n"

    def read(self, size: int | None = -1) -> str:
        return "".join(iter(self.readline, ""))
