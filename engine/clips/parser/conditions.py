"""Parses a rule's left-hand side into the rule model."""

from __future__ import annotations

from dataclasses import replace
from functools import lru_cache, partial
from typing import Any

from ...kernel.host import on_fresh_stack
from ...kernel.instances import Instance
from ...model.errors import LoadError
from ...model.expressions import Call, Node
from ...model.expressions import Variable as Reference
from ...model.rules import (
    OBJECT,
    THIS,
    AllOf,
    And,
    AnyOf,
    Condition,
    Constraint,
    Exists,
    Forall,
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
from ...model.values import written
from ..code import Check
from ..constructs import SlotDef, Template
from ..domains import EVERYTHING, Domain, of_types, of_value, union
from ..kinds import ADDRESS, CONSTANT_TYPES, FIELD, MULTIFIELD
from ..reader import AND, NOT, OR, Form, Name
from .expressions import CONSTRUCTS, ExpressionParser
from .facts import has_only_forms, slot_forms, slot_named
from .object_names import object_language
from .scope import ANYTHING, Binding, bind_targets

_NEGATIONS = {"not": Not, "exists": Exists, "forall": Forall}
_GROUPS = frozenset({"and", "or", "logical", *_NEGATIONS})
_FIELD_BINDINGS = {False: Binding(FIELD), True: Binding(MULTIFIELD)}  # by whether it is a multifield
_ADDRESSES = of_types(ADDRESS)
_INSTANCE = Binding(frozenset({Instance}), domain=of_types(frozenset({Instance})))


class ConditionParser:
    """It leaves the variables that the conditions bind in its scope."""

    def __init__(self, expressions: ExpressionParser) -> None:
        self.expressions = expressions
        self.scope = self.expressions.scope
        self.negated = False
        self.logical_allowed = True
        self.in_logical = False

    def conditions(self, form: Form, start: int, end: int) -> tuple[Condition, ...]:
        found = []
        while start < end:
            found.append(self._at(form, start))
            start += _width(form, start)
        return tuple(found)

    def _at(self, form: Form, index: int) -> Condition:
        if _width(form, index) > 1:
            return self._bound_pattern(form, index, form[index])
        form = form.form(index, "a pattern in brackets, or =>")
        found = (
            on_fresh_stack(partial(self._condition, form)) if self.scope.deeper() else self._condition(form)
        )
        self.scope.depth -= 1
        return found

    def _bound_pattern(self, form: Form, index: int, name: Name) -> Pattern:
        if form[index + 1 : index + 2] != ["<-"]:
            raise form.expected(f"<- after {name}", index + 1)
        if self.negated:
            raise form.error("a fact cannot be bound to a variable inside not, exists or forall", index)
        pattern = form.form(index + 2, "a pattern")
        if name.text in self.scope.variables:
            raise form.error(f"{name} is bound already", index)
        self.scope.variables[name.text] = (
            _INSTANCE
            if self._is_object(pattern)
            else Binding(ADDRESS, self.scope.template(pattern), None, _ADDRESSES)
        )
        return self._pattern(pattern, name.text)

    def _condition(self, form: Form) -> Condition:
        keyword = form.head
        if keyword == "test":
            form.must_end(2)
            form.form(1, "a function call")
            self.logical_allowed &= self.in_logical
            return Test(self.check(form, 1, None))
        if keyword == "declare":
            raise form.error("declare must come straight after the rule's name", 0)
        if keyword not in _GROUPS:
            return self._pattern(form, None)
        form.form(len(form) - 1 or 1, "a pattern")
        if keyword == "and":
            return And(self._members(form))
        if keyword == "or":
            return self._alternatives(form)
        return self._logical(form) if keyword == "logical" else self._negation(form)

    def _members(self, form: Form) -> tuple[Condition, ...]:
        return self.conditions(form, 1, len(form))

    def _logical(self, form: Form) -> Condition:
        if self.negated or not self.logical_allowed:
            raise form.error("logical must come before a rule's other conditions, and outside not", 0)
        outside, self.in_logical = self.in_logical, True
        members = self._members(form)
        self.in_logical = outside
        return Logical(members)

    def _negation(self, form: Form) -> Condition:
        scope = self.scope
        outside = scope.variables.copy(), self.negated
        self.negated = True
        members = self._members(form)
        scope.hidden.update(scope.variables)
        scope.variables, self.negated = outside
        if form.head == "not" and len(members) > 1:
            raise form.error("not takes one condition; put several inside (and ...)", 2)
        if form.head == "forall" and len(members) < 2:
            raise form.expected("a second condition", 2)
        return _NEGATIONS[form[0]](members)

    def _alternatives(self, form: Form) -> Condition:
        scope = self.scope
        before, logical_allowed = scope.variables, self.logical_allowed
        scope.variables = before.copy()
        members, outcomes, all_logical = [], [], True
        index = 1
        while index < len(form):
            members.append(self._at(form, index))
            index += _width(form, index)
            outcomes.append(scope.variables)
            scope.hidden.update(scope.variables)
            all_logical &= self.logical_allowed
            scope.variables, self.logical_allowed = before.copy(), logical_allowed
        self.logical_allowed = all_logical
        for name in outcomes[0]:
            bindings = [outcome[name] for outcome in outcomes if name in outcome]
            if len(bindings) == len(outcomes):
                scope.variables[name] = _either(bindings)
        return Or(tuple(members))

    def _pattern(self, form: Form, address: str | None) -> Pattern:
        self.logical_allowed &= self.in_logical
        if form.head in CONSTRUCTS and Form in map(type, form):
            raise form.error(f"a {form.head} cannot stand inside a rule; is a bracket missing above?")
        if self._is_object(form):
            return object_language().parse_pattern(self, form, address)  # type: ignore[no-any-return]
        template = self.scope.template(form)
        if template.slots is None:
            slots = [Slot(None, self.terms(form, None, False))]
        else:
            slots = [
                Slot(item[0], self.terms(item, slot_named(template, item[0], item, 0), False))
                for item in slot_forms(form, 1)
            ]
        return Pattern(template, tuple(slots), address, form.position)

    def _is_object(self, form: Form) -> bool:
        """CLIPS keeps the word for object patterns. Here facts may have it too."""
        return (
            form.head == OBJECT and has_only_forms(form) and not self.scope.namespace.find(Template, OBJECT)
        )

    def terms(self, form: Form, slot: SlotDef | None, holds_one: bool) -> tuple[Term, ...]:
        """In an instance's slot that `holds_one` value, `$?x` takes that value as `?x` would."""
        fields = _FieldParser(self, form, slot)
        if holds_one:
            fields.items = [
                replace(item, multi=False) if type(item) is Name else item for item in fields.items
            ]
        terms = fields.terms()
        if slot and not slot.multi and (len(terms) != 1 or terms[0].multi):
            raise form.error(f"the slot {slot.name} holds exactly one value", 0)
        if slot and slot.multi and terms and slot.constraints.attributes:
            singles, most = [term.multi for term in terms].count(False), slot.constraints.cardinality[1]
            is_open = singles < len(terms) and (most is None or singles <= most)
            if not is_open and (fault := slot.constraints.count_fault(singles)):
                self.scope.warn(form, 0, f"this can never match: the slot {slot.name} {fault}")
        return terms

    def check(self, form: Form, index: int, compared: Binding | None) -> Check:
        """The test at `index`; or with `compared`, a test that this field equals what stands there."""
        scope = self.scope
        variables = scope.variables
        if own := [name for name in bind_targets(form, index, index + 1) if name not in variables]:
            scope.variables = {**variables, **dict.fromkeys(own, ANYTHING)}
        node: Node = self.expressions.expression(form, index)
        scope.variables = variables
        if compared is None:
            return Check(node, variables)
        node = Call("eq", (Reference(THIS), node), None, node.position or form.position_of(index))
        return Check(node, [*variables, THIS])


def _width(form: Form, index: int) -> int:
    """How many items the condition there takes: `?name <- pattern` is three."""
    name = form[index]
    return 3 if type(name) is Name and name.text and not name.is_global else 1


def _either(bindings: list[Binding]) -> Binding:
    if bindings.count(bindings[0]) == len(bindings):
        return bindings[0]
    types = frozenset([kind for each in bindings for kind in each.types])
    return Binding(types, domain=union([each.domain for each in bindings]))


class _FieldParser:
    """Reads the fields of one slot, left to right."""

    def __init__(self, parser: ConditionParser, form: Form, slot: SlotDef | None) -> None:
        self.parser = parser
        self.scope = self.parser.scope
        self.form = form
        self.items: list[Any] = [*form, None, None]  # so that it can look ahead
        self.slot = slot
        self.index = 1
        self.multi = False
        self.led_by_call = False  # then it is a single field, which CLIPS lets a multifield be compared with
        self.domain = slot.domain if slot else EVERYTHING

    def terms(self) -> tuple[Term, ...]:
        terms = []
        while (first := self.items[self.index]) is not None:
            if type(first) is Name and not first.is_global and self.items[self.index + 1] is not OR:
                terms.append(self._term_led_by(first))
            else:
                first = self.items[self.index + (first is NOT)]
                self.multi, self.led_by_call = type(first) is Name and first.multi, first in (":", "=")
                start = self.index
                constraints = self._disjunction()
                self._narrowed(self.domain, constraints, start)
                terms.append(Term(constraints, self.multi))
        return tuple(terms)

    def _term_led_by(self, name: Name) -> Term:
        """A leading variable stands apart from what follows: ?x&a|b is ?x&(a|b)."""
        self.multi, self.led_by_call = name.multi, False
        start, variables = self.index, self.scope.variables
        if name.text in variables:
            self._check_variable(name)
        elif name.text:
            variables[name.text] = _FIELD_BINDINGS[name.multi]
        term = _variable_term(name.text, name.multi)
        domain = variables[name.text].domain if name.text else EVERYTHING
        if self.domain is not EVERYTHING:
            domain = self._narrow_variable(name, self.domain, term.constraints, start)
        self.index += 1
        if self.items[self.index] is not AND:
            return term
        self.index += 1
        rest = self._disjunction()
        self._narrow_variable(name, domain, rest, start)
        return Term(term.constraints + rest, name.multi)

    def _narrow_variable(
        self, name: Name, domain: Domain, constraints: tuple[Constraint, ...], index: int
    ) -> Domain:
        domain = self._narrowed(domain, constraints, index)
        binding = self.scope.variables.get(name.text)
        if binding is not None and domain is not binding.domain:
            self.scope.variables[name.text] = Binding(
                binding.types, binding.template, binding.loop, domain, binding.slot_of
            )
        return domain

    def _narrowed(self, domain: Domain, constraints: tuple[Constraint, ...], index: int) -> Domain:
        """What is left of the domain. If that is nothing it warns, and knows no more of the field."""
        if self.multi:  # it may have no fields at all
            return domain
        wanted: Domain | str
        for constraint in constraints:
            inner = constraint.constraint if type(constraint) is Negated else None
            if type(inner) is Literal and inner.value in domain.values:
                wanted = f"not {written(inner.value)}"
                left = Domain(domain.types, domain.values - {inner.value}, domain.low, domain.high)
            else:
                wanted = other = self._domain_of(constraint)
                left = domain & other
            if not left:
                self.scope.warn(
                    self.form, index, f"this can never match: it must be both {domain} and {wanted}"
                )
                return EVERYTHING
            domain = left
        return domain

    def _domain_of(self, constraint: Constraint) -> Domain:
        if type(constraint) is Literal:
            return of_value(constraint.value)
        if type(constraint) is Variable:
            return self.scope.variables[constraint.name].domain
        if type(constraint) is AnyOf:
            return union([self._domain_of(choice) for choice in constraint.constraints])
        if type(constraint) is Satisfies and THIS in constraint.predicate.variables:  # as `=(...)` has
            call = constraint.predicate.expression.arguments[1]  # type: ignore[attr-defined]
            return of_types(self.parser.expressions.result_types(call)) or EVERYTHING
        return EVERYTHING

    def _disjunction(self) -> tuple[Constraint, ...]:
        choices = [self._conjunction()]
        while self.items[self.index] is OR:
            self.index += 1
            choices.append(self._conjunction())
        if len(choices) == 1:
            return choices[0]
        return (AnyOf(tuple([each[0] if len(each) == 1 else AllOf(each) for each in choices])),)

    def _conjunction(self) -> tuple[Constraint, ...]:
        constraints = []
        while True:
            negated = self.items[self.index] is NOT
            self.index += negated
            constraint = self._single(negated)
            constraints.append(Negated(constraint) if negated else constraint)
            self.index += 1
            if self.items[self.index] is not AND:
                return tuple(constraints)
            self.index += 1

    def _single(self, negated: bool) -> Constraint:
        form, item, this = self.form, self.items[self.index], _FIELD_BINDINGS[self.multi]
        if type(item) is Name:
            if item.is_global:
                return Satisfies(self.parser.check(form, self.index, this))
            self._check_variable(item)
            return Variable(item.text)
        if type(self.items[self.index + 1]) is Form and item in (":", "="):
            self.index += 1
            return Satisfies(self.parser.check(form, self.index, this if item == "=" else None))
        if type(item) not in CONSTANT_TYPES:
            raise self._misplaced(item)
        if self.multi:
            raise form.error("a multifield variable cannot be compared with a single value", self.index)
        if self.slot and (fault := self.slot.constraints.fault(item)):
            if not negated:
                raise form.error(f"the slot {self.slot.name} {fault}", self.index)
            self.scope.warn(form, self.index, f"this rules nothing out: the slot {self.slot.name} {fault}")
        return Literal(item)

    def _check_variable(self, name: Name) -> None:
        self.scope.variable(self.form, self.index)
        types = self.scope.variables[name.text].types
        is_mixed = name.multi != self.multi and not self.led_by_call
        if is_mixed or types.isdisjoint(MULTIFIELD if name.multi else FIELD):
            raise self.form.error(f"?{name.text} is used both for one field and for a multifield", self.index)

    def _misplaced(self, item: object) -> LoadError:
        form = self.form
        if type(item) is not Form:
            return form.expected("a constant, a variable, :(...) or =(...)", self.index)
        if self.slot is None and has_only_forms(form):
            return self.scope.missing_template(form, self.index)
        if (before := str(form[self.index - 1])).endswith(":"):
            return form.error(f"a test on a field needs &: as in {before[:-1]}&:(...)", self.index - 1)
        return form.error("a call in a pattern needs : or = before it", self.index)


@lru_cache(1024)
def _variable_term(name: str, multi: bool) -> Term:
    return Term((Variable(name),) if name else (), multi)
