"""The handlers that the class USER comes with."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from typing import Any

from ...kernel import messages
from ...kernel.instances import Instance
from ...kernel.messages import Handler
from ...kernel.trees import Frame
from ...model.errors import EvaluationError
from ...model.rules import MAIN
from ...model.values import FALSE, written
from .classes import USER, implicit_handler


def handlers(system: Any) -> Iterator[Handler]:
    yield messages.Initialiser(implicit_handler(USER, "init"))
    yield messages.Deleter(implicit_handler(USER, "delete"))
    yield messages.Creator(implicit_handler(USER, "create"))
    yield messages.Native(implicit_handler(USER, "print"), partial(print_instance, system.engine))
    for way in ("direct", "message"):
        yield messages.Modifier(implicit_handler(USER, f"{way}-modify", "overrides"), way == "message")
    for way in ("direct", "message"):
        definition = implicit_handler(USER, f"{way}-duplicate", "name", "overrides")
        yield messages.Native(definition, partial(_duplicate, system, way == "message"))


def title(instance: Instance, module: str) -> str:
    """As it is shown in that module."""
    defclass = instance.layout.definition
    return f"[{instance.name}] of {'' if defclass.module == module else f'{defclass.module}::'}{defclass}"


def print_instance(engine: Any, instance: Instance) -> None:
    lines = [title(instance, MAIN)]
    for slot in instance.layout.parts:
        fields = instance.read(slot) if slot.multi else [instance.read(slot)]
        lines.append(f"({' '.join([slot.name, *map(written, fields)])})")
    engine.write("\n".join(lines) + "\n")


def _duplicate(system: Any, by_message: bool, original: Instance, name: object, overrides: object) -> object:
    population, layout = system.population, original.layout
    if type(overrides) is not list:
        raise EvaluationError("only duplicate-instance and its relatives can send this message")
    if isinstance(name, str) and population.named(name) is original:
        raise EvaluationError(f"a copy of [{original.name}] needs another name")
    given = [
        (layout.slot(slot), values) for slot, values in zip(overrides[::2], overrides[1::2], strict=True)
    ]
    copy = messages.build(population, Frame(system.runtime.context), name, layout, by_message)
    if copy is None:
        return FALSE
    overridden = {slot for slot, _ in given}
    rest = [
        (slot, original.read(slot) if slot.multi and by_message else (original.read(slot),))
        for slot in layout.parts
        if not slot.shared and slot not in overridden
    ]
    is_complete = False
    messages.begin_initialising(copy)
    try:
        for place, (slot, values) in enumerate(given + rest):
            if place == len(given) and not by_message:  # to CLIPS, only the overrides are initialised
                messages.end_initialising(copy)
            if by_message:
                system.send(slot.message, copy, *values)
            else:
                population.store(copy, slot, messages.given_value(slot, values))
        if by_message:
            system.send("init", copy)
        is_complete = True
    finally:
        messages.end_initialising(copy)
        if not is_complete:
            population.delete(copy)
    return copy.name
