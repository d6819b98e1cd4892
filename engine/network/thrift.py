"""Memories that need not be kept, because what they would hold can be had elsewhere.

A pattern's memory is not filled until something first searches it: till then the relation's table will do.
And where a rule opens by joining a pattern with its own like, the join's left memory would be a copy of its
right, so it borrows that one.
"""

from __future__ import annotations

from collections.abc import Hashable, Iterable
from typing import TYPE_CHECKING

from ..model.rules import Predicate
from . import alpha
from .nodes import End, Join, Kind, Node

if TYPE_CHECKING:
    from .layout import Addition
    from .network import Network


class Thrift:
    def __init__(self, network: Network) -> None:
        self._network = network
        self._borrowers: list[Join] = []
        self._borrows: dict[Node, bool] = {}

    def note(self, added: Addition, late: bool) -> None:
        """Fill now what could not be filled later in just the same way. Tests should not run twice."""
        for end in added.ends:
            end.filled = late or end.step.splits > 0 or not all(map(self._is_plain, end.step.tests))
        for terminal in added.terminals:
            first = terminal.chain[0]
            if first.end and max(len(terminal.chain) - 1, len(first.successors)) >= alpha.MIN_RULED:
                self._fill([first.end])
        for join in (node for node in added.nodes if isinstance(node, Join)):
            if join.end and (join.parent or join.is_gated) and join.end.step.tests:
                self._fill([join.end])
            # The first search could come halfway through the walk of a fact that belongs in there.
            if join.end and any(up.end and up.end.relation is join.end.relation for up in join.above()):
                self._fill([join.end])

    def _is_plain(self, test: Predicate) -> bool:
        """Pure, and not thanks to anything in this engine, which may change."""
        return test.is_pure(None) and self._network.is_pure(test)

    def need(self, end: End) -> None:
        """Fill it, and its fellows that may be searched soon, so that the walk changes only once."""
        if not end.filled:
            fellows = self._network.layout.trees[end.relation].all_ends()
            self._fill([e for e in fellows if e is end or any(j.parent or j.is_gated for j in e.joins)])

    def _fill(self, ends: list[End]) -> None:
        ends = [end for end in ends if not end.filled]
        if not ends:
            return
        network, relation = self._network, ends[0].relation
        for end in ends:
            end.filled = True
            network.forget_way_to(end)
        # What waits in the queue to be retracted is still there for the network.
        facts = {*relation.table.values(), *(each for each in network.queue if each.relation is relation)}
        if present := sorted((each for each in facts if each.present), key=lambda each: each.tag):
            store = alpha.walk(network, network.layout.trees[relation], relation, alpha.towards(ends), False)
            failure = network.failure
            for element in present:
                store(element)
            network.failure = failure  # a test that raises has been reported once

    def borrows(self, join: Join) -> bool:
        if join not in self._borrows:
            self._borrows[join] = self._could_borrow(join)
            self._borrowers += [join] * self._borrows[join]
        return self._borrows[join]

    def discard(self, nodes: Iterable[Node]) -> None:
        for node in nodes:
            self._borrows.pop(node, None)

    def is_borrowing(self, join: Join) -> bool:
        """Unlike `borrows`, this decides nothing."""
        return self._borrows.get(join, False)

    def _could_borrow(self, join: Join) -> bool:
        first, end = join.parent, join.end
        if not (join.level == 1 and first and first.end and end and first.kind is join.kind is Kind.JOIN):
            return False
        return (
            tuple(place.field for place in join.key) == end.key != ()
            and not (join.memory or end.memory or first.checks or end.step.splits)
            and not (self._network.is_linked(first) or self._network.resolving)
            and len(end.joins) == len(join.needs) == len(end.needs) == 1
            and end.needs == first.end.needs
            and _meaning(end) == _meaning(first.end)
            and all(map(self._network.is_pure, end.step.tests))
            and not self._network.postponer(join)
        )

    def give_back(self) -> list[Join]:
        """Give every join a memory of its own again. The code of those returned must be written afresh."""
        borrowers, self._borrowers = self._borrowers, []
        for join in borrowers:
            assert join.end
            for key, bucket in join.end.memory.items():
                join.memory[key] = [(None, element) for element in bucket]
            del self._borrows[join]
        return borrowers


def _meaning(end: End) -> Hashable:
    """Equal for ends that the same facts reach."""
    looked_up = [step.key for step in end.step.path() if step.parent and step.parent.plan.lookup]
    return end.relation, *looked_up, *((step.plan.checks, step.plan.lookup) for step in end.step.path())
