"""A file's cells, before anything is known of what they mean; and finding the table among untidy rows."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from defrule.model.errors import LoadError, Position

from .numerals import is_number
from .options import ReadOptions
from .table import MISSING, Column, Value

Row = tuple[int, Sequence[str]]  # its line, and its cells

BLANKS = ("", "?")
HEAD_ROWS = 200
_RULE = re.compile(r":?[-=]{2,}:?|:-:?|-:")  # under a header, as Markdown and databases draw it
_TOTALS = {"total", "totals", "grand total", "sum", "average", "mean"}


@dataclass(frozen=True, eq=False)
class Sheet:
    """A column is numeric if the reader is sure of that, and otherwise nominal, with the cells as levels."""

    file: str
    columns: list[Column]
    lines: NDArray[Any]
    notes: tuple[str, ...] = ()
    declared: dict[str, str] = field(default_factory=dict)  # by name: numeric, nominal or text
    decimal: str | None = "."  # what the format suggests where the numbers do not tell
    to_predict: tuple[int | str, ...] = ()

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


@dataclass(frozen=True)
class Layout:
    names: list[str]
    start: int  # the index of the first row of data
    notes: tuple[str, ...]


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


def text_column(name: str, cells: Iterable[str | None], options: ReadOptions) -> Column:
    return tidied(Column.nominal(name, cells), options)


def tidied(raw: Column, options: ReadOptions) -> Column:
    blanks = {*BLANKS, *options.missing}
    return recoded(raw, [None if level in blanks else level for level in map(tidy, raw.levels)])


def find_layout(file: str, head: Sequence[Row], options: ReadOptions) -> Layout:
    """Find the header among the first rows that are not empty."""
    rows = [[tidy(cell) for cell in cells] for _, cells in head]
    lines = [line for line, _ in head]
    if not rows:
        raise LoadError(f"{file} is empty")
    if options.header and options.header not in lines:
        raise LoadError(f"{file} has no header on line {options.header}")
    top = lines.index(options.header) if options.header else _title_rows(rows, lines)
    notes = [f"skipped the text above line {lines[top]}"] if top else []
    if options.header is None:
        names_a_column = not {options.target, *options.numeric, *options.nominal}.isdisjoint(rows[top])
        has_header = names_a_column or _is_header(rows[top], rows[top + 1 :], Position(file, lines[top]))
    else:
        has_header = options.header > 0
    if has_header:
        return Layout([" ".join(name.split()) for name in rows[top]], top + 1, tuple(notes))
    return Layout([f"column{i + 1}" for i in range(len(rows[top]))], top, (*notes, "no header"))


def _title_rows(rows: list[list[str]], lines: list[int]) -> int:
    filled = [sum(map(bool, row)) for row in rows]
    width = max(Counter(filled).items(), key=lambda item: (item[0] > 1, item[1], item[0]))[0]
    for index, count in enumerate(filled[:-1]):
        stands_apart = lines[index + 1] > lines[index] + 1 and count < width - 1
        is_remark = rows[index][0].startswith("#") and count != width
        if not (count <= width / 2 or stands_apart or is_remark):
            return index
    return 0


def _is_header(first: list[str], rest: list[list[str]], position: Position) -> bool:
    """It is one unless most of its cells could as well stand further down their columns."""
    rest = [row for row in rest if row != first or any(map(is_number, first))]  # joined files repeat it
    numbers, recurring, names = [], 0, 0
    for index, cell in enumerate(first):
        below = {row[index] for row in rest if index < len(row)}
        if is_number(cell) and any(map(is_number, below)):
            numbers.append(cell)
        elif cell not in BLANKS:
            recurring += cell in below
            names += cell not in below
    if recurring and not names:
        return False
    if _count_up(numbers) and (names or numbers[0] == "0"):  # years, or a data frame's default names
        return True
    if names >= max(1, len(numbers) + recurring):
        return True
    raise LoadError(
        f"this line {'looks like a row of data' if names else 'holds only numbers'}: "
        f"give --header {position.line} if it names the columns, or --header 0 if it is data",
        position,
    )


def _count_up(numbers: list[str]) -> bool:
    start = int(numbers[0]) if len(numbers) > 1 and numbers[0].isdecimal() else None
    return start is not None and numbers == [str(start + step) for step in range(len(numbers))]


def _footnotes(rows: Sequence[Row], width: int) -> int:
    """How many of the last rows are lone words or sentences, set apart by an empty line."""
    count = 0
    for place in range(len(rows) - 1, 0, -1):
        (above, _), (line, cells) = rows[place - 1 : place + 1]
        may_await_label = len(cells) == width <= 2
        if any(map(tidy, cells[1:])) or is_number(tidy(cells[0])) or may_await_label:
            break
        if line > above + 1:
            count = len(rows) - place
    return count


def from_rows(file: str, rows: Sequence[Row], layout: Layout, options: ReadOptions) -> Sheet:
    width, notes = len(layout.names), layout.notes
    if footnotes := _footnotes(rows, width):
        rows, notes = rows[:-footnotes], (*notes, f"skipped the text from line {rows[-footnotes][0]} on")
    named = max((index + 1 for index, name in enumerate(layout.names) if name), default=0)
    for line, cells in rows:
        if len(cells) != width and (len(cells) < named or any(map(tidy, cells[named:]))):
            cause = "a cell is lost" if len(cells) < named else "a cell may need quotes around it"
            raise LoadError(
                f"the header has {named} cells, but this row has {len(cells)}: {cause}", Position(file, line)
            )
    width = min(width, max([named, *(len(cells) for _, cells in rows)]))
    even = [cells if len(cells) == width else [*cells, *[""] * width][:width] for _, cells in rows]
    columns = [
        text_column(name, [row[i] for row in even], options) for i, name in enumerate(layout.names[:width])
    ]
    return Sheet(file, columns, np.array([line for line, _ in rows]), notes)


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
