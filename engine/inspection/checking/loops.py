"""A rule that modifies a fact which it matches, and then matches it again."""

from collections.abc import Collection

from ...model.conditions import patterns_in
from ...model.rules import RuleDef, Variable
from ...network.runtime import Runtime
from .finding import mentions


def endless(runtime: Runtime, rule: RuleDef, address: str, slots: Collection[str | None]) -> str:
    """The fault, if nothing can notice a change to these slots of the fact. The action must do no more."""
    own = next((each for each in patterns_in(rule.conditions) if each.address == address), None)
    if own is None or any(slot is None or slot.startswith("_") for slot in slots):
        return ""
    uses = mentions(rule)
    changed = [slot for slot in own.slots if slot.name and slot.name.split("__")[0] in slots]
    for term in (term for slot in changed for term in slot.terms):
        if not all(isinstance(each, Variable) and uses[each.name] == 1 for each in term.constraints):
            return ""
    relation = runtime.relation(own.relation)
    for other in runtime.rules.values():
        if other.salience >= rule.salience or other.auto_focus:
            rivals = (each for each in patterns_in(other.conditions) if each is not own)
            if any(runtime.relation(each.relation) is relation for each in rivals):
                return ""
    if uses[address]:
        return ""
    return f"rule {rule.name} never stops once it fires: the fact that it modifies still matches it"
