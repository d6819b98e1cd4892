"""Facts as the engine holds them, and the relations that they belong to."""

from __future__ import annotations

from collections.abc import Collection, Hashable, Iterable, Sequence
from typing import Any

from ..model.values import NIL, written
from ..source import Source


class Element:
    """One version of one fact. It never changes: `modify` makes another.

    Made without `__init__`, which would double the cost; `WorkingMemory` fills it in.
    """

    __slots__ = (
        "alive",
        "bucket",
        "dependents",
        "fact",
        "index",
        "key",
        "present",
        "relation",
        "tag",
        "values",
    )

    relation: Relation
    values: Any  # a tuple of fields or slots; for a Python Fact, a dict
    fact: Any  # the Python Fact, where there is one: see `Runtime.fact`
    key: Hashable  # equal for duplicates
    index: int  # the N of f-N
    tag: int  # rises with every assert and modify
    alive: bool  # not yet retracted
    present: bool  # the network has seen it come, and has not yet seen it go
    bucket: list[Element] | None  # one of the lists that the network keeps it in
    dependents: list[Any] | None  # what the network must revisit when it goes

    def __str__(self) -> str:
        return self.relation.show(self)

    def __repr__(self) -> str:
        return f"f-{self.index} {self}"


class FactAddress:
    """A fact as a CLIPS value. It outlasts `modify`: `WorkingMemory.current` finds the latest version."""

    __slots__ = ("element",)

    def __init__(self, element: Element) -> None:
        self.element = element

    def __eq__(self, other: object) -> bool:
        return type(other) is FactAddress and other.element.index == self.element.index

    def __hash__(self) -> int:
        return self.element.index

    def __str__(self) -> str:
        return f"<Fact-{self.element.index}>"


class Relation:
    """A kind of fact in one engine: ordered if `slots` is None, else a template.

    An ordered fact's values are its fields. A template fact has one value per slot, a tuple in a multislot.
    """

    keyed = False  # values are a dict, with ordered fields under their positions
    is_untyped = False  # its facts have nothing in common, like those of the bare `Fact` class

    def __init__(
        self, name: str, slots: Sequence[str] | None = None, multislots: Collection[str] = ()
    ) -> None:
        self.name = name
        self.slots = slots
        self.multislots = multislots
        self.table: dict[Hashable, Element] = {}  # the live facts by key, oldest version first
        self.sure_types: dict[Any, frozenset[type]] = {}  # by key: a Fact's values that need no checking
        self.lasting = True  # no rule holds its facts' addresses, and none has gone: code need not check
        self.enter: Any = None  # set by the network: matches a new element
        self.searches: dict[Any, None] = {}  # suspended ones that a new fact may change
        self.blocked_searches: dict[Any, None] = {}  # and those that a retraction may

    def elements(self) -> list[Element]:
        """The live facts, in index order."""
        return sorted(self.table.values(), key=lambda element: element.index)

    def fields(self, element: Element) -> list[tuple[str | None, Any]]:
        """A fact's CLIPS values by slot name. Ordered fields are one tuple, under None."""
        if self.slots is None:
            return [(None, element.values)]
        return list(zip(self.slots, element.values, strict=True))

    def fill(self, given: dict[str, Any]) -> tuple[Any, ...]:
        """A template fact's values, with defaults for the slots that are not `given`."""
        return tuple(given.get(slot, () if slot in self.multislots else NIL) for slot in self.slots or ())

    def show(self, element: Element, only: Collection[int] | None = None) -> str:
        """A fact in CLIPS notation. With `only`, each run of other slots shrinks to `...`."""
        words = [self.name]
        for position, (slot, value) in enumerate(self.fields(element)):
            texts = [self.write(field) for field in (value if isinstance(value, tuple) else [value])]
            if slot is None:
                words += texts
            elif only is None or position in only:
                words.append(f"({' '.join([slot, *texts])})")
            elif words[-1] != "...":
                words.append("...")
        return f"({' '.join(words)})"

    def write(self, field: object) -> str:
        return written(field)

    def emit_slot(self, source: Source, values: str, slot: str | None) -> str:
        """Python that reads a slot from an element's values."""
        return values if slot is None or self.slots is None else f"{values}[{self.slots.index(slot)}]"

    def emit_length(self, slot: str, least: int, exact: bool) -> str:
        return f"len({slot}) {'==' if exact else '>='} {least}"

    def optional(self, slots: Iterable[str | None]) -> frozenset[str]:
        """Those of `slots` that a fact may lack."""
        return frozenset()

    def emit_has(self, source: Source, values: str, slot: str) -> str:
        return "True"

    def emit_address(self, source: Source, element: str) -> str:
        """Python for the value of a variable that is bound to the fact itself."""
        return f"{source.ref(FactAddress)}({element})"
