"""A rule's tests and actions, held as CLIPS expressions."""

from __future__ import annotations

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from ..kernel.elements import FactAddress
from ..model.errors import DefruleError, Position
from ..model.expressions import Call, If, Node, Variable, bound_variables, free_variables, progn, walk
from ..model.rules import MAIN
from ..model.values import FALSE
from ..source import Source
from .compiler.functions import compile_expression
from .compiler.statements import Statements
from .compiler.writer import Value
from .kinds import ADDRESS, FIELD, Types
from .namespace import namespace_of
from .notation import as_text
from .purity import is_pure

__all__ = ["Actions", "Check", "as_text"]


def _rule_variables(node: Node, types: Mapping[str, Types] | None) -> dict[str, Types]:
    """The rule's variables that a node needs. Without `types`, each that it does not bind is one field."""
    names = free_variables(node)
    if types is None:
        own = bound_variables(node)
        return {name: FIELD for name in names if name not in own}
    return {name: types[name] for name in names if name in types}


def _values(source: Source, types: Mapping[str, Types], arguments: Sequence[str]) -> dict[str, Value]:
    values = {}
    for (name, kind), text in zip(types.items(), arguments, strict=True):
        # Retracting or modifying a matched fact needs only its element, so the address is often never made.
        made_here = kind == ADDRESS and text.startswith(opening := f"{source.ref(FactAddress)}(")
        values[name] = Value(text, kind, element=text[len(opening) : -1] if made_here else None)
    return values


@dataclass(frozen=True)
class Check:
    """A test. `types` says what the variables bound before it can hold."""

    expression: Node
    types: Mapping[str, Types] | None = field(default=None, compare=False, repr=False)

    def __str__(self) -> str:
        return as_text(self.expression)

    @cached_property
    def _parameters(self) -> dict[str, Types]:
        return _rule_variables(self.expression, self.types)

    @property
    def variables(self) -> tuple[str, ...]:
        return tuple(self._parameters)

    @property
    def position(self) -> Position | None:
        return self.expression.position

    @cached_property
    def shape(self) -> Hashable:
        return _shape(self.expression, self.variables)

    @property
    def specificity(self) -> int:
        return _specificity(self.expression)

    def is_pure(self, engine: Any) -> bool:
        return is_pure(self.expression, namespace_of(engine))

    def emit(self, source: Source, engine: Any, arguments: Sequence[str]) -> str:
        compiler = Statements(source, engine)
        if compiler.is_simple(self.expression) and self.is_pure(engine):
            compiler.variables = _values(source, self._parameters, arguments)
            return compiler.unmarked(compiler.truth(self.expression))
        function = compile_expression(engine, self.expression, self._parameters)
        return f"({source.ref(function)}({', '.join(arguments)}) != {FALSE!r})"

    def explain(self, engine: Any, error: Exception, values: Sequence[object] | None = None) -> Exception:
        """Inlined code cannot say which call failed, so run the test again as a function, which can."""
        if values is not None and getattr(error, "position", None) is None and self.is_pure(engine):
            try:
                compile_expression(engine, self.expression, self._parameters)(*values)
            except DefruleError as located:
                return located
        return error


@dataclass(frozen=True)
class Actions:
    """A right-hand side. `types` says what the variables of the left-hand side can hold."""

    statements: tuple[Node, ...]
    types: Mapping[str, Types] | None = field(default=None, compare=False, repr=False)
    module: str = MAIN
    position: Position | None = field(default=None, compare=False)

    @cached_property
    def _parameters(self) -> dict[str, Types]:
        return _rule_variables(progn(*self.statements), self.types)

    @property
    def variables(self) -> tuple[str, ...]:
        return tuple(self._parameters)

    @cached_property
    def returns(self) -> bool:
        return any(type(node) is Call and node.name == "return" for node in walk(progn(*self.statements)))

    def emit(self, source: Source, engine: Any, arguments: Sequence[str]) -> None:
        compiler = Statements(source, engine, self.position)

        def write_return(value: str) -> None:
            compiler.line(f"{value}; {source.ref(engine)}.leave_module({source.ref(self.module)}); return")

        compiler.write_return = write_return
        compiler.declare(_values(source, self._parameters, arguments), self.statements)
        with compiler.locating_errors():
            for statement in self.statements:
                compiler.into(statement, None)


def _shape(node: Node, variables: tuple[str, ...]) -> Hashable:
    if type(node) is Variable and node.name in variables:
        return variables.index(node.name)
    if type(node) is Call:
        return (node.name, node.module, *(_shape(child, variables) for child in node.children))
    return tuple(_shape(child, variables) for child in node.children) if type(node) is If else node


def _specificity(node: Node) -> int:
    if type(node) is Call and node.name in ("and", "or", "not"):
        return sum(map(_specificity, node.arguments))
    return int(type(node) is Call or bool(node.children))
