"""Lends a program our engine under the names `experta` and `pyknow`."""

import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from types import ModuleType
from typing import Any

from ..python import classic, language, watchers
from ..python.stock import experta

PACKAGES = ("experta", "pyknow")  # Experta is PyKnow under a new name


OURS: dict[Any, Any] = {
    experta.KnowledgeEngine: classic.KnowledgeEngine,
    experta.matchers.ReteMatcher: classic.ReteMatcher,
    experta.Fact: language.Fact,
    experta.InitialFact: language.InitialFact,
    experta.Rule: language.Rule,
    experta.DefFacts: language.DefFacts,
    experta.watch: watchers.watch,
    experta.unwatch: watchers.unwatch,
}


@contextmanager
def experta_with(replacements: Mapping[Any, Any]) -> Iterator[None]:
    """Imports get copies of Experta's modules with these things replaced. The real ones stay as they are."""
    real = {name: module for name, module in sys.modules.items() if name.partition(".")[0] == "experta"}
    copies = {name: ModuleType(name) for name in real}
    swaps = {id(old): new for old, new in replacements.items()}
    swaps.update((id(real[name]), copy) for name, copy in copies.items())
    for name, copy in copies.items():
        vars(copy).update((key, swaps.get(id(value), value)) for key, value in vars(real[name]).items())
    lent = {package + name.removeprefix("experta"): copies[name] for package in PACKAGES for name in copies}
    with modules_replaced(lent):
        yield


@contextmanager
def modules_replaced(modules: Mapping[str, ModuleType]) -> Iterator[None]:
    before = {name: sys.modules[name] for name in modules if name in sys.modules}
    sys.modules.update(modules)
    try:
        yield
    finally:
        for name in modules:
            sys.modules.pop(name, None)
        sys.modules.update(before)
