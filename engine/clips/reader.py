"""Reads CLIPS text into nested lists of atoms, each list knowing its place in the text."""

from __future__ import annotations

import re
import sys
from bisect import bisect_right
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from defrule.errors import LoadError, Position
from defrule.values import (
    from_token,
    written,
)

MAX_NESTING = 1000

_ENDS_WORD = r'\s\x00-\x1f\x7f"()&|~;'
_TOKEN = re.compile(
    rf"""
      ( \( [^()"&|~;<?\x00-\x08\x0e-\x1b\x7f]*+ \) )   # a list of plain words, as most facts are
    | [()&|~]
    | "(?:[^"\\]++|\\.)*+" | "
    | ;[^\n]*
    | \$?\? (?![^\W\d_]|\*)                            # a wildcard
    | [^{_ENDS_WORD}][^{_ENDS_WORD}<]*
    """,
    re.VERBOSE | re.DOTALL,
)


@dataclass(frozen=True, slots=True)
class Name:
    """`?x`, `$?x` or `?*x*`. A wildcard has no text."""

    text: str
    multi: bool = False
    is_global: bool = False

    def __str__(self) -> str:
        return ("$?" if self.multi else "?") + (f"*{self.text}*" if self.is_global else self.text)


@dataclass(frozen=True, slots=True)
class Connective:
    text: str

    def __str__(self) -> str:
        return self.text


AND, OR, NOT = Connective("&"), Connective("|"), Connective("~")


class Document:
    def __init__(self, text: str, file: str) -> None:
        self.text = text
        self.file = file

    @cached_property
    def _line_starts(self) -> list[int]:
        return [0, *(match.end() for match in re.finditer("\n", self.text))]

    @cached_property
    def _lines(self) -> list[str]:
        return self.text.split("\n")

    def position(self, offset: int) -> Position:
        line = bisect_right(self._line_starts, offset)
        return Position(self.file, line, offset - self._line_starts[line - 1] + 1, self._lines[line - 1])


class Form(list[Any]):
    """A bracketed list of constants, `Name`s, `Connective`s and other forms. A whole text is one too."""

    __slots__ = ("document", "end", "start")

    document: Document
    start: int  # the offset of its opening bracket; -1 for a whole text
    end: int

    @property
    def head(self) -> str | None:
        """Its first item, if that is a symbol."""
        return self[0] if self and type(self[0]) is str else None

    @property
    def text(self) -> str:
        return self.document.text[max(self.start, 0) : self.end]

    @property
    def position(self) -> Position:
        return self.document.position(max(self.start, 0))

    def position_of(self, index: int) -> Position:
        """Where an item starts; past the last item, where the form ends."""
        offset = self.start + 1
        for count, item in enumerate(self):
            while (token := _TOKEN.search(self.document.text, offset)) and token[0][0] == ";":
                offset = token.end()
            assert token
            if count == index:
                return self.document.position(token.start())
            offset = item.end if type(item) is Form else token.end()
        return self.document.position(max(self.end - 1, 0))

    def error(self, message: str, index: int | None = None) -> LoadError:
        return LoadError(message, self.position if index is None else self.position_of(index))

    def expected(self, what: str, index: int) -> LoadError:
        if index >= len(self):
            return self.error(f"expected {what}", index)
        item = self[index]
        found = f"({item.head or ''} ...)" if type(item) is Form else written(item)
        return self.error(f"expected {what}, not {found[:60]}", index)

    def symbol(self, index: int, what: str) -> str:
        if index < len(self) and type(item := self[index]) is str:
            return item
        raise self.expected(what, index)

    def form(self, index: int, what: str) -> Form:
        if index < len(self) and type(item := self[index]) is Form:
            return item
        raise self.expected(what, index)

    def must_end(self, index: int) -> None:
        if index < len(self):
            raise self.expected("a closing bracket", index)


class _Atoms(dict[str, Any]):
    """Each distinct token is worked out once."""

    def __missing__(self, token: str) -> Any:
        atom = self[token] = _atom(token)
        return atom


def _atom(token: str) -> Any:
    if not token.startswith(("?", "$?")):
        value = from_token(token)
        return sys.intern(token) if type(value) is str else value  # equal symbols then compare at once
    prefix, _, name = token.partition("?")
    is_global = len(name) > 2 and name[0] == name[-1] == "*"
    return Name(name[1:-1] if is_global else name, prefix == "$", is_global)


def read(text: str, file: str = "<string>") -> Form:
    """Everything in `text`, as the items of one form."""
    document = Document(text, file)
    atom = _Atoms({"&": AND, "|": OR, "~": NOT}).__getitem__
    form = Form()
    form.document, form.start, form.end = document, -1, len(text)
    outer: list[Form] = []
    for match in _TOKEN.finditer(text):
        token = match[0]
        if match.lastindex:
            flat = Form(map(atom, token[1:-1].split()))
            flat.document = document
            flat.start, flat.end = match.span()
            form.append(flat)
        elif token == "(":
            outer.append(form)
            form = Form()
            form.document, form.start = document, match.start()
            if len(outer) > MAX_NESTING:
                raise form.error(f"brackets are nested more than {MAX_NESTING:,} deep")
            outer[-1].append(form)
        elif token == ")":
            if not outer:
                raise LoadError("this bracket closes nothing", document.position(match.start()))
            form.end = match.end()
            form = outer.pop()
        elif token == '"':
            raise LoadError("this string is never closed", _runaway_string(document, match.start()))
        elif token[0] != ";":
            form.append(atom(token))
    if outer:
        raise form.error("this bracket is never closed")
    return form


def _runaway_string(document: Document, last_quote: int) -> Position:
    """A lost quote pairs all later ones wrongly, so suspect the first string that spans lines."""
    strings = (match for match in _TOKEN.finditer(document.text) if match[0][0] == '"')
    return document.position(next((match.start() for match in strings if "\n" in match[0]), last_quote))
