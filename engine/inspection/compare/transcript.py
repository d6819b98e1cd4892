"""What one side prints. It is kept on disk once it is long."""

from __future__ import annotations

from collections.abc import Iterator
from hashlib import blake2b
from itertools import zip_longest
from tempfile import SpooledTemporaryFile

from .result import Line, TextDifference

_CONTEXT = 60  # characters on each side of a difference
_IN_MEMORY = 2**20


class Transcript:
    def __init__(self) -> None:
        self._file = SpooledTemporaryFile(_IN_MEMORY, "w+", encoding="utf-8", errors="replace", newline="\n")  # noqa: SIM115
        self._whole = blake2b()
        self._part = blake2b()
        self._part_is_empty = True
        self._parts = 0  # the sum of their digests, which does not depend on their order

    def close(self) -> None:
        self._file.close()

    def write(self, text: str) -> None:
        self._file.write(text)
        if visible := "".join(text.split()).encode(errors="replace"):
            self._whole.update(visible)
            self._part.update(visible)
            self._part_is_empty = False

    def next_firing(self) -> None:
        if not self._part_is_empty:
            self._parts += int.from_bytes(self._part.digest())
            self._part, self._part_is_empty = blake2b(), True

    def difference(self, other: Transcript) -> TextDifference | None:
        """Where the two first differ in anything but white space."""
        if self._whole.digest() == other._whole.digest():
            return None
        self.next_firing()
        other.next_firing()
        pairs = zip_longest(self._characters(), other._characters(), fillvalue=("", 0, 0, ""))
        left, right = next(pair for pair in pairs if pair[0][0] != pair[1][0])
        return TextDifference(_line(*left[1:]), _line(*right[1:]), self._parts == other._parts)

    def _characters(self) -> Iterator[tuple[str, int, int, str]]:
        self._file.seek(0)
        for number, line in enumerate(self._file, 1):
            yield from (
                (each, number, column, line) for column, each in enumerate(line) if not each.isspace()
            )


def _line(number: int, column: int, line: str) -> Line | None:
    return Line(number, line[max(0, column - _CONTEXT) : column + _CONTEXT].strip()) if number else None
