"""A construct's text laid out as CLIPS's `ppdefrule` and its relatives do."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from ...kernel.host import nested
from ...model.values import String, quoted, written
from ..constructs import Construct, Defglobal, Defrule, Module
from ..notation import literal
from ..reader import AND, NOT, OR, Form, Name, read

_STEP = 3
_QUERIES: tuple[str, ...] = ("any-factp", "find-fact", "find-all-facts")
_QUERY_LOOPS: tuple[str, ...] = ("do-for-fact", "do-for-all-facts", "delayed-do-for-all-facts")
_QUERIES += ("any-instancep", "find-instance", "find-all-instances")
_QUERY_LOOPS += ("do-for-instance", "do-for-all-instances", "delayed-do-for-all-instances")
# How many items stay on the first line of a call that has a body.
_HEADER_LENGTHS = dict.fromkeys(("if", "while", "loop-for-count", "progn$", "switch"), 2)
_HEADER_LENGTHS |= dict.fromkeys(_QUERIES + _QUERY_LOOPS, 2) | {"progn": 1, "foreach": 3}
_HEADER_LENGTHS["object-pattern-match-delay"] = 1
_OVERRIDING = re.compile("(?:active-)?(?:message-)?(make|initialize|modify|duplicate)-instance")


def pretty(construct: Construct) -> str:
    """Empty for a construct that was never written, such as the template of an ordered fact."""
    if not construct.text:
        return ""
    if isinstance(construct, Defglobal):
        return _global(construct)
    kind, name, *items = read(construct.text)[0]
    name = name if isinstance(construct, Module) else f"{construct.module}::{name.rpartition('::')[2]}"
    header = f"({kind} {name}"
    while items and type(items[0]) in (str, int) and items[0] != "=>":  # such as a handler's message
        header += f" {items.pop(0)}"
    if items and type(items[0]) is String:
        header += " " + quoted(items.pop(0))
    if isinstance(construct, Defrule):
        arrow = items.index("=>")
        lines = [*_conditions(items[:arrow], _STEP), "=>", *_expressions(items[arrow + 1 :], _STEP)]
    elif kind in ("deffunction", "defmessage-handler"):
        lines = _expressions(items, _STEP)
    elif kind == "defmethod":
        parameters = "\n    ".join(_expressions(items[0], _STEP + 1))
        lines = [f"({parameters})", *_expressions(items[1:], _STEP)]
    elif kind in ("defclass", "definstances"):
        lines = [
            _with_slots(item, item.index("of") + 2 if kind == "definstances" else 0, _STEP) for item in items
        ]
    else:
        lines = [_expression(item, _STEP, data=True) for item in items]
    return header + _below(lines, _STEP) + ")\n"


def _global(variable: Defglobal) -> str:
    items = read(variable.text)[0]
    name = Name(variable.name, is_global=True)
    value = next(items[at + 2] for at in range(len(items) - 2) if items[at : at + 2] == [name, "="])
    return f"(defglobal {variable.module} {name} = {_expression(value, 0)})\n"


def _below(lines: Iterable[str], indent: int) -> str:
    return "".join(f"\n{' ' * indent}{line}" for line in lines)


def _with_slots(form: Form, least: int, indent: int, gap: str = "") -> str:
    """After the first `least` items, each that is in brackets gets a line to itself."""
    first = next((place for place in range(least, len(form)) if type(form[place]) is Form), len(form))
    lines = [_expression(item, indent + _STEP, data=True) for item in form[first:]]
    return (
        f"({' '.join(_expressions(form[:first], indent))}{gap * bool(lines)}{_below(lines, indent + _STEP)})"
    )


def _expressions(items: Sequence[Any], indent: int) -> list[str]:
    return [_expression(item, indent) for item in items]


@nested
def _expression(item: Any, indent: int, *, data: bool = False) -> str:
    """With `data`, a bracket starts a fact or a slot, whatever its name."""
    if type(item) is not Form:
        loses_digits = isinstance(item, float) and float(f"{item:.15g}") != +item
        return literal(item) if type(item) is String or loses_digits else written(item)
    head = None if data else item.head
    if head == "assert":
        facts = [_expression(fact, indent + 8, data=True) for fact in item[1:]]
        return f"(assert {''.join(facts[:1])}{_below(facts[1:], indent + 8)})"
    if overriding := _OVERRIDING.fullmatch(head or ""):
        if overriding[1] == "make" and "of" in item:
            return _with_slots(item, item.index("of") + 2, indent)
        return _with_slots(item, 4 if item[2:3] == ["to"] else 2, indent, " " * (item[2:3] != ["to"]))
    if head not in _HEADER_LENGTHS:
        return f"({' '.join(_expressions(item, indent))})"
    length = _HEADER_LENGTHS[head]
    header, body = " ".join(_expressions(item[:length], indent)), item[length:]
    if head in ("loop-for-count", "progn$") and type(item[1]) is Form and item[1].head is None:
        header += " "
    if head in ("while", "loop-for-count") and body[:1] == ["do"]:
        header, body = header + " do", body[1:]
    inner = indent + _STEP
    lines = [_case(case, inner) for case in body] if head == "switch" else _expressions(body, inner)
    return f"({header}{_below(lines, inner)})"


def _case(case: Form, indent: int) -> str:
    header, body = (case[:3], case[3:]) if case.head == "case" else (["default "], case[1:])
    inner = indent + _STEP
    return f"({' '.join(_expressions(header, indent))}{_below(_expressions(body, inner), inner)})"


def _conditions(items: Sequence[Any], indent: int) -> Iterator[str]:
    address = ""
    for item in items:
        if type(item) is Form:
            yield address + _condition(item, indent)
            address = ""
        else:
            address += f"{item} "


@nested
def _condition(form: Form, indent: int) -> str:
    inner = indent + 5
    if form.head in ("test", "declare"):
        return _expression(form, indent)
    if form.head in ("logical", "exists", "forall"):
        return f"({form.head}{_below(_conditions(form[1:], inner), inner)})"
    if form.head in ("and", "or", "not"):
        first, *others = _conditions(form[1:], inner)
        return f"({form.head:<4}{first}{_below(others, inner)})"
    if form.head == "object" and len(form) > 1 and all(type(item) is Form for item in form[1:]):
        first, *others = (_pattern(item, indent) for item in form[1:])
        return f"(object {first}{_below(others, indent + 8)})"
    return _pattern(form, indent)


def _pattern(form: Form, indent: int) -> str:
    text, previous = "", None
    for item in form:
        is_call = type(item) is Form and previous in (":", "=")
        if text and not is_call and item not in (AND, OR) and previous not in (AND, OR, NOT):
            text += " "
        text += _pattern(item, indent) if type(item) is Form and not is_call else _expression(item, indent)
        previous = item
    return f"({text})"
