"""Fills the nodes that need no fact, and those of a rule that is added while there are matches or facts."""

from __future__ import annotations

from collections.abc import Sequence
from operator import attrgetter

from ..kernel.memory import WorkingMemory
from ..kernel.upkeep import Upkeep
from .network import Addition
from .nodes import GroupInput, Join, Kind


def start(upkeep: Upkeep, first_joins: Sequence[Join]) -> None:
    for join in _of_kinds(first_joins, Kind.EXISTS, Kind.TEST, Kind.NOT, Kind.ACCUMULATE):
        upkeep.start(join)


def stop(upkeep: Upkeep, first_joins: Sequence[Join], *kinds: Kind) -> None:
    """Withdraw what `start` let through."""
    for join in _of_kinds(first_joins, *kinds):
        upkeep.drain(join, True)


def _of_kinds(first_joins: Sequence[Join], *kinds: Kind) -> list[Join]:
    negative = [join for join in reversed(first_joins) if join.is_negative]
    return [join for kind in kinds for join in negative if join.kind is kind]


def is_needed(memory: WorkingMemory, added: Addition, started: bool) -> bool:
    """While working memory is empty, only a rule that opens with a negative node can have tokens."""
    for terminal in added.terminals:
        if started and terminal.chain[0].is_negative:
            return True
    return not memory.is_empty()


def prime(upkeep: Upkeep, memory: WorkingMemory, added: Addition, started: bool) -> None:
    # Blockers go first, so that no token passes wrongly.
    for node, sibling in sorted(added.topmost, key=lambda pair: not isinstance(pair[0], GroupInput)):
        if sibling:
            upkeep.replay(sibling, node)
        elif isinstance(node, Join) and node.is_first and node.alpha:
            upkeep.feed(node.alpha, node)
        elif started and node.parent is None:
            upkeep.start(node)
    relations = {alpha.relation for alpha in added.memories} if not memory.is_empty() else ()
    for element in memory.instances() if any(each.has_instances for each in relations) else ():
        upkeep.offer(element, added.start)
    elements = [element for relation in relations for element in memory.elements_of(relation)]
    for element in sorted(elements, key=attrgetter("index")):
        upkeep.offer(element, added.start)
    upkeep.settle()
