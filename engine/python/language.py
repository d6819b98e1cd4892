"""The parts of Experta's language that we replace with subclasses, and those that we add."""

from __future__ import annotations

from functools import cached_property
from typing import Any, Self

from ..model.rules import MAIN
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
    """Marks a method as a rule: `@Rule(conditions..., salience=0, module="MAIN", auto_focus=False)`."""

    def __new__(
        cls, *conditions: Any, salience: float = 0, module: str = MAIN, auto_focus: bool = False
    ) -> Self:
        rule: Self = super().__new__(cls, *conditions, salience=salience)
        rule.module, rule.auto_focus = module, auto_focus
        return rule


class DefFacts(_BoundPerUse, experta.DefFacts):  # type: ignore[misc]
    """Marks a generator method whose facts `reset` declares."""


class LOGICAL(experta.conditionalelement.ConditionalElement):  # type: ignore[misc]
    """Wraps a rule's first conditions. What the rule declares is retracted when they stop matching."""


class SEQ(experta.fieldconstraint.FieldConstraint):  # type: ignore[misc]
    """Matches a tuple or a list, item by item, from its first to its last."""


class MANY(experta.fieldconstraint.FieldConstraint):  # type: ignore[misc]
    """Any number of neighbouring fields, or items of a SEQ. Its constraint is on all of them, as a tuple."""


class _End(experta.fieldconstraint.FieldConstraint):  # type: ignore[misc]
    def __repr__(self) -> str:
        return "END"


END = _End()  # the fact has no more positional fields
