"""Where a fact came from: the firings and facts that led to it, down to those that were given."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from heapq import heappop, heappush
from itertools import chain
from operator import attrgetter
from typing import NamedTuple

from ...kernel.elements import Element
from ...kernel.journal import Activation
from ...model.errors import DefruleError
from ..recording.moment import Moment
from ..recording.stretch import Stretch

_Event = tuple[int, Activation | None]  # a step's number, and its firing


@dataclass(frozen=True)
class Origin:
    element: Element
    step: int | None  # that asserted it; None if it is older than the history
    activation: Activation | None  # None if no rule did
    replaces: Element | None  # its earlier version, if it is the result of CLIPS's `modify`
    retracted: int | None  # the step in which it went, if it has by now

    @property
    def grounds(self) -> list[Element]:
        matched = [*self.activation.elements, *self.activation.accumulated] if self.activation else []
        return list(dict.fromkeys(filter(None, [*matched, self.replaces])))


def why(moment: Moment, index: int) -> Iterator[Origin]:
    """Fact `index` and each of its ancestors, once, newest first. Each is found when asked for."""
    tracer = _Tracer(moment)
    start = tracer.latest(index)
    heap, seen = [(-start.tag, start.index, start)], {start}
    while heap:
        yield (origin := tracer.origin(heappop(heap)[-1]))
        for ground in set(origin.grounds) - seen:
            seen.add(ground)
            heappush(heap, (-ground.tag, ground.index, ground))


class Change(NamedTuple):
    step: int
    fired: Activation | None
    added: bool  # or else retracted
    element: Element


def latest_changes(moment: Moment, is_wanted: Callable[[Element], bool]) -> Iterator[Change]:
    """Of the wanted facts, from this moment backwards."""
    for stretch in moment.history.backwards(moment.position):
        if any(map(is_wanted, stretch.elements())):  # far quicker than reading its steps
            for step, fired, changes in reversed(list(stretch.outline())):
                for added, element in reversed(changes if step <= moment.position else ()):
                    if is_wanted(element):
                        yield Change(step, fired, added, element)


def index_of(moment: Moment, name: str) -> int:
    """That of the latest instance called `name`, with its brackets."""
    past = latest_changes(moment, attrgetter("relation.has_instances"))
    for element in chain(reversed(moment.facts()), (change.element for change in past)):
        if element.relation.has_instances and element.label == name:
            return element.index
    raise DefruleError(f"there has been no instance {name} up to this step")


class _Tracer:
    """Reads only the stretches in which the facts that it is asked about came or went."""

    def __init__(self, moment: Moment) -> None:
        self._moment, self._history = moment, moment.history
        self._stretches = list(self._history.backwards(moment.position))[::-1]
        self._unsearched = reversed(self._stretches)
        self._ended_in: dict[Element, Stretch] = {}  # for facts that outlived their own stretch
        self._is_read: set[int] = set()  # stretches, by their first positions
        self._births: dict[Element, tuple[_Event, Element | None]] = {}
        self._deaths: dict[Element, int] = {}

    def latest(self, index: int) -> Element:
        moment = self._moment
        if live := moment.fact(index):
            return live
        for change in latest_changes(moment, lambda element: element.index == index):
            return change.element
        since = f", or none since step {self._history.first:,}" if self._history.first else ""
        raise DefruleError(f"there has been no fact f-{index} up to this step{since}")

    def origin(self, element: Element) -> Origin:
        if place := bisect_left(self._stretches, element.tag, key=attrgetter("clock")):
            self._read(self._stretches[place - 1])
        if self._moment.fact(element.index) is not element and element not in self._deaths:
            self._read_end(element)
        (step, fired), replaces = self._births.get(element, ((None, None), None))
        return Origin(element, step, fired, replaces, self._deaths.get(element))

    def _read_end(self, element: Element) -> None:
        while element not in self._ended_in and (stretch := next(self._unsearched, None)):
            self._ended_in |= {each: stretch for each in stretch.elements() if each.tag <= stretch.clock}
        if element in self._ended_in:
            self._read(self._ended_in[element])

    def _read(self, stretch: Stretch) -> None:
        if stretch.first in self._is_read:
            return
        self._is_read.add(stretch.first)
        for step, fired, changes in stretch.outline():
            previous = None
            for added, element in changes if step <= self._moment.position else ():
                if added:
                    modified = previous is not None and previous.index == element.index
                    self._births[element] = ((step, fired), previous if modified else None)
                else:
                    self._deaths[element] = step
                previous = None if added else element
