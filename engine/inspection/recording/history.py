"""The record of a run, from which any of its steps can be read again."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Iterable, Iterator, Mapping
from itertools import takewhile
from operator import attrgetter

from ...kernel.activation import Activation
from ...kernel.agenda import Match
from ...kernel.elements import Element
from ...kernel.journal import Journal, Order, Removed
from ...model.errors import DefruleError
from ...python.engine import KnowledgeEngine, runtime_of
from .pending import Pending
from .steps import Step
from .stretch import Delta, Stretch

LIMIT = 2_000_000  # events: firings, asserts, retracts and activations
_STRETCHES_KEPT_READ = 4


class History:
    """Records all that `engine` does from now on. Position n is the state after step n.

    Past `limit` events the oldest steps are forgotten, and `first` rises.
    """

    def __init__(self, engine: KnowledgeEngine, limit: int = LIMIT) -> None:
        self.runtime = runtime = runtime_of(engine)
        if runtime.network.journal:
            raise DefruleError("this engine's history is already being recorded")
        runtime.memory.settle()
        runtime.network.regenerate()
        self.limit = limit
        self.first = self.last = 0
        self.size = 0
        self.stretches: list[Stretch] = []
        self.pending = Pending()  # at the last position
        self.order = self._present_order()
        self._journal = runtime.network.journal = Journal(self._turn_page, self._renew)
        runtime.reconsider()
        self._clock = runtime.memory.clock
        self._printed: list[str] = []
        self._final_facts: dict[int, Element] | None = None
        self._read: dict[int, list[Delta]] = {}  # by first position
        self._originals: list[Match] = []  # of renewed matches, held so that nothing else gets their ids
        matches = runtime.agenda.oldest_first()
        self._age = len(matches)
        self.pending.add(dict(enumerate(matches)))
        self._note_activations(matches if runtime.network.watched else ())

    def close(self) -> None:
        """Stop recording. What has been recorded can still be read."""
        if self._final_facts is None:
            self._final_facts = dict(self.facts())
            self.runtime.network.journal = None
            self.runtime.network.regenerate()
            self.runtime.reconsider()

    def update(self) -> None:
        """Make a step of whatever has changed since the last run. The end of a run does this by itself."""
        if self._final_facts is None:
            self.runtime.memory.settle()
            self._turn_page()
            self.order = self._present_order()  # a change of order alone is no step

    def facts(self) -> Mapping[int, Element]:
        """At the last position, by index."""
        self.update()
        return self.runtime.memory.elements if self._final_facts is None else self._final_facts

    def note_output(self, text: str) -> None:
        if self._final_facts is None:
            self._journal.changes.append(str(text))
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
        came = [self.activation(match) for match in delta.came.values()]
        went = [self.activation(match) for _, match in sorted(delta.went.items()) if match is not delta.fired]
        requeued = set(map(_identity, came)) & set(map(_identity, went)) if came and went else set()
        return Step(
            number,
            self.activation(delta.fired) if delta.fired else None,
            tuple(delta.changes),
            tuple(each for each in came if _identity(each) not in requeued),
            tuple(each for each in went if _identity(each) not in requeued),
            "".join(delta.output),
        )

    def activation(self, match: Match) -> Activation:
        return self._journal.activations.get(id(match)) or Activation(match, self.runtime.agenda)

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

    def _present_order(self) -> Order:
        return Order(self.runtime.agenda.strategy, tuple(self.runtime.agenda.focus_stack))

    def _turn_page(self) -> None:
        """This runs for every few thousand events, so it touches each as lightly as it can."""
        journal = self._journal
        changes, matches, marks = journal.changes[:], journal.matches[:], journal.marks[:]
        slight = (Order, Removed) if marks else (Order,)  # these go with the firing that follows
        lead = takewhile(lambda entry: type(entry) is not tuple, changes)
        leads = bool(marks[0] if marks else matches) or any(type(entry) not in slight for entry in lead)
        if not leads and not marks:
            return
        for entries in (journal.changes, journal.matches, journal.marks):
            entries.clear()
        output, self._printed = "".join(self._printed), []
        stretch = Stretch(
            self.last, changes, matches, marks, leads, self._age, self._clock, self.order, output
        )
        self.pending.follow(stretch)
        self.order = self._present_order()
        self.last, self._age, self._clock = stretch.last, self._age + len(matches), self.runtime.memory.clock
        self.stretches.append(stretch)
        self.size += stretch.size
        while self.size > self.limit and len(self.stretches) > 1:
            self._forget(self.stretches.pop(0))

    def _renew(self, copies: dict[int, Match]) -> None:
        matches = self._journal.matches
        matches[:] = [copies.get(id(match), match) for match in matches]
        self._originals = [match for match in self.pending.values() if id(match) in copies]
        self._journal.activations.update((id(m), copies[id(m)][-1][-1]) for m in self._originals)
        self.pending.add({age: copies[id(m)] for age, m in self.pending.items() if id(m) in copies})
        self._note_activations(copies.values())

    def _note_activations(self, watched: Iterable[Match]) -> None:
        self._journal.activations.update((id(match), match[-1][-1]) for match in watched)

    def _forget(self, stretch: Stretch) -> None:
        self.first = stretch.last
        self.size -= stretch.size
        self._read.pop(stretch.first, None)
        if activations := self._journal.activations:
            passing = (
                match for age, match in enumerate(stretch.matches, stretch.age) if age not in stretch.left
            )
            for match in (*passing, *stretch.ended.values()):
                activations.pop(id(match), None)


def _identity(activation: Activation) -> tuple[int, ...]:
    """The same for a match and for the copy that is queued when saliences are evaluated again."""
    return activation.salience, *map(id, activation.match)
