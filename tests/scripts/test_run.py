import gzip
import sys

import pytest
from click.testing import CliRunner

from defrule.python.stock import experta
from defrule.scripts.main import commands
from tests.scripts.shell import finish, start, write

PYTHON = """
from experta import *
class Guest(Fact): pass
class Door(KnowledgeEngine):
    @DefFacts()
    def first(self): yield Guest("ann")
    @Rule(Guest(MATCH.name))
    def greet(self, name): print("hello", name)
"""
CLIPS = """
(deffacts first (guest ann))
(defrule greet (guest ?name) => (printout t "hello " ?name crlf))
"""
DRIVER = "e = Door(); e.reset(); e.run()\n"
IN_A_THREAD = "import threading\nthreading.Thread(target=go).start()"
each_language = pytest.mark.parametrize("program", ["door.py", "door.clp"])


@pytest.fixture
def run(tmp_path, monkeypatch):
    """Gives the status, standard output and standard error of `defrule run`."""
    monkeypatch.chdir(tmp_path)
    write(tmp_path, door_py=PYTHON, door_clp=CLIPS, guests_fct="(guest bob)\n(guest cy)")

    def run(arguments, typed="", **files):
        write(tmp_path, **files)
        result = CliRunner().invoke(commands, ["run", *arguments.split()], typed, catch_exceptions=False)
        return result.exit_code, result.stdout, result.stderr

    return run


@each_language
def test_rules_alone_are_reset_given_the_facts_and_run(run, program):
    assert run(f"{program} --facts guests.fct") == (0, "hello cy\nhello bob\nhello ann\n", "")


def test_an_empty_file_is_mentioned(run):
    assert run("door.py --facts none.fct", none_fct="") == (
        0,
        "hello ann\n",
        "defrule: none.fct holds no facts\n",
    )
    assert run("none.clp", none_clp="; to do") == (0, "", "defrule: there is no CLIPS code in none.clp\n")


@pytest.mark.parametrize("opener", ["open", "gzip.open"])
def test_a_file_left_open_in_a_cycle_is_whole_after_the_exit(tmp_path, opener):
    keeps = f"import gzip\ne = Door(); e.log = {opener}('log', 'wt'); e.log.write('kept')\n"
    write(tmp_path, door_py=PYTHON + keeps)
    assert finish(start(tmp_path, "run", "door.py"))[0] == 0
    data = (tmp_path / "log").read_bytes()
    assert (data if opener == "open" else gzip.decompress(data)) == b"kept"


@each_language
def test_strategy(run, program):
    assert run(f"{program} --facts guests.fct --strategy breadth")[1] == "hello ann\nhello bob\nhello cy\n"


@pytest.mark.parametrize("program", ["door.py", "door.clp", "door.py --stock"])
def test_the_watch_starts_at_our_run(run, program):
    assert run(f"{program} --watch all --watch rules")[1].replace("<== Focus MAIN\n", "") == (
        "FIRE    1 greet: f-1\nhello ann\n"
    )


@pytest.mark.parametrize("option", ["", "--stock"])
def test_a_script_is_watched_from_its_own_reset(run, option):
    assert run(f"own.py --watch rules,facts,activations {option}", own_py=PYTHON + DRIVER)[1].splitlines()[
        :3
    ] == [
        "==> f-0     (initial-fact)",
        "==> f-1     (guest ann)",
        "==> Activation 0      greet: f-1",
    ]


def test_a_batch_is_watched_from_its_first_fact_and_only_once(run):
    batch = CLIPS + "(assert (guest bob)) (watch rules) (run) (unwatch facts) (assert (guest cy))"
    assert run("own.clp --watch rules,facts", own_clp=batch)[1] == (
        "==> f-1     (guest bob)\nFIRE    1 greet: f-1\nhello bob\n"
    )


@pytest.mark.parametrize(
    "files",
    [
        {"own_py": PYTHON + DRIVER},
        {"own_py": PYTHON + "if __name__ == '__main__':\n    " + DRIVER},
        {"own_py": f"{PYTHON}def go():\n    {DRIVER}{IN_A_THREAD}"},
        {"own_py": PYTHON + "e = Door(); e.reset(); a = e.agenda.get_next(); a.rule(e, **a.context)"},
        {"own_clp": CLIPS + "(reset) (run)"},
    ],
)
def test_a_program_that_drives_itself_runs_once(run, files):
    name = next(iter(files)).replace("_", ".")
    assert run(name, **files) == (0, "hello ann\n", "")
    _, output, errors = run(f"{name} --facts guests.fct")
    assert (output, "--facts was not used" in errors) == ("hello ann\n", True)


@pytest.mark.parametrize("files", [{"own_py": PYTHON + "Door().reset()"}, {"own_clp": CLIPS + "(reset)"}])
def test_a_reset_without_a_run_is_pointed_out(run, files):
    status, output, errors = run(next(iter(files)).replace("_", "."), **files)
    assert (status, output, "never runs it" in errors) == (0, "", True)


def test_a_run_without_a_reset_is_pointed_out(run):
    assert "never resets" in run("own.py", own_py=PYTHON + "Door().run()")[2]


def test_facts_that_our_reset_drops_are_pointed_out(run):
    _, output, errors = run("own.clp", own_clp="(clear)" + CLIPS + "(assert (guest bob))")
    assert (output, "the reset dropped" in errors) == ("hello ann\n", True)


def test_clips_files_load_in_order(run):
    late = "(defrule greet (guest ?name) => (printout t bye crlf))"
    assert run("door.clp late.clp", late_clp=late)[1] == "bye\n"


@pytest.mark.parametrize("program", ["door.py", "door.clp", "door.py --stock"])
def test_limit(run, program):
    status, output, errors = run(f"{program} --facts guests.fct --limit 2")
    assert (status, output) == (0, "hello cy\nhello bob\n")
    assert errors.startswith("defrule: stopped at the limit of 2 firings\n")
    assert run(f"{program} --facts guests.fct --limit 3")[2] == ""


def test_the_limit_counts_every_run_and_cannot_be_caught(run):
    endless = PYTHON + "while True:\n    try: " + DRIVER + "    except Exception: pass"
    assert run("own.py --limit 3", own_py=endless)[1] == "hello ann\n" * 3


def test_the_limit_holds_for_a_rule_that_runs_the_engine_again(run):
    again = PYTHON.replace('print("hello", name)', 'print("again"); self.reset(); self.run()')
    assert run("own.py --limit 5", own_py=again)[:2] == (0, "again\n" * 5)


def test_the_limit_names_the_cycle(run):
    cycle = "(defrule on (not (lit)) => (assert (lit))) (defrule off ?f <- (lit) => (retract ?f))"
    assert "on -> off" in run("own.clp --limit 500", own_clp=cycle)[2]


def test_profile_and_trace_leave_standard_output_alone(run, tmp_path):
    status, output, errors = run("door.py --profile --trace run.html")
    assert (status, output, "greet" in errors) == (0, "hello ann\n", True)
    assert "greet" in (tmp_path / "run.html").read_text(encoding="utf-8")
    assert run("door.py --trace door.py")[0] == 2
    assert (tmp_path / "door.py").read_text(encoding="utf-8") == PYTHON.lstrip()


@pytest.mark.parametrize(
    "imports",
    [
        "from pyknow import *",
        "import experta as x\nglobals().update(vars(x), __name__='__main__')",
        "from experta.engine import KnowledgeEngine\nfrom experta.fact import Fact, InitialFact",
        "import pyknow.engine as e, pyknow.fact\nKnowledgeEngine, Fact = e.KnowledgeEngine, pyknow.fact.Fact",
        "import neighbour\nKnowledgeEngine, Fact = neighbour.KnowledgeEngine, neighbour.Fact",
    ],
)
def test_every_way_of_importing_experta_gives_our_engine(run, imports):
    probe = """
import defrule
e = KnowledgeEngine(); e.run()
print(isinstance(e, defrule.KnowledgeEngine), Fact is defrule.Fact, e.agenda.strategy)"""
    result = run("own.py", own_py=imports + probe, neighbour_py="from experta import *")
    assert result == (0, "True True experta\n", "")
    assert sys.modules["experta"] is experta
    assert not {"pyknow", "neighbour"} & set(sys.modules)


@pytest.mark.parametrize("package", ["experta", "pyknow", "defrule"])
def test_stock_uses_expertas_matcher(run, package):
    probe = (
        PYTHON.replace("experta", package)
        + DRIVER
        + "print(type(e.matcher).__module__, type(e.facts).__module__)"
    )
    assert run("own.py --stock", own_py=probe)[1] == "hello ann\nexperta.matchers.rete experta.factlist\n"


def test_the_built_in_gives_one_answer_on_both_matchers(run):
    items = "(item 1 small red brick a) (item 2 large red wedge b) (item 3 small red wedge a) (predict 3)"
    ours = run("slides-knn --facts items.fct", items_fct=items)
    assert ours[1].startswith("3 is predicted")
    assert run("slides-knn --facts items.fct --stock") == ours


def test_a_script_gets_its_arguments_its_answers_and_its_status(run):
    script = PYTHON + DRIVER + "import sys\nprint(sys.argv, input('? '))\nsys.exit(7)"
    assert run("own.py -- a --watch", "yes\n", own_py=script) == (
        7,
        "hello ann\n? ['own.py', 'a', '--watch'] yes\n",
        "",
    )


def test_exit_from_clips(run):
    assert run("own.clp", own_clp="(defrule leave => (exit 3))") == (3, "", "")


@pytest.mark.parametrize(
    ("addition", "options", "greeting"),
    [
        ("class Last(Door):\n    greet = Rule(Guest())(lambda self: print('last'))", "", "last\n"),
        ("from defrule.rules.builtin import SlidesKNN\nAlias = Door", "", "hello ann\n"),
        (
            "class Other(KnowledgeEngine):\n    r = Rule()(lambda self: print('other'))",
            "--engine Other",
            "other\n",
        ),
        (
            "class Needy(Door):\n    def __init__(self, n): super().__init__()\nengine = Needy(1)",
            "",
            "hello ann\n",
        ),
        ("import defrule\ndel Door\nE = defrule.load('door.clp')", "", "hello ann\n"),
    ],
)
def test_choosing_the_engine(run, addition, options, greeting):
    assert run(f"own.py {options}", own_py=PYTHON + addition) == (0, greeting, "")


OURS = PYTHON.replace("from experta", "from defrule")


@pytest.mark.parametrize(
    ("arguments", "text", "complaint"),
    [
        ("missing.py", "", "cannot read missing.py"),
        ("missing.clp", "", "cannot read missing.clp"),
        ("slides_knn", "", "try slides-knn"),
        ("slides-knn guests.fct", "", "--facts guests.fct"),
        ("door.py guests.fct", "", "--facts FILE"),
        ("door.py --facts missing.fct", "", "cannot read missing.fct"),
        ("door.py --watch rule", "", "cannot watch 'rule'"),
        ("door.py --engine Dor", "", "it has Door"),
        ("door.clp --stock", "", "--stock is for Python"),
        ("door.py --stock --strategy lex", "", "no strategy lex"),
        ("own.py --stock", OURS.replace("(Guest(MATCH.name))", "(Guest(MATCH.name, END))"), "has no END"),
        ("own.py --stock", OURS.replace("Guest(MATCH.name)", "LOGICAL(Guest(MATCH.name))"), "has no LOGICAL"),
        ("own.py --stock", PYTHON.replace("self, name", "self, nam"), "rule greet failed: TypeError"),
        ("own.py", "x = 1", "no KnowledgeEngine subclass"),
        ("own.py", PYTHON.replace('Guest("ann")', "Guest"), "own.py:5: ValueError: only a Fact"),
        ("own.py", PYTHON.replace("(Guest(MATCH.name))", ""), "own.py:6: rule greet: it has no action"),
        ("own.py", "\0", "it is not text"),
        ("own.py", "x = (", "own.py:1:5: SyntaxError"),
        ("own.py", "import absent_module", "own.py:1: ModuleNotFoundError"),
        ("own.py", PYTHON + "class A(Door): pass\nclass B(Door): pass", "A, B; choose one with --engine"),
        ("own.py", PYTHON + "class A(Door):\n    def __init__(self, n): pass", "engine = A(...)"),
        ("own.py", PYTHON + "class A(Door):\n    def __init__(self): pass", "super().__init__()"),
        ("own.py", PYTHON.replace("self, name", "self, nam"), "own.py:6: rule greet failed: TypeError"),
        (
            "own.py",
            PYTHON.replace("name)\n", "input())\n").replace("self, input()", "self, name"),
            "input ended",
        ),
        (
            "own.py",
            PYTHON.replace("MATCH.name", "P(lambda n: n > 1)"),
            "own.py:6: rule greet failed: TypeError",
        ),
    ],
)
def test_bad_input_is_named(run, arguments, text, complaint):
    status, _, errors = run(arguments, own_py=text)
    assert (status, complaint in errors) == (2, True), errors


@pytest.mark.parametrize("option", ["", "--stock"])
def test_a_bad_facts_file_is_reported_with_its_line(run, option):
    status, output, errors = run(f"door.py --facts bad.fct {option}", bad_fct="(guest bob)\n(gust cy)")
    assert (status, output) == (2, "")
    assert errors.startswith("defrule: bad.fct:2:1: no Fact class is called gust; did you mean guest?")


def test_facts_reach_fields_constructors_and_underscored_keywords(run):
    program = """
        from experta import *
        class Part(Fact):
            def __init__(self, part_name, ok): super().__init__(part_name=part_name, ok=ok)
        class Check(KnowledgeEngine):
            @Rule(Part(part_name=MATCH.name, ok=True))
            def show(self, name): print(name)
        """
    parts = '(part (part_name "a b") (ok TRUE)) (part (part-name c) (ok TRUE))'
    assert run("own.py --facts parts.fct", own_py=program, parts_fct=parts) == (0, "c\na b\n", "")
    assert "parts.fct:1:1: " in run("own.py --facts parts.fct", parts_fct="(part (ok TRUE))")[2]


def test_a_failed_rule_shows_the_users_lines_and_none_of_ours(tmp_path):
    program = PYTHON.replace('print("hello", name)', 'print("before"); helper.share(0)')
    write(tmp_path, own_py=f"import helper{program}{DRIVER}", helper_py="def share(n):\n    return 1 / n")
    status, output, errors = finish(start(tmp_path, "run", "own.py"))
    assert (status, output) == (2, "before\n")
    assert errors.splitlines() == [
        "defrule: helper.py:2: rule greet failed: ZeroDivisionError: division by zero",
        "    return 1 / n",
        "  matched f-1 (guest ann)",
        '  called from own.py:8: def greet(self, name): print("before"); helper.share(0)',
        "  called from own.py:9: e = Door(); e.reset(); e.run()",
    ]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_python_file_is_read_as_python_reads_it(run, tmp_path, encoding):
    (tmp_path / "own.py").write_text(PYTHON.replace("ann", "zoë"), encoding=encoding, newline="\r\n")
    refused = (2, "", "defrule: Python cannot read own.py: save it as UTF-8\n")
    assert run("own.py") == ((0, "hello zoë\n", "") if encoding == "utf-8-sig" else refused)


def test_a_file_that_the_program_leaves_open_is_written(tmp_path):
    logging = PYTHON.replace('print("hello", name)', "log.write(name); self.log.write(name)")
    write(
        tmp_path,
        own_py=f"log = open('a', 'w'){logging}e = Door(); e.log = open('b', 'w'); e.reset(); e.run()",
    )
    assert finish(start(tmp_path, "run", "own.py"))[0] == 0
    assert [(tmp_path / name).read_text() for name in "ab"] == ["ann", "ann"]


@each_language
def test_final_facts(run, program):
    output = run(f"{program} --facts guests.fct --final-facts --limit 1")[1].splitlines()
    assert (output[0], output[-2]) == ("hello cy", "f-3     (guest cy)")
    assert output[-1] == f"For a total of {len(output) - 2} facts."


def test_a_run_that_fires_nothing_says_so(run):
    note = "defrule: no rule fired; `defrule check idle.clp --facts guests.fct` looks for the reason\n"
    assert run("idle.clp --facts guests.fct", idle_clp="(defrule r (gest ?) =>)") == (0, "", note)
    assert "no rule fired" in run("idle.py", idle_py=PYTHON.replace('Guest("ann")', "Fact()") + DRIVER)[2]
    assert run("sum.clp", sum_clp="(println (+ 1 2))") == (0, "3\n", "")


def test_keep_going(run):
    assert run("door.clp slip.clp", slip_clp="(defrule slip => (nope))")[:2] == (2, "")
    status, output, errors = run("slip.clp door.clp --keep-going")
    assert (status, output) == (0, "hello ann\n")
    assert errors.startswith("warning: slip.clp:1:19: left out the defrule slip: there is no function")


@pytest.mark.parametrize("command", ["run", "debug --plain", "shell", "translate --to clips"])
def test_a_named_encoding(tmp_path, command):
    (tmp_path / "r.clp").write_bytes('(defrule r => (println "Ωμέγα"))'.encode("cp1253"))
    arguments = [*command.split(), str(tmp_path / "r.clp"), "--encoding"]
    assert "Ωμέγα" in CliRunner().invoke(commands, [*arguments, "cp1253"], "(run)").stdout
    assert "no text encoding 'greeek'" in CliRunner().invoke(commands, [*arguments, "greeek"]).stderr
