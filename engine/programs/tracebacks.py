"""Reports an exception from a user's Python code with the user's lines, and none of ours."""

import os
import traceback

from defrule.errors import DefruleError, Position, RuleError
from defrule.failures import rule_error

OUR_PACKAGES = ("defrule", "experta", "frozendict", "schema", "importlib", "contextlib")
MAX_CALLERS = 8


def explained(error: Exception) -> DefruleError:
    """The same fault as a DefruleError: a rule's own report, or else the last of the program's lines."""
    if isinstance(error, SyntaxError) and error.filename and error.lineno:
        position = Position(_short(error.filename), error.lineno, error.offset or 0, error.text or "")
        return DefruleError(f"{type(error).__name__}: {error.msg}", position)
    report, lines = rule_error(error), _users_lines(error)
    if isinstance(error, DefruleError) and (error.position or not lines):
        return error
    cause = error.message if isinstance(error, DefruleError) else _cause(error)
    if report and not lines:
        return report
    *callers, last = lines or [None]
    trail = [f"  called from {line}: {line.text}" for line in reversed(dict.fromkeys(callers)) if line]
    message = f"rule {report.rule} failed: {cause}" if report else cause
    position = report.position if report and _is_outside_rule(lines, report) else last
    return ProgramError(message, position, report, trail[:MAX_CALLERS] if position is last else [])


class ProgramError(RuleError):
    """A user's Python code raised, in a rule or outside any."""

    def __init__(
        self,
        message: str,
        position: Position | None,
        report: RuleError | None = None,
        trail: list[str] | None = None,
    ) -> None:
        super().__init__(message, position, report.rule if report else "", report.facts if report else ())
        self.trail = trail or []

    def __str__(self) -> str:
        return "\n".join([super().__str__(), *self.trail])


def _is_outside_rule(lines: list[Position], report: RuleError) -> bool:
    """A test's failure is raised after the test has returned, so the rule knows the place better."""
    place = report.position
    return bool(place and Position(_short(place.file), place.line) not in lines)


def _cause(error: Exception) -> str:
    if isinstance(error, EOFError) and "reading a line" in str(error):
        return "the input ended while the program was waiting for an answer"
    summary = traceback.TracebackException(type(error), error, error.__traceback__, lookup_lines=False)
    summary.__notes__ = None  # type: ignore[assignment]
    return "".join(summary.format_exception_only()).strip()


def _users_lines(error: Exception) -> list[Position]:
    """Outermost first. Libraries' lines are left out with ours: the user cannot mend those."""
    import linecache
    import sysconfig

    libraries = tuple(sysconfig.get_path(name) for name in ("stdlib", "purelib", "platlib"))
    lines = []
    for frame, number in traceback.walk_tb(error.__traceback__):
        file, module = frame.f_code.co_filename, str(frame.f_globals.get("__name__"))
        ours = module.partition(".")[0] in OUR_PACKAGES and module != "__main__"
        if not ours and not file.startswith(("<", *libraries)):
            lines.append(Position(_short(file), number, 0, linecache.getline(file, number).strip()))
    return lines


def _short(file: str) -> str:
    return file.removeprefix(os.getcwd() + os.sep)
