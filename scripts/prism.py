"""defrule prism"""

from typing import Any

import click

from .learning import options


@click.command("prism", epilog=options.DATA_HELP)
@click.option("--class", "only", metavar="CLASS", help="Learn rules for this class alone.")
@options.learning_rules
def command(only: str | None, explain: bool, **common: Any) -> None:
    """Cover each class with rules, a test at a time.

    \b
    Examples:
      defrule prism contact-lenses --class hard --explain
      defrule prism weather --emit clips > weather.clp
    """
    from defrule.rules.prism import Prism

    from .learning.induction import run

    request = options.Request.of(common)
    run(Prism(only=only, rules=request.rules), request, explain)
