"""The arithmetic that the learners share, done a set of rows at a time."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from defrule.facts.table import Array, Column, Table
from defrule.model.errors import DefruleError

from ..learner import FeatureTest, LearnedRule

CLASS_LIMIT = 1000
COUNT_LIMIT = 50_000_000  # classes times rows, since each row may need a count of each class


@dataclass(frozen=True)
class Coded:
    """A feature as small integers: its levels, or the ranks of its numbers. The last code is for missing."""

    name: str
    codes: Array
    values: Any  # of each code but the last
    numeric: bool

    @classmethod
    def of(cls, column: Column) -> Coded:
        if not column.is_numeric:
            codes = column.data.astype(np.intp)
            codes[column.missing] = len(column.levels)
            return cls(column.name, codes, column.levels, numeric=False)
        numbers, ranks = column.ranks()
        found, codes = renumber(ranks, len(numbers))
        values = numbers[found]
        return cls(column.name, codes, values[~np.isnan(values)], numeric=True)

    @property
    def missing(self) -> int:
        return len(self.values)

    @property
    def size(self) -> int:
        return len(self.values) + 1

    def equals(self, code: int) -> FeatureTest:
        return FeatureTest(self.name, "=", None if code == self.missing else self.values[code])

    def threshold(self, below: int, above: int) -> float:
        """Between the numbers of two codes; or if the second is for missing, at the first."""
        low, high = self.values.item(below), self.values.item(below if above == self.missing else above)
        middle = float(f"{low / 2 + high / 2:.12g}")  # without the rounding noise of 0.1 + 0.2
        return middle if low <= middle < high else float(low)


@dataclass(frozen=True)
class Examples:
    """A training table, coded."""

    features: tuple[Coded, ...]
    classes: Array
    labels: tuple[str, ...]
    copies: Array | None = None  # how many of the table's rows each row stands for, as floats; else one

    @classmethod
    def of(cls, table: Table) -> Examples:
        target = training_target(table)
        if target.is_numeric:
            raise DefruleError(f"the target {target.name} is numeric, and only KNN predicts numbers")
        if len(target.levels) > CLASS_LIMIT:
            raise DefruleError(
                f"the target {target.name} has {len(target.levels):,} classes; the limit is {CLASS_LIMIT:,}"
            )
        if len(target.levels) * len(table) > COUNT_LIMIT:
            size = f"{len(target.levels):,} classes in {len(table):,} rows"
            raise DefruleError(f"{size} are too many: the limit on classes times rows is {COUNT_LIMIT:,}")
        return cls(tuple(map(Coded.of, table.features)), target.data.astype(np.intp), target.levels)

    def distinct(self) -> Examples:
        """With one row for all those that are the same, if that saves enough to pay for weighing them."""
        first, groups = group_alike(
            [self.classes, *(each.codes for each in self.features)], len(self.classes)
        )
        if len(first) > 0.75 * len(groups):
            return self
        features = tuple(replace(each, codes=each.codes[first]) for each in self.features)
        return Examples(features, self.classes[first], self.labels, np.bincount(groups).astype(float))

    @cached_property
    def codes(self) -> Array:
        """As [feature, row]."""
        return np.array([feature.codes for feature in self.features])

    def class_counts(self) -> Array:
        return np.bincount(self.classes, self.copies, len(self.labels)).astype(np.intp)

    def tally(self, keys: Array, size: int, rows: Array | slice) -> tuple[Array, Array]:
        """The keys below `size` that occur, ascending, and their rows counted as [class, key].

        `keys` has one for each of the `rows`, or several lines of those.
        """
        classes, found = self.classes[rows], None
        if size > keys.size + 256:
            if self.copies is None:
                found, keys, classes = _sorted_by_key(keys, classes, len(self.labels))
            else:
                found, keys = renumber(keys, size)
            size = len(found)
        cells = classes * size + keys
        weights = None if self.copies is None else np.broadcast_to(self.copies[rows], cells.shape).ravel()
        counts = np.bincount(cells.ravel(), weights, len(self.labels) * size).reshape(len(self.labels), size)
        if found is None:
            found = np.flatnonzero(counts.any(axis=0))
            counts = counts.take(found, axis=1)
        return found, counts.astype(np.intp, copy=False)

    def majority(self, besides: str | None = None) -> LearnedRule:
        """The rule with no tests. Of classes that are equally frequent, it takes the first."""
        counts = self.class_counts()
        code = np.where([label == besides for label in self.labels], -1, counts).argmax()
        return LearnedRule((), self.labels[code], int(counts.sum()), int(counts[code]))

    def code(self, label: object) -> int:
        if label not in self.labels:
            raise DefruleError(f"{label} is not one of the classes: {', '.join(self.labels)}")
        return self.labels.index(label)


def training_target(table: Table) -> Column:
    """The target of a table that is fit to learn from."""
    if table.target is None or not len(table):
        raise DefruleError("there are no rows with a known target to learn from")
    if table.target.missing.any():
        raise DefruleError(
            f"row {table.ids[table.target.missing][0]} has no {table.target.name} to learn from"
        )
    if not table.features:
        raise DefruleError("there are no features to learn from")
    return table.target


def renumber(keys: Array, size: int) -> tuple[Array, Array]:
    """The keys below `size` that occur, ascending, and each key's place among them."""
    if size > 8 * keys.size + 256:
        return np.unique(keys, return_inverse=True)
    occurs = np.zeros(size, dtype=bool)
    occurs[keys] = True
    return np.flatnonzero(occurs), (np.cumsum(occurs) - 1)[keys]


def _sorted_by_key(keys: Array, classes: Array, class_count: int) -> tuple[Array, Array, Array]:
    """As `renumber`, but in sorted order, with the classes alongside. A sort is quicker than an argsort."""
    bits = class_count.bit_length()
    pairs = np.sort(keys << bits | classes, axis=None)
    keys = pairs >> bits
    is_new = np.ones(len(keys), bool)
    np.not_equal(keys[1:], keys[:-1], out=is_new[1:])
    return keys[is_new], is_new.cumsum() - 1, pairs & (2**bits - 1)


def commonest(counts: Array) -> Array:
    """`counts.argmax(axis=0)`, which is several times slower for a few long rows."""
    if len(counts) > 16:
        return np.asarray(counts.argmax(axis=0))
    most, trailing = counts.max(axis=0), np.ones(counts.shape[1], bool)
    places = np.zeros(counts.shape[1], np.uint8)
    for row in counts[:-1]:
        trailing &= row < most
        places += trailing
    return places.astype(np.intp)


def group_alike(columns: Iterable[Array], rows: int) -> tuple[Array, Array]:
    """Groups the rows that agree in every column: the first row of each group, and each row's group."""
    groups, size = np.zeros(rows, dtype=np.int64), 1
    for column in columns:
        if column.dtype.kind == "f":
            column = np.unique(column, return_inverse=True)[1]
        low = int(column.min(initial=0))
        width = int(column.max(initial=0)) - low + 1
        groups, size = groups * width + (column - low), size * width
        if size >= rows:
            found, groups = renumber(groups, size)
            size = len(found)
            if size == rows:
                return np.arange(rows), np.arange(rows)
    found, groups = renumber(groups, size)
    first = np.empty(len(found), np.intp)
    first[groups[::-1]] = np.arange(rows)[::-1]  # of repeated places, the last assignment stays
    return first, groups
