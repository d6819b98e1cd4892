"""A CLIPS file's comments, handed out to the parts of the program that they stand before or beside."""

from __future__ import annotations

import re
import textwrap
from collections import deque
from collections.abc import Iterable

from ...clips.reader import STRING, Document, Form
from ...model.errors import Position
from ...model.values import String
from .layout import WIDTH

_STRING_OR_COMMENT = re.compile(rf"(?s){STRING}|;+([^\n]*)(\n[ \t]*(?=\n))?")
_ENCODING = re.compile("(?<=coding)(?=[:=])")  # Python obeys a comment that names one


def comment(text: str) -> str:
    text = "".join([each if each.isprintable() else " " for each in _ENCODING.sub(" ", text.expandtabs(4))])
    return f"# {text.removeprefix(' ')}".rstrip()


class Comments:
    """Those of one construct or command, as lines of Python. Each is given out once."""

    def __init__(self, found: Iterable[tuple[int, str]] = (), form: Form | None = None) -> None:
        self._waiting = deque(found)  # with their line numbers
        self.form = form

    def __bool__(self) -> bool:
        return bool(self._waiting)

    def copy(self) -> Comments:
        return Comments(self._waiting, self.form)

    def prepend(self, lines: list[str]) -> None:
        self._waiting.extendleft((0, line) for line in reversed(lines))

    def up_to(self, position: Position | None) -> list[str]:
        lines = []
        while position and self._waiting and self._waiting[0][0] <= position.line:
            lines.append(self._waiting.popleft()[1])
        return lines

    def leading(self) -> list[str]:
        return self.up_to(self.form.position if self.form else None)

    def rest(self) -> list[str]:
        lines = [line for _, line in self._waiting if line]
        self._waiting.clear()
        return lines

    def docstring(self, depth: int) -> list[str]:
        """The string after a construct's name."""
        text = self.form[2] if self.form and len(self.form) > 2 and self.form.head != "defglobal" else None
        if type(text) is not String or not (words := " ".join(text.split())):
            return []
        if not words.isprintable() or "\\" in words or '"' in words:
            return [comment(words)]
        lines = textwrap.wrap(f'"""{words}', WIDTH - 4 * depth - 3, break_on_hyphens=False)
        return [f'{lines[0]}"""'] if len(lines) == 1 else [*lines, '"""']


class FileComments:
    def __init__(self, document: Document) -> None:
        self._document = document
        self._waiting: deque[tuple[int, str]] = deque()  # with their offsets
        for found in _STRING_OR_COMMENT.finditer(document.text):
            if found[1] is not None:
                self._waiting.append((found.start(), comment(found[1])))
                self._waiting += [(found.start(), "")] * bool(found[2])

    def header(self, first: Form) -> list[str]:
        """The opening paragraph, if it stands apart."""
        lines = [line for offset, line in self._waiting if offset < first.start]
        count = lines.index("") + 1 if "" in lines else 0
        return [self._waiting.popleft()[1] for _ in range(count)][:-1]

    def of(self, form: Form) -> Comments:
        found, text = [], self._document.text
        while self._waiting and (
            (offset := self._waiting[0][0]) < form.end or not text[form.end : offset].strip(" \t")
        ):
            line = self._waiting.popleft()[1]
            if line or offset < form.start:
                found.append((self._document.position(offset).line, line))
        return Comments(found, form)

    def rest(self) -> list[str]:
        return [line for _, line in self._waiting if line]
