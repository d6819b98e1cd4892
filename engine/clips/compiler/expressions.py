"""Compiles what Python can do in one expression: values, conditions, arithmetic and calls."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress

from ...model.errors import EvaluationError
from ...model.expressions import Call, Constant, Global, If, Node, Variable
from ...model.values import FALSE, TRUE, String, WholeFloat, number
from ...values import from_python
from .. import kinds
from ..functions import BUILTINS, Builtin
from ..functions.multifields import create
from ..kinds import (
    ANY,
    BOOL,
    FIELD,
    FLOAT,
    INTEGER,
    MULTIFIELD,
    NOT_FIELD,
    NUMBER,
    SYMBOL,
    UNBOUND,
)
from . import support
from .inlining import (
    SELF_CHECKING,
    SHORT_CUTS,
    SMALL,
    TYPE_CONDITIONS,
    TYPE_TESTS,
    WRITTEN_BY_PYTHON,
)
from .writer import Value, Writer

COMPARISONS = {"<": "<", "<=": "<=", ">": ">", ">=": ">=", "=": "==", "<>": "!=", "eq": "==", "neq": "!="}
_MOST_INLINED = 8  # operands; Python's compiler recurses once for each


def is_expansion(node: Node) -> bool:
    return type(node) is Call and node.name == "expand$"


def _is_number(node: Node) -> bool:
    return type(node) is Constant and type(node.value) in NUMBER


class Expressions(Writer):
    """Nothing compiled here changes a variable."""

    def compute(self, node: Node) -> Value:
        """A node in whatever form is cheapest: perhaps a Python bool, or a raw number."""
        if id(node) in self.evaluated:
            return self.evaluated[id(node)]
        match node:
            case Variable():
                return self._variable(node)
            case Constant():
                return self.constant(node.value)
            case Call():
                return self.call(node)
            case Global():
                return Value(f"{self.ref(self.engine.variable(node))}.value")
        assert type(node) is If
        then, otherwise = self.compute(node.then), self.compute(node.otherwise)
        if (then.types, then.raw) != (otherwise.types, otherwise.raw):
            then, otherwise = self.box(then), self.box(otherwise)
        text = f"({then.text} if {self.truth(node.condition)} else {otherwise.text})"
        return Value(text, then.types | otherwise.types, then.raw)

    def value(self, node: Node) -> Value:
        return self.box(self.compute(node))

    def truth(self, node: Node) -> str:
        value = self.compute(node)
        return value.text if value.types == BOOL else value.truth or f"({value.text} != {FALSE!r})"

    def constant(self, value: object) -> Value:
        return Value(self.ref(value), frozenset({type(value) if type(value) in ANY else object}))

    def box(self, value: Value) -> Value:
        """The one form in which CLIPS values are stored and passed."""
        if value.types == BOOL:
            return Value(f"({TRUE!r} if {value.text} else {FALSE!r})", SYMBOL)
        if not value.raw:
            return value
        first, again = self.named(value.unwrapped or value.text)
        if value.types == FLOAT:
            return Value(f"({self.ref(WholeFloat)}({again}) if {first}.is_integer() else {again})", FLOAT)
        fits = f"type({first}) is int and -{SMALL} < {again} < {SMALL}"
        return Value(f"({again} if {fits} else {self.ref(number)}({again}))", value.types)

    def _variable(self, node: Variable) -> Value:
        value = self.variables.get(node.name) or Value(self.top_level(node.name), ANY | UNBOUND)
        if not value.types & UNBOUND:
            return value
        fail = f"{self.ref(support.unbound)}({self.ref(node.name)})"
        text = f"({value.text} if {value.text} is not {self.ref(kinds.Unbound)} else {fail})"
        return Value(self.site(node, text) if node.position else text, value.types - UNBOUND or ANY)

    def top_level(self, name: str) -> str:
        """Python for a variable that commands share."""
        return f"{self.ref(self.engine.top_level[name])}.value"

    def multifield(self, nodes: Sequence[Node]) -> str:
        """A tuple of the nodes' values, with multifields spliced in."""
        if self.native and (constants := self.constants(nodes)) is not None:
            return self.ref(create(*constants))
        return self.spliced([self.value(node) for node in nodes])

    def spliced(self, values: Sequence[Value]) -> str:
        unsure = [i for i, each in enumerate(values) if each.types & NOT_FIELD and each.types != MULTIFIELD]
        spliced = [each.types == MULTIFIELD for each in values]
        if spliced == [True]:
            return values[0].text
        if not unsure:
            return (
                "("
                + "".join(f"{'*' * star}{each.text}, " for star, each in zip(spliced, values, strict=True))
                + ")"
            )
        parts = "(" + "".join(f"{each.text}, " for each in values) + ")"
        if any(spliced):
            return f"{self.ref(create)}(*{parts})"
        first, again = self.named(parts)
        tests = [f"type({first if i == unsure[0] else again}[{i}]) in {self.ref(NOT_FIELD)}" for i in unsure]
        return f"({self.ref(create)}(*{again}) if {' or '.join(tests)} else {again})"

    def constants(self, nodes: Sequence[Node]) -> list[object] | None:
        values = [node.value for node in nodes if type(node) is Constant]
        return values if len(values) == len(nodes) else None

    def builtin(self, name: str) -> Builtin:
        found: Builtin | None = self.engine.namespace.python_functions.get(name) if self.native else None
        return found or BUILTINS[name]

    def call(self, node: Call) -> Value:
        name, arguments = node.name, node.arguments
        if any(map(is_expansion, arguments)):
            return self._expanded_call(node)
        if node.module:
            procedure = self.ref(self.engine.procedure(node.module, name))
            texts = [self.value(each).text for each in arguments]
            return Value(self.site(node, f"{procedure}.call({', '.join(texts)})"))
        if name == "progn":  # with no more than one action
            return self.compute(arguments[0] if arguments else Constant(FALSE))
        if name == "expand$":
            return self.value(arguments[0])
        if name in ("and", "or"):
            return Value("(" + f" {name} ".join(map(self.truth, arguments)) + ")", BOOL)
        if name == "not":
            return Value(f"(not {self.truth(arguments[0])})", BOOL)
        return self._folded(node) or self._inlined(node) or self._builtin_call(node)

    def _folded(self, node: Call) -> Value | None:
        builtin, constants = self.builtin(node.name), self.constants(node.arguments)
        if self.native and builtin.pure and constants is not None:
            with suppress(EvaluationError):  # it is reported if the call is ever reached
                return self.constant(builtin.call(self.engine, constants))
        return None

    def _inlined(self, node: Call) -> Value | None:
        name, arguments = node.name, node.arguments
        if name == "create$":
            return Value(self.multifield(arguments), MULTIFIELD)
        if name in TYPE_TESTS:
            return Value(f"(type({self.value(arguments[0]).text}) in {self.ref(TYPE_TESTS[name])})", BOOL)
        if name in ("eq", "neq"):
            return self._equality(name, [self.value(each) for each in arguments])
        if name in COMPARISONS and (name != "<>" or len(arguments) == 2):
            texts, _, operands = self._operands(node)
            return Value(self.site(node, f" {COMPARISONS[name]} ".join(texts), operands), BOOL)
        if name in ("+", "-", "*", "/") and len(arguments) <= _MOST_INLINED:
            return self._arithmetic(node)
        if self.native and name in ("str-cat", "sym-cat"):
            return self._concatenation(node)
        if self.native and name in SHORT_CUTS and len(arguments) == len(SHORT_CUTS[name][0]):
            return self._short_cut(node, *SHORT_CUTS[name])
        return None

    def _short_cut(self, node: Call, usual: Sequence[kinds.Types], proviso: str, result: str) -> Value:
        values = [self.value(argument) for argument in node.arguments]
        firsts, names = zip(*(self.named(value.text) for value in values), strict=True)
        tests = [
            f"(type({first}) {TYPE_CONDITIONS[wanted]})"
            for first, value, wanted in zip(firsts, values, usual, strict=True)
            if not value.types <= wanted or not first.isidentifier()
        ]
        # `&` where the last argument has yet to be evaluated, whatever the first turns out to be.
        typed = (" and " if firsts[-1].isidentifier() else " & ").join(tests)
        condition = " and ".join(filter(None, [typed, proviso.format(*names)])) or "True"
        builtin = self.builtin(node.name)
        general = f"{self.ref(builtin.checked(len(names)))}({', '.join(names)})"
        text = self.site(node, f"({result.format(*names)}) if {condition} else {general}")
        if node.name == "member$":
            truth = f"{names[0]} in {names[1]} if {condition} else {general} != {FALSE!r}"
            return Value(text, INTEGER | SYMBOL | MULTIFIELD, truth=self.site(node, truth))
        whole = builtin.result.types == NUMBER and all(value.types == INTEGER for value in values)
        return Value(text, INTEGER if whole else builtin.result.types or FIELD)

    def _concatenation(self, node: Call) -> Value:
        parts = []
        for index, value in enumerate(map(self.value, node.arguments)):
            if value.types <= WRITTEN_BY_PYTHON:
                parts.append(value.text)
            else:
                first, again = self.named(value.text)
                other = f"{self.ref(support.part)}({self.ref(self.builtin(node.name))}, {index}, {again})"
                parts.append(f"({again} if type({first}) in {self.ref(WRITTEN_BY_PYTHON)} else {other})")
        text = f"'{'%s' * len(parts)}' % ({', '.join(parts)},)"
        if node.name == "sym-cat":
            return Value(self.site(node, text), SYMBOL)
        return Value(self.site(node, f"{self.ref(String)}({text})"), frozenset({String}))

    def _equality(self, name: str, values: list[Value]) -> Value:
        """As in CLIPS, nothing is evaluated once the answer is known."""
        facts = all(value.element for value in values)
        texts = [f"{value.element}.index" if facts else value.text for value in values]
        first, again = self.named(texts[0]) if len(texts) > 2 else (texts[0], "")
        pairs = [
            f"{again if index else first} {COMPARISONS[name]} {text}" for index, text in enumerate(texts[1:])
        ]
        return Value(f"({' and '.join(pairs)})", BOOL)

    def _operands(self, node: Call) -> tuple[list[str], list[kinds.Types], list[tuple[int, str]]]:
        """The arguments as Python numbers, their types, and those that an error might be due to."""
        texts, types, suspects = [], [], []
        for index, argument in enumerate(node.arguments):
            if type(argument) is Constant and type(argument.value) is WholeFloat:
                argument = Constant(float(argument.value))
            value = self.compute(argument)
            value = self.box(value) if value.types == BOOL else value
            text = value.text
            if not value.types <= NUMBER:
                repeatable = type(argument) in (Variable, Global) and not text.startswith("(")
                text, again = (text, text) if repeatable else self.named(text)
                suspects.append((index, again))
            beside_number = index == 1 or (index == 0 and _is_number(node.arguments[1]))
            plain = value.raw or value.types <= {int, float} or (beside_number and node.name in SELF_CHECKING)
            # `+` refuses what is not a number, and makes a WholeFloat a float.
            texts.append(text if plain else f"+{text}")
            types.append(value.types if value.types <= NUMBER else NUMBER)
        return texts, types, suspects

    def _arithmetic(self, node: Call) -> Value:
        texts, types, suspects = self._operands(node)
        operator = node.name
        if operator == "/" or types[0] <= FLOAT or types[1] <= FLOAT:
            return Value(self.site(node, f" {operator} ".join(texts), suspects), FLOAT, raw=True)
        total = texts[0]
        for text in texts[1:]:
            result, last = self.source.local(), f"{total} {operator} {text}"
            fits = f"-{SMALL} < ({result} := {last}) < {SMALL}"
            total = f"({result} if {fits} else {self.ref(support.wrapped)}({result}))"
        if all(each == INTEGER for each in types):
            return Value(self.site(node, total, suspects), INTEGER)
        return Value(self.site(node, total, suspects), NUMBER, True, self.site(node, last, suspects))

    def _builtin_call(self, node: Call) -> Value:
        builtin = self.builtin(node.name)
        texts = [self.ref(self.engine)] * builtin.takes_engine
        for index, argument in enumerate(node.arguments):
            value, wanted = self.argument(argument), builtin.kind_of(index).types
            if wanted and not value.types <= wanted:
                first, again = self.named(value.text)
                fail = f"{self.ref(builtin)}.check({index}, {again})"
                texts.append(f"({again} if type({first}) in {self.ref(wanted)} else {fail})")
            else:
                texts.append(value.text)
        text = self.site(node, f"{self.ref(builtin.function)}({', '.join(texts)})")
        return Value(text, builtin.result.types or ANY)

    def argument(self, node: Node) -> Value:
        """A value for a built-in function, which knows only CLIPS's."""
        value = self.value(node)
        if self.native or type(node) not in (Variable, Constant):
            return value
        return Value(f"{self.ref(from_python)}({value.text})")

    def _expanded_call(self, node: Call) -> Value:
        texts = []
        for argument in node.arguments:
            text = self.value(argument).text
            texts.append(
                f"*{self.ref(support.multifield)}('expand$', {text})" if is_expansion(argument) else text
            )
        engine, arguments = self.ref(self.engine), f"[{', '.join(texts)}]"
        if node.module:
            names = f"{self.ref(node.module)}, {self.ref(node.name)}"
            return Value(
                self.site(node, f"{self.ref(support.call_function)}({engine}, {names}, {arguments})")
            )
        return Value(self.site(node, f"{self.ref(self.builtin(node.name))}.call({engine}, {arguments})"))
