"""Conflict resolution among activations of equal salience. The lowest key fires first.

Each strategy writes the parts of a key as Python, from a match's cells (None where there is no fact). It may
use `age`, which counts up as activations are made, and must end with it.
"""

from collections.abc import Callable, Sequence

Cells = Sequence[str | None]
_SHORTER = "1"  # above any negated number, so that a list loses to a longer one that starts the same


def _newest_first(cells: Cells, attribute: str, distinct: bool = False) -> str:
    numbers = [f"-{cell}.{attribute}" if cell else "0" for cell in cells]
    if len(numbers) == 1:
        return numbers[0]
    if len(numbers) > 2:
        return f"*sorted({('{{{}}}' if distinct else '[{}]').format(', '.join(numbers))})"
    otherwise = "(a,) if a == b else (b, a)" if distinct else "(b, a)"
    return f"*((a, b) if (a := {numbers[0]}) < (b := {numbers[1]}) else {otherwise})"


def _lex(cells: Cells, specificity: int) -> str:
    return f"{_newest_first(cells, 'tag')}, {_SHORTER}, {-specificity}, age"


def _mea(cells: Cells, specificity: int) -> str:
    return f"{_newest_first(cells[:1], 'tag')}, {_lex(cells, specificity)}"


def _experta(cells: Cells, specificity: int) -> str:
    """Experta compares sets of fact ids. A rule that starts without a fact holds the initial one, f-0."""
    return f"{_newest_first([cells[0], *filter(None, cells[1:])], 'index', distinct=True)}, {_SHORTER}, -age"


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
