"""Gives a fact the names and the shape that another program has for it."""

from __future__ import annotations

from collections.abc import Iterable
from functools import cache
from typing import Any

from ...python.spelling import counterpart
from .records import Fields, PythonRecord, Record, Template

BARE = "fact"  # the relation of the Fact class itself

# A relation, and for each of its slots: its name, where a record holds its fields, and its default.
_Layout = tuple[str, list[tuple[str | None, list[int], Fields]]]


class Shapes:
    def __init__(self, templates: dict[str, Template]) -> None:
        """`templates` may grow. One without slots takes any."""
        self.templates = templates
        self._layout_among = cache(lambda _templates, *key: self._layout(*key))

    def mention(self, records: Iterable[Record]) -> None:
        """A relation may first appear while the program runs."""
        for relation, slots in records:
            if relation not in self.templates:
                self.templates[relation] = dict.fromkeys(name for name, _ in slots if name) or None

    def relation(self, name: str) -> str:
        return counterpart(name, self.templates)

    def shaped(self, record: Record) -> Record:
        is_python = type(record) is PythonRecord
        if is_python and record.relation == BARE and BARE not in self.templates:
            record = _named(record)
        given = record.slots
        keys = tuple([key for key, _ in given])
        layout = self._layout_among(len(self.templates), record.relation, keys, is_python)
        if layout is None:
            return record
        slots = []
        for slot, places, fields in layout[1]:
            for place in places:
                fields += given[place][1]
            if slot or fields:
                slots.append((slot, fields))
        return Record(layout[0], tuple(slots))

    def _layout(self, name: str, keys: tuple[Any, ...], is_python: bool) -> _Layout | None:
        """None if the record is right as it is. A slot that it leaves out holds its default."""
        relation = self.relation(name)
        template = self.templates.get(relation, {})
        places = {key: [place] for place, key in enumerate(keys)}
        if is_python:
            places = _python_places(places, template)
        elif relation == name and (not template or (*template,) == keys):
            return None
        template = template or {}
        spelt = {slot and counterpart(slot, template): found for slot, found in places.items()}
        places = spelt if len(spelt) == len(places) else places
        slots = [slot for slot, default in template.items() if slot in places or default is not None]
        others = sorted(places.keys() - template.keys(), key=lambda slot: slot or "")
        return relation, [
            (slot, places[slot], ()) if slot in places else (slot, [], template[slot] or ())
            for slot in (*slots, *others)
        ]


def _named(record: Record) -> Record:
    """`Fact("light", "red")` and `Fact(light="red")` are both `(light red)`."""
    slots = dict(record.slots)
    first = slots.pop(0, ())
    if len(first) == 1 and type(first[0]) is str:
        return PythonRecord(first[0], tuple(slots.items()))
    match record.slots:
        case [(str(keyword), fields)]:
            return PythonRecord(keyword, ((0, fields),))
    return record


def _python_places(places: dict[Any, list[int]], template: Template) -> dict[Any, list[int]]:
    """A Fact's positional fields fill a template's slots in order, and its keywords an ordered fact."""
    positions = [places[key] for key in sorted(key for key in places if isinstance(key, int))]
    named = {key: found for key, found in places.items() if isinstance(key, str)}
    if template is None:
        return {None: [place for (place,) in (*positions, *named.values())]}
    unnamed = dict(zip(template, positions, strict=False))
    if len(unnamed) < len(positions) or unnamed.keys() & named.keys():
        return {None: [place for (place,) in positions], **named}
    return unnamed | named
