"""A data set, held a column at a time."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Kind = Literal["numeric", "nominal", "ordinal"]
Value = float | str | None
Rows = Array | slice  # row numbers, a mask or a slice

MISSING = -1


@dataclass(frozen=True, eq=False)
class Column:
    """Numeric `data` is float64, NaN where missing. Otherwise it is int32 indexes into `levels`, or MISSING.

    Levels are in the order declared (ARFF, ordinal) or else first seen. Some may occur in no row.
    """

    name: str
    kind: Kind
    data: Array
    levels: tuple[str, ...] = ()
    _ranks: list[Array] = field(default_factory=list, init=False, repr=False)

    @classmethod
    def numeric(cls, name: str, values: Sequence[float | None] | Array) -> Column:
        return cls(name, "numeric", np.ascontiguousarray(values, dtype=np.float64))

    @classmethod
    def nominal(cls, name: str, values: Iterable[str | None], levels: Iterable[str] = ()) -> Column:
        """Values that are not among `levels` become further levels."""
        values = list(values)
        found = tuple(level for level in dict.fromkeys([*levels, *values]) if level is not None)
        codes: dict[str | None, int] = {level: code for code, level in enumerate(found)}
        codes[None] = MISSING
        return cls(name, "nominal", np.fromiter(map(codes.__getitem__, values), np.int32, len(values)), found)

    def __len__(self) -> int:
        return len(self.data)

    @property
    def is_numeric(self) -> bool:
        return self.kind == "numeric"

    @property
    def missing(self) -> NDArray[np.bool_]:
        mask: NDArray[np.bool_] = np.isnan(self.data) if self.is_numeric else self.data == MISSING
        return mask

    def values(self) -> list[Value]:
        """Each row's float or level; None where it is missing."""
        if self.is_numeric:
            values = self.data.astype(object)
            values[self.missing] = None
        else:
            values = np.array([*self.levels, None], dtype=object)[self.data]
        listed: list[Value] = values.tolist()
        return listed

    def ranks(self) -> list[Array]:
        """Ascending numbers with NaN last, and each row's place among them. Some may occur in no row."""
        if not self._ranks:
            self._ranks[:] = np.unique(self.data, return_inverse=True)
        return self._ranks

    def take(self, rows: Rows) -> Column:
        taken = Column(self.name, self.kind, self.data[rows], self.levels)
        if self._ranks:  # so that a column is sorted once, and not in every fold
            taken._ranks[:] = self._ranks[0], self._ranks[1][rows]
        return taken


@dataclass(frozen=True, eq=False)
class Table:
    """Rows with unique ids (int64, or objects: int and str), their features, and perhaps a target.

    A table to predict has the training table's features in their order, and its levels under the same codes.
    Values that training never saw follow as further levels.
    """

    ids: Array
    features: tuple[Column, ...]
    target: Column | None = None
    id_name: str | None = None  # the column that the ids came from

    @classmethod
    def of(cls, features: Iterable[Column], target: Column | None = None) -> Table:
        """A table whose ids are the row numbers, from 1."""
        features = tuple(features)
        return cls(np.arange(1, len(features[0]) + 1), features, target)

    def __len__(self) -> int:
        return len(self.ids)

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(feature.name for feature in self.features)

    def feature(self, name: str) -> Column:
        return self.features[self.names.index(name)]

    def take(self, rows: Rows) -> Table:
        """Some of the rows, with every level kept."""
        target = None if self.target is None else self.target.take(rows)
        features = tuple(feature.take(rows) for feature in self.features)
        return Table(self.ids[rows], features, target, self.id_name)

    def batches(self, size: int) -> Iterator[Table]:
        return (self.take(slice(start, start + size)) for start in range(0, len(self), size))

    def select(self, names: Iterable[str]) -> Table:
        return replace(self, features=tuple(map(self.feature, names)))

    def labelled(self) -> Table:
        """The rows whose target is known."""
        if self.target is None:
            return self.take(slice(0))
        missing = self.target.missing
        return self.take(~missing) if missing.any() else self
