"""defrule prism"""

from typing import Any

import click

from .learning import options


@click.command("prism", epilog=options.DATA_HELP)
@options.learning_rules
def command(explain: bool, **common: Any) -> None:
    """Cover each class with rules, a test at a time.

    \b
    Examples:
      defrule prism contact-lenses --explain
      defrule prism weather --emit clips > weather.clp
    """
    from defrule.rules.prism import Prism

    from .learning.induction import run

    run(Prism(), options.Request.of(common), Prism(explain=True) if explain else None)
