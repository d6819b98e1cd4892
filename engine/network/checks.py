"""A rule's tests with every variable replaced by its place. Nodes are shared where these are equal."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from ..kernel.elements import Relation
from ..model.rules import Predicate

OWN = -1  # the level of the fact under test, in checks that need no other
START, END = 0, -1
RESULT = Relation("result", keyed=True)  # of the place that holds an accumulator's value


class Edge(NamedTuple):
    """A position in a multislot, counted from its START, its END or the end of the pattern's nth `$?`."""

    anchor: int
    offset: int


class Spread(NamedTuple):
    """A Python Fact's or an instance's field, as a multislot. Without a key, all the positional ones."""

    key: str | None


class Field(NamedTuple):
    """A whole slot; with `start`, one value in it; with `stop` too, a run of values."""

    slot: str | Spread | None
    start: Edge | None = None
    stop: Edge | None = None


class Place(NamedTuple):
    """A field of the fact that a match holds at `level`. Without a field, the fact itself."""

    level: int
    relation: Relation
    field: Field | None


@dataclass(frozen=True, slots=True)
class Equals:
    place: Place
    value: Any


@dataclass(frozen=True, slots=True)
class Same:
    place: Place
    other: Place


@dataclass(frozen=True, slots=True)
class Length:
    place: Place
    least: int
    exact: bool


@dataclass(frozen=True, slots=True)
class Holds:
    shape: Hashable
    places: tuple[Place | None, ...]  # None for a variable that is not bound here
    predicate: Predicate = field(compare=False)


@dataclass(frozen=True, slots=True)
class Inverse:
    check: Check


@dataclass(frozen=True, slots=True)
class Every:
    checks: tuple[Check, ...]


@dataclass(frozen=True, slots=True)
class Some:
    checks: tuple[Check, ...]


Check = Equals | Same | Length | Holds | Inverse | Every | Some


def leaves(checks: Iterable[Check]) -> Iterator[Equals | Same | Length | Holds]:
    for check in checks:
        if isinstance(check, Inverse):
            yield from leaves([check.check])
        elif isinstance(check, Every | Some):
            yield from leaves(check.checks)
        else:
            yield check


def places(checks: Iterable[Check]) -> Iterator[Place]:
    for leaf in leaves(checks):
        if isinstance(leaf, Holds):
            yield from filter(None, leaf.places)
        else:
            yield leaf.place
            if isinstance(leaf, Same):
                yield leaf.other


def predicates(checks: Iterable[Check]) -> list[Predicate]:
    return [leaf.predicate for leaf in leaves(checks) if isinstance(leaf, Holds)]
