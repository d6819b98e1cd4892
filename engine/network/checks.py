"""A rule's tests with every variable replaced by its place. Nodes are shared where these are equal."""

from __future__ import annotations

from collections.abc import Hashable, Iterable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from ..kernel.elements import Relation
from ..model.rules import Predicate

OWN = -1  # the level of the fact under test, in checks that need no other
START, END = 0, -1
RESULT = Relation("result", keyed=True)  # of the place that holds an accumulator's value

Edge = tuple[int, int]  # an offset in a multislot from an anchor: START, END or the end of the nth `$?`


class Spread(NamedTuple):
    """A Python Fact's or an instance's field, as a multislot. Without a key, all the positional ones."""

    key: str | None


class Place:
    """The fact that a match holds at `level`, or a field of it. A network has one object for each place.

    A field is a whole slot; with a start, one value in it; with a stop too, a run of values.
    """

    def __init__(self, level: int, relation: Relation, own: Place | None) -> None:
        self.level, self.relation = level, relation
        self.own = own or self  # the same, at the level OWN
        self.fact = self
        self.slot: Any = None
        self.start: Edge | None = None
        self.stop: Edge | None = None
        self.is_optional = False  # a Python Fact may lack the slot
        self.readers: dict[int, Any] = {}  # the kernel's trees that read it, by where they stand
        self._fields: dict[Hashable, Place] = {}

    @property
    def is_field(self) -> bool:
        return self.fact is not self

    def parts(self) -> list[object]:
        """The places that were made with it, and their dicts."""
        parts: list[object] = []
        for place in (self, self.own, self.fact, self.fact.own):
            parts += (place, place.readers, place._fields)
        return parts

    def field(self, slot: Any, start: Edge | None, stop: Edge | None) -> Place:
        """Of the same fact."""
        fields, key = self.fact._fields, slot if start is None else (slot, start, stop)
        place = fields.get(key)
        if place is None:
            own = None if self.own is self else self.own.field(slot, start, stop)
            place = Place(self.level, self.relation, own)
            place.fact, place.slot, place.start, place.stop = self.fact, slot, start, stop
            place.is_optional = bool(self.relation.optional([slot]))
            fields[key] = place
        return place


class Check:
    def leaves(self) -> list[Any]:
        return [self]


@dataclass(frozen=True)
class Equals(Check):
    place: Place
    value: Any


@dataclass(frozen=True)
class Same(Check):
    place: Place
    other: Place


@dataclass(frozen=True)
class Length(Check):
    place: Place
    least: int
    exact: bool


@dataclass(frozen=True)
class Holds(Check):
    shape: Hashable
    places: tuple[Place | None, ...]  # None for a variable that is not bound here
    predicate: Predicate = field(compare=False, hash=False)


@dataclass(frozen=True)
class Inverse(Check):
    check: Check

    def leaves(self) -> list[Any]:
        return self.check.leaves()


@dataclass(frozen=True)
class Several(Check):
    """Every one of the checks, or else some one."""

    checks: tuple[Check, ...]
    every: bool

    def leaves(self) -> list[Any]:
        return _leaves(self.checks)


def _leaves(checks: Iterable[Check]) -> list[Any]:
    return [leaf for check in checks for leaf in check.leaves()]


def places(checks: Iterable[Check]) -> list[Place]:
    found = []
    for leaf in _leaves(checks):
        if type(leaf) is Holds:
            found += [place for place in leaf.places if place is not None]
        else:
            found += [leaf.place, leaf.other] if type(leaf) is Same else [leaf.place]
    return found


def predicates(checks: Iterable[Check]) -> list[Predicate]:
    return [leaf.predicate for leaf in _leaves(checks) if type(leaf) is Holds]
