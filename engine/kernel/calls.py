"""The trees that call Python functions: CLIPS's built-in ones, and users' tests and actions."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterable
from functools import partial
from typing import Any

import cython

from ..model.errors import DefruleError, EvaluationError, Position
from .failures import locate_exception, located
from .host import stopped_at_entry
from .trees import Frame, Test, Tree

if cython.compiled:
    from cython import cast
else:
    from typing import cast

    from .control import spliced, values_of
    from .records import *
    from .trees import FALSE_SYMBOL, TRUE_SYMBOL


class TheEngine(Tree):
    def value(self, frame: Frame) -> Any:
        return frame.context.engine


class Checked(Tree):
    """A value that is not of one of `types` goes through `otherwise`, which may raise."""

    def __init__(
        self, source: Tree, types: frozenset[type], otherwise: Callable[[Any], Any], position: Position | None
    ) -> None:
        self.source, self.types, self.otherwise, self.position = source, types, otherwise, position
        self.usual: type | None = None

    def value(self, frame: Frame) -> Any:
        value = self.source.value(frame)
        if type(value) is self.usual:
            return value
        if type(value) in self.types:
            self.usual = type(value)
            return value
        try:
            return self.otherwise(value)
        except DefruleError as error:
            raise located(error, self.position)  # noqa: B904


class OfType(Test):
    def __init__(self, source: Tree, types: frozenset[type]) -> None:
        self.source, self.types = source, types

    def holds(self, frame: Frame) -> bool:
        return type(self.source.value(frame)) in self.types


class Call(Tree):
    """The last arguments go by the names in `keywords`. An error with no position gets this one, if given."""

    def __init__(
        self,
        function: Callable[..., Any],
        arguments: Iterable[Tree],
        position: Position | None = None,
        keywords: Iterable[str] = (),
    ) -> None:
        self.function, self.arguments, self.keywords = function, tuple(arguments), tuple(keywords)
        self.position = position

    def result(self, frame: Frame) -> Any:
        """The arguments go on the frame's stack, so that no tuple is made."""
        arguments = cast(Borrowed, self.arguments)
        start = frame.reserve(size_of(arguments))
        try:
            for position in range(size_of(arguments)):
                argument = item_at(arguments, position)
                value = cast(Tree, argument).value(frame)
                keep_at(frame.stack, start + position, cast(Borrowed, value))
            return call_with(self.function, frame, start, self.keywords)
        finally:
            frame.drop(start)

    def value(self, frame: Frame) -> Any:
        has_ended: bool = False
        try:
            result, has_ended = self.result(frame), True
        finally:  # compiled, an `except` would cost something even when nothing is raised
            if not has_ended:
                self.fail(frame)
        return result

    def fail(self, frame: Frame) -> None:
        locate_exception(self.position)


class Predicate(Call):
    """Its function answers as Python does, and not with TRUE or FALSE."""

    def value(self, frame: Frame) -> Any:
        return TRUE_SYMBOL if self.holds(frame) else FALSE_SYMBOL

    def holds(self, frame: Frame) -> bool:
        if self.position is None:
            return bool(self.result(frame))
        return bool(Call.value(self, frame))


class Method(Call):
    """A Python rule's action."""

    def fail(self, frame: Frame) -> None:
        frame.begun = frame.begun and not stopped_at_entry(sys.exception(), self.function)


class Special(Call):
    """Its function gets the engine and then, for each argument, a function that evaluates it."""

    def result(self, frame: Frame) -> Any:
        return self.function(
            frame.context.engine, *[partial(frame.evaluate, tree) for tree in self.arguments]
        )


class Row(Tree):
    """A tuple of values. If it `splices`, that is a multifield."""

    def __init__(self, parts: Iterable[Tree], splices: bool) -> None:
        self.parts, self.splices = tuple(parts), splices

    def value(self, frame: Frame) -> Any:
        values = values_of(self.parts, frame)
        for position in range(len(values) if self.splices else 0):
            if type(values[position]) is tuple or values[position] is None:
                return values[0] if len(values) == 1 and values[0] is not None else spliced(values)
        return values


class Salience(Tree):
    """A salience that cannot be had is None, and goes to `complain`: it must not break off matching."""

    def __init__(self, source: Tree, limit: Code, complain: Callable[[Any], object]) -> None:
        self.source, self.limit, self.complain = source, limit, complain

    def value(self, frame: Frame) -> Any:
        try:
            value = self.source.value(frame)
        except EvaluationError as error:
            value = error
        if is_small(value) and -self.limit <= small_value(value) <= self.limit:
            return value
        self.complain(value)
        return None
