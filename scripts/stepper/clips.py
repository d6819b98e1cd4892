"""CLIPS code at a prompt: cutting it into commands, showing what they gave, and completing its names."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator

from rich.text import Text

from defrule.clips.brackets import read_program
from defrule.clips.constructs import Deffacts, Deffunction, Defglobal, Defrule, Template
from defrule.clips.functions import BUILTINS
from defrule.clips.namespace import Namespace
from defrule.clips.notation import literal
from defrule.clips.parser.expressions import CONSTRUCTS, SYNTAX
from defrule.clips.parser.scope import CONDITION_KEYWORDS
from defrule.clips.reader import Connective, Flaw, Form, Name
from defrule.inspection.debugging.debugger import Debugger
from defrule.inspection.debugging.fact_pattern import TYPED
from defrule.model.values import written

from . import render
from .commands import Answer

_INNER_KEYWORDS = (*CONDITION_KEYWORDS, "slot", "multislot", "salience", "default", "type")


def first_word(line: str) -> str:
    return re.split(r"[\s()]|$", line.removeprefix("(").lstrip(), maxsplit=1)[0]


def may_go_on(line: str) -> bool:
    """Only CLIPS code takes several lines."""
    return line.lstrip().startswith(("(", '"'))


def split(text: str) -> Iterator[str | Text]:
    """Each construct, command or value as text, or else what is wrong with it."""
    for item in read_program(text, TYPED):
        if type(item) is Flaw:
            yield render.paragraph(str(item.error), "yellow" if item.bracket == ")" else "red")
        elif type(item) is Form:
            yield item.text
        else:
            yield str(item) if type(item) in (Name, Connective) else literal(item)


def evaluated(debugger: Debugger, code: str) -> Answer:
    """As the debugger shows it: with any step that it made."""
    position, history, last = debugger.position, debugger.history, debugger.history.last
    printed: list[str] = []
    evaluation = debugger.evaluate(code, printed.append)
    step = debugger.step if debugger.position > position else None
    yield render.paragraph("".join(printed).removesuffix("\n"))
    yield render.branch(position, (last - position) * (debugger.history is not history))
    if step:
        yield from (render.heading(step, False), render.changes(step))
    yield from (render.paragraph(written(evaluation.value)), render.stop(evaluation.stop))
    if step:
        yield render.whereabouts(debugger)


def words(namespace: Namespace, word: str, commands: Iterable[str]) -> list[str]:
    """All that could stand at the end of `word`, which may hold brackets."""
    start, bracket, last = word.rpartition("(")
    templates = namespace.all(Template)
    names = {each.name for each in (*templates, *namespace.all(Deffunction))}
    if last.startswith("?"):
        names = {f"?*{each.name}*" for each in namespace.visible(Defglobal)}
    elif bracket:
        names.update(BUILTINS, SYNTAX, CONSTRUCTS, _INNER_KEYWORDS, commands)
        names.update(*(template.slots_by_name for template in templates))
    else:
        names.update(each.name for each in (*namespace.all(Defrule), *namespace.all(Deffacts)))
        names.update(namespace.modules, ["facts", "rules", "activations", "crlf"])
    return [start + bracket + name for name in sorted(names)]
