"""Reads the debugger's command lines, and completes them."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator

from rich.text import Text

from defrule.clips.constructs import Deffunction
from defrule.clips.functions import BUILTINS
from defrule.clips.namespace import Namespace, namespace_of
from defrule.inspection.cycles import cycle_report
from defrule.inspection.debugging.debugger import Debugger
from defrule.inspection.explaining.why_not import variables_of
from defrule.inspection.recording.steps import Reason
from defrule.inspection.sources import full_name
from defrule.inspection.words import closest, hint
from defrule.model.errors import DefruleError

from . import clips, render
from .commands import COMMANDS, Answer, Misuse

NAMES = [*COMMANDS, "help", "quit"]
ALIASES = {
    "s": "step",
    "b": "back",
    "c": "continue",
    "q": "quit",
    "?": "help",
    "whynot": "why-not",
    "exit": "quit",
    "set-break": "break",
    "remove-break": "unbreak",
    "ppdefrule": "rules",  # CLIPS's names
}
_HELP = {name: [(each.usage, each.summary)] for name, each in COMMANDS.items()} | {
    "help": [("help [COMMAND]", "Show this. Any command may be cut short, or put in brackets.")],
    "quit": [("quit", "Leave.")],
}
_HELP["break"].append(("break [assert|retract] PATTERN", "Stop when such a fact comes or goes, or f-N does."))
_COMPLETIONS = 200
_COMPUTED = r"(?s)\(\s*(assert\b|retract\b.*[?(])"  # CLIPS's own take expressions, where ours take constants


class Session:
    greeting = "`help` lists the commands."

    def __init__(self, debugger: Debugger) -> None:
        self.debugger = debugger
        self.finished = False
        self.failure: DefruleError | None = None  # why the program could not start
        self.status = 0  # to exit with
        self._repeat = ""

    @property
    def prompt(self) -> str:
        return f"[{self.debugger.position}] "

    def start(self) -> Iterator[Text]:
        try:
            notes = self.debugger.start()
        except DefruleError as error:
            self.failure, self.finished = error, True
            return
        yield from filter(None, [render.lines(notes, "yellow"), render.whereabouts(self.debugger)])

    def execute(self, line: str) -> Iterator[Text]:
        """An empty line repeats a `step` or a `back`."""
        line, self._repeat = line.strip() or self._repeat, ""
        try:
            yield from filter(None, self._answer(line))
        except DefruleError as error:
            yield render.paragraph(str(error), "red")

    def completions(self, line: str) -> list[str]:
        """What the last word could become."""
        *before, last = re.split(r"\s+", line.lstrip())
        words: Iterable[str]
        try:
            if line.lstrip().startswith(("(", "?")) and (namespace := self._namespace):
                words = clips.words(namespace, last, NAMES)
            else:
                words = self._arguments(_command_named(before[0]), before[1:], last) if before else NAMES
            return [word for word in words if word.startswith(last)][:_COMPLETIONS]
        except DefruleError:
            return []

    @property
    def _namespace(self) -> Namespace | None:
        return namespace_of(self.debugger.engine) if self.debugger.started else None

    def _answer(self, line: str) -> Answer:
        if not line or line[0] in ";#":
            return
        if not self._is_clips(line):
            yield from self._command(line)
            return
        for code in clips.split(line):
            if not self.finished:
                try:
                    yield from self._evaluate(code) if isinstance(code, str) else [code]
                except DefruleError as error:
                    yield render.paragraph(str(error), "red")

    def _is_clips(self, line: str) -> bool:
        """In brackets, our commands come before CLIPS's of the same name, and after the program's own."""
        word, namespace = clips.first_word(line), self._namespace
        if not line.startswith("("):
            return bool(re.match(r"\$?\?\S", line))
        if namespace and (namespace.find(Deffunction, word) or re.match(_COMPUTED, line)):
            return True
        if word in (*NAMES, *ALIASES, "run"):
            return False
        is_cut_short = any(name.startswith(word.lower()) for name in NAMES)
        return word in BUILTINS or not is_cut_short

    def _evaluate(self, code: str) -> Answer:
        return clips.evaluated(self.debugger, code)

    def _command(self, line: str) -> Answer:
        bare = line[1:-1].strip() if line[0] == "(" and line[-1] == ")" else line
        word, text = re.split(r"\s+|(?=\()|$", bare, maxsplit=1)
        name = ("step" if text else "continue") if word == "run" else _command_named(word or line)
        if name == "quit":
            self.finished = True
        elif name == "help":
            yield help_on([_command_named(text)]) if text else self._help()
        else:
            self._repeat = line if name in ("step", "back") else ""
            yield from self._run(name, re.sub(r"^(\S+)\s+", r"\1 ", text) if name[:3] == "why" else text)

    def _help(self) -> Text:
        note = "In a CLIPS program, anything else in brackets is evaluated, and so is a variable."
        return render.joined([help_on(NAMES), render.line(note)])

    def _run(self, name: str, text: str) -> Answer:
        command, earlier, engine = COMMANDS[name], self.debugger.stop, self.debugger.engine
        try:
            if text and not command.arguments:
                raise Misuse
            yield from command.run(self.debugger, text)
        except Misuse:
            raise DefruleError(f"usage: {command.usage}") from None
        if name in ("step", "continue", "goto") and self.debugger.engine is not engine:
            yield render.line("The program moved on to another engine, so a new history began.", "yellow")
        if self.debugger.stop is not earlier and self.debugger.stop.reason is Reason.INTERRUPTED:
            yield render.paragraph(cycle_report(self.debugger.engine))

    def _arguments(self, name: str, before: list[str], last: str) -> Iterable[str]:
        if name == "help" or not self.debugger.started:
            return NAMES if name == "help" else []
        moment, runtime = self.debugger.moment, self.debugger.history.runtime
        if name == "retract" or (name == "why" and not before):
            return (element.label for element in reversed(moment.facts()))
        if name == "why-not" and before:
            return (f"{variable}=" for variable in variables_of(moment, self.debugger.rule(before[0])))
        if name in ("facts", "assert") or (name == "break" and (before or last.startswith("("))):
            bracket = "(" if name != "facts" or last.startswith("(") else ""
            return sorted({bracket + relation.name for relation in runtime.relations.values()})
        if name in ("why-not", "matches", "rules", "break", "unbreak") and not before:
            return [*map(full_name, runtime.rules.values()), *["assert", "retract"] * (name == "break")]
        return []


def _command_named(word: str) -> str:
    word = ALIASES.get(word.lower(), word.lower())
    found = [word] if word in NAMES else [name for name in NAMES if name.startswith(word)]
    if len(found) > 1:
        raise DefruleError(f"{word} could be {' or '.join(found)}")
    if not found:
        advice = hint(closest(word, NAMES)) or "; `help` lists them"
        raise DefruleError(f"there is no command {word}{advice}")
    return found[0]


def help_on(names: Iterable[str]) -> Text:
    rows = [row for name in names for row in _HELP[name]]
    width = 20
    return render.joined(
        Text.assemble(
            (usage, "bold"), f"\n{'':{width}}" if len(usage) >= width else " " * (width - len(usage)), text
        )
        for usage, text in rows
    )
