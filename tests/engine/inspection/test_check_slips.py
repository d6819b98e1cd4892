"""One beginner's slip at a time is planted in a right program, and each has a likeness that is no slip."""

import linecache
import sys
from pathlib import Path
from types import ModuleType

import pytest
from click.testing import CliRunner

from defrule import Fact
from defrule.scripts.main import commands

CLIPS = """\
(deftemplate patient (slot name) (slot temp) (slot state (default new)))
(deffunction level (?t) (if (> ?t 39) then high else mild))
(deffacts start (patient (name ann) (temp 40)) (count 0))
(defrule fever ?p <- (patient (name ?n) (temp ?t&:(> ?t 38)) (state new))
  => (modify ?p (state seen)) (assert (fever ?n (level ?t))))
(defrule ask (fever ?n high) => (printout t "Admit " ?n "? ") (bind ?a (read))
  (if (eq ?a yes) then (assert (admit ?n))))
(defrule tally ?c <- (count ?k) ?a <- (admit ?) => (retract ?c ?a) (assert (count (+ ?k 1))))
(defrule report (count ?k) (not (patient (state new))) => (format t "%d admitted%n" ?k))
(defrule list (fever ?who ?) => (printout t ?who " is hot" crlf))
; end
"""
PYTHON = """\
from experta import *
class Patient(Fact):
    state = Field(str, default="new")
class Fever(Fact): pass
class Clinic(KnowledgeEngine):
    seen = []
    @DefFacts()
    def start(self):
        yield Fact(count=0)
    @Rule(AS.p << Patient(name=MATCH.name, temp=P(lambda t: t > 38), state="new"))
    def fever(self, p, name):
        self.modify(p, state="seen")
        self.declare(Fever(name, level="high" if name else "mild"))
    @Rule(Fever(MATCH.who, level=L("high") | L("mild")), Fact(count=MATCH.n), TEST(lambda n: n < 3))
    def note(self, who):
        self.seen.append(who)
    @Rule(Fact(count=MATCH.n), NOT(Patient(state="new")), salience=-1)
    def report(self, n):
        print(f"{n} admitted")
        self.halt()
engine = Clinic()
engine.reset()
engine.declare(Patient(name="ann", temp=40))
engine.run()
"""
GROWS = "(defrule warm (declare (salience 1)) ?p <- (patient (temp ?t)) => (modify ?p (temp (+ ?t 1))))"
DECLARE = 'self.declare(Fever(name, level="high" if name else "mild"))'
MODIFY = 'self.modify(p, state="seen")'
AGES = "    @Rule(AS.p << Patient(temp=MATCH.t), salience=1)\n"
AGES += "    def warm(self, p, t): self.modify(p, temp=t + 1)\n"


@pytest.fixture
def check(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def check(program, old="", new=""):
        assert old in program
        name = "p.py" if "import" in program else "p.clp"
        Path(name).write_text(program.replace(old, new, 1), encoding="utf-8")
        result = CliRunner().invoke(commands, ["check", name], catch_exceptions=False)
        return result.exit_code, result.output

    return check


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("(defrule list", "(defrule report", "p.clp:9:1: rule report can never fire: p.clp:10:1 defines"),
        ("(deffacts start", "(deffacts start (x)) (deffacts start", "deffacts start is never used"),
        ("; end", "(deffunction level (?t) high)", "deffunction level is never used"),
        (
            'printout t "Admit',
            'printout "Admit',
            "p.clp:6:33: in rule ask, printout takes its first argument",
        ),
        ("printout t ?who", "printout ?who", "put t before it"),
        ("format t", "format", "put t before it"),
        ('%n" ?k', '%n"', "format needs 1 value(s) here, but has 0"),
        ('%n"', '\\n"', "only the letter n: use %n"),
        ("crlf", "clrf", "did you mean crlf?"),
        ('" crlf', ' crlf"', "put it after the closing quote"),
        ('?who " is', '"?who is', "?who inside a string"),
        ('?who " is', 'who " is', "did you mean ?who?"),
        ("?a yes", '?a "yes"', "read gives the symbol yes"),
        ("(read)", "(readline)", 'write "yes"'),
        ("?a yes", "a yes", "did you mean ?a?"),
        ("&:(> ?t 38)", "&=(> ?t 38)", "a test begins with a colon"),
        ("(+ ?k 1)", "?k + 1", "+ is asserted as a word"),
        ("(modify ?p", "(retract ?p) (modify ?p", "modify comes after ?p is retracted"),
        ("; end", GROWS, "rule warm never stops"),
        ("(fever ?n high)", "(fever ?n hihg)", "did you mean high?"),
        ("(fever ?n high)", "(fever ?n)", "2 values there, not 1"),
        ("(state new)))", "(state nwe)))", "did you mean new?"),
        ("; end", "(assert (admit bob))", "p.clp:11:1: (admit bob) comes before the reset"),
        ("; end", "(assert (admit bob)) (reset) (run)", "comes before the reset"),
        ("; end", "(reset)", "never runs it"),
        ("; end", "(run)", "runs before any reset"),
    ],
)
def test_a_slip_in_clips(check, old, new, message):
    status, output = check(CLIPS, old, new)
    assert status == 1 and message in output


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("", ""),
        ("; end", "(reset) (run) (defrule list => (println again)) (run)"),
        ("; end", "(defmodule A) (defrule list (declare (auto-focus TRUE)) =>)"),
        ("; end", "(reset) (agenda)"),
        ("(deffunction level", '(deffunction level "comes later" (?t)) (deffunction level'),
        ("(printout t ?who", '(open "hot.txt" hot "w") (printout hot ?who'),
        ("; end", '(deffunction say (?to) (printout ?to "hi"))'),
        ("; end", '(deffacts to (to t)) (defrule say (to ?to) => (printout ?to "hi"))'),
        ('" is hot" crlf', '" is in C:\\\\new" ; not "\\n"\n crlf'),
        ('%n" ?k', '%s%n" (expand$ (create$ ?k a))'),
        ("(bind ?a (read))", "(bind ?a (readline)) (bind ?a (sym-cat ?a))"),
        ("; end", "(defrule e (count ?k) => (assert (sum ?k + 1))) (defrule f (sum ? + ?) =>)"),
        ("; end", GROWS.replace("?t))", "?t&:(< ?t 50)))")),
        ("; end", GROWS + "(defrule stop (declare (salience 2)) (patient (temp 50)) => (halt))"),
        ("(if (> ?t 39) then high else mild)", "(if (> ?t 39) then (return high)) mild"),
    ],
)
def test_no_slip_in_clips(check, old, new):
    status, output = check(CLIPS, old, new)
    assert status == 0 and output.startswith("no problems")


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (
            "report(self, n)",
            "report(self)",
            "p.py:19: in rule report, n is not defined: take it as a parameter",
        ),
        ("report(self, n)", "report(n)", "must take self first"),
        ("report(self, n)", "report()", "must take self first"),
        ("def report", "def note", "p.py:14: rule note can never fire: line 18 defines note again"),
        ("MATCH.n), NOT", "MATCH.n) and NOT", "Python's `and`"),
        ('L("high") | L("mild")', '"high" or "mild"', "Python's `or`"),
        ('L("high") | L("mild")', 'not "mild"', "Python's `not`"),
        ('L("high") | L("mild")', 'L("high") & L("mild")', "no value meets"),
        ('L("high") | L("mild")', '"hihg"', "did you mean high?"),
        ("P(lambda t: t > 38)", "lambda t: t > 38", "wrap it in P(...)"),
        ("P(lambda t: t > 38)", "MATCH.t == 38", "before any fact is matched"),
        ("P(lambda t: t > 38)", "Fever(level=MATCH.x)", "match its fields as temp__level=..."),
        ("n < 3", "n < self.most", "a test is not given the engine"),
        ('NOT(Patient(state="new"', 'NOT(Patient(state="nwe"', "did you mean new?"),
        ("@Rule(Fact(count", "Rule(Fact(count", "without an @"),
        ("    @DefFacts()\n", "", "put @DefFacts() above it"),
        (DECLARE, "Fever(name)", "made but never declared"),
        (DECLARE, "return Fever(name)", "pass it to self.declare"),
        (DECLARE, "self.declare(Fever(MATCH.name))", "only in a pattern"),
        ("self.declare", "declare", "did you mean self.declare?"),
        ("self.seen", "self.sene", "no attribute sene; did you mean seen?"),
        (MODIFY, 'p["state"] = "seen"', "cannot change"),
        (MODIFY, "p.temp = 37", 'read it as p["temp"]'),
        ("modify(p, state", "modify(p, stat", "did you mean state?"),
        ("modify(p,", "modify(name,", "name is a field; did you mean p?"),
        ("modify(p,", "modify(Patient(),", "takes a declared fact"),
        ("    seen = []\n", "    seen = []\n" + AGES, "rule warm never stops"),
        ("self.halt()", "self.halt", "write halt()"),
        ('print(f"', 'print("', "put f before the string"),
        (
            "engine.reset()",
            "engine.declare(Fever()); engine.reset()",
            "p.py:22: (fever) comes before the reset",
        ),
        ("engine.reset()", "", "runs before any reset"),
        ("engine.run()", "", "never runs it"),
        ("engine.reset()", "engine.late = Rule(Fever())(print); engine.reset()", "rule late can never fire"),
    ],
)
def test_a_slip_in_python(check, old, new, message):
    status, output = check(PYTHON, old, new)
    assert status == 1 and message in output


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("", ""),
        ("report(self, n):", "report(me, n):\n        self = me"),
        ("report(self, n):", "report(*given, n):\n        self = given[0]"),
        ("t > 38", "t > 38 and not t > 50 or t == 0"),
        ("salience=-1", "salience=len(seen) or -1"),
        ("self.halt()", "later([n for n in range(3)])\ndef more():\n    global later\n    later = len"),
        ("self.halt()", "print(self.total)\n        self.total = 1"),
        ('print(f"{n} admitted")', 'print("{n} admitted".format(n=n))'),
        ("    seen = []\n", "    seen = []\n" + AGES.replace("MATCH.t)", "MATCH.t & LT(50))")),
        ("    seen = []\n", "    seen = []\n    def more(self): yield Fever()\n    every = [more]\n"),
        (MODIFY, 'p = p.copy(); p["state"] = p.get("x"); self.declare(p)'),
        ("engine.run()", "print(engine.facts)"),
        ("engine.run()", "engine.reset(); engine.run()"),
    ],
)
def test_no_slip_in_python(check, old, new):
    status, output = check(PYTHON, old, new)
    assert status == 0 and "no problems" in output


def test_a_fact_in_a_pattern_that_has_only_some_of_the_fields(check):
    program = PYTHON.replace("temp=P(lambda t: t > 38)", "temp=Fever(high=True)")
    assert check(program, "temp=40", "temp=Fever(high=True)")[0] == 0
    assert "temp__high" in check(program, "temp=40", "temp=Fever(high=True, days=2)")[1]


def test_a_question_before_the_class_is_not_answered(check):
    program = PYTHON.replace("class P", 'state = input()\nopen(state, "w")\nclass P').replace(
        '"new"))', "state))"
    )
    assert check(program)[0] == 0
    assert "n is not defined" in check(program, "report(self, n)", "report(self)")[1]
    assert [file.name for file in Path().iterdir()] == ["p.py"]


def test_facts_that_all_come_from_outside_earn_one_note(check):
    chain = "".join(
        f"(defrule r{n} (ready) (step {n}) (job ?) => (assert (step {n + 1})))" for n in range(70)
    )
    program = "(defrule begin => (assert (ready) (step 0)))" + chain
    status, output = check(program)
    assert status == 0 and output.count("\n") == 2 and "Give --facts" in output
    status, output = check("(deffacts d (other))" + program)
    assert status == 1 and "nothing asserts any job fact" in output and output.count("p.clp:") < 6


def test_what_else_the_process_holds_does_not_matter(check, monkeypatch, tmp_path):
    (tmp_path / "bystander.py").write_text("getattr(object, 'anything')")
    bystander = ModuleType("bystander")
    vars(bystander).update(__file__=str(tmp_path / "bystander.py"), host=sys.modules["__main__"], Fact=Fact)
    monkeypatch.setitem(sys.modules, "bystander", bystander)
    monkeypatch.setitem(linecache.cache, "p.py", (0, None, ["getattr\n"], "p.py"))
    status, output = check(PYTHON, DECLARE, "pass")
    assert status == 1 and "nothing asserts any fever fact" in output
