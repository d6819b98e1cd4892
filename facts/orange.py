"""The two lines that Orange writes under a header: each column's type, and then its role."""

from collections.abc import Sequence
from dataclasses import dataclass, field

_KINDS = {"continuous": "numeric", "discrete": "nominal", "string": "text", "text": "text", "time": "date"}
_SHORT_KINDS = {"c": "numeric", "d": "nominal", "s": "text", "t": "date"}
_ROLES = {"class": "target", "meta": "aside", "ignore": "aside", "weight": "aside"}
_SHORT_ROLES = {word[0]: role for word, role in _ROLES.items()}


@dataclass(frozen=True)
class Marks:
    rows: int = 0  # how many they take up
    declared: dict[str, str] = field(default_factory=dict)
    roles: dict[str, str] = field(default_factory=dict)


def marks(file: str, names: Sequence[str], below: Sequence[Sequence[str]]) -> Marks:
    """What the rows below a header say of its columns, if they are Orange's and not data."""
    if len(below) < 2:
        return Marks()
    is_tab = file.lower().endswith(".tab")  # elsewhere a lone letter is more likely data
    kinds, roles = (_KINDS | _SHORT_KINDS, _ROLES | _SHORT_ROLES) if is_tab else (_KINDS, _ROLES)
    types, flags = below[:2]
    typed = sum(cell in kinds for cell in types)
    if typed <= len(types) / 2 and not all(cell in kinds or not cell or " " in cell for cell in types):
        return Marks()  # neither types nor lists of values
    words = [[word for word in cell.split() if "=" not in word] for cell in flags]
    has_flags = all(word in roles for cell in words for word in cell)
    data = below[1 + has_flags :]
    if any(cell == other for row in data for cell, other in zip(types, row, strict=False) if cell):
        return Marks()
    if not (typed or (has_flags and any(words))):
        return Marks()
    return Marks(
        1 + has_flags,
        {name: kinds.get(cell, "nominal") for name, cell in zip(names, types, strict=False) if cell},
        {name: roles[cell[0]] for name, cell in zip(names, words, strict=False) if cell and has_flags},
    )
