"""Our engine, asked one expression at a time."""

import contextlib
import io

import defrule
from defrule.python.engine import runtime_of
from tests.engine.clips.functions.oracle import FAILED, Outcome, tagged


class Ours:
    def __init__(self, program="", typed=""):
        self.engine = defrule.loads(program)()
        self.output = []
        lines = iter(typed.splitlines())
        runtime_of(self.engine).output = self.output.append
        runtime_of(self.engine).input = lambda: next(lines, None)

    def value(self, text):
        return self.engine.evaluate(text)

    def eval(self, text):
        self.output.clear()
        with contextlib.redirect_stderr(io.StringIO()) as errors:
            try:
                value = tagged(self.value(text))
            except defrule.DefruleError as error:
                value = FAILED
                errors.write(str(error))
        return Outcome(value, "".join(self.output), errors.getvalue())
