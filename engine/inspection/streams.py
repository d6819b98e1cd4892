"""Lets a recording hear all that a program prints and all that is typed to it, without changing either."""

import builtins
import io
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from types import BuiltinFunctionType
from typing import Any, TextIO

Hear = Callable[[str], object]


@contextmanager
def overheard(printed: Hear, typed: Hear) -> Iterator[None]:
    stdout, stdin, ask = sys.stdout, sys.stdin, builtins.input

    def ask_aloud(prompt: object = "") -> str:
        answer = ask(prompt)
        printed(str(prompt))
        typed(f"{answer}\n")
        return answer

    sys.stdout, sys.stdin = _Output(stdout, printed), _Input(stdin, typed)
    if not isinstance(ask, BuiltinFunctionType):  # a notebook's `input` uses neither stream
        builtins.input = ask_aloud
    try:
        yield
    finally:
        sys.stdout, sys.stdin, builtins.input = stdout, stdin, ask


class _Stream:
    def __init__(self, stream: TextIO, hear: Hear) -> None:
        self._stream, self._hear = stream, hear

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)


class _Output(_Stream):
    def write(self, text: str) -> int:
        count = self._stream.write(text)
        self._hear(text)
        return count

    def writelines(self, lines: Iterable[str]) -> None:
        self.write("".join(lines))


class _Input(_Stream):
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
