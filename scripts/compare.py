"""defrule compare"""

import json
import shutil
import sys
from functools import partial

import click

from defrule.programs import Program

from . import options


@click.command("compare", cls=options.ProgramCommand, epilog=options.PROGRAM_HELP)
@options.takes_program
@click.option(
    "--against",
    metavar="FILE.clp",
    multiple=True,
    type=options.FILE,
    help="The CLIPS original of a port. Repeat it for several files.",
)
@click.option("--limit", type=click.IntRange(0), metavar="N", help="Compare only the first N firings.")
@options.timeout(60, "Give up when either side fires no rule for this long.")
@click.option("--json", "as_json", is_flag=True, help="Print the result as one JSON object.")
def command(
    program: Program, against: tuple[str, ...], limit: int | None, timeout: float, as_json: bool
) -> None:
    """Run a program here and in real CLIPS, and compare them firing by firing.

    Both sides get the same facts and the same typed input. The exit status is 0 if they agree, 1 if they
    differ, and 2 if either fails.

    \b
    Examples:
      defrule compare family.clp
      defrule compare port.py --against original.clp --facts today.fct
      defrule compare slides-knn --facts items.fct
    """
    from defrule.inspection.compare import compare_program
    from defrule.inspection.compare.wording import describe, remarks

    if program.engine_class and not against:
        from defrule.rules.builtin import BUILTINS

        against = (str(BUILTINS[program.files[0]].twin_path),)
    show_question = partial(click.echo, nl=False, err=True) if sys.stdin.isatty() else None
    comparison = compare_program(program, against, sys.stdin, limit, timeout, show_question=show_question)
    if as_json:
        click.echo(json.dumps(comparison.as_dict(), indent=2))
    else:
        click.echo(describe(comparison, shutil.get_terminal_size((100, 24)).columns))
        for remark in remarks(comparison):
            click.echo(f"defrule: {remark}", err=True)
    sys.exit(0 if comparison.agree else 1)
