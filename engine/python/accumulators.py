"""The conditions that make one value of many matches: `AS.total << SUM(MATCH.p, Line(price=MATCH.p))`."""

from __future__ import annotations

from typing import Any, Self

from ..kernel import accumulators as kernel
from .stock import experta

_elements = experta.conditionalelement


class Accumulation(_elements.OperableCE, _elements.ConditionalElement):  # type: ignore[misc,name-defined]
    """Its first argument is a variable, or a function of variables as in TEST. The rest are conditions."""

    accumulator: tuple[Any, ...]
    takes_operand = True
    needs_match = False
    result: str | None = None

    def __rlshift__(self, name: str) -> Self:
        named: Self = tuple.__new__(type(self), self)
        named.__dict__ = {**self.__dict__, "result": name}
        return named


class COUNT(Accumulation):
    """How many matches its conditions have."""

    accumulator, takes_operand = (kernel.Count,), False


class SUM(Accumulation):
    """0 for no matches. Floats are added exactly, and then rounded."""

    accumulator = (kernel.Sum,)


class MIN(Accumulation):
    accumulator, needs_match = (kernel.Extreme, False), True


class MAX(Accumulation):
    accumulator, needs_match = (kernel.Extreme, True), True


class COLLECT(Accumulation):
    """A tuple of the values, those of the oldest facts first."""

    accumulator = (kernel.Collect,)


class ACCUMULATE(Accumulation):
    """One's own, given first: a class with `add`, `remove` and `result`, or a function of all the values."""

    def __new__(cls, how: Any, *arguments: Any) -> Self:
        is_class = isinstance(how, type) and hasattr(how, "result")
        if not callable(how) or (is_class and not (hasattr(how, "add") and hasattr(how, "remove"))):
            raise TypeError(
                f"ACCUMULATE takes a function, or a class with add, remove and result, not {how!r}"
            )
        own: Self = super().__new__(cls, *arguments)
        own.accumulator = (kernel.Own if is_class else kernel.Applied, how, experta.utils.freeze)
        own.needs_match = not is_class
        return own
