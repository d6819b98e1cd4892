"""CLIPS's values, chosen so that Python's own `==` and `hash` compare them as CLIPS's `eq` does.

A symbol is a `str` (TRUE, FALSE and nil too), an integer an `int`, a multifield a `tuple`, a fact address a
`FactAddress` and "no value" `None`. The rest would be mistaken for one of those, so each has a type that
equals only its own kind: `String`, `InstanceName` and `WholeFloat`. Any other float is a plain `float`.
"""

import re
from math import copysign

import cython

if not cython.compiled:
    text_hash, real_hash, same_text, is_whole = str.__hash__, float.__hash__, str.__eq__, float.is_integer

TRUE, FALSE, NIL = "TRUE", "FALSE", "nil"
INTEGER_LIMIT = 2**63


class Text(str):
    __slots__ = ()

    def __hash__(self) -> int:
        return text_hash(self)

    def __eq__(self, other: object) -> bool:
        return type(other) is type(self) and same_text(self, other)

    def __ne__(self, other: object) -> bool:
        return not self == other

    def __reduce__(self) -> tuple[type, tuple[str]]:
        return type(self), (str.__str__(self),)


class String(Text):
    """`"a"`, which is not the symbol `a`."""

    __slots__ = ()


class InstanceName(Text):
    """`[a]`, held without its brackets."""

    __slots__ = ()


class WholeFloat(float):
    """`1.0`, which is not the integer `1`. Arithmetic on it gives a plain float: see `number`."""

    __slots__ = ()

    def __hash__(self) -> int:
        return real_hash(self)

    def __eq__(self, other: object) -> bool:
        return type(other) is WholeFloat and +self == +other and copysign(1, self) == copysign(1, other)

    def __ne__(self, other: object) -> bool:
        return not self == other

    def __reduce__(self) -> tuple[type, tuple[float]]:
        return WholeFloat, (+self,)


def number(result: float) -> float:
    """The result of Python arithmetic as a CLIPS value. Integers wrap at 64 bits."""
    if isinstance(result, int):
        if -INTEGER_LIMIT <= result < INTEGER_LIMIT:
            return result
        return (result + INTEGER_LIMIT) % (2 * INTEGER_LIMIT) - INTEGER_LIMIT
    return WholeFloat(result) if is_whole(result) else result


NUMBER = re.compile(r"[+-]?(?:[0-9]+(?:\.[0-9]*)?|\.[0-9]+)(?:[eE][+-]?[0-9]+)?")
_SYMBOL = re.compile(r'(?!\$?\?|\[.+\]$)[^\s\x00-\x1f\x7f"()&|~;][^\s\x00-\x1f\x7f"()&|~;<]*')
_ESCAPE = re.compile(r'\\(.)|"', re.DOTALL)


def from_token(token: str) -> object:
    """The value that one token of CLIPS text stands for. Integers stop at the 64-bit limits."""
    if token[0].isalpha():
        return token
    if token.isdigit() and token.isascii() and len(token) < 19:
        return int(token)
    if token[0] == '"':
        return String(_ESCAPE.sub(r"\1", token) if "\\" in token else token[1:-1])
    if NUMBER.fullmatch(token):
        if not token.lstrip("+-").isdigit():
            return number(float(token))
        size = int(token.lstrip("+-0")[:20] or "0")  # twenty digits are already past the limit
        return max(-size, -INTEGER_LIMIT) if token[0] == "-" else min(size, INTEGER_LIMIT - 1)
    if token[0] == "[" and token[-1] == "]" and len(token) > 2:
        return InstanceName(token[1:-1])
    return token


def is_symbol(text: str) -> bool:
    """Whether CLIPS reads `text`, unquoted, as that very symbol."""
    return bool(_SYMBOL.fullmatch(text)) and not NUMBER.fullmatch(text)


def quoted(text: str) -> str:
    return '"' + text.replace("\\", "\\\\").replace('"', '\\"') + '"'


def written(value: object) -> str:
    """A value as CLIPS shows it inside a fact or a multifield."""
    if type(value) is str or type(value) is int:  # the commonest, ahead of the slower class patterns
        return str(value)
    if isinstance(value, float):
        text = f"{value:.15g}"
        if text == "nan" and copysign(1, value) < 0:
            text = "-nan"
        return text if "." in text or "e" in text else text + ".0"
    match value:
        case String():
            return f'"{value}"'
        case InstanceName():
            return f"[{value}]"
        case tuple():
            return "(" + " ".join(map(written, value)) + ")"
        case None:
            return ""
    return str(value)


def printed(value: object) -> str:
    """A value as `printout` shows it."""
    return str(value) if type(value) is String else written(value)
