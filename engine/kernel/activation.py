"""An activation as users, listeners and strategies see it. Inside, it is a bare tuple: see `Terminal`."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from ..model.rules import RuleDef
from ..network.nodes import Terminal, element_in
from .elements import Element

if TYPE_CHECKING:
    from .agenda import Agenda, Match


class Activation:
    """Two are equal if they stand for the same match. It can still be read after its facts have gone."""

    __slots__ = ("agenda", "lot", "match", "pending", "salience")

    def __init__(self, match: Match, agenda: Agenda) -> None:
        self.match = match
        self.salience: int = match[0].level.salience
        self.pending = True  # kept up only while activations are listened to
        self.lot = 0.0  # its place under the random strategy
        self.agenda = agenda

    @property
    def terminal(self) -> Terminal:
        terminal: Terminal = self.match[0]
        return terminal

    @property
    def rule(self) -> RuleDef:
        return self.terminal.rule

    @property
    def elements(self) -> list[Element | None]:
        """One per position, in pattern order: None for a `not`, an `exists` or a leading test."""
        return list(map(element_in, self.match[1:-1]))

    @property
    def facts(self) -> list[Any]:
        return [self.agenda.fact(element) for element in self.elements if element]

    @property
    def context(self) -> dict[str, Any]:
        """The value of each variable."""
        return dict(zip(self.terminal.scope, self.terminal.bindings.call(self.match), strict=True))

    def died(self, directly: bool = True) -> None:
        if self.pending:
            self.pending = False
            for hear in self.agenda.events.deactivated:
                hear(self)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Activation) and other.match is self.match

    def __hash__(self) -> int:
        return id(self.match)

    def __str__(self) -> str:
        return f"{self.rule.name}: " + ",".join(f"f-{e.index}" if e else "*" for e in self.elements)

    def __repr__(self) -> str:
        return f"<Activation {self}>"
