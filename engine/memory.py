"""Working memory: the facts, and the changes to them that the network has yet to see.

During a firing, changes wait in a queue until the action ends. By then it is known which facts the firing
retracts, and no work is spent on joining those. Wherever that could be noticed, `prompt` is set, and each
change is matched at once.
"""

from __future__ import annotations

from collections.abc import Collection, Hashable
from typing import TYPE_CHECKING, Any

from defrule.elements import Element, Relation
from defrule.network.links import withdraw
from defrule.network.sweep import Sweeper
from defrule.support import Ledger

if TYPE_CHECKING:
    from defrule.runtime import Runtime


class WorkingMemory:
    def __init__(self, runtime: Runtime) -> None:
        self.elements: dict[int, Element] = {}  # by index, in index order
        self.next_index = 1
        self.clock = 0  # the latest time tag
        self.duplication = False
        self.queue: list[Element] = []  # an element's first turn asserts it, its second retracts it
        self.prompt = True  # each change is matched at once
        self.careful = False  # there are listeners, logical support or duplicates to think of
        self.ledger = Ledger()
        self.matching = False
        self._runtime = runtime
        self._network = runtime.network
        self._events = runtime.events
        self._epoch = 0  # the clock at the last reset
        self._sweeper = Sweeper(runtime.network, self.elements.values())

    def add(self, relation: Relation, values: Any, key: Hashable = None, fact: Any = None) -> Element | None:
        """Assert a fact, unless it is there already or its logical support has gone."""
        element = Element()
        element.key = key = values if key is None else key
        element.relation = relation
        element.values = values
        element.fact = fact
        element.alive = True
        element.present = False
        element.dependents = None
        element.index = index = self.next_index
        if self.careful:
            return self._add_carefully(element, None)
        if relation.table.setdefault(key, element) is not element:
            return None
        self.next_index = index + 1
        element.tag = self.clock = self.clock + 1
        self.elements[index] = element
        self.queue.append(element)
        if self.prompt:
            self.settle()
        return element

    def remove(self, element: Element) -> None:
        """Retract a live fact."""
        if self.careful:
            self._remove_carefully(element, None)
            return
        element.alive = False
        del element.relation.table[element.key]
        del self.elements[element.index]
        self.queue.append(element)
        if self.prompt:
            self.settle()

    def replace(self, old: Element, values: tuple[Any, ...]) -> Element | None:
        """CLIPS's `modify`: the fact keeps its index. It is gone if it becomes the same as another."""
        if values == old.values:
            return old
        relation = old.relation
        element = Element()
        element.key = element.values = values
        element.relation = relation
        element.fact = element.dependents = None
        element.alive = True
        element.present = False
        element.index = old.index
        if self.careful or self.prompt:
            changed = [n for n, pair in enumerate(zip(values, old.values, strict=True)) if pair[0] != pair[1]]
            return self._replace_carefully(old, element, changed)
        old.alive = False
        del relation.table[old.key]
        self.queue.append(old)
        if relation.table.setdefault(values, element) is not element:
            del self.elements[old.index]
            return None
        element.tag = self.clock = self.clock + 1
        self.elements[old.index] = element
        self.queue.append(element)
        if self.prompt:
            self.settle()
        return element

    def current(self, element: Element) -> Element | None:
        """The live version of a fact, if it has one."""
        if element.alive:
            return element
        return self.elements.get(element.index) if element.tag > self._epoch else None

    def _add_carefully(self, element: Element, changed: Collection[int] | None) -> Element | None:
        ledger, table = self.ledger, element.relation.table
        if ledger.current and ledger.current.refuses:
            return None
        if element.key in table:
            if not self.duplication:
                ledger.asserted(table[element.key], is_new=False)
                return None
            element.key = object()
        table[element.key] = element
        if changed is None:
            self.next_index += 1
        element.tag = self.clock = self.clock + 1
        self.elements[element.index] = element
        if element.fact is not None:
            element.fact.__factid__ = element.index
        if ledger.current:
            ledger.asserted(element, is_new=True)
        for hear in self._events.asserted:
            hear(element, changed)
        self._changed(element)
        return element

    def _remove_carefully(self, element: Element, changed: Collection[int] | None) -> None:
        for hear in self._events.retracted:
            hear(element, changed)
        element.alive = False
        del element.relation.table[element.key]
        if changed is None:
            del self.elements[element.index]
        if self.ledger.supports:
            self.ledger.forget(element)
        self._changed(element)

    def _replace_carefully(self, old: Element, new: Element, changed: Collection[int]) -> Element | None:
        try:
            self._remove_carefully(old, changed)
            return self._add_carefully(new, changed)
        finally:
            if self.elements.get(old.index) is old and not old.alive:
                del self.elements[old.index]

    def _changed(self, element: Element) -> None:
        self.queue.append(element)
        if self.prompt:
            self.settle()
            if self.ledger.unsupported:
                self._retract_unsupported()

    def _retract_unsupported(self) -> None:
        unsupported, self.ledger.unsupported = self.ledger.unsupported, []
        while unsupported:  # a loop, since a chain of support can be longer than Python's stack
            element = unsupported.pop()
            if element.alive:
                self.prompt = False
                try:
                    self._remove_carefully(element, None)
                finally:
                    self.prompt = True
                self.settle()
                unsupported += self.ledger.unsupported
                self.ledger.unsupported.clear()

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
                if network.suspended:
                    network.resolve_affected(element)
                if element.present:
                    element.present = False
                    if element.dependents:
                        withdraw(element)
                else:
                    element.present = True
                    enter = element.relation.enter.call
                    enter(element)
        finally:
            self.matching = False
            queue.clear()
        if self.clock > self._sweeper.due:
            self._sweeper.look(self.clock)
        if network.failure:
            self._runtime.raise_test_failure()

    def clear(self, first_index: int) -> None:
        """Forget every fact, telling no one."""
        if journal := self._network.journal:
            journal.changes += self.elements.values()
        for element in self.elements.values():
            element.alive = element.present = False
            element.dependents = None
        for relation in self._runtime.relations.values():
            relation.table.clear()
        self.elements.clear()
        self.queue.clear()
        self.ledger.clear()
        self.next_index = first_index
        self._epoch = self.clock
