"""Random programs do here what they do in real CLIPS. Set PROGRAMS=5000 for the long run."""

import os
import warnings

import pytest

from tests.engine.order.object_programs import object_program
from tests.engine.order.programs import random_program
from tests.engine.order.traces import Oracle, clips_trace, python_trace

PROGRAMS = int(os.environ.get("PROGRAMS", 300))
FIRST_SEED = int(os.environ.get("FIRST_SEED", 0))
SHARES = 10
WATCHING = [("facts", "rules", "activations", "focus"), ("facts", "rules"), ()]
OTHER_ORDER = {2760, 2812, 3430, 4711}  # of the first 5,000 with objects: CLIPS overlooks a changing instance


@pytest.fixture(params=range(SHARES))
def seeds(request):
    size, share = PROGRAMS // SHARES, request.param
    return range(FIRST_SEED + share * size, FIRST_SEED + (share + 1) * size)


@pytest.fixture(scope="module")
def oracle():
    oracle = Oracle()
    yield oracle
    oracle.child.shutdown()
    assert oracle.crashes <= PROGRAMS // 200


def without_activations(trace):
    return [line for line in trace if not line.startswith(("==> Activation", "<== Activation"))]


def agree(oracle, our_trace, seeds, strategies, **options):
    """A long run meets the rare difference in activation lines that docs/limits.md gives for deep groups."""
    allowed = len(seeds) // 250
    for seed in seeds:
        program = random_program(seed, **options)
        case = (program, strategies[seed % len(strategies)], WATCHING[seed % len(WATCHING)])
        ours, real = our_trace(*case), oracle.trace(*case)
        if real is None or ours == real:
            continue
        message = f"seed {seed}\n{program.constructs}\n{program.commands}"
        assert allowed or ours == real, message
        assert without_activations(ours) == without_activations(real), message
        warnings.warn(f"seed {seed} differs in its activation lines", stacklevel=1)
        allowed -= 1


def test_python_rules_fire_as_clips_does(seeds, oracle):
    agree(oracle, python_trace, seeds, ["depth", "breadth", "depth", "lex", "mea"])


def test_clips_programs_run_as_in_clips(seeds, oracle):
    strategies = ["depth", "breadth", "depth", "lex", "depth", "mea", "simplicity", "complexity"]
    agree(oracle, clips_trace, seeds, strategies, clips_only=True)


def test_programs_with_objects_run_as_in_clips(seeds):
    """Real CLIPS crashes on more of these. In a long run a few differ, as docs/limits.md says."""
    strategies = ["depth", "breadth", "lex", "depth", "mea", "simplicity", "complexity"]
    oracle, other_lines, other_firings = Oracle(), [], []
    try:
        for seed in seeds:
            watched = ("instances", "slots", *WATCHING[seed % 2])
            case = (object_program(seed), strategies[seed % len(strategies)], watched)
            if (real := oracle.trace(*case)) is not None and (ours := clips_trace(*case)) != real:
                is_minor = without_activations(ours) == without_activations(real)
                (other_lines if is_minor else other_firings).append(seed)
    finally:
        oracle.child.shutdown()
    assert set(other_firings) <= OTHER_ORDER
    assert max(oracle.crashes, len(other_lines)) <= 2 + len(seeds) // 50
