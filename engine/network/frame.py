"""What generated code knows at one point: the cells of the match in hand, and the fields already read."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Sequence
from contextlib import AbstractContextManager, nullcontext
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

from ..model.rules import UNBOUND
from ..source import Source
from .checks import (
    END,
    OWN,
    START,
    Check,
    Edge,
    Equals,
    Every,
    Field,
    Holds,
    Inverse,
    Length,
    Place,
    Same,
    leaves,
    places,
)
from .nodes import End, GroupInput, Join, Kind, Memory, Needs, Node, Step

if TYPE_CHECKING:
    from .network import Network

NO_LINK = "None"
FEW_CELLS = 3  # it is quicker to name these one by one than to slice them


class Cell(NamedTuple):
    name: str
    is_fact: bool = True
    is_fit: bool = False
    lasting: bool = False

    @property
    def element(self) -> str:
        return f"{self.name}.element" if self.is_fit else self.name


def entry_cell(name: str, end: End) -> Cell:
    return Cell(name, True, end.step.splits > 0, end.relation.lasting)


class Held(NamedTuple):
    """A tuple that generated code holds: a link, and then the first `size` cells of the match in hand."""

    name: str
    size: int
    link: str


class Frame:
    """It is also the context manager of the block that it was made for: see `within`."""

    __slots__ = ("_locals", "cells", "fused", "held", "known", "network", "source")

    def __init__(self, network: Network, source: Source) -> None:
        self.network = network
        self.source = source
        self.cells: dict[int, Cell] = {}  # by level
        self.held: Held | None = None
        self.fused = 0  # joins that enclose this point
        self.known: dict[Hashable, str] = {}  # the local that already holds an expression

    def fork(self) -> Frame:
        """A frame for a nested block: what is read in there is not known outside."""
        frame = Frame(self.network, self.source)
        frame.cells, frame.known = self.cells.copy(), self.known.copy()
        frame.held, frame.fused = self.held, self.fused
        return frame

    def within(self, header: str) -> Frame:
        self.source.block(header)
        return self.fork()

    def when(self, condition: str | None) -> AbstractContextManager[Frame]:
        """The block for a condition, or without one, no block."""
        return self.within(f"if {condition}") if condition else nullcontext(self)

    def __enter__(self) -> Frame:
        self.source.__enter__()
        self._locals = self.source.locals
        return self

    def __exit__(self, *exception: object) -> None:
        self.source.locals = self._locals  # each one makes every call dearer, so they are used again
        self.source.__exit__()

    def name_cells(self, chain: Sequence[Join], names: Sequence[str]) -> None:
        """Take `names` to hold the cells of a match that has come down `chain`."""
        self.cells = {
            level: entry_cell(name, join.end) if join.kind is Kind.JOIN and join.end else Cell(name, False)
            for level, (name, join) in enumerate(zip(names, chain, strict=True))
        }

    def hold(self, match: str, node: Node) -> str:
        """Take `match` to be one that enters `node`. Returns its link."""
        self.name_cells(node.chain, [f"{match}[{level + 1}]" for level in range(len(node.chain))])
        self.held = Held(match, len(node.chain), f"{match}[0]" if self.network.is_linked(node) else NO_LINK)
        return self.held.link

    def cells_text(self, size: int) -> str:
        """The first `size` cells, as the items of a tuple."""
        held = self.held
        if held is None or held.size <= FEW_CELLS:
            return self._names(0, size)
        return f"*{held.name}[1:], {self._names(held.size, size)}"

    def match(self, size: int, link: str) -> str:
        """The match of the first `size` cells."""
        held = self.held
        if held is None or held.link != link:
            return f"({link}, {self.cells_text(size)})"
        return f"{held.name} + ({self._names(held.size, size)})" if size > held.size else held.name

    def _names(self, start: int, stop: int) -> str:
        return "".join([f"{self.cells[level].name}, " for level in range(start, stop)])

    def liveness(self, size: int, flag: str) -> list[str]:
        """Conditions for the first `size` cells to be live. Later cells tend to die sooner."""
        cells = [self.cells[level] for level in reversed(range(size))]
        return [f"{cell.element}.{flag}" if cell.is_fact else cell.name for cell in cells if not cell.lasting]

    def flag(self, node: Node) -> str:
        """A retracted fact is extended no further, unless someone could tell."""
        return "present" if self.network.is_linked(node) else "alive"

    def is_live(self, node: Node, link: str) -> str:
        """The condition for a match in the memory of `node` to be live: empty if it always is."""
        conditions = self.liveness(len(node.chain), self.flag(node))
        if isinstance(node, GroupInput):
            conditions = [f"{link}.present", *(text for text in conditions if text.endswith(".present"))]
        elif self.network.is_linked(node):
            conditions.append(f"({link} or {link} is None)")
        return " and ".join(conditions)

    def keep(self, expression: str) -> str:
        """A local that holds `expression`, which is worked out once."""
        if expression.isidentifier():
            return expression
        if expression not in self.known:
            self.known[expression] = self.source.local()
            self.source.line(f"{self.known[expression]} = {expression}")
        return self.known[expression]

    def values(self, level: int) -> str:
        text = f"{self.cells[level].element}.values"
        return self.known.get(text, text)

    def read(self, place: Place) -> str:
        """A field that will be used more than once."""
        text = self.peek(place)
        return self.keep(text) if place.field else text

    def peek(self, place: Place) -> str:
        """A field that is read where it is used, unless that takes more than indexing."""
        level, relation, field = place
        if field is None:
            return relation.emit_address(self.source, self.keep(self.cells[level].element))
        text = relation.emit_slot(self.source, self.values(level), field.slot)
        text = self.keep(text) if text[-1] == ")" else self.known.get(text, text)
        if field.start is None:
            return text
        start = self.edge(level, field.start)
        if field.stop is None:
            text = f"{text}[{start}]"
            return self.known.get(text, text)
        stop = "" if field.stop == (END, 0) else self.edge(level, field.stop)
        return self.keep(f"{text}[{start}:{stop}]")

    def edge(self, level: int, edge: Edge) -> str:
        if edge.anchor in (START, END):
            return str(edge.offset)
        name = self.cells[level].name
        cut = self.known.get((name, edge.anchor)) or self.keep(f"{name}.cuts[{edge.anchor - 1}]")
        return f"{cut} + {edge.offset}" if edge.offset else cut

    def key(self, key: Iterable[Place]) -> str:
        parts = [self.peek(place) for place in key]
        return self.keep(f"({', '.join(parts)})" if len(parts) > 1 else parts[0]) if parts else "None"

    def own_key(self, end: End, level: int) -> str:
        return self.key(Place(level, end.relation, field) for field in end.key)

    def arguments(self, places: Iterable[Place | None]) -> list[str]:
        return [self.peek(place) if place else self.source.ref(UNBOUND) for place in places]

    def has(self, alternatives: Iterable[Needs]) -> str | None:
        """The condition that one of these sets of optional slots is all there; None if that is certain."""
        choices = dict.fromkeys(alternatives)
        if not (choices and all(choices)):
            return None
        texts = []
        for needs in choices:
            ordered = sorted(needs, key=lambda need: (need[0], need[2]))
            tests = (relation.emit_has(self.source, self.values(n), slot) for n, relation, slot in ordered)
            texts.append(" and ".join(tests))
        return " or ".join(texts)

    def passes(self, checks: Sequence[Check], node: Node | Step) -> str | None:
        """The condition that all `checks` pass. A predicate that raises fails, and is reported later."""
        if not checks:
            return None
        tests = [leaf for leaf in leaves(checks) if type(leaf) is Holds]
        used = list(places(checks))
        for position, place in enumerate(used):
            if place in used[position + 1 :]:
                self.read(place)
        if not tests:
            return " and ".join(map(self._expression, checks))
        condition = " and ".join(map(self._expression, checks))
        source, result = self.source, self.source.local()
        cells = self.cells[OWN].name if OWN in self.cells else self.cells_text(len(self.cells))
        values = "".join([f"{text}, " for test in tests for text in self.arguments(test.places)])
        report = source.ref(partial(self.network.test_failed, node, tests))
        source.line(f"try: {result} = True if {condition} else False")
        source.line(f"except Exception: {result} = {report}([{cells}], {values})")
        return result

    def _expression(self, check: Check) -> str:
        match check:
            case Same():
                return f"{self.peek(check.place)} == {self.peek(check.other)}"
            case Inverse():
                return f"not {self._expression(check.check)}"
            case Holds():
                arguments = self.arguments(check.places)
                return f"({check.predicate.emit(self.source, self.network.engine, arguments)})"
            case Equals():
                return f"{self.peek(check.place)} == {self.source.ref(check.value)}"
            case Length():
                return check.place.relation.emit_length(self.read(check.place), check.least, check.exact)
        connective = " and " if type(check) is Every else " or "
        return f"({connective.join(map(self._expression, check.checks))})"

    def bucket(self, memory: Memory, key: str) -> str:
        """A local that holds what `memory` has under `key`, or None."""
        if bucket := self.known.get((id(memory), key)):
            return bucket
        bucket = self.source.local()
        self.source.line(f"{bucket} = {self.source.ref(memory)}.get({key})")
        return bucket

    def store(self, memory: Memory, key: str, item: str) -> str:
        """Returns the local that holds the item's bucket."""
        source, bucket = self.source, self.source.local()
        source.line(f"{bucket} = {source.ref(memory)}.get({key})")
        source.line(f"if {bucket} is None: {source.ref(memory)}[{key}] = {bucket} = [{item}]")
        source.line(f"else: {bucket}.append({item})")
        self.known[id(memory), key] = bucket
        return bucket

    def resolve(self, searches: str) -> None:
        """Have some suspended searches run in full."""
        self.source.line(f"if {searches}: {self.source.ref(self.network)}.resolve({searches})")

    def slot_of(self, place: Place) -> str:
        assert place.field
        return self.read(place._replace(field=Field(place.field.slot)))
