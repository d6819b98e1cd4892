"""What logical names stand for: the engine's own input and output, and open files."""

import codecs
import os
import re
from collections.abc import Callable
from typing import IO

from ...model.errors import EvaluationError
from ...model.values import FALSE, NUMBER, String, from_token
from . import tokens

MAX_READS_PAST_END = 20

_LINE = re.compile(r"([^\r\n]*)(?:\r\n?|\n)?")
_WORD = re.compile(r"\s*(\S*)\s?", re.ASCII)


def _decoded(octets: str) -> str:
    return octets.encode("latin-1").decode(errors="replace")


class Input:
    """Reads fields, lines and bytes from lines of UTF-8.

    CLIPS counts in bytes, so the buffer holds one character for each byte.
    """

    def __init__(self) -> None:
        self.buffer = ""
        self.offset = 0

    def _next_line(self) -> bytes:
        """With its line end; empty at the end of the input."""
        raise NotImplementedError

    def _extend(self) -> bool:
        line = self._next_line()
        self.buffer, self.offset = self.buffer[self.offset :] + line.decode("latin-1"), 0
        return bool(line)

    def _has_more(self) -> bool:
        return self.offset < len(self.buffer) or self._extend()

    def discard(self) -> None:
        self.buffer, self.offset = "", 0

    def byte(self) -> int:
        if not self._has_more():
            return -1
        self.offset += 1
        return ord(self.buffer[self.offset - 1])

    def push_back(self, byte: int) -> None:
        if self.buffer.endswith(chr(byte), 0, self.offset):  # the usual case, and it copies nothing
            self.offset -= 1
        else:
            self.buffer, self.offset = chr(byte) + self.buffer[self.offset :], 0

    def _take(self, pattern: re.Pattern[str]) -> str:
        match = pattern.match(self.buffer, self.offset)
        assert match, "the patterns match the empty text"
        self.offset = match.end()
        return _decoded(match[1])

    def line(self) -> object:
        return String(self._take(_LINE)) if self._has_more() else tokens.EOF

    def field(self) -> object:
        while self._has_more():
            if token := self._token():
                return from_token(token)
        return tokens.EOF

    def _token(self) -> str:
        return self._take(tokens.TOKEN)

    def number(self) -> object:
        while self._has_more():
            if word := self._take(_WORD):
                return from_token(word) if NUMBER.fullmatch(word) else FALSE
        return tokens.EOF


class Keyboard(Input):
    """Standard input. Reading a field or a number drops the rest of its line."""

    def __init__(self) -> None:
        super().__init__()
        self.read_line: Callable[[], str | None] | None = None
        self._reads_past_end = 0

    def _next_line(self) -> bytes:
        assert self.read_line
        line = self.read_line()
        if line is not None:
            self._reads_past_end = 0
            return line.encode(errors="replace") + b"\n"
        self._reads_past_end += 1
        if self._reads_past_end > MAX_READS_PAST_END:
            self._reads_past_end = 0
            raise EvaluationError("the input has ended, but the program keeps asking for more")
        return b""

    def field(self) -> object:
        value = super().field()
        self.discard()
        return value

    def number(self) -> object:
        value = super().number()
        self.discard()
        return value


class File(Input):
    """An open file. Every write is flushed, so that a full disk is reported at the call that meets it."""

    def __init__(self, path: str, stream: IO[bytes], *, writable: bool) -> None:
        super().__init__()
        self.path = path
        self.stream = stream
        self.writable = writable

    def _failure(self, verb: str, error: OSError) -> EvaluationError:
        return EvaluationError(f"cannot {verb} {self.path}: {error.strerror or error}")

    def _next_line(self) -> bytes:
        try:
            return self.stream.readline() if self.stream.readable() else b""
        except OSError as error:
            raise self._failure("read", error) from error

    def _token(self) -> str:
        """In a file, a string may run over several lines."""
        match = tokens.next_token(self.buffer, self.offset)
        if match[1].startswith('"') and not match["closed"]:
            lines = [self._next_line()]
            while lines[-1] and not tokens.next_token('"' + lines[-1].decode("latin-1"))["closed"]:
                lines.append(self._next_line())
            self.buffer += b"".join(lines).decode("latin-1")
        return super()._token()

    def write(self, text: str) -> None:
        self.write_bytes(text.encode(errors="replace"))

    def write_bytes(self, octets: bytes) -> None:
        if not self.writable:
            raise EvaluationError(f"cannot write {self.path}: it is open for reading only")
        if self.buffer:
            self.seek(0, os.SEEK_CUR)
        try:
            self.stream.write(octets)
            self.stream.flush()
        except OSError as error:
            raise self._failure("write", error) from error

    def tell(self) -> int:
        try:
            return self.stream.tell() - (len(self.buffer) - self.offset)
        except OSError as error:
            raise self._failure("find the position in", error) from error

    def seek(self, distance: int, origin: int) -> bool:
        here = self.tell()
        self.discard()
        try:
            self.stream.seek(distance + (0, here, self.stream.seek(0, os.SEEK_END))[origin])
        except (OSError, ValueError, OverflowError):
            self.stream.seek(max(here, 0))
            return False
        return True


def byte_decoder() -> Callable[[bytes], str]:
    """Turns bytes that arrive one at a time into text."""
    return codecs.getincrementaldecoder("utf-8")(errors="replace").decode
