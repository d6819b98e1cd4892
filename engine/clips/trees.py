"""Turns expressions into the trees that the kernel evaluates."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from enum import IntEnum
from functools import partial
from typing import Any, NoReturn

from ..kernel import control
from ..kernel import trees as basic
from ..kernel.calls import Checked, Row
from ..kernel.changes import Query as QueryTree
from ..kernel.host import on_fresh_stack
from ..kernel.trees import Tree
from ..model.errors import EvaluationError, Position
from ..model.expressions import (
    Assert,
    Bind,
    Call,
    Change,
    Constant,
    Global,
    If,
    Loop,
    Node,
    Query,
    SlotOf,
    Switch,
    Syntax,
    Variable,
    walk,
)
from ..model.rules import UNBOUND
from ..model.values import FALSE, TRUE
from ..network.runtime import Runtime
from ..values import from_python
from . import call_trees, fact_trees
from .constructs import Construct, Deffunction, Defglobal
from .functions.multifields import create
from .functions.registry import reject
from .kinds import INTEGER, MULTIFIELD
from .namespace import namespace_of
from .parser.object_names import OBJECT_FUNCTIONS, object_language

TALLEST = 20  # a tree is cut at these intervals, where evaluation can move to a fresh stack
DISPATCH_HEIGHT = 16  # finding a handler or a method takes as much of the stack as this many trees
COMMAND_VARIABLE = "variable"
_NUMBERS = frozenset({int, float})


class Place(IntEnum):
    """Where a node stands, which says whether `break` and `return` can leave it by setting a flag."""

    ARGUMENT = 0  # neither can
    LOOP_BODY = 1  # `break` can
    STATEMENT = 2  # both can


class Builder:
    """Makes the tree of one function, test, command or right-hand side."""

    def __init__(self, runtime: Runtime, position: Position | None, is_command: bool = False) -> None:
        self.runtime = runtime
        self.namespace = namespace_of(runtime.engine)  # None in a Python engine, whose values are Python's
        self.position: Position | None = position  # of the innermost call
        self.size = 0  # of the variables' room on the stack
        self.height = 0
        self._is_command = is_command  # its variables are shared with other commands
        self._slots: dict[str, int] = {}
        self._readers: Mapping[str, Tree] = {}  # a test's variables that it leaves in their facts
        self._first_slots: dict[str, int] = {}  # for given variables that `bind` puts back as they were
        self._depth = 0
        self._throws_return = self._throws_break = False

    def new_slot(self) -> int:
        self.size += 1
        return self.size - 1

    def body(
        self, node: Node, names: Sequence[str] = (), readers: Mapping[str, Tree] = {}, is_wanted: bool = True
    ) -> Tree:
        """The first slots hold the values of `names` already."""
        self._slots = {name: self.new_slot() for name in names}
        self._readers = readers
        start: list[Tree] = []
        for bind in () if self._is_command else walk(node):
            if type(bind) is not Bind or type(bind.target) is not Variable:
                continue
            name = bind.target.name
            if name not in self._slots:
                self._slots[name] = self.new_slot()
                start += [control.SetLocal(self._slots[name], readers[name])] if name in readers else []
            if not bind.values and (name in names or name in readers) and name not in self._first_slots:
                self._first_slots[name] = self.new_slot()
                start.append(control.SetLocal(self._first_slots[name], self._variable(name, None)))
        tree = self.tree(node, Place.STATEMENT, is_wanted)
        tree = control.Catch(tree, True) if self._throws_return else tree
        return control.Sequence([*start, tree]) if start else tree

    def scoped(self, tree: Tree) -> Tree:
        return control.Scope(self.size, tree) if self.size else tree

    def tree(self, node: Node, place: Place = Place.ARGUMENT, is_wanted: bool = True) -> Tree:
        if type(node) is Constant:
            return basic.Constant(node.value if self.namespace else from_python(node.value))
        if type(node) is Variable:
            tree = self._variable(node.name, node.position)
            return tree if self.namespace else Checked(tree, _NUMBERS, from_python, None)
        if type(node) is Global:
            return control.Cell(self._global(node), partial(_unbound, f"*{node.name}*", self.position))
        outer, self.position = self.position, node.position or self.position
        self._depth += 1
        self.height = min(max(self.height, self._depth), TALLEST)
        if self._depth % TALLEST:
            tree = self._compound(node, place, is_wanted)
        else:
            tree = control.Deeper(on_fresh_stack(partial(self._compound, node, place, is_wanted)), TALLEST)
        self._depth -= 1
        self.position = outer
        return tree

    def trees(self, nodes: Sequence[Node]) -> list[Tree]:
        return [self.tree(node) for node in nodes]

    def apart(self, node: Node) -> Tree:
        """For an expression from another construct, which shares no variable with this one."""
        builder = Builder(self.runtime, node.position)
        tree = builder.scoped(builder.body(node))
        return control.Deeper(tree, builder.height) if builder.height > 2 else tree

    def python_value(self, node: Node) -> Tree | None:
        """In a Python engine, a constant or a variable as it is."""
        if type(node) is Constant:
            return basic.Constant(node.value)
        return self._variable(node.name, node.position) if type(node) is Variable else None

    def multifield(self, nodes: Sequence[Node]) -> Tree:
        """The nodes' values, with multifields spliced in."""
        constants = [node.value for node in nodes if type(node) is Constant]
        if self.namespace and len(constants) == len(nodes):
            return basic.Constant(create(*constants))
        return Row(self.trees(nodes), True)

    def local(self, slot: int) -> Tree:
        return control.Local(slot, object)

    def _variable(self, name: str, position: Position | None) -> Tree:
        if name not in self._slots and name in self._readers:
            return self._readers[name]
        missing = partial(_unbound, name, position or self.position)
        if name in self._slots:
            return control.Local(self._slots[name], missing)
        return control.Cell(self.runtime.number((COMMAND_VARIABLE, name)), missing)

    def _global(self, node: Global) -> int:
        return self.runtime.number((Defglobal.kind, node.module, node.name))

    def _compound(self, node: Node, place: Place, is_wanted: bool) -> Tree:
        if type(node) is Call:
            return self._call(node, place, is_wanted)
        if type(node) is Assert:
            return fact_trees.assertion(self, node, is_wanted)
        if type(node) is Change:
            return fact_trees.change(self, node, is_wanted)
        if type(node) is Bind:
            return self._bind(node)
        if type(node) is If:
            condition, then = self.tree(node.condition), self.tree(node.then, place, is_wanted)
            return control.If(condition, then, self.tree(node.otherwise, place, is_wanted))
        if type(node) is SlotOf:
            return fact_trees.slot_of(self, node)
        if type(node) is Switch:
            bodies = [self.tree(body, place) for _, body in node.cases]
            labels = [self.tree(label) for label, _ in node.cases]
            return control.Switch(self.tree(node.subject), labels, bodies, self.tree(node.default, place))
        if type(node) is Syntax or (type(node) is Query and node.name in OBJECT_FUNCTIONS):
            return object_language().tree(self, node, place)  # type: ignore[no-any-return]
        assert isinstance(node, Loop)
        return self._query(node, place) if type(node) is Query else self._loop(node, place)

    def _call(self, node: Call, place: Place, is_wanted: bool) -> Tree:
        if node.module is None and node.name == "progn":
            last = len(node.arguments) if is_wanted else 0
            return control.Sequence(
                [self.tree(step, place, n == last) for n, step in enumerate(node.arguments, 1)]
            )
        if node.module is None and node.name in ("return", "break"):
            return self._jump(node.name == "return", node.arguments, place)
        return call_trees.call(self, node)

    def _jump(self, returns: bool, values: Sequence[Node], place: Place) -> Tree:
        throws = place < (Place.STATEMENT if returns else Place.LOOP_BODY)
        self._throws_return |= throws and returns
        self._throws_break |= throws and not returns
        return control.Jump(self.tree(values[0]) if values else basic.Constant(None), returns, throws)

    def _bind(self, node: Bind) -> Tree:
        target, values = node.target, node.values
        source = self.tree(values[0]) if len(values) == 1 else self.multifield(values)
        if type(target) is Global:
            if not values:
                source = call_trees.with_engine(self, _first_value, [basic.Constant(target)])
            return control.SetCell(self._global(target), source, target.name)
        if not values:
            first = self._first_slots.get(target.name)
            source = basic.Constant(UNBOUND) if first is None else self.local(first)
        if target.name in self._slots:
            tree: Tree = control.SetLocal(self._slots[target.name], source)
        else:
            tree = control.SetCell(self.runtime.number((COMMAND_VARIABLE, target.name)), source, None)
        return tree if values else control.Sequence([tree, basic.Constant(FALSE)])

    @contextmanager
    def own_variables(self, loop: Loop, least: int) -> Iterator[int]:
        """Yields the first of the loop's slots, which follow each other."""
        outer, first = (self._slots, self._readers), self.size
        own = {name: first + number for number, name in enumerate(loop.variables)}
        self.size += least
        if type(loop) is Query and loop.name not in OBJECT_FUNCTIONS:
            # Its variables hold elements, and make addresses only when they are read.
            self._slots = {name: slot for name, slot in self._slots.items() if name not in own}
            self._readers = {**self._readers, **{name: basic.Held(slot) for name, slot in own.items()}}
        else:
            self._slots = self._slots | own
        yield first
        self._slots, self._readers = outer

    def loop_body(self, node: Node, place: Place, is_wanted: bool = True) -> Tree:
        outer, self._throws_break = self._throws_break, False
        body = self.tree(node, max(place, Place.LOOP_BODY), is_wanted)
        body = control.Catch(body, False) if self._throws_break else body
        self._throws_break = outer
        return body

    def _loop(self, node: Loop, place: Place) -> Tree:
        sources = self.trees(node.sources)
        with self.own_variables(node, 2) as slot:
            body = self.loop_body(node.body, place, node.name not in ("while", "loop-for-count"))
        if node.name == "while":
            return control.While(sources[0], body)
        if node.name == "loop-for-count":
            first, last = (
                Checked(source, INTEGER, partial(reject, node.name, number, "an integer"), self.position)
                for number, source in enumerate(sources, 1)
            )
            return control.Count(slot, first, last, body)
        fields = Checked(sources[0], MULTIFIELD, partial(reject, node.name, 1, "a multifield"), self.position)
        return control.Each(slot, slot + 1, fields, body)

    def _query(self, node: Query, place: Place) -> Tree:
        members = [fact_trees.relations(self, source) for source in node.sources]
        with self.own_variables(node, len(members) + 1) as slot:
            condition = self.tree(node.condition)
            body = basic.Constant(TRUE) if node.name == "any-factp" else self.loop_body(node.body, place)
        return QueryTree(node.name, slot, members, condition, body)


def _unbound(name: str, position: Position | None) -> NoReturn:
    raise EvaluationError(f"?{name} has no value yet", position)


def _first_value(engine: Any, variable: Global) -> object:
    return engine.first_value(engine.namespace.constructs[Defglobal.kind, variable.module, variable.name])


def expression_tree(runtime: Runtime, node: Node, is_command: bool = False) -> Tree:
    """Any variable that it binds is its own, unless it is a command."""
    builder = Builder(runtime, node.position, is_command)
    return builder.scoped(builder.body(node))


def evaluate(runtime: Runtime, tree: Tree) -> Any:
    return control.carry_out(runtime.context, tree)


def function_tree(runtime: Runtime, definition: Deffunction, extra_height: int = 1) -> control.Function:
    builder = Builder(runtime, definition.position)
    body = builder.body(definition.body, [*definition.parameters, *filter(None, [definition.rest])])
    return control.Function(definition, body, builder.size, builder.height + extra_height)


def routine_tree(
    runtime: Runtime, owner: Construct, parameters: tuple[str, ...], rest: str | None, body: Node
) -> control.Function:
    """For a handler, a method or a method's query. Its tree is kept, for other engines too."""
    if (key := (owner, id(body))) not in runtime.trees:
        definition = Deffunction(owner.name, owner.module, parameters, rest, body, position=owner.position)
        runtime.trees[key] = function_tree(runtime, definition, DISPATCH_HEIGHT)
    return runtime.trees[key]  # type: ignore[no-any-return]
