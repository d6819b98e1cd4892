"""A PROGRAM as the command line names it, and the one way to start it."""

from __future__ import annotations

import errno
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from typing import Any

from defrule.engine import KnowledgeEngine, each_new_engine
from defrule.errors import LoadError
from defrule.programs import script
from defrule.programs.choice import chosen_engine
from defrule.programs.host import Host, Stop
from defrule.programs.imports import OURS, experta_with
from defrule.programs.session import Session


@dataclass
class Outcome:
    engine: Any = None  # the one last made, reset or run
    drove_itself: bool = False
    status: int = 0  # what the program gave to `sys.exit` or `(exit)`
    notes: list[str] = field(default_factory=list)  # for standard error


@dataclass(frozen=True)
class Program:
    """One Python file, CLIPS files in order, or an engine class, in which case `files` holds its name."""

    files: tuple[str, ...]
    facts: tuple[str, ...] = ()
    strategy: str | None = None
    arguments: tuple[str, ...] = ()  # a Python program's `sys.argv[1:]`
    engine_name: str | None = None  # which of a Python program's engines to run
    engine_class: type[KnowledgeEngine] | None = None

    def __post_init__(self) -> None:
        if len(self.files) > 1 and any(map(_is_python, self.files)):
            raise LoadError(
                "a Python program runs alone: give it facts with --facts FILE, and its own arguments after --"
            )
        if not self.is_python and (self.arguments or self.engine_name):
            raise LoadError("--engine, and arguments after --, are for Python programs")

    @property
    def is_python(self) -> bool:
        return not self.engine_class and _is_python(self.files[0])

    @property
    def is_clips(self) -> bool:
        return not self.engine_class and not self.is_python

    @property
    def inputs(self) -> tuple[str, ...]:
        """The files that no output may replace."""
        return self.facts if self.engine_class else (*self.files, *self.facts)

    def launch(self, host: Host | None = None) -> Outcome:
        """Run it from start to end, afresh each time. The program's own faults are raised as DefruleErrors."""
        session = Session(host or Host(), self.strategy)
        with self.supervised(session) as outcome, self.loaded(session) as engine:
            self.drive(session, engine, outcome)
        return outcome

    @contextmanager
    def loaded(self, session: Session) -> Iterator[Any]:
        """Load the program, and yield the engine to run, or None if it drives itself."""
        with ExitStack() as stack:
            if self.is_clips:
                yield self._load_clips(session)
                return
            host = session.host
            stack.enter_context(script.console(host.output and session.write, host.input))
            stack.enter_context(each_new_engine(session.adopt))
            if self.engine_class:
                yield self.engine_class()
                return
            stack.enter_context(experta_with(OURS))
            module = stack.enter_context(script.as_main(self.files[0], self.arguments))
            script.execute(self.files[0], module)
            yield None if session.drives_itself else chosen_engine(self.files[0], module, self.engine_name)

    def _load_clips(self, session: Session) -> Any:
        from defrule.clips.engine import ClipsEngine

        engine = ClipsEngine()
        session.adopt(engine)
        for file in self.files:
            engine.batch(file)
        return None if session.drives_itself else engine

    def drive(self, session: Session, engine: Any, outcome: Outcome) -> None:
        session.loading = False
        if engine is None:
            outcome.drove_itself = True
            if not session.has_run:
                outcome.notes.append(
                    f"{self.files[-1]} resets its engine but never runs it, so no rule fired"
                )
            if self.facts:
                outcome.notes.append(f"--facts was not used, because {self.files[-1]} drives its own engine")
            return
        engine.reset()
        for file in self.facts:
            from defrule.clips.loader import load_facts

            load_facts(engine, file)
        engine.run()

    @contextmanager
    def supervised(self, session: Session) -> Iterator[Outcome]:
        """However the program ends, give an Outcome or a DefruleError."""
        outcome = Outcome()
        try:
            yield outcome
        except Stop:
            pass
        except SystemExit as exit:
            outcome.status = exit.code if isinstance(exit.code, int) else int(exit.code is not None)
            outcome.notes += [] if isinstance(exit.code, int | None) else [str(exit.code)]
        except Exception as error:
            if (
                isinstance(error, OSError)
                and error.errno in (errno.EPIPE, errno.ENOSPC)
                and not error.filename
            ):
                raise  # the output has nowhere to go, which is not the program's fault
            from defrule.programs.tracebacks import explained

            report = explained(error)
            if report is error:
                raise
            raise report from error
        outcome.engine = session.engine
        outcome.drove_itself |= session.loading


def _is_python(file: str) -> bool:
    return file.lower().endswith((".py", ".pyw"))
