"""CLIPS facts, loose or in deffacts, in any of three shapes:

(item 6 large red wedge no)
(day (outlook sunny) (play no))
(feature 6 size large) (class 6 no)
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import chain, repeat
from types import NoneType
from typing import Any

import numpy as np

from defrule.clips.bulk import Block, BulkReader
from defrule.clips.kinds import CONSTANT_TYPES, NUMBER
from defrule.clips.reader import FactRun, Form, Name
from defrule.clips.reader import read as read_forms
from defrule.model.errors import LoadError
from defrule.model.values import NIL

from ..kinds import as_id
from ..layout import HEAD_ROWS
from ..numerals import typed_text
from ..options import ReadOptions
from ..sheet import Sheet, recoded, tidied
from ..table import Column

Columns = dict[str, Sequence[Any]]  # constants by name; a missing one is None or nil

_NOT_DATA = {"defrule", "deffunction", "defglobal", "defmodule", "initial-fact", "clear", "reset", "run"}


def read(file: str, text: str, options: ReadOptions) -> Sheet:
    facts, templates = _gather(read_forms(text, file, skim=True, of_facts=True))
    to_predict = tuple(as_id(_text(_value(fact, 1))) for fact in facts.pop("predict", []))
    if not facts:
        raise LoadError(f"{file} has no facts")
    if "feature" in facts and facts.keys() <= {"feature", "class"}:
        rows, columns = _from_features(facts["feature"], facts.get("class", []))
    elif len(facts) > 1:
        first, second, *_ = sorted(facts, key=lambda relation: -len(facts[relation]))
        raise facts[second][0].error(f"a table's facts are all of one kind, and the others are {first!r}")
    else:
        [(relation, rows)] = facts.items()
        has_slots = relation in templates or any(type(field) is Form for field in rows[0])
        columns = _from_slots(rows, templates.get(relation, {})) if has_slots else _from_ordered(rows)
    if not columns:
        raise rows[0].error("this fact has no values")
    names = sorted(columns, key="class".__eq__)
    starts = np.cumsum([len(line) + 1 for line in text.split("\n")])
    lines = np.searchsorted(starts, [fact.start for fact in rows], side="right") + 1
    table = [_column(name, columns[name], options) for name in names]
    return Sheet(file, table, lines, to_predict=to_predict, roles={"id": "id"})


def _gather(forms: Form) -> tuple[dict[str, list[Form]], dict[str, dict[str, Any]]]:
    """The facts by relation, and each deftemplate's slots with their defaults."""
    facts: dict[str, list[Form]] = defaultdict(list)
    templates = {}
    reader = BulkReader(lambda form: form, _forms_like)
    for index, item in enumerate(forms):
        for form in _expanded(item if type(item) is FactRun else forms.form(index, "a fact"), reader):
            head = form.symbol(0, "the name of a relation")
            if head == "deftemplate":
                slots = [slot for slot in form if type(slot) is Form]
                templates[form.symbol(1, "a name")] = {
                    slot.symbol(1, "a name"): _default(slot) for slot in slots
                }
            elif head in ("deffacts", "assert"):
                for fact in chain.from_iterable(_expanded(each, reader) for each in form):
                    facts[fact.symbol(0, "the name of a relation")].append(fact)
            elif head not in _NOT_DATA:
                facts[head].append(form)
    return facts, templates


def _expanded(item: Any, reader: BulkReader[Form]) -> list[Form]:
    if type(item) is not FactRun:
        return [item] if type(item) is Form else []
    forms = reader.facts(item)
    for form, match in zip(forms, item.matches(), strict=True):
        form.start, form.end = match.span(1)
    return forms


def _forms_like(example: Form, block: Block) -> Iterator[Form]:
    """Their slots have no place in the text: whatever is wrong with one is reported of the example."""
    if example.head != "deftemplate":
        slots = [
            map(Form, zip(repeat(name, block.size), *fields, strict=True))
            for name, fields in block.slots.items()
        ]
        for form in map(Form, block.rows([repeat(example[0], block.size), *block.ordered, *slots])):
            form.document = example.document
            yield form


def _default(slot: Form) -> Any:
    for facet in slot:
        if type(facet) is Form and facet.head == "default" and len(facet) == 2:
            return facet[1] if type(facet[1]) in CONSTANT_TYPES else None
    return None


def _value(form: Form, index: int) -> Any:
    value = form[index] if index < len(form) else None
    if type(value) in CONSTANT_TYPES:
        return value
    if value == Name(""):
        return None
    raise form.expected("a value", index)


def _text(value: Any) -> str:
    return "" if value == NIL else typed_text(value)


def _column(name: str, values: Sequence[Any], options: ReadOptions) -> Column:
    if _are_measurements(name, values, options):
        numbers = [None if value == NIL else value for value in values] if NIL in values else values
        if np.nanmax(np.abs((column := Column.numeric(name, numbers)).data)) < 2**53:
            return column
    distinct = Column.nominal(name, values)
    return tidied(recoded(distinct, map(_text, distinct.levels)), options)


def _are_measurements(name: str, values: Sequence[Any], options: ReadOptions) -> bool:
    """Numbers that are too varied to be classes, and whose spelling no option asks for."""
    if options.missing or options.decimal or options.keeps_spelling(name):
        return False
    is_id = name.casefold() == (options.id or "id").strip().casefold()
    types = set(map(type, values))
    if str in types and all(value == NIL for value in values if type(value) is str):
        types.remove(str)
    are_numbers = types <= ({int} if is_id else {*NUMBER, NoneType})
    return are_numbers and len(set(values[:HEAD_ROWS])) > HEAD_ROWS / 2


def _from_ordered(facts: list[Form]) -> Columns:
    width = len(facts[0]) - 1
    for fact in facts:
        if len(fact) - 1 != width:
            raise fact.error(f"this fact has {len(fact) - 1} values where the first has {width}")
    if not CONSTANT_TYPES.issuperset(map(type, chain.from_iterable(facts))):
        for fact in facts:
            fact[1:] = [_value(fact, index) for index in range(1, width + 1)]
    _, *columns = zip(*facts, strict=True)
    counting = (_text(value) == str(number) for number, value in enumerate(chain(*columns[:1]), 1))
    ids = ["id"] if facts[0].head == "item" or all(counting) else []
    names = [*ids, *(f"feature{number}" for number in range(1, width - len(ids))), "class"]
    return dict(zip(names, columns, strict=False))


def _from_slots(facts: list[Form], defaults: dict[str, Any]) -> Columns:
    records = []
    for fact in facts:
        cells: dict[str, Any] = {}
        for index in range(1, len(fact)):
            slot = fact.form(index, "a slot")
            name = slot.symbol(0, "the name of a slot")
            slot.must_end(2)
            if name in cells or (defaults and name not in defaults):
                raise slot.error(f"the slot {name!r} is given twice, or is not in the deftemplate")
            cells[name] = _value(slot, 1) if len(slot) > 1 else None
        records.append(defaults | cells)
    return _as_columns(records)


def _from_features(features: list[Form], classes: list[Form]) -> tuple[list[Form], Columns]:
    """With each row's first fact."""
    records: dict[str, tuple[Form, dict[str, Any]]] = {}
    for fact in features + classes:
        last = 3 if fact.head == "feature" else 2
        fact.must_end(last + 1)
        row, name = _text(_value(fact, 1)), _text(_value(fact, 2)) if last == 3 else "class"
        _, cells = records.setdefault(row, (fact, {"id": row}))
        earlier = cells.setdefault(name, value := _value(fact, last))
        if earlier is not value and _text(earlier) != _text(value):
            raise fact.error(f"{row} already has another value for {name!r}")
    return [fact for fact, _ in records.values()], _as_columns([cells for _, cells in records.values()])


def _as_columns(records: list[dict[str, Any]]) -> Columns:
    names = dict.fromkeys(chain.from_iterable(records))
    return {name: [cells.get(name) for cells in records] for name in names}
