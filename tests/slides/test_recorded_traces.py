"""Our KNN, in Python and in CLIPS, fires as the slides' own rules did in real CLIPS."""

import re

import pytest
from click.testing import CliRunner

from defrule.rules.builtin import KNN_TWIN
from defrule.scripts import run
from tests.slides.record import CASES, clips_trace, given_facts, recording


def as_the_slides_would_print(trace):
    """Our rules also assert each prediction, which takes a fact's number, and they end its line."""
    predictions = [int(index) for index in re.findall(r"==> f-(\d+) +\(prediction ", trace)]

    def renumbered(match):
        index = int(match[1])
        return f"f-{index - sum(taken < index for taken in predictions)}"

    trace = re.sub(r"==> f-\d+ +\(prediction .*\n", "", trace)
    trace = re.sub(r"(is predicted as in \w+)\n", r"\1", trace)
    return re.sub(r"f-(\d+)", renumbered, trace)


def firings(trace):
    """Without the padding, which depends on a fact's number."""
    return [line.split() for line in trace[trace.index("FIRE") :].splitlines()]


@pytest.mark.parametrize("case", CASES)
def test_the_twin_in_real_clips(case):
    trace = clips_trace([KNN_TWIN], given_facts(case))
    assert firings(as_the_slides_would_print(trace)) == firings(recording(case))


@pytest.mark.parametrize("case", CASES)
@pytest.mark.parametrize("program", ["slides-knn", str(KNN_TWIN)], ids=["python", "twin"])
def test_our_engine(program, case, tmp_path):
    facts = tmp_path / "items.fct"
    facts.write_text("\n".join(given_facts(case)))
    arguments = [program, "--facts", str(facts), "--watch", "rules,facts"]
    result = CliRunner().invoke(run.command, arguments, catch_exceptions=False)
    assert result.exit_code == 0
    assert firings(as_the_slides_would_print(result.stdout)) == firings(recording(case))
