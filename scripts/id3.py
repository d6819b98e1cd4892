"""defrule id3"""

from typing import Any

import click

from .learning import options


@click.command("id3", epilog=options.DATA_HELP)
@click.option("--root", metavar="FEATURE", help="Make the first split on this feature.")
@options.learning_rules
def command(root: str | None, explain: bool, **common: Any) -> None:
    """Grow a decision tree by information gain.

    \b
    Examples:
      defrule id3 slides --explain
      defrule id3 iris --cv 10 --plot tree.png
    """
    from defrule.rules.id3 import ID3

    from .learning.induction import run

    request = options.Request.of(common)
    run(ID3(root=root, rules=request.rules), request, explain)
