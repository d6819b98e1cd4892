"""Listing, describing and removing classes, handlers and instances."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from ...model.errors import EvaluationError
from ...model.values import String, written
from ..constructs import Module
from ..functions import templates
from ..functions.definitions import register_commands
from ..functions.input_output import send_or_return
from ..functions.listing import EVERY, print_by_module, print_lines, total
from ..functions.pretty import pretty
from ..functions.registry import PRIMITIVE, SYMBOL, VOID, builtin
from ..functions.state import warn
from . import questions
from .classes import PRIMARY, SYSTEM, ClassSlot, Defclass, Definstances
from .questions import handler_type, handlers_of, inherits
from .user_handlers import title

_LISTED = """FLOAT INTEGER SYMBOL STRING MULTIFIELD EXTERNAL-ADDRESS FACT-ADDRESS INSTANCE-ADDRESS
    INSTANCE-NAME OBJECT PRIMITIVE NUMBER LEXEME ADDRESS INSTANCE USER"""
_TYPES = "SYMBOL STRING INSTANCE-NAME INSTANCE-ADDRESS EXTERNAL-ADDRESS FACT-ADDRESS INTEGER FLOAT"
_WIDTH = 80

register_commands(Defclass, "list-defclasses", [SYSTEM[name] for name in _LISTED.split()])
register_commands(Definstances, "list-definstances")


@builtin("instances", SYMBOL, result=VOID)
def print_instances(
    engine: Any, module: str | None = None, name: str | None = None, word: str | None = None
) -> None:
    system, namespace = engine.objects, engine.namespace
    if module not in (None, EVERY, *namespace.modules):
        hint = f"; for a class, write (instances MAIN {module})" * bool(namespace.find(Defclass, module))
        raise EvaluationError(
            f"instances finds no defmodule {module}{hint or namespace.hint(Module, module)}"
        )

    def lines(each: str) -> list[str]:
        if name is None:
            own = namespace.all(Defclass, each) if module == EVERY else namespace.visible(Defclass, each)
            classes = set(own)
            found = [one for one in system.population.by_name.values() if one.layout.definition in classes]
        elif named := SYSTEM.get(name) or namespace.find(Defclass, name, each):
            family = system.family(named) if inherits("instances", 3, word) else [named]
            found = [one for member in family for one in system.layouts[member].instances()]
        elif module == EVERY:
            found = []
        else:
            raise EvaluationError(f"instances finds no class {name} in {each}")
        return [title(one, each) for one in found]

    print_by_module(engine, "instances", module, lines, "instance")


@builtin("browse-classes", SYMBOL, result=VOID)
def browse(engine: Any, name: str = "OBJECT") -> None:
    system = engine.objects
    pending, lines = [(system.layout(system.class_named("browse-classes", name)).definition, 0)], []
    while pending:
        each, depth = pending.pop()
        lines.append(f"{'  ' * depth}{each}{' *' * (len(each.superclasses) > 1)}")
        pending += [(subclass, depth + 1) for subclass in reversed(system.subclasses[each])]
    print_lines(engine, lines)


@builtin("describe-class", SYMBOL, result=VOID)
def describe(engine: Any, name: str) -> None:
    system = engine.objects
    named = system.layout(system.class_named("describe-class", name)).definition
    lines = ["=" * _WIDTH, "*" * _WIDTH]
    if named.is_abstract:
        lines.append("Abstract: direct instances of this class cannot be created.")
    else:
        lines.append("Concrete: direct instances of this class can be created.")
        mode, verb = ("Reactive", "can") if named.is_reactive else ("Non-reactive", "cannot")
        lines.append(f"{mode}: direct instances of this class {verb} match defrule patterns.")
    lines.append("")
    for heading, classes in (
        ("Direct Superclasses:", named.superclasses),
        ("Inheritance Precedence:", named.precedence),
        ("Direct Subclasses:", system.subclasses[named]),
    ):
        lines.append(" ".join([heading, *map(str, classes)]))
    if named.slots:
        lines += ["-" * _WIDTH, *_slot_tables(engine, named)]
    if handlers := handlers_of(engine, "describe-class", name, "inherit"):
        lines += ["-" * _WIDTH, "Recognized message-handlers:", *map(str, handlers)]
    print_lines(engine, [*lines, "*" * _WIDTH, "=" * _WIDTH])


def _slot_tables(engine: Any, named: Defclass) -> Iterator[str]:
    slots = [slot for slot, _ in named.slots.values()]
    width = min(16, max(5, *(len(slot.name) for slot in slots)))
    room = min(12, max(8, *(len(slot.message) for slot in slots if slot.is_initable), 0))

    def row(heading: str, text: str) -> str:
        return f"{heading:<{width}.{width}} : {text}"

    yield row("SLOTS", f"FLD DEF PRP ACC STO MCH SRC VIS CRT {'OVRD-MSG':<{room}} SOURCE(S)")
    for slot in slots:
        facets: Any = questions.facets(engine, named, slot)
        sources: Any = questions.sources(engine, named, slot)
        codes = " ".join(f"{code:^3}" for code in facets[:-1])
        yield row(slot.name, f"{codes} {facets[-1]:<{room}.{room}} {' '.join(sources)}")
    yield from ("", "Constraint information for slots:", "", row("SLOTS", "SYM STR INN INA EXA FTA INT FLT"))
    for slot in slots:
        yield row(slot.name, _constraint_marks(engine, named, slot))


def _constraint_marks(engine: Any, named: Any, slot: ClassSlot) -> str:
    limits, text = slot.constraints, ""
    for name in _TYPES.split():
        is_listed = name in limits.restricted or (
            "INSTANCE" in name and "allowed-classes" in limits.attributes
        )
        text += f" {' ' if limits.types and name not in limits.types else '#' if is_listed else '+'}  "
    for pattern, question in (
        ("RNG:[{}..{}] ", templates.numeric_range),
        ("CRD:[{}..{}]", templates.cardinality),
    ):
        if type(ends := question(engine, named, slot)) is tuple and ends:
            text += pattern.format(*map(written, ends))
    return text


@builtin("list-defmessage-handlers", SYMBOL, result=VOID)
def print_handlers(engine: Any, name: str | None = None, word: str | None = None) -> None:
    lines = [*map(str, handlers_of(engine, "list-defmessage-handlers", name, word))]
    print_lines(engine, lines + (total(len(lines), "message-handler")))


@builtin("ppdefmessage-handler", SYMBOL, SYMBOL, SYMBOL, PRIMITIVE)
def print_handler(
    engine: Any, name: str, message: str, word: str = PRIMARY, channel: object = "t"
) -> String | None:
    wanted = (message, handler_type("ppdefmessage-handler", 3, word))
    for each in handlers_of(engine, "ppdefmessage-handler", name, None):
        if (each.message, each.type) == wanted:
            return send_or_return(engine, channel, pretty(each))
    raise EvaluationError(f"the class {name} has no {word} handler for {message}")


@builtin("undefmessage-handler", SYMBOL, result=VOID)
def remove_handlers(engine: Any, name: str, message: str, word: str = PRIMARY) -> None:
    if word != EVERY:
        handler_type("undefmessage-handler", 3, word)
    found = [
        each
        for each in handlers_of(engine, "undefmessage-handler", None if name == EVERY else name, None)
        if message in (EVERY, each.message) and word in (EVERY, each.type) and each.text
    ]
    if not found and EVERY not in (name, message, word):
        warn(f"the class {name} has no {word} handler for {message} that can be removed")
    for each in found:
        engine.objects.undefine(each)


@builtin("preview-send", SYMBOL, result=VOID)
def preview(engine: Any, name: str, message: str) -> None:
    system = engine.objects
    named = system.layout(system.class_named("preview-send", name)).definition
    arounds, befores, primaries, afters = system.applicable(named, message)
    if not primaries:
        return warn(f"the class {name} has no primary handler for {message}")

    def nest(handlers: list[Any], inner: list[str]) -> list[str]:
        for handler in reversed(handlers):
            inner = [f">> {handler.definition}", *(f"| {line}" for line in inner), f"<< {handler.definition}"]
        return inner

    core = [*([each] for each in befores), primaries, *([each] for each in afters)]
    return print_lines(engine, nest(arounds, [line for handlers in core for line in nest(handlers, [])]))
