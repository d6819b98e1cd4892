"""CLIPS that loads, but does not do what its writer meant."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress

from ...clips.code import Actions, Check
from ...clips.constructs import Deffunction
from ...clips.functions.formatting import values_needed
from ...clips.functions.input_output import STANDARD_NAMES
from ...clips.program import OPEN_ENDED
from ...clips.reader import STRING, Form
from ...model import rules
from ...model.conditions import patterns_in, predicates_in
from ...model.errors import DefruleError
from ...model.expressions import (
    Assert,
    Bind,
    Call,
    Change,
    Constant,
    Fields,
    Node,
    Variable,
    bound_variables,
    progn,
    walk,
)
from ...model.rules import THIS, RuleDef
from ...model.values import FALSE, NIL, String, is_symbol, written
from ...network.runtime import Runtime
from ..forms import lists_in, lost_constructs, own_name
from .finding import Finding, mentions, resembling
from .loops import endless
from .supply import Supply

_PRINTS = ("printout", "print", "println")
_COMPARISONS = ("<", "<=", ">", ">=", "=", "<>", "eq", "neq")
_OPERATORS = ("+", "-", "*", "/")


def form_slips(forms: Sequence[Form]) -> Iterator[Finding]:
    """Those that the parser leaves no trace of."""
    for kind in ("defrule", "deffacts", "deffunction"):
        for lost, later in lost_constructs(forms, kind):
            is_declaration = kind == "deffunction" and sum(type(item) is not String for item in lost) == 3
            is_override = kind != "defrule" and lost.document is not later.document
            if later.head == kind and not is_declaration and not is_override:
                name = own_name(lost)
                what = f"rule {name} can never fire" if kind == "defrule" else f"{kind} {name} is never used"
                yield Finding(f"{what}: {later.position} defines {name} again", lost.position)
    for call in (each for form in forms for each in lists_in(form) if each.head in (*_PRINTS, "format")):
        escapes = re.findall(r"\\.", "".join(re.findall(rf"(?s);.*?\n|({STRING})", call.text)))
        if "\\n" in escapes:
            ending = "%n" if call.head == "format" else "crlf"
            yield Finding(f"in a CLIPS string, \\n is only the letter n: use {ending}", call.position)


def code_slips(runtime: Runtime, supply: Supply) -> Iterator[Finding]:
    for function in runtime.engine.namespace.all(Deffunction):
        yield from _Code(runtime, supply, f"deffunction {function.name}", function.body).findings()
    for rule in runtime.rules.values():
        if isinstance(action := rule.action, Actions):
            tests = [each.expression for each in predicates_in(rule.conditions) if isinstance(each, Check)]
            code = progn(*tests, *action.statements)
            yield from _Code(runtime, supply, f"rule {rule.name}", code, set(action.types or ())).findings()
            yield from _order_slips(runtime, rule, action.statements)
            yield from _unused_variable_slips(rule, action)


class _Code:
    def __init__(
        self, runtime: Runtime, supply: Supply, owner: str, code: Node, matched: Collection[str] = ()
    ) -> None:
        self.runtime, self.supply, self.owner = runtime, supply, owner
        self.nodes = list(walk(code))
        self.matched = matched  # the variables of a rule's patterns
        self.sources: dict[str, set[str | None]] = defaultdict(set)  # the functions that give each its values
        for node in self.nodes:
            if isinstance(node, Bind) and isinstance(node.target, Variable):
                self.sources[node.target.name] |= set(map(_function, node.values))

    def findings(self) -> Iterator[Finding]:
        for node in self.nodes:
            for slip in filter(None, self._slips(node)):
                yield Finding(f"in {self.owner}, {slip}", node.position)

    def _slips(self, node: Node) -> Iterator[str]:
        match node:
            case Call("printout" | "format" as name, (first, *_), None) if self._is_no_channel(first):
                yield f"{name} takes its first argument for where to write: put t before it"
            case Call("format", (_, Constant(str(control)), *values), None):
                with suppress(DefruleError):  # a bad directive is reported when it is used
                    if (needed := values_needed(control)) != len(values) and "expand$" not in map(
                        _function, values
                    ):
                        yield f"format needs {needed} value(s) here, but has {len(values)}"
            case Call(name, arguments, None) if name in _PRINTS:
                yield from (self._text_slip(each.value) for each in arguments if isinstance(each, Constant))
            case Call("eq" | "neq", (left, right), None):
                yield self._comparison_slip(left, right) or self._comparison_slip(right, left)
            case Assert(fields=(fields,)) if fields.slot is None:
                yield self._infix_slip(node, fields.values)

    def _is_no_channel(self, node: Node) -> bool:
        """A program that opens a file may give it any name."""
        opens = not self.runtime.engine.namespace.called.isdisjoint({"open", "with-open-file", *OPEN_ENDED})
        match node:
            case Constant(value) if str(value) not in (*STANDARD_NAMES, NIL):
                return not opens or " " in str(value)
            case Variable(name) if name in self.matched and name not in self.sources:
                return not opens and not self.supply.holds_any(STANDARD_NAMES)
        return False

    def _text_slip(self, value: object) -> str:
        if type(value) is str and value != "crlf" and (value == "endl" or resembling(value, ["crlf"])):
            return f"{value} is printed as a word; did you mean crlf?"
        if type(value) is not String:
            return ""
        if re.search(r"(^|\s)crlf\s*$", value):
            return "crlf inside a string is printed as a word: put it after the closing quote"
        names = [
            name for name in re.findall(r"\?([\w-]+)", value) if name in self.matched or name in self.sources
        ]
        return (
            f"?{names[0]} inside a string is printed as it stands: put it outside the quotes" if names else ""
        )

    def _comparison_slip(self, one: Node, other: Node) -> str:
        if isinstance(one, Variable) and one.name == THIS:
            name = _function(other)
            is_slip = name in _COMPARISONS and any(isinstance(each, Variable) for each in other.children)
            return f"=({name} ...) asks the field to be TRUE or FALSE: a test begins with a colon" * is_slip
        if not isinstance(other, Constant):
            return ""
        if isinstance(one, Constant):
            is_slip = type(one.value) is str and (one.value in self.sources or one.value in self.matched)
            return f"two constants are compared; did you mean ?{one.value}?" * is_slip
        is_local = isinstance(one, Variable) and one.name not in self.matched
        sources = self.sources.get(one.name) if isinstance(one, Variable) and is_local else {_function(one)}
        if sources == {"read"} and type(other.value) is String and is_symbol(other.value):
            return f"read gives the symbol {other.value}, which is not the string {written(other.value)}"
        if sources == {"readline"} and type(other.value) is not String and other.value not in ("EOF", FALSE):
            return f'readline gives a string, which is never {written(other.value)}: write "{other.value}"'
        return ""

    def _infix_slip(self, fact: Assert, values: Sequence[Node]) -> str:
        """A fact may hold an expression on purpose, but then some pattern has room for it."""
        match values[-3:]:
            case [Variable(), Constant(str(sign)), Variable() | Constant(int() | float())] if (
                sign in _OPERATORS
            ):
                lengths = {
                    None if any(term.multi for term in slot.terms) else len(slot.terms)
                    for rule in self.runtime.rules.values()
                    for pattern in patterns_in(rule.conditions)
                    if pattern.relation is fact.relation
                    for slot in pattern.slots
                }
                if lengths and lengths.isdisjoint({None, len(values)}):
                    return (
                        f"{sign} is asserted as a word: to work it out, write ({sign} ...) with {sign} first"
                    )
        return ""


def _function(node: Node) -> str | None:
    return node.name if isinstance(node, Call) and node.module is None else None


def _unused_variable_slips(rule: RuleDef, action: Actions) -> Iterator[Finding]:
    """A variable that is bound for nothing shows what was meant."""
    unused = {name for name, count in mentions(rule).items() if count == 1} - set(action.variables)
    for node in walk(progn(*action.statements)):
        match node:
            case Call("printout", (_, *items), None):
                for word in (each.value for each in items if isinstance(each, Constant)):
                    if type(word) is str and word in unused:
                        message = f"{word} is printed as a word; did you mean ?{word}?"
                        yield Finding(f"in rule {rule.name}, {message}", node.position)


def _order_slips(runtime: Runtime, rule: RuleDef, statements: Sequence[Node]) -> Iterator[Finding]:
    retracted: set[Node] = set()
    for statement in statements:
        match statement:
            case Call("retract", facts, None):
                retracted.update(each for each in facts if isinstance(each, Variable))
            case Change(verb, Variable(name)) if Variable(name) in retracted:
                yield Finding(
                    f"in rule {rule.name}, {verb} comes after ?{name} is retracted", statement.position
                )
            case _ if bound_variables(statement):
                retracted.clear()
    match [each for each in statements if _function(each) not in _PRINTS]:
        case [Change("modify", Variable(name), fields) as change] if any(
            _grows(rule, name, each) for each in fields
        ):
            if slip := endless(runtime, rule, name, {each.slot for each in fields}):
                yield Finding(slip, change.position)


def _grows(rule: RuleDef, address: str, change: Fields) -> bool:
    """Whether a slot is given a sum of its old value. CLIPS ignores a `modify` that changes nothing."""
    slots = (slot for each in patterns_in(rule.conditions) if each.address == address for slot in each.slots)
    old = [
        each for slot in slots if slot.name == change.slot for term in slot.terms for each in term.constraints
    ]
    match change.values, old:
        case [Call("+" | "-", arguments, None)], [rules.Variable(name)]:
            return Variable(name) in arguments
    return False
