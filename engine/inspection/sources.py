"""A rule and its bindings as text, whichever language it came from."""

import inspect
from collections.abc import Callable, Collection, Iterable, Mapping
from textwrap import dedent
from typing import Any

from ..kernel.elements import Element, FactAddress
from ..kernel.instances import Instance
from ..model.errors import DefruleError
from ..model.rules import MAIN, RuleDef
from ..python.code import PythonCode
from ..python.relations import field_text
from ..python.stock import experta
from ..values import from_python
from .words import closest, hint


def full_name(rule: RuleDef) -> str:
    return rule.name if rule.module == MAIN else f"{rule.module}::{rule.name}"


def rule_named(rules: Collection[RuleDef], name: str) -> RuleDef:
    found = [rule for rule in rules if name in (full_name(rule), f"{rule.module}::{rule.name}")]
    found = found or [rule for rule in rules if rule.name == name]
    if len(found) > 1:
        raise DefruleError(f"which {name}? There are {' and '.join(map(full_name, found))}")
    if not found:
        raise DefruleError(f"there is no rule {name}{hint(closest(name, map(full_name, rules)))}")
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


def named(context: Mapping[str, Any]) -> dict[str, Any]:
    """The variables that the rule's author named, without those that the network adds."""
    return {name: value for name, value in context.items() if not name.startswith("__")}


def variable_sign(rule: RuleDef) -> str:
    return "" if isinstance(rule.action, PythonCode) else "?"


def fact_label(value: object) -> str | None:
    """`f-3` or `[name]`, if the value is a fact or an instance, even one that has gone since."""
    if isinstance(value, Instance):
        return f"[{value.name}]"
    if isinstance(value, FactAddress):
        return f"f-{value.element.index}"
    if isinstance(value, experta.Fact) and value.__factid__ is not None:
        return f"f-{value.__factid__}"
    return None


def value_text(value: object) -> str:
    return fact_label(value) or field_text(from_python(value))


def labels(elements: Iterable[Element]) -> str:
    return ",".join(element.label for element in elements)


def bindings_text(
    rule: RuleDef, context: Mapping[str, Any], show: Callable[[object], str] = value_text
) -> str:
    return ", ".join(f"{variable_sign(rule)}{name} = {show(value)}" for name, value in named(context).items())
