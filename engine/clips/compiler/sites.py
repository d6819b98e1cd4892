"""Traces an error in generated code back to the call that failed.

Each call is written on a line of its own, so the traceback tells which it was, and code that does not fail
pays nothing.
"""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from types import FrameType
from typing import NoReturn

from ...model.errors import DefruleError, EvaluationError, Position
from ...model.expressions import Call, Node
from ..depth import too_deep
from ..functions import BUILTINS


@dataclass(frozen=True, slots=True)
class Site:
    node: Node
    operands: Sequence[tuple[int, str]] = ()  # for inlined arithmetic: argument indexes, and Python for them

    def explain(self, error: Exception, frame: FrameType) -> EvaluationError | None:
        """What Python's own complaint about this call means in CLIPS."""
        if type(self.node) is not Call:
            return None
        name = self.node.name
        if isinstance(error, ZeroDivisionError):
            return EvaluationError(f"{name} cannot divide by zero")
        if not isinstance(error, TypeError):
            return None
        if self.node.module:
            return EvaluationError(f"{name} has been defined again, with another number of parameters")
        for index, operand in self.operands:
            try:
                with suppress(NameError):
                    BUILTINS[name].check(index, eval(operand, {}, frame.f_locals))
            except EvaluationError as fault:
                return fault
        return None


class Sites(dict[int, Site]):
    """By line number."""

    def __init__(self, fallback: Position | None) -> None:
        self.fallback = fallback

    def raise_for(self, caught: Exception) -> NoReturn:
        """Pass on an error that generated code has caught, in CLIPS's terms and with its position."""
        error, trace = caught, caught.__traceback__
        assert trace
        site = self.get(trace.tb_lineno)
        if isinstance(caught, RecursionError):
            error = EvaluationError(too_deep())
        elif site and not trace.tb_next:
            error = site.explain(caught, trace.tb_frame) or caught
        if not isinstance(error, DefruleError):
            raise error
        if error.position is None:
            error.position = (site and site.node.position) or self.fallback
            error.args = (error.message, error.position)
        # The position says where; thousands of generated frames would say nothing more.
        raise error.with_traceback(None) from error.__cause__
