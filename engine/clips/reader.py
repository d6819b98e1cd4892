"""Reads CLIPS text into nested lists of atoms, each list knowing its place in the text."""

from __future__ import annotations

import re
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from ..model.data import by_fields, untrack
from ..model.errors import LoadError, Position
from ..model.values import from_token, written

MAX_NESTING = 1000
WORTH_SKIMMING = 2000  # characters; it takes a regular expression that is slow to compile
_MOST_REMEMBERED = 50_000
_LONGEST_RUN = 2048  # facts; all of a run is cut up at once

STRING = r'"[^"\\]*+(?:\\.[^"\\]*+)*"'
_OPENS_DEFFACTS = r"\(\s*deffacts\s+[^\s(;]"
_PLAIN, _OPAQUE = r'[^()";]*+', rf"{STRING}|;[^\n]*+"
_SLOT = rf"\({_PLAIN}(?:\)|(?>(?:(?:{_OPAQUE}){_PLAIN})+)\))"
_FACT = rf"\((?!\s*(?:deffacts|assert)[\s(;]){_PLAIN}(?>(?:(?:{_SLOT}|{_OPAQUE}){_PLAIN})*)\)"
GAP = r"\s*+(?>(?:;[^\n]*+\s*+)*)"
_FACTS = rf"(?s)(?>(?:{GAP}{_FACT}){{0,{_LONGEST_RUN}}})"
_NEXT_FACT = rf"(?s){GAP}({_FACT})"


@dataclass(frozen=True)
class Name:
    """`?x`, `$?x` or `?*x*`. A wildcard has no text."""

    text: str
    multi: bool = False
    is_global: bool = False

    __reduce__ = by_fields

    def __str__(self) -> str:
        return ("$?" if self.multi else "?") + (f"*{self.text}*" if self.is_global else self.text)


class Connective:
    def __init__(self, text: str) -> None:
        self.text = text

    def __str__(self) -> str:
        return self.text


AND, OR, NOT = Connective("&"), Connective("|"), Connective("~")
_CONNECTIVES = {each.text: each for each in (AND, OR, NOT)}


class Document:
    def __init__(self, text: str, file: str) -> None:
        self.text, self.file = str(text), str(file)  # not subclasses
        self._atoms: dict[str, Any] = {}  # each distinct token is worked out once, up to a limit
        # The latest line's start, end, number and text: the next place is usually near.
        self._start, self._end, self._number, self._line = 0, -1, 0, ""

    def atom(self, token: str) -> Any:
        found = self._atoms.get(token)
        if found is None:
            found = _atom(token)
            if len(self._atoms) < _MOST_REMEMBERED:
                self._atoms[token] = found
        return found

    def position(self, offset: int) -> Position:
        start, end, number = self._start, self._end, self._number
        offset = min(offset, len(self.text))
        if not start <= offset <= end:
            while offset > end:
                start, number = end + 1, number + 1
                end = self.text.find("\n", start)
                end = len(self.text) if end < 0 else end
            while offset < start:
                end, number = start - 1, number - 1
                start = self.text.rfind("\n", 0, end) + 1
            self._start, self._end, self._number, self._line = start, end, number, self.text[start:end]
        return Position(self.file, number, offset - start + 1, self._line)


class Form(list[Any]):
    """A bracketed list of constants, `Name`s, `Connective`s and other forms. A whole text is one too."""

    def place_at(self, document: Document, start: int, end: int) -> Form:
        self.document = document
        self.start = start  # the offset of its opening bracket; -1 for a whole text
        self.end = end
        return self

    @property
    def head(self) -> str | None:
        """Its first item, if that is a symbol."""
        return self[0] if self and type(self[0]) is str else None

    @property
    def text(self) -> str:
        return self.document.text[self.start if self.start > 0 else 0 : self.end]

    @property
    def position(self) -> Position:
        return self.document.position(self.start if self.start > 0 else 0)

    def position_of(self, index: int) -> Position:
        """Where an item starts; past the last item, where the form ends."""
        text, offset = self.document.text, self.start + 1
        for count, item in enumerate(self):
            offset = _next_token(text, offset, len(text))
            if count == index:
                return self.document.position(offset)
            offset = item.end if type(item) in (Form, FactRun, Flaw) else _token_end(text, offset, len(text))
        return self.document.position(max(self.end - 1, 0))

    def error(self, message: str, index: int | None = None) -> LoadError:
        return LoadError(message, self.position if index is None else self.position_of(index))

    def expected(self, what: str, index: int, hint: str = "") -> LoadError:
        if index >= len(self):
            return self.error(f"expected {what}", index)
        item = self[index]
        found = f"({item.head or ''} ...)" if type(item) is Form else written(item)
        return self.error(f"expected {what}, not {found[:60]}{hint}", index)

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


class Flaw:
    """Text that cannot be read, for want of a partner to its `bracket`, which may be a quote."""

    def __init__(
        self, bracket: str, start: int, end: int, error: LoadError, form: Form | None = None
    ) -> None:
        self.bracket, self.start, self.end, self.error = bracket, start, end, error
        self.form = form  # as much as was read of the construct or command that it spoils


class FactRun:
    """Facts in a row, whose end has been found but which have yet to be read. It may be empty."""

    def __init__(self, document: Document, start: int, limit: int) -> None:
        self._document = document
        self.start = start
        self.end = next(re.compile(_FACTS).finditer(document.text, start, limit)).end()

    @property
    def text(self) -> str:
        return self._document.text[self.start : self.end]

    def matches(self) -> Iterator[re.Match[str]]:
        """Each fact is its match's first group."""
        return re.compile(_NEXT_FACT).finditer(self._document.text, self.start, self.end)

    def form(self, match: re.Match[str]) -> Form:
        return read_part(self._document, *match.span(1)).form(0, "a fact")


def _next_token(text: str, offset: int, end: int) -> int:
    """Where it starts, past spaces and comments; or else `end`."""
    while offset < end:
        sign = text[offset]
        if sign == ";":
            offset = text.find("\n", offset, end)
            if offset < 0:
                break
        elif not _is_blank(sign):
            return offset
        offset += 1
    return end


def _is_blank(sign: str) -> bool:
    return sign <= " " or (sign >= "\x7f" and (sign == "\x7f" or sign.isspace()))


def _token_end(text: str, start: int, end: int) -> int:
    """-1 for a string that is never closed."""
    sign, offset = text[start], start + 1
    if sign in "()&|~":
        return offset
    if sign == '"':
        while offset < end and text[offset] != '"':
            offset += 2 if text[offset] == "\\" else 1
        return offset + 1 if offset < end else -1
    if sign == "$" and offset < end and text[offset] == "?":
        sign, offset = "?", offset + 1
    if sign == "?" and not (offset < end and _starts_name(text[offset])):
        return offset
    while offset < end:
        sign = text[offset]
        if not "?" <= sign <= "z" and (_is_blank(sign) or sign in '"()&|~;<'):
            break
        offset += 1
    return offset


def _starts_name(sign: str) -> bool:
    return sign == "*" or (sign.isalnum() and not sign.isdecimal())


def constant(word: str) -> Any:
    """It raises a ValueError for anything else."""
    is_token = word and _next_token(word, 0, 1) == 0 and _token_end(word, 0, len(word)) == len(word)
    if not is_token or word.startswith(("?", "$?", "(", ")", "&", "|", "~")):
        raise ValueError(word)
    return _atom(word)


def _atom(token: str) -> Any:
    if not token.startswith(("?", "$?")):
        value = _CONNECTIVES.get(token) or from_token(token)
        return sys.intern(token) if type(value) is str else value  # equal symbols then compare at once
    prefix, _, name = token.partition("?")
    is_global = len(name) > 2 and name[0] == name[-1] == "*"
    return Name(name[1:-1] if is_global else name, prefix == "$", is_global)


def read(text: str, file: str = "<string>", skim: bool = False, of_facts: bool = False) -> Form:
    """Everything in `text`, as the items of one form.

    With `skim`, a deffacts holds `FactRun`s in place of most of its facts. So does a text `of_facts`.
    """
    whole = read_part(Document(text, file), 0, len(text), skim, of_facts)
    for flaw in flaws(whole):
        raise flaw.error
    return whole


def flaws(whole: Form) -> list[Flaw]:
    return [item for item in whole if type(item) is Flaw]


def read_part(document: Document, start: int, end: int, skim: bool = False, of_facts: bool = False) -> Form:
    """What cannot be read becomes a `Flaw` among the items."""
    text, first = document.text, start
    skim = skim and end - start > WORTH_SKIMMING
    form = Form().place_at(document, -1, end)
    outer: list[Form] = []
    listing = form if of_facts else None
    deffacts = None
    while (start := _next_token(text, start, end)) < end:
        sign, after = text[start], _token_end(text, start, end)
        if sign == "(":
            if (form is deffacts or form is listing) and (run := FactRun(document, start, end)).text:
                form.append(run)
                start = run.end
                continue
            outer.append(form)
            inner = Form().place_at(document, start, end)
            form.append(inner)
            form = inner
            if skim and len(outer) == 1 and _opens_deffacts(text, start, end):
                deffacts = form
            if len(outer) > MAX_NESTING:
                raise form.error(f"brackets are nested more than {MAX_NESTING:,} deep")
        elif sign == ")" and outer:
            form.end = after
            if len(outer) == 1:
                untrack(form, (Form,))
            form = outer.pop()
        elif sign == ")":
            error = LoadError("this bracket closes nothing", document.position(start))
            form.append(Flaw(")", start, after, error))
        elif after < 0:
            error = LoadError("this string is never closed", _runaway_string(document, first, start))
            return _broken_off([*outer, form], Flaw('"', start, end, error))
        else:
            form.append(document.atom(text[start:after]))
        start = after
    if outer:
        return _broken_off(
            [*outer, form], Flaw("(", form.start, end, form.error("this bracket is never closed"))
        )
    return form


def _opens_deffacts(text: str, start: int, end: int) -> bool:
    is_named = text.startswith("deffacts", _next_token(text, start + 1, end))
    return is_named and re.compile(_OPENS_DEFFACTS).match(text, start) is not None


def _broken_off(open_forms: list[Form], flaw: Flaw) -> Form:
    whole = open_forms[0]
    if len(open_forms) > 1:
        flaw.form, flaw.start = whole.pop(), open_forms[1].start
    whole.append(flaw)
    return whole


def _runaway_string(document: Document, start: int, last_quote: int) -> Position:
    """A lost quote pairs all later ones wrongly, so suspect the first string that spans lines."""
    text = document.text
    while (start := _next_token(text, start, last_quote)) < last_quote:
        after = _token_end(text, start, last_quote)
        if "\n" in text[start:after]:
            break
        start = after
    return document.position(start)
