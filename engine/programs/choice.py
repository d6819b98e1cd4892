"""Finds the engine to run in a Python program that only defines rules."""

import inspect
import os
from types import ModuleType
from typing import Any

from ..model.errors import LoadError
from ..python.stock import experta


def chosen_engine(module: ModuleType, name: str | None) -> Any:
    """The engine or engine class called `name`, or else the only one that the program could mean."""
    path = os.path.basename(str(module.__file__))
    classes = {key: value for key, value in vars(module).items() if has_rules(value)}
    made = {key: value for key, value in vars(module).items() if isinstance(value, experta.KnowledgeEngine)}
    if not classes and not made:
        raise LoadError(f"{path} has no KnowledgeEngine subclass with a @Rule, so there is nothing to run")
    if name is None:
        candidates = made or _most_specific(classes)
        if len(set(map(id, candidates.values()))) > 1:
            raise LoadError(f"{path} has several engines: {', '.join(candidates)}; choose one with --engine")
        name = next(iter(candidates))
    if name not in classes and name not in made:
        raise LoadError(f"{path} has no engine called {name}; it has {', '.join([*classes, *made])}")
    if name in made:
        return made[name]
    try:
        inspect.signature(classes[name]).bind()
    except TypeError as error:
        raise LoadError(f"cannot make {name}(): {error}; end {path} with `engine = {name}(...)`") from None
    return classes[name]()


def has_rules(value: Any) -> bool:
    if not (isinstance(value, type) and issubclass(value, experta.KnowledgeEngine)):
        return False
    members = (member for owner in value.__mro__ for member in vars(owner).values())
    return any(isinstance(member, experta.Rule) for member in members) or _is_from_clips(value)


def _is_from_clips(engine_class: type) -> bool:
    return bool(getattr(getattr(engine_class, "program", None), "documents", None))


def _most_specific(classes: dict[str, type]) -> dict[str, type]:
    """Leave out base classes, and imported classes if the program defines any."""
    bases = {base for known in classes.values() for base in known.__mro__[1:]}
    leaves = {name: known for name, known in classes.items() if known not in bases}
    return {name: known for name, known in leaves.items() if known.__module__ == "__main__"} or leaves
