"""One page of the journal: a run of steps that can be read without any other."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from ...kernel.agenda import Match
from ...kernel.elements import Element
from ...kernel.journal import Order, Removed
from ...network.nodes import Fit

Matches = dict[int, Match]  # by age, which counts up as they are made


class Delta(NamedTuple):
    """What one step did, in the engine's own terms."""

    fired: Match | None
    changes: list[tuple[bool, Element]]  # True for an assert
    came: Matches
    went: Matches  # with the one that fired
    output: list[str]
    order: Order  # after the step


@dataclass(slots=True)
class Stretch:
    first: int  # the position before its first step
    changes: list[Any]  # these three are as in the Journal
    matches: list[Match]
    marks: list[int]
    leads: bool  # what comes before its first firing is a step by itself
    age: int  # of its first match
    clock: int  # facts with later time tags were asserted here
    order: Order  # at its start
    output: str
    left: Matches = field(default_factory=dict)  # made here, and still pending at its end
    ended: Matches = field(default_factory=dict)  # made earlier, and gone by its end

    @property
    def last(self) -> int:
        return self.first + self.leads + len(self.marks)

    @property
    def size(self) -> int:
        """Roughly in proportion to the memory that it holds on to."""
        return len(self.changes) + len(self.matches) + len(self.output) // 100 + 8

    def elements(self) -> list[Element]:
        return [entry for entry in self.changes if type(entry) is Element]

    def firings(self) -> list[tuple[int, Match]]:
        """With their steps' numbers."""
        fired = (entry for entry in self.changes if type(entry) is tuple)
        return list(enumerate(fired, self.first + self.leads + 1))

    def outline(self) -> Iterator[tuple[int, Match | None, list[tuple[bool, Element]]]]:
        """Each step's number, firing and changes to facts, which are cheaper to read than its Delta."""
        asserted: set[Element] = set()
        for number, (fired, entries) in enumerate(self._by_step(), self.first + 1):
            changes = []
            for entry in entries:
                if type(entry) is Element:
                    changes.append((entry.tag > self.clock and entry not in asserted, entry))
                    asserted.add(entry)
            yield number, fired, changes

    def deltas(self) -> list[Delta]:
        deltas, order = [], self.order
        ends: dict[int, int] = {}  # by id, the step in which a fact, a passage or a match ended
        for step, ((fired, entries), (_, _, changes)) in enumerate(
            zip(self._by_step(), self.outline(), strict=True)
        ):
            output = []
            for entry in entries:
                if type(entry) is str:
                    output.append(entry)
                elif type(entry) is Order:
                    order = entry
                elif type(entry) is not Element:
                    for thing in entry.matches if type(entry) is Removed else [entry]:
                        ends.setdefault(id(thing), step)
            ends.update((id(element), step) for added, element in changes if not added)
            deltas.append(Delta(fired, changes, {}, {}, output, order))

        def end_of(match: Match) -> int:
            """It is pending until it fires or is removed, or one of its cells ends."""
            parts = (match, *[cell.element if type(cell) is Fit else cell for cell in match[1:-1]])
            return min([ends.get(id(part), len(deltas) - 1) for part in parts])

        for age, match in self.ended.items():
            deltas[end_of(match)].went[age] = match
        bounds = [0, *self.marks[not self.leads :], len(self.matches)]
        for step, delta in enumerate(deltas):
            made = self.matches[bounds[step] : bounds[step + 1]]
            for age, match in enumerate(made, self.age + bounds[step]):
                if age in self.left:
                    delta.came[age] = match
                elif (end := end_of(match)) > step:
                    delta.came[age] = deltas[end].went[age] = match
        return deltas

    def _by_step(self) -> Iterator[tuple[Match | None, list[Any]]]:
        starts = [at for at, entry in enumerate(self.changes) if type(entry) is tuple]
        firings = [*[None] * self.leads, *(self.changes[at] for at in starts)]
        bounds = [0, *starts[not self.leads :], len(self.changes)]
        for step, fired in enumerate(firings):
            yield fired, self.changes[bounds[step] : bounds[step + 1]]
