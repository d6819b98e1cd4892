"""When a fact of one program is the same as one of another.

Two CLIPS programs must have the very same values. A Python port is held to what Python can tell apart: `1` is
`1.0`, `a` is `"a"`, and floats may differ by rounding.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable
from itertools import zip_longest
from math import isclose
from typing import Any

from .records import Address, Record, Template
from .shapes import Shapes

ROUNDING = 1e-12  # relative
INITIAL_FACT = "initial-fact"


class Equivalence(Shapes):
    """It takes records that have been shaped."""

    def __init__(self, templates: dict[str, Template], is_port: bool) -> None:
        super().__init__(templates)
        self.is_port = is_port

    def same(self, ours: Record, theirs: Record, exact: bool = False) -> bool:
        """`exact` is for final facts: the floats in CLIPS's trace have only 15 digits."""
        if ours.relation != theirs.relation or len(ours.slots) != len(theirs.slots):
            return False
        for our, their in zip(ours.slots, theirs.slots, strict=True):
            if our != their and not (
                our[0] == their[0]
                and len(our[1]) == len(their[1])
                and all(map(self._same_field, our[1], their[1], [exact] * len(our[1])))
            ):
                return False
        return True

    def _same_field(self, ours: Any, theirs: Any, exact: bool) -> bool:
        if self.is_port and isinstance(ours, int | float) and isinstance(theirs, int | float):
            whole = isinstance(ours, int) and isinstance(theirs, int)
            return ours == theirs if whole else isclose(ours, theirs, rel_tol=ROUNDING)
        if isinstance(ours, float) and isinstance(theirs, float):
            return ours == theirs if exact else f"{ours:.15g}" == f"{theirs:.15g}"
        if isinstance(ours, Address) and isinstance(theirs, Address):
            if ours.target and theirs.target:
                return self.same(self.shaped(ours.target), self.shaped(theirs.target))
            return self.is_port or ours.target == theirs.target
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
        self, ours: Iterable[Record], theirs: Iterable[Record]
    ) -> tuple[list[Record], list[Record]]:
        """The facts of each side that the other lacks. Most stand in the same place, and need not be kept."""
        pairs = [pair for pair in zip_longest(ours, theirs) if pair[0] != pair[1]]
        our_counts, their_counts = (Counter(pair[side] for pair in pairs if pair[side]) for side in (0, 1))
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
