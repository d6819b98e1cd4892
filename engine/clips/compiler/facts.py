"""Compiles the calls that make, change and read facts."""

from __future__ import annotations

from itertools import takewhile

from ...kernel.changes import ChangeWriter
from ...model.expressions import Assert, Call, Change, Constant, Node, SlotOf, Variable
from ...values import to_python
from .. import fact_operations as operations
from ..constructs import SlotDef, Template
from ..kinds import ADDRESS, FIELD, MULTIFIELD, NOT_FIELD, SYMBOL
from .expressions import Expressions
from .writer import Value

_DEEPEST = 12  # blocks around a change that is written out


class Facts(Expressions):
    def compute(self, node: Node) -> Value:
        if id(node) not in self.evaluated:
            match node:
                case Assert():
                    return Value(self.assertion(node, wanted=True), ADDRESS | SYMBOL)
                case Change():
                    return Value(self._change(node), ADDRESS | SYMBOL)
                case SlotOf():
                    return self._slot_of(node)
        return super().compute(node)

    def _operation(self, function: object, *arguments: str) -> str:
        return f"{self.ref(function)}({', '.join([self.ref(self.engine), *arguments])})"

    def assertion(self, node: Assert, wanted: bool) -> str:
        """Python that asserts it. Only if its address is `wanted` is that its value."""
        template = node.relation
        if not isinstance(template, Template):
            return self.site(node, f"{self.ref(self.engine)}.declare({self._python_fact(node)})")
        values, _ = self._values(node, template, stored=False)
        relation = self.engine.relation(template)
        if wanted:
            return self.site(node, self._operation(operations.assert_fact, self.ref(relation), values))
        return self.site(node, f"{self.ref(self.engine.memory.asserter(relation))}.call({values})")

    def _values(self, node: Assert, template: Template, stored: bool) -> tuple[str, list[str]]:
        """Python for a fact's values, and for as many of them as are sure of their places."""
        given = {fields.slot: fields.values for fields in node.fields}
        if template.slots is not None:
            texts = [self._slot(template, slot, given.get(slot.name)) for slot in template.slots]
            texts = [self._local(node, text) for text in texts] if stored else texts
            return self._checked(template, texts), texts
        if not stored:
            return self.multifield(given.get(None, ())), []
        fields = [Value(self._local(node, v.text), v.types) for v in map(self.value, given.get(None, ()))]
        return self.spliced(fields), [v.text for v in takewhile(lambda v: not v.types & NOT_FIELD, fields)]

    def _local(self, node: Node, text: str) -> str:
        return text if text.isidentifier() else self.stored(self.site(node, text))

    @property
    def _writes_out(self) -> bool:
        """Whether changes are written out here, as they are in a hot rule that is not nested too deep.

        Never in a loop: a query's facts, unlike the rule's own, may be of a lasting relation.
        """
        return self.source.is_hot and self.native and not self.loops and self.source.depth < _DEEPEST

    def write_assertion(self, node: Assert) -> None:
        """An `assert` whose value is not wanted."""
        if isinstance(node.relation, Template) and self._writes_out:
            self._write_out(node, node.relation, *self._values(node, node.relation, stored=True))
        else:
            self.line(self.assertion(node, wanted=False))

    def _write_out(
        self, node: Node, template: Template, values: str, parts: list[str], old: str | None = None
    ) -> None:
        writer, relation = ChangeWriter(self.source, self.engine.memory), self.engine.relation(template)
        values = self._local(node, values)
        fields = {f"{values}[{index}]": text for index, text in enumerate(parts) if text.isidentifier()}
        if old:
            writer.replace(relation, old, values, fields)
        else:
            writer.add(relation, values, fields)

    def _python_fact(self, node: Assert) -> str:
        positional, keywords = [], []
        for fields in node.fields:
            texts = [self._python_value(value) for value in fields.values]
            if fields.slot is None:
                positional += texts
            else:
                keywords.append(f"{self.ref(fields.slot)}: {texts[0]}")
        named = [f"**{{{', '.join(keywords)}}}"] if keywords else []
        return f"{self.ref(node.relation)}({', '.join(positional + named)})"

    def _python_value(self, node: Node) -> str:
        text = self.value(node).text
        return text if type(node) in (Variable, Constant) else f"{self.ref(to_python)}({text})"

    def _slot(self, template: Template, slot: SlotDef, nodes: tuple[Node, ...] | None) -> str:
        if nodes is None and slot.dynamic and slot.constant_default is None:
            return f"{self.ref(self.engine)}.slot_default({self.ref(template)}, {self.ref(slot)})"
        if nodes is None:
            return self.ref(self.engine.slot_default(template, slot))
        if slot.multi:
            return self.multifield(nodes)
        value = self.value(nodes[0])
        if not value.types & NOT_FIELD:
            return value.text
        first, again = self.named(value.text)
        otherwise = f"{self.ref(operations.single)}({self.ref(slot.name)}, {again})"
        return f"({otherwise} if type({first}) in {self.ref(NOT_FIELD)} else {again})"

    def _checked(self, template: Template, slots: list[str]) -> str:
        values = "(" + "".join(f"{text}, " for text in slots) + ")"
        if not any(slot.constraints.attributes for slot in template.slots or ()):
            return values
        name = self.source.local()
        # A fact's values are never empty here, so the condition's first half only names them.
        condition = f"({name} := {values}) and {self.ref(self.engine)}.dynamic_checking"
        return f"({self.ref(operations.checked)}({self.ref(template)}, {name}) if {condition} else {name})"

    def _change(self, node: Change) -> str:
        fact = self.value(node.fact).text
        changes = [
            f"{self.ref(fields.slot)}: [{', '.join(self.value(each).text for each in fields.values)}]"
            for fields in node.fields
        ]
        call = self._operation(operations.change, self.ref(node.name), fact, f"{{{', '.join(changes)}}}")
        return self.site(node, call)

    def write_change(self, node: Change) -> None:
        """A `modify` or `duplicate` whose value is not wanted."""
        template = node.relation
        fact = self.value(node.fact) if isinstance(template, Template) else None
        if not isinstance(template, Template) or fact is None or fact.element is None:
            self.line(self._change(node))
            return
        new = {
            fields.slot: self.stored(self.site(node, self._slot(template, slot, fields.values)))
            for fields in node.fields
            if (slot := template.slots_by_name[fields.slot or ""])
        }
        with self.block(f"if {fact.element}.alive"):
            old = self.stored(f"{fact.element}.values")
            texts = [new.get(name, f"{old}[{index}]") for index, name in enumerate(template.slots_by_name)]
            values, memory = self._checked(template, texts), self.engine.memory
            if self._writes_out:
                self._write_out(
                    node, template, values, texts, fact.element if node.name == "modify" else None
                )
            elif node.name == "modify":
                self.line(self.site(node, f"{self.ref(memory.replace)}({fact.element}, {values})"))
            else:
                self.line(self.site(node, f"{self.ref(memory.add)}({fact.element}.relation, {values})"))
        with self.block("else"):
            changes = ", ".join(f"{self.ref(slot)}: [{text}]" for slot, text in new.items())
            call = self._operation(operations.change, self.ref(node.name), fact.text, f"{{{changes}}}")
            self.line(self.site(node, call))

    def write_retract(self, node: Call, index: int, fact: Value) -> None:
        if not self.native:
            self.line(self.site(node, f"{self.ref(self.engine)}.retract({fact.text})"))
            return
        general = self._operation(operations.retract, fact.text, str(index + 1))
        if fact.element is None:
            self.line(self.site(node, general))
        elif self._writes_out:
            with self.block(f"if {fact.element}.alive"):
                ChangeWriter(self.source, self.engine.memory).remove(fact.element)
            self.line(f"else: {general}")
        else:
            remove = f"{self.ref(self.engine.memory.remove)}({fact.element})"
            self.line(f"{remove} if {fact.element}.alive else {general}")

    def _slot_of(self, node: SlotOf) -> Value:
        fact = self.value(node.fact)
        element = fact.element or f"{fact.text}.element"
        element = f"({element} if {element}.alive else {self._operation(operations.latest, element)})"
        template = node.relation
        if not isinstance(template, Template):
            text = f"{self.ref(operations.slot_of)}({element}, {self.ref(node.slot)})"
            return Value(self.site(node, text), FIELD | MULTIFIELD)
        if template.slots is None:
            return Value(self.site(node, f"{element}.values"), MULTIFIELD)
        slot = template.slots_by_name[node.slot]
        text = f"{element}.values[{template.slots.index(slot)}]"
        return Value(self.site(node, text), MULTIFIELD if slot.multi else FIELD)
