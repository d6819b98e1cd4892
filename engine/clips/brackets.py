"""Reads a program whose brackets or quotes may not pair up, so that a slip costs only its own construct."""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import pairwise

from ..model.errors import LoadError, Position
from .reader import STRING, Document, Flaw, Form, flaws, read_part

_CONSTRUCT = r"\(def(?:rule|template|facts|global|function|module)\s"
_STARTS_ANEW = rf"(?m)^[ \t]*({_CONSTRUCT})"
_DRIVES = r"(?m)^\((?:reset|run)[\s)]"
_STATEMENTS = frozenset({"assert", "retract", "modify", "printout", "println", "slot", "multislot"})


def read_program(text: str, file: str, skim: bool = False) -> Form:
    """As `read`, but what cannot be read becomes a `Flaw` among the items."""
    document = Document(text, file)
    whole = read_part(document, 0, len(text), skim)
    if not flaws(whole) and not _has_swallowed_construct(whole):
        return whole
    cuts = [0, *_construct_starts(whole), len(text)]
    whole[:] = [item for start, end in pairwise(cuts) for item in _items(document, start, end, skim)]
    return whole


def _has_swallowed_construct(whole: Form) -> bool:
    """A bracket too many in one construct can hide one too few in an earlier one."""
    text = whole.text
    starts = {item.start for item in whole if type(item) is Form}
    return any(match.start() + 1 not in starts for match in re.finditer(rf"\n{_CONSTRUCT}", text))


def _construct_starts(whole: Form) -> list[int]:
    """Strings may hold constructs, but once a quote is lost there is no telling where the strings are."""
    has_lost_quote = any(flaw.bracket == '"' for flaw in flaws(whole))
    pattern = _STARTS_ANEW if has_lost_quote else rf"(?s){_STARTS_ANEW}|{STRING}|;[^\n]*"
    return [match.start(1) for match in re.finditer(pattern, whole.text) if match[1]]


def _items(document: Document, start: int, end: int, skim: bool) -> list[object]:
    part = read_part(document, start, end, skim)
    last = part[-1] if part else None
    if type(last) is Flaw and last.bracket == "(":
        if command := re.compile(_DRIVES).search(document.text, last.start + 1, end):
            before, after = (start, command.start()), (command.start(), end)
            return [*_unclosed_placed(document, *before), *read_part(document, *after)]
        return _unclosed_placed(document, start, end)
    return _strays_judged(part)


def _unclosed_placed(document: Document, start: int, end: int) -> list[object]:
    part = read_part(document, start, end)
    if type(flaw := part[-1]) is Flaw and flaw.bracket == "(" and flaw.form is not None:
        flaw.error = _missing_bracket(flaw.form)
    return _strays_judged(part)


def _strays_judged(part: Form) -> list[object]:
    """A bracket that closes nothing is harmless, unless it shows that its construct was closed too soon."""
    strays = [index for index, item in enumerate(part) if type(item) is Flaw and item.bracket == ")"]
    construct = part[0] if part else None
    if not strays or strays[0] < 2 or type(construct) is not Form or not re.match(_CONSTRUCT, construct.text):
        return part
    following = part[1].position if type(part[1]) is Form else None
    if following and following.column <= construct.position.column:
        return part
    stray, close = part[strays[0]], construct.position_of(len(construct))
    message = f"; the {construct.head} above is closed at line {close.line}, column {close.column}"
    error = LoadError(stray.error.message + message, stray.error.position)
    return [Flaw("(", construct.start, stray.end, error, construct), *part[strays[0] + 1 :]]


def _missing_bracket(whole: Form) -> LoadError:
    """Whichever bracket is left open takes in all that follows, so it is on the path of last items."""
    misfits, form = [], whole
    while type(form) is Form and form:
        misfits += [(place, form) for place in [next(_misfits(form, whole), None)] if place]
        form = form[-1]
    if not misfits:
        message = f"a closing bracket is missing: the {_opening(whole)} is never closed"
        return LoadError(message, whole.document.position(_end_of_code(whole)))
    place, form = min(reversed(misfits), key=lambda misfit: (misfit[0].line, misfit[0].column))
    return LoadError(f"a closing bracket is missing before this: the {_opening(form)} is still open", place)


def _misfits(form: Form, whole: Form) -> Iterator[Position]:
    """The items that, by their meaning or their indentation, were meant to follow the form."""
    if form is whole:
        return
    opening = form.position
    for index, item in enumerate(form):
        if item == "=>":
            yield form.position_of(index)
        elif type(item) is Form or form[index + 1 : index + 2] == ["<-"]:
            place = item.position if type(item) is Form else form.position_of(index)
            is_outdented = place.column == _indent(place) and (
                place.column == opening.column or place.column <= _indent(opening)
            )
            if is_outdented or (type(item) is Form and {form.head, item.head} <= _STATEMENTS):
                yield place


def _indent(place: Position) -> int:
    """The column of the first word on its line."""
    return len(place.text) - len(place.text.lstrip()) + 1


def _opening(form: Form) -> str:
    return f"({form.head or ''} ... at line {form.position.line}, column {form.position.column}"


def _end_of_code(form: Form) -> int:
    words = re.finditer(rf'(?s);[^\n]*|({STRING}|[^\s;"]+)', form.text)
    return form.start + max(word.end() for word in words if word[1])


def still_open(before: str, line: str) -> str:
    """The brackets and any quote that are open after a line, given those that were open before it."""
    depth = 0
    for token in re.findall(rf'(?s){STRING}|;[^\n]*|[()"]', before + line + "\n"):
        if token == '"':
            return "(" * depth + '"'
        depth = max(0, depth + (token == "(") - (token == ")"))
    return "(" * depth
