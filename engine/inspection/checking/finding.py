"""What a check reports, and the questions that several checks ask of a rule."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from difflib import get_close_matches

from ...model.conditions import constraints_of, parts_of, patterns_in, variables_in
from ...model.errors import Position
from ...model.rules import Accumulate, AllOf, AnyOf, Constraint, Literal, Pattern, RuleDef, Variable


@dataclass(frozen=True)
class Finding:
    message: str
    position: Position | None
    is_fault: bool = True  # or else a correct program could well be like this


def mentions(rule: RuleDef) -> Counter[str]:
    """How often its conditions name each field's variable."""
    operands = (part.operand for part in parts_of(rule.conditions) if isinstance(part, Accumulate))
    accumulated = [name for operand in filter(None, operands) for name in operand.variables]
    return Counter([*variables_in(rule.conditions), *accumulated])


def bound_by(pattern: Pattern) -> set[str]:
    names = {each.name for each in constraints_of(pattern) if isinstance(each, Variable)}
    return names | {pattern.address or ""}


def all_bound(rule: RuleDef) -> set[str]:
    results = {part.result for part in parts_of(rule.conditions) if isinstance(part, Accumulate)}
    return results.union(*map(bound_by, patterns_in(rule.conditions)))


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
    word = name.lower()
    swaps = [word[:n] + word[n + 1] + word[n] + word[n + 2 :] for n in range(len(word) - 1) if len(word) > 2]
    close = [*get_close_matches(word, others, 1, 0.74), *swaps]
    return next((others[each] for each in close if each in others), None)
