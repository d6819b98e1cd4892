"""Splits a pattern into the steps that test its fact alone and the checks that its join makes."""

from __future__ import annotations

from collections.abc import Hashable
from dataclasses import dataclass, field
from typing import Any

from ..model.errors import LoadError
from ..model.rules import (
    THIS,
    AllOf,
    Constraint,
    Literal,
    Negated,
    Pattern,
    Predicate,
    Satisfies,
    Slot,
    Term,
    Variable,
)
from .checks import END, START, Check, Equals, Holds, Inverse, Length, Place, Same, Several, Spread

MAX_SPLITS = 100

Scope = dict[str, Place]  # each variable's most recent occurrence


@dataclass(frozen=True)
class Split:
    """A `$?` that shares its slot with another, so that each of its widths must be tried."""

    place: Place
    singles_after: int


@dataclass(unsafe_hash=True)
class StepPlan:
    """One step of a relation's tree. Sibling steps merge where these are equal."""

    slot: str | Spread | None = None
    position: int = -1
    checks: tuple[Check, ...] = ()
    split: Split | None = None
    label: Hashable = ()
    lookup: Place | None = None  # the step's children are filed under this field's value
    ends_slot: bool = False
    literal: Any = field(default=None, compare=False, hash=False)  # the value that its pattern looks up


class PatternPlan:
    """Reads the pattern for the `fact` at some level of its rule, adding its variables to `scope`."""

    def __init__(self, pattern: Pattern, fact: Place, scope: Scope) -> None:
        self.pattern, self.fact, self.relation, self.scope = pattern, fact, fact.relation, scope
        self.steps: list[StepPlan] = []
        self.key: tuple[Place, ...] = ()  # earlier places
        self.key_fields: tuple[Place, ...] = ()  # its own fields that must equal them
        self.checks: tuple[Check, ...] = ()
        self.last_splits: tuple[Split, ...] = ()  # these must take all that is left of their slots
        self.optional: tuple[Place, ...] = ()  # the slots that it names, and a Python Fact may lack
        self.specificity = 1
        self._splits = 0
        self._has_instances = self.relation.has_instances
        self._read()

    @property
    def columns(self) -> frozenset[str | Spread | None]:
        """Of an object pattern: it is matched again when one of these changes."""
        return frozenset([_key(slot) for slot in self.pattern.slots]) - {"is-a", "name"}

    def _read(self) -> None:
        if self.pattern.address is not None:
            self.scope[self.pattern.address] = self.fact
        for slot in self.pattern.slots:
            whole = self.fact.field(_key(slot), None, None)
            if whole.is_optional:
                self.optional += (whole,)
            if slot.name is None or slot.is_sequence or slot.name in self.relation.multislots:
                self._read_multislot(slot, whole)
            else:
                self._read_term(slot.terms[0], whole, StepPlan(slot.name))
        if not self.steps:
            self.steps.append(StepPlan())
        if not self._has_instances:  # there, the key tells alpha memories apart
            last = self.steps[-1]
            last.label = self.key_fields
            if self.optional and self.relation.is_untyped:
                last.label = (self.key_fields, self.needs(True))

    def needs(self, as_own: bool) -> frozenset[Place]:
        return frozenset([place.own if as_own else place for place in self.optional])

    def _read_multislot(self, slot: Slot, whole: Place) -> None:
        multis = 0
        for term in slot.terms:
            multis += term.multi
        singles, later_multis = len(slot.terms) - multis, multis
        name, is_prefix = whole.slot, self.relation.keyed and not slot.is_sequence
        least = len(slot.terms) if is_prefix else singles
        length = (Length(whole.own, least, not multis),) if least or not multis else ()
        if not slot.terms:
            self.steps.append(StepPlan(name, -1, length))
            return
        first_step, at = len(self.steps), (START, 0)
        for position, term in enumerate(slot.terms):
            step = StepPlan(name, position, () if position else length)
            singles -= not term.multi
            later_multis -= term.multi
            start = at
            if is_prefix or not term.multi:
                at = (start[0], start[1] + 1)
                place = whole.field(name, start, None)
            elif multis == 1:
                at = (END, -singles)
                place = whole.field(name, start, at)
            else:
                at = (self._next_split(), 0)
                place = whole.field(name, start, at)
                step.split = Split(place.own, singles)
                self.last_splits += () if later_multis else (step.split,)
            if self._has_instances:
                step.label = (singles, step.split is None)
            self._read_term(term, place, step)
        if len(self.steps) > first_step:
            step = self.steps[-1]
            step.ends_slot = not self._has_instances or step.split is not None

    def _next_split(self) -> int:
        self._splits += 1
        if self._splits > MAX_SPLITS:
            message = f"a pattern can have at most {MAX_SPLITS} `$?` that share their slots"
            raise LoadError(message, self.pattern.position)
        return self._splits

    def _read_term(self, term: Term, place: Place, step: StepPlan) -> None:
        constraints = term.constraints
        own: list[Check] = []
        if constraints and type(constraints[0]) is Variable:
            self._read_variable(constraints[0], place, own)
            constraints = constraints[1:]
        self._read_constraints(constraints, place, own)
        if len(constraints) == len(own) == 1 and type(own[0]) is Equals:
            step.lookup, step.literal = place.own, own[0].value
        elif own:
            step.checks += tuple(own)
        elif not step.checks and step.split is None:
            return
        self.steps.append(step)

    def _read_variable(self, variable: Variable, place: Place, own: list[Check]) -> None:
        earlier = self.scope.get(variable.name)
        self.scope[variable.name] = place
        if earlier is None:
            return
        self.specificity += 1
        if earlier.level == place.level:
            own.append(Same(place.own, earlier.own))
        else:
            self.key += (earlier,)
            self.key_fields += (place.own,)
            self.checks += (Same(place, earlier),)

    def _read_constraints(self, constraints: tuple[Constraint, ...], place: Place, own: list[Check]) -> None:
        for constraint in constraints:
            if type(constraint) is AllOf:
                self._read_constraints(constraint.constraints, place, own)
            elif type(constraint) is Variable and constraint.name not in self.scope:
                self.scope[constraint.name] = place  # Experta lets a field have two names
            elif self._survey(constraint):
                own.append(self._check(constraint, place, True))
            else:
                self.checks += (self._check(constraint, place, False),)

    def _survey(self, constraint: Any) -> bool:
        """Counts its specificity. Returns whether it reads no other pattern's variables."""
        if type(constraint) is Literal:
            self.specificity += 1
            return True
        if type(constraint) is Negated:
            return self._survey(constraint.constraint)
        if type(constraint) is Satisfies:
            self.specificity += constraint.predicate.specificity
            return self._are_own(constraint.predicate.variables)
        if type(constraint) is Variable:
            self.specificity += 1
            return self._are_own((constraint.name,))
        is_own = True
        for part in constraint.constraints:
            is_own &= self._survey(part)
        return is_own

    def _are_own(self, names: tuple[str, ...]) -> bool:
        for name in names:
            place = self.scope.get(name, self.fact)
            if place.level != self.fact.level:
                return False
        return True

    def _check(self, constraint: Any, place: Place, as_own: bool) -> Check:
        if type(constraint) is Literal:
            return Equals(place.own if as_own else place, constraint.value)
        if type(constraint) is Satisfies:
            return holds(constraint.predicate, self.scope, place, as_own)
        if type(constraint) is Negated:
            return Inverse(self._check(constraint.constraint, place, as_own))
        if type(constraint) is not Variable:
            checks = [self._check(part, place, as_own) for part in constraint.constraints]
            return Several(tuple(checks), type(constraint) is AllOf)
        other = self.scope.get(constraint.name)
        if other is None:
            message = f"variable {constraint.name} is compared before it is bound"
            raise LoadError(message, self.pattern.position)
        return Same(place.own, other.own) if as_own else Same(place, other)


def holds(predicate: Predicate, scope: Scope, this: Place | None, as_own: bool) -> Holds:
    bound = []
    for name in predicate.variables:
        place = this if name == THIS else scope.get(name)
        bound.append(place.own if as_own and place is not None else place)
    return Holds(predicate.shape, tuple(bound), predicate)


def _key(slot: Slot) -> str | Spread | None:
    return Spread(slot.name) if slot.is_sequence else slot.name
