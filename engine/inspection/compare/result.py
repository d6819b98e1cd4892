"""What a comparison found. Each pair is ours, then CLIPS's."""

from __future__ import annotations

from dataclasses import asdict, dataclass, field
from typing import Any, Literal

AGENDA_SHOWN = 10

Verdict = Literal["agree", "order", "firings", "results", "unfinished"]


@dataclass(frozen=True)
class Firing:
    rule: str
    facts: tuple[str, ...]  # in CLIPS notation, in pattern order


@dataclass(frozen=True)
class Agenda:
    top: tuple[Firing, ...] = ()
    size: int = 0


@dataclass(frozen=True)
class Divergence:
    """A side that had stopped has no firing. An agenda holds what waited behind the firing."""

    number: int
    ours: Firing | None
    clips: Firing | None
    our_agenda: Agenda
    clips_agenda: Agenda | None  # None if CLIPS did something else when it was run again to find out


@dataclass(frozen=True)
class Line:
    number: int
    text: str


@dataclass(frozen=True)
class TextDifference:
    """A side whose text had ended has no line."""

    ours: Line | None
    clips: Line | None
    only_order: bool


@dataclass
class Comparison:
    name: str
    clips_name: str
    firings: int = 0
    clips_firings: int = 0
    finished: bool = True  # False if a side was stopped at the limit, or failed after the divergence
    divergence: Divergence | None = None
    same_firings: bool = True  # in some order
    facts_only_ours: list[str] = field(default_factory=list)
    facts_only_clips: list[str] = field(default_factory=list)
    text: TextDifference | None = None
    uncounted: list[str] = field(default_factory=list)  # our facts of relations that CLIPS never mentions
    seconds: float | None = None
    clips_seconds: float | None = None
    timed_while_traced: bool = False  # then `seconds` is more than a plain run would take
    notes: list[str] = field(default_factory=list)

    @property
    def verdict(self) -> Verdict:
        """ "order" and "firings" say what differs when the results do not."""
        same_facts = not self.facts_only_ours and not self.facts_only_clips
        if not self.divergence:
            return "agree" if same_facts and not self.text else "results"
        if not self.finished:
            return "unfinished"
        if not same_facts or (self.text and not self.text.only_order):
            return "results"
        return "order" if self.same_firings else "firings"

    @property
    def agree(self) -> bool:
        return self.verdict == "agree"

    def __bool__(self) -> bool:
        """So that `assert compare(...)` cannot pass by mistake."""
        return self.agree

    def as_dict(self) -> dict[str, Any]:
        return {"agree": self.agree, "verdict": self.verdict, **asdict(self)}

    def __str__(self) -> str:
        from .wording import describe

        return describe(self)
