"""Looking at facts."""

from collections.abc import Collection
from itertools import chain, islice, repeat
from typing import Any

from ...kernel.elements import Element, FactAddress
from ...model.errors import EvaluationError
from ...model.values import FALSE, String
from ..constructs import Module, Template
from .input_output import send_or_return
from .listing import EVERY, modules, print_lines, total
from .registry import (
    ANY,
    BOOLEAN,
    FACT,
    INTEGER,
    MULTIFIELD,
    PRIMITIVE,
    SYMBOL,
    VOID,
    builtin,
    kind,
    reject,
)
from .state import warn
from .templates import IMPLIED, missing_slot

_ADDRESS = kind("a fact address", FactAddress)
_MODULE_OR_INDEX = kind("a module name or a fact index", str, int)


def _live(engine: Any, fact: FactAddress | int) -> Element | None:
    memory = engine.memory
    element: Element | None = memory.at(fact) if isinstance(fact, int) else memory.current(fact.element)
    return element


def existing(engine: Any, function: str, fact: FactAddress | int) -> Element | None:
    """A stale address is an error, but CLIPS carries on after an unknown index."""
    element = _live(engine, fact)
    if element is None:
        if isinstance(fact, FactAddress):
            raise EvaluationError(f"{function} cannot use f-{fact.element.index}, which has been retracted")
        warn(f"{function} finds no fact f-{fact}")
    return element


def facts_of(engine: Any, templates: Collection[Template]) -> list[Element]:
    """The facts of those templates, and of Python classes, which belong to no module."""
    hidden = {engine.relation(each) for each in engine.namespace.all(Template) if each not in templates}
    return [element for element in engine.memory.elements.values() if element.relation not in hidden]


def _visible(engine: Any, module: str | None) -> list[Element]:
    namespace = engine.namespace
    return facts_of(
        engine, {*(namespace.all(Template) if module == EVERY else namespace.visible(Template, module))}
    )


@builtin("facts", _MODULE_OR_INDEX, INTEGER, result=VOID)
def print_facts(
    engine: Any, first: Any = None, second: Any = None, third: Any = None, last: Any = None
) -> None:
    """`(facts [module] [start [end [most]]])`"""
    limits = [argument for argument in (first, second, third, last) if argument is not None]
    module = limits.pop(0) if type(first) is str else None
    if module not in (None, EVERY, *engine.namespace.modules):
        raise EvaluationError(f"facts finds no defmodule {module}{engine.namespace.hint(Module, module)}")
    for argument, limit in enumerate(limits, 2 if module else 1):
        if limit < 0:
            reject("facts", argument, "an integer that is not negative", limit)
    start, end, most = islice(chain(limits, repeat(None)), 3)
    elements = _visible(engine, module)
    shown = [each for each in elements if (start or 0) <= each.index and (end is None or each.index <= end)]
    lines = [f"f-{element.index:<5} {element}" for element in shown[:most]]
    print_lines(engine, lines + total(len(lines), "fact"))


@builtin("get-fact-list", SYMBOL, result=MULTIFIELD)
def get_facts(engine: Any, module: str | None = None) -> tuple[FactAddress, ...]:
    return (
        tuple(map(FactAddress, _visible(engine, module))) if modules(engine, "get-fact-list", module) else ()
    )


@builtin("fact-index", _ADDRESS, result=INTEGER)
def fact_index(engine: Any, fact: FactAddress) -> int:
    if _live(engine, fact):
        return fact.element.index
    warn(f"fact-index was given f-{fact.element.index}, which has been retracted")
    return -1


@builtin("fact-index-to-fact", INTEGER)
def fact_at(engine: Any, index: int) -> object:
    element = _live(engine, index)
    return FactAddress(element) if element else FALSE


@builtin("timetag", FACT, result=INTEGER)
def time_tag(engine: Any, fact: FactAddress | int) -> int:
    element = existing(engine, "timetag", fact)
    return element.tag if element else -1


@builtin("fact-existp", FACT, result=BOOLEAN)
def fact_exists(engine: Any, fact: FactAddress | int) -> bool:
    return _live(engine, fact) is not None


@builtin("fact-relation", FACT, result=SYMBOL)
def relation_name(engine: Any, fact: FactAddress | int) -> str:
    element = existing(engine, "fact-relation", fact)
    return element.relation.name if element else FALSE


def _slots(element: Element) -> dict[str, object]:
    return {slot or IMPLIED.name: value for slot, value in element.relation.fields(element)}


@builtin("fact-slot-names", FACT)
def slot_names(engine: Any, fact: FactAddress | int) -> object:
    element = existing(engine, "fact-slot-names", fact)
    return tuple(_slots(element)) if element else FALSE


@builtin("fact-slot-value", FACT, SYMBOL)
def slot_value(engine: Any, fact: FactAddress | int, slot: str) -> object:
    element = existing(engine, "fact-slot-value", fact)
    if element is None:
        return FALSE
    position = element.relation.positions.get(slot)
    if position is not None:
        return element.values[position]
    slots = _slots(element)
    if slot not in slots:
        raise missing_slot("fact-slot-value", element.relation.name, slot, list(slots))
    return slots[slot]


@builtin("ppfact", FACT, PRIMITIVE, ANY)
def print_fact(
    engine: Any, fact: FactAddress | int, channel: object = "t", skip_defaults: object = FALSE
) -> String | None:
    element = existing(engine, "ppfact", fact)
    if element is None:
        return None
    text = _slot_by_slot(engine, element, skip_defaults != FALSE) if element.relation.slots else str(element)
    return send_or_return(engine, channel, text, "\n")


def _slot_by_slot(engine: Any, element: Element, skip_defaults: bool) -> str:
    relation: Any = element.relation
    lines = [relation.name]
    for name, value in relation.fields(element):
        slot = relation.template.slots_by_name[name]
        is_static = slot.default is not None and not slot.dynamic
        if not (skip_defaults and is_static and value == engine.slot_default(relation.template, slot)):
            fields = map(relation.write, value if slot.multi else [value])
            lines.append(f"({' '.join([name, *fields])})")
    return "(" + " \n   ".join(lines) + ")"
