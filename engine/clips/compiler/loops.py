"""Compiles loops and fact-set queries."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from itertools import product

from ...kernel.elements import FactAddress
from ...model.expressions import Bind, Constant, Loop, Node, Query, Variable, walk
from ...model.values import FALSE, TRUE
from .. import fact_operations as operations
from ..constructs import Template
from ..kinds import ADDRESS, ANY, FIELD, INTEGER, MULTIFIELD, SYMBOL, UNBOUND, Types
from ..purity import is_pure
from . import support
from .facts import Facts
from .writer import Target, Value


class Loops(Facts):
    def widen(self, node: Node) -> None:
        """Forget what is known of the variables that `node` may bind."""
        for each in walk(node):
            if type(each) is Bind and type(each.target) is Variable and each.target.name in self.variables:
                known = self.variables[each.target.name]
                types = known.types | (ANY if each.values else ANY | UNBOUND)
                self.variables[each.target.name] = Value(known.text, types)

    @contextmanager
    def unpredictable(self, node: Node) -> Iterator[None]:
        """Code that may be entered again, or left at any point."""
        self.widen(node)
        outside = dict(self.variables)
        self.loops += 1
        yield
        self.loops -= 1
        self.variables = outside

    @contextmanager
    def _repeating(
        self, node: Loop, header: str, own: Mapping[str, Value], result: str | None
    ) -> Iterator[None]:
        def write_break() -> None:
            self.line(f"{result} = None; break" if result else "break")

        outer_break, self.write_break = self.write_break, write_break
        with self.unpredictable(node), self.block(header):
            self.variables.update(own)
            yield
        self.write_break = outer_break

    def loop(self, node: Loop, target: Target) -> Types:
        if type(node) is Query:
            return self._query(node, target)
        if node.name == "while":
            self._while(node)
        elif node.name == "loop-for-count":
            self._count(node)
        else:
            return self._each(node, target)
        return self.deliver(self.constant(FALSE), target)

    def _while(self, node: Loop) -> None:
        with self._repeating(node, "while True", {}, None):
            with self.block(f"if not {self.condition(node.sources[0])}"):
                self.line("break")
            self.into(node.body, None)

    def _count(self, node: Loop) -> None:
        first, last = (self.kept(source).text for source in node.sources)
        counter = self.source.local()
        numbers = self.site(node, f"{self.ref(support.count_range)}({first}, {last})")
        own = dict.fromkeys(node.variables, Value(counter, INTEGER))
        with self._repeating(node, f"for {counter} in {numbers}", own, None):
            self.into(node.body, None)

    def _each(self, node: Loop, target: Target) -> Types:
        fields = self.kept(node.sources[0])
        text = fields.text
        if fields.types != MULTIFIELD:
            text = self.site(node, f"{self.ref(support.multifield)}({self.ref(node.name)}, {text})")
        field, index = self.source.local(), self.source.local()
        counted = any(type(each) is Variable and each.name in node.variables[1:] for each in walk(node.body))
        own = dict(
            zip(node.variables[: 1 + counted], [Value(field, FIELD), Value(index, INTEGER)], strict=False)
        )
        header = f"for {index}, {field} in enumerate({text}, 1)" if counted else f"for {field} in {text}"
        result = self._result(target)
        with self._repeating(node, header, own, result):
            self.into(node.body, result and f"{result} = ")
        return self.deliver(Value(result or "None"), target)

    def _result(self, target: Target) -> str | None:
        """A variable for the value of a loop's last action, if that is wanted."""
        return None if target is None else self.stored(repr(FALSE))

    def _relations(self, query: Query, source: Node) -> str:
        """Python for the relations that one of its variables ranges over."""
        templates = self.constants(source.children)
        if templates and all(isinstance(each, Template) for each in templates):
            return self.ref([self.engine.relation(each) for each in templates])
        find = f"{self.ref(operations.relations)}({self.ref(self.engine)}, {self.kept(source).text})"
        return self.stored(self.site(query, find))

    def _query(self, node: Query, target: Target) -> Types:
        engine = self.ref(self.engine)
        members = [self._relations(node, source) for source in node.sources]
        elements = [self.source.local() for _ in members]
        addresses = [f"{self.ref(FactAddress)}({element})" for element in elements]
        own = {
            name: Value(address, ADDRESS, element=element)
            for name, address, element in zip(node.variables, addresses, elements, strict=True)
        }
        names = "".join(f"{element}, " for element in elements)
        gathers = node.name.startswith(("find", "delayed"))
        stops = node.name.endswith(("-fact", "-factp"))
        if is_pure(node.condition, None) and (gathers or stops or is_pure(node.body, None)):
            lists = ", ".join(f"{self.ref(operations.facts_now)}({member})" for member in members)
            several = f"for {names} in {self.ref(product)}({lists})"
            header = several if len(members) > 1 else f"for {elements[0]} in {lists}"
        elif len(members) == 1:
            header = f"for {elements[0]} in {self.ref(operations.each_fact)}({engine}, {members[0]})"
        else:
            header = f"for {names} in {self.ref(operations.fact_sets)}({engine}, [{', '.join(members)}])"
        found = self.stored("[]") if gathers else None
        result = self._result(target)
        with self._repeating(node, header, own, result), self.block(f"if {self.condition(node.condition)}"):
            if found:
                self.line(
                    f"{found} += {', '.join(addresses)}," if "find" in node.name else f"{found} += ({names}),"
                )
            else:
                self.into(
                    Constant(TRUE) if node.name == "any-factp" else node.body, result and f"{result} = "
                )
            if stops:
                self.line("break")
        if node.name.startswith("find"):
            return self.deliver(Value(f"tuple({found})", MULTIFIELD), target)
        if found:
            header = f"for {names} in {self.ref(operations.surviving)}({engine}, {found})"
            with self._repeating(node, header, own, result):
                self.into(node.body, result and f"{result} = ")
        return self.deliver(Value(result or "None", SYMBOL if node.name == "any-factp" else ANY), target)
