"""A user's own version of a learner's rules: a subclass of its engine class, or a file that defines one."""

import os
from dataclasses import replace
from functools import lru_cache
from types import ModuleType
from typing import Any

from defrule.model.errors import LoadError

Edited = type | str | os.PathLike[str] | None


def engine_class(edited: Edited, base: type) -> Any:
    if edited is None:
        return base
    if isinstance(edited, type):
        if not issubclass(edited, base):
            raise LoadError(f"{edited.__name__} is not a subclass of {base.__name__}")
        return edited
    path = os.fspath(edited)
    module = _loaded(os.path.abspath(path), os.stat(path).st_mtime_ns)
    classes = {each for each in vars(module).values() if isinstance(each, type) and issubclass(each, base)}
    leaves = classes.difference([base], *(each.__mro__[1:] for each in classes))
    if not leaves:
        hint = f"`from {base.__module__} import {base.__name__}`"
        raise LoadError(f"{path} has no subclass of {base.__name__}: start with {hint}")
    if len(leaves) > 1:
        names = ", ".join(sorted(each.__name__ for each in leaves))
        raise LoadError(f"{path} has several subclasses of {base.__name__} ({names}): keep one")
    return leaves.pop()


def portable(learner: Any) -> Any:
    """As a worker process can take it, having perhaps started in another folder. None if it holds a class."""
    edited = getattr(learner, "rules", None)
    if isinstance(edited, str | os.PathLike):
        return replace(learner, rules=os.path.abspath(edited))
    return None if isinstance(edited, type) else learner


@lru_cache(maxsize=8)
def _loaded(path: str, _changed: int) -> ModuleType:
    from defrule.programs import script
    from defrule.programs.imports import OURS, experta_with, modules_replaced
    from defrule.programs.tracebacks import explained

    with experta_with(OURS), script.as_main(path, ()) as module:
        module.__name__ = "edited_rules"  # it is imported, so its `__main__` block must not run
        try:
            with modules_replaced({module.__name__: module}):
                script.execute(path, module)
        except Exception as error:
            raise explained(error) from error
    return module
