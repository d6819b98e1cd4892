"""Writes Python functions. Values reach them by reference, so a user's text never becomes source."""

from collections.abc import Callable
from functools import lru_cache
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
        self._locals = 0

    def ref(self, value: object) -> str:
        """The name by which the function knows `value`."""
        if id(value) not in self._names:
            self._names[id(value)] = f"k{len(self._objects)}"
            self._objects.append(value)
        return self._names[id(value)]

    def local(self) -> str:
        """A new variable name."""
        self._locals += 1
        return f"t{self._locals}"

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

    @property
    def line_number(self) -> int:
        """The number that a traceback will give for the next line written."""
        return len(self._lines) + 2

    def function(self) -> Callable[..., Any]:
        body = self._lines if len(self._lines) > 1 else [*self._lines, "  pass"]
        text = "\n".join([f"def make({', '.join(self._names.values())}):", *body, " return generated"])
        return _factory(text)(*self._objects)


@lru_cache(maxsize=8192)
def _factory(text: str) -> Callable[..., Callable[..., Any]]:
    """Functions of one shape share their code, within an engine and between engines."""
    namespace: dict[str, Any] = {}
    exec(compile(text, FILENAME, "exec"), namespace)
    factory: Callable[..., Callable[..., Any]] = namespace["make"]
    return factory
