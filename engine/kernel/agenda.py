"""The activations that wait to fire, by module and salience, and the focus stack."""

from __future__ import annotations

from collections.abc import Iterable
from functools import lru_cache, partial
from typing import Any, NamedTuple

import cython

from ..model.rules import MAIN
from .chance import Random
from .events import Events
from .guard import Guard
from .journal import Activation, Journal
from .nodes import Terminal
from .strategies import Level, Strategy
from .trees import Context, Frame

if cython.compiled:
    from cython import cast
else:
    from typing import cast

    from .elements import same
    from .journal import CAME, FIRED, WENT, activation_of
    from .records import *
    from .strategies import LEX, MEA


class Order(NamedTuple):
    """What decides, from here on, which activation is next."""

    strategy: str
    focus: tuple[str, ...]  # the top is last


@lru_cache(1024)
def _order(strategy: str, *focus: str) -> Order:
    return Order(strategy, focus)


def _is_lower(a: Any, b: Any) -> bool:
    return small_value(a) < small_value(b) if is_small(a) and is_small(b) else a < b


class Agenda:
    """An activation is a token at a terminal node.

    Uncompiled, a signal can break off any line. So while a level is being rearranged, it counts as spoiled.
    """

    def __init__(self, context: Context) -> None:
        self.events = Events()
        self.activated, self.deactivated = self.events.activated, self.events.deactivated
        self.focused, self.unfocused = self.events.focused, self.events.unfocused
        self.guard = Guard()
        self.journal: Journal | None = None  # while a history is being recorded
        self.random = Random()  # as in CLIPS, each activation takes a number from it
        self.frame = Frame(context)
        self.nodes: list[Any] = []  # by number; the matcher keeps this up
        self.ranking = Strategy("depth", self.nodes)
        self.salience_when_activated = self.salience_every_cycle = False  # it is evaluated again then
        self.levels: list[Level] = []  # by number
        self.by_salience: dict[str, dict[Any, Level]] = {}  # for each module
        self.rule_levels: list[Any] = []  # by node number: where a terminal's next activation goes
        self.queues: dict[str, list[Level]] = {MAIN: []}  # each module's levels that are awake
        self.focus_stack: list[str] = []  # the top is last
        self.focused_queue: list[Level] = []
        self.targets: list[Level] = []  # of the activations that a refresh is moving
        self.current_module = MAIN  # follows the focus, as in CLIPS

    def _level(self, module: str, salience: Any) -> Level:
        by_salience: dict[Any, Level] | None = self.by_salience.get(module)
        if by_salience is None:
            by_salience = self.by_salience[module] = {}
        level: Level | None = by_salience.get(salience)
        if level is None:
            level = Level(len(self.levels), salience, self._queue(module))
            self.levels.append(level)
            by_salience[salience] = level
        return level

    def define(self, terminal: Terminal, salience: Any) -> None:
        self.rule_levels += [None] * (terminal.number + 1 - len(self.rule_levels))
        self.rule_levels[terminal.number] = self._level(terminal.module, salience)

    def _level_of(self, terminal: Terminal, evaluates: bool) -> Borrowed:
        if evaluates and terminal.salience is not None:
            self._evaluate(terminal)
        return member_at(cast(Borrowed, self.rule_levels), terminal.number)

    def _evaluate(self, terminal: Terminal) -> None:
        """A salience that cannot be worked out is None, and as in CLIPS the last good one stays."""
        salience = None
        try:
            salience = terminal.salience.value(self.frame)  # type: ignore[union-attr]
        except BaseException as error:
            self.guard.defer(error)
        if salience is not None and not same(
            salience, cast(Level, self.rule_levels[terminal.number]).salience
        ):
            self.rule_levels[terminal.number] = self._level(terminal.module, salience)

    def _place(self, token: Record, level: Level) -> None:
        if not level.is_awake:
            self._wake(level)
        token.level = level.number
        if self.ranking.keeps_lists:
            self.ranking.insert(level, token)
        else:
            level.push(token)
        if self.journal is not None:
            self._note(CAME, token, level)

    def _note(self, event: Index, token: Record, level: Level) -> None:
        self.journal.note_token(event, token, cast(Terminal, self.nodes[token.node]), level.salience)  # type: ignore[union-attr]

    def reads_tags(self) -> bool:
        return self.ranking.kind == LEX or self.ranking.kind == MEA

    def fix_order(self) -> None:
        """An instance's time tag is about to change. In CLIPS, the activations that wait keep their order."""
        if self.ranking.keeps_lists or not self.reads_tags():
            return
        level: Level
        for module in self.queues:
            for level in self._sorted_levels(module):
                level.last = level.first
                while level.last and level.last.queue_next:
                    level.last = level.last.queue_next
        self.ranking.keeps_lists = True

    def _wake(self, level: Level) -> None:
        queue = level.queue
        low: Index = 0
        high: Index = len(queue)
        while low < high:
            middle = (low + high) // 2
            if _is_lower(cast(Level, queue[middle]).salience, level.salience):
                low = middle + 1
            else:
                high = middle
        if low == len(queue):
            push(cast(Borrowed, queue), cast(Borrowed, level))
        else:
            queue.insert(low, level)
        level.is_awake = True

    def _take(self, token: Record, event: Index) -> None:
        level = member_at(cast(Borrowed, self.levels), token.level)
        cast(Level, level).remove(token)
        token.level = UNLISTED
        if self.journal is not None:
            self._note(event, token, cast(Level, level))

    def activation(self, token: Record) -> Activation:
        salience = cast(Level, self.levels[token.level]).salience
        were_allowed = hold_finalisers()
        try:
            return activation_of(token, cast(Terminal, self.nodes[token.node]), salience, self)
        finally:
            allow_finalisers(were_allowed)

    def activate(self, token: Record, terminal: Terminal) -> None:
        if terminal.auto_focus:
            self.push_focus(terminal.module)
        level = self._level_of(terminal, self.salience_when_activated)
        token.lot = self.random.draw()
        self._place(token, cast(Level, level))
        if size_of(cast(Borrowed, self.activated)):
            self._tell(self.activated, self.activation(token))

    def deactivate(self, token: Record) -> None:
        if size_of(cast(Borrowed, self.deactivated)):
            self._deactivate_aloud(token)
        else:
            self._take(token, WENT)

    def _deactivate_aloud(self, token: Record) -> None:
        activation = self.activation(token)
        self._take(token, WENT)
        self._tell(self.deactivated, activation)

    def _tell(self, hearers: list[Any], activation: Activation) -> None:
        self.guard.tell(hearers, (activation,))

    def take(self, token: Record) -> None:
        """It is about to fire."""
        was_spoiled, self.guard.spoiled = self.guard.spoiled, True
        self._take(token, FIRED)
        token.level, self.guard.spoiled = SPENT, was_spoiled

    def put_back(self, token: Record, level: Level) -> None:
        self._place(token, level)
        level.is_mixed = True

    def _best(self, queue: Borrowed) -> Record:
        while size_of(queue):
            level = member_at(queue, size_of(queue) - 1)
            if cast(Level, level).first:
                was_spoiled, self.guard.spoiled = self.guard.spoiled, True
                token = self.ranking.best(cast(Level, level))
                self.guard.spoiled = was_spoiled
                return token
            cast(Level, level).is_awake = False
            take_out(queue, size_of(queue) - 1)
        return NO_RECORD

    def next_token(self) -> Record:
        """Pop the focus until its module has an activation."""
        if not size_of(cast(Borrowed, self.focus_stack)):
            self.push_focus(MAIN)
        while size_of(cast(Borrowed, self.focus_stack)):
            token = self._best(cast(Borrowed, self.focused_queue))
            if token:
                return token
            self.drop_focus(None)
        return NO_RECORD

    def advance(self) -> Activation | None:
        token = self.next_token()
        return self.activation(token) if token else None

    def best(self, module: str) -> Activation | None:
        queue = self.queues.get(module, [])
        token = self._best(cast(Borrowed, queue))
        return self.activation(token) if token else None

    @property
    def modules(self) -> list[str]:
        return list(self.queues)

    def _sorted_levels(self, module: str) -> list[Level]:
        """Highest first, each as a list in firing order."""
        levels: list[Level] = self.queues.get(module, [])[::-1]
        was_spoiled, self.guard.spoiled = self.guard.spoiled, True
        for level in levels:
            self.ranking.sort(level)
        self.guard.spoiled = was_spoiled
        return levels

    def in_order(self, module: str) -> list[Activation]:
        found = []
        level: Level
        for level in self._sorted_levels(module):
            token = level.first
            while token:
                found.append(self.activation(token))
                token = token.queue_next
        return found

    def token_of(self, activation: Activation) -> Record:
        level: Level | None = self.by_salience.get(activation.rule.module, {}).get(activation.salience)
        if level is None or activation.agenda is not self:
            return NO_RECORD
        self.ranking.sort(level)
        token = level.first
        while token and token.age != activation.age:
            token = token.queue_next
        return token

    def drop_next(self) -> Activation | None:
        """Take the next activation off the agenda, telling no listener."""
        token = self.next_token()
        if not token:
            return None
        activation = self.activation(token)
        self._take(token, WENT)
        token.level = SPENT
        return activation

    def clear(self) -> None:
        level: Level
        for level in self.levels:
            while level.first:
                token = level.first
                self._take(token, WENT)
                token.level = SPENT

    def withdraw(self, rule: object) -> None:
        """Deactivate one rule's activations, in firing order. Call it within a change."""
        level: Level
        for level in self._sorted_levels(rule.module):  # type: ignore[attr-defined]
            token = level.first
            while token and token.level == level.number:
                following = token.queue_next
                if cast(Terminal, self.nodes[token.node]).rule is rule:
                    self.deactivate(token)
                token = following

    def refresh_saliences(self, modules: Iterable[str]) -> None:
        """Evaluate the salience of each activation again, in firing order."""
        self.guard.change(partial(self._refresh, [self.queues.get(module, []) for module in modules]))

    def refresh_all(self) -> None:
        self.guard.change(self._refresh)

    def _refresh(self, queues: list[Any] | None = None) -> None:
        moving: Record = NO_RECORD
        queue: list[Level]
        level: Level
        for queue in list(self.queues.values()) if queues is None else queues:
            for level in reversed(queue):
                self.ranking.sort(level)
                following = level.first
                while following:
                    token, following = following, following.queue_next
                    terminal = cast(Terminal, self.nodes[token.node])
                    target = (
                        level if terminal.salience is None else cast(Level, self._level_of(terminal, True))
                    )
                    if target is not level:
                        self._take(token, WENT)
                        token.queue_next, moving = moving, token
                        push(cast(Borrowed, self.targets), cast(Borrowed, target))
        while moving:
            token, moving, last = moving, moving.queue_next, len(self.targets) - 1
            self.put_back(token, cast(Level, self.targets[last]))
            take_out(cast(Borrowed, self.targets), last)

    def forget(self) -> None:
        """The matcher is about to drop every token."""
        level: Level
        for level in self.levels:
            level.first, level.is_awake = NO_RECORD, False
        for queue in self.queues.values():
            queue.clear()
        self.ranking.keeps_lists = False

    @property
    def order(self) -> Order:
        return _order(self.ranking.name, *self.focus_stack)

    def rank_by(self, strategy: str) -> None:
        ranking = Strategy(strategy, self.nodes)
        level: Level
        for level in self.levels:
            self.ranking.sort(level)
            level.is_mixed = True
        self.ranking = ranking
        self._focus_changed()

    def _focus_changed(self) -> None:
        stack = self.focus_stack
        self.focused_queue = self._queue(stack[len(stack) - 1]) if stack else []
        if self.journal is not None:
            self.journal.note(_order(self.ranking.name, *stack), False)

    def _queue(self, module: str) -> list[Level]:
        queue: list[Level] | None = self.queues.get(module)
        if queue is None:
            queue = self.queues[module] = []
        return queue

    def focus(self, module: str) -> None:
        self.push_focus(module)

    def pop_focus(self, module: str | None = None) -> str | None:
        """Take the top module off the focus stack, or else the topmost occurrence of `module`."""
        return self.drop_focus(module)

    def push_focus(self, module: str) -> None:
        self.current_module = module
        stack = self.focus_stack
        previous = stack[len(stack) - 1] if stack else None
        if not same(module, previous):
            push(cast(Borrowed, stack), cast(Borrowed, module))
            self._focus_changed()
            if self.focused:
                self.guard.tell(self.focused, (module, previous))

    def drop_focus(self, module: str | None) -> str | None:
        stack = self.focus_stack
        at: Index = len(stack) - 1
        while at >= 0 and module is not None and not same(stack[at], module):
            at -= 1
        if at < 0:
            return None
        removed = stack[at]
        if at == len(stack) - 1:
            take_out(cast(Borrowed, stack), at)
        else:
            del stack[at]
        self._focus_changed()
        if stack and at == len(stack):
            self.current_module = stack[at - 1]
        if self.unfocused:
            self.guard.tell(self.unfocused, (removed, stack[at - 1] if at else None))
        return removed
