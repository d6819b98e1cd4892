"""CSV and its relatives."""

import csv
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import replace
from itertools import chain, count, islice
from math import nan

import numpy as np

from defrule.model.errors import LoadError, Position

from ..numerals import decimal_mark
from ..options import ReadOptions
from ..sheet import BLANKS, HEAD_ROWS, Row, Sheet, find_layout, from_rows, tidied
from ..table import Column

# Where two fit equally well the earlier wins, since commas also turn up inside numbers and words.
DELIMITERS = {"\t": "tabs", ";": "semicolons", "|": "bars", ",": "commas", " ": "spaces"}

# Leading zeros and very long integers are codes, whose spelling matters.
_PLAIN_NUMBER = re.compile(r"-?(?:0|[1-9][0-9]{0,14})(?:\.[0-9]+)?(?:[eE][+-]?[0-9]+)?")
_SWAP = bytes.maketrans(b".,", b",.")


def read(file: str, text: str, options: ReadOptions) -> Sheet:
    lines = text.rstrip("\n\x1a").split("\n")
    delimiter = options.delimiter or _find_delimiter(file, lines)
    head = list(islice(rows_of(file, lines, delimiter), HEAD_ROWS))
    layout = find_layout(file, head, options)
    sheet = None
    # NumPy's parser and the csv module differ on spaces before a quote, and on quotes left open.
    parsers_agree = delimiter != " " and ('"' not in text or (' "' not in text and text.count('"') % 2 == 0))
    may_have_footnotes = delimiter not in lines[-1].rstrip(delimiter + " ")
    if len(head) == HEAD_ROWS > layout.start and parsers_agree and not may_have_footnotes:
        sheet = _read_long(file, lines, head[layout.start :], delimiter, layout.names, options)
    if sheet is None:
        sheet = from_rows(file, list(rows_of(file, lines, delimiter))[layout.start :], layout, options)
        sheet = replace(sheet, decimal=_usual_mark(delimiter))
    return replace(sheet, notes=(f"separated by {DELIMITERS.get(delimiter, delimiter)}", *layout.notes))


def _usual_mark(delimiter: str) -> str | None:
    return None if delimiter == ";" else "."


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
    file: str, lines: list[str], head: Sequence[Row], delimiter: str, names: list[str], options: ReadOptions
) -> Sheet | None:
    """Let the first rows say which columns hold plain numbers, and with which decimal mark."""
    samples = [
        {cell for _, row in head if index < len(row) and (cell := row[index].strip()) not in BLANKS}
        for index in range(len(names))
    ]
    shown = {decimal_mark(cells) for cells in samples} - {None} or {_usual_mark(delimiter)}
    mark = options.decimal or (shown.pop() if len(shown) == 1 else None)
    swaps = mark == "," and delimiter not in ".," and not options.missing
    spelt = {name.casefold() for name in (*options.nominal, *options.ordinal)}
    target = (options.target or names[-1]).casefold()

    def is_plain(name: str, cells: set[str]) -> bool:
        cells = set(map(_swapped, cells)) if swaps else cells
        may_be_classes = name == target and len(cells) <= HEAD_ROWS / 2
        return (
            bool(cells) and all(map(_PLAIN_NUMBER.fullmatch, cells)) and not (name in spelt or may_be_classes)
        )

    numeric = {
        i for i, name in enumerate(names) if (swaps or mark == ".") and is_plain(name.casefold(), samples[i])
    }
    first = head[0][0]
    body = _swapped("\n".join(lines[first - 1 :])).split("\n") if swaps else lines[first - 1 :]
    if (sheet := read_regular(file, body, first, delimiter, names, numeric, options)) is None:
        return None
    columns = (
        [replace(c, levels=tuple(map(_swapped, c.levels))) for c in sheet.columns] if swaps else sheet.columns
    )
    return replace(sheet, columns=columns, decimal=mark)


def _swapped(text: str) -> str:
    """Points for commas and commas for points, since NumPy knows only the decimal point."""
    return text.encode().translate(_SWAP).decode()


def read_regular(
    file: str,
    body: list[str],
    first_line: int,
    delimiter: str,
    names: list[str],
    numeric: Collection[int],
    options: ReadOptions,
) -> Sheet | None:
    """Read one row a line with NumPy's parser, which makes no strings of numbers.

    None if any line is out of the ordinary: the caller then takes the slow way, which can say what is wrong.
    """
    line_numbers = np.flatnonzero(np.fromiter(body, bool, len(body))) + first_line
    blanks = {*BLANKS, *options.missing}
    dtype = [(str(index), float if index in numeric else np.int32) for index in range(len(names))]

    def number(cell: str) -> float:
        return nan if cell.strip() in blanks else float(cell.replace("_", "?"))

    # Each other cell becomes the code of its spelling as it is read.
    spellings = {i: defaultdict[str, int](count().__next__) for i in range(len(names)) if i not in numeric}
    coding: dict[int | str, Callable[[str], float]] = {i: codes.__getitem__ for i, codes in spellings.items()}
    allowing_blanks = coding | dict.fromkeys(numeric, number)
    for converters in [allowing_blanks] if options.missing else [coding, allowing_blanks]:
        try:
            records = np.loadtxt(
                body, dtype, comments=None, delimiter=delimiter, converters=converters, quotechar='"', ndmin=1
            )
        except (ValueError, TypeError):
            continue
        if len(records) != len(line_numbers):
            return None
        columns = [
            Column.numeric(name, records[str(index)])
            if index in numeric
            else tidied(Column(name, "nominal", records[str(index)], tuple(spellings[index])), options)
            for index, name in enumerate(names)
        ]
        return Sheet(file, columns, line_numbers)
    return None
