"""The trees that call generic functions and their methods."""

from __future__ import annotations

from ...kernel import generics
from ...kernel.trees import Tree
from ...model.expressions import Call, Syntax, Variable
from ..call_trees import argument_list
from ..constructs import Defgeneric
from ..objects.classes import TURN
from ..trees import Builder


def dispatch(builder: Builder, node: Call) -> Tree:
    number = builder.runtime.number((Defgeneric.kind, node.module, node.name))
    return generics.Dispatch(number, builder.trees(node.arguments), builder.position)


def method_tree(builder: Builder, node: Syntax) -> Tree:
    arguments = argument_list(builder, node.parts) if node.name == "override-next-method" else None
    turn = builder.tree(Variable(TURN))
    return generics.NextMethod(turn, arguments, node.name == "next-methodp", builder.position)
