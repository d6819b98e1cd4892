"""A program as a module needs it: its constructs and commands in order, with the files that it loads."""

from __future__ import annotations

from dataclasses import dataclass, field

from ...clips.constructs import Construct, Deffacts, Defglobal, Defrule, Key, Template
from ...clips.engine import ClipsEngine
from ...clips.namespace import Namespace, ResolutionError
from ...clips.parser.constructs import is_construct
from ...clips.parser.expressions import ExpressionParser
from ...clips.parser.scope import Scope
from ...clips.program import Program, Rehearsal
from ...clips.reader import Document, Form
from ...model.expressions import Call, Constant, Node
from ...model.rules import MAIN
from ...model.values import String
from ..listing import Printable, constructs_of
from .comments import Comments, FileComments

_SETTINGS = ("watch", "unwatch", "set-strategy", "set-fact-duplication", "set-sequence-operator-recognition")


@dataclass(eq=False)
class Definition:
    construct: Construct
    comments: Comments = field(default_factory=Comments)
    is_deferred: bool = False  # it takes effect among the commands


@dataclass(eq=False)
class Command:
    node: Node
    comments: Comments


@dataclass
class Outline:
    definitions: list[Definition] = field(default_factory=list)
    script: list[Command | Definition] = field(default_factory=list)
    header: list[str] = field(default_factory=list)  # comments, as are those of the footer
    footer: list[str] = field(default_factory=list)
    text: str = ""  # of all its files
    drives_itself: bool = False
    needs_initial_fact: bool = False


def outline_of(source: Printable) -> Outline:
    if isinstance(source, type) and issubclass(source, ClipsEngine) and source.__base__ is ClipsEngine:
        return _Reader(source.program).outline
    needs_initial_fact = isinstance(source, ClipsEngine) and source.program.needs_initial_fact
    return Outline(list(map(Definition, constructs_of(source))), needs_initial_fact=needs_initial_fact)


class _Reader(Rehearsal):
    """Nothing of the program runs."""

    def __init__(self, program: Program) -> None:
        super().__init__(Namespace(program.python_functions))
        self.outline = Outline(
            drives_itself=program.first_drive is not None, needs_initial_fact=program.needs_initial_fact
        )
        self._files: dict[Document, FileComments] = {}
        self._current: dict[Key, Definition] = {}
        self._has_begun = self._was_cleared = False
        self._carried: list[str] = []  # the comments of what has no place in the module
        for form in program.steps:
            self.take(form)
        self.outline.text = "\n".join(document.text for document in self._files)
        self.outline.footer = [
            *self._carried,
            *(line for each in self._files.values() for line in each.rest()),
        ]

    def take(self, form: Form) -> None:
        if form.document not in self._files:
            self._files[form.document] = FileComments(form.document)
            if len(self._files) == 1:
                self.outline.header = self._files[form.document].header(form)
        comments = self._files[form.document].of(form)
        known, documents = len(self.namespace.history), len(self.documents)
        module = self.namespace.current_module
        node = None if is_construct(form) else self._command(form)
        if node is None:
            super().take(form)
        made = self.namespace.history[known:]  # a command may imply templates
        for construct in made:
            self._define(construct, comments if construct.kind == form.head else Comments())
        if node:
            super().take(form)
        if len(self.documents) > documents or (form.head == "deftemplate" and not made):
            self._carried += comments.rest()  # it is a file whose steps have been taken, or a repeat
        elif node or not made:
            self._add(form, node or _at_run_time("build", form), comments, module)

    def _command(self, form: Form) -> Node:
        try:
            return ExpressionParser(Scope(self.namespace, top_level=True)).call(form)
        except ResolutionError:  # what it names is made while the program runs
            return _at_run_time("eval", form)

    def _add(self, form: Form, node: Node, comments: Comments, module: str) -> None:
        if form == ["clear"] and not self.outline.definitions and not self._has_begun:
            self._carried += comments.rest()
            return
        if not self._has_begun and form.head not in _SETTINGS:
            self._has_begun = True
            if module != MAIN and form != ["reset"]:
                self.outline.script.append(
                    Command(Call("set-current-module", (Constant(module),)), Comments())
                )
        if form == ["clear"]:
            self._was_cleared = True
        self.outline.script.append(Command(node, self._with_carried(comments)))

    def _with_carried(self, comments: Comments) -> Comments:
        if comments.form:
            comments.prepend(self._carried)
            self._carried = []
        return comments

    def _define(self, construct: Construct, comments: Comments) -> None:
        old = self._current.get(construct.key)
        if isinstance(old and old.construct, Defglobal):  # another's first value may have come from it
            users = self.namespace.users(construct)
            self._has_begun |= any(isinstance(each, Defglobal | Template) for each in users)
        if old and not self._has_begun:
            self.outline.definitions.remove(old)
            self._carried += old.comments.rest()
        has_effect = isinstance(construct, Defrule | Deffacts) or (
            isinstance(construct, Defglobal) and type(construct.value) is not Constant
        )
        is_deferred = self._has_begun and bool(has_effect or old or self._was_cleared)
        definition = Definition(construct, self._with_carried(comments), is_deferred)
        self._current[construct.key] = definition
        self.outline.definitions.append(definition)
        self.outline.script += [definition] * is_deferred


def _at_run_time(function: str, form: Form) -> Node:
    return Call(function, (Constant(String(form.text)),), position=form.position)
