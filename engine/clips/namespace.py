"""The constructs that are defined at some moment, and which of them each module can see."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import pairwise
from typing import TYPE_CHECKING, Any, TypeVar

from ..model.errors import LoadError, Position
from ..model.rules import MAIN
from .constructs import Construct, Key, Module, Template
from .reader import Form, Name

if TYPE_CHECKING:
    from .functions import Builtin

C = TypeVar("C", bound=Construct)
INITIAL_FACT = Template("initial-fact", MAIN)
_ALIKE = 0.65  # with difflib's own 0.6, greet suggests reset


class ResolutionError(LoadError):
    """An error that depends on what else is defined, and so might go away while a batch runs."""

    def __init__(self, message: str, position: Position | None = None, *missing: str) -> None:
        super().__init__(message, position)
        self.missing = [name.rpartition("::")[2] for name in missing]  # defining one of these would mend it


def suggestion(name: str, known: Iterable[str], pattern: str = "{}") -> str:
    """The end of a message about an unknown name."""
    from difflib import get_close_matches

    spellings = {each.lower(): each for each in known}
    nearest = get_close_matches(name[:100].lower(), spellings, 1, _ALIKE)
    return f"; did you mean {pattern.format(spellings[nearest[0]])}?" if nearest else ""


def namespace_of(engine: object) -> Namespace | None:
    """None for a Python engine, whatever its class means by that attribute."""
    found = getattr(engine, "namespace", None)
    return found if isinstance(found, Namespace) else None


class Namespace:
    def __init__(self, python_functions: Mapping[str, Builtin], documents: Sequence[Form] = ()) -> None:
        """`documents` are searched only to explain why a name is unknown."""
        self.documents = documents
        self.python_functions = python_functions
        self.constructs: dict[Key, Construct] = {}  # in order of definition
        self.modules: dict[str, Module] = {}
        self.history: list[Construct] = []  # all that has been added, in order
        self.warn: Callable[[LoadError], object] = lambda warning: None  # of code that can run all the same
        self.explains = True  # unknown names, at the cost of a search through the whole program for each
        self.sequence_operators = False  # `$?x` in a call stands for its fields
        self.class_defaults = "convenience"
        self.called: set[str] = set()  # every built-in function that the program names
        self.redefined: set[Key] = set()
        self._names = {INITIAL_FACT.name}  # of all that has been added
        self.clear()

    def clear(self) -> None:
        self.constructs.clear()
        self.modules.clear()
        self.current_module = MAIN
        self.add(Module(MAIN, MAIN))

    def copy(self) -> Namespace:
        other = Namespace(self.python_functions)
        other.constructs, other.modules = dict(self.constructs), dict(self.modules)
        other.current_module, other.sequence_operators = self.current_module, self.sequence_operators
        other.class_defaults, other._names = self.class_defaults, set(self._names)
        return other

    @contextmanager
    def warning(self, warn: Callable[[LoadError], object] | None) -> Iterator[None]:
        """Meanwhile, the parser's warnings go to `warn`, or nowhere."""
        usual, self.warn = self.warn, warn or (lambda warning: None)
        try:
            yield
        finally:
            self.warn = usual

    def add(self, construct: Construct) -> None:
        key = construct.key
        if self.constructs.pop(key, None):  # a new version goes to the end
            self.redefined.add(key)
        self.constructs[key] = construct
        self._names.add(construct.name)
        self.history.append(construct)
        if isinstance(construct, Module):
            self.modules[construct.name] = construct

    def all(self, kind: type[C], module: str | None = None) -> list[C]:
        """The constructs that one module defines, or else all of them, module by module."""
        found = [each for each in self.constructs.values() if isinstance(each, kind)]
        return [
            each for name in self.modules if name == (module or name) for each in found if each.module == name
        ]

    def find(self, kind: type[C], name: str, module: str | None = None) -> C | None:
        """What `name` or `MODULE::name` means in a module, by default the current one."""
        if "::" in name:
            module, _, name = name.partition("::")
        elif name not in self._names:  # as for each call of a built-in function
            return None
        found: Any = self._find(kind.kind, name, module or self.current_module, None)
        if found is None and kind is Template and name == INITIAL_FACT.name:
            found = INITIAL_FACT
        return found  # type: ignore[no-any-return]

    def _find(self, kind: str, name: str, module: str, seen: set[str] | None) -> Construct | None:
        found = self.constructs.get((kind, module, name))
        if found is not None or module not in self.modules or (seen and module in seen):
            return found
        for port in self.modules[module].imports:
            source = self.modules[port.module or MAIN]
            if port.covers(kind, name) and True in [export.covers(kind, name) for export in source.exports]:
                seen = seen or set()
                seen.add(module)
                if found := self._find(kind, name, source.name, seen):
                    return found
        return None

    def visible(self, kind: type[C], module: str | None = None) -> list[C]:
        return [each for each in self.all(kind) if self.find(kind, each.name, module) is each]

    def users(self, construct: Construct) -> list[Construct]:
        """The other constructs that name it."""
        key = construct.key
        return [each for each in self.constructs.values() if key in each.uses and each.key != key]

    def hint(self, kind: type[Construct], name: str, others: Iterable[str] = (), pattern: str = "{}") -> str:
        """The end of a message about a name that the current module cannot see."""
        if not self.explains:
            return ""
        for each in self.all(kind):
            if each.name == name:
                return f"; module {each.module} defines it, but {self.current_module} does not import it"
        known = [*(each.name for each in self.visible(kind)), *others]
        return self.defined_later(kind, name) or suggestion(name, known, pattern)

    def defined_later(self, kind: type[Construct], name: str) -> str:
        """The end of a message about a name that is used too early, or else nothing."""
        if not self.explains:
            return ""
        taken = [each.position for each in self.history if each.name == name]
        for form in (form for document in self.documents for form in document if type(form) is Form):
            if form.head == kind.kind and name in names_defined(form) and form.position not in taken:
                return f"; its definition, at {form.position}, must come before its first use"
        return ""


def names_defined(construct: Form) -> list[str]:
    if construct.head == "defglobal":
        return [name.text for name, after in pairwise(construct) if type(name) is Name and after == "="]
    return [str(name).rpartition("::")[2] for name in construct[1:2]]
