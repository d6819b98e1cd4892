"""The host of a plain run: it prints watch lines, and stops at a limit."""

from collections.abc import Callable, Sequence

from ..network.runtime import Runtime
from ..python.engine import KnowledgeEngine, runtime_of
from ..python.watch_lines import Watcher
from .host import Host, LimitReached


class Runner(Host):
    reentrant = True

    def __init__(
        self,
        watch: Sequence[str] = (),
        limit: int | None = None,
        observers: Sequence[Callable[[KnowledgeEngine], object]] = (),
    ) -> None:
        self.watch = watch
        self.limit = float("inf") if limit is None else limit  # for all engines and runs together
        self.observers = observers  # each is given every engine, where the watch starts
        self.fired = 0
        self.has_run = False
        self.unfinished: KnowledgeEngine | None = None  # the engine whose run was cut short

    def begin(self, engine: KnowledgeEngine) -> None:
        for observe in self.observers:
            observe(engine)
        if self.watch:
            _watch(engine, self.watch)

    def run(self, engine: KnowledgeEngine, steps: float) -> int:
        runtime = runtime_of(engine)
        allowed = min(steps, max(self.limit - self.fired, 0))
        self.unfinished, self.has_run = engine, True
        self.fired += 1  # should an action start another run, its own firing counts against that
        fired = Runtime.run(runtime, allowed)
        self.fired += fired - 1
        if fired == allowed < steps and runtime.agenda.peek():
            raise LimitReached(self.limit)
        self.unfinished = None
        return fired


def _watch(engine: KnowledgeEngine, items: Sequence[str]) -> None:
    from ..clips.namespace import namespace_of

    if namespace_of(engine) is None:
        Watcher(engine, items)
        return
    from ..clips.functions import watching

    for item in items:  # as the program's own command, which it can then undo or repeat
        watching.watch(engine, item)
