"""Logical support: a fact that a rule asserts under `logical` lasts while some such match does."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ..network import links
from ..network.nodes import Terminal
from .elements import Element

if TYPE_CHECKING:
    from .agenda import Match


class Support:
    """The logical part of one match, and the facts that rest on it."""

    def __init__(self, ledger: Ledger, match: Match) -> None:
        self.ledger = ledger
        self.terminal: Terminal = match[0]
        self.cells = match[1 : 1 + self.terminal.logical]
        self.elements: dict[Element, None] = {}
        self.holds = True
        self.refuses = False

    def died(self, directly: bool) -> None:
        """A rule that has lost its support can assert no more. CLIPS notices only a direct loss."""
        self.holds, self.refuses = False, directly
        holder = (*self.terminal.chain, self.terminal)[self.terminal.logical]  # other rules may share it
        self.withdraw(retracting=not holder.removed)

    def withdraw(self, retracting: bool) -> None:
        """A fact left with no support is retracted, or else becomes unconditional."""
        for element in reversed(self.elements):
            supports = self.ledger.supports[element]
            del supports[self]
            if not supports:
                del self.ledger.supports[element]
                if retracting:
                    self.ledger.unsupported.append(element)
        self.elements.clear()


class Ledger:
    def __init__(self) -> None:
        self.supports: dict[Element, dict[Support, None]] = {}  # facts that are not here are unconditional
        self.unsupported: list[Element] = []  # to be retracted, last first
        self.current: Support | None = None  # of the rule that is firing

    def support_of(self, match: Match) -> Support:
        terminal: Terminal = match[0]
        link = match[-1]
        for join in reversed(terminal.chain[terminal.logical :]):
            link = link and link[0]
            if join.is_gated:  # its passage stands between the two links
                link = link and link[0]
        link = link or links.adopt(*match[1 : 1 + terminal.logical])
        if len(link) < 2 or not isinstance(link[1], Support):
            link.insert(1, Support(self, match))  # to go after everything built on the match
        support: Support = link[1]
        return support

    def asserted(self, element: Element, is_new: bool) -> None:
        if self.current is None:
            self.forget(element)
        elif not self.current.refuses and (is_new or element in self.supports):
            self.supports.setdefault(element, {})[self.current] = None
            self.current.elements[element] = None

    def forget(self, element: Element) -> None:
        for support in self.supports.pop(element, ()):
            del support.elements[element]

    def clear(self) -> None:
        self.supports.clear()
        self.unsupported.clear()
        self.current = None
