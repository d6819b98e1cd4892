import gzip
from pathlib import Path
from textwrap import dedent

import pytest
from click.testing import CliRunner
from hypothesis import given, settings
from hypothesis import strategies as st

import defrule
from defrule.inspection.checking.check import check
from defrule.rules.builtin import BUILTINS
from defrule.scripts.main import commands

HEAD = """\
from experta import *
class Car(Fact):
    colour = Field(str)
    wheels = Field(int, default=4)
    weight = Field(float)
class Light(Fact): pass
class Go(Fact): pass
class E(KnowledgeEngine):
    @DefFacts()
    def start(self):
        yield Car(colour="red", weight=1.0)
"""
EXAMPLES = Path("/usr/share/doc/clips-common/examples")


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(name, text, *more):
        Path(name).write_text(text, encoding="utf-8")
        return CliRunner().invoke(commands, ["check", name, *more])

    return run


def python(rules, script=""):
    return HEAD + "".join(f"    {line}\n" for line in dedent(rules).strip().splitlines()) + dedent(script)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("(deffacts d (parent a b))\n(defrule r (parnet ?a ?b) =>)", "p.clp:2:12: rule r can never fire"),
        ("(deffacts d (parent a b)) (defrule r (parnet ?a ?b) =>)", "did you mean parent?"),
        ("(deffacts d (parent a b)) (defrule r (parent ?a) =>)", "have 2 values there, not 1"),
        ("(deffacts d (light green)) (defrule r (light gren) =>)", "did you mean green?"),
        ('(deffacts d (light "red")) (defrule r (light red) =>)', 'did you mean "red"?'),
        ("(deffacts d (n 1.0)) (defrule r (n 1) =>)", "did you mean 1.0?"),
        ("(defrule a => (assert (phase one))) (defrule r (phase two) =>)", "no fact matches (phase two)"),
        ("(defrule r (a ?x) (not (a ?x)) =>)", "and also none"),
        ("(defrule r (a red&blue) =>)", "no value meets"),
        ("(deffacts d (go)) (defrule r (exists (b)) =>)", "nothing asserts any b fact"),
        (
            "(deffacts d (go)) (defrule a (x) => (assert (y))) (defrule b (y) => (assert (x)))",
            "fire first: b",
        ),
        ("(defrule r (not (finshed)) => (assert (finished)))", "did you mean finished?"),
        ("(defrule a =>) (defmodule M) (defrule M::r =>)", "nothing gives the focus to module M"),
        (
            "(deftemplate t (slot s (default on))) (defrule a => (assert (t))) (defrule r (t (s x)) =>)",
            "(s x)",
        ),
    ],
)
def test_clips_faults(run, text, message):
    result = run("p.clp", text)
    assert (result.exit_code, message in result.output) == (1, True), result.output


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("(deftemplate t (slot name))\n(defrule r (t (nmae ?x)) =>)", "did you mean name?"),
        ("(deffacts d (a 1))\n(defrule r (a ?x) => (printout t ?y))", "?y has no value"),
    ],
)
def test_what_the_clips_reader_refuses(run, text, message):
    result = run("p.clp", text)
    assert result.exit_code == 2
    assert "p.clp:2:" in result.output and message in result.output


@pytest.mark.parametrize(
    "text",
    [
        "(defrule r (order ?x) => (assert (orders ?x)))",
        "(deffacts d (go)) (defrule r (not (predict)) => (assert (prediction)))",
        "(defrule needs-input (order ?x) => (assert (seen ?x)))",
        "(deftemplate t (slot s)) (deffacts d (t (s a))) (defrule m ?f <- (t (s a)) => (modify ?f (s b)))"
        "(defrule r (t (s b)) =>)",
        '(defrule a => (assert-string "(b 1)")) (defrule r (b 1) =>)',
        "(deffunction f ($?x) (assert (b ?x))) (defrule a => (f 1 2)) (defrule r (b 1 2) =>)",
        "(deffacts d (a 1 2)) (defrule c (a $?x) => (assert (b ?x end))) (defrule r (b 1 2 end) =>)",
        "(deffacts d (a)) (defrule r (or (missing) (a)) (not (other)) =>)",
        "(defrule a => (focus M)) (defmodule M) (defrule M::r =>)",
        "(defrule a =>) (defrule r (late 1) =>) (reset) (run) (assert (late 1)) (run)",
        "(defrule a =>) (defrule r (late) =>) (reset) (run) (deffacts d (late)) (reset) (run)",
        "(deffacts d (reading ok)) (defrule guard (reading ~ok) => (assert (alarm))) (defrule r (alarm) =>)",
    ],
)
def test_correct_clips_programs(run, text):
    result = run("p.clp", text)
    assert result.exit_code == 0, result.output


@pytest.mark.parametrize(
    ("rules", "message"),
    [
        ("@Rule(Car(color='red'))\ndef r(self): pass", "p.py:12: in rule r, Car has no field color; did you"),
        ("@Rule(NOT(Car(color='red')))\ndef r(self): pass", "did you mean colour?"),
        ("@Rule(Car(wheels='four'))\ndef r(self): pass", "the field wheels of Car cannot hold 'four'"),
        ("@Rule(Car())\ndef r(self): self.declare(Car(color='x'))", "p.py:13: Car has no field color"),
        ("@Rule(Car())\ndef r(self): self.declare(Car(wheels='x'))", "cannot hold 'x'"),
        (
            "@Rule(Car(colour=MATCH.shade))\ndef r(self, shades): pass",
            "no pattern binds; did you mean shade?",
        ),
        ("@Rule(NOT(Light(MATCH.x)))\ndef r(self, x): pass", "takes x, which is bound only inside"),
        ("@Rule(Car(), TEST(lambda n: n > 1))\ndef r(self): pass", "the TEST of rule r takes n"),
        ("@Rule(OR(Car(colour=MATCH.c), Car()))\ndef r(self, c): pass", "some branches"),
        ("@Rule(Light())\ndef r(self): pass", "nothing asserts any light fact"),
        ("@Rule(Car(price=W()))\ndef r(self): pass", "none has the field price"),
        ("@Rule(Light())\ndef a(self): self.declare(Go())\n@Rule(Go())\ndef r(self): pass", "fire first: a"),
    ],
)
def test_python_faults(run, rules, message):
    result = run("p.py", python(rules))
    assert (result.exit_code, message in result.output) == (1, True), result.output


@pytest.mark.parametrize(
    ("rules", "script"),
    [
        ("@Rule(Car(wheels=4, weight=1))\ndef r(self, spare=0, **rest): pass", ""),
        (
            "@Rule(AS.c << Car())\ndef a(self, c): self.modify(c, x=1)\n@Rule(Car(x=1))\ndef r(self): ...",
            "",
        ),
        (
            "@Rule(Light(on=1))\ndef r(self): pass",
            "e = E(); e.reset(); e.run(); e.declare(Light(on=1)); e.run()",
        ),
        ("@Rule(Light(on=1))\ndef r(self): pass", "def later(e):\n f = Light(); f['on'] = 1; e.declare(f)"),
        ("@Rule(Light(on=1))\ndef r(self): pass", "def later(e, **slots): e.declare(Light(**slots))"),
        ("@Rule(Light(1, 2))\ndef r(self): pass", "def later(e, row): e.declare(Light(*row))"),
        ("@Rule(Light(size=1))\ndef r(self): pass", "def later(e, **more): e.declare(Light(side=1, **more))"),
        ("@Rule(Light(1))\ndef r(self): pass", "def later(e): e.declare(Light(1, 2))"),
        ("@Rule(Light(on=1))\ndef r(self): pass", "def later(e, name): e.declare(globals()[name](on=1))"),
        ("@Rule(Light(a__b=1))\ndef r(self): pass", "def later(e): e.declare(Light(a={'b': 1}))"),
    ],
)
def test_correct_python_programs(run, rules, script):
    result = run("p.py", python(rules, script))
    assert result.exit_code == 0, result.output


def test_no_rule_fires(run):
    rules = "@Rule(Car())\ndef r(self): open('fired', 'w').close()"
    assert run("p.py", python(rules, "e = E(); e.reset(); e.run()")).exit_code == 0
    assert run("p.clp", '(defrule r => (open "fired" f "w")) (reset) (run)').exit_code == 0
    assert not Path("fired").exists()


def test_facts_declared_in_a_neighbouring_module_count(run):
    Path("parts").mkdir()
    Path("parts/sensors.py").write_text("def read(e, kinds): e.declare(kinds.Light(on=1))")
    text = python("@Rule(Light(on=1))\ndef r(self): pass")
    assert run("p.py", text).exit_code == 1
    assert run("p.py", text + "def later():\n from parts import sensors").exit_code == 0


def test_a_program_with_nothing_to_check_does_not_pass(run):
    result = run("p.py", python("", "input(); E().run()"))
    assert result.exit_code == 2 and "no engine with rules" in result.output


@pytest.mark.parametrize("program", ["slides-knn", str(BUILTINS["slides-knn"].twin_path)])
def test_our_own_programs_pass(program):
    assert CliRunner().invoke(commands, ["check", program]).output.startswith("no problems in 6 rules")


def test_facts_files_count(run):
    Path("a.fct").write_text("(order 1)")
    assert run("p.clp", "(defrule r (order ?) =>)", "--facts", "a.fct").exit_code == 0
    assert run("p.clp", "(defrule r (order ?) (stock) =>)", "--facts", "a.fct").exit_code == 1


@pytest.mark.skipif(not EXAMPLES.exists(), reason="needs Debian's clips-common")
@pytest.mark.parametrize(
    "name", ["animal", "auto", "cam", "dilemma1", "mab", "stove", "ttt", "wine", "zebra"]
)
def test_clips_own_examples_pass(run, name):
    result = run("p.clp", gzip.decompress((EXAMPLES / f"{name}.clp.gz").read_bytes()).decode("latin-1"))
    assert result.exit_code == 0, result.output


def _facts(*fields):
    return st.builds(
        lambda name, rest: f"({' '.join([name, *rest])})",
        st.sampled_from("abc"),
        st.lists(st.sampled_from(fields), max_size=3),
    )


PATTERNS = _facts("1", "2", "?", "$?", "~1", "1|2")
RULES = st.tuples(
    st.lists(PATTERNS | PATTERNS.map("(not {})".format) | PATTERNS.map("(exists {})".format), max_size=2),
    _facts("1", "2", "(+ 1 1)", "(create$ 1 2)"),
)


@settings(max_examples=150, deadline=None, derandomize=True)
@given(st.lists(_facts("1", "2"), min_size=1, max_size=3), st.lists(RULES, min_size=1, max_size=5))
def test_a_rule_that_fires_is_never_reported(facts, rules):
    text = f"(deffacts d {' '.join(facts)})" + "".join(
        f"(defrule r{n} {' '.join(conditions)} => (assert {fact}) (printout t r{n} crlf))"
        for n, (conditions, fact) in enumerate(rules)
    )
    engine = defrule.loads(text)()
    engine.reset()
    messages = " ".join(finding.message for finding in check(engine).findings)
    printed = []
    defrule.python.engine.runtime_of(engine).output = printed.append
    engine.run(200)
    assert not [name for name in "".join(printed).split() if f"rule {name} can" in messages]


def test_a_rule_that_a_later_method_of_its_name_replaces(run):
    rule = "    @Rule(Car(colour='red'))\n    def stop(self): pass\n"
    result = run("cars.py", HEAD + rule * 2)
    assert result.exit_code == 1
    assert "cars.py:12: rule stop can never fire: line 15 defines stop again" in result.output


def test_a_program_that_asks_before_it_makes_its_engine(run):
    rules = "    @Rule(Light(MATCH.colour))\n    def go(self, color): pass\n"
    result = run("cars.py", HEAD + rules + "c = input()\ne = E(); e.reset(); e.declare(Light(c)); e.run()")
    assert "takes color, which no pattern binds; did you mean colour?" in result.output
    assert "1 problem in 1 rule" in result.output
