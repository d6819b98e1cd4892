"""defrule run"""

import sys

import click

from defrule.programs import Program
from defrule.programs.runner import Runner
from defrule.scripts import options


@click.command("run", cls=options.ProgramCommand, epilog=options.PROGRAM_HELP)
@options.takes_program
@options.watch
@click.option("--limit", type=click.IntRange(0), metavar="N", help="Stop after N firings.")
@click.option("--stock", is_flag=True, help="Run a Python program on Experta's own matcher.")
def command(program: Program, watch: tuple[str, ...], limit: int | None, stock: bool) -> None:
    """Run a rule program.

    A program that only defines rules is reset, given the --facts, and run. One that resets or runs its own
    engine is left to do so.

    \b
    Examples:
      defrule run templates.clp rules.clp --facts today.fct
      defrule run slides-knn --facts items.fct --watch rules,facts
      defrule run my_experta_program.py --limit 1000 -- its own arguments
    """
    if stock:
        from defrule.programs.stock import launch_on_stock

        outcome = launch_on_stock(program, watch, limit)
    else:
        outcome = program.launch(Runner(watch, limit))
    options.report(outcome)
    sys.exit(outcome.status)
