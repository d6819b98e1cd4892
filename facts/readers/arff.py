"""Weka's format."""

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import arff
import numpy as np

from defrule.model.errors import LoadError, Position

from ..options import ReadOptions
from ..sheet import Sheet, recoded
from ..table import Column
from .delimited import read_regular

_QUOTED = r"'(?>(?:[^'\\]|\\.)*)'|" r'"(?>(?:[^"\\]|\\.)*)"'
_ATTRIBUTE = re.compile(rf"@attribute\s+({_QUOTED}|[^\s{{]+)\s*(.*)", re.IGNORECASE)
_COMMENTED = re.compile(rf"""((?>(?:{_QUOTED}|[^%'"])*))%""")
_PLAIN_TYPES = {
    "integer": "numeric",
    "real": "numeric",
    "numeric": "numeric",
    "date": "string",
    "string": "string",
}


def read(file: str, text: str, options: ReadOptions) -> Sheet:
    lines = text.rstrip().split("\n")
    start = next((i + 1 for i, line in enumerate(lines) if line.strip().lower().startswith("@data")), None)
    if start is None:
        raise LoadError(f"{file} has no @data line")
    header = [_plain_declaration(line.strip()) for line in lines[:start]]
    attributes: list[tuple[str, str | list[str]]] = _decode(file, header)["attributes"]
    kinds = {"NUMERIC": "numeric", "STRING": "text"}
    declared = {name: kinds[kind] if isinstance(kind, str) else "nominal" for name, kind in attributes}
    sheet = None
    body = list(map(str.strip, lines[start:]))
    if "%" in (data := "\n".join(body)):
        data = "\n".join(body := list(map(_uncommented, body)))
    if any(body) and _is_plain(data):
        numeric = {index for index, kind in enumerate(declared.values()) if kind == "numeric"}
        sheet = read_regular(file, body, start + 1, ",", list(declared), numeric, options)
    if sheet is None:
        sheet = _read_any(file, header, body, options)
    columns = [
        column if isinstance(kind, str) else _as_declared(sheet, column, kind, options)
        for column, (_, kind) in zip(sheet.columns, attributes, strict=True)
    ]
    return replace(sheet, columns=columns, declared=declared)


def _is_plain(data: str) -> bool:
    return not any(mark in data for mark in "'\"{")


def _uncommented(line: str) -> str:
    match = _COMMENTED.match(line) if "%" in line else None
    return match[1].rstrip() if match else line


def _plain_declaration(line: str) -> str:
    """liac-arff knows no tabs, dates, ranges or closing comments here, and truncates `integer` columns."""
    if match := _ATTRIBUTE.fullmatch(line):
        kind = _PLAIN_TYPES.get(re.split(r"\W", match[2].lower())[0]) or _uncommented(match[2])
        return f"@attribute {match[1]} {kind}"
    return "@relation data" if line.lower().startswith("@relation") else line


def _decode(file: str, lines: list[str]) -> Any:
    reached = 0

    def counted() -> Iterator[str]:
        nonlocal reached
        for line in lines:
            reached += 1
            yield line

    try:
        return arff.load(counted())
    except (arff.ArffException, ValueError, IndexError, TypeError, OverflowError) as error:
        causes = {
            arff.BadDataFormat: "this row does not have one value for each attribute",
            arff.BadNominalValue: "this row has a value that its attribute does not declare",
            arff.BadNumericalValue: "this row has a word where a number belongs",
            arff.BadAttributeType: "this attribute is not numeric, nominal, a string or a date",
            arff.BadAttributeName: "an earlier attribute has this name",
        }
        cause = causes.get(type(error), "this is not valid ARFF")
        raise LoadError(cause, Position(file, reached, text=lines[reached - 1])) from error


def _read_any(file: str, header: list[str], body: list[str], options: ReadOptions) -> Sheet:
    content = _decode(file, header + body)
    columns = []
    for index, (name, kind) in enumerate(content["attributes"]):
        cells = [row[index] for row in content["data"]]
        if kind == "NUMERIC":
            columns.append(Column.numeric(name, [None if _is_listed(x, options) else x for x in cells]))
        else:
            columns.append(Column.nominal(name, cells))
    return Sheet(file, columns, np.flatnonzero(np.fromiter(body, bool, len(body))) + len(header) + 1)


def _is_listed(number: float | None, options: ReadOptions) -> bool:
    return bool(options.missing) and number is not None and f"{number:.15g}" in options.missing


def _as_declared(sheet: Sheet, column: Column, levels: list[str], options: ReadOptions) -> Column:
    known = set(levels)
    for code, level in enumerate(column.levels):
        if level not in known:
            row = int(np.argmax(column.data == code))
            raise sheet.error(row, f"{level!r} is not among the values that {column.name!r} declares")
    renamed = [None if level in options.missing else level for level in column.levels]
    return recoded(column, renamed, [level for level in levels if level not in options.missing])
