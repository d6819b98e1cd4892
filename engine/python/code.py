"""Python functions as a rule's predicates and actions."""

from __future__ import annotations

import ast
import builtins
import dis
import inspect
import linecache
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from functools import cache
from types import BuiltinFunctionType, CodeType, FunctionType
from typing import Any

from ..model.errors import Position
from ..model.rules import THIS, UNBOUND
from ..source import Source
from .views import python_value

_Parameter = inspect.Parameter
_IMMUTABLE = (int, float, str, bytes, bool, type(None), range)
_PURE_BUILTINS = {abs, all, any, bool, divmod, float, int, isinstance, len, max, min, round, str, sum, tuple}
_HARMLESS_OPERATIONS = (
    *("BINARY_", "BUILD_", "CALL", "COMPARE_OP", "CONTAINS_OP", "COPY", "IS_OP", "JUMP", "KW_NAMES", "NOP"),
    *("LOAD_CONST", "LOAD_FAST", "LOAD_SMALL_INT", "NOT_TAKEN", "POP_", "PRECALL", "PUSH_NULL", "RESUME"),
    *("RETURN_", "SWAP", "TO_BOOL", "UNARY_"),
)


def position_of(function: Any) -> Position | None:
    code = getattr(inspect.unwrap(function), "__code__", None)
    if code is None:
        return None
    line = code.co_firstlineno
    return Position(code.co_filename, line, 0, linecache.getline(code.co_filename, line))


def rule_decorator(method: ast.FunctionDef) -> ast.Call | None:
    calls = (each for each in method.decorator_list if isinstance(each, ast.Call))
    return next((call for call in calls if ast.unparse(call.func).endswith("Rule")), None)


@dataclass(frozen=True, slots=True, eq=False)
class PythonCode:
    """Calls `function` with the variables that it names. It is a Predicate; `PythonAction` is an Action."""

    function: Callable[..., Any]
    variables: tuple[str, ...]
    parameters: tuple[_Parameter, ...] = ()
    from_clips: Collection[str] = ()  # these variables hold CLIPS values
    specificity = 1

    @property
    def position(self) -> Position | None:
        return position_of(self.function)

    @property
    def shape(self) -> Any:
        """Two lambdas that compute the same from their arguments alone are one test, as in CLIPS."""
        function = self.function
        if isinstance(function, FunctionType) and _is_pure(function) and not _defaults(function):
            code = function.__code__
            constants = tuple((type(value), value) for value in (*code.co_consts, *_outer_values(function)))
            return (code.co_code, constants)
        return id(function)

    def is_pure(self, engine: Any) -> bool:
        return _is_pure(self.function)

    def explain(self, engine: Any, error: Exception, values: Sequence[Any]) -> Exception:
        return error

    def emit(self, source: Source, engine: Any, arguments: Sequence[str]) -> Any:
        return f"{source.ref(self.function)}({', '.join(self._arguments(source, engine, arguments, True))})"

    def _arguments(self, source: Source, engine: Any, names: Sequence[str], is_test: bool) -> list[str]:
        values = {}
        for variable, name in zip(self.variables, names, strict=True):
            if name != source.ref(UNBOUND):
                convert = f"{source.ref(python_value)}({source.ref(engine._runtime)}, {name})"
                values[variable] = convert if variable in self.from_clips else name
        if THIS in values:
            return [values[THIS]]
        for parameter in self.parameters:
            if (
                is_test
                and parameter.default is parameter.empty
                and parameter.kind is parameter.POSITIONAL_OR_KEYWORD
            ):
                values.setdefault(parameter.name, "None")  # as Experta does
        by_position = []
        plain = isinstance(self.function, FunctionType) and not hasattr(self.function, "__wrapped__")
        for parameter in self.parameters if plain else ():
            if parameter.name not in values or parameter.kind > parameter.POSITIONAL_OR_KEYWORD:
                break
            by_position.append(values.pop(parameter.name))
        by_name = ", ".join(f"{source.ref(variable)}: {value}" for variable, value in values.items())
        return [*by_position, f"**{{{by_name}}}"] if by_name else by_position

    def __str__(self) -> str:
        name = getattr(self.function, "__name__", type(self.function).__name__)
        return f"{name}({', '.join(variable for variable in self.variables if variable != THIS)})"


class PythonAction(PythonCode):
    __slots__ = ()
    returns = False

    def emit(self, source: Source, engine: Any, arguments: Sequence[str]) -> None:
        values = [source.ref(engine), *self._arguments(source, engine, arguments, False)]
        source.line(f"{source.ref(self.function)}({', '.join(values)})")


def _is_pure(function: Any, depth: int = 0) -> bool:
    """Whether it certainly just computes on its arguments and on constants. If in doubt, it does not."""
    if not isinstance(function, FunctionType):
        return _is_constant(function)
    outer = _outer_values(function)
    return depth < 4 and _reads(function.__code__) is not None and all(_is_pure(v, depth + 1) for v in outer)


def _is_constant(value: Any) -> bool:
    if type(value) in (tuple, frozenset):
        return all(map(_is_constant, value))
    if isinstance(value, BuiltinFunctionType | type):
        return value in _PURE_BUILTINS or value.__module__ in ("_operator", "math")
    return type(value) in _IMMUTABLE


def _outer_values(function: FunctionType) -> list[Any]:
    """What it reads beyond its arguments. A global, which anyone can rebind, counts as a mutable value."""
    names = _reads(function.__code__) or ()
    known = vars(builtins)
    named: list[Any] = [[] if name in function.__globals__ else known.get(name, []) for name in names]
    try:
        cells = [cell.cell_contents for cell in function.__closure__ or ()]
    except ValueError:  # not yet bound
        cells = [[]]
    return [*named, *cells, *_defaults(function)]


def _defaults(function: FunctionType) -> list[Any]:
    return [*(function.__defaults__ or ()), *(function.__kwdefaults__ or {}).values()]


@cache
def _reads(code: CodeType) -> tuple[str, ...] | None:
    """The global names that `code` loads, or None if it does anything but compute."""
    names = []
    for instruction in dis.get_instructions(code):
        if instruction.opname == "LOAD_GLOBAL":
            names.append(instruction.argval)
        elif not instruction.opname.startswith((*_HARMLESS_OPERATIONS, "LOAD_DEREF")):
            return None
    return tuple(names)
