"""The parts of Experta's language that we replace with subclasses, and the one that we add."""

from __future__ import annotations

from functools import cached_property
from typing import Any

from .declaring import copy_fact, fill_fact, update_fact
from .stock import experta


class Fact(experta.Fact):  # type: ignore[misc]
    """Experta's Fact, several times quicker to make.

    Set `multifield` to the position of a field that holds a tuple, and CLIPS notation spreads it out:
    `Collect(6, ("no", "yes"))` is `(collect 6 no yes)`.
    """

    __init__, update, copy = fill_fact, update_fact, copy_fact

    @cached_property
    def __defaults(self) -> dict[Any, Any]:
        """Experta's `__missing__` keeps here the defaults that it has worked out."""
        return {}


@experta.utils.freeze.register(Fact)  # type: ignore[untyped-decorator]
def _kept(fact: Fact) -> Fact:
    """A fact within a fact stays itself. Frozen like other dicts, it would hash differently, and not join."""
    return fact


class InitialFact(Fact, experta.InitialFact):  # type: ignore[misc]
    """The fact f-0, which `reset` declares."""


class _BoundPerUse:
    """Experta stores the engine on the rule that all engines share. A copy keeps engines apart."""

    def __get__(self, engine: object, owner: type) -> Any:
        if engine is None:
            return self
        bound = type(self).__new__(type(self), *(self if isinstance(self, tuple) else ()))
        vars(bound).update(vars(self), _wrapped_self=engine)
        return bound


class Rule(_BoundPerUse, experta.Rule):  # type: ignore[misc]
    """Marks a method as a rule: `@Rule(conditions..., salience=0)`."""


class DefFacts(_BoundPerUse, experta.DefFacts):  # type: ignore[misc]
    """Marks a generator method whose facts `reset` declares."""


class LOGICAL(experta.conditionalelement.ConditionalElement):  # type: ignore[misc]
    """Wraps a rule's first conditions. What the rule declares is retracted when they stop matching."""
