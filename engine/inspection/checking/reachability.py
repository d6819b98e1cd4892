"""Rules that can never fire."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import replace

from ...kernel.elements import Relation
from ...model.conditions import patterns_in
from ...model.rules import AllOf, AnyOf, Constraint, Literal, Pattern, RuleDef, Slot
from ...model.values import written
from ...network.expansion import Accumulated, Quantified, Row, alternatives
from ...network.runtime import Runtime
from ...printing import condition_text
from ...printing.conditions import class_names
from ...values import from_python
from ..words import hint
from .finding import Finding, literals, resembling
from .supply import OneOf, Supply, Unknown, field_name, meets

_MOST_ALIKE = 3  # findings of one cause that are given in full


class Reachability:
    """Starts from the given facts, and lets in each rule that they, or the rules let in, could satisfy."""

    def __init__(self, runtime: Runtime, supply: Supply) -> None:
        self.runtime = runtime
        self.supply = supply
        self.rows = {rule: [row for row, _ in alternatives(rule)] for rule in runtime.rules.values()}
        self.read = {
            runtime.relation(each.relation) for rule in self.rows for each in patterns_in(rule.conditions)
        }
        self.takes_input = self._takes_input()
        self.is_open = supply.is_open or self.takes_input
        self._makers: dict[int, set[RuleDef | None]] = {}
        self.firing = self._reachable(lambda _: self.is_open)
        self._firing_with_other_data = self._reachable(lambda each: self.is_open or self._is_data(each))

    def _takes_input(self) -> bool:
        """It starts with no facts, and either nothing can fire or a rule needs what nothing asserts."""
        if any(each.relation.name != "initial-fact" for each in self.runtime.memory.everything().values()):
            return False
        patterns = [pattern for rows in self.rows.values() for row in rows for pattern in _needed(row)]
        relations = {self.runtime.relation(pattern.relation) for pattern in patterns if not pattern.classes}
        return (
            not self.runtime.agenda.listing()
            or any(not self.supply.sketches[each] and not self._slip(each) for each in relations)
            or (not self.supply.instances and any(pattern.classes for pattern in patterns))
        )

    def findings(self) -> Iterator[Finding]:
        by_cause: dict[str, list[Finding]] = defaultdict(list)
        for rule, rows in self.rows.items():
            if rule not in self.firing:
                finding, cause = self._never(rule, rows)
                by_cause[cause].append(finding)
        for cause, findings in by_cause.items():
            yield from _shortened(findings, cause)
        for rule in filter(self.firing.__contains__, self.rows):
            for pattern in patterns_in(rule.conditions):
                relation = self.runtime.relation(pattern.relation)
                if slip := self._slip(relation) or self._misspelt_value(relation, pattern):
                    note = "note: " if self.is_open else ""  # such facts may come from outside
                    yield Finding(f"{note}in rule {rule.name}, {slip}", pattern.position, not note)

    def _misspelt_value(self, relation: Relation, pattern: Pattern) -> str:
        """In a pattern that its rule can do without, as under a `not`."""
        if self.supply.is_open or pattern.classes or self.makers(pattern):
            return ""
        misfits = (self._misfit(relation, slot) for slot in pattern.slots)
        return next((f"no fact matches {_text(pattern)}{each}" for each in misfits if each.endswith("?")), "")

    def _reachable(self, is_granted: Callable[[Pattern], bool]) -> set[RuleDef | None]:
        firing: set[RuleDef | None] = {None}
        waiting = [
            (rule, [pattern for pattern in _needed(row) if not is_granted(pattern)])
            for rule, rows in self.rows.items()
            for row in rows
            if self._is_focused(rule) and not _contradiction(row)
        ]
        while True:
            known = len(firing)
            for rule, patterns in waiting:
                if rule not in firing and not any(firing.isdisjoint(self.makers(each)) for each in patterns):
                    firing.add(rule)
            if len(firing) == known:
                return firing

    def _is_focused(self, rule: RuleDef) -> bool:
        if self.is_open or self.supply.focused & {None, rule.module}:
            return True
        return any(other.auto_focus and other.module == rule.module for other in self.rows)

    def _may_match(self, pattern: Pattern) -> bool:
        return self.is_open or not self.firing.isdisjoint(self.makers(pattern))

    def makers(self, pattern: Pattern) -> set[RuleDef | None]:
        """The rules that may assert a match. None stands for a fact that needs no rule."""
        if pattern.classes:  # any slot may be set, from anywhere
            return {rule for made, rule in self.supply.instances if made is None or made in pattern.classes}
        if id(pattern) not in self._makers:
            makers = self._makers[id(pattern)] = set()
            for sketch in self.supply.matching(self.runtime.relation(pattern.relation), pattern.slots):
                makers.add(sketch.rule)
                if sketch.rule is None:
                    break
        return self._makers[id(pattern)]

    def _never(self, rule: RuleDef, rows: list[Row]) -> tuple[Finding, str]:
        """It explains the first alternative. Other rules may share the cause, which comes second."""
        start = f"rule {rule.name} can never fire{', in any alternative' if len(rows) > 1 else ''}: "
        if contradiction := _contradiction(rows[0]):
            return Finding(start + contradiction.message, contradiction.position), contradiction.message
        unmatched = [pattern for pattern in _needed(rows[0]) if not self._may_match(pattern)]
        if not unmatched:
            reason = f"nothing gives the focus to module {rule.module}"
            return Finding(start + reason, rule.position), reason
        pattern = min(unmatched, key=lambda pattern: bool(self.makers(pattern)))
        relation, text = self.runtime.relation(pattern.relation), _text(pattern)
        sketches = self.supply.sketches[relation]
        is_fault = True
        if makers := [each.name for each in self.rows if each in self.makers(pattern)]:
            reason = f"{text} comes only from rules that cannot fire first: {', '.join(makers)}"
            is_fault = rule not in self._firing_with_other_data
        elif pattern.classes:
            reason = f"nothing makes any instance of {class_names(pattern)}"
        elif not sketches:
            reason = self._slip(relation) or f"nothing asserts any {relation.name} fact, and none is given"
        else:
            misfit = next(filter(None, (self._misfit(relation, slot) for slot in pattern.slots)), "")
            reason = f"no fact matches {text}{misfit}"
            is_fault = bool(misfit) or not self._is_data(pattern)
        if not is_fault:
            start = f"note: rule {rule.name} cannot fire with these facts: "
        cause = "they wait for rules that cannot fire first" if makers else reason
        return Finding(start + reason, pattern.position, is_fault), cause

    def _is_data(self, pattern: Pattern) -> bool:
        """No rule makes its facts, so other data may well match it. The rule may guard against bad data."""
        sketches = self.supply.sketches[self.runtime.relation(pattern.relation)]
        return bool(sketches) and all(sketch.rule is None for sketch in sketches)

    def _slip(self, relation: Relation) -> str:
        """A relation that is only matched, with a name very like one that is only asserted."""
        if self.supply.sketches[relation] or self.supply.is_open or relation.has_instances:
            return ""
        unread = [each.name for each, made in self.supply.sketches.items() if made and each not in self.read]
        nearest = resembling(relation.name, unread)
        return f"nothing asserts any {relation.name} fact{hint(nearest)}" if nearest else ""

    def _misfit(self, relation: Relation, slot: Slot) -> str:
        """Why no fact meets this slot, if a word can tell."""
        if next(self.supply.matching(relation, [slot]), None):
            return ""
        name = field_name(relation, slot)
        offers = [sketch.slots[name] for sketch in self.supply.contents(relation) if name in sketch.slots]
        if not offers and name:
            return f"; none has the field {name}"
        fields = (each if type(each) is OneOf else [each] for offer in offers for each in offer)
        values = {
            written(from_python(each)) for field in fields for each in field if type(each) is not Unknown
        }
        for wanted in (each for term in slot.terms for each in literals(term.constraints)):
            text = written(from_python(wanted))
            retyped = values & {f'"{text}"', text.strip('"'), f"{text}.0", text.removesuffix(".0")}
            if text not in values and (near := min(retyped, default=None) or resembling(text, values)):
                return hint(near)
        lengths = sorted({len(offer) for offer in offers})
        is_exact = not any(term.multi for term in slot.terms) and not any(
            Unknown.RUN in each for each in offers
        )
        if is_exact and lengths and len(slot.terms) not in lengths and not relation.keyed:
            return f"; the facts have {' or '.join(map(str, lengths))} values there, not {len(slot.terms)}"
        return ""


def _shortened(findings: list[Finding], cause: str) -> list[Finding]:
    """Many of one cause would bury the others."""
    rest = findings[_MOST_ALIKE:]
    if len(rest) < 2:
        return findings
    is_fault = any(each.is_fault for each in rest)
    message = (
        f"{'' if is_fault else 'note: '}this rule and {len(rest) - 1:,} more cannot fire either: {cause}"
    )
    return [*findings[:_MOST_ALIKE], Finding(message, rest[0].position, is_fault)]


def _text(pattern: Pattern) -> str:
    return condition_text(replace(pattern, address=None))


def _needed(row: Row) -> Iterator[Pattern]:
    for item in row:
        if isinstance(item, Pattern):
            yield item
        elif (isinstance(item, Quantified) and item.exists) or (
            isinstance(item, Accumulated) and item.condition.needs_match
        ):
            yield from _needed(item.row)


def _contradiction(row: Row) -> Finding | None:
    earlier: list[Pattern] = []
    for item in row:
        if isinstance(item, Pattern):
            earlier.append(item)
            for term in (term for slot in item.slots for term in slot.terms):
                whole = AllOf(term.constraints)
                if (
                    (wanted := [*literals(term.constraints)])
                    and _is_closed(whole)
                    and all(meets(each, whole) is False for each in wanted)
                ):
                    return Finding(f"no value meets all that {_text(item)} asks of one field", item.position)
        elif isinstance(item, Quantified) and not item.exists and len(item.row) == 1:
            (banned,) = item.row
            if isinstance(banned, Pattern) and any(_implies(pattern, banned) for pattern in earlier):
                return Finding(
                    f"it needs a fact that matches {_text(banned)}, and also none", banned.position
                )
    return None


def _is_closed(constraint: Constraint) -> bool:
    """Whether only the constants that it names could meet it."""
    if isinstance(constraint, AllOf | AnyOf):
        return (any if isinstance(constraint, AllOf) else all)(map(_is_closed, constraint.constraints))
    return isinstance(constraint, Literal)


def _implies(pattern: Pattern, other: Pattern) -> bool:
    is_of_kind = pattern.relation is other.relation and pattern.classes <= other.classes
    return is_of_kind and all(slot in pattern.slots for slot in other.slots)
