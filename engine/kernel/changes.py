"""The trees that make, change, read and search for CLIPS facts."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

import cython

from ..model.errors import DefruleError, Position
from .control import Loop
from .elements import Element, FactAddress, Relation
from .failures import located
from .memory import WorkingMemory
from .trees import Frame, Tree

if cython.compiled:
    from cython import cast
else:
    from typing import cast

    from .calls import values_of
    from .control import spliced
    from .elements import address_of, new_element
    from .records import *
    from .trees import FALSE_SYMBOL


class FactTree(Tree):
    """What is unusual or wrong is left to `operations`, which is the module `clips.fact_operations`."""

    operations: Any
    position: Position | None

    def value(self, frame: Frame) -> Any:
        try:
            return self.attempt(frame)
        except DefruleError as error:
            raise located(error, self.position)  # noqa: B904

    def attempt(self, frame: Frame) -> Any:
        raise NotImplementedError

    def find(self, frame: Frame, fact: Any, function: str, argument: Index) -> Element | None:
        """The fact at an address or an index, as it is now."""
        if type(fact) is FactAddress:
            return cast(WorkingMemory, frame.context.memory).current(cast(FactAddress, fact).element)
        return self.operations.find(frame.context.engine, function, argument, fact)  # type: ignore[no-any-return]

    def address(self, element: Element | None) -> Any:
        """There is no fact if its logical support had gone already."""
        return FALSE_SYMBOL if element is None else address_of(element)


class Assert(FactTree):
    def __init__(self, relation: Relation, values: Tree, operations: Any, position: Position | None) -> None:
        self.relation, self.values, self.operations, self.position = relation, values, operations, position

    def attempt(self, frame: Frame) -> Any:
        values: tuple[Any, ...] = self.values.value(frame)
        if frame.context.checks_constraints:
            self.operations.check(self.relation, values)
        return self.address(
            cast(WorkingMemory, frame.context.memory).insert(new_element(self.relation, values))
        )


class Retract(FactTree):
    def __init__(self, facts: Iterable[Tree], operations: Any, position: Position | None) -> None:
        self.facts, self.operations, self.position = tuple(facts), operations, position

    def attempt(self, frame: Frame) -> Any:
        memory = cast(WorkingMemory, frame.context.memory)
        for position in range(len(self.facts)):
            fact = cast(Tree, self.facts[position]).value(frame)
            if type(fact) is FactAddress:
                memory.remove(memory.current(cast(FactAddress, fact).element))  # type: ignore[arg-type]
            else:
                self.operations.retract(frame.context.engine, fact, position + 1)


class Change(FactTree):
    """`modify` or `duplicate`. Each source gives a slot's value."""

    def __init__(
        self, name: str, fact: Tree, sources: dict[Any, Tree], operations: Any, position: Position | None
    ) -> None:
        self.name, self.keeps_original, self.fact = name, name == "duplicate", fact
        self.slots, self.sources = tuple(sources), tuple(sources.values())
        self.operations, self.position = operations, position

    def attempt(self, frame: Frame) -> Any:
        fact = self.fact.value(frame)
        given = values_of(self.sources, frame)
        old = self.find(frame, fact, self.name, 1)
        if old is None or old.relation.slots is None:
            return self.operations.refuse_change(self.name, fact, old)
        relation, changed = old.relation, list(old.values)
        for number in range(len(given)):
            slot, value = self.slots[number], given[number]
            position = relation.positions.get(slot)
            if position is None:
                self.operations.position_of(relation, slot)
            elif type(changed[position]) is tuple:
                changed[position] = value if type(value) is tuple else spliced((value,))
            elif value is None or type(value) is tuple:
                changed[position] = self.operations.only_value(slot, value)
            else:
                changed[position] = value
        values, memory = tuple(changed), cast(WorkingMemory, frame.context.memory)
        if frame.context.checks_constraints:
            self.operations.check(relation, values)
        if self.keeps_original:
            return self.address(memory.insert(new_element(relation, values)))
        return self.address(memory.replace(old, values))


class SlotOf(FactTree):
    """`?fact:slot`"""

    def __init__(self, fact: Tree, slot: str, operations: Any, position: Position | None) -> None:
        self.fact, self.slot, self.operations, self.position = fact, slot, operations, position

    def value(self, frame: Frame) -> Any:
        address: FactAddress = self.fact.value(frame)
        if address.element.home:
            if address.element.relation.slots is None and self.slot == "implied":
                return address.element.values
            position = address.element.relation.positions.get(self.slot)
            if position is not None:
                return address.element.values[small_value(position)]
        return FactTree.value(self, frame)

    def attempt(self, frame: Frame) -> Any:
        return self.operations.slot_of(frame.context.engine, self.fact.value(frame), self.slot)


class Query(Loop):
    """A fact-set query. Each member gives its variable's relations. After the variables comes its result."""

    def __init__(self, name: str, slot: Index, members: Iterable[Tree], condition: Tree, body: Tree) -> None:
        self.slot, self.members, self.condition, self.body = slot, tuple(members), condition, body
        self.stops_at_first = name.endswith(("-fact", "-factp"))
        self.gathers, self.finds = name.startswith(("find", "delayed")), name.startswith("find")

    def value(self, frame: Frame) -> Any:
        members = values_of(self.members, frame)
        start, count = frame.base + self.slot, len(members)
        frame.stack[start + count] = FALSE_SYMBOL
        found: list[Any] | None = [] if self.gathers else None
        self._search(frame, members, 0, found)
        if self.finds:
            return tuple(found)  # type: ignore[arg-type]
        if found is not None:
            for first in range(len(found) // count):
                frame.stack[start : start + count] = found[first * count : (first + 1) * count]
                if self._all_there(frame, count) and self._visit(frame):
                    break
        return frame.stack[start + count]

    def _search(self, frame: Frame, members: tuple[Any, ...], member: Index, found: list[Any] | None) -> bool:
        """Go through one member's facts, and for each through those of the rest. Returns whether to stop."""
        memory = cast(WorkingMemory, frame.context.memory)
        start = frame.base + self.slot
        for relation in cast(tuple, members[member]):  # type: ignore[type-arg]
            cursor = memory.open(relation)
            try:
                while True:
                    element = cursor.advance()
                    if element is None or (member and not self._all_there(frame, member)):
                        break
                    frame.stack[start + member] = address_of(element)
                    frame.context.tick()
                    if member + 1 < len(members):
                        if self._search(frame, members, member + 1, found):
                            return True
                    elif self.condition.holds(frame):
                        if found is not None:
                            found.extend(frame.stack[start : start + member + 1])
                        elif self._visit(frame):
                            return True
                        if self.stops_at_first:
                            return True
            finally:
                memory.close(cursor)
        return False

    def _visit(self, frame: Frame) -> bool:
        result = self.body.value(frame)
        frame.stack[frame.base + self.slot + len(self.members)] = result
        return self.stops(frame)

    def _all_there(self, frame: Frame, count: Index) -> bool:
        """Whether the facts of the first `count` variables have not been retracted."""
        for member in range(count):
            element = cast(FactAddress, frame.stack[frame.base + self.slot + member]).element
            if not element.home and cast(WorkingMemory, frame.context.memory).current(element) is None:
                return False
        return True
