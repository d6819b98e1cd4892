"""Questions about a value's type and identity."""

from typing import Any

from ...kernel.elements import FactAddress
from ...kernel.instances import Instance
from ...model.values import InstanceName, String
from ..constraints import TYPE_NAMES
from .registry import (
    BOOLEAN,
    FLOAT,
    INTEGER,
    LEXEME,
    NUMBER,
    SYMBOL,
    builtin,
    reject,
)

TYPE_TESTS: dict[str, frozenset[type]] = {}
_NOT_EXTERNAL = {*TYPE_NAMES, tuple, type(None)}


def _type_predicate(names: str, *types: type) -> None:
    TYPE_TESTS[names.split()[0]] = frozenset(types)
    builtin(names, result=BOOLEAN)(lambda value: type(value) in types)


_type_predicate("numberp", *NUMBER.types)
_type_predicate("integerp", int)
_type_predicate("floatp", *FLOAT.types)
_type_predicate("lexemep", *LEXEME.types)
_type_predicate("stringp", String)
_type_predicate("symbolp wordp", str)
_type_predicate("multifieldp sequencep", tuple)
_type_predicate("fact-addressp", FactAddress)
_type_predicate("instance-namep", InstanceName)


@builtin("external-addressp pointerp", result=BOOLEAN)
def is_external(value: object) -> bool:
    """An object that a Python function handed in."""
    return type(value) not in _NOT_EXTERNAL


@builtin("type", result=SYMBOL)
def type_name(engine: Any, value: object) -> str:
    if value is None:
        reject("type", 1, "a value", value)
    if type(value) is InstanceName or type(value) is Instance:
        return str(engine.objects.population.find(value, "type").layout.name)
    return "MULTIFIELD" if type(value) is tuple else TYPE_NAMES.get(type(value), "EXTERNAL-ADDRESS")


@builtin("evenp", INTEGER, result=BOOLEAN)
def is_even(value: int) -> bool:
    return not value & 1


@builtin("oddp", INTEGER, result=BOOLEAN)
def is_odd(value: int) -> bool:
    return bool(value & 1)


@builtin("eq", result=BOOLEAN, least=2)
def same(first: object, *others: object) -> bool:
    return others.count(first) == len(others)


@builtin("neq", result=BOOLEAN, least=2)
def different(first: object, *others: object) -> bool:
    return first not in others
