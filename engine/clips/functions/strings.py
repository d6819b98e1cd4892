"""Functions on strings and symbols."""

import cython

from ...model.values import FALSE, InstanceName, String, from_token, written
from . import tokens
from .registry import (
    INTEGER,
    PRIMITIVE,
    STRING,
    SYMBOL,
    TEXT,
    builtin,
    kind,
)

if cython.compiled:
    from cython import cast  # to `str`, it lets a String go by C's own string functions
else:
    from typing import cast

# CLIPS changes the case of ASCII letters only.
_LOWER = {code: code + 32 for code in range(ord("A"), ord("Z") + 1)}
_UPPER = {lower: upper for upper, lower in _LOWER.items()}

_NAME = kind("a symbol or an instance name", str, InstanceName)


def _joined(parts: tuple[object, ...]) -> str:
    return "".join([part if isinstance(part, str) else written(part) for part in cast(tuple, parts)])  # type: ignore[type-arg]


@builtin("sym-cat", PRIMITIVE, result=SYMBOL, least=1)
def concatenate(*parts: object) -> str:
    return _joined(parts)


@builtin("str-cat", PRIMITIVE, result=STRING, least=1)
def concatenate_string(*parts: object) -> String:
    return String(_joined(parts))


@builtin("str-length", TEXT, result=INTEGER)
def length(text: str) -> int:
    return len(text)


@builtin("str-byte-length", TEXT, result=INTEGER)
def byte_length(text: str) -> int:
    return len(text.encode(errors="replace"))


@builtin("upcase", TEXT, result=TEXT)
def upcase(text: str) -> str:
    return type(text)(cast(str, text).upper() if cast(str, text).isascii() else text.translate(_UPPER))


@builtin("lowcase", TEXT, result=TEXT)
def lowcase(text: str) -> str:
    return type(text)(cast(str, text).lower() if cast(str, text).isascii() else text.translate(_LOWER))


@builtin("str-compare", TEXT, TEXT, INTEGER, result=INTEGER)
def compare(left: str, right: str, count: int = -1) -> int:
    if count >= 0:
        left, right = left[:count], right[:count]
    return (left > right) - (left < right)


@builtin("sub-string", INTEGER, INTEGER, TEXT, result=STRING)
def substring(first: int, last: int, text: str) -> String:
    start, stop = first - 1 if first > 0 else 0, last if last > 0 else 0
    return String(cast(str, text)[start:stop])


@builtin("str-index", TEXT)
def index(part: str, text: str) -> int | str:
    return cast(str, text).find(part) + 1 or FALSE


@builtin("str-replace", TEXT, result=TEXT)
def replace(text: str, old: str, new: str) -> str:
    return type(text)(text.replace(old, new)) if old else text


@builtin("string-to-field", TEXT)
def first_field(text: str) -> object:
    token = tokens.next_token(text)[1]
    return from_token(token) if token else tokens.EOF


@builtin("symbol-to-instance-name", SYMBOL)
def to_instance_name(symbol: str) -> InstanceName:
    return InstanceName(symbol)


@builtin("instance-name-to-symbol", _NAME, result=SYMBOL)
def to_symbol(name: str) -> str:
    return str(name)
