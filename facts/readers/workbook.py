"""Excel's xlsx."""

import io
import re
import warnings
import zipfile
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import openpyxl
from openpyxl.utils import range_boundaries

from defrule.files import MAX_FILE_BYTES
from defrule.model.errors import DefruleError, LoadError

from ..numerals import typed_text
from ..options import ReadOptions
from ..sheet import HEAD_ROWS, Row, Sheet, find_layout, from_rows

_MERGED = re.compile(rb'mergeCell ref="([A-Z]+[0-9]+:[A-Z]+[0-9]+)"')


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
    return replace(sheet, notes=(f"sheet {title}", *sheet.notes))


def _tables(file: str, content: bytes, wanted: str | None) -> dict[str, list[Row]]:
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        if sum(member.file_size for member in archive.infolist()) > MAX_FILE_BYTES:
            raise LoadError(f"{file} unpacks to more than the limit of {MAX_FILE_BYTES >> 30} GiB")
    with warnings.catch_warnings(action="ignore"):  # about styles and extensions, which do not concern us
        book = openpyxl.load_workbook(io.BytesIO(content), read_only=True, data_only=True)
        if wanted is not None and wanted not in book.sheetnames:
            raise LoadError(f"{file} has no sheet {wanted!r}; it has {', '.join(book.sheetnames)}")
        pages = [book[wanted]] if wanted else [p for p in book.worksheets if p.sheet_state == "visible"]
        found = {page.title: _unmerged(list(_rows(page)), page) for page in pages}
    return {title: rows for title, rows in found.items() if sum(len(cells) > 1 for _, cells in rows) > 1}


def _rows(page: Any) -> Iterator[Row]:
    page.reset_dimensions()  # some programs record a wrong size, and openpyxl would trust it
    for line, values in enumerate(page.iter_rows(values_only=True), 1):
        cells = [typed_text(value) for value in values]
        while cells and not cells[-1].strip():
            cells.pop()
        if cells:
            yield line, cells


def _unmerged(rows: list[Row], page: Any) -> list[Row]:
    """A cell that is merged down several rows shows its value in all of them, but the file has it once."""
    with page._get_source() as source:  # a read-only sheet does not list its merged cells
        ranges = _MERGED.findall(source.read())
    lines = [line for line, _ in rows]
    for column, top, _, bottom in (range_boundaries(each.decode()) for each in ranges):
        first = bisect_left(lines, top)
        if lines[first : first + 1] == [top] and column <= len(rows[first][1]):
            for place in range(first + 1, bisect_right(lines, bottom)):
                line, cells = rows[place]
                before = [*cells, *[""] * column][: column - 1]
                rows[place] = line, [*before, rows[first][1][column - 1], *cells[column:]]
    return rows
