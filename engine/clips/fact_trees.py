"""The trees that make, change and read facts."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from ..kernel import calls, changes
from ..kernel.trees import Constant, Held, Tree
from ..model import expressions
from ..model.expressions import Assert, Change, Node, SlotOf
from ..values import to_python
from . import fact_operations as operations
from .call_trees import with_engine
from .constructs import SlotDef, Template

if TYPE_CHECKING:
    from .trees import Builder


def assertion(builder: Builder, node: Assert, is_wanted: bool) -> Tree:
    template = node.relation
    if not isinstance(template, Template):
        return with_engine(builder, _declare, [_python_fact(builder, node)])
    given = {fields.slot: fields.values for fields in node.fields}
    if template.slots is None:
        sources = builder.trees(given.get(None, ()))
    else:
        sources = [_slot(builder, template, slot, given.get(slot.name)) for slot in template.slots]
    tree = changes.Assert(builder.runtime.relation(template), sources, operations, builder.position)
    tree.is_wanted = is_wanted
    return tree


def _slot(builder: Builder, template: Template, slot: SlotDef, nodes: Sequence[Node] | None) -> Tree:
    if nodes is not None:
        return builder.multifield(nodes) if slot.multi else builder.tree(nodes[0])
    if slot.constant_default is not None:
        value = template.constant_defaults.get(slot.name)
        return Constant(operations.slot_value(slot, slot.constant_default) if value is None else value)
    if slot.dynamic and (slot.multi or len(slot.default or ()) == 1):
        parts = [builder.apart(node) for node in slot.default or ()]
        return calls.Row(parts, True) if slot.multi else parts[0]
    return with_engine(builder, _default, [Constant(template), Constant(slot)])


def _default(engine: Any, template: Template, slot: SlotDef) -> object:
    return engine.slot_default(template, slot)


def _declare(engine: Any, fact: object) -> object:
    return engine.declare(fact)


def _python_fact(builder: Builder, node: Assert) -> Tree:
    def value(node: Node) -> Tree:
        return builder.python_value(node) or calls.Call(to_python, [builder.tree(node)])

    ordered = [value(each) for fields in node.fields if fields.slot is None for each in fields.values]
    named = {fields.slot: value(fields.values[0]) for fields in node.fields if fields.slot is not None}
    return calls.Call(node.relation, [*ordered, *named.values()], None, named)  # type: ignore[arg-type]


def change(builder: Builder, node: Change, is_wanted: bool) -> Tree:
    sources = {
        fields.slot: builder.tree(fields.values[0])
        if len(fields.values) == 1
        else builder.multifield(fields.values)
        for fields in node.fields
    }
    tree = changes.Change(node.name, builder.tree(node.fact), sources, operations, builder.position)
    tree.is_wanted = is_wanted
    return tree


def slot_of(builder: Builder, node: SlotOf) -> Tree:
    fact, template = builder.tree(node.fact), node.relation
    assert type(fact) is Held
    column = builder.runtime.relation(template).positions.get(node.slot, -1) if template else -1
    return changes.SlotOf(fact, node.slot, column, operations, builder.position)


def relations(builder: Builder, source: Node) -> Tree:
    """Those that one variable of a query ranges over."""
    given = [node.value if type(node) is expressions.Constant else None for node in source.children]
    if all(isinstance(each, Template) for each in given):
        return Constant(tuple(map(builder.runtime.relation, given)))
    return with_engine(builder, operations.relations, [builder.tree(source)])
