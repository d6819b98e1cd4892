"""What every part of the compiler shares: the function being written, and what is known of its variables."""

from __future__ import annotations

import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple

from ...model.errors import Position
from ...model.expressions import Node
from ...source import Source
from ..kinds import ANY, Types
from ..namespace import namespace_of
from .sites import Site, Sites

_SITE_MARK = re.compile("\x01([0-9]*)\x02")  # with a number it opens a site, and without it closes one


class Value(NamedTuple):
    """Python for a CLIPS value. The text is a name, a call, or in brackets: any operator can be put on it."""

    text: str
    types: Types = ANY
    raw: bool = False  # a number that may be a whole float and yet no WholeFloat
    unwrapped: str | None = None  # for a raw number: Python for it before it is cut down to 64 bits
    element: str | None = None  # for a fact address: Python for its Element
    truth: str | None = None  # quicker Python, if all that is wanted is whether it is not FALSE


Target = str | None  # what to write before a value, such as "return " or "t1 = "; None if it is not wanted


class Writer(ABC):
    def __init__(self, source: Source, engine: Any, position: Position | None = None) -> None:
        self.source = source
        self.ref = source.ref
        self.engine = engine
        self.native = namespace_of(engine) is not None  # False in a Python engine, whose values are Python's
        self.variables: dict[str, Value] = {}
        self.evaluated: dict[int, Value] = {}  # nodes, by id, that statements have already worked out
        self.sites = Sites(position)
        self.loops = 0  # how many of Python's loops and `try` blocks are open
        self.write_return: Callable[[str], None] = lambda value: self.line(f"return {value}")
        self.write_break: Callable[[], None] = lambda: self.line("pass")  # outside a loop it is never reached
        self._heights: dict[int, tuple[Node, int]] = {}
        self._marked: list[Site] = []

    @abstractmethod
    def into(self, node: Node, target: Target) -> Types:
        """Write statements that work out a node and hand its value to `target`. Returns the value's types."""

    @abstractmethod
    def operand(self, node: Node) -> Value:
        """A node's value, for use in the very next line."""

    @abstractmethod
    def condition(self, node: Node) -> str:
        """A node's truth, for use in the very next line."""

    def kept(self, node: Node) -> Value:
        """A node's value, worked out now and safe from whatever follows."""
        name = self.source.local()
        return Value(name, self.into(node, f"{name} = "))

    def deliver(self, value: Value, target: Target) -> Types:
        if target is not None:
            self.line(target + value.text)
        return value.types

    def merge(self, other: Mapping[str, Value]) -> None:
        """Allow for another way of getting here, on which the variables were `other`."""
        for name, value in other.items():
            if value is not self.variables[name]:
                self.variables[name] = Value(value.text, value.types | self.variables[name].types)

    def site(self, node: Node, text: str, operands: Sequence[tuple[int, str]] = ()) -> str:
        """`text`, marked so that an error in it is blamed on `node`."""
        self._marked.append(Site(node, operands))
        return f"(\x01{len(self._marked) - 1}\x02{text}\x01\x02)"

    def unmarked(self, text: str) -> str:
        return _SITE_MARK.sub("", text)

    def line(self, text: str) -> None:
        self.source.line(self._leading_lines(text))

    def block(self, header: str) -> Source:
        return self.source.block(self._leading_lines(header))

    def _leading_lines(self, text: str) -> str:
        """Break the line at each mark. Write all but the last piece, and return that."""
        if "\x01" not in text:
            return text
        pieces = _SITE_MARK.split(text)
        open_sites: list[Site] = []
        for piece, number in zip(pieces[:-1:2], pieces[1::2], strict=True):
            self.source.line(piece)
            if number:
                open_sites.append(self._marked[int(number)])
            else:
                open_sites.pop()
            if open_sites:
                self.sites[self.source.line_number] = open_sites[-1]
        return pieces[-1]

    @contextmanager
    def locating_errors(self) -> Iterator[None]:
        with self.block("try"):
            yield
        with self.block("except Exception as error"):
            self.line(f"{self.ref(self.sites)}.raise_for(error)")

    def named(self, text: str) -> tuple[str, str]:
        """Python for the first use of a value, and for later ones."""
        if text.isidentifier():
            return text, text
        name = self.source.local()
        return f"({name} := {text})", name

    def stored(self, text: str) -> str:
        """Evaluate it now, into a new variable."""
        name = self.source.local()
        self.line(f"{name} = {text}")
        return name
