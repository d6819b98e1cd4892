"""defrule debug"""

from __future__ import annotations

import sys
from typing import TYPE_CHECKING

import click

from defrule import KnowledgeEngine
from defrule.inspection.recording.history import LIMIT
from defrule.programs import Program

from . import options

if TYPE_CHECKING:
    from defrule.inspection.debugging.debugger import Debugger


@click.command("debug", cls=options.ProgramCommand, epilog=options.PROGRAM_HELP)
@options.takes_program
@click.option("--plain", is_flag=True, help="Work line by line, as it does when commands are piped in.")
@click.option(
    "--history",
    type=click.IntRange(1),
    default=LIMIT,
    metavar="N",
    help=f"Remember the latest N firings, asserts, retracts and activations (default {LIMIT:,}).",
)
def command(program: Program, plain: bool, history: int) -> None:
    """Step through a program, forwards and backwards, and ask why.

    It stops before the first rule fires. Type `help` there for the commands, such as step, back, why f-7
    and why-not RULE.

    \b
    Examples:
      defrule debug slides-knn --facts items.fct
      defrule debug my_rules.py --plain
      defrule debug family.clp < commands.txt
    """
    from defrule.inspection.debugging.debugger import Debugger

    _open(Debugger(program, history), plain)


def debug_engine(engine: KnowledgeEngine) -> None:
    """Open the debugger on an engine that has its facts. What is unfired at `quit` stays on its agenda."""
    from defrule.inspection.debugging.debugger import Debugger

    _open(Debugger(engine), plain=False)


def _open(debugger: Debugger, plain: bool) -> None:
    from .stepper.plain import PlainView
    from .stepper.session import Session

    session = Session(debugger)
    if plain or not (sys.stdin.isatty() and sys.stdout.isatty()):
        try:
            PlainView(session, sys.stdin, sys.stdout).run()
        finally:
            debugger.close()
    else:
        from .debugger.app import full_screen

        full_screen(session)  # it closes the debugger, on the thread that started it
    if session.failure:
        raise session.failure
