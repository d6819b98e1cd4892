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
from .trees import Frame, Held, Tree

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
    is_wanted: bool  # something takes its value

    def value(self, frame: Frame) -> Any:
        try:
            return self.attempt(frame)
        except DefruleError as error:
            raise located(error, self.position)  # noqa: B904

    def attempt(self, frame: Frame) -> Any:
        raise NotImplementedError

    def address(self, element: Element | None) -> Any:
        """There is no fact if its logical support had gone already."""
        if not self.is_wanted:
            return None
        return FALSE_SYMBOL if element is None else address_of(element)


def subject(tree: Tree, frame: Frame) -> Any:
    """The Element that a tree stands for, with no address made on the way; or else its value."""
    if type(tree) is Held and cast(Held, tree).column < 0:
        return cast(object, frame.stack[frame.base + cast(Held, tree).slot])
    value = tree.value(frame)
    return cast(FactAddress, value).element if type(value) is FactAddress else value


class Assert(FactTree):
    def __init__(self, relation: Relation, values: Tree, operations: Any, position: Position | None) -> None:
        self.relation, self.values, self.operations, self.position = relation, values, operations, position
        self.is_wanted = True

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
            fact = subject(cast(Tree, self.facts[position]), frame)
            if type(fact) is Element:
                memory.remove(memory.current(cast(Element, fact)))  # type: ignore[arg-type]
            else:
                self.operations.retract(frame.context.engine, fact, position + 1)


class Change(FactTree):
    """`modify` or `duplicate`. Each source gives a slot's value."""

    def __init__(
        self, name: str, fact: Tree, sources: dict[Any, Tree], operations: Any, position: Position | None
    ) -> None:
        self.name, self.keeps_original, self.fact = name, name == "duplicate", fact
        self.slots, self.sources = tuple(sources), tuple(sources.values())
        self.operations, self.position, self.is_wanted = operations, position, True
        self.known: tuple[Any, ...] | None = (
            None  # the latest relation, then the source for each of its slots
        )

    def attempt(self, frame: Frame) -> Any:
        memory = cast(WorkingMemory, frame.context.memory)
        fact = subject(self.fact, frame)
        given = values_of(self.sources, frame)
        old: Element | None
        if type(fact) is Element:
            old = memory.current(cast(Element, fact))
        else:
            old = self.operations.find(frame.context.engine, self.name, 1, fact)
        if old is None or old.relation.slots is None:
            return self.operations.refuse_change(self.name, fact, old)
        relation = old.relation
        values = self._changed(relation, old.values, given)
        if frame.context.checks_constraints:
            self.operations.check(relation, values)
        if self.keeps_original:
            return self.address(memory.insert(new_element(relation, values)))
        return self.address(memory.replace(old, values))

    def _changed(self, relation: Relation, old: tuple[Any, ...], given: tuple[Any, ...]) -> tuple[Any, ...]:
        if self.known is None or self.known[0] is not relation:
            by_position = {
                self.operations.position_of(relation, slot): n for n, slot in enumerate(self.slots)
            }
            self.known = (relation, *[by_position.get(position) for position in range(len(old))])
        known, values = self.known, new_tuple(len(old))
        for position in range(len(old)):
            value, source = old[position], known[position + 1]
            if source is not None:
                is_multislot: bool = type(value) is tuple
                value = given[small_value(source)]
                if is_multislot and type(value) is not tuple:
                    value = spliced((value,))
                elif not is_multislot and (value is None or type(value) is tuple):
                    value = self.operations.only_value(self.slots[source], value)
            put(values, position, value)
        return finished(values)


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
            return cast(Element, fact).values
        return FactTree.value(self, frame)

    def measure(self, frame: Frame) -> int:
        fact = frame.stack[frame.base + self.fact.slot]
        if self.column >= 0 and cast(Element, fact).home and cast(Element, fact).codes[self.column] & 1:
            frame.integer = cast(Element, fact).codes[self.column] >> 1
            return INTEGER
        return frame.unbox(self.value(frame))

    def attempt(self, frame: Frame) -> Any:
        return self.operations.slot_of(frame.context.engine, subject(self.fact, frame), self.slot)


class Query(Loop):
    """A fact-set query. Each member gives its variable's relations. After the variables comes its result."""

    def __init__(self, name: str, slot: Index, members: Iterable[Tree], condition: Tree, body: Tree) -> None:
        self.slot, self.members, self.condition, self.body = slot, tuple(members), condition, body
        self.stops_at_first = name.endswith(("-fact", "-factp"))
        self.gathers, self.finds = name.startswith(("find", "delayed")), name.startswith("find")

    def value(self, frame: Frame) -> Any:
        members = values_of(self.members, frame)
        start, count = frame.base + self.slot, len(members)
        hold(frame.stack, start + count, cast(Borrowed, FALSE_SYMBOL))
        found: list[Any] | None = [] if self.gathers else None
        self._search(frame, members, 0, found)
        if self.finds:
            return tuple([address_of(element) for element in found or ()])
        if found is not None:
            for first in range(len(found) // count):
                for member in range(count):
                    element = found[first * count + member]
                    hold(frame.stack, start + member, cast(Borrowed, element))
                if self._all_there(frame, count) and self._visit(frame):
                    break
        return cast(object, frame.stack[start + count])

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
                    hold(frame.stack, start + member, cast(Borrowed, element))
                    frame.context.tick()
                    if member + 1 < len(members):
                        if self._search(frame, members, member + 1, found):
                            return True
                    elif self.condition.holds(frame):
                        if found is not None:
                            for position in range(start, start + member + 1):
                                found.append(cast(object, frame.stack[position]))
                        elif self._visit(frame):
                            return True
                        if self.stops_at_first:
                            return True
            finally:
                memory.close(cursor)
        return False

    def _visit(self, frame: Frame) -> bool:
        result = self.body.value(frame)
        hold(frame.stack, frame.base + self.slot + len(self.members), cast(Borrowed, result))
        return self.stops(frame)

    def _all_there(self, frame: Frame, count: Index) -> bool:
        """Whether the facts of the first `count` variables have not been retracted."""
        for member in range(count):
            element = cast(Element, frame.stack[frame.base + self.slot + member])
            if not element.home and cast(WorkingMemory, frame.context.memory).current(element) is None:
                return False
        return True
