"""Turns CLIPS source into a KnowledgeEngine subclass."""

from __future__ import annotations

import inspect
import os
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache
from numbers import Integral
from typing import Any

from ..kernel.elements import FactAddress
from ..model.errors import DefruleError, EvaluationError
from ..model.rules import MAIN
from ..model.values import number
from ..python.engine import runtime_of
from ..python.language import Fact
from ..python.views import python_value
from ..values import from_python
from . import commands  # noqa: F401 (it registers functions)
from .brackets import read_program
from .engine import ClipsEngine
from .functions import BUILTINS, Builtin
from .functions.multifields import create
from .functions.registry import ANY
from .functions.state import warn
from .parser.expressions import SYNTAX
from .parser.object_names import OBJECT_FUNCTIONS
from .program import LoadErrors, check, read_file
from .reader import Form

Functions = Mapping[str, Callable[..., Any]] | Iterable[Callable[..., Any]]


def load(
    *paths: str | os.PathLike[str], functions: Functions = (), keep_going: bool = False
) -> type[ClipsEngine]:
    """An engine class for CLIPS files, taken in order. Nothing in them runs until it is asked to.

    The rules can call `functions`: by the mapping's names, or by their own with `-` for `_`.
    With `keep_going`, what has an error is left out, with a warning.
    """
    return _engine_class([read_file(path, skim=True) for path in paths], functions, keep_going)


def loads(
    text: str, functions: Functions = (), name: str = "<string>", keep_going: bool = False
) -> type[ClipsEngine]:
    """As `load`, for the text of a program. Errors give `name` as its file."""
    document = read_program(text.removeprefix("\ufeff").replace("\r\n", "\n"), name, skim=True)
    return _engine_class([document], functions, keep_going)


def load_for_prompt(*paths: str) -> tuple[type[ClipsEngine], list[Form]]:
    """A class of empty engines, and the files' sound constructs and commands, to be given one at a time."""
    program = load(*paths, keep_going=True).program
    empty = replace(program, constructs=[], module=MAIN, batch=[], first_drive=None)
    return type("ClipsProgram", (ClipsEngine,), {"program": empty}), program.steps


def _engine_class(documents: Sequence[Form], functions: Functions, keep_going: bool) -> type[ClipsEngine]:
    if not isinstance(functions, Mapping):
        functions = {function.__name__.replace("_", "-"): function for function in functions}
    program = check(documents, {name: _as_builtin(name, function) for name, function in functions.items()})
    for warning in [*program.warnings, *program.omissions * keep_going]:
        warn(str(warning))
    if program.omissions and not keep_going:
        raise LoadErrors([omission.error for omission in program.omissions if not omission.follows])
    texts = tuple([(each.document.text, each.document.file) for each in documents])
    members = {"program": program, "drives_itself": program.first_drive is not None}
    engine_class: type[ClipsEngine] = type("ClipsProgram", (ClipsEngine,), members)
    engine_class._source = Source(texts, tuple(functions.items()), keep_going, engine_class)
    return engine_class


@dataclass(frozen=True)
class Source:
    """Stands for a loaded class, which has no name to be pickled by. Pickles name it and `blank_engine`."""

    texts: tuple[tuple[str, str], ...]  # each with its file's name
    functions: tuple[tuple[str, Callable[..., Any]], ...]
    keep_going: bool
    engine_class: type[ClipsEngine] | None = field(default=None, compare=False)

    def __reduce__(self) -> tuple[Any, ...]:
        return Source, (self.texts, self.functions, self.keep_going)

    def __deepcopy__(self, memo: object) -> Source:
        return self


def blank_engine(source: Source) -> ClipsEngine:
    is_plain = all(inspect.isfunction(function) for _, function in source.functions)
    return object.__new__(source.engine_class or (_reloaded if is_plain else _reloaded.__wrapped__)(source))


@lru_cache(16)
def _reloaded(source: Source) -> type[ClipsEngine]:
    documents = [read_program(text, file, skim=True) for text, file in source.texts]
    return _engine_class(documents, dict(source.functions), source.keep_going)


def _as_builtin(name: str, function: Callable[..., Any]) -> Builtin:
    if name in SYNTAX or (name in BUILTINS and BUILTINS[name].name == name and name not in OBJECT_FUNCTIONS):
        raise DefruleError(f"{name} is built into CLIPS; give the Python function another name")

    def call(engine: ClipsEngine, *arguments: object) -> object:
        values = [python_value(runtime_of(engine), argument) for argument in arguments]
        return _clips_value(engine, function(*values))

    return Builtin(name, (), call, *_argument_counts(function), (), ANY, pure=False, takes_engine=True)


def _argument_counts(function: Callable[..., Any]) -> tuple[int, int | None]:
    try:
        parameters = inspect.signature(function).parameters.values()
    except ValueError:  # some functions written in C do not say
        return 0, None
    positional = [each for each in parameters if each.kind <= each.POSITIONAL_OR_KEYWORD]
    takes_more = any(each.kind is each.VAR_POSITIONAL for each in parameters)
    return sum(each.default is each.empty for each in positional), None if takes_more else len(positional)


def _clips_value(engine: ClipsEngine, result: object) -> object:
    """Multifields do not nest, so neither may lists."""
    if isinstance(result, list | tuple):
        return create(*(_clips_value(engine, item) for item in result))
    if isinstance(result, Fact) and (element := engine.memory.elements.get(result.__factid__)):
        return FactAddress(element)
    if isinstance(result, Integral) and not isinstance(result, bool):
        return number(int(result))
    if not isinstance(result, Hashable):
        raise EvaluationError(
            f"a Python function returned a {type(result).__name__}, which facts cannot hold"
        )
    return from_python(result)
