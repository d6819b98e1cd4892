"""CLIPS expressions as plain data."""

from __future__ import annotations

from collections.abc import Hashable
from dataclasses import dataclass, field
from typing import Any

from .data import by_fields
from .errors import Position
from .values import TRUE


class Node:
    __reduce__ = by_fields

    @property
    def position(self) -> Position | None:
        return None

    @property
    def children(self) -> tuple[Node, ...]:
        return ()


@dataclass(frozen=True)
class Constant(Node):
    value: object  # a CLIPS value; in a Python engine's rule, the Python value itself


@dataclass(frozen=True)
class Variable(Node):
    name: str
    position: Position | None = field(default=None, compare=False, hash=False, repr=False)


@dataclass(frozen=True)
class Global(Node):
    name: str
    module: str  # the one that defines it


@dataclass(frozen=True)
class Call(Node):
    """Any call whose arguments are all expressions, `and`, `progn`, `retract` and `return` among them."""

    name: str
    arguments: tuple[Node, ...] = ()
    module: str | None = None  # the one that defines it, if it is a deffunction
    position: Position | None = field(default=None, compare=False, hash=False, repr=False)

    @property
    def children(self) -> tuple[Node, ...]:
        return self.arguments


@dataclass(frozen=True)
class Fields:
    """What to put in a slot, or under the name None in an ordered fact. Multifields are spliced in."""

    slot: str | None
    values: tuple[Node, ...]

    __reduce__ = by_fields


@dataclass(frozen=True)
class Assert(Node):
    """Asserts one fact. `relation` is a CLIPS template or a Fact class."""

    relation: Hashable
    fields: tuple[Fields, ...] = ()
    position: Position | None = field(default=None, compare=False, hash=False, repr=False)
    template = None  # unlike a fact of constants, which has been worked out already

    @property
    def children(self) -> tuple[Node, ...]:
        return _values(self.fields)


@dataclass(frozen=True)
class Change(Node):
    name: str  # modify or duplicate
    fact: Node
    fields: tuple[Fields, ...]
    relation: Hashable = None  # the fact's template, where the program's text tells
    position: Position | None = field(default=None, compare=False, hash=False, repr=False)

    @property
    def children(self) -> tuple[Node, ...]:
        return (self.fact, *_values(self.fields))


@dataclass(frozen=True)
class SlotOf(Node):
    """`?fact:slot`, inside a fact-set query."""

    fact: Variable
    slot: str
    relation: Hashable = None  # the fact's template, where the program's text tells
    position: Position | None = field(default=None, compare=False, hash=False, repr=False)

    @property
    def children(self) -> tuple[Node, ...]:
        return (self.fact,)


@dataclass(frozen=True)
class Bind(Node):
    target: Variable | Global
    values: tuple[Node, ...]
    position: Position | None = field(default=None, compare=False, hash=False, repr=False)

    @property
    def children(self) -> tuple[Node, ...]:
        return self.values


@dataclass(frozen=True)
class If(Node):
    condition: Node
    then: Node
    otherwise: Node
    position: Position | None = field(default=None, compare=False, hash=False, repr=False)

    @property
    def children(self) -> tuple[Node, ...]:
        return (self.condition, self.then, self.otherwise)


@dataclass(frozen=True)
class Switch(Node):
    subject: Node
    cases: tuple[tuple[Node, Node], ...]
    default: Node
    position: Position | None = field(default=None, compare=False, hash=False, repr=False)

    @property
    def children(self) -> tuple[Node, ...]:
        return (self.subject, *[node for case in self.cases for node in case], self.default)


@dataclass(frozen=True)
class Loop(Node):
    """`variables` are its own: they hide any of the same name, in all but `sources`."""

    name: str
    variables: tuple[str, ...]
    sources: tuple[Node, ...]
    body: Node
    position: Position | None = field(default=None, compare=False, hash=False, repr=False)

    @property
    def children(self) -> tuple[Node, ...]:
        return (*self.sources, self.body)


@dataclass(frozen=True)
class Query(Loop):
    """A fact-set query. Each source gives a variable's templates, as constants or by name."""

    condition: Node = Constant(TRUE)
    module: str = ""  # of an instance-set query, which passes over the subclasses that this cannot see

    @property
    def children(self) -> tuple[Node, ...]:
        return (*self.sources, self.condition, self.body)


@dataclass(frozen=True)
class Syntax(Node):
    """A form of the object system, such as `make-instance` or `?self:slot`. `text` is how it is written."""

    name: str
    parts: tuple[Node, ...]
    text: str
    detail: Hashable = None
    position: Position | None = field(default=None, compare=False, hash=False, repr=False)

    @property
    def children(self) -> tuple[Node, ...]:
        return self.parts


def _values(fields: tuple[Fields, ...]) -> tuple[Node, ...]:
    return tuple([value for each in fields for value in each.values])


def walk(node: Node) -> list[Node]:
    """A node and all below it, in written order."""
    nodes, pending = [], [node]
    while pending:
        node = pending.pop()
        nodes.append(node)
        if type(node) is not Constant and type(node) is not Variable:
            _push(pending, node.children)
    return nodes


def _push(pending: list[Any], nodes: tuple[Node, ...]) -> None:
    for node in reversed(nodes):
        pending.append(node)


def free_variables(node: Node) -> list[str]:
    """The variables that it reads, with repeats, apart from its loops' own."""
    names = []
    hidden: tuple[str, ...] = ()
    pending: list[Any] = [node]  # and among the nodes, what is hidden from there on
    while pending:
        item = pending.pop()
        if type(item) is tuple:
            hidden = item
        elif type(item) is Variable:
            if item.name not in hidden:
                names.append(item.name)
        elif isinstance(item, Loop):
            pending.append(hidden)
            _push(pending, item.children[len(item.sources) :])
            pending.append(hidden + item.variables)
            _push(pending, item.sources)
        elif type(item) is not Constant:
            _push(pending, item.children)
    return names


def bound_variables(node: Node) -> list[str]:
    """The variables that it may `bind`, with repeats."""
    return [each.target.name for each in walk(node) if type(each) is Bind and type(each.target) is Variable]


def progn(*nodes: Node) -> Node:
    return nodes[0] if len(nodes) == 1 else Call("progn", nodes)
