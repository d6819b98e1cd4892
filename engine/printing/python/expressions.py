"""CLIPS's expressions as Python's. An operator is used where it does the same, and else the library."""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from itertools import groupby

from ...clips.constraints import Placeholder
from ...clips.constructs import Construct, Defglobal, Key
from ...clips.functions import BUILTINS, Builtin
from ...clips.functions.input_output import text_of
from ...clips.parser.object_names import OBJECT_FUNCTIONS
from ...library.functions import python_name
from ...library.values import python_value
from ...model.errors import Position
from ...model.expressions import Assert, Bind, Call, Change, Constant, Global, If, Node, Variable, walk
from ...model.values import InstanceName, String
from ...values import Symbol, to_python
from .kinds import (
    FIELD,
    INTEGER,
    MULTIFIELD,
    NUMBER,
    TEXT,
    TRUTH,
    VOID,
    Given,
    Kinds,
    function_key,
    may_confuse,
)
from .names import Names
from .plan import BLOCK_FUNCTIONS, PRINTS, Plan
from .syntax import Level, call, escaped, infix, negation, operand, operation, starred, string, tuple_of

_OPERATORS = {**{name: name for name in ("+", "-", "*", "/", "<", "<=", ">", ">=")}, "=": "==", "<>": "!="}
_TYPE_TESTS = {
    "numberp": ("in", "(int, float)"),
    "integerp": ("is", "int"),
    "floatp": ("is", "float"),
    "multifieldp": ("is", "tuple"),
}
_ON_MULTIFIELDS = {"length$": "len({})", "first$": "{}[:1]", "rest$": "{}[1:]"}
_TAKE_ANY_TEXT = (
    "format",
    "open",
    "str-cat",
    "sym-cat",
    "str-length",
    "str-compare",
    "str-index",
    "sub-string",
)
_DO_IO = (*PRINTS, "format", "read", "readline", "read-number", "get-char", "put-char", "eval", "funcall")
_NEED_THE_SOURCE = {
    *(f"ppdef{kind}" for kind in ("rule", "template", "facts", "global", "function", "module")),
    *("save", "list-deffunctions", "get-deffunction-list", "deffunction-module", "undeffunction"),
    *("deftemplate-slot-facet-existp", "deftemplate-slot-facet-value"),
}
_SYNTAX = ("progn", "return", "break", *BLOCK_FUNCTIONS)
_SEARCHES = ("member$", "str-index")  # they give a place from 1, or FALSE
_TERMINAL = (Constant("t"), Constant("stdout"))


class Expressions(ABC):
    """Writes those of one construct, or of the commands. `FactExpressions`, `Loops` and `Code` extend it."""

    def __init__(self, plan: Plan, owner: Construct | None) -> None:
        self.plan, self.owner = plan, owner
        self.names = Names(plan.names)
        self.renamed: dict[str, str] = {}  # the variables of the loops that we are in
        self.refusals: list[tuple[str, Position | None]] = []
        self.position: Position | None = None  # of the latest command

    @abstractmethod
    def compound(self, node: Node) -> str:
        """What is neither a constant, a variable nor a call with ordinary arguments."""

    def refuse(self, reason: str, position: Position | None) -> str:
        self.refusals.append((reason, position or self.position))
        return "_"  # it may be called or assigned to, so the rest can still be checked

    def kinds(self, node: Node) -> Kinds:
        return self.plan.kinds.of(node, self.owner)

    def variable(self, name: str) -> str:
        return self.renamed.get(name) or self.names[name]

    def constant(self, value: object) -> str:
        plan = self.plan
        if isinstance(value, Placeholder):
            return self.refuse(f"Python has no way to write {value}", None)
        if plan.holds_clips_values and plan.is_plain:
            is_two = isinstance(value, str) and plan.texts.setdefault(str(value), type(value)) is not type(
                value
            )
            plan.need_library(is_two or type(value) is InstanceName)
            value = to_python(value)
        elif plan.holds_clips_values:
            value = python_value(None, value)
        if type(value) in (String, Symbol, InstanceName):
            name = type(value).__name__
            return call(plan.library(name) if type(value) is InstanceName else name, string(str(value)))
        if isinstance(value, float) and not math.isfinite(value):
            return f'float("{float(value)}")'
        if type(value) is str:
            return string(value)
        if isinstance(value, tuple):
            return tuple_of([self.constant(field) for field in value])
        if value is None or type(value) in (bool, int) or isinstance(value, float):
            return operation(repr(float(value) if isinstance(value, float) else value), Level.SIGN)
        return self.refuse(f"Python has no way to write {value}", None)

    def expression(self, node: Node) -> str:
        match node:
            case Constant(value):
                return self.constant(value)
            case Variable(name):
                return self.variable(name)
            case Global(name, module):
                return self._reference((Defglobal.kind, module, name), node)
            case If(condition, Constant("TRUE"), Constant("FALSE")) if self.kinds(condition) == TRUTH:
                return self.expression(condition)
            case If(condition, then, otherwise):
                parts = (operand(each, Level.OR) for each in (self.expression(then), self.truth(condition)))
                return operation("{} if {} else {}".format(*parts, self.expression(otherwise)), Level.IF_ELSE)
            case Call(name, _, module) if module or name not in _SYNTAX:
                if name in (*PRINTS, "halt") and not module:
                    return self.series([*self.effects(node), self.plan.library("VOID")])
                return self.call(node)
        return self.compound(node)

    def each(self, nodes: Sequence[Node]) -> list[str]:
        return [self.expression(node) for node in nodes]

    def series(self, texts: Sequence[str]) -> str:
        return texts[0] if len(texts) == 1 else call(self.plan.library("progn"), *texts)

    def truth(self, node: Node, wanted: bool = True) -> str:
        """Only FALSE is false in CLIPS: 0, nil and an empty multifield are true."""
        if type(node) is Constant:
            return str((self.constant(node.value) != "False") == wanted)
        name = node.name if type(node) is Call and not node.module else None
        if name in ("and", "or") and not any(map(_is_spread, node.children)):
            text = infix(name, [self.truth(each) for each in node.children])
            return text if wanted else negation(text)
        if name == "member$" and len(node.children) == 2:
            item, fields = node.children
            if self.kinds(item) == TEXT and self.kinds(fields) == MULTIFIELD:
                return infix("in" if wanted else "not in", self.each(node.children))
        text = self.expression(node)
        if name in _SEARCHES or self.kinds(node) == TRUTH:
            return text if wanted else negation(text)
        if _is_literal(node):
            return call(self.plan.library("neq" if wanted else "eq"), text, "False")
        return infix("is not" if wanted else "is", [text, "False"])

    def checked(self, node: Node, kinds: Kinds, check: str) -> str:
        """The value, passed through one of the library's checks unless it is sure to be of those kinds."""
        text = self.expression(node)
        is_sure = self.kinds(node) <= kinds or not self.plan.holds_clips_values
        return text if is_sure else call(self.plan.library(check), text)

    def spliced(self, nodes: Sequence[Node]) -> list[str]:
        """The library itself splices what only may be a multifield."""
        if not self.plan.holds_clips_values:
            return self.each(nodes)
        kinds = [self.kinds(node) for node in nodes]
        self.plan.need_library(any(each != MULTIFIELD and each & (MULTIFIELD | VOID) for each in kinds))
        texts = self.each(nodes)
        return [
            starred(text) if each == MULTIFIELD else text for text, each in zip(texts, kinds, strict=True)
        ]

    def multifield(self, nodes: Sequence[Node]) -> str:
        kinds = [self.kinds(node) for node in nodes]
        if kinds == [MULTIFIELD]:
            return self.expression(nodes[0])
        if any(each != MULTIFIELD and each & (MULTIFIELD | VOID) for each in kinds):
            return call(self.plan.library("create"), *self.each(nodes))
        return tuple_of(self.spliced(nodes))

    def call(self, node: Call) -> str:
        name, arguments, plan = node.name, node.arguments, self.plan
        if node.module:
            return call(self._reference(function_key(node), node), *map(self._argument, arguments))
        if name in OBJECT_FUNCTIONS:
            return self.refuse(f"{name} belongs to the object system", node.position)
        if name not in BUILTINS:
            return self.refuse(f"{name} is a Python function, which was given to `load`", node.position)
        if name in _NEED_THE_SOURCE:
            return self.refuse(f"{name} needs the program's CLIPS text", node.position)
        if not any(map(_is_spread, arguments)) and (text := self._in_python(node)):
            return text
        if name == "sort" and (sorter := plan.sorter(node)):
            function = self._function(sorter) if isinstance(sorter, Builtin) else plan.reference(sorter)
            return call(plan.library("sort"), function, *map(self._argument, arguments[1:]))
        write = self._as_text if name in _TAKE_ANY_TEXT else self._argument
        return call(self._function(BUILTINS[name]), *map(write, arguments))

    def _reference(self, key: Key, user: Node) -> str:
        if key in self.plan.names.given or key in self.plan.members.given:
            return self.plan.reference(key)
        return self.refuse(f"it uses the {key[0]} {key[2]}, which is not among the rules", user.position)

    def _function(self, builtin: Builtin) -> str:
        self.plan.need_library()
        return f"{'self' if builtin.takes_engine else 'clips'}.{python_name(builtin)}"

    def _argument(self, node: Node) -> str:
        if _is_spread(node):
            return starred(self.checked(node.children[0], MULTIFIELD, "multifield"))
        return self.expression(node)

    def _as_text(self, node: Node) -> str:
        return (
            string(node.value)
            if type(node) is Constant and type(node.value) is String
            else self._argument(node)
        )

    def _in_python(self, node: Call) -> str | None:
        name, arguments = node.name, node.arguments
        if name in ("and", "or"):
            may_be_place = any(type(each) is Call and each.name in _SEARCHES for each in walk(node))
            return call("bool", self.truth(node)) if may_be_place else self.truth(node)
        if name == "not":
            return self.truth(arguments[0], False)
        if name == "create$":
            return self.multifield(arguments)
        if name in ("eq", "neq") and len(arguments) == 2:
            return self._equality(name == "eq", *arguments)
        if name == "neq" and all(
            type(each) is Constant and self.kinds(each) == TEXT for each in arguments[1:]
        ):
            return infix("not in", [self.expression(arguments[0]), tuple_of(self.each(arguments[1:]))])
        if name in _OPERATORS and (name != "<>" or len(arguments) == 2):
            return infix(_OPERATORS[name], self._numbers(name, arguments))
        if name in ("abs", "float") or (name in ("min", "max") and len(arguments) > 1):
            return call(name, *(self.checked(each, NUMBER, "number") for each in arguments))
        if name in _TYPE_TESTS:
            operator, types = _TYPE_TESTS[name]
            return infix(operator, [call("type", *self.each(arguments)), types])
        if name in ("evenp", "oddp") and self.kinds(arguments[0]) == INTEGER:
            return infix("==", [infix("%", [*self.each(arguments), "2"]), str(int(name == "oddp"))])
        if name in _ON_MULTIFIELDS and self.kinds(arguments[0]) == MULTIFIELD:
            text = self.expression(arguments[0])
            return _ON_MULTIFIELDS[name].format(text if name == "length$" else operand(text))
        return None

    def _numbers(self, operator: str, nodes: Sequence[Node]) -> list[str]:
        """Each is checked, unless Python would refuse it too if it were no number."""
        texts: list[str] = []
        kinds = [self.kinds(node) for node in nodes]
        for at, node in enumerate(nodes):
            is_beside_number = at > 0 or kinds[1] <= NUMBER
            is_refused = operator in "-/" or (operator not in ("*", "=", "<>") and is_beside_number)
            if at > 1 and operator not in "+-/":  # it is compared with the one before, which was not checked
                is_refused = False
            is_safe = is_refused and bool not in kinds[at]
            texts.append(self.expression(node) if is_safe else self.checked(node, NUMBER, "number"))
        return texts

    def _equality(self, is_equal: bool, left: Node, right: Node) -> str | None:
        if type(left) is Constant:
            left, right = right, left
        first, second = (self.kinds(each) for each in (left, right))
        if type(right) is Constant and not second & (NUMBER | TEXT | MULTIFIELD) and not _is_literal(left):
            return infix("is" if is_equal else "is not", self.each([left, right]))
        if not self.plan.is_plain:
            first, second = (FIELD | each if Given in each else each for each in (first, second))
        if may_confuse(first, second):
            return None
        return infix("==" if is_equal else "!=", self.each([left, right]))

    def effects(self, node: Node) -> list[str]:
        """Calls that do what it does, for when its value is not wanted."""
        if type(node) is Call and not node.module and node.name == "halt":
            return [self.call(node) if self.plan.is_watched else "self.halt()"]
        if type(node) is not Call or node.module or node.name not in PRINTS:
            return [self.expression(node)]
        items = [*node.arguments, *[Constant("crlf")] * (node.name == "println")]
        channel = items.pop(0) if node.name == "printout" else _TERMINAL[0]
        if channel == Constant("nil"):
            return []
        runs: list[list[Node]] = [[]]
        for item in items:
            if runs[-1] and not channel.children and _may_do_io(item):  # what is before it is printed first
                runs.append([])
            runs[-1].append(item)
        texts = [self._print(channel, _merged(run)) for run in runs]
        if type(channel) is Variable and any(map(_may_do_io, items)):  # to nil, nothing is even evaluated
            return [infix("or", [infix("is", [self.expression(channel), "None"]), text]) for text in texts]
        return texts

    def _print(self, channel: Node, items: list[Node]) -> str:
        if channel not in _TERMINAL:
            return call(
                self._function(BUILTINS["printout"]), self.expression(channel), *map(self._printed, items)
            )
        last = items[-1].value if items and type(items[-1]) is Constant else None
        ends_line = isinstance(last, str) and last.endswith("\n")
        if isinstance(last, str) and ends_line:
            items = [*items[:-1], *[Constant(String(last[:-1]))] * (len(last) > 1)]
        if not self.plan.is_plain:
            return call("self.println" if ends_line else "self.print", *map(self._printed, items))
        self.plan.need_library(any(map(_is_spread, items)))
        self.plan.need_library(not all(self.kinds(item) <= INTEGER | TEXT for item in items))
        end = [] if ends_line else ['end=""']
        if len(items) < 2 or any(type(item) not in (Constant, Variable) for item in items):
            return call("print", *map(self._as_text, items), *['sep=""'] * (len(items) > 1), *end)
        parts = [
            escaped(str(item.value)).replace("{", "{{").replace("}", "}}")
            if type(item) is Constant
            else f"{{{self.expression(item)}}}"
            for item in items
        ]
        return call("print", f'f"{"".join(parts)}"', *end)

    def _printed(self, node: Node) -> str:
        """The string "tab" must not be taken for the symbol."""
        is_word = type(node) is Constant and text_of([str(node.value)]) != str(node.value)
        return self.expression(node) if is_word else self._as_text(node)


def _is_spread(node: Node) -> bool:
    return type(node) is Call and node.name == "expand$"


def _is_literal(node: Node) -> bool:
    """Whether Python may work it out beforehand, and then warn of an `is` beside it."""
    return all(
        type(each) is Constant or (type(each) is Call and each.name in (*"+-*/", "create$", "progn"))
        for each in walk(node)
    )


def _may_do_io(node: Node) -> bool:
    return any(
        isinstance(each, Assert | Change | Bind)
        or (type(each) is Call and bool(each.module or each.name in _DO_IO))
        for each in walk(node)
    )


def _merged(items: Sequence[Node]) -> list[Node]:
    """Neighbouring constants as one string."""
    merged: list[Node] = []
    for is_constant, run in groupby(items, lambda item: type(item) is Constant):
        nodes = list(run)
        values = [each.value for each in nodes if type(each) is Constant]
        merged += [Constant(String(text_of(values)))] if is_constant else nodes
    return merged
