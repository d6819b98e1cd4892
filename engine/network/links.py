"""Tells those who must know when a match dies: groups, logical support and activation listeners.

A *link* is a list: its parent's link or None, then what was built on the match, oldest first. It is emptied
when the match dies. Only matches with such an interested party downstream have one.
"""

from __future__ import annotations

from typing import Any

from defrule.elements import Element
from defrule.network.nodes import element_in

Link = list[Any]
GATE, LINK = 0, 1  # of one entry's dependents, links go first


class InnerMatch:
    """A match of a group's conditions, and the gates that it blocks."""

    __slots__ = ("gates", "present")

    def __init__(self) -> None:
        self.present = True
        self.gates: list[list[Any]] = []

    def died(self, directly: bool) -> None:
        self.present = False
        while self.gates:
            gate = self.gates.pop()
            gate[1].release.call(gate)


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
            element.dependents.append((None, 0, LINK, link))
    return link


def withdraw(element: Element) -> None:
    """Revisit what depended on a fact that has gone, taking its entries in reverse order of creation."""
    dependents, element.dependents = element.dependents or [], None

    def rank(dependent: Any) -> tuple[Any, ...]:
        end, serial, kind, _ = dependent if type(dependent) is tuple else (dependent[1].end, 0, GATE, None)
        return (max(end.born, element.tag), end.step.rank, serial, kind) if end else (float("inf"),)

    if len(dependents) > 1:
        dependents.sort(key=rank)
    for dependent in reversed(dependents):
        if type(dependent) is list:
            dependent[1].release.call(dependent)
        elif dependent[2] == LINK:
            sever(dependent[3], directly=True)
        else:
            dependent[3][1].release.call(dependent[3])
