"""Faults with names in Python rules: unbound variables and mistyped fields."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from ...model.conditions import patterns_in
from ...model.rules import Code, Pattern, RuleDef, Test
from ...network.expansion import Accumulated, Row, alternatives
from ...network.runtime import Runtime
from ...python.code import PythonCode
from ...python.relations import ClassRelation
from ..words import hint
from .finding import Finding, bound_by, literals, resembling
from .supply import Sketch, Supply, Unknown, field_name


def unbound_variables(rule: RuleDef) -> Iterator[Finding]:
    for row, _ in alternatives(rule):
        bound: set[str] = set()
        yield from _in_row(rule, row, bound)
        yield from _in_code(rule, rule.action, "action", bound)


def _in_row(rule: RuleDef, row: Row, bound: set[str]) -> Iterator[Finding]:
    for item in row:
        if isinstance(item, Pattern):
            bound |= bound_by(item)
        elif isinstance(item, Test):
            yield from _in_code(rule, item.predicate, "TEST", bound)
        else:
            yield from _in_row(rule, item.row, set(bound))
            bound |= {item.condition.result} if isinstance(item, Accumulated) else set()


def _in_code(rule: RuleDef, code: Code, part: str, bound: set[str]) -> Iterator[Finding]:
    for parameter in code.parameters if isinstance(code, PythonCode) else ():
        name = parameter.name
        if name in code.variables and name not in bound and parameter.default is parameter.empty:
            if any(name in bound_by(pattern) for pattern in patterns_in(rule.conditions)):
                reason = (
                    "is bound only inside a NOT, EXISTS, FORALL or accumulator, "
                    "in some branches of an OR, or too late"
                )
            else:
                reason = "no pattern binds" + hint(resembling(name, bound))
            yield Finding(f"the {part} of rule {rule.name} takes {name}, which {reason}", code.position)


def mistyped_fields(runtime: Runtime, supply: Supply, takes_input: bool) -> Iterator[Finding]:
    """Experta lets a fact have fields that its class does not declare, so only a near miss is a fault."""
    read: set[tuple[ClassRelation, str | None]] = set()
    for rule in runtime.rules.values():
        for pattern in patterns_in(rule.conditions):
            relation = runtime.relation(pattern.relation)
            if isinstance(relation, ClassRelation):
                read.update((relation, field_name(relation, slot)) for slot in pattern.slots)
                for fault in _pattern_faults(pattern, relation, supply, takes_input):
                    yield Finding(f"in rule {rule.name}, {fault}", pattern.position)
    for made in (supply.sketches, supply.changes):
        for kind, sketches in list(made.items()):
            if isinstance(kind, ClassRelation):
                matched = {name for known, name in read if known is kind}
                for sketch in (each for each in sketches if each.position):
                    faults = _sketch_faults(sketch, kind, supply, matched)
                    yield from (Finding(fault, sketch.position) for fault in faults if fault)


def _sketch_faults(
    sketch: Sketch, relation: ClassRelation, supply: Supply, matched: set[str | None]
) -> Iterator[str]:
    """A field that only `modify` gives may also be a slip for one that the rules match."""
    for name, values in sketch.slots.items():
        if name and (fault := _value_fault(relation, name, values[0])):
            yield fault
        elif name and name not in matched:
            meant = {*relation.declared, *(() if _is_given(supply, relation, name) else matched)}
            yield _name_fault(relation, name, meant - sketch.slots.keys())


def _is_given(supply: Supply, relation: ClassRelation, name: str) -> bool:
    return any(sketch.is_open or name in sketch.slots for sketch in supply.sketches.get(relation, ()))


def _pattern_faults(
    pattern: Pattern, relation: ClassRelation, supply: Supply, takes_input: bool
) -> Iterator[str]:
    sketches = supply.contents(relation)
    given = {name for sketch in sketches for name in sketch.slots}
    is_open = takes_input or supply.is_open or any(sketch.is_open for sketch in sketches)
    meant = {*relation.declared, *(() if is_open else given)}
    meant -= {field_name(relation, slot) for slot in pattern.slots}
    for slot in pattern.slots:
        name = field_name(relation, slot)
        if name and name not in given and (fault := _name_fault(relation, name, meant)):
            yield fault
        for place, term in enumerate(() if slot.is_sequence else slot.terms):
            for value in literals(term.constraints):
                faults = [_value_fault(relation, slot.name or place, each) for each in _equal_values(value)]
                if all(faults):
                    yield faults[0]


def _name_fault(relation: ClassRelation, name: str, known: set[Any]) -> str:
    nearest = resembling(name, [each for each in known if isinstance(each, str)])
    if name in relation.declared or not nearest:
        return ""
    return f"{relation.fact_class.__name__} has no field {name}{hint(nearest)}"


def _equal_values(value: Any) -> list[Any]:
    """A pattern compares as Python does: 1 matches 1.0 and True."""
    if isinstance(value, int | float) and abs(value) < 2**53:
        return [value, *(kind(value) for kind in (int, float, bool) if kind(value) == value)]
    return [value]


def _value_fault(relation: ClassRelation, key: str | int, value: Any) -> str:
    field = relation.declared.get(key)
    default = getattr(field, "default", None)
    if field is None or isinstance(value, Unknown | tuple) or value == default or callable(default):
        return ""
    try:
        field.validate(value)
    except Exception:  # whatever the user's schema raises, as Experta has it
        return f"the field {key} of {relation.fact_class.__name__} cannot hold {value!r}"
    return ""
