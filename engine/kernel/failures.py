"""Reports a rule that raised: its name, the line at fault and the facts that it matched."""

import linecache
import sys
import traceback
from collections.abc import Iterable

from ..model.errors import DefruleError, EvaluationError, Position, RuleError
from ..model.rules import RuleDef
from .elements import Element

MAX_CALL_DEPTH = 10_000
TOO_DEEP = f"functions call each other more than {MAX_CALL_DEPTH:,} deep"


def located(error: DefruleError, position: Position | None) -> DefruleError:
    """Give an error a position if it has none. That says where; thousands of frames would say no more."""
    if position is None:
        return error
    if error.position is None:
        error.position, error.args = position, (error.message, position)
    return error.with_traceback(None)


def locate_exception(position: Position | None) -> None:
    """Give a position to the exception that is on its way, if it is ours or recursion has gone too deep."""
    error = sys.exception()
    if position is not None and isinstance(error, DefruleError):
        raise located(error, position)
    if position is not None and isinstance(error, RecursionError):
        raise EvaluationError(TOO_DEEP, position) from None


def blamed(
    error: Exception, rule: RuleDef, position: Position | None, facts: Iterable[Element | None]
) -> Exception:
    """What to raise. A Python exception stays itself, as programs written for Experta expect, with a note."""
    if rule_error(error):
        return error
    if isinstance(error, DefruleError):
        cause = error.message
        position = error.position or _deepest_line(error, position or rule.position)
    else:
        cause = traceback.format_exception_only(error)[0].strip()
        position = _deepest_line(error, position or rule.position)
    matched = [_shown(fact) for fact in facts if fact]
    report = RuleError(f"rule {rule.name} failed: {cause}", position or rule.position, rule.name, matched)
    if isinstance(error, DefruleError):
        report.__cause__ = error
        return report
    error.add_note(str(report))
    vars(error)["rule_error"] = report
    return error


def _shown(fact: Element) -> str:
    try:
        return repr(fact)
    except Exception:  # from a value's own `__repr__`, which must not hide the rule's error
        return f"f-{fact.index}"


def rule_error(error: BaseException) -> RuleError | None:
    """The report on `error`, if it came out of a rule."""
    return error if isinstance(error, RuleError) else vars(error).get("rule_error")


def _deepest_line(error: Exception, near: Position | None) -> Position | None:
    """The last line that the exception passed in the rule's own file."""
    if near is None:
        return None
    frames = traceback.walk_tb(error.__traceback__)
    lines = [line for frame, line in frames if frame.f_code.co_filename == near.file]
    return Position(near.file, lines[-1], 0, linecache.getline(near.file, lines[-1])) if lines else near
