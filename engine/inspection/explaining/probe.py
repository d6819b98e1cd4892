"""Asks the matcher about any conditions and any facts, past ones too, without touching the real network."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Iterator, Sequence
from contextlib import suppress
from copy import copy
from dataclasses import dataclass, field, replace
from itertools import count
from typing import Any

from ...kernel.activation import Activation
from ...kernel.elements import Element, Relation
from ...kernel.events import Listener
from ...model.errors import DefruleError
from ...model.rules import MAIN, Condition, Pattern, RuleDef, Slot, Term, Variable
from ...network.runtime import Runtime
from ...programs.script import console
from .conditions import is_simple, predicates_in
from .effects import effect_of


@dataclass(frozen=True)
class Partial:
    """A match of some of a rule's conditions."""

    elements: tuple[Element, ...] = ()
    context: dict[str, Any] = field(default_factory=dict)


class _Seed(Relation):
    """Its one fact holds a partial match's bindings. Coming last, it starts a plain depth-first search."""


class _Enough(BaseException):
    pass


class _Question(BaseException):
    pass


class Probe(Listener):
    """A scratch engine that holds copies of `facts`, and takes pieces of `rule` as its rules."""

    def __init__(self, runtime: Runtime, rule: RuleDef, facts: Iterable[Element]) -> None:
        self._real = runtime
        self._rule = rule
        self._waiting: dict[Relation, list[Element]] = {}  # facts are copied once a pattern asks for them
        for element in facts:
            self._waiting.setdefault(element.relation, []).append(element)
        self._copies: dict[Relation, Relation] = {}
        self._originals: dict[Element, Element] = {}
        self._serials = count(1)
        self._found: list[Activation] = []
        self._room = 0
        self._may_stop = True
        self._scratch = Runtime(runtime.engine, self._relation)
        # Here a test meets facts that the rest of its pattern would keep from it. If it raises, it is false.
        self._scratch.network.test_failed = lambda *_: False  # type: ignore[method-assign]
        self._scratch.listen(self)

    def matches(self, conditions: Sequence[Condition], given: Sequence[Partial], limit: int) -> list[Partial]:
        """Up to `limit` of the ways in which the `given` matches extend to `conditions`."""
        for predicate in predicates_in(conditions):
            if effect := effect_of(predicate, getattr(self._real.engine, "namespace", None)):
                raise DefruleError(f"the test {predicate} {effect}, so it cannot be run again to find out")
        try:
            with console(len, _refuse_question):
                return list(self._extended(conditions, given, limit))
        except _Question:
            raise DefruleError("one of the rule's tests asks a question, so it cannot be run again") from None

    def activated(self, activation: Activation) -> None:
        self._found.append(activation)
        if self._may_stop and len(self._found) >= self._room:
            raise _Enough

    def _extended(
        self, conditions: Sequence[Condition], given: Sequence[Partial], limit: int
    ) -> Iterator[Partial]:
        memory = self._scratch.memory
        seeds: dict[tuple[str, ...], Relation] = {}  # the alternatives of an `or` bind different names
        # Below a group of several patterns, a match can be made and withdrawn again within one search.
        self._room, self._may_stop = limit, all(map(is_simple, conditions))
        for partial in given:
            names = tuple(partial.context)
            if names not in seeds:
                seeds[names] = self._add_rule(names, conditions)
            self._found = []
            memory.next_index = -next(self._serials)
            with suppress(_Enough):
                memory.add(seeds[names], tuple(partial.context.values()), object())
            found = [activation for activation in self._found if activation.pending][: self._room]
            for activation in found:
                elements = (self._originals[element] for element in activation.elements[1:] if element)
                yield Partial((*partial.elements, *elements), activation.context)
            self._room -= len(found)
            if self._room <= 0:
                return

    def _add_rule(self, names: tuple[str, ...], conditions: Sequence[Condition]) -> Relation:
        seed = _Seed(f"seed-{next(self._serials)}")
        start = Pattern(seed, (Slot(None, tuple(Term((Variable(name),)) for name in names)),))
        self._scratch.add_rule(
            replace(
                self._rule, name=seed.name, conditions=(start, *conditions), module=MAIN, auto_focus=False
            )
        )
        memory = self._scratch.memory
        for real, relation in list(self._copies.items()):
            for element in self._waiting.pop(real, ()):
                memory.next_index = element.index
                twin = memory.add(relation, element.values, element)
                assert twin
                twin.fact, self._originals[twin] = element.fact, element
        return seed

    def _relation(self, key: Hashable) -> Relation:
        if isinstance(key, _Seed):
            return key
        real = self._real.relation(key)
        if real not in self._copies:
            relation = self._copies[real] = copy(real)
            relation.table, relation.enter, relation.searches, relation.blocked_searches = {}, None, {}, {}
        return self._copies[real]


def _refuse_question() -> str:
    raise _Question
