"""One comparison from start to end."""

from __future__ import annotations

import io
import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, closing, suppress
from dataclasses import replace
from functools import partial
from math import inf
from pathlib import Path
from time import monotonic
from typing import Any, TextIO

from ...clips.engine import ClipsEngine
from ...clips.reader import Form
from ...model.errors import DefruleError, LoadError
from ...programs import Outcome, Program
from ...python.engine import KnowledgeEngine, runtime_of
from ...python.stock import experta
from ..forms import lost_constructs, own_name
from . import timing
from .batch import Batch, File, Text, read_forms
from .clips_side import ClipsSide, shown, stall_message
from .equivalence import INITIAL_FACT
from .keyboard import Keyboard
from .lockstep import FIRINGS_AFTER_DIVERGENCE, Given, Lockstep
from .process import ClipsFailure, private_files
from .records import Record
from .result import Agenda, Comparison, Divergence
from .watchdog import watched
from .wording import remarks

TIMEOUT = 60.0  # seconds


def compare(
    program: File | Sequence[File] | type[KnowledgeEngine],
    against: File | Text | Sequence[File | Text] = (),
    *,
    facts: Any = (),
    typed: str = "",
    strategy: str | None = None,
    limit: int | None = None,
    timeout: float = TIMEOUT,
    timed: bool = True,
) -> Comparison:
    """Run a Python file, CLIPS files or an engine class here, and `against` in real CLIPS.

    Without `against`, CLIPS runs the same files. `facts` is files in CLIPS notation, or Facts. `typed` is
    what each side reads. A failure on either side is raised as a DefruleError.
    """
    if (limit is not None and limit < 0) or not timeout > 0:
        raise DefruleError("compare takes a limit of 0 or more, or None, and a timeout of more than 0")
    given = _listed(facts)
    fact_files = tuple(os.fspath(each) for each in given if not isinstance(each, experta.Fact))
    if isinstance(program, type) and issubclass(program, KnowledgeEngine):
        ours = Program((program.__name__,), fact_files, strategy, engine_class=program)
    elif files := [each for each in _listed(program) if isinstance(each, str | os.PathLike)]:
        ours = Program(tuple(os.fspath(file) for file in files), fact_files, strategy)
    else:
        raise DefruleError(
            "compare takes files or a subclass of defrule.KnowledgeEngine, which it runs afresh"
        )
    objects = [each for each in given if isinstance(each, experta.Fact)]
    return compare_program(ours, _listed(against), io.StringIO(typed), limit, timeout, timed, facts=objects)


def assert_same_as_clips(program: Any, against: Any = (), **options: Any) -> Comparison:
    """As `compare`, but a difference raises AssertionError, with the report as its message."""
    __tracebackhide__ = True  # for pytest
    comparison = compare(program, against, **{"timed": False, **options})
    if not comparison.agree:
        raise AssertionError("\n".join([str(comparison), *remarks(comparison)]))
    return comparison


def _listed(given: Any) -> list[Any]:
    is_one = isinstance(given, str | experta.Fact) or not isinstance(given, Iterable)
    return [given] if is_one else list(given)


def compare_program(
    program: Program,
    against: Sequence[File | Text],
    stdin: TextIO,
    limit: int | None = None,
    timeout: float = TIMEOUT,
    timed: bool = True,
    show_question: Callable[[str], object] | None = None,
    facts: Sequence[Any] = (),
) -> Comparison:
    sources = _clips_sources(program, against)
    strategy = None if program.strategy == "experta" else program.strategy
    batch = Batch(sources, program.facts, facts, strategy)
    given = Given(facts, batch.assertions)
    comparison = Comparison(_name(program.files), f"CLIPS: {_name(sources)}")
    if against:
        _refuse_rivals(read_forms(program.files) if program.is_clips else [])
        _refuse_rivals(batch.forms)
    keyboard, start = Keyboard(stdin, show_question), monotonic()
    last = inf if limit is None else limit
    with ExitStack() as stack:
        files = stack.enter_context(private_files(batch))
        clips = stack.enter_context(closing(ClipsSide(batch, files, keyboard, timeout, last)))
        is_port = not program.is_clips and not issubclass(program.engine_class or object, ClipsEngine)
        lockstep = Lockstep(clips, is_port, not against, given, keyboard)
        for transcript in lockstep.transcripts:
            stack.callback(transcript.close)
        seconds = _run(program, lockstep, comparison, timeout)
        keyboard.close()
        if divergence := lockstep.divergence:
            agenda = _clips_agenda(divergence, clips, files, keyboard, timeout)
            comparison.divergence = replace(divergence, clips_agenda=agenda)
    comparison.notes += _adaptations(batch, bool(facts or (program.facts and against)))
    # A second run would write the program's files again, and one that drives itself cannot be cut short.
    if (
        timed
        and comparison.agree
        and not batch.writes_files
        and (comparison.finished or not batch.drives_itself)
    ):
        allowed = timeout + monotonic() - start
        with (
            suppress(DefruleError, TimeoutError),  # the verdict stands without the times
            closing(timing.clips_rerun(batch, keyboard, comparison.firings)) as rerun,
        ):
            if timing.can_repeat(program):
                seconds = timing.our_time(program, given, keyboard, comparison.firings)
            comparison.clips_seconds = rerun.receive(allowed)[1]
            comparison.seconds, comparison.timed_while_traced = seconds, not timing.can_repeat(program)
    return comparison


def _clips_sources(program: Program, against: Sequence[File | Text]) -> Sequence[File | Text]:
    if not against and not program.is_clips:
        raise DefruleError(
            f"say which CLIPS program {program.files[0]} is a port of, with --against FILE.clp"
        )
    for source in against:
        if not isinstance(source, Text) and Program((os.fspath(source),)).is_python:
            raise DefruleError(f"--against takes the CLIPS original, not {source}; put the Python port first")
    return against or program.files


def _rivalry(forms: Iterable[Form]) -> DefruleError | None:
    """Where one file does away with a rule of another: the user may take them for two programs."""
    for rule, culprit in lost_constructs(forms, "defrule"):
        if rule.position.file != culprit.position.file:
            return culprit.error(
                f"this {'replaces' if culprit.head == 'defrule' else 'removes'} the rule {own_name(rule)} of "
                f"{rule.position.file}, since files that are given together make one program"
            )
    return None


def _refuse_rivals(forms: Iterable[Form]) -> None:
    if error := _rivalry(forms):
        raise LoadError(f"{error.message}; compare them one at a time, or use defrule mark", error.position)


def _name(sources: Sequence[File | Text]) -> str:
    last = sources[-1]
    return last.name if isinstance(last, Text) else os.path.basename(last)


def _run(program: Program, lockstep: Lockstep, comparison: Comparison, timeout: float) -> float:
    """Returns the time that our side took."""
    clips, seconds = lockstep.clips, 0.0
    try:
        outcome = _launch(program, lockstep, comparison.name, timeout)
        seconds = lockstep.clock.seconds
        if lockstep.failure:
            raise lockstep.failure
        lockstep.finish(outcome.engine)
    except DefruleError as error:
        if not lockstep.divergence:
            raise
        side = "" if isinstance(error, ClipsFailure) else f"{comparison.name} failed: "
        comparison.notes.append(f"after the difference, {side}{error}")
        comparison.finished = False
    else:
        comparison.notes += outcome.notes
        comparison.finished = not lockstep.stopped
        if lockstep.divergence and outcome.engine and runtime_of(outcome.engine).agenda.strategy == "experta":
            comparison.notes.append(
                "this port keeps Experta's firing order; --strategy depth gives it CLIPS's"
            )
        if lockstep.stopped and lockstep.divergence and clips.limit == inf:
            comparison.notes.append(
                f"stopped {FIRINGS_AFTER_DIVERGENCE:,} firings after the difference; a --limit can allow more"
            )
        if comparison.finished or not lockstep.divergence:
            _compare_results(outcome.engine, lockstep, comparison)
    comparison.firings, comparison.clips_firings = lockstep.count, int(min(clips.fired, clips.limit))
    comparison.same_firings = not lockstep.surplus
    return seconds


def _launch(program: Program, lockstep: Lockstep, name: str, timeout: float) -> Outcome:
    try:
        return watched(partial(program.launch, lockstep), lockstep.progress, timeout)
    except TimeoutError:
        raise DefruleError(stall_message(name, timeout, lockstep.count)) from None


def _compare_results(engine: KnowledgeEngine | None, lockstep: Lockstep, comparison: Comparison) -> None:
    equivalence, ending = lockstep.equivalence, lockstep.clips.ending
    assert ending
    equivalence.mention(ending.facts)

    def ours() -> Iterator[Record]:
        for element in runtime_of(engine).memory.everything().values() if engine else ():
            if lockstep.counts(record := lockstep.record(element)):
                yield record
            elif record.relation != INITIAL_FACT:
                comparison.uncounted.append(str(element))

    lacking = equivalence.unmatched(ours(), filter(lockstep.counts, ending.facts))
    comparison.facts_only_ours, comparison.facts_only_clips = (list(map(str, side)) for side in lacking)
    comparison.text = lockstep.transcripts[0].difference(lockstep.transcripts[1])
    comparison.notes += [f"CLIPS said: {complaint}" for complaint in ending.complaints]


def _clips_agenda(
    divergence: Divergence, clips: ClipsSide, files: Path | None, keyboard: Keyboard, timeout: float
) -> Agenda | None:
    """CLIPS was far ahead by the time that the difference showed, so it is run again up to there."""
    if not divergence.clips:
        return clips.ending.agenda if clips.ending else None
    with closing(ClipsSide(clips.batch, files, keyboard, timeout, divergence.number - 1)) as again:
        last = None
        with suppress(ClipsFailure):
            while firing := again.next_firing():
                last = firing
    return again.ending.agenda if again.ending and last and shown(last) == divergence.clips else None


def _adaptations(batch: Batch, has_facts: bool) -> list[str]:
    notes = []
    if rivalry := _rivalry(batch.forms):
        notes.append(f"{rivalry.position}: {rivalry.message}; to compare one with the other, use --against")
    if batch.watches:
        notes.append("the program's watch commands were left out on both sides")
    if batch.drives_itself and has_facts:
        notes.append("CLIPS was not given the --facts, because its program resets or runs itself")
    return notes
