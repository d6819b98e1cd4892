"""The trees that make, change, read and search for instances, and send them messages."""

from __future__ import annotations

from collections.abc import Iterable
from sys import intern
from typing import Any

import cython

from ..model.errors import EvaluationError, Position
from .control import Loop
from .failures import locate_exception
from .instances import Instance, Layout, Slot
from .memory import WorkingMemory
from .messages import Turn
from .population import Population
from .trees import Constant, Frame, Tree

if cython.compiled:
    from cython import cast
else:
    from typing import cast

    from .calls import values_of
    from .messages import begin_initialising, build, end_initialising, given_value, keep, send, set_defaults
    from .records import *
    from .trees import FALSE_SYMBOL, TRUE_SYMBOL


def population_of(frame: Frame) -> Population:
    """An engine has none until it is needed."""
    population = cast(WorkingMemory, frame.context.memory).population
    return _new_population(frame) if population is None else cast(Population, population)


def _new_population(frame: Frame) -> Population:
    return frame.context.engine.objects.population  # type: ignore[no-any-return]


def _interned(name: Tree) -> Tree:
    """A name is found sooner if it is the very string that it is filed under."""
    text = cast(Constant, name).constant if type(name) is Constant else None
    return Constant(intern(text)) if type(text) is str else name


class ObjectTree(Tree):
    position: Position | None

    def value(self, frame: Frame) -> Any:
        has_ended: bool = False
        try:
            result, has_ended = self.attempt(population_of(frame), frame), True
        finally:  # compiled, an `except` would cost something even when nothing is raised
            if not has_ended:
                locate_exception(self.position)
        return result

    def attempt(self, population: Population, frame: Frame) -> Any:
        raise NotImplementedError


class Send(ObjectTree):
    def __init__(self, receiver: Tree, message: Tree, arguments: Iterable[Tree], position: Any) -> None:
        self.receiver, self.message, self.arguments = receiver, _interned(message), tuple(arguments)
        self.position = position

    def attempt(self, population: Population, frame: Frame) -> Any:
        message = self.message.value(frame)
        values = new_tuple(len(self.arguments) + 1)
        put(values, 0, self.receiver.value(frame))
        for position in range(len(self.arguments)):
            put(values, position + 1, cast(Tree, self.arguments[position]).value(frame))
        return send(population, frame, message, finished(values))


class NextHandler(ObjectTree):
    """With no `arguments`, the next handler gets those that this one got."""

    def __init__(self, turn: Tree, arguments: Tree | None, position: Position | None) -> None:
        self.turn, self.arguments, self.position = turn, arguments, position

    def attempt(self, population: Population, frame: Frame) -> Any:
        turn: Turn | None = self.turn.value(frame)
        if turn is None:
            raise EvaluationError("this handler shadows no other, so there is no next one to call")
        if self.arguments is None:
            return turn.chain.proceed(frame, turn.position, turn.arguments)
        return turn.chain.proceed(frame, turn.position, (turn.arguments[0], *self.arguments.value(frame)))


class SlotOf(ObjectTree):
    """`?instance:slot`. In a handler, it means the very slot that the class `owner` defines."""

    def __init__(self, instance: Tree, name: str, owner: Any, position: Position | None) -> None:
        self.instance, self.name, self.owner, self.position = instance, intern(name), owner, position

    def value(self, frame: Frame) -> Any:
        instance: Instance = self.instance.value(frame)
        slot = instance.layout.find(self.name)
        if slot is None or instance.is_deleted or (slot.owner is not self.owner and self.owner is not None):
            return ObjectTree.value(self, frame)
        return instance.values[slot.position] if slot.shared is None else slot.shared.value

    def attempt(self, population: Population, frame: Frame) -> Any:
        instance = population.find(self.instance.value(frame), f"reading the slot {self.name}")
        return instance.read(self.slot(instance))

    def slot(self, instance: Instance) -> Slot:
        slot = instance.layout.slot(self.name)
        if slot.owner is not self.owner and self.owner is not None:
            raise EvaluationError(
                f"?self:{self.name} means the slot of {self.owner}, but {slot.owner} defines that again "
                f"for [{instance.name}]; use a message, or dynamic-get and dynamic-put"
            )
        return slot


class SetSlot(SlotOf):
    def __init__(self, instance: Tree, name: str, owner: Any, sources: Iterable[Tree], position: Any) -> None:
        SlotOf.__init__(self, instance, name, owner, position)
        self.sources = tuple(sources)

    def value(self, frame: Frame) -> Any:
        return ObjectTree.value(self, frame)

    def attempt(self, population: Population, frame: Frame) -> Any:
        instance: Instance = self.instance.value(frame)
        if len(self.sources) == 1:
            return population.write(instance, self.slot(instance), cast(Tree, self.sources[0]).value(frame))
        slot = self.slot(instance)
        return population.write(instance, slot, given_value(slot, values_of(self.sources, frame)))


class Overriding(ObjectTree):
    """`make-instance` or a relative. Each override is a tree for a slot's name, and trees for its values."""

    def __init__(self, function: str, subjects: Iterable[Tree], overrides: list[Any], position: Any) -> None:
        self.function, self.subjects, self.position = function, tuple(subjects), position
        self.names = tuple([_interned(name) for name, _ in overrides])
        self.sources = tuple([tuple(sources) for _, sources in overrides])
        self.delays = not function.startswith("active-")

    def attempt(self, population: Population, frame: Frame) -> Any:
        if not self.delays:
            return self.act(population, frame)
        population.hold()
        try:
            return self.act(population, frame)
        finally:
            population.resume()

    def act(self, population: Population, frame: Frame) -> Any:
        raise NotImplementedError

    def initialise(self, population: Population, frame: Frame, instance: Instance, by_message: bool) -> bool:
        begin_initialising(instance)
        try:
            for position in range(len(self.names)):
                slot = instance.layout.slot(cast(Tree, self.names[position]).value(frame))
                values = values_of(self.sources[position], frame)
                if by_message:
                    send(population, frame, slot.message, (instance,) + values)  # noqa: RUF005 (it is quicker)
                else:
                    population.store(instance, slot, values)
            if by_message:
                send(population, frame, "init", (instance,))
            else:
                set_defaults(population, instance)
        finally:
            is_complete = end_initialising(instance)
        return is_complete


class Make(Overriding):
    """Its subjects are a name and a class. `restore-instances` sends no messages."""

    def act(self, population: Population, frame: Frame) -> Any:
        name, layout = cast(Tree, self.subjects[0]).value(frame), cast(Tree, self.subjects[1]).value(frame)
        by_message: bool = self.function != "restore-instances"
        instance = build(population, frame, name, layout, by_message)
        if instance is None:
            return FALSE_SYMBOL
        is_complete: bool = False
        try:
            is_complete = self.initialise(population, frame, instance, by_message)
        finally:
            if not is_complete:
                population.delete(instance)
        return instance.name if is_complete else FALSE_SYMBOL


class Initialise(Overriding):
    def act(self, population: Population, frame: Frame) -> Any:
        instance = population.find(cast(Tree, self.subjects[0]).value(frame), self.function)
        return instance.name if self.initialise(population, frame, instance, True) else FALSE_SYMBOL


class Alter(Overriding):
    """It works out the overrides, and sends them in its `message`. A copy's name is its second subject."""

    message: str

    def act(self, population: Population, frame: Frame) -> Any:
        overrides: list[Any] = []
        for position in range(len(self.names)):
            overrides.append(cast(Tree, self.names[position]).value(frame))
            overrides.append(values_of(self.sources[position], frame))
        instance = population.find(cast(Tree, self.subjects[0]).value(frame), self.function)
        if len(self.subjects) == 1:
            return send(population, frame, self.message, (instance, overrides))
        name = cast(Tree, self.subjects[1]).value(frame)
        return send(population, frame, self.message, (instance, name, overrides))


class Unmake(ObjectTree):
    """`unmake-instance` of one instance. Anything else goes to `otherwise`, with the engine."""

    def __init__(self, instance: Tree, otherwise: Any, position: Position | None) -> None:
        self.instance, self.otherwise, self.position = instance, otherwise, position

    def attempt(self, population: Population, frame: Frame) -> Any:
        instance = self.instance.value(frame)
        if type(instance) is not Instance or cast(Instance, instance).is_deleted:
            return self.otherwise(frame.context.engine, (instance,))
        send(population, frame, "delete", (instance,))
        return TRUE_SYMBOL if cast(Instance, instance).is_deleted else FALSE_SYMBOL


class Delay(ObjectTree):
    def __init__(self, body: Tree, position: Position | None) -> None:
        self.body, self.position = body, position

    def attempt(self, population: Population, frame: Frame) -> Any:
        population.hold()
        try:
            return self.body.value(frame)
        finally:
            population.resume()


class Query(Loop):
    """An instance-set query. Each member gives its variable's classes.

    Its variables hold names. After them come the instances themselves, and then its result.
    """

    def __init__(
        self, name: str, module: str, slot: Index, members: Iterable[Tree], condition: Tree, body: Tree
    ) -> None:
        self.slot, self.members, self.condition, self.body = slot, tuple(members), condition, body
        self.module = module
        self.stops_at_first = not name.endswith("instances")
        self.gathers, self.finds = name.startswith(("find", "delayed")), name.startswith("find")

    def value(self, frame: Frame) -> Any:
        members = values_of(self.members, frame)
        start, count = frame.base + self.slot, len(members)
        keep(frame, start + 2 * count, FALSE_SYMBOL)
        found: list[Any] | None = [] if self.gathers else None
        self._search(frame, members, 0, found)
        if self.finds:
            return tuple([cast(Instance, each).name for each in found])  # type: ignore[union-attr]
        if found is not None:
            for first in range(len(found) // count):
                for member in range(count):
                    instance = cast(Instance, found[first * count + member])
                    keep(frame, start + member, instance.name)
                    keep(frame, start + count + member, instance)
                if self._all_there(frame, count) and self._visit(frame):
                    break
        return cast(object, frame.stack[start + 2 * count])

    def _family(self, frame: Frame, named: Layout) -> tuple[Layout, ...]:
        for module, layouts in named.family:
            if module == self.module:
                return layouts
        found: tuple[Layout, ...] = population_of(frame).system.family_layouts(named, self.module)
        named.family += ((self.module, found),)
        return found

    def _search(self, frame: Frame, members: tuple[Any, ...], member: Index, found: list[Any] | None) -> bool:
        """Go through one member's instances, and for each through the rest. Returns whether to stop."""
        start, count = frame.base + self.slot, len(members)
        named: Layout
        layout: Layout
        for named in cast(tuple, members[member]):  # type: ignore[type-arg]
            for layout in self._family(frame, named):
                place = layout.first
                layout.readers += 1
                try:
                    while place < len(layout.members) and (not member or self._all_there(frame, member)):
                        instance = cast(Instance, layout.members[place])
                        place += 1
                        if instance is None:
                            continue
                        keep(frame, start + member, instance.name)
                        keep(frame, start + count + member, instance)
                        frame.context.tick()
                        if member + 1 < count:
                            if self._search(frame, members, member + 1, found):
                                return True
                        elif self.condition.holds(frame):
                            if found is not None:
                                for position in range(start + count, start + 2 * count):
                                    found.append(cast(object, frame.stack[position]))
                            elif self._visit(frame):
                                return True
                            if self.stops_at_first:
                                return True
                finally:
                    layout.readers -= 1
        return False

    def _visit(self, frame: Frame) -> bool:
        result = self.body.value(frame)
        keep(frame, frame.base + self.slot + 2 * len(self.members), result)
        return self.stops(frame)

    def _all_there(self, frame: Frame, count: Index) -> bool:
        """Whether the instances of the first `count` variables have not been deleted."""
        for member in range(count):
            if cast(Instance, frame.stack[frame.base + self.slot + len(self.members) + member]).is_deleted:
                return False
        return True
