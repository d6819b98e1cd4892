"""A rule and its bindings as text, whichever language it came from."""

import inspect
from collections.abc import Callable, Collection, Iterable, Mapping
from difflib import get_close_matches
from textwrap import dedent
from typing import Any

from ..kernel.elements import Element, FactAddress
from ..kernel.journal import Activation
from ..model.errors import DefruleError
from ..model.rules import MAIN, RuleDef
from ..python.code import PythonCode
from ..python.relations import field_text
from ..python.stock import experta
from ..values import from_python


def full_name(rule: RuleDef) -> str:
    return rule.name if rule.module == MAIN else f"{rule.module}::{rule.name}"


def rule_named(rules: Collection[RuleDef], name: str) -> RuleDef:
    found = [rule for rule in rules if name in (full_name(rule), f"{rule.module}::{rule.name}")]
    found = found or [rule for rule in rules if rule.name == name]
    if len(found) > 1:
        raise DefruleError(f"which {name}? There are {' and '.join(map(full_name, found))}")
    if not found:
        close = get_close_matches(name, map(full_name, rules), 1)
        raise DefruleError(f"there is no rule {name}" + (f"; did you mean {close[0]}?" if close else ""))
    return found[0]


def rule_source(rule: RuleDef) -> str:
    """As written, where that can be had. Otherwise in CLIPS notation."""
    from ..printing import Unprintable, condition_text, to_clips

    if rule.text:
        return rule.text
    try:
        if isinstance(rule.action, PythonCode):
            return dedent(inspect.getsource(rule.action.function)).rstrip()
        program = to_clips([rule])
        return program[program.index("(defrule") :].rstrip()
    except (OSError, TypeError, Unprintable):
        conditions = (f"  {condition_text(condition)}" for condition in rule.conditions)
        return "\n".join([f"(defrule {rule.name}", *conditions, "  =>", "  ...)"])


def bindings_text(activation: Activation) -> dict[str, str]:
    """The variables that the rule's author named."""
    return {
        name: value_text(value) for name, value in activation.context.items() if not name.startswith("__")
    }


def value_text(value: object) -> str:
    if isinstance(value, FactAddress):
        return f"f-{value.element.index}"
    if isinstance(value, experta.Fact) and value.__factid__ is not None:
        return f"f-{value.__factid__}"
    return field_text(from_python(value))


def names(elements: Iterable[Element]) -> str:
    return ",".join(element.label for element in elements)


def values(context: Mapping[str, Any], sign: str, show: Callable[[object], str] = value_text) -> str:
    shown = (name for name in context if not name.startswith("__"))
    return ", ".join(f"{sign}{name} = {show(context[name])}" for name in shown)
