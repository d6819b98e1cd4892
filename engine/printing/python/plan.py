"""What is settled about a module before any of it is written: its names, and what needs the engine."""

from __future__ import annotations

import builtins
from collections.abc import Hashable, Iterator
from functools import cache
from typing import Any

from ...clips.constructs import Construct, Deffunction, Defglobal, Key
from ...clips.functions import BUILTINS
from ...clips.namespace import INITIAL_FACT
from ...library import Engine
from ...model.expressions import (
    Assert,
    Bind,
    Call,
    Change,
    Constant,
    Global,
    If,
    Loop,
    Node,
    Query,
    SlotOf,
    Switch,
    walk,
)
from ...model.rules import Pattern
from ..conditions import name_of
from ..listing import uses_by_relation
from .kinds import OPEN_ENDED, VOID, Inference, function_key, nodes_of
from .names import Names, camel_case, snake_case
from .outline import Command, Outline

LANGUAGE = {
    "AND", "AS", "END", "EXISTS", "FORALL", "L", "LOGICAL", "MANY", "MATCH", "NOT", "OR", "P", "SEQ", "TEST",
    "W", "DefFacts", "Fact", "Field", "InitialFact", "KnowledgeEngine", "Rule", "String", "Symbol",
}  # fmt: skip
PRINTS = ("printout", "print", "println")
BLOCK_FUNCTIONS = ("try", "timer", "with-open-file")  # they take actions, so they need statements
_TYPES = {"bool", "float", "int", "object", "str", "tuple"}
_BUILTINS = {
    *_TYPES,
    "abs",
    "any",
    "enumerate",
    "globals",
    "len",
    "max",
    "min",
    "next",
    "print",
    "range",
    "type",
}
_RESERVED = {*LANGUAGE, *_BUILTINS, *filter(str.istitle, dir(builtins)), "Or", "clips", "self", "specificity"}
_CLASS_ATTRIBUTES = ("deferred", "module", "multifield", "relation_name")
_NAME_FUNCTIONS = {"eval", "build", "funcall", "load", "load*", "batch*", "assert-string", "sort"}
_INSPECT_GLOBALS = {
    *OPEN_ENDED - {"funcall", "load-facts"},
    "show-defglobals",
    "list-defglobals",
    "clear",
    "watch",
}


class NeedsLibrary(Exception):
    """Experta's language alone cannot do what the program does."""


@cache
def _engine_names() -> frozenset[str]:
    return frozenset([*dir(Engine()), "main", "matcher", "strategy"])


class Plan:
    """A module `is_plain` if it does without the library."""

    def __init__(self, outline: Outline) -> None:
        code: dict[Construct | None, list[Node]] = {
            each.construct: nodes_of(each.construct) for each in outline.definitions
        }
        code[None] = [step.node for step in outline.script if isinstance(step, Command)]
        self.outline, self.code = outline, code
        self.constructs = [each for each in code if each]
        nodes = [each for roots in code.values() for root in roots for each in walk(root)]
        self.called = {each.name for each in nodes if type(each) is Call and not each.module}
        self.is_watched = bool(self.called & {"watch", "set-break"})
        self.uses = uses_by_relation(self.constructs)
        self._longest: dict[Hashable, int] = {}
        for node in nodes:
            if type(node) is Assert:
                self.uses.setdefault(node.relation, [])
                self._longest[node.relation] = max(self._longest.get(node.relation, 0), len(node.children))
        self.functions = {each.key: each for each in self.constructs[::-1] if isinstance(each, Deffunction)}
        self.names_functions = any(  # the engine must know its deffunctions by name
            type(node) is Call
            and node.name in _NAME_FUNCTIONS
            and (node.name != "sort" or not self.sorter(node))
            for node in nodes
        )
        self.holds_clips_values = not any(isinstance(relation, type) for relation in self.uses)
        self.deferred = {each.construct for each in outline.definitions if each.is_deferred}
        self.called_by_name = self._called_by_name(nodes)
        self.kinds = Inference(code, self.called_by_name)
        self.constants = self._constants(nodes)
        self.returning = self._returning(nodes)

    def start(self, is_plain: bool) -> None:
        """Begin to write the module, or begin again."""
        self.is_plain = is_plain
        self.beyond_stock: set[str] = set()  # what it uses that Experta's own matcher gets wrong
        self.hoisted: list[list[str]] = []  # functions that stand in for lambdas, and are yet to be placed
        self.texts: dict[str, type] = {}  # each constant text, as a symbol or a string
        self.methods = {each.key for each in self.deferred if isinstance(each, Deffunction)}
        while (
            more := {key for key, each in self.functions.items() if self.needs_engine(each.body)}
            - self.methods
        ):
            self.methods |= more
        self.names = Names(_RESERVED)  # of the module
        self.slots = Names({*_RESERVED - _BUILTINS, *_CLASS_ATTRIBUTES, *_TYPES})
        self.names.given[INITIAL_FACT] = "InitialFact"
        for relation in self.uses:
            self.names.of(relation, camel_case(getattr(relation, "__name__", "") or name_of(relation)))
        for key in self.constants:
            self.names.of(key, snake_case(key[2].upper()))
        for key in [key for key in self.functions if key not in self.methods][::-1]:
            self.names.of(key, snake_case(key[2]))
        # In the class's body, a member would hide a Fact class or a constant of its name.
        hidden = {name for name in self.names.taken if not name.islower()} | _RESERVED
        hidden |= self.names.taken if self.names_functions else set()
        self.members = Names(_engine_names() | hidden)
        for construct in self.constructs:
            if isinstance(construct, Deffunction) and construct.key in self.methods:
                self.members.of(construct.key, snake_case(construct.name))
            elif isinstance(construct, Defglobal) and construct.key not in self.constants:
                self.members.of(construct.key, snake_case(construct.name.upper()))

    def need_library(self, is_needed: object = True) -> None:
        if is_needed and self.is_plain and self.holds_clips_values:
            raise NeedsLibrary

    def library(self, name: str) -> str:
        self.need_library()
        return f"clips.{name}"

    def reference(self, key: Key) -> str:
        """To a function or a global."""
        return self.names.given.get(key) or f"self.{self.members.given[key]}"

    def class_name(self, relation: Hashable) -> str:
        return self.names.given[relation]

    def longest(self, relation: Hashable) -> int:
        """The most fields that the program gives or asks of an ordered fact."""
        patterns = [use for use in self.uses[relation] if isinstance(use, Pattern) and use.slots]
        lengths = [sum(not term.multi for term in each.slots[0].terms) for each in patterns]
        return max([self._longest.get(relation, 0), *lengths])

    def sorter(self, call: Call) -> Any:
        """The key of the deffunction or the pure built-in that a `sort` names, if there is no doubt."""
        name = call.arguments[0].value if type(call.arguments[0]) is Constant else None
        keys = [key for key in self.functions if key[2] == name]
        builtin = None if keys else BUILTINS.get(str(name))
        return keys[0] if len(keys) == 1 else builtin if builtin and not builtin.takes_engine else None

    def needs_engine(self, node: Node) -> bool:
        """Whether it needs the engine."""
        return any(map(self._needs_engine, walk(node)))

    def _needs_engine(self, node: Node) -> bool:
        if type(node) is Global or (type(node) is Bind and type(node := node.target) is Global):
            return (Defglobal.kind, node.module, node.name) not in self.constants
        if type(node) is not Call:
            return isinstance(node, Assert | Change | Query | SlotOf)
        if node.module:
            return function_key(node) in self.methods
        if node.name == "sort" and (sorter := self.sorter(node)):
            return sorter in self.methods
        if node.name in PRINTS and self.is_plain:
            return False
        return node.name in ("try", "with-open-file") or (
            node.name in BUILTINS and BUILTINS[node.name].takes_engine
        )

    def is_recursive(self, function: Deffunction) -> bool:
        pending = [function.key]
        seen: set[Key] = set()
        while pending:
            found = {key for key in self.functions[pending.pop()].uses if key in self.functions} - seen
            seen |= found
            pending += found
        return function.key in seen

    def _called_by_name(self, nodes: list[Node]) -> set[Key]:
        names = set()
        for node in nodes:
            if type(node) is Call and node.name in _NAME_FUNCTIONS and not node.module:
                first = node.arguments[0]
                if node.name not in ("funcall", "sort") or type(first) is not Constant:
                    return {*self.functions}
                names.add(str(first.value))
        return {key for key in self.functions if key[2] in names}

    def _constants(self, nodes: list[Node]) -> dict[Key, Defglobal]:
        """The globals that never change."""
        if self.called & _INSPECT_GLOBALS:
            return {}
        targets = [node.target for node in nodes if type(node) is Bind]
        changed = {(Defglobal.kind, each.module, each.name) for each in targets if type(each) is Global}
        changed |= {each.key for each in self.deferred}
        return {
            each.key: each
            for each in self.constructs
            if isinstance(each, Defglobal)
            and each.key not in changed
            and all(map(_is_fixed, walk(each.value)))
        }

    def _returning(self, nodes: list[Node]) -> set[Key]:
        """The functions that must return their value."""
        called = {function_key(node) for node in nodes if type(node) is Call}
        returning = {key for key in self.functions.keys() - called if not self.kinds.result(key) & VOID}
        returning |= self.called_by_name
        while True:
            found = {
                key
                for owner, roots in self.code.items()
                for at, root in enumerate(roots)
                for key in _wanted(
                    root, bool(owner and (at or isinstance(owner, Defglobal) or owner.key in returning))
                )
            }
            if found <= returning:
                return returning
            returning |= found


def _is_fixed(node: Node) -> bool:
    if type(node) is Call:
        return not node.module and node.name in BUILTINS and BUILTINS[node.name].pure
    return type(node) is Constant


def _wanted(root: Node, is_wanted: bool) -> Iterator[Key]:
    """The deffunctions whose values it uses."""
    pending = [(root, is_wanted)]
    while pending:
        node, is_wanted = pending.pop()
        steps: tuple[Node, ...] = ()  # its value can only be that of one of these
        match node:
            case Call(_, _, str()) if is_wanted:
                yield function_key(node)
            case Call("progn", (*first, last), None):
                pending += [*((each, False) for each in first), (last, is_wanted)]
                continue
            case If(_, then, otherwise):
                steps = (then, otherwise)
            case Switch(_, cases, default):
                steps = (default, *(body for _, body in cases))
            case Loop(body=body):
                steps = (body,)
        pending += [(child, is_wanted or all(child is not step for step in steps)) for child in node.children]
