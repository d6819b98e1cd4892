"""Writing facts and constructs to a file."""

import math
import re
from collections.abc import Iterable
from itertools import filterfalse
from typing import Any

from ...files import replacing
from ...kernel.elements import Element
from ...model.errors import EvaluationError
from ...model.values import FALSE, NIL, TRUE, InstanceName, String, is_symbol, written
from ...python.relations import clips_fields
from ..constructs import Template
from ..notation import literal
from .facts import facts_of
from .pretty import pretty
from .registry import BOOLEAN, INTEGER, LEXEME, SYMBOL, builtin, reject

# Reading a file turns a carriage return into a line feed, and half a surrogate pair has no UTF-8.
_LOST_IN_FILES = re.compile("[\r\ud800-\udfff]")


def reads_back(value: object) -> bool:
    match value:
        case str() if _LOST_IN_FILES.search(value):
            return False
        case String() | int():
            return True
        case InstanceName():
            return bool(value) and is_symbol(f"x{value}")
        case str():
            return is_symbol(value)
    return isinstance(value, float) and not math.isnan(value)


def _fields(element: Element) -> list[tuple[str | None, Any]]:
    if not element.relation.keyed:
        return element.relation.fields(element)
    fact = dict.__new__(type(element.fact))
    dict.update(fact, {key: _keeping_strings(value) for key, value in element.fact.items()})
    return clips_fields(fact)


def _keeping_strings(value: object) -> object:
    """As symbols, the Python strings nil, TRUE and FALSE would load back as None, True and False."""
    if isinstance(value, tuple):
        return tuple(map(_keeping_strings, value))
    return String(value) if isinstance(value, str) and value in (NIL, TRUE, FALSE) else value


def _fact_line(element: Element) -> str:
    words = [element.relation.name]
    for slot, value in _fields(element):
        fields = value if isinstance(value, tuple) else [value]
        for field in filterfalse(reads_back, fields):
            culprit = f"{written(field)!r} in {element!r}"
            raise EvaluationError(f"save-facts wrote nothing: {culprit} would not load back the same")
        words += map(literal, fields) if slot is None else [f"({' '.join([slot, *map(literal, fields)])})"]
    return f"({' '.join(words)})\n"


def write_file(engine: Any, path: str, texts: Iterable[str]) -> None:
    sources = {each.position.file for each in engine.namespace.constructs.values() if each.position}
    with replacing(str(path), sources) as draft, draft.open("w", encoding="utf-8") as file:
        file.writelines(texts)


@builtin("save-facts", LEXEME, SYMBOL, result=INTEGER)
def save_facts(engine: Any, path: str, scope: str = "local", *names: str) -> int:
    namespace = engine.namespace
    if scope not in ("local", "visible"):
        reject("save-facts", 2, "local or visible", scope)
    in_scope = (
        namespace.all(Template, namespace.current_module) if scope == "local" else namespace.visible(Template)
    )
    for argument, name in enumerate(names, 3):
        if namespace.find(Template, name) not in in_scope:
            reject("save-facts", argument, f"the name of a {scope} deftemplate", name)
    elements = facts_of(engine, {namespace.find(Template, name) for name in names} or {*in_scope})
    if names:
        elements = [each for each in elements if hasattr(each.relation, "template")]
    write_file(engine, path, map(_fact_line, elements))
    return len(elements)


@builtin("save", LEXEME, result=BOOLEAN)
def save_constructs(engine: Any, path: str) -> bool:
    """In order of definition, so that each follows what it uses."""
    texts = [pretty(construct) for construct in engine.namespace.constructs.values()]
    write_file(engine, path, [text + "\n" for text in texts if text])
    return True
