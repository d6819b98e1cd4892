"""A rule's tests and actions, held as CLIPS expressions."""

from __future__ import annotations

from collections.abc import Collection, Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from ..kernel import control
from ..kernel.trees import Tree
from ..model.data import by_fields
from ..model.errors import Position
from ..model.expressions import Call, If, Node, Variable, bound_variables, free_variables, progn
from ..model.rules import MAIN
from ..network.runtime import Runtime
from .kinds import Types
from .notation import as_text
from .trees import Builder


def _rule_variables(node: Node, known: Collection[str] | None) -> tuple[str, ...]:
    """The rule's variables that a node needs. If they are not `known`, they are all that it does not bind."""
    names = free_variables(node)
    wanted = known if known is not None else set(names).difference(bound_variables(node))
    return tuple({name: None for name in names if name in wanted})


def _shape(expression: Node, variables: tuple[str, ...]) -> Hashable:
    """Its nodes in written order, with each variable's number for its name."""
    parts: list[Hashable] = []
    pending = [expression]
    while pending:
        node = pending.pop()
        if type(node) is Call or type(node) is If:
            parts.append((node.name, node.module, len(node.children)) if type(node) is Call else If)
            pending += node.children[::-1]
        elif type(node) is Variable and node.name in variables:
            parts.append(variables.index(node.name))
        else:
            parts.append((as_text(node), *variables) if node.children else node)
    return tuple(parts)


def _specificity(expression: Node) -> int:
    total, pending = 0, [expression]
    while pending:
        node = pending.pop()
        if type(node) is Call and node.name in ("and", "or", "not"):
            pending += node.arguments
        else:
            total += type(node) is Call or bool(node.children)
    return total


@dataclass(init=False, unsafe_hash=True)
class Check:
    """A test."""

    expression: Node
    variables: tuple[str, ...] = field(compare=False, hash=False, repr=False)
    shape: Hashable = field(compare=False, hash=False, repr=False)
    specificity: int = field(compare=False, hash=False, repr=False)

    def __init__(self, expression: Node, known: Collection[str] | None = None) -> None:
        """The `known` variables are those that are bound before it."""
        self.expression, self.variables = expression, _rule_variables(expression, known)
        self.shape, self.specificity = _shape(expression, self.variables), _specificity(expression)

    def __reduce__(self) -> tuple[Any, ...]:
        return Check, (self.expression, self.variables)

    def __str__(self) -> str:
        return as_text(self.expression)

    @property
    def position(self) -> Position | None:
        return self.expression.position

    def test_tree(self, runtime: Runtime, readers: Mapping[str, Tree]) -> Tree:
        builder = Builder(runtime, self.position)
        return builder.scoped(builder.body(self.expression, (), readers))


@dataclass(frozen=True)
class Actions:
    """A right-hand side. `types` says what the variables of the left-hand side can hold."""

    statements: tuple[Node, ...]
    types: Mapping[str, Types] | None = field(default=None, compare=False, hash=False, repr=False)
    module: str = MAIN
    position: Position | None = field(default=None, compare=False, hash=False)

    __reduce__ = by_fields

    @property
    def variables(self) -> tuple[str, ...]:
        return _rule_variables(progn(*self.statements), self.types)

    def action_tree(
        self, runtime: Runtime, names: Sequence[str], readers: Mapping[str, Tree]
    ) -> tuple[Tree, int]:
        builder = Builder(runtime, self.position)
        body = builder.body(progn(*self.statements), names, readers, False)
        return control.Actions(body, self.module), builder.size
