"""Which of a run's results count, and where a submission's first differ from the reference's."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass

from ...model.errors import DefruleError
from ...python.spelling import counterpart
from ..compare.equivalence import INITIAL_FACT, Equivalence
from ..compare.records import Record
from ..compare.result import Line
from ..compare.transcript import first_difference
from ..words import clipped, closest
from .attempt import Results

EVERY_RELATION = "*"
_WORD = re.compile(r"(\d+\.\d+)|\d+|\S")
_DIGITS = 12  # CLIPS prints 15 of a float, and Python up to 17
_LONGEST_FACT = 200  # characters that are shown


@dataclass(frozen=True)
class Criteria:
    """With neither `relations` nor `lines`, everything counts. Otherwise only what they name does."""

    relations: tuple[str, ...] = ()
    lines: tuple[re.Pattern[str], ...] = ()
    any_order: bool = False  # of the printed lines

    def refuse_if_empty(self, references: Collection[Results]) -> None:
        """A slip in an option must not let everybody pass."""
        known = sorted({name for each in references for name in each.relations} - {INITIAL_FACT})
        for name in self.relations:
            if name != EVERY_RELATION and counterpart(name, known) not in known:
                raise DefruleError(
                    f"the reference has no relation {name}; it has {', '.join(known) or 'none'}"
                )
        for pattern in self.lines:
            if not any(pattern.search(line.text) for each in references for line in _lines(each)):
                raise DefruleError(
                    f"the reference prints no line that matches {pattern.pattern}, in any case"
                )
        if not any(self._lines(each) or self._facts(each, each)[1] for each in references):
            raise DefruleError("the reference leaves no fact and prints no line that counts, in any case")

    def difference(self, submission: Results, reference: Results) -> str:
        """Nothing if they agree."""
        return self._fact_difference(submission, reference) or self._text_difference(submission, reference)

    def _facts(
        self, submission: Results, reference: Results
    ) -> tuple[list[Record], list[Record], Equivalence]:
        """Both in CLIPS's names and shapes, if either is in CLIPS."""
        original = submission if submission.is_clips and not reference.is_clips else reference
        equivalence = Equivalence(
            original.templates, is_port=not (submission.is_clips and reference.is_clips)
        )
        ours, theirs = ([*map(equivalence.shaped, side.facts)] for side in (submission, reference))
        known = {*map(equivalence.relation, reference.relations), *(fact.relation for fact in theirs)}
        if (self.relations or self.lines) and EVERY_RELATION not in self.relations:
            known = {counterpart(name, known) for name in self.relations}
        known.discard(INITIAL_FACT)
        ours, theirs = ([fact for fact in side if fact.relation in known] for side in (ours, theirs))
        return ours, theirs, equivalence

    def _fact_difference(self, submission: Results, reference: Results) -> str:
        ours, theirs, equivalence = self._facts(submission, reference)
        extra, missing = equivalence.unmatched(ours, theirs)
        if not missing:
            return f"it ends with {_shown(extra[0])}, and should not{_more(extra)}" if extra else ""
        wanted = _shown(missing[0])
        rivals = [_shown(fact) for fact in extra if fact.relation == missing[0].relation]
        if nearest := closest(wanted, rivals[:100], 0):
            return f"it ends with {nearest}, not {wanted}{_more(missing)}"
        return f"it ends without {wanted}{_more(missing)}"

    def _lines(self, results: Results) -> list[Line]:
        if not self.lines:
            return [] if self.relations else [*_lines(results)]
        return [line for line in _lines(results) if any(pattern.search(line.text) for pattern in self.lines)]

    def _text_difference(self, submission: Results, reference: Results) -> str:
        if submission.text == reference.text:
            return ""
        sides = self._lines(submission), self._lines(reference)
        in_order = first_difference(*sides, _words)
        unordered = in_order and _unmatched_lines(*sides)
        difference = unordered if self.any_order else in_order
        if not difference:
            return ""
        hint = "" if unordered else "; the same lines in another order would pass with --any-order"
        match difference:
            case Line(number, ours), Line(_, theirs):
                return f'it prints "{ours}" on line {number}, not "{theirs}"{hint}'
            case Line(number, ours), None:
                return f'it prints "{ours}" on line {number}, and should not'
        return f'it does not print "{difference[1] and difference[1].text}"'


def _lines(results: Results) -> Iterator[Line]:
    return (Line(number, text) for number, text in enumerate(results.text.split("\n"), 1) if text.strip())


def _words(text: str) -> Iterator[tuple[str, int]]:
    """White space counts only where it parts two numbers."""
    for word in _WORD.finditer(text):
        is_long_float = word[1] and len(word[1]) > _DIGITS + 1
        yield f"{float(word[1]):.{_DIGITS}g}" if is_long_float else word[0], word.start()


def _unmatched_lines(ours: list[Line], theirs: list[Line]) -> tuple[Line | None, Line | None] | None:
    """The first line of each side that the other lacks."""
    return first_difference(_lacking(theirs, ours)[:1], _lacking(ours, theirs)[:1], _words)


def _lacking(has: Iterable[Line], wanted: Iterable[Line]) -> list[Line]:
    stock = Counter(map(_key, has))
    lacking = []
    for line in wanted:
        stock[key := _key(line)] -= 1
        if stock[key] < 0:
            lacking.append(line)
    return lacking


def _key(line: Line) -> str:
    return " ".join(word for word, _ in _words(line.text))


def _shown(fact: Record) -> str:
    return clipped(str(fact), _LONGEST_FACT)


def _more(facts: Collection[Record]) -> str:
    return f"; and {len(facts) - 1:,} more" if len(facts) > 1 else ""
