"""Questions about classes, their slots and their handlers."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from ...model.errors import EvaluationError
from ...model.values import FALSE, TRUE
from ..functions import templates
from ..functions.registry import BOOLEAN, MULTIFIELD, SYMBOL, builtin, reject
from .classes import HANDLER_TYPES, PRIMARY, ClassSlot, Defclass, Defhandler, find_class

Question = Callable[[Any, Defclass, ClassSlot], object]


def inherits(function: str, argument: int, word: str | None) -> bool:
    if word not in (None, "inherit"):
        reject(function, argument, "the word inherit", word)
    return word is not None


def handler_type(function: str, argument: int, word: str) -> str:
    if word not in HANDLER_TYPES:
        reject(function, argument, "around, before, primary or after", word)
    return word


def handlers_of(engine: Any, function: str, name: str | None, word: str | None) -> list[Defhandler]:
    system = engine.objects
    classes = list(system.handlers)
    if name is not None:
        named = system.class_named(function, name)
        classes = named.precedence[::-1] if inherits(function, 2, word) else [named]
    return [handler.definition for each in classes for handler in system.handlers[each].values()]


@builtin("class-existp", SYMBOL, result=BOOLEAN)
def class_exists(engine: Any, name: str) -> bool:
    return find_class(engine.namespace, name) is not None


@builtin("class-abstractp", SYMBOL, result=BOOLEAN)
def is_abstract(engine: Any, name: str) -> bool:
    return bool(engine.objects.class_named("class-abstractp", name).is_abstract)


@builtin("class-reactivep", SYMBOL, result=BOOLEAN)
def is_reactive(engine: Any, name: str) -> bool:
    return bool(engine.objects.class_named("class-reactivep", name).is_reactive)


@builtin("superclassp", SYMBOL, result=BOOLEAN)
def is_superclass(engine: Any, upper: str, lower: str) -> bool:
    named = engine.objects.class_named
    return named("superclassp", upper) in named("superclassp", lower).inherited


@builtin("subclassp", SYMBOL, result=BOOLEAN)
def is_subclass(engine: Any, lower: str, upper: str) -> bool:
    named = engine.objects.class_named
    return named("subclassp", upper) in named("subclassp", lower).inherited


@builtin("class-superclasses", SYMBOL, result=MULTIFIELD)
def superclasses(engine: Any, name: str, word: str | None = None) -> tuple[str, ...]:
    named = engine.objects.class_named("class-superclasses", name)
    return tuple(map(str, named.inherited if inherits("class-superclasses", 2, word) else named.superclasses))


@builtin("class-subclasses", SYMBOL, result=MULTIFIELD)
def subclasses(engine: Any, name: str, word: str | None = None) -> tuple[str, ...]:
    system = engine.objects
    named = system.layout(system.class_named("class-subclasses", name)).definition
    found = system.family(named)[1:] if inherits("class-subclasses", 2, word) else system.subclasses[named]
    return tuple(map(str, found))


@builtin("class-slots", SYMBOL, result=MULTIFIELD)
def slots(engine: Any, name: str, word: str | None = None) -> tuple[str, ...]:
    named = engine.objects.class_named("class-slots", name)
    return tuple(named.slots if inherits("class-slots", 2, word) else [each.name for each in named.own_slots])


@builtin("slot-existp", SYMBOL, result=BOOLEAN)
def has_slot(engine: Any, name: str, slot: str, word: str | None = None) -> bool:
    named = engine.objects.class_named("slot-existp", name)
    return slot in named.slots and (named.slots[slot][1] is named or inherits("slot-existp", 3, word))


@builtin("message-handler-existp", SYMBOL, result=BOOLEAN)
def has_handler(engine: Any, name: str, message: str, word: str = PRIMARY) -> bool:
    wanted = (message, handler_type("message-handler-existp", 3, word))
    return any(
        (each.message, each.type) == wanted
        for each in handlers_of(engine, "message-handler-existp", name, None)
    )


@builtin("get-defmessage-handler-list", SYMBOL, result=MULTIFIELD)
def get_handlers(engine: Any, name: str | None = None, word: str | None = None) -> tuple[str, ...]:
    found = handlers_of(engine, "get-defmessage-handler-list", name, word)
    return tuple(text for each in found for text in (each.owner.name, each.message, each.type))


@builtin("get-class-defaults-mode", result=SYMBOL)
def get_defaults_mode(engine: Any) -> object:
    return engine.namespace.class_defaults


@builtin("set-class-defaults-mode", SYMBOL, result=SYMBOL)
def set_defaults_mode(engine: Any, mode: str) -> object:
    if mode not in ("convenience", "conservation"):
        reject("set-class-defaults-mode", 1, "convenience or conservation", mode)
    previous, engine.namespace.class_defaults = engine.namespace.class_defaults, mode
    return previous


def _question(topic: str) -> Callable[[Callable[..., object]], Question]:
    def register(answer: Question) -> Question:
        @builtin(f"slot-{topic}", SYMBOL)
        def ask(engine: Any, name: str, slot: str) -> object:
            named = engine.objects.class_named(f"slot-{topic}", name)
            if slot not in named.slots:
                raise EvaluationError(named.lacks(slot))
            found = answer(engine, named, named.slots[slot][0])
            return (TRUE if found else FALSE) if type(found) is bool else found

        return answer

    return register


_question("types")(templates.types)
_question("range")(templates.numeric_range)
_question("cardinality")(templates.cardinality)
_question("allowed-values")(templates.allowed_values)
_question("writablep")(lambda engine, named, slot: slot.is_writable)
_question("initablep")(lambda engine, named, slot: slot.is_initable)
_question("publicp")(lambda engine, named, slot: slot.is_public)
_question("direct-accessp")(lambda engine, named, slot: slot.is_public or slot in named.own_slots)


@_question("allowed-classes")
def allowed_classes(engine: Any, named: Defclass, slot: ClassSlot) -> object:
    return (
        tuple(each for each in slot.constraints.attributes.get("allowed-classes", ()) if type(each) is str)
        or FALSE
    )


@_question("default-value")
def default_value(engine: Any, named: Defclass, slot: ClassSlot) -> object:
    return "?NONE" if slot.default is None else engine.objects.layout(named).slot(slot.name).default_value()


@_question("facets")
def facets(engine: Any, named: Defclass, slot: ClassSlot) -> object:
    return (
        "MLT" if slot.multi else "SGL",
        "NIL" if slot.default is None else "DYN" if slot.dynamic else "STC",
        "INH" if slot.is_inherited else "NIL",
        "RW" if slot.is_writable else "INT" if slot.is_initable else "R",
        "SHR" if slot.is_shared else "LCL",
        "RCT" if slot.is_reactive else "NIL",
        "CMP" if slot.facets["source"] == "composite" else "EXC",
        "PUB" if slot.is_public else "PRV",
        "".join("R" if verb == "get" else "W" for verb in slot.accessors) or "NIL",
        slot.message if slot.is_initable else "NIL",
    )


@_question("sources")
def sources(engine: Any, named: Defclass, slot: ClassSlot) -> object:
    found = [owner := named.slots[slot.name][1]]
    for each in owner.inherited:
        if slot.facets["source"] != "composite":
            break
        for other in each.own_slots:
            if other.name == slot.name and other.is_inherited:
                slot = other
                found.append(each)
    return tuple(map(str, reversed(found)))
