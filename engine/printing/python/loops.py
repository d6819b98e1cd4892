"""CLIPS's loops and fact-set queries as Python's.

A statement's `sink` says what becomes of its value: it is put after "return " or "name = ", or else dropped.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager

from ...clips.constructs import Construct, Template
from ...clips.parser.expressions import QUERY_TESTS
from ...model.expressions import (
    Bind,
    Call,
    Change,
    Constant,
    Loop,
    Node,
    Query,
    Switch,
    Variable,
    free_variables,
    walk,
)
from .facts import FactExpressions
from .kinds import INTEGER, MULTIFIELD
from .plan import BLOCK_FUNCTIONS, Plan
from .syntax import Level, call, indented, infix, operand, string, tuple_of


class Loops(FactExpressions, ABC):
    def __init__(self, plan: Plan, owner: Construct | None) -> None:
        super().__init__(plan, owner)
        self._blocks: list[str] = []  # inner functions, which go before the statement that calls them
        self._outer: set[str] = set()  # the variables that a loop's own must not overwrite
        self._changing: frozenset[str] = frozenset()  # the variables of queries whose facts may change
        self._loop_sink: str | None = None  # of the body of the loop that a `break` would leave

    @abstractmethod
    def statements(self, node: Node, sink: str = "") -> list[str]: ...

    def _slot_of(self, fact: Variable, slot: str, relation: object) -> str:
        """A Fact is of one moment, so one that may have changed since is asked for afresh."""
        name = self.variable(fact.name)
        if isinstance(relation, Template) and relation.slots and name not in self._changing:
            return f"{name}[{string(self.plan.slots[slot])}]"
        return call("self.fact_slot_value", name, string(slot))

    @contextmanager
    def _inside(self, loop: Loop, sink: str = "") -> Iterator[list[str]]:
        """Python's loop variables outlive the loop, so one may not take the name of another."""
        outside = self.renamed, self._loop_sink, self._changing
        names = [
            self.names.fresh(self.names[name])
            if name in self._outer or name in self.renamed
            else self.names[name]
            for name in loop.variables
        ]
        self.renamed, self._loop_sink = self.renamed | dict(zip(loop.variables, names, strict=True)), sink
        if isinstance(loop, Query):
            self._note_changes(loop.condition, names)
        yield names
        self.renamed, self._loop_sink, self._changing = outside

    def _note_changes(self, code: Node, names: list[str]) -> None:
        """From here on, a query's variables are read afresh if this code may change their facts."""
        if any(map(_may_change, walk(code))):
            self._changing |= {*names}

    def _with_result(self, sink: str, first: str = "False") -> tuple[list[str], str, list[str]]:
        """For a loop: the lines before it, its body's sink, and the lines after it."""
        name = self.names.fresh("result") if sink else ""
        return ([f"{name} = {first}"], f"{name} = ", [sink + name]) if sink else ([], "", [])

    def _loop(self, loop: Loop, sink: str) -> list[str]:
        before: list[str] = []
        inner_sink, after = "", to_sink(sink, "False")
        if loop.name == "while":
            source = self.truth(loop.sources[0])
        elif loop.name == "loop-for-count":
            source = self._range(loop.sources[0], loop.sources[1], is_counted=bool(loop.variables))
        else:
            source = self.checked(loop.sources[0], MULTIFIELD, "multifield")
            before, inner_sink, after = self._with_result(sink)
        with self._inside(loop, inner_sink) as names:
            if len(names) > 1 and loop.variables[1] in free_variables(loop.body):
                header = f"for {names[1]}, {names[0]} in enumerate({source}, 1):"
            else:
                header = (
                    f"while {source}:" if loop.name == "while" else f"for {[*names, '_'][0]} in {source}:"
                )
            return [*before, header, *indented(self.statements(loop.body, inner_sink)), *after]

    def _range(self, first: Node, last: Node, is_counted: bool) -> str:
        start, end = (self.checked(each, INTEGER, "integral") for each in (first, last))
        if not is_counted:
            return call("range", end)
        is_known = type(last) is Constant and type(last.value) is int
        return call("range", start, str(int(end) + 1) if is_known else infix("+", [end, "1"]))

    def _members(self, query: Query) -> str:
        self.plan.need_library()
        members = []
        for source in query.sources:
            texts = [
                self.plan.class_name(each.value)
                if type(each) is Constant and isinstance(each.value, Template)
                else self.expression(each)
                for each in source.children
            ]
            members.append(texts[0] if len(texts) == 1 else tuple_of(texts))
        return call("self.each", *members)

    def _comprehension(self, query: Query) -> str:
        members = self._members(query)
        with self._inside(query) as names:
            loop, test = f"for {', '.join(names)} in {members}", self.truth(query.condition)
        if query.name == "any-factp":
            return f"any({test} {loop})"
        loop += f" if {operand(test, Level.OR)}" * (test != "True")
        if query.name == "find-fact":
            return f"next(({tuple_of(names)} {loop}), ())"
        if len(names) == 1:
            return f"tuple({names[0]} {loop})"
        return f"{self.plan.library('create')}(*({tuple_of(names)} {loop}))"

    def _query(self, query: Query, sink: str) -> list[str]:
        members, finds = self._members(query), query.name.startswith("find")
        before, inner_sink, after = self._with_result(sink, "()" if finds else "False")
        with self._inside(query, inner_sink) as names:
            target, outer, self._blocks = ", ".join(names), self._blocks, []
            test = self.truth(query.condition)
            blocks, self._blocks = self._blocks, outer
            if query.name in QUERY_TESTS:
                value = f"{inner_sink.removesuffix(' = ')} + {tuple_of(names)}" if finds else "True"
                body = to_sink(inner_sink, value)
            else:
                self._note_changes(query.body, names)
                body = self.statements(query.body, inner_sink)
        later: list[str] = []
        if query.name.startswith("delayed"):
            found = self.names.fresh("found")
            exist = infix("and", [call("self.fact_existp", name) for name in names])
            later = [f"for {target} in {found}:", *indented([f"if {exist}:", *indented(body)])]
            before, body = (
                [*before, f"{found} = []"],
                [f"{found}.append({tuple_of(names) if names[1:] else target})"],
            )
        body += ["break"] * query.name.endswith(("-fact", "-factp"))
        body = body if test == "True" else [*blocks, f"if {test}:", *indented(body)]
        return [*before, f"for {target} in {members}:", *indented(body), *later, *after]


def to_sink(sink: str, text: str) -> list[str]:
    return [sink + text] if sink else []


def is_one_expression(condition: Node) -> bool:
    """Whether it can stand in a comprehension."""
    return not any(map(_needs_statements, walk(condition)))


def _needs_statements(node: Node) -> bool:
    if isinstance(node, Loop):
        return node.name not in QUERY_TESTS
    return isinstance(node, Bind | Switch) or (type(node) is Call and node.name in BLOCK_FUNCTIONS)


def _may_change(node: Node) -> bool:
    return type(node) is Change or (
        type(node) is Call and bool(node.module or node.name in ("retract", "eval", "funcall"))
    )
