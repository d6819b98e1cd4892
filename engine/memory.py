"""Working memory: the facts, and the changes to them that the network has yet to see.

A change reaches the network in one of three ways. It may go `direct`. It may wait in the queue until the
action ends, by when it is known which facts the firing retracts, and no work is spent on joining those. Or,
where either of those could be noticed, it is queued and matched at once (`prompt`).
"""

from __future__ import annotations

from collections.abc import Callable, Collection, Hashable, Iterator
from typing import TYPE_CHECKING, Any

from defrule import changes
from defrule.elements import Element, Relation
from defrule.network.routines import Routine
from defrule.network.sweep import Sweeper
from defrule.support import Ledger

if TYPE_CHECKING:
    from defrule.runtime import Runtime


class _Aside:
    def __init__(self, shared: Hashable) -> None:
        self.shared = shared


class WorkingMemory:
    """`add(relation, values, key=None, fact=None)` returns the new element: None if the fact is there already,
    or its logical support has gone. `remove(element)` retracts a live one. `changes` writes them both."""

    def __init__(self, runtime: Runtime) -> None:
        self.tables: list[dict[Hashable, Element]] = []  # one for each relation
        self.by_index: dict[int, Element] = {}  # in index order, once `indexed`: see `elements`
        self.indexed = False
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
        self.network = runtime.network
        self._events = runtime.events
        self._copies: dict[tuple[Relation, Hashable], dict[Element, None]] = {}  # those that stand aside
        self._epoch = 0  # the clock at the last reset
        self._sweeper = Sweeper(runtime.network, self.tables)
        self.add: Callable[..., Element | None] = changes.adder(self)
        self.remove: Callable[..., None] = changes.remover(self)
        self._depart = changes.departure(self)

    @property
    def elements(self) -> dict[int, Element]:
        """The facts by index. Many runs never ask, so this is kept up only from the first time."""
        if not self.indexed:
            self.indexed = True
            self.by_index.update(sorted((element.index, element) for element in self._each()))
        return self.by_index

    def _each(self) -> Iterator[Element]:
        return (element for table in self.tables for element in table.values())

    def asserter(self, relation: Relation) -> Routine:
        """A quicker `add`, that takes a fact's values alone."""
        return self.network.routines.get(changes.asserter, relation, self)

    def admits(self, relation: Relation, key: Hashable) -> bool:
        """Of equal facts, the newest has the key in the table. The others stand aside."""
        support, older = self.ledger.current, relation.table.get(key)
        if support and support.refuses:
            return False
        if older and self.duplication:
            older.key = _Aside(key)
            relation.table[older.key] = relation.table.pop(key)
            self._copies.setdefault((relation, key), {})[older] = None
        elif older:
            self.ledger.asserted(older, is_new=False)
        return True

    def queue_arrival(self, element: Element, old: Element | None) -> None:
        if self.careful:
            self.ledger.asserted(element, is_new=True)
            for hear in self._events.asserted:
                hear(element, old and _changed_slots(old.values, element.values))
        self.queue_change(element)

    def prepare_removal(self, element: Element, new_values: tuple[Any, ...] | None) -> None:
        """A fact that is to come back with `new_values` keeps its place meanwhile."""
        if element.relation.lasting:  # one surprise is enough: each has all the code written again
            self.network.expect_removals(self._runtime.relations.values())
        for hear in self._events.retracted:
            hear(element, new_values and _changed_slots(element.values, new_values))
        self.ledger.forget(element)
        if self._copies:
            self._hand_on_key(element)

    def queue_change(self, element: Element) -> None:
        self.queue.append(element)
        if self.prompt:
            self._match_now()

    def replace(self, old: Element, values: tuple[Any, ...]) -> Element | None:
        """CLIPS's `modify`: the fact keeps its index. It is gone if it becomes the same as another."""
        if values == old.values:
            return old
        if self.prompt:
            self.elements  # noqa: B018  # a listener or a test might ask halfway, and find the fact missing
        element = None
        try:
            self.remove(old, values)
        finally:  # a test that raises must not cost the fact
            if not old.alive:
                element = self.add(old.relation, values, None, None, old)
                if element is None:
                    self.by_index.pop(old.index, None)
        return element

    def current(self, element: Element) -> Element | None:
        """The live version of a fact, if it has one."""
        if element.alive:
            return element
        return self.elements.get(element.index) if element.tag > self._epoch else None

    @property
    def has_copies(self) -> bool:
        return self.duplication or bool(self._copies)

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
        network, queue = self.network, self.queue
        if network.journal:
            network.journal.changes += queue
        self.matching = True
        try:
            for element in queue:
                change = self._depart if element.present else element.relation.enter.call
                change(element)
        finally:
            self.matching = False
            queue.clear()
        if self.clock > network.look_at:
            self.look_around()

    def look_around(self) -> None:
        """Now and then, or when a test has raised. One comparison per change serves for both."""
        network = self.network
        network.look_at = self._sweeper.look(self.clock)
        if failure := network.failure:
            network.failure = None
            raise failure

    def clear(self, first_index: int) -> None:
        """Forget every fact, telling no one."""
        if journal := self.network.journal:
            journal.changes += self.elements.values()
        for element in self._each():
            element.alive = element.present = False
            element.dependents = element.bucket = None
        for table in self.tables:
            table.clear()
        self.by_index.clear()
        self.queue.clear()
        self.ledger.clear()
        self._copies.clear()
        self.next_index = first_index
        self._epoch = self.clock


def _changed_slots(old: tuple[Any, ...], new: tuple[Any, ...]) -> Collection[int]:
    return [position for position, (was, now) in enumerate(zip(old, new, strict=True)) if was != now]
