"""One launch of a program: it hands each engine to the host, and notes whether the program drives it."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from typing import Any

from ..kernel.elements import Element
from ..kernel.events import Listener
from ..kernel.journal import Activation
from ..python.engine import KnowledgeEngine, each_new_engine, runtime_of
from .host import Host
from .streams import console


class Session:
    def __init__(self, host: Host, strategy: str | None) -> None:
        self.host = host
        self.strategy = strategy
        self.loading = True  # the program's own code is in charge
        self.was_reset = False  # by the program
        self.has_run = False
        self.engine: Any = None  # the one last made, reset or run

    @property
    def drives_itself(self) -> bool:
        return self.was_reset or self.has_run

    def adopt(self, engine: KnowledgeEngine) -> None:
        self.engine = engine
        runtime = runtime_of(engine)
        runtime.output, runtime.input = self.host.output, self.host.input
        if self.strategy:
            runtime.agenda.strategy = self.strategy
        _Interceptor(self, engine)
        self.host.created(engine)

    @contextmanager
    def hosting_python(self) -> Iterator[None]:
        """Meanwhile, the host has the standard streams that it asks for, and each engine that is made."""
        with console(self.host.output and self._write, self.host.input), each_new_engine(self.adopt):
            yield

    def _write(self, text: str) -> None:
        """What Python code prints counts as the current engine's output."""
        if self.engine is not None:
            runtime_of(self.engine).write(text)
        elif self.host.output:
            self.host.output(text)


class _Interceptor(Listener):
    """Takes the place of one runtime's `reset` and `run`, which every way of driving an engine comes to."""

    def __init__(self, session: Session, engine: KnowledgeEngine) -> None:
        self._session = session
        self._engine = engine
        self._runtime = runtime = runtime_of(engine)
        self._reset, self._run = runtime.reset, runtime.run
        self._begun = self._hosted = False
        vars(runtime).update(reset=self.reset, run=self.run)
        self._get_next = runtime.agenda.get_next
        vars(runtime.agenda).update(get_next=self.get_next)
        runtime.listen(self)

    def asserted(self, element: Element, changed: Collection[int] | None = None) -> None:
        self._begin()

    def reset(self, first_index: int) -> None:
        self._runtime.unlisten(self)
        self._session.engine = self._engine
        if self._session.loading:
            self._session.was_reset = True
            self._begin()
        self._reset(first_index)

    def run(self, limit: float = float("inf")) -> int:
        if self._hosted:
            return self._run(limit)
        self._runtime.unlisten(self)
        self._session.engine = self._engine
        self._session.has_run = True
        self._begin()
        self._hosted = not self._session.host.reentrant
        try:
            return self._session.host.run(self._engine, limit)
        finally:
            self._hosted = False

    def get_next(self) -> Activation | None:
        """A program may fire its activations in a loop of its own, which no host can take over."""
        self._session.has_run = True
        return self._get_next()

    def _begin(self) -> None:
        if not self._begun:
            self._begun = True
            self._session.host.begin(self._engine)
