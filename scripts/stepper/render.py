"""Steps, facts and the agenda as text."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from typing import TypeVar

from rich.text import Text

from defrule.inspection.debugging.debugger import Debugger
from defrule.inspection.recording.moment import Moment
from defrule.inspection.recording.steps import Reason, Step, Stop
from defrule.inspection.sources import bindings_text
from defrule.kernel.elements import Element
from defrule.kernel.journal import Activation
from defrule.model.rules import MAIN

from ..text import counted, inert, tally

Item = TypeVar("Item")
CHANGES_SHOWN = 20  # of each kind, in one step
INTERRUPTED = "Interrupted."
_STOPS = {
    Reason.ARRIVED: "",
    Reason.BREAKPOINT: "Breakpoint: {}.",
    Reason.FINISHED: "The run has ended: nothing is left to fire.",
    Reason.HALTED: "A rule halted the run. Going on fires what is left on the agenda.",
    Reason.FAILED: "{}",
    Reason.INTERRUPTED: INTERRUPTED + " {}",
    Reason.EXITED: "The program has ended. Going on fires whatever is left on the agenda.",
    Reason.OLDEST: "The history goes back no further.",
}


def line(text: str, style: str = "") -> Text:
    """Whatever a fact holds, it stays text on one line."""
    return Text(inert(text), style)


def lines(texts: Iterable[str], style: str = "") -> Text:
    return joined(line(text, style) for text in texts)


def paragraph(text: str, style: str = "") -> Text:
    return lines(text.expandtabs().split("\n"), style)


def joined(texts: Iterable[Text]) -> Text:
    return Text("\n").join(texts)


def fact(element: Element) -> str:
    return f"{element.label:<7} {element}"


def firing(number: int, activation: Activation, recorded: bool) -> Text:
    bound = bindings_text(activation.rule, activation.context)
    return joined(
        [_title(f"FIRE {number:4} {activation}", recorded), *([line(f"  {bound}")] if bound else [])]
    )


def heading(step: Step, recorded: bool) -> Text:
    if step.activation:
        return firing(step.number, step.activation, recorded)
    return _title(f"STEP {step.number:4} outside the rules", recorded)


def _title(text: str, recorded: bool) -> Text:
    return Text.assemble(line(text, "bold"), ("  (from the history)" * recorded, "dim"))


def changes(step: Step) -> Text:
    def change(entry: tuple[bool, Element]) -> Text:
        return line(f"  {'==>' if entry[0] else '<=='} {fact(entry[1])}", "green" if entry[0] else "red")

    def on_agenda(arrow: str) -> Callable[[Activation], Text]:
        return lambda each: line(f"  {arrow} Activation {each.salience:<6} {each}", "dim")

    return joined(
        [
            *_some(step.changes, change, "change"),
            *_some(step.deactivated, on_agenda("<=="), "activation"),
            *_some(step.activated, on_agenda("==>"), "activation"),
        ]
    )


def _some(items: Sequence[Item], show: Callable[[Item], Text], noun: str) -> list[Text]:
    rest = len(items) - CHANGES_SHOWN
    more = [line(f"  ... and {counted(rest, f'more {noun}')}", "dim")] if rest > 0 else []
    return [*map(show, items[:CHANGES_SHOWN]), *more]


def stop(stop: Stop) -> Text:
    """Empty if it simply went as far as it was asked to."""
    words = _STOPS[stop.reason].format(stop.detail).strip()
    return paragraph(words, "red" if stop.reason is Reason.FAILED else "yellow")


def branch(position: int, dropped: int) -> Text:
    """Empty if no steps were dropped."""
    steps = counted(dropped, "later step")
    return line(f"Branched at step {position:,}, dropping the {steps}." if dropped else "", "yellow")


def whereabouts(debugger: Debugger) -> Text:
    moment, last, upcoming = debugger.moment, debugger.history.last, debugger.upcoming
    place = f"At step {moment.position:,}" + (f" of {last:,}" if moment.position < last else "")
    sizes = f"{counted(moment.fact_count, 'fact')}, {counted(moment.agenda_size, 'activation')}"
    if upcoming:
        return line(f"{place}: {sizes}. Next is {upcoming}", "cyan")
    unfocused = any(not moment.is_in_focus(first) for first in moment.agenda(1))
    return line(f"{place}: {sizes}{', none in focus' * unfocused}.", "cyan")


def facts(elements: Sequence[Element], limit: int | None) -> Text:
    shown = elements[-limit:] if limit else elements
    skipped = len(elements) - len(shown)
    before = [f"... {skipped:,} older ones; `facts --all` shows them too"] if skipped else []
    return lines([*before, *map(fact, shown), f"For a total of {tally(elements)}."])


def agenda(moment: Moment, limit: int) -> Text:
    """Each has the number that `fire` takes, and then its salience."""
    rows, module = [], MAIN
    for place, activation in enumerate(moment.agenda(limit), 1):
        if activation.rule.module != module:
            module = activation.rule.module
            rows.append(f"{module}:" + ("" if moment.is_in_focus(activation) else " (not in focus)"))
        rows.append(f"{place:3}. {activation.salience:<6} {activation}")
    if moment.agenda_size > limit:
        rows.append(f"... `agenda {moment.agenda_size}` shows them all")
    return lines([*rows, f"For a total of {counted(moment.agenda_size, 'activation')}."])
