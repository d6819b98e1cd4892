"""defrule run"""

import os
import sys
from contextlib import ExitStack
from dataclasses import replace
from typing import Any

import click

from defrule.programs import Outcome, Program
from defrule.programs.runner import Runner
from defrule.python.engine import runtime_of

from . import options


@click.command("run", cls=options.ProgramCommand, epilog=options.PROGRAM_HELP)
@options.takes_program
@options.watch
@click.option("--limit", type=click.IntRange(0), metavar="N", help="Stop after N firings.")
@click.option(
    "--keep-going", is_flag=True, help="Leave out the CLIPS code that has errors, and run the rest."
)
@click.option("--final-facts", is_flag=True, help="List the facts at the end.")
@click.option("--stock", is_flag=True, help="Run a Python program on Experta's own matcher.")
@click.option(
    "--profile", is_flag=True, help="Print each rule's firings, matches and time to standard error."
)
@click.option(
    "--trace", metavar="FILE.html", type=options.FILE, help="Save the run as a page to step through."
)
def command(
    program: Program,
    watch: tuple[str, ...],
    limit: int | None,
    keep_going: bool,
    final_facts: bool,
    stock: bool,
    profile: bool,
    trace: str | None,
) -> None:
    """Run a rule program.

    A program that only defines rules is reset, given the --facts, and run. One that resets or runs its own
    engine is left to do so.

    \b
    Examples:
      defrule run templates.clp rules.clp --facts today.fct
      defrule run slides-knn --facts items.fct --watch rules,facts
      defrule run my_experta_program.py --limit 1000 -- its own arguments
    """
    program = replace(program, keep_going=keep_going)
    if stock:
        if profile or trace or final_facts:
            raise click.UsageError(
                "--profile, --trace and --final-facts need our matcher, so they cannot go with --stock"
            )
        from defrule.programs.stock import launch_on_stock

        outcome = launch_on_stock(program, watch, limit)
    else:
        with ExitStack() as stack:
            observers = _observers(stack, program, profile, trace)
            outcome = _launch(program, Runner(watch, limit, observers))
            if trace:
                observers[-1].note_outcome(outcome)
    if final_facts and outcome.engine is not None:
        _list_facts(outcome.engine)
    options.report(outcome)
    sys.exit(outcome.status)


def _observers(stack: ExitStack, program: Program, profile: bool, trace: str | None) -> list[Any]:
    observers = []
    if profile:
        from .profiling import profiled

        observers.append(stack.enter_context(profiled()))
    if trace:
        from .trace import traced

        title = " ".join(map(os.path.basename, program.files))
        observers.append(stack.enter_context(traced(trace, title, program.inputs)))
    return observers


def _launch(program: Program, runner: Runner) -> Outcome:
    """If the run is cut short, say which rules were going round."""
    try:
        outcome = program.launch(runner)
    except KeyboardInterrupt as interruption:
        for cycle in _cycle(runner):
            interruption.add_note(cycle)
        raise
    if outcome.stopped:
        outcome.notes = ["\n".join([*outcome.notes, *_cycle(runner)])]
    elif runner.has_run and not runner.fired and not outcome.notes and not _is_script(outcome.engine):
        import shlex

        words = [*program.files, *(word for file in program.facts for word in ("--facts", file))]
        outcome.notes.append(f"no rule fired; `defrule check {shlex.join(words)}` looks for the reason")
    return outcome


def _is_script(engine: Any) -> bool:
    """A program that has no rules and gives its own commands is not meant to fire any."""
    from defrule.clips.namespace import namespace_of

    return not runtime_of(engine).rules and (namespace_of(engine) is None or bool(engine.program.batch))


def _list_facts(engine: Any) -> None:
    from .text import tally

    elements = [element for _, element in sorted(runtime_of(engine).memory.everything().items())]
    sys.stdout.writelines(f"{element.label:<7} {element}\n" for element in elements)
    print(f"For a total of {tally(elements).replace(',', '')}.")


def _cycle(runner: Runner) -> list[str]:
    from defrule.inspection.cycles import cycle_report

    report = runner.unfinished and cycle_report(runner.unfinished)
    return [report] if report else []
