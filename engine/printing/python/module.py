"""Puts a printed module together: imports, Fact classes, functions and the engine."""

from __future__ import annotations

import ast
import builtins
import inspect
import re
from collections.abc import Hashable, Iterable, Iterator, Sequence

from ...clips.constructs import Construct, Deffacts, Deffunction, Defglobal, Defrule, Key, Template
from ...clips.kinds import MULTIFIELD
from ...clips.namespace import INITIAL_FACT
from ...model.expressions import Assert, Bind, Call, Change, Constant, Global, Node, progn, walk
from ...model.rules import MAIN
from ...python.engine import KnowledgeEngine
from ..conditions import name_of
from ..listing import (
    Printable,
    Unprintable,
    actions_of,
    assertions,
    code_of,
    constructs_of,
    refusing,
    uses_by_relation,
)
from . import helpers
from .classes import FactClass
from .code import Code, indented, kind_of
from .conditions import Conditions
from .names import Names, camel_case, snake_case

_WIDTH = 100
_LANGUAGE = {
    *("AND", "AS", "EXISTS", "FORALL", "L", "LOGICAL", "MATCH", "NOT", "OR", "P", "TEST", "W"),
    *("DefFacts", "Fact", "Field", "InitialFact", "KnowledgeEngine", "Rule"),
}
_HELPERS = {name: each for name, each in vars(helpers).items() if inspect.isfunction(each)}
_BUILTINS = {
    *("abs", "bool", "enumerate", "float", "input", "int", "isinstance", "len", "map", "max", "min", "print"),
    *(
        "range",
        "set",
        "str",
        "super",
        "tuple",
        "type",
        *(name for name in dir(builtins) if name[0].isupper()),
    ),
}
_ENGINE_NAMES = {*dir(KnowledgeEngine), "agenda", "facts", "matcher", "strategy"}
_USED = re.compile(r"""'(?:[^'\\\n]|\\.)*'|"(?:[^"\\\n]|\\.)*"|(?:def |\.)\w+|(\w+)(?=[(.]|\):)|\w+""")
_MAPPING = "collections.Mapping = collections.abc.Mapping  # where Experta's frozendict looks for it"


def to_python(source: Printable, heading: str = "", name: str = "Rules", script: bool = False) -> str:
    """`source` is an engine, its class, or RuleDefs. `heading` becomes a comment; `name` is the engine's.

    A `script` ends by resetting and running its engine.
    """
    comment = "\n".join(f"# {line}".rstrip() for line in heading.splitlines())
    # Python obeys a comment in the first two lines that names an encoding, and refuses NUL anywhere.
    comment = re.sub("(?<=coding)(?=[:=])|[\0\ud800-\udfff]", " ", comment)
    return f"{comment}\n\n{PythonModule(constructs_of(source)).text(name, script)}".lstrip()


class PythonModule:
    def __init__(self, constructs: Sequence[Construct]) -> None:
        self.constructs = constructs
        self.names = Names({*_LANGUAGE, *_HELPERS, *_BUILTINS, "collections", "math", "self"})
        self.beyond_stock: set[str] = set()  # what the module uses that Experta's own matcher gets wrong
        uses = uses_by_relation(constructs)
        self.holds_clips_values = not any(isinstance(relation, type) for relation in uses)
        self.classes: dict[Hashable, FactClass] = {}
        spliced = {relation for construct in constructs for relation in _spliced(construct)}
        for relation, found in uses.items():
            name = self.names.of(relation, camel_case(getattr(relation, "__name__", "") or name_of(relation)))
            self.classes[relation] = FactClass(
                "InitialFact" if relation is INITIAL_FACT else name, relation, found, relation in spliced
            )
        self.functions = [each for each in constructs if isinstance(each, Deffunction)]
        self.globals = [each for each in constructs if isinstance(each, Defglobal)]
        for function in self.functions:
            self.names.of(function.key, snake_case(function.name))
        for variable in self.globals:
            self.names.of(variable.key, snake_case(variable.name.upper()))
        self.acting: set[Key] = set()  # the functions that take the engine
        while more := {each.key for each in self.functions if self.acts(each.body)} - self.acting:
            self.acting |= more

    def acts(self, node: Node) -> bool:
        """Whether it needs the engine."""
        return any(
            isinstance(each, Assert | Change)
            or (type(each) is Call and (Deffunction.kind, each.module, each.name) in self.acting)
            or (type(each) is Call and each.name in ("retract", "halt", "fact-existp"))
            for each in walk(node)
        )

    def may_talk(self, node: Node) -> bool:
        """Whether it may read or print."""
        talkers = ("read", "readline", "printout", "print", "println", "format")
        return any(type(each) is Call and bool(each.module or each.name in talkers) for each in walk(node))

    def text(self, engine_name: str, script: bool) -> str:
        engine_name = self.names.of(None, camel_case(engine_name))
        # In the class's body, a method would hide a Fact class or a global of its name.
        capitalised = {name for name in self.names.taken if not name.islower()}
        methods, blocks = Names(_ENGINE_NAMES | capitalised), []
        members = self._reset()
        for place, construct in enumerate(self.constructs):
            with refusing(construct, "Python"):
                if construct.module != MAIN:
                    raise Unprintable("Experta has no modules")
                if isinstance(construct, Deffunction):
                    blocks.append(self._function(construct))
                elif isinstance(construct, Defglobal):
                    blocks.append(_tidy([self._assignment(construct)]))
                elif isinstance(construct, Deffacts | Defrule):
                    name = methods.of(construct.key, snake_case(construct.name))
                    lines = self._rule(construct, name) if isinstance(construct, Defrule) else []
                    members += ["", *(lines or self._deffacts(construct, name, place))]
        blocks += [self._class(each) for each in self.classes.values() if each.relation is not INITIAL_FACT]
        blocks.append([f"class {engine_name}(KnowledgeEngine):", *indented(members[1:])])
        if script:
            start = [f"engine = {engine_name}()", "engine.reset()", "engine.run()"]
            blocks.append(["if __name__ == '__main__':", *indented(start)])
        return self._completed(["\n".join(block) for block in blocks])

    def _completed(self, blocks: list[str]) -> str:
        """Adds the helpers and imports that the blocks need."""
        used = _names_in(blocks)
        copied: dict[str, str] = {}
        while wanted := sorted((used & _HELPERS.keys()) - copied.keys()):
            copied |= {name: _source(name) for name in wanted}
            used |= _names_in(copied.values())
        names = ", ".join(sorted(used & _LANGUAGE))
        stock = ["import collections.abc", "", _MAPPING, f"from experta import {names}"]
        imports = ["import math", ""] * ("math" in used)
        if self.beyond_stock:
            imports.append(f"# Experta's own matcher cannot do {', '.join(sorted(self.beyond_stock))}.")
            imports.append(f"from defrule import {names}")
        elif self.holds_clips_values:
            imports += ["try:  # defrule keeps CLIPS's firing order", f"    from defrule import {names}"]
            imports += ["except ImportError:", *indented(stock)]
        else:
            imports += stock
        return "\n\n\n".join(["\n".join(imports), *copied.values(), *blocks]) + "\n"

    def _class(self, fact_class: FactClass) -> list[str]:
        lines, relation = [], fact_class.relation
        if fact_class.before is not None:
            lines.append(f"multifield = {fact_class.before}")
            lines += [f"fields_after_multifield = {fact_class.after}"] * bool(fact_class.after)
        for slot in (relation.slots or ()) if isinstance(relation, Template) else ():
            assert isinstance(relation, Template)
            with refusing(relation, "Python"):
                if slot.constant_default is None and slot.default and not slot.dynamic:
                    raise Unprintable(f"the default of {slot.name} is computed, once")
                value = slot.default is not None and Code(self, progn()).slot_value(slot.default, slot.multi)
            option = f"default={'lambda: ' * slot.dynamic}{value}" if value else "mandatory=True"
            lines.append(
                f"{fact_class.slots[slot.name]} = Field({'tuple' if slot.multi else 'object'}, {option})"
            )
        return [f"class {fact_class.name}(Fact):", *indented(_tidy(lines))]

    def _assignment(self, variable: Defglobal) -> str:
        if self.acts(variable.value):
            raise Unprintable("its value changes facts")
        return f"{self.names.given[variable.key]} = {Code(self, variable.value).expression(variable.value)}"

    def _reset(self) -> list[str]:
        """CLIPS's reset gives each global its first value again."""
        nodes = walk(progn(*map(code_of, self.constructs)))
        bound = {node.target.name for node in nodes if type(node) is Bind and type(node.target) is Global}
        if not (variables := [each for each in self.globals if each.name in bound]):
            return []
        names = ", ".join(self.names.given[variable.key] for variable in variables)
        with refusing(variables[0], "Python"):
            lines = [f"global {names}", *map(self._assignment, variables), "super().reset(**arguments)"]
        return ["", *_tidy(["def reset(self, **arguments):", *indented(lines)])]

    def _function(self, function: Deffunction) -> list[str]:
        rest = function.rest
        code = Code(self, function.body, {rest: MULTIFIELD} if rest else {})
        parameters = ["self"] * (function.key in self.acting) + [code.names[p] for p in function.parameters]
        body = code.body(function.body, gives_value=True)
        if rest:
            parameters.append(f"*{code.names[rest]}")
            body.insert(0, f"{code.names[rest]} = fields(*{code.names[rest]})")
        return _tidy([f"def {self.names.given[function.key]}({', '.join(parameters)}):", *indented(body)])

    def _deffacts(self, deffacts: Construct, name: str, place: int) -> list[str]:
        """Experta would take them in order of name."""
        assert isinstance(deffacts, Deffacts)
        earlier = sum(isinstance(each, Deffacts) for each in self.constructs[:place])
        code = Code(self, progn())
        lines = [f"yield {code.fact(fact)}" for fact in assertions(deffacts)] or ["yield from ()"]
        return [
            f"@DefFacts({f'order={earlier}' * bool(earlier)})",
            f"def {name}(self):",
            *indented(_tidy(lines)),
        ]

    def _rule(self, defrule: Defrule, name: str) -> list[str]:
        rule, action = defrule.rule, actions_of(defrule.rule)
        code = Code(self, progn(*action.statements), action.types)
        arguments = Conditions(code).arguments(rule.conditions)
        arguments = [line for argument in arguments for line in _tidy([argument])]
        if salience := defrule.salience or (rule.salience and Constant(rule.salience)):
            arguments.append(f"salience={_tidy([code.expression(salience)])[0]}")
        decorator = [f"@Rule({', '.join(arguments)})"]
        if len(decorator[0]) > _WIDTH:
            decorator = ["@Rule(", *indented([f"{argument}," for argument in arguments]), ")"]
        parameters = ", ".join(["self", *(code.names[variable] for variable in action.variables)])
        return [
            *decorator,
            f"def {name}({parameters}):",
            *indented(_tidy(code.body(progn(*action.statements)))),
        ]


def _spliced(construct: Construct) -> Iterator[Hashable]:
    """The relations in whose facts it certainly puts a multifield."""
    types = actions_of(construct.rule).types if isinstance(construct, Defrule) else None
    for node in walk(code_of(construct)):
        if type(node) is Assert and any(kind_of(value, types or {}) == MULTIFIELD for value in node.children):
            yield node.relation


def _tidy(lines: Sequence[str]) -> list[str]:
    try:
        text = ast.unparse(ast.parse("\n".join(lines)))
    except (SyntaxError, RecursionError, MemoryError):
        raise Unprintable("it is nested more deeply than Python allows") from None
    return text.split("\n") if text else []


def _names_in(blocks: Iterable[str]) -> set[str]:
    """The functions, classes and modules that they use."""
    return {name for block in blocks for name in _USED.findall(block)}


def _source(helper: str) -> str:
    return re.sub(": Any| -> (Any|None)", "", inspect.getsource(_HELPERS[helper])).rstrip()
