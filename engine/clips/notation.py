"""Writes expressions back in CLIPS notation."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass

from ..kernel.host import nested
from ..model.expressions import (
    Assert,
    Bind,
    Call,
    Change,
    Constant,
    Fields,
    Global,
    If,
    Loop,
    Node,
    Query,
    SlotOf,
    Switch,
    Syntax,
    Variable,
)
from ..model.rules import THIS
from ..model.values import String, quoted, written
from ..values import from_python
from .constructs import Template


def _relation_name(relation: Hashable) -> str:
    return relation.name if isinstance(relation, Template) else str(getattr(relation, "__name__", relation))


def as_text(node: Node, relation_name: Callable[[Hashable], str] = _relation_name) -> str:
    """One line that reads back as the same expression. The field that a constraint tests shows as `?`."""
    return _Notation(relation_name).text(node)


def literal(value: object) -> str:
    """A value, written so that it reads back equal."""
    match value:
        case String():
            return quoted(value)
        case float():
            return repr(float(value)).replace("inf", "1e999")
        case tuple():
            return bracketed("create$", *map(literal, value))
    return written(value)


def bracketed(*words: str) -> str:
    return f"({' '.join(filter(None, words))})"


@dataclass(frozen=True, slots=True)
class _Notation:
    relation_name: Callable[[Hashable], str]

    @nested
    def text(self, node: Node) -> str:
        match node:
            case Constant(Template() as template):
                return template.name
            case Constant(value):
                return literal(from_python(value))
            case Variable(name):
                return "?" if name == THIS else f"?{name}"
            case Global(name):
                return f"?*{name}*"
            case Syntax(text=text):
                return text
            case SlotOf(fact, slot):
                return f"?{fact.name}:{slot}"
            case Call("try", (body, handler), None):
                return bracketed("try", self._body(body), "catch", self._body(handler))
            case Call("with-open-file", (*arguments, body), None):
                return bracketed("with-open-file", bracketed(self._each(arguments)), self._body(body))
            case Call(name, arguments):
                return bracketed(name, self._each(arguments))
            case Assert(relation, fields):
                return bracketed(
                    "assert", bracketed(self.relation_name(relation), *map(self._fields, fields))
                )
            case Change(name, fact, fields):
                return bracketed(name, self.text(fact), *map(self._fields, fields))
            case Bind(target, values):
                return bracketed("bind", self._each([target, *values]))
            case If(condition, then, otherwise):
                rest = self._body(otherwise)
                return bracketed(
                    "if", self.text(condition), "then", self._body(then), rest and f"else {rest}"
                )
            case Switch(subject, cases, default):
                clauses = [
                    bracketed("case", self.text(value), "then", self._body(body)) for value, body in cases
                ]
                rest = self._body(default)
                return bracketed("switch", self.text(subject), *clauses, rest and bracketed("default", rest))
        assert isinstance(node, Loop)
        return bracketed(node.name, self._header(node), self._body(node.body))

    def _each(self, nodes: Iterable[Node]) -> str:
        return " ".join(map(self.text, nodes))

    def _body(self, node: Node) -> str:
        return self._each(node.arguments) if type(node) is Call and node.name == "progn" else self.text(node)

    def _fields(self, fields: Fields) -> str:
        return (
            self._each(fields.values)
            if fields.slot is None
            else bracketed(fields.slot, self._each(fields.values))
        )

    def _header(self, loop: Loop) -> str:
        if type(loop) is Query:
            pairs = zip(loop.variables, loop.sources, strict=True)
            members = [bracketed(f"?{name}", self._each(source.children)) for name, source in pairs]
            return f"{bracketed(*members)} {self.text(loop.condition)}"
        if not loop.variables:
            return f"{self.text(loop.sources[-1])} do"
        header = f"?{loop.variables[0]} {self._each(loop.sources)}"
        return f"{header} do" if loop.name == "foreach" else f"({header}) do"
