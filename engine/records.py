"""Dataclasses that are quick to define and to make. Nothing changes one once it is made.

A frozen dataclass compiles six methods, which for the rule model and the CLIPS language came to a quarter of
a small program's whole run, and it sets each field through a call. These compile one, when the first instance
is made. Type checkers hold them to being frozen.
"""

from dataclasses import dataclass, field, fields
from functools import cached_property
from operator import attrgetter
from typing import Any, TypeVar, dataclass_transform

T = TypeVar("T")


@dataclass_transform(frozen_default=True, field_specifiers=(field,))
def entity(cls: type[T]) -> type[T]:
    """Each is equal only to itself."""
    return _plain(cls)  # type: ignore[no-any-return]


@dataclass_transform(frozen_default=True, field_specifiers=(field,))
def record(cls: type[T]) -> type[T]:
    """Two are equal if their fields are."""
    made: Any = _plain(cls)
    contents = attrgetter("__class__", *(each.name for each in fields(made) if each.compare))
    made.__eq__ = lambda self, other: isinstance(other, made) and contents(self) == contents(other)
    made.__hash__ = lambda self: hash(contents(self))
    return made  # type: ignore[no-any-return]


def _plain(cls: Any) -> Any:
    slots = cached_property not in map(type, vars(cls).values())
    cls.__doc__ = cls.__doc__ or cls.__name__  # or `dataclass` works one out, slowly
    cls.__repr__ = _shown
    made = dataclass(cls, init=False, repr=False, eq=False, slots=slots)

    def first_init(self: Any, /, *values: Any, **named: Any) -> None:
        twin: Any = type(made.__name__, (made,), {"__doc__": made.__doc__, "__slots__": ()})
        made.__init__ = dataclass(twin, repr=False, eq=False).__init__
        made.__init__(self, *values, **named)

    made.__init__ = first_init
    return made


def _shown(self: Any) -> str:
    parts = (f"{each.name}={getattr(self, each.name)!r}" for each in fields(self) if each.repr)
    return f"{type(self).__name__}({', '.join(parts)})"
