"""The classes of Experta's that ours extend.

Experta has no types, and a type checker lets a subclass of what it does not know have any attribute at all.
So checkers are shown these outlines.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any, Self, TypeVar

from .stock import experta

__all__ = ["DefFacts", "Fact", "InitialFact", "KnowledgeEngine", "Rule"]

if TYPE_CHECKING:
    Method = TypeVar("Method", bound=Callable[..., Any])

    class Fact(dict[Any, Any]):
        __fields__: dict[Any, Any]
        __factid__: Any
        __bind__: Any

        def __init__(self, /, *fields: Any, **slots: Any) -> None: ...
        def __hash__(self) -> int: ...  # type: ignore[override]
        def __and__(self, other: Any) -> Any: ...
        def __or__(self, other: Any) -> Any: ...
        def __invert__(self) -> Any: ...
        def __rlshift__(self, name: str) -> Self: ...
        def copy(self) -> Self: ...
        def as_dict(self) -> dict[Any, Any]: ...
        def validate(self) -> None: ...
        def has_field_constraints(self) -> bool: ...
        def has_nested_accessor(self) -> bool: ...
        @staticmethod
        def is_special(key: object) -> bool: ...
        @classmethod
        def from_iter(cls, pairs: Iterable[tuple[Any, Any]]) -> Self: ...

    class InitialFact(Fact): ...

    class Rule(tuple[Any, ...]):
        salience: float

        def __new__(cls, *conditions: Any, salience: float = 0) -> Self: ...
        def __call__(self, method: Method, /) -> Method: ...

    class DefFacts:
        def __init__(self, order: float = 0) -> None: ...
        def __call__(self, method: Method, /) -> Method: ...

    class KnowledgeEngine:
        __matcher__: Any

else:
    Fact, InitialFact, KnowledgeEngine = experta.Fact, experta.InitialFact, experta.KnowledgeEngine
    Rule, DefFacts = experta.Rule, experta.DefFacts
