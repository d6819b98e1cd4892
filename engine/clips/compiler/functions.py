"""Makes whole Python functions: of a deffunction, a command, or a test too elaborate to inline."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any

from defrule.clips.compiler.statements import Statements
from defrule.clips.compiler.writer import Value
from defrule.clips.constructs import Deffunction
from defrule.clips.functions.multifields import create
from defrule.clips.kinds import ANY, MULTIFIELD, Types
from defrule.clips.nodes import Node
from defrule.source import Source


def compile_deffunction(engine: Any, definition: Deffunction) -> Callable[..., object]:
    values = {name: Value(f"a{index}", ANY) for index, name in enumerate(definition.parameters)}
    source = Source(*(value.text for value in values.values()), *(["*rest"] if definition.rest else []))
    compiler = Statements(source, engine, definition.position)
    if definition.rest:
        values[definition.rest] = Value(compiler.stored(f"{source.ref(create)}(*rest)"), MULTIFIELD)
    compiler.declare(values, [definition.body])
    return _returning(compiler, definition.body)


def compile_expression(engine: Any, node: Node, parameters: Mapping[str, Types] = {}) -> Callable[..., Any]:
    """A function of `parameters`. Any other variable that it binds is its own."""
    values = {name: Value(f"a{index}", types) for index, (name, types) in enumerate(parameters.items())}
    compiler = Statements(Source(*(value.text for value in values.values())), engine, node.position)
    compiler.declare(values, [node])
    return _returning(compiler, node)


def compile_command(engine: Any, node: Node) -> Callable[[], object]:
    """Its variables are shared with other commands."""
    return _returning(Statements(Source(), engine, node.position), node)


def _returning(compiler: Statements, node: Node) -> Callable[..., Any]:
    with compiler.locating_errors():
        compiler.into(node, "return ")
    return compiler.source.function()
