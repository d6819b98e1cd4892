"""Takes facts of constants straight from their text, a column of values at a time.

Facts are alike if they differ only in their values. The first of each such group, and any fact that is in the
least unusual, goes through the parser. So this adds no rules of its own, and reports no errors.
"""

from __future__ import annotations

import re
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import lru_cache
from itertools import islice, repeat
from typing import Any, Generic, NamedTuple, TypeVar

from ..model.errors import DefruleError
from ..model.values import number
from .reader import GAP, STRING, FactRun, Form, constant

T = TypeVar("T")

_WORTH_A_PATTERN = 300  # facts
_VALUE = rf'([^\s()";]++|{STRING})'
_NEXT_VALUE = rf"(?s)\s(?<![(\s]\s)\s*+{_VALUE}"
_SLOT = r'\(\s*([^\s\x00-\x1f\x7f"()&|~;<]++)((?>(?: \?)*))\s*+'  # with a ? for each value
_FRAME = rf"{_SLOT}(?>(?:{_SLOT}\)\s*+)*)\)"
_SIMPLE_COLUMN = r"""(?x)
      (?P<integers> (?> (?: -?[0-9]{1,18}[ ] )+ ) )
    | (?P<symbols> (?> (?: [a-zA-Z][\w-]*+[ ] )+ ) )
    | (?P<floats> (?> (?: -?[0-9]++\.[0-9]++[ ] )+ ) )
"""

Frame = tuple[str, ...]  # a fact's text, cut where its values stand
Row = Sequence[str]  # those values
Layout = list[tuple[str, int]]  # the fact's name and then each slot's, with how many values follow it


class Block(NamedTuple):
    """Facts that are alike. Each slot has a column for each of its fields."""

    size: int
    ordered: list[list[Any]]
    slots: dict[str, list[list[Any]]]

    def rows(self, columns: Sequence[Iterable[Any]]) -> Iterator[tuple[Any, ...]]:
        return zip(*columns, strict=True) if columns else repeat((), self.size)


def fact_items(form: Form, start: int) -> Iterator[Form | FactRun]:
    for index in range(start, len(form)):
        yield form[index] if type(form[index]) is FactRun else form.form(index, "a fact in brackets")


class BulkReader(Generic[T]):
    def __init__(self, parse: Callable[[Form], T], more_like: Callable[[T, Block], Iterable[T]]) -> None:
        """`more_like` makes a block's facts, given a parsed one. It stops or raises where it is not sure."""
        self._parse = parse
        self._more_like = more_like
        self._examples: dict[Frame, T] = {}

    def facts(self, item: Form | FactRun) -> list[T]:
        if isinstance(item, Form):
            return [self._parse(item)]
        cut = re.compile(_NEXT_VALUE).split
        first = next(item.matches())[1]
        if item.end - item.start > _WORTH_A_PATTERN * len(first):
            frame = tuple(cut(first)[::2])
            if rows := _rows_if_all_fit(item.text, frame):
                return [*self._alike(item, frame, item.matches(), rows)]
        groups: dict[Frame, tuple[Iterator[T], list[re.Match[str]], list[Row]]] = {}
        makers = []
        for match in item.matches():
            parts = cut(match[1])
            if (frame := tuple(parts[::2])) not in groups:
                matches: list[re.Match[str]] = []
                groups[frame] = self._alike(item, frame, matches, rows := []), matches, rows
            maker, matches, rows = groups[frame]
            makers.append(maker)  # it starts only once its lists are full
            matches.append(match)
            rows.append(parts[1::2])
        return [*map(next, makers)]  # in written order, which errors and constructors can tell

    def _alike(
        self, run: FactRun, frame: Frame, matches: Iterable[re.Match[str]], rows: list[Row]
    ) -> Iterator[T]:
        made = 0
        forms = iter(matches)
        if frame not in self._examples:
            self._examples[frame] = self._parse(run.form(next(forms)))
            yield self._examples[frame]
            rows = rows[1:]
        if rows and (layout := _layout(frame)):
            with suppress(LookupError, ValueError, DefruleError):
                for fact in self._more_like(self._examples[frame], _block(layout, rows)):
                    made += 1
                    yield fact
        if made < len(rows):
            yield from map(self._parse, map(run.form, islice(forms, made, None)))


def _rows_if_all_fit(text: str, frame: Frame) -> list[Row]:
    if len(frame) == 1 or not _layout(frame):
        return []
    fact = rf"\s++{_VALUE}".join(map(re.escape, frame))
    rows = re.findall(rf"(?s){GAP}{fact}()|.+", text)  # with two groups, even one value comes in a tuple
    return rows if rows[-1][0] else []


@lru_cache(1024)
def _layout(frame: Frame) -> Layout:
    """It is empty if the frame holds more than names and brackets."""
    outline = " ?".join(frame)
    slots = re.findall(_SLOT, outline) if re.fullmatch(_FRAME, outline) else []
    return [(sys.intern(name), marks.count("?")) for name, marks in slots]


def _block(layout: Layout, rows: list[Row]) -> Block:
    columns = map(_constants, zip(*rows, strict=True))
    (_, ordered), *slots = [(name, [*islice(columns, width)]) for name, width in layout]
    return Block(len(rows), ordered, dict(slots))


def _constants(words: Sequence[str]) -> list[Any]:
    simple = re.fullmatch(_SIMPLE_COLUMN, " ".join(words) + " ")
    match simple and simple.lastgroup:
        case "integers":
            return [*map(int, words)]
        case "symbols":
            return [*map(sys.intern, words)]
        case "floats":
            return [number(value) if value.is_integer() else value for value in map(float, words)]
    return converted(constant, words)


def converted(convert: Callable[[Any], Any], column: Sequence[Any]) -> list[Any]:
    """Each distinct value is converted once, and its result is shared."""
    distinct = dict.fromkeys(column)
    return [*map(dict(zip(distinct, map(convert, distinct), strict=True)).__getitem__, column)]
