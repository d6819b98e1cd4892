"""When a fact or a rule of ours is the same as one of CLIPS's.

Two CLIPS programs must have the very same values. A Python port is held to what Python can tell apart: `1` is
`1.0`, `a` is `"a"`, and floats may differ by rounding.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Collection, Hashable, Iterable, Sequence
from decimal import Decimal
from math import isclose
from numbers import Integral, Real
from typing import Any

from ...kernel.elements import Element, FactAddress
from ...kernel.memory import WorkingMemory
from ...model.values import number
from ...printing.conditions import name_of
from ...python.spelling import counterpart
from ...python.stock import experta
from ...values import from_python
from .records import Address, Record, comparable, from_tokens
from .trace import ClipsSide

ROUNDING = 1e-12  # relative
INITIAL_FACT = "initial-fact"


class Likeness:
    def __init__(self, clips: ClipsSide, is_port: bool, same_files: bool) -> None:
        self.clips = clips
        self.is_port = is_port
        self.same_files = same_files
        self._names: dict[Hashable, str] = {}

    def rule(self, name: str) -> str:
        return self._counterpart("rule", name, self.clips.rules)

    def _counterpart(self, scope: Hashable, name: str, known: Collection[str]) -> str:
        key = (scope, name, len(known))
        if key not in self._names:
            self._names[key] = counterpart(name, known)
        return self._names[key]

    def counts(self, record: Record) -> bool:
        return record.relation != INITIAL_FACT and (
            self.same_files or record.relation in self.clips.templates
        )

    def mention(self, records: Iterable[Record]) -> None:
        """A relation may first appear while the program runs."""
        for relation, slots in records:
            if relation not in self.clips.templates:
                self.clips.templates[relation] = dict.fromkeys(name for name, _ in slots if name) or None

    def record(self, element: Element, memory: WorkingMemory | None) -> Record:
        """In the names and the shape that CLIPS has for it. Without `memory`, addresses are not followed."""
        if element.relation.keyed:
            return self._python_record(element.fact, memory)
        slots = {name: self._fields(value, memory) for name, value in element.relation.fields(element)}
        return self._shaped(element.relation.name, slots)

    def _python_record(self, fact: Any, memory: WorkingMemory | None) -> Record:
        keys = [key for key in fact if not fact.is_special(key)]
        declared = [key for key, field in fact.__fields__.items() if key in keys or _has_default(field)]
        positions = [fact[key] for key in sorted({key for key in (*declared, *keys) if isinstance(key, int)})]
        named = {key: fact[key] for key in (*declared, *keys) if isinstance(key, str)}
        relation = self._relation(name_of(fact.__class__))
        if relation == "fact" and relation not in self.clips.templates:
            # The bare Fact class: Fact("light", "red") and Fact(light="red") are both (light red).
            if positions and isinstance(positions[0], str):
                relation = self._relation(positions.pop(0))
            elif len(named) == 1 and not positions:
                name, value = named.popitem()
                relation, positions = self._relation(name), [value]
        template = self.clips.templates.get(relation, {})
        if template is None:
            return self._shaped(relation, {None: self._fields((*positions, *named.values()), memory)})
        unnamed = dict(zip(template, positions, strict=False))
        if len(unnamed) < len(positions) or unnamed.keys() & named.keys():
            unnamed = {None: tuple(positions)}  # type: ignore[dict-item]
        slots = {name: self._fields(value, memory) for name, value in (unnamed | named).items()}
        return self._shaped(relation, slots)  # type: ignore[arg-type]

    def _relation(self, name: str) -> str:
        return self._counterpart("relation", name, self.clips.templates)

    def _shaped(self, name: str, slots: dict[str | None, tuple[Any, ...]]) -> Record:
        """A slot that a port leaves out holds its default."""
        relation = self._relation(name)
        if (template := self.clips.templates.get(relation)) and [*template] != [*slots]:
            given = {slot and self._counterpart(relation, slot, template): v for slot, v in slots.items()}
            left_out = [
                (slot, tokens)
                for slot, tokens in template.items()
                if slot not in given and tokens is not None
            ]
            given |= from_tokens(relation, left_out, lambda _: None).slots
            if len(given) >= len(slots):
                slots = {slot: given[slot] for slot in (*template, *given) if slot in given}
        return Record(relation, tuple([(slot, fields) for slot, fields in slots.items() if slot or fields]))

    def _fields(self, value: Any, memory: WorkingMemory | None) -> tuple[Any, ...]:
        if type(value) is int or (type(value) is str and not self.is_port):  # the commonest
            return (value,)
        if isinstance(value, tuple | list):
            return tuple(field for each in value for field in self._fields(each, memory))
        if isinstance(value, FactAddress):
            target = memory and memory.current(value.element)
            return (Address(value.element.index, self.record(target, None) if target else None),)
        if isinstance(value, experta.Fact):
            return (Address(None, self._python_record(value, None) if memory else None),)
        if self.is_port and isinstance(value, Real | Decimal) and not isinstance(value, bool):
            value = int(value) if isinstance(value, Integral) else number(float(value))
        if isinstance(value, float):
            return (comparable(value),)
        return (from_python(value) if self.is_port else value,)

    def same(self, ours: Record, theirs: Record, exact: bool = False) -> bool:
        """`exact` is for final facts: the floats in CLIPS's trace have only 15 digits."""
        return (
            ours.relation == theirs.relation
            and [(name, len(fields)) for name, fields in ours.slots] == [(n, len(f)) for n, f in theirs.slots]
            and all(
                self._same_field(our, their, exact)
                for (_, our_fields), (_, their_fields) in zip(ours.slots, theirs.slots, strict=True)
                for our, their in zip(our_fields, their_fields, strict=True)
            )
        )

    def _same_field(self, ours: Any, theirs: Any, exact: bool) -> bool:
        if isinstance(ours, Address) and isinstance(theirs, Address):
            if ours.target and theirs.target:
                return self.same(ours.target, theirs.target)
            return self.is_port or ours.target == theirs.target
        if isinstance(ours, float) and isinstance(theirs, float) and not self.is_port:
            return ours == theirs if exact else f"{ours:.15g}" == f"{theirs:.15g}"
        if self.is_port and isinstance(ours, int | float) and isinstance(theirs, int | float):
            whole = isinstance(ours, int) and isinstance(theirs, int)
            return ours == theirs if whole else isclose(ours, theirs, rel_tol=ROUNDING)
        return bool(self._key_of(ours) == self._key_of(theirs))

    def key(self, record: Record, digits: int = 11) -> Hashable:
        """Equal for records that are the same, unless rounding a float to `digits` parts them."""
        return record.relation, *(
            (name, *(self._key_of(f, digits) for f in fields)) for name, fields in record.slots
        )

    def _key_of(self, field: Any, digits: int = 11) -> Hashable:
        if isinstance(field, Address):
            return Address
        if isinstance(field, float) or (self.is_port and isinstance(field, int)):
            return float, f"{field + 0:.{digits}g}" if digits and abs(field) < 1e300 else ""
        return (str, str(field)) if self.is_port and not isinstance(field, int) else field

    def unmatched(
        self, ours: Sequence[Record], theirs: Sequence[Record]
    ) -> tuple[list[Record], list[Record]]:
        """The facts of each side that the other lacks."""
        if ours == theirs:
            return [], []
        our_counts, their_counts = Counter(ours), Counter(theirs)
        ours, theirs = [*(our_counts - their_counts).elements()], [*(their_counts - our_counts).elements()]
        for digits in (11, 7):  # two roundings, since near floats can fall on both sides of one
            candidates: dict[Hashable, list[Record]] = defaultdict(list)
            for record in theirs:
                candidates[self.key(record, digits)].append(record)
            ours = [record for record in ours if not self._take(record, candidates[self.key(record, digits)])]
            theirs = [record for records in candidates.values() for record in records]
        return ours, theirs

    def _take(self, record: Record, candidates: list[Record]) -> bool:
        found = next((each for each in candidates if self.same(record, each, exact=True)), None)
        if found:
            candidates.remove(found)
        return bool(found)


def _has_default(field: Any) -> bool:
    return getattr(field, "default", experta.Field.NODEFAULT) is not experta.Field.NODEFAULT
