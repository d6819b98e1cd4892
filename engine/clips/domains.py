"""What a rule's field or variable can hold, worked out from its slots, so that a misuse gets a warning."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cache
from math import inf
from typing import Any

from ..model.values import written
from .constraints import PYTHON_TYPES, TYPE_NAMES, Constraints
from .kinds import CONSTANT_TYPES, Types

_NUMBERS = ("INTEGER", "FLOAT")


@dataclass(frozen=True)
class Domain:
    """Any value of the `types`, if a number then from `low` to `high`; and besides, each of the `values`."""

    types: frozenset[str] = frozenset(PYTHON_TYPES)
    values: frozenset[Any] = frozenset()
    low: float = -inf
    high: float = inf

    def __bool__(self) -> bool:
        return bool(self.types or self.values)

    def __contains__(self, value: Any) -> bool:
        name = TYPE_NAMES[type(value)]
        in_range = name not in _NUMBERS or self.low <= +value <= self.high
        return value in self.values or (name in self.types and in_range)

    def __and__(self, other: Domain) -> Domain:
        if self is EVERYTHING or other is EVERYTHING:
            return other if self is EVERYTHING else self
        low, high = max(self.low, other.low), min(self.high, other.high)
        types = (self.types & other.types).difference(_NUMBERS if low > high else ())
        values = frozenset([each for each in self.values | other.values if each in self and each in other])
        return Domain(types, values, low, high)

    def __str__(self) -> str:
        ends = (("from", self.low), ("up to", self.high))
        span = "".join(f" {word} {written(end)}" for word, end in ends if abs(end) < inf)
        types = [f"any {name}{span * (name in _NUMBERS)}" for name in PYTHON_TYPES if name in self.types]
        return " or ".join([*sorted(map(written, self.values)), *types])


EVERYTHING = Domain()


def of_slot(limits: Constraints) -> Domain:
    if not limits.attributes:
        return EVERYTHING
    low, high = limits.range
    is_listed = limits.restricted >= {TYPE_NAMES[each] for each in CONSTANT_TYPES}
    return Domain(
        frozenset() if is_listed else (limits.types or EVERYTHING.types) - limits.restricted,
        frozenset([value for value in limits.allowed if not limits.fault(value)]),
        -inf if low is None else +low,
        inf if high is None else +high,
    )


@cache
def of_types(types: Types) -> Domain:
    return Domain(frozenset([TYPE_NAMES[each] for each in types if each in TYPE_NAMES]))


def of_value(value: object) -> Domain:
    return Domain(frozenset(), frozenset((value,)))


def union(domains: list[Domain]) -> Domain:
    """It may hold more than they do: a gap between their ranges is filled."""
    types = frozenset([kind for each in domains for kind in each.types])
    values = frozenset([value for each in domains for value in each.values])
    return Domain(types, values, min([each.low for each in domains]), max([each.high for each in domains]))
