"""The rule model: what every front end produces, and all that the network knows about a rule."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from operator import attrgetter
from typing import Any, Protocol

from .data import by_fields
from .errors import Position

MAIN = "MAIN"
OBJECT = "object"  # the relation of every object pattern
UNBOUND = object()  # stands in a variable that has no value


class Code(Protocol):
    """A piece of a rule, which its front end turns into a tree for the kernel.

    `runtime` gives it numbers for what it names. The tree keeps nothing else of it, so engines can share it.
    """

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

    def test_tree(self, runtime: Any, readers: Mapping[str, Any]) -> Any:
        """`readers` has a tree for each of its variables that is bound here."""


class Action(Code, Protocol):
    """A rule's right-hand side."""

    def action_tree(self, runtime: Any, names: Sequence[str], readers: Mapping[str, Any]) -> tuple[Any, int]:
        """With how many slots it needs. Variables in `names` fill the first; the rest have `readers`."""


class Part:
    """Of a rule's conditions."""

    __reduce__ = by_fields


@dataclass(frozen=True)
class Literal(Part):
    value: Any


@dataclass(frozen=True)
class Variable(Part):
    """Binds the field where the name is new, and compares with it where it is not."""

    name: str


@dataclass(frozen=True)
class Satisfies(Part):
    """`:(...)`, `=(...)` or `P(...)`. The predicate may read the field itself as the variable `THIS`."""

    predicate: Predicate


@dataclass(frozen=True)
class Negated(Part):
    constraint: Constraint


@dataclass(frozen=True)
class AllOf(Part):
    constraints: tuple[Constraint, ...]


@dataclass(frozen=True)
class AnyOf(Part):
    constraints: tuple[Constraint, ...]


Constraint = Literal | Variable | Satisfies | Negated | AllOf | AnyOf
THIS = "<this field>"


@dataclass(frozen=True)
class Term(Part):
    """One field of a pattern, or with `multi` a run of them. `?x&a|b` is `(Variable, AnyOf)`; `?` is `()`."""

    constraints: tuple[Constraint, ...] = ()
    multi: bool = False


@dataclass(frozen=True)
class Slot(Part):
    """What a pattern asks of one slot. An ordered fact is one multislot whose name is None."""

    name: str | None
    terms: tuple[Term, ...]
    is_sequence: bool = False  # the terms cover a tuple in an instance or a Fact, or all a Fact's positions


@dataclass(frozen=True)
class Pattern(Part):
    relation: Hashable  # a Fact class, or a CLIPS template; `engine.relation` looks it up
    slots: tuple[Slot, ...] = ()  # in written order
    address: str | None = None  # the variable bound to the fact itself
    position: Position | None = field(default=None, compare=False, hash=False)
    classes: frozenset[Hashable] = frozenset()  # of an object pattern: those whose instances it can match


@dataclass(frozen=True)
class Test(Part):
    __test__ = False  # not for pytest

    predicate: Predicate


@dataclass(frozen=True)
class Group(Part):
    conditions: tuple[Condition, ...]


class And(Group):
    """A match for each of the conditions."""


class Or(Group):
    """A match for any of them."""


class Not(Group):
    """No match for all of the conditions together."""


class Exists(Group):
    """One match or more for all of the conditions together."""


class Forall(Group):
    """Every match of the first condition extends to the rest."""


class Logical(Group):
    """Leading conditions whose match supports the facts that the rule asserts."""


@dataclass(frozen=True)
class Accumulate(Group):
    """Binds `result` to one value, made from all the matches of its conditions."""

    name: str
    result: str
    accumulator: tuple[Any, ...]  # a class of the kernel's, and the arguments to make one
    operand: Predicate | None  # its tree gives each match's value, where a test's would give a truth
    needs_match: bool  # it has no value for none


Condition = Pattern | Test | Group


@dataclass(frozen=True, eq=False)
class RuleDef:
    name: str
    conditions: tuple[Condition, ...]
    action: Action
    salience: int = 0
    module: str = MAIN
    auto_focus: bool = False
    position: Position | None = None
    text: str = ""  # the whole rule as written, where the front end has it
    salience_tree: Callable[[Any], Any] | None = None  # where it is no constant: given a runtime, its tree
    source: Any = None  # what a front end made it from, if it needs that again

    __reduce__ = by_fields

    def __deepcopy__(self, memo: object) -> RuleDef:
        return self

    __name__ = property(attrgetter("name"))  # Experta's programs ask an activation's rule for this
