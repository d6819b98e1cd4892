"""Asks the matcher about any conditions and any facts, past ones too, without touching the real network."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass, field, replace
from itertools import count
from typing import Any

from ...clips.code import Actions
from ...kernel.elements import Element, Relation
from ...kernel.events import Listener
from ...kernel.journal import Activation
from ...model.conditions import predicates_in
from ...model.errors import DefruleError
from ...model.rules import MAIN, OBJECT, Condition, Pattern, RuleDef, Slot, Term, Variable
from ...network.runtime import Runtime
from ...network.scratch import Scratch
from ...programs.host import Unanswered, refuse_question
from ...programs.streams import console
from .conditions import is_simple
from .effects import effect_of

IS_EMBEDDED = ContextVar("is_embedded", default=False)  # standard output belongs to a host and its threads


@dataclass(frozen=True)
class PartialMatch:
    """A match of some of a rule's conditions."""

    elements: tuple[Element, ...] = ()
    context: dict[str, Any] = field(default_factory=dict)


class _Seed(Relation):
    """Its one fact holds a partial match's bindings. Coming last, it starts a plain depth-first search."""


class _Failed(Exception):
    """Here a test meets facts that the rest of its pattern would keep from it. If it raises, it is false."""


class Probe(Listener):
    """A scratch engine that holds copies of `facts`, and takes pieces of `rule` as its rules."""

    def __init__(self, runtime: Runtime, rule: RuleDef, facts: Iterable[Element]) -> None:
        self._real = runtime
        self._rule = rule
        self._waiting: dict[Relation, list[Element]] = {}  # facts are copied once a pattern asks for them
        for element in facts:
            self._waiting.setdefault(
                runtime.relation(OBJECT) if element.relation.has_instances else element.relation, []
            ).append(element)
        self._originals: dict[Element, Element] = {}
        self._serials = count(1)
        self._found: dict[Activation, None] = {}
        self._room = 0
        self._may_stop = True
        self._scratch = Scratch(runtime, lambda *_: _Failed())
        self._scratch.listen(self)

    def matches(
        self, conditions: Sequence[Condition], given: Sequence[PartialMatch], limit: int
    ) -> list[PartialMatch]:
        """Up to `limit` of the ways in which the `given` matches extend to `conditions`."""
        for predicate in predicates_in(conditions):
            if effect := effect_of(predicate, getattr(self._real.engine, "namespace", None)):
                raise DefruleError(f"the test {predicate} {effect}, so it cannot be run again to find out")
        try:
            with _silenced(self._real):
                return list(self._extended(conditions, given, limit))
        except Unanswered:
            raise DefruleError("one of the rule's tests asks a question, so it cannot be run again") from None

    def activated(self, activation: Activation) -> None:
        self._found[activation] = None
        if self._may_stop and len(self._found) >= self._room:
            self._scratch.matcher.limit = 0

    def deactivated(self, activation: Activation) -> None:
        self._found.pop(activation, None)

    def _extended(
        self, conditions: Sequence[Condition], given: Sequence[PartialMatch], limit: int
    ) -> Iterator[PartialMatch]:
        seeds: dict[tuple[str, ...], Relation] = {}  # the alternatives of an `or` bind different names
        # Below a group of several patterns, a match can be made and withdrawn again within one search.
        self._room, self._may_stop = limit, all(map(is_simple, conditions))
        for partial in given:
            names = tuple(partial.context)
            if names not in seeds:
                seeds[names] = self._add_rule(names, conditions)
            self._found = {}
            self._add(seeds[names].element(tuple(partial.context.values())), -next(self._serials))
            found = list(self._found)[: self._room]
            for activation in found:
                elements = (self._originals[element] for element in activation.elements[1:] if element)
                yield PartialMatch((*partial.elements, *elements), activation.context)
            self._room -= len(found)
            if self._room <= 0:
                return

    def _add_rule(self, names: tuple[str, ...], conditions: Sequence[Condition]) -> Relation:
        serial, scratch = next(self._serials), self._scratch
        seed = scratch.relations[serial] = _Seed(f"seed-{serial}")
        seed.number = self._real.number((_Seed, len(scratch.rules)))
        start = Pattern(serial, (Slot(None, tuple(Term((Variable(name),)) for name in names)),))
        rule = replace(
            self._rule, name=seed.name, conditions=(start, *conditions), module=MAIN, auto_focus=False
        )
        with suppress(_Failed):
            scratch.add_rule(replace(rule, action=Actions(()), salience_tree=None))
        for relation in list(scratch.relations.values()):
            columns = scratch.network.columns(relation)
            for element in self._waiting.pop(relation, ()):
                twin = self._add(relation.copy(element, columns), element.index)
                self._originals[element if relation.has_instances else twin] = element
        return seed

    def _add(self, twin: Element, index: int) -> Element:
        scratch = self._scratch
        scratch.memory.next_index, scratch.matcher.limit = index, len(scratch.network.nodes)
        with suppress(_Failed):
            scratch.memory.insert(twin)
        return twin


@contextmanager
def _silenced(runtime: Runtime) -> Iterator[None]:
    if not IS_EMBEDDED.get():
        with console(len, refuse_question):
            yield
        return
    channels, runtime.output, runtime.input = (runtime.output, runtime.input), len, refuse_question
    try:
        yield
    finally:
        runtime.output, runtime.input = channels
