"""Finds things by looking through a user's classes: an engine's rules, and a Fact class by its CLIPS name."""

import sys
from collections.abc import Iterable, Iterator
from typing import Any

from ..model.errors import DefruleError
from .relations import relation_name
from .stock import experta


def members(engine: object, kind: type) -> dict[str, Any]:
    """In order of definition, base classes first. An override keeps its parent's place."""
    every: dict[str, Any] = {}
    for owner in (*reversed(type(engine).__mro__), engine):
        every.update(vars(owner))
    kinds = {each for each in set(map(type, every.values())) if issubclass(each, kind)}  # every reset asks
    names = {id(member): name for name, member in reversed(every.items()) if type(member) in kinds}
    return {name: every[name] for name in reversed(names.values())}


def named_rules(engine: Any) -> dict[str, Any]:
    """What `get_rules` gives, since programs override it to add rules. Each gets a name of its own."""
    attributes = {id(rule): name for name, rule in members(engine, experta.Rule).items()}
    rules: dict[str, Any] = {}
    for rule in engine.get_rules():
        name = attributes.get(id(rule)) or getattr(rule, "__name__", "rule")
        rules[f"{name}-{len(rules) + 1}" if name in rules else name] = rule
    return rules


def fact_class_named(name: str, mentioned: Iterable[type], engine: object) -> type:
    """One of the classes that the rules mention, or else of those that the engine's modules can see."""
    for known in mentioned:
        if relation_name(known) == name:
            return known
    visible = {relation_name(known): known for known in (*_visible_classes(engine), *mentioned)}
    if name in visible:
        return visible[name]
    from difflib import get_close_matches

    close = get_close_matches(name.lower(), visible, 1)
    raise DefruleError(f"no Fact class is called {name}" + (f"; did you mean {close[0]}?" if close else ""))


def _visible_classes(engine: object) -> Iterator[type]:
    for owner in reversed(type(engine).__mro__):
        for value in getattr(sys.modules.get(owner.__module__), "__dict__", {}).values():
            if isinstance(value, type) and issubclass(value, experta.Fact):
                yield value
