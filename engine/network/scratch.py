"""A second matcher beside an engine's, to ask questions of copies of its facts."""

from collections.abc import Callable

from .runtime import Runtime


class Scratch(Runtime):
    """It has a network and memories of its own, and the real engine's relations, globals and functions."""

    def __init__(self, real: Runtime, blame: Callable[..., BaseException]) -> None:
        """`blame` gets what a test has raised, and gives what to raise for it."""
        super().__init__(real.context, real.relation, lambda _, element: real.fact(element))
        self.number = real.number  # type: ignore[method-assign]
        self.memory.duplication = True
        self.matcher.blame = blame
