"""From a user's file to a Table, with an account of how it was read."""

import re
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from defrule.files import read_bytes, read_text
from defrule.model.errors import LoadError

from .identifiers import all_differ
from .kinds import with_na_missing
from .numerals import is_number
from .options import ReadOptions
from .roles import Roles
from .sheet import Sheet, without_padding
from .table import Table

_FIRST_STATEMENT = re.compile(r"(?>(?:\s|[%;].*)*)(@relation|\([^\s,;()]++(?:\s|$))?", re.IGNORECASE)
_OTHER_FORMATS = {".xls", ".ods", ".numbers", ".json", ".parquet", ".gz", ".zip"}


@dataclass(frozen=True)
class Reading:
    table: Table
    file: str
    notes: tuple[str, ...]  # on the file as a whole
    remarks: dict[str, str]  # by column: why it is not a feature
    to_predict: tuple[int | str, ...]  # ids that the file itself asks about


def read_table(path: str | Path, options: ReadOptions | None = None, like: Table | None = None) -> Table:
    return read(path, options, like).table


def read(path: str | Path, options: ReadOptions | None = None, like: Table | None = None) -> Reading:
    """Read a table to learn from or, given that one as `like`, rows to predict, whose target is optional."""
    options = options or ReadOptions()
    sheet = without_padding(_read_sheet(str(path), options if like is None else _spelling(options, like)))
    if not len(sheet.lines):
        raise LoadError(f"{path} has no rows of data")
    roles = Roles(with_na_missing(_named(sheet)), options)
    table = roles.for_training() if like is None else roles.for_predicting(like)
    return Reading(table, sheet.file, sheet.notes, roles.remarks, sheet.to_predict)


def _read_sheet(file: str, options: ReadOptions) -> Sheet:
    suffix = Path(file).suffix.lower()
    if suffix in _OTHER_FORMATS:
        raise LoadError(f"{file}: {suffix} files cannot be read; save the table as CSV or xlsx")
    if suffix in (".xlsx", ".xlsm"):
        from .readers import workbook

        return workbook.read(file, read_bytes(file), options)
    text = read_text(file, options.encoding)
    if "\0" in text:
        raise LoadError(f"{file} is not a text file, or needs --encoding")
    match = _FIRST_STATEMENT.match(text)
    opening = match[1] if match and match[1] and suffix not in (".csv", ".tsv") else ""
    if suffix == ".arff" or opening.startswith("@"):
        from .readers import arff

        return arff.read(file, text, options)
    if suffix in (".fct", ".clp", ".facts") or opening:
        from .readers import clips

        return clips.read(file, text, options)
    from .readers import delimited

    return delimited.read(file, text, options)


def _spelling(options: ReadOptions, like: Table) -> ReadOptions:
    """Options under which a reader knows the training columns' names, and which of them are text."""
    columns = [*like.features, *([like.target] if like.target is not None else [])]
    numeric = tuple(column.name for column in columns if column.is_numeric)
    nominal = tuple(column.name for column in columns if not column.is_numeric)
    return replace(options, numeric=numeric, nominal=nominal)


def _named(sheet: Sheet) -> Sheet:
    """Give every column a name of its own. One without, in first place, is a data frame's index."""
    columns = list(sheet.columns)
    first = columns[0]
    if not first.name and (all_differ(first) or all(map(is_number, first.levels))):
        columns[0] = replace(first, name="id" if sheet.find("id") is None else "row names")
    seen: set[str] = set()
    for index, column in enumerate(columns):
        if not column.name:
            row = int(np.argmax(~column.missing))
            raise sheet.error(
                row,
                f"this row has a value in column {index + 1}, which has no name in the header. "
                "If the header is on another line, give --header LINE",
            )
        if column.name in seen:
            raise LoadError(f"{sheet.file} has two columns named {column.name!r}")
        seen.add(column.name)
    return replace(sheet, columns=columns)
