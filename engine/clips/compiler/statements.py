"""Compiles actions: whatever binds, branches, loops or jumps."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from time import perf_counter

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
    progn,
)
from ...model.values import FALSE, TRUE
from ...source import Source
from ..kinds import ANY, BOOL, FLOAT, SYMBOL, UNBOUND, VOID, Types, Unbound
from . import support
from .expressions import COMPARISONS, is_expansion
from .loops import Loops
from .printing import PRINTING, Printing
from .writer import Target, Value

# Python allows 200 nested brackets, 100 indentations and 20 nested loops, and the caller needs some of each.
_MAX_HEIGHT = 12
_MAX_INDENTATION = 40
_MAX_LOOPS = 8
_STATEMENT_CALLS = {"return", "break", "try", "with-open-file", "timer", "retract", *PRINTING}
_RETURN, _BREAK = "return", "break"


class Statements(Loops, Printing):
    def is_simple(self, node: Node) -> bool:
        """Whether `compute` can take it whole."""
        return self._height(node) <= _MAX_HEIGHT

    def _height(self, node: Node) -> int:
        if type(node) is Constant or type(node) is Variable:
            return 0
        if id(node) in self._heights:
            return self._heights[id(node)][1]
        if isinstance(node, (Bind, Switch, Loop)):
            return _MAX_HEIGHT + 1
        if type(node) is Call and _is_statement(node):
            return _MAX_HEIGHT + 1
        height = max([self._height(child) for child in node.children], default=-1) + 1
        self._heights[id(node)] = node, height  # the node, to keep its id
        return height

    def declare(self, values: dict[str, Value], nodes: Sequence[Node]) -> None:
        """Start a function in which `values` are given and `nodes` will run."""
        self.variables.update(values)
        for name in dict.fromkeys(name for node in nodes for name in bound_variables(node)):
            given = values.get(name) or Value(self.ref(Unbound), UNBOUND)
            self.variables[name] = Value(self.stored(given.text), given.types)
            if name in values:
                self.variables[f"{name} at first"] = given

    def into(self, node: Node, target: Target) -> Types:
        if (self.source.depth > _MAX_INDENTATION or self.loops > _MAX_LOOPS) and not self.is_simple(node):
            return self._outlined(node, target)
        match node:
            case Bind():
                return self._bind(node, target)
            case If():
                return self._if(node, target)
            case Switch():
                return self._switch(node, target)
            case Loop():
                return self.loop(node, target)
            case Call() if _is_statement(node):
                return self._statement_call(node, target)
            case Call(name, arguments) if not self.is_simple(node) and not any(map(is_expansion, arguments)):
                if name in ("and", "or"):
                    return self._connective(node, target)
                if name in COMPARISONS and len(arguments) > 2:
                    return self._comparison(node, target)
        if self.is_simple(node):
            return self._simple(node, target)
        # A tall call's arguments are worked out one by one, so that what remains is simple.
        children = [each for each in node.children if type(each) is not Constant]
        for child in children:
            self.evaluated[id(child)] = self.kept(child)
        types = self._simple(node, target)
        for child in children:
            self.evaluated.pop(id(child), None)
        return types

    def _simple(self, node: Node, target: Target) -> Types:
        if target is not None:
            return self.deliver(self.value(node), target)
        if type(node) is Change:
            self.write_change(node)
        elif type(node) is Assert:
            self.write_assertion(node)
        else:
            self.line(self.compute(node).text)
        return VOID

    def operand(self, node: Node) -> Value:
        return self.value(node) if self.is_simple(node) else self.kept(node)

    def condition(self, node: Node) -> str:
        return self.truth(node) if self.is_simple(node) else f"{self.kept(node).text} != {FALSE!r}"

    def _bind(self, node: Bind, target: Target) -> Types:
        variable = node.target
        local = None if type(variable) is Global else self.variables.get(variable.name)
        if type(variable) is Global:
            place = f"{self.ref(self.engine.variable(variable))}.value"
        else:
            place = local.text if local else self.top_level(variable.name)
        if node.values:
            value = node.values[0] if len(node.values) == 1 else Call("create$", node.values)
            types = self.into(value, f"{place} = ")
        elif type(variable) is Global:
            self.line(f"{self.ref(self.engine.variable(variable))}.reset()")
            types = ANY
        else:
            first = self.variables.get(f"{variable.name} at first") or Value(self.ref(Unbound), UNBOUND)
            self.line(f"{place} = {first.text}")
            types = first.types
        if local:
            self.variables[variable.name] = Value(place, types)
        unbinds = type(variable) is not Global and not node.values
        return self.deliver(self.constant(FALSE) if unbinds else Value(place, types), target)

    def _if(self, node: If, target: Target) -> Types:
        with self.block(f"if {self.condition(node.condition)}"):
            before = dict(self.variables)
            types = self.into(node.then, target)
        after_then, self.variables = self.variables, before
        if target is not None or node.otherwise != progn():
            with self.block("else"):
                types |= self.into(node.otherwise, target)
        self.merge(after_then)
        return types

    @contextmanager
    def _perhaps(self, header: str) -> Iterator[None]:
        """A block that may not run."""
        before = dict(self.variables)
        with self.block(header):
            yield
        self.merge(before)

    def _switch(self, node: Switch, target: Target) -> Types:
        """The cases stand side by side, as Python cannot nest thousands."""
        subject, pending = self.kept(node.subject).text, self.stored("True")
        types: Types = frozenset()
        for value, body in node.cases:
            with self._perhaps(f"if {pending}"), self._perhaps(f"if {subject} == {self.operand(value).text}"):
                self.line(f"{pending} = False")
                types |= self.into(body, target)
        with self._perhaps(f"if {pending}"):
            return types | self.into(node.default, target)

    def _connective(self, node: Call, target: Target) -> Types:
        result = self.stored(str(node.name == "and"))
        for argument in node.arguments:
            with self._perhaps(f"if {result}" if node.name == "and" else f"if not {result}"):
                self.line(f"{result} = {self.condition(argument)}")
        return self.deliver(self.box(Value(result, BOOL)), target)

    def _comparison(self, node: Call, target: Target) -> Types:
        """A pair at a time, since nothing is evaluated once a pair has failed."""
        result, arguments = self.stored("True"), node.arguments
        for index, argument in enumerate(arguments):
            with self._perhaps(f"if {result}"):
                self.evaluated[id(argument)] = self.kept(argument)
                if index:
                    other = arguments[index - 1 if node.name in ("<", "<=", ">", ">=") else 0]
                    self.line(f"{result} = {self.truth(replace(node, arguments=(other, argument)))}")
        for argument in arguments:
            self.evaluated.pop(id(argument), None)
        return self.deliver(self.box(Value(result, BOOL)), target)

    def _statement_call(self, node: Call, target: Target) -> Types:
        arguments = node.arguments
        match node.name:
            case "progn":
                for argument in arguments[:-1]:
                    self.into(argument, None)
                return self.into(arguments[-1], target)
            case "return":
                self.write_return(self.operand(arguments[0]).text if arguments else "None")
            case "break":
                self.write_break()
            case "retract":
                for index, argument in enumerate(arguments):
                    self.write_retract(node, index, self.operand(argument))
            case "timer":
                start = self.stored(f"{self.ref(perf_counter)}()")
                self.into(progn(*arguments), None)
                return self.deliver(
                    self.box(Value(f"({self.ref(perf_counter)}() - {start})", FLOAT, True)), target
                )
            case "try":
                return self._try(node, target)
            case "with-open-file":
                return self._with_open_file(node, target)
            case _:
                self.write_print(node)
        return self.deliver(Value("None", VOID), target)

    def _try(self, node: Call, target: Target) -> Types:
        failed = self.stored(repr(FALSE))
        with self.unpredictable(node):
            with self.block("try"):
                self.into(node.arguments[0], None)
            with self.block("except Exception as caught"):
                self.line(f"{failed} = {self.ref(support.report)}({self.ref(self.sites)}, caught)")
        with self._perhaps(f"if {failed} == {TRUE!r}"):
            self.into(node.arguments[1], None)
        return self.deliver(Value(failed, SYMBOL), target)

    def _with_open_file(self, node: Call, target: Target) -> Types:
        *arguments, body = node.arguments
        texts = [self.kept(argument).text for argument in arguments]
        engine, opener, closer = self.ref(self.engine), self.builtin("open"), self.builtin("close")
        opened = self.stored(self.site(node, f"{self.ref(opener)}.call({engine}, [{', '.join(texts)}])"))
        with self.unpredictable(node), self.block(f"if {opened} == {TRUE!r}"):
            with self.block("try"):
                self.into(body, None)
            with self.block("finally"):
                self.line(f"{self.ref(closer)}.call({engine}, [{texts[1]}])")
        return self.deliver(Value(opened, SYMBOL), target)

    def _outlined(self, node: Node, target: Target) -> Types:
        """Move a deeply nested node to a function of its own.

        That takes every variable, and returns how it ended, its value, and the variables that it may bind.
        """
        parameters = {name: f"v{index}" for index, name in enumerate(self.variables)}
        changed = [name for name in dict.fromkeys(bound_variables(node)) if name in self.variables]
        results = "".join(f"{parameters[name]}, " for name in changed)
        inner = Statements(Source(*parameters.values()), self.engine, self.sites.fallback)
        inner.variables = {name: Value(parameters[name], each.types) for name, each in self.variables.items()}
        inner.write_return = lambda text: inner.line(f"return {_RETURN!r}, {text}, {results}")
        inner.write_break = lambda: inner.line(f"return {_BREAK!r}, None, {results}")
        with inner.locating_errors():
            value = inner.operand(node)
            inner.line(f"return None, {value.text}, {results}")
        ending, result = self.source.local(), self.source.local()
        places = "".join(f"{self.variables[name].text}, " for name in changed)
        arguments = ", ".join(each.text for each in self.variables.values())
        self.line(f"{ending}, {result}, {places} = {self.ref(inner.source.function())}({arguments})")
        self.widen(node)
        with self.block(f"if {ending} == {_RETURN!r}"):
            self.write_return(result)
        with self.block(f"if {ending} == {_BREAK!r}"):
            self.write_break()
        return self.deliver(Value(result, value.types), target)


def _is_statement(call: Call) -> bool:
    if call.module:
        return False
    if call.name == "progn":
        return len(call.arguments) > 1
    return call.name in _STATEMENT_CALLS and not any(map(is_expansion, call.arguments))
