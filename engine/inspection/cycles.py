"""The rules that kept firing before a run was stopped."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from ..kernel.journal import Activation
from ..model.rules import RuleDef
from ..python.engine import KnowledgeEngine, runtime_of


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
