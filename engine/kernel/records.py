"""What records.pxd gives the compiled kernel, in plain Python. Only the uncompiled kernel imports this.

A `Record` has no reference count when compiled, and what it points to is only `Borrowed`: working memory owns
the facts, and takes a fact's records away before it lets go of the fact.
"""

from __future__ import annotations

import math
import operator
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, TypeAlias

from ..model.rules import UNBOUND

Index: TypeAlias = int
Code: TypeAlias = int  # 64 bits
Hash: TypeAlias = int  # 32 bits
Codes: TypeAlias = list[int]
Borrowed: TypeAlias = Any
Borrowings: TypeAlias = list[Any]
Marks: TypeAlias = bytearray
Pool: TypeAlias = Any

NO_RECORD: Record = None  # type: ignore[assignment]
NOTHING: Any = None
EMPTY: Any = UNBOUND  # on the stack, where None is a value
OTHER, INTEGER, REAL = range(3)  # what a tree's `measure` has found
ADD, SUBTRACT, MULTIPLY, DIVIDE, DIV, MOD, MIN, MAX, ABS = range(9)
BELOW, LEVEL, ABOVE, UNORDERED = 1, 2, 4, 8  # how two numbers compare; NaN is unordered
VACANT, VACATED = range(2)  # marks in the table of duplicates; any other is a digest of a hash
UNLISTED, SPENT = -1, -2  # a token that is not on the agenda, and one that has had its turn
TALLIED = -3  # one that an accumulator knows of
_LIMIT = 2**63

if not TYPE_CHECKING:
    cast = {}.get  # gives its second argument, as `typing.cast` does, in a third of the time


class Record:
    """An entry: a fact in an alpha memory. Or a token: a partial match, which adds one cell to its parent."""

    next: Record = NO_RECORD  # in its bucket, oldest first
    prev: Record = NO_RECORD  # the oldest's is the newest
    child: Record = NO_RECORD  # the newest token that extends this token, or that holds this entry
    older: Record = NO_RECORD  # a token's sibling; another entry of an entry's fact
    blocked: Record = NO_RECORD  # the latest token that it has blocked
    supported: Record = NO_RECORD  # of a token: its latest link to a fact that it supports
    fact: Borrowed = NOTHING  # an Element; nothing for the cell of a `not`, an `exists` or a leading test
    codes: Codes = NOTHING  # the fact's
    cuts: Borrowed = NOTHING  # a list: where each `$?` ends, if several share a slot; or a `Result`
    hash: Hash = 0  # of its join key
    node: int = 0  # the number of the node whose memory it is in

    # Only a token has the rest.
    parent: Record = NO_RECORD
    newer: Record = NO_RECORD
    entry: Record = NO_RECORD
    entry_prev: Record = NO_RECORD  # among the tokens that hold its entry
    entry_next: Record = NO_RECORD
    blocker: Record = NO_RECORD  # at a negative node: an entry, or a group's inner token
    blocked_prev: Record = NO_RECORD  # among the tokens that have its blocker
    blocked_next: Record = NO_RECORD
    queue_child: Record = NO_RECORD  # at a terminal node: its place on the agenda
    queue_prev: Record = NO_RECORD
    queue_next: Record = NO_RECORD
    age: Code = 0  # counts up as tokens are made
    level: int = 0  # the number of its agenda level; else UNLISTED, SPENT or TALLIED
    lot: int = 0  # its place under the random strategy


Buckets: TypeAlias = list[Record]


class Columns:
    """How a node reads one field of its key, or compares one pair. They come in a list."""

    next: Columns
    up = slot = other = 0  # cells up from the one before; its column there, and on the right
    weight, wanted = 0, False  # in a key's hash; whether a pair must be the same


NO_COLUMN: Columns = NOTHING


class Memory:
    buckets: Buckets = NOTHING  # the oldest record of each; there are none until the first is stored
    mask: Hash = 0
    count: Hash = 0
    is_listed = False  # among the joins that wait for its alpha memory
    searches: Hash = 0  # that it has had while it was crowded


MemoryTable: TypeAlias = list[Memory]
OneMemory: TypeAlias = Memory


def release(array: object) -> None:
    """Python frees it."""


def new_pool() -> Pool:
    return None


def new_token(pool: Pool) -> Record:
    """When compiled, its fields hold rubbish until they are set."""
    return Record()


def free_token(pool: Pool, record: Record) -> None:
    record.fact = record.cuts = NOTHING  # records refer to each other: these would wait for the collector


def new_buckets(count: Index) -> list[Any]:
    return [None] * count


def more_borrowings(old: Borrowings, size: Index, larger: Index) -> Borrowings:
    old += [EMPTY] * (larger - size)
    return old


def hold(stack: Borrowings, position: Index, value: Borrowed) -> None:
    """When compiled, this counts a reference to the value, until the place is made `EMPTY`."""
    stack[position] = value


def take_out(values: list[Any], position: Index) -> None:
    """The last takes its place. When compiled, the list keeps its room, since it will soon grow again."""
    values[position] = values[-1]
    values.pop()


def new_columns(count: Index) -> Columns:
    first = NO_COLUMN
    for _ in range(count):
        column = Columns()
        column.next, first = first, column
    return first


def new_memories(count: Index) -> MemoryTable:
    return [Memory() for _ in range(count)]


def more_codes(codes: Codes, count: Index) -> Codes:
    return codes + [0] * (count - len(codes))


def new_tuple(size: Index) -> Any:
    """Fill it with `put`, and only then take it as `finished`."""
    return [None] * size


def is_shared(value: Borrowed) -> bool:
    """Whether more than one reference to it may be left."""
    return True


def prefetch(start: Borrowed, lines: Index) -> None:
    """Compiled, the processor fetches that many cache lines while other work goes on."""


def recycle(kind: type) -> None:
    """Compiled, its objects reuse each other's memory, begin untracked, and never start the collector."""


def value_at(fact: Borrowed, position: Index) -> Borrowed:
    """When compiled, an integer has only its code until it is asked for here."""
    return fact.items[position]


def copy_value(element: Any, position: Index, source: Borrowed, column: Index) -> None:
    element.items[position], element.codes[position] = source.items[column], source.codes[column]


def replace_value(element: Any, position: Index, value: Borrowed) -> None:
    """Only an instance's element changes, and its `row` is its own."""
    element.row = element.items = (*element.row[:position], value, *element.row[position + 1 :])


def put_integer(element: Any, position: Index, integer: Code) -> None:
    element.items[position], element.codes[position] = integer, 2 * integer + 1


def codes_for(element: Any, count: Index) -> Codes:
    """When compiled, a few have room in the element itself."""
    return [0] * count


def make_room(element: Any, count: Index) -> None:
    """For codes, and for values that the element holds itself."""
    element.codes, element.items = [0] * count, [EMPTY] * count


def holds_its_values(element: Any) -> bool:
    """Compiled, it cannot go by the `row`, which the collector may have cleared."""
    return element.row is None


def free_codes(element: Any) -> None:
    """Python frees them."""


def verdict(test: Borrowed, frame: Borrowed) -> int:
    """Whether a tree holds; or -1, with what it raised in the frame. Compiled, it spares a costly `try`."""
    try:
        return test.holds(frame)  # type: ignore[no-any-return]
    except BaseException as error:
        frame.error = error
        return -1


def call_with(function: Any, frame: Any, start: Index, keywords: Any) -> Any:
    """Its arguments are on the stack from `start` on. The last of them go by the names in `keywords`."""
    named = frame.top - len(keywords)
    by_name = dict(zip(keywords, frame.stack[named:], strict=False)) if keywords else {}
    frame.begun = True
    return function(*frame.stack[start:named], **by_name)


def is_collected(value: object) -> bool:
    """Whether the cyclic collector tracks it."""
    return True


def set_collected(value: object, collected: bool) -> None:
    """An object that can be in no cycle need not be tracked, as Python has it for tuples."""


def hold_finalisers() -> bool:
    """Making an object can start the collector, whose finalisers, or other threads, could free a record.

    So outside a change, records are read between this and `allow_finalisers`. No Python code may run there,
    and so none can tell that the collector has waited.
    """
    return False


def allow_finalisers(were_allowed: bool) -> None:
    """Takes what `hold_finalisers` gave."""


def weight_of(position: Index) -> Code:
    return pow(0x9E3779B1, position, 2**32)


def weighed(total: Code, code: Code, weight: Code) -> Code:
    return total + (code >> 1) * weight


def mix(total: Code, code: Code) -> Code:
    return hash((total, code >> 1))


def folded(total: Code) -> Hash:
    return hash((total,)) & 0xFFFFFFFF


def scramble(hashed: Hash) -> Hash:
    """So that hashes can be combined in any order. Python's own are scrambled already."""
    return hashed


def is_small(value: object) -> bool:
    return type(value) is int and -(2**30) < value < 2**30


def fits(integer: int) -> bool:
    return -_LIMIT <= integer < _LIMIT


def float_as(kind: type[float], value: float) -> float:
    return kind(value)


def plus(a: Code, b: Code) -> Code:
    """Like `minus` and `times`, it wraps at 64 bits."""
    return (a + b + _LIMIT) % (2 * _LIMIT) - _LIMIT


def minus(a: Code, b: Code) -> Code:
    return plus(a, -b)


def times(a: Code, b: Code) -> Code:
    return plus(a * b, 0)


def quotient(a: Code, b: Code) -> Code:
    """Rounded towards zero."""
    return a // b if (a < 0) == (b < 0) else -(-a // b)


def truncated(value: float) -> Code:
    """A float that does not fit gives the lowest integer, as in CLIPS on x86."""
    return int(value) if -_LIMIT <= value < _LIMIT else -_LIMIT


def whole_part(value: float) -> float:
    return math.modf(value)[1]


free_pool, new_entry, free_entry = release, new_token, free_token
new_borrowings = new_codes = new_buckets
new_marks = bytearray
set_item, set_items = dict.__setitem__, dict.update
put = keep_at = operator.setitem  # into a place that is empty
item_at = member_at = memory_at = operator.getitem  # of a tuple, a list, and a MemoryTable
number_at: Callable[[Any, int], int] = operator.getitem  # of a list of small integers
size_of, push, replace_at = len, list.append, operator.setitem
items_of: Callable[[Any], Any] = tuple
finished: Callable[[Any], tuple[Any, ...]] = tuple
hash_of = hash
same_text = str.__eq__
copysign = math.copysign
small_value: Callable[[Any], int] = int
float_value = float
