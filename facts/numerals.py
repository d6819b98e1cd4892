"""Numbers as people write them: 1234.5, 1.234,5, 1 234,5, $1,234.50, 12%."""

import re
from collections.abc import Iterable
from datetime import datetime
from math import nan

from defrule.model.values import NUMBER

LONGEST = 200  # characters; the patterns backtrack, and would crawl on much more

_CURRENCY = "[$€£¥₹]"
_GROUPING = " '\u2019\xa0\u202f"

# Programs write these where they have no number. In a column of words they are words.
NO_NUMBER = frozenset({"na", "n/a", "nan", "null"})

# Either a fraction or a number of thousands.
_AMBIGUOUS = re.compile(r"[+-]?[1-9][0-9]{0,2}[.,][0-9]{3}")


def _pattern(decimal: str, thousands: str) -> re.Pattern[str]:
    whole = rf"(?:[0-9]+|[1-9][0-9]{{0,2}}(?:(?:,[0-9]{{2}})*[{thousands}{_GROUPING}][0-9]{{3}})+)"
    number = rf"(?:{whole}(?:[{decimal}][0-9]*)?|[{decimal}][0-9]+)(?:[eE][+-]?[0-9]+)?"
    return re.compile(rf"([+\u2212-]?)(?:({_CURRENCY})\s?)?(-?)({number})(?:\s?({_CURRENCY}|%))?")


_PATTERNS = {".": _pattern(".", ","), ",": _pattern(",", ".")}
_PLAIN = {
    ".": str.maketrans("", "", "," + _GROUPING),
    ",": str.maketrans(",", ".", "." + _GROUPING),
}
_UNIT = re.compile(f"{_CURRENCY}|%")


def parse(text: str, decimal: str) -> float:
    """The number that `text` is with this decimal mark, or NaN."""
    if len(text) > LONGEST:
        return nan
    if decimal == "." and NUMBER.fullmatch(text):
        return float(text)
    if not (match := _PATTERNS[decimal].fullmatch(text)):
        return nan
    try:
        size = float(match[4].translate(_PLAIN[decimal]))
    except ValueError:
        return nan
    return -size if match[3] or match[1] not in "+" else size


def is_number(text: str) -> bool:
    return len(text) <= LONGEST and any(pattern.fullmatch(text) for pattern in _PATTERNS.values())


def unit(text: str) -> str:
    match = _UNIT.search(text)
    return match[0] if match else ""


def decimal_mark(texts: Iterable[str]) -> str | None:
    """The mark shown by the first number that can be read in only one way."""
    for text in texts:
        if ("." in text or "," in text) and len(text) <= LONGEST:
            marks = [mark for mark, pattern in _PATTERNS.items() if pattern.fullmatch(text)]
            if len(marks) == 1:
                return marks[0]
    return None


def typed_text(value: object) -> str:
    """The cell for a value from a format that knows its types. A number reads back the same in any file."""
    match value:
        case None:
            return ""
        case bool():
            return str(value).upper()
        case float():
            text = repr(value).removesuffix(".0")
            return text + "0" if _AMBIGUOUS.fullmatch(text) else text  # a fourth place rules out thousands
        case datetime():
            return str(value).removesuffix(" 00:00:00")
    return str(value)
