"""Listing, describing, removing and singling out methods."""

from __future__ import annotations

from typing import Any

from ...kernel import generics
from ...kernel.generics import Method
from ...kernel.trees import Frame
from ...model.errors import EvaluationError
from ...model.values import FALSE, TRUE, String, written
from ..constructs import Defgeneric
from ..functions.definitions import register_commands
from ..functions.input_output import send_or_return
from ..functions.listing import EVERY, print_lines, total
from ..functions.pretty import pretty
from ..functions.registry import ANY, INTEGER, MULTIFIELD, PRIMITIVE, SYMBOL, VOID, builtin, kind
from ..functions.state import warn
from .methods import Defmethod

register_commands(Defgeneric, "list-defgenerics")


def _generics(engine: Any, function: str, name: str | None) -> list[Defgeneric]:
    namespace = engine.namespace
    if name is None:
        return namespace.all(Defgeneric, namespace.current_module)  # type: ignore[no-any-return]
    if found := namespace.find(Defgeneric, name):
        return [found]
    raise EvaluationError(f"{function} finds no generic function {name}{namespace.hint(Defgeneric, name)}")


def _methods(engine: Any, function: str, name: str | None) -> list[Method]:
    table, found = engine.objects.generics, _generics(engine, function, name)
    return [method for each in found for method in table.generic(each.module, each.name).methods]


def _method(engine: Any, function: str, name: str, index: object) -> Method:
    for method in _methods(engine, function, name):
        if method.definition.index == index:
            return method
    raise EvaluationError(f"{name} has no method #{written(index)}")


def _line(method: Defmethod) -> str:
    words = []
    for place, each in enumerate(method.restrictions):
        parts = [*["$?"] * (place == method.least), *map(str, each.classes), *["<qry>"] * bool(each.query)]
        words.append("$?" if parts == ["$?"] else f"({' '.join(parts)})")
    return f"{method.generic} {method.number:<3} {' ' * bool(method.builtin)}{' '.join(words)}"


@builtin("list-defmethods", SYMBOL, result=VOID)
def print_methods(engine: Any, name: str | None = None) -> None:
    names = [each.name for each in _generics(engine, "list-defmethods", name)]
    groups = [[_line(each.definition) for each in _methods(engine, "list-defmethods", one)] for one in names]
    lines = [line for group in groups for line in ["", *group]][1:]
    print_lines(engine, lines + total(sum(map(len, groups)), "method"))


@builtin("get-defmethod-list", SYMBOL, result=MULTIFIELD)
def get_methods(engine: Any, name: str | None = None) -> tuple[object, ...]:
    found = [each.definition for each in _methods(engine, "get-defmethod-list", name)]
    return tuple(field for each in found for field in (each.generic, each.index))


@builtin("get-method-restrictions", SYMBOL, INTEGER, result=MULTIFIELD)
def restrictions(engine: Any, name: str, index: int) -> tuple[object, ...]:
    method = _method(engine, "get-method-restrictions", name, index).definition
    starts: list[int] = []
    fields: list[object] = []
    for each in method.restrictions:
        starts.append(4 + len(method.restrictions) + len(fields))
        fields += [TRUE if each.query else FALSE, len(each.classes), *map(str, each.classes)]
    return (method.least, -1 if method.most is None else method.most, len(starts), *starts, *fields)


@builtin("ppdefmethod", SYMBOL, INTEGER, PRIMITIVE)
def print_method(engine: Any, name: str, index: int, channel: object = "t") -> String | None:
    return send_or_return(engine, channel, pretty(_method(engine, "ppdefmethod", name, index).definition))


@builtin("undefmethod", SYMBOL, kind("an index or *", int, str), result=VOID)
def remove_methods(engine: Any, name: str, index: object) -> None:
    if index == EVERY:
        chosen = _methods(engine, "undefmethod", None if name == EVERY else name)
    else:
        chosen = [_method(engine, "undefmethod", name, index)]
    for method in chosen:
        if not method.definition.builtin:
            engine.undefine(method.definition)
        elif index != EVERY:
            warn(f"the method #{index} of {name} is built in, and cannot be removed")


@builtin("preview-generic", SYMBOL, ANY, result=VOID)
def preview(engine: Any, name: str, *arguments: object) -> None:
    system = engine.objects
    methods, frame = _methods(engine, "preview-generic", name), Frame(system.runtime.context)
    lines = [_line(each.definition) for each in methods if each.applies(system.population, frame, arguments)]
    print_lines(engine, lines or [f"No applicable methods for {name}."])


@builtin("call-specific-method", SYMBOL, INTEGER, ANY)
def call_specific(engine: Any, name: str, index: int, *arguments: object) -> object:
    system, methods = engine.objects, tuple(_methods(engine, "call-specific-method", name))
    method, frame = _method(engine, "call-specific-method", name, index), Frame(system.runtime.context)
    if not method.applies(system.population, frame, arguments):
        raise EvaluationError(f"the method #{index} of {name} does not apply to {written(arguments)}")
    return generics.run(system.population, frame, methods, methods.index(method), arguments)
