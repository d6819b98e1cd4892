"""The Rete: a fact's way into alpha memories, through the joins and out again.

Order matters throughout, since firing order follows from it. A fact meets waiting tokens newest first;
a token meets facts oldest first; successors are visited newest first; and everything downstream finishes
before the next item starts. Changes flow only downstream, so none disturbs a memory that is being scanned.
"""

from __future__ import annotations

from operator import attrgetter
from typing import Any

import cython

from ..model.errors import DefruleError
from .agenda import Agenda
from .elements import Element, Relation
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

FEW_JOINS = 12
_number = attrgetter("number")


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
        self.cuts: list[int] = []  # of the arriving fact
        self.depth = 0  # how many of those it has made so far
        self.waiting: dict[int, list[Node]] = {}  # by alpha memory: see `_waiting_joins`
        self.leaving: Borrowed = NOTHING
        self.oldest_wanted = self.age = 0
        self.retracting = True  # facts that lose their support
        self.empty()

    def attach(self, nodes: list[Any], start: Index, roots: list[Any]) -> None:
        """Take up a network's nodes, from the number `start` on."""
        self.make_room(len(nodes))
        self.nodes[start:], self.roots = nodes[start:], roots
        self.waiting.clear()

    def detach(self, node: Node) -> None:
        """It has been taken out of the network, and its memory is empty."""
        self.nodes[node.number] = None
        self.waiting.clear()

    def empty(self) -> None:
        """Drop every entry and token at once. Facts must forget theirs."""
        self.agenda.forget()
        self.forget()
        self.waiting.clear()
        self.ledger.reset(self.pool)
        self.tallies.reset(self.pool)
        self.arriving = new_entry(self.pool)
        self.arriving.cuts = cast(Borrowed, self.cuts)
        self.leaving, self.depth = NOTHING, 0

    def root(self, relation: Relation) -> Borrowed:
        """The first step for its facts, if any pattern is about them."""
        roots = cast(Borrowed, self.roots)
        root = member_at(roots, relation.number) if relation.number < size_of(roots) else NOTHING
        return NOTHING if cast(object, root) is None else root

    def is_narrow(self, element: Element) -> bool:
        """Whether a Python Fact's element lacks some of the fields that the network reads."""
        root = self.root(element.relation)
        return root is not NOTHING and element.size < size_of(cast(Borrowed, cast(Step, root).columns))

    def enter(self, element: Element, oldest_wanted: Index) -> None:
        """Match a fact, in the alpha memories whose numbers are at least `oldest_wanted`."""
        root = self.root(element.relation)
        if root:
            self.oldest_wanted = oldest_wanted
            self.arriving.fact, self.arriving.codes = cast(Borrowed, element), element.codes
            self._walk(root)
            self.arriving.fact = NOTHING

    def _walk(self, step: Borrowed) -> None:
        """The arriving fact has passed `step`. A wide pattern is a long chain, so that takes no recursion."""
        while step:
            memories, children = (
                cast(Borrowed, cast(Step, step).memories),
                cast(Borrowed, cast(Step, step).children),
            )
            for position in range(size_of(memories)):
                memory = member_at(memories, position)
                self._remember(cast(Node, memory))
            step = NOTHING
            for position in range(size_of(children) - 1, -1, -1):
                if step:
                    self._walk(step)
                child = member_at(children, position)
                step = self._take(cast(Step, child))

    def _take(self, step: Step) -> Borrowed:
        """Returns the step at which the arriving fact is to go on, if any."""
        if step.newest < self.oldest_wanted or not self._fits(cast(Borrowed, step.shape), step):
            return NOTHING
        if step.split is None:
            return self._after(step)
        self._try_widths(step)
        return NOTHING

    def _fits(self, test: Borrowed, node: object) -> bool:
        return self._passes(test, node, NO_RECORD, self.arriving)

    def _after(self, step: Step) -> Borrowed:
        if not self._fits(cast(Borrowed, step.test), step):
            return NOTHING
        return cast(Borrowed, step) if step.lookup is None else self._look_up(step)

    def _look_up(self, step: Step) -> Borrowed:
        """The step that is filed under the fact's value."""
        value = step.lookup.of(self.arriving)  # type: ignore[union-attr]
        if type(value) is str or type(value) is int:
            found = step.by_value.get(value)
        else:
            found = self._look_warily(step, value)
        if found is None or cast(Step, found).newest < self.oldest_wanted:
            return NOTHING
        return cast(Borrowed, found)

    def _look_warily(self, step: Step, value: object) -> Any:
        try:
            return step.by_value.get(value)
        except TypeError:  # part of a Python field, which need not be hashable
            return None
        except BaseException as error:  # from a user's `__eq__`, or from a signal handler meanwhile
            self.guard.defer(error)
        try:
            return step.by_value.get(value)
        except Exception:
            return None

    def _try_widths(self, step: Step) -> None:
        assert step.split is not None
        cuts, depth = cast(Borrowed, self.cuts), self.depth
        length = step.split.length(self.arriving.fact)
        longest = length - step.singles_after
        shortest = max(step.split.start(length, cuts), longest if step.takes_the_rest else 0)
        if depth == size_of(cuts):
            self.cuts.append(0)
        self.depth += 1
        for cut in range(longest, shortest - 1, -1):
            end: object = longest + shortest - cut if step.shortest_first else cut
            replace_at(cuts, depth, cast(Borrowed, end))
            following = self._after(step)
            if following:
                self._walk(following)
        self.depth = depth

    def _remember(self, memory: Node) -> None:
        if self.oldest_wanted <= memory.number < self.limit and self._fits(
            cast(Borrowed, memory.test), memory
        ):
            fact, entry = self.arriving.fact, new_entry(self.pool)
            entry.fact, entry.codes = fact, self.arriving.codes
            entry.cuts = self._kept_cuts(cast(Element, fact)) if memory.has_cuts else NOTHING
            entry.child = entry.blocked = NO_RECORD
            entry.older, cast(Element, fact).entries = cast(Element, fact).entries, entry
            self._store(memory, entry)
            self._spread_if_crowded(memory, 0)
            joins = cast(Borrowed, memory.successors)
            if size_of(joins) > FEW_JOINS:
                joins = self._waiting_joins(memory)
            for position in range(size_of(joins) - 1, -1, -1):
                join = member_at(joins, position)
                if cast(Node, join).is_first or self.table[cast(Node, join).number].count:
                    self.from_right(cast(Node, join), entry)

    def _waiting_joins(self, memory: Node) -> Borrowed:
        """Of thousands of joins that read one alpha memory, few have tokens. Only those are listed."""
        joins: list[Any] | None = self.waiting.get(memory.number)
        if joins is None:
            joins = self.waiting[memory.number] = memory.successors[:]
        kept: Index = 0
        is_sorted: bool = True
        for position in range(len(joins)):
            join = cast(Node, joins[position])
            self.table[join.number].is_listed = join.is_first or self.table[join.number].count > 0
            if self.table[join.number].is_listed:
                is_sorted = is_sorted and (not kept or cast(Node, joins[kept - 1]).number < join.number)
                joins[kept] = join
                kept += 1
        del joins[kept:]
        if not is_sorted:
            joins.sort(key=_number)  # the order of `successors`
        return cast(Borrowed, joins)

    def _enlist(self, join: Node) -> None:
        self.table[join.number].is_listed = True
        if self.waiting and join.right in self.waiting:
            self.waiting[join.right].append(join)

    def _kept_cuts(self, element: Element) -> Borrowed:
        cuts = self.cuts[: self.depth]
        if element.fits is None:
            element.fits = []
        element.fits.append(cuts)
        return cast(Borrowed, cuts)

    def _store(self, node: Node, record: Record) -> None:
        memory, column, cell = memory_at(self.table, node.number), node.columns, record
        total: Code = 0
        while column:
            cell = _up(cell, column.up)
            code = cell.codes[column.slot] if column.slot >= 0 else _code(node, column.other, cell)
            total, column = weighed(total, code, column.weight), column.next
        record.node, record.hash = node.number, folded(total)
        if not memory.count:
            memory.buckets = memory.buckets or new_buckets(1)
            memory.mask = memory.searches = 0
            if not memory.is_listed:
                self._enlist(node)
        if memory.mask:
            _append(memory, record, record.hash & memory.mask)
        else:  # the processor need not wait for the hash
            _append(memory, record, 0)

    def _spread_if_crowded(self, node: Node, patience: Hash) -> None:
        """Give a crowded memory more buckets, once it has been searched `patience` times for each it has.

        Most tokens go before their memory is searched, so for them a few long searches are cheaper.
        """
        memory = memory_at(self.table, node.number)
        is_busy: bool = memory.searches > 16 * memory.mask  # so that it pays to keep it emptier
        if memory.count > (memory.mask >> (3 if is_busy else 1)) + 4 and node.columns:
            memory.searches += 1
            if memory.searches > patience * (memory.mask + 1):
                _spread(memory)

    def from_right(self, join: Node, entry: Record) -> None:
        """An entry, or a group's inner token, has been stored on the right of a join."""
        if join.is_first:
            if self._passes(cast(Borrowed, join.test), join, NO_RECORD, entry):
                self._pass_on(join, NO_RECORD, entry)
        elif self.table[join.number].count:
            self._spread_if_crowded(join, 4)
            oldest = _bucket(memory_at(self.table, join.number), entry.hash)
            token = oldest.prev if oldest else NO_RECORD
            while token:
                if token.hash == entry.hash:
                    self._meet(join, token, entry)
                token = NO_RECORD if token is oldest else token.prev
                if token and token is not oldest and oldest.hash != entry.hash:
                    oldest = oldest.next  # the processor fetches from both ends at once

    def _meet(self, join: Node, token: Record, entry: Record) -> None:
        if not join.is_negative:
            if self._joins(join, token, entry):
                self._pass_on(join, token, entry)
        elif not token.blocker and not self._is_doomed(token) and self._joins(join, token, entry):
            _block(token, entry)
            if join.needs_blocker:
                self._open(join, token)
            else:
                self.close(token)

    def _pass_on(self, join: Node, parent: Record, entry: Record) -> None:
        successors = cast(Borrowed, join.successors)
        for position in range(size_of(successors) - 1, -1, -1):
            self.send(member_at(successors, position), parent, entry)

    def send(self, node: Borrowed, parent: Record, entry: Record) -> None:
        """Make the token that extends `parent` by `entry`, and take it into `node` from the left.

        The last thing that comes of it goes on in this loop, which spares most tokens a call.
        """
        while cast(Node, node).number < self.limit:
            token = self._extend(cast(Node, node), parent, entry)
            if cast(Node, node).is_terminal:
                self._activate(cast(Terminal, node), token)
                break
            if cast(Node, node).is_negative:
                if not self._is_open(cast(Node, node), token):
                    break
                entry = NO_RECORD
            else:
                entry = self._join(cast(Node, node), token)
                if not entry:
                    break
            successors = cast(Borrowed, cast(Node, node).successors)
            for position in range(size_of(successors) - 1, 0, -1):
                self.send(member_at(successors, position), token, entry)
            if not size_of(successors):
                break
            node, parent = member_at(successors, 0), token

    def _extend(self, node: Node, parent: Record, entry: Record) -> Record:
        token = new_token(self.pool)
        _attach(token, parent, entry)
        token.age = self.age = self.age + 1
        self._store(node, token)
        if not self.age & 0xFF:  # so that a long match still hears Ctrl-C
            self._breathe()
        return token

    def _activate(self, terminal: Terminal, token: Record) -> None:
        if self._passes(cast(Borrowed, terminal.test), terminal, token, NO_RECORD):
            self.agenda.activate(token, terminal)

    def _is_open(self, node: Node, token: Record) -> bool:
        """Whether a negative node passes its new token."""
        if node.source is not None:
            self._accumulate(node, token)
            return False
        is_blocked = self._find_blocker(node, token, self._oldest_right(node, token))
        return is_blocked == node.needs_blocker and self._passes(
            cast(Borrowed, node.gate), node, token, NO_RECORD
        )

    def _join(self, node: Node, token: Record) -> Record:
        """Pass on what a new token pairs with, except the last entry in its bucket, which is returned."""
        if node.group_join is not None:
            self._enter_group(node, token)
            return NO_RECORD
        right = self._oldest_right(node, token)
        while right:
            if right.hash == token.hash and self._joins(node, token, right):
                if not right.next:
                    break
                self._pass_on(node, token, right)
            right = right.next
        return right

    def _oldest_right(self, node: Node, token: Record) -> Record:
        """The first record on the right that may have the token's key."""
        if node.right < 0 or not self.table[node.right].count:
            return NO_RECORD
        memory = memory_at(self.table, node.right)
        memory.searches += 1
        return _bucket(memory, token.hash)

    def _enter_group(self, node: Node, token: Record) -> None:
        join = cast(Node, node.group_join)
        self._spread_if_crowded(node, 0)
        if join.source is None:
            self.from_right(join, token)
        else:
            self.tallies.enrol(join, token)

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
        if self._passes(cast(Borrowed, node.gate), node, token, NO_RECORD):
            self._pass_on(node, token, NO_RECORD)

    def _accumulate(self, node: Node, token: Record) -> None:
        if self._passes(cast(Borrowed, node.test), node, token, NO_RECORD):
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
            if result is not None and self._passes(cast(Borrowed, node.gate), node, token, entry):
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
                prefetch(cast(Borrowed, entry.child.entry_next), 3)
                self.discard(entry.child, True)
            if entry.blocked:
                self._release(entry)
            element.entries = entry.older
            free_entry(self.pool, entry)
        self.leaving = NOTHING
        if element.fits is not None:
            element.fits = None

    def discard(self, token: Record, directly: bool) -> None:
        """It goes `directly` if its own last fact does, rather than with the token that it extends."""
        going = token
        while True:
            while going.child:
                going = going.child
                prefetch(cast(Borrowed, going.older), 3)
            parent, is_last = going.parent, going is token
            self._drop(going, directly and is_last)
            if is_last:
                break
            going = parent

    def _drop(self, token: Record, directly: bool) -> None:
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
            self._free_dependants(token)
        _detach(token)
        free_token(self.pool, token)

    def _free_dependants(self, token: Record) -> None:
        if cast(Node, self.nodes[token.node]).group_join is None:
            self.ledger.withdraw(token, self.retracting)
        else:
            self._release(token)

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
        pair, cell = join.pairs, token
        while pair:
            cell = _up(cell, pair.up)
            a, b = cell.codes[pair.slot], right.codes[pair.other]
            is_same: bool = not (a ^ b) >> 1
            if is_same and not a & b & 1:
                x, y = cast(Element, cell.fact).items[pair.slot], cast(Element, right.fact).items[pair.other]
                is_same = x is y or self._are_equal(
                    value_at(cell.fact, pair.slot), value_at(right.fact, pair.other)
                )
            if is_same != pair.wanted:
                return False
            pair = pair.next
        return self._passes(cast(Borrowed, join.test), join, token, right)

    def _are_equal(self, a: Borrowed, b: Borrowed) -> bool:
        try:
            return same(cast(object, a), cast(object, b))
        except BaseException as error:  # from a user's `__eq__`, or from a signal handler meanwhile
            self.guard.defer(error)
        try:
            return same(cast(object, a), cast(object, b))
        except Exception:
            return False

    def _passes(self, test: Borrowed, node: object, left: Record, right: Record) -> bool:
        """The `test` is a tree, or None."""
        if cast(object, test) is None:
            return True
        self.frame.left, self.frame.right = left, right
        answer = verdict(test, cast(Borrowed, self.frame))
        return answer > 0 if answer >= 0 else self._passes_after_all(test, node)

    def _passes_after_all(self, test: Borrowed, node: object) -> bool:
        """A test has raised. That may have been a signal handler's doing, so it gets one more try."""
        error: Any = self.frame.error
        self.frame.error = None
        passes: bool = False
        if not isinstance(error, (DefruleError, SystemExit)):
            try:
                passes = cast(Tree, test).holds(self.frame)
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


def _up(record: Record, cells: Index) -> Record:
    while cells:
        record, cells = record.parent, cells - 1
    return record


def _code(node: Node, position: Index, record: Record) -> Code:
    """Of a part of its key that is no column."""
    try:
        return code_of(cast(Field, node.key[position]).of(record))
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


def _bucket(memory: OneMemory, hashed: Hash) -> Record:
    return memory.buckets[hashed & memory.mask]


def _append(memory: OneMemory, record: Record, bucket: Hash) -> None:
    oldest = memory.buckets[bucket]
    record.next = NO_RECORD
    if oldest:
        record.prev = oldest.prev
        oldest.prev.next = record
        oldest.prev = record
    else:
        record.prev = record
        memory.buckets[bucket] = record
    memory.count += 1


def _spread(memory: OneMemory) -> None:
    """Give it more buckets than it has records."""
    old = memory.buckets
    size: Index = memory.mask + 1
    larger: Index = max(16, 2 * size)
    while larger < memory.count * (5 if size < 100_000 else 3):
        larger *= 2
    memory.buckets = new_buckets(larger)
    memory.mask, memory.count, memory.searches = larger - 1, 0, 0
    for bucket in range(size):
        record = old[bucket]
        while record:
            following = record.next
            _append(memory, record, record.hash & memory.mask)
            record = following
    release(old)


def unlink(table: MemoryTable, record: Record) -> None:
    """Its `next` is left as it is, so that a search can go on from there."""
    memory = memory_at(table, record.node)
    oldest = _bucket(memory, record.hash)
    if record is oldest:
        memory.buckets[record.hash & memory.mask] = record.next
    else:
        record.prev.next = record.next
    (record.next or oldest).prev = record.prev
    memory.count -= 1
