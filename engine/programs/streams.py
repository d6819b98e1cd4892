"""Stands in for a Python program's standard input and output, or listens to them."""

import builtins
import io
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from types import BuiltinFunctionType
from typing import Any, TextIO

Hear = Callable[[str], object]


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


@contextmanager
def overheard(printed: Hear, typed: Hear) -> Iterator[None]:
    """Hear all that is printed and typed, without changing either."""
    stdout, stdin, ask = sys.stdout, sys.stdin, builtins.input

    def ask_aloud(prompt: object = "") -> str:
        answer = ask(prompt)
        printed(str(prompt))
        typed(f"{answer}\n")
        return answer

    sys.stdout, sys.stdin = _OverheardOutput(stdout, printed), _OverheardInput(stdin, typed)
    if not isinstance(ask, BuiltinFunctionType):  # a notebook's `input` uses neither stream
        builtins.input = ask_aloud
    try:
        yield
    finally:
        sys.stdout, sys.stdin, builtins.input = stdout, stdin, ask


class _Overheard:
    def __init__(self, stream: TextIO, hear: Hear) -> None:
        self._stream, self._hear = stream, hear

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)


class _OverheardOutput(_Overheard):
    def write(self, text: str) -> int:
        count = self._stream.write(text)
        self._hear(text)
        return count

    def writelines(self, lines: Iterable[str]) -> None:
        self.write("".join(lines))


class _OverheardInput(_Overheard):
    def fileno(self) -> int:
        """Given a number, `input` would read the terminal directly."""
        raise io.UnsupportedOperation("fileno")

    def read(self, size: int = -1) -> str:
        self._hear(text := self._stream.read(size))
        return text

    def readline(self, size: int = -1) -> str:
        self._hear(line := self._stream.readline(size))
        return line

    def readlines(self) -> list[str]:
        return list(self)

    def __iter__(self) -> Iterator[str]:
        return iter(self.readline, "")

    def __next__(self) -> str:
        return next(iter(self))
