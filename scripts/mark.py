"""defrule mark"""

from __future__ import annotations

import csv
import json
import os
import re
import sys
from dataclasses import asdict
from typing import TYPE_CHECKING

import click

from . import options
from .text import counted, inert, table

if TYPE_CHECKING:
    from defrule.inspection.marking.marks import Mark


def _patterns(_context: object, _option: object, given: tuple[str, ...]) -> tuple[re.Pattern[str], ...]:
    try:
        return tuple(map(re.compile, given))
    except re.error as error:
        raise click.BadParameter(f"{error.pattern!r} is not a regular expression: {error}") from None


@click.command("mark")
@click.argument("paths", metavar="SUBMISSION...", nargs=-1, required=True, type=options.FILE)
@click.option(
    "--against",
    metavar="REFERENCE",
    multiple=True,
    required=True,
    type=options.FILE,
    help="The right program. Repeat it for several CLIPS files.",
)
@click.option(
    "--cases",
    "folder",
    metavar="FOLDER",
    type=options.FILE,
    help="Each case is NAME.fct (facts), NAME.in (typed input) or both.",
)
@click.option(
    "--relation",
    "relations",
    metavar="NAME",
    multiple=True,
    help="Count the final facts of this relation, or with * of every one.",
)
@click.option(
    "--lines", metavar="REGEX", multiple=True, callback=_patterns, help="Count the printed lines that match."
)
@click.option("--any-order", is_flag=True, help="Let the printed lines come in any order.")
@options.timeout(10, "The time limit of each run.")
@click.option("--csv", "as_csv", is_flag=True, help="Print the table as CSV.")
@click.option("--json", "as_json", is_flag=True, help="Print the results as one JSON object.")
@options.takes_encoding
def command(
    paths: tuple[str, ...],
    against: tuple[str, ...],
    folder: str | None,
    relations: tuple[str, ...],
    lines: tuple[re.Pattern[str], ...],
    any_order: bool,
    timeout: float,
    as_csv: bool,
    as_json: bool,
) -> None:
    """Mark many submissions against one reference, by their final facts and printed text.

    A SUBMISSION is a CLIPS or Python file, or a folder of them. Everything counts, unless --relation or
    --lines names what does. The exit status is 0 if all pass, and 1 if not.

    This is no sandbox: a submission can do whatever you can, so run strangers' code in a container.

    \b
    Examples:
      defrule mark handed-in --against answer.clp --cases cases
      defrule mark *.py --against answer.clp --cases cases --relation diagnosis --csv > marks.csv
    """
    from defrule.inspection.marking.criteria import Criteria
    from defrule.inspection.marking.inputs import Case, cases_in, submissions_in
    from defrule.inspection.marking.marks import mark

    if as_csv and as_json:
        raise click.UsageError("choose --csv or --json, not both")
    for file in against:
        if not os.path.isfile(file):
            raise click.UsageError(f"--against takes a program, and there is no file {file}")
    submissions, cases = submissions_in(paths), cases_in(folder) if folder else [Case()]
    criteria, encoding = Criteria(relations, lines, any_order), click.get_current_context().params["encoding"]
    runs = len(submissions) * len(cases)
    with click.progressbar(length=runs, file=sys.stderr, hidden=not sys.stderr.isatty()) as progress:
        rows = mark(submissions, against, cases, criteria, timeout, encoding, progress.update)
    (_print_json if as_json else _print_csv if as_csv else _print_table)(rows)
    sys.exit(0 if all(map(_is_perfect, rows)) else 1)


def _passed(row: list[Mark]) -> int:
    return sum(each.verdict == "pass" for each in row)


def _is_perfect(row: list[Mark]) -> bool:
    return _passed(row) == len(row)


def _header(rows: list[list[Mark]]) -> list[str]:
    return ["submission", *(each.case for each in rows[0]), "passed"]


def _cells(row: list[Mark]) -> list[str | int]:
    return [row[0].submission, *(each.verdict for each in row), _passed(row)]


def _reasons(row: list[Mark]) -> list[str]:
    """Each once, after the cases that it holds for."""
    cases: dict[str, list[str]] = {}
    for each in row:
        if each.reason:
            cases.setdefault(each.reason, []).append(each.case)
    return [
        inert(f"{'every case' if len(names) == len(row) else ', '.join(names)}: {reason}")
        for reason, names in cases.items()
    ]


def _print_table(rows: list[list[Mark]]) -> None:
    click.echo("\n".join(table(_header(rows), map(_cells, rows))))
    for row in rows:
        if reasons := _reasons(row):
            click.echo("\n  ".join([f"\n{inert(row[0].submission)}", *reasons]))
    click.echo(f"\n{sum(map(_is_perfect, rows)):,} of {counted(len(rows), 'submission')} passed every case")


def _print_csv(rows: list[list[Mark]]) -> None:
    writer = csv.writer(sys.stdout, lineterminator="\n")
    writer.writerow(map(_as_text, [*_header(rows), "reasons"]))
    writer.writerows(map(_as_text, [*_cells(row), " | ".join(_reasons(row))]) for row in rows)


def _as_text(cell: object) -> str:
    """A spreadsheet would take some names for formulas."""
    return re.sub(r"^(?=\s*[-+=@])", "'", inert(str(cell)))


def _print_json(rows: list[list[Mark]]) -> None:
    click.echo(json.dumps({"results": [asdict(each) for row in rows for each in row]}, indent=2))
