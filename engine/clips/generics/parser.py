"""Parses defgeneric, defmethod, and the calls by which one method reaches another."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from ...model.expressions import Node, Syntax
from ...model.values import String
from ..code import Check
from ..constructs import Construct, Deffunction, Defgeneric
from ..functions import BUILTINS
from ..kinds import ANY
from ..objects.call_parser import known_class
from ..objects.classes import TURN, Defclass
from ..parser import expressions
from ..parser.constructs import ConstructParser
from ..parser.expressions import ExpressionParser, variable_name
from ..parser.scope import Binding, function_named
from ..reader import Form, Name
from .methods import CURRENT, Defmethod, Restriction

_ONLY_BUILT_IN = ("and", "or", "send", "funcall")


class GenericParser(ConstructParser):
    def defgeneric(self) -> Iterator[Construct]:
        name = self._name(Defgeneric)
        self.form.must_end(self.start)
        yield self._generic(name, self.form.text)

    def _generic(self, name: str, text: str) -> Defgeneric:
        if name in (*expressions.CONSTRUCTS, *expressions.SYNTAX, *_ONLY_BUILT_IN, *SYNTAX):
            raise self.form.error(f"{name} is built in, and cannot be overloaded", 1)
        if isinstance(function_named(self.namespace, name), Deffunction):
            raise self.form.error(f"{name} is a deffunction, and cannot be a generic function too", 1)
        return Defgeneric(name, self.namespace.current_module, text=text, position=self.form.position)

    def defmethod(self) -> Iterator[Construct]:
        form, scope = self.form, self.scope
        module, _, name = form.symbol(1, "a generic function's name").rpartition("::")
        if module:
            self.namespace.current_module = self._module(module, form, 1).name
        known = self.namespace.find(Defgeneric, name)
        scope.defining = generic = known or self._generic(name, f"(defgeneric {name})")
        given = form[2] if len(form) > 2 and type(form[2]) is int else None
        start = 2 + (given is not None)
        start += start < len(form) and type(form[start]) is String
        names, restrictions = self._restrictions(form.form(start, "a list of parameters, or () for none"))
        scope.admit_binds(form, start + 1)
        scope.variables[TURN], scope.may_return = Binding(), True
        body = self.expressions.body(form, start + 1)
        singles = tuple(each.text for each in names if not each.multi)
        rest = names[-1].text if len(names) > len(singles) else None
        most = None if rest else len(singles)
        method = Defmethod("", "", name, 0, restrictions, len(singles), most, singles, rest, body)
        index = self._index(generic, method, given)
        if not known:
            yield generic
        yield replace(
            method, name=f"{name} #{index}", index=index, **{**self._common(), "module": generic.module}
        )

    def _restrictions(self, form: Form) -> tuple[list[Name], tuple[Restriction, ...]]:
        names = []
        for index, item in enumerate(form):
            name = variable_name(item, 0) if type(item) is Form else variable_name(form, index)
            if name.text in self.scope.variables:
                raise form.error(f"{name} is a parameter already", index)
            if name.multi:
                form.must_end(index + 1)
            self.scope.variables[name.text] = Binding()
            names.append(name)
        parameters = self.scope.variables
        self.scope.variables = {**parameters, CURRENT: Binding()}
        restrictions = tuple(
            self._restriction(item) if type(item) is Form else Restriction() for item in form
        )
        self.scope.variables = parameters
        return names, restrictions

    def _restriction(self, form: Form) -> Restriction:
        has_query = len(form) > 1 and type(form[-1]) in (Form, Name)
        classes: list[Defclass] = []
        for index in range(1, len(form) - has_query):
            each = known_class(self.scope, form, index)
            if other := next(
                (one for one in classes if one in each.precedence or each in one.precedence), None
            ):
                raise form.error(f"{each} and {other} overlap, so only one of them is needed", index)
            classes.append(each)
        if not has_query:
            return Restriction(tuple(classes))
        query, order = self.expressions.expression(form, len(form) - 1), list(self.scope.variables)
        check = Check(query, dict.fromkeys(order, ANY))
        return Restriction(tuple(classes), query, (check.shape, tuple(map(order.index, check.variables))))

    def _index(self, generic: Defgeneric, method: Defmethod, given: int | None) -> int:
        """A method takes the place of one with the same restrictions, or with the index that it gives."""
        others = [
            each for each in self.namespace.all(Defmethod, generic.module) if each.generic == generic.name
        ]
        same = next((each for each in others if each.signature == method.signature), None)
        is_overloading = generic.name in BUILTINS
        if given is None:
            return same.index if same else max([is_overloading, *(each.index for each in others)]) + 1
        if given < 1 + is_overloading:
            raise self.form.expected(f"an index of at least {1 + is_overloading}", 2)
        if same and same.index != given:
            raise self.form.error(f"the method {same.number} has the same restrictions", 2)
        return given


def _next_method(parser: ExpressionParser, form: Form) -> Node:
    if TURN not in parser.scope.variables or not isinstance(parser.scope.defining, Defgeneric):
        raise form.error(f"{form[0]} can only stand in a method", 0)
    if form.head != "override-next-method":
        form.must_end(1)
    arguments = tuple(parser.argument(form, index) for index in range(1, len(form)))
    return Syntax(form[0], arguments, form.text, position=form.position)


SYNTAX = dict.fromkeys(("call-next-method", "next-methodp", "override-next-method"), _next_method)
