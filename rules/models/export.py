"""A learned rule set as a program of its own."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from defrule import printing
from defrule.facts.course import as_field
from defrule.facts.table import Value
from defrule.model.rules import RuleDef

from ..learner import LearnedRule
from .rule_set import RuleSet

_CLIPS_USE = """Assert (feature ID NAME VALUE) for each feature of each row, and run.
Each row gets one (class ID VALUE), and (fallback ID) too if no rule matched it.
A missing value is nil. Text that could be read as anything but a symbol is a string."""

_PYTHON_USE = """Reset a Rules(), declare Feature(id, name, value) for each feature of each row, and run.
Each row gets one Class(id, value), and Fallback(id) too if no rule matched it.
A missing value is None."""

_TRUTHS: dict[Value, bool] = {"TRUE": True, "FALSE": False}


def to_clips(rule_set: RuleSet) -> str:
    return printing.to_clips(_definitions(rule_set, as_field), _heading(rule_set, _CLIPS_USE))


def to_python(rule_set: RuleSet) -> str:
    """A module that needs only Experta."""
    definitions = _definitions(rule_set, lambda value: _TRUTHS.get(value, value))
    return printing.to_python(definitions, _heading(rule_set, _PYTHON_USE), name="Rules")


def _heading(rule_set: RuleSet, use: str) -> str:
    return f"Rules learned by {rule_set.name}.\n{use}"


def _definitions(rule_set: RuleSet, spell: Callable[[Value], Any]) -> list[RuleDef]:
    def spelt(rule: LearnedRule) -> LearnedRule:
        return rule._replace(tests=tuple(test._replace(value=spell(test.value)) for test in rule.tests))

    rules, fallbacks = tuple(map(spelt, rule_set.rules)), tuple(map(spelt, rule_set.fallbacks))
    return replace(rule_set, rules=rules, fallbacks=fallbacks).definitions()
