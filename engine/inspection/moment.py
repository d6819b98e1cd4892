"""The facts and the agenda at any position in a history."""

from __future__ import annotations

from collections.abc import Iterable
from operator import attrgetter

from defrule.activation import Activation
from defrule.elements import Element
from defrule.errors import DefruleError
from defrule.inspection.history import History
from defrule.inspection.stretch import Matches
from defrule.journal import Order
from defrule.model import MAIN


class Moment:
    """A cursor, which starts at the last position. Moving it never touches the engine.

    A step puts in what is out and takes out what is in, so it is undone just as it is done.
    """

    position: int
    _sorted_facts: list[Element] | None
    _sorted_ages: dict[Order, list[int]]

    def __init__(self, history: History) -> None:
        self.history = history
        self._go_to_end()

    def go(self, position: int) -> None:
        history = self.history
        if not history.first <= position <= history.last:
            raise DefruleError(f"the history runs from step {history.first:,} to step {history.last:,}")
        from_end = history.last - position + len(self._facts) // 4
        if self.position < history.first or from_end < abs(position - self.position):
            self._go_to_end()
        while self.position != position:
            forwards = position > self.position
            stretch = history.stretch(self.position + forwards)
            near, far = (stretch.first, stretch.last) if forwards else (stretch.last, stretch.first)
            if self.position == near and abs(far - near) <= abs(position - near):
                self._toggle(stretch.elements(), stretch.left, stretch.ended)
                self.position = far
            else:
                delta = history.deltas(stretch)[self.position + forwards - stretch.first - 1]
                self._toggle((element for _, element in delta.changes), delta.came, delta.went)
                self.position += 1 if forwards else -1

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

    def holds(self, element: Element) -> bool:
        return element in self._facts

    def facts(self, relation: str | None = None) -> list[Element]:
        """In index order."""
        if self._sorted_facts is None:
            self._sorted_facts = sorted(self._facts, key=attrgetter("index"))
        if relation is None:
            return self._sorted_facts
        return [element for element in self._sorted_facts if element.relation.name == relation]

    def agenda(self, limit: int | None = None) -> list[Activation]:
        """Every module's activations, in the order in which they would fire."""
        order = self.history.order_at(self.position)  # at the last position, it can still change
        if order not in self._sorted_ages:
            self._sorted_ages[order] = self._firing_order()
        return [self.history.activation(self._pending[age]) for age in self._sorted_ages[order][:limit]]

    def is_in_focus(self, activation: Activation) -> bool:
        return activation.rule.module in (self.focus or (MAIN,))

    def _firing_order(self) -> list[int]:
        history, pending = self.history, self._pending
        modules = list(dict.fromkeys([*reversed(self.focus), *history.runtime.agenda.heaps]))
        ages = sorted(pending, reverse=True)
        if self.strategy == "depth" and not history.has_own_activations:
            levels = {match[0]: match[0].level for match in pending.values()}
            places = {end: (modules.index(end.rule.module), -level.salience) for end, level in levels.items()}
            ages.sort(key=lambda age: places[pending[age][0]])
            return ages
        key = history.runtime.agenda.key

        def place(age: int) -> tuple[object, ...]:
            activation = history.activation(pending[age])
            module = modules.index(activation.rule.module)
            return (module, -activation.salience, key(activation, self.strategy, age))

        return sorted(ages, key=place)

    def _go_to_end(self) -> None:
        self._facts = dict.fromkeys(self.history.facts())
        self._pending = dict(self.history.pending)
        self._sorted_facts, self._sorted_ages = None, {}
        self.position = self.history.last

    def _toggle(self, elements: Iterable[Element], came: Matches, went: Matches) -> None:
        facts, pending = self._facts, self._pending
        for element in elements:
            if facts.pop(element, True):
                facts[element] = None
        for age, match in (*came.items(), *went.items()):
            if not pending.pop(age, None):
                pending[age] = match
        self._sorted_facts, self._sorted_ages = None, {}
