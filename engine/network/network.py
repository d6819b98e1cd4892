"""One engine's network: its rules' nodes, their generated code, and the upkeep of their memories."""

from __future__ import annotations

import sys
from collections.abc import Callable, Hashable, Iterable
from typing import TYPE_CHECKING, Any

from ..kernel.elements import Element, Relation
from ..kernel.failures import blamed
from ..model.rules import Predicate, RuleDef
from . import alpha, beta, firing, links, priming, suspension
from .checks import Holds, predicates
from .layout import Layout
from .nodes import End, GroupInput, Join, Node, Owner, Step, Terminal, element_in
from .routines import Routines
from .screens import Screens
from .suspension import Postponer
from .thrift import Thrift

if TYPE_CHECKING:
    from ..kernel.agenda import Agenda
    from ..kernel.journal import Journal


class Network:
    def __init__(
        self,
        engine: Any,
        agenda: Agenda,
        relation: Callable[[Hashable], Relation],
        disturb: Callable[[], None],
    ) -> None:
        self.engine = engine
        self.agenda = agenda
        self.disturb = disturb  # for when the run must look around before it goes on
        self.layout = Layout(relation)
        self.terminals: dict[RuleDef, list[Terminal]] = {}
        self.hot_terminals: dict[Terminal, None] = {}  # for the firing loop to take in
        self.routines = Routines(self)
        self.thrift = Thrift(self)
        self.screens = Screens(self)
        self.queue: list[Element] = []  # unseen changes: an element's first asserts it, its second retracts
        self.started = False  # the first joins that need no fact have been entered
        self.watched = False  # someone hears every activation come and go
        self.journal: Journal | None = None  # while a history is being recorded
        self.eager_rules: set[RuleDef] = set()  # these could tell if matching waited for a firing's end
        self.logical_rules: set[RuleDef] = set()
        self.look_at = 0  # the time tag after which to sweep, or to report a failure
        self.late_nodes: list[Node] = []  # added since the last reset, while there were facts
        self.resolving = False  # a search is being run in full, or a late rule fed: nothing may be suspended
        self.failure: Exception | None = None
        self._postponers: dict[Node, Postponer | None] = {}

    def add_relation(self, relation: Relation) -> None:
        relation.enter = self.routines.get(alpha.enter, relation)

    def add_rule(self, rule: RuleDef, late: bool) -> None:
        """A rule is `late` if there are facts already."""
        self.regenerate([])  # the layout must see every memory as it really is
        added = self.layout.add(rule, late)
        self.terminals[rule] = added.terminals
        joins = [join for terminal in added.terminals for join in terminal.above()]
        self.regenerate(joins if late else None)
        self.expect_removals(relation for terminal in added.terminals for relation in terminal.handled)
        links.equip(join for join in joins if join.linked)
        self.thrift.note(added, late)
        for node in added.nodes:
            if late:
                node.arrivals = []
                self.late_nodes.append(node)
            if isinstance(node, Join) and node.is_gated:
                node.release = self.routines.get(beta.release, node)
                node.rank = links.rank(node.end, links.release) if node.end else ()
        for terminal in added.terminals:
            terminal.level = self.agenda.level(rule.module, rule.salience)
            terminal.fire = self.routines.get(firing.fire, terminal)
            terminal.is_live = self.routines.get(firing.is_live, terminal)
            terminal.bindings = self.routines.get(firing.bindings, terminal)
            terminal.key = self.routines.get(firing.current_key, terminal)
            if rule.auto_focus or terminal.logical or not all(map(self.is_pure, _tests(terminal))):
                self.eager_rules.add(rule)
            if terminal.logical:
                self.logical_rules.add(rule)
        if late or self.started:
            self.resolving = True
            priming.prime(self, added)
            self.resolving = False

    def remove_rule(self, rule: RuleDef) -> None:
        self.regenerate()
        self.eager_rules.discard(rule)
        self.logical_rules.discard(rule)
        for terminal in self.terminals.pop(rule):
            self.hot_terminals.pop(terminal, None)
            removed = self.layout.remove(terminal)
            self.routines.discard(removed)
            self.thrift.discard(removed)
        self.late_nodes = [node for node in self.late_nodes if not node.removed]

    def expect_removals(self, relations: Iterable[Relation]) -> None:
        """Their facts can no longer be taken to last."""
        if lasting := [relation for relation in relations if relation.lasting]:
            self.regenerate()
            for relation in lasting:
                relation.lasting = False

    def watch(self) -> None:
        """From now on every match has a link, and every activation is announced."""
        self.regenerate()
        self.agenda.watch_pending()
        self.watched = True
        self.routines.forget_all()  # again, since reading the agenda ran some
        links.equip(self.layout.joins())

    def regenerate(self, changed: list[Join] | None = None) -> None:
        """Have the code written again: all of it, or what depends on some `changed` joins."""
        self.resolve_all()
        self.screens.give_back()
        borrowers = self.thrift.give_back()
        if changed is None:
            self._postponers.clear()
            self.screens.decided.clear()
            self.routines.forget_all()
            return
        for join in (*changed, *borrowers):
            self._postponers.pop(join, None)
            self.forget(join)

    def forget(self, join: Join) -> None:
        self.routines.forget(join)
        self.routines.forget(join.group)
        if join.end:
            self.forget_way_to(join.end)

    def forget_way_to(self, end: End) -> None:
        for subject in (end.relation, *end.step.path()):
            self.routines.forget(subject)

    def is_linked(self, node: Node) -> bool:
        return self.watched or node.linked

    def announces(self, terminal: Terminal) -> bool:
        """Whether the agenda has more to do with a new activation than to stack it."""
        return self.watched or terminal.rule.auto_focus

    def is_pure(self, predicate: Predicate) -> bool:
        return predicate.is_pure(self.engine)

    def postponer(self, node: Node) -> Postponer | None:
        if node not in self._postponers:
            possible = self.agenda.strategy == "depth" and not self.journal
            self._postponers[node] = suspension.postponer(self, node) if possible else None
        return self._postponers[node]

    def resolve(self, postponers: dict[Postponer, None]) -> None:
        while postponers and not self.resolving:
            (postponer := next(iter(postponers))).resolve()
            postponers.pop(postponer, None)

    def resolve_all(self) -> None:
        for postponer in list(self._postponers.values()):
            if postponer:
                postponer.resolve()

    def test_failed(self, node: Node | Step, tests: list[Holds], cells: list[Any], *values: Any) -> bool:
        """Note the first test to raise. Matching goes on without it, so that the memories stay whole."""
        error = sys.exception()
        if self.failure is None and isinstance(error, Exception):
            for test in tests:
                error = test.predicate.explain(self.engine, error, values[: len(test.places)])
                values = values[len(test.places) :]
            self.look_at = -1
            self.disturb()
            facts = list(filter(None, map(element_in, cells)))
            self.failure = blamed(error, _rule_below(node), tests[0].predicate.position, facts)
        return False

    def memories(self) -> list[Owner]:
        joins = self.layout.joins()
        return [*self.layout.ends(), *joins, *(join.group for join in joins if join.group)]

    def empty(self) -> None:
        for postponer in filter(None, self._postponers.values()):
            postponer.waiting = None
        if self.late_nodes:
            self.regenerate()
        while self.late_nodes:
            self.late_nodes.pop().arrivals = None
        self.started = False
        for owner in self.memories():
            owner.memory.clear()
        for log in self.screens.logs.values():
            log.clear()

    def start(self) -> None:
        self.started = True
        priming.start(self, self.layout.first_joins)


def _rule_below(node: Node | Step) -> RuleDef:
    if isinstance(node, Step):
        node = next(node.all_ends()).joins[0]
    while isinstance(node, Join | GroupInput):
        node = node.join if isinstance(node, GroupInput) else node.successors[0]
    assert isinstance(node, Terminal)
    return node.rule


def _tests(terminal: Terminal) -> list[Predicate]:
    """Every predicate on the way to it."""
    tests = []
    for join in terminal.above():
        tests += predicates([*join.checks, *join.gate_checks])
        tests += join.end.step.tests if join.end else []
    return tests
