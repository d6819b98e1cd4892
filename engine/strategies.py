"""Conflict resolution among activations of equal salience. The lowest key fires first."""

from collections.abc import Callable
from typing import Any

from defrule.activation import Activation

Key = tuple[Any, ...]
_SHORTER = 1  # after any negated number, so that a list loses to a longer one that starts the same


def _tags(activation: Activation) -> list[int]:
    return [-element.tag if element else 0 for element in activation.elements]


def _lex(activation: Activation, age: int) -> Key:
    return (*sorted(_tags(activation)), _SHORTER, -activation.terminal.specificity, age)


def _experta(activation: Activation, age: int) -> Key:
    """Experta compares sets of fact ids. A rule that starts without a fact holds the initial one, f-0."""
    elements = activation.elements
    ids = {-element.index for element in elements if element} | ({0} if elements[0] is None else set())
    return (*sorted(ids), _SHORTER, -age)


# `age` counts up as activations are made.
STRATEGIES: dict[str, Callable[[Activation, int], Key]] = {
    "depth": lambda _, age: (-age,),
    "breadth": lambda _, age: (age,),
    "lex": _lex,
    "mea": lambda activation, age: (_tags(activation)[0], *_lex(activation, age)),
    "simplicity": lambda activation, age: (activation.terminal.specificity, age),
    "complexity": lambda activation, age: (-activation.terminal.specificity, age),
    "random": lambda activation, age: (activation.lot, age),
    "experta": _experta,
}
