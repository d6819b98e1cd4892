"""Tests and actions are trees. Here are their base, the state that they run in, and patterns' own tests."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import cython

from ..model.rules import UNBOUND
from ..model.values import FALSE, TRUE, WholeFloat
from .elements import Element
from .host import breathe

if cython.compiled:
    from cython import cast
else:
    from typing import cast

    from .elements import address_of, code_of, put_value, same, values_in
    from .records import *

TRUE_SYMBOL, FALSE_SYMBOL, NO_VALUE, WHOLE_FLOAT_TYPE = TRUE, FALSE, UNBOUND, WholeFloat
_BEGINNING: Any = (0, 0)


class Context:
    """What belongs to one engine. Trees hold none of it, so that engines can share them."""

    def __init__(self, engine: Any) -> None:
        self.engine = engine
        self.memory: Any = None  # its WorkingMemory
        self.cells: list[Any] = []  # globals, deffunctions and commands' variables, by number
        self.on_bind: Callable[..., None] | None = None  # while globals are watched
        self.on_call: Callable[..., None] | None = None  # while deffunctions are
        self.checks_constraints = False
        self.calls = 0  # deffunctions, one inside the other
        self.commands = 0  # likewise: `eval` and `build` can recurse with no deffunction
        self.height = 0  # trees, one inside the other, on the present stretch of the machine stack
        self.ticks = 0

    def tick(self) -> None:
        """Every loop calls this."""
        self.ticks += 1
        if not self.ticks & 1023:
            breathe()


class Frame:
    """The state of one run, one command, or the matcher's tests."""

    def __init__(self, context: Context) -> None:
        self.context = context
        self.left: Record = NO_RECORD  # the token under test
        self.right: Record = NO_RECORD  # the entry, or the group's inner token, that it is tested with
        self.room = 16
        self.stack = more_borrowings(new_borrowings(0), 0, self.room)  # variables
        self.base = self.top = 0  # the part of the stack that is the running function's
        self.returning = self.breaking = False
        self.begun = False  # some of the firing rule's action has run
        self.integer, self.real = 0, 0.0  # what `measure` found: arithmetic makes no objects on the way
        self.other: Any = None
        self.error: BaseException | None = None  # see `verdict`

    def __dealloc__(self) -> None:
        release(self.stack)

    def reserve(self, size: Index) -> Index:
        """Returns where the new variables start. `drop` must follow."""
        start = self.top
        self.top += size
        if self.top > self.room:
            self._grow(start)
        return start

    def _grow(self, start: Index) -> None:
        wanted, self.top = self.top, start  # in case there is no more memory
        self.stack = more_borrowings(self.stack, self.room, 2 * wanted)
        self.room, self.top = 2 * wanted, wanted

    def drop(self, start: Index) -> None:
        for position in range(start, self.top):
            hold(self.stack, position, EMPTY)
        self.top = start

    def unbox(self, value: Any) -> int:
        if is_small(value):
            self.integer = small_value(value)
            return INTEGER
        return self._unbox_other(value)

    def _unbox_other(self, value: Any) -> int:
        if type(value) is float or type(value) is WHOLE_FLOAT_TYPE:
            self.real = float_value(value)
            return REAL
        if type(value) is not int:
            self.other = value
            return OTHER
        if fits(value):
            self.integer = value
            return INTEGER
        self.real = float(value)
        return REAL

    def evaluate(self, tree: Tree) -> Any:
        return tree.value(self)


class Tree:
    """A subclass overrides `value`. It overrides the others where it can answer them more quickly."""

    def value(self, frame: Frame) -> Any:
        raise NotImplementedError

    def holds(self, frame: Frame) -> bool:
        return not is_false(self.value(frame))

    def measure(self, frame: Frame) -> int:
        """Leave the value in the frame, as a machine number if it is one. Returns its kind."""
        return frame.unbox(self.value(frame))

    def store(self, frame: Frame, element: Element, position: Index) -> int:
        """Make the value one of a blank element's."""
        return put_value(element, position, self.value(frame))


def _measure_boxed(tree: Tree, frame: Frame) -> int:
    return frame.unbox(tree.value(frame))


def is_false(value: object) -> bool:
    return value is FALSE_SYMBOL or (
        value is not TRUE_SYMBOL and type(value) is str and same(value, FALSE_SYMBOL)
    )


class Test(Tree):
    """A subclass overrides `holds`."""

    def value(self, frame: Frame) -> Any:
        return TRUE_SYMBOL if self.holds(frame) else FALSE_SYMBOL


class Constant(Tree):
    def __init__(self, constant: object) -> None:
        self.constant = constant

    def value(self, frame: Frame) -> Any:
        return self.constant

    def measure(self, frame: Frame) -> int:
        return frame.unbox(self.constant)


class Field(Tree):
    """Reads from the fact that is `up` cells before the last, in the token or on the right.

    It reads a `slot`, by its position; without one, all of an ordered fact's values. With a `start`, it takes
    one value from that, and with a `stop` too a run of them. Each is an anchor and an offset. The anchor is 0
    for the beginning, -1 for the end, or n for the end of the nth `$?`.
    """

    def __init__(
        self, is_right: bool, up: Index, slot: Any, start: Any = None, stop: Any = None, is_fact: bool = False
    ) -> None:
        if slot is None and start is not None and stop is None and start[0] == 0:
            slot, start = start[1], None  # an ordered fact's fields are its values
        self.is_right, self.up, self.slot = is_right, up, -1 if slot is None else slot
        self.is_fact = is_fact  # it gives the fact itself
        self.is_result = False  # it gives an accumulator's value, from a cell that has no fact
        self.is_column = slot is not None and start is None  # the fact has a code for it
        self.is_item, self.is_run = start is not None and stop is None, stop is not None
        self.start_anchor, self.start_offset = start or _BEGINNING
        self.stop_anchor, self.stop_offset = stop or _BEGINNING

    def record(self, frame: Frame) -> Record:
        record = frame.right if self.is_right else frame.left
        for _ in range(self.up):
            record = record.parent
        return record

    def value(self, frame: Frame) -> Any:
        record = self.record(frame)
        return cast(object, value_at(record.fact, self.slot)) if self.is_column else self.of(record)

    def measure(self, frame: Frame) -> int:
        record = self.record(frame)
        if self.is_column and record.codes[self.slot] & 1:
            frame.integer = record.codes[self.slot] >> 1
            return INTEGER
        return self._measure_in(record, frame)

    def _measure_in(self, record: Record, frame: Frame) -> int:
        if self.is_item:
            value = self._item(record.fact, self.start(self.length(record.fact), record.cuts))
        elif self.is_column:
            value = value_at(record.fact, self.slot)
        else:
            return _measure_boxed(self, frame)
        return frame.unbox(cast(object, value))

    def of(self, record: Record) -> Any:
        if self.is_result:
            return cast(object, record.cuts).value  # type: ignore[attr-defined]
        fact = record.fact
        return self.read(cast(Element, fact), record.cuts)

    def read(self, element: Element, cuts: Borrowed) -> Any:
        fact = cast(Borrowed, element)
        if self.is_column:
            return cast(object, value_at(fact, self.slot))
        if self.is_fact:
            return element.fact if element.relation.keyed else address_of(element)
        if not self.is_item and not self.is_run:
            return values_in(element)
        length = self.length(fact)
        start = self.start(length, cuts)
        if self.is_item:
            return cast(object, self._item(fact, start))
        size = max(0, min(length, self.stop(length, cuts)) - start)
        run = new_tuple(size)
        for position in range(size):
            item = self._item(fact, start + position)
            put(run, position, cast(object, item))
        return finished(run)

    def _item(self, fact: Borrowed, position: Index) -> Borrowed:
        if self.slot < 0:
            return value_at(fact, position)
        return item_at(cast(Element, fact).items[self.slot], position)

    def length(self, fact: Borrowed) -> Index:
        """Of the multifield that it reads from."""
        if self.slot < 0:
            return cast(Element, fact).size
        values = value_at(fact, self.slot)
        if type(cast(object, values)) is not tuple:
            raise TypeError("a pattern takes one value for a multifield")
        return size_of(values)

    def start(self, length: Index, cuts: Borrowed) -> Index:
        return _edge(self.start_anchor, self.start_offset, length, cuts)

    def stop(self, length: Index, cuts: Borrowed) -> Index:
        return _edge(self.stop_anchor, self.stop_offset, length, cuts)


def _edge(anchor: Index, offset: Index, length: Index, cuts: Borrowed) -> Index:
    if anchor <= 0:
        return length + offset if anchor else offset
    return number_at(cuts, anchor - 1) + offset


class Held(Tree):
    """Reads from a fact that is on the stack: the value in a `column`, or without one the fact itself."""

    def __init__(self, slot: Index, column: Index = -1) -> None:
        self.slot, self.column = slot, column

    def value(self, frame: Frame) -> Any:
        fact = frame.stack[frame.base + self.slot]
        if self.column >= 0:
            return cast(object, value_at(fact, self.column))
        element = cast(Element, fact)
        return element.fact if element.relation.keyed else address_of(element)

    def measure(self, frame: Frame) -> int:
        if self.column >= 0:
            code = cast(Element, frame.stack[frame.base + self.slot]).codes[self.column]
            if code & 1:
                frame.integer = code >> 1
                return INTEGER
        return _measure_boxed(self, frame)

    def store(self, frame: Frame, element: Element, position: Index) -> int:
        if self.column < 0:
            return Tree.store(self, frame, element, position)
        copy_value(element, position, frame.stack[frame.base + self.slot], self.column)
        return 0


class Binary(Test):
    def __init__(self, first: Tree, second: Tree) -> None:
        self.first, self.second = first, second


class Both(Binary):
    def holds(self, frame: Frame) -> bool:
        return self.first.holds(frame) and self.second.holds(frame)


class Either(Binary):
    def holds(self, frame: Frame) -> bool:
        return self.first.holds(frame) or self.second.holds(frame)


class Not(Test):
    def __init__(self, test: Tree) -> None:
        self.test = test

    def holds(self, frame: Frame) -> bool:
        return not self.test.holds(frame)


def joined(connective: Any, tests: Sequence[Tree]) -> Tree:
    """`Both` or `Either` over any number of tests. It is balanced, so thousands do not make it tall."""
    if len(tests) < 2:
        return tests[0] if tests else Constant(TRUE if connective is Both else FALSE)
    half = len(tests) // 2
    both: Tree = connective(joined(connective, tests[:half]), joined(connective, tests[half:]))
    return both


def equality(first: Tree, second: Tree, wanted: bool = True) -> Tree:
    """The test that two values are the same, or with `wanted` false that they differ."""
    if type(first) is Field and cast(Field, first).is_column:
        if type(second) is Field and cast(Field, second).is_column:
            return SameColumns(cast(Field, first), cast(Field, second), wanted)
        if type(second) is Constant:
            return ColumnIs(cast(Field, first), cast(Constant, second).constant, wanted)
    return Same(first, second, wanted)


class Same(Binary):
    def __init__(self, first: Tree, second: Tree, wanted: bool) -> None:
        self.first, self.second, self.wanted = first, second, wanted

    def holds(self, frame: Frame) -> bool:
        return same(self.first.value(frame), self.second.value(frame)) == self.wanted


class SameColumns(Test):
    def __init__(self, first: Field, second: Field, wanted: bool) -> None:
        self.first, self.second, self.wanted = first, second, wanted

    def holds(self, frame: Frame) -> bool:
        left, right = self.first.record(frame), self.second.record(frame)
        a, b = left.codes[self.first.slot], right.codes[self.second.slot]
        if (a ^ b) >> 1:
            return not self.wanted
        if a & b & 1:
            return self.wanted
        x, y = value_at(left.fact, self.first.slot), value_at(right.fact, self.second.slot)
        return (x is y or same(cast(object, x), cast(object, y))) == self.wanted


class ColumnIs(Test):
    def __init__(self, column: Field, constant: object, wanted: bool) -> None:
        self.column, self.constant, self.code, self.wanted = column, constant, code_of(constant), wanted

    def holds(self, frame: Frame) -> bool:
        record = self.column.record(frame)
        if (record.codes[self.column.slot] ^ self.code) >> 1:
            return not self.wanted
        if record.codes[self.column.slot] & self.code & 1:
            return self.wanted
        value, constant = value_at(record.fact, self.column.slot), cast(Borrowed, self.constant)
        return (value is constant or same(cast(object, value), cast(object, constant))) == self.wanted


class HasLength(Test):
    def __init__(self, field: Field, least: Index, exact: bool) -> None:
        self.field, self.least, self.exact = field, least, exact

    def holds(self, frame: Frame) -> bool:
        length = self.field.length(self.field.record(frame).fact)
        return length == self.least if self.exact else length >= self.least


class IsEmpty(Test):
    """Of a run of fields."""

    def __init__(self, run: Field) -> None:
        self.run = run

    def holds(self, frame: Frame) -> bool:
        record = self.run.record(frame)
        length = self.run.length(record.fact)
        return self.run.start(length, record.cuts) == self.run.stop(length, record.cuts)
