"""What `assert`, `retract`, `modify` and the queries do when the compiler cannot take a short cut."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from operator import attrgetter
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

_index = attrgetter("index")


class TemplateRelation(Relation):
    def __init__(self, template: Template, engine: Environment) -> None:
        slots = template.slots
        names = None if slots is None else [slot.name for slot in slots]
        super().__init__(template.name, names, {slot.name for slot in slots or () if slot.multi})
        self.template = template
        self._engine = engine

    def fill(self, given: dict[str, Any]) -> tuple[Any, ...]:
        """Values that come from Python are always checked."""
        values = (
            slot_value(slot, [given[slot.name]])
            if slot.name in given
            else self._engine.slot_default(self.template, slot)
            for slot in self.template.slots or ()
        )
        return checked(self.template, tuple(values))


def assert_fact(engine: Environment, relation: Relation, values: tuple[object, ...]) -> object:
    return _address(engine.memory.add(relation, values) or relation.table.get(values))


def _address(element: Element | None) -> object:
    """There is no fact if its logical support had gone already."""
    return FactAddress(element) if element else FALSE


def single(slot: str, value: object) -> object:
    """What stands in a single-field slot that is given a multifield, or nothing."""
    if value is None:
        return NIL
    raise EvaluationError(f"the slot {slot} holds exactly one value, not the multifield {written(value)}")


def checked(template: Template, values: tuple[Any, ...]) -> tuple[object, ...]:
    for slot, value in zip(template.slots or (), values, strict=False):
        if fault := slot.fault(value if slot.multi else (value,)):
            raise EvaluationError(f"the slot {slot.name} of {template.name} {fault}")
    return values


def slot_value(slot: SlotDef, items: Sequence[object]) -> object:
    if slot.multi:
        return create(*items)
    if len(items) != 1:
        raise EvaluationError(f"the slot {slot.name} holds exactly one value, not {len(items)}")
    return single(slot.name, items[0]) if items[0] is None or type(items[0]) is tuple else items[0]


def _find(engine: Environment, function: str, argument: int, fact: object) -> Element | None:
    """The fact at an address or an index, as it is now."""
    if type(fact) is FactAddress:
        return engine.memory.current(fact.element)
    if type(fact) is not int:
        reject(function, argument, "a fact address or index", fact)
    if fact not in engine.memory.elements:
        warn(f"{function} cannot find the fact f-{fact}")
    return engine.memory.elements.get(fact)


def retract(engine: Environment, fact: object, argument: int = 1) -> None:
    if fact == "*":
        for index in sorted(engine.memory.elements):
            if element := engine.memory.elements.get(index):  # it may have gone with its logical support
                engine.memory.remove(element)
    elif element := _find(engine, "retract", argument, fact):
        engine.memory.remove(element)


def _position(relation: Relation, slot: str) -> int:
    if slot not in (relation.slots or ()):
        raise EvaluationError(
            f"{relation.name} has no slot named {slot}{suggestion(slot, relation.slots or ())}"
        )
    return (relation.slots or ()).index(slot)


def change(engine: Environment, function: str, fact: object, changes: dict[str, Sequence[object]]) -> object:
    """`modify` or `duplicate`."""
    element = _find(engine, function, 1, fact)
    if element is None:
        if type(fact) is FactAddress:
            warn(f"cannot {function} f-{fact.element.index}, which has been retracted")
        return FALSE
    relation = element.relation
    if not isinstance(relation, TemplateRelation) or relation.template.slots is None:
        raise EvaluationError(f"{function} needs a fact with slots, not {element}")
    slots = list(element.values)
    for name, items in changes.items():
        position = _position(relation, name)
        slots[position] = slot_value(relation.template.slots[position], items)
    values = checked(relation.template, tuple(slots)) if engine.dynamic_checking else tuple(slots)
    if function == "duplicate":
        return assert_fact(engine, relation, values)
    return _address(engine.memory.replace(element, values) or relation.table.get(values))


def latest(engine: Environment, element: Element) -> Element:
    found = engine.memory.current(element)
    if found is None:
        raise EvaluationError(f"cannot read a slot of f-{element.index}, which has been retracted")
    return found


def slot_of(element: Element, slot: str) -> object:
    if element.relation.slots is None and slot == "implied":
        return element.values
    return element.values[_position(element.relation, slot)]


def relations(engine: Environment, templates: Sequence[object]) -> list[Relation]:
    """For a query's variable. A template may be given by its name."""
    found = []
    for given in templates:
        template = engine.namespace.find(Template, given) if type(given) is str else given
        if not isinstance(template, Template):
            raise EvaluationError(f"there is no deftemplate named {written(given)}")
        found.append(engine.relation(template))
    return found


def facts_now(relations: Sequence[Relation]) -> list[Element]:
    """For a query that can change nothing."""
    found: list[Element] = []
    for relation in relations:
        found += sorted(relation.table.values(), key=_index)
    return found


def each_fact(engine: Environment, relations: Sequence[Relation]) -> Iterator[Element]:
    """In index order. A loop over them misses the facts that it retracts, and meets those it asserts."""
    memory = engine.memory
    for relation in relations:
        elements = sorted(relation.table.values(), key=_index)
        while elements:
            unseen = memory.next_index
            for element in elements:
                if element.alive or memory.current(element):
                    yield element
            if unseen == memory.next_index:
                break
            newer = map(memory.elements.get, range(unseen, memory.next_index))
            elements = [element for element in newer if element and element.relation is relation]


def fact_sets(engine: Environment, members: Sequence[Sequence[Relation]]) -> Iterator[tuple[Element, ...]]:
    for first in each_fact(engine, members[0]):
        for others in fact_sets(engine, members[1:]) if len(members) > 1 else [()]:
            if not (first.alive or engine.memory.current(first)):
                break
            yield (first, *others)


def surviving(engine: Environment, sets: Sequence[Sequence[Element]]) -> Iterator[Sequence[Element]]:
    return (elements for elements in sets if all(map(engine.memory.current, elements)))
