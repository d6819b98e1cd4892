"""The recognise-act cycle."""

from __future__ import annotations

from typing import Any

import cython

from ..model.errors import DefruleError
from .elements import Element
from .failures import blamed
from .host import breathe
from .journal import Activation
from .matcher import Matcher
from .nodes import Terminal
from .strategies import Level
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
            self.running, self.halted = True, False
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
        agenda, changes = self.agenda, self.guard.changes
        terminal = cast(Terminal, agenda.nodes[token.node])
        activation = agenda.activation(token) if self.fired or self.finished else None
        level = cast(Level, agenda.levels[token.level])
        supporter = self._hold(token, terminal, frame)
        is_supported: bool = terminal.logical > 0 or self.ledger.depth > 0
        support: Support | None = self.ledger.begin(supporter) if is_supported else None
        frame.begun = frame.returning = False
        try:
            agenda.take(token)
            self.latest[self.oldest] = terminal.rule
            self.oldest = self.oldest + 1 if self.oldest + 1 < REMEMBERED else 0
            if activation is not None:
                self.guard.tell(self.fired, (activation, count))
            terminal.action.value(frame)
        except BaseException as error:
            if not frame.begun and self.guard.changes == changes:
                if self.guard.spoiled:
                    token.level = UNLISTED
                elif token.level == SPENT:
                    agenda.put_back(token, level)
            if not frame.begun or not isinstance(error, Exception) or isinstance(error, BrokenPipeError):
                raise
            rule = terminal.rule
            facts = [cast(Element, frame.stack[position]) for position in range(terminal.size)]
            raise blamed(error, rule, rule.action.position, facts)  # noqa: B904
        finally:
            frame.drop(0)
            if is_supported:
                self.ledger.end(support)
            if agenda.salience_every_cycle and not self.guard.busy:
                agenda.refresh_saliences(agenda.modules)
            if activation is not None:
                self.guard.tell(self.finished, (activation,))

    def _hold(self, token: Record, terminal: Terminal, frame: Frame) -> Record:
        """Stack the match's facts, then the values that are not columns. Returns its logical part."""
        size = terminal.size
        frame.reserve(size + terminal.room)
        frame.base, frame.left = size, token
        for position in range(len(terminal.bindings)):
            were_allowed = hold_finalisers()
            try:
                value = cast(Field, terminal.bindings[position]).value(frame)
            finally:
                allow_finalisers(were_allowed)
            hold(frame.stack, size + position, cast(Borrowed, value))
        supporter: Record = NO_RECORD
        for position in range(size, 0, -1):
            hold(frame.stack, position - 1, token.fact if token.fact else cast(Borrowed, None))
            if position == terminal.logical:
                supporter = token
            token = token.parent
        return supporter
