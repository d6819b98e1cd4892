"""Conflict resolution among activations of equal salience."""

from __future__ import annotations

from typing import Any

import cython

from .elements import Element
from .nodes import MOST_CELLS, Terminal

if cython.compiled:
    from cython import cast
else:
    from typing import cast

    from .records import *

STRATEGIES = ("depth", "breadth", "simplicity", "complexity", "random", "lex", "mea", "experta")
DEPTH, BREADTH, SIMPLICITY, COMPLEXITY, RANDOM, LEX, MEA, EXPERTA = range(len(STRATEGIES))
SHORTER = 1  # above any negated time tag, so that a list loses to a longer one that starts the same


class Level:
    """The activations of one salience in one module, as a list of pairing heaps.

    Under depth each heap is one token, and the list is in firing order unless it `is_mixed`. Otherwise
    tokens are compared only when the best is wanted, so those that go before then cost nothing.
    """

    def __init__(self, number: Index, salience: Any, queue: list[Level]) -> None:
        self.number = number
        self.salience = salience
        self.queue = queue  # the module's levels that are awake, highest last
        self.first: Record = NO_RECORD
        self.last: Record = NO_RECORD  # only while the strategy `keeps_lists`
        self.is_awake = self.is_mixed = False

    def push(self, token: Record) -> None:
        token.queue_prev, token.queue_next = NO_RECORD, self.first
        if self.first:
            self.first.queue_prev = token
        self.first = token

    def remove(self, token: Record) -> None:
        before, after = token.queue_prev, token.queue_next  # a first child's `queue_prev` is its parent
        if after:
            after.queue_prev = before
        else:
            self.last = before
        if not before:
            self.first = after
        elif before.queue_child is token:
            before.queue_child = after
        else:
            before.queue_next = after
        child, token.queue_child = token.queue_child, NO_RECORD
        while child:
            after = child.queue_next
            self.push(child)
            child = after


class Strategy:
    """Gives each activation a key, which is a list of numbers. The lowest fires first."""

    def __init__(self, name: str, nodes: list[Any]) -> None:
        self.name, self.kind, self.nodes = name, STRATEGIES.index(name), nodes
        self.keeps_lists = False  # see `Agenda.fix_order`
        self.ours: Codes = new_codes(MOST_CELLS + 4)
        self.theirs: Codes = new_codes(MOST_CELLS + 4)

    def __dealloc__(self) -> None:
        release(self.ours)
        release(self.theirs)

    def best(self, level: Level) -> Record:
        """Of a level that is not empty."""
        if self.kind == DEPTH:
            if level.is_mixed:
                self.sort(level)
        elif level.first.queue_next and not self.keeps_lists:
            level.first = self._paired(level.first)
        return level.first

    def sort(self, level: Level) -> None:
        """Make a level a plain list, in firing order."""
        if self.keeps_lists or (self.kind == DEPTH and not level.is_mixed):
            return
        taken: Record = NO_RECORD
        while level.first:
            token = level.first = self._paired(level.first)
            level.remove(token)
            token.queue_next, taken = taken, token
        while taken:
            token, taken = taken, taken.queue_next
            level.push(token)
        level.is_mixed = False

    def insert(self, level: Level, token: Record) -> None:
        """Into a plain list, as CLIPS does: at the end if it follows the last, or else as early as it may."""
        before = level.last if level.first else NO_RECORD
        if before and self._precedes(token, before):
            before, after = NO_RECORD, level.first
            while self._precedes(after, token):
                before, after = after, after.queue_next
        if not before:
            level.push(token)
        else:
            token.queue_prev, token.queue_next, before.queue_next = before, before.queue_next, token
            if token.queue_next:
                token.queue_next.queue_prev = token
        if not token.queue_next:
            level.last = token

    def _paired(self, token: Record) -> Record:
        """Make one heap of a list of them: first of each two, then of those from the last back."""
        pairs: Record = NO_RECORD
        while token:
            winner, token = token, token.queue_next
            if token:
                other, token = token, token.queue_next
                winner = self._merged(winner, other)
            winner.queue_next, pairs = pairs, winner
        best, pairs = pairs, pairs.queue_next
        while pairs:
            other, pairs = pairs, pairs.queue_next
            best = self._merged(best, other)
        best.queue_prev = best.queue_next = NO_RECORD
        return best

    def _merged(self, a: Record, b: Record) -> Record:
        if self._precedes(b, a):
            a, b = b, a
        b.queue_prev, b.queue_next = a, a.queue_child
        if a.queue_child:
            a.queue_child.queue_prev = b
        a.queue_child = b
        return a

    def _precedes(self, a: Record, b: Record) -> bool:
        lead: Code = self._lead(a) - self._lead(b) if self.kind >= LEX else 0
        if lead:
            return lead < 0
        self._read(self.ours, a)
        self._read(self.theirs, b)
        position: Index = 0
        while self.ours[position] == self.theirs[position]:  # each key ends with an age of its own
            position += 1
        return self.ours[position] < self.theirs[position]

    def _lead(self, token: Record) -> Code:
        """The first number of its key that counts, which is quicker to find, and mostly decides."""
        lead: Code = SHORTER
        for position in range(cast(Terminal, member_at(cast(Borrowed, self.nodes), token.node)).size, 0, -1):
            recency = self._recency(token.fact, position == 1)
            lead, token = recency if self.kind == MEA else min(lead, recency), token.parent
        return lead

    def _read(self, key: Codes, token: Record) -> None:
        terminal = cast(Terminal, self.nodes[token.node])
        cell = token
        for position in range(terminal.size if self.kind >= LEX else 0, 0, -1):
            key[position] = self._recency(cell.fact, position == 1)
            cell = cell.parent
        self._finish(key, terminal, token.lot, token.age)

    def key(self, activation: Any) -> list[int]:
        """That of an `Activation`, which need not be on the agenda any more."""
        key, elements = self.ours, activation.elements
        terminal: Terminal = activation.terminal
        lot: Code = activation.lot
        age: Code = activation.age
        for position in range(terminal.size):
            element: Element | None = elements[position]
            fact: Borrowed = NOTHING if element is None else cast(Borrowed, element)
            key[position + 1] = self._recency(fact, position == 0)
        return [key[position] for position in range(self._finish(key, terminal, lot, age))]

    def _recency(self, fact: Borrowed, is_first: bool) -> Code:
        """Experta compares sets of fact indices. A rule that starts without a fact holds the initial one."""
        if self.kind == EXPERTA:
            return -cast(Element, fact).index if fact else 0 if is_first else SHORTER
        return -cast(Element, fact).tag if fact else 0

    def _finish(self, key: Codes, terminal: Terminal, lot: Code, age: Code) -> Index:
        """Where they count, the cells' recencies are in the key already, from 1 on. Returns its length."""
        kind = self.kind
        if kind < LEX:
            specificity = terminal.specificity if kind == SIMPLICITY else -terminal.specificity
            key[0] = lot if kind == RANDOM else specificity if kind >= SIMPLICITY else 0
            key[1] = -age if kind == DEPTH else age
            return 2
        key[0] = key[1] if kind == MEA else 0
        end = _sort(key, terminal.size + 1)
        if kind == EXPERTA:
            end = _distinct(key, end)
        key[end] = SHORTER
        key[end + 1] = 0 if kind == EXPERTA else -terminal.specificity
        key[end + 2] = -age if kind == EXPERTA else age
        return end + 3


def _sort(key: Codes, end: Index) -> Index:
    for position in range(2, end):
        number, gap = key[position], position
        while gap > 1 and key[gap - 1] > number:
            key[gap] = key[gap - 1]
            gap -= 1
        key[gap] = number
    return end


def _distinct(key: Codes, end: Index) -> Index:
    kept: Index = 2
    for position in range(2, end):
        if key[position] != key[kept - 1] and key[position] != SHORTER:
            key[kept] = key[position]
            kept += 1
    return kept
