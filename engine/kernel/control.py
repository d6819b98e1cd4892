"""The trees for variables, branches, loops and deffunctions."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from functools import partial
from typing import Any

import cython

from ..model.errors import DefruleError, EvaluationError, Position
from .failures import MAX_CALL_DEPTH, TOO_DEEP, located
from .host import on_fresh_stack
from .memory import WorkingMemory
from .trees import Context, Frame, Tree

if cython.compiled:
    from cython import cast
else:
    from typing import cast

    from .elements import same
    from .records import *
    from .trees import FALSE_SYMBOL, NO_VALUE

CALL_LIMIT = COMMAND_LIMIT = MAX_CALL_DEPTH + 100
ROOM = 1000 if cython.compiled else 60  # trees, one inside the other, on one stretch of the machine stack
BY_NAME = 60  # a call from Python, such as `funcall` makes, takes as much room as this many


class Local(Tree):
    """`missing` raises the error for a variable that has no value."""

    def __init__(self, slot: Index, missing: Callable[[], Any]) -> None:
        self.slot, self.missing = slot, missing

    def value(self, frame: Frame) -> Any:
        value = frame.stack[frame.base + self.slot]
        return cast(object, value) if value is not EMPTY else self.missing()

    def measure(self, frame: Frame) -> int:
        value = frame.stack[frame.base + self.slot]
        if value is not EMPTY and is_small(cast(object, value)):
            frame.integer = small_value(cast(object, value))
            return INTEGER
        return Tree.measure(self, frame)


class Cell(Tree):
    """A global, or a variable that commands share."""

    def __init__(self, number: Index, missing: Callable[[], Any]) -> None:
        self.number, self.missing = number, missing

    def value(self, frame: Frame) -> Any:
        value = frame.context.cells[self.number]
        return value if value is not NO_VALUE else self.missing()


class SetLocal(Tree):
    def __init__(self, slot: Index, source: Tree) -> None:
        self.slot, self.source = slot, source

    def value(self, frame: Frame) -> Any:
        value = self.source.value(frame)
        hold(frame.stack, frame.base + self.slot, EMPTY if value is NO_VALUE else cast(Borrowed, value))
        return value


class SetCell(Tree):
    """A global has a `name`, by which it can be watched."""

    def __init__(self, number: Index, source: Tree, name: str | None) -> None:
        self.number, self.source, self.name = number, source, name

    def value(self, frame: Frame) -> Any:
        value, context = self.source.value(frame), frame.context
        if context.on_bind is not None and self.name is not None:
            context.on_bind(self.name, context.cells[self.number], value)
        context.cells[self.number] = value
        return value


class Sequence(Tree):
    def __init__(self, steps: Iterable[Tree]) -> None:
        self.steps = tuple(steps)

    def value(self, frame: Frame) -> Any:
        steps = cast(Borrowed, self.steps)
        last = size_of(steps) - 1
        for position in range(last + 1):
            step = item_at(steps, position)
            result = cast(Tree, step).value(frame)
            if position == last or frame.returning or frame.breaking:
                return result
        return FALSE_SYMBOL


class If(Tree):
    def __init__(self, condition: Tree, then: Tree, otherwise: Tree) -> None:
        self.condition, self.then, self.otherwise = condition, then, otherwise

    def value(self, frame: Frame) -> Any:
        if self.condition.holds(frame):
            return self.then.value(frame)
        return self.otherwise.value(frame)


class Switch(Tree):
    def __init__(self, subject: Tree, values: list[Tree], bodies: list[Tree], otherwise: Tree) -> None:
        self.subject, self.values, self.bodies, self.otherwise = (
            subject,
            tuple(values),
            tuple(bodies),
            otherwise,
        )

    def value(self, frame: Frame) -> Any:
        subject = self.subject.value(frame)
        for position in range(len(self.values)):
            if same(subject, cast(Tree, self.values[position]).value(frame)):
                return cast(Tree, self.bodies[position]).value(frame)
        return self.otherwise.value(frame)


class Loop(Tree):
    body: Tree

    def stops(self, frame: Frame) -> bool:
        """Whether the body has just ended the loop."""
        if frame.breaking:
            frame.breaking = False
            return True
        return frame.returning


class While(Loop):
    def __init__(self, condition: Tree, body: Tree) -> None:
        self.condition, self.body = condition, body

    def value(self, frame: Frame) -> Any:
        while self.condition.holds(frame):
            result = self.body.value(frame)
            if self.stops(frame):
                return result if frame.returning else FALSE_SYMBOL
            frame.context.tick()
        return FALSE_SYMBOL


class Count(Loop):
    """Its limits are checked to be integers."""

    def __init__(self, slot: Index, first: Tree, last: Tree, body: Tree) -> None:
        self.slot, self.first, self.last, self.body = slot, first, last, body

    def value(self, frame: Frame) -> Any:
        count: Code = self.first.value(frame)
        last: Code = self.last.value(frame)
        while count <= last:
            counter: object = count
            hold(frame.stack, frame.base + self.slot, cast(Borrowed, counter))
            result = self.body.value(frame)
            if self.stops(frame):
                return result if frame.returning else FALSE_SYMBOL
            if count == last:  # which may be the highest integer
                break
            count += 1
            frame.context.tick()
        return FALSE_SYMBOL


class Each(Loop):
    def __init__(self, slot: Index, index_slot: Index, source: Tree, body: Tree) -> None:
        self.slot, self.index_slot, self.source, self.body = slot, index_slot, source, body

    def value(self, frame: Frame) -> Any:
        fields: tuple[Any, ...] = self.source.value(frame)
        result = FALSE_SYMBOL
        for position in range(len(fields)):
            field, number = fields[position], cast(object, position + 1)
            hold(frame.stack, frame.base + self.slot, cast(Borrowed, field))
            hold(frame.stack, frame.base + self.index_slot, cast(Borrowed, number))
            result = self.body.value(frame)
            if self.stops(frame):
                return result
            frame.context.tick()
        return result


class SetQuery(Loop):
    """A query of sets of facts or instances. Each member is a tree for what its variable ranges over.

    Its variables start at `slot`, and the facts or instances themselves at `held`. Then comes its result.
    """

    def __init__(
        self, name: str, slot: Index, held: Index, members: Iterable[Tree], condition: Tree, body: Tree
    ) -> None:
        self.slot, self.held, self.members = slot, held, tuple(members)
        self.condition, self.body, self.count = condition, body, len(self.members)
        self.stops_at_first = "-all-" not in name
        self.gathers, self.finds = name.startswith(("find", "delayed")), name.startswith("find")

    def search(self, frame: Frame, members: tuple[Any, ...], member: Index, found: list[Any] | None) -> bool:
        """`consider` each that one member ranges over. Returns whether to stop."""
        raise NotImplementedError

    def bind(self, frame: Frame, member: Index, candidate: object) -> None:
        hold(frame.stack, frame.base + self.held + member, cast(Borrowed, candidate))

    def is_there(self, frame: Frame, candidate: Borrowed) -> bool:
        raise NotImplementedError

    def as_value(self, candidate: object) -> Any:
        raise NotImplementedError

    def value(self, frame: Frame) -> Any:
        members, count = values_of(self.members, frame), self.count
        hold(frame.stack, frame.base + self.held + count, cast(Borrowed, FALSE_SYMBOL))
        found: list[Any] | None = [] if self.gathers else None
        self.search(frame, members, 0, found)
        if self.finds:
            return tuple([self.as_value(each) for each in found or ()])
        if found is not None:
            for first in range(len(found) // count):
                for member in range(count):
                    self.bind(frame, member, found[first * count + member])
                if self.all_there(frame, count) and self._visit(frame):
                    break
        return cast(object, frame.stack[frame.base + self.held + count])

    def consider(
        self,
        frame: Frame,
        members: tuple[Any, ...],
        member: Index,
        found: list[Any] | None,
        candidate: object,
    ) -> bool:
        """Go on to the next member, or after the last, test the set. Returns whether to stop."""
        self.bind(frame, member, candidate)
        frame.context.tick()
        if member + 1 < self.count:
            return self.search(frame, members, member + 1, found)
        if not self.condition.holds(frame):
            return False
        if found is None:
            return self._visit(frame) or self.stops_at_first
        for position in range(self.count):
            found.append(cast(object, frame.stack[frame.base + self.held + position]))
        return self.stops_at_first

    def _visit(self, frame: Frame) -> bool:
        result = self.body.value(frame)
        hold(frame.stack, frame.base + self.held + self.count, cast(Borrowed, result))
        return self.stops(frame)

    def all_there(self, frame: Frame, count: Index) -> bool:
        """Whether those of the first `count` members have not gone."""
        for member in range(count):
            if not self.is_there(frame, frame.stack[frame.base + self.held + member]):
                return False
        return True


class Thrown(BaseException):
    """Carries a `Jump` out of the arguments of a call."""


class Jump(Tree):
    """`return` or `break`. It sets a flag for sequences and loops; from anywhere else it `throws`."""

    def __init__(self, source: Tree, returns: bool, throws: bool) -> None:
        self.source, self.returns, self.throws = source, returns, throws

    def value(self, frame: Frame) -> Any:
        result = self.source.value(frame)
        if self.throws:
            raise Thrown(result, self.returns)
        frame.returning, frame.breaking = self.returns, not self.returns
        return result


class Catch(Tree):
    """Stands around the body of a loop or a function that a jump is thrown to."""

    def __init__(self, body: Tree, returns: bool) -> None:
        self.body, self.returns = body, returns

    def value(self, frame: Frame) -> Any:
        try:
            return self.body.value(frame)
        except Thrown as thrown:
            if thrown.args[1] != self.returns:
                raise
            frame.returning, frame.breaking = self.returns, not self.returns
            return thrown.args[0]


def descend(body: Tree, frame: Frame, height: Index) -> Any:
    """Evaluate a tree that is up to `height` tall, on a fresh stack if this one has had its share."""
    context = frame.context
    outer = context.height
    try:
        if outer + height <= ROOM:
            context.height = outer + height
            return body.value(frame)
        context.height = height
        return on_fresh_stack(partial(frame.evaluate, body))
    finally:
        context.height = outer


def carry_out(context: Context, tree: Tree) -> Any:
    """Evaluate a tree that no other holds."""
    if context.commands >= COMMAND_LIMIT:
        raise EvaluationError(TOO_DEEP)
    try:
        context.commands += 1
        return tree.value(Frame(context))
    finally:
        context.commands -= 1


class Deeper(Tree):
    """Stands at intervals in a very tall tree."""

    def __init__(self, body: Tree, height: Index) -> None:
        self.body, self.height = body, height

    def value(self, frame: Frame) -> Any:
        return descend(self.body, frame, self.height)


class Scope(Tree):
    """Makes room for the variables of a test or a command."""

    def __init__(self, size: Index, body: Tree) -> None:
        self.size, self.body = size, body

    def value(self, frame: Frame) -> Any:
        outer, frame.base = frame.base, frame.reserve(self.size)
        try:
            return self.body.value(frame)
        finally:
            frame.drop(frame.base)
            frame.base = outer


class Function:
    """A deffunction. Its parameters are its first variables; a `$?` one gets the rest of the arguments."""

    def __init__(self, definition: Any, body: Tree, size: Index, height: Index) -> None:
        self.definition, self.body, self.size, self.height = definition, body, size, height
        self.least, self.takes_rest = len(definition.parameters), definition.rest is not None

    def call(self, context: Context, arguments: tuple[Any, ...]) -> Any:
        self.definition.check_count(len(arguments))
        frame = Frame(context)
        frame.reserve(self.size)
        try:
            values: tuple[Any, ...] = (*arguments[: self.least], spliced(arguments[self.least :]))
            for position in range(self.least + self.takes_rest):
                value: object = values[position]
                hold(frame.stack, position, cast(Borrowed, value))
            if context.on_call is not None:
                context.on_call(">>", self.definition, context.calls + 1, arguments)
            result = self._run(frame, 0, self.height + BY_NAME)
            if context.on_call is not None:
                context.on_call("<<", self.definition, context.calls + 1, arguments)
            return result
        finally:
            frame.drop(0)

    def _run(self, frame: Frame, start: Index, height: Index) -> Any:
        context = frame.context
        if context.calls >= CALL_LIMIT:
            raise EvaluationError(TOO_DEEP, self.definition.position)
        context.tick()
        outer, frame.base = frame.base, start
        context.calls += 1
        try:
            return descend(self.body, frame, height)
        finally:
            context.calls -= 1
            frame.base, frame.returning = outer, False


class Invoke(Tree):
    """Calls the deffunction that a cell holds."""

    def __init__(self, number: Index, arguments: Iterable[Tree], position: Position | None) -> None:
        self.number, self.arguments, self.position = number, tuple(arguments), position

    def value(self, frame: Frame) -> Any:
        function: Function = frame.context.cells[self.number]
        count = len(self.arguments)
        if count != function.least or function.takes_rest or frame.context.on_call is not None:
            values = values_of(self.arguments, frame)
            try:
                return function.call(frame.context, values)
            except DefruleError as error:
                raise located(error, self.position)  # noqa: B904
        start = frame.reserve(function.size)
        try:
            for position in range(count):
                argument = item_at(cast(Borrowed, self.arguments), position)
                value = cast(Tree, argument).value(frame)
                keep_at(frame.stack, start + position, cast(Borrowed, value))
            return function._run(frame, start, function.height)
        finally:
            frame.drop(start)


class Actions(Tree):
    """A CLIPS rule's right-hand side. There, `return` takes its module off the focus stack."""

    def __init__(self, body: Tree, module: str) -> None:
        self.body, self.module = body, module

    def value(self, frame: Frame) -> Any:
        frame.begun = True
        self.body.value(frame)
        if frame.returning:
            cast(WorkingMemory, frame.context.memory).agenda.drop_focus(self.module)


def values_of(trees: tuple[Any, ...], frame: Frame) -> tuple[Any, ...]:
    values = new_tuple(len(trees))
    for position in range(len(trees)):
        put(values, position, cast(Tree, trees[position]).value(frame))
    return finished(values)


def spliced(parts: tuple[Any, ...]) -> tuple[Any, ...]:
    """One multifield of fields and multifields. What has no value adds nothing."""
    size: Index = 0
    for part in parts:
        size += len(cast(tuple, part)) if type(part) is tuple else part is not None  # type: ignore[type-arg]
    fields, size = new_tuple(size), 0
    for part in parts:
        if type(part) is tuple:
            for field in cast(tuple, part):  # type: ignore[type-arg]
                put(fields, size, field)
                size += 1
        elif part is not None:
            put(fields, size, part)
            size += 1
    return finished(fields)


def position_of(field: object, fields: tuple[Any, ...]) -> Index:
    """Counted from 1, or else 0."""
    for position in range(len(fields)):
        other = item_at(cast(Borrowed, fields), position)
        if same(field, cast(object, other)):
            return position + 1
    return 0
