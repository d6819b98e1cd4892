"""Tells those who must know when a match dies: groups, logical support and activation listeners.

A *link* is a list: its parent's link or None, then what was built on the match, oldest first. It is emptied
when the match dies. Only matches with such an interested party downstream have one.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import Any

from ..kernel.elements import Element
from .nodes import End, Join, are_live, element_in

Link = list[Any]
FIRST, LAST = ((1,),), ()  # ranks above and below any entry's


class InnerMatch:
    """A match of a group's conditions, and the gates that it blocks."""

    __slots__ = ("gates", "present")

    def __init__(self) -> None:
        self.present = True
        self.gates: list[list[Any]] = []

    def died(self, directly: bool) -> None:
        self.present = False
        while self.gates:
            release(self.gates.pop())


def sever(link: Link, directly: bool = False) -> None:
    """Newest child first, and descendants before their parent. A child may gain siblings meanwhile.

    A match dies `directly` when its own last fact goes, rather than with the match that it extends.
    """
    while len(link) > 1:
        child = link.pop()
        if type(child) is not list:
            child.died(directly)
        elif child:
            sever(child)
    link.clear()


def adopt(*cells: Any) -> Link:
    """A link for a match that has none. It hangs on each cell, so it dies in time, if not quite in turn."""
    link: Link = [None]
    for cell in cells:
        element = element_in(cell)
        if element is None:
            cell.append(link)
        else:
            element.dependents = element.dependents or []
            element.dependents.append((FIRST, sever_directly, link))
    return link


def equip(joins: Iterable[Join]) -> None:
    """Give links to the matches that were stored before any was wanted."""
    for join in (join for join in joins if join.parent):
        for bucket in join.memory.values():
            for position, item in enumerate(bucket):
                link, *cells = item[2] if join.is_gated else item
                if link is not None or not are_live(cells):
                    continue
                link = adopt(*cells)
                if not join.is_gated:
                    bucket[position] = (link, *cells)
                    continue
                item[2] = (link, *cells)
                if passage := item[0]:
                    passage[0] = link
                    link.append(passage)


def sever_directly(link: Link) -> None:
    sever(link, directly=True)


def release(gate: list[Any]) -> None:
    if gate:
        gate[1].release.call(gate)


def rank(end: End, action: Callable[..., None]) -> tuple[tuple[int, ...], int, bool]:
    """A fact's entries go in reverse order of creation; of each, its links first and then its gates."""
    return (end.step.rank, 0, action is not release)


def _rank_of(dependent: Any) -> Any:
    return dependent[1].rank if type(dependent) is list else dependent[0]


def withdraw(element: Element) -> None:
    """Revisit a departed fact's dependents: each is a gate that it blocked, or `(rank, action, item)`."""
    dependents, element.dependents = [*filter(None, element.dependents or ())], None
    if len(dependents) > 1:
        dependents.sort(key=_rank_of)
    for dependent in reversed(dependents):
        if type(dependent) is tuple:
            dependent[1](dependent[2])
        elif dependent:
            dependent[1].release.call(dependent)
