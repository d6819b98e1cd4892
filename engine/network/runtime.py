"""The parts of one engine, and its rules.

These are kept off the KnowledgeEngine itself, whose attribute names belong to users' subclasses.
"""

from __future__ import annotations

import sys
from collections.abc import Callable, Hashable
from dataclasses import dataclass
from functools import partial
from typing import Any

from ..kernel.cycle import Cycle
from ..kernel.elements import Element, Relation
from ..kernel.events import Listener
from ..kernel.failures import blamed
from ..kernel.journal import Activation
from ..kernel.memory import WorkingMemory
from ..kernel.trees import Context
from ..kernel.upkeep import Upkeep
from ..model.rules import MAIN, UNBOUND, RuleDef
from . import priming
from .agenda import Agenda
from .checks import predicates
from .network import Addition, Network
from .nodes import ACCUMULATE, EXISTS, KINDS, NOT, TEST, AlphaMemory, BetaNode, GroupInput, Join, Step


@dataclass(frozen=True)
class Blueprint:
    """What the first engine of a class built, for the others to share. Nothing changes it."""

    network: Network
    additions: list[Addition]
    relations: dict[Hashable, Relation]
    numbers: dict[Hashable, int]
    trees: dict[Hashable, Any]


class Runtime:
    def __init__(
        self,
        context: Context,
        new_relation: Callable[[Hashable], Relation],
        view: Callable[[Runtime, Element], Any],
        blueprint: Blueprint | None = None,
    ) -> None:
        self.context, self.engine = context, context.engine
        self.agenda = Agenda(context)
        self.events, self.guard = self.agenda.events, self.agenda.guard
        self.memory = WorkingMemory(context, self.agenda)
        self.matcher = self.memory.matcher
        self.cycle = Cycle(context, self.matcher)
        self.upkeep = Upkeep(self.memory)
        self.agenda.fact, self.agenda.memory = self.fact, self.memory
        self.matcher.blame, self.guard.mend = _blamed, self._mend
        self.network = blueprint.network if blueprint else Network()
        self.relations: dict[Hashable, Relation] = dict(blueprint.relations) if blueprint else {}
        self.numbers: dict[Hashable, int] = dict(blueprint.numbers) if blueprint else {}
        self.trees: dict[Any, Any] = dict(blueprint.trees) if blueprint else {}  # the front end's
        self.rules: dict[tuple[str, str], RuleDef] = {}  # by module and name, in definition order
        self.added: dict[tuple[str, str], Any] = {}  # what the engine's `add_rule` was given
        self.queries: Any = None  # made for the first
        self.mended = 0  # how often: listeners may have missed a change each time
        self.started = False  # the first nodes that need no fact have had their tokens
        self.rematches_on_reset = False  # as in CLIPS, tests run and rules are activated as each fact goes
        self.output: Callable[[str], object] | None = None  # stands in for standard output
        self.input: Callable[[], str | None] | None = None
        self._new_relation, self.view = new_relation, view
        self._primer = priming.Primer(self.upkeep, self.memory)
        self._shared = blueprint  # while the network is not its own
        self._additions: list[Addition] | None = []  # so far, for as long as they would make a blueprint
        context.cells.extend([UNBOUND] * len(self.numbers))
        self.matcher.attach(self.network.nodes, 0, self.network.roots)

    def number(self, key: Hashable) -> int:
        """Trees and nodes know a relation, a global or a function by its number, and so suit any engine."""
        if key not in self.numbers:
            self.numbers[key] = len(self.numbers)
            self.context.cells.append(UNBOUND)
        return self.numbers[key]

    def relation(self, key: Hashable) -> Relation:
        if key not in self.relations:
            relation = self._new_relation(key)
            if relation.number < 0:
                relation.number = self.number(key)
            self.relations[key] = relation
        return self.relations[key]

    def fact(self, element: Element) -> Any:
        """An element as a Python Fact."""
        if element.fact is None:
            element.keep_view(self.view(self, element))
        return element.fact

    def next_shared_rule(self) -> RuleDef | None:
        """If this is the next rule to be added, the network can still be shared."""
        shared, count = self._shared, len(self.rules)
        return shared.additions[count].rule if shared and count < len(shared.additions) else None

    def blueprint(self) -> Blueprint | None:
        """Call it once the class's rules are all added. From then on the network is shared, if it can be."""
        if self.next_shared_rule():
            self._own_network()
        if not self._shared and self._additions:
            catalogues = dict(self.relations), dict(self.numbers), dict(self.trees)
            self._shared = Blueprint(self.network, self._additions[:], *catalogues)
        return self._shared

    def _own_network(self) -> None:
        """Lay out the rules so far again. The nodes get the same numbers, so their memories stay good."""
        if self._shared:
            network, additions = Network(), []
            for added in self._shared.additions[: len(self.rules)]:
                additions.append(network.add(added.rule, self, False, added.unshared.__contains__))
            self.matcher.attach(network.nodes, 0, network.roots)
            self.network, self._additions, self._shared = network, additions, None

    def add_rule(self, rule: RuleDef) -> None:
        """Add a rule, in place of any of that name. It matches the facts that are already there."""
        if replaced := self.rules.get((rule.module, rule.name)):
            self.remove_rule(replaced)
        self.guard.check()
        shared = self.next_shared_rule()
        if self._shared and shared and _is_same(shared, rule) and not self.memory.clock:
            added = self._shared.additions[len(self.rules)]
            self._take_up(added)
            if self._primer.is_needed(added, self.started):
                self.guard.change(partial(self._primer.prime, self.network, added, self.started))
        else:
            self.guard.change(partial(self._lay_out, rule))

    def _take_up(self, added: Addition) -> None:
        rule = added.rule
        for terminal in added.terminals:
            self.agenda.define(terminal, rule.salience)
        self.rules[rule.module, rule.name], self.matcher.limit = rule, added.end

    def _lay_out(self, rule: RuleDef) -> None:
        self._own_network()
        late, start = not self.memory.is_empty(), len(self.network.nodes)
        try:
            added = self.network.add(
                rule, self, late, lambda number: number < start and self.upkeep.count(number) > 0
            )
        except Exception as error:
            self.guard.defer(error)
            if len(self.network.nodes) > start:
                self._prune()
            self._widen_facts()
            return
        self.matcher.attach(self.network.nodes, start, self.network.roots)
        self._widen_facts()
        if late or self._additions is None:
            self._additions = None
        else:
            self._additions.append(added)
        self._take_up(added)
        if self._primer.is_needed(added, self.started):
            self._primer.prime(self.network, added, self.started)

    def _prune(self) -> None:
        """Take out what is left of a rule whose adding or removal was broken off."""
        if not self._shared:
            self._additions = None
            self.network.keep_only(self.rules.values())
        self.matcher.attach(self.network.nodes, 0, self.network.roots)

    def _widen_facts(self) -> None:
        """A Python Fact's element holds only the fields that rules read, and a new rule may read more."""
        if population := self.memory.population:
            population.adopt(self.network.columns(population.relation), [])
        relations = self.relations.values() if len(self.memory) else ()
        for relation in {each for each in relations if each.keyed or each.has_instances}:
            columns, elements = self.network.columns(relation), self.memory.elements_of(relation, 1)
            if elements and len(elements[0].values) != len(columns):
                for element in self.memory.elements_of(relation)[::-1]:
                    self.upkeep.widen(element, columns)

    def remove_rule(self, rule: RuleDef) -> None:
        self.guard.change(partial(self._remove_rule, rule))

    def _remove_rule(self, rule: RuleDef) -> None:
        self._own_network()
        self._additions = None
        if any(self.upkeep.count(terminal.number) for terminal in self.network.terminals[rule]):
            self.agenda.withdraw(rule)
        del self.rules[rule.module, rule.name]
        for terminal in self.network.terminals.pop(rule):
            for node in self.network.remove(terminal):
                if isinstance(node, AlphaMemory):
                    self.upkeep.drop_entries(node)
                else:
                    self.upkeep.drain(node, False)
                self.network.nodes[node.number] = None
                self.matcher.detach(node)

    def listen(self, listener: Listener) -> None:
        self.events.add(listener)

    def unlisten(self, listener: Listener) -> None:
        self.events.remove(listener)

    def start(self) -> None:
        self.started = True
        self.guard.change(partial(priming.start, self.upkeep, self.network.first_joins))
        self.guard.change(self.upkeep.settle)

    def stop(self) -> None:
        """Withdraw the matches of the rules that need no fact."""
        self.started = False
        self.guard.change(partial(priming.stop, self.upkeep, self.network.first_joins, *KINDS))
        self.guard.change(self.upkeep.settle)

    def reset(self, first_index: int) -> None:
        """Remove every fact, and start the rules that need none."""
        if self.guard.spoiled and not self.guard.busy:
            self._prune()
            self.upkeep.abandon()
        self.guard.check()
        while self.agenda.pop_focus():
            pass
        self.agenda.focus(MAIN)
        try:
            self.guard.change(partial(self._empty, first_index))
        finally:
            self.cycle.forget_recent()
            for hear in self.events.emptied:
                hear()
            self.start()

    def _empty(self, first_index: int) -> None:
        first_joins, limit = self.network.first_joins, self.matcher.limit
        self.started = False
        try:
            self.matcher.limit = limit if self.rematches_on_reset else 0
            priming.stop(self.upkeep, first_joins, TEST, NOT, ACCUMULATE)
            self.memory.clear(first_index)
            priming.stop(self.upkeep, first_joins, EXISTS)
        finally:
            self.matcher.limit = limit
        self.upkeep.shrink()

    def _mend(self) -> None:
        def start() -> None:
            self._widen_facts()
            priming.start(self.upkeep, self.network.first_joins if self.started else [])

        self.mended += 1
        self._prune()
        self.upkeep.mend(start)

    @property
    def halted(self) -> bool:
        """Since the latest run began."""
        return self.cycle.halted

    def halt(self) -> None:
        self.cycle.halted, self.cycle.running = True, False

    def pause(self) -> None:
        """End the run after this firing."""
        self.cycle.running = False

    def run(self, limit: float = float("inf")) -> int:
        """Fire until the agenda is empty, the engine is halted or `limit` rules have fired."""
        return self.cycle.run(limit)

    def fire(self, activation: Activation) -> None:
        """Fire an activation out of turn."""
        self.cycle.halted = False
        self.cycle.fire(activation)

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


def _is_same(a: RuleDef, b: RuleDef) -> bool:
    """A rule whose salience is no constant is made afresh for each engine."""
    return a is b or (a.action is b.action and a.conditions is b.conditions and a.salience == b.salience)


def _blamed(error: Exception, node: Step | AlphaMemory | BetaNode, facts: list[Element | None]) -> Exception:
    """What to raise for a test that failed at `node`: it names a rule that the node serves."""
    checks = node.plan.checks if isinstance(node, Step) else ()
    if isinstance(node, Join):
        checks = (*node.checks, *node.gate_checks)
    position = next((predicate.position for predicate in predicates(checks)), None)
    below: Any = node
    while isinstance(below, Step):
        below = below.memories[0] if below.memories else next(iter(below.by_value.values()))
    while not below.is_terminal:
        below = below.join if isinstance(below, GroupInput) else below.successors[0]
    return blamed(error, below.rule, position, facts)
