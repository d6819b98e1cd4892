"""An engine's state as plain data, for `pickle` and `copy`.

It holds what the engine means: facts, the matches that wait or have fired, and settings. Restoring matches
the facts again. A match is named by its rule and its facts' indices, so the network may change meanwhile.
"""

from __future__ import annotations

import warnings
from collections.abc import Iterable, Iterator
from operator import attrgetter
from typing import Any

from ..kernel.accumulators import Result
from ..kernel.elements import Element, FactAddress, Relation
from ..model.errors import DefruleError
from .members import named_rules

VERSION = 1  # raise it when the data's meaning changes, and go on reading the older ones


class _AnyResult:
    """Accumulators' values are worked out again, and not kept."""

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Result | _AnyResult)

    def __hash__(self) -> int:
        return 0


class Keeper:
    """Saves or restores one engine. A CLIPS program's has more to keep."""

    own = frozenset(["_runtime", "facts", "_facts", "agenda", "_declarer"])
    cached = frozenset(["memory", "rules", "matcher"])  # unless a subclass has taken the name

    def __init__(self, engine: Any, base: type) -> None:
        self.engine, self.base = engine, base
        self._elements: dict[int, Element] = {}  # by time tag
        self._unread: list[Element] = []

    @property
    def runtime(self) -> Any:
        return self.engine._runtime

    def save(self) -> dict[str, Any]:
        engine, runtime = self.engine, self.runtime
        runtime.guard.check()
        memory, agenda = runtime.memory, runtime.agenda
        elements, activations, supports, focus, counters = runtime.upkeep.snapshot()
        names = {number: name for name, number in self._nodes()}
        program = self.save_program()
        self._elements |= {element.tag: element for element in elements}
        self._unread += elements
        facts = []
        while self._unread:  # a fact can hold the address of one that has gone
            facts.append(self._fact(self._unread.pop()))
        rule_names = {name for _, name in runtime.rules}
        return {
            "version": VERSION,
            "attributes": {
                name: value for name, value in vars(engine).items() if not self._is_own(name, value)
            },
            "program": program,
            "added": [(rule, name) for key, (rule, name) in runtime.added.items() if key in runtime.rules],
            "removed": [name for name in named_rules(engine) if name not in rule_names],
            "facts": sorted(facts),
            "counters": counters,
            "matches": [
                (names[match[0]], _cells(match), salience, lot)
                for match, (salience, _, lot) in sorted(activations.items(), key=lambda pair: pair[1][1])
            ],
            "supports": [
                (names[match[0]], _cells(match), [element.index for element in supported])
                for match, supported in supports.items()
            ],
            "started": runtime.started,
            "duplication": memory.duplication,
            "strategy": agenda.strategy,
            "focus": focus,
            "module": agenda.current_module,
            "salience": (agenda.salience_when_activated, agenda.salience_every_cycle),
            "random": agenda.random.state,
        }

    def restore(self, state: dict[str, Any]) -> None:
        if state["version"] > VERSION:
            raise DefruleError(f"this engine was saved by a later defrule, in format {state['version']}")
        engine = self.engine
        vars(engine).update(state["attributes"])
        self.base.__init__(engine)  # type: ignore[misc]
        vars(engine).update(state["attributes"])
        runtime, memory, agenda = self.runtime, self.runtime.memory, self.runtime.agenda
        runtime.upkeep.abandon()
        runtime.started = False
        self.restore_constructs(state["program"])
        for rule in [rule for rule in runtime.rules.values() if rule.name in state["removed"]]:
            runtime.remove_rule(rule)
        for rule, name in state["added"]:
            self.base.add_rule(engine, rule, name)  # type: ignore[attr-defined]
        facts = {element.index: element for element in self._restored_facts(state["facts"])}
        self.restore_values(state["program"])
        runtime.started, memory.duplication = state["started"], state["duplication"]
        agenda.strategy = state["strategy"]
        self._match(state, facts)
        agenda.salience_when_activated, agenda.salience_every_cycle = state["salience"]
        agenda.current_module, agenda.random.state = state["module"], state["random"]

    def _match(self, state: dict[str, Any], facts: dict[int, Element]) -> None:
        numbers, any_result = dict(self._nodes()), _AnyResult()

        def match(name: Any, cells: Any) -> tuple[Any, ...]:
            pairs = ((None, any_result) if index is None else (facts[index], cuts) for index, cuts in cells)
            return numbers[name], *(part for pair in pairs for part in pair)

        activations = {
            match(name, cells): (salience, age, lot)
            for age, (name, cells, salience, lot) in enumerate(state["matches"], 1)
            if name in numbers
        }
        supports = {
            match(name, cells): [facts[index] for index in supported]
            for name, cells, supported in state["supports"]
            if name in numbers  # as when a rule is removed, what only it supported needs no support
        }
        elements = sorted(facts.values(), key=attrgetter("index"))
        self.runtime.upkeep.stage((elements, activations, supports, state["focus"]), *state["counters"])
        try:
            self.runtime.guard.check()
        except Exception as error:
            if self.runtime.guard.spoiled:
                raise
            warnings.warn(
                f"a test failed while an engine was restored: {error!r}", RuntimeWarning, stacklevel=4
            )

    def _is_own(self, name: str, value: object) -> bool:
        if name not in self.cached:
            return name in self.own
        return type(value) is type({}.values()) or type(value).__module__.startswith("defrule.")

    def _nodes(self) -> Iterator[tuple[tuple[Any, ...], int]]:
        """Each node is named by a rule, one of its alternatives, and how many conditions come before it."""
        for rule, terminals in self.runtime.network.terminals.items():
            for alternative, terminal in enumerate(terminals):
                for depth, node in enumerate((*terminal.chain, terminal)):
                    yield (rule.module, rule.name, alternative, depth), node.number

    def _fact(self, element: Element) -> tuple[Any, ...]:
        relation = element.relation
        place = element.tag, element.index, element.alive
        if relation.keyed:
            return *place, None, None, element.fact
        return *place, self.name_of(relation), relation.slots, self.plain(element.values)

    def _restored_facts(self, saved: Iterable[tuple[Any, ...]]) -> Iterator[Element]:
        """Those in working memory. An address is always of an older fact than the one that holds it."""
        for tag, index, is_there, relation, slots, contents in saved:
            if relation is None:
                element = self.engine._declarer.new_element(contents)
            else:
                element = self.relation_named(relation, slots, is_there).element(self.value(contents))
            self._elements[tag] = self.runtime.upkeep.numbered(element, index, tag)
            if is_there:
                yield element

    def plain(self, value: Any) -> Any:
        """A CLIPS value, with a list for each fact address."""
        if type(value) is tuple:
            return tuple(map(self.plain, value))
        if type(value) is not FactAddress:
            return value
        if value.element.tag not in self._elements and not value.element.alive:
            self._elements[value.element.tag] = value.element
            self._unread.append(value.element)
        return [value.element.tag]

    def value(self, plain: Any) -> Any:
        if type(plain) is tuple:
            return tuple(map(self.value, plain))
        return FactAddress(self._elements[plain[0]]) if type(plain) is list else plain

    def save_program(self) -> Any:
        return None

    def restore_constructs(self, program: Any) -> None:
        """Before there are facts."""

    def restore_values(self, program: Any) -> None:
        """Once facts have addresses, and before they are matched."""

    def name_of(self, relation: Relation) -> Any:
        raise NotImplementedError

    def relation_named(self, name: Any, slots: Any, is_there: bool) -> Relation:
        raise NotImplementedError


def _cells(match: tuple[Any, ...]) -> tuple[Any, ...]:
    """Each fact's index, with where its runs of fields end. An accumulator has neither."""
    pairs = zip(match[1::2], match[2::2], strict=True)
    return tuple((element.index, cuts) if element else (None, None) for element, cuts in pairs)
