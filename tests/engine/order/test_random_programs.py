"""Random programs do here what they do in real CLIPS. Set PROGRAMS=5000 for the long run."""

import os

import pytest

from defrule import runtime
from defrule.network import nodes, routines, suspension, sweep
from tests.engine.order.programs import random_program
from tests.engine.order.traces import Oracle, clips_trace, python_trace

PROGRAMS = int(os.environ.get("PROGRAMS", 300))
FIRST_SEED = int(os.environ.get("FIRST_SEED", 0))
SHARES = 10
# Each allows the engine more short cuts than the one before.
WATCHING = [("facts", "rules", "activations", "focus"), ("facts", "rules"), ()]


@pytest.fixture(params=range(SHARES))
def seeds(request, monkeypatch):
    """Half of the shares take at once the short cuts that only long runs otherwise would."""
    if request.param % 2:
        monkeypatch.setattr(routines, "CALLS_TO_GET_HOT", 1)
        monkeypatch.setattr(runtime, "MOST_AT_ONCE", 3)
        monkeypatch.setattr(sweep, "MIN_GROWTH", -1)
        monkeypatch.setattr(sweep, "GROWTH_PER_ITEM", -1)
        monkeypatch.setattr(sweep, "MIN_INTERVAL", 1)
        monkeypatch.setattr(sweep, "SHORT", 0)
        monkeypatch.setattr(suspension, "LARGE", 0)
        monkeypatch.setattr(nodes, "TRIALS", 1)
    size = PROGRAMS // SHARES
    return range(FIRST_SEED + request.param * size, FIRST_SEED + (request.param + 1) * size)


@pytest.fixture(scope="module")
def oracle():
    oracle = Oracle()
    yield oracle
    oracle.child.shutdown()
    assert oracle.crashes <= PROGRAMS // 200


def agree(oracle, our_trace, program, strategies, seed):
    case = (program, strategies[seed % len(strategies)], WATCHING[seed % len(WATCHING)])
    ours, real = our_trace(*case), oracle.trace(*case)
    assert real is None or ours == real, f"seed {seed}\n{program.constructs}\n{program.commands}"


def test_python_rules_fire_as_clips_does(seeds, oracle):
    for seed in seeds:
        agree(oracle, python_trace, random_program(seed), ["depth", "breadth", "depth", "lex", "mea"], seed)


def test_clips_programs_run_as_in_clips(seeds, oracle):
    strategies = ["depth", "breadth", "depth", "lex", "depth", "mea", "simplicity", "complexity"]
    for seed in seeds:
        agree(oracle, clips_trace, random_program(seed, clips_only=True), strategies, seed)
