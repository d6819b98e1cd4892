"""Crossing between Python Facts and CLIPS's facts, in both directions."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from functools import cache
from typing import TYPE_CHECKING, Any

from defrule.elements import Element, FactAddress, Relation
from defrule.errors import DefruleError
from defrule.python.language import Fact
from defrule.python.relations import clips_fields, multifield
from defrule.values import to_python

if TYPE_CHECKING:
    from defrule.runtime import Runtime

Fields = Sequence[tuple[str | None, Any]]


def fact_from_fields(fact_class: Any, fields: Fields, keywords: Collection[Any] = ()) -> Any:
    """The inverse of `clips_fields`. A slot may have `-` for the `_` in one of the known `keywords`."""
    ordered: list[Any] = []
    slots = {}
    for slot, value in fields:
        if slot is None:
            ordered += map(to_python, value)
            continue
        if "-" in slot and slot not in keywords and slot.replace("-", "_") in keywords:
            slot = slot.replace("-", "_")
        if slot in slots:
            raise DefruleError(f"the slot {slot} is given twice")
        slots[slot] = to_python(value)
    if ordered or not slots:
        _gather_multifield(fact_class, ordered)
    try:
        return fact_class(*ordered, **slots)
    except TypeError as error:  # the class has a constructor of its own
        raise DefruleError(str(error)) from error


def _gather_multifield(fact_class: Any, values: list[Any]) -> None:
    if (position := multifield(fact_class)) is not None:
        after = getattr(fact_class, "fields_after_multifield", 0)
        if len(values) < position + after:
            raise DefruleError(f"{fact_class.__name__} needs at least {position + after} fields")
        values[position : len(values) - after] = [tuple(values[position : len(values) - after])]


def fact_view(runtime: Runtime, element: Element) -> Any:
    """A CLIPS fact as an instance of the Fact class that shares its relation, or of one made for it."""
    relation = element.relation
    classes = (key for key, known in runtime.relations.items() if known is relation and isinstance(key, type))
    fact = fact_from_fields(next(classes, None) or _class_named(relation.name), relation.fields(element))
    fact.__factid__ = element.index
    return fact


@cache
def _class_named(name: str) -> type:
    return type(Fact)("".join(map(str.capitalize, name.split("-"))), (Fact,), {"relation_name": name})  # type: ignore[no-any-return,misc]


def python_value(runtime: Runtime, value: Any) -> Any:
    return runtime.fact(value.element) if isinstance(value, FactAddress) else to_python(value)


def slot_named(relation: Relation, keyword: str) -> str:
    """A keyword cannot hold a hyphen, so `_` stands for one."""
    for slot in relation.slots or ():
        if keyword in (slot, slot.replace("-", "_")):
            return slot
    raise DefruleError(f"{relation.name} has no slot {keyword}")


def clips_values(relation: Relation, fact: Any) -> tuple[Any, ...]:
    """A Python Fact's values for the CLIPS relation that its class shares."""
    fields = dict(clips_fields(fact))
    ordered: tuple[Any, ...] = fields.pop(None, ())
    given = {slot_named(relation, str(keyword)): value for keyword, value in fields.items()}
    if relation.slots is None:
        return ordered
    if ordered:
        raise DefruleError(f"{relation.name} is a template: give its slots by name")
    return relation.fill(given)
