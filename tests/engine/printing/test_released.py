"""What 0.1.0's `translate` and `--emit` wrote must always run. Never write the files in released/ again."""

import runpy
import shutil
from pathlib import Path

import pytest

import defrule

RELEASED = Path(__file__).with_name("released")


def module(name, folder):
    return shutil.copy(RELEASED / f"{name}.py.txt", folder / f"{name}.py")


@pytest.mark.parametrize(("name", "firings"), [("shop", 5), ("quiz", 3)])
def test_a_translation_agrees_with_its_original(tmp_path, name, firings):
    comparison = defrule.assert_same_as_clips(
        module(name, tmp_path), RELEASED / f"{name}.clp", typed="7\n4\n"
    )
    assert comparison.firings == firings


@pytest.mark.parametrize(
    ("name", "humid", "dry"), [("id3", 90, 65), ("prism", "high", "normal")], ids=["id3", "prism"]
)
def test_learned_rules_still_classify(tmp_path, monkeypatch, name, humid, dry):
    """In the weather table, people play on a sunny day unless it is humid."""
    monkeypatch.setattr("collections.Mapping", None, raising=False)
    names = runpy.run_path(str(module(name, tmp_path)))
    engine = names["Rules"]()
    engine.reset()
    for row, humidity in enumerate([humid, dry]):
        for feature in {"outlook": "sunny", "humidity": humidity, "windy": False}.items():
            engine.declare(names["Feature"](row, *feature))
    engine.run()
    assert {fact[0]: fact[1] for fact in engine.facts.values() if type(fact) is names["Class"]} == {
        0: "no",
        1: "yes",
    }
