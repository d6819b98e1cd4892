"""Parses the object system's calls that have a syntax of their own."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from ...model.errors import EvaluationError
from ...model.expressions import Call, Constant, Node, Syntax, Variable
from ...model.values import InstanceName
from ..functions import BUILTINS
from ..namespace import ResolutionError
from ..parser.expressions import ExpressionParser
from ..parser.scope import Binding, Scope
from ..reader import Form
from .classes import SELF, TURN, Defclass, find_class, no_class

SLOT_OF, SET_SLOT, OVERRIDE = "slot of", "set slot", "override"  # names of nodes that are no functions
QUERY_TESTS = ("any-instancep", "find-instance", "find-all-instances")
QUERY_LOOPS = ("do-for-instance", "do-for-all-instances", "delayed-do-for-all-instances")
NEXT_HANDLER = ("call-next-handler", "next-handlerp", "override-next-handler")
# In a handler these take ?self as a first argument, which is not written.
_OF_SELF = """dynamic-get dynamic-put get put init-slots delete-instance ppinstance slot-direct-insert$
    slot-direct-replace$ slot-direct-delete$""".split()  # noqa: SIM905


def known_class(scope: Scope, form: Form, index: int) -> Defclass:
    name = form.symbol(index, "a class's name")
    found = find_class(scope.namespace, name)
    if found is None:
        raise ResolutionError(no_class(scope.namespace, name), form.position_of(index), name)
    scope.uses.add(found.key)
    return found


def _class(parser: ExpressionParser, form: Form, index: int) -> Node:
    if index < len(form) and type(form[index]) is str:
        return Constant(known_class(parser.scope, form, index))
    return parser.expression(form, index)


def _with_overrides(parser: ExpressionParser, form: Form, name: str, start: int, *subjects: Node) -> Node:
    overrides = []
    for index in range(start, len(form)):
        item = form.form(index, "a slot in brackets, as in (name value)")
        parts = (parser.expression(item, 0), *parser.expressions(item, 1))
        overrides.append(Syntax(OVERRIDE, parts, ""))
    return Syntax(name, (*subjects, *overrides), form.text, len(subjects), position=form.position)


def making(parser: ExpressionParser, form: Form, function: str, start: int) -> Node:
    """From `start`, the form reads `[name] of CLASS (slot value...)...`."""
    name: Node = Call("gensym*")
    if form[start : start + 1] != ["of"] or form[start + 1 : start + 2] == ["of"]:
        name, start = parser.expression(form, start), start + 1
    if type(name) is Constant and type(name.value) is str:
        name = Constant(InstanceName(name.value))
    if form[start : start + 1] != ["of"]:
        raise form.expected("of, and then a class", start)
    return _with_overrides(parser, form, function, start + 2, name, _class(parser, form, start + 1))


def _make(parser: ExpressionParser, form: Form) -> Node:
    return making(parser, form, form[0], 1)


def _change(parser: ExpressionParser, form: Form) -> Node:
    return _with_overrides(parser, form, form[0], 2, parser.expression(form, 1))


def _duplicate(parser: ExpressionParser, form: Form) -> Node:
    original = parser.expression(form, 1)
    if form[2:3] == ["to"]:
        return _with_overrides(parser, form, form[0], 4, original, parser.expression(form, 3))
    return _with_overrides(parser, form, form[0], 2, original, Call("gensym*"))


def _delay(parser: ExpressionParser, form: Form) -> Node:
    return Syntax(form[0], (parser.body(form, 1),), form.text, position=form.position)


def _query(parser: ExpressionParser, form: Form) -> Node:
    module = parser.scope.home or parser.scope.namespace.current_module
    return replace(parser.query(form, "instance", "class", _query_member), module=module)


def _query_member(parser: ExpressionParser, member: Form, query: str) -> tuple[tuple[Node, ...], Binding]:
    classes = tuple(_class(parser, member, place) for place in range(1, max(2, len(member))))
    return classes, Binding(frozenset({InstanceName}), loop=query, slot_of=_member_slot)


def _member_slot(form: Form, index: int) -> Node:
    name, _, slot = form[index].text.partition(":")
    return Syntax(
        SLOT_OF, (Variable(name),), str(form[index]), (slot, None), position=form.position_of(index)
    )


def set_slot(parser: ExpressionParser, form: Form, target: Syntax) -> Node:
    """`(bind ?self:slot ...)`"""
    parts = (*target.parts, *parser.expressions(form, 2))
    return Syntax(SET_SLOT, parts, form.text, target.detail, position=form.position)


def _arguments(parser: ExpressionParser, form: Form) -> tuple[Node, ...]:
    if TURN not in parser.scope.variables or SELF not in parser.scope.variables:
        raise form.error(f"{form[0]} can only stand in a message handler", 0)
    return tuple(parser.argument(form, index) for index in range(1, len(form)))


def _next_handler(parser: ExpressionParser, form: Form) -> Node:
    if form.head != "override-next-handler":
        form.must_end(1)
    return Syntax(form[0], _arguments(parser, form), form.text, position=form.position)


def _of_self(name: str, parser: ExpressionParser, form: Form) -> Node:
    arguments, builtin = _arguments(parser, form), BUILTINS[name]
    if "expand$" not in form.text and not parser.scope.namespace.sequence_operators:
        most = builtin.most and builtin.most - 1
        try:
            replace(builtin, least=builtin.least - 1, most=most).check_count(len(arguments))
        except EvaluationError as error:
            raise form.error(error.message, 0) from None
    return Call(builtin.name, (Variable(SELF), *arguments), position=form.position)


def _each(names: str, parse: Callable[[ExpressionParser, Form], Node]) -> dict[str, Callable[..., Node]]:
    return {f"{prefix}{name}-instance": parse for name in names.split() for prefix in ("", "active-")}


SYNTAX: dict[str, Callable[..., Node]] = {
    **_each("make", _make),
    **_each("initialize modify message-modify", _change),
    **_each("duplicate message-duplicate", _duplicate),
    "object-pattern-match-delay": _delay,
    **dict.fromkeys(QUERY_TESTS + QUERY_LOOPS, _query),
    **dict.fromkeys(NEXT_HANDLER, _next_handler),
    **{name: partial(_of_self, name) for name in _OF_SELF},
}
