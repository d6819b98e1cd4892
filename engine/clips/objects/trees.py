"""Turns the object system's own forms into the kernel's trees."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from ...kernel import calls, control, objects
from ...kernel.trees import Constant, Tree, equality
from ...model import expressions
from ...model.expressions import Call, Node, Query, Syntax, Variable
from ...model.values import TRUE
from ..call_trees import argument_list, with_engine
from ..functions import BUILTINS
from ..generics.trees import method_tree
from ..trees import Builder, Place
from .call_parser import NEXT_HANDLER, SET_SLOT, SLOT_OF
from .classes import TURN, Defclass


def tree(builder: Builder, node: Syntax | Query, place: Place) -> Tree:
    if isinstance(node, Query):
        return _query(builder, node, place)
    if node.name in (SLOT_OF, SET_SLOT):
        return _slot(builder, node)
    if node.name in NEXT_HANDLER:
        return _next_handler(builder, node)
    if node.name == "object-pattern-match-delay":
        return objects.Delay(builder.tree(node.parts[0], place), builder.position)
    return _overriding(builder, node) if node.name.endswith("-instance") else method_tree(builder, node)


def send_tree(builder: Builder, node: Call) -> Tree:
    if node.name == "unmake-instance":
        return objects.Unmake(builder.tree(node.arguments[0]), BUILTINS[node.name].call, builder.position)
    receiver, message, *arguments = builder.trees(node.arguments)
    if type(message) is not Constant:
        symbol = frozenset({str})
        message = calls.Checked(
            message, symbol, lambda value: BUILTINS["send"].check(1, value), builder.position
        )
    return objects.Send(receiver, message, arguments, builder.position)


def _slot(builder: Builder, node: Syntax) -> Tree:
    detail: Any = node.detail
    (name, owner), (holder, *values) = detail, node.parts
    assert isinstance(holder, Variable)
    instance = builder.tree(holder if owner else Variable(_address(holder.name)))
    if node.name == SLOT_OF:
        return objects.SlotOf(instance, name, owner, builder.position)
    return objects.SetSlot(instance, name, owner, builder.trees(values), builder.position)


def _next_handler(builder: Builder, node: Syntax) -> Tree:
    turn = builder.tree(Variable(TURN))
    if node.name == "next-handlerp":
        return equality(turn, Constant(None), False)
    arguments = argument_list(builder, node.parts) if node.name == "override-next-handler" else None
    return objects.NextHandler(turn, arguments, builder.position)


def _overriding(builder: Builder, node: Syntax) -> Tree:
    assert isinstance(node.detail, int)
    name, subjects = node.name, node.parts[: node.detail]
    overrides = [
        (builder.tree(each.children[0]), builder.trees(each.children[1:]))
        for each in node.parts[node.detail :]
    ]
    if "make" in name:
        trees = [builder.tree(subjects[0]), _layout(builder, name, subjects[1])]
        return objects.Make(name, trees, overrides, builder.position)
    if "initialize" in name:
        return objects.Initialise(name, builder.trees(subjects), overrides, builder.position)
    alter = objects.Alter(name, builder.trees(subjects), overrides, builder.position)
    alter.message = f"{'message' if 'message' in name else 'direct'}-{name.split('-')[-2]}"
    return alter


def _is_defined(node: Node) -> bool:
    """Whether it is a class of the program's own, whose layout a cell holds."""
    return type(node) is expressions.Constant and isinstance(node.value, Defclass) and bool(node.value.text)


def _layout(builder: Builder, function: str, node: Node) -> Tree:
    if type(node) is expressions.Constant and _is_defined(node):
        return control.Cell(builder.runtime.number(node.value), object)
    return with_engine(builder, _layout_named, [Constant(function), builder.tree(node)])


def _layout_named(engine: Any, function: str, given: object) -> Any:
    return engine.objects.layout(
        given if isinstance(given, Defclass) else engine.objects.class_named(function, given)
    )


def _layouts_named(engine: Any, function: str, given: Sequence[object]) -> tuple[Any, ...]:
    return tuple(_layout_named(engine, function, each) for each in given)


def _address(variable: str) -> str:
    """A query's variable holds a name. This one holds the instance."""
    return f"<address of {variable}>"


def _query(builder: Builder, node: Query, place: Place) -> Tree:
    members = [
        calls.Row([_layout(builder, node.name, each) for each in source.children], False)
        if all(map(_is_defined, source.children))
        else with_engine(builder, _layouts_named, [Constant(node.name), builder.tree(source)])
        for source in node.sources
    ]
    variables = (*node.variables, *map(_address, node.variables))
    with builder.own_variables(replace(node, variables=variables), len(variables) + 1) as slot:
        condition = builder.tree(node.condition)
        body = Constant(TRUE) if node.name == "any-instancep" else builder.loop_body(node.body, place)
    return objects.Query(node.name, node.module, slot, members, condition, body)
