"""Rewrites a rule's conditions as CLIPS does, until no `and`, `or` or `forall` is left."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass

from ..model.errors import LoadError
from ..model.rules import (
    Accumulate,
    And,
    Condition,
    Exists,
    Forall,
    Group,
    Logical,
    Not,
    Or,
    Pattern,
    RuleDef,
    Test,
)

MAX_ALTERNATIVES = 4096
MAX_CONDITIONS = 200
MAX_NESTING = 50
_MISPLACED_LOGICAL = "has a logical condition that is not among its first"


@dataclass(frozen=True)
class Quantified:
    """`exists` or `not` over a row of conditions."""

    exists: bool
    row: Row

    @property
    def is_group(self) -> bool:
        """One pattern and its tests need one join, where anything more needs a chain of its own."""
        rest = self.row[1:] if isinstance(self.row[0], Pattern) else self.row
        return not _are_tests(rest)


@dataclass(frozen=True)
class Accumulated:
    condition: Accumulate
    row: Row


Item = Pattern | Test | Quantified | Accumulated
Row = tuple[Item, ...]


def is_test(item: Item) -> bool:
    return type(item) is Test or (type(item) is Quantified and _are_tests(item.row))


def _are_tests(row: Row) -> bool:
    return not row or (is_test(row[0]) and all(map(is_test, row)))


def alternatives(rule: RuleDef) -> list[tuple[Row, int]]:
    """Each way to satisfy the rule, with how many of its leading items are logical."""
    if row := _simple_row(rule.conditions):
        return [(row, 0)]
    try:
        rows = _rows(rule.conditions, 0)
        has_logical = _holds_logical(And(rule.conditions))
        counts = [each for each, _ in _lengths(rule.conditions, False)] if has_logical else [0] * len(rows)
    except LoadError as error:
        raise LoadError(f"rule {rule.name} {error.message}", rule.position) from None
    return [(_folded(row, False), count) for row, count in zip(rows, counts, strict=True)]


def _lengths(conditions: Iterable[Condition], in_logical: bool) -> list[tuple[int, int]]:
    """For each of `_rows`, in its order: how many of the items are logical, and how many there are."""
    lengths = [(0, 0)]
    for condition in conditions:
        if isinstance(condition, Or):
            ways = [way for choice in condition.conditions for way in _lengths([choice], in_logical)]
        elif isinstance(condition, (And, Logical)):
            ways = _lengths(condition.conditions, in_logical or isinstance(condition, Logical))
        elif _holds_logical(condition):
            raise LoadError(_MISPLACED_LOGICAL)
        else:
            size = len(_ways(condition, 0)[0])
            ways = [(size * in_logical, size)]
        if [a for a, b in lengths if a < b] and [c for c, _ in ways if c]:
            raise LoadError(_MISPLACED_LOGICAL)
        lengths = [(a + c, b + d) for a, b in lengths for c, d in ways]
    return lengths


def _holds_logical(condition: Condition) -> bool:
    inner = condition.conditions if isinstance(condition, Group) else ()
    return isinstance(condition, Logical) or True in [_holds_logical(each) for each in inner]


def _simple_row(conditions: tuple[Condition, ...]) -> Row | None:
    """Most rules have only patterns, tests and negated patterns, and need no rewriting."""
    row: list[Item] = []
    for condition in conditions:
        if type(condition) is Pattern or type(condition) is Test:
            row.append(condition)
        elif (
            type(condition) is Not
            and len(condition.conditions) == 1
            and type(condition.conditions[0]) is Pattern
        ):
            row.append(Quantified(False, condition.conditions))  # type: ignore[arg-type]
        else:
            return None
    return tuple(row) if len(row) <= MAX_CONDITIONS else None


def _rows(conditions: Iterable[Condition], depth: int) -> list[Row]:
    if depth > MAX_NESTING:
        raise LoadError(f"nests its conditions more than {MAX_NESTING} deep")
    return _joined([_ways(condition, depth + 1) for condition in conditions])


def _joined(parts: list[list[Row]]) -> list[Row]:
    count = 1
    for ways in parts:
        count *= len(ways)
    if count > MAX_ALTERNATIVES:
        raise LoadError(f"has more than {MAX_ALTERNATIVES} alternatives once its `or`s are expanded")
    rows: list[Row] = [()]
    for ways in parts:
        rows = [row + way for row in rows for way in ways]
        if len(rows[0]) > MAX_CONDITIONS:  # so that a very long rule is refused quickly
            break
    if max([_size(row) for row in rows]) > MAX_CONDITIONS:
        raise LoadError(f"has more than {MAX_CONDITIONS} conditions")
    return rows


def _size(row: Row) -> int:
    size = 0
    for item in row:
        size += 1 if isinstance(item, (Pattern, Test)) else _size(item.row) + (type(item) is Accumulated)
    return size


def _ways(condition: Condition, depth: int) -> list[Row]:
    if isinstance(condition, (Pattern, Test)):
        return [(condition,)]
    inner = condition.conditions
    if isinstance(condition, Accumulate):
        row, *others = _rows(inner, depth)
        if others:
            raise LoadError(f"has an `or` in its {condition.name}: use | on a field, or two accumulators")
        return [(Accumulated(condition, _folded(row, False)),)]
    if not inner and isinstance(condition, (Or, Not, Exists, Forall)):
        raise LoadError(f"has an empty `{type(condition).__name__.lower()}`")
    if isinstance(condition, Or):
        return [row for choice in inner for row in _rows([choice], depth)]
    if isinstance(condition, Not):
        return [_negations(inner, depth)]
    if isinstance(condition, Exists):
        return [(_negated(_negations(inner, depth)),)]
    if isinstance(condition, Forall):
        return _ways(Not((inner[0], Not(inner[1:]))), depth)
    return _rows(inner, depth)


def _negations(conditions: Iterable[Condition], depth: int) -> Row:
    return tuple([_negated(row) for row in _rows(conditions, depth)])


def _negated(row: Row) -> Quantified:
    if only := _only(row):
        if not only.is_group:
            return Quantified(not only.exists, only.row)
        if innermost := _only(only.row):  # three `not`s are one
            return innermost
    return Quantified(False, row)


def _folded(row: Row, in_group: bool) -> Row:
    """Make one `exists` of a `not` around a `not`, where CLIPS sees that just those two groups open."""
    items = []
    for n, item in enumerate(row):
        if isinstance(item, Quantified) and item.is_group:
            inner = _only(item.row)
            if inner and not _is_group(inner.row[0]) and not (in_group and n == 0):
                item = Quantified(True, inner.row)
            item = Quantified(item.exists, _folded(item.row, True))
        items.append(item)
    return tuple(items)


def _only(row: Row) -> Quantified | None:
    return row[0] if len(row) == 1 and isinstance(row[0], Quantified) else None


def _is_group(item: Item) -> bool:
    return isinstance(item, Quantified) and item.is_group
