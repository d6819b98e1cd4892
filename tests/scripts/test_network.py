from pathlib import Path

import clips
import pytest
from click.testing import CliRunner

import defrule
from defrule.inspection.topology import Role, topology
from defrule.scripts.main import commands

CONSTRUCTS = [
    "(deffacts d (a 1) (a 2) (a 3) (b 1) (b 2) (c 2) (c 9))",
    "(defrule both (a ?x) (b ?x) (not (c ?x)) => (assert (c ?x)))",
    "(defrule big (a ?x) (c ?y) (test (> ?y ?x)) =>)",
    "(defrule lone (a ?x) (not (and (b ?x) (c ?x))) =>)",
]


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("p.clp").write_text("\n".join(CONSTRUCTS))
    return lambda *arguments: CliRunner().invoke(commands, ["network", "p.clp", *arguments])


@pytest.mark.parametrize("firings", [0, 2, 5])
@pytest.mark.parametrize("rule", ["both", "big"])
def test_counts_add_up_to_those_of_clips_matches(rule, firings):
    environment = clips.Environment()
    for construct in CONSTRUCTS:
        environment.build(construct)
    engine = defrule.loads("".join(CONSTRUCTS))()
    environment.reset()
    engine.reset()
    environment.eval(f"(run {firings})")
    engine.run(firings)
    *joins, end = topology(engine, [rule])
    assert end.role is Role.RULE
    counts = (sum(box.facts for box in joins), sum(box.matches for box in joins[1:]), end.matches)
    assert counts == tuple(environment.eval(f"(matches {rule} terse)"))


def test_rules_that_begin_alike_share_a_branch(run):
    assert run("--rule", "both", "--rule", "lone").output.splitlines() == [
        "facts  matches",
        "    3        3  (a ?x)",
        "    2        2  ├─ (b ?x)",
        "    2        1  │  ├─ (not (c ?x))",
        "    -        1  │  │  => both",
        "    2        1  │  └─ (c ?x)",
        "    -        1  │     -> into the not below",
        "    -        2  └─ (not (and (b ?x) (c ?x)))",
        "    -        2     => lone",
    ]


def test_a_rule_may_be_named_with_its_module(run):
    assert run("--rule", "MAIN::lone").output.splitlines()[-1].endswith("=> lone")


def test_plot(run):
    assert run("--after", "1", "--plot", "n.svg").exit_code == 0
    assert "(not (c ?x))" in Path("n.svg").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--rule", "lonee"], "no rule lonee; did you mean lone?"),
        (["--plot", "n.txt"], ".png"),
        (["--plot", "missing/n.png"], "no such folder"),
    ],
)
def test_bad_requests(run, arguments, message):
    result = run(*arguments)
    assert result.exit_code == 2 and message in result.output
