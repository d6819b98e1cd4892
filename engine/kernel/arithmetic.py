"""The trees for arithmetic and comparison, on C's 64-bit integers and doubles."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import Any

import cython

from ..model.errors import DefruleError, EvaluationError, Position
from .elements import Element
from .failures import located
from .trees import Constant, Frame, Tree

if cython.compiled:
    from cython import cast
else:
    from typing import cast

    from .elements import is_own_hash, put_value
    from .records import *
    from .trees import FALSE_SYMBOL, TRUE_SYMBOL, WHOLE_FLOAT_TYPE

ACCEPTED = {  # as in CLIPS, NaN fails only `=`
    "=": LEVEL,
    "<>": BELOW | ABOVE | UNORDERED,
    "<": BELOW | UNORDERED,
    "<=": BELOW | LEVEL | UNORDERED,
    ">": ABOVE | UNORDERED,
    ">=": ABOVE | LEVEL | UNORDERED,
}
NAMES = ("+", "-", "*", "/", "div", "mod", "min", "max", "abs", *ACCEPTED)  # in the order of ADD and the rest
_OPERATORS = {name: operator for operator, name in enumerate(NAMES)}


def numeric(
    name: str, operands: Iterable[Tree], reject: Callable[[int, Any], object], position: Position | None
) -> Tree:
    """`reject` raises for an operand that is no number, given its index."""
    operator: Index = _OPERATORS[name]
    kind = Arithmetic if operator < MIN else Extreme if operator < ABS else Comparison
    tree: Tree = (Absolute if operator == ABS else kind)(name, tuple(operands), reject, position)
    return tree


class Numeric(Tree):
    def __init__(self, name: str, operands: tuple[Tree, ...], reject: Any, position: Position | None) -> None:
        self.name, self.operator, self.reject, self.position = name, _OPERATORS[name], reject, position
        self.operands, self.first, self.second = operands, operands[0], operands[min(1, len(operands) - 1)]
        self.count = len(operands)
        self.accepted, self.is_chained = ACCEPTED.get(name, 0), name not in ("=", "<>")  # for a comparison
        constant = cast(Constant, self.second).constant if type(self.second) is Constant else None
        self.is_by_integer = is_small(constant)  # the second is a constant one, as it very often is
        self.integer = small_value(constant) if self.is_by_integer else 0

    def fail(self, reason: str) -> None:
        raise EvaluationError(f"{self.name} {reason}", self.position)

    def value(self, frame: Frame) -> Any:
        return self._boxed(self.measure(frame), frame)

    def store(self, frame: Frame, element: Element, position: Index) -> int:
        kind = self.measure(frame)
        if kind == INTEGER and is_own_hash(frame.integer):
            put_integer(element, position, frame.integer)
            return 0
        return put_value(element, position, self._boxed(kind, frame))

    def _boxed(self, kind: Index, frame: Frame) -> Any:
        if kind == INTEGER:
            return frame.integer
        if whole_part(frame.real) == frame.real and frame.real - frame.real == 0:
            return float_as(WHOLE_FLOAT_TYPE, frame.real)
        return frame.real


def _operand(tree: Numeric, index: Index, frame: Frame) -> int:
    if index == 0:
        kind = tree.first.measure(frame)
    elif index == 1 and tree.is_by_integer:
        kind, frame.integer = INTEGER, tree.integer
    elif index == 1:
        kind = tree.second.measure(frame)
    else:
        kind = cast(Tree, tree.operands[index]).measure(frame)
    if kind == OTHER:
        _reject(tree, index, frame)
    return kind


def _reject(tree: Numeric, index: Index, frame: Frame) -> None:
    value, frame.other = frame.other, None
    try:
        tree.reject(index, value)
    except DefruleError as error:
        raise located(error, tree.position)  # noqa: B904


class Arithmetic(Numeric):
    """Only integers give an integer, though `/` never does and `div` always."""

    def measure(self, frame: Frame) -> int:
        kind = _operand(self, 0, frame)
        integer, real = frame.integer, frame.real
        if kind == REAL and self.operator == ADD:
            real = 0.0 + real  # CLIPS starts from zero, which has no sign
        elif kind == REAL and self.operator == DIV:
            kind, integer = INTEGER, truncated(real)
        for index in range(1, self.count):
            other = _operand(self, index, frame)
            if kind == INTEGER and other == INTEGER and self.operator != DIVIDE:
                integer = self._whole(integer, frame.integer)
            elif self.operator == DIV:
                integer = self._whole(integer, truncated(frame.real))
            else:
                left = real if kind == REAL else float(integer)
                kind, real = REAL, self._real(left, frame.real if other == REAL else float(frame.integer))
        frame.integer, frame.real = integer, real
        return kind

    def _whole(self, a: Code, b: Code) -> Code:
        if self.operator == ADD:
            return plus(a, b)
        if self.operator == SUBTRACT:
            return minus(a, b)
        return times(a, b) if self.operator == MULTIPLY else self._divided(a, b)

    def _divided(self, a: Code, b: Code) -> Code:
        if b == 0:
            self.fail("cannot divide by zero")
        if b == -1 and a < 0 and minus(0, a) < 0:
            self.fail(f"of {a} by {b} overflows a 64-bit integer")
        return quotient(a, b) if self.operator == DIV else a - quotient(a, b) * b

    def _real(self, a: float, b: float) -> float:
        if self.operator == ADD:
            return a + b
        if self.operator == SUBTRACT:
            return a - b
        if self.operator == MULTIPLY:
            return a * b
        if b == 0:
            self.fail("cannot divide by zero")
        # Not fmod: that is exact, where CLIPS rounds the quotient first.
        return a / b if self.operator == DIVIDE else a - whole_part(a / b) * b


class Extreme(Numeric):
    """`min` or `max`. A tie keeps the first."""

    def measure(self, frame: Frame) -> int:
        kind = _operand(self, 0, frame)
        integer, real = frame.integer, frame.real
        for index in range(1, self.count):
            other = _operand(self, index, frame)
            if _order(kind, integer, real, other, frame) == (ABOVE if self.operator == MIN else BELOW):
                kind, integer, real = other, frame.integer, frame.real
        frame.integer, frame.real = integer, real
        return kind


class Absolute(Numeric):
    def measure(self, frame: Frame) -> int:
        kind = _operand(self, 0, frame)
        if kind == INTEGER and frame.integer < 0:
            frame.integer = minus(0, frame.integer)
        elif kind == REAL and frame.real < 0:
            frame.real = -frame.real
        return kind


class Comparison(Numeric):
    """It holds unless a pair fails, and evaluates nothing after that. `=` and `<>` compare with the first."""

    def holds(self, frame: Frame) -> bool:
        kind = _operand(self, 0, frame)
        integer, real = frame.integer, frame.real
        for index in range(1, self.count):
            other = _operand(self, index, frame)
            if not _order(kind, integer, real, other, frame) & self.accepted:
                return False
            if self.is_chained:
                kind, integer, real = other, frame.integer, frame.real
        return True

    def value(self, frame: Frame) -> Any:
        return TRUE_SYMBOL if self.holds(frame) else FALSE_SYMBOL

    def measure(self, frame: Frame) -> int:
        return Tree.measure(self, frame)

    def store(self, frame: Frame, element: Element, position: Index) -> int:
        return Tree.store(self, frame, element, position)


def _order(kind: Index, integer: Code, real: float, other: Index, frame: Frame) -> int:
    """Of a number, against the frame's. One float makes both floats."""
    if kind == INTEGER and other == INTEGER:
        return BELOW if integer < frame.integer else ABOVE if integer > frame.integer else LEVEL
    a = real if kind == REAL else float(integer)
    b = frame.real if other == REAL else float(frame.integer)
    return BELOW if a < b else ABOVE if a > b else LEVEL if a == b else UNORDERED
