"""A comparison as plain text, for the command line and for a failed assertion alike."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import zip_longest
from textwrap import wrap

from ..words import counted, inert
from .result import Agenda, Comparison, Divergence, Firing, Line

_FACTS_SHOWN = 10
_CONCLUSIONS = {
    "order": "Only the order differs: both sides make the same firings, and end with the same facts.",
    "firings": "The firings differ, but the results do not: both sides end with the same facts.",
    "results": "The results differ too.",
    "unfinished": "The results were not compared, because the runs did not both finish.",
}


def describe(comparison: Comparison, width: int = 100) -> str:
    return "\n".join(_lines(comparison, width))


def _lines(comparison: Comparison, width: int) -> Iterator[str]:
    table = _Table(width, comparison.name, comparison.clips_name)
    firings = f"{'' if comparison.finished else 'the first '}{counted(comparison.firings, 'firing')}"
    if comparison.agree:
        yield f"{comparison.name} and CLIPS agree on {firings}{_times(comparison)}"
    elif divergence := comparison.divergence:
        yield from _divergence(comparison, divergence, table)
    else:
        yield f"{comparison.name} and CLIPS match on {firings}, but their results differ."
    if comparison.facts_only_ours or comparison.facts_only_clips:
        yield from ["", "Final facts that the other side lacks:"]
        yield from table.rows(_some(comparison.facts_only_ours), _some(comparison.facts_only_clips))
    if text := comparison.text:
        yield from ["", "The same text is printed in another order:" if text.only_order else "Printed text:"]
        yield from table.rows(_line(text.ours), _line(text.clips))


def _divergence(comparison: Comparison, divergence: Divergence, table: "_Table") -> Iterator[str]:
    yield from [f"{comparison.name} and CLIPS differ at firing {divergence.number:,}:", ""]
    yield from table.rows(_firing(divergence.ours), _firing(divergence.clips))
    yield from ["", "Waiting on the agenda at that moment:"]
    yield from table.rows(_agenda(divergence.our_agenda), _agenda(divergence.clips_agenda), headed=False)
    yield from ["", _CONCLUSIONS[comparison.verdict]]
    if comparison.finished and comparison.firings != comparison.clips_firings:
        yield f"In all: {counted(comparison.firings, 'firing')} here, {comparison.clips_firings:,} in CLIPS."


def remarks(comparison: Comparison) -> list[str]:
    """What does not bear on the verdict."""
    relations = Counter(fact[1:-1].split()[0] for fact in comparison.uncounted)
    if not relations:
        return comparison.notes
    listed = (
        comparison.uncounted
        if len(comparison.uncounted) <= 5
        else [counted(count, f"{relation} fact") for relation, count in relations.items()]
    )
    return [f"not counted, as the CLIPS side never mentions them: {', '.join(listed)}", *comparison.notes]


def _times(comparison: Comparison) -> str:
    if comparison.seconds is None or comparison.clips_seconds is None:
        return ""
    ours = _time(comparison.seconds) + " while traced" * comparison.timed_while_traced
    return f" (defrule {ours}, CLIPS {_time(comparison.clips_seconds)})"


def _time(seconds: float) -> str:
    return f"{seconds:.2f} s" if seconds >= 1 else f"{seconds * 1000:.{1 if seconds >= 0.001 else 2}f} ms"


def _firing(firing: Firing | None) -> list[str]:
    return [firing.rule, *(f"  {fact}" for fact in firing.facts)] if firing else ["(has stopped)"]


def _agenda(agenda: Agenda | None) -> list[str]:
    if agenda is None:
        return ["(not known: a second run went another way)"]
    lines = [" ".join([f"{firing.rule}:", *firing.facts]) for firing in agenda.top]
    return _with_more(lines, agenda.size)


def _some(facts: Sequence[str]) -> list[str]:
    return _with_more(facts[:_FACTS_SHOWN], len(facts))


def _with_more(lines: Sequence[str], total: int) -> list[str]:
    return [*lines, *[f"and {total - len(lines):,} more"] * (total > len(lines))] or ["(none)"]


def _line(line: Line | None) -> list[str]:
    return [f"line {line.number:,}: {line.text}" if line else "(prints nothing more)"]


class _Table:
    def __init__(self, width: int, *headings: str) -> None:
        self.width = max(20, (width - 5) // 2)
        self.headings = headings

    def rows(self, left: Sequence[str], right: Sequence[str], headed: bool = True) -> Iterator[str]:
        if headed:
            yield from self.rows(self.headings[:1], self.headings[1:], headed=False)
            yield f"  {'-' * self.width}-+-{'-' * self.width}"
        for ours, theirs in zip_longest(self._wrapped(left), self._wrapped(right), fillvalue=""):
            yield f"  {ours:{self.width}} | {theirs}".rstrip()

    def _wrapped(self, lines: Sequence[str]) -> list[str]:
        """A program's text must not steer the terminal."""
        visible = [inert(line[:2000]) for line in lines]
        return [
            part
            for line in visible
            for part in wrap(line, self.width, subsequent_indent="    ", break_on_hyphens=False)
        ]
