"""CSV and its relatives."""

import csv
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import replace
from itertools import chain, count, islice
from math import nan

import numpy as np
from numpy.typing import NDArray

from defrule.model.errors import LoadError, Position

from ..layout import HEAD_ROWS, Layout, Row, find_layout, from_rows
from ..numerals import decimal_mark, is_number
from ..options import ReadOptions
from ..sheet import BLANKS, Sheet
from ..table import Column

# Where two fit equally well the earlier wins, since commas also turn up inside numbers and words.
DELIMITERS = {"\t": "tabs", ";": "semicolons", "|": "bars", ",": "commas", " ": "spaces"}

# Leading zeros and very long integers are codes, whose spelling matters.
_PLAIN_NUMBER = re.compile(r"-?(?:0|[1-9][0-9]{0,14})(?:\.[0-9]+)?(?:[eE][+-]?[0-9]+)?")


def read(file: str, text: str, options: ReadOptions) -> Sheet:
    lines = text.rstrip("\n\x1a").split("\n")
    delimiter = options.delimiter or _find_delimiter(file, lines)
    if delimiter == " ":
        lines = [line.rstrip() for line in lines]
    head = list(islice(rows_of(file, lines, delimiter), HEAD_ROWS))
    layout = find_layout(file, head, options)
    rows = head[layout.start :]
    if _has_row_names(lines, rows, delimiter, len(layout.names)):
        layout = replace(layout, names=["", *layout.names])
    if _is_from_r(text, lines, rows):
        options = replace(options, missing=(*options.missing, "NA"))
    sheet = None
    # NumPy's parser and the csv module differ on spaces before a quote, and on quotes left open.
    parsers_agree = delimiter != " " and ('"' not in text or (' "' not in text and text.count('"') % 2 == 0))
    may_have_footnotes = delimiter not in lines[-1].rstrip(delimiter + " ")
    if len(head) == HEAD_ROWS > layout.start and parsers_agree and not may_have_footnotes:
        sheet = _read_long(file, lines, rows, delimiter, layout, options)
    if sheet is None:
        sheet = from_rows(file, list(rows_of(file, lines, delimiter))[layout.start :], layout, options)
        sheet = replace(sheet, decimal=_usual_mark(delimiter))
    return replace(sheet, notes=(f"separated by {DELIMITERS.get(delimiter, delimiter)}", *sheet.notes))


def _usual_mark(delimiter: str) -> str | None:
    return None if delimiter == ";" else "."


def _has_row_names(lines: list[str], rows: Sequence[Row], delimiter: str, width: int) -> bool:
    """R writes a name before each row, and no heading for it. A stray delimiter must not pass for that."""
    if (
        not rows
        or any(len(cells) != width + 1 for _, cells in rows)
        or not any(c[-1].strip() for _, c in rows)
    ):
        return False
    names = [cells[0] for _, cells in rows]
    are_quoted = all(lines[line - 1].startswith('"') for line, _ in rows)
    count_up = delimiter != "," and any(names == [*map(str, range(i, i + len(names)))] for i in (0, 1))
    return len(set(names)) == len(names) and (are_quoted or count_up or delimiter == "\t")


def _is_from_r(text: str, lines: list[str], rows: Sequence[Row]) -> bool:
    """R quotes every word, so its bare NA is a missing value and not Namibia."""
    quotes_words = bool(rows) and lines[0].startswith('"') and any('"' in lines[line - 1] for line, _ in rows)
    return quotes_words and "NA" in text and '"NA"' not in text


def rows_of(file: str, lines: Sequence[str], delimiter: str) -> Iterator[Row]:
    """The rows that are neither empty nor the fence around a table pasted from Markdown."""
    # The empty line after the last is swallowed only by a quote that is still open.
    ended = chain((line + "\n" for line in lines), ["\n"])
    reader = csv.reader(ended, delimiter=delimiter, skipinitialspace=True)
    line = 1
    try:
        for cells in reader:
            if cells and reader.line_num > len(lines):
                raise LoadError("a quote in this row is never closed", Position(file, line))
            if reader.line_num > line and not _closes_quotes(lines[line - 1 : reader.line_num], delimiter):
                raise LoadError(
                    f"a quote in this row runs on to line {reader.line_num}", Position(file, line)
                )
            if (joined := "".join(cells).strip()) and not (len(cells) == 1 and joined.startswith("```")):
                yield line, cells
            line = reader.line_num + 1
    except csv.Error as error:
        message = (
            f"a quote in this row is never closed, or a cell is over {csv.field_size_limit():,} characters"
        )
        raise LoadError(message, Position(file, line)) from error


def _closes_quotes(lines: Sequence[str], delimiter: str) -> bool:
    """The csv module lets two stray quotes swallow the rows between them, unless it is strict."""
    try:
        list(csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True))
    except csv.Error:
        return False
    return True


def _find_delimiter(file: str, lines: Sequence[str]) -> str:
    """The one that cuts the most rows into the same number of cells."""
    sample = [line[:100_000] for line in islice(filter(str.strip, lines), 50)]

    def agreeing(delimiter: str) -> int:
        rows = (next(csv.reader([line], delimiter=delimiter, skipinitialspace=True)) for line in sample)
        widths = Counter(len(cells) for cells in rows if len(cells) > 1)
        return max(widths.values(), default=0)

    if not sample:
        raise LoadError(f"{file} is empty")
    scores = {delimiter: agreeing(delimiter) for delimiter in DELIMITERS}
    spaces = scores.pop(" ")
    best = max(scores, key=scores.__getitem__)
    return " " if spaces > 2 * scores[best] else best


def _read_long(
    file: str, lines: list[str], head: Sequence[Row], delimiter: str, layout: Layout, options: ReadOptions
) -> Sheet | None:
    """Let the first rows say which columns hold plain numbers, and with which decimal mark."""
    names = layout.names
    blanks = {*BLANKS, *options.missing}
    samples = [
        {cell for _, row in head if index < len(row) and (cell := row[index].strip()) not in blanks}
        for index in range(len(names))
    ]
    shown = {decimal_mark(cells) for cells in samples} - {None} or {_usual_mark(delimiter)}
    mark = options.decimal or (shown.pop() if len(shown) == 1 else None)

    def is_plain(name: str, cells: set[str]) -> bool:
        are_numbers = all(
            _PLAIN_NUMBER.fullmatch(_with_point(cell) if mark == "," else cell) for cell in cells
        )
        # A column of few values may be classes or a scale, and is as quick to read by its spellings.
        return are_numbers and len(cells) > HEAD_ROWS / 2 and not options.keeps_spelling(name)

    numeric = {index for index, name in enumerate(names) if mark and is_plain(name, samples[index])}
    first = head[0][0]
    body = lines[first - 1 :]
    if (columns := read_regular(body, delimiter, names, numeric, blanks, mark)) is None:
        return None
    return replace(layout.sheet(file, columns, filled_lines(body, first), options), decimal=mark)


def _with_point(cell: str) -> str:
    """For a number with a decimal comma. One that has a point as well is spoilt, so that it fails."""
    return cell.replace(".", "?").replace(",", ".")


def filled_lines(body: list[str], first_line: int) -> NDArray[np.intp]:
    return np.flatnonzero(np.fromiter(body, bool, len(body))) + first_line


def read_regular(
    body: list[str],
    delimiter: str,
    names: list[str],
    numeric: Collection[int],
    blanks: Collection[str],
    mark: str | None = ".",
) -> list[Column] | None:
    """Read one row a line with NumPy's parser, which makes no strings of numbers. Words are left untidy.

    None if any line is out of the ordinary: the caller then takes the slow way, which can say what is wrong.
    """
    dtype = [(str(index), float if index in numeric else np.int32) for index in range(len(names))]

    def number(cell: str) -> float:
        if cell.strip() in blanks:
            return nan
        return float((_with_point(cell) if mark == "," else cell).replace("_", "?"))

    # Each other cell becomes the code of its spelling as it is read.
    spellings = {i: defaultdict[str, int](count().__next__) for i in range(len(names)) if i not in numeric}
    coding: dict[int | str, Callable[[str], float]] = {i: codes.__getitem__ for i, codes in spellings.items()}
    allowing_blanks = coding | dict.fromkeys(numeric, number)
    is_numpys_spelling = mark != "," and not any(map(is_number, blanks))
    for converters in [coding, allowing_blanks] if is_numpys_spelling else [allowing_blanks]:
        try:
            records = np.loadtxt(
                body, dtype, comments=None, delimiter=delimiter, converters=converters, quotechar='"', ndmin=1
            )
        except (ValueError, TypeError):
            continue
        if len(records) != len(body) - body.count(""):
            return None
        return [
            Column.numeric(name, records[str(index)])
            if index in numeric
            else Column(name, "nominal", records[str(index)], tuple(spellings[index]))
            for index, name in enumerate(names)
        ]
    return None
