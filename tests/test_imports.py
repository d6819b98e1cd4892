"""Imports run one way: scripts, rules, facts, engine."""

import ast
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
ABOVE_THE_ENGINE = ("defrule.facts", "defrule.rules", "defrule.scripts")
SCREENS = ("click", "matplotlib", "prompt_toolkit", "rich", "textual")
FRONT_ENDS = ("defrule.clips", "defrule.python", "defrule.inspection", "defrule.programs", "defrule.printing")
FORBIDDEN = {
    "rules": ("defrule.scripts", *SCREENS),
    "facts": ("defrule.rules", "defrule.scripts", *SCREENS),
    "engine": (*ABOVE_THE_ENGINE, *SCREENS, "numpy"),
    "engine/network": FRONT_ENDS,
}
ENTRY_POINT = ROOT / "engine" / "__main__.py"


def imports(path):
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from (f"{'.' * node.level}{node.module}.{alias.name}" for alias in node.names)


def importers(folder, packages):
    files = [path for path in (ROOT / folder).rglob("*.py") if path != ENTRY_POINT]
    assert files
    prefixes = tuple(f"{package}." for package in packages)
    return {
        path.relative_to(ROOT).as_posix()
        for path in files
        for name in imports(path)
        if f"{name}.".startswith(prefixes)
    }


@pytest.mark.parametrize("folder", FORBIDDEN)
def test_nothing_imports_from_above(folder):
    assert importers(folder, FORBIDDEN[folder]) == set()


def test_one_module_imports_experta():
    assert importers("engine", ["experta"]) == {"engine/python/stock.py"}


def test_real_clips_is_imported_only_to_compare():
    found = {
        path for folder in ("engine", "facts", "rules", "scripts") for path in importers(folder, ["clips"])
    }
    assert found == {"engine/inspection/compare/child.py", "rules/evaluation/verify.py"}
