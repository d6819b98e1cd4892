"""The parts of Experta's language that we replace with subclasses, and those that we add."""

from __future__ import annotations

import sys
from functools import cache, cached_property
from traceback import walk_stack
from typing import TYPE_CHECKING, Any, Self

from ..model.rules import MAIN
from . import bases
from .annotations import add_annotated_fields
from .declaring import copy_fact, fill_fact, update_fact
from .stock import experta


class Fact(bases.Fact):
    """Experta's Fact, several times quicker to make. A subclass's annotations are its fields.

    Set `multifield` to the position of a field that holds a tuple, and CLIPS notation spreads it out:
    `Collect(6, ("no", "yes"))` is `(collect 6 no yes)`.
    """

    _clips_fields: Any = None  # of the CLIPS fact that it shows or copies, so that strings stay strings

    if not TYPE_CHECKING:
        __init__, update, copy = fill_fact, update_fact, copy_fact

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        if not _is_written_for_experta(cls.__module__):
            add_annotated_fields(cls)

    def __reduce__(self) -> tuple[Any, ...]:
        """Experta keeps a fact's hash, which another process would not share."""
        kind, name = type(self), vars(type(self)).get("relation_name")
        state = {key: value for key, value in vars(self).items() if key != "_hash"}
        return restored_fact, (name if name and kind is class_for(name) else kind, dict(self)), state or None

    @cached_property
    def __defaults(self) -> dict[Any, Any]:
        """Experta's `__missing__` keeps here the defaults that it has worked out."""
        return {}


def _is_written_for_experta(module: str) -> bool:
    """`defrule run` lends such a program our Fact as Experta's, to which annotations mean nothing."""
    if getattr(sys.modules["experta"], "Fact", None) is not Fact:
        return False
    codes = (
        frame.f_code for frame, _ in walk_stack(sys._getframe()) if frame.f_globals.get("__name__") == module
    )
    return any(code.co_name == "<module>" and {"experta", "pyknow"} & {*code.co_names} for code in codes)


@cache
def class_for(relation_name: str) -> Any:
    """For a CLIPS relation that no class of the user's shares."""
    name = "".join(map(str.capitalize, relation_name.split("-")))
    return type(name, (Fact,), {"relation_name": relation_name})


def restored_fact(kind: Any, contents: dict[Any, Any]) -> Any:
    """Pickles name this function."""
    fact = dict.__new__(class_for(kind) if isinstance(kind, str) else kind)
    dict.update(fact, contents)
    return fact


@experta.utils.freeze.register(Fact)  # type: ignore[untyped-decorator]
def _kept(fact: Fact) -> Fact:
    """A fact within a fact stays itself. Frozen like other dicts, it would hash differently, and not join."""
    return fact


class InitialFact(Fact, bases.InitialFact):
    """The fact f-0, which `reset` declares."""


class _BoundPerUse:
    """Experta stores the engine on the rule that all engines share. A copy keeps engines apart."""

    def __get__(self, engine: object, owner: type) -> Any:
        if engine is None:
            return self
        bound = type(self).__new__(type(self), *(self if isinstance(self, tuple) else ()))
        vars(bound).update(vars(self), _wrapped_self=engine)
        return bound


class Rule(_BoundPerUse, bases.Rule):
    """Marks a method as a rule: `@Rule(conditions..., salience=0, module="MAIN", auto_focus=False)`."""

    module: str
    auto_focus: bool

    def __new__(
        cls, *conditions: Any, salience: float = 0, module: str = MAIN, auto_focus: bool = False
    ) -> Self:
        rule = super().__new__(cls, *conditions, salience=salience)
        rule.module, rule.auto_focus = module, auto_focus
        return rule

    def __reduce__(self) -> str:
        """Like a function, it is pickled by its name, and is its own copy."""
        return str(getattr(self, "__qualname__", "<unnamed>"))


class DefFacts(_BoundPerUse, bases.DefFacts):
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
