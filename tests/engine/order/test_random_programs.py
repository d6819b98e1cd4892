"""Random programs do here what they do in real CLIPS. Set PROGRAMS=5000 for the long run."""

import os

import pytest

from tests.engine.order.programs import random_program
from tests.engine.order.traces import Oracle, clips_trace, python_trace

PROGRAMS = int(os.environ.get("PROGRAMS", 300))
FIRST_SEED = int(os.environ.get("FIRST_SEED", 0))
SHARES = 5  # for each setting of `haste`
# Each allows the engine more short cuts than the one before.
WATCHING = [("facts", "rules", "activations", "focus"), ("facts", "rules"), ()]


@pytest.fixture(params=range(SHARES))
def seeds(request, haste):
    size, share = PROGRAMS // (2 * SHARES), 2 * request.param + haste
    return range(FIRST_SEED + share * size, FIRST_SEED + (share + 1) * size)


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
