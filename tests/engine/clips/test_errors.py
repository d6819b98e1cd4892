"""In each program, `‸` stands before the place that the error must point at."""

import pytest

import defrule
from defrule.model.errors import DefruleError, LoadError, RuleError
from tests.engine.clips.both import ours, real

BOX = "(deftemplate box (slot width (type INTEGER) (range 0 9)) (slot colour (allowed-symbols red)))\n"

CLIPS_REFUSES = [
    ("(defrule r (a) => (‸prinout t 1))", "no function named prinout; did you mean printout?"),
    ("(‸defrul r (a) =>)", "did you mean defrule?"),
    ("(defrule r (a ?name) => (println ‸?nme))", "?nme has no value here; did you mean ?name?"),
    ("(defrule r (a) (not (b ?x)) => (println ‸?x))", "bound only inside a not"),
    ("(defrule r (or (a ?x) (b)) => (println ‸?x))", "only some branches"),
    ("(defrule r (a ~‸?x) =>)", "?x has no value"),
    ("(defrule r (a ?x&:(> ?x ‸?y) ?y) =>)", "?y has no value"),
    ("(defrule r (a ‸?x|1) =>)", "?x has no value"),
    ("(defglobal ?*limit* = 1)\n(deffunction f () ‸?*limt*)", "did you mean ?*limit*?"),
    ("(defglobal ‸?x = 1)", "expected a global variable"),
    ("(defglobal ?*x* ‸1)", "expected ="),
    (BOX + "(defrule r (box (‸widht 1)) =>)", "box has no slot named widht; did you mean width?"),
    (BOX + "(deffacts d (box (‸size 1)))", "its slots are width, colour"),
    (BOX + "(defrule r ?b <- (box) => (modify ?b (‸color red)))", "did you mean colour?"),
    (BOX + "(deffacts d (box (width ‸a)))", "must be of type INTEGER, not a"),
    (BOX + "(deffacts d (box (width ‸10)))", "must be from 0 to 9, not 10"),
    (BOX + "(defrule r (box (colour ‸blue)) =>)", "must be one of red, not blue"),
    (BOX + "(assert (box (width ‸(str-cat 1))))", "which this call never returns"),
    (BOX + "(deffacts d (box (‸width 1 2)))", "exactly one value, not 2"),
    (BOX + "(defrule r (box (‸width $?w)) =>)", "exactly one value"),
    (BOX + "(deffacts d (box (width 1) (‸width 2)))", "given twice"),
    (BOX + "(defrule r (box ‸1 2) =>)", "expected a slot in brackets"),
    (
        BOX + "(defrule r (bx ‸(width 1)) =>)",
        "no deftemplate named bx before this point, so it has no slots; did",
    ),
    (BOX + "(deffacts d (bx (‸width 1)))", "did you mean box?"),
    (BOX + "(deffunction f () (any-factp ((?f ‸bx)) TRUE))", "did you mean box?"),
    ("(deftemplate t (slot id (default ?NONE)))\n(deffacts d ‸(t))", "id of t has no default"),
    ("(deftemplate t (multislot m (cardinality 2 3)))\n(deffacts d (t (‸m 1)))", "from 2 to 3 fields, not 1"),
    ("(defrule r (t 1) =>)\n(deftemplate ‸t (slot a))", "the defrule r has used it for ordered facts"),
    ("(deftemplate t (slot a (type ‸integer)))", "did you mean INTEGER?"),
    ("(deftemplate t (slot a (‸defualt 1)))", "did you mean default?"),
    ("(deftemplate t (slot a (type SYMBOL) (‸range 1 2)))", "does not apply"),
    ("(deftemplate t (slot a (type INTEGER) (default ‸x)))", "must be of type INTEGER"),
    ("(deftemplate t (slot a) (slot ‸a))", "defined twice"),
    ("(deftemplate t (‸a))", "expected slot or multislot"),
    ("(defrule ‸r (a) (println 1))", "has no =>"),
    ("(defrule r (a ?x) (b ‸$?x) =>)", "both for one field and for a multifield"),
    ("(defrule r (a $?x&‸b) =>)", "single value"),
    ("(defrule r (a ?x ‸(> ?x 1)) =>)", "needs : or ="),
    ("(defrule r (‸?x a) =>)", "expected a symbol as the first field"),
    ("(defrule r ?f <- (a) ‸?f <- (b) =>)", "bound already"),
    ("(defrule r (not ‸?f <- (b)) =>)", "inside not"),
    ("(defrule r (not (a) ‸(b)) =>)", "put several inside (and"),
    ("(defrule r (a) (‸logical (b)) =>)", "logical must come before"),
    ("(defrule r (a) (‸declare (salience 1)) =>)", "straight after"),
    ("(defrule r (declare (salience ‸10001)) =>)", "from -10000 to 10000"),
    ("(defrule r => (+ 1 ‸a))", "+ expects a number as argument 2, not a"),
    ("(defrule r => (+ 1 ‸(str-cat 2)))", "which str-cat never returns"),
    ("(defrule r => (‸abs 1 2))", "abs takes exactly 1 argument, not 2"),
    ("(deffunction f (?a))\n(defrule r => (‸f))", "f takes exactly 1 argument, not 0"),
    ("(deffunction ‸abs (?a))", "built in"),
    ("(deffunction f ($?a ‸?b))", "expected a closing bracket"),
    ("(deffunction f () (if TRUE ‸(println 1)))", "expected then"),
    ("(deffunction f () (‸break))", "only stand in a loop"),
    ("(deffunction f () (loop-for-count (?i 1 2) do (bind ‸?i 1)))", "cannot be bound"),
    ("(deffunction f () (switch 1 (case 1 then a) (case ‸1 then b)))", "same value"),
    ("(deffacts d (a ‸?x))", "?x has no value"),
    ("(defrule ‸NOPE::r =>)", "no module named NOPE"),
    ("(defmodule A (import ‸MAIN ?ALL))", "MAIN exports nothing"),
    (
        "(deffunction f ())\n(defmodule A)\n(defrule r => (‸f))",
        "module MAIN defines it, but A does not import",
    ),
    ("(defmodule A)\n(defmodule ‸A)", "defined already"),
    ("(defrule r (a ?x) => (println ‸?X))", "did you mean ?x?"),
    ("(defrule r (a ‸?x:(> ?x 1)) =>)", "as in ?x&:(...)"),
    ("(defrule r (a ?x) (test (‸?x > 1)) =>)", "> goes before its arguments"),
    ("(defrule r => (if TRUE then 1 ‸(else 2)))", "takes no brackets of its own"),
    ("(defrule r => (‸greet))\n(deffunction greet ())", "at <string>:2:1, must come before"),
    ("(defrule r => (assert (a (‸greet))))\n(deffunction greet ())", "named greet; its definition"),
    ("(defrule r => ‸?*b*)\n(defglobal ?*a* = 1 ?*b* = 2)", "at <string>:2:1, must come before"),
    ("(defrule r (box ‸(width 1)) =>)\n" + BOX, "at <string>:2:1, must come before"),
    ("(deffacts d (box (‸width 1)))\n" + BOX, "it has no slots; its definition"),
    ("(defrule ‸A::r =>)\n(defmodule A)", "at <string>:2:1, must come before"),
    ("(deffacts d (total (‸abbs 1)))", "and there is no function named abbs; did you mean abs?"),
]
WE_REFUSE = [
    (
        "(defrule a (x) => (println 1))\n(defrule b (y) => (println 2)‸ ; two\n(defrule c (z) =>)",
        "never closed",
    ),
    ("(defrule a\n  (x ?n\n  ‸(y ?n)\n  => (halt))", "the (x ... at line 2, column 3 is still open"),
    ("(defrule a\n(x ?n\n‸?f <- (y ?n)\n=>\n(halt))", "the (x ... at line 2, column 1 is still open"),
    ("(defrule a (x ?n) (not (y ?n) ‸=> (halt))", "the (not ... at line 1, column 19 is still open"),
    ("(defrule a =>\n  (if TRUE\n  then\n    (halt)\n  ‸(halt))", "the (if ... at line 2, column 3"),
    ("(defrule a\n  => (bind ?x (+ 1 2)\n     ‸(println ?x))\n(reset)\n(run)", "the (bind ... at line 2"),
    ("(defrule a => (println 1 ‸(assert (b)))", "the (println ... at line 1, column 15"),
    ("(deftemplate t (slot a (type INTEGER) ‸(slot b))", "the (slot ... at line 1, column 16"),
    ("(deffacts d\n (a 1)\n (a 2\n ‸(a 3))", "the (a ... at line 3, column 2"),
    ("(defrule a (x))\n  => (halt)‸)", "the defrule above is closed at line 1, column 15"),
    ("‸// rules\n(defrule a =>)", "a comment begins with a semicolon"),
    ("(reset)\n(run)\n‸yes", "answers are read from standard input"),
    ("(‸profile constructs)", "try defrule run --profile"),
    ('(defrule a => (println ‸"one))\n(defrule b => (println "two"))', "string is never closed"),
    ("(defrule a =>‸\n(defrule b =>))", "a closing bracket is missing"),
    ("(defrule a => ‸(defrule b =>))", "is a bracket missing above?"),
    ("(defrule a =>) ‸stray", "expected a construct or a command"),
    ("(defclass A (is-a ‸USR))", "there is no class named USR; did you mean USER?"),
    ("(defrule r (object (is-a ‸A)) =>)", "there is no class named A"),
    ("(defclass A (is-a USER) (slot size)) (defrule r (object (‸sise 1)) =>)", "did you mean size?"),
    ("(defrule r => (‸call-next-handler))", "can only stand in a message handler"),
    ("(defmethod f ((?a NUMBER ‸INTEGER)))", "INTEGER and NUMBER overlap"),
    ('(defrule r => (‸system "ls"))', "system is not supported"),
    ('(load ‸"no-such-file.clp")', "cannot read no-such-file.clp"),
    ("(println started)\n(reset)\n(run)\n(defrule late => (‸nope))", "no function named nope"),
]
FAILS_WHEN_RUN = [
    (
        "(defrule r (n ?x) => (println (* 2 ‸(+ 1 ?x)))) (assert (n a)) (run)",
        "+ expects a number as argument 2, not a",
    ),
    (
        "(defrule r (n ?x) => (println ‸(* (+ 1 1) ?x))) (assert (n a)) (run)",
        "* expects a number as argument 2, not a",
    ),
    ('(defrule r (n ?x) => ‸(< ?x ?x)) (assert (n "a")) (run)', '< expects a number as argument 1, not "a"'),
    (
        "(defrule r (n ?x) (test (and ?x ‸(> ?x 1))) =>) (assert (n a))",
        "> expects a number as argument 1, not a",
    ),
    (
        "(defrule r (n ?x&:(neq ?x 0)&:(> ‸(abs ?x) 1)) =>) (assert (n a))",
        "abs expects a number as argument 1",
    ),
    (
        "(deffunction f (?x)\n  (bind ?y 1)\n  ‸(/ ?y ?x))\n(defrule r => (f 0)) (run)",
        "/ cannot divide by zero",
    ),
    (
        "(deffunction f () (create$)) (defrule r => ‸(- (f) 1)) (run)",
        "- expects a number as argument 1, not ()",
    ),
    ("(defrule r => ‸(div 1 0)) (run)", "div cannot divide by zero"),
    (
        "(defrule r (n ?x) => ‸(nth$ 1 (bind ?x 2))) (assert (n 1)) (run)",
        "expects a multifield as argument 2",
    ),
    ("(deffunction f (?c) (if ?c then (bind ?x 1)) ‸(println ?x)) (f FALSE)", "?x has no value"),
    ("(deffunction f (?n) ‸(loop-for-count (?i 1 ?n) do)) (f 2.0)", "expects an integer as argument 2"),
    ("(deffunction f (?n) ‸(foreach ?i ?n)) (f 2)", "foreach expects a multifield"),
    (
        "(deftemplate t (slot a)) (deffunction f (?x) (assert ‸(t (a ?x)))) (f (create$ 1))",
        "exactly one value",
    ),
    ("(deftemplate t (slot abc)) (assert (t)) ‸(modify 1 (ab 1))", "did you mean abc?"),
    ("(assert (a)) ‸(modify 1 (b 1))", "needs a fact with slots"),
    ("(assert (a)) (do-for-fact ((?f a)) TRUE (retract ?f) (println ‸?f:implied))", "has been retracted"),
    ('(defrule r => ‸(eval "(nope)")) (run)', "eval failed in (nope): there is no function named nope"),
    ("(assert (t 1))\n‸(deftemplate t (slot a))", "while there are t facts"),
    (
        BOX + "(set-dynamic-constraint-checking TRUE) (foreach ?w (create$ 10) (assert ‸(box (width ?w))))",
        "0 to 9",
    ),
]


def check(marked, phrase, action, kind):
    before = marked[: marked.index("‸")].split("\n")
    line, column = len(before), len(before[-1]) + 1
    text = marked.replace("‸", "")
    with pytest.raises(kind) as caught:
        action(text)
    report = str(caught.value)
    assert report.startswith(f"<string>:{line}:{column}: ")
    assert phrase in report
    assert f"\n    {text.splitlines()[line - 1]}\n    {' ' * (column - 1)}^" in report


@pytest.mark.parametrize(("marked", "phrase"), CLIPS_REFUSES)
def test_refuses_what_clips_refuses(marked, phrase):
    assert real(marked.replace("‸", "")).complaint
    check(marked, phrase, defrule.loads, LoadError)


@pytest.mark.parametrize(("marked", "phrase"), WE_REFUSE)
def test_refuses_before_anything_runs(marked, phrase, capsys):
    check(marked, phrase, defrule.loads, LoadError)
    assert capsys.readouterr().out == ""


@pytest.mark.parametrize(("marked", "phrase"), FAILS_WHEN_RUN)
def test_points_at_the_call_that_failed(marked, phrase):
    assert real(marked.replace("‸", "").replace(") (", ")\n(")).complaint
    check(marked, phrase, ours, DefruleError)


def test_a_failed_action_names_its_rule_and_facts_and_leaves_the_engine_usable():
    engine = defrule.loads("(deffacts d (n 1) (n a)) (defrule add (n ?x) => (assert (m (+ ?x 1))))")()
    engine.reset()
    with pytest.raises(RuleError) as caught:
        engine.run()
    assert (caught.value.rule, caught.value.facts) == ("add", ("f-2 (n a)",))
    assert engine.run() == 1


def test_what_clips_only_warns_of_does_not_stop_the_program(capsys):
    text = """(deftemplate t (slot a))
        (defrule r ?f <- (t) => (retract ?f 9) (println (modify ?f (a 1)) (build "(defrule x => ?y)")))
        (assert (t))
        (run)
        (println (load-facts "no-such-file"))"""
    assert ours(text) == real(text).output
    assert capsys.readouterr().err.count("warning: ") == 4


def test_an_error_in_a_later_file_names_that_file(tmp_path):
    (tmp_path / "a.clp").write_text("(deffunction f () 1)")
    (tmp_path / "b.clp").write_text("\n(defrule r => (f) (g))")
    with pytest.raises(LoadError, match=r"b\.clp:2:20: there is no function named g"):
        defrule.load(tmp_path / "a.clp", tmp_path / "b.clp")


def test_files_given_in_the_wrong_order(tmp_path):
    (tmp_path / "rules.clp").write_text("(defrule r (box (width 1)) =>)")
    (tmp_path / "templates.clp").write_text(BOX)
    with pytest.raises(LoadError, match=r"templates\.clp:1:1, must come before"):
        defrule.load(tmp_path / "rules.clp", tmp_path / "templates.clp")


def test_a_batch_file_run_from_another_folder(tmp_path):
    (tmp_path / "beside.clp").write_text(BOX)
    (tmp_path / "all.bat").write_text("(load beside.clp)")
    with pytest.raises(LoadError, match="paths start from the current folder"):
        defrule.load(tmp_path / "all.bat")


def test_a_batch_file_cannot_include_itself(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "a.bat").write_text("(batch a.bat)")
    with pytest.raises(LoadError, match="includes itself"):
        defrule.load("a.bat")
