"""The Fact class that stands for each relation."""

from __future__ import annotations

from collections.abc import Hashable, Iterator
from typing import TYPE_CHECKING

from ...clips.constraints import Constraints
from ...clips.constructs import SlotDef, Template
from ...clips.reader import Form, Name
from ...library.constructs import TYPE_NAMES, clips_name
from ...model.expressions import Call, Constant
from ...model.rules import MAIN
from ...python.relations import relation_name
from ..listing import has_own_default
from .kinds import FLOAT, INTEGER, NOTHING, SYMBOL, TEXT, Kinds
from .syntax import call, indented, string, tuple_of

if TYPE_CHECKING:
    from .code import Code

_PYTHON_TYPES = {name: kind.__name__ for kind, name in TYPE_NAMES.items()}
_PYTHON_TYPES |= {"NUMBER": "int, float", "INSTANCE-NAME": "clips.InstanceName"}
_PLAIN_KINDS = {"INTEGER": INTEGER, "FLOAT": FLOAT, "STRING": TEXT, "SYMBOL": SYMBOL}


def plain_kinds(limits: Constraints) -> Kinds:
    """Those that a plain module's Field admits."""
    return NOTHING.union(*(_PLAIN_KINDS.get(name, NOTHING) for name in limits.types or ()))


def fact_class(code: Code, relation: Hashable) -> list[str]:
    plan, comments = code.plan, code.comments
    name, leading = plan.class_name(relation), comments.leading()
    lines = comments.docstring(1)
    if isinstance(relation, Template):
        if relation_name(type(name, (), {})) != relation.name:
            lines.append(f"relation_name = {string(relation.name)}")
        lines += [f"module = {string(relation.module)}"] * (relation.module != MAIN)
        lines += ["deferred = True"] * (relation in plan.deferred)
        forms = [item for item in comments.form or () if isinstance(item, Form)]
        for at, slot in enumerate(relation.slots or ()):
            lines += comments.up_to(forms[at].position) if forms else []
            lines.append(f"{plan.slots[slot.name]} = {(_field if plan.is_plain else _slot)(code, slot)}")
    return [*leading, f"class {name}(Fact):", *indented([*lines, *comments.rest()])]


def _field(code: Code, slot: SlotDef) -> str:
    limits, plan = slot.constraints, code.plan
    is_partly_listed = (
        limits.allowed and "allowed-values" not in limits.attributes and limits.restricted != limits.types
    )
    plan.need_library(is_partly_listed or "range" in limits.attributes or (slot.multi and limits.attributes))
    plan.need_library((limits.types or set()) - _PLAIN_KINDS.keys())
    plan.need_library(slot.default is not None and slot.constant_default is None)
    types = [each.__name__.replace("NoneType", "None") for each in plain_kinds(limits)]
    choices = [*map(code.constant, limits.allowed)] or sorted(
        types, key=["int", "float", "str", "bool", "None"].index
    )
    schema = (
        call("Or", *choices)
        if len(choices) > 1 or limits.allowed
        else [*choices, "tuple" if slot.multi else "object"][0]
    )
    if slot.default is None:
        return call("Field", schema, "mandatory=True")
    return call("Field", schema, f"default={code.slot_value(slot.default, slot.multi)}")


def _slot(code: Code, slot: SlotDef) -> str:
    return call(code.plan.library("Multislot" if slot.multi else "Slot"), *_attributes(code, slot))


def _attributes(code: Code, slot: SlotDef) -> Iterator[str]:
    limits = slot.constraints
    if limits.types:
        yield from (_PYTHON_TYPES.get(str(name)) or string(str(name)) for name in limits.attributes["type"])
    if clips_name(code.plan.slots[slot.name]) != slot.name:
        yield f"name={string(slot.name)}"
    for name, items in limits.attributes.items():
        if name != "type" and " " not in name and not all(isinstance(item, Name) for item in items):
            texts = ["None" if isinstance(item, Name) else code.constant(item) for item in items]
            yield f"{name.replace('-', '_')}={tuple_of(texts)}"
    if slot.default is None:
        yield "mandatory=True"
    elif slot.constant_default is None:
        value = slot.default[0] if len(slot.default) == 1 else Call("create$", slot.default)
        yield f"default={code.function(['self'], value)}"
    elif has_own_default(slot):
        yield f"default={code.slot_value([*map(Constant, slot.constant_default)], slot.multi)}"
    else:
        return
    yield from ["dynamic=True"] * slot.dynamic
