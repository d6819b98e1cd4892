"""Makes whole Python functions: of a deffunction, a command, or a test too elaborate to inline."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any

from ...model.expressions import Node
from ...source import Source
from ..constructs import Deffunction
from ..functions.multifields import create
from ..kinds import ANY, MULTIFIELD, Types
from .statements import Statements
from .writer import Value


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
