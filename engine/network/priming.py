"""Fills the nodes that need no fact, and those of a rule that is added while there are matches or facts."""

from __future__ import annotations

from collections.abc import Sequence

from ..kernel.memory import WorkingMemory
from ..kernel.upkeep import Upkeep
from .indexes import Indexes
from .network import Addition, Network
from .nodes import ACCUMULATE, EXISTS, NOT, TEST, AlphaMemory, GroupInput, Join, roots_towards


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


class Primer:
    """Gives the nodes that a rule has added the matches that they would have had all along."""

    def __init__(self, upkeep: Upkeep, memory: WorkingMemory) -> None:
        self._upkeep, self._memory = upkeep, memory
        self._indexes = Indexes(memory)

    def is_needed(self, added: Addition, started: bool) -> bool:
        """While working memory is empty, only a rule that opens with a negative node can have tokens."""
        return (started and added.opens_negatively) or not self._memory.is_empty()

    def prime(self, network: Network, added: Addition, started: bool) -> None:
        upkeep, nodes = self._upkeep, network.nodes
        topmost = [(nodes[number], sibling >= 0 and nodes[sibling]) for number, sibling in added.topmost]
        # Blockers go first, so that no token passes wrongly.
        for node, sibling in sorted(topmost, key=lambda pair: not isinstance(pair[0], GroupInput)):
            if sibling:
                upkeep.replay(sibling, node)
            elif isinstance(node, Join) and node.is_first and node.alpha:
                upkeep.feed(node.alpha, node)
            elif started and node.parent is None:
                upkeep.start(node)
        memories = [node for node in nodes[added.start : added.end] if type(node) is AlphaMemory]
        if memories and not self._memory.is_empty():
            self._fill(network, memories, added)
        upkeep.settle()

    def _fill(self, network: Network, memories: list[AlphaMemory], added: Addition) -> None:
        """Meanwhile the matcher has only the steps to these, and need not pass over thousands of others."""
        matcher = self._memory.matcher
        has_instances = any(each.relation.has_instances for each in memories)
        elements = (self._memory.instances() if has_instances else []) + self._indexes.candidates(memories)
        matcher.attach(network.nodes, len(network.nodes), roots_towards(memories))
        try:
            for element in elements:
                self._upkeep.offer(element, added.start)
        finally:
            matcher.attach(network.nodes, len(network.nodes), network.roots)
