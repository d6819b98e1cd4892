"""Python that is legal, but does not do what a writer of rules meant by it."""

from __future__ import annotations

import ast
import builtins
import inspect
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from ...model.conditions import patterns_in
from ...model.rules import RuleDef
from ...network.runtime import Runtime
from ...python.code import PythonCode, rule_decorator
from ...python.language import Fact
from ..words import hint
from .finding import Finding, all_bound, resembling
from .loops import endless
from .python_files import PythonFile, called_in, class_relations, name_in, names_in
from .python_supply import DYNAMIC

Slips = Iterator[tuple[ast.stmt | ast.expr, str]]

_CONDITIONS = {
    "AND",
    "OR",
    "NOT",
    "TEST",
    "EXISTS",
    "FORALL",
    "L",
    "W",
    "P",
    "LT",
    "LE",
    "EQ",
    "NE",
    "GE",
    "GT",
}
_SCOPES = (ast.FunctionDef, ast.AsyncFunctionDef, ast.Lambda, ast.ClassDef)


def python_slips(runtime: Runtime, files: Sequence[PythonFile]) -> Iterator[Finding]:
    program = _Program(runtime, [node for file in files for node in file.nodes])
    for file in files:
        rules = file.rules_by_line(runtime)
        slips = list(_statement_slips(file, program))
        for node in file.nodes:
            if isinstance(node, ast.ClassDef) and node.name in program.engine_classes:
                slips += _class_slips(node, program)
            elif isinstance(node, ast.FunctionDef) and (call := rule_decorator(node)):
                slips += _condition_slips(call, program)
                rule = rules.get(node.decorator_list[0].lineno)
                if rule and isinstance(rule.action, PythonCode):
                    slips += _Action(rule, node, program).slips()
                    slips += _undefined_names(rule, node, file, program)
        yield from (Finding(message, file.position(node)) for node, message in slips)


@dataclass
class _Program:
    runtime: Runtime
    nodes: list[ast.AST]  # of all its files

    @cached_property
    def engine_classes(self) -> set[str]:
        return {each.__name__ for each in type(self.runtime.engine).__mro__}

    @cached_property
    def fact_classes(self) -> set[str]:
        derived = (
            node.name
            for node in self.nodes
            if isinstance(node, ast.ClassDef) and "Fact" in map(name_in, node.bases)
        )
        return {"Fact", *derived, *(each.fact_class.__name__ for each in class_relations(self.runtime))}

    @cached_property
    def names(self) -> set[str | None]:
        """All that it reads or sets."""
        return set(map(name_in, self.nodes))

    @cached_property
    def attributes(self) -> set[str]:
        """Those that its engine has, or may yet be given."""
        stores = (node for node in self.nodes if isinstance(node, ast.Attribute))
        return {*dir(self.runtime.engine), *(node.attr for node in stores if type(node.ctx) is ast.Store)}

    @cached_property
    def is_dynamic(self) -> bool:
        has_hook = hasattr(type(self.runtime.engine), "__getattr__")
        return has_hook or not self.names.isdisjoint({*DYNAMIC, "setattr", "__dict__"})

    def makes_fact(self, node: ast.AST | None) -> bool:
        return called_in(node) in self.fact_classes


def _own_nodes(node: ast.AST) -> Iterator[ast.AST]:
    """Those below it, but not inside another function or class."""
    pending = list(node.body if isinstance(node, ast.FunctionDef) else ast.iter_child_nodes(node))
    while pending:
        yield (inner := pending.pop())
        pending += () if isinstance(inner, _SCOPES) else ast.iter_child_nodes(inner)


def _statement_slips(file: PythonFile, program: _Program) -> Slips:
    guarded = {each for node in file.nodes if isinstance(node, ast.Try | ast.With) for each in node.body}
    for node in file.nodes:
        match node:
            case ast.Expr(value) if program.makes_fact(value) and node not in guarded:
                yield node, f"this {called_in(value)} is made but never declared"
            case ast.Expr(ast.Attribute(attr="halt" | "reset" | "run" as method)):
                yield node, f"{method} is named but not called: write {method}()"
            case ast.Call(args=[first, *_]) if called_in(node) in ("retract", "modify"):
                if program.makes_fact(first):
                    yield (
                        node,
                        f"{called_in(node)} takes a declared fact, not a new one: bind it with AS.name <<",
                    )


def _class_slips(engine_class: ast.ClassDef, program: _Program) -> Slips:
    methods = [each for each in engine_class.body if isinstance(each, ast.FunctionDef)]
    last = {method.name: method for method in methods}
    for statement in engine_class.body:
        if isinstance(statement, ast.Expr) and called_in(statement.value) in ("Rule", "DefFacts"):
            yield statement, f"{called_in(statement.value)}(...) does nothing without an @ before it"
    for method in methods:
        if (later := last[method.name]) is not method and (call := rule_decorator(method)):
            yield call, f"rule {method.name} can never fire: line {later.lineno} defines {method.name} again"
        yield from _method_slips(method, program)


def _method_slips(method: ast.FunctionDef, program: _Program) -> Slips:
    is_called = method.name in program.names or program.is_dynamic
    decorators = set(map(called_in, method.decorator_list))
    for node in _own_nodes(method):
        match node:
            case ast.Return(value) if program.makes_fact(value) and decorators & {"Rule", "DefFacts"}:
                if not is_called:
                    way = "pass it to self.declare" if "Rule" in decorators else "yield it"
                    yield node, f"the fact that {method.name} returns is not declared: {way}"
            case ast.Yield(value) if (
                program.makes_fact(value) and not method.decorator_list and not is_called
            ):
                yield method, f"nothing declares the facts of {method.name}: put @DefFacts() above it"
            case ast.Attribute(ast.Name("self"), name) if name not in program.attributes:
                if not program.is_dynamic and not name.startswith("__"):
                    yield (
                        node,
                        f"the engine has no attribute {name}{hint(resembling(name, program.attributes))}",
                    )


def _condition_slips(rule: ast.Call, program: _Program) -> Slips:
    def is_condition(node: ast.expr) -> bool:
        if isinstance(node, ast.BinOp):
            return is_condition(node.right)
        return program.makes_fact(node) or called_in(node) in _CONDITIONS or _is_match(node)

    for node in _own_nodes(rule):
        match node:
            case ast.BoolOp(operator, [first, *_]) if isinstance(first, ast.Constant) or is_condition(first):
                word, sign = ("and", "&") if isinstance(operator, ast.And) else ("or", "|")
                advice = f"{word.upper()}(...) for patterns, or L(...) {sign} L(...) in a field"
                yield node, f"Python's `{word}` keeps only one of its sides: use {advice}"
            case ast.UnaryOp(ast.Not(), inner) if isinstance(inner, ast.Constant) or is_condition(inner):
                yield (
                    node,
                    "Python's `not` gives True or False: use NOT(...) for a pattern, or ~L(...) in a field",
                )
            case ast.Compare(left) if _is_match(left):
                yield (
                    node,
                    "this is worked out before any fact is matched: put it in TEST(lambda ...) or P(...)",
                )
            case ast.Call() if program.makes_fact(node):
                yield from _field_slips(node, program)


def _is_match(node: ast.AST) -> bool:
    return isinstance(node, ast.Attribute) and name_in(node.value) == "MATCH"


def _field_slips(pattern: ast.Call, program: _Program) -> Slips:
    for key, value in [
        *((None, each) for each in pattern.args),
        *((k.arg, k.value) for k in pattern.keywords),
    ]:
        if isinstance(value, ast.Lambda):
            yield value, "a function in a pattern is only compared with the field: wrap it in P(...)"
        elif isinstance(value, ast.Call) and program.makes_fact(value) and not _may_equal(value, program):
            inner = next((each.arg for each in value.keywords), "0")
            advice = f": match its fields as {key}__{inner}=..." if key else ""
            yield (
                value,
                f"a {called_in(value)} inside a pattern is no pattern, and matches only its equal{advice}",
            )


def _may_equal(nested: ast.Call, program: _Program) -> bool:
    """Whether the program may make a fact with just these fields. One that it never shows may be any."""

    def layout(call: ast.Call) -> tuple[int, set[str | None]]:
        return len(call.args), {each.arg for each in call.keywords}

    if any(_is_match(node) or called_in(node) in _CONDITIONS for node in _own_nodes(nested)):
        return False
    in_patterns = {each for node in program.nodes if called_in(node) == "Rule" for each in _own_nodes(node)}
    made = [
        layout(node)
        for node in program.nodes
        if isinstance(node, ast.Call) and called_in(node) == called_in(nested) and node not in in_patterns
    ]
    return not made or layout(nested) in made or any(None in keywords for _, keywords in made)


class _Action:
    def __init__(self, rule: RuleDef, method: ast.FunctionDef, program: _Program) -> None:
        self.rule, self.method, self.program = rule, method, program
        self.nodes = list(_own_nodes(method))
        patterns = list(patterns_in(rule.conditions))
        self.bound = all_bound(rule)
        self.read = names_in(method, ast.Load)
        self.matched = set(rule.action.variables) - names_in(method, ast.Store)
        self.facts = {each.address: each.relation for each in patterns if each.address in self.matched}

    def slips(self) -> Slips:
        arguments = self.method.args
        first = [each.arg for each in (*arguments.posonlyargs, *arguments.args)][:1]
        if first[0] in self.bound if first else not arguments.vararg:
            yield self.method, f"the action of rule {self.rule.name} must take self first"
        for node in self.nodes:
            if isinstance(node, ast.expr) and (slip := self._slip(node)):
                yield node, f"in rule {self.rule.name}, {slip}"
        yield from self._loops()

    def _slip(self, node: ast.expr) -> str:
        match node:
            case ast.Subscript(ast.Name(name), ctx=ast.Store()) if name in self.facts:
                return f"a declared fact cannot change: use self.modify({name}, ...)"
            case ast.Attribute(ast.Name(name), field) if name in self.facts:
                fact_class: Any = self.facts[name]
                is_plain = fact_class.__init__ is Fact.__init__ and not hasattr(fact_class, "__getattr__")
                if is_plain and not hasattr(fact_class, field):
                    return f'a field is no attribute: read it as {name}["{field}"], and change it with modify'
            case ast.Call(ast.Attribute(attr="retract" | "modify" as verb), [ast.Name(name), *_]):
                if name in self.matched - self.facts.keys() and (unused := self.facts.keys() - self.read):
                    return f"{verb} takes a fact, and {name} is a field{hint(min(map(str, unused)))}"
            case ast.Call(ast.Name("print"), [ast.Constant(str(text)), *_]):
                if names := self.matched.intersection(re.findall(r"\{(\w+)[:}]", text)):
                    return f"{{{min(names)}}} is printed as it stands: put f before the string"
            case ast.Attribute(attr=name) if _is_match(node) and not self._makes_rules():
                return f"MATCH.{name} means something only in a pattern: take {name} as a parameter"
        return ""

    def _makes_rules(self) -> bool:
        return not {"Rule", "query"}.isdisjoint(map(name_in, ast.walk(ast.Module(self.method.body, []))))

    def _loops(self) -> Slips:
        """An action that only prints and modifies."""
        calls = [each.value if isinstance(each, ast.Expr) else None for each in self.method.body]
        match [call for call in calls if called_in(call) != "print"]:
            case [ast.Call(ast.Attribute(attr="modify"), [ast.Name(name)], keywords) as call]:
                slots = {each.arg for each in keywords}
                if slip := endless(self.program.runtime, self.rule, name, slots):
                    yield call, slip


def _undefined_names(rule: RuleDef, method: ast.FunctionDef, file: PythonFile, program: _Program) -> Slips:
    """Those that its action or its tests read, and that nothing in reach could give a value."""
    assert isinstance(rule.action, PythonCode)
    known = {*vars(builtins), *inspect.unwrap(rule.action.function).__globals__, *file.global_names}
    bound = all_bound(rule)
    unknown = file.globals_read(method.decorator_list[0].lineno, method.end_lineno or 0) - known
    for node in ast.walk(method) if unknown and not program.is_dynamic else ():
        if isinstance(node, ast.Name) and node.id in unknown:
            unknown.remove(name := node.id)
            if name in bound:
                advice = ": take it as a parameter"
            elif name == "self":
                advice = ": a test is not given the engine"
            else:
                advice = hint(
                    f"self.{name}" if name in program.attributes else resembling(name, bound | known)
                )
            yield node, f"in rule {rule.name}, {name} is not defined{advice}"
