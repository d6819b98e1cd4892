"""Our side of a comparison. At each of its firings it takes one from CLIPS, so neither is ever stored."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import cache, lru_cache
from math import inf
from operator import attrgetter
from time import process_time
from typing import Any, NamedTuple

from ...clips.engine import ClipsEngine
from ...clips.functions.watching import mute
from ...kernel.elements import Element
from ...kernel.events import Listener
from ...kernel.journal import Activation
from ...kernel.memory import WorkingMemory
from ...programs import Host, Stop
from ...python.engine import KnowledgeEngine, runtime_of
from ...python.spelling import counterpart
from .clips_side import ClipsSide, RawFiring, shown, text_of
from .equivalence import INITIAL_FACT, Equivalence
from .keyboard import Keyboard
from .process import ClipsFailure
from .records import Record, record_of
from .result import AGENDA_SHOWN, Agenda, Divergence, Firing
from .transcript import Transcript

FIRINGS_AFTER_DIVERGENCE = 250_000  # without a limit; a port that has gone wrong may never stop
_REMEMBERED = 8192  # facts


class Clock:
    """Processor time since it was first started, less what passes inside `with`."""

    def __init__(self) -> None:
        self._start: float | None = None
        self._paused = 0.0
        self.is_paused = False

    def start(self) -> None:
        if self._start is None:
            self._start = process_time()

    def __enter__(self) -> None:
        self._paused, self.is_paused = process_time(), True

    def __exit__(self, *_: object) -> None:
        self.is_paused = False
        if self._start is not None:
            self._start += process_time() - self._paused

    @property
    def seconds(self) -> float:
        return 0.0 if self._start is None else process_time() - self._start


class Given(NamedTuple):
    """The Facts that a caller gives both sides, and the commands by which CLIPS asserts them."""

    facts: Sequence[Any]
    assertions: Sequence[str]


class SameSetup(Host, Listener):
    """Sets our side up as the CLIPS side is: without the program's own watch, and with the given Facts.

    Its clock starts at the first reset or run.
    """

    def __init__(self, given: Given) -> None:
        self._given = given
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
        given, self._given = self._given, Given((), ())
        if isinstance(engine, ClipsEngine) and not engine.get_rules():
            for command in given.assertions:
                engine.evaluate(command)
        else:
            for fact in given.facts:
                KnowledgeEngine.declare(engine, fact.copy())
        return runtime_of(engine).run(steps)


class Lockstep(SameSetup):
    def __init__(
        self, clips: ClipsSide, is_port: bool, same_files: bool, given: Given, keyboard: Keyboard
    ) -> None:
        super().__init__(given)
        self.clips = clips
        self.equivalence = Equivalence(clips.templates, is_port)
        self.transcripts = Transcript(), Transcript()
        self.count = 0
        self.divergence: Divergence | None = None
        self.surplus = 0  # since the divergence, the hashes of our firings less those of CLIPS's
        self.stopped = False
        self.failure: ClipsFailure | None = None
        self.input, self.output = self._read, self._write
        clips.write = self.transcripts[1].write
        self._same_files = same_files
        self._keyboard, self._read_line = keyboard, keyboard.reader()
        self._last = clips.limit
        self._memory: WorkingMemory | None = None  # of the engine that is running
        self._rule_among = cache(lambda _rules, name: counterpart(name, clips.rules))
        self._text: Callable[[Element], str] = lru_cache(_REMEMBERED)(_text)
        self._our_record = lru_cache(_REMEMBERED)(self.record)
        self._their_record = lru_cache(_REMEMBERED)(clips.record)

    def progress(self) -> int | None:
        """None while it waits for CLIPS or for an answer."""
        return None if self.clock.is_paused else self.count

    def record(self, element: Element) -> Record:
        record = record_of(element, self._memory)
        return record if self._same_files else self.equivalence.shaped(record)

    def counts(self, record: Record) -> bool:
        relation = record.relation
        return relation != INITIAL_FACT and (self._same_files or relation in self.clips.templates)

    def _read(self) -> str | None:
        with self.clock:
            return self._read_line()

    def _write(self, text: str) -> None:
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
        self._memory = runtime_of(engine).memory if engine else None
        while not self.stopped and not self.clips.ending:
            self._step(None, engine and runtime_of(engine).agenda)
        if not self.divergence:
            self.clips.next_firing()  # at the limit, it has yet to send its facts

    def _step(self, ours: Activation | None, agenda: Any) -> None:
        theirs = self.clips.next_firing()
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
            self._last = number + FIRINGS_AFTER_DIVERGENCE if self.clips.limit == inf else self.clips.limit
        if not self.divergence:
            return
        for transcript in self.transcripts:
            transcript.next_firing()
        if not ours or not theirs:
            self.surplus += 1  # one side has ended, so nothing can even it out
        else:
            self.surplus += self._hash(*self._ours(ours)) - self._hash(*self._theirs(theirs))

    def _rule(self, activation: Activation) -> str:
        return self._rule_among(len(self.clips.rules), activation.rule.name)

    def _same(self, ours: Activation, theirs: RawFiring) -> bool:
        if self._rule(ours) != theirs[0]:
            return False
        if not self.equivalence.is_port:  # a port's facts are seldom written alike
            texts = [self._text(element) for element in ours.elements if element]
            if texts == list(map(text_of, theirs[1])):
                return True
        their_records, our_records = self._theirs(theirs)[1], self._ours(ours)[1]
        return our_records == their_records or (
            len(our_records) == len(their_records)
            and all(map(self.equivalence.same, our_records, their_records))
        )

    def _ours(self, activation: Activation) -> tuple[str, list[Record]]:
        self._memory = activation.agenda.memory
        records = []
        for element in filter(None, activation.elements):
            record = (
                Record(element.label, ()) if element.relation.has_instances else self._our_record(element)
            )
            # What an address leads to can change, so facts that hold one are read afresh.
            if not (element.relation.keyed or element.relation.has_instances) and "<" in self._text(element):
                record = self.record(element)
            if self.counts(record):
                records.append(record)
        return self._rule(activation), _by_relation(records)

    def _theirs(self, firing: RawFiring) -> tuple[str, list[Record]]:
        records = [(self.clips.record if "<" in fact else self._their_record)(fact) for fact in firing[1]]
        self.equivalence.mention(records)
        return firing[0], _by_relation([record for record in records if record.relation != INITIAL_FACT])

    def _hash(self, rule: str, records: list[Record]) -> int:
        return hash(repr((rule, *map(self.equivalence.key, records))))  # a tuple's own hash does not add well


def _by_relation(records: list[Record]) -> list[Record]:
    """A port may write its patterns in another order, but two facts of one relation cannot change places."""
    return sorted(records, key=attrgetter("relation"))


def _text(element: Element) -> str:
    return f"({element.label})" if element.relation.has_instances else str(element)


def _firing(activation: Activation) -> Firing:
    facts = [element for element in activation.elements if element and element.relation.name != INITIAL_FACT]
    return Firing(activation.rule.name, tuple(map(_text, facts)))
