"""The relation of a Fact class. Its elements' values are plain dicts: those are quicker to read."""

from __future__ import annotations

import re
from collections.abc import Hashable, Iterable
from typing import Any

from ..kernel.elements import Element, Relation
from ..model.values import written
from ..source import Source
from ..values import from_python
from .language import Fact
from .stock import experta

MISSING = object()


def relation_name(fact_class: type) -> str:
    """`CollectVotes` is `collect-votes`."""
    return re.sub(
        r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])|(?<=[^_])_", "-", fact_class.__name__
    ).lower()


def multifield(fact_class: type) -> int | None:
    position: int | None = getattr(fact_class, "multifield", None)
    return position


def clips_fields(fact: Any) -> list[tuple[str | None, Any]]:
    """A Fact's contents as CLIPS values, in the shape of `Relation.fields`."""
    ordered: list[Any] = []
    slots: list[tuple[str | None, Any]] = []
    for key in sorted(key for key in fact if isinstance(key, int)):
        value = from_python(fact[key])
        ordered += value if key == multifield(type(fact)) and isinstance(value, tuple) else [value]
    for key, value in fact.items():
        if not isinstance(key, int) and not fact.is_special(key):
            slots.append((key, from_python(value)))
    return [(None, tuple(ordered)), *slots] if ordered or not slots else slots


def field_text(value: object) -> str:
    """A CLIPS value as it is written. A fact or a dict, which CLIPS has no type for, stays short."""
    if type(value) is tuple:
        return f"({' '.join(map(field_text, value))})"
    if not isinstance(value, dict | experta.utils.frozendict):
        return written(value)
    index = value.get("__factid__")
    if index is not None:
        return f"<Fact-{index}>"
    return repr(value if isinstance(value, experta.Fact) else experta.utils.unfreeze(value))


class ClassRelation(Relation):
    keyed = True

    def __init__(self, fact_class: Any) -> None:
        super().__init__(relation_name(fact_class))
        self.fact_class = fact_class
        self.is_untyped = fact_class is Fact
        self.declared: dict[Any, Any] = fact_class.__fields__
        self.keywords = set(self.declared)  # and those that rules mention
        self.defaulted = [key for key, field in self.declared.items() if _has_default(field)]
        self._certain = {*self.defaulted, *(key for key, field in self.declared.items() if field.mandatory)}

    def key_layout(self, keys: Iterable[Any]) -> tuple[list[Hashable], list[Any]]:
        """Duplicates have in common a label for their keywords, if any, then these keys' values."""
        keys = [key for key in keys if not Fact.is_special(key)]
        positions = sorted(key for key in keys if isinstance(key, int))
        names = sorted((key for key in keys if not isinstance(key, int)), key=str)
        if any("__" in str(name).strip("_") for name in names):
            raise KeyError("a declared fact cannot have a double underscore in a key")
        if positions != list(range(len(positions))):
            raise IndexError(f"a fact's positional fields cannot have gaps, as {positions} do")
        # No user's value equals the label, and it is hashed only once.
        return [frozenset([MISSING, *names])] if names else [], [*positions, *names]

    def key(self, fact: Any) -> Hashable:
        label, keys = self.key_layout(fact)
        return (*label, *(fact[key] for key in keys))

    def fields(self, element: Element) -> list[tuple[str | None, Any]]:
        return clips_fields(element.fact)

    def write(self, field: object) -> str:
        return field_text(field)

    def optional(self, slots: Iterable[str | None]) -> frozenset[str]:
        return frozenset(slot for slot in slots if slot is not None and slot not in self._certain)

    def emit_slot(self, source: Source, values: str, slot: str | None) -> str:
        if slot is None:
            return values
        if _is_path(slot):
            return f"{source.ref(_dig)}({values}, {source.ref(_path(slot))})"
        return f"{values}[{source.ref(slot)}]"

    def emit_has(self, source: Source, values: str, slot: str) -> str:
        if _is_path(slot):
            return f"{self.emit_slot(source, values, slot)} is not {source.ref(MISSING)}"
        return f"{source.ref(slot)} in {values}"

    def emit_length(self, slot: str, least: int, exact: bool) -> str:
        """A pattern matches any fact that starts with its fields."""
        needed = {least - 1, max((n for n in range(least) if n not in self.defaulted), default=least - 1)}
        return " and ".join(f"{position} in {slot}" for position in sorted(needed))

    def emit_address(self, source: Source, element: str) -> str:
        return f"{element}.fact"


def _has_default(field: Any) -> bool:
    return getattr(field, "default", experta.Field.NODEFAULT) is not experta.Field.NODEFAULT


def _is_path(slot: str) -> bool:
    return "__" in slot.strip("_")


def _path(slot: str) -> tuple[Any, ...]:
    return tuple(int(part) if part.isdecimal() else part for part in slot.split("__"))


def _dig(value: Any, path: tuple[Any, ...]) -> Any:
    """`a__0__b` is `fact["a"][0]["b"]`."""
    try:
        for key in path:
            value = value[key]
    except (IndexError, KeyError, TypeError):
        return MISSING
    return value
