"""The recognise-act cycle."""

from __future__ import annotations

import sys
from typing import Any

import cython

from ..model.errors import DefruleError
from .elements import Element
from .failures import blamed
from .host import breathe
from .journal import Activation
from .matcher import Matcher
from .nodes import Terminal
from .support import Support
from .trees import Context, Field, Frame

if cython.compiled:
    from cython import cast
else:
    from typing import cast

    from .records import *

REMEMBERED = 200  # firings, to name the rules that keep a run from ending
MOST_RUNS = 500  # one inside the other: each takes machine stack, however high Python's limit has been set


class Cycle:
    def __init__(self, context: Context, matcher: Matcher) -> None:
        self.context = context
        self.agenda, self.guard, self.ledger = matcher.agenda, matcher.guard, matcher.ledger
        self.fired, self.finished = self.agenda.events.fired, self.agenda.events.finished
        self.frame: Frame | None = None  # of the latest run to begin
        self.running = False
        self.halted = False  # since the latest run began
        self.depth = 0  # an action may start another run
        self.forget_recent()

    def forget_recent(self) -> None:
        self.latest: list[Any] = [None] * REMEMBERED
        self.oldest = 0

    def recent(self) -> list[Any]:
        """The rules that fired last, in that order."""
        start = self.oldest
        return [rule for rule in self.latest[start:] + self.latest[:start] if rule is not None]

    def run(self, limit: float) -> int:
        """Fire until the agenda is empty, the engine is halted or `limit` rules have fired."""
        self.guard.check()
        if self.depth >= MOST_RUNS:
            raise RecursionError(f"actions call `run` more than {MOST_RUNS:,} deep")
        agenda, frame = self.agenda, Frame(self.context)
        fired: Code = 0
        try:
            self.running, self.halted, self.frame = True, False, frame
            self.depth += 1
            while True:
                if agenda.journal is not None and agenda.journal.size > agenda.journal.page_size:
                    agenda.journal.turn_page()
                if self.guard.busy or self.guard.spoiled:
                    self.guard.check()
                token = agenda.next_token()
                if not token or not self.running or fired >= limit:
                    return fired
                if self.guard.busy:  # another thread came in while a listener heard of the focus
                    self.guard.check()
                fired += 1
                self._fire(token, frame, fired)
                if not fired & 63:
                    breathe()
        finally:
            self.running = False
            self.depth -= 1
            if agenda.journal is not None and not self.depth:
                agenda.journal.turn_page()

    def fire(self, activation: Activation) -> None:
        """Fire an activation out of turn."""
        self.guard.check()
        frame = Frame(self.context)
        token = self.agenda.token_of(activation)
        if not token:
            raise DefruleError(f"{activation} is not on the agenda")
        self._fire(token, frame, 1)

    def _fire(self, token: Record, frame: Frame, count: Code) -> None:
        """An action may take its own token away, so all that it needs is copied to the frame first."""
        changes, level = self.guard.changes, token.level
        terminal = cast(Terminal, member_at(cast(Borrowed, self.agenda.nodes), token.node))
        is_heard: bool = size_of(cast(Borrowed, self.fired)) + size_of(cast(Borrowed, self.finished)) > 0
        activation = self.agenda.activation(token) if is_heard else None
        supporter = self._hold(token, terminal, frame)
        is_supported: bool = terminal.logical > 0 or self.ledger.depth > 0
        support: Support | None = self.ledger.begin(supporter) if is_supported else None
        frame.begun = frame.returning = False
        has_ended: bool = False
        try:
            self.agenda.take(token)
            replace_at(cast(Borrowed, self.latest), self.oldest, cast(Borrowed, terminal.rule))
            self.oldest = self.oldest + 1 if self.oldest + 1 < REMEMBERED else 0
            if is_heard:
                self.guard.tell(self.fired, (activation, count))
            terminal.action.value(frame)
            has_ended = True
        finally:  # compiled, an `except` would cost something even when nothing is raised
            try:
                if not has_ended:
                    self._fail(token, terminal, frame, level, self.guard.changes == changes)
            finally:
                frame.drop(0)
                if is_supported:
                    self.ledger.end(support)
                if self.agenda.salience_every_cycle and not self.guard.busy:
                    self.agenda.refresh_all()
                if is_heard:
                    self.guard.tell(self.finished, (activation,))

    def _fail(self, token: Record, terminal: Terminal, frame: Frame, level: Index, is_intact: bool) -> None:
        """An action that had not begun goes back on the agenda. Otherwise its rule gets the blame."""
        if not frame.begun and is_intact:
            if self.guard.spoiled:
                token.level = UNLISTED
            elif token.level == SPENT:
                self.agenda.put_back(token, self.agenda.levels[level])
        error = sys.exception()
        if frame.begun and isinstance(error, Exception) and not isinstance(error, BrokenPipeError):
            facts = [cast(Element, frame.stack[position]) for position in range(terminal.size)]
            raise blamed(error, terminal.rule, terminal.rule.action.position, facts)

    def _hold(self, token: Record, terminal: Terminal, frame: Frame) -> Record:
        """Stack the match's facts, then the values that are not columns. Returns its logical part."""
        size = terminal.size
        frame.reserve(size + terminal.room)
        frame.base, frame.left = size, token
        if size_of(cast(Borrowed, terminal.bindings)):
            self._bind(terminal, frame)
        if token.queue_next:  # it is likely to fire soon
            prefetch(token.queue_next.fact, 4)
            prefetch(cast(Borrowed, token.queue_next.entry), 1)
            prefetch(cast(Borrowed, token.queue_next.parent), 2)
            prefetch(cast(Borrowed, token.queue_next.queue_next), 3)
        supporter: Record = NO_RECORD
        for position in range(size, 0, -1):
            prefetch(token.fact, 4)
            keep_at(frame.stack, position - 1, token.fact if token.fact else cast(Borrowed, None))
            if position == terminal.logical:
                supporter = token
            token = token.parent
        return supporter

    def _bind(self, terminal: Terminal, frame: Frame) -> None:
        were_allowed = hold_finalisers()
        try:
            for position in range(len(terminal.bindings)):
                value = cast(Field, terminal.bindings[position]).value(frame)
                hold(frame.stack, terminal.size + position, cast(Borrowed, value))
        finally:
            allow_finalisers(were_allowed)
