"""Takes a program as far as its first run, and notes what it does wrong on the way."""

from __future__ import annotations

import ast
import inspect
import linecache
import traceback
from collections.abc import Collection, Iterator
from typing import Any

from ...clips.constructs import Deffacts
from ...clips.engine import ClipsEngine
from ...kernel.elements import Element
from ...kernel.events import Listener
from ...model.errors import Position
from ...programs import Program, script
from ...programs.choice import chosen_engine, has_rules
from ...programs.host import Host, Stop, Unanswered, refuse_question
from ...programs.imports import OURS, experta_with
from ...programs.program import supervised
from ...programs.session import Session
from ...python.code import PythonCode, position_of
from ...python.engine import KnowledgeEngine, runtime_of
from ...python.members import members
from ...python.stock import experta
from ..forms import lists_in
from .finding import Finding
from .python_files import PythonFile, name_in, names_in, python_files

_DEFINITIONS = (ast.Import, ast.ImportFrom, ast.ClassDef, ast.FunctionDef, ast.Assign, ast.AnnAssign, ast.Try)
_USES = {"run", "agenda", "facts", "matches", "query"}


class Launch(Host):
    """Collects a program's engines, and stops it before any rule fires."""

    def __init__(self, program: Program) -> None:
        self.program = program
        self.output, self.input = len, refuse_question
        self.engines: list[KnowledgeEngine] = []
        self._usages: list[_Usage] = []
        self._has_ended = False  # without coming to a run or a question

    def start(self) -> None:
        for file in self.program.files:
            linecache.cache.pop(file, None)  # an earlier version may have been read
        outcome = self.program.launch(self)
        self._has_ended = not outcome.stopped
        if outcome.stopped and not self.engines and self.program.is_python:
            self._define_without_answers()

    def created(self, engine: KnowledgeEngine) -> None:
        self.engines.append(engine)
        self._usages.append(_Usage(engine, self.program))

    def run(self, engine: KnowledgeEngine, steps: float) -> int:
        next(usage for usage in self._usages if usage.engine is engine).has_run = True
        raise Stop

    def _define_without_answers(self) -> None:
        """For a script that asks before it has an engine class. A made-up answer could do harm."""
        path, session = self.program.files[0], Session(self, None)
        with (
            supervised(session),
            session.hosting_python(),
            experta_with(OURS),
            script.as_main(path, self.program.arguments) as module,
        ):
            for statement in PythonFile(path).tree.body:
                if isinstance(statement, _DEFINITIONS) and not self.engines:
                    _define(statement, path, vars(module))
            if not self.engines and any(map(has_rules, vars(module).values())):
                chosen_engine(module, self.program.engine_name)

    def findings(self) -> Iterator[Finding]:
        for usage in self._usages:
            yield from _late_rules(usage.engine)
            yield from usage.findings(self._has_ended)


def _define(statement: ast.stmt, path: str, names: dict[str, Any]) -> None:
    try:
        exec(compile(ast.Module([statement], []), path, "exec", dont_inherit=True), names)
    except (Unanswered, Exception):
        if isinstance(statement, ast.ClassDef):
            raise
        names.update({name: experta.W() for name in names_in(statement, ast.Store)})  # any value


def _late_rules(engine: KnowledgeEngine) -> Iterator[Finding]:
    actions = (rule.action for rule in runtime_of(engine).rules.values())
    known = {action.function for action in actions if isinstance(action, PythonCode)}
    for name, rule in vars(engine).items():
        if isinstance(rule, experta.Rule) and rule._wrapped and rule._wrapped not in known:
            message = "the engine already had its rules: set it before super().__init__(), or use add_rule"
            yield Finding(f"rule {name} can never fire, as {message}", position_of(rule._wrapped))


class _Usage(Listener):
    """How one engine was driven."""

    def __init__(self, engine: KnowledgeEngine, program: Program) -> None:
        self.engine = engine
        self.has_run = False
        self._program = program
        self._was_reset = False
        self._early_fact: Finding | None = None
        runtime_of(engine).listen(self)

    def asserted(self, element: Element, changed: Collection[int] | None = None) -> None:
        if not self._was_reset and not self._early_fact:
            remedy = "put it in a deffacts" if self._program.is_clips else "declare it afterwards"
            message = f"{element} comes before the reset, which removes it: {remedy}"
            self._early_fact = Finding(message, self._place_of_assertion())

    def emptied(self) -> None:
        self._was_reset = True

    def findings(self, has_ended: bool) -> Iterator[Finding]:
        if self._was_reset and self._early_fact:
            yield self._early_fact
        if self.has_run and not self._was_reset and self._has_deffacts():
            yield Finding(
                f"{self._program.files[-1]} runs before any reset, so its deffacts are not asserted", None
            )
        if has_ended and self._was_reset and runtime_of(self.engine).rules and not self._is_used():
            yield Finding(f"{self._program.files[-1]} resets its engine but never runs it", None)

    def _place_of_assertion(self) -> Position | None:
        if isinstance(self.engine, ClipsEngine) and self._program.is_clips:
            forms = (each for form in self.engine.program.batch for each in lists_in(form))
            return next((each.position for each in forms if each.head == "assert"), None)
        for frame, line in traceback.walk_stack(inspect.currentframe()):
            if (file := frame.f_code.co_filename) in self._program.files:
                return Position(file, line, 0, linecache.getline(file, line))
        return None

    def _has_deffacts(self) -> bool:
        if isinstance(self.engine, ClipsEngine):
            return any(
                each.kind in (Deffacts.kind, "definstances")
                for each in self.engine.namespace.constructs.values()
            )
        return members(self.engine, experta.DefFacts).keys() != {"_declare_initial_fact"}

    def _is_used(self) -> bool:
        """A program may well reset only to look at its facts or its agenda."""
        if isinstance(self.engine, ClipsEngine) and self._program.is_clips:
            return not _USES.isdisjoint(self.engine.program.called)
        files = python_files(runtime_of(self.engine), self._program.files)
        return any(name_in(node) in _USES for file in files for node in file.nodes)
