"""What --profile prints, and what is said of a run that had to be stopped."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

import click

from defrule.inspection.cycles import find_cycle
from defrule.inspection.profile import Profile, RuleCost
from defrule.python.engine import KnowledgeEngine

from .text import inert, table

MOST_RULES = 12
MOST_CHARACTERS = 200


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


def cycle_report(engine: KnowledgeEngine) -> str:
    """Empty if no rule has been repeating."""
    cycle = find_cycle(engine)
    if cycle is None:
        return ""
    names = [rule.name for rule in cycle.order]
    if len(names) == 1:
        lines = [f"the last {cycle.firings} firings were all of {names[0]}"]
    elif names:
        turn = names if len(names) <= MOST_RULES else [*names[:MOST_RULES], "..."]
        lines = [f"the last {cycle.firings} firings went round {' -> '.join([*turn, names[0]])}"]
    else:
        lines = [f"these rules kept firing, among the last {cycle.firings}"]
    for rule in sorted(cycle.counts, key=lambda rule: -cycle.counts[rule])[:MOST_RULES]:
        place = f" ({rule.position})" if rule.position else ""
        elements = cycle.waiting[rule].elements if rule in cycle.waiting else ()
        facts = ", ".join(repr(element) for element in elements if element)
        facts = facts if len(facts) <= MOST_CHARACTERS else facts[:MOST_CHARACTERS] + "..."
        lines.append(f"  {rule.name}{place}: {cycle.counts[rule]} times" + (facts and f", next on {facts}"))
    return "\n".join(map(inert, lines))
