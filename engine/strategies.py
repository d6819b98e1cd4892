"""Conflict resolution among activations of equal salience. The lowest key fires first.

Each strategy writes the parts of a key as Python, from a match's cells (None where there is no fact). It may
use `age`, which counts up as activations are made, and must end with it.
"""

from collections.abc import Callable, Sequence

Cells = Sequence[str | None]
_SHORTER = "1"  # above any negated number, so that a list loses to a longer one that starts the same


def _newest_first(cells: Cells, attribute: str, collection: str) -> str:
    numbers = ", ".join(f"-{cell}.{attribute}" if cell else "0" for cell in cells)
    return f"*sorted({collection.format(numbers)})" if len(cells) > 1 else numbers


def _lex(cells: Cells, specificity: int) -> str:
    return f"{_newest_first(cells, 'tag', '({})')}, {_SHORTER}, {-specificity}, age"


def _mea(cells: Cells, specificity: int) -> str:
    return f"{_newest_first(cells[:1], 'tag', '')}, {_lex(cells, specificity)}"


def _experta(cells: Cells, specificity: int) -> str:
    """Experta compares sets of fact ids. A rule that starts without a fact holds the initial one, f-0."""
    return f"{_newest_first([cells[0], *filter(None, cells[1:])], 'index', '{{{}}}')}, {_SHORTER}, -age"


STRATEGIES: dict[str, Callable[[Cells, int], str]] = {
    "depth": lambda cells, specificity: "-age",
    "breadth": lambda cells, specificity: "age",
    "lex": _lex,
    "mea": _mea,
    "simplicity": lambda cells, specificity: f"{specificity}, age",
    "complexity": lambda cells, specificity: f"{-specificity}, age",
    "random": lambda cells, specificity: "lot, age",
    "experta": _experta,
}
