"""The command as a process: its statuses, and what it says when the world fails it."""

import os
import signal
import time

import pytest
from click.testing import CliRunner

import defrule
from defrule.kernel import COMPILED
from defrule.scripts.main import MODULES, commands
from tests.scripts.shell import finish, start, write

posix_only = pytest.mark.skipif(os.name != "posix", reason="needs signals and devices")

ENDLESS = {
    "endless_clp": """
        (deffacts start (ping))
        (defrule ping ?f <- (ping) => (retract ?f) (assert (pong)) (printout t "ping" crlf))
        (defrule pong ?f <- (pong) => (retract ?f) (assert (ping)))
        """,
    "endless_py": """
        from experta import *
        class Game(KnowledgeEngine):
            @Rule(NOT(Fact("ball")))
            def ping(self): self.declare(Fact("ball")); print("ping")
            @Rule(AS.f << Fact("ball"))
            def pong(self, f): self.retract(f)
        """,
}
each_language = pytest.mark.parametrize("program", ["endless.clp", "endless.py"])


def test_version(tmp_path):
    status, output, errors = finish(start(tmp_path, "--version"))
    assert (status, errors) == (0, "")
    assert output.startswith(f"defrule {defrule.__version__}, {'compiled' if COMPILED else 'uncompiled'}")


@pytest.mark.parametrize("name", ["", *MODULES])
def test_each_help_has_an_example(name):
    result = CliRunner().invoke(commands, [*name.split(), "--help"])
    assert result.exit_code == 0
    assert f"defrule {name}" in result.output.partition("Example")[2]


@pytest.mark.parametrize(("typed", "advice"), [("rnu", "defrule run"), (__file__, f"defrule run {__file__}")])
def test_an_unknown_command_gets_advice(typed, advice):
    result = CliRunner().invoke(commands, [typed])
    assert (result.exit_code, advice in result.stderr) == (2, True)


@pytest.mark.parametrize(
    ("line", "offered"),
    [
        ("defrule ru", "run"),
        ("defrule run x --strategy br", "breadth"),
        ("defrule run x --watch rules,f", "rules,facts"),
    ],
)
def test_completion(line, offered):
    words = {"_DEFRULE_COMPLETE": "bash_complete", "COMP_WORDS": line, "COMP_CWORD": str(line.count(" "))}
    result = CliRunner().invoke(commands, env=words, prog_name="defrule")
    assert f"plain,{offered}" in result.output.splitlines()


@each_language
def test_a_closed_pipe_ends_the_run_in_silence(tmp_path, program):
    write(tmp_path, **ENDLESS)
    with start(tmp_path, "run", program) as process:
        assert process.stdout.readline() == "ping\n"
        process.stdout.close()
        assert (process.wait(60), process.stderr.read()) == (141, "")


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs /dev/full")
@pytest.mark.parametrize("arguments", ["run endless.clp", "run endless.py --limit 2", "--version"])
def test_a_full_disk(tmp_path, arguments):
    write(tmp_path, **ENDLESS)
    with open("/dev/full", "w") as full:
        status, _, errors = finish(start(tmp_path, *arguments.split(), stdout=full))
    assert (status, errors) == (2, "defrule: cannot write the output: No space left on device\n")


def interruptible():
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # a background job inherits an ignored one


@posix_only
@each_language
def test_ctrl_c_names_the_rules_that_went_round(tmp_path, program):
    write(tmp_path, **ENDLESS)
    with open(tmp_path / "out", "w") as output:
        process = start(tmp_path, "run", program, stdout=output, preexec_fn=interruptible)
    while process.poll() is None and (tmp_path / "out").stat().st_size < 1000:
        time.sleep(0.01)
    process.send_signal(signal.SIGINT)
    status, _, errors = finish(process)
    assert (status, errors.splitlines()[0]) == (130, "defrule: interrupted")
    assert "ping -> pong" in errors


@posix_only
def test_ctrl_c_at_a_question(tmp_path):
    write(tmp_path, ask_clp='(defrule ask => (printout t "name?" crlf) (read))')
    process = start(tmp_path, "run", "ask.clp", preexec_fn=interruptible)
    assert process.stdout.readline() == "name?\n"
    time.sleep(0.3)  # to let it get from the question to the wait
    process.send_signal(signal.SIGINT)
    process.wait(10)
    assert finish(process) == (130, "", "defrule: interrupted\n")


def test_a_console_that_lacks_a_character(tmp_path):
    write(tmp_path, price_clp='(defrule say => (printout t "5 €" crlf))')
    process = start(tmp_path, "run", "price.clp", environment={"PYTHONIOENCODING": "ascii"})
    assert finish(process) == (0, "5 \\u20ac\n", "")


def test_the_users_own_modules_may_share_our_folders_names(tmp_path):
    write(
        tmp_path,
        facts_py="from experta import Fact\nclass Rain(Fact): pass",
        rules_py="""
            from pyknow import *
            from facts import Rain
            class Rules(KnowledgeEngine):
                @Rule(Rain())
                def wet(self): print("wet")
            """,
        engine_py="from rules import *\ne = Rules(); e.reset(); e.declare(Rain()); e.run()",
        scripts_py="raise SystemExit('not ours')",
    )
    assert finish(start(tmp_path, "run", "engine.py")) == (0, "wet\n", "")
    write(tmp_path, items_fct="(item 1 small red brick yes) (item 2 small red wedge no) (predict 2)")
    status, output, _ = finish(start(tmp_path, "run", "slides-knn", "--facts", "items.fct"))
    assert (status, output.split()[-1]) == (0, "yes")


def test_a_small_run_loads_no_heavy_library(tmp_path):
    listing = "import sys; print(*{name.partition('.')[0] for name in sys.modules})"
    write(tmp_path, small_py=f"from experta import *\nKnowledgeEngine().run()\n{listing}")
    _, output, _ = finish(start(tmp_path, "run", "small.py"))
    assert "experta" in output.split()
    assert not {"numpy", "rich", "clips", "textual", "sklearn"} & set(output.split())


def test_on_expertas_matcher_watch_logs_and_a_failure_names_its_rule(tmp_path):
    write(
        tmp_path,
        split_py="""
        from experta import *
        class Split(KnowledgeEngine):
            @Rule(Fact(guests=MATCH.n))
            def share(self, n):
                print(12 / n)
        watch("RULES")
        e = Split(); e.reset(); e.declare(Fact(guests=0)); e.run()
        """,
    )
    stock = finish(start(tmp_path, "run", "split.py", "--stock"))
    assert stock == finish(start(tmp_path, "run", "split.py"))
    for words in (
        "FIRE 1 share: <f-1>",
        "split.py:5: rule share failed: Zero",
        "matched f-1 (fact (guests 0))",
    ):
        assert words in stock[2]


@pytest.mark.parametrize(
    "held",
    [
        'type("Held", (), {"__del__": lambda self: print("finished")})()',
        "next(started := waiting()) or started",
    ],
)
def test_what_an_engine_holds_is_finalised_at_exit(held, tmp_path):
    program = f"""
        from defrule import *
        def waiting():
            try: yield
            finally: print("finished")
        class Engine(KnowledgeEngine):
            @Rule()
            def hold(self): self.held = {held}
        """
    write(tmp_path, p_py=program)
    assert finish(start(tmp_path, "run", "p.py"))[:2] == (0, "finished\n")
