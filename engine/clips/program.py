"""A CLIPS program that has been read and checked, and is ready for any number of engines."""

from __future__ import annotations

import os
import re
from collections import deque
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

from ..files import read_text
from ..model.errors import LoadError, Position
from ..model.expressions import Call, Node, Syntax, walk
from ..model.rules import MAIN
from ..model.values import FALSE
from ..network.expansion import alternatives
from .brackets import read_program
from .constructs import ConstantFact, Construct, Deffacts, Deffunction, Defgeneric, Defrule, Key
from .functions import Builtin
from .namespace import INITIAL_FACT, Namespace, ResolutionError, names_defined
from .parser.constructs import is_construct, parse_construct
from .parser.expressions import ExpressionParser
from .parser.scope import Scope
from .reader import Flaw, Form, Name

_LOADS, _BATCHES = ("load", "load*"), ("batch", "batch*")
OPEN_ENDED = frozenset({"eval", "build", *_LOADS, *_BATCHES})  # they take code that the program does not show
_DISPATCHED = ("defmessage-handler", "defmethod")
MOST_SHOWN = 100  # errors


class Omission(NamedTuple):
    """A part of a program that cannot be loaded."""

    what: str
    error: LoadError
    follows: bool  # from an earlier one, whose construct it needs

    @property
    def position(self) -> Position | None:
        return self.error.position

    def __str__(self) -> str:
        return str(LoadError(f"left out {self.what}: {self.error.message}", self.position))


@dataclass
class Program:
    python_functions: Mapping[str, Builtin] = field(default_factory=dict)
    constructs: list[Construct] = field(default_factory=list)  # those that come before the first command
    module: str = MAIN  # the current one after them
    batch: list[Form] = field(default_factory=list)  # the first command, and everything after it
    first_drive: int | None = None  # the first step of the batch that resets or runs
    documents: list[Form] = field(default_factory=list)
    steps: list[Form] = field(default_factory=list)  # every construct and command that is sound
    called: set[str] = field(default_factory=set)
    redefined: set[Key] = field(default_factory=set)
    needs_initial_fact: bool = False
    warnings: list[LoadError] = field(default_factory=list)
    omissions: list[Omission] = field(default_factory=list)

    @cached_property
    def reported(self) -> set[Position | None]:
        return {each.position for each in self.warnings} | {each.position for each in self.omissions}


class LoadErrors(LoadError):
    """All that is wrong with a program. Its own message and position are those of the first error."""

    def __init__(self, errors: Sequence[LoadError]) -> None:
        super().__init__(errors[0].message, errors[0].position)
        self.errors = list(errors)
        self.args = (self.errors,)

    def __str__(self) -> str:
        count = len(self.errors)
        total = f"{count:,} errors" + f", of which these are the first {MOST_SHOWN}" * (count > MOST_SHOWN)
        return "\n".join([*map(str, self.errors[:MOST_SHOWN]), *[total] * (count > 1)])


def read_file(path: str | os.PathLike[str], skim: bool = False) -> Form:
    """A file of instances, such as Protégé exports, stands for a definstances."""
    text, file = read_text(os.fspath(path)), os.fspath(path)
    if file.lower().endswith((".pins", ".ins")) and not re.search(r"(?m)^\s*\(def", text):
        text = f"(definstances {re.sub(r'[^A-Za-z0-9]+', '-', os.path.basename(file))} {text}\n)"
    return read_program(text, file, skim)


def steps(document: Form) -> Iterator[Form]:
    """Its constructs and commands, for a caller that wants all or none."""
    for index in range(len(document)):
        if (form := _step(document, index)) is not None:
            yield form


def _step(document: Form, index: int) -> Form | None:
    """None for what can be passed over: a spare bracket, or a variable, which only shows its value."""
    item = document[index]
    if type(item) is Form:
        return item
    if type(item) is Flaw and item.bracket != ")":
        raise item.error
    if type(item) in (Flaw, Name):
        return None
    raise document.expected("a construct or a command, in brackets", index, _stray(document, index))


def _stray(document: Form, index: int) -> str:
    """What a word outside all brackets was meant to be."""
    if str(document[index]).startswith(("//", "/*", "#", "%")):
        return "; a comment begins with a semicolon"
    if index and document[index - 1] == ["run"]:
        return "; answers are read from standard input, not from the batch file"
    return ""


def parse_command(form: Form, namespace: Namespace) -> Node | list[ConstantFact]:
    """An `assert` of constants needs no parsing as a call, and a batch may hold thousands."""
    parser = ExpressionParser(Scope(namespace, top_level=True))
    parser.scope.statement = form
    if form.head == "assert" and len(form) > 1 and all(type(item) is Form for item in form[1:]):
        facts = [fact for fact in map(parser.constant_fact, form[1:]) if type(fact) is ConstantFact]
        if len(facts) == len(form) - 1:
            return facts
    return parser.call(form)


def check(documents: Sequence[Form], python_functions: Mapping[str, Builtin]) -> Program:
    """The sound part of a program, with what is wrong with the rest."""
    rehearsal = Rehearsal(Namespace(python_functions, documents))
    program = Program(python_functions, documents=rehearsal.documents)
    rehearsal.documents += documents
    for form in (form for document in documents for form in rehearsal.sound_steps(document)):
        program.steps.append(form)
        if not program.batch and form == ["clear"] and not program.constructs:
            del rehearsal.namespace.history[1:]
        elif program.batch or not is_construct(form):
            if rehearsal.drives and program.first_drive is None:
                program.first_drive = len(program.batch)
            program.batch.append(form)
        else:
            program.constructs += rehearsal.namespace.history[len(program.constructs) + 1 :]
            program.module = rehearsal.namespace.current_module
    program.called, program.redefined = rehearsal.namespace.called, rehearsal.namespace.redefined
    program.warnings, program.omissions = rehearsal.warnings, rehearsal.omissions
    program.needs_initial_fact = needs_initial_fact(rehearsal.namespace.history)
    return program


def needs_initial_fact(constructs: Iterable[Construct]) -> bool:
    key = INITIAL_FACT.key
    using = {each.kind for each in constructs if key in each.uses}
    return "defrule" in using and "deffacts" not in using


class Rehearsal:
    """Goes through a program without running it, so that its errors are found before it starts.

    It follows the commands that change what names mean. Where it cannot, an unknown name is left for the run.
    """

    def __init__(self, namespace: Namespace) -> None:
        self.namespace = namespace
        self.documents: list[Form] = []
        self.drives = False  # some command resets or runs the engine
        self.warnings: list[LoadError] = []
        self.omissions: list[Omission] = []
        namespace.warn = self.warnings.append
        self._given = set(namespace.constructs.values())  # loading a file again is meant to replace these
        self._certain = True
        self._open: list[str] = []
        self._omitted: dict[str, str] = {}  # the kinds of construct, by name

    def sound_steps(self, document: Form, commands: bool = True) -> Iterator[Form]:
        """Take each step in turn, and yield those that have no error."""
        for index, item in enumerate(document):
            if type(item) is Flaw and item.bracket == ")":
                self.warnings.append(item.error)
            if (
                index
                and type(item) not in (Form, Flaw)
                and type(document[index - 1]) not in (Form, Flaw, Name)
            ):
                continue  # a run of loose words is one error
            try:
                form = _step(document, index)
                if form is None or not (commands or is_construct(form)):
                    continue
                self.take(form)
            except LoadError as error:
                self._omit(item.form if type(item) is Flaw else item, error)
            else:
                yield form

    def _omit(self, item: object, error: LoadError) -> None:
        missing = error.missing if isinstance(error, ResolutionError) else ()
        needed = next((name for name in missing if name in self._omitted), None)
        if needed:
            error = LoadError(
                f"it needs the {self._omitted[needed]} {needed}, which has an error", error.position
            )
        what = "this command" if type(item) is Form else "this text"
        if type(item) is Form and is_construct(item):
            names = names_defined(item)
            what = " ".join(["the", item[0], *names[:1]])
            if item[0] not in ("defrule", "deffacts", "definstances", *_DISPATCHED):
                self._omitted.update(dict.fromkeys(names, item[0]))
        self.omissions.append(Omission(what, error, bool(needed)))
        self.namespace.explains = len(self.omissions) < MOST_SHOWN

    def take(self, form: Form) -> None:
        try:
            if not self._follow(form) and isinstance(node := self.parse(form), Node):
                self._allow_for(set(self._calls(node)))
        except ResolutionError:
            if self._certain:
                raise
            self.namespace.called.add("build")  # what was not parsed may do anything

    def parse(self, form: Form) -> object:
        if not is_construct(form):
            return parse_command(form, self.namespace)
        for construct in parse_construct(form, self.namespace):
            if isinstance(construct, Defrule):
                alternatives(construct.rule)  # it refuses a rule that is past the network's limits
            old = self.namespace.constructs.get(construct.key)
            is_repeated = old and old not in self._given and old.position != construct.position
            if is_repeated and self._certain and isinstance(old, Defrule | Deffacts):
                message = f"this {old.kind} replaces the one of the same name, {old.name}, at {old.position}"
                self.warnings.append(form.error(message, 1))
            self.namespace.add(construct)
        return None

    def _follow(self, form: Form) -> bool:
        namespace = self.namespace
        match form:
            case ["clear"]:
                namespace.clear()
            case ["set-current-module", str(module)] if module in namespace.modules:
                namespace.current_module = module
            case ["set-class-defaults-mode", "convenience" | "conservation" as mode]:
                namespace.class_defaults = mode
            case ["set-sequence-operator-recognition", str(setting)]:
                namespace.sequence_operators = setting != FALSE
            case [command, str(path)] if command in _LOADS + _BATCHES and self._file_is_final():
                self._include(form, str(path))
            case _:
                return False
        return True

    def _file_is_final(self) -> bool:
        return not self.namespace.called & {"open", "save", "rename", "chdir"}

    def _include(self, command: Form, path: str) -> None:
        if path in self._open:
            raise command.error(f"{path} includes itself", 1)
        try:
            document = read_file(path, skim=True)
        except LoadError as error:
            if error.position:
                raise
            folder = os.path.dirname(command.document.file)
            is_beside = not os.path.exists(path) and os.path.isfile(os.path.join(folder, path))
            hint = f"; it is in {folder}, but as in CLIPS, paths start from the current folder"
            raise command.error(error.message + hint * is_beside, 1) from None
        self.documents.append(document)
        self._open.append(path)
        deque(self.sound_steps(document, commands=command.head in _BATCHES), 0)
        self._open.pop()

    def _allow_for(self, calls: set[str]) -> None:
        if calls & {"reset", "run"}:
            self.drives = True
            self.namespace.current_module = MAIN
            calls |= self.namespace.called  # rules and deffacts may call any of them
        changes_module = calls & {"focus", "pop-focus", "set-current-module"}
        if (
            changes_module
            or calls & {*OPEN_ENDED, "clear"}
            or any(name.startswith("undef") for name in calls)
        ):
            self._certain = False

    def _is_dispatch(self, node: Node) -> bool:
        if type(node) is not Call:
            return type(node) is Syntax
        return node.name == "send" or (Defgeneric.kind, node.module, node.name) in self.namespace.constructs

    def _calls(self, node: Node) -> Iterable[str]:
        """The built-in functions that it may call, itself or through deffunctions, handlers and methods."""
        pending, seen = [node], set[object]()
        while pending:
            for call in walk(pending.pop()):
                if self._is_dispatch(call) and _DISPATCHED not in seen:
                    seen.add(_DISPATCHED)
                    constructs: Iterable[Any] = self.namespace.constructs.values()
                    pending += [each.body for each in constructs if each.kind in _DISPATCHED]
                if type(call) is Call and call.module is None:
                    yield call.name
                elif type(call) is Call and (call.module, call.name) not in seen:
                    seen.add((call.module, call.name))
                    function = self.namespace.find(Deffunction, call.name, call.module)
                    pending += [function.body] if function else []
