"""Instances of CLIPS's classes, and the two kinds of element that stand for one.

The network holds one element for an instance, which changes with it. It belongs to the relation `Objects`,
and has a value for each column: each slot that some pattern reads, whatever the class. Everything else sees
versions: elements of the instance's own class, which never change, and are made only when asked for.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from sys import intern
from typing import Any

import cython

from ..model.errors import EvaluationError
from ..model.values import NIL, written
from .elements import Element, Relation
from .trees import Frame, Test

if cython.compiled:
    from cython import cast
else:
    from typing import cast

    from .elements import set_values, traced_element
    from .records import *

FIRST_COLUMNS = ADDRESS, CLASS, NAME = "", "is-a", "name"  # any other is a slot's name: in a tuple, if multi
FIRST_INDEX = 2**40  # so that instances come after facts


class Shared:
    """The value of a slot that is stored with its class."""

    def __init__(self, value: Any) -> None:
        self.value = value
        self.count = 0  # of the instances that have it
        self.layouts: list[Layout] = []  # of the classes that do


class Slot:
    """A slot as one class has it, in one engine. Its `owner` is the class that defines it."""

    def __init__(self, definition: Any, owner: Any, position: Index, shared: Shared | None) -> None:
        self.definition, self.owner, self.position, self.shared = definition, owner, position, shared
        self.name, self.multi, self.message = (
            intern(definition.name),
            definition.multi,
            intern(definition.message),
        )
        self.is_reactive = definition.is_reactive
        self.is_writable, self.is_initable = definition.is_writable, definition.is_initable
        self.default: Any = None  # None if it is dynamic, or if a value must be given
        self.make_default: Callable[[], Any] | None = None
        self.columns: list[int] = []

    def default_value(self) -> Any:
        return self.default if self.make_default is None else self.make_default()

    def in_column(self, column: Any, value: Any) -> Any:
        """A pattern reads a multifield if any of its classes has one by that name."""
        return value if self.multi or type(column) is str else (value,)

    def fitted(self, value: Any, instance: Instance) -> Any:
        if value is None:
            raise EvaluationError(f"the slot {self.name} of [{instance.name}] needs a value")
        if type(value) is not tuple:
            return (value,) if self.multi else value
        if self.multi:
            return value
        if len(value) != 1:
            raise EvaluationError(
                f"the slot {self.name} of [{instance.name}] holds exactly one value, not {written(value)}"
            )
        return value[0]


class Layout(Relation):
    """A class in one engine. A version's values are those of its slots, and then the instance itself."""

    has_instances = True

    def __init__(self, definition: Any, parts: Sequence[Slot], number: Index) -> None:
        names = [slot.name for slot in parts]
        Relation.__init__(self, definition.name, names, {slot.name for slot in parts if slot.multi})
        self.definition, self.parts, self.number = definition, tuple(parts), number
        self.by_name = {slot.name: slot for slot in parts}
        self.is_reactive, self.is_abstract = definition.is_reactive, definition.is_abstract
        self.ancestors = frozenset(definition.precedence)  # with itself
        # For each module whose queries have needed them, it and the subclasses that can be seen from there.
        self.family: tuple[tuple[str, tuple[Layout, ...]], ...] = ()
        self.is_removed, self.comes_apart = False, True
        self.chains: dict[str, Any] = {}  # by message, as far as they have been needed
        self.blank = tuple([() if slot.multi else NIL for slot in parts])
        self.sharing = tuple([slot.shared for slot in parts if slot.shared is not None])
        self.sources: list[Slot | None] = []  # for each column
        self.members: list[Instance | None] = []  # oldest first, with None for those that have gone
        self.count = self.first = 0  # how many are left, and where they start
        self.readers = 0  # queries that are going through them

    def enrol(self, instance: Instance) -> None:
        if len(self.members) > 2 * self.count + 8 and not self.readers:
            self.members, self.first = [each for each in self.members if each is not None], 0
            for place in range(len(self.members)):
                cast(Instance, self.members[place]).place = place
        instance.place = len(self.members)
        self.members.append(instance)
        self.count += 1

    def strike(self, instance: Instance) -> None:
        self.members[instance.place] = None
        self.count -= 1
        while self.first < len(self.members) and self.members[self.first] is None:
            self.first += 1

    def instances(self) -> list[Instance]:
        return [each for each in self.members if each is not None]

    def find(self, name: Any) -> Slot | None:
        """Most classes have few slots, and a search among those is quicker than a look-up."""
        parts = cast(Borrowed, self.parts)
        for position in range(min(size_of(parts), 12)):
            if cast(Slot, item_at(parts, position)).name is name:
                return cast(Slot, item_at(parts, position))
        return self.by_name.get(name)

    def slot(self, name: Any) -> Slot:
        slot = self.find(name)
        if slot is None:
            raise EvaluationError(self.definition.lacks(name))
        return slot

    def fields(self, element: Element) -> list[tuple[str | None, Any]]:
        return list(zip(self.slots or (), element.values, strict=False))

    def instance(self, element: Element) -> Instance:
        return element.values[len(self.parts)]  # type: ignore[no-any-return]

    def label(self, element: Element) -> str:
        return written(self.instance(element).name)

    def awaits_matching(self, element: Element) -> bool:
        return self.instance(element).awaits_matching()


class Instance:
    """As a CLIPS value, it is an instance address. Only a `Population` makes or changes one."""

    name: Any
    key: str  # its name as a plain string, which is quicker to look up
    layout: Layout
    values: list[Any]  # by slot; a shared slot's is elsewhere
    element: Element  # the network's
    index: Code
    place: Index  # among its layout's members

    if not cython.compiled:  # what C's zeroes stand for
        tag = 0  # the clock at its latest change
        recency = 0  # the time tag that the network is to give it
        is_deleted = False
        pending = 0  # what the network has yet to hear of it
        changed: list[int] | None = None  # the columns that it has yet to hear of
        matching: list[int] | None = None  # those that it is being told of; None for all
        is_initialising = False
        given: list[bool] | None = None  # the slots that initialising has set since they last had defaults
        is_successor = False  # to one of its name, whose shared slots keep their values
        has_defaults = False
        version: Element | None = None
        is_told = is_untold = False  # the journal has had it; it has changed since

    def __init__(self) -> None:
        raise TypeError("only make-instance makes instances")

    def read(self, slot: Slot) -> Any:
        if slot.position >= len(self.values):
            raise ValueError(f"{self} has no slot {slot.name}")
        return self.values[slot.position] if slot.shared is None else slot.shared.value

    def shown(self) -> Element:
        """Its latest version."""
        if self.version is None or (self.layout.sharing and not self.is_untold and self._is_outdated()):
            values = (*[self.read(slot) for slot in self.layout.parts], self)
            self.version = traced_element(self.layout, self.index, values)
            self.version.tag = self.tag
        return self.version

    def _is_outdated(self) -> bool:
        """A shared slot can change through another instance."""
        values = cast(Element, self.version).values
        for slot in self.layout.parts:  # noqa: SIM110 (a generator would be slow)
            if self.read(slot) is not values[slot.position]:
                return True
        return False

    def awaits_matching(self) -> bool:
        return bool(self.changed)

    def __str__(self) -> str:
        return f"<{'Stale ' if self.is_deleted else ''}Instance-{self.name}>"

    def __repr__(self) -> str:
        return str(self)


def row(instance: Instance, values: tuple[Any, ...], columns: list[Any]) -> tuple[Any, ...]:
    """The columns' values, given those of the slots."""
    cells = []
    for column in columns:
        slot: Slot | None = instance.layout.by_name.get(column if type(column) is str else column[0])
        if slot is not None:
            cells.append(slot.in_column(column, values[slot.position]))
        else:
            cells.append(
                instance.name if column == NAME else instance.layout.name if column == CLASS else instance
            )
    return tuple(cells)


class Objects(Relation):
    """What object patterns match. Its first column is the instance's address."""

    has_instances = True

    def __init__(self) -> None:
        Relation.__init__(self, "object", ())

    def version(self, element: Element) -> Element:
        return cast(Instance, element.items[0]).shown() if element.fact is None else element.fact

    def copy(self, element: Element, columns: list[Any]) -> Element:
        """A version as a network with these columns would hold it. The copy keeps it as its `fact`."""
        version: Element = element.fact if element.relation is self else element
        instance = cast(Layout, version.relation).instance(version)
        copy = traced_element(self, version.index, ())
        copy.fact, copy.hash = version, version.index - FIRST_INDEX
        set_values(copy, row(instance, version.values, columns))
        return copy

    def label(self, element: Element) -> str:
        return written(element.values[0].name)

    def awaits_matching(self, element: Element) -> bool:
        return cast(Instance, element.values[0]).awaits_matching()

    def show(self, element: Element, only: Any = None) -> str:
        return str(element.fact or element.values[0].shown())


class Concerns(Test):
    """Whether the instance that is being matched is of a class, and has a change, that matters here."""

    def __init__(self) -> None:
        self.by_class: list[bytes | None] = []  # by number: for each column, whether it matters

    def add(self, classes: Iterable[int], columns: Iterable[int]) -> None:
        for number in classes:
            self.by_class += [None] * (number + 1 - len(self.by_class))
            known = {column for column, matters in enumerate(self.by_class[number] or b"") if matters}
            known.update(columns)
            self.by_class[number] = bytes([column in known for column in range(max(known, default=0) + 1)])

    def admits(self, instance: Instance) -> bool:
        number, by_class = instance.layout.number, cast(Borrowed, self.by_class)
        if number >= size_of(by_class) or cast(object, member_at(by_class, number)) is None:
            return False
        if instance.matching is None:
            return True
        matters, changed = member_at(by_class, number), cast(Borrowed, instance.matching)
        for position in range(size_of(changed)):
            column = number_at(changed, position)
            if column < size_of(matters) and cast(bytes, matters)[column]:
                return True
        return False

    def holds(self, frame: Frame) -> bool:
        instance = cast(Element, frame.right.fact).items[0]
        return self.admits(cast(Instance, instance))
