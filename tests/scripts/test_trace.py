import html
import json
import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest
from click.testing import CliRunner

import defrule
from defrule.scripts import trace
from defrule.scripts.main import commands

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
MARKUP = "</script><!--<img src=x onerror=document.title=1><b>{{data}}&amp;"
PROGRAM = f"""
(deftemplate count (slot n))
(deffacts start (count (n 0)) (note "{MARKUP}"))
(defrule up ?c <- (count (n ?n&:(< ?n 2))) => (modify ?c (n (+ ?n 1))) (printout t "up " ?n crlf))
(defrule read (declare (salience -1)) ?f <- (note ?text) => (retract ?f) (printout t ?text crlf) "{MARKUP}")
"""
# Works the page's own controls, and leaves what it saw where --dump-dom will show it.
VISITOR = """<script>
const seen = [], texts = query => [...document.querySelectorAll(query)].map(each => each.textContent);
const look = () => seen.push({
  position: texts("#position")[0], fired: texts("#fired")[0], output: texts("#output")[0],
  source: texts("#source")[0], bindings: texts("#bindings")[0], agenda: texts("#agenda .row > :last-child"),
  facts: [...document.querySelectorAll("#facts .row")].map(row => [...row.children].slice(0, 2).map(
    cell => cell.textContent.trim()).join(" ")),
  foreign: document.querySelectorAll("img, b").length, title: document.title});
const slider = document.getElementById("slider");
look();
document.getElementById("step").click(); look();
slider.value = slider.max; slider.dispatchEvent(new Event("input")); look();
document.body.dispatchEvent(new KeyboardEvent("keydown", {key: "ArrowLeft", bubbles: true})); look();
document.body.appendChild(document.createElement("pre")).textContent = JSON.stringify(seen);
</script>"""


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(text, *options, name="p.clp"):
        Path(name).write_text(text, encoding="utf-8")
        return CliRunner().invoke(commands, ["run", name, "--trace", "t.html", *options])

    return run


def saved():
    page = Path("t.html").read_text(encoding="utf-8")
    return json.loads(re.search(r'type="application/json">(.*?)</script>', page)[1])


@pytest.mark.skipif(not CHROMIUM, reason="needs Chromium")
def test_the_page_in_a_browser(run, tmp_path):
    assert run(PROGRAM).output == f"up 0\nup 1\n{MARKUP}\n"
    page = tmp_path / "t.html"
    page.write_text(page.read_text(encoding="utf-8").replace("</body>", VISITOR), encoding="utf-8")
    flags = (
        "headless disable-gpu disable-quic no-first-run disable-background-networking disable-sync dump-dom"
    )
    flags += " disable-component-update" + " no-sandbox" * (hasattr(os, "geteuid") and os.geteuid() == 0)
    command = [CHROMIUM, *(f"--{flag}" for flag in flags.split()), f"--user-data-dir={tmp_path / 'profile'}"]
    dom = subprocess.run([*command, page.as_uri()], capture_output=True, encoding="utf-8", timeout=120).stdout
    start, first, last, before = json.loads(html.unescape(re.search("<pre>(.*)</pre>", dom)[1]))
    note = f'f-2 (note "{MARKUP}")'
    assert (start["position"], start["agenda"]) == ("Step 0 of 3", ["up: f-1", "read: f-2"])
    assert start["facts"] == ["f-1 (count (n 0))", note]
    assert (first["fired"], first["output"]) == ("Fired up: f-1", "up 0\n")
    assert first["facts"] == ["- f-1 (count (n 0))", "+ f-1 (count (n 1))", note]
    assert (last["facts"], last["agenda"]) == ([f"- {note}", "f-1 (count (n 2))"], [])
    assert all(MARKUP in last[part] for part in ("source", "bindings", "output"))
    assert (before["position"], before["output"]) == ("Step 2 of 3", "up 0\nup 1\n")
    assert {(each["foreign"], each["title"]) for each in (start, first, last, before)} == {(0, "p.clp")}


@pytest.mark.parametrize("strategy", ["depth", "breadth", "lex"])
def test_each_step_holds_what_a_fresh_run_of_that_length_does(run, strategy):
    text = """(deffacts d (n 5) (n 2) (n 9))
        (defrule sum (n ?a) ?f <- (n ?b&:(> ?b ?a)) => (retract ?f) (assert (n (- ?b ?a)) (seen ?b)))
        (defrule forget ?f <- (seen ?a) (not (n ?a)) => (retract ?f))"""
    run(text, "--strategy", strategy)
    (recorded,) = saved()["runs"]
    assert len(recorded["frames"]) > 5
    for number, _, _, agenda, *_ in recorded["frames"]:
        engine = defrule.loads(text)()
        engine.agenda.strategy = strategy
        engine.reset()
        engine.run(number)
        assert [recorded["activations"][each][2] for each in agenda] == list(
            map(str, engine.agenda.listing())
        )
        assert [
            f"f-{index} {fact}"
            for index, fact, came, went in recorded["facts"]
            if (came or 0) <= number < (went or float("inf"))
        ] == list(map(repr, engine.memory.elements.values()))


def test_a_long_run_keeps_its_ending_within_the_budget(run, monkeypatch):
    monkeypatch.setattr(trace, "BUDGET", 50_000)
    run("(deffacts d (n 0)) (defrule up (n ?n) => (assert (n (+ ?n 1))))", "--limit", "5000")
    frames = saved()["runs"][0]["frames"]
    assert 0 < frames[0][0] < frames[-1][0] == 5000
    assert len(json.dumps(saved())) < 75_000


def test_a_failed_run_is_saved_with_its_error(run):
    assert run("(deffacts d (n 0)) (defrule bad (n ?n) => (printout t (/ 1 ?n)))").exit_code == 2
    assert "rule bad failed" in saved()["notes"][0]


def test_python_prints_belong_to_the_engine_that_is_running(run):
    run(
        "from experta import *\n"
        "class E(KnowledgeEngine):\n"
        "    @Rule(Fact(MATCH.x))\n"
        "    def say(self, x): print(x)\n"
        "a, b = E(), E()\n"
        "for e, word in ((a, 'one'), (b, 'two')): e.reset(); e.declare(Fact(word))\n"
        "a.run(); b.run()\n",
        name="p.py",
    )
    runs = saved()["runs"]
    assert ["".join(frame[-1] for frame in each["frames"]) for each in runs] == ["one\n", "two\n"]
    assert runs[0]["rules"] == [["say", "@Rule(Fact(MATCH.x))\ndef say(self, x): print(x)"]]


def test_the_page_never_replaces_the_program(run):
    result = run(PROGRAM, name="t.html")
    assert result.exit_code == 2 and Path("t.html").read_text(encoding="utf-8") == PROGRAM
