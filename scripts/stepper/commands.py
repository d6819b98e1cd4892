"""The debugger's commands. Each takes the rest of its line, and yields its answer piece by piece."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

from rich.text import Text

from defrule.clips.constructs import Defglobal
from defrule.clips.namespace import namespace_of
from defrule.clips.reader import read
from defrule.inspection.debugging.breakpoints import Breakpoint, FactBreak, RuleBreak
from defrule.inspection.debugging.debugger import Debugger
from defrule.inspection.debugging.fact_pattern import TYPED, FactPattern, fact_index, is_instance_name
from defrule.inspection.explaining.matches import matches
from defrule.inspection.explaining.why import index_of, why
from defrule.inspection.explaining.why_not import why_not
from defrule.inspection.recording.steps import Reason, Stop
from defrule.inspection.sources import full_name, rule_source
from defrule.model.errors import DefruleError
from defrule.model.rules import MAIN
from defrule.model.values import written

from ..text import counted
from . import explain, render

Answer = Iterator[Text]
Handler = Callable[[Debugger, str], Answer]
STEPS_SHOWN = 50  # a longer `step` shows only its last
ROWS_SHOWN = 1000
ORIGINS_SHOWN = 100


@dataclass(frozen=True)
class Command:
    name: str
    arguments: str
    summary: str
    run: Handler

    @property
    def usage(self) -> str:
        return f"{self.name} {self.arguments}".strip()


class Misuse(Exception):
    """The session answers with the command's usage."""


COMMANDS: dict[str, Command] = {}


def command(usage: str, summary: str) -> Callable[[Handler], Handler]:
    def register(handler: Handler) -> Handler:
        name, _, arguments = usage.partition(" ")
        COMMANDS[name] = Command(name, arguments, summary, handler)
        return handler

    return register


@command("step [N]", "Fire the next rule, or the next N.")
def _step(debugger: Debugger, text: str) -> Answer:
    count = _number(text, 1)
    if count > STEPS_SHOWN:
        yield from _moved(debugger, lambda: debugger.forward(count, leaving=True))
        return
    stop = Stop(Reason.ARRIVED)
    for taken in range(count):
        if taken and (hit := debugger.breakpoint_ahead()):
            debugger.stop = stop = hit
            break
        before, upcoming = (debugger.history, debugger.position), debugger.upcoming
        recorded = debugger.position < debugger.history.last
        if upcoming:  # ahead of anything that the rule prints or asks
            yield render.firing(debugger.position + 1, upcoming, recorded)
        stop = debugger.forward(1, leaving=True)
        if (debugger.history, debugger.position) != before and (step := debugger.step):
            if not upcoming:
                yield render.heading(step, recorded)
            yield render.changes(step)
        if stop.reason is not Reason.ARRIVED:
            break
    yield from (render.stop(stop), render.whereabouts(debugger))


@command("back [N]", "Go back one step, or N. Going forward again repeats no action.")
def _back(debugger: Debugger, text: str) -> Answer:
    return _moved(debugger, lambda: debugger.back(_number(text, 1)))


@command("goto N", "Go to just after step N, passing any breakpoints. 0 is the start.")
def _goto(debugger: Debugger, text: str) -> Answer:
    return _moved(debugger, lambda: debugger.goto(_number(text)))


@command("continue", "Go on to a breakpoint or to the end. Ctrl-C stops it.")
def _continue(debugger: Debugger, text: str) -> Answer:
    return _moved(debugger, debugger.forward)


@command("agenda [N]", "List the activations in firing order, or the first N.")
def _agenda(debugger: Debugger, text: str) -> Answer:
    yield render.agenda(debugger.moment, _number(text, ROWS_SHOWN))


@command("facts [RELATION|PATTERN]", "List the facts, or some: facts item, facts (item ? small $?).")
def _facts(debugger: Debugger, text: str) -> Answer:
    wanted = re.sub(r"^--all\b|\s--all$", "", text).strip()
    facts = debugger.moment.facts()
    if wanted:
        pattern = FactPattern(wanted)
        facts = list(filter(pattern.matches, facts))
        yield render.line(pattern.doubt(debugger.history.runtime) or "", "yellow")
    yield render.facts(facts, ROWS_SHOWN if wanted == text else None)


@command("why f-N [COUNT]", "Trace a fact back through the firings that led to it.")
def _why(debugger: Debugger, text: str) -> Answer:
    fact, _, count = text.partition(" ")
    origins = why(debugger.moment, _fact(debugger, fact))
    yield explain.why(origins, max(_number(count, ORIGINS_SHOWN), 1), debugger.history.first)


@command("why-not RULE [VARIABLE=VALUE]...", "Say why a rule is not firing, or not with those values.")
def _why_not(debugger: Debugger, text: str) -> Answer:
    name, _, rest = text.partition(" ")
    setting = r'\s*\$?\??([^\s=]+)\s*=\s*("(?:[^"\\]|\\.)*"|[^\s"()?&|~;]+)'
    if re.sub(setting, "", rest).strip():
        raise Misuse
    values = {variable: read(value, TYPED)[0] for variable, value in re.findall(setting, rest)}
    yield explain.why_not(why_not(debugger.moment, debugger.rule(_word(name)), values))


@command("matches RULE", "Show what matches each of a rule's conditions.")
def _matches(debugger: Debugger, text: str) -> Answer:
    yield explain.matches(matches(debugger.moment, debugger.rule(_word(text))))


@command("rules [RULE]", "List the rules, or show one as it was written.")
def _rules(debugger: Debugger, text: str) -> Answer:
    if text:
        yield render.paragraph(rule_source(debugger.rule(text)))
    else:
        rules = debugger.history.runtime.rules.values()
        yield render.lines([*map(full_name, rules), f"For a total of {counted(len(rules), 'rule')}."])


@command("output", "Show what the program has printed up to this step.")
def _output(debugger: Debugger, text: str) -> Answer:
    yield render.paragraph(debugger.output().removesuffix("\n"))


@command("globals", "List a CLIPS program's global variables, with their values at this step.")
def _globals(debugger: Debugger, text: str) -> Answer:
    try:
        rows = debugger.read_engine(_global_rows)
    except DefruleError:
        rows = _global_rows(debugger.engine)
        if rows:
            last = debugger.history.last
            yield render.line(f"The program cannot be run again, so these are from step {last:,}.", "yellow")
    yield render.lines(rows or ["The program has no defglobals."])


def _global_rows(engine: Any) -> list[str]:
    namespace = namespace_of(engine)
    return [
        f"?*{each.name}* = {written(engine.variable(each).value)}"
        + f"  ({each.module})" * (each.module != MAIN)
        for each in (namespace.all(Defglobal) if namespace else ())
    ]


@command("break [RULE]", "Stop before a rule fires. Alone, list the breakpoints.")
def _break(debugger: Debugger, text: str) -> Answer:
    breakpoints = debugger.breakpoints
    if not text:
        yield render.lines([f"{n}. {each}" for n, each in enumerate(breakpoints, 1)] or ["No breakpoints."])
        return
    if (new := _breakpoint(debugger, text)) not in breakpoints:
        breakpoints.append(new)
    yield render.line(f"Breakpoint {breakpoints.index(new) + 1}: {new}")
    if isinstance(new, FactBreak) and (doubt := new.pattern.doubt(debugger.history.runtime)):
        yield render.line(doubt, "yellow")


@command("unbreak [N|RULE]", "Remove a breakpoint, or all of them.")
def _unbreak(debugger: Debugger, text: str) -> Answer:
    numbered = {str(number): each for number, each in enumerate(debugger.breakpoints, 1)}
    unwanted = [numbered.get(text) or _breakpoint(debugger, text)] if text else list(numbered.values())
    for each in unwanted:
        if each not in debugger.breakpoints:
            raise DefruleError(f"there is no breakpoint on {each}")
        debugger.breakpoints.remove(each)
    yield render.line(f"Removed {counted(len(unwanted), 'breakpoint')}.")


@command("assert (FACT)...", "Assert facts.")
def _assert(debugger: Debugger, text: str) -> Answer:
    if not text.startswith("("):
        raise Misuse
    return _edited(debugger, lambda: debugger.assert_facts(text))


@command("retract f-N...", "Retract facts.")
def _retract(debugger: Debugger, text: str) -> Answer:
    indices = [_fact(debugger, word) for word in text.replace(",", " ").split() or [""]]
    return _edited(debugger, lambda: debugger.retract(*indices))


@command("fire N", "Fire the agenda's activation number N, out of turn.")
def _fire(debugger: Debugger, text: str) -> Answer:
    return _edited(debugger, lambda: debugger.fire(_number(text)))


@command("reset", "Start the program afresh, with any edits to its files. Breakpoints stay.")
def _reset(debugger: Debugger, text: str) -> Answer:
    yield render.lines(debugger.reset(), "yellow")
    yield render.whereabouts(debugger)


def _moved(debugger: Debugger, move: Callable[[], Stop]) -> Answer:
    history, position, last = debugger.history, debugger.position, debugger.history.last
    stop = move()
    if (debugger.history, debugger.position) != (history, position) and (step := debugger.step):
        recorded = debugger.history is history and step.number <= last
        yield from (render.heading(step, recorded), render.changes(step))
    yield from (render.stop(stop), render.whereabouts(debugger))


def _edited(debugger: Debugger, edit: Callable[[], Stop]) -> Answer:
    position, dropped = debugger.position, debugger.history.last - debugger.position
    answer = list(_moved(debugger, edit))
    yield render.branch(position, dropped)
    yield from answer


def _breakpoint(debugger: Debugger, text: str) -> Breakpoint:
    if event := re.fullmatch(r"(assert|retract)(?:\s+|(?=\())(.+)", text):
        return FactBreak(FactPattern(event[2]), event[1] == "assert", event[1] == "retract")
    if text.startswith("(") or re.fullmatch("f-[0-9]+", text) or is_instance_name(text):
        return FactBreak(FactPattern(text))
    return RuleBreak(full_name(debugger.rule(text)))


def _number(text: str, default: int | None = None) -> int:
    digits = text.strip().replace(",", "").replace("_", "")
    if not digits and default is not None:
        return default
    if not re.fullmatch("[0-9]{1,15}", digits):
        raise Misuse
    return int(digits)


def _fact(debugger: Debugger, text: str) -> int:
    if is_instance_name(text):
        return index_of(debugger.moment, text)
    if (index := fact_index(text)) is None:
        raise Misuse
    return index


def _word(text: str) -> str:
    if not text:
        raise Misuse
    return text
