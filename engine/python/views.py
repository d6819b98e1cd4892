"""Crossing between Python Facts and CLIPS's facts, in both directions."""

from __future__ import annotations

from collections.abc import Callable, Collection, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from ..kernel.elements import Element, FactAddress, Relation
from ..model.errors import DefruleError
from ..model.values import Text
from ..network.checks import Spread
from ..values import String, Symbol, from_python, to_python
from .language import class_for
from .relations import multifield, python_fields
from .spelling import counterpart
from .stock import experta

if TYPE_CHECKING:
    from ..network.runtime import Runtime

Fields = Sequence[tuple[str | None, Any]]


def fact_from_fields(fact_class: Any, fields: Fields, keywords: Collection[Any] = ()) -> Any:
    """The inverse of `clips_fields`. A slot may be CLIPS's spelling of one of the known `keywords`."""
    ordered = [to_python(field) for slot, value in fields if slot is None for field in value]
    given = [(slot, value) for slot, value in fields if slot is not None]
    slots = {}
    for key, (_, value) in zip(slot_keys([slot for slot, _ in given], keywords), given, strict=True):
        if key in slots:
            raise DefruleError(f"the slot {key} is given twice")
        slots[key] = slot_reader(fact_class, key)(value)
    return new_fact(fact_class, ordered, slots)


def keywords_of(runtime: Runtime, fact_class: Any) -> set[Any]:
    """The keys that a class declares, and those that the engine's rules mention."""
    relation = runtime.relation(fact_class)
    read = (key.key if type(key) is Spread else key for key in runtime.network.columns(relation))
    return {*fact_class.__fields__, *read} if relation.keyed else set()


def slot_keys(slots: Collection[str], keywords: Collection[Any]) -> list[str]:
    unclaimed = [*filter(_is_text, {*keywords}.difference(slots))]
    return [slot if slot in keywords or not unclaimed else counterpart(slot, unclaimed) for slot in slots]


def slot_reader(fact_class: Any, key: str) -> Callable[[Any], Any]:
    """CLIPS writes a sequence of one like a single value: its Field tells."""
    if isinstance(field := fact_class.__fields__.get(key), experta.Field):
        schema = field.validator._schema
        kind: Any = schema if isinstance(schema, type) else type(schema)
        if kind in (tuple, list):
            return lambda value: kind(to_python(value if type(value) is tuple else (value,)))
    return to_python


def _is_text(keyword: object) -> bool:
    return isinstance(keyword, str)


def new_fact(fact_class: Any, ordered: Sequence[Any], slots: Mapping[str, Any]) -> Any:
    if (ordered or not slots) and (position := multifield(fact_class)) is not None:
        ordered = _with_multifield(fact_class, position, ordered)
    try:
        return fact_class(*ordered, **slots)
    except TypeError as error:  # the class has a constructor of its own
        raise DefruleError(str(error)) from error


def _with_multifield(fact_class: Any, position: int, values: Sequence[Any]) -> list[Any]:
    after = getattr(fact_class, "fields_after_multifield", 0)
    if len(values) < position + after:
        raise DefruleError(f"{fact_class.__name__} needs at least {position + after} fields")
    end = len(values) - after
    return [*values[:position], tuple(values[position:end]), *values[end:]]


def fact_view(runtime: Runtime, element: Element) -> Any:
    """A CLIPS fact as an instance of the Fact class that shares its relation, or of one made for it."""
    relation = element.relation
    classes = (key for key, known in runtime.relations.items() if known is relation and isinstance(key, type))
    fields = relation.fields(element)
    fact = fact_from_fields(next(classes, None) or class_for(relation.name), fields)
    fact.__factid__, fact._clips_fields = element.index, fields
    return fact


def python_value(runtime: Runtime, value: Any) -> Any:
    return runtime.fact(value.element) if isinstance(value, FactAddress) else to_python(value)


def slot_named(relation: Relation, keyword: str) -> str:
    """A keyword cannot hold a hyphen, so `_` stands for one."""
    for slot in relation.slots or ():
        if keyword in (slot, slot.replace("-", "_")):
            return slot
    raise DefruleError(f"{relation.name} has no slot {keyword}")


def clips_value(engine: Any, relation: Relation, where: str | int, value: Any, before: Any = ()) -> Any:
    """A Python value for a slot or a position of a CLIPS relation. It may be among those there `before`."""
    if isinstance(value, tuple | list):
        kept = {str(old): (old,) for old in before}
        return tuple(
            clips_value(engine, relation, where, item, (*before[at : at + 1], *kept.get(str(item), ())))
            for at, item in enumerate(value)
        )
    if not isinstance(value, str) or isinstance(value, Text | Symbol):
        return from_python(value)
    text = str.__str__(value)  # an enumeration's `str` would give its member's name
    for old in before:
        if isinstance(old, str) and str(old) == text and to_python(old) == text:
            return old
    return String(text) if engine._is_string(relation, where, text) else text


def clips_values(engine: Any, relation: Relation, fact: Any) -> tuple[Any, ...]:
    """A Python Fact's values for the CLIPS relation that its class shares."""
    fields, before = dict(python_fields(fact)), dict(getattr(fact, "_clips_fields", None) or ())
    ordered: tuple[Any, ...] = fields.pop(None, ())
    given = {slot_named(relation, str(keyword)): value for keyword, value in fields.items()}
    if relation.slots is None:
        old = before.get(None, ())
        return tuple(
            clips_value(engine, relation, at, value, old[at : at + 1] if len(old) == len(ordered) else old)
            for at, value in enumerate(ordered)
        )
    if ordered:
        raise DefruleError(f"{relation.name} is a template: give its slots by name")
    for slot, value in given.items():
        old = before.get(slot, ())
        given[slot] = clips_value(engine, relation, slot, value, old if type(old) is tuple else (old,))
    return relation.fill(engine, given)  # type: ignore[attr-defined,no-any-return]
