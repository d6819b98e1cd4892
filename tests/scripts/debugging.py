"""Drives a debugger session in this process, one command at a time."""

from textwrap import dedent

import pytest

from defrule.inspection.debugging.debugger import Debugger
from defrule.programs import Program
from defrule.scripts.stepper.session import Session


class Typist:
    def __init__(self, path, answers, **settings):
        self.path, self.printed, self.answers = path, [], list(answers)
        self.debugger = Debugger(Program((str(path),)), **settings)
        self.debugger.write = self.printed.append
        self.debugger.read_line = lambda: self.answers.pop(0)
        self.session = Session(self.debugger)
        self.greeting = "\n".join(text.plain for text in self.session.start())

    def __call__(self, *lines):
        """The answer to the last line."""
        return ["\n".join(text.plain for text in self.session.execute(line)) for line in lines][-1]

    @property
    def output(self):
        return "".join(self.printed)

    @property
    def facts(self):
        return [str(fact) for fact in self.debugger.moment.facts() if fact.relation.name != "initial-fact"]


@pytest.fixture
def debug(tmp_path, monkeypatch):
    """Opens a program's text. It is CLIPS if it starts with a bracket, and otherwise Python."""
    monkeypatch.chdir(tmp_path)
    typists = []

    def start(text, answers=(), **settings):
        text = dedent(text).strip()
        path = tmp_path / ("program.clp" if text.startswith("(") else "program.py")
        path.write_text(
            text if text.startswith("(") else f"from experta import *\n{text}\n", encoding="utf-8"
        )
        typists.append(Typist(path, answers, **settings))
        return typists[-1]

    yield start
    for typist in reversed(typists):
        typist.debugger.close()
