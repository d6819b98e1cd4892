"""One condition in CLIPS notation. It works for any rule: a Python test shows as `str()` gives it."""

from collections.abc import Hashable
from typing import Any

from ..clips.code import Check
from ..clips.constructs import Template
from ..clips.notation import as_text, bracketed, literal
from ..model.expressions import Call, Global
from ..model.expressions import Variable as VariableNode
from ..model.rules import (
    OBJECT,
    THIS,
    Accumulate,
    AllOf,
    AnyOf,
    Condition,
    Constraint,
    Group,
    Literal,
    Negated,
    Not,
    Pattern,
    Predicate,
    Satisfies,
    Term,
    Test,
    Variable,
)
from ..model.values import quoted
from ..python.relations import relation_name
from ..values import from_python

OPERATOR_SYMBOLS = ("=", ":")  # CLIPS reads these as the start of a call, wherever a field may stand


def name_of(relation: Hashable) -> str:
    if isinstance(relation, Template):
        return relation.name
    if relation == OBJECT:
        return OBJECT
    assert isinstance(relation, type)
    return relation_name(relation)


def class_names(pattern: Pattern) -> str:
    """The most general of an object pattern's classes, as `is-a` takes them."""
    classes: frozenset[Any] = pattern.classes
    return "|".join(sorted(each.name for each in classes if classes.isdisjoint(each.inherited)))


def condition_text(condition: Condition) -> str:
    if isinstance(condition, Test):
        return bracketed("test", _predicate(condition.predicate))
    if isinstance(condition, Group):
        members = list(map(condition_text, condition.conditions))
        if isinstance(condition, Accumulate):  # CLIPS has none, so this is only to be read
            words = condition.name.lower(), str(condition.operand or ""), *members
            return f"?{condition.result} <- {bracketed(*words)}"
        if isinstance(condition, Not) and len(members) > 1:
            members = [bracketed("and", *members)]
        return bracketed(type(condition).__name__.lower(), *members)
    return (f"?{condition.address} <- " if condition.address else "") + _pattern(condition)


def _pattern(pattern: Pattern) -> str:
    words = []
    for slot in pattern.slots:
        terms = list(map(term_text, slot.terms))
        if pattern.classes and slot.name == "is-a":
            terms = ["&".join([*terms * bool(slot.terms[0].constraints), class_names(pattern)])]
        words += terms if slot.name is None else [bracketed(slot.name, *terms)]
    return bracketed(name_of(pattern.relation), *words)


def term_text(term: Term) -> str:
    """What a pattern asks of one field."""
    sign = "$?" if term.multi else "?"
    return "&".join(_constraint(each, sign) for each in term.constraints) or sign


def _constraint(constraint: Constraint, sign: str) -> str:
    match constraint:
        case Literal(value):
            value = from_python(value)
            if value in OPERATOR_SYMBOLS:
                return f"=(sym-cat {quoted(str(value))})"
            return literal(value)
        case Variable(name):
            return sign + name
        case Negated(AllOf(parts) | AnyOf(parts) as inner):  # only Python can write this
            return f"~({_constraint(inner, sign)})" if parts else f"~{sign}"
        case Negated(inner):
            return "~" + _constraint(inner, sign)
        case AllOf(parts):
            return "&".join(_constraint(part, sign) for part in parts)
        case AnyOf(parts):
            return "|".join(_constraint(part, sign) for part in parts)
        case Satisfies(Check(Call("eq", (VariableNode(name), value)))) if name == THIS:
            return as_text(value) if isinstance(value, Global) else "=" + as_text(value, name_of)
    return ":" + _predicate(constraint.predicate)


def _predicate(predicate: Predicate) -> str:
    return as_text(predicate.expression, name_of) if isinstance(predicate, Check) else f"({predicate})"
