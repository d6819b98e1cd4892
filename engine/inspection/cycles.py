"""The rules that kept firing before a run was stopped."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from ..kernel.journal import Activation
from ..model.rules import RuleDef
from ..python.engine import KnowledgeEngine, runtime_of
from .words import clipped, inert

MOST_RULES = 12
MOST_CHARACTERS = 200  # of a rule's facts


@dataclass(frozen=True)
class Cycle:
    firings: int  # how many of the latest it accounts for
    order: tuple[RuleDef, ...]  # one turn; empty if the rules keep to no order
    counts: dict[RuleDef, int]
    waiting: dict[RuleDef, Activation]  # each rule's next


def find_cycle(engine: KnowledgeEngine) -> Cycle | None:
    """None if no rule has fired twice of late."""
    runtime = runtime_of(engine)
    rules = runtime.cycle.recent()
    period, length = _repetition(rules)
    counts = Counter(rules[-length:])
    repeated = {rule: count for rule, count in counts.items() if count > 1}
    if not repeated:
        return None
    waiting = {activation.rule: activation for activation in runtime.agenda.activations}
    return Cycle(length, tuple(rules[-length:][:period]), repeated, waiting)


def _repetition(rules: Sequence[RuleDef]) -> tuple[int, int]:
    """The period and length of the longest ending that repeats. One that is not most of them is chance."""
    best = (0, 0)
    for period in range(1, len(rules) // 2 + 1):
        length = period
        while length < len(rules) and rules[-length - 1] is rules[-length - 1 + period]:
            length += 1
        if length >= 2 * period and length > best[1]:
            best = (period, length)
    return best if 2 * best[1] > len(rules) else (0, len(rules))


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
        facts = clipped(", ".join(repr(element) for element in elements if element), MOST_CHARACTERS)
        lines.append(f"  {rule.name}{place}: {cycle.counts[rule]} times" + (facts and f", next on {facts}"))
    return "\n".join(map(inert, lines))
