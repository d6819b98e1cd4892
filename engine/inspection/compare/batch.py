"""What real CLIPS is given to do: the program's own forms, and as little else as lets 6.4.2 run them."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import Any, NamedTuple

from ...clips.fact_files import read_facts
from ...clips.functions import BUILTINS
from ...clips.parser.expressions import CONSTRUCTS
from ...clips.program import read_file, steps
from ...clips.reader import Form, read
from ...model.expressions import Assert, Constant, Fields
from ...model.values import String
from ...printing.clips import fact_text
from ...python.relations import clips_fields
from .prelude import OLD_FUNCTIONS, TO_MAIN, lists_in, with_prelude

Path = str | os.PathLike[str]

_WATCH = r"\(\s*(?:un)?watch(?=\s+(?:all|facts|rules|activations|focus|globals|deffunctions|statistics)\b)"
_ADAPTED = re.compile(
    rf'"(?>(?:[^"\\]|\\.)*)"|;[^\n]*|(?P<watch>{_WATCH})|(?P<space>(?![\0-\x7f])\s)'
    r'|\( *(?:deffunction +(?:[^\s:]+::)?)?(?P<head>[^\s"()&|~;]+)',
    re.DOTALL,
)
_WRITES_FILES = re.compile(
    r'\(\s*(?:(?:save-facts|save-instances|bsave|dribble-on)\s|(?:save|remove|rename)\s+")|"(?:[wa]b?\+?b?|rb?\+b?)"\s*\)'
)


@dataclass(frozen=True)
class Text:
    """CLIPS source, where a file could stand."""

    text: str
    name: str = "<string>"


class Step(NamedTuple):
    kind: str  # "construct", "facts", "command", or "drive" for a command that resets or runs
    text: str
    form: Form | None = None


class Batch:
    def __init__(
        self, sources: Sequence[Path | Text], facts: Sequence[Any], strategy: str | None = None
    ) -> None:
        """`facts` holds files and Facts."""
        documents = [
            read(each.text, each.name) if isinstance(each, Text) else read_file(each) for each in sources
        ]
        self.forms = [form for document in documents for form in _expanded(document, ())]
        text = "\n".join(form.text for form in self.forms)
        self.writes_files = any(
            found[0][0] == "(" or re.search(r"\(\s*(with-)?open", text)
            for found in _WRITES_FILES.finditer(text)
        )
        self.watches = bool(re.search(_WATCH, text))
        self._functions = {_own_name(form): form for form in self.forms if form.head == "deffunction"}
        # Old programs define functions under names that CLIPS has since taken.
        self._renamed = self._functions.keys() & BUILTINS.keys() - OLD_FUNCTIONS.keys()
        self.steps = [Step("command", f"(set-strategy {strategy})")] if strategy else []
        self.steps += self._program()
        self.drives_itself = any(step.kind == "drive" for step in self.steps)
        if not self.drives_itself:
            self.steps += [Step("drive", "(reset)"), *_fact_steps(facts), Step("drive", "(run)")]

    def _program(self) -> Iterator[Step]:
        for _, forms in groupby(self.forms, key=lambda form: form == ["clear"]):
            texts = [(form, _ADAPTED.sub(self._adapted, form.text)) for form in forms]
            for form, text in with_prelude(texts, self._functions):
                if text != TO_MAIN and (form is None or _is_construct(form)):
                    yield Step("construct", text, form)
                else:
                    yield Step("drive" if form and self._drives(form) else "command", text, form)

    def _adapted(self, token: re.Match[str]) -> str:
        """The program may not touch the watch, which is the trace."""
        if token["watch"]:
            return "(progn"
        if token["head"] in self._renamed:
            return token[0] + "'"
        return _plain_space(token)

    def _drives(self, command: Form) -> bool:
        pending = [command]
        called: set[str | None] = set()
        while pending:
            heads = {each.head for each in lists_in(pending.pop(), calls_only=True)} - called
            called |= heads
            pending += [self._functions[name] for name in heads if name in self._functions]
        return bool(called & {"reset", "run"})

    def files_named(self) -> set[str]:
        """The paths below the current folder that the program may mean."""
        names = {
            item
            for form in self.forms
            for each in lists_in(form)
            for item in each
            if type(item) in (str, String)
        }
        return {str(name) for name in names if name and not os.path.isabs(name) and ".." not in name}


def _plain_space(token: re.Match[str]) -> str:
    """To CLIPS, a no-break space pasted from a slide would be part of a symbol."""
    return " " if token["space"] else token[0]


def _is_construct(form: Form) -> bool:
    return form.head in (
        *CONSTRUCTS,
        "defclass",
        "definstances",
        "defmessage-handler",
        "defgeneric",
        "defmethod",
    )


def _own_name(construct: Form) -> str:
    return str(construct[1:2] and construct[1]).rpartition("::")[2]


def _expanded(document: Form, including: tuple[str, ...]) -> Iterator[Form]:
    """Its forms, with those of each file that it loads in that command's place."""
    for form in steps(document):
        match form:
            case ["load" | "load*" | "batch" | "batch*" as command, str(path)] if os.path.isfile(path):
                if path in including:
                    raise form.error(f"{path} includes itself", 1)
                forms = _expanded(read_file(path), (*including, path))
                yield from forms if command.startswith("batch") else filter(_is_construct, forms)
            case _:
                yield form


def _fact_steps(facts: Iterable[Any]) -> Iterator[Step]:
    for given in facts:
        if isinstance(given, str | os.PathLike):
            forms = read_facts(given)
            text = "\n".join(form.text for form in forms)
            yield Step("facts", text if text.isascii() else _ADAPTED.sub(_plain_space, text))
        else:
            fields = [
                Fields(slot, tuple(map(Constant, value if isinstance(value, tuple) else [value])))
                for slot, value in clips_fields(given)
            ]
            yield Step("command", f"(assert {fact_text(Assert(given.__class__, tuple(fields)))})")
