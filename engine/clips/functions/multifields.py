"""Functions on multifields. Positions count from 1, and ranges include both ends."""

from collections.abc import Sequence
from itertools import chain

from ...kernel.control import position_of, spliced
from ...model.errors import EvaluationError
from ...model.values import FALSE, NIL, String, quoted, written
from . import tokens
from .registry import (
    ANY,
    BOOLEAN,
    INTEGER,
    LEXEME,
    MULTIFIELD,
    STRING,
    builtin,
    kind,
    reject,
)

Fields = tuple[object, ...]

_SIZED = kind("a multifield, a symbol or a string", tuple, *LEXEME.types)


@builtin("create$ mv-append", result=MULTIFIELD)
def create(*parts: object) -> Fields:
    return spliced(parts)


@builtin("length$ length", _SIZED, result=INTEGER)
def length(fields: Fields | str) -> int:
    """Up to CLIPS 6.3 it measured text too."""
    return len(fields)


@builtin("nth$ nth", INTEGER, MULTIFIELD)
def nth(position: int, fields: Fields) -> object:
    return fields[position - 1] if 0 < position <= len(fields) else NIL


@builtin("first$", MULTIFIELD, result=MULTIFIELD)
def first(fields: Fields) -> Fields:
    return fields[:1]


@builtin("rest$", MULTIFIELD, result=MULTIFIELD)
def rest(fields: Fields) -> Fields:
    return fields[1:]


@builtin("subseq$", MULTIFIELD, INTEGER, result=MULTIFIELD)
def subsequence(fields: Fields, start: int, end: int) -> Fields:
    return fields[start - 1 if start > 0 else 0 : end if end > 0 else 0]


@builtin("member$ member", ANY, MULTIFIELD)
def member(item: object, fields: Fields) -> object:
    """The position of a field, or the first and last positions of a run of them."""
    if type(item) is not tuple:
        return position_of(item, fields) or FALSE
    for start in range(len(fields) - len(item) + 1):
        if fields[start : start + len(item)] == item:
            return start + 1 if len(item) == 1 else (start + 1, start + len(item))
    return FALSE


@builtin("subsetp subset", MULTIFIELD, result=BOOLEAN)
def is_subset(part: Fields, whole: Fields) -> bool:
    return set(whole).issuperset(part)


def _splice(name: str, fields: Fields, start: int, end: int, new: Fields) -> Fields:
    if not 1 <= start <= end <= len(fields):
        wanted = f"position {start}" if start == end else f"positions {start} to {end}"
        raise EvaluationError(f"{name} finds no {wanted} in a multifield of length {len(fields)}")
    return fields[: start - 1] + new + fields[end:]


@builtin("delete$", MULTIFIELD, INTEGER, result=MULTIFIELD)
def delete(fields: Fields, start: int, end: int) -> Fields:
    return _splice("delete$", fields, start, end, ())


@builtin("replace$", MULTIFIELD, INTEGER, INTEGER, ANY, result=MULTIFIELD, least=4)
def replace(fields: Fields, start: int, end: int, *new: object) -> Fields:
    return _splice("replace$", fields, start, end, create(*new))


@builtin("insert$", MULTIFIELD, INTEGER, ANY, result=MULTIFIELD, least=3)
def insert(fields: Fields, position: int, *new: object) -> Fields:
    if position < 1:
        reject("insert$", 2, "a position of at least 1", position)
    return fields[: position - 1] + create(*new) + fields[position - 1 :]


@builtin("delete-member$", MULTIFIELD, ANY, result=MULTIFIELD, least=2)
def delete_members(fields: Fields, *items: object) -> Fields:
    if tuple not in map(type, items):
        return tuple([field for field in fields if field not in items])
    return _substitute(fields, (), [create(item) for item in items])


@builtin("replace-member$", MULTIFIELD, ANY, result=MULTIFIELD, least=3)
def replace_members(fields: Fields, new: object, *items: object) -> Fields:
    if fields and () in items:
        reject("replace-member$", items.index(()) + 3, "something to look for", ())
    return _substitute(fields, create(new), [create(item) for item in items])


def _substitute(fields: Fields, new: Fields, runs: Sequence[Fields]) -> Fields:
    """Put `new` in the place of each run, leftmost first. Runs that form across a deletion go too."""
    done: list[object] = []
    ahead = list(reversed(fields))
    backwards = [list(reversed(run)) for run in runs if run]
    reach = 0 if new else max(map(len, runs))
    while ahead:
        run = next((run for run in backwards if ahead[-len(run) :] == run), None)
        if run is None:
            done.append(ahead.pop())
            continue
        del ahead[-len(run) :]
        done += new
        ahead += [done.pop() for _ in range(min(reach, len(done)))]
    return tuple(done)


@builtin("explode$ str-explode", STRING, result=MULTIFIELD)
def explode(text: str) -> Fields:
    return tokens.fields(text)


@builtin("implode$ str-implode", MULTIFIELD, result=STRING)
def implode(fields: Fields) -> String:
    return String(" ".join([quoted(field) if type(field) is String else written(field) for field in fields]))


@builtin("union$", MULTIFIELD, result=MULTIFIELD)
def union(*multifields: Fields) -> Fields:
    return tuple(dict.fromkeys(chain(*multifields)))


@builtin("intersection$", MULTIFIELD, result=MULTIFIELD)
def intersection(*multifields: Fields) -> Fields:
    others = [set(fields) for fields in multifields[1:]]
    return tuple([field for field in union(*multifields[:1]) if all(field in other for other in others)])


@builtin("difference$", MULTIFIELD, result=MULTIFIELD)
def difference(fields: Fields, *others: Fields) -> Fields:
    unwanted = set(chain(*others))
    return tuple([field for field in union(fields) if field not in unwanted])


# Earlier versions of CLIPS had these, with the multifield after the positions.


@builtin("mv-subseq", INTEGER, INTEGER, MULTIFIELD, result=MULTIFIELD)
def old_subsequence(start: int, end: int, fields: Fields) -> Fields:
    return subsequence(fields, start, end)


@builtin("mv-delete", INTEGER, MULTIFIELD, result=MULTIFIELD)
def old_delete(position: int, fields: Fields) -> Fields:
    return _splice("mv-delete", fields, position, position, ())


@builtin("mv-replace", INTEGER, MULTIFIELD, ANY, result=MULTIFIELD, least=3)
def old_replace(position: int, fields: Fields, *new: object) -> Fields:
    return _splice("mv-replace", fields, position, position, create(*new))
