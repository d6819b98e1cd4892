"""A PROGRAM as the command line names it, and the one way to start it."""

from __future__ import annotations

import errno
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from typing import Any

from ..files import assuming_encoding
from ..model.errors import LoadError
from ..python.engine import KnowledgeEngine, each_new_engine
from ..python.members import members
from ..python.stock import experta
from . import script
from .choice import chosen_engine, has_rules
from .host import Host, Stop, Unanswered
from .imports import OURS, experta_with
from .session import Session


@dataclass
class Outcome:
    engine: Any = None  # the one last made, reset or run
    stopped: bool = False  # by its host
    status: int = 0  # what the program gave to `sys.exit` or `(exit)`
    notes: list[str] = field(default_factory=list)  # for standard error


@dataclass(frozen=True, slots=True)
class Program:
    """One Python file, CLIPS files in order, or an engine class, in which case `files` holds its name."""

    files: tuple[str, ...]
    facts: tuple[str, ...] = ()
    strategy: str | None = None
    arguments: tuple[str, ...] = ()  # a Python program's `sys.argv[1:]`
    engine_name: str | None = None  # which of a Python program's engines to run
    engine_class: type[KnowledgeEngine] | None = None
    encoding: str | None = None  # of those files that are not in UTF-8
    keep_going: bool = False  # leave out the CLIPS constructs and commands that have errors

    def __post_init__(self) -> None:
        if len(self.files) > 1 and any(map(_is_python, self.files)):
            raise LoadError(
                "a Python program runs alone: give it facts with --facts FILE, and its own arguments after --"
            )
        if not self.is_python and (self.arguments or self.engine_name):
            raise LoadError("--engine, and arguments after --, are for Python programs")
        if self.keep_going and not self.is_clips:
            raise LoadError("--keep-going is for CLIPS programs")
        for file in self.files:
            if file.lower().endswith(".ipynb"):
                raise LoadError(f"{file} is a notebook: save it as a .py file first")

    @property
    def is_python(self) -> bool:
        return not self.engine_class and any(map(_is_python, self.files))

    @property
    def is_clips(self) -> bool:
        return not self.engine_class and not self.is_python

    @property
    def is_built_in(self) -> bool:
        """Whether it is our own Python, which acts on nothing but its facts and its output."""
        return self.engine_class is not None and self.engine_class.__module__.startswith("defrule.rules.")

    @property
    def inputs(self) -> tuple[str, ...]:
        """The files that no output may replace."""
        return self.facts if self.engine_class else (*self.files, *self.facts)

    def launch(self, host: Host | None = None) -> Outcome:
        """Run it from start to end, afresh each time. Its own faults are raised as DefruleErrors."""
        session = Session(host or Host(), self.strategy)
        with supervised(session) as outcome, assuming_encoding(self.encoding), ExitStack() as stack:
            engine = self._load_clips(session) if self.is_clips else self._load_python(session, stack)
            if self.is_clips and not any(session.engine.program.documents):
                outcome.notes.append(f"there is no CLIPS code in {', '.join(self.files)}")
            drive(self, session, engine, outcome, _declare_file)
        return outcome

    def _load_clips(self, session: Session) -> KnowledgeEngine | None:
        """The engine to run, or None if the program drives itself."""
        from ..clips.loader import load

        engine_class = load(*self.files, keep_going=self.keep_going)
        session.loading = session.was_reset = engine_class.drives_itself
        with each_new_engine(session.adopt):
            engine = engine_class()
        engine.run_batch()
        return None if session.drives_itself else engine

    def _load_python(self, session: Session, stack: ExitStack) -> Any:
        stack.enter_context(session.hosting_python())
        if self.engine_class:
            return self.engine_class()
        stack.enter_context(experta_with(OURS))
        module = stack.enter_context(script.as_main(self.files[0], self.arguments))
        try:
            script.execute(self.files[0], module)
        except Unanswered:  # if it asks before it makes its engine, that can still be made from its class
            if session.engine is not None or not any(map(has_rules, vars(module).values())):
                raise
        return None if session.drives_itself else chosen_engine(module, self.engine_name)


def drive(
    program: Program, session: Session, engine: Any, outcome: Outcome, declare: Callable[[Any, str], int]
) -> None:
    """Reset the engine, `declare` each facts file and run, unless the program has driven itself."""
    session.loading = False
    name = program.files[-1]
    if engine is None:
        if not session.has_run:
            outcome.notes.append(f"{name} resets its engine but never runs it, so no rule fired")
        elif not session.was_reset and members(session.engine, experta.Rule):
            outcome.notes.append(
                f"{name} never resets its engine, so DefFacts and rules that start with no fact did nothing"
            )
        if program.facts:
            outcome.notes.append(f"--facts was not used, because {name} resets or runs its own engine")
        return
    if engine.facts:
        outcome.notes.append(
            f"the reset dropped the facts that {name} asserts as it loads; "
            "make them deffacts, or have it run its engine itself"
        )
    engine.reset()
    for file in program.facts:
        if not declare(engine, file):
            outcome.notes.append(f"{file} holds no facts")
    engine.run()


@contextmanager
def supervised(session: Session) -> Iterator[Outcome]:
    """However the program ends, give an Outcome or a DefruleError."""
    outcome = Outcome()
    try:
        yield outcome
    except Stop as stop:
        outcome.stopped = True
        outcome.notes += map(str, stop.args)
    except SystemExit as leaving:
        outcome.status = leaving.code if isinstance(leaving.code, int) else int(leaving.code is not None)
        outcome.notes += [] if isinstance(leaving.code, int | None) else [str(leaving.code)]
    except Exception as error:
        if isinstance(error, OSError) and error.errno in (errno.EPIPE, errno.ENOSPC) and not error.filename:
            raise  # the output has nowhere to go, which is not the program's fault
        from .tracebacks import explained

        report = explained(error)
        if report is error:
            raise
        raise report from error
    outcome.engine = session.engine


def _declare_file(engine: KnowledgeEngine, path: str) -> int:
    from ..clips.fact_files import assert_facts

    return assert_facts(engine, path)


def _is_python(file: str) -> bool:
    return file.lower().endswith((".py", ".pyw"))
