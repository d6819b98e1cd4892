"""The trees that make, change, read and search for instances, and send them messages."""

from __future__ import annotations

from collections.abc import Iterable
from sys import intern
from typing import Any

import cython

from ..model.errors import EvaluationError, Position
from .control import SetQuery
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

    from .control import values_of
    from .messages import begin_initialising, build, end_initialising, given_value, send, set_defaults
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


def _arguments(receiver: object, trees: tuple[Any, ...], frame: Frame) -> tuple[Any, ...]:
    values = new_tuple(len(trees) + 1)
    put(values, 0, receiver)
    for position in range(len(trees)):
        tree = item_at(cast(Borrowed, trees), position)
        put(values, position + 1, cast(Tree, tree).value(frame))
    return finished(values)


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
        return send(population, frame, message, _arguments(self.receiver.value(frame), self.arguments, frame))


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
                if by_message:
                    send(population, frame, slot.message, _arguments(instance, self.sources[position], frame))
                else:
                    population.store(instance, slot, values_of(self.sources[position], frame))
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


class Query(SetQuery):
    """An instance-set query. Each member gives classes. Its variables hold names."""

    def __init__(
        self, name: str, module: str, slot: Index, members: list[Any], condition: Tree, body: Tree
    ) -> None:
        SetQuery.__init__(self, name, slot, slot + len(members), members, condition, body)
        self.module = module

    def _family(self, frame: Frame, named: Layout) -> tuple[Layout, ...]:
        for module, layouts in named.family:
            if module == self.module:
                return layouts
        found: tuple[Layout, ...] = population_of(frame).system.family_layouts(named, self.module)
        named.family += ((self.module, found),)
        return found

    def search(self, frame: Frame, members: tuple[Any, ...], member: Index, found: list[Any] | None) -> bool:
        named: Layout
        layout: Layout
        for named in cast(tuple, members[member]):  # type: ignore[type-arg]
            for layout in self._family(frame, named):
                place = layout.first
                layout.readers += 1
                try:
                    while place < len(layout.members) and (not member or self.all_there(frame, member)):
                        instance = layout.members[place]
                        place += 1
                        if instance is not None and self.consider(frame, members, member, found, instance):
                            return True
                finally:
                    layout.readers -= 1
        return False

    def bind(self, frame: Frame, member: Index, candidate: object) -> None:
        hold(frame.stack, frame.base + self.slot + member, cast(Borrowed, cast(Instance, candidate).name))
        hold(frame.stack, frame.base + self.held + member, cast(Borrowed, candidate))

    def is_there(self, frame: Frame, candidate: Borrowed) -> bool:
        return not cast(Instance, candidate).is_deleted

    def as_value(self, candidate: object) -> Any:
        return cast(Instance, candidate).name
