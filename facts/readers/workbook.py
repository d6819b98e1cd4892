"""Excel's xlsx."""

import io
import re
import warnings
import zipfile
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from dataclasses import replace
from decimal import ROUND_HALF_UP, Decimal
from functools import lru_cache
from typing import Any

import openpyxl
from openpyxl.utils import coordinate_to_tuple, range_boundaries

from defrule.files import MAX_FILE_BYTES
from defrule.model.errors import DefruleError, LoadError

from ..layout import HEAD_ROWS, Row, find_layout, from_rows
from ..numerals import typed_text
from ..options import ReadOptions, mentions
from ..sheet import Sheet

_MERGED = re.compile(rb'mergeCell ref="([A-Z]+[0-9]+:[A-Z]+[0-9]+)"')
_FORMULA = re.compile(rb"<c ([^<>]*)>\s*<f\b[^<>]*(?:/>|>[^<]*</f>)\s*(?:<v>([^<]*)</v>)?")
_PLACE = re.compile(rb'\br="([A-Z]+[0-9]+)"')
_UNSAVED = "\0"  # stands for a formula with no value; no cell can hold it

# In a number format: quoted text, colours and currencies in brackets, and escaped or padding characters.
_DECORATION = re.compile(r'"[^"]*"|\[[^]]*]|[\\_*].')
_DIGITS = re.compile(r"[^#0?./]*([#0?,]*[#0?])?(?:\.([#0?]*))?(,*)[^#0?/@]*")


def read(file: str, content: bytes, options: ReadOptions) -> Sheet:
    try:
        tables = _tables(file, content, options.sheet)
    except DefruleError:
        raise
    except Exception as error:  # a damaged archive can fail anywhere in zipfile, the XML parser or openpyxl
        raise LoadError(f"{file} is not a readable xlsx workbook: {error}") from error
    if not tables:
        raise LoadError(f"{file} has no sheet with a table on it")
    if len(tables) > 1:
        raise LoadError(f"{file} has several tables; choose one with --sheet: {', '.join(tables)}")
    [(title, rows)] = tables.items()
    width = max(len(cells) for _, cells in rows)
    rows = [(line, [*cells, *[""] * (width - len(cells))]) for line, cells in rows]
    layout = find_layout(file, rows[:HEAD_ROWS], options)
    sheet = from_rows(file, rows[layout.start :], layout, options)
    _require_values(sheet, options)
    return replace(sheet, notes=(f"sheet {title}", *sheet.notes))


def _require_values(sheet: Sheet, options: ReadOptions) -> None:
    unsaved = [
        c for c in sheet.columns if _UNSAVED in (c.name, *c.levels) and not mentions(options.ignore, c.name)
    ]
    if unsaved:
        names = ", ".join("the header" if c.name == _UNSAVED else f"column {c.name!r}" for c in unsaved)
        raise LoadError(
            f"{sheet.file} has formulas with no saved value, in {names}. "
            "Open it in a spreadsheet program and save it again"
        )


def _tables(file: str, content: bytes, wanted: str | None) -> dict[str, list[Row]]:
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        if sum(member.file_size for member in archive.infolist()) > MAX_FILE_BYTES:
            raise LoadError(f"{file} unpacks to more than the limit of {MAX_FILE_BYTES >> 30} GiB")
        awaits_calculation = b'fullCalcOnLoad="1"' in archive.read("xl/workbook.xml")
    with warnings.catch_warnings(action="ignore"):  # about styles and extensions, which do not concern us
        book = openpyxl.load_workbook(io.BytesIO(content), read_only=True, data_only=True)
        if wanted is not None and wanted not in book.sheetnames:
            raise LoadError(f"{file} has no sheet {wanted!r}; it has {', '.join(book.sheetnames)}")
        pages = [book[wanted]] if wanted else [p for p in book.worksheets if p.sheet_state == "visible"]
        found = {page.title: _cells(page, awaits_calculation) for page in pages}
    return {title: rows for title, rows in found.items() if sum(len(cells) > 1 for _, cells in rows) > 1}


def _cells(page: Any, awaits_calculation: bool) -> list[Row]:
    with page._get_source() as file:  # a read-only sheet lists neither its merged cells nor its formulas
        source = file.read()
    return _unmerged(list(_rows(page, _unsaved(source, awaits_calculation))), _MERGED.findall(source))


def _unsaved(source: bytes, awaits_calculation: bool) -> set[tuple[int, int]]:
    """Where the formulas are that were never calculated. Some libraries write 0 for them all."""
    formulas = _FORMULA.findall(source) if b"<f" in source else []
    all_are_zero = awaits_calculation and all(value == b"0" for _, value in formulas)
    return {
        coordinate_to_tuple(place.decode())
        for attributes, value in formulas
        if all_are_zero or not (value or b't="str"' in attributes)
        for place in _PLACE.findall(attributes)
    }


def _rows(page: Any, unsaved: set[tuple[int, int]]) -> Iterator[Row]:
    page.reset_dimensions()  # some programs record a wrong size, and openpyxl would trust it
    for line, row in enumerate(page.iter_rows(), 1):
        cells = [
            _UNSAVED if (line, column) in unsaved else _shown(cell) for column, cell in enumerate(row, 1)
        ]
        while cells and not cells[-1].strip():
            cells.pop()
        if cells:
            yield line, cells


def _shown(cell: Any) -> str:
    """The value with the places, percent sign and leading zeros of its format."""
    if cell.data_type == "e":
        return "?"
    if type(cell.value) not in (int, float) or not (style := _style(cell.number_format)):
        return typed_text(cell.value)
    zeros, places, power, sign = style
    number = Decimal(f"{cell.value:.15g}").scaleb(power + places)  # Excel keeps 15 digits
    text = typed_text(float(number.to_integral_value(ROUND_HALF_UP).scaleb(-places)) + 0.0)  # never -0
    return text.zfill(zeros) + sign


@lru_cache
def _style(number_format: str) -> tuple[int, int, int, str] | None:
    """Least digits, decimal places, scale and sign. None for General, fractions and scientific notation."""
    code = _DECORATION.sub("", number_format).partition(";")[0]
    if not (match := _DIGITS.fullmatch(code)) or not (match[1] or match[2]):
        return None
    whole, places, thousands = match.groups("")
    return whole.count("0"), len(places), 2 * ("%" in code) - 3 * len(thousands), "%" * ("%" in code)


def _unmerged(rows: list[Row], ranges: list[bytes]) -> list[Row]:
    """A cell that is merged down several rows shows its value in all of them, but the file has it once."""
    lines = [line for line, _ in rows]
    for column, top, _, bottom in (range_boundaries(each.decode()) for each in ranges):
        first = bisect_left(lines, top)
        if lines[first : first + 1] == [top] and column <= len(rows[first][1]):
            for place in range(first + 1, bisect_right(lines, bottom)):
                line, cells = rows[place]
                before = [*cells, *[""] * column][: column - 1]
                rows[place] = line, [*before, rows[first][1][column - 1], *cells[column:]]
    return rows
