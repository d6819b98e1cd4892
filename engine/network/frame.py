"""What generated code knows at one point: the cells of the match in hand, and the fields already read."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Sequence
from contextlib import AbstractContextManager, nullcontext
from typing import TYPE_CHECKING, NamedTuple

from defrule.model import UNBOUND
from defrule.network.checks import (
    END,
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
    Some,
    leaves,
)
from defrule.network.nodes import End, GroupInput, Join, Kind, Memory, Needs, Node, Step
from defrule.source import Source

if TYPE_CHECKING:
    from defrule.network.network import Network


class Cell(NamedTuple):
    name: str
    is_fact: bool = True
    is_fit: bool = False

    @property
    def element(self) -> str:
        return f"{self.name}.element" if self.is_fit else self.name


def entry_cell(name: str, end: End) -> Cell:
    return Cell(name, is_fit=end.step.splits > 0)


class _Block(NamedTuple):
    source: Source
    frame: Frame

    def __enter__(self) -> Frame:
        self.source.__enter__()
        return self.frame

    def __exit__(self, *exception: object) -> None:
        self.source.__exit__()


class Frame:
    def __init__(self, network: Network, source: Source) -> None:
        self.network = network
        self.source = source
        self.cells: dict[int, Cell] = {}  # by level
        self.fused = 0  # joins that enclose this point
        self.known: dict[Hashable, str] = {}  # the local that already holds an expression

    def fork(self) -> Frame:
        """A frame for a nested block: what is read in there is not known outside."""
        frame = Frame(self.network, self.source)
        frame.cells, frame.known, frame.fused = dict(self.cells), dict(self.known), self.fused
        return frame

    def when(self, condition: str | None) -> AbstractContextManager[Frame]:
        """The block for a condition, or without one, no block."""
        return _Block(self.source.block(f"if {condition}"), self.fork()) if condition else nullcontext(self)

    def name_cells(self, chain: Sequence[Join], names: Sequence[str] | None = None) -> list[str]:
        """Take `names`, or new locals, to hold the cells of a match that has come down `chain`."""
        names = [self.source.local() for _ in chain] if names is None else list(names)
        for level, (name, join) in enumerate(zip(names, chain, strict=True)):
            positive = join.kind is Kind.JOIN and join.end
            self.cells[level] = entry_cell(name, positive) if positive else Cell(name, is_fact=False)
        return names

    def names(self, count: int) -> list[str]:
        return [self.cells[level].name for level in range(count)]

    def liveness(self, count: int, flag: str) -> list[str]:
        """Conditions for the first `count` cells to be live. Later cells tend to die sooner."""
        cells = (self.cells[level] for level in reversed(range(count)))
        return [f"{cell.element}.{flag}" if cell.is_fact else cell.name for cell in cells]

    def flag(self, node: Node) -> str:
        """A retracted fact is extended no further, unless someone could tell."""
        return "present" if self.network.is_linked(node) else "alive"

    def is_live(self, node: Node, last: str) -> str:
        """The condition for a match in the memory of `node`. `last` is its link, or its InnerMatch."""
        conditions = self.liveness(len(node.chain), self.flag(node))
        if isinstance(node, GroupInput):
            conditions = [f"{last}.present", *(text for text in conditions if text.endswith(".present"))]
        elif self.network.is_linked(node):
            conditions.append(f"({last} or {last} is None)")
        return " and ".join(conditions) or "True"

    def keep(self, expression: str) -> str:
        """A local that holds `expression`, which is worked out once."""
        if expression.isidentifier():
            return expression
        if expression not in self.known:
            self.known[expression] = self.source.local()
            self.source.line(f"{self.known[expression]} = {expression}")
        return self.known[expression]

    def values(self, level: int) -> str:
        return self.keep(f"{self.cells[level].element}.values")

    def read(self, place: Place) -> str:
        level, relation, field = place
        if field is None:
            return relation.emit_address(self.source, self.cells[level].element)
        slot = self.keep(relation.emit_slot(self.source, self.values(level), field.slot))
        if field.start is None:
            return slot
        start = self.edge(level, field.start)
        if field.stop is None:
            return self.keep(f"{slot}[{start}]")
        stop = "" if field.stop == (END, 0) else self.edge(level, field.stop)
        return self.keep(f"{slot}[{start}:{stop}]")

    def edge(self, level: int, edge: Edge) -> str:
        if edge.anchor in (START, END):
            return str(edge.offset)
        name = self.cells[level].name
        cut = self.known.get((name, edge.anchor)) or self.keep(f"{name}.cuts[{edge.anchor - 1}]")
        return f"{cut} + {edge.offset}" if edge.offset else cut

    def key(self, key: Iterable[Place]) -> str:
        parts = [self.read(place) for place in key]
        return self.keep(f"({', '.join(parts)})" if len(parts) > 1 else parts[0]) if parts else "None"

    def own_key(self, end: End, level: int) -> str:
        return self.key(Place(level, end.relation, field) for field in end.key)

    def arguments(self, places: Iterable[Place | None]) -> list[str]:
        return [self.read(place) if place else self.source.ref(UNBOUND) for place in places]

    def has(self, alternatives: Iterable[Needs]) -> str | None:
        """The condition that one of these sets of optional slots is all there; None if that is certain."""
        choices = dict.fromkeys(alternatives)
        if not all(choices):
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
        condition = " and ".join(map(self._expression, checks))
        tests = [leaf for leaf in leaves(checks) if isinstance(leaf, Holds)]
        if not tests:
            return condition
        source, result = self.source, self.source.local()
        facts = "".join(f"{cell.element}, " for _, cell in sorted(self.cells.items()) if cell.is_fact)
        values = "".join(f"[{', '.join(self.arguments(test.places))}], " for test in tests)
        with source.block("try"):
            source.line(f"{result} = True if {condition} else False")
        with source.block("except Exception as error"):
            report = f"{source.ref(self.network)}.test_failed"
            source.line(f"{result} = {report}(error, {source.ref((node, tests))}, ({facts}), ({values}))")
        return result

    def _expression(self, check: Check) -> str:
        match check:
            case Equals(place, value):
                return f"{self.read(place)} == {self.source.ref(value)}"
            case Same(place, other):
                return f"{self.read(place)} == {self.read(other)}"
            case Length(place, least, exact):
                return place.relation.emit_length(self.read(place), least, exact)
            case Holds(_, places, predicate):
                return f"({predicate.emit(self.source, self.network.engine, self.arguments(places))})"
            case Inverse(inner):
                return f"not {self._expression(inner)}"
            case Every(parts):
                return f"({' and '.join(map(self._expression, parts))})"
            case Some(parts):
                return f"({' or '.join(map(self._expression, parts))})"

    def store(self, memory: Memory, key: str, item: str) -> str:
        """Returns the local that holds the item's bucket."""
        source, bucket = self.source, self.source.local()
        source.line(f"{bucket} = {source.ref(memory)}.get({key})")
        source.line(f"if {bucket} is None: {source.ref(memory)}[{key}] = {bucket} = [{item}]")
        source.line(f"else: {bucket}.append({item})")
        return bucket

    def slot_of(self, place: Place) -> str:
        assert place.field
        return self.read(place._replace(field=Field(place.field.slot)))
