"""Takes facts of constants straight from their text, several times faster than by way of forms.

The first fact of each name, and any that is in the least unusual, goes through the parser. So this adds no
rules of its own, and reports no errors.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import Any, Generic, NamedTuple, TypeVar

from defrule.clips.reader import FactRun, Form, Memo, constant, words
from defrule.errors import DefruleError

T = TypeVar("T")


class Recipe(NamedTuple):
    """How to make the facts of one name. Each step raises for whatever it is not sure of."""

    field: Callable[[Any], Any]  # what a CLIPS value becomes in an ordered fact
    from_fields: Callable[[tuple[Any, ...]], Any]
    slot: Callable[[str, tuple[Any, ...]], tuple[Any, Any]]  # a key and a value, given a name and fields
    from_slots: Callable[[dict[Any, Any]], Any]


def fact_items(form: Form, start: int) -> Iterator[Form | FactRun]:
    for index in range(start, len(form)):
        yield form[index] if type(form[index]) is FactRun else form.form(index, "a fact in brackets")


class BulkReader(Generic[T]):
    def __init__(self, parse: Callable[[Form], T], recipe_like: Callable[[T], Recipe | None]) -> None:
        self._parse = parse
        self._recipe_like = recipe_like
        self._ordered: dict[str, Any] = {}
        self._slotted: dict[str, Any] = {}

    def facts(self, item: Form | FactRun) -> list[T]:
        if isinstance(item, Form):
            return [self._parse(item)]
        facts, ordered, slotted = [], self._ordered, self._slotted
        for index, text in enumerate(item.insides()):
            try:
                if "(" in text:
                    name, *pieces = text.split("(")
                    slot, make = slotted[name.strip()]
                    slots = dict(map(slot, pieces))
                    fact = make(slots) if len(slots) == len(pieces) else None
                else:
                    name, *tokens = words(text)
                    field, make = ordered[name]
                    fact = make(tuple(map(field, tokens)))
            except (LookupError, ValueError, DefruleError):
                fact = None
            facts.append(self._learn(item.form(index)) if fact is None else fact)
        return facts

    def _learn(self, form: Form) -> T:
        fact = self._parse(form)
        if form[0] not in self._ordered and (recipe := self._recipe_like(fact)):
            fields = Memo(lambda token: recipe.field(constant(token)))
            self._ordered[form[0]] = fields.__getitem__, recipe.from_fields
            self._slotted[form[0]] = Memo(_slot_reader(recipe)).__getitem__, recipe.from_slots
        return fact


def _slot_reader(recipe: Recipe) -> Callable[[str], tuple[Any, Any]]:
    names = Memo(constant)

    def read(piece: str) -> tuple[Any, Any]:
        """`piece` runs from after a slot's opening bracket to the next slot's."""
        inside, after = piece.split(")")
        name, *fields = words(inside)
        if after.strip() or type(names[name]) is not str:
            raise ValueError(piece)
        return recipe.slot(names[name], tuple(map(constant, fields)))

    return read
