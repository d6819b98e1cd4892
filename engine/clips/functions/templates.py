"""Questions about a deftemplate's slots."""

from collections.abc import Callable
from typing import Any

from ...model.errors import EvaluationError
from ...model.values import FALSE, TRUE
from ..constraints import Constraints
from ..constructs import SlotDef, Template
from ..namespace import suggestion
from .listing import find
from .registry import BOOLEAN, SYMBOL, builtin

IMPLIED = SlotDef("implied", multi=True, constraints=Constraints(), default=())

_TYPE_ORDER = (
    "FLOAT",
    "INTEGER",
    "SYMBOL",
    "STRING",
    "EXTERNAL-ADDRESS",
    "FACT-ADDRESS",
    "INSTANCE-ADDRESS",
    "INSTANCE-NAME",
)

Question = Callable[[Any, Template, SlotDef], object]


def _slots(template: Template) -> dict[str, SlotDef]:
    return {IMPLIED.name: IMPLIED} if template.slots is None else template.slots_by_name


def missing_slot(function: str, relation: str, slot: str, known: list[str]) -> EvaluationError:
    return EvaluationError(f"{function} finds no slot {slot} in {relation}{suggestion(slot, known)}")


def _slot(function: str, template: Template, name: str) -> SlotDef:
    slots = _slots(template)
    if name not in slots:
        raise missing_slot(function, template.name, name, list(slots))
    return slots[name]


@builtin("deftemplate-slot-names", SYMBOL)
def slot_names(engine: Any, name: str) -> object:
    template = find(engine, "deftemplate-slot-names", Template, name)
    return tuple(_slots(template)) if template else FALSE


@builtin("deftemplate-slot-existp", SYMBOL, result=BOOLEAN)
def has_slot(engine: Any, name: str, slot: str) -> bool:
    template = find(engine, "deftemplate-slot-existp", Template, name)
    return template is not None and slot in _slots(template)


def _facet(engine: Any, function: str, name: str, slot: str, facet: str) -> object:
    template = find(engine, function, Template, name)
    if template is None:
        return None
    attributes = _slot(function, template, slot).constraints.attributes
    single = attributes.get(f"facet {facet}")
    return single[0] if single else attributes.get(f"multifacet {facet}")


@builtin("deftemplate-slot-facet-existp", SYMBOL, result=BOOLEAN)
def has_facet(engine: Any, name: str, slot: str, facet: str) -> bool:
    return _facet(engine, "deftemplate-slot-facet-existp", name, slot, facet) is not None


@builtin("deftemplate-slot-facet-value", SYMBOL)
def facet_value(engine: Any, name: str, slot: str, facet: str) -> object:
    value = _facet(engine, "deftemplate-slot-facet-value", name, slot, facet)
    return FALSE if value is None else value


def _question(topic: str) -> Callable[[Question], Question]:
    function = f"deftemplate-slot-{topic}"

    def register(answer: Question) -> Question:
        @builtin(function, SYMBOL)
        def ask(engine: Any, name: str, slot: str) -> object:
            template = find(engine, function, Template, name)
            return answer(engine, template, _slot(function, template, slot)) if template else FALSE

        return answer

    return register


@_question("multip")
def is_multi(engine: Any, template: Template, slot: SlotDef) -> object:
    return TRUE if slot.multi else FALSE


@_question("singlep")
def is_single(engine: Any, template: Template, slot: SlotDef) -> object:
    return FALSE if slot.multi else TRUE


@_question("types")
def types(engine: Any, template: Template, slot: SlotDef) -> object:
    return tuple(name for name in _TYPE_ORDER if name in (slot.constraints.types or _TYPE_ORDER))


@_question("range")
def numeric_range(engine: Any, template: Template, slot: SlotDef) -> object:
    if slot.constraints.types and not slot.constraints.types & {"INTEGER", "FLOAT"}:
        return FALSE
    low, high = slot.constraints.range
    return ("-oo" if low is None else low, "+oo" if high is None else high)


@_question("cardinality")
def cardinality(engine: Any, template: Template, slot: SlotDef) -> object:
    least, most = slot.constraints.cardinality
    return (least or 0, "+oo" if most is None else most) if slot.multi else ()


@_question("allowed-values")
def allowed_values(engine: Any, template: Template, slot: SlotDef) -> object:
    return slot.constraints.allowed or FALSE


@_question("defaultp")
def default_kind(engine: Any, template: Template, slot: SlotDef) -> object:
    return FALSE if slot.default is None else "dynamic" if slot.dynamic else "static"


@_question("default-value")
def default_value(engine: Any, template: Template, slot: SlotDef) -> object:
    if slot.default is None:
        return "?NONE"
    return () if slot is IMPLIED else engine.slot_default(template, slot)
