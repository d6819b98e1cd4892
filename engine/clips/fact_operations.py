"""The unusual cases and the errors of `assert`, `retract`, `modify` and the queries: see `kernel.changes`."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from ..kernel.elements import Element, FactAddress, Relation
from ..model.errors import EvaluationError
from ..model.values import FALSE, NIL, written
from .constructs import SlotDef, Template
from .functions.multifields import create
from .functions.registry import reject
from .functions.state import warn
from .namespace import suggestion

if TYPE_CHECKING:
    from .environment import Environment


class TemplateRelation(Relation):
    def __init__(self, template: Template) -> None:
        slots = template.slots
        names = None if slots is None else [slot.name for slot in slots]
        super().__init__(template.name, names, {slot.name for slot in slots or () if slot.multi})
        self.template = template

    def fill(self, engine: Environment, given: dict[str, Any]) -> tuple[Any, ...]:
        """A fact's values, always checked, with defaults for the slots that Python has not `given`."""
        values = tuple(
            slot_value(slot, [given[slot.name]])
            if slot.name in given
            else engine.slot_default(self.template, slot)
            for slot in self.template.slots or ()
        )
        check(self, values)
        return values


def check(relation: TemplateRelation, values: tuple[Any, ...]) -> None:
    for slot, value in zip(relation.template.slots or (), values, strict=False):
        if fault := slot.fault(value if slot.multi else (value,)):
            raise EvaluationError(f"the slot {slot.name} of {relation.name} {fault}")


def only_value(slot: str, value: object) -> object:
    """What stands in a single-field slot that is given `value`."""
    if type(value) is tuple:
        raise EvaluationError(f"the slot {slot} holds exactly one value, not the multifield {written(value)}")
    return NIL if value is None else value


def slot_value(slot: SlotDef, items: Sequence[object]) -> object:
    if slot.multi:
        return create(*items)
    if len(items) != 1:
        raise EvaluationError(f"the slot {slot.name} holds exactly one value, not {len(items)}")
    return only_value(slot.name, items[0])


def find(engine: Environment, function: str, argument: int, fact: object) -> Element | None:
    """The fact at an address or an index, as it is now."""
    if type(fact) is FactAddress:
        return engine.memory.current(fact.element)
    if type(fact) is not int:
        reject(function, argument, "a fact address or index", fact)
    if (element := engine.memory.at(fact)) is None:
        warn(f"{function} cannot find the fact f-{fact}")
    return element


def retract(engine: Environment, fact: object, argument: int = 1) -> None:
    if fact == "*":
        for element in list(engine.memory.elements.values()):
            engine.memory.remove(element)
    elif found := find(engine, "retract", argument, fact):
        engine.memory.remove(found)


def position_of(relation: Relation, slot: str) -> int:
    if slot not in relation.positions:
        raise EvaluationError(
            f"{relation.name} has no slot named {slot}{suggestion(slot, relation.positions)}"
        )
    return relation.positions[slot]


def refuse_change(function: str, fact: object, element: Element | None) -> object:
    """For a `modify` or a `duplicate` of a fact that has gone, or that has no slots."""
    if element:
        raise EvaluationError(f"{function} needs a fact with slots, not {element}")
    if type(fact) is Element:
        warn(f"cannot {function} f-{fact.index}, which has been retracted")
    return FALSE


def slot_of(engine: Environment, fact: Element, slot: str) -> object:
    element = engine.memory.current(fact)
    if element is None:
        raise EvaluationError(f"cannot read a slot of f-{fact.index}, which has been retracted")
    if element.relation.slots is None and slot == "implied":
        return element.values
    return element.values[position_of(element.relation, slot)]


def relations(engine: Environment, templates: Sequence[object]) -> tuple[Relation, ...]:
    """For a query's variable. A template may be given by its name."""
    found = []
    for given in templates:
        template = engine.namespace.find(Template, given) if type(given) is str else given
        if not isinstance(template, Template):
            raise EvaluationError(f"there is no deftemplate named {written(given)}")
        found.append(engine.relation(template))
    return tuple(found)
