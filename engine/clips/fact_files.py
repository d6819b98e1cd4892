"""Files of facts in CLIPS notation. They hold constants only, so reading one never runs code."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from itertools import groupby
from typing import Any

from ..files import read_text
from ..model.errors import DefruleError
from ..model.values import String
from ..python.declaring import sure_types
from ..python.engine import KnowledgeEngine, runtime_of
from ..python.language import Fact
from ..python.relations import multifield
from ..python.views import keywords_of, new_fact, slot_keys, slot_reader
from ..values import to_python
from .bulk import Block, BulkReader, converted, fact_items
from .kinds import CONSTANT_TYPES
from .namespace import namespace_of
from .reader import FactRun, Form, read


def read_facts(path: str | os.PathLike[str]) -> list[Form]:
    return facts_in(read_text(os.fspath(path)), os.fspath(path))


def facts_in(text: str, file: str) -> list[Form]:
    """Each fact as a form: its name, then constants and `(slot constant ...)` forms."""
    return [_checked(item) for item in _unwrapped(read(text, file), 0) if isinstance(item, Form)]


def _unwrapped(form: Form, start: int) -> Iterator[Form | FactRun]:
    """The facts may stand inside `deffacts` or `assert`."""
    for item in fact_items(form, start):
        if isinstance(item, FactRun) or not item or type(item[-1]) not in (Form, FactRun):
            yield item
        elif item.head == "deffacts":
            yield from _unwrapped(item, 3 if len(item) > 2 and type(item[2]) is String else 2)
        elif item.head == "assert":
            yield from _unwrapped(item, 1)
        else:
            yield item


def _checked(fact: Form) -> Form:
    name = fact.symbol(0, "a symbol as a fact's first field")
    if name in ("defrule", "deftemplate", "deffunction", "defglobal", "defmodule"):
        raise fact.error(f"a facts file holds only facts; give the {name} as part of the program", 0)
    if not CONSTANT_TYPES.issuperset(map(type, fact)):
        _check_constants(fact, slots=True)
    return fact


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
    slots = [(item[0], _slot_value(item[1:])) for item in fact if type(item) is Form]
    return [(None, ordered), *slots] if ordered or not slots else list(slots)


def _slot_value(fields: Sequence[Any]) -> Any:
    return fields[0] if len(fields) == 1 else tuple(fields)


def _skimmed(path: str | os.PathLike[str]) -> Form:
    return read(read_text(os.fspath(path)), os.fspath(path), skim=True, of_facts=True)


def facts_text(path: str | os.PathLike[str]) -> str:
    """A file's facts as they are written, unchecked, without any `deffacts` or `assert` around them."""
    return "\n".join(item.text for item in _unwrapped(_skimmed(path), 0))


def assert_facts(engine: KnowledgeEngine, path: str | os.PathLike[str]) -> int:
    """Assert a file's facts, or none of them if one is wrong. Returns how many it holds."""
    document = _skimmed(path)
    return _assert(engine, _unwrapped(document, 0), document.text)


def assert_forms(engine: KnowledgeEngine, forms: list[Form]) -> int:
    return _assert(engine, forms, forms[0].document.text if forms else "")


def _assert(engine: Any, items: Iterable[Form | FactRun], text: str) -> int:
    is_clips = namespace_of(engine) is not None
    reader = _clips_reader(engine) if is_clips else _python_reader(engine)
    facts = [fact for item in items for fact in reader.facts(item)]
    if is_clips:
        engine.function_state.note_symbols(text)
    for kind, run in groupby(facts, type):
        if issubclass(kind, dict):
            KnowledgeEngine.declare(engine, *run)
        else:
            engine.assert_facts(run)
    return len(facts)


def _python_reader(engine: KnowledgeEngine) -> BulkReader[Any]:
    return BulkReader(lambda form: _python_fact(engine, _checked(form)), partial(_more_python_facts, engine))


def _python_fact(engine: KnowledgeEngine, form: Form) -> Any:
    try:
        return KnowledgeEngine.fact_from_clips(engine, form[0], fields_of(form))
    except DefruleError as error:
        raise form.error(error.message) from None


def _more_python_facts(engine: KnowledgeEngine, example: Any, block: Block) -> Iterator[Any]:
    runtime, fact_class = runtime_of(engine), example.__class__
    keys = slot_keys(block.slots, keywords_of(runtime, fact_class))
    ordered = [_python_column(to_python, column) for column in block.ordered]
    slots = [
        _python_column(slot_reader(fact_class, key), fields[0] if len(fields) == 1 else [*block.rows(fields)])
        for key, fields in zip(keys, block.slots.values(), strict=True)
    ]
    columns = dict(enumerate(ordered)) | dict(zip(keys, slots, strict=True))
    is_plain = fact_class.__init__ is Fact.__init__ and multifield(fact_class) is None
    if is_plain and all(sure_types(fact_class, key).issuperset(map(type, columns[key])) for key in columns):
        for values in block.rows([*columns.values()]):
            fact = fact_class()
            fact |= zip(columns, values)  # noqa: B905 (a keyword would slow it)
            yield fact
        return
    check = engine._facts.check
    for fields, values in zip(block.rows(ordered), block.rows(slots), strict=True):
        check(fact := new_fact(fact_class, fields, dict(zip(keys, values, strict=True))))
        yield fact


def _python_column(convert: Callable[[Any], Any], column: list[Any]) -> list[Any]:
    is_same = convert is to_python and {int, float}.issuperset(map(type, column))
    return column if is_same else converted(convert, column)


def _clips_reader(engine: Any) -> BulkReader[Any]:
    from .parser.expressions import ExpressionParser
    from .parser.facts import more_like
    from .parser.scope import Scope

    scope = Scope(engine.namespace)
    parser = ExpressionParser(scope)
    python_names = {relation.name for relation in runtime_of(engine).relations.values() if relation.keyed}

    def parse(form: Form) -> Any:
        if _checked(form)[0] in python_names:
            return _python_fact(engine, form)
        if Form in map(type, form) and scope.template(form).slots is None:  # it would be taken for a call
            raise scope.missing_template(form, [*map(type, form)].index(Form))
        return parser.constant_fact(form)

    def more(fact: Any, block: Block) -> Iterable[Any]:
        return _more_python_facts(engine, fact, block) if isinstance(fact, dict) else more_like(fact, block)

    return BulkReader(parse, more)
