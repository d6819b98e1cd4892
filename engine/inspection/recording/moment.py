"""The facts and the agenda at any position in a history."""

from __future__ import annotations

from bisect import bisect_left, insort
from collections import defaultdict
from collections.abc import Iterable
from itertools import chain, islice
from typing import Any, NamedTuple

from ...kernel.elements import Element
from ...kernel.journal import Activation
from ...kernel.strategies import Strategy
from ...model.errors import DefruleError
from ...model.rules import MAIN
from .history import History
from .stretch import Delta

_SHORT_MOVE = 1000  # steps


class _State(NamedTuple):
    facts: dict[int, Element]  # by index
    pending: dict[int, Activation]  # by age


class Moment:
    """A cursor, which starts at the last position. Moving it never touches the engine.

    It copies the facts and the agenda only once they are read, since a long run may never be looked at.
    """

    _sorted_facts: list[Element] | None  # these two are made only when asked for
    _ranking: _Ranking | None

    def __init__(self, history: History) -> None:
        self.history = history
        history.update()
        self._state: _State | None = None
        self.position = history.last

    def go(self, position: int) -> None:
        history = self.history
        if not history.first <= position <= history.last:
            raise DefruleError(f"the history runs from step {history.first:,} to step {history.last:,}")
        from_end = history.last - position + (self.fact_count + self.agenda_size) // 20 if self._state else 0
        if not self._state or self.position < history.first or from_end < abs(position - self.position):
            self._state, self.position = None, position
        else:
            self._move(position)

    def _loaded(self) -> _State:
        if self._state is None:
            history = self.history
            state = _State(dict(history.facts()), {each.age: each for each in history.waiting()})
            position, self._sorted_facts, self._ranking = max(self.position, history.first), None, None
            self._state, self.position = state, history.last
            self._move(position)
        return self._state

    @property
    def _facts(self) -> dict[int, Element]:
        return self._loaded().facts

    @property
    def _pending(self) -> dict[int, Activation]:
        return self._loaded().pending

    def _move(self, position: int) -> None:
        try:
            self._step_to(position)
        except KeyboardInterrupt:  # half a step may have been made
            self._state, self.position = None, self.history.last
            raise

    def _step_to(self, position: int) -> None:
        history = self.history
        if abs(position - self.position) > _SHORT_MOVE:
            self._ranking = None
        while self.position != position:
            forwards = position > self.position
            way, stretch = 1 if forwards else -1, history.stretch(self.position + forwards)
            near, far = (stretch.first, stretch.last)[::way]
            if self.position == near and abs(far - near) <= abs(position - near):
                self._apply(stretch.whole(), forwards)
                self.position = far
            else:
                self._apply(history.delta(self.position + forwards), forwards)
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
        facts = self._facts
        if self._sorted_facts is None:
            self._sorted_facts = list(map(facts.__getitem__, sorted(facts)))
        if relation is None:
            return self._sorted_facts
        return [element for element in self._sorted_facts if element.relation.name == relation]

    def agenda(self, limit: int | None = None) -> list[Activation]:
        """Every module's activations, in the order in which they would fire."""
        pending = self._pending
        if self._ranking is None or self._ranking.strategy != self.strategy:
            self._ranking = _Ranking(self.strategy, pending.values())
        modules = dict.fromkeys([*reversed(self.focus), *self.history.runtime.agenda.modules])
        ranks = islice(chain(*(self._ranking.by_module[module] for module in modules)), limit)
        return [pending[rank[-1]] for rank in ranks]

    def is_in_focus(self, activation: Activation) -> bool:
        return activation.rule.module in (self.focus or (MAIN,))

    def _apply(self, delta: Delta, forwards: bool) -> None:
        facts, pending = self._loaded()
        for added, element in delta.changes if forwards else reversed(delta.changes):
            if added == forwards:
                facts[element.index] = element
            else:
                facts.pop(element.index, None)
        self._sorted_facts = None
        leaving, coming = (delta.went, delta.came) if forwards else (delta.came, delta.went)
        for age, activation in leaving.items():
            if pending.pop(age, None) and self._ranking:
                self._ranking.remove(activation)
        pending.update(coming)
        for activation in coming.values() if self._ranking else ():
            self._ranking.add(activation)  # type: ignore[union-attr]


class _Ranking:
    """The agenda kept sorted, so that a short move need not sort it again."""

    def __init__(self, strategy: str, activations: Iterable[Activation]) -> None:
        self.strategy = strategy
        self._key = Strategy(strategy, []).key
        self.by_module: dict[str, list[tuple[Any, ...]]] = defaultdict(list)
        for activation in activations:
            self.by_module[activation.rule.module].append(self._rank(activation))
        for ranks in self.by_module.values():
            ranks.sort()

    def add(self, activation: Activation) -> None:
        insort(self.by_module[activation.rule.module], self._rank(activation))

    def remove(self, activation: Activation) -> None:
        ranks = self.by_module[activation.rule.module]
        del ranks[bisect_left(ranks, self._rank(activation))]

    def _rank(self, activation: Activation) -> tuple[Any, ...]:
        return -activation.salience, *self._key(activation), activation.age
