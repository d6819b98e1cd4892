"""Every fact that a program could come to hold, as far as its text tells."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from enum import Enum
from itertools import takewhile
from typing import Any

from ...kernel.elements import Element, Relation
from ...model.errors import Position
from ...model.rules import MAIN, AllOf, AnyOf, Constraint, Literal, Negated, RuleDef, Slot, Term
from ...python.relations import ClassRelation
from ...python.stock import experta

NO_DEFAULT = experta.Field.NODEFAULT


class Unknown(Enum):
    FIELD = "one field"
    RUN = "any number of fields"


Values = tuple[Any, ...]


class OneOf(tuple[Any, ...]):
    """A field that holds one of these constants."""


ANYTHING: Values = (Unknown.RUN,)


@dataclass(frozen=True, slots=True)
class Sketch:
    """A fact that the program may make, as far as it is known. Ordered fields are under None."""

    slots: dict[str | None, Values]
    is_open: bool = False  # it may have other slots too
    rule: RuleDef | None = None  # the one that must fire first
    position: Position | None = None


@dataclass
class Supply:
    """All that the program is given, or may assert, change or focus."""

    sketches: defaultdict[Relation, list[Sketch]] = field(default_factory=lambda: defaultdict(list))
    # What `modify` and `duplicate` may put in a fact. Under None, in a fact of any relation.
    changes: defaultdict[Relation | None, list[Sketch]] = field(default_factory=lambda: defaultdict(list))
    instances: list[tuple[Any, RuleDef | None]] = field(default_factory=list)  # a class, or None for any
    focused: set[object] = field(default_factory=lambda: {MAIN})  # modules, with None if any may be
    is_open: bool = False  # the program makes facts that its text does not show

    def add_element(self, element: Element) -> None:
        if not element.relation.keyed:
            self.add_values(element.relation, element.values)
            return
        fact = element.fact
        slots: dict[str | None, Values] = {key: (fact[key],) for key in fact if isinstance(key, str)}
        slots[None] = tuple(fact[key] for key in sorted(key for key in fact if isinstance(key, int)))
        self.sketches[element.relation].append(Sketch(slots))

    def add_values(self, relation: Relation, values: Values) -> None:
        """A CLIPS fact that is given."""
        slots: dict[str | None, Values]
        if relation.slots is None:
            slots = {None: values}
        else:
            pairs = zip(relation.slots, values, strict=True)
            slots = {name: value if name in relation.multislots else (value,) for name, value in pairs}
        self.sketches[relation].append(Sketch(slots))

    def matching(self, relation: Relation, slots: Sequence[Slot]) -> Iterator[Sketch]:
        """The facts that a pattern might match, at once or after a change."""
        changes = self._changes(relation)
        slots = [slot for slot in slots if not any(_offers(relation, each, slot) for each in changes)]
        for sketch in self.sketches[relation]:
            if all(_offers(relation, sketch, slot) or _has_default(relation, sketch, slot) for slot in slots):
                yield sketch

    def contents(self, relation: Relation) -> list[Sketch]:
        return [*self.sketches[relation], *self._changes(relation), defaults(relation)]

    def holds_any(self, symbols: Collection[str]) -> bool:
        slots = (values for made in self.sketches.values() for each in made for values in each.slots.values())
        return any(isinstance(value, str) and value in symbols for values in slots for value in values)

    def _changes(self, relation: Relation) -> list[Sketch]:
        return [*self.changes[relation], *self.changes[None]]


def field_name(relation: Relation, slot: Slot) -> str | None:
    """In Python, `a__b` looks inside the field `a`."""
    return slot.name.split("__")[0] if slot.name and relation.keyed else slot.name


def _has_default(relation: Relation, sketch: Sketch, slot: Slot) -> bool:
    if not isinstance(relation, ClassRelation):
        return False
    if slot.name is None:
        return any(isinstance(key, int) for key in defaults(relation).slots)
    return field_name(relation, slot) not in sketch.slots and _offers(relation, defaults(relation), slot)


def defaults(relation: Relation) -> Sketch:
    """What a Fact class gives the fields that a fact leaves out."""
    fields = relation.declared if isinstance(relation, ClassRelation) else {}
    values = {key: getattr(field, "default", NO_DEFAULT) for key, field in fields.items()}
    return Sketch(
        {
            key: (each if isinstance(each, str | int | float | None) else Unknown.FIELD,)
            for key, each in values.items()
            if each is not NO_DEFAULT
        }
    )


def _offers(relation: Relation, sketch: Sketch, slot: Slot) -> bool:
    name = field_name(relation, slot)
    if slot.is_sequence and (name is None or name.lstrip("_").isdecimal()):  # a sketch does not open tuples
        return True
    if name not in sketch.slots:
        return sketch.is_open
    terms = slot.terms
    if relation.keyed:  # Python's patterns match a prefix, and a multifield is one tuple
        terms = (*(Term(term.constraints) for term in terms), Term(multi=True))
    return name != slot.name or slot.is_sequence or _fits(terms, sketch.slots[name])


def _fits(terms: Sequence[Term], values: Values) -> bool:
    """Compares inwards from both ends, as far as the first run of fields."""
    singles = sum(not term.multi for term in terms)
    runs = sum(value is Unknown.RUN for value in values)
    if (singles > len(values) and not runs) or (singles == len(terms) < len(values) - runs):
        return False
    for way in (1, -1):
        pairs = zip(terms[::way], values[::way], strict=False)
        for term, value in takewhile(lambda pair: not pair[0].multi and pair[1] is not Unknown.RUN, pairs):
            whole, choices = AllOf(term.constraints), value if type(value) is OneOf else [value]
            if value is not Unknown.FIELD and all(meets(each, whole) is False for each in choices):
                return False
    return True


def meets(value: Any, constraint: Constraint) -> bool | None:
    """None if it takes more than the value to tell."""
    match constraint:
        case Literal(literal):
            return bool(value == literal)
        case Negated(inner):
            return None if (met := meets(value, inner)) is None else not met
        case AllOf(parts) | AnyOf(parts):
            deciding = isinstance(constraint, AnyOf)
            results = {meets(value, part) for part in parts}
            return deciding if deciding in results else None if None in results else not deciding
    return None
