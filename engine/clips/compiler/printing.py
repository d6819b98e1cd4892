"""Compiles `printout`, which prints each argument as soon as it has been evaluated."""

from __future__ import annotations

from ...model.expressions import Call, Constant, Global, Node, Variable
from ...model.values import NIL
from ...values import from_python
from ..functions.input_output import printout, text_of
from .facts import Facts

PRINTING = ("printout", "print", "println")


class Printing(Facts):
    def write_print(self, node: Call) -> None:
        items = list(node.arguments)
        channel = items.pop(0) if node.name == "printout" else Constant("t")
        if node.name == "println":
            items.append(Constant("crlf"))
        if channel == Constant("t"):
            self._write_items(node, items, None)
        else:
            name = self.kept(channel).text
            self.line(self.site(node, f"{self.ref(self.builtin('printout'))}.check(0, {name})"))
            before = dict(self.variables)
            with self.block(f"if {name} != {NIL!r}"):
                self._write_items(node, items, name)
            self.merge(before)

    def _write_items(self, node: Call, items: list[Node], channel: str | None) -> None:
        """Print in runs, each beginning at a call: that might print, read or fail."""
        runs: list[list[Node]] = [[]]
        for item in items:
            if type(item) not in (Constant, Variable, Global):
                runs.append([])
            runs[-1].append(item)
        engine = self.ref(self.engine)
        for run in filter(None, runs):
            texts = [self._item(each) for each in run]
            if channel:
                self.line(self.site(node, f"{self.ref(printout)}({engine}, {channel}, {', '.join(texts)})"))
            elif (constants := self.constants(run)) is not None:
                fixed = text_of(constants if self.native else map(from_python, constants))
                self.line(f"{engine}.write({self.ref(fixed)})")
            else:
                self.line(self.site(node, f"{engine}.write({self.ref(text_of)}(({', '.join(texts)},)))"))

    def _item(self, node: Node) -> str:
        return (self.argument(node) if type(node) in (Constant, Variable) else self.operand(node)).text
