"""Sending a message: the handlers that answer it, and the order in which they run.

A message's arguments begin with its receiver.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from sys import intern
from typing import Any

import cython

from ..model.errors import EvaluationError
from ..model.values import written
from .control import Function
from .instances import Instance, Layout, Slot
from .population import Population
from .trees import Frame

if cython.compiled:
    from cython import cast
else:
    from typing import cast

    from .control import spliced
    from .elements import NAME_TYPE
    from .records import *
    from .trees import FALSE_SYMBOL, TRUE_SYMBOL


def invoke(function: Function, frame: Frame, hidden: Any, arguments: tuple[Any, ...]) -> Any:
    """Call a handler or a method, whose first variable is `hidden`. The caller has counted the arguments."""
    start, named = frame.reserve(function.size), function.least - 1
    try:
        keep_at(frame.stack, start, cast(Borrowed, hidden))
        for position in range(named):
            keep_at(frame.stack, start + 1 + position, item_at(cast(Borrowed, arguments), position))
        if function.takes_rest:
            rest = spliced(arguments[named:])
            keep_at(frame.stack, start + 1 + named, cast(Borrowed, rest))
        return function._run(frame, start, function.height)
    finally:
        frame.drop(start)


class Handler:
    def __init__(self, definition: Any) -> None:
        self.definition = definition

    def handle(self, population: Population, frame: Frame, arguments: tuple[Any, ...], turn: Any) -> Any:
        """`turn` leads to the handler that this one shadows, if there is one."""
        raise NotImplementedError


def _receiver(handler: Handler, arguments: tuple[Any, ...], count: Index) -> Instance:
    if count and len(arguments) != count:
        handler.definition.check_count(len(arguments) - 1)
    instance: Instance = arguments[0]
    if instance.is_deleted:
        raise EvaluationError(f"{handler.definition} cannot use [{instance.name}], which has been deleted")
    return instance


class Written(Handler):
    def __init__(self, definition: Any, function: Function) -> None:
        self.definition, self.function = definition, function

    def handle(self, population: Population, frame: Frame, arguments: tuple[Any, ...], turn: Any) -> Any:
        spare = len(arguments) + 1 - self.function.least
        if spare < 0 or (spare and not self.function.takes_rest):
            self.definition.check_count(len(arguments) - 1)
            raise ValueError(arguments)
        return invoke(self.function, frame, turn, arguments)


class Native(Handler):
    def __init__(self, definition: Any, function: Callable[..., Any]) -> None:
        self.definition, self.function = definition, function

    def handle(self, population: Population, frame: Frame, arguments: tuple[Any, ...], turn: Any) -> Any:
        self.definition.check_count(len(arguments) - 1)
        return self.function(_receiver(self, arguments, 0), *arguments[1:])


class Getter(Handler):
    def __init__(self, definition: Any, name: str) -> None:
        self.definition, self.name = definition, intern(name)

    def handle(self, population: Population, frame: Frame, arguments: tuple[Any, ...], turn: Any) -> Any:
        instance = _receiver(self, arguments, 1)
        return instance.read(instance.layout.slot(self.name))


class Putter(Handler):
    def __init__(self, definition: Any, name: str) -> None:
        self.definition, self.name = definition, intern(name)

    def handle(self, population: Population, frame: Frame, arguments: tuple[Any, ...], turn: Any) -> Any:
        instance = _receiver(self, arguments, 0)
        slot = instance.layout.slot(self.name)
        if len(arguments) == 2:
            return population.write(instance, slot, arguments[1])
        if slot.multi:
            return population.write(instance, slot, spliced(arguments[1:]))
        return population.write(instance, slot, given_value(slot, arguments[1:]))


def given_value(slot: Slot, values: tuple[Any, ...]) -> Any:
    """With no values, a slot goes back to its default."""
    if len(values) == 1:
        return values[0]
    return spliced(values) if values else slot.default_value()


class Creator(Handler):
    def handle(self, population: Population, frame: Frame, arguments: tuple[Any, ...], turn: Any) -> Any:
        _receiver(self, arguments, 1)
        return TRUE_SYMBOL


class Initialiser(Handler):
    def handle(self, population: Population, frame: Frame, arguments: tuple[Any, ...], turn: Any) -> Any:
        instance = _receiver(self, arguments, 1)
        set_defaults(population, instance)
        return instance


class Deleter(Handler):
    def handle(self, population: Population, frame: Frame, arguments: tuple[Any, ...], turn: Any) -> Any:
        population.delete(_receiver(self, arguments, 1))
        return TRUE_SYMBOL


class Modifier(Handler):
    """Its argument is a list: each slot's name, then a tuple of its values."""

    def __init__(self, definition: Any, by_message: bool) -> None:
        self.definition, self.by_message = definition, by_message

    def handle(self, population: Population, frame: Frame, arguments: tuple[Any, ...], turn: Any) -> Any:
        self._apply(population, frame, _receiver(self, arguments, 2), self._overrides(arguments[1]))
        return TRUE_SYMBOL

    def _overrides(self, argument: Any) -> list[Any]:
        if type(argument) is not list:
            message = self.definition.message
            raise EvaluationError(f"only modify-instance and its relatives can send {message}")
        return argument

    def _apply(self, population: Population, frame: Frame, instance: Instance, overrides: list[Any]) -> None:
        for position in range(len(overrides) // 2):
            slot = instance.layout.slot(overrides[2 * position])
            values: tuple[Any, ...] = overrides[2 * position + 1]
            if self.by_message:
                send(population, frame, slot.message, (instance,) + values)  # noqa: RUF005 (it is quicker)
            else:
                population.store(instance, slot, given_value(slot, values))  # whatever its access


class Duplicator(Modifier):
    """Its first argument is the copy's name."""

    def handle(self, population: Population, frame: Frame, arguments: tuple[Any, ...], turn: Any) -> Any:
        original = _receiver(self, arguments, 3)
        name, overrides = arguments[1], self._overrides(arguments[2])
        if isinstance(name, str) and population.named(name) is original:
            raise EvaluationError(f"a copy of [{original.name}] needs another name")
        copy = build(population, frame, name, original.layout, self.by_message)
        if copy is None:
            return FALSE_SYMBOL
        is_complete: bool = False
        begin_initialising(copy)
        given: list[bool] = copy.given  # type: ignore[assignment]
        try:
            self._apply(population, frame, copy, overrides)
            copy.is_initialising = self.by_message  # to CLIPS, what is copied directly is not initialised
            for part in copy.layout.parts:
                slot = cast(Slot, part)
                if slot.shared is None and not given[slot.position]:
                    self._copy(population, frame, copy, slot, original.read(slot))
            if self.by_message:
                send(population, frame, "init", (copy,))
            is_complete = True
        finally:
            end_initialising(copy)
            if not is_complete:
                population.delete(copy)
        return copy.name

    def _copy(self, population: Population, frame: Frame, copy: Instance, slot: Slot, value: Any) -> None:
        if self.by_message:
            send(population, frame, slot.message, (copy, *value) if slot.multi else (copy, value))
        else:
            population.store(copy, slot, value)


class Chain:
    """All that answers one message to one class. Its `handlers` are the `around` ones, then the primary."""

    def __init__(
        self, population: Population, arounds: Sequence[Any], befores: Any, primaries: Any, afters: Any
    ) -> None:
        self.population, self.arounds = population, len(arounds)
        self.handlers, self.befores, self.afters = (*arounds, *primaries), tuple(befores), tuple(afters)

    def proceed(self, frame: Frame, position: Index, arguments: tuple[Any, ...]) -> Any:
        handlers = cast(Borrowed, self.handlers)
        turn: Turn | None = None
        if position + 1 < size_of(handlers):
            turn = Turn.__new__(Turn)
            turn.chain, turn.position, turn.arguments = self, position + 1, arguments
        if position == self.arounds:
            self._call_each(cast(Borrowed, self.befores), frame, arguments)
        result = self._call(item_at(handlers, position), frame, arguments, turn)
        if position == self.arounds:
            self._call_each(cast(Borrowed, self.afters), frame, arguments)
        return result

    def _call_each(self, handlers: Borrowed, frame: Frame, arguments: tuple[Any, ...]) -> None:
        for position in range(size_of(handlers)):
            self._call(item_at(handlers, position), frame, arguments, None)

    def _call(self, handler: Borrowed, frame: Frame, arguments: tuple[Any, ...], turn: Any) -> Any:
        if self.population.on_handler is None:
            return cast(Handler, handler).handle(self.population, frame, arguments, turn)
        return self._call_aloud(cast(Handler, handler), frame, arguments, turn)

    def _call_aloud(self, handler: Handler, frame: Frame, arguments: tuple[Any, ...], turn: Any) -> Any:
        with self.population.on_handler(handler.definition, arguments):  # type: ignore[misc]
            return handler.handle(self.population, frame, arguments, turn)


class Turn:
    """Where `call-next-handler` goes on."""

    chain: Chain
    position: Index
    arguments: tuple[Any, ...]


def send(population: Population, frame: Frame, message: Any, arguments: tuple[Any, ...]) -> Any:
    receiver = arguments[0]
    if type(receiver) is NAME_TYPE:
        receiver = population.find(receiver, "send")
        arguments = (receiver, *arguments[1:])
    is_alive: bool = type(receiver) is Instance and not cast(Instance, receiver).is_deleted
    layout = cast(Instance, receiver).layout if is_alive else population.layout_of(receiver, "send")
    chain: Chain | None = layout.chains.get(message)
    if chain is None:
        chain = population.system.chain(layout, message, receiver)
    if population.on_message is None:
        return chain.proceed(frame, 0, arguments)
    with population.on_message(message, arguments):
        return chain.proceed(frame, 0, arguments)


def build(
    population: Population, frame: Frame, name: Any, layout: Layout, by_message: bool
) -> Instance | None:
    """A blank instance, in place of any of that name. Returns None if its logical support has gone."""
    if layout.is_abstract:
        raise EvaluationError(f"{layout.name} is an abstract class, and can have no instances of its own")
    if layout.is_removed:
        raise EvaluationError(f"the class {layout.name} has been removed")
    if type(name) is not NAME_TYPE and type(name) is not str:
        raise EvaluationError(f"an instance needs a symbol or an instance name, not {written(name)}")
    text: str = name if type(name) is str else str(name)
    if "::" in text:
        name = text = text.rpartition("::")[2]
    if type(name) is str:
        name = NAME_TYPE(text)
    old: Instance | None = population.by_name.get(text)
    if old is not None:
        if old.layout is not layout:
            raise EvaluationError(f"the name [{name}] is in use by an instance of {old.layout.name}")
        if by_message:
            send(population, frame, "delete", (old,))
        else:
            population.delete(old)
    instance = population.create(name, text, layout)
    if instance is not None:
        instance.is_successor = old is not None
        if by_message:
            send(population, frame, "create", (instance,))
    return instance


def begin_initialising(instance: Instance) -> None:
    if instance.is_initialising:
        raise EvaluationError(f"[{instance.name}] is being initialised already")
    instance.is_initialising, instance.has_defaults = True, False
    if instance.given is None:
        instance.given = [False] * len(instance.values)


def end_initialising(instance: Instance) -> bool:
    """Returns whether its handlers let it have its defaults."""
    instance.is_initialising = instance.is_successor = False
    if instance.given is not None and True not in instance.given:
        instance.given = None
    return instance.has_defaults


def set_defaults(population: Population, instance: Instance) -> None:
    """For the slots that have not been given a value."""
    given = instance.given
    if given is None or not instance.is_initialising:
        raise EvaluationError("init-slots can only be used while an instance is being initialised")
    for part in instance.layout.parts:
        slot = cast(Slot, part)
        if given[slot.position]:
            given[slot.position] = False
            continue
        if slot.default is None and slot.make_default is None:
            raise EvaluationError(
                f"the slot {slot.name} of [{instance.name}] has no default, and needs a value"
            )
        is_its_own = slot.shared is None or (slot.shared.count == 1 and not instance.is_successor)
        if is_its_own or slot.make_default is not None:
            population.store(instance, slot, slot.default_value())
            given[slot.position] = False
    instance.has_defaults = True
