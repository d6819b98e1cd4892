"""Takes a rule's conditions apart."""

from __future__ import annotations

from collections.abc import Collection, Iterable
from dataclasses import replace
from typing import NamedTuple

from ...model.rules import (
    Accumulate,
    And,
    Condition,
    Exists,
    Forall,
    Logical,
    Not,
    Or,
    Pattern,
    Term,
    Test,
    Variable,
)


class Spot(NamedTuple):
    """Where a term stands in its pattern."""

    slot: int
    position: int


def in_sequence(conditions: Iterable[Condition]) -> list[Condition]:
    """The same conditions, with each `and` and `logical` opened."""
    opened: list[Condition] = []
    for each in conditions:
        opened += (
            in_sequence(each.conditions) if isinstance(each, And | Logical) else [_without_logical(each)]
        )
    return opened


def _without_logical(condition: Condition) -> Condition:
    """Within an `or` it becomes `and`, which matches the same and may follow other conditions."""
    if not isinstance(condition, Or | And | Logical):
        return condition
    inner = tuple(map(_without_logical, condition.conditions))
    return Or(inner) if isinstance(condition, Or) else And(inner)


def is_simple(condition: Condition) -> bool:
    """Whether nothing in it denies, or quantifies over, more than one pattern."""
    if isinstance(condition, Pattern | Test):
        return True
    if isinstance(condition, Accumulate):
        return False
    if isinstance(condition, Not | Exists | Forall):
        return len(condition.conditions) == 1 and isinstance(condition.conditions[0], Pattern | Test)
    return all(map(is_simple, condition.conditions))


def terms_of(pattern: Pattern) -> dict[Spot, Term]:
    return {
        Spot(at, position): term
        for at, slot in enumerate(pattern.slots)
        for position, term in enumerate(slot.terms)
    }


def with_terms(pattern: Pattern, terms: dict[Spot, Term], slots: Collection[int] | None = None) -> Pattern:
    """The pattern with other terms, and with only these of its slots."""
    kept = (
        replace(slot, terms=tuple(terms[Spot(at, position)] for position in range(len(slot.terms))))
        for at, slot in enumerate(pattern.slots)
        if slots is None or at in slots
    )
    return replace(pattern, slots=tuple(kept))


def binders(pattern: Pattern, bound: Collection[str]) -> dict[str, Spot]:
    """Where the pattern binds each variable that is not already `bound`."""
    found: dict[str, Spot] = {}
    for spot, term in terms_of(pattern).items():
        if (
            term.constraints
            and isinstance(first := term.constraints[0], Variable)
            and first.name not in bound
        ):
            found.setdefault(first.name, spot)
    return found


def loosened(pattern: Pattern, bound: Collection[str]) -> dict[Spot, Term]:
    """Its terms with nothing left to test. They still bind."""
    binding = set(binders(pattern, bound).values())
    return {
        spot: Term(term.constraints[: spot in binding], term.multi)
        for spot, term in terms_of(pattern).items()
    }
