"""Facts as the kernel holds them, the relations that they belong to, and when two values are the same."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Sequence
from typing import Any

import cython

from ..model.values import InstanceName, String, WholeFloat, written

if cython.compiled:
    from cython import cast
else:
    from typing import cast

    from .records import *

STRING_TYPE, NAME_TYPE, WHOLE_FLOAT_TYPE = String, InstanceName, WholeFloat
MISSING = object()  # stands for a field that a Python Fact lacks


def code_of(value: Any) -> Code:
    """Twice its hash, plus one for an integer that is its own hash: equal odd codes prove equal values."""
    if is_small(value) and small_value(value) != -1:
        return small_value(value) * 2 + 1
    return times(hash(value), 2)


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
        return not (_is_clips_only(a) or _is_clips_only(b)) and bool(a == b)
    if type(a) is str:
        return hash(a) == hash(b) and same_text(a, b)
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
        self.keyed = keyed
        self.number: Index = -1  # set once an engine knows it

    def same(self, a: Element, b: Element) -> bool:
        """Whether two of its facts are duplicates."""
        if len(a.values) != len(b.values):
            return False
        for i in range(len(a.values)):
            if a.codes[i] != b.codes[i] or not (a.codes[i] & 1 or same(a.values[i], b.values[i])):
                return False
        return True

    def numbered(self, element: Element) -> None:
        """The fact has its index, and is about to be matched."""

    def element(self, values: tuple[Any, ...]) -> Element:
        """A CLIPS fact, not yet in working memory."""
        if self.keyed or self.number < 0 or (self.slots is not None and len(values) != len(self.positions)):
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
    """One version of one fact. Its contents never change: `modify` makes another."""

    relation: Relation
    values: tuple[Any, ...]
    codes: Codes  # one for each value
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
        twin_place = 0
        codes = NOTHING

    def __init__(self, relation: Relation, fact: Any, index: Code) -> None:
        """One that only shows a Python Fact. Those of working memory are made by `new_element`."""
        if self.home:
            raise TypeError("a fact in working memory cannot change")
        self.relation, self.values, self.fact, self.index = relation, (), fact, index

    def __dealloc__(self) -> None:
        free_codes(self)

    def set_values(self, values: tuple[Any, ...]) -> None:
        codes = codes_for(self, len(values))
        free_codes(self)
        self.codes = codes
        for i in range(len(values)):
            if self.relation.keyed:
                self.codes[i] = _code_if_any(values[i])
            else:
                self.codes[i] = code_of(values[i])
        self.values = values  # last, so that a fact whose widening was broken off still looks narrow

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


def new_element(relation: Relation, values: tuple[Any, ...]) -> Element:
    """A CLIPS fact, not yet in working memory."""
    element: Element = Element.__new__(Element)
    element.relation = relation
    element.set_values(values)
    mixed: Hash = relation.number
    for i in range(len(values)):
        mixed = mix(mixed, element.codes[i])
    element.hash = mixed
    if untrack_if_acyclic(values, 2):
        set_collected(element, False)
    return element


def untrack_if_acyclic(value: object, depth: Index) -> bool:
    """Returns whether it is. The collector would otherwise walk all of working memory again and again.

    Tuples are looked into, `depth` levels down.
    """
    if not is_collected(value):
        return type(value) is not dict  # which Python tracks once it has to
    if type(value) is tuple and depth:
        for field in cast(tuple, value):  # type: ignore[type-arg]
            if not untrack_if_acyclic(field, depth - 1):
                return False
    elif not _is_clips_only(value):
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
