"""The parts of Experta's language that we replace with subclasses, and the one that we add."""

from __future__ import annotations

from functools import cached_property
from typing import Any

from .stock import experta

_update = dict.update


class Fact(experta.Fact):  # type: ignore[misc]
    """Experta's Fact, several times quicker to make.

    Set `multifield` to the position of a field that holds a tuple, and CLIPS notation spreads it out:
    `Collect(6, ("no", "yes"))` is `(collect 6 no yes)`.
    """

    def __init__(self, /, *fields: Any, **slots: Any) -> None:
        try:
            if fields:
                hash(fields)
                self |= enumerate(fields)  # quicker than `update`, which first looks for `keys`
            if slots:
                hash((*slots.values(),))
                _update(self, slots)
        except TypeError:  # a list, dict or set, which Experta freezes
            super().update(dict(enumerate(fields)) | slots)

    def update(self, mapping: Any) -> None:
        if mapping and "__factid__" in self:
            raise RuntimeError("a declared fact cannot change; use the engine's modify")
        try:
            hash((*mapping.values(),))
        except TypeError:
            super().update(mapping)
        else:
            _update(self, mapping)

    def copy(self) -> Any:
        if type(self).__init__ is not Fact.__init__ or "__bind__" in self:
            return super().copy()
        copy = dict.__new__(type(self))
        _update(copy, self)
        copy.pop("__factid__", None)
        return copy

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
