"""Below the stated limits nothing meets Python's own; past them the refusal is clear."""

import subprocess
import sys
from random import Random

import pytest

import defrule
from defrule.clips.reader import MAX_NESTING
from defrule.model.errors import DefruleError, LoadError
from tests.engine.clips.both import ours, real
from tests.engine.clips.test_programs import SECTIONS

DOWN = "(deffunction down (?n) (if (= ?n 0) then 0 else (+ 1 (down (- ?n 1)))))\n"


def test_a_deffunction_can_be_ten_thousand_calls_deep():
    assert ours(DOWN + "(defrule r => (println (down 10000))) (run)") == "10000\n"


@pytest.mark.parametrize(
    "call", ["(funcall f (- ?n 1))", '(eval (str-cat "(f " (- ?n 1) ")"))', "(sort f (- ?n 1) 0)"]
)
def test_calls_by_name_can_be_ten_thousand_deep(call):
    text = f"(deffunction f (?n $?more) (if (= ?n 0) then (print bottom) else {call}))\n(f 10000)"
    assert ours(text) == "bottom"


IN_A_SMALL_THREAD = """
import sys, threading, defrule
def work():
    try:
        defrule.loads(sys.argv[1])().run_batch()
    except defrule.DefruleError as error:
        sys.stderr.write(error.message)
threading.stack_size(2**20)
(thread := threading.Thread(target=work)).start()
thread.join()
sys.stderr.write(f"; limit {sys.getrecursionlimit()}")
"""


@pytest.mark.parametrize(
    "text",
    [
        "(deffunction f (?n) (funcall f (expand$ (create$ ?n)))) (f 1)",
        "(deffunction f (?n) (f ?n)) (watch deffunctions) (f 1)",
    ],
)
def test_recursion_fits_a_small_stack_and_leaves_the_limit_alone(text):
    done = subprocess.run([sys.executable, "-c", IN_A_SMALL_THREAD, text], capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (
        0,
        "functions call each other more than 10,000 deep; limit 1000",
    )


def test_a_long_chain_of_deffunctions():
    chain = "".join(f"(deffunction f{n + 1} () (+ 1 (f{n})))" for n in range(600))
    assert ours(f"(deffunction f0 () 0) {chain} (println (f600))") == "600\n"


@pytest.mark.parametrize("call", ["(f ?n)", "(funcall f ?n)", '(eval "(f 1)")', "(sort f 1 2)"])
def test_runaway_recursion_is_refused(call):
    with pytest.raises(DefruleError, match="call each other more than 10,000 deep"):
        ours(f"(deffunction f (?n $?more) (+ 1 (length$ (create$ {call})))) (f 1)")


@pytest.mark.parametrize(
    ("opening", "closing", "depth"),
    [
        ("(+ 1 ", ")", 500),
        ("(if (< ?n 0) then no else ", ")", 500),
        ("(if (bind ?n (+ ?n 1)) then ", ")", 500),
        ("(progn (loop-for-count 1 do (bind ?n (+ ?n 1)) ", " (break) (print never)) ?n)", 100),
        ("(foreach ?x (create$ a) ", ")", 100),
        ("(switch ?n (case 0 then no) (default ", "))", 300),
        ("(and TRUE (not ", "))", 300),
        ("(try ", ")", 100),
    ],
)
def test_deep_nesting(opening, closing, depth):
    text = f"(deffunction f (?n) (create$ {opening * depth} ?n {closing * depth} ?n))\n(println (f 1))"
    assert ours(text) == real(text).output != ""


def test_return_and_break_reach_out_of_deep_nesting():
    inner = (
        "(if TRUE then " * 150
        + "(print ?i) (if (= ?i ?stop) then (break)) (if (= ?i 3) then (return out))"
        + ")" * 150
    )
    text = f"(deffunction f (?stop) (loop-for-count (?i 1 5) {inner}) end)\n(println (f 2) (f 4))"
    assert ours(text) == real(text).output == "12end123out\n"


def test_a_deeply_nested_test():
    total = "(+ 1 " * 300 + "?n" + ")" * 300
    text = f"(defrule r (n ?n) (test (= {total} 301)) => (println ?n)) (assert (n 1) (n 2)) (run)"
    assert ours(text) == "1\n"


def test_thousands_of_arguments_and_cases():
    cases = " ".join(f"(case {n} then {-n})" for n in range(3000))
    body = f"(create$ (+ {'?n ' * 5000}) (< {'?n ' * 3000}) (switch ?n {cases}))"
    text = f"(deffunction f (?n) {body}) (println (f 2999))"
    assert ours(text) == "(14995000 FALSE -2999)\n"


def test_nesting_past_the_limit_is_refused():
    with pytest.raises(LoadError, match="nested more than 1,000 deep"):
        defrule.loads("(not " * (2 * MAX_NESTING) + "a" + ")" * (2 * MAX_NESTING))


def test_a_rule_with_too_many_alternatives_is_refused_before_anything_runs():
    with pytest.raises(LoadError, match="2:1: rule wide"):
        defrule.loads(f"(println started)\n(defrule wide {'(or (a) (b)) ' * 13} =>)")


def mutated(seed):
    random = Random(seed)
    tokens = random.choice(list(SECTIONS.values())).replace("(", " ( ").replace(")", " ) ").split(" ")
    tokens = [token for token in tokens if token]
    strays = [
        "()",
        "?",
        "$?",
        "&",
        "|",
        "~",
        "<-",
        "=>",
        ":",
        "=",
        "?*",
        "1e999",
        "A::",
        "?a:",
        '""',
        "\0",
        "9" * 30,
    ]
    for _ in range(random.randint(1, 2)):
        place = random.choice([n for n, token in enumerate(tokens) if token not in "()"])
        word = random.choice([token for token in tokens if token not in "()"] + strays * 5)
        tokens[place : place + random.randint(0, 1)] = random.choice([[], [word], [f"({word})"]])
    return " ".join(tokens)


@pytest.mark.parametrize("start", range(0, 600, 100))
def test_a_mangled_program_loads_or_gets_an_error_with_a_place(start):
    refused = 0
    for seed in range(start, start + 100):
        try:
            defrule.loads(mutated(seed))()
        except DefruleError as error:
            assert error.position, seed
            refused += 1
    assert 10 < refused < 100
