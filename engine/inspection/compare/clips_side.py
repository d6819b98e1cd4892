"""Real CLIPS's side of a comparison: its watch lines read back as firings, facts and printed text.

CLIPS writes a line in small pieces, and the child ends each with NUL. So a line of the trace cannot be
mistaken for what the program prints, nor the inside of a string for a fact's own brackets.
"""

from __future__ import annotations

import pickle
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from math import inf
from pathlib import Path
from time import monotonic

from ...model.values import String, from_token
from .batch import Batch
from .keyboard import Keyboard
from .process import Child, ClipsFailure
from .records import AN_INSTANCE, Address, Fields, Record, Slots, Template
from .result import AGENDA_SHOWN, Agenda, Firing

_STRING = r'(?<=\0)"\0[^\0]*\0"\0'
_FACT = rf'\(\0 (?>(?: [^"\n]+ | {_STRING} | (?!(?<=\0)\n\0)["\n] )*)'
_LINE = re.compile(
    rf"""
      (==>|<==)\ \0 f-(\d+)\ *\0 ({_FACT}) (?<=\)\0) \n\0
    | FIRE\ +\d+\ \0 ([^\0]+)\0 :\ \0 ([^\n]*) \n\0
    # The end of a message can cut a line off.
    | ((?: (?: ==>|<== )\ \0 (?: f-\d+\ *\0 (?: {_FACT} (?:\n\0)? )? )? | FIRE\ +\d+\ \0 [^\n]* ) \Z)
    """,
    re.VERBOSE,
)
_PIECE = re.compile(
    r'"\0[^\0]*\0"(?=\0)|\[\0[^\0]*\0\](?=\0)|<(?:Fact|(?:Stale )?Instance)-\0[^\0]+\0>|[^\0]+'
)
_SLOT = re.compile(rf' \0\(\0([^\0]+)\0((?>(?:[^")]+|{_STRING}|(?!(?<=\0)\)\0)[")])*))\)\0')
_ADDRESS = re.compile(r"<Fact-(\d+)>")
_INSTANCE = re.compile(r"<(Stale |Dummy )?Instance.*>")
_MATCHED = re.compile(r"(\[.*?\])(?=,|$)|f-(\d+)")
_SKIPPED = "\0 ...\0"  # in a modified fact, the slots that did not change

Find = Callable[[int], Record | None]  # by index
RawFiring = tuple[str, list[str]]  # a rule's name, and its facts in pieces


def text_of(pieces: str) -> str:
    return pieces.replace("\0", "")


def shown(firing: RawFiring) -> Firing:
    return Firing(firing[0], tuple(map(text_of, firing[1])))


def stall_message(side: str, timeout: float, fired: int) -> str:
    since = f" since firing {fired:,}" if fired else ""
    return (
        f"{side} has fired no rule for {timeout:g} s{since}; if it is only slow, give it a longer --timeout"
    )


@dataclass
class Ending:
    facts: list[Record] = field(default_factory=list)
    agenda: Agenda = field(default_factory=Agenda)
    complaints: list[str] = field(default_factory=list)  # errors after which CLIPS carried on


class ClipsSide:
    def __init__(
        self, batch: Batch, files: Path | None, keyboard: Keyboard, timeout: float, limit: float = inf
    ) -> None:
        self.batch = batch
        self.limit = limit
        self.rules: set[str] = set()
        self.templates: dict[str, Template] = {}
        self.fired = 0
        self.ending: Ending | None = None
        self.write: Callable[[str], object] = len
        self._read_line = keyboard.reader()
        self._patience = timeout
        self._facts: dict[int, str] = {}
        self._events: Iterator[RawFiring] = iter(())
        self._cut_off = ""
        steps = [(step.kind, step.text) for step in batch.steps]
        job = {"traced": True, "steps": steps, "limit": limit, "agenda_size": AGENDA_SHOWN}
        self._child = Child(job, files)

    def close(self) -> None:
        self._child.close()

    def next_firing(self) -> RawFiring | None:
        """Its action has yet to be read, so the facts are as they were when it was chosen."""
        waited = 0.0
        while not (firing := next(self._events, None)) and not self.ending:
            start = monotonic()
            try:
                message = self._child.receive(self._patience - waited)
                waited += monotonic() - start
                if waited > self._patience:
                    raise TimeoutError
            except TimeoutError:
                raise ClipsFailure(stall_message("CLIPS", self._patience, self.fired)) from None
            getattr(self, f"_on_{message[0]}")(*message[1:])
        self.fired += bool(firing)
        return firing

    def _on_trace(self, pieces: bytes) -> None:
        text, self._cut_off = self._cut_off + pieces.decode(errors="replace"), ""
        self._events = self._read(text)

    def _read(self, text: str) -> Iterator[RawFiring]:
        facts, end = self._facts, 0
        for line in _LINE.finditer(text):
            if line.start() > end:
                self.write(text_of(text[end : line.start()]))
            end = line.end()
            arrow, index, fact, rule, matched, cut_off = line.groups()
            if rule:
                yield rule, self._matched(matched)
            elif cut_off:
                self._cut_off = cut_off
            elif arrow == "==>":
                facts[int(index)] = _merged(facts[int(index)], fact) if _is_partial(fact) else fact
            elif not _is_partial(fact):
                facts.pop(int(index), None)
        self.write(text_of(text[end:]))

    def _matched(self, indexes: str) -> list[str]:
        """An instance is known by its name alone."""
        found = _MATCHED.findall(text_of(indexes))
        return [f"(\0{name}\0)\0" if name else self._facts[int(index)] for name, index in found]

    def _on_names(self, rules: list[str], templates: list[tuple[str, Template]]) -> None:
        self.rules |= {name.rpartition("::")[2] for name in rules}
        for name, slots in templates:
            self.templates[name] = slots and {
                slot: default and _sent(default, self._find) for slot, default in slots.items()
            }

    def _on_input(self) -> None:
        line = self._read_line()
        self._child.answer(b"" if line is None else f"{line}\n".encode(errors="replace"))

    def _on_failed(self, step: int | None, message: str) -> None:
        form = None if step is None else self.batch.steps[step].form
        # After "ERROR:", CLIPS repeats the construct as far as it got.
        reason = " ".join(message.partition("\nERROR:")[0].split())
        what = "stopped with an error" if step is None else "refuses this" if form else "refuses its input"
        when = f" in firing {self.fired:,}" * bool(self.fired and step is None)
        raise ClipsFailure(f"CLIPS 6.4.2 {what}{when}: {reason}", form.position if form else None)

    def _on_end(self, facts: bytes, agenda: tuple[list[str], int], complaints: list[str]) -> None:
        self.write(text_of(self._cut_off))
        waiting = []
        for line in agenda[0]:
            rule, _, indexes = line.split(maxsplit=1)[1].rpartition(": ")
            waiting.append(shown((rule, self._matched(indexes))))
        records = [
            Record(relation, _sent_slots(slots, self._find)) for relation, slots in pickle.loads(facts)
        ]
        self.ending = Ending(records, Agenda(tuple(waiting), agenda[1]), complaints)

    def record(self, fact: str) -> Record:
        return _record(fact, self._find)

    def _find(self, index: int) -> Record | None:
        return _record(self._facts[index], lambda _: None) if index in self._facts else None


def _sent_slots(slots: Slots, find: Find) -> Slots:
    for _, fields in slots:
        for each in fields:
            if type(each) is bytes:
                return tuple([(slot, _sent(fields, find)) for slot, fields in slots])
    return slots


def _sent(fields: Fields, find: Find) -> Fields:
    """The fields that the child sends, as our values."""
    return tuple(
        [_value(each.decode(errors="replace"), find) if type(each) is bytes else each for each in fields]
    )


def _record(fact: str, find: Find) -> Record:
    _, relation, rest = fact.split("\0", 2)
    if rest.startswith(" \0(\0"):
        return Record(relation, tuple([(slot, _fields(text, find)) for slot, text in _SLOT.findall(rest)]))
    fields = _fields(rest[:-2], find)
    return Record(relation, ((None, fields),) if fields else ())


def _fields(pieces: str, find: Find) -> Fields:
    if "<" in pieces:
        return tuple([_value(text_of(piece), find) for piece in _PIECE.findall(pieces) if piece != " "])
    return _constants(pieces)


@lru_cache(8192)
def _constants(pieces: str) -> Fields:
    return tuple([_constant(text_of(piece)) for piece in _PIECE.findall(pieces) if piece != " "])


def _value(token: str, find: Find) -> object:
    if _INSTANCE.fullmatch(token):
        return AN_INSTANCE
    address = _ADDRESS.fullmatch(token)
    return Address(int(address[1]), find(int(address[1]))) if address else _constant(token)


def _constant(token: str) -> object:
    """CLIPS writes a string without escapes."""
    return String(token[1:-1]) if token.startswith('"') else from_token(token)


def _is_partial(fact: str) -> bool:
    return _SKIPPED in fact and ('"' not in fact or " ..." in _PIECE.findall(fact))


def _merged(old: str, modified: str) -> str:
    changed = {slot[1]: slot[0] for slot in _SLOT.finditer(modified)}
    return _SLOT.sub(lambda slot: changed.get(slot[1], slot[0]), old)
