"""Files of facts in CLIPS notation. They hold constants only, so reading one never runs code."""

from __future__ import annotations

import os
from collections.abc import Iterator
from itertools import groupby
from typing import Any

from defrule.clips.kinds import CONSTANT_TYPES
from defrule.clips.namespace import namespace_of
from defrule.clips.reader import Form, read
from defrule.engine import KnowledgeEngine, runtime_of
from defrule.errors import DefruleError
from defrule.files import read_text
from defrule.process import rare_collection
from defrule.values import String


def read_facts(path: str | os.PathLike[str]) -> list[Form]:
    return facts_in(read_text(os.fspath(path)), os.fspath(path))


def facts_in(text: str, file: str) -> list[Form]:
    """Each fact as a form: its name, then constants and `(slot constant ...)` forms."""
    facts = list(_unwrapped(read(text, file), 0))
    for fact in facts:
        fact.symbol(0, "a symbol as a fact's first field")
        if not CONSTANT_TYPES.issuperset(map(type, fact)):
            _check_constants(fact, slots=True)
    return facts


def _unwrapped(form: Form, start: int) -> Iterator[Form]:
    """The facts may stand inside `deffacts` or `assert`."""
    for index in range(start, len(form)):
        item = form.form(index, "a fact in brackets")
        if item.head == "deffacts" and type(item[-1]) is Form:
            yield from _unwrapped(item, 3 if len(item) > 2 and type(item[2]) is String else 2)
        elif item.head == "assert" and type(item[-1]) is Form:
            yield from _unwrapped(item, 1)
        elif item.head in ("defrule", "deftemplate", "deffunction", "defglobal", "defmodule"):
            raise item.error(f"a facts file holds only facts; give the {item.head} as part of the program", 0)
        else:
            yield item


def _check_constants(form: Form, slots: bool) -> None:
    for index, item in enumerate(form):
        if slots and type(item) is Form:
            item.symbol(0, "a slot's name")
            _check_constants(item, slots=False)
        elif type(item) not in CONSTANT_TYPES:
            raise form.error("a facts file holds only constants, not variables or calls", index)


def fields_of(fact: Form) -> list[tuple[str | None, Any]]:
    """A fact's values by slot, as `Relation.fields` gives them."""
    ordered = tuple(item for item in fact[1:] if type(item) is not Form)
    slots = [(item[0], item[1] if len(item) == 2 else tuple(item[1:])) for item in fact if type(item) is Form]
    return [(None, ordered), *slots] if ordered or not slots else list(slots)


@rare_collection()
def assert_facts(engine: KnowledgeEngine, path: str | os.PathLike[str]) -> int:
    """Assert a file's facts, or none of them if one is wrong. Returns how many it holds."""
    return assert_forms(engine, read_facts(path))


def assert_forms(engine: KnowledgeEngine, forms: list[Form]) -> int:
    if namespace_of(engine):
        _assert_in_clips_engine(engine, forms)
    else:
        KnowledgeEngine.declare(engine, *[_python_fact(engine, form) for form in forms])
    return len(forms)


def _python_fact(engine: KnowledgeEngine, form: Form) -> Any:
    try:
        return KnowledgeEngine.fact_from_clips(engine, form[0], fields_of(form))
    except DefruleError as error:
        raise form.error(error.message) from None


def _assert_in_clips_engine(engine: Any, forms: list[Form]) -> None:
    from defrule.clips.parser.expressions import ExpressionParser
    from defrule.clips.parser.scope import Scope

    scope = Scope(engine.namespace)
    parse = ExpressionParser(scope).constant_fact
    python_names = {relation.name for relation in runtime_of(engine).relations.values() if relation.keyed}
    facts = []
    for form in forms:
        if form[0] in python_names:
            facts.append(_python_fact(engine, form))
        elif Form in map(type, form) and scope.template(form).slots is None:  # it would be taken for a call
            raise scope.missing_template(form, [*map(type, form)].index(Form))
        else:
            facts.append(parse(form))
    if forms:
        engine.function_state.note_symbols(forms[0].document.text)
    for from_python, run in groupby(facts, lambda fact: isinstance(fact, dict)):
        if from_python:
            engine.declare(*run)
        else:
            engine.assert_facts(run)
