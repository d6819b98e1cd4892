"""The host of a plain run: it prints watch lines, and stops at a limit."""

from collections.abc import Sequence

from defrule.engine import KnowledgeEngine, runtime_of
from defrule.inspection.watch import Watcher
from defrule.programs.host import Host, LimitReached


class Runner(Host):
    def __init__(self, watch: Sequence[str] = (), limit: int | None = None) -> None:
        self.watch = watch
        self.limit = float("inf") if limit is None else limit  # for all engines and runs together
        self.fired = 0

    def created(self, engine: KnowledgeEngine) -> None:
        if "activations" in self.watch:
            runtime = runtime_of(engine)
            runtime.keeps_links = True
            runtime.reconsider()

    def begin(self, engine: KnowledgeEngine) -> None:
        if hasattr(engine, "run_batch") and self.watch:
            from defrule.clips.functions import watching

            for item in self.watch:  # as the program's own command, which it can then undo or repeat
                watching.watch(engine, item)
        else:
            Watcher(engine, self.watch)

    def run(self, engine: KnowledgeEngine, steps: float) -> int:
        runtime = runtime_of(engine)
        allowed = min(steps, self.limit - self.fired)
        fired = runtime.run(allowed)
        self.fired += fired
        if fired == allowed < steps and runtime.agenda.peek():
            raise LimitReached(self.limit)
        return fired
