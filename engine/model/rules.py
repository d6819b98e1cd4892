"""The rule model: what every front end produces, and all that the network knows about a rule."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Protocol

from .errors import Position

if TYPE_CHECKING:
    from ..source import Source

MAIN = "MAIN"
UNBOUND = object()  # stands for a variable that this alternative of the rule does not bind


class Code(Protocol):
    """A piece of a rule that its front end compiles. `engine` is the one that it will run in."""

    @property
    def variables(self) -> tuple[str, ...]:
        """The rule's variables that it reads, each once, in order of first use."""

    @property
    def position(self) -> Position | None: ...


class Predicate(Code, Protocol):
    """A test in a rule's conditions. `str()` gives it as written."""

    @property
    def shape(self) -> Hashable:
        """Equal for predicates that differ only in their variables' names: they can share a node."""

    @property
    def specificity(self) -> int: ...

    def is_pure(self, engine: Any) -> bool:
        """True if it has no effects and depends on its variables alone, so it may be run late, or never."""

    def emit(self, source: Source, engine: Any, arguments: Sequence[str]) -> str:
        """A Python expression that is truthy when the test holds. `arguments` name `variables`' values."""

    def explain(self, engine: Any, error: Exception, values: Sequence[Any]) -> Exception:
        """A better account of `error`, if this is the test that raised it on these values; else `error`."""


class Action(Code, Protocol):
    """A rule's right-hand side."""

    @property
    def returns(self) -> bool:
        """Whether what it writes may `return`, which it does without a value."""

    def emit(self, source: Source, engine: Any, arguments: Sequence[str]) -> None:
        """Write it as statements."""


@dataclass(frozen=True, slots=True)
class Literal:
    value: Any


@dataclass(frozen=True, slots=True)
class Variable:
    """Binds the field where the name is new, and compares with it where it is not."""

    name: str


@dataclass(frozen=True, slots=True)
class Satisfies:
    """`:(...)`, `=(...)` or `P(...)`. The predicate may read the field itself as the variable `THIS`."""

    predicate: Predicate


@dataclass(frozen=True, slots=True)
class Negated:
    constraint: Constraint


@dataclass(frozen=True, slots=True)
class AllOf:
    constraints: tuple[Constraint, ...]


@dataclass(frozen=True, slots=True)
class AnyOf:
    constraints: tuple[Constraint, ...]


Constraint = Literal | Variable | Satisfies | Negated | AllOf | AnyOf
THIS = "<this field>"


@dataclass(frozen=True, slots=True)
class Term:
    """One field of a pattern, or with `multi` a run of them. `?x&a|b` is `(Variable, AnyOf)`; `?` is `()`."""

    constraints: tuple[Constraint, ...] = ()
    multi: bool = False


@dataclass(frozen=True, slots=True)
class Slot:
    """What a pattern asks of one slot. An ordered fact is one multislot whose name is None."""

    name: str | None
    terms: tuple[Term, ...]


@dataclass(frozen=True, slots=True)
class Pattern:
    relation: Hashable  # a Fact class, or a CLIPS template; `engine.relation` looks it up
    slots: tuple[Slot, ...] = ()  # in written order
    address: str | None = None  # the variable bound to the fact itself
    position: Position | None = field(default=None, compare=False)


@dataclass(frozen=True, slots=True)
class Test:
    __test__ = False  # not for pytest

    predicate: Predicate


@dataclass(frozen=True, slots=True)
class Group:
    conditions: tuple[Condition, ...]


class And(Group):
    __slots__ = ()


class Or(Group):
    __slots__ = ()


class Not(Group):
    """No match for all of the conditions together."""

    __slots__ = ()


class Exists(Group):
    __slots__ = ()


class Forall(Group):
    """Every match of the first condition extends to the rest."""

    __slots__ = ()


class Logical(Group):
    """Leading conditions whose match supports the facts that the rule asserts."""

    __slots__ = ()


Condition = Pattern | Test | Group


@dataclass(frozen=True, slots=True, eq=False)
class RuleDef:
    name: str
    conditions: tuple[Condition, ...]
    action: Action
    salience: int = 0
    module: str = MAIN
    auto_focus: bool = False
    position: Position | None = None
    text: str = ""  # the whole rule as written, where the front end has it

    @property
    def __name__(self) -> str:
        """Experta's programs ask an activation's rule for this."""
        return self.name
