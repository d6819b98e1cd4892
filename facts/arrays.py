"""Columns from a DataFrame, an array, or rows in a list or tuple. The cells decide, not what holds them."""

from decimal import Decimal
from numbers import Real
from typing import Any

import numpy as np

from .table import Array, Column

_TRUTHS = {"0": "False", "1": "True"}


def unconverted(rows: Any) -> Any:
    """Left to itself, NumPy would make words of numbers, make numbers of bools, and drop a mask."""
    if isinstance(rows, np.ma.MaskedArray):
        return np.where(np.ma.getmaskarray(rows), np.array(None), rows.data)
    return np.array(rows, object) if isinstance(rows, list | tuple) else rows


def of_series(series: Any) -> Array:
    is_numeric = series.dtype.kind in "iuf"
    cells: Array = series.to_numpy(float, na_value=np.nan) if is_numeric else series.to_numpy(object)
    return cells


def refuse_numbers_as_words(names: list[str], columns: list[Array]) -> None:
    """Beside words, numerals in an array of strings may be measurements or codes, and nothing says which."""
    numerals = [name for name, cells in zip(names, columns, strict=True) if _spells_numbers(cells)]
    if 0 < len(numerals) < len(names):
        raise ValueError(
            f"an array of strings does not say whether these hold numbers or words: {', '.join(numerals)}. "
            "Pass the rows themselves, a DataFrame, or an array made with dtype=object"
        )


def _spells_numbers(cells: Array) -> bool:
    try:
        return cells.dtype.kind == "U" and not np.isnan(cells.astype(float)).all()
    except ValueError:
        return False


def column(name: str, cells: Array, dtype: Any = None) -> Column:
    """Numbers are numeric. Anything else is nominal, as is a categorical, unless that is ordered."""
    if getattr(dtype, "ordered", False):
        levels = Column.nominal(name, _words(cells), map(str, _words(dtype.categories)))
        return Column(name, "ordinal", levels.data, levels.levels)
    if not hasattr(dtype, "categories") and _holds_numbers(cells):
        return numeric(name, cells)
    return Column.nominal(name, _words(cells))


def like(model: Column, cells: Array) -> Column:
    """Cells to predict from, read as that column was in training."""
    if model.is_numeric:
        return numeric(model.name, cells)
    words = _words(cells)
    if set(model.levels) <= set(_TRUTHS.values()):  # in an array of numbers, bools are 0 and 1
        words = [word and _TRUTHS.get(word, word) for word in words]
    read = Column.nominal(model.name, words, model.levels)
    if model.kind == "ordinal" and read.levels != model.levels:
        raise ValueError(f"{read.levels[-1]!r} is not among the levels of {model.name!r}")
    return Column(model.name, model.kind, read.data, read.levels)


def numeric(name: str, cells: Array) -> Column:
    try:
        read = Column.numeric(name, with_gaps(cells) if cells.dtype == object else cells)
    except ValueError as error:
        raise ValueError(f"{name!r} is numeric: {error}") from error
    if np.isinf(read.data).any():
        raise ValueError(f"{name!r} contains infinity")
    return read


def with_gaps(cells: Any) -> list[Any]:
    """None for every kind of missing cell."""
    return [None if _is_missing(cell) else cell for cell in cells.tolist()]


def _is_missing(cell: Any) -> bool:
    try:
        return bool(cell != cell)
    except TypeError:  # pandas.NA is neither true nor false
        return True


def _holds_numbers(cells: Array) -> bool:
    if cells.dtype.kind in "iuf":
        return True
    kinds = set(map(type, with_gaps(cells))) - {type(None)}
    return bool not in kinds and all(issubclass(kind, Real | Decimal) for kind in kinds)


def _words(cells: Any) -> list[str | None]:
    return [cell if cell is None or type(cell) is str else _word(cell) for cell in with_gaps(cells)]


def _word(cell: Any) -> str:
    """Whole numbers turn to floats when their column gains a NaN, and their words must not change."""
    if isinstance(cell, float | np.floating | Decimal):
        return str(int(cell) if float(cell).is_integer() else float(cell))
    return str(cell)
