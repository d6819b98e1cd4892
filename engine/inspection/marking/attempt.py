"""One program on one case. It takes over the process that it is called in."""

from __future__ import annotations

import io
import os
import re
import shutil
import sys
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from ...clips import loader  # noqa: F401 (loaded once here, and not by each process)
from ...clips.constructs import Template as Deftemplate
from ...clips.engine import ClipsEngine
from ...clips.fact_files import assert_facts
from ...clips.functions.watching import mute
from ...files import assuming_encoding, read_text
from ...model.errors import DefruleError, LoadError
from ...model.values import Text
from ...printing.conditions import name_of
from ...programs import Host, Program
from ...python.engine import KnowledgeEngine, runtime_of
from ...python.stock import experta
from ..compare.records import Address, Record, Template, record_of
from ..compare.shapes import BARE
from .inputs import Case

MOST_PRINTED = 2**24  # bytes
_BARE_FACT = re.compile(r"""\bFact\(\s*["']?([\w-]*)""")


@dataclass
class Results:
    """What a run left behind, unless it has an `error`."""

    facts: list[Record] = field(default_factory=list)
    text: str = ""
    templates: dict[str, Template] = field(default_factory=dict)
    relations: set[str] = field(default_factory=set)  # all that the program has a name for
    is_clips: bool = False
    status: int = 0
    notes: list[str] = field(default_factory=list)
    error: str = ""
    timed_out: bool = False


@dataclass(frozen=True)
class Attempt:
    files: tuple[str, ...]
    case: Case
    encoding: str | None  # of the files that are not in UTF-8

    def results(self, folder: Path) -> Results:
        """`folder` is empty, and becomes the current one."""
        home = os.getcwd() + os.sep
        try:
            with assuming_encoding(self.encoding):
                return self._run(folder)
        except DefruleError as error:
            place = f"{error.position}: " if error.position else ""
            return Results(error=(place + error.message).replace(home, ""))
        except MemoryError:
            return Results(error="out of memory")

    def _run(self, folder: Path) -> Results:
        if os.path.isdir(self.files[0]):
            raise LoadError("the folder holds no .clp or .py file")
        program = Program(tuple(map(os.path.abspath, self.files)), encoding=self.encoding)
        source = "\n".join(self._copy_named_files(file, folder) for file in program.files)
        examiner = _Examiner(self.case)
        os.chdir(folder)
        sys.dont_write_bytecode = True  # beside the submission
        outcome = program.launch(examiner)
        if outcome.engine is None:
            raise DefruleError("\n".join(["it ended before it made an engine", *outcome.notes]))
        if not examiner.had_rules and not runtime_of(outcome.engine).rules:
            raise DefruleError("it has no rules")
        engine, memory = outcome.engine, runtime_of(outcome.engine).memory
        templates = _templates(engine)
        bare = _BARE_FACT.findall(source) if program.is_python else []
        return Results(
            [_portable(record_of(element, memory)) for element in memory.everything().values()],
            examiner.printed(),
            templates,
            {*templates, *filter(None, bare), *[BARE] * bool(bare)},
            isinstance(engine, ClipsEngine),
            outcome.status,
            [note.replace(os.path.dirname(program.files[-1]) + os.sep, "") for note in outcome.notes],
        )

    def _copy_named_files(self, file: str, folder: Path) -> str:
        """Those that lie among the cases or beside the program, such as its data. Gives its text."""
        text = read_text(file)
        for place in filter(None, (self.case.folder, Path(file).parent)):
            for named in place.iterdir():
                if named.name in text and named.is_file() and not (folder / named.name).exists():
                    shutil.copyfile(named, folder / named.name)
                    if named.suffix.lower() == ".clp":
                        self._copy_named_files(str(named), folder)
        return text


class _Screen(io.BytesIO):
    """A program may go on printing until its time is up, or close its output."""

    def write(self, data: Any) -> int:
        return super().write(data) if self.tell() <= MOST_PRINTED else len(data)

    def close(self) -> None:
        pass


class _Examiner(Host):
    """Gives the case's facts to the first run, even if the program starts that itself."""

    def __init__(self, case: Case) -> None:
        self._facts = case.facts and case.facts.absolute()
        self._answers = io.StringIO(case.typed)
        self._screen = _Screen()
        sys.stdout = self._stdout = io.TextIOWrapper(self._screen, "utf-8", "replace", "\n")
        self.input = self._answer
        self.had_rules = False  # it may end with (clear)

    def created(self, engine: KnowledgeEngine) -> None:
        if isinstance(engine, ClipsEngine):
            mute(engine)  # its lines would name the rules

    def run(self, engine: KnowledgeEngine, steps: float) -> int:
        self.had_rules |= bool(runtime_of(engine).rules)
        facts, self._facts = self._facts, None
        if facts:
            assert_facts(engine, facts)
        return super().run(engine, steps)

    def _answer(self) -> str | None:
        print()  # as Enter would, so that a question does not share its line with what follows
        line = self._answers.readline()
        return line.removesuffix("\n") if line else None

    def printed(self) -> str:
        sys.stdout.flush()
        if self._screen.tell() > MOST_PRINTED:
            raise DefruleError(f"it prints more than the limit of {MOST_PRINTED >> 20} MiB")
        return self._screen.getvalue().decode(errors="replace")


def _templates(engine: KnowledgeEngine) -> dict[str, Template]:
    """A Fact class takes any slots. This process has none but the program's and Experta's."""
    templates: dict[str, Template] = {name_of(each): {} for each in _subclasses(experta.Fact)}
    del templates[BARE]
    for each in engine.namespace.all(Deftemplate) if isinstance(engine, ClipsEngine) else ():
        slots = {slot.name: slot.constant_default for slot in each.slots or ()}
        templates[each.name] = None if each.slots is None else slots
    return templates


def _subclasses(base: Any) -> Iterator[type]:
    for each in base.__subclasses__():
        yield each
        yield from _subclasses(each)


def _portable(record: Record) -> Record:
    """Another process cannot read the program's own objects, so they go as their text."""
    slots = [(slot, tuple(map(_portable_field, fields))) for slot, fields in record.slots]
    return type(record)(record.relation, tuple(slots))


def _portable_field(value: object) -> object:
    if isinstance(value, int | float | Text) or type(value) is str:
        return value
    if isinstance(value, Address):
        return replace(value, target=value.target and _portable(value.target))
    if isinstance(value, frozenset):
        return str(sorted(map(str, value)))
    if isinstance(value, experta.utils.frozendict):
        return str(sorted(map(str, value.items())))
    has_text = type(value).__repr__ is not object.__repr__ or type(value).__str__ is not object.__str__
    return str(value) if has_text else f"{type(value).__name__}{getattr(value, '__dict__', '')}"
