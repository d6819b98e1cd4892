"""Python functions as a rule's predicates and actions."""

from __future__ import annotations

import ast
import inspect
import linecache
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from types import CellType, CodeType, FunctionType
from typing import Any, ClassVar, TypeGuard

from ..kernel import calls
from ..kernel.control import Local
from ..kernel.trees import Constant, Tree
from ..model.errors import DefruleError, Position
from ..model.rules import THIS
from .views import python_value

_Parameter = inspect.Parameter


def position_of(function: Any) -> Position | None:
    code = getattr(inspect.unwrap(function), "__code__", None)
    if code is None:
        return None
    line = code.co_firstlineno
    return Position(code.co_filename, line, 0, linecache.getline(code.co_filename, line))


def _is_plain(function: Any) -> TypeGuard[FunctionType]:
    return isinstance(function, FunctionType) and not hasattr(function, "__wrapped__")


def parameters_of(function: Any) -> tuple[_Parameter, ...]:
    """A loop that makes rules gives thousands of functions the same code."""
    if type(function) is FunctionType and not (
        vars(function) or function.__defaults__ or function.__kwdefaults__
    ):
        return _parameters_in(function.__code__)
    return tuple(inspect.signature(function).parameters.values())


@lru_cache(256)
def _parameters_in(code: CodeType) -> tuple[_Parameter, ...]:
    function = FunctionType(code, {}, closure=tuple([CellType() for _ in code.co_freevars]))
    return tuple(inspect.signature(function).parameters.values())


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
    call: ClassVar[type[calls.Call]] = calls.Predicate

    @property
    def position(self) -> Position | None:
        return position_of(self.function)

    @property
    def shape(self) -> Any:
        """Two functions are one test if they have the same code and constants, and the very same state."""
        function = self.function
        if not _is_plain(function):
            return id(function), self.variables
        code, kinds = function.__code__, [parameter.kind for parameter in self.parameters]
        defaults = (*(function.__defaults__ or ()), *(function.__kwdefaults__ or {}).values())
        state = tuple(map(id, (function.__globals__, *(function.__closure__ or ()), *defaults)))
        names = self.variables if _Parameter.VAR_KEYWORD in kinds else ()
        return (
            code.co_code,
            code.co_names,
            repr(code.co_consts),
            code.co_exceptiontable,
            state,
            *kinds,
            *names,
        )

    def test_tree(self, runtime: Any, readers: Mapping[str, Tree]) -> Tree:
        values = self._converted(readers)
        if THIS in values:
            return calls.Predicate(self.function, [values[THIS]])
        for parameter in self.parameters:
            if parameter.default is parameter.empty and parameter.kind is parameter.POSITIONAL_OR_KEYWORD:
                values.setdefault(parameter.name, Constant(None))  # as Experta does
        return self._call(self.call, [], values)

    def _converted(self, values: Mapping[str, Tree]) -> dict[str, Tree]:
        return {
            name: calls.Call(_from_clips, [calls.TheEngine(), tree]) if name in self.from_clips else tree
            for name, tree in values.items()
        }

    def _call(self, kind: type[calls.Call], by_position: list[Tree], values: dict[str, Tree]) -> Tree:
        for parameter in self.parameters if _is_plain(self.function) else ():
            if parameter.name not in values or parameter.kind > parameter.POSITIONAL_OR_KEYWORD:
                break
            by_position.append(values.pop(parameter.name))
        return kind(self.function, [*by_position, *values.values()], None, values)

    def __str__(self) -> str:
        name = getattr(self.function, "__name__", type(self.function).__name__)
        return f"{name}({', '.join(variable for variable in self.variables if variable != THIS)})"


def only_value(**variables: Any) -> Any:
    (value,) = variables.values()
    return value


class PythonOperand(PythonCode):
    """Gives an accumulator the value of each match."""

    __slots__ = ()
    call = calls.Call

    def test_tree(self, runtime: Any, readers: Mapping[str, Tree]) -> Tree:
        if self.function is only_value:
            return self._converted(readers)[self.variables[0]]
        return PythonCode.test_tree(self, runtime, readers)

    def __str__(self) -> str:
        return f"?{self.variables[0]}" if self.function is only_value else f"({PythonCode.__str__(self)})"


class PythonAction(PythonCode):
    __slots__ = ()

    def action_tree(
        self, runtime: Any, names: Sequence[str], readers: Mapping[str, Tree]
    ) -> tuple[Tree, int]:
        trees = {**readers, **{name: Local(slot, object) for slot, name in enumerate(names)}}
        values = self._converted({name: trees[name] for name in self.variables if name in trees})
        tree = self._call(calls.Method, [calls.TheEngine()], values)
        if why_never_run(inspect.unwrap(self.function)):  # unless its decorator sees to that
            tree = calls.Call(_check_has_run, [tree])
        return tree, len(names)


def why_never_run(function: Any) -> str | None:
    if inspect.iscoroutinefunction(function) or inspect.isasyncgenfunction(function):
        return "is async, and nothing would await it"
    if inspect.isgeneratorfunction(function):
        return "yields, and so would never run: declare facts with self.declare"
    return None


def _check_has_run(result: Any) -> None:
    if inspect.isgenerator(result) or inspect.iscoroutine(result) or inspect.isasyncgen(result):
        raise DefruleError("its action is async or yields, and its decorator did not run it")


def _from_clips(engine: Any, value: object) -> Any:
    return python_value(engine._runtime, value)
