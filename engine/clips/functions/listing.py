"""Finding what a command names, and printing lists as CLIPS does."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

from ..constructs import Module
from ..namespace import C
from .state import warn

EVERY = "*"


def find(engine: Any, function: str, kind: type[C], name: str) -> C | None:
    """The construct of that name. If there is none CLIPS says so and carries on."""
    found: C | None = engine.namespace.find(kind, name)
    if kind is Module:
        found = engine.namespace.modules.get(name)
    if found is None:
        warn(f"{function} finds no {kind.kind} {name}{engine.namespace.hint(kind, name)}")
    return found


def modules(engine: Any, function: str, module: str | None) -> list[str]:
    """What an optional module argument stands for: by default the current module, and `*` for all."""
    if module is None:
        return [engine.namespace.current_module]
    if module == EVERY:
        return list(engine.namespace.modules)
    return [module] if find(engine, function, Module, module) else []


def print_lines(engine: Any, lines: Iterable[str]) -> None:
    if text := "".join(line + "\n" for line in lines):
        engine.write(text)


def total(count: int, noun: str) -> list[str]:
    plural = "" if count == 1 else "es" if noun == "defclass" else "" if noun.endswith("s") else "s"
    return [f"For a total of {count} {noun}{plural}."] if count else []


def print_by_module(
    engine: Any, function: str, module: str | None, lines_of: Callable[[str], Sequence[str]], noun: str = ""
) -> None:
    """Print each module's lines, under its name if all were asked for, and then a count of `noun`."""
    lines: list[str] = []
    count = 0
    for name in modules(engine, function, module):
        own = lines_of(name)
        count += len(own)
        lines += [f"{name}:", *(f"   {line}" for line in own)] if module == EVERY else own
    print_lines(engine, lines + total(count if noun else 0, noun))
