"""Parses expressions. Calls with a syntax of their own are in `SYNTAX`."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import partial

from ...kernel.host import on_fresh_stack
from ...model.errors import EvaluationError, LoadError
from ...model.expressions import Bind, Call, Constant, If, Loop, Node, Query, SlotOf, Switch, Variable, progn
from ...model.values import FALSE
from ..constructs import Construct, Deffunction, Defgeneric, Template
from ..domains import EVERYTHING, of_types
from ..functions import Builtin
from ..functions.registry import Kind
from ..kinds import ADDRESS, CONSTANT_TYPES, FIELD, INTEGER, MULTIFIELD, Types
from ..reader import Form, Name
from .facts import FactParser, slot_named
from .object_names import OBJECT_CONSTRUCTS, OBJECT_FUNCTIONS, object_language
from .scope import ANYTHING, Binding

MAX_QUERY_VARIABLES = 100
QUERY_TESTS = ("any-factp", "find-fact", "find-all-facts")
QUERY_LOOPS = ("do-for-fact", "do-for-all-facts", "delayed-do-for-all-facts")
CONSTRUCTS = dict.fromkeys(
    ["defrule", "deftemplate", "deffacts", "defglobal", "deffunction", "defmodule", *OBJECT_CONSTRUCTS]
)

MemberReader = Callable[["ExpressionParser", Form, str], tuple[tuple[Node, ...], Binding]]


class ExpressionParser(FactParser):
    def expression(self, form: Form, index: int) -> Node:
        item = form[index] if index < len(form) else None
        if type(item) in CONSTANT_TYPES:
            return Constant(item)
        if type(item) is Form:
            return self.call(item)
        if type(item) is not Name:
            raise form.expected("a constant, a variable or a function call", index)
        if item.is_global:
            return self.scope.global_variable(form, index)
        return (":" in item.text and self._slot_of(form, index)) or self.scope.variable(form, index)

    def body(self, form: Form, start: int, end: int | None = None) -> Node:
        return progn(*self.statements(form, start, end))

    def statements(self, form: Form, start: int, end: int | None = None) -> tuple[Node, ...]:
        nodes = []
        for index in range(start, len(form) if end is None else end):
            self.scope.statement = form[index]
            nodes.append(self.expression(form, index))
        return tuple(nodes)

    def call(self, form: Form) -> Node:
        node = on_fresh_stack(partial(self._call, form)) if self.scope.deeper() else self._call(form)
        self.scope.depth -= 1
        return node

    def _call(self, form: Form) -> Node:
        head = form.head or ""
        if head in SYNTAX:
            return SYNTAX[head](self, form)
        if head in CONSTRUCTS:
            raise form.error(f"a {head} cannot stand inside something else; is a bracket missing above?")
        if head in OBJECT_FUNCTIONS and head in object_language().SYNTAX and not self.scope.is_own(head):
            self.scope.namespace.called.add(head)
            return object_language().SYNTAX[head](self, form)  # type: ignore[no-any-return]
        function = self.scope.function(form, _KEYWORDS)
        arguments = tuple([self.argument(form, index) for index in range(1, len(form))])
        if not [each for each in arguments if type(each) is Call and each.name == "expand$"]:
            self._check_arguments(form, function, arguments)
        module = function.module if isinstance(function, Construct) else None
        return Call(function.name, arguments, module, form.position)

    def argument(self, form: Form, index: int) -> Node:
        item = form[index]
        if type(item) is Form and item.head == "expand$":
            item.must_end(2)
            return Call("expand$", (self.expression(item, 1),), position=item.position)
        node = self.expression(form, index)
        if type(item) is Name and item.multi and self.scope.namespace.sequence_operators:
            return Call("expand$", (node,), position=form.position_of(index))
        return node

    def _check_arguments(
        self, form: Form, function: Builtin | Deffunction | Defgeneric, nodes: tuple[Node, ...]
    ) -> None:
        place = 0
        try:
            function.check_count(len(nodes))
            if not isinstance(function, Builtin) or not function.kinds:
                return
            for place, node in enumerate(nodes, 1):
                wanted = function.kind_of(place - 1)
                if wanted.types:
                    self._check_argument(form, place, node, function, wanted)
        except EvaluationError as error:
            raise form.error(error.message, place) from None

    def _check_argument(self, form: Form, place: int, node: Node, function: Builtin, wanted: Kind) -> None:
        if type(node) is Constant and type(node.value) not in wanted.types:
            function.check(place - 1, node.value)
        elif type(node) is Variable:
            binding = self.scope.binding(form[place])
            if binding is not ANYTHING and (fault := _misfit(binding, wanted.types)):
                self.scope.warn(form, place, f"{_expects(function, place)}, but {form[place]} {fault}")
        elif type(node) is Call and (types := self.result_types(node)) and wanted.types.isdisjoint(types):
            raise EvaluationError(f"{_expects(function, place)}, which {form[place][0]} never returns")

    def _progn(self, form: Form) -> Node:
        return Call(form[0], self.expressions(form, 1), position=form.position)

    def _try(self, form: Form) -> Node:
        middle = form.index("catch") if "catch" in form else len(form)
        return Call("try", (self.body(form, 1, middle), self.body(form, middle + 1)), position=form.position)

    def _with_open_file(self, form: Form) -> Node:
        header = form.form(1, "a file's name and a logical name, in brackets")
        header.must_end(3)
        arguments = [self.expression(header, index) for index in range(max(2, len(header)))]
        return Call("with-open-file", (*arguments, self.body(form, 2)), position=form.position)

    def _misplaced_expansion(self, form: Form) -> Node:
        raise form.error("expand$ can only be an argument of an ordinary function", 0)

    def _return(self, form: Form) -> Node:
        if not self.scope.may_return:
            raise form.error("return can only stand in a function, in a handler or among a rule's actions", 0)
        form.must_end(2)
        return self._progn(form)

    def _break(self, form: Form) -> Node:
        if not self.scope.may_break:
            raise form.error("break can only stand in a loop", 0)
        form.must_end(1)
        return self._progn(form)

    def _bind(self, form: Form) -> Node:
        name = variable_name(form, 1, allow_global=True)
        if name.is_global:
            target = self.scope.global_variable(form, 1)
            return Bind(target, self.expressions(form, 2), position=form.position)
        if name.text.startswith("self:") and (own := self._slot_of(form, 1)):
            return object_language().set_slot(self, form, own)  # type: ignore[no-any-return]
        if loop := self.scope.variables.get(name.text, ANYTHING).loop:
            raise form.error(f"{name} belongs to {loop}, and cannot be bound", 1)
        return Bind(Variable(name.text), self.expressions(form, 2), position=form.position)

    def _if(self, form: Form) -> Node:
        condition = self.expression(form, 1)
        if form[2:3] != ["then"]:
            raise form.expected("then", 2)
        middle = form.index("else", 3) if "else" in form[3:] else len(form)
        return If(condition, self.body(form, 3, middle), self.body(form, middle + 1), position=form.position)

    def _switch(self, form: Form) -> Node:
        subject = self.expression(form, 1)
        cases: dict[Node, Node] = {}
        default = progn()
        for index in range(2, len(form)):
            clause = form.form(index, "a case or a default")
            if clause.head == "default":
                form.must_end(index + 1)
                default = self.body(clause, 1)
            elif clause.head != "case":
                raise clause.expected("case or default", 0)
            elif clause[2:3] != ["then"]:
                raise clause.expected("then", 2)
            elif (value := self.expression(clause, 1)) in cases:
                raise clause.error("an earlier case has the same value", 1)
            else:
                cases[value] = self.body(clause, 3)
        return Switch(subject, tuple(cases.items()), default, position=form.position)

    def _while(self, form: Form) -> Node:
        return self._loop(form, (self.expression(form, 1),), {})

    def _count(self, form: Form) -> Node:
        header = form[1] if len(form) > 1 else None
        if type(header) is not Form or header.head:
            return self._loop(form, (Constant(1), self.expression(form, 1)), {})
        name = variable_name(header, 0)
        header.must_end(3)
        first = self.expression(header, 1)
        limits = (first, self.expression(header, 2)) if len(header) == 3 else (Constant(1), first)
        return self._loop(form, limits, {name.text: Binding(INTEGER, loop=form[0])})

    def _each(self, form: Form) -> Node:
        """`(foreach ?x LIST ...)`, `(progn$ (?x LIST) ...)` or `(progn$ LIST ...)`."""
        header = form[1] if len(form) > 1 else None
        if form.head == "foreach":
            name, fields, start = variable_name(form, 1), self.expression(form, 2), 3
        elif type(header) is Form and not header.head:
            header.must_end(2)
            name, fields, start = variable_name(header, 0), self.expression(header, 1), 2
        else:
            return self._loop(form, (self.expression(form, 1),), {})
        own = {name.text: Binding(FIELD, loop=form[0]), f"{name.text}-index": Binding(INTEGER, loop=form[0])}
        return self._loop(form, (fields,), own, start)

    def _loop(
        self, form: Form, sources: tuple[Node, ...], own: Mapping[str, Binding], start: int = 2
    ) -> Node:
        with self._inside_loop(own):
            body = self.body(form, start + (form[start : start + 1] == ["do"]))
        return Loop(form[0], tuple(own), sources, body, position=form.position)

    @contextmanager
    def _inside_loop(self, own: Mapping[str, Binding], may_break: bool = True) -> Iterator[None]:
        scope = self.scope
        outside = scope.variables, scope.may_break
        scope.variables, scope.may_break = {**scope.variables, **own}, may_break
        yield
        scope.variables, scope.may_break = outside

    def _query(self, form: Form) -> Node:
        return self.query(form, "fact", "template", ExpressionParser._query_member)

    def query(self, form: Form, noun: str, kind: str, read_member: MemberReader) -> Query:
        """Of facts or of instances."""
        example = f"as in ((?{noun[0]} name))"
        members = form.form(1, f"a list of {noun} variables, {example}")
        if len(members) > MAX_QUERY_VARIABLES:
            raise members.error(
                f"a query can have at most {MAX_QUERY_VARIABLES} variables", MAX_QUERY_VARIABLES
            )
        own: dict[str, Binding] = {}
        sources: list[Node] = []
        for index in range(max(1, len(members))):
            member = members.form(index, f"a variable and a {kind}'s name in brackets, {example}")
            name = variable_name(member, 0)
            if name.text in own:
                raise member.error(f"{name} is in this query already", 0)
            ranges, binding = read_member(self, member, form[0])
            own[name.text] = binding
            sources.append(Call("create$", ranges))
        with self._inside_loop(own, may_break=False):
            condition = self.expression(form, 2)
        if "do-for" not in form[0]:
            form.must_end(3)
        with self._inside_loop(own):
            body = self.body(form, 3)
        return Query(form[0], tuple(own), tuple(sources), body, form.position, condition)

    def _query_member(self, member: Form, query: str) -> tuple[tuple[Node, ...], Binding]:
        templates = tuple(self._query_template(member, place) for place in range(1, max(2, len(member))))
        only = templates[0].value if len(templates) == 1 and type(templates[0]) is Constant else None
        return templates, Binding(ADDRESS, only if isinstance(only, Template) else None, query)

    def _query_template(self, member: Form, index: int) -> Node:
        if index < len(member) and type(member[index]) is str:
            return Constant(self.scope.known_template(member, index))
        return self.expression(member, index)

    def _slot_of(self, form: Form, index: int) -> Node | None:
        name, _, slot = form[index].text.partition(":")
        binding = self.scope.variables.get(name)
        if binding and binding.slot_of:
            return binding.slot_of(form, index)
        if binding is None or binding.types != ADDRESS or not binding.loop:
            return None
        template = binding.template
        try:
            if template and template.slots is not None:
                slot_named(template, slot, form, index)
            elif template and slot != "implied":
                raise form.error(
                    f"{template.name} facts are ordered: their fields are ?{name}:implied", index
                )
        except LoadError as fault:  # CLIPS looks for the slot only when it has a fact in hand
            self.scope.namespace.warn(fault)
            template = None
        return SlotOf(Variable(name), slot, template, position=form.position_of(index))


def _expects(function: Builtin, place: int) -> str:
    return f"{function.name} expects {function.kind_of(place - 1).description} as argument {place}"


def _misfit(binding: Binding, wanted: Types) -> str | None:
    """Why a variable can never have one of the types."""
    if binding.types == MULTIFIELD:
        return None if tuple in wanted else "is a multifield"
    if wanted == MULTIFIELD and binding.types <= FIELD:
        return "is a single field"
    if binding.domain is EVERYTHING or binding.domain & of_types(wanted):
        return None
    return f"holds {binding.domain}"


def variable_name(form: Form, index: int, allow_global: bool = False) -> Name:
    name = form[index] if index < len(form) else FALSE
    if type(name) is not Name or not name.text or (name.is_global and not allow_global):
        raise form.expected("a variable", index)
    return name


SYNTAX: dict[str, Callable[[ExpressionParser, Form], Node]] = {
    "assert": ExpressionParser.assertion,
    "modify": ExpressionParser.change,
    "duplicate": ExpressionParser.change,
    "bind": ExpressionParser._bind,
    "if": ExpressionParser._if,
    "switch": ExpressionParser._switch,
    "while": ExpressionParser._while,
    "loop-for-count": ExpressionParser._count,
    "foreach": ExpressionParser._each,
    "progn$": ExpressionParser._each,
    "progn": ExpressionParser._progn,
    "timer": ExpressionParser._progn,
    "try": ExpressionParser._try,
    "with-open-file": ExpressionParser._with_open_file,
    "return": ExpressionParser._return,
    "break": ExpressionParser._break,
    "expand$": ExpressionParser._misplaced_expansion,
    **dict.fromkeys(QUERY_TESTS + QUERY_LOOPS, ExpressionParser._query),
}
_KEYWORDS = (*SYNTAX, *CONSTRUCTS)
