"""Whatever goes wrong in real CLIPS gives one clear message, and leaves no process behind."""

import subprocess
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

import defrule
from defrule.inspection.compare import ClipsFailure, Text
from defrule.inspection.compare.watchdog import watched

FINE = "(defrule first => (assert (go))) (defrule second (go) =>)"


@pytest.fixture
def children(monkeypatch):
    started, start = [], subprocess.Popen
    monkeypatch.setattr(subprocess, "Popen", lambda *a, **k: started.append(start(*a, **k)) or started[-1])
    yield started
    assert started and all(child.poll() is not None for child in started)


@pytest.mark.parametrize(
    ("original", "message"),
    [
        ("\n(defrule first => (nonesuch))", r"<string>:2:1: CLIPS 6.4.2 refuses this: .*'nonesuch'"),
        ("(defrule first => (/ 1 0))", r"stopped with an error in firing 1: .*divide by zero"),
        ("(defrule first => (while (neq (read) yes)))", "input has ended"),
        ("(defrule first => (while TRUE (printout t again)))", "no rule for 0.5 s since firing 1"),
    ],
)
def test_an_error_or_a_hang(clp, children, original, message):
    with pytest.raises(ClipsFailure, match=message):
        defrule.compare(clp(FINE), Text(original), timeout=0.5 if "TRUE" in original else 60)


def test_a_crash(children):
    class Port(defrule.KnowledgeEngine):
        @defrule.Rule()
        def first(self):
            children[0].kill()

    with pytest.raises(ClipsFailure, match="CLIPS crashed"):
        defrule.compare(Port, Text("(defrule first => (while TRUE))"))


def test_our_own_failure_is_raised_as_it_is(clp, children):
    with pytest.raises(defrule.RuleError, match="rule first failed"):
        defrule.compare(clp("(defrule first => (div 1 (- 1 1)))"))


@pytest.mark.parametrize("against", [(), Text(FINE)])
def test_our_own_side_hangs(clp, children, against):
    with pytest.raises(defrule.DefruleError, match=r"program.clp has fired no rule for 1 s since firing 1"):
        defrule.compare(clp("(defrule first => (while TRUE do))"), against, timeout=1)


def test_our_own_side_matches_for_too_long(clp, children):
    program = f"""(deffacts d {" ".join(f"(n {n})" for n in range(20))} (go))
        (defrule never (go) (n ?a) {"(n ?) " * 8} (n ?b&:(< (+ ?a ?b) 0)) =>)"""
    with pytest.raises(defrule.DefruleError, match=r"program.clp has fired no rule"):
        defrule.compare(clp(program), Text(FINE), timeout=0.2)


def test_a_port_hangs_in_another_thread(clp, children):
    port = clp("while True:\n try: sum(range(999))\n except Exception: pass", "port.py")
    with (
        ThreadPoolExecutor() as pool,
        pytest.raises(defrule.DefruleError, match=r"port.py has fired no rule"),
    ):
        pool.submit(defrule.compare, port, Text(FINE), timeout=0.2).result()


def test_waiting_for_an_answer_is_no_hang():
    assert watched(lambda: time.sleep(0.1) or "answered", lambda: None, 0.01) == "answered"


def test_more_alternatives_than_clips_can_read_are_refused_at_once(clp):
    alternatives = "|".join(f"v{n}" for n in range(20_000))
    with pytest.raises(defrule.DefruleError, match=r"program.clp:1:12: this pattern has 19,999 .* 4,096"):
        defrule.compare(clp(f"(defrule r (a {alternatives}) =>)"), timeout=5)


@pytest.mark.parametrize("options", [{"limit": -1}, {"timeout": 0}, {"timeout": float("nan")}])
def test_a_senseless_limit_gives_no_verdict(clp, options):
    with pytest.raises(defrule.DefruleError, match="compare takes a limit"):
        defrule.compare(clp(FINE), **options)
