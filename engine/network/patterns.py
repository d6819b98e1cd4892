"""Splits a pattern into the steps that test its fact alone and the checks that its join makes."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

from ..kernel.elements import Relation
from ..model.errors import LoadError
from ..model.rules import (
    THIS,
    AllOf,
    AnyOf,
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
from .checks import (
    END,
    OWN,
    START,
    Check,
    Edge,
    Equals,
    Every,
    Field,
    Holds,
    Inverse,
    Length,
    Place,
    Same,
    Some,
    Spread,
)

MAX_SPLITS = 100

Scope = dict[str, Place]  # each variable's most recent occurrence


class Split(NamedTuple):
    """A `$?` that shares its slot with another, so that each of its widths must be tried."""

    field: Field
    singles_after: int


class StepPlan(NamedTuple):
    """One step of a relation's tree. Sibling steps merge where these are equal."""

    slot: str | Spread | None = None
    position: int = -1
    checks: tuple[Check, ...] = ()
    lookup: Place | None = None  # the step's children are filed under this field's value
    split: Split | None = None
    ends_slot: bool = False
    label: Hashable = ()


class PatternPlan:
    """Reads a pattern at `level` of its rule, adding its variables to `scope`."""

    def __init__(self, pattern: Pattern, relation: Relation, level: int, scope: Scope) -> None:
        self.pattern, self.relation, self.level, self.scope = pattern, relation, level, scope
        self.path: list[tuple[StepPlan, Hashable]] = []  # with the literal, for a look-up
        self.key: list[tuple[Place, Field]] = []  # an earlier place, and the field that must equal it
        self.checks: list[Check] = []
        self.last_splits: list[Split] = []  # these must take all that is left of their slots
        self.specificity = 1
        self.memory: Any = None  # the alpha memory that it was last given
        self._splits = 0
        if pattern.address is not None:
            scope[pattern.address] = Place(level, relation, None)
        for slot in pattern.slots:
            if slot.name is None or slot.is_sequence or slot.name in relation.multislots:
                self._read_multislot(slot)
            else:
                self._read_term(slot.terms[0], *_whole_slot(slot.name))
        self.needs = relation.optional(map(_key, pattern.slots))

    def steps(self, label: Hashable) -> list[tuple[StepPlan, Hashable]]:
        """The path through the tree. The last step carries the join key, and whatever `label` adds."""
        *path, (last, literal) = self.path or [(StepPlan(), None)]
        if self.relation.has_instances:  # there, the key tells alpha memories apart
            return [*path, (last, literal)]
        label = (*(field for _, field in self.key), *([label] if label else []))
        return [*path, (last._replace(label=label) if label else last, literal)]

    @property
    def columns(self) -> frozenset[str | Spread | None]:
        """Of an object pattern: it is matched again when one of these changes."""
        return frozenset(map(_key, self.pattern.slots)) - {"is-a", "name"}

    def _read_multislot(self, slot: Slot) -> None:
        multis = sum(term.multi for term in slot.terms)
        singles = len(slot.terms) - multis
        name, is_prefix = _key(slot), self.relation.keyed and not slot.is_sequence
        least = len(slot.terms) if is_prefix else singles
        whole = Place(OWN, self.relation, Field(name))
        length = (Length(whole, least, not multis),) if least or not multis else ()
        if not slot.terms:
            self.path.append((StepPlan(name, checks=length), None))
            return
        first_step = len(self.path)
        at = Edge(START, 0)
        for position, term in enumerate(slot.terms):
            split = None
            singles -= not term.multi
            if is_prefix or not term.multi:
                field = Field(name, at)
                at = Edge(at.anchor, at.offset + 1)
            elif multis == 1:
                field = Field(name, at, at := Edge(END, -singles))
            else:
                self._splits += 1
                if self._splits > MAX_SPLITS:
                    message = f"a pattern can have at most {MAX_SPLITS} `$?` that share their slots"
                    raise LoadError(message, self.pattern.position)
                field = Field(name, at, at := Edge(self._splits, 0))
                split = Split(field, singles)
                if not any(later.multi for later in slot.terms[position + 1 :]):
                    self.last_splits.append(split)
            step = StepPlan(name, position, length if position == 0 else (), split=split)
            if self.relation.has_instances:
                step = step._replace(label=(singles, split is None))
            self._read_term(term, field, step)
        if len(self.path) > first_step and (not self.relation.has_instances or self.path[-1][0].split):
            last, literal = self.path[-1]
            self.path[-1] = (last._replace(ends_slot=True), literal)

    def _read_term(self, term: Term, field: Field, step: StepPlan) -> None:
        place = Place(self.level, self.relation, field)
        constraints = term.constraints
        own: list[Check] = []
        if constraints and type(first := constraints[0]) is Variable:
            constraints = constraints[1:]
            if earlier := self.scope.get(first.name):
                self.specificity += 1
                if earlier.level == self.level:
                    own.append(Same(_own(place), _own(earlier)))
                else:
                    self.key.append((earlier, field))
                    self.checks.append(Same(place, earlier))
            self.scope[first.name] = place
        if constraints:
            self._read_constraints(constraints, place, own)
        if len(constraints) == len(own) == 1 and type(only := own[0]) is Equals:
            self.path.append((step._replace(lookup=only.place), only.value))
        elif own or step.checks or step.split:
            self.path.append((step._replace(checks=(*step.checks, *own)), None))

    def _read_constraints(self, constraints: Sequence[Constraint], place: Place, own: list[Check]) -> None:
        scope = self.scope
        for constraint in constraints:
            if type(constraint) is Literal:  # the commonest, which needs no scope
                self.specificity += 1
                own.append(Equals(_own(place), constraint.value))
            elif type(constraint) is AllOf:
                self._read_constraints(constraint.constraints, place, own)
            elif type(constraint) is Variable and constraint.name not in scope:
                scope[constraint.name] = place  # Experta lets a field have two names
            else:
                names: list[str] = []
                self.specificity += _survey(constraint, names)
                used = {name: scope[name] for name in names if name in scope}
                near = {name: _own(other) for name, other in used.items() if other.level == self.level}
                if len(near) == len(used):
                    own.append(self._check(constraint, _own(place), near))
                else:
                    self.checks.append(self._check(constraint, place, used))

    def _check(self, constraint: Constraint, place: Place, scope: Scope) -> Check:
        match constraint:
            case Satisfies():
                return holds(constraint.predicate, scope, place)
            case Negated():
                return Inverse(self._check(constraint.constraint, place, scope))
            case Literal():
                return Equals(place, constraint.value)
            case Variable() if constraint.name in scope:
                return Same(place, scope[constraint.name])
            case Variable(name):
                raise LoadError(f"variable {name} is compared before it is bound", self.pattern.position)
        checks = tuple(self._check(part, place, scope) for part in constraint.constraints)
        return Every(checks) if type(constraint) is AllOf else Some(checks)


def holds(predicate: Predicate, scope: Scope, this: Place | None = None) -> Holds:
    bound = tuple(this if name == THIS else scope.get(name) for name in predicate.variables)
    return Holds(predicate.shape, bound, predicate)


def _key(slot: Slot) -> str | Spread | None:
    return Spread(slot.name) if slot.is_sequence else slot.name


def _own(place: Place) -> Place:
    return Place(OWN, place.relation, place.field)


@lru_cache(1024)
def _whole_slot(name: str) -> tuple[Field, StepPlan]:
    return Field(name), StepPlan(name)


def _survey(constraint: Constraint, names: list[str]) -> int:
    """Its specificity. The variables that it reads are added to `names`."""
    match constraint:
        case Satisfies():
            names += constraint.predicate.variables
            return constraint.predicate.specificity
        case Negated():
            return _survey(constraint.constraint, names)
        case Variable():
            names.append(constraint.name)
        case AllOf() | AnyOf():
            return sum(_survey(part, names) for part in constraint.constraints)
    return 1
