"""The trees that make, change, read and search for CLIPS facts."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

import cython

from ..model.errors import DefruleError, EvaluationError, Position
from .control import SetQuery
from .elements import Element, FactAddress, Relation
from .failures import located
from .guard import BUSY
from .memory import WorkingMemory
from .trees import Frame, Held, Tree

if cython.compiled:
    from cython import cast
else:
    from typing import cast

    from .control import spliced, values_of
    from .elements import address_of, blank_element, new_element, put_value, seal, values_in
    from .records import *
    from .trees import FALSE_SYMBOL


class FactTree(Tree):
    """What is unusual or wrong is left to `operations`, which is the module `clips.fact_operations`."""

    operations: Any
    position: Position | None
    is_wanted: bool  # something takes its value

    def delegate(self, operation: str, arguments: tuple[Any, ...]) -> Any:
        try:
            return getattr(self.operations, operation)(*arguments)
        except DefruleError as error:
            raise located(error, self.position)  # noqa: B904

    def memory(self, frame: Frame) -> Borrowed:
        """Working memory would refuse a change from within a test too, but could not say where."""
        memory = cast(Borrowed, frame.context.memory)
        if cast(WorkingMemory, memory).guard.busy:
            raise EvaluationError(BUSY, self.position)
        return memory

    def address(self, element: Element | None) -> Any:
        """There is no fact if its logical support had gone already."""
        if not self.is_wanted:
            return None
        return FALSE_SYMBOL if element is None else address_of(element)

    def fill(self, frame: Frame, element: Element, position: Index, source: Borrowed) -> None:
        """Give a slot the value of a tree."""
        cast(Tree, source).store(frame, element, position)
        if element.relation.are_multi[position] or not _is_field(element, position):
            self._fit(element, position)

    def _fit(self, element: Element, position: Index) -> None:
        value = cast(object, value_at(cast(Borrowed, element), position))
        if not element.relation.are_multi[position]:
            slot = element.relation.slots[position]  # type: ignore[index]
            put_value(element, position, self.delegate("only_value", (slot, value)))
        elif type(value) is not tuple:
            put_value(element, position, spliced((value,)))

    def finish(self, frame: Frame, element: Element) -> None:
        seal(element)
        if frame.context.checks_constraints:
            self.delegate("check", (element.relation, values_in(element)))


def _is_field(element: Element, position: Index) -> bool:
    """A multifield is not, and nor is the None of a call that has no value."""
    value = element.items[position]
    return element.codes[position] & 1 != 0 or not (
        type(cast(object, value)) is tuple or cast(object, value) is None
    )


def subject(tree: Borrowed, frame: Frame) -> Any:
    """The Element that a tree stands for, with no address made on the way; or else its value."""
    if type(cast(Tree, tree)) is Held and cast(Held, tree).column < 0:
        return cast(object, frame.stack[frame.base + cast(Held, tree).slot])
    value = cast(Tree, tree).value(frame)
    return cast(FactAddress, value).element if type(value) is FactAddress else value


class Assert(FactTree):
    """It has a source for each slot, or for each part of an ordered fact."""

    def __init__(self, relation: Relation, sources: Iterable[Tree], operations: Any, position: Any) -> None:
        self.relation, self.sources = relation, tuple(sources)
        if relation.slots is not None and len(self.sources) != len(relation.are_multi):
            raise ValueError(f"a {relation.name} fact needs a source for each slot")
        self.operations, self.position, self.is_wanted = operations, position, True
        self.splices = False  # a part has been a multifield, so the fact's length is not known beforehand

    def value(self, frame: Frame) -> Any:
        element = self._made(frame)
        return self.address(cast(WorkingMemory, self.memory(frame)).change(None, element))

    def _made(self, frame: Frame) -> Element:
        if self.splices:
            return new_element(self.relation, spliced(values_of(self.sources, frame)))
        sources = cast(Borrowed, self.sources)
        element = blank_element(self.relation, size_of(sources))
        is_flat: bool = True
        for position in range(element.size):
            source = item_at(sources, position)
            if self.relation.slots is not None:
                self.fill(frame, element, position, source)
            else:
                cast(Tree, source).store(frame, element, position)
                is_flat = is_flat and _is_field(element, position)
        if not is_flat:
            self.splices = True
            return new_element(self.relation, spliced(values_in(element)))
        self.finish(frame, element)
        return element


class Retract(FactTree):
    def __init__(self, facts: Iterable[Tree], operations: Any, position: Position | None) -> None:
        self.facts, self.operations, self.position = tuple(facts), operations, position

    def value(self, frame: Frame) -> Any:
        memory, facts = self.memory(frame), cast(Borrowed, self.facts)
        for position in range(size_of(facts)):
            fact = subject(item_at(facts, position), frame)
            if type(fact) is not Element:
                self.delegate("retract", (frame.context.engine, fact, position + 1))
                continue
            if not cast(Element, fact).home:
                fact = cast(WorkingMemory, memory).current(cast(Element, fact))
            if fact is not None:
                cast(WorkingMemory, memory).change(cast(Element, fact), None)


class Change(FactTree):
    """`modify` or `duplicate`. Each source gives a slot's value."""

    def __init__(
        self, name: str, fact: Tree, sources: dict[Any, Tree], operations: Any, position: Position | None
    ) -> None:
        self.name, self.keeps_original, self.fact = name, name == "duplicate", fact
        self.slots, self.sources = tuple(sources), tuple(sources.values())
        self.operations, self.position, self.is_wanted = operations, position, True
        self.known: tuple[Any, ...] = (None,)  # see `_positions`

    def value(self, frame: Frame) -> Any:
        memory, sources = self.memory(frame), cast(Borrowed, self.sources)
        fact = subject(cast(Borrowed, self.fact), frame)
        old: Element | None
        if type(fact) is Element:
            old = cast(WorkingMemory, memory).current(cast(Element, fact))
        else:
            old = self.delegate("find", (frame.context.engine, self.name, 1, fact))
        if old is None or old.relation.slots is None:
            return self.delegate("refuse_change", (self.name, fact, old))
        known = self.known if self.known[0] is old.relation else self._positions(old.relation)
        new = blank_element(old.relation, old.size)
        for number in range(size_of(sources)):
            column = item_at(cast(Borrowed, known), number + 1)
            self.fill(frame, new, small_value(cast(object, column)), item_at(sources, number))
        if not old.home:  # a source has changed it
            fact, old = old, cast(WorkingMemory, memory).current(old)
            if old is None:
                return self.delegate("refuse_change", (self.name, fact, old))
        for position in range(new.size):
            if new.items[position] is EMPTY and not new.codes[position]:  # an integer may be only a code
                copy_value(new, position, cast(Borrowed, old), position)
        self.finish(frame, new)
        if self.keeps_original:
            return self.address(cast(WorkingMemory, memory).change(None, new))
        return self.address(cast(WorkingMemory, memory).supersede(old, new))

    def _positions(self, relation: Relation) -> tuple[Any, ...]:
        """The relation, then the position in it of each source's slot. The latest is kept."""
        self.known = (relation, *[self.delegate("position_of", (relation, slot)) for slot in self.slots])
        return self.known


class SlotOf(FactTree):
    """`?fact:slot`, for a query's variable. Where its template is certain, so is the slot's `column`."""

    def __init__(
        self, fact: Held, slot: str, column: Index, operations: Any, position: Position | None
    ) -> None:
        self.fact, self.slot, self.column = fact, slot, column
        self.operations, self.position = operations, position

    def value(self, frame: Frame) -> Any:
        fact = frame.stack[frame.base + self.fact.slot]
        if self.column >= 0 and cast(Element, fact).home:
            return cast(object, value_at(fact, self.column))
        if cast(Element, fact).home and cast(Element, fact).relation.slots is None and self.slot == "implied":
            return values_in(cast(Element, fact))
        return self.delegate("slot_of", (frame.context.engine, cast(Element, fact), self.slot))

    def measure(self, frame: Frame) -> int:
        fact = frame.stack[frame.base + self.fact.slot]
        if self.column >= 0 and cast(Element, fact).home and cast(Element, fact).codes[self.column] & 1:
            frame.integer = cast(Element, fact).codes[self.column] >> 1
            return INTEGER
        return frame.unbox(self.value(frame))


class Query(SetQuery):
    """A fact-set query. Each member gives relations. Its variables hold elements."""

    def __init__(self, name: str, slot: Index, members: Iterable[Tree], condition: Tree, body: Tree) -> None:
        SetQuery.__init__(self, name, slot, slot, members, condition, body)

    def search(self, frame: Frame, members: tuple[Any, ...], member: Index, found: list[Any] | None) -> bool:
        memory = cast(WorkingMemory, frame.context.memory)
        for relation in cast(tuple, members[member]):  # type: ignore[type-arg]
            cursor = memory.open(relation)
            try:
                while True:
                    element = cursor.advance()
                    if element is None or (member and not self.all_there(frame, member)):
                        break
                    if self.consider(frame, members, member, found, element):
                        return True
            finally:
                memory.close(cursor)
        return False

    def is_there(self, frame: Frame, candidate: Borrowed) -> bool:
        element = cast(Element, candidate)
        return element.home != 0 or cast(WorkingMemory, frame.context.memory).current(element) is not None

    def as_value(self, candidate: object) -> Any:
        return address_of(cast(Element, candidate))
