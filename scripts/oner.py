"""defrule 1r"""

from typing import Any

import click

from .learning import options


@click.command("1r", epilog=options.DATA_HELP)
@click.option(
    "--bucket",
    "--min-bucket",
    type=click.IntRange(1),
    default=6,
    show_default=True,
    metavar="N",
    help="The fewest rows of its majority class that a numeric interval holds.",
)
@options.learning_rules
def command(bucket: int, explain: bool, **common: Any) -> None:
    """Find the one feature that best predicts the class.

    \b
    Examples:
      defrule 1r weather --explain
      defrule 1r weather-numeric --bucket 3
    """
    from defrule.rules.one_r import OneR

    from .learning.induction import run

    request = options.Request.of(common)
    run(OneR(bucket, rules=request.rules), request, explain)
