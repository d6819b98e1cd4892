"""What a tool implements to run a program its own way."""

from collections.abc import Callable

from ..python.engine import KnowledgeEngine, runtime_of


class Stop(BaseException):
    """Raise it from a host to end the program. No `except Exception` in the program catches it.

    Its arguments become the Outcome's notes.
    """


class LimitReached(Stop):
    def __init__(self, limit: float) -> None:
        super().__init__(f"stopped at the limit of {limit:,} firing{'' if limit == 1 else 's'}")


class Unanswered(Stop):
    """The program asked a question of a host that gives no answers."""


def refuse_question() -> str:
    raise Unanswered


class Host:
    """As it stands, it lets the program run. Override what you need.

    If `output` or `input` is set, it also stands in for a Python program's `sys.stdout` or `sys.stdin` until
    the program ends, so take hold of the real one beforehand.
    """

    output: Callable[[str], object] | None = None
    input: Callable[[], str | None] | None = None  # a line without its end, or None when there are no more
    reentrant = False  # runs made during `run` come to it too, so it fires with `Runtime.run(runtime, steps)`

    def created(self, engine: KnowledgeEngine) -> None:
        """An engine is being made. It has neither rules nor facts yet."""

    def begin(self, engine: KnowledgeEngine) -> None:
        """Where `--watch` starts: the program's own first reset, fact or run, or else just before our run."""

    def run(self, engine: KnowledgeEngine, steps: float) -> int:
        """Stands in for each run, and says how many rules fired. Runs made meanwhile do not come here."""
        return runtime_of(engine).run(steps)
