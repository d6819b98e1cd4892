"""Methods as plain data, and which of two goes first."""

from __future__ import annotations

from dataclasses import dataclass, field

from ...model.expressions import Node, progn
from ..constraints import PYTHON_TYPES
from ..constructs import Construct, Defgeneric
from ..functions import Builtin
from ..functions.registry import Kind
from ..objects.classes import SYSTEM, Defclass

CURRENT = "current-argument"  # in a query, the variable that holds the argument under test


@dataclass(frozen=True)
class Restriction:
    classes: tuple[Defclass, ...] = ()
    query: Node | None = field(default=None, compare=False)
    shape: object = None  # equal for queries that differ only in their parameters' names


@dataclass(frozen=True, eq=False)
class Defmethod(Construct):
    """Its name is its generic function's and its index together."""

    kind = "defmethod"

    generic: str
    index: int
    restrictions: tuple[Restriction, ...]  # one for each parameter, with the `$?` one
    least: int
    most: int | None
    parameters: tuple[str, ...] = ()
    rest: str | None = None
    body: Node = field(default_factory=progn)
    builtin: Builtin | None = None  # which it stands for

    @property
    def number(self) -> str:
        return f"#{'SYS' if self.builtin else ''}{self.index}"

    @property
    def signature(self) -> object:
        return self.restrictions, self.most is None

    def precedes(self, other: Defmethod) -> bool:
        """Parameter by parameter, the narrower wins. Of two that are alike, the older does."""
        open_ended = self if self.most is None else other
        for place, (ours, theirs) in enumerate(zip(self.restrictions, other.restrictions, strict=False), 1):
            if (self.most is None) != (other.most is None) and place == len(open_ended.restrictions):
                return open_ended is other
            if ours.classes != theirs.classes:
                return _is_narrower(ours.classes, theirs.classes)
            if (ours.query is None) != (theirs.query is None):
                return theirs.query is None
        if len(self.restrictions) == len(other.restrictions):
            return False
        return self.least > other.least or self.most is not None

    def __str__(self) -> str:
        return f"{self.generic}:{self.number}"


def _is_narrower(ours: tuple[Defclass, ...], theirs: tuple[Defclass, ...]) -> bool:
    if not ours or not theirs:
        return bool(ours)
    for one, other in zip(ours, theirs, strict=False):
        if other in one.inherited or one in other.inherited:
            return other in one.inherited
    return len(ours) < len(theirs)


def builtin_method(generic: Defgeneric, builtin: Builtin) -> Defmethod:
    count = builtin.least + (builtin.most != builtin.least)
    restrictions = tuple(Restriction(_classes(builtin.kind_of(place))) for place in range(count))
    most = builtin.least if builtin.most == builtin.least else None
    name = f"{generic.name} #1"
    return Defmethod(
        name, generic.module, generic.name, 1, restrictions, builtin.least, most, builtin=builtin
    )


def _classes(kind: Kind) -> tuple[Defclass, ...]:
    types = {**PYTHON_TYPES, "MULTIFIELD": (tuple,)}
    names = [name for name, each in types.items() if not kind.types.isdisjoint(each)]
    for whole, parts in (("LEXEME", ("SYMBOL", "STRING")), ("NUMBER", ("INTEGER", "FLOAT"))):
        if set(parts) <= set(names):
            names = [whole, *(name for name in names if name not in parts)]
    return tuple(SYSTEM[name] for name in names)
