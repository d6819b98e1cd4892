"""The Rete: a fact's way into alpha memories, through the joins and out again.

Order matters throughout, since firing order follows from it. A fact meets waiting tokens newest first;
a token meets facts oldest first; successors are visited newest first; and everything downstream finishes
before the next item starts. Changes flow only downstream, so none disturbs a memory that is being scanned.
"""

from __future__ import annotations

from typing import Any

import cython

from ..model.errors import DefruleError
from .agenda import Agenda
from .elements import Element
from .host import breathe
from .memories import Memories
from .nodes import Node, Step, Terminal
from .support import Ledger
from .tallies import Tallies
from .trees import Context, Field, Frame, Tree

if cython.compiled:
    from cython import cast
else:
    from typing import cast

    from .elements import code_of, same, version_of
    from .records import *
    from .tallies import holds_result


class Matcher(Memories):
    def __init__(self, context: Context, agenda: Agenda) -> None:
        Memories.__init__(self)
        self.agenda, self.guard, self.nodes = agenda, agenda.guard, agenda.nodes
        self.roots: list[Step | None] = []  # by relation number
        self.limit = 0  # nodes from this number on are sent nothing
        self.blame: Any = None  # turns what a test raised into what is reported
        self.ledger = Ledger()
        self.frame = Frame(context)
        self.tallies = Tallies(self.frame, self.guard)
        self.cuts: list[int] = []  # of the arriving fact, as far as it has come
        self.leaving: Borrowed = NOTHING
        self.oldest_wanted = self.age = 0
        self.retracting = True  # facts that lose their support
        self.empty()

    def attach(self, nodes: list[Any], start: Index, roots: list[Any]) -> None:
        """Take up a network's nodes, from the number `start` on."""
        self.make_room(len(nodes))
        self.nodes[start:], self.roots = nodes[start:], roots

    def detach(self, node: Node) -> None:
        """It has been taken out of the network, and its memory is empty."""
        self.nodes[node.number] = None

    def empty(self) -> None:
        """Drop every entry and token at once. Facts must forget theirs."""
        self.agenda.forget()
        self.forget()
        self.ledger.reset(self.pool)
        self.tallies.reset(self.pool)
        self.arriving = new_entry(self.pool)
        self.leaving = NOTHING

    def is_narrow(self, element: Element) -> bool:
        """Whether a Python Fact's element lacks some of the fields that the network reads."""
        number = element.relation.number
        if number >= len(self.roots) or self.roots[number] is None:
            return False
        return len(element.values) < len(cast(Step, self.roots[number]).columns)

    def enter(self, element: Element, oldest_wanted: Index) -> None:
        """Match a fact, in the alpha memories whose numbers are at least `oldest_wanted`."""
        number = element.relation.number
        if number >= len(self.roots) or self.roots[number] is None:
            return
        self.oldest_wanted = oldest_wanted
        arriving = self.arriving
        arriving.fact, arriving.codes = cast(Borrowed, element), element.codes
        arriving.cuts = cast(Borrowed, self.cuts)
        self._walk(cast(Step, self.roots[number]))
        arriving.fact = NOTHING

    def _walk(self, step: Step) -> None:
        """The arriving fact has passed `step`. A wide pattern is a long chain, so that takes no recursion."""
        following: Step | None = step
        while following is not None:
            step, following = following, None
            for position in range(len(step.memories)):
                self._remember(cast(Node, step.memories[position]))
            for position in range(len(step.children) - 1, -1, -1):
                child = cast(Step, step.children[position])
                if child.newest < self.oldest_wanted:
                    continue
                if child.shape is not None and not self._passes(child.shape, child, NO_RECORD, self.arriving):
                    continue
                if child.split is not None:
                    self._try_widths(child)
                    continue
                following = self._after(child)
                if position and following is not None:
                    self._walk(following)
                    following = None

    def _after(self, step: Step) -> Step | None:
        """The step that the arriving fact passes here, if any."""
        if step.test is not None and not self._passes(step.test, step, NO_RECORD, self.arriving):
            return None
        if step.lookup is None:
            return step
        value = step.lookup.read(cast(Element, self.arriving.fact), self.arriving.cuts)
        try:
            found = cast(Step, step.by_value.get(value))
        except TypeError:  # part of a Python field, which need not be hashable
            return None
        except BaseException as error:  # from a user's `__eq__`, or from a signal handler meanwhile
            self.guard.defer(error)
            found = self._look_again(step, value)
        if found is not None and found.newest < self.oldest_wanted:
            return None
        return found

    def _look_again(self, step: Step, value: object) -> Step:
        try:
            return cast(Step, step.by_value.get(value))
        except Exception:
            return cast(Step, None)

    def _try_widths(self, step: Step) -> None:
        assert step.split is not None
        values = step.split.slot_values(cast(Element, self.arriving.fact))
        start, longest = step.split.start(values, self.arriving.cuts), len(values) - step.singles_after
        depth = len(self.cuts)
        self.cuts.append(0)
        try:
            shortest = max(start, longest if step.takes_the_rest else 0)
            for cut in range(longest, shortest - 1, -1):
                self.cuts[depth] = longest + shortest - cut if step.shortest_first else cut
                following = self._after(step)
                if following is not None:
                    self._walk(following)
        finally:
            del self.cuts[depth:]

    def _remember(self, memory: Node) -> None:
        arriving = self.arriving
        if not self.oldest_wanted <= memory.number < self.limit:
            return
        if memory.test is not None and not self._passes(memory.test, memory, NO_RECORD, arriving):
            return
        element = cast(Element, arriving.fact)
        entry = new_entry(self.pool)
        entry.fact, entry.codes, entry.cuts = arriving.fact, arriving.codes, NOTHING
        entry.child = entry.blocked = NO_RECORD
        if memory.has_cuts:
            cuts = self.cuts[:]
            if element.fits is None:
                element.fits = []
            element.fits.append(cuts)
            entry.cuts = cast(Borrowed, cuts)
        entry.older, element.entries = element.entries, entry
        self._store(memory, entry)
        for position in range(len(memory.successors) - 1, -1, -1):
            join = cast(Node, memory.successors[position])
            if join.is_first or self.table[join.number].count:
                self.from_right(join, entry)

    def _store(self, node: Node, record: Record) -> None:
        mixed: Hash = 0
        size = node.key_size
        for position in range(size):
            cell, slot = record, node.columns[2 * position + 1]
            for _ in range(node.columns[2 * position]):
                cell = cell.parent
            if slot >= 0:
                mixed = mix(mixed, cell.codes[slot])
            else:
                mixed = mix(mixed, _code(cast(Field, node.key[position]), cell))
        number = node.number
        record.node, record.hash = number, mixed
        if not self.table[number].buckets or (size and self.table[number].count > self.table[number].mask):
            grow(self.table, number)
        append(self.table, record)

    def from_right(self, join: Node, entry: Record) -> None:
        """An entry, or a group's inner token, has been stored on the right of a join."""
        if join.is_first:
            if join.test is None or self._passes(join.test, join, NO_RECORD, entry):
                self._pass_on(join, NO_RECORD, entry)
            return
        if not self.table[join.number].count:
            return
        oldest = self.table[join.number].buckets[entry.hash & self.table[join.number].mask]
        token = oldest.prev if oldest else NO_RECORD
        while token:
            if (
                token.hash == entry.hash
                and not (join.is_negative and (token.blocker or self._is_doomed(token)))
                and self._joins(join, token, entry)
            ):
                if not join.is_negative:
                    self._pass_on(join, token, entry)
                else:
                    _block(token, entry)
                    if join.needs_blocker:
                        self._open(join, token)
                    else:
                        self.close(token)
            token = NO_RECORD if token is oldest else token.prev

    def _pass_on(self, join: Node, parent: Record, entry: Record) -> None:
        for position in range(len(join.successors) - 1, -1, -1):
            self.send(cast(Node, join.successors[position]), parent, entry)

    def send(self, node: Node, parent: Record, entry: Record) -> None:
        """Make the token that extends `parent` by `entry`, and take it into `node` from the left."""
        if node.number >= self.limit:
            return
        self._tick()
        token = new_token(self.pool)
        _attach(token, parent, entry)
        token.age = self.age
        self._store(node, token)
        if node.is_terminal:
            if node.test is None or self._passes(node.test, node, token, NO_RECORD):
                self.agenda.activate(token, cast(Terminal, node))
            return
        if node.group_join is not None:
            if node.group_join.source is None:
                self.from_right(node.group_join, token)
            else:
                self.tallies.enrol(node.group_join, token)
            return
        right: Record = NO_RECORD
        if node.right >= 0 and self.table[node.right].count:
            right = self.table[node.right].buckets[token.hash & self.table[node.right].mask]
        if node.is_negative:
            if node.source is not None:
                self._accumulate(node, token)
            elif self._find_blocker(node, token, right) == node.needs_blocker:
                self._open(node, token)
            return
        while right:
            if right.hash == token.hash and self._joins(node, token, right):
                self._pass_on(node, token, right)
            right = right.next

    def _tick(self) -> int:
        """Once for each token made and each pair tried, so that a long match still hears Ctrl-C."""
        self.age += 1
        if not self.age & 0xFFFF:
            self._breathe()
        return 0

    def _breathe(self) -> None:
        try:
            breathe()
        except BaseException as error:
            self.guard.defer(error)

    def _find_blocker(self, node: Node, token: Record, candidate: Record) -> bool:
        """A token records one blocker: the oldest that matches, from `candidate` on."""
        while candidate:
            if (
                candidate.hash == token.hash
                and not (node.is_group and self._is_doomed(candidate))
                and self._joins(node, token, candidate)
            ):
                _block(token, candidate)
                return True
            candidate = candidate.next
        return False

    def _open(self, node: Node, token: Record) -> None:
        if node.gate is None or self._passes(node.gate, node, token, NO_RECORD):
            self._pass_on(node, token, NO_RECORD)

    def _accumulate(self, node: Node, token: Record) -> None:
        if node.test is None or self._passes(node.test, node, token, NO_RECORD):
            self.tallies.open(node, token)
            self._pass_on(cast(Node, node.source), token, NO_RECORD)

    def recount(self) -> None:
        """Once a change has been matched, pass on the accumulators' new values."""
        tallies = self.tallies
        while True:
            tally = tallies.next_stale()
            if tally is None:
                break
            result = tallies.recount(tally) if self.limit else None
            if tallies.keeps_value(tally, result):
                continue
            node, token, entry = tally.node, tally.token, tally.entry
            while entry.child:
                self.discard(entry.child, True)
            tallies.publish(tally, result)
            if result is not None and (node.gate is None or self._passes(node.gate, node, token, entry)):
                self._pass_on(node, token, entry)
        for failure in tallies.failures():
            self.guard.defer(self.blame(*failure))

    def close(self, token: Record) -> None:
        """Discard what has been built on a token, newest first. That may build more on the way."""
        while token.child:
            self.discard(token.child, False)

    def leave(self, element: Element) -> None:
        """A fact's entries go newest first. For each, the tokens that hold it go before those it blocked."""
        entry = element.entries
        while entry:
            unlink(self.table, entry)
            entry = entry.older
        self.leaving = cast(Borrowed, element)
        while element.entries:
            entry = element.entries
            while entry.child:
                self.discard(entry.child, True)
            if entry.blocked:
                self._release(entry)
            element.entries = entry.older
            free_entry(self.pool, entry)
        self.leaving, element.fits = NOTHING, None

    def discard(self, token: Record, directly: bool) -> None:
        """It goes `directly` if its own last fact does, rather than with the token that it extends."""
        while token.child:
            self.discard(token.child, False)
        if token.level >= 0:
            self.agenda.deactivate(token)
        elif token.level == TALLIED:
            self.tallies.lose(token)
        unlink(self.table, token)
        if token.blocker:
            _unblock(token)
        if self.ledger.depth:
            self.ledger.lose(token, directly)
        if token.blocked or token.supported:
            if cast(Node, self.nodes[token.node]).group_join is None:
                self.ledger.withdraw(token, self.retracting)
            else:
                self._release(token)
        _detach(token)
        free_token(self.pool, token)

    def _release(self, blocker: Record) -> None:
        """The tokens that it blocked, latest first, each look for a younger blocker."""
        while blocker.blocked:
            token = blocker.blocked
            _unblock(token)
            node = cast(Node, self.nodes[token.node])
            if not self.limit:  # nothing is being matched
                continue
            if node.needs_blocker:  # CLIPS withdraws what an `exists` passed even from a doomed token
                if not self._find_blocker(node, token, blocker.next):
                    self.close(token)
            elif not self._is_doomed(token) and not self._find_blocker(node, token, blocker.next):
                self._open(node, token)

    def _is_doomed(self, token: Record) -> bool:
        """Whether it holds the fact that is leaving. Then it may not be extended, nor be a blocker."""
        while token and self.leaving:
            if token.fact is self.leaving:
                return True
            token = token.parent
        return False

    def _joins(self, join: Node, token: Record, right: Record) -> bool:
        self._tick()
        for pair in range(join.pair_count):
            cell, slot, other = token, join.pairs[4 * pair + 1], join.pairs[4 * pair + 2]
            for _ in range(join.pairs[4 * pair]):
                cell = cell.parent
            a, b = cell.codes[slot], right.codes[other]
            is_same: bool = not (a ^ b) >> 1
            if is_same and not a & b & 1 and value_at(cell.fact, slot) is not value_at(right.fact, other):
                is_same = self._are_equal(value_at(cell.fact, slot), value_at(right.fact, other))
            if is_same != join.pairs[4 * pair + 3]:
                return False
        return join.test is None or self._passes(join.test, join, token, right)

    def _are_equal(self, a: Borrowed, b: Borrowed) -> bool:
        try:
            return same(cast(object, a), cast(object, b))
        except BaseException as error:  # from a user's `__eq__`, or from a signal handler meanwhile
            self.guard.defer(error)
        try:
            return same(cast(object, a), cast(object, b))
        except Exception:
            return False

    def _passes(self, test: Tree, node: object, left: Record, right: Record) -> bool:
        self.frame.left, self.frame.right = left, right
        try:
            return test.holds(self.frame)
        except BaseException as error:
            return self._passes_after_all(test, node, error)

    def _passes_after_all(self, test: Tree, node: object, error: BaseException) -> bool:
        """A test has raised. That may have been a signal handler's doing, so it gets one more try."""
        passes: bool = False
        if not isinstance(error, (DefruleError, SystemExit)):
            try:
                passes = test.holds(self.frame)
            except BaseException as again:
                if isinstance(again, KeyboardInterrupt):
                    self.guard.defer(again)
                elif isinstance(error, Exception) and holds_result(self.frame.left):
                    self.tallies.doubt(error, node, self.frame.left)
                    return False
        if isinstance(error, Exception) and self.guard.failure is None:
            facts = facts_in(self.frame.left)
            if self.frame.right and self.frame.right.fact:
                facts.append(cast(Element, self.frame.right.fact))
            for fact in facts:
                if fact is not None and fact.relation.awaits_matching(fact):
                    return passes  # its pattern may refuse the new value; if not, the test is tried again
            error = self.blame(error, node, facts)
        self.guard.defer(error)
        return passes


def _code(field: Field, record: Record) -> Code:
    try:
        return code_of(field.of(record))
    except TypeError:  # what an accumulator has collected need not be hashable
        return 0


def facts_in(token: Record) -> list[Element | None]:
    """In pattern order, with None for a cell that has none."""
    facts: list[Element | None] = []
    while token and (token.parent or token.entry):
        facts.append(version_of(token.fact))
        token = token.parent
    return facts[::-1]


def _attach(token: Record, parent: Record, entry: Record) -> None:
    token.parent, token.entry, token.level = parent, entry, UNLISTED
    token.child = token.blocked = token.blocker = token.newer = NO_RECORD
    if parent:
        token.older, parent.child = parent.child, token
        if token.older:
            token.older.newer = token
    if entry:
        token.fact, token.codes, token.cuts = entry.fact, entry.codes, entry.cuts
        token.entry_prev, token.entry_next, entry.child = NO_RECORD, entry.child, token
        if token.entry_next:
            token.entry_next.entry_prev = token
    else:
        token.fact = token.cuts = NOTHING


def _detach(token: Record) -> None:
    if token.parent:
        if token.newer:
            token.newer.older = token.older
        else:
            token.parent.child = token.older
        if token.older:
            token.older.newer = token.newer
    if token.entry:
        if token.entry_prev:
            token.entry_prev.entry_next = token.entry_next
        else:
            token.entry.child = token.entry_next
        if token.entry_next:
            token.entry_next.entry_prev = token.entry_prev


def _block(token: Record, blocker: Record) -> None:
    token.blocker, token.blocked_prev, token.blocked_next = blocker, NO_RECORD, blocker.blocked
    if blocker.blocked:
        blocker.blocked.blocked_prev = token
    blocker.blocked = token


def _unblock(token: Record) -> None:
    if token.blocked_prev:
        token.blocked_prev.blocked_next = token.blocked_next
    else:
        token.blocker.blocked = token.blocked_next
    if token.blocked_next:
        token.blocked_next.blocked_prev = token.blocked_prev
    token.blocker = NO_RECORD


def append(table: MemoryTable, record: Record) -> None:
    """Its `node` and `hash` say where. The node must have buckets: see `grow`."""
    buckets, bucket = table[record.node].buckets, record.hash & table[record.node].mask
    oldest = buckets[bucket]
    record.next = NO_RECORD
    if oldest:
        record.prev = oldest.prev
        oldest.prev.next = record
        oldest.prev = record
    else:
        record.prev = record
        buckets[bucket] = record
    table[record.node].count += 1


def grow(table: MemoryTable, number: Index) -> int:
    """Give a node its first bucket, or several times as many as it has. Returns how many it has now."""
    old = table[number].buckets
    size: Index = table[number].mask + 1 if old else 0
    larger: Index = max(1, size * (4 if size < 100_000 else 2))
    table[number].buckets = new_buckets(larger)
    table[number].mask, table[number].count = larger - 1, 0
    for bucket in range(size):
        record = old[bucket]
        while record:
            following = record.next
            append(table, record)
            record = following
    release(old)
    return larger


def unlink(table: MemoryTable, record: Record) -> None:
    """Its `next` is left as it is, so that a search can go on from there."""
    buckets, bucket = table[record.node].buckets, record.hash & table[record.node].mask
    oldest = buckets[bucket]
    if record is oldest:
        buckets[bucket] = record.next
    else:
        record.prev.next = record.next
    if record.next:
        record.next.prev = record.prev
    else:
        oldest.prev = record.prev
    table[record.node].count -= 1
