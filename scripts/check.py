"""defrule check"""

import sys

import click

from defrule.model.errors import DefruleError
from defrule.programs import Program

from . import options


@click.command("check", cls=options.ProgramCommand, epilog=options.PROGRAM_HELP)
@options.takes_program
def command(program: Program) -> None:
    """Find faults in a program without firing its rules.

    It reports rules that can never fire, mistyped names and beginners' slips, and then exits with status 1.
    Give it all of the program's files and --facts: it takes those to be everything that the rules will get.

    \b
    Examples:
      defrule check templates.clp rules.clp --facts today.fct
      defrule check my_experta_program.py
    """
    from defrule.inspection.checking.check import check_program

    from .text import counted

    report = check_program(program)
    for finding in report.findings:
        click.echo(DefruleError(finding.message, finding.position))
    faults = sum(finding.is_fault for finding in report.findings)
    problems = counted(faults, "problem") if faults else "no problems"
    click.echo(f"{problems} in {counted(report.rules, 'rule')}")
    if report.takes_input:
        click.echo("With no facts to start from, any rule might fire. Give --facts to check that too.")
    sys.exit(1 if faults else 0)
