"""The facts and the agenda at any position in a history."""

from __future__ import annotations

from bisect import bisect_left, insort
from collections import defaultdict
from collections.abc import Iterable
from itertools import chain, islice
from typing import Any

from ...kernel.activation import Activation
from ...kernel.agenda import Match
from ...kernel.elements import Element
from ...model.errors import DefruleError
from ...model.rules import MAIN
from .history import History
from .stretch import Matches

_SHORT_MOVE = 1000  # steps


class Moment:
    """A cursor, which starts at the last position. Moving it never touches the engine.

    A step puts in what is out and takes out what is in, so it is undone just as it is done.
    """

    position: int
    _facts: dict[int, Element]  # by index
    _pending: Matches
    _sorted_facts: list[Element] | None  # these two are made only when asked for
    _ranking: _Ranking | None

    def __init__(self, history: History) -> None:
        self.history = history
        self._go_to_end()

    def go(self, position: int) -> None:
        history = self.history
        if not history.first <= position <= history.last:
            raise DefruleError(f"the history runs from step {history.first:,} to step {history.last:,}")
        try:
            self._move(position)
        except KeyboardInterrupt:  # half a step may have been made
            self._go_to_end()
            raise

    def _move(self, position: int) -> None:
        history = self.history
        from_end = history.last - position + (self.fact_count + self.agenda_size) // 20
        if self.position < history.first or from_end < abs(position - self.position):
            self._go_to_end()
        if abs(position - self.position) > _SHORT_MOVE:
            self._ranking = None
        while self.position != position:
            forwards = position > self.position
            way, stretch = 1 if forwards else -1, history.stretch(self.position + forwards)
            near, far = (stretch.first, stretch.last)[::way]
            if self.position == near and abs(far - near) <= abs(position - near):
                self._toggle(stretch.elements()[::way], stretch.left, stretch.ended)
                self.position = far
            else:
                delta = history.deltas(stretch)[self.position + forwards - stretch.first - 1]
                self._toggle((element for _, element in delta.changes[::way]), delta.came, delta.went)
                self.position += way

    @property
    def strategy(self) -> str:
        return self.history.order_at(self.position).strategy

    @property
    def focus(self) -> tuple[str, ...]:
        """The focus stack, whose top is last."""
        return self.history.order_at(self.position).focus

    @property
    def fact_count(self) -> int:
        return len(self._facts)

    @property
    def agenda_size(self) -> int:
        return len(self._pending)

    def fact(self, index: int) -> Element | None:
        return self._facts.get(index)

    def facts(self, relation: str | None = None) -> list[Element]:
        """In index order."""
        if self._sorted_facts is None:
            self._sorted_facts = list(map(self._facts.__getitem__, sorted(self._facts)))
        if relation is None:
            return self._sorted_facts
        return [element for element in self._sorted_facts if element.relation.name == relation]

    def agenda(self, limit: int | None = None) -> list[Activation]:
        """Every module's activations, in the order in which they would fire."""
        if self._ranking is None or self._ranking.strategy != self.strategy:
            self._ranking = _Ranking(self.history, self.strategy, self._pending)
        modules = dict.fromkeys([*reversed(self.focus), *self.history.runtime.agenda.heaps])
        ranks = islice(chain(*(self._ranking.by_module[module] for module in modules)), limit)
        return [self.history.activation(self._pending[rank[-1]]) for rank in ranks]

    def is_in_focus(self, activation: Activation) -> bool:
        return activation.rule.module in (self.focus or (MAIN,))

    def _go_to_end(self) -> None:
        self._facts = dict(self.history.facts())
        self._pending = dict(self.history.pending)
        self._sorted_facts = self._ranking = None
        self.position = self.history.last

    def _toggle(self, elements: Iterable[Element], came: Matches, went: Matches) -> None:
        facts, pending = self._facts, self._pending
        for element in elements:
            if facts.pop(element.index, None) is None:
                facts[element.index] = element
        self._sorted_facts = None
        for age, match in (*came.items(), *went.items()):
            if not pending.pop(age, None):
                pending[age] = match
            if self._ranking:
                self._ranking.toggle(age, match)


class _Ranking:
    """The agenda kept sorted, so that a short move need not sort it again."""

    def __init__(self, history: History, strategy: str, pending: Matches) -> None:
        self.strategy = strategy
        self._history = history
        self._ranks = {age: self._rank(age, match) for age, match in pending.items()}
        self.by_module: dict[str, list[tuple[Any, ...]]] = defaultdict(list)
        for rank in sorted(self._ranks.values()):
            self.by_module[pending[rank[-1]][0].rule.module].append(rank)

    def toggle(self, age: int, match: Match) -> None:
        ranks = self.by_module[match[0].rule.module]
        if rank := self._ranks.pop(age, None):
            del ranks[bisect_left(ranks, rank)]
        else:
            insort(ranks, self._ranks.setdefault(age, self._rank(age, match)))

    def _rank(self, age: int, match: Match) -> tuple[Any, ...]:
        activation = self._history.activation(match)
        return -activation.salience, *self._history.runtime.agenda.key(activation, self.strategy, age), age
