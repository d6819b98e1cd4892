"""A fact's contents in one form, whichever side it comes from."""

from __future__ import annotations

from dataclasses import dataclass
from decimal import Decimal
from math import isfinite
from numbers import Integral, Real
from typing import Any, NamedTuple

from ...clips.constraints import DUMMY_INSTANCE
from ...clips.notation import literal
from ...kernel.elements import Element, FactAddress
from ...kernel.instances import Instance
from ...kernel.memory import WorkingMemory
from ...model.values import String, number, written
from ...printing.conditions import name_of
from ...python.stock import experta
from ...values import from_python

Fields = tuple[Any, ...]
Slots = tuple[tuple[Any, Fields], ...]  # by name; ordered fields are under None
Template = dict[str, Fields | None] | None  # each slot's default, where it is known; None for ordered facts

AN_INSTANCE = "<Instance>"  # any instance address: CLIPS cannot name one that has been deleted
_PLAIN = {int, str, String}


@dataclass(frozen=True)
class Address:
    """A field that refers to a fact. `target` is None if that fact has gone."""

    index: int | None
    target: Record | None

    def __str__(self) -> str:
        return f"<Fact-{self.index}>" if self.index is not None else str(self.target)


class Record(NamedTuple):
    relation: str
    slots: Slots

    def __str__(self) -> str:
        words = [self.relation]
        for name, fields in self.slots:
            texts = list(map(literal, fields))
            words += [f"({' '.join([name, *texts])})"] if isinstance(name, str) else texts
        return f"({' '.join(words)})"


class PythonRecord(Record):
    """A Fact, under its own keywords and positions. `Shapes.shaped` gives it CLIPS's."""

    __slots__ = ()


def record_of(element: Element, memory: WorkingMemory | None) -> Record:
    """Without `memory`, addresses are not followed."""
    relation = element.relation
    if relation.keyed:
        return python_record(element.fact, memory)
    slots = [
        (slot, (value,) if type(value) in _PLAIN else _fields(value, memory))
        for slot, value in relation.fields(element)
        if slot or value
    ]
    return Record(
        f"{element.label} of {relation.name}" if relation.has_instances else relation.name, tuple(slots)
    )


def python_record(fact: Any, memory: WorkingMemory | None) -> Record:
    declared = [key for key, field in fact.__fields__.items() if key in fact or _has_default(field)]
    keys = dict.fromkeys([*declared, *fact])
    slots = [(key, _python_fields(fact[key], memory)) for key in keys if not fact.is_special(key)]
    return PythonRecord(name_of(fact.__class__), tuple(slots))


def _has_default(field: Any) -> bool:
    return getattr(field, "default", experta.Field.NODEFAULT) is not experta.Field.NODEFAULT


def _fields(value: Any, memory: WorkingMemory | None) -> Fields:
    if isinstance(value, float):
        return (comparable(value),)
    if type(value) is tuple:
        is_plain = _PLAIN.issuperset(map(type, value))
        return value if is_plain else tuple([field for each in value for field in _fields(each, memory)])
    if isinstance(value, FactAddress):
        target = memory and memory.current(value.element)
        return (Address(value.element.index, record_of(target, None) if target else None),)
    return (AN_INSTANCE if type(value) is Instance or value is DUMMY_INSTANCE else value,)


def _python_fields(value: Any, memory: WorkingMemory | None) -> Fields:
    if type(value) is int:
        return (value,)
    if isinstance(value, str | bool):
        return (from_python(value),)
    if isinstance(value, float):
        return (comparable(number(float(value))),)
    if isinstance(value, tuple | list):
        return tuple([field for each in value for field in _python_fields(each, memory)])
    if isinstance(value, experta.Fact):
        return (Address(None, python_record(value, None) if memory else None),)
    if isinstance(value, Real | Decimal):
        return _python_fields(int(value) if isinstance(value, Integral) else float(value), memory)
    return _fields(from_python(value), memory)


def comparable(number: float) -> object:
    """CLIPS writes infinity and NaN as symbols, and NaN would not equal itself."""
    return number if isfinite(number) else written(number).lstrip("-" * (number != number))
