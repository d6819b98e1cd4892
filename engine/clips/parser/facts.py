"""Parses facts, as `assert`, `modify` and `deffacts` write them."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import repeat
from typing import Any

from ...model.expressions import Assert, Call, Change, Constant, Fields, Node, Variable, progn
from ..bulk import Block
from ..constraints import TYPE_NAMES
from ..constructs import ConstantFact, Deffunction, SlotDef, Template
from ..functions import BUILTINS
from ..kinds import CONSTANT_TYPES, MULTIFIELD, NOT_FIELD, SYMBOL, Types
from ..namespace import ResolutionError, suggestion
from ..reader import Form
from .scope import ANYTHING, Scope


def slot_named(template: Template, name: str, form: Form, index: int) -> SlotDef:
    slot = template.slots_by_name.get(name)
    if slot is None:
        names = template.slots_by_name
        hint = suggestion(name, names) or (f"; its slots are {', '.join(names)}" if names else "")
        raise ResolutionError(f"{template.name} has no slot named {name}{hint}", form.position_of(index))
    return slot


def has_only_forms(form: Form) -> bool:
    """After its first item."""
    return all(type(each) is Form for each in form[1:])


def slot_forms(form: Form, start: int) -> Iterator[Form]:
    """The `(slot ...)` items of a fact or a pattern."""
    seen = set()
    for index in range(start, len(form)):
        item = form[index]
        if type(item) is not Form or not item or type(item[0]) is not str or item[0] in seen:
            form.form(index, "a slot in brackets, as in (name value)").symbol(0, "a slot's name")
            raise item.error(f"the slot {item[0]} is given twice", 0)
        seen.add(item[0])
        yield item


class FactParser:
    """The part of `ExpressionParser` that deals with facts."""

    def __init__(self, scope: Scope) -> None:
        self.scope = scope

    def expression(self, form: Form, index: int) -> Node:
        raise NotImplementedError

    def expressions(self, form: Form, start: int) -> tuple[Node, ...]:
        return tuple([self.expression(form, index) for index in range(start, len(form))])

    def result_types(self, node: Node) -> Types:
        """What a call of a built-in function can return. Empty if that is not known."""
        if type(node) is not Call or node.module or node.name in self.scope.namespace.python_functions:
            return frozenset()
        builtin = BUILTINS.get(node.name)
        return frozenset() if builtin is None else SYMBOL if builtin.is_predicate else builtin.result.types

    def assertion(self, form: Form) -> Node:
        facts = [self.fact(form.form(index, "a fact in brackets")) for index in range(1, max(2, len(form)))]
        return progn(*facts)

    def fact(self, form: Form) -> Assert:
        template = self.scope.template(form)
        if template.slots is None:
            return Assert(template, (Fields(None, self._ordered_values(form)),), form.position)
        given = {each.slot: each for each in self._slots(form, 1, template)}
        for slot in template.slots:
            if slot.default is None and slot.name not in given:
                raise form.error(f"the slot {slot.name} of {template.name} has no default, and needs a value")
        # CLIPS evaluates them in the template's order.
        fields = tuple([given[slot.name] for slot in template.slots if slot.name in given])
        return Assert(template, fields, form.position)

    def constant_fact(self, form: Form) -> ConstantFact | Assert:
        """A fact, worked out now if it is all constants, so that a long list of them compiles nothing."""
        template = self.scope.template(form)
        if template.slots is None and CONSTANT_TYPES.issuperset(map(type, form)):
            return ConstantFact(template, tuple(form[1:]))
        slots = [item for item in form if type(item) is Form and CONSTANT_TYPES.issuperset(map(type, item))]
        if template.slots is not None and len({item.head for item in slots} - {None}) == len(form) - 1:
            with suppress(LookupError, ValueError):
                given = dict(_constant_slot(template, item[0], tuple(item[1:])) for item in slots)
                return _from_slots(template, given)
        return self.fact(form)

    def change(self, form: Form) -> Node:
        fact = self.expression(form, 1)
        template = self.scope.variables.get(fact.name, ANYTHING).template if type(fact) is Variable else None
        if template and template.slots is None:
            raise form.error(f"{form[0]} needs a fact with slots, and {template.name} facts are ordered", 1)
        return Change(form[0], fact, tuple(self._slots(form, 2, template)), template, form.position)

    def _ordered_values(self, form: Form) -> tuple[Node, ...]:
        try:
            return self._values(form)
        except ResolutionError as error:
            for index, item in enumerate(form):
                looks_like_slots = type(item) is Form and has_only_forms(form)
                if looks_like_slots and error.position == item.position_of(0):
                    message = self.scope.missing_template(form, index).message
                    if self.scope.namespace.defined_later(Deffunction, item[0]):
                        raise
                    if not self.scope.template_hint(form[0]):  # then it may as well be a call
                        message += f"\n  and {error.message}"
                    raise ResolutionError(message, error.position, form[0], item[0]) from None
            raise

    def _values(self, form: Form) -> tuple[Node, ...]:
        """The items after the first. Old programs put `=` before a call."""
        nodes = []
        for index in range(1, len(form)):
            if not (index + 1 < len(form) and type(form[index + 1]) is Form and form[index] == "="):
                nodes.append(self.expression(form, index))
        return tuple(nodes)

    def _slots(self, form: Form, start: int, template: Template | None) -> list[Fields]:
        slots = []
        for item in slot_forms(form, start):
            slot = template and slot_named(template, item[0], item, 0)
            values = self._values(item)
            if slot:
                self.check_slot(slot, values, item)
            slots.append(Fields(item[0], values))
        return slots

    def check_slot(self, slot: SlotDef, values: Sequence[Node], form: Form) -> None:
        """Refuse what can never fit. `values` are the items of `form` after its first."""
        limits = slot.constraints
        if not slot.multi and len(values) != 1:
            raise form.error(f"the slot {slot.name} holds exactly one value, not {len(values)}", 0)
        for index, node in enumerate(values, len(form) - len(values)):
            if type(node) is Constant:
                fault = limits.fault(node.value)
            else:
                fault = _result_fault(slot, self.result_types(node)) if type(node) is Call else None
            if fault:
                raise form.error(f"the slot {slot.name} {fault}", index)
            if type(node) is Variable:
                self._check_variable_in_slot(slot, form, index)
        fault = limits.count_fault(len(values)) if slot.multi else None
        if fault and {Constant}.issuperset(map(type, values)):
            raise form.error(f"the slot {slot.name} {fault}", 0)

    def _check_variable_in_slot(self, slot: SlotDef, form: Form, index: int) -> None:
        name, binding = form[index], self.scope.binding(form[index])
        wanted = slot.domain
        if binding.types == MULTIFIELD and not slot.multi:
            self.scope.warn(form, index, f"{name} is a multifield, but the slot {slot.name} holds one value")
        elif not binding.domain & wanted:
            message = f"{name} holds {binding.domain}, but the slot {slot.name} takes {wanted}"
            self.scope.warn(form, index, message)


def _result_fault(slot: SlotDef, types: Types) -> str | None:
    if types and not slot.multi and types <= NOT_FIELD:
        return "holds exactly one value, which this call does not return"
    if allowed := slot.constraints.types:
        names = {TYPE_NAMES.get(each) for each in types}
        if names and None not in names and not names & allowed:
            return f"must be of type {slot.constraints.type_names}, which this call never returns"
    return None


def more_like(fact: ConstantFact | Assert, block: Block) -> Iterable[ConstantFact]:
    if type(fact) is not ConstantFact:
        return ()
    template, columns = fact.template, block.ordered
    if template.slots is not None:
        columns = [
            _column(slot, block) if slot.name in block.slots else [default] * block.size
            for slot, default in zip(template.slots, fact.values, strict=True)
        ]
    return map(ConstantFact, repeat(template), block.rows(columns))


def _column(slot: SlotDef, block: Block) -> list[Any]:
    fields = block.slots[slot.name]
    if slot.constraints.attributes and any(map(slot.constraints.fault, set().union(*fields))):
        raise ValueError(slot.name)
    return [*block.rows(fields)] if slot.multi else fields[0]


def _constant_slot(template: Template, name: str, fields: tuple[object, ...]) -> tuple[str, object]:
    slot = template.slots_by_name[name]
    if fault := slot.fault(fields):
        raise ValueError(fault)
    return name, fields if slot.multi else fields[0]


def _from_slots(template: Template, given: dict[str, Any]) -> ConstantFact:
    """It raises a KeyError if a slot is missing whose default takes an engine to work out."""
    slots = template.constant_defaults | given
    return ConstantFact(template, tuple(map(slots.__getitem__, template.slots_by_name)))
