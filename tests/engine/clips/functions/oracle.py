"""Real CLIPS, asked one expression at a time."""

import math
from typing import NamedTuple

import clips

from defrule.kernel.elements import FactAddress
from defrule.model.values import InstanceName, String, quoted, written

FAILED = "failed"


class Outcome(NamedTuple):
    value: object
    output: str
    complaint: str


class _Capture(clips.Router):
    def __init__(self, typed):
        super().__init__("capture", 40)
        self.typed = list(typed.encode())[::-1]
        self.output, self.errors = [], []

    def query(self, name):
        return name in ("stdin", "stdout", "stderr", "stdwrn")

    def read(self, name):
        return self.typed.pop() if self.typed else -1

    def unread(self, name, char):
        if char != -1:
            self.typed.append(char)
        return char

    def write(self, name, message):
        (self.output if name == "stdout" else self.errors).append(message)


class Oracle:
    def __init__(self, typed=""):
        self.environment = clips.Environment()
        self._capture = _Capture(typed)
        self.environment.add_router(self._capture)

    def eval(self, text):
        self._capture.output.clear()
        self._capture.errors.clear()
        try:
            value = tagged(self.environment.eval(text), plain_text="string")
        except clips.CLIPSError:
            value = FAILED
        return Outcome(value, "".join(self._capture.output), "".join(self._capture.errors))


def tagged(value, plain_text="symbol"):
    """A value from either side in one form, which tells 1 from 1.0 and a from "a"."""
    match value:
        case clips.InstanceName() | InstanceName():
            return ("instance", str(value))
        case clips.Symbol():
            return ("symbol", str(value))
        case String():
            return ("string", str(value))
        case str():
            return (plain_text, value)
        case float():
            return ("float", repr(float(value)))
        case tuple():
            return [tagged(field, plain_text) for field in value]
        case FactAddress():
            return ("fact", value.element.index)
        case clips.TemplateFact() | clips.ImpliedFact():
            return ("fact", value.index)
    assert value is None or type(value) is int, value
    return value


def notation(value):
    """An expression that gives exactly `value`."""
    match value:
        case String():
            return quoted(value)
        case float():
            return repr(float(value)) if math.isfinite(value) else "1e999" if value > 0 else "-1e999"
        case tuple():
            return f"(create$ {' '.join(map(notation, value))})"
    return written(value)
