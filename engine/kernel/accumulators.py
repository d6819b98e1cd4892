"""What sums, counts and the like do as matches come and go. `tallies` drives them."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable
from heapq import heapify, heappop, heappush
from math import inf, isfinite
from numbers import Integral, Rational, Real
from typing import Any

import cython

from .elements import Element

if not cython.compiled:
    from .records import *

FINEST = 1074  # every float is a whole multiple of 2 ** -FINEST
UNIT = 1 << FINEST


class Member:
    """One match of an accumulator's conditions."""

    token: Record  # for as long as it holds
    tally: Any
    elements: list[Element]
    value: Any
    has_value: bool
    is_counted: bool  # the accumulator has it
    ended: Code  # the first version of its tally that lacks it; 0 while it holds


class Result:
    """An accumulator's value at one time, and the matches behind it. It can be read at any later time."""

    def __init__(self, log: list[Member], version: Code) -> None:
        self.log, self.length, self.version = log, len(log), version  # a log only grows
        self.is_withdrawn = False
        self.is_known = False  # otherwise the value is the members' own, which are listed only if asked for
        self.known: Any = None

    @property
    def value(self) -> Any:
        if not self.is_known:
            self.known, self.is_known = tuple([member.value for member in self._members()]), True
        return self.known

    @property
    def elements(self) -> list[Element]:
        return [element for member in self._members() for element in member.elements]

    def _members(self) -> list[Member]:
        held = [member for member in self.log[: self.length] if not 0 < member.ended <= self.version]
        return sorted(held, key=_rank)

    def __eq__(self, other: object) -> bool:
        if type(other) is not Result:
            return NotImplemented
        try:
            return self.value is other.value or bool(self.value == other.value)
        except Exception:  # the values cannot tell
            return False

    def __hash__(self) -> int:
        return 0


def _rank(member: Member) -> list[int]:
    return [element.index for element in member.elements]


class Collect:
    """Also the base of the others. It keeps nothing, since a result can list its members."""

    def add(self, member: Member) -> None:
        pass

    def remove(self, member: Member) -> None:
        pass

    def finish(self, result: Result) -> bool:
        """Give the result its value, and say whether there is one."""
        return True


def _give(result: Result, value: object) -> bool:
    result.known, result.is_known = value, True
    return value is not None


class Count(Collect):
    def __init__(self) -> None:
        self.count = 0

    def add(self, member: Member) -> None:
        self.count += 1

    def remove(self, member: Member) -> None:
        self.count -= 1

    def finish(self, result: Result) -> bool:
        return _give(result, self.count)


class Sum(Collect):
    """It is exact, and rounded only at the end, so what has come and gone leaves no trace."""

    def __init__(self) -> None:
        self.whole: Any = 0
        self.scaled: Any = 0  # the finite floats, in units of the finest
        self.unbounded: Any = None  # how many infinities and NaNs, by name
        self.rest: Any = None  # decimals, fractions, spans of time and so on
        self.floats = self.others = 0

    def add(self, member: Member) -> None:
        self._shift(member.value, 1)

    def remove(self, member: Member) -> None:
        self._shift(member.value, -1)

    def _shift(self, value: Any, sign: Index) -> None:
        if type(value) is int:
            self.whole += value * sign
        elif isinstance(value, float) or (isinstance(value, Real) and not isinstance(value, Rational)):
            self._shift_float(float(value), sign)
        elif isinstance(value, Integral):
            self.whole += int(value) * sign
        else:
            self._shift_other(value, sign)

    def _shift_float(self, value: Any, sign: Index) -> None:
        self.floats += sign
        if isfinite(value):
            numerator, denominator = value.as_integer_ratio()
            self.scaled += (numerator * sign) << (FINEST + 1 - denominator.bit_length())
        else:
            self.unbounded = self.unbounded or Counter()
            self.unbounded[repr(value)] += sign

    def _shift_other(self, value: Any, sign: Index) -> None:
        from decimal import MAX_PREC, Decimal, localcontext

        if isinstance(value, Decimal) and not value.is_finite():
            self._shift_float(float(value), sign)
            return
        if not hasattr(value, "__add__") or not hasattr(value, "__sub__"):
            raise TypeError(f"SUM cannot add {value!r}")
        with localcontext(prec=MAX_PREC):
            self.rest = value if not self.others else self.rest + value if sign > 0 else self.rest - value
        self.others += sign

    def finish(self, result: Result) -> bool:
        total = self.whole
        if self.floats and self.unbounded and +self.unbounded:
            return _give(result, sum(map(float, +self.unbounded)))
        if self.floats:
            exact = (total << FINEST) + self.scaled
            try:
                total = exact / UNIT
            except OverflowError:
                total = inf if exact > 0 else -inf
        if self.others:
            total = self.rest + total if total or self.floats else self.rest
        return _give(result, total)


class Ranked:
    """A member in a heap."""

    def __init__(self, member: Member, is_reversed: bool) -> None:
        self.member, self.is_reversed = member, is_reversed

    def __lt__(self, other: Ranked) -> bool:
        ours, theirs = self.member.value, other.member.value
        return bool(theirs < ours if self.is_reversed else ours < theirs)


class Extreme(Collect):
    """The least value, or the greatest. A member that goes stays in the heap until it is in the way."""

    def __init__(self, is_greatest: bool) -> None:
        self.is_greatest = is_greatest
        self.heap: list[Ranked] = []
        self.count = 0  # in the heap, and still there
        self.unordered: dict[Member, Any] = {}  # NaNs, any one of which is the result

    def add(self, member: Member) -> None:
        value = member.value
        if value is None:
            raise TypeError(f"{'MAX' if self.is_greatest else 'MIN'} cannot compare None")
        if value != value:
            self.unordered[member] = value
        else:
            heappush(self.heap, Ranked(member, self.is_greatest))
            self.count += 1

    def remove(self, member: Member) -> None:
        if self.unordered.pop(member, None) is None:
            self.count -= 1
        if len(self.heap) > 2 * self.count:
            self.heap = [ranked for ranked in self.heap if ranked.member.is_counted]
            heapify(self.heap)

    def finish(self, result: Result) -> bool:
        if self.unordered:
            return _give(result, next(reversed(self.unordered.values())))
        while self.heap:
            top: Ranked = self.heap[0]
            if top.member.is_counted:
                return _give(result, top.member.value)
            heappop(self.heap)
        return False


class Own(Collect):
    """A user's class, with `add(value)`, `remove(value)` and `result()`."""

    def __init__(self, make: Callable[[], Any], freeze: Callable[[Any], Any]) -> None:
        self.state, self.freeze = make(), freeze

    def add(self, member: Member) -> None:
        self.state.add(member.value)

    def remove(self, member: Member) -> None:
        self.state.remove(member.value)

    def finish(self, result: Result) -> bool:
        return _give(result, self.freeze(self.state.result()))


class Applied(Collect):
    """A user's function of all the values, if there are any."""

    def __init__(self, function: Callable[[Any], Any], freeze: Callable[[Any], Any]) -> None:
        self.function, self.freeze = function, freeze

    def finish(self, result: Result) -> bool:
        values = result.value
        return _give(result, self.freeze(self.function(values)) if values else None)
