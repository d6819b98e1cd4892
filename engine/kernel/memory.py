"""Working memory: one engine's facts, and the changes to them."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from itertools import count
from operator import attrgetter
from types import MappingProxyType
from typing import Any

import cython

from ..model.errors import DefruleError
from .agenda import Agenda
from .elements import Element, Relation
from .matcher import Matcher
from .trees import Context
from .twins import Twins

if cython.compiled:
    from cython import cast
else:
    from typing import cast

    from .elements import is_twin, new_element, same, values_in
    from .records import *

_serials = count(1)
_index = attrgetter("index")


class Extent:
    """The ends of one relation's list of facts, which is in index order."""

    def __init__(self) -> None:
        self.first: Borrowed = NOTHING
        self.last: Borrowed = NOTHING


class Cursor:
    """Goes through a relation's facts. It misses those that are retracted meanwhile, and meets new ones."""

    extent: Extent
    at: Element | None

    def advance(self) -> Element | None:
        following = self.extent.first if self.at is None else self.at.after
        while following and not cast(Element, following).home:  # it is halfway through a `modify`
            following = cast(Element, following).after
        if not following:
            return None
        self.at = cast(Element, following)
        return self.at


class WorkingMemory:
    def __init__(self, context: Context, agenda: Agenda) -> None:
        self.is_scratch = context.memory is not None  # it borrows an engine's context, and its Python Facts
        if not self.is_scratch:
            context.memory = self
        self.matcher = Matcher(context, agenda)
        self.agenda, self.guard, self.ledger = agenda, agenda.guard, self.matcher.ledger
        self.asserted, self.retracted = agenda.events.asserted, agenda.events.retracted
        self.serial = next(_serials)
        self.next_index = 1
        self.clock = 0  # the latest time tag
        self.epoch = 0  # the clock at the last reset
        self.duplication = False
        self.owned: list[Element] = []  # in no order; everything else only borrows them
        self.extents: list[Extent] = []  # by relation number
        self.cursors: list[Cursor] = []
        self.by_index: dict[int, Element] | None = None  # made when it is first needed, as it often never is
        self.replacement: Element | None = None  # while a `modify` is under way
        self.twins = Twins(self.guard)
        self.population: Any = None  # its instances, once there are classes
        self.lapsed: list[Any] = []  # those that have lost their support, and wait for the change to end

    def add(self, relation: Relation, values: tuple[Any, ...]) -> Element | None:
        """Assert a CLIPS fact. Returns None if it is there already, or if its logical support has gone."""
        element = relation.element(values)
        return element if self.change(None, element) is element else None

    def add_each(
        self, facts: Iterable[Any], relation_of: Callable[[Any], Relation], otherwise: Callable[[Any], object]
    ) -> None:
        """Assert the facts that are pairs of a template and values. Any other goes to `otherwise`."""
        relations: dict[Any, Relation] = {}
        relation: Relation | None = None
        template = None
        for fact in facts:
            if not isinstance(fact, tuple) or len(fact) != 2:
                otherwise(fact)
                continue
            pair = cast(Borrowed, fact)
            if relation is None or cast(object, item_at(pair, 0)) is not template:
                template = cast(object, item_at(pair, 0))
                relation = relations.get(template) or relations.setdefault(template, relation_of(template))
            self.change(None, relation.made(cast(object, item_at(pair, 1))))  # type: ignore[arg-type]
            self.matcher.frame.context.tick()

    def insert(self, element: Element) -> Element | None:
        """Returns the fact that is now there: this one or its duplicate."""
        if element.tag:
            raise ValueError(f"{element!r} has been asserted before")
        return self.change(None, element)

    def remove(self, element: Element) -> None:
        if element is not None:
            self.change(element, None)

    def replace(self, old: Element, values: tuple[Any, ...]) -> Element | None:
        """CLIPS's `modify`: the fact keeps its index. It is gone if it becomes the same as another."""
        if old.relation.keyed or len(values) != old.size:
            raise ValueError(f"{values!r} are not the values of a {old.relation.name} fact")
        return self.supersede(old, new_element(old.relation, values))

    def supersede(self, old: Element, new: Element) -> Element | None:
        return old if new.hash == old.hash and is_twin(old, new) else self.change(old, new)

    def change(self, old: Element | None, new: Element | None) -> Element | None:
        """Retract `old`, assert `new`, or both. It is `Guard.change` written out."""
        if self.guard.busy or self.guard.spoiled:
            self.guard.check()
        if old is not None and old.home != self.serial:
            return None
        present: Element | None = None
        try:
            self.guard.busy = True
            self.guard.changes += 1
            if old is not None:
                self._withdraw(old, new)
                if self._is_unsettled():
                    self.drop_unsupported(new is None)
            if new is not None:
                present = self._admit(new, old)
                if self._is_unsettled():
                    self.drop_unsupported(True)
            self.guard.busy = False
        finally:
            if self.guard.busy:
                self.guard.busy, self.guard.spoiled, self.guard.failure = False, True, None
        if self.guard.failure is not None:
            self.guard.report()
        if size_of(cast(Borrowed, self.lapsed)):
            self.population.delete_lapsed()
        return present

    def _admit(self, new: Element, old: Element | None) -> Element | None:
        if new.relation.keyed and self.matcher.is_narrow(new):
            self.guard.defer(DefruleError("a rule was added while a fact was being declared"))
            return None
        if self.ledger.depth and self.ledger.refuses():
            return self._refuse(NOTHING if self.duplication else self.twins.find(new), old, False)
        twin = self.twins.add(new, self.duplication)
        if twin:
            return self._refuse(twin, old, True)
        if old is None:
            new.index = self.next_index
            self.next_index += 1
        self.own(new, old)
        if old is not None:
            self.replacement = None
        if new.relation.keyed and not self.is_scratch:
            new.relation.numbered(new)
        if self.ledger.depth:
            self.ledger.asserted(new, True)
        if self.agenda.journal is not None:
            self.agenda.journal.note_fact(new, True)
        if size_of(cast(Borrowed, self.asserted)):
            self.guard.tell(self.asserted, (new, None if old is None else _changed_slots(old, new)))
        self.matcher.enter(new, 0)
        return new

    def _refuse(self, found: Borrowed, old: Element | None, is_supported: bool) -> Element | None:
        """A new fact stays out, and its old version goes for good. Returns the twin that was `found`."""
        twin: Element | None = cast(Element, found) if found else None
        self.replacement = None
        if old is not None:
            self._disown(old)
        if twin is not None and twin.supports and is_supported:
            self.ledger.asserted(twin, False)
        return twin

    def _withdraw(self, element: Element, new: Element | None) -> None:
        """A fact that is to come back as `new` keeps its place meanwhile."""
        if size_of(cast(Borrowed, self.retracted)):
            self.guard.tell(self.retracted, (element, None if new is None else _changed_slots(element, new)))
        if self.agenda.journal is not None:
            self.agenda.journal.note_fact(element, False)
        if new is not None:
            new.index, self.replacement = element.index, new
        element.home = 0
        self.twins.remove(element)
        if element.supports:
            self.ledger.forget(element)
        if element.entries:
            self.matcher.leave(element)
        if new is None:
            self._disown(element)

    def _is_unsettled(self) -> bool:
        return self.matcher.tallies.has_work or size_of(cast(Borrowed, self.ledger.unsupported)) > 0

    def drop_unsupported(self, pauses: bool) -> None:
        """Also recount the accumulators, since each of the two can lead to the other.

        If it `pauses` for an instance's delete handlers, `Population.delete_lapsed` must go on from there.
        """
        while self._is_unsettled():
            if self.matcher.tallies.has_work:
                self.matcher.recount()
                continue
            if pauses and self.lapsed:
                break
            # It stays on the list until it has gone, so that mending finds it there.
            last = len(self.ledger.unsupported) - 1
            element = cast(Element, self.ledger.unsupported[last])
            if element.home:
                self._withdraw(element, None)
            else:
                take_out(cast(Borrowed, self.ledger.unsupported), last)
                if self.population is not None:
                    self.population.lapse(element)

    def own(self, element: Element, old: Element | None) -> None:
        """Put a fact at the end of its relation, or else in the place of its `old` version."""
        extent, owned = self.extent(element.relation), cast(Borrowed, self.owned)
        if not element.tag:
            element.tag = self.clock = self.clock + 1
        element.home = self.serial
        if old is None:
            element.before, element.after, element.place = cast(Extent, extent).last, NOTHING, size_of(owned)
            push(owned, cast(Borrowed, element))
        else:
            element.before, element.after, element.place = old.before, old.after, old.place
            replace_at(owned, old.place, cast(Borrowed, element))
            old.before = old.after = NOTHING
        if element.before:
            cast(Element, element.before).after = cast(Borrowed, element)
        else:
            cast(Extent, extent).first = cast(Borrowed, element)
        if element.after:
            cast(Element, element.after).before = cast(Borrowed, element)
        else:
            cast(Extent, extent).last = cast(Borrowed, element)
        if old is not None and size_of(cast(Borrowed, self.cursors)):
            _move(self.cursors, old, element)
        if self.by_index is not None:
            self.by_index[element.index] = element

    def _disown(self, element: Element) -> None:
        extent, owned = self.extent(element.relation), cast(Borrowed, self.owned)
        if element.before:
            cast(Element, element.before).after = element.after
        else:
            cast(Extent, extent).first = element.after
        if element.after:
            cast(Element, element.after).before = element.before
        else:
            cast(Extent, extent).last = element.before
        if size_of(cast(Borrowed, self.cursors)):
            _move(self.cursors, element, cast(Element, element.before) if element.before else None)
        element.before = element.after = NOTHING
        cast(Element, member_at(owned, size_of(owned) - 1)).place = element.place
        take_out(owned, element.place)
        if self.by_index is not None:
            del self.by_index[element.index]

    def disown_all(self) -> list[Element]:
        """Drop every match and every fact, telling no one. Returns the facts."""
        twins, elements = Twins(self.guard), self.owned
        self.matcher.empty()
        element: Element
        for element in elements:
            element.entries = element.supports = NO_RECORD
            element.before = element.after = element.twin_before = element.twin_after = NOTHING
        extent: Extent
        for extent in self.extents:
            extent.first = extent.last = NOTHING
        self.twins, self.owned = twins, []
        if self.population is not None:
            self.population.forget_matches()
        if self.by_index is not None:
            self.by_index.clear()
        return elements

    def clear(self, first_index: Code) -> None:
        """Retract every fact in index order, and start numbering afresh. Call it within a change."""
        cursor: Cursor
        for cursor in self.cursors:
            cursor.extent, cursor.at = Extent(), None
        element: Element
        for element in sorted(self.owned, key=_index):
            if element.home:
                self._withdraw(element, None)
                self.drop_unsupported(False)
        self.next_index, self.epoch = first_index, self.clock

    def extent(self, relation: Relation) -> Borrowed:
        extents = cast(Borrowed, self.extents)
        while size_of(extents) <= relation.number:
            self._add_extent()
        return member_at(extents, relation.number)

    def _add_extent(self) -> None:
        self.extents.append(Extent())

    def open(self, relation: Relation) -> Cursor:
        cursor: Cursor = Cursor.__new__(Cursor)
        cursor.extent, cursor.at = cast(Extent, self.extent(relation)), None
        push(cast(Borrowed, self.cursors), cast(Borrowed, cursor))
        return cursor

    def close(self, cursor: Cursor) -> None:
        if self.cursors[len(self.cursors) - 1] is cursor:
            take_out(cast(Borrowed, self.cursors), len(self.cursors) - 1)
        else:
            self.cursors.remove(cursor)

    def elements_of(self, relation: Relation, most: Index = -1) -> list[Element]:
        """In index order."""
        found: list[Element] = []
        following = cast(Extent, self.extent(relation)).first if relation.number >= 0 else NOTHING
        while following and len(found) != most:
            element = cast(Element, following)
            if element.home:
                found.append(element)
            following = element.after
        return found

    def instances(self) -> list[Element]:
        """The elements that the network holds for them."""
        return [] if self.population is None else self.population.elements()

    def is_empty(self) -> bool:
        return not self.owned and (self.population is None or self.population.is_empty())

    def __len__(self) -> int:
        return len(self.owned)

    def __bool__(self) -> bool:
        return True

    def _indexed(self) -> dict[int, Element]:
        if self.by_index is None:
            self.by_index = {element.index: element for element in sorted(self.owned, key=_index)}
        return self.by_index

    @property
    def elements(self) -> Mapping[int, Element]:
        """The facts by index, in that order. It follows them as they change."""
        if self.guard.spoiled and not self.guard.busy:
            self.guard.check()
        return MappingProxyType(self._indexed())

    def everything(self) -> Mapping[int, Element]:
        """The facts, and then the latest version of each instance, by index."""
        return self.elements if self.population is None else {**self.elements, **self.population.versions()}

    def at(self, index: object) -> Element | None:
        element = cast(Element, self._indexed().get(index))  # type: ignore[call-overload]
        return element if element is not None and element.home else None

    def current(self, element: Element) -> Element | None:
        """The live version of a fact, if it has one."""
        if element.home:
            return element if element.home == self.serial else None
        return self.at(element.index) if element.tag > self.epoch else None


def _move(cursors: list[Cursor], old: Element, new: Element | None) -> None:
    for position in range(len(cursors)):
        if cast(Cursor, cursors[position]).at is old:
            cast(Cursor, cursors[position]).at = new


def _changed_slots(old: Element, new: Element) -> list[int]:
    was, now = values_in(old), values_in(new)
    return [position for position in range(len(was)) if not same(was[position], now[position])]
