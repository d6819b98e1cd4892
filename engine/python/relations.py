"""A Fact class as CLIPS would name and show it."""

from __future__ import annotations

import re
from typing import Any

from ..kernel.elements import Element
from ..model.values import written
from ..values import from_python
from .declaring import KeyedRelation
from .language import Fact
from .stock import experta


def relation_name(fact_class: type) -> str:
    """`CollectVotes` is `collect-votes`, unless the class gives its `relation_name`."""
    return (
        vars(fact_class).get("relation_name")
        or re.sub(
            r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])|(?<=[^_])_", "-", fact_class.__name__
        ).lower()
    )


def multifield(fact_class: type) -> int | None:
    position: int | None = getattr(fact_class, "multifield", None)
    return position


def clips_fields(fact: Any) -> list[tuple[str | None, Any]]:
    return [(slot, from_python(value)) for slot, value in python_fields(fact)]


def python_fields(fact: Any) -> list[tuple[str | None, Any]]:
    """A Fact's contents, in the shape of `Relation.fields`."""
    ordered: list[Any] = []
    slots: list[tuple[str | None, Any]] = []
    for key in sorted(key for key in fact if isinstance(key, int)):
        value = fact[key]
        ordered += value if key == multifield(type(fact)) and isinstance(value, tuple) else [value]
    for key, value in fact.items():
        if not isinstance(key, int) and not fact.is_special(key):
            slots.append((key, value))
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


class ClassRelation(KeyedRelation):
    def __init__(self, fact_class: Any) -> None:
        super().__init__(relation_name(fact_class), fact_class)
        self.is_untyped = fact_class is Fact
        self.declared: dict[Any, Any] = fact_class.__fields__

    def fields(self, element: Element) -> list[tuple[str | None, Any]]:
        return clips_fields(element.fact)

    def write(self, field: object) -> str:
        return field_text(field)
