"""What is done with tokens outside the run of asserts and retracts: filling, emptying and reading memories.

Whatever changes anything here must be called within a change: see `Guard`.
"""

from __future__ import annotations

from collections.abc import Callable
from operator import attrgetter, itemgetter
from typing import Any

import cython

from .elements import MISSING, Element
from .memories import Handle
from .memory import Cursor, WorkingMemory
from .nodes import Node, Terminal
from .strategies import Level

if cython.compiled:
    from cython import cast
else:
    from typing import cast

    from .elements import set_values
    from .journal import CAME, WENT
    from .matcher import facts_in, unlink
    from .records import *

NO_MATCH = ()  # the identity of the support of facts that have lost theirs, and were about to go


class Upkeep:
    def __init__(self, memory: WorkingMemory) -> None:
        self.memory, self.matcher, self.agenda = memory, memory.matcher, memory.agenda
        self.salvage: tuple[Any, ...] | None = None  # while spoiled matches are being mended

    def _by_age(self, node: Node) -> list[Handle]:
        handles = self.matcher.records(node.number)
        return _sorted(handles, [cast(Handle, handle).record.age for handle in handles])

    def _by_tag(self, memory: Node) -> list[Handle]:
        handles = self.matcher.records(memory.number)
        return _sorted(handles, [cast(Element, cast(Handle, handle).record.fact).tag for handle in handles])

    def count(self, number: Index) -> int:
        """How many records the node of that number has."""
        return self.matcher.table[number].count if 0 <= number < self.matcher.size else 0

    def matches(self, node: Node) -> list[list[Element | None]]:
        """The facts of each token that has come to a node, oldest first."""
        were_allowed = hold_finalisers()
        try:
            return [facts_in(cast(Handle, handle).record) for handle in self._by_age(node)]
        finally:
            allow_finalisers(were_allowed)

    def facts(self, memory: Node) -> list[Element]:
        """Those of an alpha memory, oldest first, once for each way in which they fit."""
        were_allowed = hold_finalisers()
        try:
            return [cast(Element, cast(Handle, handle).record.fact) for handle in self._by_tag(memory)]
        finally:
            allow_finalisers(were_allowed)

    def supports(self, element: Element) -> list[list[Element | None]]:
        """The matches that a fact rests on, latest first."""
        found = []
        is_ours = element.home == self.memory.serial or element.relation.has_instances
        link = element.supports if is_ours else NO_RECORD
        were_allowed = hold_finalisers()
        try:
            while link:
                found.append(facts_in(link.entry))
                link = link.older
        finally:
            allow_finalisers(were_allowed)
        return found

    def start(self, node: Node) -> None:
        """Send the empty match into a first node that does not wait for a fact."""
        self.matcher.send(cast(Borrowed, node), NO_RECORD, NO_RECORD)

    def replay(self, sibling: Node, node: Node) -> None:
        """Give a new node the tokens that an old one has had from their parent, newest first."""
        handle: Handle
        for handle in self._by_age(sibling)[::-1]:
            self.matcher.send(cast(Borrowed, node), handle.record.parent, handle.record.entry)

    def feed(self, memory: Node, join: Node) -> None:
        """Give a new first join the facts of an old alpha memory."""
        handle: Handle
        for handle in self._by_tag(memory):
            self.matcher.from_right(join, handle.record)

    def offer(self, element: Element, oldest_wanted: Index) -> None:
        """Take an old fact to the new alpha memories."""
        self.matcher.enter(element, oldest_wanted)

    def widen(self, element: Element, columns: list[Any]) -> None:
        """Give a Python Fact's element the fields that a new rule reads. It lacks them if reading fails."""
        columns = columns[element.size :]
        more = (MISSING,) * len(columns)
        for _ in range(2):  # the first failure may be a signal handler's doing
            try:
                more = element.relation.copy(element, columns).values
                break
            except Exception as error:
                self.agenda.guard.defer(error)
        self.refill(element, element.values + more)

    def refill(self, element: Element, values: tuple[Any, ...]) -> None:
        """Give an element other values, in place. Those that its matches have read must stay the same."""
        set_values(element, values)
        entry = element.entries
        while entry:
            entry.codes, token = element.codes, entry.child
            while token:
                token.codes, token = element.codes, token.entry_next
            entry = entry.older

    def reactivate(self, terminal: Terminal) -> None:
        """Put the matches that have fired back on the agenda."""
        handle: Handle
        for handle in self._by_age(terminal)[::-1]:
            if handle.record.level == SPENT:
                handle.record.age = self.matcher.age = self.matcher.age + 1
                self.agenda.activate(handle.record, terminal)

    def drain(self, node: Node, retracting: bool) -> None:
        """Discard a node's tokens. The facts that they support go too, or else become unconditional."""
        self.matcher.retracting = retracting
        handle: Handle
        try:
            for handle in self.matcher.records(node.number):
                self.matcher.discard(handle.record, False)
        finally:
            self.matcher.retracting = True

    def drop_entries(self, memory: Node) -> None:
        """Empty an alpha memory that no join reads any more."""
        handle: Handle
        for handle in self.matcher.records(memory.number):
            entry = handle.record
            element = cast(Element, entry.fact)
            if element.entries is entry:
                element.entries = entry.older
            else:
                newer = element.entries
                while newer.older is not entry:
                    newer = newer.older
                newer.older = entry.older
            unlink(self.matcher.table, entry)
            free_entry(self.matcher.pool, entry)

    def settle(self) -> None:
        """Retract the facts that have lost their support."""
        self.memory.drop_unsupported(False)

    def shrink(self) -> None:
        """Give back the room that matches took, once there are no facts."""
        assert not self.memory.owned
        self.agenda.clear()
        self.memory.disown_all()

    def abandon(self) -> None:
        """Drop every fact and match without trying to mend them."""
        self._note_all(WENT)
        element: Element
        for element in self.memory.disown_all():
            if element.home and self.agenda.journal is not None:
                self.agenda.journal.note_fact(element, False)
            element.home = 0
        self.memory.replacement = self.salvage = None
        self.agenda.guard.spoiled = False

    def mend(self, start: Callable[[], None]) -> None:
        """Match every fact again. What had fired does not fire again, and what waited keeps its place."""
        memory, agenda = self.memory, self.agenda
        if self.salvage is None:  # mending can be broken off too
            self._note_all(WENT)
            self.salvage = self._salvage()
        elements, activations, supports, focus = self.salvage
        journal, agenda.journal, agenda.activated, agenda.deactivated = agenda.journal, None, [], []
        element: Element
        try:
            memory.disown_all()
            memory.replacement = None
            for element in elements:
                element.fits = None
                memory.own(element, None)
                memory.twins.add(element, True)
                if not memory.is_scratch:
                    element.relation.numbered(element)
            start()
            for element in sorted([*elements, *memory.instances()], key=attrgetter("tag")):
                self.matcher.enter(element, 0)
            self.matcher.recount()
            self._restore(activations, supports)
            agenda.focus_stack[:] = focus
            agenda._focus_changed()
        finally:
            agenda.journal = journal
            agenda.activated, agenda.deactivated = agenda.events.activated, agenda.events.deactivated
        self._note_all(CAME)
        self.salvage = None
        memory.drop_unsupported(False)

    def snapshot(self) -> tuple[Any, ...]:
        """What `mend` would start from, with each activation's salience for its level, or None if spent.

        The counters that `stage` takes come last.
        """
        found: list[Any] = []
        self.agenda.guard.change(lambda: found.extend(self._salvage()))  # so that no finaliser makes one
        elements, activations, supports, focus = found
        for match, (level, age, lot) in activations.items():
            activations[match] = (
                cast(Level, self.agenda.levels[level]).salience if level >= 0 else None,
                age,
                lot,
            )
        memory = self.memory
        return elements, activations, supports, focus, (memory.next_index, memory.clock, memory.epoch)

    def numbered(self, element: Element, index: Code, tag: Code) -> Element:
        """Give a new element the place that it had in another working memory."""
        if element.tag:
            raise ValueError(f"{element!r} has been asserted before")
        element.index, element.tag = index, tag
        return element

    def stage(self, snapshot: tuple[Any, ...], next_index: Code, clock: Code, epoch: Code) -> None:
        """Have an empty working memory mended into a snapshot. A constant salience is the rule's own."""
        agenda, memory, activations = self.agenda, self.memory, snapshot[1]
        for match, (salience, age, lot) in activations.items():
            terminal, level = agenda.nodes[int(match[0])], SPENT
            if salience is not None and terminal.is_terminal and terminal.salience is not None:
                level = agenda._level(terminal.rule.module, salience).number
            elif salience is not None and terminal.is_terminal:
                level = cast(Level, agenda._level_of(terminal, False)).number
            activations[match] = level, age, lot
            self.matcher.age = max(self.matcher.age, age)
        memory.next_index, memory.clock, memory.epoch = next_index, clock, epoch
        self.salvage, agenda.guard.spoiled = snapshot, True

    def _identity(self, token: Record) -> tuple[Any, ...]:
        parts: list[Any] = [token.node]
        while token:
            if token.fact:
                parts += [cast(Element, token.fact), tuple(cast(object, token.cuts)) if token.cuts else None]  # type: ignore[arg-type]
            elif token.cuts:
                parts += [None, cast(object, token.cuts)]
            token = token.parent
        return tuple(parts)

    def _salvage(self) -> tuple[Any, ...]:
        """The facts, the activations, the support that facts have, and the focus."""
        memory = self.memory
        elements = {element.index: element for element in memory.owned if element.alive}
        if memory.replacement is not None:
            elements[memory.replacement.index] = memory.replacement
        activations = {}
        supports: dict[Any, list[Element]] = {}
        handle: Handle
        for node in self.agenda.nodes:
            for handle in self.matcher.records(node.number) if node is not None and node.is_terminal else ():
                token = handle.record
                if token.level != UNLISTED:
                    activations[self._identity(token)] = (token.level, token.age, token.lot)
        if self.matcher.ledger.unsupported:
            supports[NO_MATCH] = self.matcher.ledger.unsupported[:]
        element: Element
        for element in [*elements.values(), *memory.instances()]:
            link = element.supports
            while link:
                supports.setdefault(self._identity(link.entry), []).append(element)
                link = link.older
        cursor: Cursor
        for cursor in memory.cursors:
            if cursor.at is not None and not cursor.at.home:
                cursor.at = elements.get(cursor.at.index)
        by_index = [element for _, element in sorted(elements.items(), key=itemgetter(0))]
        return by_index, activations, supports, self.agenda.focus_stack[:]

    def _restore(self, activations: dict[Any, Any], supports: dict[Any, Any]) -> None:
        agenda, ledger = self.agenda, self.matcher.ledger
        handle: Handle
        for number in sorted({identity[0] for identity in (*activations, *supports) if identity}):
            for handle in self.matcher.records(number):
                token = handle.record
                identity = self._identity(token)
                for element in supports.get(identity, ()):
                    ledger.link(token, element)
                if identity in activations and token.level >= 0:
                    agenda._take(token, WENT)
                    token.level, token.age, token.lot = activations[identity]
                    if token.level >= 0:
                        agenda.put_back(token, agenda.levels[token.level])
        for elements in supports.values():
            ledger.unsupported += [each for each in elements if not cast(Element, each).supports]

    def _note_all(self, event: Index) -> None:
        agenda = self.agenda
        handle: Handle
        for node in agenda.nodes if agenda.journal is not None else ():
            for handle in self.matcher.records(node.number) if node is not None and node.is_terminal else ():
                if handle.record.level >= 0:
                    salience = cast(Level, agenda.levels[handle.record.level]).salience
                    agenda.journal.note_token(event, handle.record, node, salience)  # type: ignore[union-attr]


def _sorted(handles: list[Handle], keys: list[int]) -> list[Handle]:
    return [handles[position] for position in sorted(range(len(keys)), key=keys.__getitem__)]
