"""CLIPS's expressions and actions as Python. Each expression comes in brackets, needed or not."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping, Sequence
from string import Formatter
from typing import TYPE_CHECKING

from ...clips.constructs import Deffunction, Defglobal, Template
from ...clips.functions import BUILTINS
from ...clips.kinds import ANY, FIELD, MULTIFIELD, Types
from ...model.expressions import (
    Assert,
    Bind,
    Call,
    Change,
    Constant,
    Global,
    If,
    Loop,
    Node,
    Switch,
    Variable,
    bound_variables,
    free_variables,
    walk,
)
from ...model.rules import THIS
from ...values import to_python
from ..listing import Unprintable
from . import functions
from .names import Names

if TYPE_CHECKING:
    from .module import PythonModule

_TESTS = {"and", "or", "not", *functions.COMPARISONS, *functions.DIFFERENCES, *functions.PREDICATES}
_TERMINAL = (Constant("t"), Constant("stdout"), Constant("stdin"))


def indented(lines: Sequence[str]) -> list[str]:
    return [f"    {line}" if line else "" for line in lines or ["pass"]]


def tuple_of(texts: Sequence[str]) -> str:
    return "(" + "".join(f"{text}, " for text in texts) + ")"


def kind_of(node: Node, types: Mapping[str, Types]) -> Types:
    """What an expression may give, as far as that tells a multifield from one field."""
    if type(node) is Variable:
        return types.get(node.name, ANY)
    if type(node) is Call and not node.module and node.name in BUILTINS:
        single = node.name in (*_TESTS, "nth$", "nth", "read")
        return FIELD if single else BUILTINS[node.name].result.types or ANY
    return FIELD if type(node) is Constant else ANY


class Code:
    """Writes the code of one rule or function."""

    def __init__(self, module: PythonModule, body: Node, types: Mapping[str, Types] | None = None) -> None:
        self.module = module
        self.names = Names(module.names.taken)
        self.types = {**(types or {}), **dict.fromkeys(bound_variables(body), ANY)}
        self.reads = free_variables(body)
        self.rebound = {n.target for n in walk(body) if type(n) is Bind and type(n.target) is Global}

    def constant(self, value: object) -> str:
        value = to_python(value) if self.module.holds_clips_values else value
        if isinstance(value, tuple):
            return tuple_of([self.constant(field) for field in value])
        if isinstance(value, float):
            return f"({float(value)!r})" if math.isfinite(value) else f"float('{float(value)}')"
        if value is None or type(value) in (bool, int, str):
            return f"({value!r})"
        raise Unprintable(f"Python has no way to write {value}")

    def expression(self, node: Node) -> str:
        match node:
            case Constant(value):
                return self.constant(value)
            case Variable(name):
                return self.names.of(name, "field") if name == THIS else self.names[name]
            case Global(name, module):
                return self.module.names.given[Defglobal.kind, module, name]
            case Assert():
                return f"self.declare({self.fact(node)})"
            case Change(name, fact):
                return f"self.{name}({self.expression(fact)}, {self._slots(node, node.relation)})"
            case Bind(target, values) if values:
                return f"({self.expression(target)} := {self._bound(values)})"
            case If(condition, then, otherwise):
                return (
                    f"({self.expression(then)} if {self.truth(condition)} else {self.expression(otherwise)})"
                )
            case Call():
                return f"({self._call(node)})"
        what = f"{node.name} as a value" if isinstance(node, Loop) else "this expression"
        raise Unprintable(f"Python has no form of {what}", node.position)

    def truth(self, node: Node) -> str:
        """Only FALSE is false in CLIPS: 0, nil and an empty multifield are true."""
        if type(node) is Constant:
            return repr(self.constant(node.value) != "(False)")
        text = self.expression(node)
        is_test = type(node) is Call and not node.module and node.name in _TESTS | {"member$", "member"}
        return text if is_test else f"({text} is not False)"

    def _call(self, call: Call) -> str:
        name, arguments = call.name, call.arguments
        if call.module:
            key = (Deffunction.kind, call.module, name)
            texts = ["self"] * (key in self.module.acting) + self._each(arguments)
            return f"{self.module.names.given[key]}({', '.join(texts)})"
        if name in ("and", "or"):
            return f" {name} ".join(map(self.truth, arguments))
        if name == "not":
            return f"not {self.truth(arguments[0])}"
        if name == "create$":
            return tuple_of(self._spliced(arguments))
        if name in ("printout", "print", "println"):
            return self._printout(call)
        if name == "format":
            return self._format(call)
        if name == "progn" and len(arguments) < 2:
            return self.expression(arguments[0]) if arguments else "False"
        if name in ("read", "readline") and arguments[:1] in [(channel,) for channel in _TERMINAL]:
            arguments = ()
        if name in ("eq", "neq") and len(arguments) == 2 and self._each(arguments[1:]) == ["(None)"]:
            return f"{self.expression(arguments[0])} is {'not' * (name == 'neq')} None"
        if operator := functions.CHAINS.get(name) or functions.COMPARISONS.get(name):
            return f" {operator} ".join(self._each(arguments))
        if name in functions.DIFFERENCES:
            first, *others = self._each(arguments)
            return f"{first} != {others[0]}" if len(others) == 1 else f"{first} not in {tuple_of(others)}"
        template = functions.PREDICATES.get(name) or functions.FUNCTIONS.get(name)
        places = {field for _, field, _, _ in Formatter().parse(template or "") if field}
        if not template or ("all" not in places and len(places) != len(arguments)):
            detail = " with these arguments" * bool(template)
            raise Unprintable(f"Python has no form of the function {name}{detail}", call.position)
        texts = self._each(arguments)
        return template.format(*texts, all=", ".join(texts))

    def _each(self, nodes: Sequence[Node]) -> list[str]:
        return [self.expression(node) for node in nodes]

    def _printout(self, call: Call) -> str:
        items = [*call.arguments, *[Constant("crlf")] * (call.name == "println")]
        if call.name == "printout" and items.pop(0) not in _TERMINAL:
            raise Unprintable("Python has no form of printout to a channel other than t", call.position)
        calls: list[list[str]] = [[]]
        for item in items:
            if calls[-1] and self.module.may_talk(item):  # what stands before it is printed first
                calls.append([])
            special = type(item) is Constant and functions.PRINTED_SYMBOLS.get(item.value)  # type: ignore[call-overload]
            calls[-1].append(repr(special) if special else self.expression(item))
        return " or ".join(f"printout({', '.join(texts)})" for texts in calls)

    def _format(self, call: Call) -> str:
        channel, control, *values = call.arguments
        converted = functions.percent_format(str(control.value)) if type(control) is Constant else None
        if not converted or len(converted[1]) != len(values) or channel not in (*_TERMINAL, Constant("nil")):
            raise Unprintable("Python has no form of the function format with these arguments", call.position)
        pairs = zip(converted[1], self._each(values), strict=True)
        text = f"{converted[0]!r} % {tuple_of([f'text({v})' if kind == 's' else v for kind, v in pairs])}"
        return f"printout({text})" if channel in _TERMINAL else text

    def _kind(self, node: Node) -> Types:
        return kind_of(node, self.types) if self.module.holds_clips_values else FIELD

    def _spliced(self, nodes: Sequence[Node]) -> list[str]:
        texts = []
        for node, text in zip(nodes, self._each(nodes), strict=True):
            kind = self._kind(node)
            texts.append(f"*{text}" if kind == MULTIFIELD else f"*fields({text})" if tuple in kind else text)
        return texts

    def _multifield(self, nodes: Sequence[Node]) -> str:
        texts = self._spliced(nodes)
        return texts[0][1:] if len(texts) == 1 and texts[0][0] == "*" else tuple_of(texts)

    def _bound(self, values: Sequence[Node]) -> str:
        return self.expression(values[0]) if len(values) == 1 else self._multifield(values)

    def fact(self, node: Assert) -> str:
        fact_class = self.module.classes[node.relation]
        values = [value for fields in node.fields if fields.slot is None for value in fields.values]
        if fact_class.before is None or not self.module.holds_clips_values:
            texts = self._spliced(values)
        elif (parts := fact_class.split(values)) and MULTIFIELD not in map(
            self._kind, [*parts[0], *parts[2]]
        ):
            texts = [*self._each(parts[0]), self._multifield(parts[1]), *self._each(parts[2])]
        else:
            raise Unprintable("this fact's fields do not line up with the $? of its patterns", node.position)
        return f"{fact_class.name}({', '.join(filter(None, [*texts, self._slots(node, node.relation)]))})"

    def _slots(self, node: Assert | Change, relation: object) -> str:
        """An assertion names every slot: to Experta, a default differs from the same value given."""
        if relation is None:
            raise Unprintable("the template of this fact is not known until it runs", node.position)
        given = {fields.slot: fields.values for fields in node.fields if fields.slot is not None}
        slots = relation.slots_by_name if isinstance(relation, Template) else {}
        if type(node) is Assert:
            given = {name: slot.default or () for name, slot in slots.items()} | given
        names = self.module.classes[relation].slots
        return ", ".join(
            f"{names[name]}={self.slot_value(values, name in slots and slots[name].multi)}"
            for name, values in given.items()
        )

    def slot_value(self, values: Sequence[Node], multi: bool) -> str:
        return self._multifield(values) if multi else self._bound(values)

    def body(self, node: Node, gives_value: bool = False) -> list[str]:
        names = sorted(map(self.expression, self.rebound))
        return [f"global {', '.join(names)}"] * bool(names) + self._statements(node, gives_value)

    def _statements(self, node: Node, gives_value: bool = False) -> list[str]:
        match node:
            case Call("progn", (*first, last), None):
                lines = [line for statement in first for line in self._statements(statement)]
                return lines + self._statements(last, gives_value)
            case Call("progn", (), None) if not gives_value:
                return []
            case Call("return", values, None):
                return [f"return {', '.join(self._each(values))}"]
            case Call("break", (), None):
                return ["break"]
            case Call("retract", facts, None) if all(type(fact) is Variable for fact in facts):
                return [f"self.retract({fact})" for fact in self._each(facts)]
            case Change("modify", Variable(name)) if self.reads.count(name) > 1 and not gives_value:
                return [f"{self.names[name]} = {self.expression(node)} or {self.names[name]}"]
            case Bind(target, values) if values:
                name = self.expression(target)
                return [f"{name} = {self._bound(values)}", *[f"return {name}"] * gives_value]
            case If(condition, then, otherwise):
                return list(self._branches([(self.truth(condition), then)], otherwise, gives_value))
            case Switch(subject, cases, default):
                name = self.names.of(node, "subject")
                tests = [(f"{name} == {self.expression(value)}", body) for value, body in cases]
                return [f"{name} = {self.expression(subject)}", *self._branches(tests, default, gives_value)]
            case Loop() if type(node) is Loop:
                header = self._loop_header(node)
                return [header, *indented(self._statements(node.body)), *["return False"] * gives_value]
            case Loop(name):
                raise Unprintable(f"Python has no form of {name}", node.position)
        return ["return " * gives_value + self.expression(node)]

    def _branches(
        self, tests: Sequence[tuple[str, Node]], otherwise: Node, gives_value: bool
    ) -> Iterator[str]:
        for place, (test, body) in enumerate(tests):
            yield f"{'elif' if place else 'if'} {test}:"
            yield from indented(self._statements(body, gives_value))
        if lines := self._statements(otherwise, gives_value):
            yield from ["else:", *indented(lines)] if tests else lines

    def _loop_header(self, loop: Loop) -> str:
        if loop.name == "while":
            return f"while {self.truth(loop.sources[0])}:"
        sources = self._each(loop.sources)
        # Python's loop variables outlive the loop, so one may not hide another of its name.
        if self.types.keys() & loop.variables:
            raise Unprintable(f"the loop's variable hides another named ?{loop.variables[0]}", loop.position)
        names = [self.names[name] for name in loop.variables] or ["_"]
        if loop.name == "loop-for-count":
            return f"for {names[0]} in range({sources[0]}, {sources[1]} + 1):"
        if len(names) > 1 and loop.variables[1] in free_variables(loop.body):
            return f"for {names[1]}, {names[0]} in enumerate({sources[0]}, 1):"
        return f"for {names[0]} in {sources[0]}:"
