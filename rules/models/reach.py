"""An index over rows, which spares the engine the learned rules that cannot fire on any of them.

Adding a rule costs as much as a hundred firings, and a fold's rows reach only a part of a large model.
"""

from functools import lru_cache, reduce
from itertools import count
from operator import and_

import numpy as np

from defrule.facts.table import Array, Table

from ..learner import FeatureTest, Tests
from .tree import Tree


class Reach:
    def __init__(self, table: Table) -> None:
        self._table, self._everyone = table, 2 ** len(table) - 1
        self._codes = {each.name: dict(zip(each.levels, count())) for each in table.features}
        self._bits = lru_cache(1024)(self._as_bits)

    def __call__(self, tests: Tests) -> bool:
        """Whether some row passes all the tests."""
        return bool(self._rows(tests))

    def nodes(self, tree: Tree) -> list[bool]:
        """Whether some row comes to each node."""
        reached, above = [], {-1: self._everyone}  # by depth, the rows on the way to this node
        for depth, tests in zip(tree.depths, tree.tests, strict=True):
            rows = above[depth - 1]
            for test in tests if rows else ():
                rows &= self._bits(test)
            above[depth] = rows
            reached.append(rows != 0)
        return reached

    def mask(self, tests: Tests) -> Array:
        """The rows that pass all the tests."""
        size = len(self._table)
        rows = self._rows(tests).to_bytes((size + 7) // 8, "little")
        return np.unpackbits(np.frombuffer(rows, np.uint8), count=size, bitorder="little").astype(bool)

    def _rows(self, tests: Tests) -> int:
        """A bit for each row."""
        rows: int = reduce(and_, map(self._bits, tests), self._everyone)
        return rows

    def _as_bits(self, test: FeatureTest) -> int:
        return int.from_bytes(np.packbits(self._passing(test), bitorder="little").tobytes(), "little")

    def _passing(self, test: FeatureTest) -> Array:
        column, value = self._table.feature(test.feature), test.value
        if value is None:
            return column.missing
        if isinstance(value, float):
            return column.data <= value if test.op == "<=" else column.data > value
        passing: Array = column.data == self._codes[test.feature].get(value, len(column.levels))
        return passing
