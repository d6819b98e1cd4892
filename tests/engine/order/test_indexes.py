"""The matcher's indexes and codes change no order: each session is large enough to bring one into use."""

import random

import pytest

from tests.engine.order.traces import our_output, real_output

EDGES = [0, -1, -2, 2**30 - 1, 2**30, -(2**30), 2**61 - 2, 2**61 - 1, 2**61, -(2**61), 2**63 - 2]


def assert_as_in_clips(forms):
    expected = real_output(forms)
    assert expected and our_output(forms) == expected


@pytest.mark.parametrize("seed", range(12))
def test_many_joins_read_one_pattern(seed):
    chance = random.Random(seed)

    def rule(number):
        shared = [
            "(b ?x)",
            "(not (b ?x))",
            "(exists (b ?x))",
            "(not (and (b ?x) (b ?y&~?x)))",
            "(b ?x) (b ?)",
        ]
        firsts = [f"(a {number} ?x)"] * 5 + [f"(b ?x&:(> ?x {number % 3}))", "(b ?x)"]
        first = chance.choice(firsts) if number < 30 else firsts[0]  # or a late rule may differ
        return f"(defrule r{number} {first} {chance.choice(shared)} =>)"

    def change():
        kind = chance.choice("ab")
        options = [
            f"(assert (a {chance.randrange(40)} {chance.randrange(4)}))",
            f"(assert (b {chance.randrange(4)}))",
            f"(do-for-fact ((?f {kind})) TRUE (retract ?f))",
            f"(do-for-all-facts ((?f {kind})) TRUE (retract ?f))",
            "(reset)",
        ]
        return chance.choices(options, [20, 12, 14, 3, 1])[0]

    forms = [*map(rule, range(30)), "(reset)", "(watch activations)"]
    for number in range(30, 40):
        forms += [change() for _ in range(15)]
        forms.append(rule(number) if number % 3 else f"(undefrule r{number - 30})")
    assert_as_in_clips(forms)


@pytest.mark.parametrize("seed", range(6))
def test_a_left_memory_fills_is_searched_and_empties(seed):
    chance = random.Random(seed)
    forms = [
        "(defrule pair (go) (a ?n ?k) (b ?k ?) =>)",
        "(defrule lone (go) (a ?n ?k) (not (b ?k ?n)) =>)",
        "(reset)",
        "(watch activations)",
    ]
    for turn in range(4):
        forms += [f"(assert (a {turn}{n} {chance.randrange(25)}))" for n in range(chance.randrange(40))]
        forms.append("(assert (go))")
        forms += [f"(assert (b {chance.randrange(25)} {turn}{n}))" for n in range(chance.randrange(12))]
        forms.append("(do-for-fact ((?f b)) TRUE (retract ?f))")
        forms.append("(do-for-fact ((?f go)) TRUE (retract ?f))")
    assert_as_in_clips(forms)


@pytest.mark.parametrize("integer", EDGES)
def test_an_integer_is_the_same_worked_out_or_written(integer):
    forms = [
        "(deftemplate wide (slot a) (slot b) (slot c) (slot d) (slot e) (slot f))",
        f"(deffacts given (seed {integer - 1}) (written {integer}) (twin {integer}))",
        "(defrule make (seed ?n) => (assert (made (+ ?n 1)) (twin (+ ?n 1)) (wide (f (+ ?n 1)) (a ?n))))",
        "(defrule j (made ?n) (written ?n) ?w <- (wide (f ?n) (b nil)) => (println ?n) (modify ?w (b ?n)))",
        f"(defrule constant (made {integer}) (not (made ~{integer})) => (println constant))",
        "(reset)",
        "(run)",
        "(facts)",
    ]
    assert_as_in_clips(forms)
