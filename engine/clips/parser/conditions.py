"""Parses a rule's left-hand side into the rule model."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache
from typing import Any

from ...kernel.host import nested
from ...kernel.instances import Instance
from ...model import rules as model
from ...model.errors import LoadError
from ...model.expressions import Call, Node, Variable
from ...model.rules import THIS, Condition, Constraint, Term
from ...model.values import written
from ..code import Check
from ..constructs import SlotDef, Template
from ..domains import EVERYTHING, Domain, union
from ..kinds import ADDRESS, CONSTANT_TYPES, FIELD, MULTIFIELD
from ..reader import AND, NOT, OR, Form, Name
from .expressions import CONSTRUCTS, ExpressionParser
from .facts import slot_forms, slot_named
from .object_names import object_language
from .scope import ANYTHING, Binding, Scope, bind_targets

_NEGATIONS = {"not": model.Not, "exists": model.Exists, "forall": model.Forall}
_GROUPS = frozenset({"and", "or", "logical", *_NEGATIONS})
_FIELD_BINDINGS = {False: Binding(FIELD), True: Binding(MULTIFIELD)}  # by whether it is a multifield
_ADDRESSES = Domain.of_types(ADDRESS)
_INSTANCE = Binding(frozenset({Instance}), domain=Domain.of_types(frozenset({Instance})))


class ConditionParser:
    """It leaves the variables that the conditions bind in its scope."""

    def __init__(self, scope: Scope) -> None:
        self.scope = scope
        self.expressions = ExpressionParser(scope)
        self.negated = False
        self.logical_allowed = True
        self.in_logical = False

    def conditions(self, form: Form, start: int, end: int) -> Iterator[Condition]:
        """Each is parsed only when it is asked for, so that the caller can change the scope in between."""
        index = start
        while index < end:
            name = form[index]
            if type(name) is not Name or not name.text or name.is_global:
                yield self._condition(form.form(index, "a pattern in brackets, or =>"))
                index += 1
                continue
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
                else Binding(ADDRESS, self.scope.template(pattern), domain=_ADDRESSES)
            )
            yield self._pattern(pattern, name.text)
            index += 3

    @nested
    def _condition(self, form: Form) -> Condition:
        keyword = form.head
        if keyword == "test":
            form.must_end(2)
            form.form(1, "a function call")
            self.logical_allowed &= self.in_logical
            return model.Test(self.check(form, 1))
        if keyword == "declare":
            raise form.error("declare must come straight after the rule's name", 0)
        if keyword not in _GROUPS:
            return self._pattern(form)
        form.form(len(form) - 1 or 1, "a pattern")
        if keyword == "and":
            return model.And(self._members(form))
        if keyword == "or":
            return self._alternatives(form)
        return self._logical(form) if keyword == "logical" else self._negation(form)

    def _members(self, form: Form) -> tuple[Condition, ...]:
        return tuple(self.conditions(form, 1, len(form)))

    def _logical(self, form: Form) -> Condition:
        if self.negated or not self.logical_allowed:
            raise form.error("logical must come before a rule's other conditions, and outside not", 0)
        outside, self.in_logical = self.in_logical, True
        members = self._members(form)
        self.in_logical = outside
        return model.Logical(members)

    def _negation(self, form: Form) -> Condition:
        scope = self.scope
        outside = dict(scope.variables), self.negated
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
        scope.variables = dict(before)
        members, outcomes, all_logical = [], [], True
        for member in self.conditions(form, 1, len(form)):
            members.append(member)
            outcomes.append(scope.variables)
            scope.hidden.update(scope.variables)
            all_logical &= self.logical_allowed
            scope.variables, self.logical_allowed = dict(before), logical_allowed
        self.logical_allowed = all_logical
        for name in outcomes[0]:
            bindings = {outcome.get(name) for outcome in outcomes}
            if len(bindings) == 1:
                scope.variables[name] = outcomes[0][name]
            elif None not in bindings:
                known = [each for each in bindings if each]
                types = frozenset().union(*(each.types for each in known))
                scope.variables[name] = Binding(types, domain=union(each.domain for each in known))
        return model.Or(tuple(members))

    def _pattern(self, form: Form, address: str | None = None) -> model.Pattern:
        self.logical_allowed &= self.in_logical
        if form.head in CONSTRUCTS and Form in map(type, form):
            raise form.error(f"a {form.head} cannot stand inside a rule; is a bracket missing above?")
        if self._is_object(form):
            return object_language().parse_pattern(self, form, address)  # type: ignore[no-any-return]
        template = self.scope.template(form)
        if template.slots is None:
            slots = [model.Slot(None, self.terms(form, None))]
        else:
            slots = [
                model.Slot(item[0], self.terms(item, slot_named(template, item[0], item, 0)))
                for item in slot_forms(form, 1)
            ]
        return model.Pattern(template, tuple(slots), address, form.position)

    def _is_object(self, form: Form) -> bool:
        """CLIPS keeps the word for object patterns. Here facts may have it too."""
        has_slots = form.head == model.OBJECT and all(type(each) is Form for each in form[1:])
        return has_slots and not self.scope.namespace.find(Template, model.OBJECT)

    def terms(self, form: Form, slot: SlotDef | None, holds_one: bool = False) -> tuple[Term, ...]:
        """In an instance's slot that `holds_one` value, `$?x` takes that value as `?x` would."""
        fields = _FieldParser(self, form, slot)
        if holds_one:
            fields.items = [
                replace(item, multi=False) if type(item) is Name else item for item in fields.items
            ]
        terms = fields.terms()
        if slot and not slot.multi and (len(terms) != 1 or terms[0].multi):
            raise form.error(f"the slot {slot.name} holds exactly one value", 0)
        if slot and terms and slot.constraints.attributes:
            singles, most = sum(not term.multi for term in terms), slot.constraints.cardinality[1]
            is_open = singles < len(terms) and (most is None or singles <= most)
            if not is_open and (fault := slot.constraints.count_fault(singles)):
                self.scope.warn(form, 0, f"this can never match: the slot {slot.name} {fault}")
        return terms

    def check(self, form: Form, index: int, compared: Binding | None = None) -> Check:
        """The test at `index`; or with `compared`, a test that this field equals what stands there."""
        scope = self.scope
        variables = scope.variables
        if own := [name for name in bind_targets(form[index : index + 1]) if name not in variables]:
            scope.variables = {**variables, **dict.fromkeys(own, ANYTHING)}
        node: Node = self.expressions.expression(form, index)
        scope.variables = variables
        types = {name: binding.types for name, binding in variables.items()}
        if compared:
            node = Call("eq", (Variable(THIS), node), position=node.position or form.position_of(index))
            types[THIS] = compared.types
        return Check(node, types)


class _FieldParser:
    """Reads the fields of one slot, left to right."""

    def __init__(self, parser: ConditionParser, form: Form, slot: SlotDef | None) -> None:
        self.parser = parser
        self.scope = parser.scope
        self.form = form
        self.items: list[Any] = [*form, None, None]  # so that it can look ahead
        self.slot = slot
        self.index = 1
        self.multi = False
        self.led_by_call = False  # then it is a single field, which CLIPS lets a multifield be compared with
        self.domain = Domain.of_slot(slot.constraints) if slot else EVERYTHING

    def terms(self) -> tuple[Term, ...]:
        terms = []
        while (first := self.items[self.index]) is not None:
            if type(first) is Name and not first.is_global and self.items[self.index + 1] is not OR:
                terms.append(self._term_led_by(first))
            else:
                first = self.items[self.index + (first is NOT)]
                self.multi, self.led_by_call = type(first) is Name and first.multi, first in (":", "=")
                start = self.index
                terms.append(Term(self._disjunction(), self.multi))
                self._narrowed(self.domain, terms[-1].constraints, start)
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
        if name.text and domain is not (binding := self.scope.variables[name.text]).domain:
            self.scope.variables[name.text] = replace(binding, domain=domain)
        return domain

    def _narrowed(self, domain: Domain, constraints: tuple[Constraint, ...], index: int) -> Domain:
        """What is left of the domain. If that is nothing it warns, and knows no more of the field."""
        if self.multi:  # it may have no fields at all
            return domain
        wanted: Domain | str
        for constraint in constraints:
            match constraint:
                case model.Negated(model.Literal(value)) if value in domain.values:
                    wanted, left = f"not {written(value)}", replace(domain, values=domain.values - {value})
                case _:
                    other = self._domain_of(constraint)
                    wanted, left = other, domain & other
            if not left:
                self.scope.warn(
                    self.form, index, f"this can never match: it must be both {domain} and {wanted}"
                )
                return EVERYTHING
            domain = left
        return domain

    def _domain_of(self, constraint: Constraint) -> Domain:
        match constraint:
            case model.Literal(value):
                return Domain.of_value(value)
            case model.Variable(name):
                return self.scope.variables[name].domain
            case model.AnyOf(choices):
                return union(map(self._domain_of, choices))
            case model.Satisfies(Check(expression=Call("eq", (Variable(name), call)))) if name == THIS:
                return Domain.of_types(self.parser.expressions.result_types(call)) or EVERYTHING
        return EVERYTHING

    def _disjunction(self) -> tuple[Constraint, ...]:
        choices = [self._conjunction()]
        while self.items[self.index] is OR:
            self.index += 1
            choices.append(self._conjunction())
        if len(choices) == 1:
            return choices[0]
        return (model.AnyOf(tuple(each[0] if len(each) == 1 else model.AllOf(each) for each in choices)),)

    def _conjunction(self) -> tuple[Constraint, ...]:
        constraints = []
        while True:
            negated = self.items[self.index] is NOT
            self.index += negated
            constraint = self._single(negated)
            constraints.append(model.Negated(constraint) if negated else constraint)
            self.index += 1
            if self.items[self.index] is not AND:
                return tuple(constraints)
            self.index += 1

    def _single(self, negated: bool) -> Constraint:
        form, item, this = self.form, self.items[self.index], _FIELD_BINDINGS[self.multi]
        if type(item) is Name:
            if item.is_global:
                return model.Satisfies(self.parser.check(form, self.index, this))
            self._check_variable(item)
            return model.Variable(item.text)
        if type(self.items[self.index + 1]) is Form and item in (":", "="):
            self.index += 1
            return model.Satisfies(self.parser.check(form, self.index, this if item == "=" else None))
        if type(item) not in CONSTANT_TYPES:
            raise self._misplaced(item)
        if self.multi:
            raise form.error("a multifield variable cannot be compared with a single value", self.index)
        if self.slot and (fault := self.slot.constraints.fault(item)):
            if not negated:
                raise form.error(f"the slot {self.slot.name} {fault}", self.index)
            self.scope.warn(form, self.index, f"this rules nothing out: the slot {self.slot.name} {fault}")
        return model.Literal(item)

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
        if self.slot is None and all(type(each) is Form for each in form[1:]):
            return self.scope.missing_template(form, self.index)
        if (before := str(form[self.index - 1])).endswith(":"):
            return form.error(f"a test on a field needs &: as in {before[:-1]}&:(...)", self.index - 1)
        return form.error("a call in a pattern needs : or = before it", self.index)


@lru_cache(1024)
def _variable_term(name: str, multi: bool) -> Term:
    return Term((model.Variable(name),) if name else (), multi)
