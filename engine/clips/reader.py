"""Reads CLIPS text into nested lists of atoms, each list knowing its place in the text."""

from __future__ import annotations

import re
import sys
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from ..model.errors import LoadError, Position
from ..model.values import from_token, written

MAX_NESTING = 1000
WORTH_SKIMMING = 2000  # characters; it takes a regular expression that is slow to compile
_MOST_REMEMBERED = 50_000
_LONGEST_RUN = 2048  # facts; all of a run is cut up at once

_ENDS_WORD = r'\s\x00-\x1f\x7f"()&|~;'
_WORD = rf"[^{_ENDS_WORD}][^{_ENDS_WORD}<]*"
STRING = r'"[^"\\]*+(?:\\.[^"\\]*+)*"'
_TOKEN = re.compile(rf'(?s);[^\n]*|([()&|~]|{STRING}|"|\$?\?(?![^\W\d_]|\*)|{_WORD})')  # a comment gives none
_STRETCH = re.compile(rf'(?s)([^()";]*+(?>(?:(?:{STRING}|;[^\n]*+)[^()";]*+)*))(.?)')  # then what ends it
_needs_more_than_spaces = re.compile(r'["&|~;<?\x00-\x08\x0e-\x1b\x7f]').search
_is_constant = re.compile(rf"(?s){STRING}|(?!\$?\?){_WORD}").fullmatch
_opens_deffacts = re.compile(r"\(\s*deffacts\s+[^\s(;]").match
_PLAIN, _OPAQUE = r'[^()";]*+', rf"{STRING}|;[^\n]*+"
_SLOT = rf"\({_PLAIN}(?:\)|(?>(?:(?:{_OPAQUE}){_PLAIN})+)\))"
_FACT = rf"\((?!\s*(?:deffacts|assert)[\s(;]){_PLAIN}(?>(?:(?:{_SLOT}|{_OPAQUE}){_PLAIN})*)\)"
GAP = r"\s*+(?>(?:;[^\n]*+\s*+)*)"
_FACTS = rf"(?s)(?>(?:{GAP}{_FACT}){{0,{_LONGEST_RUN}}})"
_NEXT_FACT = rf"(?s){GAP}({_FACT})"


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
_CONNECTIVES = {each.text: each for each in (AND, OR, NOT)}


class Document:
    def __init__(self, text: str, file: str) -> None:
        self.text = text
        self.file = file
        self.flaws: list[Flaw] = []  # as they were found
        atom = _Memo(_atom).__getitem__
        self.stretches = _Memo(lambda stretch: [*map(atom, _tokens(stretch))])  # of text between brackets
        self._latest = (0, -1, 1, "")  # a line's start, end, number and text: the next place is usually near

    def position(self, offset: int) -> Position:
        start, end, number, line = self._latest
        if not start <= offset <= end:
            text = self.text
            number += text.count("\n", start, offset) - text.count("\n", offset, start)
            start, end = text.rfind("\n", 0, offset) + 1, text.find("\n", offset)
            end = len(text) if end < 0 else end
            self._latest = start, end, number, (line := text[start:end])
        return Position(self.file, number, offset - start + 1, line)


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
        return self.document.text[self.start if self.start > 0 else 0 : self.end]

    @property
    def position(self) -> Position:
        return self.document.position(self.start if self.start > 0 else 0)

    def position_of(self, index: int) -> Position:
        """Where an item starts; past the last item, where the form ends."""
        offset = self.start + 1
        for count, item in enumerate(self):
            while (token := _TOKEN.search(self.document.text, offset)) and token[0][0] == ";":
                offset = token.end()
            assert token
            if count == index:
                return self.document.position(token.start())
            offset = item.end if type(item) in (Form, FactRun, Flaw) else token.end()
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


@dataclass(slots=True)
class Flaw:
    """Text that cannot be read, for want of a partner to its `bracket`, which may be a quote."""

    bracket: str
    start: int
    end: int
    error: LoadError
    form: Form | None = None  # as much as was read of the construct or command that it spoils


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


class _Memo(dict[str, Any]):
    """Works out each distinct token once, as long as they are not too many."""

    def __init__(self, work_out: Callable[[str], Any]) -> None:
        self._work_out = work_out

    def __missing__(self, token: str) -> Any:
        found = self._work_out(token)
        if len(self) < _MOST_REMEMBERED:
            self[token] = found
        return found


def _tokens(stretch: str) -> Iterable[str]:
    return filter(None, _TOKEN.findall(stretch)) if _needs_more_than_spaces(stretch) else stretch.split()


def constant(word: str) -> Any:
    """It raises a ValueError for anything else."""
    if not (word.isalnum() or _is_constant(word)):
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
    for flaw in whole.document.flaws:
        raise flaw.error
    return whole


def read_part(document: Document, start: int, end: int, skim: bool = False, of_facts: bool = False) -> Form:
    """What cannot be read becomes a `Flaw`, among the items and in the document's list."""
    text, stretches = document.text, document.stretches
    skim &= end - start > WORTH_SKIMMING
    form = Form()
    form.document, form.start, form.end = document, -1, end
    outer: list[Form] = []
    first = start
    listing, deffacts = form if of_facts else None, None
    while start < end:
        for match in _STRETCH.finditer(text, start, end):
            stretch, bracket = match.groups()
            start += len(stretch) + 1  # past the bracket
            if stretch:
                form += stretches[stretch]
            if bracket == "(":
                if (form is deffacts or form is listing) and (run := FactRun(document, start - 1, end)).text:
                    form.append(run)
                    start = run.end
                    break
                inner = Form()
                inner.document, inner.start = document, start - 1
                if skim and not outer and _opens_deffacts(text, inner.start):
                    deffacts = inner
                form.append(inner)
                outer.append(form)
                form = inner
                if len(outer) > MAX_NESTING:
                    raise form.error(f"brackets are nested more than {MAX_NESTING:,} deep")
            elif bracket == ")" and outer:
                form.end = start
                form = outer.pop()
            elif bracket == ")":
                error = LoadError("this bracket closes nothing", document.position(start - 1))
                document.flaws.append(Flaw(bracket, start - 1, start, error))
                form.append(document.flaws[-1])
            elif bracket:
                error = LoadError("this string is never closed", _runaway_string(document, first, start - 1))
                return _broken_off([*outer, form], Flaw(bracket, start - 1, end, error))
    if outer:
        return _broken_off(
            [*outer, form], Flaw("(", form.start, end, form.error("this bracket is never closed"))
        )
    return form


def _broken_off(open_forms: list[Form], flaw: Flaw) -> Form:
    whole = open_forms[0]
    for form in open_forms:
        form.end = flaw.end
    if len(open_forms) > 1:
        flaw.form, flaw.start = whole.pop(), open_forms[1].start
    whole.append(flaw)
    whole.document.flaws.append(flaw)
    return whole


def _runaway_string(document: Document, start: int, last_quote: int) -> Position:
    """A lost quote pairs all later ones wrongly, so suspect the first string that spans lines."""
    strings = (match for match in _TOKEN.finditer(document.text, start, last_quote) if match[0][0] == '"')
    return document.position(next((match.start() for match in strings if "\n" in match[0]), last_quote))
