"""A learned rule set as a program of its own."""

from defrule import printing
from defrule.facts.course import as_field

from .rule_set import RuleSet

_CLIPS_USE = """Assert (feature ID NAME VALUE) for each feature of each row, and run.
Each row gets one (class ID VALUE), and (fallback ID) too if no rule matched it.
A missing value is nil. Text that could be read as anything but a symbol is a string."""

_PYTHON_USE = """Reset a Rules(), declare Feature(id, name, value) for each feature of each row, and run.
Each row gets one Class(id, value), and Fallback(id) too if no rule matched it.
A missing value is None."""

_TRUTHS: dict[object, bool] = {"TRUE": True, "FALSE": False}


def to_clips(rule_set: RuleSet) -> str:
    return printing.to_clips(rule_set.definitions(as_field), _heading(rule_set, _CLIPS_USE))


def to_python(rule_set: RuleSet) -> str:
    """A module that needs only Experta."""
    definitions = rule_set.definitions(lambda value: _TRUTHS.get(value, value))
    return printing.to_python(definitions, _heading(rule_set, _PYTHON_USE), name="Rules")


def _heading(rule_set: RuleSet, use: str) -> str:
    return f"Rules learned by {rule_set.name}.\n{use}"
