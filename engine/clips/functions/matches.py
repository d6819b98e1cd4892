"""Looking inside the network: a rule's matches, and the support that facts rest on."""

from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from typing import Any

from ...kernel.elements import Element
from ...model.values import FALSE
from ...network.nodes import BetaNode, Join
from ...python.engine import runtime_of
from ..constructs import Defrule
from .facts import existing
from .listing import find, print_lines
from .registry import FACT, SYMBOL, VOID, builtin, reject

Cells = Sequence[Element | None]


def _text(cells: Cells) -> str:
    return ",".join(element.label if element else "*" for element in cells)


def _joins(node: BetaNode, start: int = 0) -> Iterator[Join]:
    """The joins that lead to `node`, with each group's own before the group."""
    for join in node.chain[start:]:
        if join.group:
            yield from _joins(join.group, join.level)
        yield join


def _sections(engine: Any, rule: Defrule) -> Iterator[tuple[int, str, Sequence[Cells]]]:
    """Which of the three totals each list of matches counts towards, its title, and the list."""
    runtime, definition = runtime_of(engine), engine.rule_of(rule)
    activations = [each.elements for each in engine.agenda.listing(rule.module) if each.rule is definition]
    for terminal in runtime.network.terminals[definition]:
        joins = list(_joins(terminal))
        for place, join in enumerate((join for join in joins if not join.group), 1):
            facts = runtime.upkeep.facts(join.alpha) if join.alpha else [None]
            yield 0, f"Pattern {place}", [[fact] for fact in facts]
        for join in joins:
            if join.level:
                yield 1, f"CEs 1 - {join.level + 1}", runtime.upkeep.matches(join.successors[0])[::-1]
    yield 2, "Activations", activations


@builtin("matches", SYMBOL)
def matches(engine: Any, name: str, detail: str = "verbose") -> object:
    if detail not in ("verbose", "succinct", "terse"):
        reject("matches", 2, "verbose, succinct or terse", detail)
    rule = find(engine, "matches", Defrule, name)
    if rule is None:
        return FALSE
    totals = [0, 0, 0]
    for column, title, found in _sections(engine, rule):
        totals[column] += len(found)
        if detail == "succinct":
            engine.write(f"{title}: {len(found)}\n")
        elif detail == "verbose":
            heading = ("Matches for ", "Partial matches for ", "")[column] + title
            print_lines(engine, [heading, *(map(_text, found) if found else [" None"])])
    return tuple(totals)


@builtin("refresh", SYMBOL, result=VOID)
def refresh(engine: Any, name: str) -> None:
    """Activate again the matches of a rule that have fired."""
    rule = find(engine, "refresh", Defrule, name)
    if rule is None:
        return
    runtime = runtime_of(engine)
    for terminal in runtime.network.terminals[engine.rule_of(rule)]:
        runtime.guard.change(partial(runtime.upkeep.reactivate, terminal))


def _print_or_none(engine: Any, lines: Iterable[str]) -> None:
    print_lines(engine, list(lines) or ["None"])


def _subject(engine: Any, function: str, given: Any) -> Element | None:
    if FACT.admits(given):
        return existing(engine, function, given)
    return engine.objects.population.find(given, function).element  # type: ignore[no-any-return]


@builtin("dependencies", result=VOID)
def dependencies(engine: Any, given: object) -> None:
    if element := _subject(engine, "dependencies", given):
        _print_or_none(engine, map(_text, runtime_of(engine).upkeep.supports(element)))


@builtin("dependents", result=VOID)
def dependents(engine: Any, given: object) -> None:
    if element := _subject(engine, "dependents", given):
        supports, memory = runtime_of(engine).upkeep.supports, engine.memory
        instances = (
            [each.element for each in engine.objects.population.by_name.values()]
            if engine.has_objects
            else []
        )
        found = [
            each
            for each in (*instances, *memory.elements.values())
            if any(cell and cell.index == element.index for cells in supports(each) for cell in cells)
        ]
        _print_or_none(engine, [_text(found)] if found else [])
