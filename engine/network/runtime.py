"""The recognise-act cycle, and the parts of one engine.

These are kept off the KnowledgeEngine itself, whose attribute names belong to users' subclasses.
"""

from __future__ import annotations

import sys
from collections import deque
from collections.abc import Callable, Hashable
from typing import Any

from ..interrupts import RunGuard
from ..kernel import failures
from ..kernel.activation import Activation
from ..kernel.agenda import Agenda, Match
from ..kernel.cycle import quick_loop
from ..kernel.elements import Element, Relation
from ..kernel.events import Events, Listener
from ..kernel.memory import WorkingMemory
from ..model.errors import DefruleError
from ..model.rules import MAIN, RuleDef
from . import priming
from .network import Network
from .nodes import Terminal

RECENT_FIRINGS = 200
MOST_AT_ONCE = 1000  # firings, after which the quick loop may be exchanged for a better


class Runtime:
    def __init__(self, engine: Any, new_relation: Callable[[Hashable], Relation]) -> None:
        self.engine = engine
        self.events = Events()
        self.agenda = Agenda(self)
        self.network = Network(engine, self.agenda, self.relation, self.disturb)
        self.memory = WorkingMemory(self)
        self.relations: dict[Hashable, Relation] = {}
        self.rules: dict[tuple[str, str], RuleDef] = {}  # by module and name, in definition order
        self.recent: deque[Terminal] = deque(maxlen=RECENT_FIRINGS)  # to name the rules in a cycle
        self.runs_python = True  # in its rules, which may then make cyclic garbage
        self.running = False
        self.halted = False  # since the latest run began
        self.stop_at = 0  # the firing after which the quick loop must look around
        self.keeps_links = False  # set before facts arrive, it makes a later watch see deactivations in order
        self.output: Callable[[str], object] | None = None  # stands in for standard output
        self.input: Callable[[], str | None] | None = None
        self._new_relation = new_relation
        self._firing_depth = 0
        self._may_go_direct = False

    def relation(self, key: Hashable) -> Relation:
        if key not in self.relations:
            self.relations[key] = relation = self._new_relation(key)
            if relation.enter is None:
                self.network.add_relation(relation)
                self.memory.tables.append(relation.table)
        return self.relations[key]

    def fact(self, element: Element) -> Any:
        """An element as a Python Fact."""
        if element.fact is None:
            from ..python.views import fact_view

            element.fact = fact_view(self, element)
        return element.fact

    def add_rule(self, rule: RuleDef) -> None:
        """Add a rule, in place of any of that name. It matches the facts that are already there."""
        self.memory.settle()
        if replaced := self.rules.get((rule.module, rule.name)):
            self.remove_rule(replaced)
        self.network.add_rule(rule, late=any(self.memory.tables))
        self.rules[rule.module, rule.name] = rule
        self.reconsider()
        self.memory.settle()

    def remove_rule(self, rule: RuleDef) -> None:
        self.memory.settle()
        if self.network.watched or self.network.journal:  # else they are dropped as stale, when they come up
            for activation in self.agenda.remove(lambda activation: activation.rule is rule):
                activation.died()
        self.network.remove_rule(rule)
        self.agenda.sweep_if_grown()
        del self.rules[rule.module, rule.name]
        self.reconsider()

    def listen(self, listener: Listener) -> None:
        self.memory.settle()
        self.events.add(listener)
        self.reconsider()

    def unlisten(self, listener: Listener) -> None:
        self.events.remove(listener)
        self.reconsider()

    def reconsider(self) -> None:
        """Work out again which short cuts nobody could notice."""
        events, network, memory = self.events, self.network, self.memory
        watched = bool(events.activated or events.deactivated or self.agenda.draw or self.keeps_links)
        if watched and not network.watched:  # for good: a link that missed a death could not be trusted
            network.watch()
        memory.prompt = watched or not self._firing_depth or bool(network.eager_rules)
        memory.careful = (
            bool(events.asserted or events.retracted or network.logical_rules) or memory.has_copies
        )
        self._may_go_direct = not (watched or network.eager_rules or memory.careful)
        memory.direct = self._may_go_direct and not self._firing_depth and not memory.queue
        self.disturb()
        if memory.queue and memory.prompt:
            memory.settle()

    def disturb(self) -> None:
        """Stop the quick loop after this firing, whose remaining changes wait for its end."""
        self.stop_at = 0
        if self._firing_depth:
            self.memory.direct = False

    def reset(self, first_index: int) -> None:
        """Remove every fact, and start the rules that need none."""
        memory, events = self.memory, self.events
        memory.settle()
        while self.agenda.pop_focus():
            pass
        self.agenda.focus(MAIN)
        if events.retracted or events.deactivated:
            priming.stop(self.network)
            for element in list(memory.elements.values()):
                if element.alive:
                    memory.remove(element)
        self.agenda.clear()
        self.recent.clear()
        self.network.empty()
        memory.clear(first_index)
        for hear in events.emptied:
            hear()
        self.network.start()
        memory.settle()

    def halt(self) -> None:
        self.halted = True
        self.pause()

    def pause(self) -> None:
        """End the run after this firing."""
        self.running = False
        self.disturb()

    def run(self, limit: float = float("inf")) -> int:
        """Fire until the agenda is empty, the engine is halted or `limit` rules have fired."""
        fired, agenda, events = 0, self.agenda, self.events
        self.running, self.halted = True, False
        self._firing_depth += 1
        try:
            with RunGuard(self) as guard:
                self.reconsider()
                self.memory.settle()
                while (level := agenda.advance()) and self.running and fired < limit:
                    self.memory.settle()  # a suspended search may have met a test that raised
                    heard = events.fired or events.finished or self.network.watched
                    if heard or self.network.logical_rules:
                        fired += 1
                        self._fire(agenda.take(level), fired)
                    else:
                        fired = self._fire_quickly(fired, limit)
                    guard.check()
                self.memory.settle()
        finally:
            self.running = False
            self._firing_depth -= 1
            self.reconsider()
            if self.network.journal and not self._firing_depth:
                self.network.journal.turn_page()
        return fired

    def fire(self, activation: Activation) -> None:
        """Fire an activation out of turn."""
        if not self.agenda.remove(activation.__eq__):
            raise DefruleError(f"{activation} is not on the agenda")
        activation.pending = False
        self._fire(activation, 1)

    def _fire(self, activation: Activation, count: int) -> None:
        match, ledger = activation.match, self.memory.ledger
        for hear in self.events.fired:
            hear(activation, count)
        self.recent.append(match[0])
        match[0].latest = match
        outer_support = ledger.current
        support = ledger.current = ledger.support_of(match) if match[0].logical else None
        try:
            match[0].fire.call(match)
        except Exception as error:
            raise self.blamed(error, match)  # noqa: B904
        finally:
            ledger.current = outer_support
            if support and not support.holds:
                support.withdraw(retracting=False)
            self.memory.settle()
            for hear in self.events.finished:
                hear(activation)

    def _fire_quickly(self, fired: int, limit: float) -> int:
        network, memory, direct = self.network, self.memory, self._may_go_direct
        loop = network.routines.get(quick_loop, self, direct, tuple(network.hot_terminals) if direct else ())
        self.stop_at = int(min(limit, fired + MOST_AT_ONCE) + 0.5)
        memory.direct = direct
        count: int = loop.call(self.agenda.heaps[self.agenda.focus_stack[-1]], fired)
        memory.direct = False
        memory.settle()
        return count

    def blamed(self, error: Exception, match: Match) -> Exception:
        if isinstance(error, BrokenPipeError):  # not the rule's doing
            return error
        activation = Activation(match, self.agenda)
        return failures.blamed(error, activation.rule, activation.rule.action.position, activation.elements)

    def write(self, text: str) -> None:
        (self.output or sys.stdout.write)(text)
        for hear in self.events.printed:
            hear(text)

    def read_line(self) -> str | None:
        """A line without its end, or None when there are no more."""
        if self.input:
            return self.input()
        try:
            return input().rstrip("\r")  # a notebook stands in for `input`, but not for standard input
        except EOFError:
            return None
