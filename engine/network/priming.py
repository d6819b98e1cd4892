"""Fills the nodes that need no fact, and those of a rule that is added while there are matches or facts."""

from __future__ import annotations

from collections.abc import Sequence
from operator import attrgetter

from ..kernel.memory import WorkingMemory
from ..kernel.upkeep import Upkeep
from .network import Addition
from .nodes import ACCUMULATE, EXISTS, NOT, TEST, AlphaMemory, GroupInput, Join


def start(upkeep: Upkeep, first_joins: Sequence[Join]) -> None:
    for join in _of_kinds(first_joins, EXISTS, TEST, NOT, ACCUMULATE):
        upkeep.start(join)


def stop(upkeep: Upkeep, first_joins: Sequence[Join], *kinds: str) -> None:
    """Withdraw what `start` let through."""
    for join in _of_kinds(first_joins, *kinds):
        upkeep.drain(join, True)


def _of_kinds(first_joins: Sequence[Join], *kinds: str) -> list[Join]:
    negative = [join for join in reversed(first_joins) if join.is_negative]
    return [join for kind in kinds for join in negative if join.kind is kind]


def is_needed(memory: WorkingMemory, added: Addition, started: bool) -> bool:
    """While working memory is empty, only a rule that opens with a negative node can have tokens."""
    for terminal in added.terminals:
        if started and terminal.chain[0].is_negative:
            return True
    return not memory.is_empty()


def prime(upkeep: Upkeep, memory: WorkingMemory, added: Addition, started: bool) -> None:
    nodes = added.nodes
    topmost = [(nodes[number], sibling >= 0 and nodes[sibling]) for number, sibling in added.topmost]
    # Blockers go first, so that no token passes wrongly.
    for node, sibling in sorted(topmost, key=lambda pair: not isinstance(pair[0], GroupInput)):
        if sibling:
            upkeep.replay(sibling, node)
        elif isinstance(node, Join) and node.is_first and node.alpha:
            upkeep.feed(node.alpha, node)
        elif started and node.parent is None:
            upkeep.start(node)
    new = nodes[added.start : added.end] if not memory.is_empty() else ()
    relations = {node.relation for node in new if type(node) is AlphaMemory}
    for element in memory.instances() if any(each.has_instances for each in relations) else ():
        upkeep.offer(element, added.start)
    elements = [element for relation in relations for element in memory.elements_of(relation)]
    for element in sorted(elements, key=attrgetter("index")):
        upkeep.offer(element, added.start)
    upkeep.settle()
