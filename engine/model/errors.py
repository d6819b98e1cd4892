"""The one family of errors that users see. `str(error)` is the whole message."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from .data import by_fields


@dataclass(frozen=True)
class Position:
    """A place in a file. Lines and columns count from 1; column 0 means the whole line."""

    file: str
    line: int
    column: int = 0
    text: str = field(default="", compare=False, hash=False, repr=False)  # the line itself

    __reduce__ = by_fields

    def __str__(self) -> str:
        return f"{self.file}:{self.line}" + (f":{self.column}" if self.column else "")

    def excerpt(self) -> str:
        """The line, with a caret under the column. A very long line is cut down to that part."""
        start = max(0, self.column - 120)
        line = self.text.rstrip()[start : start + 200]
        if not self.column:
            return f"    {line.strip()}"
        before = "".join(c if c == "\t" else " " for c in line[: self.column - 1 - start])
        return f"    {line}\n    {before}^"


class DefruleError(Exception):
    """Bad input or a failed rule."""

    def __init__(self, message: str, position: Position | None = None) -> None:
        super().__init__(message, position)
        self.message = message
        self.position = position

    def __str__(self) -> str:
        if self.position is None:
            return self.message
        excerpt = f"\n{self.position.excerpt()}" if self.position.text else ""
        return f"{self.position}: {self.message}{excerpt}"


class LoadError(DefruleError):
    """A program or a file cannot be read."""


class EvaluationError(DefruleError):
    """A CLIPS function was given something that it cannot work on."""


class RuleError(DefruleError):
    """A rule's action or test raised. The original exception is its `__cause__`."""

    def __init__(
        self, message: str, position: Position | None = None, rule: str = "", facts: Sequence[str] = ()
    ) -> None:
        super().__init__(message, position)
        self.rule = rule
        self.facts = tuple(facts)

    def __str__(self) -> str:
        return "\n".join([super().__str__(), *(f"  matched {fact}" for fact in self.facts)])
