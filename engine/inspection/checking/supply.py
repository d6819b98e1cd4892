"""Every fact that a program could come to hold, as far as its text tells."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from enum import Enum
from itertools import takewhile
from typing import Any

from ...kernel.elements import Relation
from ...model.errors import Position
from ...model.rules import MAIN, AllOf, AnyOf, Constraint, Literal, Negated, RuleDef, Slot, Term
from ...python.relations import ClassRelation


class Unknown(Enum):
    FIELD = "one field"
    RUN = "any number of fields"


Values = tuple[Any, ...]
ANYTHING: Values = (Unknown.RUN,)


@dataclass(frozen=True, slots=True)
class Sketch:
    """What is known of a fact. Ordered fields are under None."""

    slots: dict[str | None, Values]
    is_open: bool = False  # it may have other slots too
    rule: RuleDef | None = None  # the one that must fire first
    position: Position | None = None


@dataclass
class Supply:
    sketches: defaultdict[Relation, list[Sketch]] = field(default_factory=lambda: defaultdict(list))
    # What `modify` and `duplicate` may put in a fact. Under None, in a fact of any relation.
    changes: defaultdict[Relation | None, list[Sketch]] = field(default_factory=lambda: defaultdict(list))
    focused: set[str] | None = field(default_factory=lambda: {MAIN})  # None if any module may be
    is_open: bool = False  # the program makes facts that its text does not show

    def add_values(self, relation: Relation, values: Any) -> None:
        """A fact that is given, by its element's values."""
        slots: dict[str | None, Values]
        if relation.keyed:
            slots = {key: (value,) for key, value in values.items() if isinstance(key, str)}
            slots[None] = tuple(values[key] for key in sorted(key for key in values if isinstance(key, int)))
        elif relation.slots is None:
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
        return [*self.sketches[relation], *self._changes(relation)]

    def _changes(self, relation: Relation) -> list[Sketch]:
        return [*self.changes[relation], *self.changes[None]]


def field_name(relation: Relation, slot: Slot) -> str | None:
    """In Python, `a__b` looks inside the field `a`."""
    return slot.name.split("__")[0] if slot.name and relation.keyed else slot.name


def _has_default(relation: Relation, sketch: Sketch, slot: Slot) -> bool:
    if not isinstance(relation, ClassRelation):
        return False
    if slot.name is None:
        return any(isinstance(key, int) for key in relation.defaulted)
    return (name := field_name(relation, slot)) in relation.defaulted and name not in sketch.slots


def _offers(relation: Relation, sketch: Sketch, slot: Slot) -> bool:
    name = field_name(relation, slot)
    if name not in sketch.slots:
        return sketch.is_open
    terms = slot.terms
    if relation.keyed:  # Python's patterns match a prefix, and a multifield is one tuple
        terms = (*(Term(term.constraints) for term in terms), Term(multi=True))
    return name != slot.name or _fits(terms, sketch.slots[name])


def _fits(terms: Sequence[Term], values: Values) -> bool:
    """Compares inwards from both ends, as far as the first run of fields."""
    singles = sum(not term.multi for term in terms)
    runs = sum(value is Unknown.RUN for value in values)
    if (singles > len(values) and not runs) or (singles == len(terms) < len(values) - runs):
        return False
    for way in (1, -1):
        pairs = zip(terms[::way], values[::way], strict=False)
        for term, value in takewhile(lambda pair: not pair[0].multi and pair[1] is not Unknown.RUN, pairs):
            if value is not Unknown.FIELD and meets(value, AllOf(term.constraints)) is False:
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
