"""A rule's conditions as the arguments of `@Rule`."""

from __future__ import annotations

from collections.abc import Sequence

from ...clips.code import Check
from ...clips.constructs import Template
from ...model import expressions as nodes
from ...model.errors import Position
from ...model.rules import (
    THIS,
    AllOf,
    And,
    AnyOf,
    Condition,
    Constraint,
    Exists,
    Forall,
    Group,
    Literal,
    Logical,
    Negated,
    Not,
    Or,
    Pattern,
    Satisfies,
    Slot,
    Term,
    Test,
    Variable,
)
from .code import Code
from .kinds import MULTIFIELD, Kinds, kinds_of, may_confuse
from .syntax import call, infix, operand, tuple_of

_COMPOUND = ("AND(", "OR(", "NOT(", "TEST(")
_ANY_RUN = Term(multi=True)


class Conditions:
    def __init__(self, code: Code) -> None:
        self.code, self.plan = code, code.plan
        self._bound: set[str] = set()  # by the patterns before this one
        self._own: set[str] = set()  # by this one
        self._compared: set[str] = set()  # with `~`, in this pattern
        self._tests: list[str] = []  # what this pattern leaves to a TEST
        self._depth = 0  # of groups

    def lines(self, conditions: Sequence[Condition]) -> list[str]:
        """The arguments, with the comments that go between them."""
        lines = []
        for condition in conditions:
            lines += self.code.comments.up_to(_position(condition))
            lines += self._condition(condition)
        arguments = [line for line in lines if not line.startswith("#")]
        if len(arguments) > 1 and arguments[0].startswith("TEST("):
            self.plan.beyond_stock.add("a TEST before any pattern")
        return lines

    def _condition(self, condition: Condition) -> list[str]:
        if isinstance(condition, Group):
            return [self._group(condition)]
        if isinstance(condition, Test):
            return [call("TEST", self._function(condition.predicate))]
        self._tests, self._own, self._compared = [], set(), set()
        text = call(self.plan.class_name(condition.relation), *self._fields(condition))
        self._bound |= {*self._own, condition.address or ""}
        if condition.address:
            text = f"AS.{self.code.names[condition.address]} << {text}"
        return [text, *self._tests]

    def _group(self, group: Group) -> str:
        outside, members, after = set(self._bound), [], set()
        self._depth += 1
        for condition in group.conditions:
            members += self._condition(condition)
            after |= self._bound
            if isinstance(group, Or):
                self._bound = set(outside)
        self._depth -= 1
        self._bound = after if isinstance(group, And | Or | Logical) else outside
        keyword = type(group).__name__.upper()
        self.plan.need_library(isinstance(group, Logical))  # a fact may go while an action still holds it
        if isinstance(group, Exists | Forall):
            self.plan.beyond_stock.add(keyword)
        elif isinstance(group, Not) and (len(members) > 1 or members[0].startswith(_COMPOUND)):
            self.plan.beyond_stock.add("NOT around more than one pattern")
        elif any(each.startswith("TEST(") for each in (members if isinstance(group, Or) else members[:1])):
            self.plan.beyond_stock.add(f"a TEST first in {keyword}")
        return call(keyword, *members)

    def _function(self, check: object, first: str | None = None) -> str:
        """`first` is the variable for the field, in a field's test."""
        assert isinstance(check, Check)
        names = [*[first] * bool(first), *(name for name in check.variables if name != first)]
        parameters = [self.code.variable(str(name)) if name in check.variables else "_" for name in names]
        if self.plan.needs_engine(check.expression):
            self.plan.need_library()
            parameters.append("self")
        if check.specificity != 1 and "set-strategy" in self.plan.called:
            parameters.append(f"specificity={check.specificity}")
        return self.code.function(parameters, check.expression, is_test=True)

    def _fields(self, pattern: Pattern) -> list[str]:
        written = iter([self._term(term, kinds) for term, kinds in self.plan.kinds.fields(pattern)])
        arguments = []
        slots = pattern.relation.slots_by_name if isinstance(pattern.relation, Template) else {}
        for slot in pattern.slots:
            texts = [next(written) for _ in slot.terms]
            if slot.name is None:
                arguments += self._ordered(pattern, slot, texts)
            elif (
                slot.name in slots
                and slots[slot.name].multi
                and [each.multi for each in slot.terms] != [True]
            ):
                arguments.append(f"{self.plan.slots[slot.name]}={self._sequence(slot.terms, texts)}")
            else:
                arguments.append(f"{self.plan.slots[slot.name]}={texts[0]}")
        return arguments

    def _ordered(self, pattern: Pattern, slot: Slot, texts: list[str]) -> list[str]:
        """A Python pattern matches any fact that starts with its fields, unless it has END or MANY."""
        terms = slot.terms
        if terms[-1:] == (_ANY_RUN,) and not any(term.multi for term in terms[:-1]):
            return texts[:-1]
        if any(term.multi for term in terms):
            return self._items(terms, texts)
        if not self.plan.is_plain:
            return [*texts, "END"]
        self.plan.need_library(len(terms) < self.plan.longest(pattern.relation))
        return texts

    def _sequence(self, terms: Sequence[Term], texts: list[str]) -> str:
        if self.plan.is_plain and all(map(_is_literal, terms)):
            return tuple_of(texts)
        return call("SEQ", *self._items(terms, texts))

    def _items(self, terms: Sequence[Term], texts: list[str]) -> list[str]:
        self.plan.need_library()
        pairs = zip(terms, texts, strict=True)
        return [call("MANY", text * bool(term.constraints)) if term.multi else text for term, text in pairs]

    def _term(self, term: Term, kinds: Kinds) -> str:
        first = term.constraints[0] if term.constraints else None
        if _is_literal(term):
            return self._literal(first, kinds)
        name = first.name if isinstance(first, Variable) else None
        parts = [self._constraint(each, kinds, name) for each in term.constraints]
        self.plan.need_library(not name and len(parts) > len([*filter(None, parts)]))
        return infix("&", [*filter(None, parts)] or ["W()"])

    def _literal(self, literal: object, kinds: Kinds) -> str:
        assert isinstance(literal, Literal)
        self.plan.need_library(may_confuse(kinds, kinds_of(literal.value)))
        return self.code.constant(literal.value)

    def _constraint(
        self, constraint: Constraint, kinds: Kinds, field: str | None, is_inner: bool = False
    ) -> str:
        """Nothing, if it is left to a TEST. Experta gets only the simpler ones right."""
        plan = self.plan
        match constraint:
            case Literal():
                return call("L", self._literal(constraint, kinds))
            case Variable(name):
                if name in self._bound | self._own:
                    known = self.code.kinds(nodes.Variable(name))
                    plan.need_library(known == MULTIFIELD or may_confuse(kinds, known))
                self._own |= {name} - self._bound
                return f"MATCH.{self.code.names[name]}"
            case Negated(inner):
                if isinstance(inner, Variable):
                    plan.need_library(is_inner or inner.name not in self._bound - self._compared)
                    self._compared.add(inner.name)
                return "~" + operand(self._constraint(inner, kinds, field, True))
            case AllOf(parts) | AnyOf(parts):
                plan.need_library(
                    isinstance(constraint, AnyOf) and not all(type(each) is Literal for each in parts)
                )
                texts = [self._constraint(part, kinds, field, True) for part in parts]
                return infix("&" if isinstance(constraint, AllOf) else "|", texts)
        return self._field_test(constraint, kinds, field, is_inner)

    def _field_test(self, constraint: Satisfies, kinds: Kinds, field: str | None, is_inner: bool) -> str:
        check = constraint.predicate
        if THIS in check.variables or not field:
            self.plan.kinds.assume(self.code.owner, THIS, kinds)
            self.code.names.of(THIS, "field")
            first = THIS
        else:
            first = field
        if not self.plan.is_plain or {*check.variables} <= {first}:
            return call("P", self._function(check, first))
        is_join = bool(self._bound.intersection(check.variables))
        self.plan.need_library(is_inner or self._depth or first == THIS or not is_join)
        self._tests.append(call("TEST", self._function(check)))
        return ""


def _is_literal(term: Term) -> bool:
    return [*map(type, term.constraints)] == [Literal]


def _position(condition: Condition) -> Position | None:
    while isinstance(condition, Group):
        condition = condition.conditions[-1]
    return condition.predicate.position if isinstance(condition, Test) else condition.position
