"""The source of a Python program: its own files, and those of the modules that may declare its facts."""

from __future__ import annotations

import ast
import symtable
import sys
from collections.abc import Iterator, Sequence
from functools import cached_property
from importlib.util import decode_source
from itertools import product
from pathlib import Path

from ...files import read_bytes
from ...model.errors import LoadError, Position
from ...model.rules import RuleDef
from ...network.runtime import Runtime
from ...python.relations import ClassRelation


class PythonFile:
    """One that cannot be read or parsed is empty."""

    def __init__(self, name: str) -> None:
        self.name = name
        try:
            text = decode_source(read_bytes(name))
            self.tree = ast.parse(text)
        except (LoadError, SyntaxError, ValueError):
            text, self.tree = "", ast.Module([], [])
        self._lines = text.split("\n")
        self.nodes = list(ast.walk(self.tree))

    def position(self, node: ast.stmt | ast.expr) -> Position:
        return Position(self.name, node.lineno, 0, self._lines[node.lineno - 1])

    def rules_by_line(self, runtime: Runtime) -> dict[int, RuleDef]:
        placed = ((rule.position, rule) for rule in runtime.rules.values())
        return {place.line: rule for place, rule in placed if place and place.file == self.name}

    @cached_property
    def _scopes(self) -> list[symtable.SymbolTable]:
        scopes = [symtable.symtable("\n".join(self._lines), self.name, "exec")]
        for scope in scopes:
            scopes += scope.get_children()
        return scopes

    @cached_property
    def global_names(self) -> set[str]:
        """Those that it may give a value, however late."""
        own = (each for each in self._scopes[0].get_symbols() if each.is_assigned() or each.is_imported())
        shared = (each for scope in self._scopes for each in scope.get_symbols() if each.is_declared_global())
        return {each.get_name() for each in (*own, *shared)}

    def globals_read(self, first_line: int, last_line: int) -> set[str]:
        """By the functions that start within these lines."""
        scopes = (scope for scope in self._scopes if first_line <= scope.get_lineno() <= last_line)
        return {each.get_name() for scope in scopes for each in scope.get_symbols() if each.is_global()}


def name_in(node: ast.AST | None) -> str | None:
    """The last name of `a` or `a.b`."""
    return node.id if isinstance(node, ast.Name) else node.attr if isinstance(node, ast.Attribute) else None


def called_in(node: ast.AST | None) -> str | None:
    return name_in(node.func) if isinstance(node, ast.Call) else None


def names_in(node: ast.AST, use: type[ast.expr_context]) -> set[str]:
    """Those that it reads, for `ast.Load`, or assigns, for `ast.Store`."""
    return {each.id for each in ast.walk(node) if isinstance(each, ast.Name) and type(each.ctx) is use}


def class_relations(runtime: Runtime) -> list[ClassRelation]:
    return [each for each in runtime.relations.values() if isinstance(each, ClassRelation)]


def python_files(runtime: Runtime, given: Sequence[str]) -> list[PythonFile]:
    """It follows the program's own imports, so nothing else that the process has loaded can matter."""
    classes = [each.fact_class for each in class_relations(runtime) if each.name != "initial-fact"]
    homes = {each.__module__ for each in (*classes, *type(runtime.engine).__mro__)}
    pending = [
        *filter(
            None, (getattr(sys.modules.get(home), "__file__", None) for home in homes if _is_users(home))
        ),
        *given,
        *(rule.position.file for rule in runtime.rules.values() if rule.position),
    ]
    wanted = {
        id(each) for each in (*classes, *(sys.modules.get(home, home) for home in filter(_is_users, homes)))
    }
    folders = [Path(file).resolve().parent for file in given]
    files: dict[Path, PythonFile] = {}
    while pending:
        name = pending.pop()
        if (path := Path(name).resolve()) not in files:
            files[path] = file = PythonFile(name)
            pending[:0] = _imported(file, folders, wanted)
    return list(files.values())


def _is_users(module: str) -> bool:
    """`__main__` is left out, since after the launch it is the host's again."""
    package = module.partition(".")[0]
    return (
        package not in ("defrule", "experta", "pyknow", "__main__") and package not in sys.stdlib_module_names
    )


def _imported(file: PythonFile, folders: list[Path], wanted: set[int]) -> Iterator[str]:
    """Its neighbours, loaded or not, and other packages' loaded modules that hold something `wanted`."""
    packages = set()
    for node in file.nodes:
        if isinstance(node, ast.Import | ast.ImportFrom):
            level, package = getattr(node, "level", 0), getattr(node, "module", None) or ""
            places = Path(file.name).resolve().parents[level - 1 : level] if level else folders
            packages |= {(package or alias.name).partition(".")[0] for alias in node.names if not level}
            for folder, alias in product(places if folders else (), node.names):
                for part in filter(None, f"{package}.{alias.name}".split(".")):
                    folder /= part
                    yield from map(
                        str, filter(Path.is_file, (folder.with_suffix(".py"), folder / "__init__.py"))
                    )
    for name, module in list(sys.modules.items()):
        if name.partition(".")[0] in packages and _is_users(name):
            members = getattr(module, "__dict__", {})
            if members.get("__file__") and not wanted.isdisjoint(map(id, members.values())):
                yield members["__file__"]
