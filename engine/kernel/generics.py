"""Calling a generic function: the first of its methods that applies to the arguments runs."""

from __future__ import annotations

from collections.abc import Iterable
from contextlib import nullcontext
from typing import Any

import cython

from ..model.errors import EvaluationError, Position
from ..model.values import written
from .control import Function
from .instances import Instance, Layout
from .objects import ObjectTree
from .population import Population
from .trees import Frame, Tree

if cython.compiled:
    from cython import cast
else:
    from typing import cast

    from .control import values_of
    from .elements import NAME_TYPE
    from .messages import invoke
    from .records import *
    from .trees import FALSE_SYMBOL, TRUE_SYMBOL, is_false


class Method:
    """For each parameter it has some classes or None, and a query or None.

    Without a `function`, it stands for the built-in function that its generic one overloads.
    """

    def __init__(self, definition: Any, function: Function | None, queries: Iterable[Any]) -> None:
        self.definition, self.function, self.queries = definition, function, tuple(queries)
        self.classes = tuple([each.classes or None for each in definition.restrictions])
        self.least, self.most = definition.least, -1 if definition.most is None else definition.most

    def applies(self, population: Population, frame: Frame, arguments: tuple[Any, ...]) -> bool:
        if len(arguments) < self.least or 0 <= self.most < len(arguments):
            return False
        for position in range(len(arguments) if self.classes else 0):
            parameter = min(position, len(self.classes) - 1)
            classes, query = self.classes[parameter], self.queries[parameter]
            if classes is not None and not self._is_of(population, arguments[position], classes):
                return False
            if query is not None and is_false(invoke(query, frame, arguments[position], arguments)):
                return False
        return True

    def _is_of(self, population: Population, value: Any, classes: tuple[Any, ...]) -> bool:
        """An instance is of its own class, and also a name or an address."""
        layout: Layout
        if type(value) is NAME_TYPE or type(value) is Instance:
            layout = population.primitives[type(value)]
            if _is_among(layout, classes):
                return True
        layout = population.layout_of(value, "a generic function")
        return _is_among(layout, classes)


def _is_among(layout: Layout, classes: tuple[Any, ...]) -> bool:
    for each in classes:  # noqa: SIM110 (a generator would be slow)
        if each in layout.ancestors:
            return True
    return False


class Generic:
    def __init__(self, name: str) -> None:
        self.name = name
        self.methods: tuple[Method, ...] = ()  # in order of precedence

    def call(self, population: Population, frame: Frame, arguments: tuple[Any, ...]) -> Any:
        methods = self.methods
        position = _applicable(population, frame, methods, 0, arguments)
        if position < 0:
            raise EvaluationError(f"no method of {self.name} applies to the arguments {written(arguments)}")
        if population.on_generic is None:
            return run(population, frame, methods, position, arguments)
        with population.on_generic(self.name, arguments):
            return run(population, frame, methods, position, arguments)


class Turn:
    """Where `call-next-method` goes on looking."""

    methods: tuple[Any, ...]
    position: Index
    arguments: tuple[Any, ...]


def _applicable(
    population: Population, frame: Frame, methods: tuple[Any, ...], start: Index, arguments: tuple[Any, ...]
) -> Index:
    for position in range(start, len(methods)):
        if cast(Method, methods[position]).applies(population, frame, arguments):
            return position
    return -1


def run(
    population: Population,
    frame: Frame,
    methods: tuple[Any, ...],
    position: Index,
    arguments: tuple[Any, ...],
) -> Any:
    """Run a method that applies."""
    method: Method = methods[position]
    turn: Turn = Turn.__new__(Turn)
    turn.methods, turn.position, turn.arguments = methods, position + 1, arguments
    if population.on_method is None and method.function is not None:
        return invoke(method.function, frame, turn, arguments)
    with (population.on_method or _unwatched)(method.definition, arguments):
        if method.function is None:
            return method.definition.builtin.call(frame.context.engine, arguments)
        return invoke(method.function, frame, turn, arguments)


def _unwatched(definition: Any, arguments: Any) -> Any:
    return nullcontext()


class Dispatch(ObjectTree):
    """Calls the generic function that a cell holds."""

    def __init__(self, number: Index, arguments: Iterable[Tree], position: Position | None) -> None:
        self.number, self.arguments, self.position = number, tuple(arguments), position

    def attempt(self, population: Population, frame: Frame) -> Any:
        generic: Generic = frame.context.cells[self.number]
        return generic.call(population, frame, values_of(self.arguments, frame))


class NextMethod(ObjectTree):
    """With no `arguments`, the next method gets those that this one got."""

    def __init__(self, turn: Tree, arguments: Tree | None, only_asks: bool, position: Any) -> None:
        self.turn, self.arguments, self.only_asks, self.position = turn, arguments, only_asks, position

    def attempt(self, population: Population, frame: Frame) -> Any:
        turn: Turn = self.turn.value(frame)
        arguments = turn.arguments if self.arguments is None else self.arguments.value(frame)
        position = _applicable(population, frame, turn.methods, turn.position, arguments)
        if self.only_asks:
            return FALSE_SYMBOL if position < 0 else TRUE_SYMBOL
        if position < 0:
            raise EvaluationError(f"this method shadows no other that applies to {written(arguments)}")
        if self.arguments is None or population.on_generic is None:
            return run(population, frame, turn.methods, position, arguments)
        with population.on_generic(turn.methods[position].definition.generic, arguments):
            return run(population, frame, turn.methods, position, arguments)
