"""CLIPS files on both sides."""

from pathlib import Path

import pytest

import defrule
from defrule.inspection.compare import Text

COUNT = "(deffacts start (n 0)) (defrule count ?f <- (n ?n) => (retract ?f) (assert (n (+ ?n 1))))"


def compare(*arguments, **options):
    return defrule.compare(*arguments, **{"timed": False, **options})


def test_text_that_looks_like_a_trace_is_only_text(clp):
    program = r"""
        (deftemplate box (slot a) (multislot b) (slot c))
        (deffacts start (box (a ")") (b "(" "" "
" " ..." [i] é "\"")) (empty) (odd "==> " ... -0.0 1e999))
        (defrule fill ?box <- (box (c nil)) (odd $?) (empty)
          => (printout t "FIRE    1 fill: f-1" crlf "==> " "f-9" " (x)" crlf "<== ") (modify ?box (c ?box)))
        (defrule filled (box (c ~nil)) => (printout t "==> "))"""
    comparison = compare(clp(program))
    assert (comparison.verdict, comparison.firings) == ("agree", 2)


@pytest.mark.parametrize(("ours", "theirs"), [("1", "1.0"), ("a", '"a"'), ("0.3", "(+ 0.1 0.2)")])
def test_two_clips_programs_need_the_very_same_values(clp, ours, theirs):
    program = "(deffacts start (value {}))"
    assert compare(clp(program.format(ours)), Text(program.format(theirs))).verdict == "results"


def test_a_modified_slot_shows_in_the_next_firing(clp):
    program = """(deftemplate t (slot a) (slot b (default x)) (slot c (default 1))) (deffacts start (t))
        (defrule change ?f <- (t (a nil)) => (modify ?f (a set) (c {})))
        (defrule look ?f <- (t (a set)) => (retract ?f))"""
    comparison = compare(clp(program.format(2)), Text(program.format(3)))
    assert comparison.divergence.clips.facts == ("(t (a set) (b x) (c 3))",)
    assert comparison.verdict == "firings"


def test_both_sides_read_the_same_lines_and_are_timed(clp):
    program = """(defrule ask => (assert (got (read) (readline) (read))))
        (defrule tell (got ?a ?b ?c) => (printout t (+ ?a 1) ?b ?c crlf))"""
    comparison = compare(clp(program), typed="41 ignored\ntwo wörds\n", timed=True)
    assert (comparison.verdict, comparison.firings) == ("agree", 2)
    assert comparison.seconds > 0 and comparison.clips_seconds > 0


def test_a_program_of_the_slides_era_with_modules(clp):
    program = """
        (defrule early => (printout t (nth 1 (create$ in MAIN))))
        (defmodule MAIN (export ?ALL))
        (deffunction MAIN::println (?x) (printout t "own " ?x crlf))
        (defrule MAIN::start (initial-fact) => (assert (list a b)) (focus B))
        (defmodule A (export ?ALL))
        (deffunction A::second (?list) (nth 2 ?list))
        (defmodule B (import MAIN ?ALL) (import A ?ALL))
        (defrule B::look ?f <- (list $?all&:(member b ?all))
          => (println (nth 1 ?all)) (printout t\N{NO-BREAK SPACE}(second ?all) (length "four") ?f crlf))"""
    comparison = compare(clp(program))
    assert (comparison.verdict, comparison.firings) == ("agree", 3)


def test_a_batch_file_that_drives_itself(clp):
    clp("(defrule see (n ?n) => (unwatch all) (printout t ?n crlf))", "rules.clp")
    program = """(clear) (watch all) (load "rules.clp")
        (deffunction go (?n) (reset) (assert (n ?n) (n 0)) (run))
        (go 5) (facts) (unwatch rules) (go 7) (exit) (go 8)"""
    comparison = compare(clp(program), timed=True)
    assert (comparison.verdict, comparison.firings) == ("agree", 4)
    assert comparison.clips_seconds > 0


def test_facts_and_strategy_reach_both_sides(clp):
    program, facts = clp("(defrule see (n ?n) => (printout t ?n))"), clp("(deffacts f (n 1) (n 2))", "n.fct")
    assert compare(program, facts=facts, strategy="breadth").firings == 2
    depth = Text("(set-strategy depth)" + Path(program).read_text())
    assert compare(program, depth, facts=facts, strategy="breadth").verdict == "order"


def test_the_limit(clp):
    comparison = compare(clp(COUNT), limit=3000, timed=True)  # more than one message of the child's
    assert "agree on the first 3,000 firings (defrule" in str(comparison)
    stopping = Text(COUNT.replace("(n ?n)", "(n ?n&:(< ?n 5))"))
    assert compare("program.clp", stopping, limit=4).agree
    assert compare("program.clp", stopping, limit=5).divergence.number == 6


def test_a_file_is_written_once(clp):
    clp("first\n", "log.txt")
    program = """(defrule log => (open "log.txt" log "a") (printout log second crlf) (close log)
        (open "log.txt" log) (printout t (read log) (read log) (read log)))"""
    assert compare(clp(program), timed=True).agree
    assert Path("log.txt").read_text() == "first\nsecond\n"


@pytest.mark.parametrize("first", ["", "(initial-fact)"])
@pytest.mark.parametrize("others", ["", "job"])
def test_a_module_that_imports_the_initial_fact(clp, first, others):
    program = f"""(defmodule MAIN (export deftemplate initial-fact job)) (deftemplate job)
        (defrule start => (focus A))
        (defmodule A (import MAIN deftemplate initial-fact {others}))
        (defrule idle {first} (not (busy)) =>)"""
    comparison = compare(clp(program))
    assert (comparison.verdict, comparison.firings) == ("agree", 2)


def test_a_warning_is_shown_once(clp, capsys):
    assert compare(clp("(defrule r => (retract 9))"), timed=True).seconds
    assert capsys.readouterr().err.count("warning") == 1


def test_a_side_that_fires_more_does_not_differ_only_in_order(clp):
    program = "(deffacts start (n 1) (n 2)) (defrule see (n ?) =>)"
    longer = program + "(defrule last (declare (salience -1)) =>)"
    assert compare(clp(program), Text(longer)).verdict == "firings"
    assert compare(clp(longer), Text(program)).verdict == "firings"


@pytest.mark.parametrize(("opening", "verb"), [("", "replaces"), ("(clear)", "removes")])
def test_one_file_does_not_hide_anothers_rules(clp, opening, verb):
    right = "(defrule say => (println right))"
    files = [clp(right.replace("right", "wrong"), "bad.clp"), clp(opening + right, "good.clp")]
    for sides in [(files, Text(right)), ("good.clp", files)]:
        with pytest.raises(defrule.LoadError, match=f"good.clp:1:1: this {verb} the rule say of bad.clp"):
            compare(*sides)
    assert "use --against" in compare(files).notes[0]


def test_rules_of_one_name_that_all_get_their_turn(clp):
    texts = [
        "(defrule say =>) (reset) (run)",
        "(defrule say =>)",
        "(defmodule A) (defrule say =>) (reset) (run)",
    ]
    files = [clp(text, f"{number}.clp") for number, text in enumerate(texts)]
    assert compare(files, files).agree


def test_final_facts_keep_their_types_and_all_their_digits(clp):
    program = '(deffacts d (v (sym-cat 1) 2.0 "3" [i] (/ 1 3) (* 1e308 10)) (v) (w a 1e-300))'
    assert compare(clp(program)).agree
    assert not compare("program.clp", Text(program.replace("(/ 1 3)", "0.333333333333333"))).agree
    assert not compare("program.clp", Text(program.replace("(sym-cat 1)", "1"))).agree
