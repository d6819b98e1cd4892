"""A translated program does what its original does in real CLIPS. Set PROGRAMS=2000 for the long run."""

import gzip
import io
import os
import re
import runpy
import subprocess
import sys
from pathlib import Path
from random import Random

import pytest

import defrule
from defrule import library
from defrule.inspection.compare import ClipsFailure
from defrule.library.functions import OFFERED, python_name
from defrule.printing import to_python
from defrule.programs.translation import translate_files
from defrule.python.stock import experta
from tests.engine.clips.both import real
from tests.engine.clips.test_programs import EXAMPLES, SECTIONS
from tests.engine.clips.test_random_code import program as random_code
from tests.engine.order.programs import random_program

PROGRAMS = int(os.environ.get("PROGRAMS", 24))
STRATEGIES = ["depth", "breadth", "depth", "lex", "mea", "simplicity", "complexity"]
OWN = Path(__file__).with_name("programs.clp").read_text("utf-8")
PRINTING = SECTIONS | dict(re.findall(r";;; (.*)\n((?:(?!;;;).*\n)*)", OWN))
del (
    PRINTING["arithmetic on variables"],
    PRINTING["watched globals and deffunctions"],
)  # see docs/translating.md

LIGHTS = """
; Two lights.

(deftemplate traffic_light "One crossing"
  (slot id (type INTEGER))   ; from 1
  (slot colour (allowed-values red green)))
(deffacts lights
  (traffic_light (id 1))
  ; the odd one out
  (traffic_light (id 2) (colour green)))
;; Red goes to green.
(defrule change "Only once"
  ?light <- (traffic_light (id ?id) (colour red))  ; any red one
  (not (broken ?id))
  =>
  ; say so first
  (printout t "{light} " ?id " goes" crlf)
  (modify ?light (colour green)))
; The end.
"""


def translated(folder, text):
    (folder / "original.clp").write_text(text, encoding="utf-8")
    module = translate_files([str(folder / "original.clp")], "python")
    assert max(map(len, module.splitlines())) <= 100
    (folder / "port.py").write_text(module, encoding="utf-8")
    return folder / "port.py", folder / "original.clp"


def run(text, typed=""):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("sys.stdin", io.StringIO(typed))
        exec(to_python(defrule.loads(text), script=True), {"__name__": "__main__"})


@pytest.mark.parametrize("text", PRINTING.values(), ids=PRINTING)
def test_prints_what_clips_prints(text, capsys):
    run(text + "\n(reset)")
    assert capsys.readouterr().out == real(text + "\n(reset)").output != ""


@pytest.mark.parametrize("seed", range(40))
def test_random_functions(seed, capsys):
    run(random_code(seed))
    assert capsys.readouterr().out == real(random_code(seed)).output


def random_text(seed):
    """Some are pared down, so that they may do without the library."""
    program = random_program(seed, clips_only=seed % 6 > 0)
    if seed % 3 == 0 and "(import" not in program.constructs:
        constructs = re.sub(
            r"\(if \(fact-existp \?\w+\) then (.*)\)|\(deffunction mention.*", r"\1", program.constructs
        )
        return "\n".join(
            [constructs, "(reset)", *(each for each in program.commands if "(if" not in each), "(run)"]
        )
    half = len(program.commands) // 2
    start = [program.constructs, f"(set-strategy {STRATEGIES[seed % 7]})", "(reset)"]
    return "\n".join(
        [*start, *program.commands[:half], "(run 2)", *program.commands[half:], "(run 60)", "(facts *)"]
    )


@pytest.mark.parametrize("seed", range(PROGRAMS))
def test_random_programs(tmp_path, seed):
    port, original = translated(tmp_path, random_text(seed))
    try:
        defrule.assert_same_as_clips(port, original, limit=200, timeout=10)
    except ClipsFailure:  # some nested negations crash or hang CLIPS itself
        with pytest.raises(ClipsFailure) as failure:
            defrule.compare(original, limit=200, timeout=10)
        assert "refuses" not in str(failure.value)


@pytest.mark.parametrize(
    ("names", "answers"),
    [
        ("mab", ""),
        ("dilemma1", ""),
        ("animal", "yes no"),
        ("wine", "meat fish poultry yes no unknown"),
        ("nematode", "yes no y n 1 2"),
        ("sudoku/sudoku sudoku/solve sudoku/output-simple sudoku/puzzles/grid2x2-p1", ""),
    ],
)
def test_clips_own_examples(tmp_path, names, answers):
    paths = [next(EXAMPLES.glob(f"{name}.clp*")) for name in names.split()]
    texts = [
        gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes() for path in paths
    ]
    typed = "\n".join(Random(0).choices(answers.split() or [""], k=500))
    port, original = translated(tmp_path, b"\n".join(texts).decode())
    assert defrule.assert_same_as_clips(port, original, typed=typed).firings > 10


def test_knn_takes_facts_from_outside(tmp_path):
    source = Path(__file__).parents[3] / "rules" / "knn.clp"
    facts = tmp_path / "rows.fct"
    facts.write_text(
        "(item 1 small red cube a) (item 2 large red ball b) (item 3 small red ball a) (predict 3)"
    )
    assert (
        defrule.assert_same_as_clips(*translated(tmp_path, source.read_text("utf-8")), facts=facts).firings
        > 5
    )


def test_a_plain_module_runs_on_stock_experta(tmp_path, capsys, monkeypatch):
    port, original = translated(tmp_path, LIGHTS)
    (tmp_path / "more.fct").write_text("(traffic_light (id 3) (colour red))")
    assert defrule.assert_same_as_clips(port, original, facts=tmp_path / "more.fct").firings == 2
    monkeypatch.setitem(sys.modules, "defrule", None)  # as if it were not installed
    monkeypatch.setattr("collections.Mapping", None, raising=False)
    engine = runpy.run_path(str(port), run_name="__main__")["engine"]
    assert type(engine).__base__ is experta.KnowledgeEngine
    assert capsys.readouterr().out == real(LIGHTS + "\n(reset)\n(run)").output


def test_comments_and_types_stay_in_their_places():
    lines = [line.strip() for line in to_python(defrule.loads(LIGHTS)).splitlines() if line]
    following = dict(zip(lines, [*lines[1:], ""], strict=True))
    assert lines[0] == "# Two lights." and lines[-1] == "# The end."
    assert following["class TrafficLight(Fact):"] == '"""One crossing"""'
    assert following["# from 1"].startswith("id = Field(int")
    assert following["# the odd one out"].startswith("yield TrafficLight(id=2")
    assert following["# Red goes to green."] == "@Rule("
    assert following["# any red one"].startswith("AS.light")
    assert following["# say so first"].startswith("print(")


@pytest.mark.parametrize("seed", range(30))
def test_any_text_stays_text(tmp_path, seed, capsys):
    pieces = [
        "{x}",
        "}",
        "'",
        '\\"',
        "\\\\",
        "\n",
        "\t",
        " ",
        ", ",
        "é",
        "\u200b",
        "(",
        "#",
        " if ",
        "lambda ",
        "x" * 70,
    ]
    text = "".join(Random(seed).choices(pieces, k=seed * 3))
    note = f"; coding: {text}".replace("\n", "\f")
    needs_library = "(gensym)" * (seed % 2)
    rule = f'(defrule r "{text}" (n ?x) => (println "{text}" ?x "{text}") {needs_library})'
    program = f"{note}\n(deffacts a (n 1))\n{rule}"
    runpy.run_path(str(translated(tmp_path, program)[0]), run_name="__main__")
    assert capsys.readouterr().out == real(program + "\n(reset)\n(run)").output


def test_it_runs_under_plain_python_with_its_files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("rules.clp").write_text("(deftemplate t (slot a)) (defrule r (t (a ?a)) => (println ?a))")
    text = """(load* "rules.clp") (open "x.txt" f "w") (printout f "(t (a " (read) "))" crlf) (close f)
        (reset) (load-facts "x.txt") (run) (exit 3)"""
    port, _ = translated(tmp_path, text)
    Path("rules.clp").unlink()
    done = subprocess.run([sys.executable, port], input="1.50\n", capture_output=True, text=True)
    assert (done.stdout, done.returncode) == ("1.5\n", 3)


def test_it_stops_at_the_end_of_input():
    with pytest.raises(defrule.DefruleError, match="input has ended"):
        run("(defrule ask => (while (neq (read) yes) (print again)))", "no\n")


@pytest.mark.parametrize(
    "call", ["(+ ?a ?b)", "(* ?a 2)", "(> ?a ?b)", "(= ?a 1)", "(- ?c 1)", "(max ?a ?b)"]
)
def test_it_stops_at_a_type_error(call, capsys):
    rule = f"(defrule r (n ?a ?b ?c) => (println 1) {call} (println 2))"
    text = f"(deffacts a (n a b TRUE))\n{rule}\n(reset)\n(run)"
    with pytest.raises(defrule.RuleError, match="expected a number"):
        run(text)
    assert capsys.readouterr().out == real(text).output == "1\n"


def test_engines_do_not_share_their_globals():
    module = {}
    exec(to_python(defrule.loads("(defglobal ?*n* = 0) (defrule r => (bind ?*n* (+ ?*n* 1)))")), module)
    first, second = module["Rules"](), module["Rules"]()
    first.reset()
    first.run()
    assert (first.N, second.N) == (1, 0)


def test_a_translation_takes_further_rules_in_all_of_pythons_language():
    module = {}
    exec(to_python(defrule.loads('(deffacts a (n "a" 1) (n nil 2) (n b 0)) (defrule r => (gensym))')), module)
    n, match = module["N"], defrule.MATCH

    class More(module["Rules"]):
        @defrule.Rule(
            defrule.AS.names << defrule.COLLECT(match.x, n(match.x, defrule.P(bool))),
            n(defrule.L(None) | defrule.LIKE("b"), 0),
            defrule.TEST(lambda names, least=2: len(names) == least),
        )
        def gather(self, **found):
            self.found = found

    engine = More()
    engine.reset()
    engine.run()
    assert engine.found["names"] == (defrule.String("a"), None)


def test_every_function_is_in_the_library_under_a_name_of_its_own():
    functions = {python_name(each): each for each in OFFERED}
    assert len(functions) == len({*OFFERED})
    for name, builtin in functions.items():
        found = getattr(library.Engine if builtin.takes_engine else library, name)
        assert found.__doc__ == f"CLIPS's `{builtin.name}`."
