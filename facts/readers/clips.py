"""CLIPS facts, loose or in deffacts, in any of three shapes:

(item 6 large red wedge no)
(day (outlook sunny) (play no))
(feature 6 size large) (class 6 no)
"""

from collections import defaultdict
from typing import Any

import numpy as np

from defrule.clips.kinds import CONSTANT_TYPES
from defrule.clips.reader import Form, Name
from defrule.clips.reader import read as read_forms
from defrule.errors import LoadError
from defrule.facts.kinds import as_id
from defrule.facts.numerals import typed_text
from defrule.facts.options import ReadOptions
from defrule.facts.sheet import Sheet, text_column
from defrule.values import NIL

Record = tuple[Form, dict[str, str]]  # a row's first fact, and its cells by column

_NOT_DATA = {"defrule", "deffunction", "defglobal", "defmodule", "initial-fact", "clear", "reset", "run"}


def read(file: str, text: str, options: ReadOptions) -> Sheet:
    facts, templates = _gather(read_forms(text, file))
    to_predict = tuple(as_id(_cell(fact, 1)) for fact in facts.pop("predict", []))
    if not facts:
        raise LoadError(f"{file} has no facts")
    if "feature" in facts and facts.keys() <= {"feature", "class"}:
        records = _from_features(facts["feature"], facts.get("class", []))
    elif len(facts) > 1:
        first, second, *_ = sorted(facts, key=lambda relation: -len(facts[relation]))
        raise facts[second][0].error(f"a table's facts are all of one kind, and the others are {first!r}")
    else:
        [(relation, rows)] = facts.items()
        has_slots = relation in templates or any(type(field) is Form for field in rows[0])
        records = _from_slots(rows, templates.get(relation, {})) if has_slots else _from_ordered(rows)
    names = list(dict.fromkeys(name for _, cells in records for name in cells))
    if not names:
        raise records[0][0].error("this fact has no values")
    names.sort(key="class".__eq__)
    columns = [text_column(name, [cells.get(name) for _, cells in records], options) for name in names]
    starts = np.cumsum([len(line) + 1 for line in text.split("\n")])
    lines = np.searchsorted(starts, [fact.start for fact, _ in records], side="right") + 1
    return Sheet(file, columns, lines, to_predict=to_predict)


def _gather(forms: Form) -> tuple[dict[str, list[Form]], dict[str, dict[str, str]]]:
    """The facts by relation, and each deftemplate's slots with their defaults."""
    facts: dict[str, list[Form]] = defaultdict(list)
    templates = {}
    for index in range(len(forms)):
        form = forms.form(index, "a fact")
        head = form.symbol(0, "the name of a relation")
        if head == "deftemplate":
            slots = [slot for slot in form if type(slot) is Form]
            templates[form.symbol(1, "a name")] = {slot.symbol(1, "a name"): _default(slot) for slot in slots}
        elif head in ("deffacts", "assert"):
            for fact in form:
                if type(fact) is Form:
                    facts[fact.symbol(0, "the name of a relation")].append(fact)
        elif head not in _NOT_DATA:
            facts[head].append(form)
    return facts, templates


def _default(slot: Form) -> str:
    for facet in slot:
        if type(facet) is Form and facet.head == "default" and len(facet) == 2:
            return _cell(facet, 1) if type(facet[1]) in CONSTANT_TYPES else ""
    return ""


def _cell(form: Form, index: int) -> str:
    value: Any = form[index] if index < len(form) else None
    if type(value) is str:
        return "" if value == NIL else value
    if type(value) in CONSTANT_TYPES:
        return typed_text(value)
    if value == Name(""):
        return ""
    raise form.expected("a value", index)


def _from_ordered(facts: list[Form]) -> list[Record]:
    width = len(facts[0]) - 1
    for fact in facts:
        if len(fact) - 1 != width:
            raise fact.error(f"this fact has {len(fact) - 1} values where the first has {width}")
    rows = [[_cell(fact, index) for index in range(1, width + 1)] for fact in facts]
    counts_up = [row[:1] for row in rows] == [[str(number + 1)] for number in range(len(rows))]
    ids = ["id"] if facts[0].head == "item" or counts_up else []
    names = [*ids, *(f"feature{number}" for number in range(1, width - len(ids))), "class"]
    return [(fact, dict(zip(names, row, strict=False))) for fact, row in zip(facts, rows, strict=True)]


def _from_slots(facts: list[Form], defaults: dict[str, str]) -> list[Record]:
    records = []
    for fact in facts:
        cells: dict[str, str] = {}
        for index in range(1, len(fact)):
            slot = fact.form(index, "a slot")
            name = slot.symbol(0, "the name of a slot")
            slot.must_end(2)
            if name in cells or (defaults and name not in defaults):
                raise slot.error(f"the slot {name!r} is given twice, or is not in the deftemplate")
            cells[name] = _cell(slot, 1) if len(slot) > 1 else ""
        records.append((fact, defaults | cells))
    return records


def _from_features(features: list[Form], classes: list[Form]) -> list[Record]:
    records: dict[str, Record] = {}
    for fact in features + classes:
        last = 3 if fact.head == "feature" else 2
        fact.must_end(last + 1)
        row, name = _cell(fact, 1), _cell(fact, 2) if last == 3 else "class"
        _, cells = records.setdefault(row, (fact, {"id": row}))
        if cells.setdefault(name, _cell(fact, last)) != _cell(fact, last):
            raise fact.error(f"{row} already has another value for {name!r}")
    return list(records.values())
