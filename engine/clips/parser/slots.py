"""Parses the slots of a deftemplate."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import replace
from typing import Any

from ...model.expressions import Constant
from ..constraints import PYTHON_TYPES, TYPE_NAMES, Constraints
from ..constructs import SlotDef
from ..kinds import CONSTANT_TYPES
from ..namespace import suggestion
from ..reader import Form, Name
from .expressions import ExpressionParser

MAX_CARDINALITY = 10**6  # of the least number of fields, which a derived default must have

_IS_MULTI = {"slot": False, "multislot": True, "field": False, "multifield": True}
_NO_LIMIT, _DERIVE, _NONE = Name("VARIABLE"), Name("DERIVE"), Name("NONE")
_OPEN_ENDS = (_NO_LIMIT, "%3FVARIABLE")  # Protégé escapes the question mark
_TYPES = {
    **{name: {name} for name in PYTHON_TYPES},
    "LEXEME": {"SYMBOL", "STRING"},
    "NUMBER": {"INTEGER", "FLOAT"},
    "INSTANCE": {"INSTANCE-NAME", "INSTANCE-ADDRESS"},
}
_ALLOWED = {
    "allowed-symbols": _TYPES["SYMBOL"],
    "allowed-strings": _TYPES["STRING"],
    "allowed-lexemes": _TYPES["LEXEME"],
    "allowed-integers": _TYPES["INTEGER"],
    "allowed-floats": _TYPES["FLOAT"],
    "allowed-numbers": _TYPES["NUMBER"],
    "allowed-instance-names": _TYPES["INSTANCE-NAME"],
    "allowed-values": {TYPE_NAMES[each] for each in CONSTANT_TYPES},
}
_DEFAULTS = ("default", "default-dynamic")
_ATTRIBUTES = ("type", "range", "cardinality", "allowed-classes", *_ALLOWED, *_DEFAULTS)


def parse_slot(form: Form, parser: ExpressionParser) -> SlotDef:
    if form.head not in _IS_MULTI:
        raise form.expected("slot or multislot", 0)
    return slot_with(form.symbol(1, "the slot's name"), _IS_MULTI[form[0]], attributes_of(form), parser)


def slot_with(name: str, multi: bool, attributes: dict[str, Form], parser: ExpressionParser) -> SlotDef:
    attributes = dict(attributes)
    if "cardinality" in attributes and not multi:
        raise attributes["cardinality"].error("only a multislot can have a cardinality", 0)
    default = attributes.pop("default", None) or attributes.pop("default-dynamic", None)
    constraints = _constraints(attributes)
    derived = (Constant(constraints.derived_default()),) * ((constraints.cardinality[0] or 0) if multi else 1)
    slot = SlotDef(name, multi, constraints, derived)
    if default is None or default[1:] == [_DERIVE]:
        return slot
    if default[1:] == [_NONE]:
        return replace(slot, default=None)
    values = parser.expressions(default, 1)
    parser.check_slot(slot, values, default)
    return replace(slot, default=values, dynamic=default.head == "default-dynamic")


def attributes_of(form: Form, facets: Collection[str] = ()) -> dict[str, Form]:
    found: dict[str, Form] = {}
    for index in range(2, len(form)):
        attribute = form.form(index, "an attribute in brackets, as in (type INTEGER)")
        name = attribute.symbol(0, "an attribute's name")
        if name in ("facet", "multifacet"):
            name = _facet_name(attribute)
        elif name not in _ATTRIBUTES and name not in facets:
            hint = suggestion(name, [*_ATTRIBUTES, *facets])
            raise attribute.error(f"a slot has no attribute named {name}{hint}", 0)
        if name in found or (name in _DEFAULTS and found.keys() & _DEFAULTS):
            raise attribute.error(f"this slot has its {name} already", 0)
        found[name] = attribute
    return found


def _facet_name(form: Form) -> str:
    """A facet is a note on a slot, of the program's own choosing."""
    name = f"{form[0]} {form.symbol(1, 'a name for the facet')}"
    for index in range(2, 3 if form.head == "facet" else len(form)):
        if index == len(form) or type(form[index]) not in CONSTANT_TYPES:
            raise form.expected("a constant", index)
    return name


def _constraints(attributes: dict[str, Form]) -> Constraints:
    types = _types(attributes["type"]) if "type" in attributes else None
    allowed: list[object] = []
    restricted: set[str] = set()
    for name, form in attributes.items():
        concerned = _ALLOWED.get(name, _TYPES["NUMBER"] if name == "range" else set(PYTHON_TYPES))
        if types and not types & concerned:
            raise form.error(f"{name} does not apply to this slot's type", 0)
        if name in _ALLOWED and form[1:] != [_NO_LIMIT]:
            for index in range(1, max(2, len(form))):
                if index == len(form) or TYPE_NAMES.get(type(form[index])) not in concerned & (
                    types or concerned
                ):
                    raise form.expected(f"a constant that suits {name} and the slot's type", index)
            allowed += form[1:]
            restricted |= concerned
    return Constraints(
        types,
        tuple(allowed),
        frozenset(restricted),
        _limits(attributes.get("range"), _TYPES["NUMBER"]),
        _limits(attributes.get("cardinality"), _TYPES["INTEGER"]),
        {name: tuple(form[len(name.split()) :]) for name, form in attributes.items()},
    )


def _types(form: Form) -> frozenset[str] | None:
    if form[1:] == [_NO_LIMIT]:
        return None
    types: set[str] = set()
    for index in range(1, max(2, len(form))):
        name = form.symbol(index, "a type, such as SYMBOL or NUMBER")
        if name not in _TYPES:
            raise form.error(f"there is no type named {name}{suggestion(name, _TYPES)}", index)
        types |= _TYPES[name]
    return frozenset(types)


def _limits(form: Form | None, types: set[str]) -> tuple[Any, Any]:
    if form is None:
        return None, None
    form.must_end(3)
    for index in (1, 2):
        if index >= len(form) or (
            form[index] not in _OPEN_ENDS and TYPE_NAMES.get(type(form[index])) not in types
        ):
            raise form.expected(f"{'a number' if len(types) > 1 else 'an integer'} or ?VARIABLE", index)
    low, high = (None if item in _OPEN_ENDS else item for item in form[1:])
    if low is not None and high is not None and low > high:
        raise form.error("the lower limit is above the upper one", 1)
    if form.head == "cardinality" and not 0 <= (low or 0) <= MAX_CARDINALITY:
        raise form.error(f"the least number of fields must be from 0 to {MAX_CARDINALITY:,}", 1)
    return low, high
