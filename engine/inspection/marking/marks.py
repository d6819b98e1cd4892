"""Marks a class: the reference runs on every case, and then each submission does."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import dataclass
from typing import Literal

from ...model.errors import DefruleError
from .attempt import Attempt, Results
from .criteria import Criteria
from .inputs import Case
from .processes import results_of

Verdict = Literal["pass", "fail", "error", "timeout"]


@dataclass(frozen=True)
class Mark:
    submission: str
    case: str
    verdict: Verdict
    reason: str = ""


def mark(
    submissions: Sequence[str],
    reference: Sequence[str],
    cases: Sequence[Case],
    criteria: Criteria,
    timeout: float,
    encoding: str | None,
    advance: Callable[[int], object],
) -> list[list[Mark]]:
    """A row for each submission, with a mark for each case. `advance` hears of each as it is made."""
    expected = _expected([Attempt(tuple(reference), case, encoding) for case in cases], timeout)
    criteria.refuse_if_empty(expected.values())
    rows = [[Attempt((submission,), case, encoding) for case in cases] for submission in submissions]
    marks = {}
    with closing(results_of((attempt for row in rows for attempt in row), timeout)) as runs:
        for attempt, results in runs:
            verdict = _verdict(results, expected[attempt.case], criteria)
            marks[attempt] = Mark(attempt.files[0], attempt.case.name, *verdict)
            advance(1)
    return [[marks[attempt] for attempt in row] for row in rows]


def _expected(attempts: Sequence[Attempt], timeout: float) -> dict[Case, Results]:
    expected = {}
    with closing(results_of(attempts, timeout)) as runs:
        for attempt, results in runs:
            if results.error:
                advice = "; if it is only slow, give it a longer --timeout" * results.timed_out
                raise DefruleError(
                    f"the reference fails on case {attempt.case.name}: {results.error}{advice}"
                )
            expected[attempt.case] = results
    return expected


def _verdict(results: Results, expected: Results, criteria: Criteria) -> tuple[Verdict, str]:
    if results.error:
        return "timeout" if results.timed_out else "error", results.error
    if results.status not in (0, expected.status):
        return "error", "; ".join([f"it exits with status {results.status}", *results.notes])
    if difference := criteria.difference(results, expected):
        return "fail", "; ".join([difference, *results.notes])
    return "pass", ""
