"""Typed input that every run of either side gets from the start."""

from collections.abc import Callable
from itertools import count
from typing import TextIO


class Keyboard:
    def __init__(self, stream: TextIO, show: Callable[[str], object] | None = None) -> None:
        """`show` is given what the program has printed, before each line that has yet to be typed."""
        self.lines: list[str] = []
        self._stream: TextIO | None = stream
        self._show = show
        self._unshown = ""

    def note_output(self, text: str) -> None:
        if self._show:
            self._unshown = (self._unshown + text)[-4000:]

    def reader(self) -> Callable[[], str | None]:
        places = count()
        return lambda: self._line(next(places))

    def _line(self, place: int) -> str | None:
        if place == len(self.lines) and self._stream:
            if self._show:
                self._show(self._unshown)
                self._unshown = ""
            if line := self._stream.readline():
                self.lines.append(line.rstrip("\r\n"))
            else:
                self._stream = None
        return self.lines[place] if place < len(self.lines) else None

    def close(self) -> None:
        """Nothing more is asked for."""
        self._stream = None
