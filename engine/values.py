"""Converts values between CLIPS and Python."""

from .model.values import FALSE, NIL, TRUE, String, Text, WholeFloat, is_symbol, number

__all__ = ["String", "Symbol", "from_python", "to_python"]


class Symbol(str):
    """Text that is a symbol in CLIPS, whatever it holds and wherever it goes. It equals the plain `str`."""

    __slots__ = ()


def from_python(value: object) -> object:
    """The CLIPS value that stands for a Python one. What CLIPS has no type for is left as it is."""
    match value:
        case bool():
            return TRUE if value else FALSE
        case None:
            return NIL
        case Text():
            return value
        case Symbol():
            return str(value)
        case str():
            return str(value) if is_symbol(value) else String(value)
        case float():
            return number(float(value))
        case tuple() | list():
            return tuple(map(from_python, value))
    return value


_PYTHON_CONSTANTS = {TRUE: True, FALSE: False, NIL: None}


def to_python(value: object) -> object:
    if type(value) is int or type(value) is float:
        return value
    match value:
        case Text():
            return str(value)
        case str():
            return _PYTHON_CONSTANTS.get(value, value)
        case WholeFloat():
            return float(value)
        case tuple():
            return tuple(map(to_python, value))
    return value
