"""What --profile prints."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

import click

from defrule.inspection.profile import Profile, RuleCost
from defrule.python.engine import KnowledgeEngine

from .text import table


@contextmanager
def profiled() -> Iterator[Callable[[KnowledgeEngine], None]]:
    """Yields what to call with each engine. The table goes to standard error, however the run ends."""
    profile = Profile()
    try:
        yield profile.observe
    finally:
        if costs := profile.costs():
            click.echo("\n".join(_table(costs)), err=True)


def _table(costs: list[RuleCost]) -> Iterator[str]:
    total = RuleCost(
        "total",
        sum(cost.firings for cost in costs),
        sum(cost.matches for cost in costs),
        sum(cost.seconds for cost in costs),
    )
    rows = [
        (cost.name, cost.firings, cost.matches, round(cost.seconds * 1000, 2), round(100 * share))
        for cost in (*costs, total)
        for share in [cost.seconds / (total.seconds or 1)]
    ]
    return table(("rule", "firings", "matches", "ms", "%"), rows, places=2)
