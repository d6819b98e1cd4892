"""What a Python program may declare, read from its source."""

from __future__ import annotations

import ast
from collections.abc import Iterable, Sequence

from ...kernel.elements import Relation
from ...model.conditions import patterns_in
from ...model.rules import RuleDef
from ...network.runtime import Runtime
from ...python.relations import ClassRelation
from .python_files import PythonFile, class_relations, name_in, names_in
from .supply import ANYTHING, OneOf, Sketch, Supply, Unknown, Values

# With one of these, a program can reach a Fact class without naming it.
DYNAMIC = {"eval", "exec", "globals", "locals", "vars", "getattr", "__subclasses__", "loads"}


def add_python(supply: Supply, runtime: Runtime, files: Sequence[PythonFile]) -> None:
    with_rules = {rule.position.file for rule in runtime.rules.values() if rule.position}
    for file in files:
        supply.is_open |= not file.tree.body and file.name in with_rules
        _Reader(supply, runtime, file).visit(file.tree)


class _Reader(ast.NodeVisitor):
    """A fact is known where it is declared as it is made. Any other use of its class could make any fact."""

    def __init__(self, supply: Supply, runtime: Runtime, file: PythonFile) -> None:
        self.runtime = runtime
        self.supply = supply
        self.file = file
        self.relations: dict[str | None, list[ClassRelation]] = {}
        for relation in class_relations(runtime):
            self.relations.setdefault(relation.fact_class.__name__, []).append(relation)
        called = {node.attr for node in file.nodes if isinstance(node, ast.Attribute)}
        rules = file.rules_by_line(runtime)
        self.rules = {line: rule for line, rule in rules.items() if rule.name not in called}
        self.rule: RuleDef | None = None
        self.assigned: set[str] = set()  # in that rule's action

    def visit_FunctionDef(self, node: ast.FunctionDef) -> None:
        outer = self.rule
        self.rule = self.rules.get(node.decorator_list[0].lineno, outer) if node.decorator_list else outer
        if self.rule is not outer:
            self.assigned = names_in(node, ast.Store)
        decorators = [each for each in node.decorator_list if name_in(getattr(each, "func", each)) != "Rule"]
        self._visit_all([*decorators, *node.args.defaults, *filter(None, node.args.kw_defaults), *node.body])
        self.rule = outer

    def visit_ClassDef(self, node: ast.ClassDef) -> None:
        if any(isinstance(each, ast.FunctionDef) for each in node.body):
            self._add(node.name, Sketch({}, True))  # its methods may make or change its own facts
        self._visit_all([*node.decorator_list, *node.body])

    def visit_Call(self, node: ast.Call) -> None:
        name = name_in(node.func)
        if name == "declare":
            for argument in node.args:
                self._declared(argument)
        elif name == "isinstance":
            self._visit_all(node.args[:1])
        else:
            if name in ("modify", "duplicate"):
                self.supply.changes[self._matched(node)].append(self._sketch(node, []))
            elif name == "focus":
                modules = (each.value if isinstance(each, ast.Constant) else None for each in node.args)
                self.supply.focused.update(modules)
            elif name == "copy" or (name == "type" and len(node.args) == 1):
                self.supply.changes[None].append(Sketch({}, True))
            self.generic_visit(node)

    def visit_Yield(self, node: ast.Yield) -> None:
        if node.value:
            self._declared(node.value)

    def visit_Name(self, node: ast.Name | ast.Attribute) -> None:
        self.supply.is_open |= name_in(node) in DYNAMIC
        self._add(name_in(node), Sketch({}, True))
        self.generic_visit(node)

    def visit_Attribute(self, node: ast.Attribute) -> None:
        self.visit_Name(node)

    def visit_alias(self, node: ast.alias) -> None:
        if node.asname:
            self._add(node.name, Sketch({}, True))

    def _matched(self, call: ast.Call) -> Relation | None:
        """That of the call's first argument, if it is a fact that the rule has matched."""
        patterns = patterns_in(self.rule.conditions if self.rule else ())
        name = call.args[0].id if call.args and isinstance(call.args[0], ast.Name) else ""
        found = {each.relation for each in patterns if each.address == name}
        return self.runtime.relation(*found) if len(found) == 1 and name not in self.assigned else None

    def _declared(self, node: ast.expr) -> None:
        if isinstance(node, ast.Call) and name_in(node.func) in self.relations:
            self._add(name_in(node.func), self._sketch(node, node.args))
            self._visit_all([*node.args, *node.keywords])
        else:
            self.visit(node)

    def _sketch(self, call: ast.Call, fields: list[ast.expr]) -> Sketch:
        names = [keyword.arg for keyword in call.keywords]
        slots: dict[str | None, Values] = {
            each.arg: (_value(each.value),) for each in call.keywords if each.arg
        }
        if any(name is None or name.lstrip("_").isdecimal() for name in names):
            slots[None] = ANYTHING
        elif fields:
            slots[None] = tuple(map(_value, fields))
        return Sketch(slots, None in names, self.rule, self.file.position(call))

    def _add(self, name: str | None, sketch: Sketch) -> None:
        for relation in self.relations.get(name, ()):
            self.supply.sketches[relation].append(sketch)

    def _visit_all(self, nodes: Iterable[ast.AST]) -> None:
        for node in nodes:
            self.visit(node)


def _value(node: ast.expr) -> object:
    if isinstance(node, ast.Constant):
        return node.value
    if (
        isinstance(node, ast.IfExp)
        and isinstance(node.body, ast.Constant)
        and isinstance(node.orelse, ast.Constant)
    ):
        return OneOf([node.body.value, node.orelse.value])
    return Unknown.RUN if isinstance(node, ast.Starred) else Unknown.FIELD
