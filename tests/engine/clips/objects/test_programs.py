"""Whole programs with objects: Debian's, Protégé's kind, the tools on them, and what must not crash."""

import copy
import gzip
import random
import re
from pathlib import Path

import pytest
from click.testing import CliRunner

import defrule
from defrule.scripts.main import commands
from tests.engine.clips.both import real
from tests.engine.clips.functions.engines import Ours
from tests.engine.clips.functions.oracle import FAILED, Oracle
from tests.engine.order.traces import our_output, real_output

EXAMPLES = Path("/usr/share/doc/clips-common/examples")
HOUSE = """
(defclass ROOM (is-a USER) (slot temperature (default 20)) (slot heater (default off)) (multislot people))
(defclass SHED (is-a USER))
(definstances house (kitchen of ROOM (temperature 17) (people ann)) (hall of ROOM))
(defrule switch-on ?r <- (object (temperature ?t&:(< ?t 18)) (heater off) (people $? ?p $?))
  => (send ?r put-heater on) (assert (thanks ?p ?r)))
(defrule heat ?r <- (object (is-a ROOM) (heater on)) => (modify-instance ?r (temperature 19)))
"""
ONTOLOGY = """; exported
;+ (version "3.5")
(defclass %3ACLIPS_TOP_LEVEL_SLOT_CLASS "Top-level slots" (is-a USER) (role abstract)
	(single-slot name_ (type STRING)
;+		(cardinality 0 1)
		(create-accessor read-write)))
(defclass Drink (is-a USER) (role abstract)
	(single-slot name_ (type STRING) (create-accessor read-write))
	(multislot goes_with (type INSTANCE)
;+		(allowed-classes Drink)
		(create-accessor read-write)))
(defclass Wine (is-a Drink) (role concrete)
	(single-slot sweet (type SYMBOL) (allowed-values FALSE TRUE) (create-accessor read-write)))
"""
INSTANCES = """; exported
([wines_Class1] of  Wine

	(goes_with [wines_Class2])
	(name_ "Rosé"))

([wines_Class2] of  Wine (name_ "Port") (sweet TRUE))
; the end"""
PAIRS = """(defrule pairs => (do-for-all-instances ((?w Drink)) (> (length ?w:goes_with) 0)
  (printout t ?w:name_ " " (send (instance-address * (nth 1 ?w:goes_with)) get-name_) crlf)))"""


@pytest.fixture
def command(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(line, typed="", **files):
        for name, text in files.items():
            (tmp_path / name.replace("_", ".")).write_text(text, encoding="utf-8")
        return CliRunner().invoke(commands, line.split(), input=typed).output

    return run


@pytest.mark.parametrize(("name", "firings"), [("dilemma2", "1 firing"), ("dilemma3", "80 firings")])
def test_debians_examples_run_as_in_clips(command, name, firings):
    text = gzip.decompress((EXAMPLES / f"{name}.clp.gz").read_bytes()).decode()
    assert f"agree on {firings} " in command("compare a.clp", a_clp=text)


def test_proteges_exports_load_either_way(command):
    files = {"w_pont": ONTOLOGY, "w_pins": INSTANCES, "r_clp": PAIRS}
    assert command("run w.pont w.pins r.clp", **files) == "Rosé Port\n"
    assert "agree on 1 firing" in command("compare w.pont w.pins r.clp")
    batch = f'(load* "w.pont") {PAIRS} (reset) (load-instances "w.pins") (run)'
    assert command("run b.clp", b_clp=batch) == "Rosé Port\n"


def test_a_range_may_be_open_as_protege_writes_it(command):
    program = """(defclass A (is-a USER) (single-slot low (type INTEGER) (range 30 %3FVARIABLE))
      (single-slot high (type FLOAT) (range %3FVARIABLE -1.5)))
    (defrule r => (make-instance a of A) (println (slot-range A low) (slot-range A high)) (send [a] print))"""
    respelt = program.replace("single-slot", "slot").replace("%3F", "?")
    assert command("run a.clp", a_clp=program) == real(f"{respelt}\n(run)").output
    assert "agree on 1 firing" in command("compare a.clp")


def test_common_slips_with_proteges_instances_are_explained(command):
    annotated = INSTANCES + "\n([wines_Class3] of  %3AINSTANCE-ANNOTATION)"
    assert "it is Protégé's own" in command("run w.pont w.pins", w_pont=ONTOLOGY, w_pins=annotated)
    assert "an instance goes in a definstances" in command("run all.clp", all_clp=ONTOLOGY + INSTANCES)


def test_a_file_with_an_error_gives_no_instances(command):
    batch = '(load* "w.pont") (println (load-instances "w.pins")) (instances)'
    output = command("run b.clp", b_clp=batch, w_pont=ONTOLOGY, w_pins=INSTANCES.replace("sweet", "swet"))
    assert "w.pins:7:42: the class Wine has no slot named swet; did you mean sweet?" in output
    assert "-1" in output.splitlines()
    assert "For a total" not in output


def test_the_debugger_explains_instances(command):
    typed = "break (ROOM (heater on))\ncontinue\nstep\nwhy [kitchen]\nwhy-not switch-on\nback 2\nfacts ROOM\n"
    output = command("debug h.clp", typed, h_clp=HOUSE)
    for expected in (
        "FIRE    1 switch-on: [kitchen]\n  ?r = [kitchen], ?t = 17, ?p = ann",
        "Breakpoint: [kitchen] (ROOM (temperature 17) (heater on) (people ann)) was asserted.",
        "modified in step 2 by heat: [kitchen]",
        "modified in step 1 by switch-on: [kitchen]",
        "No ROOM instance matches it. Nearest, of 2:",
        "temperature is 19, which fails ?t&:(< ?t 18)",
        "[0] facts ROOM\n[kitchen] (ROOM (temperature 17) (heater off) (people ann))",
    ):
        assert expected in output


def test_check_knows_which_classes_have_instances(command):
    assert "no problems" in command("check h.clp", h_clp=HOUSE).lower()
    output = command("check h.clp", h_clp=HOUSE + "(defrule tidy (object (is-a SHED)) =>)")
    assert "rule tidy can never fire: nothing makes any instance of SHED" in output


def test_compare_sees_a_slot_that_differs(command):
    output = command("compare a.clp --against b.clp", a_clp=HOUSE, b_clp=HOUSE.replace("19", "18"))
    assert "([kitchen] of ROOM (temperature 18)" in output


def test_the_trace_page_names_instances(command, tmp_path):
    command("run h.clp --trace t.html", h_clp=HOUSE)
    assert '"[kitchen]","(ROOM (temperature 19)' in (tmp_path / "t.html").read_text(encoding="utf-8")


def test_engines_of_one_class_keep_their_own_instances():
    program = defrule.loads(HOUSE)
    first, second = program(), program()
    for engine in (first, second):
        engine.record()
        engine.reset()
    assert first.run() == 2
    assert [each.evaluate("(send [kitchen] get-temperature)") for each in (first, second)] == [19, 17]
    assert "modified in step 3 by heat" in str(first.why("[kitchen]"))
    with pytest.raises(TypeError, match="while it has instances"):
        copy.deepcopy(first)
    assert copy.deepcopy(program()).evaluate("(progn (reset) (run) (send [kitchen] get-heater))") == "on"


def test_a_program_may_keep_the_names_that_it_has_used():
    program = """(deffunction send (?x) (* 2 ?x)) (deffunction make-instance (?x) (+ 1 ?x))
        (defrule r (object ?x) => (println (send (make-instance ?x)))) (assert (object 1)) (run)"""
    assert our_output([program]) == ["4"]


def test_old_programs_have_their_initial_object():
    rule = "(defrule r (object (is-a INITIAL-OBJECT) (name ?n)) => (println ?n))"
    assert our_output([rule, "(reset) (run)"]) == ["[initial-object]"]


@pytest.mark.parametrize(
    ("constructs", "call", "complaint"),
    [
        ("(defmessage-handler A go () (send ?self go))", "(send [a] go)", "10,000 deep"),
        ("(defmessage-handler A init after () (make-instance of A))", "(make-instance of A)", "10,000 deep"),
        (
            "(defmessage-handler A put-x after (?x) (message-duplicate-instance ?self))",
            "(send [a] put-x 1)",
            "deep",
        ),
        ("(defmethod f (?x) (f ?x))", "(f 1)", "10,000 deep"),
        (
            '(defclass B (is-a USER) (slot x (default-dynamic (eval "(make-instance of B)"))))',
            "(make-instance of B)",
            "deep",
        ),
        (
            "(defrule r ?a <- (object (x 1)) (test (send ?a put-x 2)) =>)",
            "(send [a] put-x 1)",
            "cannot change",
        ),
        (
            "(defrule r ?a <- (object (x 1)) (test (send ?a delete)) =>)",
            "(send [a] put-x 1)",
            "cannot change",
        ),
        ("(defmessage-handler A go () (reset) ?self:x)", "(send [a] go)", "has been deleted"),
        ("(defmessage-handler A go () (clear) (bind ?self:x 1))", "(send [a] go)", "has been deleted"),
        ("(defmessage-handler A init before () (reset))", "(make-instance of A)", "has been deleted"),
        ("", "(do-for-all-instances ((?i A)) TRUE (clear) ?i:x)", "has been deleted"),
        ("", "(progn (clear) (make-instance of A))", "has been removed"),
        ("", "(send [a] direct-modify 1)", "only modify-instance"),
        ("", "(send [a] put-x (void))", "needs a value"),
    ],
)
def test_what_cannot_be_done_is_an_error_and_leaves_the_engine_sound(constructs, call, complaint):
    engine = Ours("(defclass A (is-a USER) (slot x)) (make-instance a of A)")
    engine.value(constructs)
    outcome = engine.eval(call)
    assert outcome.value == FAILED
    assert complaint in outcome.complaint
    engine.value(
        "(clear) (defclass C (is-a USER)) (defrule c (object) => (println seen)) (make-instance of C)"
    )
    assert engine.eval("(run)").output == "seen\n"


def agree(texts, questions):
    oracle, engine = Oracle(), Ours()
    for text in texts:
        is_refused = oracle.eval(f'(build "{text}")').value != ("symbol", "TRUE")
        assert (engine.eval(text).value == FAILED) == is_refused, texts
    for question in questions:
        assert engine.eval(question)[:2] == oracle.eval(question)[:2], (question, texts)


@pytest.mark.parametrize("seed", range(40))
def test_random_class_hierarchies_have_clips_precedence(seed):
    chance, texts = random.Random(seed), ["(defclass C0 (is-a USER))"]
    for number in range(1, 9):
        names = chance.sample(["USER", *(f"C{n}" for n in range(number))], min(number, chance.randint(1, 3)))
        texts.append(f"(defclass C{number} (is-a {' '.join(names)}) (slot s{number % 3}) (slot t{number}))")
    agree(texts, [f"(if (class-existp C{n}) then (describe-class C{n}))" for n in range(9)])


@pytest.mark.parametrize("seed", range(40))
def test_random_methods_have_clips_precedence(seed):
    chance, signatures = random.Random(seed), {}
    types = ["", "INTEGER", "NUMBER", "SYMBOL", "OBJECT", "INTEGER SYMBOL", "LEXEME FLOAT", "NUMBER (> 2 1)"]
    for _ in range(8):
        parameters = [f"(?p{n} {chance.choice(types)})" for n in range(chance.randint(0, 2))]
        signatures[" ".join([*parameters, *[f"($?rest {chance.choice(types)})"] * chance.randint(0, 1)])] = (
            None
        )
    agree(
        [re.sub(r"\((\S+) \)", r"\1", f"(defmethod f ( {each}))") for each in signatures],
        ["(list-defmethods f)"],
    )


@pytest.mark.parametrize("condition", ["not", "exists"])
def test_an_instance_still_counts_while_its_change_is_delayed(condition):
    """CLIPS overlooks [b] once [a] has gone. It is right without the delay."""

    def program(grouping):
        return [
            "(defclass A (is-a USER) (slot x))",
            f"(defrule r ({condition} (object (is-a A))) => (println fired))",
            "(reset)",
            "(progn (make-instance a of A) (make-instance b of A))",
            f"({grouping} (send [b] put-x 1) (unmake-instance [a]))",
            "(run)",
        ]

    delayed = program("object-pattern-match-delay")
    assert our_output(delayed) == real_output(program("progn")) != real_output(delayed)


def test_a_failing_delete_handler_leaves_no_fact_without_support():
    engine = Ours()
    engine.eval("(defclass A (is-a USER))")
    engine.eval("(defmessage-handler A delete before () (div 1 0))")
    engine.eval("(defrule r (logical (need)) => (assert (early)) (make-instance a of A) (assert (late)))")
    engine.eval("(progn (assert (need)) (run))")
    assert engine.eval("(length$ (get-fact-list))").value == 3
    assert engine.eval("(retract 1)").value == FAILED
    assert engine.eval("(length$ (get-fact-list))").value == 0
