"""Walks a rule's conditions, in written order."""

from collections.abc import Iterable, Iterator

from .rules import (
    THIS,
    AllOf,
    AnyOf,
    Condition,
    Constraint,
    Group,
    Negated,
    Pattern,
    Predicate,
    Satisfies,
    Test,
    Variable,
)

Part = Condition | Constraint


def parts_of(parts: Iterable[Part]) -> Iterator[Part]:
    """Conditions or constraints, and all within them."""
    pending = [*parts][::-1]
    while pending:
        yield (part := pending.pop())
        if isinstance(part, Group):
            pending += part.conditions[::-1]
        elif isinstance(part, Pattern):
            pending += constraints_of(part)[::-1]
        elif isinstance(part, AllOf | AnyOf):
            pending += part.constraints[::-1]
        elif isinstance(part, Negated):
            pending.append(part.constraint)


def constraints_of(pattern: Pattern) -> list[Constraint]:
    return [each for slot in pattern.slots for term in slot.terms for each in term.constraints]


def patterns_in(conditions: Iterable[Condition]) -> Iterator[Pattern]:
    for condition in conditions:
        if isinstance(condition, Pattern):
            yield condition
        elif isinstance(condition, Group):
            yield from patterns_in(condition.conditions)


def predicates_in(parts: Iterable[Part]) -> Iterator[Predicate]:
    return (part.predicate for part in parts_of(parts) if isinstance(part, Test | Satisfies))


def variables_in(parts: Iterable[Part]) -> list[str]:
    """Each mention of a variable by a field or a test."""
    names: list[str] = []
    for part in parts_of(parts):
        if isinstance(part, Variable):
            names.append(part.name)
        elif isinstance(part, Test | Satisfies):
            names += [name for name in part.predicate.variables if name != THIS]
    return names
