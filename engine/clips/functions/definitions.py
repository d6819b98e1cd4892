"""Listing, printing and removing constructs."""

from collections.abc import Sequence
from typing import Any

from ...model.errors import EvaluationError
from ...model.values import FALSE, String, written
from ..constructs import Construct, Deffacts, Deffunction, Defglobal, Defrule, Module, Template
from ..parser.object_names import OBJECT_FUNCTIONS
from .input_output import send_or_return
from .listing import EVERY, find, modules, print_by_module, print_lines, total
from .pretty import pretty
from .registry import BUILTINS, MULTIFIELD, PRIMITIVE, SYMBOL, VOID, builtin
from .state import warn


def register_printer(kind: type[Construct]) -> None:
    function = f"pp{kind.kind}"

    @builtin(function, SYMBOL, PRIMITIVE)
    def print_construct(engine: Any, name: str, channel: object = "t") -> String | None:
        construct = find(engine, function, kind, name)
        return send_or_return(engine, channel, pretty(construct) if construct else "")


def register_commands(kind: type[Construct], list_names: str, built_in: Sequence[Construct] = ()) -> None:
    noun = kind.kind

    def defined(engine: Any, module: str) -> list[Construct]:
        return [*(each for each in built_in if each.module == module), *engine.namespace.all(kind, module)]

    @builtin(list_names, SYMBOL, result=VOID)
    def print_names(engine: Any, module: str | None = None) -> None:
        def names(module: str) -> list[str]:
            return [each.name for each in defined(engine, module)]

        print_by_module(engine, list_names.split()[0], module, names, noun)

    @builtin(f"get-{noun}-list", SYMBOL, result=MULTIFIELD)
    def get_names(engine: Any, module: str | None = None) -> tuple[str, ...]:
        return tuple(
            f"{name}::{each.name}" if module == EVERY else each.name
            for name in modules(engine, f"get-{noun}-list", module)
            for each in defined(engine, name)
        )

    @builtin(f"{noun}-module", SYMBOL, result=SYMBOL)
    def module_of(engine: Any, name: str) -> str:
        construct = next((each for each in built_in if each.name == name), None)
        construct = construct or find(engine, f"{noun}-module", kind, name)
        return construct.module if construct else FALSE

    @builtin(f"un{noun}", SYMBOL, result=VOID)
    def undefine(engine: Any, name: str) -> None:
        if name == EVERY:
            constructs = engine.namespace.all(kind, engine.namespace.current_module)
            # Latest first, as later constructs use earlier ones. Rules go in CLIPS's order, which is watched.
            _undefine(engine, constructs if kind is Defrule else constructs[::-1])
        elif construct := find(engine, f"un{noun}", kind, name):
            _undefine(engine, [construct])

    register_printer(kind)


def _undefine(engine: Any, constructs: list[Construct]) -> None:
    for construct in constructs:
        try:
            engine.undefine(construct)
        except EvaluationError as refusal:
            warn(refusal.message)


register_commands(Defrule, "list-defrules rules")
register_commands(Template, "list-deftemplates")
register_commands(Deffacts, "list-deffacts")
register_commands(Defglobal, "list-defglobals")
register_commands(Deffunction, "list-deffunctions")
register_printer(Module)


@builtin("get-function-list", result=MULTIFIELD)
def get_functions(engine: Any) -> tuple[str, ...]:
    from ..parser.expressions import SYNTAX  # the parser imports this package

    return tuple(
        dict.fromkeys([*SYNTAX, *BUILTINS, *sorted(OBJECT_FUNCTIONS), *engine.namespace.python_functions])
    )


@builtin("show-defglobals", SYMBOL, result=VOID)
def show_globals(engine: Any, module: str | None = None) -> None:
    def lines(module: str) -> list[str]:
        variables = engine.namespace.all(Defglobal, module)
        return [f"?*{each.name}* = {written(engine.variable(each).value)}" for each in variables]

    print_by_module(engine, "show-defglobals", module, lines)


@builtin("list-defmodules", result=VOID)
def print_modules(engine: Any) -> None:
    names = list(engine.namespace.modules)
    print_lines(engine, names + total(len(names), "defmodule"))


@builtin("get-defmodule-list", result=MULTIFIELD)
def get_modules(engine: Any) -> tuple[str, ...]:
    return tuple(engine.namespace.modules)


@builtin("get-current-module", result=SYMBOL)
def get_current_module(engine: Any) -> object:
    return engine.namespace.current_module


@builtin("set-current-module", SYMBOL, result=SYMBOL)
def set_current_module(engine: Any, name: str) -> object:
    previous = engine.namespace.current_module
    if find(engine, "set-current-module", Module, name):
        engine.namespace.current_module = name
    return previous
