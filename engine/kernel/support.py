"""Logical support: a fact that a rule asserts under `logical` lasts while some such match does.

A *link* is a record that ties one token, its `entry`, to one fact. It is in the token's list of links by
`entry_prev` and `entry_next`, and in the fact's by `newer` and `older`.
"""

from __future__ import annotations

import cython

from .elements import Element

if cython.compiled:
    from cython import cast
else:
    from typing import cast

    from .records import *


class Support:
    """What a firing gives to the facts that it asserts."""

    token: Record  # the logical part of its match, for as long as that holds
    refuses: bool  # it can assert no more


class Ledger:
    def __init__(self) -> None:
        self.firing: list[Support | None] = []  # the innermost is last; None for a rule that is not logical
        self.depth = 0  # how many those are
        self.unsupported: list[Element] = []  # to be retracted, last first

    def reset(self, pool: Pool) -> None:
        """The matcher has dropped every record."""
        self.pool = pool
        self.unsupported.clear()
        support: Support | None
        for support in self.firing:
            if support is not None:
                support.token = NO_RECORD

    def begin(self, token: Record) -> Support | None:
        support: Support | None = None
        if token:
            support = Support.__new__(Support)
            support.token, support.refuses = token, False
        push(cast(Borrowed, self.firing), cast(Borrowed, support))
        self.depth = len(self.firing)
        return support

    def end(self, support: Support | None) -> None:
        position: Index = len(self.firing) - 1
        while self.firing[position] is not support:  # it is the last, unless threads have taken turns
            position -= 1
        if position == len(self.firing) - 1:
            take_out(cast(Borrowed, self.firing), position)
        else:
            del self.firing[position]
        self.depth = len(self.firing)

    def _innermost(self) -> Support | None:
        return cast(Support, self.firing[len(self.firing) - 1]) if self.firing else None

    def refuses(self) -> bool:
        support = self._innermost()
        return support is not None and support.refuses

    def asserted(self, element: Element, is_new: bool) -> None:
        """A fact that is asserted without support needs none from then on."""
        support = self._innermost()
        if support is None:
            self.forget(element)
        elif support.token and (is_new or element.supports):
            self.link(support.token, element)

    def link(self, token: Record, element: Element) -> None:
        ours, theirs = token.supported, element.supports
        while ours and theirs:  # a link between the two would be in the shorter list too
            if ours.fact is cast(Borrowed, element) or theirs.entry is token:
                return
            ours, theirs = ours.entry_next, theirs.older
        link = new_token(self.pool)
        link.entry, link.fact = token, cast(Borrowed, element)
        link.entry_prev, link.entry_next = NO_RECORD, token.supported
        link.newer, link.older = NO_RECORD, element.supports
        if link.entry_next:
            link.entry_next.entry_prev = link
        if link.older:
            link.older.newer = link
        token.supported = element.supports = link

    def _unlink(self, link: Record) -> None:
        if link.entry_prev:
            link.entry_prev.entry_next = link.entry_next
        else:
            link.entry.supported = link.entry_next
        if link.entry_next:
            link.entry_next.entry_prev = link.entry_prev
        if link.newer:
            link.newer.older = link.older
        else:
            cast(Element, link.fact).supports = link.older
        if link.older:
            link.older.newer = link.newer
        free_token(self.pool, link)

    def forget(self, element: Element) -> None:
        while element.supports:
            self._unlink(element.supports)

    def withdraw(self, token: Record, retracting: bool) -> None:
        """A fact left with no support is retracted, or else becomes unconditional."""
        while token.supported:
            if retracting and not cast(Element, token.supported.fact).supports.older:  # its only link
                push(cast(Borrowed, self.unsupported), token.supported.fact)
            self._unlink(token.supported)

    def lose(self, token: Record, directly: bool) -> None:
        """A rule that has lost its support can assert no more. CLIPS notices only a direct loss."""
        for position in range(len(self.firing)):
            support = cast(Support, self.firing[position])
            if support is not None and support.token is token:
                support.token, support.refuses = NO_RECORD, directly
