"""A program as CLIPS text."""

from __future__ import annotations

import re
from collections.abc import Hashable, Iterator, Sequence

from ..clips.constructs import (
    Construct,
    Deffacts,
    Deffunction,
    Defglobal,
    Defrule,
    Key,
    Module,
    Port,
    SlotDef,
    Template,
)
from ..clips.kinds import CONSTANT_TYPES
from ..clips.notation import as_text, bracketed, literal
from ..clips.parser.constructs import salience_fault
from ..clips.parser.scope import CONDITION_KEYWORDS
from ..model.conditions import parts_of
from ..model.expressions import Assert, Call, Constant, If, Node, walk
from ..model.rules import MAIN, Literal, Pattern
from ..model.values import is_symbol, quoted
from ..values import from_python
from .conditions import OPERATOR_SYMBOLS, condition_text, name_of
from .listing import (
    TOO_DEEP,
    Printable,
    Refusals,
    Unprintable,
    actions_of,
    assertions,
    code_of,
    constructs_of,
    has_own_default,
    refusal,
    refuse_objects,
    uses_by_relation,
)

_WIDTH = 100
_UNREADABLE = re.compile("[\0\b\ud800-\udfff]")  # CLIPS ends a string at NUL, and obeys a backspace


def to_clips(source: Printable, heading: str = "") -> str:
    """`source` is an engine, its class, or RuleDefs. `heading` becomes a comment."""
    constructs = constructs_of(source)
    refuse_objects(constructs, "CLIPS")
    blocks = ["\n".join(f";; {line}".rstrip() for line in _UNREADABLE.sub("?", heading).splitlines())]
    blocks += [_class_template(relation, uses) for relation, uses in uses_by_relation(constructs).items()]
    printer = _Printer(constructs)
    refusals = []
    for construct in constructs:
        try:
            blocks += printer.blocks(construct)
        except Unprintable as error:
            refusals.append(refusal(construct, "CLIPS", error.message, error.position))
        except RecursionError:
            blocks.append(construct.text)
            refusals += [] if construct.text else [refusal(construct, "CLIPS", TOO_DEEP, None)]
    if refusals:
        raise Refusals(refusals)
    return "\n\n".join(filter(None, blocks)) + "\n"


def _class_template(relation: Hashable, uses: Sequence[Pattern | Assert]) -> str:
    """A Fact class with keyword fields needs a deftemplate."""
    if not isinstance(relation, type):
        return ""
    slots: dict[str | None, bool] = {}
    for use in uses:
        if isinstance(use, Pattern):
            slots |= {slot.name: any(term.multi for term in slot.terms) for slot in use.slots}
        else:
            slots = {fields.slot: False for fields in use.fields} | slots
    name = name_of(relation)
    if name in CONDITION_KEYWORDS:
        raise Unprintable(f"cannot print the class {relation.__name__} as CLIPS: {name} is a keyword there")
    if None in slots and len(slots) > 1:
        raise Unprintable(
            f"cannot print the class {relation.__name__} as CLIPS: it mixes positions and names"
        )
    lines = [bracketed("multislot" if multi else "slot", slot) for slot, multi in slots.items() if slot]
    return _block(f"deftemplate {name}", lines) if lines else ""


class _Printer:
    def __init__(self, constructs: Sequence[Construct]) -> None:
        self.qualified = any(construct.module != MAIN for construct in constructs)
        self.undefined: dict[Key, Deffunction] = {c.key: c for c in constructs if isinstance(c, Deffunction)}

    def blocks(self, construct: Construct) -> Iterator[str]:
        self.undefined.pop(construct.key, None)
        for key in sorted(self.undefined.keys() & construct.uses):  # forward declarations
            function = self.undefined.pop(key)
            yield bracketed(self._header(function), _parameters(function))
        _check(construct)
        yield self._text(construct)

    def _header(self, construct: Construct) -> str:
        return f"{construct.kind} {f'{construct.module}::' * self.qualified}{construct.name}"

    def _text(self, construct: Construct) -> str:
        header = self._header(construct)
        match construct:
            case Defrule():
                return _block(header, _rule(construct))
            case Template() if construct.slots is not None:
                return _block(header, list(map(_slot, construct.slots)))
            case Deffacts():
                return _block(header, list(map(fact_text, assertions(construct))))
            case Deffunction():
                return _block(f"{header} {_parameters(construct)}", _statements(construct.body))
            case Defglobal():
                module = construct.module * self.qualified
                return bracketed("defglobal", module, f"?*{construct.name}* =", _text(construct.value))
            case Module() if construct.name != MAIN or construct.imports or construct.exports:
                ports = map(_port, (*construct.imports, *construct.exports))
                return _block(f"defmodule {construct.name}", list(ports))
        return ""


def _check(construct: Construct) -> None:
    """Rules that were built in Python can hold what CLIPS cannot read."""
    if construct.text or not isinstance(construct, Defrule):
        return
    if not is_symbol(construct.name) or "::" in construct.name:
        raise Unprintable("its name is not a symbol")
    if fault := salience_fault(construct.rule.salience):
        raise Unprintable(fault)
    for part in (*parts_of(construct.rule.conditions), *walk(code_of(construct))):
        if isinstance(part, Literal | Constant):
            value = from_python(part.value)
            if type(value) not in CONSTANT_TYPES or _UNREADABLE.search(str(value)):
                raise Unprintable(f"CLIPS has no way to write {part.value!r}")


def _block(header: str, lines: Sequence[str]) -> str:
    return "(" + "\n  ".join([header, *lines]) + ")"


def _rule(defrule: Defrule) -> list[str]:
    rule = defrule.rule
    salience = _text(defrule.salience) if defrule.salience else str(rule.salience or "")
    options = [salience and f"(salience {salience})", "(auto-focus TRUE)" * rule.auto_focus]
    lines = [bracketed("declare", *options)] if any(options) else []
    lines += [*map(condition_text, rule.conditions), "=>"]
    return lines + [line for statement in actions_of(rule).statements for line in _statements(statement)]


def _statements(node: Node) -> list[str]:
    if type(node) is Call and node.name == "progn":
        return [line for statement in node.arguments for line in _statements(statement)]
    if type(node) is Assert:
        return [bracketed("assert", fact_text(node))]
    text = _text(node)
    if len(text) <= _WIDTH or type(node) is not If:
        return [text]
    lines = [f"(if {_text(node.condition)} then", *(f"  {line}" for line in _statements(node.then))]
    if otherwise := _statements(node.otherwise):
        lines += [" else", *(f"  {line}" for line in otherwise)]
    return [*lines[:-1], lines[-1] + ")"]


def _text(node: Node) -> str:
    return as_text(node, name_of)


def fact_text(fact: Assert) -> str:
    words = []
    for fields in fact.fields:
        texts = list(map(_field, fields.values))
        words += texts if fields.slot is None else [bracketed(fields.slot, *texts)]
    return bracketed(name_of(fact.relation), *words)


def _field(node: Node) -> str:
    if type(node) is Constant and node.value in OPERATOR_SYMBOLS:
        return f"(sym-cat {quoted(str(node.value))})"
    return _text(node)


def _slot(slot: SlotDef) -> str:
    attributes = [
        bracketed(name, *(literal(item) if type(item) in CONSTANT_TYPES else str(item) for item in items))
        for name, items in slot.constraints.attributes.items()
    ]
    if slot.default is None:
        attributes.append("(default ?NONE)")
    elif has_own_default(slot):
        attributes.append(
            bracketed("default-dynamic" if slot.dynamic else "default", *map(_text, slot.default))
        )
    return bracketed("multislot" if slot.multi else "slot", slot.name, *attributes)


def _parameters(function: Deffunction) -> str:
    return bracketed(
        *(f"?{name}" for name in function.parameters), f"$?{function.rest}" * bool(function.rest)
    )


def _port(port: Port) -> str:
    names = ["?ALL"] if port.names is None else port.names or ["?NONE"]
    return bracketed(f"import {port.module}" if port.module else "export", port.kind or "", *names)
