"""CLIPS's built-in functions. Importing each module adds its functions to `BUILTINS`."""

from . import (  # noqa: F401
    arithmetic,
    definitions,
    execution,
    facts,
    input_output,
    matches,
    mathematics,
    miscellany,
    multifields,
    predicates,
    salience,
    saving,
    settings,
    strings,
    templates,
    watching,
)
from .registry import BUILTINS, Builtin

__all__ = ["BUILTINS", "Builtin"]
