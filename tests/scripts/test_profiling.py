import clips
import pytest

import defrule
from defrule import Fact, KnowledgeEngine, Rule
from defrule.inspection.cycles import cycle_report, find_cycle
from defrule.inspection.profile import Profile
from defrule.scripts.profiling import profiled

PING_PONG = """
(defrule start => (assert (ping 0)))
(defrule ping ?f <- (ping ?n) => (retract ?f) (assert (pong ?n)))
(defrule pong ?f <- (pong ?n) => (retract ?f) (assert (ping (+ ?n 1))))
"""
PAIRS = [
    "(deffacts d (n 1) (n 2) (n 3) (n 4))",
    "(defrule drop (n ?a) ?f <- (n ?b&:(> ?b ?a)) => (retract ?f))",
    "(defrule show (declare (salience -1)) (n ?) =>)",
    "(defrule idle (other) =>)",
]


def started(text):
    engine = defrule.loads(text)()
    engine.reset()
    return engine


@pytest.mark.parametrize("before_reset", [True, False])
def test_counts_are_those_that_clips_watches(before_reset, capfd):
    environment = clips.Environment()
    for construct in PAIRS:
        environment.build(construct)
    for command in ("(watch rules)", "(watch activations)", "(reset)", "(run)"):
        environment.eval(command)
    lines = capfd.readouterr().out.splitlines()

    def count(start, rule):
        return sum(line.startswith(start) and f" {rule}:" in line for line in lines)

    engine, profile = defrule.loads("".join(PAIRS))(), Profile()
    if before_reset:
        profile.observe(engine)
    engine.reset()
    profile.observe(engine)
    engine.run()
    assert count("FIRE", "drop") == 3
    assert {cost.name: (cost.firings, cost.matches) for cost in profile.costs()} == {
        rule: (count("FIRE", rule), count("==>", rule)) for rule in ("drop", "show", "idle")
    }


def test_the_slow_rule_comes_first_even_if_the_run_fails(capsys, monkeypatch):
    clock = [0.0]
    monkeypatch.setattr("defrule.inspection.profile.perf_counter", lambda: clock[0])

    class Engine(KnowledgeEngine):
        @Rule(salience=1)
        def quick(self):
            self.declare(Fact(1))

        @Rule(Fact(1))
        def slow(self):
            clock[0] += 0.2
            raise ValueError

    with pytest.raises(ValueError), profiled() as observe:
        observe(engine := Engine())
        engine.reset()
        engine.run()
    captured = capsys.readouterr()
    assert [line.split()[:2] for line in captured.err.splitlines()] == [
        ["rule", "firings"],
        ["slow", "1"],
        ["quick", "1"],
        ["total", "2"],
    ]
    assert not captured.out


@pytest.mark.parametrize("limit", [11, 1001])
def test_a_cycle_is_named_in_order_without_what_led_to_it(limit):
    engine = started(PING_PONG)
    engine.run(limit)
    report = cycle_report(engine)
    assert "went round ping -> pong -> ping" in report and "start" not in report
    assert f"next on f-{limit} (ping {limit // 2})" in report


def test_rules_that_keep_to_no_order_are_counted():
    engine = started("""
        (deffacts d (n 27))
        (defrule halve ?f <- (n ?n&:(evenp ?n)) => (retract ?f) (assert (n (div ?n 2))))
        (defrule triple ?f <- (n ?n&:(oddp ?n)) => (retract ?f) (assert (n (+ 1 (* 3 ?n)))))""")
    engine.run(111)  # Collatz's sequence from 27: 41 odd steps and 70 even ones
    cycle = find_cycle(engine)
    assert not cycle.order
    assert {rule.name: count for rule, count in cycle.counts.items()} == {"halve": 70, "triple": 41}


def test_nothing_is_said_if_nothing_repeats():
    engine = started(PING_PONG)
    assert cycle_report(engine) == ""
    engine.run(3)
    assert cycle_report(engine) == ""
