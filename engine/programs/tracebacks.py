"""Reports an exception from a user's Python code with the user's lines, and none of ours."""

import linecache
import os
import sysconfig
import traceback
from collections.abc import Sequence
from dataclasses import replace

from ..kernel.failures import rule_error
from ..model.errors import DefruleError, Position, RuleError
from ..python.engine import KnowledgeEngine

MAX_CALLERS = 8


class ProgramError(RuleError):
    """A user's Python code raised, in a rule or outside any."""

    callers: Sequence[Position] = ()  # innermost first

    def __str__(self) -> str:
        trail = [f"  called from {caller}: {caller.text[:120]}" for caller in self.callers[:MAX_CALLERS]]
        return "\n".join([super().__str__(), *trail])


def explained(error: Exception) -> DefruleError:
    """The same fault as a DefruleError that points at the last of the user's lines."""
    if isinstance(error, SyntaxError) and error.filename and error.lineno and not rule_error(error):
        position = Position(_short(error.filename), error.lineno, max(error.offset or 0, 0), error.text or "")
        return DefruleError(f"{type(error).__name__}: {error.msg}", position)
    rule, lines = rule_error(error), _users_lines(error)
    if isinstance(error, DefruleError) and (error.position or not lines):
        return error
    cause = error.message if isinstance(error, DefruleError) else _cause(error)
    if rule and rule.position:
        place = replace(rule.position, file=_short(rule.position.file))
        if place not in lines and not _is_library(rule.position.file):
            lines.append(place)  # the rule's own call failed, before any line of it ran
    last = lines.pop() if lines else None
    if rule:
        report = ProgramError(f"rule {rule.rule} failed: {cause}", last, rule.rule, rule.facts)
    else:
        report = ProgramError(cause, last)
    report.callers = [caller for caller in dict.fromkeys(reversed(lines)) if caller != last]
    return report


def _cause(error: Exception) -> str:
    if isinstance(error, EOFError) and "reading a line" in str(error):
        return "the input ended while the program was waiting for an answer"
    if isinstance(error, AttributeError) and _is_half_made(error.obj):
        return f"{type(error.obj).__name__}.__init__ must first call super().__init__()"
    summary = traceback.TracebackException(type(error), error, error.__traceback__, lookup_lines=False)
    summary.__notes__ = None
    return "".join(summary.format_exception_only()).strip()


def _is_half_made(engine: object) -> bool:
    return isinstance(engine, KnowledgeEngine) and not hasattr(engine, "_runtime")


def _users_lines(error: Exception) -> list[Position]:
    """Outermost first. Libraries' lines are left out with ours: the user cannot mend those."""
    lines = []
    for frame, number in traceback.walk_tb(error.__traceback__):
        file, module = frame.f_code.co_filename, str(frame.f_globals.get("__name__"))
        if module.partition(".")[0] != "defrule" and not _is_library(file):
            lines.append(Position(_short(file), number, 0, linecache.getline(file, number).strip()))
    return lines


def _is_library(file: str) -> bool:
    return file.startswith(("<", sysconfig.get_path("stdlib"))) or f"-packages{os.sep}" in file


def _short(file: str) -> str:
    return file.removeprefix(os.getcwd() + os.sep)
