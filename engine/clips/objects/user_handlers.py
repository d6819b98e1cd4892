"""The handlers that the class USER comes with."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from typing import Any

from ...kernel import messages
from ...kernel.instances import Instance
from ...kernel.messages import Handler
from ...model.rules import MAIN
from ...model.values import written
from .classes import USER, implicit_handler


def handlers(engine: Any) -> Iterator[Handler]:
    yield messages.Initialiser(implicit_handler(USER, "init"))
    yield messages.Deleter(implicit_handler(USER, "delete"))
    yield messages.Creator(implicit_handler(USER, "create"))
    yield messages.Native(implicit_handler(USER, "print"), partial(print_instance, engine))
    for way in ("direct", "message"):
        yield messages.Modifier(implicit_handler(USER, f"{way}-modify", "overrides"), way == "message")
    for way in ("direct", "message"):
        definition = implicit_handler(USER, f"{way}-duplicate", "name", "overrides")
        yield messages.Duplicator(definition, way == "message")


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
