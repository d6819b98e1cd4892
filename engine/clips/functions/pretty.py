"""A construct's text laid out as CLIPS's `ppdefrule` and its relatives do."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from ...kernel.host import nested
from ...model.values import String, quoted, written
from ..constructs import Construct, Deffunction, Defglobal, Defrule, Module
from ..notation import literal
from ..reader import AND, NOT, OR, Form, Name, read

_STEP = 3
_QUERIES = ("any-factp", "find-fact", "find-all-facts")
_QUERY_LOOPS = ("do-for-fact", "do-for-all-facts", "delayed-do-for-all-facts")
# How many items stay on the first line of a call that has a body.
_HEADER_LENGTHS = dict.fromkeys(("if", "while", "loop-for-count", "progn$", "switch"), 2)
_HEADER_LENGTHS |= dict.fromkeys(_QUERIES + _QUERY_LOOPS, 2) | {"progn": 1, "foreach": 3}


def pretty(construct: Construct) -> str:
    """Empty for a construct that was never written, such as the template of an ordered fact."""
    if not construct.text:
        return ""
    if isinstance(construct, Defglobal):
        return _global(construct)
    kind, _, *items = read(construct.text)[0]
    name = construct.name if isinstance(construct, Module) else f"{construct.module}::{construct.name}"
    header = f"({kind} {name}"
    if items and type(items[0]) is String:
        header += " " + quoted(items.pop(0))
    if isinstance(construct, Defrule):
        arrow = items.index("=>")
        lines = [*_conditions(items[:arrow], _STEP), "=>", *_expressions(items[arrow + 1 :], _STEP)]
    elif isinstance(construct, Deffunction):
        lines = _expressions(items, _STEP)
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
