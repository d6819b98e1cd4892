"""Facts as the kernel holds them, the relations that they belong to, and when two values are the same."""

from __future__ import annotations

import sys
from collections.abc import Collection, Iterable, Sequence
from typing import Any
from weakref import ref

import cython

from ..model.values import InstanceName, String, WholeFloat, written

if cython.compiled:
    from cython import cast
else:
    from typing import cast

    from .records import *

STRING_TYPE, NAME_TYPE, WHOLE_FLOAT_TYPE = String, InstanceName, WholeFloat
OWN_HASH = sys.hash_info.modulus
MISSING = object()  # stands for a field that a Python Fact lacks


def code_of(value: Any) -> Code:
    """Twice its hash, plus one for an integer that is its own hash: equal odd codes prove equal values."""
    if is_small(value) and small_value(value) != -1:
        return small_value(value) * 2 + 1
    return times(hash_of(value), 2) + (type(value) is int and fits(value) and is_own_hash(value))


def is_own_hash(integer: Code) -> bool:
    return -OWN_HASH < integer < OWN_HASH and integer != -1


def _code_if_any(value: object) -> Code:
    """A part of a Python field, reached by a path, need not be hashable."""
    try:
        return code_of(value)
    except TypeError:
        return 0


def same(a: Any, b: Any) -> bool:
    """Python's `==` as a container applies it, so NaN is itself. CLIPS's types are spared their methods."""
    if a is b:
        return True
    if type(a) is not type(b):
        if (type(a) is str and type(b) is int) or (type(a) is int and type(b) is str):
            return False
        return not (_is_clips_only(a) or _is_clips_only(b)) and bool(a == b)
    if type(a) is str:
        return hash_of(a) == hash_of(b) and same_text(a, b)
    if is_small(a):
        return is_small(b) and small_value(a) == small_value(b)
    if type(a) is STRING_TYPE or type(a) is NAME_TYPE:
        return same_text(a, b)
    if type(a) is WHOLE_FLOAT_TYPE:
        x, y = float_value(a), float_value(b)
        return x == y and copysign(1, x) == copysign(1, y)
    return bool(a == b)


def _is_clips_only(value: object) -> bool:
    return type(value) is STRING_TYPE or type(value) is NAME_TYPE or type(value) is WHOLE_FLOAT_TYPE


class Relation:
    """A kind of fact: ordered if `slots` is None, else a template. Any number of engines can share it.

    An ordered fact's values are its fields. A template fact has one value per slot, a tuple in a multislot.
    A Python Fact's relation is `keyed`: its values are those of the fields that the network asks for.
    """

    is_untyped = False  # its facts have nothing in common, like those of the bare `Fact` class
    has_instances = False  # in place of facts: see `instances`

    def __init__(
        self,
        name: str,
        slots: Sequence[str] | None = None,
        multislots: Collection[str] = (),
        keyed: bool = False,
    ) -> None:
        self.name = name
        self.slots = slots
        self.multislots = multislots
        self.positions = {slot: position for position, slot in enumerate(slots or ())}
        self.are_multi = bytes([slot in multislots for slot in slots or ()])
        self.keyed = keyed
        self.comes_apart = False  # the journal keeps its facts as parts: see `Keepsake`
        self.number: Index = -1  # set once an engine knows it

    def same(self, a: Element, b: Element) -> bool:
        """Whether two of its facts are duplicates."""
        return is_twin(a, b)

    def numbered(self, element: Element) -> None:
        """The fact has its index, and is about to be matched."""

    def element(self, values: tuple[Any, ...]) -> Element:
        """A CLIPS fact, not yet in working memory."""
        return self.made(values)

    def made(self, values: tuple[Any, ...]) -> Element:
        if self.keyed or self.number < 0 or (self.slots is not None and len(values) != len(self.are_multi)):
            raise ValueError(f"{values!r} are not the values of a {self.name} fact")
        return new_element(self, values)

    def copy(self, element: Element, columns: list[Any]) -> Element:
        """For another working memory, or for a network that reads other `columns` of a Python Fact."""
        return self.element(element.values)

    def awaits_matching(self, element: Element) -> bool:
        """Whether it has changed, and its matches have yet to follow. Only an instance's can lag."""
        return False

    def version(self, element: Element) -> Element:
        """What stands for an element of the network wherever it must not change."""
        return element

    def take_apart(self, element: Element, parts: list[Any]) -> None:
        """Append whatever a fact has beside its values."""

    def has_more(self, element: Element) -> bool:
        """Whether it has something that `take_apart` leaves out."""
        return False

    def put_together(self, element: Element, parts: list[Any]) -> None:
        """Give that back to an element that has its values."""

    def label(self, element: Element) -> str:
        return f"f-{element.index}"

    def optional(self, slots: Iterable[Any]) -> frozenset[Any]:
        """Those of `slots` that a fact may lack."""
        return frozenset()

    def fields(self, element: Element) -> list[tuple[str | None, Any]]:
        """A fact's CLIPS values by slot name. Ordered fields are one tuple, under None."""
        if self.slots is None:
            return [(None, element.values)]
        return list(zip(self.slots, element.values, strict=True))

    def show(self, element: Element, only: Collection[int] | None = None) -> str:
        """A fact in CLIPS notation. With `only`, each run of other slots shrinks to `...`."""
        words = [self.name]
        for position, (slot, value) in enumerate(self.fields(element)):
            texts = [self.write(field) for field in (value if isinstance(value, tuple) else [value])]
            if slot is None:
                words += texts
            elif only is None or position in only:
                words.append(f"({' '.join([slot, *texts])})")
            elif words[len(words) - 1] != "...":
                words.append("...")
        return f"({' '.join(words)})"

    def write(self, field: object) -> str:
        return written(field)


class Element:
    """One version of one fact. Its contents never change: `modify` makes another.

    It holds its values itself, so that a fact is one object. Only once they are asked for as a tuple, or if
    the collector must see them, does that `row` hold them.
    """

    relation: Relation
    items: Borrowings  # its values: read them with `value_at`
    codes: Codes  # one for each
    index: Code  # the N of f-N
    tag: Code  # rises with every assert and modify
    hash: Hash  # equal for duplicates
    twin_place: Hash  # in the table of duplicates, if no fact with its hash is newer
    place: int  # in the list by which working memory owns it

    if not cython.compiled:  # what C's zeroes stand for
        fact: Any = None  # the Python Fact, where there is one: see `Runtime.fact`
        fits: list[list[int]] | None = None  # owns its entries' cuts
        tag = 0
        home = 0  # the serial number of the working memory that holds it; 0 once it is retracted
        entries: Record = NO_RECORD  # its newest entry in an alpha memory
        supports: Record = NO_RECORD  # its newest link to a token that supports it; none if it needs none
        before = after = NOTHING  # among its relation's facts, in index order
        twin_before = twin_after = NOTHING  # among the facts that have its hash
        keepsake = NOTHING
        twin_place = 0
        codes = items = NOTHING
        row: tuple[Any, ...] | None = None
        size = 0

    def __init__(self, relation: Relation, fact: Any, index: Code) -> None:
        """One that only shows a Python Fact. Those of working memory are made by `new_element`."""
        if self.home:
            raise TypeError("a fact in working memory cannot change")
        self.relation, self.fact, self.index = relation, fact, index
        _take_row(self, ())
        set_collected(self, True)

    def __dealloc__(self) -> None:
        if self.keepsake:
            _bequeath(cast(Keepsake, self.keepsake), cast(Borrowed, self.fact))
        _let_go(self)
        free_codes(self)

    @property
    def values(self) -> tuple[Any, ...]:
        return values_in(self)

    @property
    def alive(self) -> bool:
        return self.home != 0

    @property
    def label(self) -> str:
        """What users call it: f-N, or an instance's name."""
        return self.relation.label(self)

    def keep_view(self, fact: Any) -> None:
        self.fact = fact
        set_collected(self, True)

    def __str__(self) -> str:
        return self.relation.show(self)

    def __repr__(self) -> str:
        return f"{self.label} {self}"


class Keepsake:
    """Stands in the journal for a Python Fact or an instance, to spare the collector millions of old facts.

    Each page that mentions the fact lists its values and keys, and puts it together again if it has gone.
    """

    element: Borrowed
    index: Code
    tag: Code
    page: Code  # the latest to have its parts
    original: Borrowings  # holds a weak reference to the Python Fact, if that outlasted its element

    def __dealloc__(self) -> None:
        hold(self.original, 0, EMPTY)
        if self.element:
            cast(Element, self.element).keepsake = NOTHING


recycle(Element)


def _bequeath(keepsake: Keepsake, fact: Borrowed) -> None:
    """Its element is going."""
    keepsake.element = NOTHING
    if cast(object, fact) is not None and is_shared(fact):
        reference = ref(cast(object, fact))
        hold(keepsake.original, 0, cast(Borrowed, reference))


def new_element(relation: Relation, values: tuple[Any, ...]) -> Element:
    """A CLIPS fact, not yet in working memory."""
    element: Element = Element.__new__(Element)
    element.relation = relation
    set_values(element, values)
    seal(element)
    return element


def traced_element(relation: Relation, index: Code, values: tuple[Any, ...]) -> Element:
    """One that the collector tracks, as an instance's must be. It has no codes until `set_values`."""
    element: Element = Element.__new__(Element)
    element.relation, element.index = relation, index
    _take_row(element, values)
    set_collected(element, True)
    return element


def blank_element(relation: Relation, size: Index) -> Element:
    """Put each of its values once, and then `seal` it."""
    element: Element = Element.__new__(Element)
    element.relation = relation
    make_room(element, size)
    element.size = size
    return element


def put_value(element: Element, position: Index, value: object) -> int:
    element.codes[position] = _code_if_any(value) if element.relation.keyed else code_of(value)
    hold(element.items, position, cast(Borrowed, value))
    return 0


def seal(element: Element) -> int:
    """Give it its hash. The collector hears of it only if it can be part of a cycle."""
    mixed: Code = element.relation.number
    is_simple: bool = True
    for position in range(element.size):
        code, value = element.codes[position], element.items[position]
        mixed = mix(mixed, code)
        if (
            not code & 1
            and not _is_plain(cast(object, value))
            and not untrack_if_acyclic(cast(object, value), True)
        ):
            is_simple = False
    element.hash = folded(mixed)
    if not is_simple:
        values_in(element)
        set_collected(element, True)
    elif element.row is not None:
        set_collected(element.row, False)
    return 0


def set_values(element: Element, values: tuple[Any, ...]) -> int:
    """In place of any that it has."""
    if element.size:
        values_in(element)
    if element.keepsake:
        cast(Keepsake, element.keepsake).page = 0
    codes = codes_for(element, len(values))
    free_codes(element)
    element.codes = codes
    for position in range(len(values)):
        value = values[position]
        codes[position] = _code_if_any(value) if element.relation.keyed else code_of(value)
    _take_row(element, values)  # last, so that a fact whose widening was broken off still looks narrow
    return 0


def _take_row(element: Element, values: tuple[Any, ...]) -> None:
    """From now on the tuple holds its values. Their codes are left as they are."""
    _let_go(element)
    element.items, element.size, element.row = items_of(values), len(values), values


def _let_go(element: Element) -> None:
    if holds_its_values(element):
        for position in range(element.size):
            hold(element.items, position, EMPTY)


def values_in(element: Element) -> tuple[Any, ...]:
    if element.row is None:
        values = new_tuple(element.size)
        for position in range(element.size):
            put(values, position, cast(object, value_at(cast(Borrowed, element), position)))
        if element.row is None:  # making the tuple can run a finaliser
            _take_row(element, finished(values))
    return element.row  # type: ignore[return-value]


def is_twin(a: Element, b: Element) -> bool:
    if a.size != b.size:
        return False
    for position in range(a.size):
        if a.codes[position] != b.codes[position]:
            return False
        ours, theirs = a.items[position], b.items[position]
        if not (a.codes[position] & 1 or ours is theirs or same(cast(object, ours), cast(object, theirs))):
            return False
    return True


def _is_plain(value: object) -> bool:
    return type(value) is str or type(value) is float


def untrack_if_acyclic(value: object, looks_inside: bool) -> bool:
    """Returns whether it is. Else the collector would walk all of working memory again and again."""
    if not is_collected(value):
        return type(value) is not dict  # which Python tracks once it has to
    if type(value) is not tuple or not looks_inside:
        return False
    for position in range(size_of(cast(Borrowed, value))):
        field = item_at(cast(Borrowed, value), position)
        if type(cast(object, field)) is not int and not untrack_if_acyclic(cast(object, field), False):
            return False
    set_collected(value, False)
    return True


def version_of(fact: Borrowed) -> Element | None:
    """What to keep of a token's cell."""
    return cast(Element, fact).relation.version(cast(Element, fact)) if fact else None


class FactAddress:
    """A fact as a CLIPS value. It outlasts `modify`: `WorkingMemory.current` finds the latest version."""

    def __init__(self, element: Element) -> None:
        self.element = element

    def __eq__(self, other: object) -> bool:
        return type(other) is FactAddress and cast(FactAddress, other).element.index == self.element.index

    def __hash__(self) -> int:
        return self.element.index

    def __str__(self) -> str:
        return f"<Fact-{self.element.index}>"


def address_of(element: Element) -> FactAddress:
    address: FactAddress = FactAddress.__new__(FactAddress)
    address.element = element
    return address
