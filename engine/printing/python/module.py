"""Puts a printed module together: imports, constants, Fact classes, functions and the engine."""

from __future__ import annotations

import ast
import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import partial

from ...clips.constructs import Deffunction, Module, Template
from ...clips.namespace import INITIAL_FACT, Namespace
from ...model.expressions import Call
from ...model.rules import MAIN
from ..listing import TOO_DEEP, Printable, Refusals, Unprintable, refusal, refuse_objects
from .classes import fact_class
from .code import Code
from .comments import Comments, comment
from .layout import WIDTH, laid_out
from .members import Members
from .names import camel_case
from .outline import Command, Definition, outline_of
from .plan import LANGUAGE, NeedsLibrary, Plan
from .syntax import indented, string, tuple_of

_MAPPING = "collections.Mapping = collections.abc.Mapping  # where Experta's frozendict looks for it"
_UNHOSTED = 'if "__defrule__" not in globals():  # defrule\'s commands do this, and add any --facts'


def to_python(source: Printable, heading: str = "", name: str = "Rules", script: bool = False) -> str:
    """`source` is an engine, its class, or RuleDefs. `heading` becomes a comment; `name` is the engine's.

    A `script` runs as the program would, when Python is given it.
    """
    outline = outline_of(source)
    refuse_objects((each.construct for each in outline.definitions), "Python")
    plan = Plan(outline)
    with suppress(NeedsLibrary):
        return _Writer(plan, is_plain=True).text(heading, name, script)
    return _Writer(plan, is_plain=False).text(heading, name, script)


class _Writer:
    def __init__(self, plan: Plan, is_plain: bool) -> None:
        plan.start(is_plain)
        self.plan, self.outline, self.members = plan, plan.outline, Members(plan)
        self.refusals: list[Unprintable] = []
        self.used: set[str] = set()  # every name in the code

    def text(self, heading: str, engine_name: str, script: bool) -> str:
        plan = self.plan
        plan.need_library(plan.deferred or any(each.module != MAIN for each in plan.constructs))
        engine_name = plan.names.of(None, camel_case(engine_name))
        definitions: dict[object, Definition] = {each.construct: each for each in self.outline.definitions}
        constants, blocks, members = [], [], [self._written(None, self._tables)]
        for relation in (each for each in plan.uses if each is not INITIAL_FACT):
            lines = self._written(definitions.get(relation), partial(fact_class, relation=relation))
            blocks += [*self._hoisted(), lines]
        for each in (each for each in self.outline.definitions if not isinstance(each.construct, Template)):
            lines = self._written(each, self.members.lines)
            if each.construct.key in plan.constants:
                constants += lines
            elif isinstance(each.construct, Deffunction) and each.construct.key not in plan.methods:
                blocks.append(lines)
            else:
                members.append(lines)
        members += [self._written(None, self._functions), self._written(None, self._main)]
        if self.refusals:
            raise Refusals(sorted(self.refusals, key=lambda each: each.position.line if each.position else 0))
        self.used.add(base := "KnowledgeEngine" if plan.is_plain else plan.library("Engine"))
        blocks += [*self._hoisted(), [f"class {engine_name}({base}):", *indented(_spaced(members))]]
        opening = [[*map(comment, heading.splitlines())], self.outline.header, *self._imports(), constants]
        blocks = [_spaced(opening), *blocks, self._ending(engine_name) * script, self.outline.footer]
        return "\n\n\n".join("\n".join(_laid_out(block)) for block in blocks if block) + "\n"

    def _hoisted(self) -> list[list[str]]:
        hoisted, self.plan.hoisted = self.plan.hoisted, []
        return hoisted

    def _written(self, definition: Definition | None, write: Callable[[Code], list[str]]) -> list[str]:
        """The lines for one construct, if Python can read them. Otherwise it is noted why not."""
        construct = definition.construct if definition else None
        code = Code(self.plan, construct, definition.comments.copy() if definition else None)
        hoisted, lines = len(self.plan.hoisted), []
        try:
            lines = write(code)
            body = [
                "class _:",
                *indented(line for each in [*self.plan.hoisted[hoisted:], lines] for line in each),
            ]
            compile(tree := ast.parse("\n".join(_laid_out(body))), "", "exec")
            self.used |= {node.id for node in ast.walk(tree) if isinstance(node, ast.Name)}
        except (RecursionError, MemoryError, SyntaxError) as error:
            if isinstance(error, SyntaxError) and "too many" not in error.msg:
                raise
            code.refuse(TOO_DEEP, None)
        self.refusals += [refusal(construct, "Python", *each) for each in code.refusals]
        return lines

    def _imports(self) -> list[list[str]]:
        plan = self.plan
        names = ", ".join(
            sorted(self.used & LANGUAGE, key=lambda name: (not name[:2].isupper() or len(name) == 1, name))
        )
        ours, schema = _import("defrule", names), ["from schema import Or"] * ("Or" in self.used)
        if not plan.is_plain:
            return [[*[ours] * bool(names), "from defrule import library as clips"]]
        if plan.beyond_stock:
            reason = comment(f"Experta's own matcher cannot do {', '.join(sorted(plan.beyond_stock))}.")
            return [[reason, ours, *schema]]
        stock = ["import collections.abc", "", _MAPPING, _import("experta", names)]
        tried = ["try:  # defrule keeps CLIPS's firing order", f"    {ours}", "except ImportError:"]
        return [schema, [*tried, *indented(stock)]] if plan.holds_clips_values else [stock]

    def _ending(self, engine_name: str) -> list[str]:
        lines = [f"engine = {engine_name}()", *["engine.main()"] * bool(self.outline.script)]
        if not self.outline.drives_itself:
            lines += [_UNHOSTED, "    engine.reset()", "    engine.run()"]
        return ['if __name__ == "__main__":', *indented(lines)]

    def _tables(self, code: Code) -> list[str]:
        plan = self.plan
        if plan.is_plain:
            return []
        relations = [each for each in plan.uses if each is not INITIAL_FACT]
        relations += [INITIAL_FACT] * self.outline.needs_initial_fact
        lines = [f"templates = {tuple_of([*map(plan.class_name, relations)])}"] * bool(relations)
        namespace = Namespace({})
        for construct in (each for each in plan.constructs if each not in plan.deferred):
            namespace.add(construct)
        if len(namespace.modules) > 1:
            pairs = [
                f"{string(name)}: [{self._ports(each, namespace)}]"
                for name, each in namespace.modules.items()
            ]
            lines.append(f"modules = {{{', '.join(pairs)}}}")
        if "gensym*" in plan.called and (taken := sorted({*re.findall("gen[0-9]+", self.outline.text)})):
            lines.append(f"taken_symbols = {tuple_of([*map(string, taken)])}")
        return lines

    def _ports(self, module: Module, namespace: Namespace) -> str:
        """The modules that it imports, if it sees all of their templates, and else the templates."""
        sources = dict.fromkeys(str(port.module) for port in module.imports)
        seen = [each for each in namespace.visible(Template, module.name) if each.module != module.name]
        if all(each in seen for source in sources for each in namespace.visible(Template, source)):
            return ", ".join(map(string, sources))
        return ", ".join(map(self.plan.class_name, seen))

    def _functions(self, code: Code) -> list[str]:
        plan = self.plan
        keys = [key for key in plan.functions if key in plan.called_by_name and plan.names_functions][::-1]
        pairs = [f"{string(key[2])}: {plan.reference(key).removeprefix('self.')}" for key in keys]
        return [f"functions = {{{', '.join(pairs)}}}"] * bool(pairs)

    def _main(self, code: Code) -> list[str]:
        steps = self.outline.script
        if not steps:
            return []
        if isinstance(steps[-1], Command) and steps[-1].node == Call("exit") and self.outline.drives_itself:
            steps = steps[:-1]
        nodes = [
            step.node if isinstance(step, Command) else self.members.defining(step.construct)
            for step in steps
        ]
        comments = [step.comments.copy() if isinstance(step, Command) else Comments() for step in steps]
        return ["def main(self):", *indented(code.commands(nodes, comments))]


def _import(module: str, names: str) -> str:
    return f"from {module} import {names if len(names) < WIDTH - 24 else f'({names})'}"


def _spaced(blocks: Iterable[list[str]]) -> list[str]:
    """With a blank line between each two."""
    return [line for block in blocks if block for line in ["", *block]][1:]


def _laid_out(lines: Iterable[str]) -> list[str]:
    return [part for line in lines for part in laid_out(line)]
