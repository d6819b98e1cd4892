"""The control strings of `format`, which follow C's `printf`."""

import math
import re
from collections.abc import Sequence
from functools import lru_cache
from typing import Any, NamedTuple

from ...model.errors import EvaluationError
from ...model.values import INTEGER_LIMIT
from .arithmetic import integer
from .registry import LEXEME, NUMBER, kind, reject

MAX_WIDTH = 1_000_000

# An `l` before the letter is from earlier versions of CLIPS, and changes nothing.
_DIRECTIVE = re.compile(r"%(?:([nrtv%])|([-+ #0]*)([0-9]*)(?:\.([0-9]*))?l*(.?))", re.DOTALL)
_ESCAPES = {"n": "\n", "r": "\r", "t": "\t", "v": "\v", "%": "%"}
_KINDS = dict.fromkeys("doxuefg", NUMBER) | {
    "s": LEXEME,
    "c": kind("a symbol, a string or an integer", int, *LEXEME.types),
}


class _Directive(NamedTuple):
    flags: str
    width: int
    precision: int | None
    letter: str
    following: str  # the text up to the next directive


def formatted(control: str, values: Sequence[object]) -> str:
    text, directives = _parse(control)
    if len(values) != len(directives):
        raise EvaluationError(
            f'format needs {len(directives)} value(s) for "{control}", but has {len(values)}'
        )
    for argument, (directive, value) in enumerate(zip(directives, values, strict=True), 3):
        if type(value) not in (expected := _KINDS[directive.letter]).types:
            reject("format", argument, f"{expected.description} for %{directive.letter}", value)
        text += _convert(directive, value) + directive.following
    return text


def values_needed(control: str) -> int:
    return len(_parse(control)[1])


@lru_cache(maxsize=1024)
def _parse(control: str) -> tuple[str, tuple[_Directive, ...]]:
    """The text before the first directive that takes a value, and those directives."""
    texts, parts, end = [""], [], 0
    for match in _DIRECTIVE.finditer(control):
        escape, flags, width, precision, letter = match.groups()
        texts[-1] += control[end : match.start()] + _ESCAPES.get(escape, "")
        end = match.end()
        if escape:
            continue
        if letter not in _KINDS:
            raise EvaluationError(f'format does not know the directive {match[0]} in "{control}"')
        if max(float(width or 0), float(precision or 0)) > MAX_WIDTH:
            raise EvaluationError(f"format allows a width or precision of at most {MAX_WIDTH:,}")
        parts.append((flags, int(width or 0), None if precision is None else int(precision or 0), letter))
        texts.append("")
    texts[-1] += control[end:]
    return texts[0], tuple(_Directive(*part, text) for part, text in zip(parts, texts[1:], strict=True))


def _convert(directive: _Directive, value: Any) -> str:
    flags, width, precision, letter, _ = directive
    if letter == "s":
        text = value[:precision]
    elif letter == "c":
        text = chr(value & 0xFF).strip("\0") if type(value) is int else value[:1]
    elif letter == "d" and precision is None:
        return f"%{flags}*d" % (width, integer(value))
    elif letter in "doxu":
        text = _integer_text(directive, integer(value))
    elif math.isfinite(value):
        return f"%{flags}*.*{letter}" % (width, 6 if precision is None else precision, value)
    else:
        text = _sign(flags, math.copysign(1, value)) + str(abs(value))
    return str(text.ljust(width) if "-" in flags else text.rjust(width))


def _integer_text(directive: _Directive, value: int) -> str:
    """Python's `%` differs from C's on negative numbers, on `#` and on a precision."""
    flags, width, precision, letter, _ = directive
    if letter == "d":
        prefix, digits = _sign(flags, value), str(abs(value))
    else:
        prefix = "0x" if letter == "x" and "#" in flags and value else ""
        digits = format(value % (2 * INTEGER_LIMIT), "d" if letter == "u" else letter)
    if precision is not None:
        digits = digits.lstrip("0").zfill(precision)
    elif "0" in flags and "-" not in flags:
        digits = digits.zfill(width - len(prefix))
    if letter == "o" and "#" in flags and not digits.startswith("0"):
        prefix = "0"
    return prefix + digits


def _sign(flags: str, value: float) -> str:
    return "-" if value < 0 else "+" if "+" in flags else " " if " " in flags else ""
