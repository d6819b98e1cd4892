"""Writing rows as CSV."""

import csv
from collections.abc import Iterable, Sequence
from pathlib import Path

from defrule.model.values import NUMBER


def write_csv(path: Path, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(header)
        writer.writerows(map(_inert, row) for row in rows)


def _inert(cell: object) -> object:
    """An apostrophe stops a spreadsheet from taking text for a formula."""
    if (
        isinstance(cell, str)
        and cell.lstrip().startswith(("=", "+", "-", "@"))
        and not NUMBER.fullmatch(cell)
    ):
        return "'" + cell
    return cell
