"""A file's cells, before anything is known of what they mean."""

import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from defrule.model.errors import LoadError, Position

from .numerals import is_number
from .options import ReadOptions
from .table import MISSING, Array, Column, Value

# The rest are a spreadsheet's errors, which keep their spelling when it is saved as CSV.
BLANKS = ("", "?", "#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!", "#NULL!")
_RULE = re.compile(r":?[-=]{2,}:?|:-:?|-:")  # under a header, as Markdown and databases draw it
_TOTALS = {"total", "totals", "grand total", "sum", "average", "mean"}


@dataclass(frozen=True, eq=False)
class Sheet:
    """A column is numeric if the reader is sure of that, and otherwise nominal, with the cells as levels."""

    file: str
    columns: list[Column]
    lines: Array
    notes: tuple[str, ...] = ()
    declared: dict[str, str] = field(default_factory=dict)  # by name: numeric, nominal, text or date
    decimal: str | None = "."  # what the format suggests where the numbers do not tell
    to_predict: tuple[int | str, ...] = ()
    roles: dict[str, str] = field(default_factory=dict)  # by name, where the file says: target, id or aside

    def find(self, name: str) -> Column | None:
        """By its exact name or, failing that, whatever the case."""
        alike = self._by_folded_name.get(name.strip().casefold(), [])
        found = [column for column in alike if column.name == name] or alike
        return found[0] if len(found) == 1 else None

    @cached_property
    def _by_folded_name(self) -> dict[str, list[Column]]:
        groups: dict[str, list[Column]] = {}
        for column in self.columns:
            groups.setdefault(column.name.strip().casefold(), []).append(column)
        return groups

    def error(self, row: int, message: str) -> LoadError:
        return LoadError(message, Position(self.file, int(self.lines[row])))


def tidy(cell: str) -> str:
    if cell.isascii():
        return cell.strip()
    return unicodedata.normalize(
        "NFC", cell.replace("\u200b", "").replace("\ufeff", "").replace("\xa0", " ")
    ).strip()


def recoded(column: Column, renamed: Iterable[str | None], levels: Iterable[str] = ()) -> Column:
    """`column` with each of its levels given a new name, or made missing. `levels` come first."""
    mapping = Column.nominal(column.name, renamed, levels)
    return replace(mapping, data=np.append(mapping.data, np.int32(MISSING))[column.data])


def tidied(raw: Column, options: ReadOptions) -> Column:
    blanks = {*BLANKS, *options.missing}
    return recoded(raw, [None if level in blanks else level for level in map(tidy, raw.levels)])


def without_padding(sheet: Sheet) -> Sheet:
    """Drop empty rows, repeats of the header, rules, totals, and columns with neither name nor value."""
    columns = [column for column in sheet.columns if column.name or not column.missing.all()]
    sheet = replace(sheet, columns=columns)
    if sheet.declared or not len(sheet.lines):
        return sheet
    padding = np.logical_and.reduce([column.missing for column in columns] or [sheet.lines > 0])
    named = [column for column in columns if column.name]
    if named and all(column.name in column.levels for column in named):
        padding |= np.logical_and.reduce([c.data == c.levels.index(c.name) for c in named])
    padding[0] |= all(_RULE.fullmatch(str(cell)) for cell in _cells(columns, 0))
    end = len(padding)
    while columns and end > 1 and (padding[end - 1] or _is_total(columns, end - 1)):
        end -= 1
    if len(totals := sheet.lines[end:][~padding[end:]]):
        sheet = replace(sheet, notes=(*sheet.notes, f"skipped the totals from line {totals[0]} on"))
    padding[end:] = True
    if not padding.any():
        return sheet
    kept = [_used_levels(column.take(~padding)) for column in columns]
    return replace(sheet, columns=kept, lines=sheet.lines[~padding])


def _cells(columns: list[Column], row: int) -> list[Value]:
    return [column.take(slice(row, row + 1)).values()[0] for column in columns]


def _is_total(columns: list[Column], row: int) -> bool:
    label, *rest = _cells(columns, row)
    return (
        str(label).lower().rstrip(":") in _TOTALS
        and columns[0].data[row] not in columns[0].data[:row]
        and all(cell is None or is_number(str(cell)) for cell in rest)
    )


def _used_levels(column: Column) -> Column:
    if column.is_numeric:
        return column
    counts = np.bincount(column.data + 1, minlength=len(column.levels) + 1)[1:]
    return recoded(
        column, [level if count else None for level, count in zip(column.levels, counts, strict=True)]
    )
