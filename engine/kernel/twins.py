"""The table in which working memory finds a fact's duplicate."""

from __future__ import annotations

import cython

from .elements import Element
from .guard import Guard

if cython.compiled:
    from cython import cast
else:
    from typing import cast

    from .records import *


class Twins:
    """Open addressing, with a place for each distinct hash. Facts that share one are linked, newest first.

    Most facts are new, and the marks alone show that. They are bytes, so they stay in the processor's cache.
    """

    def __init__(self, guard: Guard, size: Index = 8) -> None:
        self.guard = guard
        self.marks, self.heads = new_marks(size), new_borrowings(size)
        self.mask: Hash = size - 1
        self.used = self.filled = 0  # places that are not vacant, and those that hold a fact

    def __dealloc__(self) -> None:
        release(self.marks)
        release(self.heads)

    def _place_for(self, hashed: Hash) -> Hash:
        """The place of this hash, or else the first free one on the way."""
        spread: Hash = scramble(hashed)
        place: Hash = spread & self.mask
        free: Index = -1
        while self.marks[place] != VACANT:
            if self.marks[place] == _mark(spread) and cast(Element, self.heads[place]).hash == hashed:
                return place
            if self.marks[place] == VACATED and free < 0:
                free = place
            place = (place + 1) & self.mask
        return place if free < 0 else free

    def find(self, element: Element) -> Borrowed:
        """The newest fact that is the same as this one."""
        return self._find_at(self._place_for(element.hash), element)

    def _find_at(self, place: Hash, element: Element) -> Borrowed:
        twin = self.heads[place] if self.marks[place] > VACATED else NOTHING
        while twin and not (
            cast(Element, twin).relation is element.relation and self._same(cast(Element, twin), element)
        ):
            twin = cast(Element, twin).twin_after
        return twin

    def _same(self, a: Element, b: Element) -> bool:
        try:
            return a.relation.same(a, b)
        except BaseException as error:  # from a user's `__eq__`, or from a signal handler meanwhile
            if not self.guard.busy:
                raise
            self.guard.defer(error)
        try:
            return a.relation.same(a, b)
        except Exception:
            return False

    def add(self, element: Element, allows_twins: bool) -> Borrowed:
        """Returns the twin that keeps it out, if any."""
        if 2 * self.used > self.mask:
            self._rebuild()
        place = self._place_for(element.hash)
        twin = NOTHING if allows_twins else self._find_at(place, element)
        if not twin:
            element.twin_before, element.twin_after = NOTHING, self._put(element, place)
            if element.twin_after:
                cast(Element, element.twin_after).twin_before = cast(Borrowed, element)
        return twin

    def _put(self, element: Element, place: Hash) -> Borrowed:
        """Returns the fact whose place it has taken."""
        element.twin_place = place
        displaced = self.heads[place] if self.marks[place] > VACATED else NOTHING
        self.used += self.marks[place] == VACANT
        self.filled += self.marks[place] <= VACATED
        self.marks[place], self.heads[place] = _mark(scramble(element.hash)), cast(Borrowed, element)
        return displaced

    def remove(self, element: Element) -> None:
        before, after, place = element.twin_before, element.twin_after, element.twin_place
        element.twin_before = element.twin_after = NOTHING
        if after:
            cast(Element, after).twin_before, cast(Element, after).twin_place = before, place
        if before:
            cast(Element, before).twin_after = after
            return
        self.heads[place] = after
        if not after:
            ends_a_run: bool = self.marks[(place + 1) & self.mask] == VACANT
            self.marks[place] = VACANT if ends_a_run else VACATED
            self.used -= ends_a_run
            self.filled -= 1

    def _rebuild(self) -> None:
        size: Index = self.mask + 1
        while size < (8 if size < 100_000 else 3) * self.filled:
            size *= 2
        larger: Twins = Twins(self.guard, size)
        for place in range(self.mask + 1):
            prefetch(self.heads[(place + 32) & self.mask], 3)
            if self.marks[place] > VACATED:
                head = self.heads[place]
                larger._put(cast(Element, head), larger._place_for(cast(Element, head).hash))
        self.marks, larger.marks = larger.marks, self.marks
        self.heads, larger.heads = larger.heads, self.heads
        self.mask, self.used = larger.mask, larger.used


def _mark(spread: Hash) -> Hash:
    return spread >> 25 | 128
