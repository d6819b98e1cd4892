"""CLIPS's built-in functions. Importing each module adds its functions to `BUILTINS`."""

from defrule.clips.functions import (  # noqa: F401
    arithmetic,
    definitions,
    input_output,
    mathematics,
    miscellany,
    multifields,
    predicates,
    strings,
    templates,
)
from defrule.clips.functions.registry import BUILTINS, Builtin

__all__ = ["BUILTINS", "Builtin"]
