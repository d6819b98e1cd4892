"""The record kept for each built-in function, and the decorator that makes one."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from inspect import CO_VARARGS
from typing import Any, NoReturn, TypeVar

from ...kernel.elements import FactAddress
from ...model.errors import EvaluationError
from ...model.values import FALSE, TRUE, InstanceName, String, WholeFloat, written

Function = TypeVar("Function", bound=Callable[..., Any])


@dataclass(frozen=True, slots=True)
class Kind:
    """The values that may stand somewhere, by their exact Python types. No types means any value."""

    description: str
    types: frozenset[type]

    def admits(self, value: object) -> bool:
        return not self.types or type(value) in self.types


def kind(description: str, *types: type) -> Kind:
    return Kind(description, frozenset(types))


ANY = kind("any value")
VOID = kind("no value", type(None))
INTEGER = kind("an integer", int)
FLOAT = kind("a float", float, WholeFloat)
NUMBER = kind("a number", int, float, WholeFloat)
SYMBOL = kind("a symbol", str)
STRING = kind("a string", String)
LEXEME = kind("a symbol or a string", str, String)
TEXT = kind("a symbol, a string or an instance name", str, String, InstanceName)
PRIMITIVE = kind("a number, a symbol or a string", *NUMBER.types, *TEXT.types)
MULTIFIELD = kind("a multifield", tuple)
FACT = kind("a fact address or index", FactAddress, int)
BOOLEAN = kind("TRUE or FALSE", bool)


@dataclass(frozen=True, slots=True, eq=False)
class Builtin:
    """A function whose arguments are all evaluated before it is called."""

    name: str
    aliases: tuple[str, ...]  # names from earlier versions of CLIPS
    function: Callable[..., Any]  # trusts the number and kinds of its arguments
    least: int
    most: int | None
    kinds: tuple[Kind, ...]  # one for each argument; the last stands for all that follow
    result: Kind
    pure: bool  # it has no effects, and depends on its arguments alone
    takes_engine: bool  # as a first argument, which the other fields do not count

    @property
    def is_predicate(self) -> bool:
        """It returns a Python bool in place of TRUE or FALSE."""
        return self.result is BOOLEAN

    def kind_of(self, index: int) -> Kind:
        kinds = self.kinds or (ANY,)
        return kinds[index] if index < len(kinds) else kinds[-1]

    def check_count(self, count: int) -> None:
        if self.least <= count and (self.most is None or count <= self.most):
            return
        bound = self.least if count < self.least else self.most
        relation = "exactly" if self.least == self.most else "at least" if count < self.least else "at most"
        noun = "argument" if bound == 1 else "arguments"
        raise EvaluationError(f"{self.name} takes {relation} {bound} {noun}, not {count}")

    def check(self, index: int, value: object) -> None:
        """Raise unless `value` may be the argument at `index`, counted from 0."""
        if not self.kind_of(index).admits(value):
            reject(self.name, index + 1, self.kind_of(index).description, value)

    def call(self, engine: Any, arguments: Sequence[object]) -> Any:
        """Call it with every check, for a CLIPS value."""
        self.check_count(len(arguments))
        for index, value in enumerate(arguments):
            self.check(index, value)
        result = self.function(engine, *arguments) if self.takes_engine else self.function(*arguments)
        return (TRUE if result else FALSE) if self.is_predicate else result


def reject(name: str, argument: int, expected: str, value: object) -> NoReturn:
    """Fail for a function's argument, counted from 1."""
    text = "a call that returns no value" if value is None else written(value)
    shown = text if len(text) <= 80 else text[:77] + "..."
    raise EvaluationError(f"{name} expects {expected} as argument {argument}, not {shown}")


BUILTINS: dict[str, Builtin] = {}


def builtin(
    names: str,
    *kinds: Kind,
    result: Kind = ANY,
    least: int | None = None,
    most: int | None = None,
    pure: bool = True,
) -> Callable[[Function], Function]:
    """Register a function under `names`: its own, then any old ones.

    Its signature says how many arguments it takes. A first parameter called `engine` receives the engine,
    and makes the function impure.
    """

    def register(function: Function) -> Function:
        code = function.__code__
        takes_engine = code.co_argcount > 0 and code.co_varnames[0] == "engine"
        named = code.co_argcount - takes_engine
        name, *aliases = names.split()
        record = Builtin(
            name=name,
            aliases=tuple(aliases),
            function=function,
            least=named - len(function.__defaults__ or ()) if least is None else least,
            most=most if code.co_flags & CO_VARARGS else named,
            kinds=kinds,
            result=result,
            pure=pure and not takes_engine,
            takes_engine=takes_engine,
        )
        BUILTINS.update(dict.fromkeys([name, *aliases], record))
        return function

    return register
