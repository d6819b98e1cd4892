"""Sorts a pattern's fields into slots, and opens its sequences."""

from __future__ import annotations

from typing import Any, NamedTuple

from ..kernel.elements import Relation
from ..model.errors import LoadError
from .language import END, MANY, SEQ
from .relations import multifield
from .stock import experta
from .views import slot_named

_BOTH = experta.fieldconstraint.ANDFC
Item = tuple[Any, bool]  # a constraint as it was written, and whether it is on a run of fields


class Shape(NamedTuple):
    slot: str | None  # None for the positional fields
    items: list[Item]
    is_sequence: bool = False  # the items cover it all


def shapes_of(pattern: Any, relation: Relation) -> list[Shape]:
    fields = [pattern[key] for key in sorted(key for key in pattern if isinstance(key, int))]
    if fields and relation.slots is not None:
        raise LoadError(f"{relation.name} is a template: give its slots by name")
    shapes = _positional(fields, type(pattern), relation) if fields else []
    if not fields and not relation.keyed and relation.slots is None:
        shapes.append(Shape(None, [(experta.W(), True)]))
    for key, value in pattern.items():
        if not isinstance(key, int) and key != "__bind__":
            name = key if relation.keyed else slot_named(relation, key)
            whole, sequences = _parted(value)
            if whole is not None or not sequences:
                shapes.append(Shape(name, [(whole, name in relation.multislots)]))
            if sequences and not relation.keyed and name not in relation.multislots:
                raise LoadError(f"SEQ cannot match {name}, which is no multislot of {relation.name}")
            shapes += [Shape(name, _items(sequence), True) for sequence in sequences]
    return shapes


def _positional(fields: list[Any], fact_class: type, relation: Relation) -> list[Shape]:
    """Without END or a run, a pattern matches any fact that starts with its fields."""
    is_closed, spread = fields[-1] is END, multifield(fact_class)
    items, inner = _items(fields[:-1] if is_closed else fields), []
    first_run = next((at for at, (_, is_run) in enumerate(items) if is_run), len(items))
    if first_run < len(items) and spread is not None:
        raise LoadError(f"{fact_class.__name__} has a multifield: put MANY in a SEQ, as field {spread}")
    is_closed |= first_run < len(items)
    for at in range(first_run if relation.keyed else 0):
        whole, sequences = _parted(items[at][0])
        if sequences and not (at == spread and isinstance(items[at][0], SEQ)):
            items[at] = (experta.W() if whole is None else whole, False)
            inner += [Shape(f"_{at}", _items(sequence), True) for sequence in sequences]
    if spread is not None and spread < len(items):
        value = items[spread][0]
        if isinstance(value, SEQ):
            size = spread + 1 + getattr(fact_class, "fields_after_multifield", 0)
            items += [(experta.W(), False)] * (size - len(items))
            is_closed = True
        items[spread : spread + 1] = _items(value) if isinstance(value, SEQ) else [(value, True)]
    if not (relation.keyed or is_closed or any(is_run for _, is_run in items)):
        items.append((experta.W(), True))
    return [Shape(None, items, is_closed), *inner]


def _items(values: Any) -> list[Item]:
    if any(isinstance(value, MANY) and len(value) > 1 for value in values):
        raise LoadError("MANY takes one constraint; join several with &")
    return [
        ((*value, experta.W())[0], True) if isinstance(value, MANY) else (value, False) for value in values
    ]


def _parted(value: Any) -> tuple[Any, list[SEQ]]:
    """`MATCH.all & SEQ(...)` as what it asks of the whole field, if anything, and its sequences."""
    parts = value if isinstance(value, _BOTH) else [value]
    sequences = [part for part in parts if isinstance(part, SEQ)]
    others = [part for part in parts if not isinstance(part, SEQ)]
    return value if not sequences else _BOTH(*others) if others else None, sequences
