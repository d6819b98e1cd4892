"""From a user's file to a Table, with an account of how it was read."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from defrule.files import read_bytes, read_text
from defrule.model.errors import LoadError

from .kinds import Converter
from .options import ReadOptions
from .sheet import Sheet, without_padding
from .table import Column, Table

_FIRST_STATEMENT = re.compile(r"(?>(?:\s|[%;].*)*)(@relation|\([^\s,;()]++(?:\s|$))?", re.IGNORECASE)
_OTHER_FORMATS = {".xls", ".ods", ".numbers", ".json", ".parquet", ".gz", ".zip"}


@dataclass(frozen=True)
class Reading:
    table: Table
    file: str
    notes: tuple[str, ...]  # on the file as a whole
    id_column: str | None
    left_out: dict[str, str]  # the reason, by column
    to_predict: tuple[int | str, ...]  # ids that the file itself asks about


def read_table(path: str | Path, options: ReadOptions | None = None, like: Table | None = None) -> Table:
    return read(path, options, like).table


def read(path: str | Path, options: ReadOptions | None = None, like: Table | None = None) -> Reading:
    """Read a table to learn from or, given that one as `like`, rows to predict, whose target is optional."""
    options = options or ReadOptions()
    sheet = without_padding(_read_sheet(str(path), options if like is None else _spelling(options, like)))
    if not len(sheet.lines):
        raise LoadError(f"{path} has no rows of data")
    sheet = _named(sheet)
    return _for_training(sheet, options) if like is None else _for_predicting(sheet, options, like)


def _read_sheet(file: str, options: ReadOptions) -> Sheet:
    suffix = Path(file).suffix.lower()
    if suffix in _OTHER_FORMATS:
        raise LoadError(f"{file}: {suffix} files cannot be read; save the table as CSV or xlsx")
    if suffix in (".xlsx", ".xlsm"):
        from .readers import workbook

        return workbook.read(file, read_bytes(file), options)
    text = read_text(file)
    if "\0" in text:
        raise LoadError(f"{file} is not a text file")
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
    if not first.name and all(column.name.casefold() != "id" for column in columns):
        distinct = len(np.unique(first.data)) == len(first) and not first.missing.any()
        columns[0] = replace(first, name="id") if distinct else first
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


def _require(sheet: Sheet, name: str) -> Column:
    if (column := sheet.find(name)) is None:
        names = ", ".join(column.name for column in sheet.columns)
        raise LoadError(f"{sheet.file} has no column {name!r}; it has {names}")
    return column


def _require_all(sheet: Sheet, names: Iterable[str]) -> list[Column]:
    """A name that is not a column's may be a list of them."""
    parts = (part for name in names for part in ([name] if sheet.find(name) is not None else name.split(",")))
    return [_require(sheet, part) for part in parts]


def _for_training(sheet: Sheet, options: ReadOptions) -> Reading:
    convert = Converter(sheet, options)
    ignored = _require_all(sheet, options.ignore)
    numeric, nominal = _require_all(sheet, options.numeric), _require_all(sheet, options.nominal)
    ordinal = {_require(sheet, name): levels for name, levels in options.ordinal.items()}
    target = _require(sheet, options.target) if options.target else None
    ids = _require(sheet, options.id) if options.id else sheet.find("id")
    if ids in ignored or (ids is target and not options.id):
        ids = None
    rest = [column for column in sheet.columns if column is not ids and column not in ignored]
    if target is None and rest:
        target = rest[-1]
    if target is None or target not in rest:
        raise LoadError(f"{sheet.file}: the target cannot also be the id, or be ignored")
    if target.missing.all():
        raise LoadError(
            f"{sheet.file}: the target column {target.name!r} is empty; name another with --target"
        )
    for column in rest:
        if (column in numeric) + (column in nominal) + (column in ordinal) > 1:
            raise LoadError(f"column {column.name!r} can be only one of --numeric, --nominal and --ordinal")

    def converted(column: Column) -> Column:
        if column in ordinal:
            return convert.ordinal(column, ordinal[column])
        if column in numeric:
            return convert.numeric(column)
        if column in nominal:
            return convert.nominal(column)
        return convert.target(column) if column is target else convert.feature(column)

    left_out = {column.name: "ignored" for column in ignored}
    left_out |= {column.name: "empty" for column in rest if column.missing.all()}
    if (
        options.id
        and (unused := sheet.find("id")) in rest
        and unused not in (None, target, *numeric, *nominal)
    ):
        left_out[unused.name] = "another id"
    features = [converted(column) for column in rest if column is not target and column.name not in left_out]
    if not features:
        raise LoadError(f"{sheet.file} has no column to learn from besides the target, {target.name!r}")
    return _reading(convert, ids, features, converted(target), left_out)


def _for_predicting(sheet: Sheet, options: ReadOptions, like: Table) -> Reading:
    convert = Converter(sheet, options)

    def converted(column: Column, model: Column) -> Column:
        if model.is_numeric:
            column = convert.numeric(column)
        elif model.kind == "ordinal":
            column = convert.ordinal(column, model.levels)
        else:
            column = (convert.classes if model is like.target else convert.nominal)(column, model.levels)
        return replace(column, name=model.name)

    sources = [_require(sheet, feature.name) for feature in like.features]
    features = [converted(source, model) for source, model in zip(sources, like.features, strict=True)]
    target = None
    if like.target is not None and (labels := sheet.find(like.target.name)) is not None:
        sources.append(labels)
        target = converted(labels, like.target)
    ids = sheet.find(options.id or "id")
    if ids in sources or any(ids is sheet.find(name) for name in options.ignore):
        ids = None
    used = {ids, *sources}
    left_out = {column.name: "not used in training" for column in sheet.columns if column not in used}
    return _reading(convert, ids, features, target, left_out)


def _reading(
    convert: Converter,
    ids: Column | None,
    features: list[Column],
    target: Column | None,
    left_out: dict[str, str],
) -> Reading:
    sheet = convert.sheet
    table = Table.of(features, target) if ids is None else Table(convert.ids(ids), tuple(features), target)
    return Reading(
        table, sheet.file, sheet.notes, None if ids is None else ids.name, left_out, sheet.to_predict
    )
