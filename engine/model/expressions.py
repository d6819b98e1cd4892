"""CLIPS expressions as plain data."""

from __future__ import annotations

from collections.abc import Hashable, Iterator
from dataclasses import dataclass, field
from typing import ClassVar

from .errors import Position


@dataclass(frozen=True, slots=True)
class Node:
    position: Position | None = field(default=None, compare=False, repr=False, kw_only=True)

    @property
    def children(self) -> tuple[Node, ...]:
        return ()


@dataclass(frozen=True, slots=True)
class Constant(Node):
    value: object  # a CLIPS value; in a Python engine's rule, the Python value itself


@dataclass(frozen=True, slots=True)
class Variable(Node):
    name: str


@dataclass(frozen=True, slots=True)
class Global(Node):
    name: str
    module: str  # the one that defines it


@dataclass(frozen=True, slots=True)
class Call(Node):
    """Any call whose arguments are all expressions, `and`, `progn`, `retract` and `return` among them."""

    name: str
    arguments: tuple[Node, ...] = ()
    module: str | None = None  # the one that defines it, if it is a deffunction

    @property
    def children(self) -> tuple[Node, ...]:
        return self.arguments


@dataclass(frozen=True, slots=True)
class Fields:
    """What to put in a slot, or under the name None in an ordered fact. Multifields are spliced in."""

    slot: str | None
    values: tuple[Node, ...]


@dataclass(frozen=True, slots=True)
class Assert(Node):
    """Asserts one fact. `relation` is a CLIPS template or a Fact class."""

    relation: Hashable
    fields: tuple[Fields, ...] = ()
    template: ClassVar[None] = None  # unlike a fact of constants, which has been worked out already

    @property
    def children(self) -> tuple[Node, ...]:
        return tuple(value for fields in self.fields for value in fields.values)


@dataclass(frozen=True, slots=True)
class Change(Node):
    name: str  # modify or duplicate
    fact: Node
    fields: tuple[Fields, ...]
    relation: Hashable = None  # the fact's template, where the program's text tells

    @property
    def children(self) -> tuple[Node, ...]:
        return (self.fact, *(value for fields in self.fields for value in fields.values))


@dataclass(frozen=True, slots=True)
class SlotOf(Node):
    """`?fact:slot`, inside a fact-set query."""

    fact: Variable
    slot: str
    relation: Hashable = None  # the fact's template, where the program's text tells

    @property
    def children(self) -> tuple[Node, ...]:
        return (self.fact,)


@dataclass(frozen=True, slots=True)
class Bind(Node):
    target: Variable | Global
    values: tuple[Node, ...]

    @property
    def children(self) -> tuple[Node, ...]:
        return self.values


@dataclass(frozen=True, slots=True)
class If(Node):
    condition: Node
    then: Node
    otherwise: Node

    @property
    def children(self) -> tuple[Node, ...]:
        return (self.condition, self.then, self.otherwise)


@dataclass(frozen=True, slots=True)
class Switch(Node):
    subject: Node
    cases: tuple[tuple[Node, Node], ...]
    default: Node

    @property
    def children(self) -> tuple[Node, ...]:
        return (self.subject, *(node for case in self.cases for node in case), self.default)


@dataclass(frozen=True, slots=True)
class Loop(Node):
    """`variables` are its own: they hide any of the same name, in all but `sources`."""

    name: str
    variables: tuple[str, ...]
    sources: tuple[Node, ...]
    body: Node

    @property
    def children(self) -> tuple[Node, ...]:
        return (*self.sources, self.body)


@dataclass(frozen=True, slots=True)
class Query(Loop):
    """A fact-set query. Each source gives a variable's templates, as constants or by name."""

    condition: Node
    module: str = ""  # of an instance-set query, which passes over the subclasses that this cannot see

    @property
    def children(self) -> tuple[Node, ...]:
        return (*self.sources, self.condition, self.body)


@dataclass(frozen=True, slots=True)
class Syntax(Node):
    """A form of the object system, such as `make-instance` or `?self:slot`. `text` is how it is written."""

    name: str
    parts: tuple[Node, ...]
    text: str
    detail: Hashable = None

    @property
    def children(self) -> tuple[Node, ...]:
        return self.parts


def walk(node: Node) -> Iterator[Node]:
    """A node and all below it, in written order."""
    pending = [node]
    while pending:
        yield (node := pending.pop())
        pending += node.children[::-1]


def free_variables(node: Node) -> list[str]:
    """The variables that it reads, with repeats, apart from its loops' own."""
    names = []
    pending: list[tuple[Node, tuple[str, ...]]] = [(node, ())]
    while pending:
        node, hidden = pending.pop()
        if type(node) is Variable:
            names += [] if node.name in hidden else [node.name]
        elif isinstance(node, Loop):
            pending += [
                (child, hidden + node.variables) for child in node.children[len(node.sources) :][::-1]
            ]
            pending += [(child, hidden) for child in node.sources[::-1]]
        else:
            pending += [(child, hidden) for child in node.children[::-1]]
    return names


def bound_variables(node: Node) -> list[str]:
    """The variables that it may `bind`, with repeats."""
    return [each.target.name for each in walk(node) if type(each) is Bind and type(each.target) is Variable]


def progn(*nodes: Node) -> Node:
    return nodes[0] if len(nodes) == 1 else Call("progn", nodes)
