"""A Fact class's annotations are its fields."""

from __future__ import annotations

import inspect
import re
import sys
from contextlib import suppress
from numbers import Integral, Real
from types import UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin

from ..model.errors import LoadError
from .stock import experta

_SETTINGS = ("multifield", "fields_after_multifield", "relation_name")
_CLASS_VARIABLE = re.compile(r"(\w+\.)?ClassVar\b")
_WIDER: dict[Any, Any] = {int: Integral, float: Real}  # NumPy's numbers will do, and an int is a float
_FROZEN = {list: tuple, dict: experta.utils.frozendict, set: frozenset}


class AnnotatedField(experta.Field):  # type: ignore[misc]
    """It checks the outermost type, and stands in its class as the attribute that reads it."""

    def __init__(self, name: str, annotation: Any, default: Any) -> None:
        is_sequence = (get_origin(annotation) or annotation) in (list, tuple)
        is_mandatory = default is self.NODEFAULT
        super().__init__(tuple if is_sequence else object, is_mandatory, experta.utils.freeze(default))
        self.name, self.annotation = name, annotation

    def takes_any(self, kind: type) -> bool:
        return _takes(self.annotation, kind)

    def validate(self, value: object) -> None:
        is_default = not self.mandatory and value is self.default
        if not (is_default or self.takes_any(type(value)) or value in _literals(self.annotation)):
            raise TypeError(f"{self.name} cannot be {value!r}")

    def __get__(self, fact: Any, owner: type) -> Any:
        try:
            return self if fact is None else fact[self.name]
        except KeyError:
            raise AttributeError(f"{fact!r} has no {self.name}") from None

    def __set__(self, fact: Any, value: object) -> None:
        fact[self.name] = value


def add_annotated_fields(fact_class: Any) -> None:
    fields, own = fact_class.__fields__, vars(fact_class)
    inherited = {name: field for name, field in fields.items() if isinstance(field, AnnotatedField)}
    annotations = {name: field.annotation for name, field in inherited.items() if name in own}
    for name, annotation in (annotations | inspect.get_annotations(fact_class)).items():
        if name[0] == "_" or name in _SETTINGS or _CLASS_VARIABLE.match(str(annotation)):
            continue
        has_field = name in fields and name not in inherited and name not in own  # `n: int = Field(...)`
        if hasattr(experta.Fact, name):
            if has_field:
                continue
            raise LoadError(
                f"{fact_class.__name__}.{name} would hide a method that every Fact has: "
                f"rename it, or write `{name} = Field(...)` and read it as fact[{name!r}]"
            )
        default = own.get(name, inherited[name].default if name in inherited else experta.Field.NODEFAULT)
        field = AnnotatedField(name, _evaluated(annotation, fact_class), default)
        setattr(fact_class, name, field)
        if not has_field:
            fields[name] = field


def _evaluated(annotation: Any, fact_class: type) -> Any:
    """One that names something which is not yet defined stays a string, and checks nothing."""
    if isinstance(annotation, str):
        with suppress(Exception):
            return eval(annotation, vars(sys.modules[fact_class.__module__]))
    return annotation


def _choices(annotation: Any) -> list[Any]:
    origin, arguments = get_origin(annotation), get_args(annotation)
    if origin in (Union, UnionType, Annotated):
        return [
            each for part in (arguments[:1] if origin is Annotated else arguments) for each in _choices(part)
        ]
    return [annotation]


def _literals(annotation: Any) -> list[Any]:
    return [value for each in _choices(annotation) if get_origin(each) is Literal for value in get_args(each)]


def _takes(annotation: Any, kind: type) -> bool:
    kind = bool if kind.__module__ == "numpy" and kind.__name__.startswith("bool") else kind
    for choice in _choices(annotation):
        wanted = get_origin(choice) or choice
        try:
            if wanted is Any or issubclass(kind, (wanted, _WIDER.get(wanted, ()), _FROZEN.get(wanted, ()))):
                return True
        except TypeError:  # it is no class, and so cannot be checked
            if wanted is not Literal:
                return True
    return False
