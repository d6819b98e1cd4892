"""Stands in for a large set of learned rules, with the same results.

Thousands of rules take seconds to compile, and then every feature fact meets thousands of joins. So here each
value has a bit for each rule, set if the rule allows that value, and a row's values are ANDed together.
"""

from bisect import bisect_left
from collections.abc import Iterable, Sequence
from itertools import chain

import numpy as np

from defrule.facts.table import MISSING, Column, Table

from .counting.examples import Array, alike
from .learner import FeatureTest, LearnedRule

BATCH = 512  # rules at a time
UNBOUNDED = 2**31 - 1


def thresholds_of(tests: Iterable[FeatureTest]) -> dict[str, list[float]]:
    """Each feature that the tests mention, with the numbers that they compare it to, ascending."""
    found: dict[str, set[float]] = {}
    for feature, _, value in tests:
        found.setdefault(feature, set()).update([value] if isinstance(value, float) else [])
    return {feature: sorted(numbers) for feature, numbers in found.items()}


def as_tested(column: Column, thresholds: list[float]) -> Array:
    """Codes that are equal where no test can tell two values apart."""
    if not column.is_numeric:
        return column.data
    return np.where(column.missing, MISSING, np.searchsorted(thresholds, column.data))


def first_matches(rules: Sequence[LearnedRule], table: Table) -> Array:
    """For each row, the place of the first of the rules that it satisfies. The last rule has no tests."""
    tests = list(chain.from_iterable(rule.tests for rule in rules))
    numbers = {test: number for number, test in enumerate(dict.fromkeys(tests))}
    thresholds = thresholds_of(numbers)
    columns = [as_tested(table.feature(name), cuts) for name, cuts in thresholds.items()]
    first, groups = alike(columns, len(table))
    ranges = _ranges(numbers, thresholds, table)[list(map(numbers.__getitem__, tests))]
    owners = np.repeat(np.arange(len(rules)), [len(rule.tests) for rule in rules])
    winners, undecided = np.full(len(first), len(rules) - 1), np.arange(len(first))
    for start in range(0, len(rules) - 1, BATCH):
        batch = slice(*owners.searchsorted([start, start + BATCH]))
        count = min(BATCH, len(rules) - start)
        bits = _satisfied(columns, first[undecided], count, owners[batch] - start, ranges[batch])
        decided = bits.any(axis=1)
        winners[undecided[decided]] = start + _first_bits(bits[decided])
        undecided = undecided[~decided]
    return winners[groups]


def _ranges(tests: Iterable[FeatureTest], thresholds: dict[str, list[float]], table: Table) -> Array:
    """For each test, its feature's place in `thresholds`, and the lowest and highest code that passes."""
    places = {name: place for place, name in enumerate(thresholds)}
    codes = {name: {level: n for n, level in enumerate(table.feature(name).levels)} for name in thresholds}
    ranges = []
    for feature, op, value in tests:
        if isinstance(value, float):
            code = bisect_left(thresholds[feature], value)
            low, high = (0, code) if op == "<=" else (code + 1, UNBOUNDED)
        else:
            low = high = MISSING if value is None else codes[feature].get(value, UNBOUNDED)
        ranges.append((places[feature], low, high))
    return np.array(ranges, np.int64).reshape(-1, 3)


def _satisfied(columns: list[Array], rows: Array, count: int, owners: Array, ranges: Array) -> Array:
    """For each row, a bit for each of `count` rules. `owners` says which of them each range belongs to."""
    bits = _packed(np.ones((1, count), bool)).repeat(len(rows), 0)
    for place in set(ranges[:, 0].tolist()):
        here = ranges[:, 0] == place
        low, high = np.full(count, MISSING), np.full(count, UNBOUNDED)
        np.maximum.at(low, owners[here], ranges[here, 1])
        np.minimum.at(high, owners[here], ranges[here, 2])
        edges = np.array(sorted({MISSING, *low.tolist(), *(high + 1).tolist()}))
        allowed = _packed((low <= edges[:, None]) & (edges[:, None] <= high))
        bits &= allowed.take(edges.searchsorted(columns[place][rows], side="right") - 1, 0)
    return bits


def _packed(flags: Array) -> Array:
    whole_words = np.zeros((len(flags), BATCH), bool)
    whole_words[:, : flags.shape[1]] = flags
    return np.packbits(whole_words, axis=1).view(np.uint64)


def _first_bits(words: Array) -> Array:
    octets = words.view(np.uint8)
    first = (octets != 0).argmax(axis=1)[:, None]
    places: Array = 8 * first[:, 0] + np.unpackbits(np.take_along_axis(octets, first, 1), 1).argmax(axis=1)
    return places
