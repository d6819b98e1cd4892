"""A CLIPS program that has been read and checked, and is ready for any number of engines."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from ..files import read_text
from ..model.errors import LoadError
from ..model.expressions import Call, Node, walk
from ..model.rules import MAIN
from ..model.values import FALSE
from ..network.expansion import alternatives
from .constructs import ConstantFact, Construct, Deffunction, Defrule, Key
from .functions import Builtin
from .namespace import INITIAL_FACT, Namespace, ResolutionError
from .parser.constructs import is_construct, parse_construct
from .parser.expressions import ExpressionParser
from .parser.scope import Scope
from .reader import Form, Name, read

_LOADS, _BATCHES = ("load", "load*"), ("batch", "batch*")
OPEN_ENDED = frozenset({"eval", "build", *_LOADS, *_BATCHES})  # they take code that the program does not show
_WATCHES_ACTIVATIONS = r"\(\s*watch\s+(all|activations)\b"


@dataclass
class Program:
    python_functions: Mapping[str, Builtin] = field(default_factory=dict)
    constructs: list[Construct] = field(default_factory=list)  # those that come before the first command
    module: str = MAIN  # the current one after them
    batch: list[Form] = field(default_factory=list)  # the first command, and everything after it
    first_drive: int | None = None  # the first step of the batch that resets or runs
    documents: list[Form] = field(default_factory=list)
    called: set[str] = field(default_factory=set)
    unsteady: set[Key] = field(default_factory=set)
    needs_initial_fact: bool = False

    @property
    def watches_activations(self) -> bool:
        return "watch" in self.called and any(
            re.search(_WATCHES_ACTIVATIONS, each.text) for each in self.documents
        )


def read_file(path: str | os.PathLike[str], skim: bool = False) -> Form:
    return read(read_text(os.fspath(path)), os.fspath(path), skim)


def steps(document: Form) -> Iterator[Form]:
    """A variable by itself only shows its value at the prompt, so it is passed over."""
    for index, item in enumerate(document):
        if type(item) is Form:
            yield item
        elif type(item) is not Name:
            raise document.expected("a construct or a command, in brackets", index, _stray(document, index))


def _stray(document: Form, index: int) -> str:
    """What a word outside all brackets was meant to be."""
    if str(document[index]).startswith(("//", "/*", "#", "%")):
        return "; a comment begins with a semicolon"
    if index and document[index - 1] == ["run"]:
        return "; answers are read from standard input, not from the batch file"
    return ""


def parse_command(form: Form, namespace: Namespace) -> Node | list[ConstantFact]:
    """An `assert` of constants needs no compiling, and a batch may hold thousands."""
    parser = ExpressionParser(Scope(namespace, top_level=True))
    if form.head == "assert" and len(form) > 1 and all(type(item) is Form for item in form[1:]):
        facts = [fact for fact in map(parser.constant_fact, form[1:]) if type(fact) is ConstantFact]
        if len(facts) == len(form) - 1:
            return facts
    return parser.call(form)


def check(documents: Sequence[Form], python_functions: Mapping[str, Builtin]) -> Program:
    rehearsal = Rehearsal(Namespace(python_functions, documents))
    program = Program(python_functions, documents=rehearsal.documents)
    rehearsal.documents += documents
    for form in (form for document in documents for form in steps(document)):
        if not program.batch and form == ["clear"] and not program.constructs:
            continue
        rehearsal.take(form)
        if program.batch or not is_construct(form):
            if rehearsal.drives and program.first_drive is None:
                program.first_drive = len(program.batch)
            program.batch.append(form)
        else:
            program.constructs += rehearsal.namespace.history[len(program.constructs) + 1 :]
            program.module = rehearsal.namespace.current_module
    program.called, program.unsteady = rehearsal.namespace.called, rehearsal.namespace.unsteady
    using = {each.kind for each in rehearsal.namespace.history if INITIAL_FACT.key in each.uses}
    program.needs_initial_fact = "defrule" in using and "deffacts" not in using
    return program


class Rehearsal:
    """Goes through a program without running it, so that its errors are found before it starts.

    It follows the commands that change what names mean. Where it cannot, an unknown name is left for the run.
    """

    def __init__(self, namespace: Namespace) -> None:
        self.namespace = namespace
        self.documents: list[Form] = []
        self.drives = False  # some command resets or runs the engine
        self._certain = True
        self._under_way = False  # past the first command, so an engine would find a fault too late
        self._open: list[str] = []

    def take(self, form: Form) -> None:
        self._under_way |= not is_construct(form)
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
            self.namespace.add(construct)
            if isinstance(construct, Defrule) and self._under_way:
                alternatives(construct.rule)  # it refuses a rule that is past the network's limits
        return None

    def _follow(self, form: Form) -> bool:
        namespace = self.namespace
        match form:
            case ["clear"]:
                namespace.clear()
            case ["set-current-module", str(module)] if module in namespace.modules:
                namespace.current_module = module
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
        for form in steps(document):
            if command.head in _BATCHES or is_construct(form):
                self.take(form)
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

    def _calls(self, node: Node) -> Iterable[str]:
        """The built-in functions that it may call, itself or through deffunctions."""
        pending, seen = [node], set()
        while pending:
            for call in walk(pending.pop()):
                if type(call) is Call and call.module is None:
                    yield call.name
                elif type(call) is Call and (call.module, call.name) not in seen:
                    seen.add((call.module, call.name))
                    function = self.namespace.find(Deffunction, call.name, call.module)
                    pending += [function.body] if function else []
