"""What a tool is promised when it launches a program."""

import sys

import pytest

from defrule import Listener
from defrule.inspection.checking.launching import Launch
from defrule.programs import Host, Program, Stop
from defrule.python.engine import runtime_of

PROGRAMS = {
    "quiz.py": """
from experta import *
class Quiz(KnowledgeEngine):
    @Rule()
    def ask(self): print("got", input("? "))
e = Quiz(); e.reset(); e.run(); e.reset(); e.run(5)
""",
    "quiz.clp": """
(defrule ask => (printout t "? ") (printout t "got " (read) crlf))
(reset) (run) (reset) (run 5)
""",
}


@pytest.fixture(params=PROGRAMS)
def program(request, tmp_path):
    path = tmp_path / request.param
    path.write_text(PROGRAMS[request.param], encoding="utf-8")
    return Program((str(path),))


class Recorder(Host, Listener):
    def __init__(self):
        self.calls, self.written, self.heard = [], [], []
        self.output = self.written.append
        self.input = iter(["one", "two"]).__next__

    def created(self, engine):
        self.calls.append("created")
        runtime_of(engine).listen(self)

    def begin(self, engine):
        self.calls.append("begin")

    def run(self, engine, steps):
        self.calls.append(steps)
        return engine.run(1)

    def printed(self, text):
        self.heard.append(text)


def test_a_host_takes_over_each_run_and_the_console(program, capsys):
    before = sys.stdout, sys.stdin, sys.argv, sys.path[:], sys.modules["__main__"]
    for host in (Recorder(), Recorder()):
        outcome = program.launch(host)
        assert host.calls == ["created", "begin", float("inf"), 5]
        assert "".join(host.written) == "".join(host.heard) == "? got one\n? got two\n"
        assert not outcome.stopped
    assert (sys.stdout, sys.stdin, sys.argv, sys.path, sys.modules["__main__"]) == before
    assert capsys.readouterr().out == ""


def test_a_host_can_stop_the_program(program):
    class Impatient(Host):
        def run(self, engine, steps):
            raise Stop("enough")

    outcome = program.launch(Impatient())
    assert (outcome.stopped, outcome.notes) == (True, ["enough"])
    assert len(outcome.engine.agenda.activations) == 1


def test_engines_are_handed_over_before_anything_fires(program, capsys):
    program.launch(launch := Launch(program))
    (engine,) = launch.engines
    assert [activation.rule.name for activation in engine.agenda.activations] == ["ask"]
    assert capsys.readouterr().out == ""
