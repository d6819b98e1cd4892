"""CLIPS's built-in functions. Importing each module adds its functions to `BUILTINS`."""

from defrule.clips.functions.registry import BUILTINS, Builtin

__all__ = ["BUILTINS", "Builtin"]
