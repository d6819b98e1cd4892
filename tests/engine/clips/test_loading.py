"""Programs with slips in them: what is reported, and what still runs."""

import pickle
import random
import re

import pytest

import defrule
from defrule.clips.brackets import still_open
from defrule.model.errors import LoadError
from tests.engine.clips.both import ours, real

SLIPS = """(deftemplate box (slot width (type integer)))
(deffunction half (?n) (/ ?m 2))
(defrule wide (box (width ?w)) => (println ?w))
(defrule open
  (lid ?state
  (box)
  => (println ?state))
(defrule one => (println one)))
some loose words
(defrule halve => (println (half 4)))
(defrule quote => (println "oops))
(defrule two (declare (salience -1)) => (println "two"))
(prinln three)
(reset)
(run)
"""
SOUND = """(deftemplate box
  (slot width (default 1))
  (multislot tags))
(deffacts start
  (box (width 2) (tags "(" a))
  (lid open))
(defrule wide ; (
  ?box <- (box (width ?w&:(> ?w 1)))
  (not (lid shut))
  =>
  (modify ?box (width (- ?w 1)))
  (println "wide)" ?w))
(defrule last
  (declare (salience -1))
  =>
  (println last))
"""
TYPED = """(deftemplate t (slot i (type INTEGER) (range 0 9)) (slot big (type INTEGER) (range 10 20))
  (slot s (type SYMBOL)) (slot n (type NUMBER)) (slot ab (allowed-values a b)) (slot cd (allowed-values c d))
  (slot any) (multislot m (type SYMBOL) (cardinality 2 3)))
"""


def test_every_error_is_reported_but_not_those_that_follow_from_it():
    with pytest.raises(LoadError) as caught:
        defrule.loads(SLIPS)
    assert [error.position.line for error in caught.value.errors] == [1, 2, 6, 9, 11, 13]
    assert caught.value.position.line == 1
    assert str(caught.value).endswith("\n6 errors")
    assert str(pickle.loads(pickle.dumps(caught.value))) == str(caught.value)


def test_keep_going_runs_what_is_sound_and_names_the_rest(capsys):
    assert ours(SLIPS, keep_going=True) == "one\ntwo\n"
    said = capsys.readouterr().err
    assert re.findall("left out (.*?):", said) == [
        *["the deftemplate box", "the deffunction half", "the defrule wide", "the defrule open", "this text"],
        *["the defrule halve", "the defrule quote", "this command"],
    ]
    assert "it needs the deffunction half, which has an error" in said


def test_a_bracket_lost_anywhere_costs_only_its_construct(capsys):
    closers = [token.start() for token in re.finditer(r'".*?"|;.*|(\))', SOUND) if token[1]]
    for at in closers:
        program = defrule.loads(SOUND[:at] + SOUND[at + 1 :], keep_going=True).program
        spoilt = re.findall(r"(?m)^\((\w+ \w+)", SOUND[:at])[-1]
        first, *others = program.omissions
        assert (first.what, "bracket is missing" in first.error.message) == (f"the {spoilt}", True)
        assert 0 <= first.error.position.line - (SOUND.count("\n", 0, at) + 1) <= 1
        assert all(omission.follows for omission in others)


def test_any_damage_is_reported_in_its_place_or_loads(capsys):
    chance = random.Random(5)
    for _ in range(300):
        letters = list(SOUND * chance.choice([1, 10]))
        for _ in range(chance.randint(1, 4)):
            letters[chance.randrange(len(letters))] = chance.choice(["", "(", ")", '"', ";", "\n", "\n(run)"])
        text = "".join(letters)
        for omission in defrule.loads(text, keep_going=True).program.omissions:
            assert omission.error.position.text == text.split("\n")[omission.error.position.line - 1]


def test_a_spare_bracket_is_passed_over_as_in_clips(capsys):
    text = '(defrule one => (println one)))\n(build "\n(defrule two => (println two))")\n(reset)\n(run)'
    assert ours(text) == real(text.replace(")))", "))")).output == "one\ntwo\n"
    assert capsys.readouterr().err.startswith("warning: <string>:1:31: this bracket closes nothing")


def test_a_rule_defined_twice(capsys):
    text = "(defrule r => (println 1))\n(defrule r => (println 2))\n(reset)\n(run)"
    assert ours(text) == real(text).output
    assert (
        ":2:10: this defrule replaces the one of the same name, r, at <string>:1:1" in capsys.readouterr().err
    )
    ours(text.replace("\n", "\n(undefrule r)\n", 1))
    ours(text.replace("\n", "\n(defmodule OTHER)\n", 1))
    assert not capsys.readouterr().err


@pytest.mark.parametrize(
    "action", ["(class ?id yes)", "(item ?id big)", "(sunny)", "(if ?id then (class ?id yes))"]
)
def test_a_fact_among_the_actions_gets_a_hint(action):
    fact = re.search(r"\([^()]*\)", action)[0]
    with pytest.raises(LoadError, match=re.escape(f"write (assert {fact})")):
        defrule.loads(f"(defrule r (item ?id ?) => {action})")


@pytest.mark.parametrize(
    ("rule", "phrase"),
    [
        ("(t (i ?x) (s ?x)) =>", "both any SYMBOL and any INTEGER from 0 up to 9"),
        ("(t (i ?x)) (t (big ?x)) =>", "can never match"),
        ("(t (ab ?x)) (not (t (cd ?x))) =>", "both c or d and a or b"),
        ("(t (i =(str-cat a))) =>", "and any STRING"),
        ("(a b&~b) =>", "both b and not b"),
        ("(t (m a)) =>", "from 2 to 3 fields, not 1"),
        ("(t (i ~a)) =>", "rules nothing out"),
        ("(t (s ?x&:(> ?x 1))) =>", "> expects a number as argument 1, but ?x holds any SYMBOL"),
        ("(a ?x) (t (m ?x $?)) => (+ 1 ?x)", "argument 2, but ?x holds any SYMBOL"),
        ("(a ?x&b|c) => (+ ?x 1)", "?x holds b or c"),
        ("?f <- (t) => (+ ?f 1)", "FACT-ADDRESS"),
        ("(a $?x) => (+ ?x 1)", "?x is a multifield"),
        ("(a ?x) => (nth$ 1 ?x)", "?x is a single field"),
        ("(a $?x) => (assert (t (any $?x)))", "the slot any holds one value"),
    ],
)
def test_warns_of_the_constraint_violations_that_clips_refuses(rule, phrase, capsys):
    text = f"{TYPED}(defrule r {rule})\n(println ran)"
    assert real(text).complaint
    assert ours(text) == "ran\n"
    assert phrase in capsys.readouterr().err


def test_a_pair_of_slots_gets_a_warning_just_where_clips_refuses_it(capsys):
    slots = ["i", "big", "s", "n", "any"]
    for first in slots:
        for second in slots:
            text = f"{TYPED}(defrule r (t ({first} ?x)) (t ({second} ?x)) =>)"
            defrule.loads(text)
            assert bool(capsys.readouterr().err) == bool(real(text).complaint), (first, second)


@pytest.mark.parametrize(
    "rule",
    [
        "(t (s ?x)) => (bind ?x 1) (+ ?x 1)",
        "(a ?x) (not (t (s ?x))) => (+ ?x 1)",
        "(t (ab ?x)) (t (i ~?x) (n 1|?x)) =>",
        "(t (s ?x)) => (foreach ?x (create$ 1) (+ ?x 1))",
        "(t (m $?x ?y)) => (assert (t (m ?y ?x))) (str-length ?y)",
    ],
)
def test_sound_rules_get_no_warning(rule, capsys):
    text = f"{TYPED}(defrule r {rule})"
    assert (ours(text), capsys.readouterr().err) == ("", real(text).complaint)


@pytest.mark.parametrize(
    "conditions",
    [
        "(or (logical (a)) (logical (b)))",
        "(or (logical (a)) (b)) (c)",
        "(and (logical (a)) (c))",
        "(logical (c)) (or (logical (a) (b)) (and (logical (b)) (a)))",
        "(or (logical (a)) (logical (b) (not (d)))) (logical (c))",
        "(logical (or (a) (and (b) (c))) (logical (c)))",
    ],
)
@pytest.mark.parametrize("order", ["1 2 3", "3 1 2", "2 3 1"])
def test_logical_conditions_within_or_and_and(conditions, order):
    retractions = "".join(f"(retract {index})\n(facts)\n" for index in order.split())
    text = f"(defrule r {conditions} => (assert (e (gensym))))\n(assert (a) (b) (c))\n(run)\n{retractions}"
    assert (ours(text), "") == real(text)[1:]


def test_a_field_that_begins_with_a_call_is_single():
    """CLIPS 6.4.2 matches nothing here, and crashes on some other facts, so it is not asked."""
    rule = "(defrule r (row $?half / =(create$ z)|$?half) => (println ?half))"
    assert ours(f"{rule} (assert (row a b / a b)) (run) (println end)") == "end\n"


def test_an_unknown_slot_in_a_query_fails_only_when_it_is_read(capsys):
    text = "(deftemplate t (slot a))\n(deffunction f () (any-factp ((?f t)) ?f:b))\n(println (f))\n"
    assert ours(text) == real(text).output
    assert "t has no slot named b" in capsys.readouterr().err
    with pytest.raises(defrule.DefruleError, match="no slot named b"):
        ours(text + "(assert (t))\n(f)")


def test_what_is_open_is_followed_from_line_to_line():
    unclosed, seen = "", []
    for line in ['(a "(" ; )', '(b "one\\', 'two \\" )', '"))']:
        seen.append(unclosed := still_open(unclosed, line))
    assert seen == ["(", '(("', '(("', ""]


@pytest.mark.parametrize(
    "watch", ["(watch rules)", "(watch rules stop)", "(watch rules go)", "(watch facts)"]
)
def test_a_watched_rule_that_halts_is_named(watch):
    """CLIPS's console prints its warnings on standard output."""
    rules = "(defrule stop => (halt) (halt) (println after))\n(defrule go => (println go))"
    text = f"{rules}\n{watch}\n(reset)\n(run)\n"
    clips = real(text)
    assert ours(text) == clips.output + clips.complaint
    assert ours(f"{text}(halt) (run)").count("halted") == clips.complaint.count("halted")


def test_load_takes_what_is_sound_as_clips_does(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "r.clp").write_text(
        "(defrule a => (nope))\n(defrule b (x $?x) => (println b)))\n(defrule c => ?x)"
    )
    text = "(println (load* r.clp))\n(rules)"
    assert ours(text, keep_going=True) == real(text).output
    assert capsys.readouterr().err.count("warning: ") == 3
    assert defrule.loads("")().evaluate("(load* r.clp)") == "FALSE"
    assert capsys.readouterr().err.count("warning: ") == 3
