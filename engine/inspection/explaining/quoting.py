"""Finds each of a rule's conditions in its source, so that it can be quoted as its author wrote it."""

from __future__ import annotations

import ast
import inspect
import linecache
from collections.abc import Sequence
from functools import lru_cache
from threading import Lock

from ...clips.reader import Form, Name, read
from ...model.rules import Accumulate, Condition, Group, Pattern, RuleDef
from ...printing.conditions import condition_text, term_text
from ...python.code import PythonCode, rule_decorator
from .conditions import Spot

_parsing = Lock()  # early releases of Python 3.11 cannot parse in two threads at once


class RuleQuoter:
    """Where the source cannot be had, or builds its conditions elsewhere, it gives CLIPS notation."""

    def __init__(self, rule: RuleDef) -> None:
        self._conditions: dict[int, str] = {}  # by id: equal conditions may be written differently
        self._terms: dict[tuple[int, Spot], str] = {}
        self._source = ""
        self.rule = rule
        if isinstance(rule.action, PythonCode):
            self._read_python(rule.conditions, self._rule_arguments(rule.action))
        elif rule.text:
            items = read(rule.text)[0]
            self._read_clips(rule.conditions, items[2 : items.index("=>")])

    def condition(self, condition: Condition) -> str:
        return self._conditions.get(id(condition)) or condition_text(condition)

    def term(self, pattern: Pattern, spot: Spot) -> str:
        return self._terms.get((id(pattern), spot)) or term_text(
            pattern.slots[spot.slot].terms[spot.position]
        )

    def _read_clips(self, conditions: Sequence[Condition], items: Sequence[object]) -> None:
        places = [at for at, item in enumerate(items) if isinstance(item, Form) and item.head != "declare"]
        for condition, at in zip(conditions, places, strict=True) if len(places) == len(conditions) else ():
            form = items[at]
            assert isinstance(form, Form)
            if "\n" not in form.text:
                address = f"{items[at - 2]} <- " if at > 1 and isinstance(items[at - 2], Name) else ""
                self._conditions[id(condition)] = (address if items[at - 1] == "<-" else "") + form.text
            if isinstance(condition, Group):
                self._read_clips(condition.conditions, form[1:])

    def _rule_arguments(self, action: PythonCode) -> list[ast.expr]:
        code = getattr(inspect.unwrap(action.function), "__code__", None)
        if code is None:
            return []
        self._source = "".join(linecache.getlines(code.co_filename))
        try:
            with _parsing:
                return _decorators(self._source).get((code.co_name, code.co_firstlineno), [])
        except (SyntaxError, SystemError):  # the file has changed since, or a thread of the host was parsing
            return []

    def _read_python(self, conditions: Sequence[Condition], nodes: Sequence[ast.expr]) -> None:
        if len(nodes) != len(conditions) or any(isinstance(node, ast.Starred) for node in nodes):
            return
        for condition, node in zip(conditions, nodes, strict=True):
            self._conditions[id(condition)] = self._text(node)
            call = node.right if isinstance(node, ast.BinOp) and isinstance(node.op, ast.LShift) else node
            if isinstance(condition, Accumulate):
                self._read_python(condition.conditions, _operands(call)[-len(condition.conditions) :])
            elif isinstance(condition, Group):
                self._read_python(condition.conditions, _operands(call))
            elif isinstance(call, ast.Call) and isinstance(condition, Pattern):
                self._read_terms(condition, call)

    def _read_terms(self, pattern: Pattern, call: ast.Call) -> None:
        keywords = {keyword.arg: [keyword.value] for keyword in call.keywords if keyword.arg}
        for at, slot in enumerate(pattern.slots):
            nodes = call.args if slot.name is None else keywords.get(slot.name, [])
            if len(nodes) == len(slot.terms) and not any(isinstance(node, ast.Starred) for node in nodes):
                self._terms.update(
                    {(id(pattern), Spot(at, n)): self._text(node) for n, node in enumerate(nodes)}
                )

    def _text(self, node: ast.expr) -> str:
        on_one_line = node.lineno == node.end_lineno
        return (on_one_line and ast.get_source_segment(self._source, node)) or ast.unparse(node)


@lru_cache(8)
def _decorators(source: str) -> dict[tuple[str, int], list[ast.expr]]:
    """The arguments of each `@Rule`, by its method's name and first line."""
    methods = [node for node in ast.walk(ast.parse(source)) if isinstance(node, ast.FunctionDef)]
    return {
        (method.name, method.decorator_list[0].lineno): call.args
        for method in methods
        if (call := rule_decorator(method))
    }


def _operands(node: ast.expr) -> list[ast.expr]:
    """The parts of `OR(a, b, c)`, of `a | b | c` and so on."""
    match node:
        case ast.Call(args=parts):
            return parts
        case ast.UnaryOp(operand=part):
            return [part]
        case ast.BinOp(left, operator, right):
            chained = isinstance(left, ast.BinOp) and type(left.op) is type(operator)
            return [*(_operands(left) if chained else [left]), right]
    return []
