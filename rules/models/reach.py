"""An index over rows, which spares the engine the learned rules that cannot fire on any of them.

Adding a rule costs as much as a hundred firings, and a fold's rows reach only a part of a large model.
"""

from collections.abc import Iterable
from functools import lru_cache
from itertools import count

import numpy as np

from defrule.facts.table import Table

from ..counting.examples import Array
from ..learner import FeatureTest


class Reach:
    def __init__(self, table: Table) -> None:
        self._table = table
        self._codes = {each.name: dict(zip(each.levels, count())) for each in table.features}
        self._rows = lru_cache(4096)(self._as_bits)

    def __call__(self, tests: Iterable[FeatureTest]) -> bool:
        """Whether some row passes all the tests."""
        rows = -1
        return all(rows := rows & self._rows(test) for test in tests)

    def _as_bits(self, test: FeatureTest) -> int:
        return int.from_bytes(np.packbits(self._passing(test)).tobytes())

    def _passing(self, test: FeatureTest) -> Array:
        column, value = self._table.feature(test.feature), test.value
        if value is None:
            return column.missing
        if isinstance(value, float):
            return column.data <= value if test.op == "<=" else column.data > value
        passing: Array = column.data == self._codes[test.feature].get(value, len(column.levels))
        return passing
