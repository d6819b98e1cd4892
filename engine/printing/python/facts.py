"""The expressions that make and change facts."""

from __future__ import annotations

from abc import ABC
from collections.abc import Hashable, Sequence

from ...clips.constructs import Defrule, Template
from ...clips.namespace import INITIAL_FACT
from ...model import rules
from ...model.expressions import Assert, Call, Change, Constant, Fields, Loop, Node, Variable, walk
from ..listing import code_of, patterns_of
from .classes import plain_kinds
from .expressions import Expressions
from .kinds import FACT, MULTIFIELD, VOID, Given, may_confuse
from .syntax import call


class FactExpressions(Expressions, ABC):
    def fact(self, node: Assert) -> str:
        plan, relation = self.plan, node.relation
        plan.need_library(relation is INITIAL_FACT)
        ordered = [value for fields in node.fields if fields.slot is None for value in fields.values]
        self._check_fields(relation, None, ordered)
        given = {fields.slot: fields for fields in node.fields if fields.slot is not None}
        if plan.is_plain and isinstance(relation, Template):  # to Experta, a default is not the value given
            given = {
                slot.name: Fields(slot.name, slot.default or ()) for slot in relation.slots or ()
            } | given
        return call(
            plan.class_name(relation), *self.spliced(ordered), *self._slots(relation, [*given.values()])
        )

    def change(self, node: Change) -> str:
        self.plan.need_library(
            self.plan.is_plain and not (self._is_there(node.fact) and self._surely_changes(node))
        )
        return call(f"self.{node.name}", self.expression(node.fact), *self._slots(node.relation, node.fields))

    def retractions(self, facts: Sequence[Node]) -> list[str]:
        if self.plan.is_plain:
            self.plan.need_library(not all(map(self._is_there, facts)))
            return [call("self.retract", fact) for fact in self.each(facts)]
        return [self.call(Call("retract", tuple(facts)))]

    def slot_value(self, values: Sequence[Node], is_multi: bool) -> str:
        return self.multifield(values) if is_multi or len(values) != 1 else self.expression(values[0])

    def _slots(self, relation: Hashable, given: Sequence[Fields]) -> list[str]:
        slots = relation.slots_by_name if isinstance(relation, Template) else {}
        texts = []
        for each in given:
            assert each.slot is not None
            is_multi = each.slot in slots and slots[each.slot].multi
            self._check_fields(relation, each.slot, each.values, is_multi)
            texts.append(f"{self.plan.slots[each.slot]}={self.slot_value(each.values, is_multi)}")
        return texts

    def _check_fields(
        self, relation: Hashable, slot: str | None, values: Sequence[Node], is_multi: bool = False
    ) -> None:
        """Experta must see the same duplicates as CLIPS, and find no fault that CLIPS would let pass."""
        if not (self.plan.is_plain and isinstance(relation, Template)):
            return
        for position, value in enumerate(values):
            kinds, others = self.kinds(value), self.plan.kinds.field(relation, slot, position)
            is_odd = kinds & (FACT | VOID if is_multi else FACT | VOID | MULTIFIELD)
            self.plan.need_library(is_odd or may_confuse(others, others))
            if slot and type(value) is not Constant:
                limits = relation.slots_by_name[slot].constraints
                self.plan.need_library(
                    limits.allowed or (limits.types and kinds - {Given} - plain_kinds(limits))
                )

    def _pattern_of(self, fact: Node) -> rules.Pattern | None:
        if type(fact) is not Variable:
            return None
        found = [each for each in patterns_of(self.owner) if each.address == fact.name]
        return found[0] if len(found) == 1 and found[0].relation is not INITIAL_FACT else None

    def _is_there(self, fact: Node) -> bool:
        """Whether it is sure to be there still. Experta raises for a fact that is not."""
        if not (pattern := self._pattern_of(fact)):
            return False
        assert isinstance(self.owner, Defrule)
        nodes = list(walk(code_of(self.owner)))
        mentioned = [
            each for each in map(self._pattern_of, nodes) if each and each.relation is pattern.relation
        ]
        return len(mentioned) == 1 and not any(isinstance(node, Loop) for node in nodes)

    def _surely_changes(self, node: Change) -> bool:
        """Whether it is sure to change a slot. If it did not, Experta would still make a new fact."""
        pattern = self._pattern_of(node.fact)
        assert pattern
        before = {slot.name: slot.terms[0].constraints for slot in pattern.slots if len(slot.terms) == 1}
        for fields in node.fields:
            for constraint in before.get(fields.slot, ()):
                match fields.values, constraint:
                    case (Constant(new),), rules.Literal(old) if new != old:
                        return True
                    case (Constant(new),), rules.Negated(rules.Literal(old)) if new == old:
                        return True
                    case (Call("+" | "-", (Variable(new), Constant(step)), None),), rules.Variable(old):
                        if new == old and step:
                            return True
        return False
