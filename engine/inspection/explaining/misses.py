"""Finds the facts that came nearest to matching a pattern, and the fields in which they differ."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from ...kernel.elements import Element
from ...model.conditions import variables_in
from ...model.rules import Pattern, RuleDef, Term, Variable
from ...network.runtime import Runtime
from .conditions import Spot, binders, loosened, terms_of, with_terms
from .probe import PartialMatch, Probe

_CLOSE_ONES = 30  # looked for with each term left out in turn
_RECENT_ONES = 30  # tried instead, if every fact differs in more than one field
_PARTIALS = 5  # that each of those is tried with


@dataclass(frozen=True)
class Difference:
    """A field that fails its term."""

    spot: Spot
    value: Any
    context: dict[str, Any]  # the earlier variables that the term reads


@dataclass(frozen=True)
class Misfit:
    """A slot that the fact lacks, or that has the wrong number of fields."""

    slot: int


@dataclass(frozen=True)
class NearMiss:
    element: Element
    partial: PartialMatch  # of the earlier conditions
    faults: tuple[Difference | Misfit, ...]  # none if its fields fit one by one, but not all in one way


class MissFinder:
    def __init__(self, runtime: Runtime, rule: RuleDef, pattern: Pattern) -> None:
        self._runtime, self._rule, self._pattern = runtime, rule, pattern
        self._terms = terms_of(pattern)

    def nearest(
        self, probe: Probe, facts: Sequence[Element], given: Sequence[PartialMatch]
    ) -> list[NearMiss]:
        """Nearest first. `facts` are those of the pattern's relation, which `probe` holds too."""
        given = [partial for partial in given if partial.context.keys() == given[0].context.keys()]
        by_elements = {partial.elements: partial for partial in given}
        pairs = [
            (by_elements[found.elements[:-1]], found.elements[-1])
            for pattern in self._eased(given[0].context)
            for found in probe.matches([pattern], given, _CLOSE_ONES)
        ]
        pairs = pairs or [(partial, fact) for partial in given[:_PARTIALS] for fact in facts[-_RECENT_ONES:]]
        misses = [
            miss
            for partial in {id(partial): partial for partial, _ in pairs}.values()
            for miss in self._compared(partial, [fact for other, fact in pairs if other is partial])
        ]
        best: dict[Element, NearMiss] = {}
        for miss in sorted(misses, key=self._distance):
            best.setdefault(miss.element, miss)
        return list(best.values())

    def _eased(self, bound: Collection[str]) -> Iterator[Pattern]:
        """The pattern with each term left out in turn, and then each slot that the others can do without."""
        pattern, terms = self._pattern, self._terms
        for spot, loose in loosened(pattern, bound).items():
            if terms[spot] != loose:
                yield with_terms(pattern, {**terms, spot: loose})
        binding, slots = binders(pattern, bound), set(range(len(pattern.slots)))
        for slot in slots if len(slots) > 1 else ():
            read = variables_in(
                c for spot, term in terms.items() if spot.slot != slot for c in term.constraints
            )
            if not any(binding[name].slot == slot for name in read if name in binding):
                yield with_terms(pattern, terms, slots - {slot})

    def _compared(self, partial: PartialMatch, facts: list[Element]) -> list[NearMiss]:
        """Try each slot's shape by itself, and then each term."""
        pattern, faults = self._pattern, {fact: list[Difference | Misfit]() for fact in facts}
        probe = Probe(self._runtime, self._rule, faults)
        loose, binding = loosened(pattern, partial.context), binders(pattern, partial.context)

        def matching(terms: dict[Spot, Term], slots: set[int]) -> dict[Element, dict[str, Any]]:
            found = probe.matches([with_terms(pattern, terms, slots)], [partial], 10_000)
            return {each.elements[-1]: each.context for each in reversed(found)}

        names = {spot: f"__{spot}" for spot in self._terms} | {spot: name for name, spot in binding.items()}
        readers = {spot: Term((Variable(names[spot]),), term.multi) for spot, term in self._terms.items()}
        for slot in range(len(pattern.slots)):
            for fact in faults.keys() - matching(readers, {slot}).keys():
                faults[fact].append(Misfit(slot))
        for spot, term in self._terms.items():
            if term == loose[spot]:
                continue
            read = [name for name in variables_in(term.constraints) if binding.get(name) != spot]
            slots = {spot.slot, *(binding[name].slot for name in read if name in binding)}
            passing = matching({**loose, spot: term}, slots)
            for fact, context in matching(readers, slots).items():
                if fact not in passing:
                    used = {name: context[name] for name in read if name in context}
                    faults[fact].append(Difference(spot, context[names[spot]], used))
        return [NearMiss(fact, partial, tuple(found)) for fact, found in faults.items()]

    def _distance(self, miss: NearMiss) -> tuple[Any, ...]:
        """Early fields tend to say which thing a fact is about, so a miss in a later one is nearer."""
        wrong = [
            len(self._pattern.slots[fault.slot].terms) or 1 if isinstance(fault, Misfit) else 1
            for fault in miss.faults
        ]
        spots = [
            fault.spot if isinstance(fault, Difference) else Spot(fault.slot, 0) for fault in miss.faults
        ]
        first = min(spots, default=Spot(0, 0))
        return (
            sum(wrong),
            miss.element.relation.keyed and any(isinstance(fault, Misfit) for fault in miss.faults),
            -first.slot,
            -first.position,
            miss.element in miss.partial.elements,
            -miss.element.tag,
        )
