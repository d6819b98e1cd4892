"""Each submission is made from a right program by one change, so its verdicts are known beforehand."""

import csv
import json
import os
import signal
import time

import pytest

from tests.scripts.shell import finish, start

CLIPS = """
(deftemplate patient (slot name) (slot temperature) (slot note))
(defrule fever (patient (name ?name) (temperature ?t&:(>= ?t 38))) => (assert (fever ?name)))
(defrule ask (fever ?name) => (printout t "Does " ?name " cough? ") (assert (cough ?name (read))))
(defrule flu (cough ?name yes) => (assert (diagnosis ?name flu)) (printout t "Diagnosis: flu" crlf))
(defrule other (cough ?name no) => (assert (diagnosis ?name other)) (printout t "Diagnosis: other" crlf))
"""
PYTHON = """
from experta import *
class Patient(Fact): pass
class Fever(Fact): pass
class Cough(Fact): pass
class Diagnosis(Fact): pass
class Doctor(KnowledgeEngine):
    @Rule(Patient(name=MATCH.name, temperature=P(lambda t: t >= 38)))
    def hot(self, name):
        self.declare(Fever(name))
    @Rule(Fever(MATCH.name))
    def ask(self, name):
        self.declare(Cough(name, input(f"Does {name} cough? ")))
    @Rule(Cough(MATCH.name, MATCH.answer))
    def decide(self, name, answer):
        illness = "flu" if answer == "yes" else "other"
        self.declare(Diagnosis(who=name, what=illness))
        print("Diagnosis:", illness)
"""
CASES = {"1": (40, "yes\n"), "2": (39.5, "no\r\n"), "3": (38, "yes"), "4": (36, None), "10": (41, "yes\n")}
DRIVER = "engine = Doctor()\nengine.reset()\nengine.run()\n"
CLASS = {  # the first letter of each verdict
    "same.clp": (CLIPS, "ppppp"),
    "renamed.clp": (CLIPS.replace("(defrule ", "(defrule my-").replace("?name", "?who"), "ppppp"),
    "helper.clp": (CLIPS + "(defrule note (patient) => (assert (seen)))", "ppppp"),
    "drives.clp": (CLIPS + "(watch all) (reset) (run) (exit)", "ppppp"),
    "spaced.clp": (CLIPS.replace('"Diagnosis: ', '"  Diagnosis:" tab "'), "ppppp"),
    "strict.clp": (CLIPS.replace(">=", ">"), "ppfpp"),
    "eager.clp": (CLIPS.replace("38", "30"), "pppfp"),
    "cold.clp": (CLIPS.replace("?name flu", "?name cold"), "fpfpf"),
    "string.clp": (CLIPS.replace("?name other", '?name "other"'), "pfppp"),
    "reworded.clp": (CLIPS.replace("cough? ", "have a cough? "), "fffpf"),
    "unbalanced.clp": (CLIPS + "(defrule", "eeeee"),
    "empty.clp": ("", "eeeee"),
    "divides.clp": (CLIPS + "(defrule d (patient (temperature ?t)) => (/ 1 (- ?t 36)))", "pppep"),
    "insists.clp": (CLIPS + "(defrule i (patient (temperature 36)) => (while (neq (read) ok)))", "pppep"),
    "loops.clp": (CLIPS + "(defrule l (patient (temperature 41)) => (while TRUE (printout t x)))", "ppppt"),
    "same.py": (PYTHON, "ppppp"),
    "drives.py": (PYTHON + DRIVER, "ppppp"),
    "exits.py": (PYTHON + DRIVER + "raise SystemExit", "ppppp"),
    "console.py": ("import sys; sys.stdout.reconfigure(encoding='utf-8')" + PYTHON, "ppppp"),
    "writes.py": ("open('log', 'x')" + PYTHON, "ppppp"),
    "object.py": (PYTHON + DRIVER + "class Own: pass\nengine.declare(Fact(Own(), {1}, {1: 2}))", "ppppp"),
    "strict.py": (PYTHON.replace(">=", ">"), "ppfpp"),
    "silent.py": (PYTHON.replace("print(", "("), "fffpf"),
    "never-runs.py": (PYTHON + "Doctor().reset()", "fffff"),
    "syntax.py": (PYTHON.replace("class Fever", "clas Fever"), "eeeee"),
    "raises.py": (PYTHON.replace('"other"', "other"), "peppp"),
    "asks-twice.py": (PYTHON.replace("illness = ", "input(); illness = "), "eeepe"),
    "status.py": (PYTHON + DRIVER + "raise SystemExit(3)", "eeeee"),
    "dies.py": ("import os; os._exit(0)", "eeeee"),
    "sleeps.py": (PYTHON.replace('"other"', "__import__('time').sleep(99)"), "ptppp"),
}


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "cases").mkdir()
    for name, (temperature, typed) in CASES.items():
        (tmp_path / "cases" / f"{name}.fct").write_text(f"(patient (name ann) (temperature {temperature}))")
        if typed:
            (tmp_path / "cases" / f"{name}.in").write_bytes(typed.encode())
    (tmp_path / "answer.clp").write_text(CLIPS)
    (tmp_path / "answer.py").write_text(PYTHON)
    return tmp_path


def begin(folder, submissions, *options, against="answer.clp"):
    for name, text in submissions.items():
        (folder / "in" / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / "in" / name).write_text(text, encoding="utf-8")
    return start(folder, "mark", "in", "--against", against, "--cases", "cases", *options)


def verdicts(folder, submissions, *options, **more):
    _, output, errors = finish(begin(folder, submissions, "--json", *options, **more))
    assert not errors
    found = dict.fromkeys(submissions, "")
    for each in json.loads(output)["results"]:
        found[os.path.relpath(each["submission"], "in")] += each["verdict"][0]
    return found


def test_a_class_of_thirty(folder):
    found = verdicts(folder, {name: text for name, (text, _) in CLASS.items()}, "--timeout", "3")
    assert found == {name: expected for name, (_, expected) in CLASS.items()}
    assert sorted(os.listdir(folder / "in")) == sorted(CLASS) and not (folder / "log").exists()


def test_a_python_reference(folder):
    names = ["same.clp", "helper.clp", "strict.clp", "cold.clp", "drives.py", "object.py", "strict.py"]
    submissions = {name: CLASS[name][0] for name in names}
    submissions["keyword.py"] = PYTHON.replace("what=", "which=")
    submissions["order.py"] = PYTHON.replace("who=name, what=illness", "what=illness, who=name")
    assert verdicts(folder, submissions, against="answer.py") == {
        **{name: CLASS[name][1] for name in names},
        "keyword.py": "fffpf",
        "order.py": "ppppp",
    }


@pytest.mark.parametrize("alarm", ["Alarm()", "Fact(alarm=1)", "Fact('alarm')"])
def test_a_relation_counts_although_the_reference_never_asserts_it_here(folder, alarm):
    program = PYTHON + f"class Alarm(Fact): pass\n{DRIVER}if False: engine.declare({alarm})"
    (folder / "answer.py").write_text(program)
    submissions = {"a.py": program.replace("False", "True"), "b.clp": CLIPS + "(deffacts d (alarm))"}
    assert verdicts(folder, submissions, against="answer.py") == {"a.py": "fffff", "b.clp": "fffff"}


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        (["--relation", "Diagnosis"], ["ppppp", "fpfpf", "ppppp"]),
        (["--relation", "*"], ["ppppp", "fpfpf", "ppppp"]),
        (["--lines", "Diagnosis"], ["ppppp", "ppppp", "fffpf"]),
        (["--lines", "Diagnosis", "--relation", "diagnosis"], ["ppppp", "fpfpf", "fffpf"]),
    ],
)
def test_options_choose_what_counts(folder, options, expected):
    submissions = {name: CLASS[name][0] for name in ("reworded.clp", "cold.clp", "silent.py")}
    assert [*verdicts(folder, submissions, *options).values()] == expected


def test_printed_order_and_numbers(folder):
    (folder / "answer.clp").write_text(CLIPS + '(defrule r => (println "1 23") (println (/ 1 3)))')
    printing = "import sys; sys.stdout.write({!r})" + PYTHON.replace("{name}", "ann")
    texts = {"a.py": "1\t23\n0.3333333333333333\n", "b.py": "0.333333333333333\n1 23\n", "c.py": "12 3\n0.3"}
    submissions = {name: printing.format(text) for name, text in texts.items()}
    assert [*verdicts(folder, submissions, "--lines", r"\d").values()] == ["ppppp", "fffff", "fffff"]
    found = verdicts(folder, submissions, "--lines", r"\d", "--any-order")
    assert [*found.values()] == ["ppppp", "ppppp", "fffff"]


def test_a_run_has_copies_of_the_files_that_it_names(folder):
    (folder / "cases" / "limit.txt").write_text("38")
    (folder / "in" / "ann").mkdir(parents=True)
    (folder / "in" / "ann" / "rules.txt").write_text(CLIPS)
    submissions = {
        "ann/main.clp": '(load "rules.txt")',
        "bob.py": PYTHON.replace("38", "int(open('limit.txt').read())"),
    }
    assert set(verdicts(folder, submissions).values()) == {"ppppp"}


def test_the_table_points_to_the_first_difference(folder):
    names = ("cold.clp", "same.py", "silent.py", "syntax.py")
    status, output, _ = finish(begin(folder, {name: CLASS[name][0] for name in names}))
    lines = [" ".join(line.split()) for line in output.splitlines()]
    assert status == 1
    assert lines[:2] == ["submission 1 2 3 4 10 passed", "in/cold.clp fail pass fail pass fail 2"]
    assert "1, 3, 10: it ends with (diagnosis ann cold), not (diagnosis ann flu)" in lines
    assert '2: it does not print "Diagnosis: other"' in lines
    assert "every case: in/syntax.py:4:6: SyntaxError: invalid syntax" in lines
    assert lines[-1] == "1 of 4 submissions passed every case"


def test_a_named_encoding_reaches_each_run(folder):
    program = CLIPS.replace("Diagnosis", "Διάγνωση")
    (folder / "answer.clp").write_text(program, encoding="iso8859-7")
    assert verdicts(folder, {"a.clp": program}, "--encoding", "iso8859-7") == {"a.clp": "ppppp"}


def test_csv_holds_no_formula(folder):
    (folder / "=1+1.clp").write_text(CLIPS)
    arguments = ("mark", "=1+1.clp", "--against", "answer.clp", "--cases", "cases", "--csv")
    status, output, _ = finish(start(folder, *arguments))
    assert (status, [*csv.reader(output.splitlines())][1]) == (0, ["'=1+1.clp", *["pass"] * 5, "5", ""])


@pytest.mark.parametrize(
    ("options", "reference", "message"),
    [
        (["--relation", "diagnose"], CLIPS, "no relation diagnose; it has cough, diagnosis, fever, patient"),
        (["--lines", "Result"], CLIPS, "no line that matches Result"),
        (["--relation", "unused"], CLIPS + "(deftemplate unused)", "no fact and prints no line that counts"),
        (["--lines", "("], CLIPS, "not a regular expression"),
        (["--timeout", "nan"], CLIPS, "nan is not a number of seconds"),
        (["--cases", "in"], CLIPS, "in holds no cases"),
        (["nobody.clp"], CLIPS, "no file or folder nobody.clp"),
        ([], CLASS["divides.clp"][0], "the reference fails on case 4: answer.clp:7"),
    ],
)
def test_a_slip_of_the_teachers_marks_nobody(folder, options, reference, message):
    (folder / "answer.clp").write_text(reference)
    status, output, errors = finish(begin(folder, {"a.clp": CLIPS}, *options))
    assert (status, output) == (2, "") and message in errors


def test_ctrl_c_leaves_no_process_or_folder(folder):
    note = folder / "note"
    program = f"""import os, pathlib, time
pathlib.Path("draft").write_text(f"{{os.getpid()}} {{os.getcwd()}}"); os.replace("draft", {str(note)!r})
time.sleep(99)"""
    marker = begin(folder, {"a.py": program}, "--timeout", "60")
    while not note.exists() and marker.poll() is None:
        time.sleep(0.02)
    marker.send_signal(signal.SIGINT)
    assert finish(marker)[0] == 130
    process, place = note.read_text().split(" ", 1)
    assert not os.path.exists(place)
    with pytest.raises(ProcessLookupError):
        os.kill(int(process), 0)
