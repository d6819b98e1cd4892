"""What a slot may hold."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from ..kernel.elements import FactAddress
from ..kernel.instances import Instance
from ..model.values import NIL, InstanceName, String, WholeFloat, number, written

# In the order in which a default is derived.
PYTHON_TYPES: dict[str, tuple[type, ...]] = {
    "SYMBOL": (str,),
    "STRING": (String,),
    "INTEGER": (int,),
    "FLOAT": (float, WholeFloat),
    "INSTANCE-NAME": (InstanceName,),
    "INSTANCE-ADDRESS": (Instance,),
    "FACT-ADDRESS": (FactAddress,),
    "EXTERNAL-ADDRESS": (),
}
TYPE_NAMES = {python: name for name, types in PYTHON_TYPES.items() for python in types}
_BLANKS = {
    "SYMBOL": NIL,
    "STRING": String(""),
    "INTEGER": 0,
    "FLOAT": WholeFloat(0),
    "INSTANCE-NAME": InstanceName(NIL),
}


class Placeholder:
    """The default of a slot that holds addresses."""

    def __init__(self, text: str) -> None:
        self.text = text

    def __str__(self) -> str:
        return self.text


DUMMY_INSTANCE = Placeholder("<Dummy Instance>")
_PLACEHOLDERS = {
    "INSTANCE-ADDRESS": DUMMY_INSTANCE,
    "FACT-ADDRESS": Placeholder("<Dummy Fact>"),
    "EXTERNAL-ADDRESS": Placeholder("<Pointer-C-(nil)>"),
}


@dataclass(frozen=True, slots=True)
class Constraints:
    """None stands for `?VARIABLE`: no limit."""

    types: frozenset[str] | None = None  # keys of PYTHON_TYPES
    allowed: tuple[object, ...] = ()  # from every allowed-... attribute, in written order
    restricted: frozenset[str] = frozenset()  # the types whose values must be among `allowed`
    range: tuple[Any, Any] = (None, None)
    cardinality: tuple[int | None, int | None] = (None, None)
    attributes: Mapping[str, Sequence[object]] = field(default_factory=dict)  # as written

    def fault(self, value: Any) -> str | None:
        """Why one field may not stand in the slot."""
        if not self.attributes:
            return None
        name = TYPE_NAMES.get(type(value))
        if name and self.types is not None and name not in self.types:
            return f"must be of type {self.type_names}, not {written(value)}"
        if name in self.restricted and value not in self.allowed:
            return f"must be one of {' '.join(map(written, self.allowed))}, not {written(value)}"
        if name in ("INTEGER", "FLOAT") and not _within(+value, *self.range):
            return f"must be {_span(*self.range)}, not {written(value)}"
        return None

    def count_fault(self, count: int) -> str | None:
        if _within(count, *self.cardinality):
            return None
        return f"must have {_span(*self.cardinality)} fields, not {count}"

    @property
    def type_names(self) -> str:
        return " or ".join(name for name in PYTHON_TYPES if name in (self.types or ()))

    def derived_default(self) -> object:
        name = next(name for name in PYTHON_TYPES if self.types is None or name in self.types)
        for value in self.allowed:
            if TYPE_NAMES[type(value)] == name:
                return value
        bound = next((bound for bound in self.range if bound is not None), None)
        if bound is not None and name in ("INTEGER", "FLOAT"):
            return int(bound) if name == "INTEGER" else number(float(bound))
        return _BLANKS[name] if name in _BLANKS else _PLACEHOLDERS[name]


def _within(value: float, low: float | None, high: float | None) -> bool:
    return (low is None or value >= low) and (high is None or value <= high)


def _span(low: float | None, high: float | None) -> str:
    if low is None or high is None:
        return f"at least {written(low)}" if high is None else f"at most {written(high)}"
    return f"exactly {written(low)}" if low == high else f"from {written(low)} to {written(high)}"
