"""Picks out facts by what a user types: `f-7`, `[name]`, a relation's name, or a pattern."""

from __future__ import annotations

import re
from typing import Any

from ...clips.reader import Form, read
from ...kernel.elements import Element
from ...model.errors import DefruleError
from ...network.runtime import Runtime
from ...python.engine import runtime_of
from ..words import closest

TYPED = "<command>"


def fact_index(text: str) -> int | None:
    found = re.fullmatch(r"(?:f-?|<fact-)?([0-9]{1,18})>?", text, re.IGNORECASE)
    return int(found[1]) if found else None


def is_instance_name(text: str) -> bool:
    return bool(re.fullmatch(r"\[\S+\]", text))


class FactPattern:
    """A pattern is matched by a small CLIPS engine of its own, against facts as they are shown."""

    def __init__(self, text: str) -> None:
        self.text = text
        self.index = fact_index(text)
        self.relation = None if self.index is not None or is_instance_name(text) else text
        self.slots: list[str] = []
        self._engine: Any = None
        document = read(text, TYPED)
        document.must_end(1)
        if document and type(document[0]) is Form:
            self._compile(document[0])

    def _compile(self, form: Form) -> None:
        from ...clips.constructs import Template
        from ...clips.engine import ClipsEngine

        self.relation = name = form.symbol(0, "the name of a relation")
        if len(form) == 1:
            return
        self._engine = engine = ClipsEngine()
        if type(form[1]) is Form:
            slots = (form.form(at, "a slot in brackets") for at in range(1, len(form)))
            self.slots = [slot.symbol(0, "a slot's name") for slot in slots]
        try:
            if self.slots:
                engine.evaluate(f"(deftemplate {name} {''.join(f'(multislot {s})' for s in self.slots)})")
            engine.evaluate(f"(defrule pattern {form.text} =>)")
        except DefruleError as error:
            raise DefruleError(f"{form.text} is not a pattern: {error.message}") from None
        self._relation = engine.relation(engine.namespace.find(Template, name))

    def matches(self, element: Element) -> bool:
        if self.relation is None:
            return element.label == self.text if self.index is None else element.index == self.index
        if element.relation.name != self.relation or self._engine is None:
            return element.relation.name == self.relation
        fields = dict(element.relation.fields(element))
        if not (fields.keys() >= set(self.slots) if self.slots else None in fields):
            return False
        runs = (fields[slot] if isinstance(fields[slot], tuple) else (fields[slot],) for slot in self.slots)
        runtime = runtime_of(self._engine)
        try:
            runtime.memory.add(self._relation, tuple(runs) if self.slots else fields[None])
            return runtime.agenda.get_next() is not None
        except (DefruleError, TypeError, ArithmeticError):  # a test that cannot be made on this fact
            return False
        finally:
            for added in list(runtime.memory.elements.values()):
                runtime.memory.remove(added)

    def doubt(self, runtime: Runtime) -> str | None:
        """A warning, if it names a relation or a slot that the program has not used so far."""
        known = {relation.name: relation for relation in runtime.relations.values()}
        if runtime.memory.population:
            known |= {layout.name: layout for layout in runtime.memory.population.layouts}
        if self.relation is None:
            return None
        if self.relation not in known:
            close = closest(self.relation, known)
            hint = f" Did you mean {close}?" if close else ""
            return f"No pattern or fact has used {self.relation} so far.{hint}"
        relation = known[self.relation]
        if self._engine is None or relation.keyed:
            return None
        if relation.slots is not None and not self.slots:
            return f"{relation.name} is a template: give its slots by name."
        unknown = [slot for slot in self.slots if slot not in (relation.slots or ())]
        return f"{relation.name} has no slot {unknown[0]}." if unknown else None

    def __eq__(self, other: object) -> bool:
        return isinstance(other, FactPattern) and other.text == self.text

    def __hash__(self) -> int:
        return hash(self.text)

    def __str__(self) -> str:
        return self.text
