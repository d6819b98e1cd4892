"""Our side of a comparison. At each of its firings it takes one from CLIPS, so neither is ever stored."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import lru_cache
from time import process_time
from typing import Any

from ...clips.engine import ClipsEngine
from ...clips.functions.watching import mute
from ...kernel.activation import Activation
from ...kernel.elements import Element
from ...kernel.events import Listener
from ...programs import Host, Stop
from ...python.engine import KnowledgeEngine, runtime_of
from .keyboard import Keyboard
from .likeness import INITIAL_FACT, Likeness
from .process import ClipsFailure
from .records import Record
from .result import AGENDA_SHOWN, Agenda, Divergence, Firing
from .trace import RawFiring, shown, text_of
from .transcript import Transcript

FIRINGS_AFTER_DIVERGENCE = 250_000  # without a limit; a port that has gone wrong may never stop
_REMEMBERED = 8192  # facts


class Clock:
    """Processor time since it was first started, less what passes inside `with`."""

    def __init__(self) -> None:
        self._start: float | None = None
        self._paused = 0.0

    def start(self) -> None:
        if self._start is None:
            self._start = process_time()

    def __enter__(self) -> None:
        self._paused = process_time()

    def __exit__(self, *_: object) -> None:
        if self._start is not None:
            self._start += process_time() - self._paused

    @property
    def seconds(self) -> float:
        return 0.0 if self._start is None else process_time() - self._start


class Equaliser(Host, Listener):
    """Sets our side up as the CLIPS side is: without the program's own watch, and with the given Facts.

    Its clock starts at the first reset or run.
    """

    def __init__(self, facts: Sequence[Any]) -> None:
        self.facts = facts
        self.clock = Clock()

    def created(self, engine: KnowledgeEngine) -> None:
        if isinstance(engine, ClipsEngine):
            mute(engine)
            runtime = runtime_of(engine)
            reset = runtime.reset
            vars(runtime)["reset"] = lambda _: reset(1)  # 6.4.2 cannot make (initial-fact) f-0
        runtime_of(engine).listen(self)

    def emptied(self) -> None:
        self.clock.start()

    def run(self, engine: KnowledgeEngine, steps: float) -> int:
        self.clock.start()
        facts, self.facts = self.facts, ()
        for fact in facts:
            KnowledgeEngine.declare(engine, fact.copy())
        return runtime_of(engine).run(steps)


class Lockstep(Equaliser):
    def __init__(
        self, likeness: Likeness, facts: Sequence[Any], keyboard: Keyboard, limit: int | None
    ) -> None:
        super().__init__(facts)
        self.clips = clips = likeness.clips
        self.likeness = likeness
        self.transcripts = Transcript(), Transcript()
        self.count = 0
        self.divergence: Divergence | None = None
        self.surplus = 0  # since the divergence, the hashes of our firings less those of CLIPS's
        self.stopped = False
        self.failure: ClipsFailure | None = None
        self.input = keyboard.reader()
        self.output = self._write
        clips.write = self.transcripts[1].write
        self._keyboard = keyboard
        self._limit = limit
        self._last = float("inf") if limit is None else limit
        self._text: Callable[[Element], str] = lru_cache(_REMEMBERED)(str)
        self._our_record = lru_cache(_REMEMBERED)(self.likeness.record)
        self._their_record = lru_cache(_REMEMBERED)(clips.record)

    def _write(self, text: str) -> None:
        with self.clock:
            self.transcripts[0].write(text)
            self._keyboard.note_output(text)

    def fired(self, activation: Activation, count: int) -> None:
        try:
            with self.clock:
                self._step(activation, activation.agenda)
        except ClipsFailure as failure:  # the program must not be able to catch it
            self.failure = failure
            raise Stop from None
        if self.stopped:
            raise Stop

    def finish(self, engine: KnowledgeEngine | None) -> None:
        """Our program has ended. Let CLIPS's end too."""
        while not self.stopped and not self.clips.ending:
            self._step(None, engine and runtime_of(engine).agenda)
        if not self.divergence:
            self.clips.next_firing()  # at the limit, it has yet to send its facts

    def _step(self, ours: Activation | None, agenda: Any) -> None:
        theirs = self.clips.next_firing()
        for transcript in self.transcripts:
            transcript.next_firing()
        if not ours and not theirs:
            return
        number = max(self.count + bool(ours), self.clips.fired)
        self.stopped = number > self._last
        if self.stopped and ours and theirs:
            return
        self.count += bool(ours)
        if not self.divergence and not (ours and theirs and self._same(ours, theirs)):
            waiting = agenda.listing(ours.rule.module if ours else None) if agenda else []
            top = Agenda(tuple(map(_firing, waiting[:AGENDA_SHOWN])), len(waiting))
            firings = _firing(ours) if ours else None, shown(theirs) if theirs else None
            self.divergence = Divergence(number, *firings, top, None)
            self._last = number + FIRINGS_AFTER_DIVERGENCE if self._limit is None else self._limit
        if not ours or not theirs:
            self.surplus += 1  # one side has ended, so nothing can even it out
        elif self.divergence:
            self.surplus += self._hash(*self._ours(ours)) - self._hash(*self._theirs(theirs))

    def _same(self, ours: Activation, theirs: RawFiring) -> bool:
        if ours.rule.name != theirs[0] and self.likeness.rule(ours.rule.name) != theirs[0]:
            return False
        texts = [self._text(element) for element in ours.elements if element]
        if texts == list(map(text_of, theirs[1])):
            return True
        their_records, our_records = self._theirs(theirs)[1], self._ours(ours)[1]
        return len(our_records) == len(their_records) and all(
            map(self.likeness.same, our_records, their_records)
        )

    def _ours(self, activation: Activation) -> tuple[str, list[Record]]:
        memory = activation.agenda._runtime.memory
        records = []
        for element in filter(None, activation.elements):
            read = self.likeness.record if "<" in self._text(element) else self._our_record
            records.append(read(element, memory))
        return self.likeness.rule(activation.rule.name), _by_relation(filter(self.likeness.counts, records))

    def _theirs(self, firing: RawFiring) -> tuple[str, list[Record]]:
        # What an address leads to can change, so facts that hold one are read afresh.
        records = [(self.clips.record if "<" in fact else self._their_record)(fact) for fact in firing[1]]
        self.likeness.mention(records)
        return firing[0], _by_relation(record for record in records if record.relation != INITIAL_FACT)

    def _hash(self, rule: str, records: list[Record]) -> int:
        return hash(repr((rule, *map(self.likeness.key, records))))  # a tuple's own hash does not add well


def _by_relation(records: Any) -> list[Record]:
    """A port may write its patterns in another order, but two facts of one relation cannot change places."""
    return sorted(records, key=lambda record: record.relation)


def _firing(activation: Activation) -> Firing:
    facts = [element for element in activation.elements if element and element.relation.name != INITIAL_FACT]
    return Firing(activation.rule.name, tuple(map(str, facts)))
