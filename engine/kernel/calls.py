"""The trees that call Python functions: CLIPS's built-in ones, and users' tests and actions."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from functools import partial
from typing import Any

import cython

from ..model.errors import DefruleError, EvaluationError, Position
from .failures import TOO_DEEP, located
from .host import stopped_at_entry
from .trees import Frame, Test, Tree

if cython.compiled:
    from cython import cast
else:
    from typing import cast

    from .control import spliced
    from .records import *
    from .trees import FALSE_SYMBOL, TRUE_SYMBOL


def values_of(trees: tuple[Any, ...], frame: Frame) -> tuple[Any, ...]:
    values = new_tuple(len(trees))
    for position in range(len(trees)):
        put(values, position, cast(Tree, trees[position]).value(frame))
    return finished(values)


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
        arguments, count = self.arguments, len(self.arguments)
        if count > 3 or self.keywords:
            values, count = values_of(arguments, frame), count - len(self.keywords)
            frame.begun = True
            if self.keywords:
                return self.function(*values[:count], **dict(zip(self.keywords, values[count:], strict=True)))
            return self.function(*values)
        a = cast(Tree, arguments[0]).value(frame) if count > 0 else None
        b = cast(Tree, arguments[1]).value(frame) if count > 1 else None
        c = cast(Tree, arguments[2]).value(frame) if count > 2 else None
        frame.begun = True
        if count < 2:
            return self.function(a) if count else self.function()
        return self.function(a, b) if count == 2 else self.function(a, b, c)

    def value(self, frame: Frame) -> Any:
        try:
            return self.result(frame)
        except DefruleError as error:
            raise located(error, self.position)  # noqa: B904
        except RecursionError:
            if self.position is None:
                raise
            raise EvaluationError(TOO_DEEP, self.position) from None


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

    def value(self, frame: Frame) -> Any:
        try:
            return self.result(frame)
        except BaseException as error:
            frame.begun = frame.begun and not stopped_at_entry(error, self.function)
            raise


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
