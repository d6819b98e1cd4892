"""What a CLIPS program defines, as plain data that any number of engines can share."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import ClassVar, NamedTuple

from ..model.errors import EvaluationError, Position
from ..model.expressions import Assert, Constant, Node
from ..model.rules import RuleDef
from .constraints import Constraints
from .domains import Domain, of_slot
from .kinds import CONSTANT_TYPES

Key = tuple[str, str, str]  # kind, module, name


@dataclass(frozen=True, slots=True, eq=False)
class Construct:
    kind: ClassVar[str]

    name: str
    module: str
    text: str = field(default="", kw_only=True, repr=False)  # as written
    position: Position | None = field(default=None, kw_only=True, repr=False)
    uses: tuple[Key, ...] = field(default=(), kw_only=True, repr=False)  # the constructs that it names

    @property
    def key(self) -> Key:
        return (self.kind, self.module, self.name)


@dataclass(frozen=True, slots=True)
class Port:
    """One `import` or `export`. None stands for `?ALL`; an export has no module."""

    module: str | None
    kind: str | None
    names: tuple[str, ...] | None

    def covers(self, kind: str, name: str) -> bool:
        return self.kind in (None, kind) and (self.names is None or name in self.names)


@dataclass(frozen=True, slots=True, eq=False)
class Module(Construct):
    """Its `module` is its own name."""

    kind = "defmodule"

    imports: tuple[Port, ...] = ()
    exports: tuple[Port, ...] = ()


@dataclass(frozen=True, eq=False)
class SlotDef:
    name: str
    multi: bool
    constraints: Constraints
    default: tuple[Node, ...] | None  # None for ?NONE: the slot must be given
    dynamic: bool = False  # the default is evaluated for each fact

    @cached_property
    def constant_default(self) -> tuple[object, ...] | None:
        """The default's fields, if it takes no engine to work them out."""
        values = tuple(node.value for node in self.default or () if type(node) is Constant)
        return values if self.default is not None and len(values) == len(self.default) else None

    @cached_property
    def domain(self) -> Domain:
        return of_slot(self.constraints)

    def fault(self, fields: Sequence[object]) -> str | None:
        """Why the slot may not hold these fields."""
        if not self.multi and len(fields) != 1:
            return f"holds exactly one value, not {len(fields)}"
        if not self.constraints.attributes:
            return None
        fault = self.constraints.count_fault(len(fields))
        for value in fields:
            fault = fault or self.constraints.fault(value)
        return fault


@dataclass(frozen=True, eq=False)
class Template(Construct):
    """A deftemplate, or with no `slots` the one that an ordered fact implies."""

    kind = "deftemplate"

    slots: tuple[SlotDef, ...] | None = None

    @cached_property
    def key(self) -> Key:
        return (self.kind, self.module, self.name)

    @cached_property
    def slots_by_name(self) -> dict[str, SlotDef]:
        return {slot.name: slot for slot in self.slots or ()}

    @cached_property
    def constant_defaults(self) -> dict[str, object]:
        """By slot, those that are sound and take no engine to work out."""
        return {
            slot.name: fields if slot.multi else fields[0]
            for slot in self.slots or ()
            if (fields := slot.constant_default) is not None
            and CONSTANT_TYPES.issuperset(map(type, fields))
            and not slot.fault(fields)
        }


class ConstantFact(NamedTuple):
    template: Template
    values: tuple[object, ...]


@dataclass(frozen=True, slots=True, eq=False)
class Deffacts(Construct):
    kind = "deffacts"

    facts: tuple[ConstantFact | Assert, ...]


@dataclass(frozen=True, slots=True, eq=False)
class Defglobal(Construct):
    """One variable of a `defglobal`."""

    kind = "defglobal"

    value: Node


@dataclass(frozen=True, slots=True, eq=False)
class Deffunction(Construct):
    kind = "deffunction"

    parameters: tuple[str, ...]
    rest: str | None  # the `$?` parameter
    body: Node

    def check_count(self, count: int) -> None:
        needed = len(self.parameters)
        if count < needed or (count > needed and not self.rest):
            amount = f"{'at least' if self.rest else 'exactly'} {needed} argument{'' if needed == 1 else 's'}"
            raise EvaluationError(f"{self.name} takes {amount}, not {count}")


@dataclass(frozen=True, slots=True, eq=False)
class Defgeneric(Construct):
    """Its methods are constructs of their own: see `generics`."""

    kind = "defgeneric"

    def check_count(self, count: int) -> None:
        """Only a call can tell, since methods may be added."""


@dataclass(frozen=True, slots=True, eq=False)
class Defrule(Construct):
    kind = "defrule"

    rule: RuleDef
    salience: Node | None  # where it is not a constant: evaluated when an engine takes the rule
