"""What a check reports, and the helpers that every check needs."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from difflib import get_close_matches

from ...model.errors import Position
from ...model.rules import AllOf, AnyOf, Condition, Constraint, Group, Literal, Pattern


@dataclass(frozen=True)
class Finding:
    message: str
    position: Position | None
    is_fault: bool = True  # or else a correct program could well be like this


def patterns_in(conditions: Iterable[Condition]) -> Iterator[Pattern]:
    for condition in conditions:
        if isinstance(condition, Pattern):
            yield condition
        elif isinstance(condition, Group):
            yield from patterns_in(condition.conditions)


def literals(constraints: Iterable[Constraint]) -> Iterator[object]:
    """The constants that a field is asked to equal."""
    for constraint in constraints:
        if isinstance(constraint, Literal):
            yield constraint.value
        elif isinstance(constraint, AllOf | AnyOf):
            yield from literals(constraint.constraints)


def resembling(name: str, known: Iterable[str]) -> str | None:
    """The known name that `name` could be a slip for. Numbered names, like x1 and x2, are meant to differ."""
    stem = name.rstrip("0123456789")
    others = {
        other.lower(): other
        for other in known
        if other.rstrip("0123456789") != stem and abs(len(other) - len(name)) < 2
    }
    return next((others[close] for close in get_close_matches(name.lower(), others, 1, 0.74)), None)


def hint(nearest: str | None) -> str:
    return f"; did you mean {nearest}?" if nearest else ""
