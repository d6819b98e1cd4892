"""Finding the table among untidy rows: its title, header and footnotes."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise

import numpy as np

from defrule.model.errors import LoadError, Position

from . import orange
from .numerals import is_number
from .options import ReadOptions
from .sheet import BLANKS, Sheet, tidied, tidy
from .table import Array, Column

Row = tuple[int, Sequence[str]]  # its line, and its cells

HEAD_ROWS = 200


@dataclass(frozen=True)
class Layout:
    names: list[str]
    start: int  # the index of the first row of data
    notes: tuple[str, ...]
    marks: orange.Marks = field(default_factory=orange.Marks)

    def sheet(self, file: str, raw: list[Column], lines: Array, options: ReadOptions) -> Sheet:
        columns = [column if column.is_numeric else tidied(column, options) for column in raw]
        return Sheet(file, columns, lines, self.notes, self.marks.declared, roles=self.marks.roles)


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
        names = [" ".join(name.split()) for name in rows[top]]
        marks = orange.marks(file, names, rows[top + 1 :])
        notes += ["with Orange's types"] * bool(marks.rows)
        return Layout(names, top + 1 + marks.rows, tuple(notes), marks)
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
    if not names and not _could_be_headings(numbers):
        return False
    raise LoadError(
        f"this line {'looks like a row of data' if names else 'holds only numbers'}: "
        f"give --header {position.line} if it names the columns, or --header 0 if it is data",
        position,
    )


def _count_up(numbers: list[str]) -> bool:
    start = int(numbers[0]) if len(numbers) > 1 and numbers[0].isdecimal() else None
    return start is not None and numbers == [str(start + step) for step in range(len(numbers))]


def _could_be_headings(numbers: list[str]) -> bool:
    """Years, wavelengths and the like are whole, and rise."""
    are_whole = len(numbers) > 2 and all(map(str.isdecimal, numbers))
    return are_whole and all(a < b for a, b in pairwise(map(int, numbers)))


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
    least = 0 if layout.marks.rows else named  # Orange lets a row end early
    for line, cells in rows:
        if len(cells) != width and (len(cells) < least or any(map(tidy, cells[named:]))):
            cause = "a cell is lost" if len(cells) < named else "a cell may need quotes around it"
            raise LoadError(
                f"the header has {named} cells, but this row has {len(cells)}: {cause}", Position(file, line)
            )
    width = min(width, max([named, *(len(cells) for _, cells in rows)]))
    even = [cells if len(cells) == width else [*cells, *[""] * width][:width] for _, cells in rows]
    columns = [Column.nominal(name, [row[i] for row in even]) for i, name in enumerate(layout.names[:width])]
    return replace(layout, notes=notes).sheet(file, columns, np.array([line for line, _ in rows]), options)
