"""Rows typed on the command line: `sunny,cool,high,TRUE`, or `outlook=sunny,windy=TRUE,...` in any order."""

import csv
from collections.abc import Sequence
from dataclasses import replace
from math import isfinite

import numpy as np

from defrule.facts.numerals import parse
from defrule.facts.options import ReadOptions
from defrule.facts.sheet import BLANKS, tidy
from defrule.facts.table import Column, Table
from defrule.model.errors import DefruleError

from .report import listed


def typed_rows(texts: Sequence[str], like: Table, options: ReadOptions) -> Table:
    blanks = {*BLANKS, *options.missing}
    by_feature = zip(*(_cells(text, like.names) for text in texts), strict=True)
    features = tuple(
        _column(model, [None if cell in blanks else cell for cell in cells], options.decimal or ".")
        for model, cells in zip(like.features, by_feature, strict=True)
    )
    ids = ["example"] if len(texts) == 1 else [f"example-{n}" for n in range(1, len(texts) + 1)]
    return Table(np.array(ids, object), features)


def _cells(text: str, names: Sequence[str]) -> list[str]:
    """One for each feature, in the table's order."""
    delimiter = "," if "," in text or len(names) == 1 else " "
    line = " ".join(text.strip().splitlines())
    cells = list(map(tidy, next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])))
    pairs = [(_spelt(tidy(name), names), tidy(value)) for name, _, value in (c.partition("=") for c in cells)]
    if not any(name and "=" in cell for (name, _), cell in zip(pairs, cells, strict=True)):
        if len(cells) != len(names):
            raise DefruleError(f"--example needs {len(names)} values, not {len(cells)}: {', '.join(names)}")
        return cells
    named: dict[str, str] = {}
    for (name, value), cell in zip(pairs, cells, strict=True):
        if name is None or "=" not in cell:
            raise DefruleError(f"--example: {cell!r} should be NAME=VALUE, for one of {', '.join(names)}")
        if name in named:
            raise DefruleError(f"--example gives {name} twice")
        named[name] = value
    if absent := [name for name in names if name not in named]:
        raise DefruleError(f"--example gives no {', '.join(absent)}; write {absent[0]}=? if it is unknown")
    return [named[name] for name in names]


def _column(model: Column, cells: list[str | None], decimal: str) -> Column:
    if model.is_numeric:
        numbers = [None if cell is None else _number(cell, model, decimal) for cell in cells]
        return Column.numeric(model.name, numbers)
    levels = [None if cell is None else _level(cell, model) for cell in cells]
    return replace(Column.nominal(model.name, levels, model.levels), kind=model.kind)


def _number(cell: str, model: Column, decimal: str) -> float:
    if not isfinite(number := parse(cell, decimal)):
        raise DefruleError(f"--example: {model.name} is numeric, and {cell!r} is not a number")
    return number


def _level(cell: str, model: Column) -> str:
    """A value that training never saw is more likely a slip than meant."""
    if (level := _spelt(cell, model.levels)) is None:
        raise DefruleError(f"--example: {model.name} is never {cell!r}; it is {listed(model.levels)}")
    return level


def _spelt(text: str, known: Sequence[str]) -> str | None:
    """As it is, or else the only one that differs from it in case alone."""
    alike = [text] if text in known else [each for each in known if each.casefold() == text.casefold()]
    return alike[0] if len(alike) == 1 else None
