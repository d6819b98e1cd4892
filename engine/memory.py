"""Working memory: the facts, and the changes to them that the network has yet to see.

A change reaches the network in one of three ways. It may go `direct`. It may wait in the queue until the
action ends, by when it is known which facts the firing retracts, and no work is spent on joining those. Or,
where either of those could be noticed, it is queued and matched at once (`prompt`).
"""

from __future__ import annotations

from collections.abc import Collection, Hashable
from typing import TYPE_CHECKING, Any

from defrule.elements import Element, Relation
from defrule.network.links import withdraw
from defrule.network.suspension import resolve_searches
from defrule.network.sweep import Sweeper
from defrule.support import Ledger

if TYPE_CHECKING:
    from defrule.runtime import Runtime

SHORT_BUCKET = 16  # finding a fact in there costs less than stepping over it later


class _Aside:
    def __init__(self, shared: Hashable) -> None:
        self.shared = shared


class WorkingMemory:
    def __init__(self, runtime: Runtime) -> None:
        self.elements: dict[int, Element] = {}  # by index, in index order
        self.next_index = 1
        self.clock = 0  # the latest time tag
        self.duplication = False
        self.queue = runtime.network.queue
        self.direct = False
        self.prompt = True
        self.careful = False  # there are listeners, logical support or duplicates to think of
        self.ledger = Ledger()
        self.matching = False
        self._runtime = runtime
        self._network = runtime.network
        self._events = runtime.events
        self._copies: dict[tuple[Relation, Hashable], dict[Element, None]] = {}  # those that stand aside
        self._epoch = 0  # the clock at the last reset
        self._sweeper = Sweeper(runtime.network, self.elements.values())

    def add(
        self,
        relation: Relation,
        values: Any,
        key: Hashable = None,
        fact: Any = None,
        old: Element | None = None,
    ) -> Element | None:
        """Assert a fact, unless it is there already or its logical support has gone."""
        element = Element()
        element.key = key = values if key is None else key
        element.relation = relation
        if relation.table.setdefault(key, element) is not element and not self._admits_duplicate(element):
            return None
        if self.careful and (support := self.ledger.current) and support.refuses:
            self._hand_on_key(element)
            del relation.table[element.key]
            return None
        element.values = values
        element.fact = fact
        element.alive = True
        element.dependents = element.bucket = None
        element.tag = self.clock = tag = self.clock + 1
        if old is None:
            element.index = index = self.next_index
            self.next_index = index + 1
        else:
            element.index = index = old.index
        self.elements[index] = element
        if self.direct:
            if relation.searches:
                element.present = False
                resolve_searches(relation.searches)
            element.present = True
            enter = relation.enter.call
            enter(element)
            if tag > self._network.look_at:
                self._look_around()
        else:
            element.present = False
            if self.careful:
                self.ledger.asserted(element, is_new=True)
                for hear in self._events.asserted:
                    hear(element, old and _changed_slots(old.values, values))
            self.queue.append(element)
            if self.prompt:
                self._match_now()
        return element

    def remove(self, element: Element, new_values: tuple[Any, ...] | None = None) -> None:
        """Retract a live fact. If it is to come back with `new_values`, it keeps its place meanwhile."""
        if self.careful:
            for hear in self._events.retracted:
                hear(element, new_values and _changed_slots(element.values, new_values))
            self.ledger.forget(element)
            if self._copies:
                self._hand_on_key(element)
        relation = element.relation
        if relation.blocked_searches and self.direct:  # first: it may fill a memory from the table
            resolve_searches(relation.blocked_searches)
        element.alive = False
        del relation.table[element.key]
        bucket, element.bucket = element.bucket, None
        if new_values is None:
            del self.elements[element.index]
        if self.direct:
            element.present = False
            if bucket:
                if bucket[-1] is element:
                    bucket.pop()
                elif len(bucket) < SHORT_BUCKET:
                    bucket.remove(element)
            if element.dependents:
                withdraw(element)
                if self.clock > self._network.look_at:
                    self._look_around()
        else:
            self.queue.append(element)
            if self.prompt:
                self._match_now()

    def replace(self, old: Element, values: tuple[Any, ...]) -> Element | None:
        """CLIPS's `modify`: the fact keeps its index. It is gone if it becomes the same as another."""
        if values == old.values:
            return old
        element = None
        try:
            self.remove(old, values)
        finally:  # a test that raises must not cost the fact
            if not old.alive:
                element = self.add(old.relation, values, None, None, old)
                if element is None:
                    del self.elements[old.index]
        return element

    def current(self, element: Element) -> Element | None:
        """The live version of a fact, if it has one."""
        if element.alive:
            return element
        return self.elements.get(element.index) if element.tag > self._epoch else None

    @property
    def has_copies(self) -> bool:
        return self.duplication or bool(self._copies)

    def _admits_duplicate(self, element: Element) -> bool:
        """Of equal facts, the newest has the key in the table. The others stand aside."""
        relation = element.relation
        older = relation.table[element.key]
        if self.duplication:
            older.key = _Aside(element.key)
            relation.table.update({older.key: older, element.key: element})
            self._copies.setdefault((relation, element.key), {})[older] = None
        elif self.careful:
            self.ledger.asserted(older, is_new=False)
        return self.duplication

    def _hand_on_key(self, leaving: Element) -> None:
        """Before one of several equal facts goes, leave their key with the newest of the rest."""
        relation = leaving.relation
        key = leaving.key.shared if isinstance(leaving.key, _Aside) else leaving.key
        if copies := self._copies.get((relation, key)):
            heir = leaving if leaving in copies else next(reversed(copies))
            del copies[heir]
            if not copies:
                del self._copies[relation, key]
            heir.key, leaving.key = leaving.key, heir.key
            relation.table.update({heir.key: heir, leaving.key: leaving})

    def _match_now(self) -> None:
        self.settle()
        unsupported = self.ledger.unsupported
        while unsupported:  # a loop, since a chain of support can be longer than Python's stack
            if (element := unsupported.pop()).alive:
                self.prompt = False
                try:
                    self.remove(element)
                finally:
                    self.prompt = True
                self.settle()

    def settle(self) -> None:
        """Let the network see the changes that are waiting."""
        if self.matching:
            return
        network, queue = self._network, self.queue
        if network.journal:
            network.journal.changes += queue
        self.matching = True
        try:
            for element in queue:
                relation = element.relation
                if element.present:
                    if relation.blocked_searches:
                        resolve_searches(relation.blocked_searches)
                    element.present = False
                    if element.dependents:
                        withdraw(element)
                else:
                    if relation.searches:
                        resolve_searches(relation.searches)
                    element.present = True
                    enter = relation.enter.call
                    enter(element)
        finally:
            self.matching = False
            queue.clear()
        if self.clock > network.look_at:
            self._look_around()

    def _look_around(self) -> None:
        """Now and then, or when a test has raised. One comparison per change serves for both."""
        network = self._network
        network.look_at = self._sweeper.look(self.clock)
        if failure := network.failure:
            network.failure = None
            raise failure

    def clear(self, first_index: int) -> None:
        """Forget every fact, telling no one."""
        if journal := self._network.journal:
            journal.changes += self.elements.values()
        for element in self.elements.values():
            element.alive = element.present = False
            element.dependents = element.bucket = None
        for relation in self._runtime.relations.values():
            relation.table.clear()
        self.elements.clear()
        self.queue.clear()
        self.ledger.clear()
        self._copies.clear()
        self.next_index = first_index
        self._epoch = self.clock


def _changed_slots(old: tuple[Any, ...], new: tuple[Any, ...]) -> Collection[int]:
    return [position for position, (was, now) in enumerate(zip(old, new, strict=True)) if was != now]
