"""A rule's tests and actions, held as CLIPS expressions."""

from __future__ import annotations

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from ..kernel import control
from ..kernel.trees import Tree
from ..model.errors import Position
from ..model.expressions import Call, If, Node, Variable, bound_variables, free_variables, progn
from ..model.rules import MAIN
from ..network.runtime import Runtime
from .kinds import Types
from .notation import as_text
from .trees import Builder


def _rule_variables(node: Node, types: Mapping[str, Types] | None) -> tuple[str, ...]:
    """The rule's variables that a node needs. Without `types`, they are all that it does not bind."""
    names = dict.fromkeys(free_variables(node))
    wanted = types if types is not None else names.keys() - bound_variables(node)
    return tuple([name for name in names if name in wanted])


@dataclass(frozen=True)
class Check:
    """A test. `types` says what the variables bound before it can hold."""

    expression: Node
    types: Mapping[str, Types] | None = field(default=None, compare=False, repr=False)

    def __str__(self) -> str:
        return as_text(self.expression)

    @cached_property
    def variables(self) -> tuple[str, ...]:
        return _rule_variables(self.expression, self.types)

    @property
    def position(self) -> Position | None:
        return self.expression.position

    @cached_property
    def shape(self) -> Hashable:
        """Its nodes in written order, with each variable's number for its name."""
        parts: list[Hashable] = []
        pending = [self.expression]
        while pending:
            node = pending.pop()
            if type(node) is Call or type(node) is If:
                parts.append((node.name, node.module, len(node.children)) if type(node) is Call else If)
                pending += node.children[::-1]
            elif type(node) is Variable and node.name in self.variables:
                parts.append(self.variables.index(node.name))
            else:
                parts.append((as_text(node), *self.variables) if node.children else node)
        return tuple(parts)

    @property
    def specificity(self) -> int:
        total, pending = 0, [self.expression]
        while pending:
            node = pending.pop()
            if type(node) is Call and node.name in ("and", "or", "not"):
                pending += node.arguments
            else:
                total += type(node) is Call or bool(node.children)
        return total

    def test_tree(self, runtime: Runtime, readers: Mapping[str, Tree]) -> Tree:
        builder = Builder(runtime, self.position)
        return builder.scoped(builder.body(self.expression, (), readers))


@dataclass(frozen=True)
class Actions:
    """A right-hand side. `types` says what the variables of the left-hand side can hold."""

    statements: tuple[Node, ...]
    types: Mapping[str, Types] | None = field(default=None, compare=False, repr=False)
    module: str = MAIN
    position: Position | None = field(default=None, compare=False)

    @cached_property
    def variables(self) -> tuple[str, ...]:
        return _rule_variables(progn(*self.statements), self.types)

    def action_tree(
        self, runtime: Runtime, names: Sequence[str], readers: Mapping[str, Tree]
    ) -> tuple[Tree, int]:
        builder = Builder(runtime, self.position)
        body = builder.body(progn(*self.statements), names, readers, is_wanted=False)
        return control.Actions(body, self.module), builder.size
