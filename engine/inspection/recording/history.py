"""The record of a run, from which any of its steps can be read again."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Iterator, Mapping
from itertools import takewhile
from operator import attrgetter

from ...kernel.agenda import Order
from ...kernel.elements import Element
from ...kernel.journal import Activation, Journal
from ...model.errors import DefruleError
from ...python.engine import KnowledgeEngine, runtime_of
from .steps import Step
from .stretch import Delta, Stretch

PAGE_SIZE = 6000  # events: few enough to be read within one step's time
LIMIT = 2_000_000  # events: firings, asserts, retracts and activations
_STRETCHES_KEPT_READ = 4


class History:
    """Records all that `engine` does from now on. Position n is the state after step n.

    Past `limit` events the oldest steps are forgotten, and `first` rises.
    """

    def __init__(self, engine: KnowledgeEngine, limit: int = LIMIT) -> None:
        self.runtime = runtime = runtime_of(engine)
        if runtime.agenda.journal:
            raise DefruleError("this engine's history is already being recorded")
        self.limit = limit
        self.first = self.last = 0
        self.size = 0
        self.stretches: list[Stretch] = []
        self.order = runtime.agenda.order  # at the last position
        self._page = runtime.agenda.journal = Journal(self._turn_page, PAGE_SIZE)
        self._clock = runtime.memory.clock
        self._printed: list[str] = []
        self._final: tuple[dict[int, Element], list[Activation]] | None = None
        self._read: dict[int, list[Delta]] = {}  # by first position

    def close(self) -> None:
        """Stop recording. What has been recorded can still be read."""
        if self._final is None:
            self._final = dict(self.facts()), self.waiting()
            self.runtime.agenda.journal = None

    def update(self) -> None:
        """Make a step of whatever has changed since the last run. The end of a run does this by itself."""
        if self._final is None:
            self.runtime.agenda.peek()  # which mends any spoiled matches first
            self._turn_page()
            self.order = self.runtime.agenda.order  # a change of order alone is no step

    def facts(self) -> Mapping[int, Element]:
        """At the last position, by index."""
        self.update()
        return self._final[0] if self._final else self.runtime.memory.everything()

    def waiting(self) -> list[Activation]:
        """The activations at the last position."""
        self.update()
        return self._final[1] if self._final else self.runtime.agenda.listing()

    def note_output(self, text: str) -> None:
        if self._final is None:
            self._page.note(str(text), True)
            self._printed.append(text)

    def output(self, position: int) -> str:
        """What was printed from the first position up to this one."""
        texts = []
        for stretch in takewhile(lambda stretch: stretch.first < position, self.stretches):
            if stretch.last <= position or not stretch.output:
                texts.append(stretch.output)
            else:
                steps = self.deltas(stretch)[: position - stretch.first]
                texts += [text for delta in steps for text in delta.output]
        return "".join(texts)

    def step(self, number: int) -> Step:
        delta = self.delta(number)
        went = [activation for _, activation in sorted(delta.went.items()) if activation != delta.fired]
        came = tuple(delta.came.values())
        return Step(number, delta.fired, tuple(delta.changes), came, tuple(went), "".join(delta.output))

    def stretch(self, number: int) -> Stretch:
        """The stretch that holds a step."""
        if not self.first < number <= self.last:
            raise DefruleError(f"step {number:,} is not in the history")
        return self.stretches[bisect_left(self.stretches, number, key=attrgetter("last"))]

    def backwards(self, position: int) -> Iterator[Stretch]:
        """The stretches that start before a position, latest first."""
        return (stretch for stretch in reversed(self.stretches) if stretch.first < position)

    def delta(self, number: int) -> Delta:
        stretch = self.stretch(number)
        return self.deltas(stretch)[number - stretch.first - 1]

    def deltas(self, stretch: Stretch) -> list[Delta]:
        if stretch.first not in self._read:
            if len(self._read) >= _STRETCHES_KEPT_READ:
                del self._read[next(iter(self._read))]
            self._read[stretch.first] = stretch.deltas()
        return self._read[stretch.first]

    def order_at(self, position: int) -> Order:
        if position == self.last:
            return self.order
        stretch = self.stretch(position + 1)
        return stretch.order if position == stretch.first else self.delta(position).order

    def _turn_page(self) -> None:
        page, agenda = self._page, self.runtime.agenda
        if not page.leads and not page.firings:
            return
        self._page = agenda.journal = Journal(self._turn_page, PAGE_SIZE)
        stretch = Stretch(self.last, page, agenda, self._clock, self.order, "".join(self._printed))
        self.last, self.order, self._clock, self._printed = (
            stretch.last,
            agenda.order,
            self.runtime.memory.clock,
            [],
        )
        self.stretches.append(stretch)
        self.size += stretch.size
        while self.size > self.limit and len(self.stretches) > 1:
            forgotten = self.stretches.pop(0)
            self.first = forgotten.last
            self.size -= forgotten.size
            self._read.pop(forgotten.first, None)
