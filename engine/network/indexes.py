"""Finds the facts that a new rule's patterns might fit, so that it need not read them all."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import pairwise

from ..kernel.elements import Element, Relation
from ..kernel.memory import WorkingMemory
from .checks import predicates
from .nodes import AlphaMemory

Source = tuple[Relation, int]
ByValue = dict[int, list[int]]  # facts' numbers, by the hash of a value. It keeps no fact alive.


class Indexes:
    """Changing a fact costs nothing here: they catch up when they are asked, or else start afresh."""

    def __init__(self, memory: WorkingMemory) -> None:
        self._memory = memory
        self._indexes: dict[Source, ByValue] = {}
        self._clock, self._next_index = -1, 0

    def candidates(self, memories: list[AlphaMemory]) -> list[Element]:
        """Every fact that fits one of them, and perhaps others, in order."""
        is_worthwhile = self._catch_up()
        found: dict[int, Element] = {}
        read_whole: set[Relation] = set()
        for memory in memories:
            lookups = _lookups(memory) if is_worthwhile else ()
            choices = [self._index(column).get(hash(literal), []) for column, literal in lookups]
            if choices:
                fewest = min(choices, key=len)
                elements = self._elements(fewest)
                found.update({each.index: each for each in elements if each.relation is memory.relation})
            else:
                read_whole.add(memory.relation)
        for relation in read_whole:
            found.update({each.index: each for each in self._memory.elements_of(relation)})
        return [found[index] for index in sorted(found)]

    def _catch_up(self) -> bool:
        """Whether all that has come since last time is still there, so that indexes are worth keeping."""
        memory = self._memory
        numbers, changes = range(self._next_index, memory.next_index), memory.clock - self._clock
        adds_up = self._clock >= 0 and len(numbers) == changes
        new = [each for each in self._elements(numbers) if each.tag > self._clock] if adds_up else []
        indexes, self._indexes = self._indexes, {}  # and so they stay, if this is broken off
        self._clock, self._next_index = memory.clock, memory.next_index
        if len(new) != changes:
            return False
        self._indexes = {column: _extended(index, column, new) for column, index in indexes.items()}
        return True

    def _index(self, column: Source) -> ByValue:
        if column not in self._indexes:
            self._indexes[column] = _extended({}, column, self._memory.elements_of(column[0]))
        return self._indexes[column]

    def _elements(self, numbers: Iterable[int]) -> Iterator[Element]:
        return filter(None, map(self._memory.at, numbers))


def _extended(index: ByValue, column: Source, elements: list[Element]) -> ByValue:
    relation, position = column
    for element in elements:
        if element.relation is relation:
            with suppress(IndexError, TypeError):  # it has no such field, or one that no literal can equal
                index.setdefault(hash(element.values[position]), []).append(element.index)
    return index


def _lookups(memory: AlphaMemory) -> Iterator[tuple[Source, object]]:
    """The literals that a fact must hold. A user's test meets every fact, so none after one counts."""
    for step, following in pairwise(reversed(memory.step.path())):
        if predicates(step.plan.checks) or memory.relation.has_instances:
            return
        if step.lookup is not None and step.lookup.is_column:
            yield (memory.relation, step.lookup.slot), following.key
