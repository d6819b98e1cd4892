"""defrule network"""

from __future__ import annotations

import sys
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

import click

from defrule.files import check_output
from defrule.model.errors import DefruleError
from defrule.programs import Program
from defrule.programs.runner import Runner

from . import options

if TYPE_CHECKING:
    from defrule.inspection.topology import Box


@click.command("network", cls=options.ProgramCommand, epilog=options.PROGRAM_HELP)
@options.takes_program
@click.option("--after", type=click.IntRange(0), default=0, metavar="N", help="Let N rules fire first.")
@click.option("--rule", "rules", metavar="NAME", multiple=True, help="Show only what leads to this rule.")
@click.option("--plot", metavar="FILE", type=options.FILE, help="Draw it in a .png, .svg or .pdf file.")
def command(program: Program, after: int, rules: tuple[str, ...], plot: str | None) -> None:
    """Show a program's network, with match counts.

    Each line is a join: how many facts match its pattern alone, and how many partial matches get past it.
    Rules that begin with the same conditions share a branch.

    \b
    Examples:
      defrule network family.clp
      defrule network slides-knn --facts items.fct --after 10 --plot network.png
    """
    from defrule.inspection.topology import topology

    if plot:
        if not plot.lower().endswith((".png", ".svg", ".pdf")):
            raise click.UsageError("the name after --plot must end in .png, .svg or .pdf")
        check_output(plot, program.inputs)
    engine = program.launch(Runner(limit=after)).engine
    boxes = topology(engine, rules) if engine else []
    if not boxes:
        raise DefruleError(f"{program.files[-1]} has no rules")
    if plot:
        from .network_plot import draw
        from .pictures import save

        save(draw(boxes), plot, program.inputs)
    else:
        click.echo("\n".join(lines(boxes, sys.stdout.encoding or "")))


def lines(boxes: Sequence[Box], encoding: str) -> Iterator[str]:
    """Only a fork is indented, so that a long rule stays on the screen."""
    from defrule.inspection.topology import Role

    from .text import inert, table

    middle, last, through = ("├─ ", "└─ ", "│  ") if "utf" in encoding.lower() else ("|- ", "`- ", "|  ")
    children: dict[int | None, list[int]] = {}
    for index, box in enumerate(boxes):
        children.setdefault(box.parent, []).append(index)
    margins: dict[int | None, str] = {None: ""}
    rows = []
    for index, box in enumerate(boxes):
        siblings, margin = children[box.parent], margins[box.parent]
        fork, below = (last, "   ") if index == siblings[-1] else (middle, through)
        if len(siblings) == 1:
            fork = below = ""
        margins[index] = margin + below
        words = {Role.JOIN: "{}", Role.RULE: "=> {}", Role.GROUP_END: "-> into the {} below"}[box.role]
        rows.append((box.facts, box.matches, margin + fork + words.format(inert(box.text))))
    return table(("facts", "matches", ""), rows)
