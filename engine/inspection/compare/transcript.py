"""What one side prints. It is kept on disk, since it may be long."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from hashlib import blake2b
from itertools import zip_longest
from tempfile import TemporaryFile

from .result import Line, TextDifference

_CONTEXT = 60  # characters on each side of a difference
_CHUNK = 2**18
_NEXT_FIRING = "\x1e"  # it counts as white space

Words = Callable[[str], Iterable[tuple[str, int]]]  # what counts in a line, each with its column


class Transcript:
    def __init__(self) -> None:
        self._file = TemporaryFile("w+", encoding="utf-8", errors="replace", newline="\n")  # noqa: SIM115
        self.write = self._file.write

    def close(self) -> None:
        self._file.close()

    def next_firing(self) -> None:
        """What follows may stand elsewhere on the other side, if only the order differs."""
        self.write(_NEXT_FIRING)

    def difference(self, other: Transcript) -> TextDifference | None:
        """Where the two first differ in anything but white space."""
        if self._digest() == other._digest():
            return None
        lines = first_difference(self._lines(), other._lines(), _characters)
        return lines and TextDifference(*lines, self._unordered_digest() == other._unordered_digest())

    def _chunks(self) -> Iterator[str]:
        self._file.seek(0)
        return iter(partial(self._file.read, _CHUNK), "")

    def _digest(self) -> bytes:
        digest = blake2b()
        for chunk in self._chunks():
            digest.update(_visible(chunk))
        return digest.digest()

    def _unordered_digest(self) -> int:
        total, digest, of_nothing = 0, blake2b(), int.from_bytes(blake2b().digest())
        for chunk in self._chunks():
            *ended, rest = chunk.split(_NEXT_FIRING)
            for part in ended:
                digest.update(_visible(part))
                total, digest = total + int.from_bytes(digest.digest()) - of_nothing, blake2b()
            digest.update(_visible(rest))
        return total + int.from_bytes(digest.digest())

    def _lines(self) -> Iterator[Line]:
        self._file.seek(0)
        return (Line(number, text.replace(_NEXT_FIRING, "")) for number, text in enumerate(self._file, 1))


def _visible(text: str) -> bytes:
    return "".join(text.split()).encode()


def _characters(text: str) -> Iterator[tuple[str, int]]:
    return ((found[0], found.start()) for found in re.finditer(r"\S", text))


def first_difference(
    ours: Iterable[Line], theirs: Iterable[Line], words: Words
) -> tuple[Line | None, Line | None] | None:
    """Each side's line, cut down to the first word that differs. A side whose text had ended has none."""
    sides = (((*word, line) for line in side for word in words(line.text)) for side in (ours, theirs))
    for left, right in zip_longest(*sides):
        if not left or not right or left[0] != right[0]:
            return left and _around(*left[1:]), right and _around(*right[1:])
    return None


def _around(column: int, line: Line) -> Line:
    return Line(line.number, line.text[max(0, column - _CONTEXT) : column + _CONTEXT].strip())
