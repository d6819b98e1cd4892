"""A learned rule set as a program of its own."""

from copy import copy

from defrule import printing
from defrule.facts.course import as_field
from defrule.rules.learner import LearnedRule
from defrule.rules.rule_set import RuleSet

_CLIPS_USE = """Assert (feature ID NAME VALUE) for each feature of each row, and run.
Each row gets one (class ID VALUE), and (fallback ID) too if no rule matched it.
A missing value is nil. Text that could be read as anything but a symbol is a string."""

_PYTHON_USE = """Reset a Rules(), declare Feature(id, name, value) for each feature of each row, and run.
Each row gets one Class(id, value), and Fallback(id) too if no rule matched it.
A missing value is None."""


def to_clips(rule_set: RuleSet) -> str:
    quoted = copy(rule_set)
    quoted.rules, quoted.fallbacks = _quoted(rule_set.rules), _quoted(rule_set.fallbacks)
    return printing.to_clips(quoted.definitions(), _heading(rule_set, _CLIPS_USE))


def to_python(rule_set: RuleSet) -> str:
    """A module that needs only Experta."""
    return printing.to_python(rule_set.definitions(), _heading(rule_set, _PYTHON_USE), name="Rules")


def _heading(rule_set: RuleSet, use: str) -> str:
    return f"Rules learned by {rule_set.name}.\n{use}"


def _quoted(rules: tuple[LearnedRule, ...]) -> tuple[LearnedRule, ...]:
    return tuple(
        rule._replace(tests=tuple(test._replace(value=as_field(test.value)) for test in rule.tests))
        for rule in rules
    )
