"""What a column of cells holds: numbers, names, ordered names or ids."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain

import numpy as np
from numpy.typing import NDArray

from defrule.model.errors import LoadError

from . import numerals
from .options import ReadOptions
from .sheet import Sheet, recoded
from .table import Array, Column

MOST_NUMBERED_CLASSES = 20
MOST_STEPS_OF_A_SCALE = 12
LARGEST_NUMBER = 1e150  # its square is still a float

# Among numbers these probably stand for a missing one, so they never make a column nominal.
_PLACEHOLDER = re.compile(r"\W+|unknown|unk|missing|nil|n\W*[ad]\W*|[+-]?inf", re.IGNORECASE)


@dataclass(frozen=True)
class Converter:
    sheet: Sheet
    options: ReadOptions

    def holds_numbers(self, column: Column) -> bool:
        """Whether it is meant to, though some cells may be faulty."""
        if declared := self.sheet.declared.get(column.name):
            return declared == "numeric"
        return column.is_numeric or (_mostly_numbers(column) and not _is_scale(column))

    def feature(self, column: Column) -> Column:
        """The column as the kind that its cells suggest."""
        return self.numeric(column) if self.holds_numbers(column) else self.nominal(column)

    def target(self, column: Column) -> Column:
        """Words are classes, and so are numbers that look like codes."""
        is_open = not column.is_numeric and column.name not in self.sheet.declared
        is_short = len(column.levels) <= 2 * MOST_NUMBERED_CLASSES
        if is_open and is_short and _are_codes(classes := self.classes(column)):
            return classes
        return self.feature(column)

    def classes(self, column: Column, levels: Sequence[str] = ()) -> Column:
        """Nominal, where 1 and 1.0 are one class under its first spelling."""
        column = self.nominal(column)
        spellings = {_without_point(level): level for level in reversed([*levels, *column.levels])}
        known = set(levels)
        return recoded(
            column, [x if x in known else spellings[_without_point(x)] for x in column.levels], levels
        )

    def nominal(self, column: Column, levels: Sequence[str] = ()) -> Column:
        if column.is_numeric:
            column = Column.nominal(
                column.name, [None if x is None else f"{x:.15g}" for x in column.values()]
            )
        return recoded(column, column.levels, levels) if levels else column

    def ordinal(self, column: Column, levels: Sequence[str]) -> Column:
        column = self.nominal(column, levels)
        if len(beyond := np.flatnonzero(column.data >= len(levels))):
            value = column.levels[column.data[beyond[0]]]
            raise self.sheet.error(
                beyond[0], f"{value!r} is not among the levels of {column.name!r}: {', '.join(levels)}"
            )
        return Column(column.name, "ordinal", column.data, tuple(levels))

    def numeric(self, column: Column) -> Column:
        if not column.is_numeric:
            column = Column.numeric(column.name, np.append(self._numbers(column), np.nan)[column.data])
        if len(huge := np.flatnonzero(np.abs(column.data) > LARGEST_NUMBER)):
            raise self.sheet.error(
                huge[0], f"the number in column {column.name!r} is beyond {LARGEST_NUMBER:g}"
            )
        return column

    def ids(self, column: Column) -> Array:
        if column.missing.any():
            raise self.sheet.error(
                int(column.missing.argmax()), f"this row has no id in column {column.name!r}"
            )
        if column.is_numeric and np.abs(column.data).max() < 2**53 and not (column.data % 1).any():
            ids = codes = column.data.astype(np.int64)
        else:
            column = self.classes(column)
            values = [as_id(_without_point(level)) for level in column.levels]
            ids = np.array(values, np.int64 if all(isinstance(x, int) for x in values) else object)[
                column.data
            ]
            codes = column.data
        order = np.argsort(codes, kind="stable")
        if len(repeats := order[1:][np.diff(codes[order]) == 0]):
            row = repeats.min()
            earlier = self.sheet.lines[np.argmax(codes == codes[row])]
            raise self.sheet.error(
                row,
                f"the id {ids[row]} is also on line {earlier}. To number the rows, --ignore {column.name}",
            )
        return ids

    def _numbers(self, column: Column) -> NDArray[np.float64]:
        """The number that each level stands for."""
        mark = self.options.decimal or numerals.decimal_mark(column.levels) or self._unshown_mark(column)
        numbers = np.array([numerals.parse(level, mark) for level in column.levels], np.float64)
        for code in np.flatnonzero(np.isnan(numbers)).tolist():
            text = column.levels[code]
            if numerals.is_number(text):
                raise self._refusal(
                    column, code, f"does not have the decimal mark {mark!r}, as the others do"
                )
            if text.lower() not in numerals.NO_NUMBER and (column.data == code).any():
                cure = "Correct it, give it to --missing, or give the column to --nominal"
                raise self._refusal(column, code, f"is not a number, as the others are. {cure}")
        if numerals.unit("".join(column.levels)):
            units = {
                code: numerals.unit(column.levels[code])
                for code in np.flatnonzero(~np.isnan(numbers)).tolist()
            }
            first = next(iter(units), 0)
            for code, unit in units.items():
                if unit != units[first]:
                    raise self._refusal(column, code, f"is not in the same unit as {column.levels[first]!r}")
        return numbers

    def _unshown_mark(self, column: Column) -> str:
        """The decimal mark for a column whose numbers can all be read with either."""
        code = next((i for i, level in enumerate(column.levels) if "." in level or "," in level), None)
        if code is None or not numerals.is_number(column.levels[code]):
            return "."
        mark = self._mark_of_file or (self.sheet.decimal if "." in column.levels[code] else None)
        if mark is None:
            raise self._refusal(
                column, code, "may be a fraction or thousands. Give --decimal . or --decimal ,"
            )
        return mark

    @cached_property
    def _mark_of_file(self) -> str | None:
        columns = self.sheet.columns
        if any(column.is_numeric and (column.data % 1 > 0).any() for column in columns):
            return self.sheet.decimal
        return numerals.decimal_mark(chain.from_iterable(c.levels for c in columns if _mostly_numbers(c)))

    def _refusal(self, column: Column, code: int, complaint: str) -> LoadError:
        row = int(np.argmax(column.data == code))
        return self.sheet.error(row, f"{column.levels[code][:60]!r} in column {column.name!r} {complaint}")


def with_na_missing(sheet: Sheet) -> Sheet:
    """Where NA is a missing number, it is a missing word too, unless it stands among codes such as EU."""
    having = [c for c in sheet.columns if "NA" in c.levels and c.name not in sheet.declared]
    if not any(map(_mostly_numbers, having)):
        return sheet
    cleared = {
        column: recoded(column, [None if level == "NA" else level for level in column.levels])
        for column in having
        if not all(len(level) < 4 and level.isupper() for level in column.levels)
    }
    return replace(sheet, columns=[cleared.get(column, column) for column in sheet.columns])


def as_id(text: str) -> int | str:
    """An integer if it is spelt as one, so that 007 keeps its zeros."""
    digits = text.removeprefix("-")
    return int(text) if len(text) < 19 and digits.isdecimal() and str(int(text)) == text else text


def _without_point(level: str) -> str:
    return level[:-2] if level.endswith(".0") and numerals.is_number(level) else level


def _are_codes(column: Column) -> bool:
    """A few whole numbers, that either recur often or count up from about 0."""
    count = len(column.levels)
    numbers = [numerals.parse(level, ".") for level in column.levels if numerals.is_number(level)]
    counts_up = all(-1 <= number <= count for number in numbers) and count < max(3, len(column))
    are_whole = all(number.is_integer() for number in numbers)
    return are_whole and count <= MOST_NUMBERED_CLASSES and (counts_up or count <= len(column) / 2)


def _is_scale(column: Column) -> bool:
    """A few recurring values, of which some are words: 2, 4, many."""
    if len(column.levels) > min(MOST_STEPS_OF_A_SCALE, len(column) / 2):
        return False
    words = {
        level: int((column.data == code).sum())
        for code, level in enumerate(column.levels)
        if not numerals.is_number(level) and level.lower() not in numerals.NO_NUMBER
    }
    return bool(words) and min(words.values()) > 1 and not any(map(_PLACEHOLDER.fullmatch, words))


def _mostly_numbers(column: Column) -> bool:
    """By rows or by distinct values, so that a few words in a column of numbers are not taken for classes."""
    levels = column.levels[:1000]
    counts = np.bincount(column.data + 1, minlength=len(levels) + 1)[1 : len(levels) + 1]
    numbers = np.array([numerals.is_number(level) for level in levels], bool)
    words = ~numbers & np.array([level.lower() not in numerals.NO_NUMBER for level in levels], bool)
    return bool(counts[numbers].sum() > counts[words].sum() or numbers.sum() > 2 * words.sum())
