import csv
import json
from pathlib import Path

import pytest
from click.testing import CliRunner

from defrule.facts.reading import read_table
from defrule.model.errors import DefruleError
from defrule.rules.evaluation import cross_validate
from defrule.rules.id3 import ID3
from defrule.rules.neighbours.learner import KNN
from defrule.rules.one_r import OneR
from defrule.rules.prism import Prism
from defrule.scripts import id3, knn, learners, oner, prism

COMMANDS = {module.command.name: module.command for module in (knn, id3, prism, oner, learners)}
FOUR = ["knn", "id3", "prism", "1r"]
WEKA_EXAMPLES = Path("/usr/share/doc/weka/examples")


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def defrule(line, *more, status=0):
    name, *arguments = line.split()
    result = CliRunner().invoke(COMMANDS[name], [*arguments, *more], catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result


def as_json(line):
    return json.loads(defrule(line, "--json").stdout)


def test_leaving_one_out_gives_the_slides_table():
    result = as_json("knn slides --cv loo")
    table = zip("no no no yes no no no".split(), "yes yes yes yes no no no".split(), strict=True)  # noqa: SIM905
    assert result["predictions"] == [
        {"id": row, "predicted": predicted, "actual": actual}
        for row, (predicted, actual) in enumerate(table, 1)
    ]
    assert result["accuracy"] == 4 / 7
    assert "4 of 7" in defrule("knn slides --cv loo").stdout


def test_predicting_one_row_shows_the_slides_distances():
    lines = defrule("knn slides --predict 6").stdout.splitlines()
    assert [" ".join(line.split()[:2]) for line in lines[2:8]] == (
        ["7 1.000", "5 0.667", "4 2.000", "3 2.000", "2 1.667", "1 2.333"]
    )
    assert lines[-1] == "6 is predicted as in no"


def test_watching_shows_the_slides_26_firings():
    lines = defrule("knn slides --predict 6 --watch rules").stdout.splitlines()
    assert sum(line.startswith("FIRE") for line in lines) == 26


def test_json_stays_one_object_while_watching():
    result = defrule("1r weather --watch rules --json")
    assert json.loads(result.stdout)["training_accuracy"] == 10 / 14
    assert "FIRE" in result.stderr


def test_learned_rules_have_the_documented_shape():
    result = as_json("1r iris")
    assert result["rules"][0] == {
        "if": [{"feature": "petalwidth", "op": "<=", "value": pytest.approx(0.8)}],
        "then": "Iris-setosa",
    }
    assert (len(result["rules"]), result["training_accuracy"]) == (3, 144 / 150)
    assert [rule["if"] for rule in result["fallbacks"]] == [[]]


def test_the_tree_and_its_working_are_printed():
    output = defrule("id3 slides --explain").stdout
    assert "0.6995" in output
    assert "├─ shape = pillar\n│  ├─ color = " in output


@pytest.mark.parametrize("name", FOUR)
def test_rows_without_a_label_are_predicted_from_the_others(name):
    Path("a.csv").write_text(
        "id,colour,class\n" + "".join(f"r{i},red,x\nb{i},blue,y\n" for i in range(3)) + "q,blue,?"
    )
    result = as_json(f"{name} a.csv")
    assert result["predictions"] == [{"id": "q", "predicted": "y", "actual": None}]
    assert result["accuracy"] is None


@pytest.mark.parametrize("name", FOUR)
@pytest.mark.parametrize(
    "typed",
    [
        "rainy,66,?,TRUE",
        " Rainy, 66.0 , ,true",
        "rainy 66 ? TRUE",
        "windy=TRUE, Outlook = rainy,humidity=?,temperature=66",
    ],
)
def test_a_typed_example_is_predicted_as_in_a_file(name, typed):
    Path("new.csv").write_text("outlook,temperature,humidity,windy\nrainy,66,?,TRUE\n")
    extra = " --neighbours" * (name == "knn")
    (expected,) = as_json(f"{name} weather-numeric --test new.csv{extra}")["predictions"]
    result = json.loads(defrule(f"{name} weather-numeric --json --example", typed).stdout)
    assert result["predictions"] == [expected | {"id": "example"}]


def test_knn_explains_its_weights_and_totals():
    """Item 6's neighbours are at 2/3, 1 and 5/3."""
    near, vote = as_json("knn slides --predict 6 --weighted --explain")["working"]
    assert [(row[0], row[-1]) for row in near["rows"]] == [
        (5, pytest.approx(9 / 4)),
        (7, 1),
        (2, pytest.approx(9 / 25)),
    ]
    assert (dict(vote["rows"]), vote["chosen"]) == (pytest.approx({"no": 3.25, "yes": 0.36}), 0)
    assert "*  no     2.0000\n   yes    1.0000" in defrule("knn slides --predict 6 --explain").stdout


def test_prism_covers_one_class():
    assert [rule["then"] for rule in as_json("prism contact-lenses --class hard")["rules"]] == ["hard"] * 2


def test_no_learner_is_best_unless_it_beats_the_baseline():
    Path("a.csv").write_text("x,class\n" + "p,a\np,a\np,b\n" * 10)
    marked = [line.split()[:4] for line in defrule("learners a.csv").stdout.splitlines() if "best" in line]
    assert marked == [["baseline", "20", "10", "0.667"]]


@pytest.mark.parametrize("name", [*FOUR, "learners"])
def test_a_percentage_split_tests_on_the_rest(name):
    result = as_json(f"{name} iris --split 66%")
    assert list(map(sum, result.get("learners", {"knn": result})["knn"]["confusion"])) == [17] * 3


ALWAYS_NO = """
from defrule.rules.knn import KNNRules

class Contrary(KNNRules):
    def vote(self, unknown, classes):
        return "no" if super().vote(unknown, classes) else None

if __name__ == "__main__":
    raise SystemExit("only imported")
"""
NO_SHAPE = """
from experta import AS, Rule, W
from defrule.rules.{module} import {base}, Candidate

class Shapeless({base}):
    @Rule(AS.shape << Candidate({fields}), salience=100)
    def forbid(self, shape):
        self.retract(shape)
"""
EDITS = {
    "id3": NO_SHAPE.format(module="id3", base="ID3Rules", fields="W(), 'shape'"),
    "prism": NO_SHAPE.format(module="prism", base="PrismRules", fields="W(), 'shape'"),
    "1r": NO_SHAPE.format(module="one_r", base="OneRRules", fields="'shape'").replace("shape'", "color'"),
}


@pytest.mark.parametrize(
    "options", ["", "-k 1 --weighted --explain", "--sweep 2", "--index scan", "--cv 2 --jobs 2", "--profile"]
)
def test_edited_knn_rules_serve_every_option(options):
    Path("mine.py").write_text(ALWAYS_NO)
    assert {row["predicted"] for row in as_json(f"knn slides --rules mine.py {options}")["predictions"]} == {
        "no"
    }


@pytest.mark.parametrize("name", EDITS)
def test_edited_rules_give_the_same_model_plain_and_watched(name):
    Path("mine.py").write_text(EDITS[name])
    plain = as_json(f"{name} slides --rules mine.py --cv loo --explain --compare")
    assert plain == as_json(f"{name} slides --rules mine.py --cv loo --explain --compare --watch all")
    assert plain["rules"] != as_json(f"{name} slides")["rules"]


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("x = (", "", "mine.py:1.*SyntaxError"),
        ("\nimport nothing_of_the_kind", "", "mine.py:2: ModuleNotFoundError"),
        (ALWAYS_NO, "", "mine.py has no subclass of ID3Rules"),
        (EDITS["id3"] + "class Other(ID3Rules): ...", "", r"several .* \(Other, Shapeless\)"),
        (EDITS["id3"] + "        1 / 0", "", "mine.py:9: rule forbid failed: ZeroDivisionError"),
        (EDITS["id3"], "-o mine.py", "is an input"),
    ],
)
def test_a_fault_in_edited_rules_names_its_place(text, options, message):
    Path("mine.py").write_text(text)
    with pytest.raises(DefruleError, match=message):
        defrule(f"id3 slides --rules mine.py {options}")


def test_a_fall_back_says_that_it_was_one():
    Path("new.csv").write_text("outlook,temperature,humidity,windy\nfoggy,hot,high,TRUE\nsunny,hot,high,TRUE")
    assert [row.get("fallback") for row in as_json("id3 weather --test new.csv")["predictions"]] == [
        True,
        None,
    ]
    assert "fall-back" in defrule("id3 weather --test new.csv").stdout


def test_regression_reports_its_errors():
    Path("a.csv").write_text("x,y\n0,0.5\n1,1.5\n10,4.5\n")
    result = as_json("knn a.csv -k 1 --cv loo")
    assert [row["predicted"] for row in result["predictions"]] == [1.5, 0.5, 1.5]
    assert (result["mae"], result["rmse"]) == pytest.approx((5 / 3, (11 / 3) ** 0.5))


def test_a_sweep_and_the_side_by_side_agree_with_single_runs():
    swept = as_json("knn iris --cv 3 --sweep 1,9")["sweep"]
    assert [row["accuracy"] for row in swept] == [
        as_json(f"knn iris --cv 3 -k {k}")["accuracy"] for k in (1, 9)
    ]
    together = as_json("learners contact-lenses --cv 3 --seed 5")["learners"]
    for name in FOUR:
        assert together[name]["confusion"] == as_json(f"{name} contact-lenses --cv 3 --seed 5")["confusion"]


@pytest.mark.parametrize("name", FOUR)
def test_text_stays_text(name):
    labels = ["=1+1", "[red]$x^$\x1b[2J", "-1"]
    with open("a.csv", "w", newline="") as file:
        csv.writer(file).writerows([["$a_$ [b]", "class"], *([f"v{i}", labels[i]] for i in [0, 1, 2] * 4)])
    result = defrule(f"{name} a.csv --cv 2 -o out.csv")
    assert r"[red]$x^$\x1b[2J" in result.stdout
    assert "\x1b" not in result.stdout + result.stderr
    with open("out.csv", newline="") as file:
        assert [row["actual"] for row in csv.DictReader(file)][:3] == ["'=1+1", *labels[1:]]


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("id3 a.csv", ["$a_$", "$x^$"]),
        ("knn a.csv -k 1", ["Decision boundary", "$a_$"]),
        ("knn a.csv -k 1 --predict 3", ["3: $x^$", "its neighbours"]),
        ("knn a.csv -k 1 --example 0,?", ["example: $x^$", "b = ?"]),
        ("prism a.csv --example 20,1", ["example: y"]),
        ("knn a.csv --sweep 2", ["best: k = ", "accuracy"]),
    ],
)
def test_pictures_carry_their_labels(line, words):
    Path("a.csv").write_text("$a_$,b,class\n1,1,$x^$\n2,2,$x^$\n8,1,y\n9,2,y\n")
    defrule(line, "--plot", "a.svg")
    assert all(f"<!-- {word}" in Path("a.svg").read_text(encoding="utf-8") for word in words)


@pytest.mark.parametrize("line", ["knn slides --predict 6", "id3 weather-numeric", "prism contact-lenses"])
def test_real_clips_agrees(line):
    assert as_json(line + " --compare")["compare"]["agree"]


def test_an_emitted_program_is_all_of_standard_output():
    compile(defrule("prism weather --cv 2 --emit python").stdout, "emitted", "exec")


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("knn a.csv -o a.csv", "is an input"),
        ("knn slides --predict 8", "no row has the id 8"),
        ("knn slides --cv 8", "cannot make 8 folds of 7 rows"),
        ("knn slides --split 5", "5% split of 7 rows leaves none to learn from"),
        ("knn slides --split 99", "leaves none to test on"),
        ("id3 weather --example sunny,hot", "needs 4 values, not 2: outlook, temperature"),
        ("id3 weather --example sunny,cold,high,TRUE", "temperature is never 'cold'; it is hot, mild, cool"),
        ("id3 weather --example outlook=sunny", "gives no temperature, humidity, windy"),
        ("id3 weather --example outlook=sunny,wind=TRUE", "'wind=TRUE' should be NAME=VALUE"),
        ("id3 weather --example outlook=sunny,outlook=rainy", "gives outlook twice"),
        ("1r iris --example 1,2,3,wide", "petalwidth is numeric"),
        ("1r iris --example 1,2,3,1e999", "petalwidth is numeric"),
        ("knn irs", "neither a file nor a bundled data set"),
        ("id3 iris --target petalwidth", "only knn predicts numbers"),
        ("id3 iris --plot a.png --axes petalwidth nothing", "needs two different features"),
    ],
)
def test_a_bad_request_names_its_cause(line, message):
    Path("a.csv").write_text("a,b\n1,x\n")
    with pytest.raises(DefruleError, match=message):
        defrule(line)
    assert Path("a.csv").read_text() == "a,b\n1,x\n"


@pytest.mark.parametrize(
    "options",
    [
        "--cv 1",
        "--cv 2 --test slides",
        "--split 0.66",
        "--split nan",
        "--split 50 --predict 1",
        "--example a,b,c --cv 2",
        "--sweep 0-3",
        "--ordinal size",
        "--plot a.doc",
    ],
)
def test_a_bad_option_is_a_usage_error(options):
    assert options.split()[0] in defrule(f"knn slides {options}", status=2).stderr


@pytest.mark.parametrize("path", sorted(WEKA_EXAMPLES.glob("*.arff")), ids=lambda path: path.stem)
def test_each_of_wekas_examples_runs_or_is_refused_for_a_reason(path):
    if reason := {"Reu": "free text", "cpu": "only knn predicts numbers"}.get(path.name[:3]):
        with pytest.raises(DefruleError, match=reason):
            defrule("learners", str(path))
        return
    table = read_table(path)
    assert len(table) == sum(line.strip()[:1] not in "%@" for line in path.read_text().splitlines())
    sample = table.take(slice(None, None, 1 + len(table) // 25))
    for learner in KNN(), ID3(), Prism(), OneR():
        assert set(cross_validate(learner, sample, 2, jobs=1).values) <= set(table.target.levels)


def test_the_debugger_opens_on_the_first_engine_and_the_run_then_ends():
    result = CliRunner().invoke(
        knn.command, ["slides", "--cv", "loo", "--pairwise", "--debug"], "step\nquit\n"
    )
    assert "compare" in result.output
    assert "4 of 7" in result.stdout


def test_edited_rules_may_predict_a_class_of_their_own():
    Path("mine.py").write_text(ALWAYS_NO)
    result = as_json("knn weather-numeric --rules mine.py --target outlook --plot a.png --axes windy play")
    assert (result["classes"], result["accuracy"]) == (["sunny", "overcast", "rainy", "no"], 0)


def test_a_boundary_need_not_include_the_forced_root():
    defrule("id3 weather --root windy --plot plane.svg --axes outlook humidity")
    assert "humidity" in Path("plane.svg").read_text(encoding="utf-8")


def test_a_bundled_ordinal_can_be_overridden_in_a_list():
    assert "ordinal" not in defrule("knn slides --nominal Size,color").stderr
