"""What real CLIPS is given to do: the program's own forms, and as little else as lets 6.4.2 run them."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import Any, NamedTuple

from ...clips.fact_files import facts_text
from ...clips.functions import BUILTINS
from ...clips.parser.constructs import is_construct
from ...clips.parser.object_names import OBJECT_FUNCTIONS
from ...clips.program import read_file
from ...clips.reader import OR, Form, read
from ...model.values import String
from ..forms import forms_of, lists_in, own_name
from .prelude import OLD_FUNCTIONS, TO_MAIN, with_prelude
from .records import Record, Template, python_record
from .shapes import Shapes

File = str | os.PathLike[str]
MOST_ALTERNATIVES = 4096  # CLIPS's time to read them grows with the cube: about half a minute for these

_WATCH = r"\(\s*(?:un)?watch(?=\s+(?:all|facts|rules|activations|focus|globals|deffunctions|statistics)\b)"
_ADAPTED = re.compile(
    rf'"(?>(?:[^"\\]|\\.)*)"|;[^\n]*|(?P<watch>{_WATCH})|(?P<space>(?![\0-\x7f])\s)'
    r'|\( *(?:deffunction +(?:[^\s:]+::)?)?(?P<head>[^\s"()&|~;]+)',
    re.DOTALL,
)
_LIMITS = re.compile(r"\((?:range|cardinality)\s[^()]*\)")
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
        self,
        sources: Sequence[File | Text],
        fact_files: Sequence[File],
        facts: Sequence[Any] = (),
        strategy: str | None = None,
    ) -> None:
        self.forms = read_forms(sources)
        _refuse_long_alternations(self.forms)
        text = "\n".join(form.text for form in self.forms)
        self.writes_files = any(
            found[0][0] == "(" or re.search(r"\(\s*(with-)?open", text)
            for found in _WRITES_FILES.finditer(text)
        )
        self.watches = bool(re.search(_WATCH, text))
        self._functions = {own_name(form): form for form in self.forms if form.head == "deffunction"}
        # Old programs define functions under names that CLIPS has since taken.
        self._renamed = self._functions.keys() & {*BUILTINS, *OBJECT_FUNCTIONS} - OLD_FUNCTIONS.keys()
        self.steps = [Step("command", f"(set-strategy {strategy})")] if strategy else []
        self.steps += self._program()
        self.drives_itself = any(step.kind == "drive" for step in self.steps)
        self.assertions = self._assertions(facts) if facts and not self.drives_itself else []
        if not self.drives_itself:
            given = [*map(_facts_step, fact_files), *(Step("command", text) for text in self.assertions)]
            self.steps += [Step("drive", "(reset)"), *given, Step("drive", "(run)")]

    def _program(self) -> Iterator[Step]:
        for _, forms in groupby(self.forms, key=lambda form: form == ["clear"]):
            texts = [(form, self._text_of(form)) for form in forms]
            for form, text in with_prelude(texts, self._functions):
                if text != TO_MAIN and (form is None or is_construct(form)):
                    yield Step("construct", text, form)
                else:
                    yield Step("drive" if form and self._drives(form) else "command", text, form)

    def _text_of(self, form: Form) -> str:
        needs_nothing = form.text.isascii() and not self.watches and not self._renamed
        needs_nothing &= "single-slot" not in form.text
        text = form.text if needs_nothing else _ADAPTED.sub(self._adapted, form.text)
        if form.head in ("defclass", "deftemplate"):  # Protégé writes %3FVARIABLE
            return _LIMITS.sub(lambda limits: limits[0].replace("%3F", "?"), text)
        return text

    def _adapted(self, token: re.Match[str]) -> str:
        """The program may not touch the watch, which is the trace."""
        if token["watch"]:
            return "(progn"
        if token["head"] == "single-slot":  # as Protégé writes it
            return "(slot"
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

    def _all_lists(self) -> Iterator[Form]:
        """`forms` has only skimmed the deffacts."""
        return (each for form in self.forms for each in lists_in(read(form.text, "")))

    def _assertions(self, facts: Iterable[Any]) -> list[str]:
        """Python's Facts, in the names and shapes that the program has for them."""
        templates: dict[str, Template] = {each.head: None for each in self._all_lists() if each.head}
        for form in self.forms:
            if form.head == "deftemplate":
                templates[own_name(form)] = {own_name(slot): None for slot in form if type(slot) is Form}
        shapes = Shapes(templates)
        return [_assertion(shapes.shaped(python_record(fact, None))) for fact in facts]

    def files_named(self) -> set[str]:
        """The paths below the current folder that the program may mean."""
        names = {item for each in self._all_lists() for item in each if type(item) in (str, String)}
        return {str(name) for name in names if name and not os.path.isabs(name) and ".." not in name}


def _refuse_long_alternations(forms: Iterable[Form]) -> None:
    for form in (form for form in forms if form.text.count("|") > MOST_ALTERNATIVES):
        for pattern in lists_in(form):
            if (count := pattern.count(OR)) > MOST_ALTERNATIVES:
                raise pattern.error(
                    f"this pattern has {count:,} `|`, and compare's limit is {MOST_ALTERNATIVES:,}, "
                    "since real CLIPS would take too long to read more"
                )


def _assertion(record: Record) -> str:
    """In an `assert`, CLIPS would take the symbol `=` for the start of a call."""
    slots = [
        (name, tuple(['(sym-cat "=")' if field == "=" else field for field in fields]))
        for name, fields in record.slots
    ]
    return f"(assert {Record(record.relation, tuple(slots))})"


def _plain_space(token: re.Match[str]) -> str:
    """To CLIPS, a no-break space pasted from a slide would be part of a symbol."""
    return " " if token["space"] else token[0]


def read_forms(sources: Iterable[File | Text]) -> list[Form]:
    documents = (
        read(each.text, each.name, skim=True) if isinstance(each, Text) else read_file(each, skim=True)
        for each in sources
    )
    return [form for document in documents for form in forms_of(document)]


def _facts_step(file: File) -> Step:
    text = facts_text(file)
    return Step("facts", text if text.isascii() else _ADAPTED.sub(_plain_space, text))
