"""A rule's conditions as the arguments of `@Rule`."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from ...clips.code import Check
from ...clips.constructs import Template
from ...clips.namespace import INITIAL_FACT
from ...model import expressions as nodes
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
from ..listing import Unprintable
from .code import Code


class Conditions:
    def __init__(self, code: Code) -> None:
        self.code = code
        self.module = code.module
        self.bound: set[str] = set()  # by the patterns before this one
        self.compared: set[str] = set()  # with `~`, in this pattern
        self.tests: list[str] = []  # what this pattern leaves to a TEST
        self.address: str | None = None  # the variable for this pattern's fact

    def arguments(self, conditions: Sequence[Condition]) -> list[str]:
        texts = [text for condition in conditions for text in self._condition(condition)]
        if len(texts) > 1 and texts[0].startswith("TEST("):
            self.module.beyond_stock.add("a TEST before any pattern")
        return texts

    def _condition(self, condition: Condition) -> list[str]:
        if isinstance(condition, Group):
            return [self._group(condition)]
        if isinstance(condition, Test):
            assert isinstance(condition.predicate, Check)
            return [f"TEST({self._function(condition.predicate.expression)})"]
        self.tests, self.compared, self.address = [], set(), condition.address
        text = self._pattern(condition)
        terms = [term for slot in condition.slots for term in slot.terms]
        self.bound |= {each.name for term in terms for each in term.constraints if isinstance(each, Variable)}
        if self.address:
            text = f"AS.{self.code.names[self.address]} << {text}"
        return [text, *self.tests]

    def _group(self, group: Group) -> str:
        outside, members = set(self.bound), []
        for condition in group.conditions:
            texts = self._condition(condition)
            together = len(texts) > 1 and isinstance(group, Or | Forall | Not)
            members += [f"AND({', '.join(texts)})"] if together else texts
            if isinstance(group, Or):
                self.bound = set(outside)
        if not isinstance(group, And | Logical):
            self.bound = outside
        keyword = type(group).__name__.upper()
        if isinstance(group, Exists | Forall | Logical):
            self.module.beyond_stock.add(keyword)
        elif isinstance(group, Not) and (len(members) > 1 or members[0].startswith(_COMPOUND)):
            self.module.beyond_stock.add("NOT around more than one pattern")
        elif any(
            member.startswith("TEST(") for member in (members if isinstance(group, Or) else members[:1])
        ):
            self.module.beyond_stock.add(f"a TEST first in {keyword}")
        return f"{keyword}({', '.join(members)})"

    def _function(self, test: nodes.Node) -> str:
        if self.module.acts(test):
            raise Unprintable("a TEST has no engine with which to read or change facts", test.position)
        own = nodes.bound_variables(test)
        names = dict.fromkeys(name for name in nodes.free_variables(test) if name not in own)
        parameters = [self.code.expression(nodes.Variable(name)) for name in names]
        return f"lambda {', '.join(parameters)}: {self.code.truth(test)}"

    def _pattern(self, pattern: Pattern) -> str:
        if pattern.relation is INITIAL_FACT:
            return "InitialFact()"
        fact_class = self.module.classes[pattern.relation]
        arguments: list[str] = []
        slots = pattern.relation.slots_by_name if isinstance(pattern.relation, Template) else {}
        for slot in pattern.slots:
            if slot.name is None:
                arguments += self._ordered(pattern, slot)
            elif slot.name in slots and slots[slot.name].multi:
                arguments += self._multislot(fact_class.slots[slot.name], slot.terms, pattern)
            else:
                arguments.append(f"{fact_class.slots[slot.name]}={self._term(slot.terms[0])}")
        return f"{fact_class.name}({', '.join(arguments)})"

    def _ordered(self, pattern: Pattern, slot: Slot) -> Iterator[str]:
        fact_class, terms = self.module.classes[pattern.relation], slot.terms
        if isinstance(pattern.relation, type):
            yield from map(self._term, terms)
        elif fact_class.before is not None:
            parts = fact_class.split(terms)
            assert parts
            yield from map(self._term, parts[0])
            yield self._multifield(parts[1], pattern)
            yield from map(self._term, parts[2])
        elif runs := [place for place, term in enumerate(terms) if term.multi]:
            if len(runs) > 1:
                raise Unprintable("Experta cannot match inside a multifield", pattern.position)
            before, after = terms[: runs[0]], terms[runs[0] + 1 :]
            padding = [Term()] * (fact_class.longest - len(before) - len(after)) if after else []
            yield from map(self._term, [*before, *padding, *after])
        else:
            if len(terms) < fact_class.longest:  # Experta's pattern would match the longer facts too
                self.address = self.address or f"fact {len(self.code.names.given)}"
                name = self.code.names[self.address]
                self.tests.append(f"TEST(lambda {name}: {len(terms)} not in {name})")
            yield from map(self._term, terms)

    def _multislot(self, keyword: str, terms: Sequence[Term], pattern: Pattern) -> list[str]:
        """Experta reads `slot__0` as the slot's first field."""
        is_open = bool(terms) and terms[-1] == Term(multi=True)
        fields = terms[:-1] if is_open else terms
        if not fields or any(term.multi for term in fields) or all(map(_is_literal, terms)):
            return [f"{keyword}={self._multifield(terms, pattern)}"]
        if keyword.endswith("_"):
            raise Unprintable(
                f"Experta cannot match inside a slot that is called {keyword}", pattern.position
            )
        length = f"P(lambda values: len(values) {'>=' if is_open else '=='} {len(fields)})"
        return [
            f"{keyword}={length}",
            *(f"{keyword}__{n}={self._term(term)}" for n, term in enumerate(fields)),
        ]

    def _multifield(self, terms: Sequence[Term], pattern: Pattern) -> str:
        """What a run of terms asks of one tuple."""
        if len(terms) == 1 and terms[0].multi:
            return self._term(terms[0])
        if not all(map(_is_literal, terms)):
            raise Unprintable("Experta cannot match inside a multifield", pattern.position)
        literals = [each for term in terms for each in term.constraints if isinstance(each, Literal)]
        return self.code.constant(tuple(literal.value for literal in literals))

    def _term(self, term: Term) -> str:
        names = [each.name for each in term.constraints if isinstance(each, Variable)]
        parts = [f"MATCH.{self.code.names[name]}" for name in names]
        for constraint in term.constraints:
            if isinstance(constraint, Variable):
                continue
            if isinstance(constraint, Literal) and len(term.constraints) == 1:
                return self.code.constant(constraint.value)
            if text := self._operators(constraint):
                parts.append(text)
                continue
            name = names[0] if names else f"field {len(self.code.names.given)}"
            test = _as_test(constraint, nodes.Variable(name))
            if set(nodes.free_variables(test)) == {name}:
                parts.append(f"P({self._function(test)})")
                continue
            if not names:
                names.append(name)
                parts.insert(0, f"MATCH.{self.code.names[name]}")
            self.tests.append(f"TEST({self._function(test)})")
        return " & ".join(parts) or "W()"

    def _operators(self, constraint: Constraint) -> str | None:
        """The constraint in `L`, `~` and `|`, where Experta gets those right."""
        match constraint:
            case Literal(value):
                return f"L({self.code.constant(value)})"
            case Negated(Literal(value)):
                return f"~L({self.code.constant(value)})"
            case Negated(Variable(name)) if name in self.bound - self.compared:
                self.compared.add(name)
                return f"~MATCH.{self.code.names[name]}"
            case AnyOf(parts) if all(isinstance(part, Literal) for part in parts):
                return f"({' | '.join(str(self._operators(part)) for part in parts)})"
        return None


_COMPOUND = ("AND(", "OR(", "NOT(", "TEST(")


def _is_literal(term: Term) -> bool:
    return list(map(type, term.constraints)) == [Literal]


def _as_test(constraint: Constraint, field: nodes.Variable) -> nodes.Node:
    match constraint:
        case Literal(value):
            return nodes.Call("eq", (field, nodes.Constant(value)))
        case Variable(name):
            return nodes.Call("eq", (field, nodes.Variable(name)))
        case Negated(inner):
            test = _as_test(inner, field)
            is_equality = type(test) is nodes.Call and test.name == "eq" and len(test.children) == 2
            return nodes.Call("neq", test.children) if is_equality else nodes.Call("not", (test,))
        case AllOf(parts) | AnyOf(parts):
            name = "and" if isinstance(constraint, AllOf) else "or"
            return nodes.Call(name, tuple(_as_test(part, field) for part in parts))
        case Satisfies(Check(nodes.Call("eq", (nodes.Variable(name), value)))) if name == THIS:
            return nodes.Call("eq", (field, value))
    assert isinstance(constraint.predicate, Check)
    return constraint.predicate.expression
