"""Writes Python functions. Values reach them by reference, so a user's text never becomes source."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import lru_cache
from types import FrameType
from typing import Any, Self

FILENAME = "<defrule generated>"


class Source:
    """The text of one function, and the objects that it refers to."""

    def __init__(self, *parameters: str) -> None:
        self._lines = [f" def generated({', '.join(parameters)}):"]
        self._indent = "  "
        self._openings: list[int] = []
        self._names: dict[int, str] = {}
        self._objects: list[object] = []
        self._unbroken: tuple[range, ...] = ()
        self.locals = 0
        self.is_hot = False  # it runs often enough to repay longer code

    def ref(self, value: object) -> str:
        """The name by which the function knows `value`."""
        name = self._names.get(id(value))
        if name is None:
            name = self._names[id(value)] = f"k{len(self._objects)}"
            self._objects.append(value)
        return name

    def local(self) -> str:
        """A new variable name."""
        self.locals += 1
        return f"t{self.locals}"

    def line(self, text: str) -> None:
        self._lines.append(self._indent + text)

    def block(self, header: str) -> Self:
        """Write `header:`, and indent what is written inside the `with`."""
        self.line(header + ":")
        return self

    def __enter__(self) -> None:
        self._indent += " "
        self._openings.append(len(self._lines))

    def __exit__(self, *exception: object) -> None:
        if len(self._lines) == self._openings.pop():
            self.line("pass")
        self._indent = self._indent[:-1]

    @contextmanager
    def unbroken(self) -> Iterator[None]:
        """Ctrl-C must wait while the lines that are written meanwhile run: see `is_unbroken`."""
        first = self.line_number
        yield
        self._unbroken += (range(first, self.line_number),)

    @property
    def depth(self) -> int:
        """How many blocks are open."""
        return len(self._openings)

    @property
    def line_number(self) -> int:
        """The number that a traceback will give for the next line written."""
        return len(self._lines) + 2

    def function(self) -> Callable[..., Any]:
        body = self._lines if len(self._lines) > 1 else [*self._lines, "  pass"]
        text = "\n".join([f"def make({', '.join(self._names.values())}):", *body, " return generated"])
        return _factory(text, self._unbroken)(*self._objects)


def is_unbroken(frame: FrameType) -> bool:
    spans = frame.f_globals["unbroken"] if frame.f_code.co_filename == FILENAME else ()
    return any(frame.f_lineno in span for span in spans)


@lru_cache(maxsize=8192)
def _factory(text: str, unbroken: tuple[range, ...]) -> Callable[..., Callable[..., Any]]:
    """Functions of one shape share their code, within an engine and between engines."""
    namespace: dict[str, Any] = {"unbroken": unbroken}
    exec(compile(text, FILENAME, "exec"), namespace)
    factory: Callable[..., Callable[..., Any]] = namespace["make"]
    return factory
