"""One page of the journal: a run of steps that can be read without any other."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from ...kernel.agenda import Order
from ...kernel.elements import Element
from ...kernel.journal import Activation, Event, Journal
from ...network.agenda import Agenda

_CAME, _WENT, _FIRED, _ASSERTED, _RETRACTED, _NOTED = map(int, Event)


@dataclass(slots=True)
class Delta:
    """What one step did, or several together."""

    order: Order  # after it
    fired: Activation | None = None
    changes: list[tuple[bool, Element]] = field(default_factory=list)  # True for an assert
    # By age. One that has only changed its salience is in both; one that came and went is in neither.
    came: dict[int, Activation] = field(default_factory=dict)
    went: dict[int, Activation] = field(default_factory=dict)  # with the one that fired
    output: list[str] = field(default_factory=list)

    def take(self, event: int, subject: Any) -> None:
        if event == _CAME:
            if (gone := self.went.get(subject.age)) and gone.salience == subject.salience:
                del self.went[subject.age]
            else:
                self.came[subject.age] = subject
        elif event in (_WENT, _FIRED):
            if not self.came.pop(subject.age, None):
                self.went[subject.age] = subject
        elif event != _NOTED:
            self.changes.append((event == _ASSERTED, subject))
        elif type(subject) is Order:
            self.order = subject
        else:
            self.output.append(subject)


@dataclass(slots=True)
class Stretch:
    first: int  # the position before its first step
    page: Journal
    agenda: Agenda
    clock: int  # facts with later time tags were asserted here
    order: Order  # at its start
    output: str

    @property
    def last(self) -> int:
        """What comes before its first firing is a step by itself, if it changes anything."""
        return self.first + self.page.leads + self.page.firings

    @property
    def size(self) -> int:
        """Roughly in proportion to the memory that it holds on to."""
        return self.page.size + len(self.output) // 100 + 8

    def elements(self) -> list[Element]:
        return [subject for _, subject in self.page.events(self.agenda, False) if type(subject) is Element]

    def firings(self) -> list[tuple[int, Activation]]:
        """With their steps' numbers."""
        fired = (subject for event, subject in self.page.events(self.agenda, False) if event == _FIRED)
        return list(enumerate(fired, self.first + self.page.leads + 1))

    def outline(self) -> Iterator[tuple[int, Activation | None, list[tuple[bool, Element]]]]:
        """Each step's number, firing and changes to facts, which are cheaper to read than all of it."""
        for number, delta in enumerate(self.deltas(with_waiting=False), self.first + 1):
            yield number, delta.fired, delta.changes

    def deltas(self, with_waiting: bool = True) -> list[Delta]:
        deltas = [delta := Delta(self.order)]
        for event, subject in self.page.events(self.agenda, with_waiting):
            if event == _FIRED:
                if delta.fired or self.page.leads:
                    deltas.append(delta := Delta(delta.order))
                delta.fired = subject
            delta.take(event, subject)
        return deltas

    def whole(self) -> Delta:
        delta = Delta(self.order)
        for event, subject in self.page.events(self.agenda, True):
            delta.take(event, subject)
        return delta
