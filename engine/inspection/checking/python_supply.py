"""What a Python program may declare, read from its source."""

from __future__ import annotations

import ast
import linecache
import sys
from collections.abc import Iterable, Iterator, Sequence
from itertools import product
from pathlib import Path

from ...model.errors import Position
from ...model.rules import RuleDef
from ...network.runtime import Runtime
from ...python.engine import KnowledgeEngine
from ...python.relations import ClassRelation
from .supply import ANYTHING, Sketch, Supply, Unknown, Values

# With one of these, a program can reach a Fact class without naming it.
_DYNAMIC = {"eval", "exec", "globals", "locals", "vars", "getattr", "__subclasses__", "loads"}


def add_python(supply: Supply, runtime: Runtime, files: Sequence[str]) -> None:
    relations = [each for each in runtime.relations.values() if isinstance(each, ClassRelation)]
    folders = [Path(file).resolve().parent for file in files]
    pending, seen = [*_files(runtime, relations), *files], set()
    while pending:
        file = pending.pop()
        if (path := Path(file).resolve()) in seen:
            continue
        seen.add(path)
        try:
            tree = ast.parse("".join(linecache.getlines(file)))
        except SyntaxError:
            tree = ast.Module([], [])
        supply.is_open |= not tree.body and any(file == _file(rule) for rule in runtime.rules.values())
        _Reader(supply, runtime, relations, file, tree).visit(tree)
        pending[:0] = _neighbours(tree, path, folders) if folders else ()


def _neighbours(tree: ast.AST, path: Path, folders: list[Path]) -> Iterator[str]:
    """The program's own modules that a file imports. They need not have been loaded yet."""
    for node in ast.walk(tree):
        if isinstance(node, ast.Import | ast.ImportFrom):
            level, package = getattr(node, "level", 0), getattr(node, "module", None) or ""
            for folder, alias in product(path.parents[level - 1 : level] if level else folders, node.names):
                for part in filter(None, f"{package}.{alias.name}".split(".")):
                    folder /= part
                    yield from map(
                        str, filter(Path.is_file, (folder.with_suffix(".py"), folder / "__init__.py"))
                    )


def _file(rule: RuleDef) -> str | None:
    return rule.position.file if rule.position else None


def _files(runtime: Runtime, relations: list[ClassRelation]) -> Iterator[str]:
    """Those of the rules, and of every module that has a Fact class, or the module of one, to hand."""
    yield from filter(None, map(_file, runtime.rules.values()))
    classes = [relation.fact_class for relation in relations if relation.name != "initial-fact"]
    homes = [sys.modules.get(each.__module__) for each in classes if not _is_ours(each.__module__)]
    wanted = {id(each) for each in (*classes, *homes) if each is not None}
    bases = {each.__module__ for each in type(runtime.engine).__mro__ if each not in KnowledgeEngine.__mro__}
    for name, module in list(sys.modules.items()):
        members = getattr(module, "__dict__", {})
        is_library = _is_ours(name) or name in sys.stdlib_module_names  # some of those import __main__
        holds_one = not is_library and not wanted.isdisjoint(map(id, members.values()))
        if (name in bases or holds_one) and members.get("__file__"):
            yield members["__file__"]


def _is_ours(module: str) -> bool:
    return module.partition(".")[0] in ("defrule", "experta", "pyknow")


def _name(node: ast.AST) -> str | None:
    return node.id if isinstance(node, ast.Name) else node.attr if isinstance(node, ast.Attribute) else None


class _Reader(ast.NodeVisitor):
    """A fact is known where it is declared as it is made. Any other use of its class could make any fact."""

    def __init__(
        self, supply: Supply, runtime: Runtime, relations: list[ClassRelation], file: str, tree: ast.AST
    ) -> None:
        self.supply = supply
        self.file = file
        self.relations: dict[str | None, list[ClassRelation]] = {}
        for relation in relations:
            self.relations.setdefault(relation.fact_class.__name__, []).append(relation)
        called = {node.attr for node in ast.walk(tree) if isinstance(node, ast.Attribute)}
        self.rules = {
            rule.position.line: rule
            for rule in runtime.rules.values()
            if rule.position and rule.position.file == file and rule.name not in called
        }
        self.rule: RuleDef | None = None

    def visit_FunctionDef(self, node: ast.FunctionDef) -> None:
        outer = self.rule
        self.rule = self.rules.get(node.decorator_list[0].lineno, outer) if node.decorator_list else outer
        decorators = [each for each in node.decorator_list if _name(getattr(each, "func", each)) != "Rule"]
        self._visit_all([*decorators, *node.args.defaults, *filter(None, node.args.kw_defaults), *node.body])
        self.rule = outer

    def visit_ClassDef(self, node: ast.ClassDef) -> None:
        if any(
            isinstance(each, ast.FunctionDef) for each in node.body
        ):  # it may make or change its own facts
            self._add(node.name, Sketch({}, True))
        self._visit_all([*node.decorator_list, *node.body])

    def visit_Call(self, node: ast.Call) -> None:
        name = _name(node.func)
        if name == "declare":
            for argument in node.args:
                self._declared(argument)
        elif name == "isinstance":
            self._visit_all(node.args[:1])
        else:
            if name in ("modify", "duplicate"):
                self.supply.changes[None].append(self._sketch(node, []))
            elif name == "copy" or (name == "type" and len(node.args) == 1):
                self.supply.changes[None].append(Sketch({}, True))
            self.generic_visit(node)

    def visit_Yield(self, node: ast.Yield) -> None:
        if node.value:
            self._declared(node.value)

    def visit_Name(self, node: ast.Name | ast.Attribute) -> None:
        self.supply.is_open |= _name(node) in _DYNAMIC
        self._add(_name(node), Sketch({}, True))
        self.generic_visit(node)

    def visit_Attribute(self, node: ast.Attribute) -> None:
        self.visit_Name(node)

    def visit_alias(self, node: ast.alias) -> None:
        if node.asname:
            self._add(node.name, Sketch({}, True))

    def _declared(self, node: ast.expr) -> None:
        if isinstance(node, ast.Call) and _name(node.func) in self.relations:
            self._add(_name(node.func), self._sketch(node, node.args))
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
        position = Position(self.file, call.lineno, 0, linecache.getline(self.file, call.lineno))
        return Sketch(slots, None in names, self.rule, position)

    def _add(self, name: str | None, sketch: Sketch) -> None:
        for relation in self.relations.get(name, ()):
            self.supply.sketches[relation].append(sketch)

    def _visit_all(self, nodes: Iterable[ast.AST]) -> None:
        for node in nodes:
            self.visit(node)


def _value(node: ast.expr) -> object:
    if isinstance(node, ast.Constant):
        return node.value
    return Unknown.RUN if isinstance(node, ast.Starred) else Unknown.FIELD
