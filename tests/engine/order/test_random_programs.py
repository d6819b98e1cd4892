"""Random programs do here what they do in real CLIPS. Set PROGRAMS=5000 for the long run."""

import os

import pytest

from defrule.network import routines, sweep
from tests.engine.order.programs import random_program
from tests.engine.order.traces import clips_trace, python_trace, real_trace

PROGRAMS = int(os.environ.get("PROGRAMS", 300))
FIRST_SEED = int(os.environ.get("FIRST_SEED", 0))
SHARES = 10
# Each allows the engine more short cuts than the one before.
WATCHING = [("facts", "rules", "activations", "focus"), ("facts", "rules"), ()]


@pytest.fixture(params=range(SHARES))
def seeds(request, monkeypatch):
    """Half of the shares fuse joins and sweep at once, as only long runs otherwise would."""
    if request.param % 2:
        monkeypatch.setattr(routines, "CALLS_TO_GET_HOT", 2)
        monkeypatch.setattr(sweep, "MIN_GROWTH", -1)
        monkeypatch.setattr(sweep, "GROWTH_PER_ITEM", -1)
        monkeypatch.setattr(sweep, "MIN_INTERVAL", 1)
        monkeypatch.setattr(sweep, "SHORT", 0)
    size = PROGRAMS // SHARES
    return range(FIRST_SEED + request.param * size, FIRST_SEED + (request.param + 1) * size)


def agree(our_trace, program, strategies, seed):
    case = (program, strategies[seed % len(strategies)], WATCHING[seed % len(WATCHING)])
    assert our_trace(*case) == real_trace(*case), f"seed {seed}\n{program.constructs}\n{program.commands}"


def test_python_rules_fire_as_clips_does(seeds):
    for seed in seeds:
        agree(python_trace, random_program(seed), ["depth", "breadth", "depth", "lex", "mea"], seed)


def test_clips_programs_run_as_in_clips(seeds):
    strategies = ["depth", "breadth", "depth", "lex", "depth", "mea", "simplicity", "complexity"]
    for seed in seeds:
        agree(clips_trace, random_program(seed, clips_only=True), strategies, seed)
