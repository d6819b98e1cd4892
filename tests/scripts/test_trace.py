"""The trace page, as a visitor sees it in Chromium."""

import json
import re
import shutil
from pathlib import Path

import pytest
from click.testing import CliRunner
from playwright.sync_api import expect, sync_playwright

import defrule
from defrule.inspection.recording.history import History
from defrule.scripts import trace
from defrule.scripts.main import commands

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
QUIET = "gpu quic background-networking component-update sync"
MARKUP = "</script><!--<img src=x onerror=document.title=1><b>{{data}}&amp;"
PROGRAM = f"""
(deftemplate count (slot n))
(deffacts start (count (n 0)) (note "{MARKUP}"))
(defrule up ?c <- (count (n ?n&:(< ?n 2))) => (modify ?c (n (+ ?n 1))) (printout t "up " ?n crlf))
(defrule read (declare (salience -1)) ?f <- (note ?text) => (retract ?f) (printout t ?text crlf) "{MARKUP}")
"""
ENDLESS = "(deffacts d (n 0)) (defrule up (n ?n) => (assert (n (+ ?n 1))))"
SCRIPT = """from experta import *
class E(KnowledgeEngine):
    @Rule(Fact(MATCH.x))
    def say(self, x): print(x)
"""
TWO_ENGINES = f"""{SCRIPT}
a, b = E(), E()
for e, words in ((a, 'xy'), (b, 'pqr')): e.reset(); e.declare(*map(Fact, words))
a.run(); b.run()
"""


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(text, *options, name="p.clp", typed=None):
        Path(name).write_text(text, encoding="utf-8")
        return CliRunner().invoke(commands, ["run", name, "--trace", "t.html", *options], input=typed)

    return run


@pytest.fixture(scope="module")
def tab():
    if not CHROMIUM:
        pytest.skip("needs Chromium")
    with sync_playwright() as playwright:
        flags = ["--no-first-run", *(f"--disable-{each}" for each in QUIET.split())]
        yield playwright.chromium.launch(executable_path=CHROMIUM, args=flags).new_page()


@pytest.fixture
def visit(tab):
    """Opens t.html. An error in its script fails the test."""

    def visit(address="", width=1280):
        tab.set_viewport_size({"width": width, "height": 720})
        tab.goto(Path("t.html").resolve().as_uri() + address)
        return tab

    errors = []
    tab.on("pageerror", note := lambda error: errors.append(error))
    yield visit
    tab.remove_listener("pageerror", note)
    assert not errors


def saved():
    page = Path("t.html").read_text(encoding="utf-8")
    return json.loads(re.search(r'type="application/json">(.*?)</script>', page)[1])


def rows(page, pane):
    cells = "rows => rows.map(row => [...row.children].slice(0, 2).map(c => c.textContent.trim()).join(' '))"
    return page.eval_on_selector_all(f"{pane} .row", cells)


def is_at(page, position, address):
    expect(page.locator("#position")).to_have_text(position)
    return page.url.partition("#")[2] == address


def test_stepping_shows_each_part_with_markup_as_text(run, visit):
    assert run(PROGRAM).output == f"up 0\nup 1\n{MARKUP}\n"
    page, note = visit(), f'f-2 (note "{MARKUP}")'
    assert rows(page, "#agenda") == ["0 up: f-1", "-1 read: f-2"]
    assert rows(page, "#facts") == ["f-1 (count (n 0))", note]
    page.click("#step")
    assert (page.text_content("#fired"), page.text_content("#output")) == ("Fired up: f-1", "up 0\n")
    assert rows(page, "#facts") == ["- f-1 (count (n 0))", "+ f-1 (count (n 1))", note]
    page.fill("#slider", "3")
    assert (rows(page, "#facts"), rows(page, "#agenda")) == ([f"- {note}", "f-1 (count (n 2))"], [])
    page.fill("#search", "script")
    assert all(MARKUP in page.text_content(part) for part in ("#source", "#bindings", "#output", "#found"))
    assert (page.locator("img, b").count(), page.title()) == (0, "p.clp")
    page.locator("#slider").press("ArrowLeft")
    assert is_at(page, "Step 2 of 3", "2") and page.text_content("#output") == "up 0\nup 1\n"


def test_the_address_follows_the_view_and_the_controls_follow_the_address(run, visit):
    def controls():
        return page.input_value("#runs"), page.input_value("#slider"), page.is_enabled("#step")

    run(TWO_ENGINES, name="p.py")
    page = visit()
    page.click("#step")
    assert is_at(page, "Step 1 of 2", "1")
    page.select_option("#runs", index=1)
    page.fill("#slider", "3")
    assert is_at(page, "Step 3 of 3", "3&engine=2")
    page.reload()
    assert is_at(page, "Step 3 of 3", "3&engine=2") and controls() == ("2. E", "3", False)
    assert page.text_content("#output") == "r\nq\np\n"
    page.go_back()
    assert is_at(page, "Step 0 of 3", "0&engine=2") and controls() == ("2. E", "0", True)
    page.go_back()
    assert is_at(page, "Step 1 of 2", "1") and controls() == ("1. E", "1", True)
    page.go_back()
    assert is_at(page, "Step 0 of 2", "")
    page.go_forward()
    assert is_at(page, "Step 1 of 2", "1") and page.text_content("#output") == "y\n"
    assert is_at(visit("#99&engine=99"), "Step 3 of 3", "3&engine=2")
    assert is_at(visit("#%zz&fact=x"), "Step 0 of 2", "0")


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("p.clp", '(defrule r => (printout t "Name? ") (bind ?n (readline)) (printout t "Hi " ?n crlf))'),
        (
            "p.py",
            SCRIPT.replace("Fact(MATCH.x)", "").replace(", x): print(x)", "): print('Hi', input('Name? '))"),
        ),
        (
            "p.py",
            f"name = input('Name? ')\n{SCRIPT}e = E(); e.reset(); e.declare(Fact('Hi ' + name)); e.run()",
        ),
    ],
)
def test_typed_answers_follow_their_questions(run, visit, name, text):
    assert run(text, name=name, typed="Ada <b>\n").output == "Name? Hi Ada <b>\n"
    page = visit("#1")
    assert page.text_content("#output") == "Name? Ada <b>\nHi Ada <b>\n"
    assert page.text_content("#output kbd") == "Ada <b>"


def test_search_covers_the_whole_run_in_any_case(run, visit):
    run("""(deffacts d (go))
        (defrule Build (go) => (loop-for-count (?n 700) (assert (house ?n))) (assert (Straße Émile)))
        (defrule demolish ?f <- (Straße ?) => (retract ?f))
        (defrule rebuild (never) =>)""")
    page = visit()
    page.fill("#search", "bUILD")
    assert rows(page, "#found")[1:] == ["rule Build, fired \xd71", "rule rebuild, which never fired"]
    page.fill("#search", "STRASSE é")
    assert rows(page, "#found")[-1] == "f-702 (Straße Émile)"
    page.click("#found >> text=- step 2")
    assert is_at(page, "Step 2 of 2", "2&fact=702")
    page.fill("#filter", "HOUSE 650")
    assert rows(page, "#facts") == ["f-651 (house 650)"]
    page.click("#facts a")
    assert is_at(page, "Step 1 of 2", "1&fact=651")
    expect(page.locator(".chosen", has_text="(house 650)")).to_be_in_viewport(ratio=0.9)


@pytest.mark.parametrize(
    ("commands", "watch"), [("", "all"), ("(reset) (run)", "rules"), ("(reset) (run)", "all")]
)
def test_step_n_is_firing_n_when_watched_or_reset_by_the_program(run, visit, commands, watch):
    firings = re.findall(r"^FIRE +(\d) (.*)", run(PROGRAM + commands, "--watch", watch).output, re.MULTILINE)
    assert len(firings) == 3
    for number, activation in firings:
        page = visit(f"#{number}")
        assert is_at(page, f"Step {number} of 3", number)
        assert page.text_content("#fired") == f"Fired {activation}"
        assert page.text_content("#output mark").startswith(f"FIRE    {number} ")


def test_what_a_script_does_between_runs_takes_no_number(run, visit):
    run(f"{SCRIPT}e = E()\nfor x in 'ab': e.reset(); e.declare(Fact(x)); e.run()\n1 / 0", name="p.py")
    page = visit("#1")
    page.click("#step")
    assert is_at(page, "After step 1 of 2", "1+") and "+ f-1 (fact b)" in rows(page, "#facts")
    page.reload()
    page.click("#step")
    assert is_at(page, "Step 2 of 2", "2") and page.is_hidden("#error")
    page.click("#notes a")
    assert is_at(page, "After step 2 of 2", "2+") and "p.py:7: ZeroDivisionError" in page.text_content(
        "#error"
    )


@pytest.mark.parametrize(
    ("text", "step", "report"),
    [
        ("(deffacts d (n 1)) (defrule bad (n ?n) => (assert (n (- (div 1 ?n) 1))))", 2, "rule bad failed"),
        ("(defglobal ?*z* = 0) (deffacts d (n (/ 1 ?*z*)))", 0, "zero"),
        ("(defglobal ?*z* = 0) (deffacts d (n (/ 1 ?*z*))) (reset) (run)", 0, "zero"),
        ("(defrule unclosed", 0, "p.clp:1"),
    ],
)
def test_an_error_is_at_its_step_and_no_older_page_is_left(run, visit, text, step, report):
    run(PROGRAM)
    assert run(text).exit_code == 2
    page = visit()
    assert page.is_visible("#error") == (step == 0)
    page.click("#notes a")
    assert is_at(page, f"Step {step} of {step}", str(step)) and report in page.text_content("#error")


def test_ctrl_c_while_the_page_is_made_leaves_no_older_one(run, monkeypatch):
    def interrupted(*arguments):
        raise KeyboardInterrupt

    run(PROGRAM)
    monkeypatch.setattr(trace, "Trace", interrupted)
    assert run(PROGRAM).exit_code == 130 and "interrupted" in saved()["notes"][0]


def test_a_long_run_says_what_is_missing(run, visit, monkeypatch):
    monkeypatch.setattr(trace, "BUDGET", 50_000)
    run(ENDLESS, "--limit", "5000")
    assert len(json.dumps(saved())) < 75_000
    page = visit("#4999")
    assert is_at(page, "Step 4,999 of 5,000", "4999") and page.text_content("#fired") == "Fired up: f-4999"
    assert "this page begins at step" in page.text_content("#notes")
    assert "cut short: stopped at the limit of 5,000 firings" in page.text_content("#notes")


def test_long_output_says_what_is_missing(run, visit):
    run('(defrule a => (loop-for-count 30000 (printout t "123456789" crlf)) (assert (b))) (defrule b (b) =>)')
    page = visit("#2")
    page.click("#output >> text=earlier characters")
    assert "[100,000 characters are left out]" in page.text_content("#output")


def test_on_a_phone_the_controls_stay_in_view(run, visit):
    run(ENDLESS, "--limit", "60", name=f"{'long' * 20}.clp")
    page = visit("#60", width=390)
    page.locator("#agenda").scroll_into_view_if_needed()
    assert page.evaluate("[scrollY > 0, document.documentElement.scrollWidth]") == [True, 390]
    for control in ("#back", "#step", "#slider", "#position"):
        expect(page.locator(control)).to_be_in_viewport(ratio=1)


def test_the_page_works_inside_a_cell(run, visit):
    engine = defrule.loads(PROGRAM)()
    with defrule.trace(engine) as recorded:
        engine.reset()
        engine.run()
    Path("t.html").write_text(recorded._repr_html_(), encoding="utf-8")
    cell = visit().frame_locator("iframe")
    cell.locator("#search").fill("(n 2)")
    cell.locator("#found a").click()
    expect(cell.locator("#position")).to_have_text("Step 2 of 3")
    History(engine).close()  # it is free to be recorded again


@pytest.mark.parametrize("strategy", ["depth", "breadth", "lex"])
def test_each_step_holds_what_a_fresh_run_of_that_length_does(run, strategy):
    text = """(deffacts d (n 5) (n 2) (n 9))
        (defrule sum (n ?a) ?f <- (n ?b&:(> ?b ?a)) => (retract ?f) (assert (n (- ?b ?a)) (seen ?b)))
        (defrule forget ?f <- (seen ?a) (not (n ?a)) => (retract ?f))"""
    run(text, "--strategy", strategy)
    (recorded,) = saved()["runs"]
    activations = [f"{recorded['rules'][rule][0]}: {facts}" for rule, _, facts in recorded["activations"]]
    assert len(recorded["frames"]) > 5
    for position, number, _, _, agenda, *_ in recorded["frames"]:
        engine = defrule.loads(text)()
        engine.agenda.strategy = strategy
        engine.reset()
        engine.run(number)
        assert [activations[each] for each in agenda] == list(map(str, engine.agenda.listing()))
        assert [
            f"f-{index} {fact}"
            for index, _, fact, came, went in recorded["facts"]
            if (came or 0) <= position < (went or float("inf"))
        ] == list(map(repr, engine.memory.elements.values()))


def test_folds_are_named(run):
    assert CliRunner().invoke(commands, ["id3", "weather", "--cv", "2", "--trace", "t.html"]).exit_code == 0
    assert [each["name"] for each in saved()["runs"] if each["name"].startswith("Fold")] == [
        f"Fold {number} of 2: {work}" for number in (1, 2) for work in ("learning", "predicting")
    ]


def test_a_long_agenda_costs_no_steps(run):
    run("(defrule fill => (loop-for-count (?n 5000) (assert (n ?n)))) (defrule each (n ?) =>)")
    assert [frame[1] for frame in saved()["runs"][0]["frames"]] == list(range(5002))


def test_the_program_keeps_its_streams(run):
    uses = "from sys import *; stdout.reconfigure(); print(stdin.read(2), next(stdin), stdin.buffer.closed)"
    assert run(f"{uses}\n{SCRIPT}", name="p.py", typed="abc").stdout == "ab c False\n"


@pytest.mark.parametrize("arguments", [["t.html", "--trace", "t.html"], ["--trace", "rules.clp", "t.html"]])
def test_the_page_never_replaces_a_program(run, arguments):
    for name in ("t.html", "rules.clp"):
        Path(name).write_text(PROGRAM, encoding="utf-8")
    assert CliRunner().invoke(commands, ["run", *arguments]).exit_code == 2
    assert {Path(name).read_text(encoding="utf-8") for name in ("t.html", "rules.clp")} == {PROGRAM}
