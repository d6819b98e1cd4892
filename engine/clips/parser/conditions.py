"""Parses a rule's left-hand side into the rule model."""

from __future__ import annotations

from collections.abc import Iterator

from defrule import model
from defrule.clips.code import Check
from defrule.clips.constructs import SlotDef
from defrule.clips.kinds import ADDRESS, CONSTANT_TYPES, FIELD, MULTIFIELD
from defrule.clips.nodes import Call, Node, Variable
from defrule.clips.parser.expressions import CONSTRUCTS, ExpressionParser
from defrule.clips.parser.facts import slot_forms, slot_named
from defrule.clips.parser.scope import Binding, Scope, bind_targets
from defrule.clips.parser.unsupported import UNSUPPORTED
from defrule.clips.reader import AND, NOT, OR, Form, Name
from defrule.model import THIS, Condition, Constraint, Term

_NEGATIONS = {"not": model.Not, "exists": model.Exists, "forall": model.Forall}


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
            self.scope.variables[name.text] = Binding(ADDRESS, self.scope.template(pattern))
            yield self._pattern(pattern, name.text)
            index += 3

    def _condition(self, form: Form) -> Condition:
        keyword = form.head
        if keyword == "test":
            form.must_end(2)
            form.form(1, "a function call")
            self.logical_allowed &= self.in_logical
            return model.Test(self.check(form, 1))
        if keyword == "declare":
            raise form.error("declare must come straight after the rule's name", 0)
        if keyword not in ("and", "or", "logical", *_NEGATIONS):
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
        members, outcomes = [], []
        for member in self.conditions(form, 1, len(form)):
            members.append(member)
            outcomes.append(scope.variables)
            scope.hidden.update(scope.variables)
            scope.variables, self.logical_allowed = dict(before), logical_allowed
        self.logical_allowed &= self.in_logical or all(type(member) is model.Logical for member in members)
        for name in outcomes[0]:
            bindings = {outcome.get(name) for outcome in outcomes}
            if len(bindings) == 1:
                scope.variables[name] = outcomes[0][name]
            elif None not in bindings:
                scope.variables[name] = Binding(frozenset().union(*(each.types for each in bindings if each)))
        return model.Or(tuple(members))

    def _pattern(self, form: Form, address: str | None = None) -> model.Pattern:
        self.logical_allowed &= self.in_logical
        if form.head in CONSTRUCTS and any(type(item) is Form for item in form):
            raise form.error(f"a {form.head} cannot stand inside a rule; is a bracket missing above?")
        template = self.scope.template(form)
        if template.slots is None:
            slots = [model.Slot(None, self._terms(form, None))]
        else:
            slots = [
                model.Slot(item[0], self._terms(item, slot_named(template, item[0], item, 0)))
                for item in slot_forms(form, 1)
            ]
        return model.Pattern(template, tuple(slots), address, form.position)

    def _terms(self, form: Form, slot: SlotDef | None) -> tuple[Term, ...]:
        fields = _FieldParser(self, form, slot)
        terms = []
        while fields.index < len(form):
            terms.append(fields.term())
        if slot and not slot.multi and (len(terms) != 1 or terms[0].multi):
            raise form.error(f"the slot {slot.name} holds exactly one value", 0)
        return tuple(terms)

    def check(self, form: Form, index: int, compared: Binding | None = None) -> Check:
        """The test at `index`; or with `compared`, a test that this field equals what stands there."""
        scope = self.scope
        variables = scope.variables
        if own := [name for name in bind_targets(form[index : index + 1]) if name not in variables]:
            scope.variables = {**variables, **dict.fromkeys(own, Binding())}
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
        self.slot = slot
        self.index = 1
        self.multi = False

    def _peek(self, ahead: int = 0) -> object:
        return self.form[self.index + ahead] if self.index + ahead < len(self.form) else None

    def _take(self, connective: object) -> bool:
        found = self._peek() is connective
        self.index += found
        return found

    def term(self) -> Term:
        first = self._peek(self._peek() is NOT)
        self.multi = type(first) is Name and first.multi
        constraints: list[Constraint] = []
        if type(first) is Name and first is self._peek() and not first.is_global and self._peek(1) is not OR:
            # A leading variable stands apart from what follows: ?x&a|b is ?x&(a|b).
            if first.text:
                self.scope.variables.setdefault(first.text, Binding(MULTIFIELD if self.multi else FIELD))
                constraints.append(self._variable())
            self.index += 1
            if not self._take(AND):
                return Term(tuple(constraints), self.multi)
        choices = [self._conjunction()]
        while self._take(OR):
            choices.append(self._conjunction())
        if len(choices) == 1:
            return Term((*constraints, *choices[0]), self.multi)
        either = model.AnyOf(tuple(each[0] if len(each) == 1 else model.AllOf(each) for each in choices))
        return Term((*constraints, either), self.multi)

    def _conjunction(self) -> tuple[Constraint, ...]:
        constraints = []
        while True:
            negated = self._take(NOT)
            constraint = self._single(negated)
            self.index += 1
            constraints.append(model.Negated(constraint) if negated else constraint)
            if not self._take(AND):
                return tuple(constraints)

    def _single(self, negated: bool) -> Constraint:
        form, item = self.form, self._peek()
        this = Binding(MULTIFIELD if self.multi else FIELD)
        if item in (":", "=") and type(self._peek(1)) is Form:
            self.index += 1
            return model.Satisfies(self.parser.check(form, self.index, this if item == "=" else None))
        if type(item) is Name:
            return (
                model.Satisfies(self.parser.check(form, self.index, this))
                if item.is_global
                else self._variable()
            )
        if type(item) is Form and self.slot is None and all(type(each) is Form for each in form[1:]):
            if form.head == "object":
                raise form.error(UNSUPPORTED["object"], 0)
            raise self.scope.missing_template(form, self.index)
        if type(item) is Form and str(before := form[self.index - 1]).endswith(":"):
            raise form.error(f"a test on a field needs &: as in {str(before)[:-1]}&:(...)", self.index - 1)
        if type(item) is Form:
            raise form.error("a call in a pattern needs : or = before it", self.index)
        if type(item) not in CONSTANT_TYPES:
            raise form.expected("a constant, a variable, :(...) or =(...)", self.index)
        if self.multi:
            raise form.error("a multifield variable cannot be compared with a single value", self.index)
        if self.slot and not negated and (fault := self.slot.constraints.fault(item)):
            raise form.error(f"the slot {self.slot.name} {fault}", self.index)
        return model.Literal(item)

    def _variable(self) -> Constraint:
        name: Name = self.form[self.index]
        self.scope.variable(self.form, self.index)
        types = self.scope.variables[name.text].types
        if name.multi != self.multi or not types & (MULTIFIELD if name.multi else FIELD):
            raise self.form.error(f"?{name.text} is used both for one field and for a multifield", self.index)
        return model.Variable(name.text)
