"""Writing facts and constructs to a file."""

import math
import re
from collections.abc import Iterable
from typing import Any

from defrule.clips.constructs import Template
from defrule.clips.functions.facts import facts_of
from defrule.clips.functions.pretty import pretty
from defrule.clips.functions.registry import BOOLEAN, INTEGER, LEXEME, SYMBOL, builtin, reject
from defrule.elements import Element
from defrule.errors import EvaluationError
from defrule.files import replacing
from defrule.values import InstanceName, String, is_symbol, quoted, written

# Reading a file turns a carriage return into a line feed, and half a surrogate pair has no UTF-8.
_LOST_IN_FILES = re.compile("[\r\ud800-\udfff]")


def _exact(value: object) -> str | None:
    """Text that reads back as this very value, if there is any."""
    match value:
        case str() if _LOST_IN_FILES.search(value):
            return None
        case String():
            return quoted(value)
        case InstanceName():
            return written(value) if value and is_symbol(f"x{value}") else None
        case str():
            return value if is_symbol(value) else None
        case int():
            return str(value)
        case float() if math.isfinite(value):
            return written(value) if float(written(value)) == +value else repr(float(value))
        case float() if math.isinf(value):
            return "1e999" if value > 0 else "-1e999"
    return None


def _fact_line(element: Element) -> str:
    words = [element.relation.name]
    for slot, value in element.relation.fields(element):
        texts = []
        for field in value if isinstance(value, tuple) else [value]:
            if (text := _exact(field)) is None:
                raise EvaluationError(
                    f"save-facts wrote nothing: {written(field)!r} in {element!r} would not load back the same"
                )
            texts.append(text)
        words += texts if slot is None else [f"({' '.join([slot, *texts])})"]
    return f"({' '.join(words)})\n"


def _write(engine: Any, path: str, texts: Iterable[str]) -> None:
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
    _write(engine, path, map(_fact_line, elements))
    return len(elements)


@builtin("save", LEXEME, result=BOOLEAN)
def save_constructs(engine: Any, path: str) -> bool:
    """In order of definition, so that each follows what it uses."""
    texts = [pretty(construct) for construct in engine.namespace.constructs.values()]
    _write(engine, path, [text + "\n" for text in texts if text])
    return True
