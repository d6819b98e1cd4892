"""CLIPS's built-in functions. Importing each module adds its functions to `BUILTINS`."""

from defrule.clips.functions import (  # noqa: F401
    arithmetic,
    input_output,
    mathematics,
    miscellany,
    multifields,
    predicates,
    strings,
)
from defrule.clips.functions.registry import BUILTINS, Builtin

__all__ = ["BUILTINS", "Builtin"]
