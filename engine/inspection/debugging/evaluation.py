"""CLIPS code that a user gives to a debugger or a shell, and what came of it."""

from __future__ import annotations

import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

from ...clips.functions.state import warn
from ...clips.namespace import Namespace, namespace_of
from ...clips.parser.constructs import is_construct
from ...clips.parser.expressions import ExpressionParser
from ...clips.parser.scope import Scope, bind_targets
from ...clips.reader import Form, read
from ...files import read_bytes, reading_with
from ...model.errors import DefruleError, LoadError
from ...python.engine import runtime_of
from ..explaining.effects import effect_of_expression
from ..recording.steps import Reason, Stop
from .execution import Execution
from .fact_pattern import TYPED


class Evaluation:
    """Text is what was typed. A Form comes from a file, whose warnings have been given."""

    def __init__(self, code: str | Form, engine: object, write: Callable[[str], object]) -> None:
        namespace = namespace_of(engine)
        if namespace is None:
            raise DefruleError(
                "this is a Python program, which cannot evaluate CLIPS; `help` lists the commands"
            )
        self.only_looks = isinstance(code, str) and _only_looks(read(code, TYPED), namespace)
        self.value: object = None
        self.stop = Stop(Reason.ARRIVED)
        self.status = 0  # what it gave to `exit`
        self._code, self._write = code, write
        self._files: list[bytes | LoadError] = []  # what it read, in order, which may since have been edited

    def carry_out(self, execution: Execution) -> None:
        if threading.current_thread() is threading.main_thread():
            # A debugger's Ctrl-C waits for a firing to end, but this may be a loop that fires nothing.
            signal.signal(signal.SIGINT, signal.default_int_handler)
        engine: Any = execution.engine
        runtime, namespace = runtime_of(engine), engine.namespace
        output, called = runtime.output, namespace.called
        if self.only_looks:  # it leaves no trace, in the history or among the calls that bar a replay
            runtime.output, namespace.called = self._write, set(called)
        try:
            with reading_with(partial(self._read, iter(self._files[:]))):
                if isinstance(self._code, str):
                    with namespace.warning(lambda warning: warn(str(warning))):
                        self.value = engine.evaluate(self._code, TYPED)
                else:
                    self.value = engine.execute(self._code)
        except SystemExit as leaving:
            self.status = leaving.code if isinstance(leaving.code, int) else 0
            raise
        finally:
            runtime.output, namespace.called = output, called

    def _read(self, earlier: Iterator[bytes | LoadError], path: str | Path) -> bytes:
        if (content := next(earlier, None)) is None:
            try:
                content = read_bytes(path)
            except LoadError as error:
                content = error
            self._files.append(content)
        if isinstance(content, LoadError):
            raise content
        return content


def _only_looks(document: Form, namespace: Namespace) -> bool:
    """Code that cannot be parsed counts, since nothing of it will run."""
    if any(map(is_construct, document)) or any(bind_targets(document)) or len(document) != 1:
        return False
    with suppress(LoadError):
        node = ExpressionParser(Scope(namespace.copy(), top_level=True)).expression(document, 0)
        return effect_of_expression(node, namespace) is None
    return True
