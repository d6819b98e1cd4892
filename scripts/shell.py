"""defrule shell"""

from __future__ import annotations

import sys
from contextlib import closing
from functools import partial
from typing import TYPE_CHECKING

import click

from defrule.model.values import quoted
from defrule.programs import Program

from . import options

if TYPE_CHECKING:
    from .stepper.session import Session


@click.command("shell", cls=options.ProgramCommand, epilog=options.PROGRAM_HELP)
@partial(options.takes_program, required=False)
def command(program: Program) -> None:
    """Type constructs and commands at CLIPS's prompt.

    CLIPS files are loaded first, and not reset unless there are --facts. Besides CLIPS, the prompt takes the
    debugger's commands, such as why f-7, why-not RULE and back. For a Python program it takes only those.

    \b
    Examples:
      defrule shell
      defrule shell templates.clp rules.clp
      defrule shell < commands.txt
    """
    from .stepper.plain import PlainView

    session = _session(program)
    with closing(session.debugger):
        PlainView(session, sys.stdin, sys.stdout).run()
    if session.failure:
        raise session.failure
    sys.exit(session.status)


def _session(program: Program) -> Session:
    from defrule.clips.loader import load_for_prompt
    from defrule.clips.reader import read
    from defrule.inspection.debugging.debugger import Debugger

    from .stepper.prompt import PromptSession
    from .stepper.session import Session

    if not program.is_clips:
        return Session(Debugger(program))
    engine_class, steps = load_for_prompt(*program.files)
    before = f"(set-strategy {program.strategy})" if program.strategy else ""
    after = "".join(f"(load-facts {quoted(file)})" for file in program.facts)
    return PromptSession(Debugger(engine_class), [*read(before), *steps, *read(after and f"(reset) {after}")])
