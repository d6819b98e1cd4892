import csv
import io
import random

import pytest

from defrule.facts.layout import HEAD_ROWS
from defrule.model.errors import LoadError
from tests.facts.tables import cells, read_as

CLEAN = "city,size,class\nZürich,1250.5,yes\nParis,?,NA\nParis,-0.25,[masked]\n"
CELLS = {
    "city": ["Zürich", "Paris", "Paris"],
    "size": [1250.5, None, -0.25],
    "class": ["yes", "NA", "[masked]"],
}
GERMAN = CLEAN.replace(",", ";").replace(".", ",")


@pytest.fixture
def file(tmp_path):
    return tmp_path / "data.csv"


UNTIDY = {
    "clean": CLEAN,
    "tabs": CLEAN.replace(",", "\t"),
    "aligned with spaces": CLEAN.replace(",", "   "),
    "spaces at the ends too": CLEAN.replace(",", " ").replace("\n", " \n "),
    "stray spaces": CLEAN.replace(",", " , "),
    "semicolons and decimal commas": GERMAN,
    "thousands": GERMAN.replace("1250", "1.250"),
    "quoted thousands": CLEAN.replace("1250.5", '"1,250.5"'),
    "currency": CLEAN.replace("1250.5", "$1250.50").replace("-0", "-$0"),
    "windows": CLEAN.replace("\n", "\r\n").encode("cp1252"),
    "utf-16": CLEAN.encode("utf-16"),
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "decomposed accents": CLEAN.replace("ü", "u\u0308"),
    "title": "Cities\n\n" + CLEAN,
    "padded title": "Cities,,\n,,\n" + CLEAN + ",,\n",
    "separator hint": "sep=;\n" + GERMAN,
    "blank for missing": CLEAN.replace("?", ""),
    "N/A for a missing number": CLEAN.replace("?", "N/A"),
    "trailing commas": CLEAN.replace("\n", ",\n"),
    "repeated header": CLEAN.replace("Paris,-", "city,size,class\nParis,-"),
    "total": CLEAN + "Total,1250.25,\n",
    "total and average": CLEAN + "Total,1250.25,\nAverage,625.125,\n",
    "footnote": CLEAN + "\nSource: my survey\nMay\n",
    "padded footnote": CLEAN + ",,\nSource: my survey,,\n,,\n",
    "markdown table": "".join(f"| {line.replace(',', ' | ')} |\n" for line in CLEAN.splitlines()).replace(
        "\n", "\n|---|--:|:-:|\n", 1
    ),
    "markdown fence": f"```csv\n{CLEAN}```\n",
    "Orange": CLEAN.replace("\n", "\ndiscrete,continuous,discrete\n,,class\n", 1),
    "Orange with values": CLEAN.replace("\n", "\nParis Zürich,continuous,yes NA [masked]\n,,\n", 1),
    "Orange with one value": CLEAN.replace("\n", "\ndiscrete,continuous,maybe\n,,class\n", 1),
    "R's row names": "".join(f'"{i}",' * (i > 0) + line + "\n" for i, line in enumerate(CLEAN.splitlines())),
    "data frame index": "".join(f"{i or ''},{line}\n" for i, line in enumerate(CLEAN.splitlines())),
}


@pytest.mark.parametrize("content", UNTIDY.values(), ids=UNTIDY)
def test_an_untidy_file_reads_as_the_clean_one(file, content):
    assert cells(read_as(file, content)) == CELLS


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("a,b,c\n1,2,x\n\n3,y\n", r"data.csv:4: the header has 3 cells, but this row has 2"),
        ("a,b,c\n1,2,x\n3,4,5,y\n6,7,x\n", r":3: the header has 3 cells, but this row has 4"),
        ('a,c\n1,x\n2,"y\n3,x\n', r":3: a quote in this row is never closed"),
        ("a,c\n1,x\nl0,y\n3,x\n", r":3: 'l0' in column 'a' is not a number"),
        ("a,c\n1,x\ninf,y\n3,x\n", r":3: 'inf' in column 'a' is not a number"),
        ("a,c\n1,x\n1e999,y\n", r":3: the number in column 'a' is beyond"),
        ("a;c\n1.234;x\n2.500;y\n", r":2: '1.234' in column 'a' may be a fraction or thousands"),
        ("a;c\n1,5;x\n2.5;y\n", r":3: '2.5' in column 'a' does not have the decimal mark ','"),
        ("a,c\n5%,x\n0.1,y\n", r":3: '0.1' in column 'a' is not in the same unit as '5%'"),
        ("400,450,500\n3,4,1\n", r":1: this line holds only numbers"),
        ("Ann,23,yes\nBob,31,no\nCy,40,yes\n", r":1: this line looks like a row of data"),
        ("5.1,3.5,x\n4.9,3,y\n", r":1: this line looks like a row of data"),
        ('a,c\n"u,x\nv,y\n"w,y\nv,x\n', r":2: a quote in this row runs on to line 4"),
        ("a,c\n" + "2,x\n4,y\n2,y\n-,x\n" * 2, r":5: '-' in column 'a' is not a number"),
        ("a,c\n1,5,x\n2,5,y\n", r":2: the header has 2 cells, but this row has 3"),
        ("a,a,c\n1,2,x\n", r"two columns named 'a'"),
        ("a,,c\n1,2,x\n", r":2: this row has a value in column 2, which has no name"),
        ("a,c\n" + "".join(f"name{i},x\n" for i in range(40)), "a is left out: an identifier"),
        ("a,c\n", "has no rows"),
        ("\n\n", "is empty"),
    ],
)
def test_a_doubtful_file_is_refused_with_its_line_and_cause(file, content, message):
    with pytest.raises(LoadError, match=message):
        read_as(file, content)


@pytest.mark.parametrize(
    ("content", "options", "expected"),
    [
        ("a;c\n1.234;x\n", {"decimal": ","}, {"a": [1234], "c": ["x"]}),
        ("a;b;c\n1.234;0,5;x\n", {}, {"a": [1234], "b": [0.5], "c": ["x"]}),
        ("a,c\n01,x\n1,y\n", {"nominal": ("a",)}, {"a": ["01", "1"], "c": ["x", "y"]}),
        ("a,c\n-999,x\n1,y\n", {"missing": ("-999",)}, {"a": [None, 1], "c": ["x", "y"]}),
        ("a,b,c,d\n1,2,3,x\n", {"ignore": ("a,b",)}, {"c": [3], "d": ["x"]}),
        ("1,2\n3,4\n", {"header": 0}, {"column1": [1, 3], "column2": [2, 4]}),
        ("1.5,0\n3,1\n", {}, {"column1": [1.5, 3], "column2": ["0", "1"]}),
        ("a,c\n" + "2,x\n4,y\nmany,x\n" * 2, {}, {"a": ["2", "4", "many"] * 2, "c": ["x", "y", "x"] * 2}),
        ('"a","c"\n"u",NA\nNA,"x"\n', {}, {"a": ["u", None], "c": [None, "x"]}),
        ('"a","c"\n"NA","x"\n', {}, {"a": ["NA"], "c": ["x"]}),
        ("a,b,c\nNA,EU,male\n1,NA,NA\n", {}, {"a": [None, 1], "b": ["EU", "NA"], "c": ["male", None]}),
        ("a,c\n#DIV/0!,x\n1,#N/A\n", {}, {"a": [None, 1], "c": ["x", None]}),
        ("1,x\n3,x\n", {}, {"column1": [1, 3], "column2": ["x", "x"]}),
        ("2019,2020,c\n1,5,x\n", {}, {"2019": [1], "2020": [5], "c": ["x"]}),
        ("a,spam\n1,spam\n2,ham\n", {}, {"a": [1, 2], "spam": ["spam", "ham"]}),
        ("a,c\nu,x\nv,\n", {}, {"a": ["u", "v"], "c": ["x", None]}),
        ("a:c\n1:x\n", {"delimiter": ":"}, {"a": [1], "c": ["x"]}),
        ("a,c\n1,0\n2,1\n3,1.0\n", {}, {"a": [1, 2, 3], "c": ["0", "1", "1"]}),
        ("a,c\n1,0\n2,1\n3,1\n", {"numeric": ("c",)}, {"a": [1, 2, 3], "c": [0, 1, 1]}),
        ("a,c\n1,10\n2,20\n3,35\n", {}, {"a": [1, 2, 3], "c": [10, 20, 35]}),
    ],
)
def test_options_and_evidence_settle_how_columns_are_read(file, content, options, expected):
    assert cells(read_as(file, content, **options)) == expected


def test_an_id_column_is_never_a_feature(file):
    table = read_as(file, "a,c,ID\n1,x,007\n2,y,8\n")
    assert (table.ids.tolist(), table.names, table.target.name) == (["007", 8], ("a",), "c")


def test_an_ordinal_column_takes_the_given_order_and_no_other_value(file):
    content = "a,c\nbig,x\nsmall,y\n"
    assert read_as(file, content, ordinal={"a": ("small", "mid", "big")}).features[0].data.tolist() == [2, 0]
    with pytest.raises(LoadError, match=":2: 'big' is not among the levels"):
        read_as(file, content, ordinal={"a": ("small", "large")})


def test_a_test_file_takes_the_training_columns_and_codes(file):
    training = read_as(file, "a,b,c\nred,1,x\nblue,2,y\n")
    test = read_as(file, "extra,b,A\nq,5,green\nq,?,blue\n", like=training)
    assert cells(test) == {"a": ["green", "blue"], "b": [5, None]}
    assert test.features[0].data.tolist() == [2, 1]
    with pytest.raises(LoadError, match="has no column 'b'"):
        read_as(file, "a,c\nred,x\n", like=training)


@pytest.mark.parametrize("seed", range(25))
def test_what_the_csv_module_writes_reads_back(file, seed):
    chance = random.Random(seed)
    words = chance.sample(["plain", "a, b", 'say "so"', "x;y", "two\nlines", "=1+1", "é", "NA", "#1"], 3)
    gaps = chance.choice([0, 0.002, 0.2])
    count = chance.choice([20, 3 * HEAD_ROWS])
    expected = {
        "n": [None if chance.random() < gaps else chance.uniform(-1e4, 1e4) for _ in range(count)],
        "w": [None if chance.random() < gaps else chance.choice(words) for _ in range(count)],
        "class": [chance.choice(words) for _ in range(count)],
    }
    text = io.StringIO()
    writer = csv.writer(text, delimiter=chance.choice(",;\t"), quoting=chance.choice([0, 1]))
    writer.writerows([list(expected), *zip(*expected.values(), strict=True)])
    assert cells(read_as(file, text.getvalue())) == expected


@pytest.mark.parametrize(
    ("row", "message"),
    [("oops,x", "'oops' in column 'a'"), ("1", "the header has 2"), ("inf,x", "the number")],
)
def test_a_fault_deep_in_a_long_file_is_placed(file, row, message):
    with pytest.raises(LoadError, match=f":503: {message}"):
        read_as(file, "a,c\n\n" + "".join(f"{n}.5,x\n" for n in range(500)) + row + "\n2,y\n")


def test_a_long_file_with_decimal_commas_keeps_its_words_and_thousands(file):
    table = read_as(file, "a;b;c\n" + "".join(f"{n},5;1.{2 * n:03};St. Paul, MN\n" for n in range(500)))
    assert {name: set(values) for name, values in cells(table).items()} == {
        "a": {n + 0.5 for n in range(500)},
        "b": {*range(1000, 2000, 2)},
        "c": {"St. Paul, MN"},
    }


def test_a_huge_cell_gets_a_short_message(file):
    with pytest.raises(LoadError, match=r":2: '1{60}' in column 'a' is not a number"):
        read_as(file, "a,b\n" + "1" * 100_000 + "x,y\n1,y\n2,y\n")


@pytest.mark.parametrize("ending", [",,\nSource: me,,\n", "\nSource: me\n", "Total,,500\n,,\n"])
def test_a_long_file_loses_its_closing_lines_as_a_short_one_does(file, ending):
    table = read_as(file, "a,b,c\n" + "u,v,1\n" * 500 + ending)
    assert cells(table) == {"a": ["u"] * 500, "b": ["v"] * 500, "c": ["1"] * 500}


@pytest.mark.parametrize("content", ["a\nu\n\nv\n", "a,c\nu,\n\nv,\n"])
def test_rows_to_predict_from_one_feature_are_not_footnotes(file, content):
    training = read_as(file, "a,c\nu,x\nv,y\n")
    assert cells(read_as(file, content, like=training))["a"] == ["u", "v"]


def test_a_test_file_knows_its_header_by_the_training_names(file):
    training = read_as(file, "400,450,c\n1,2,x\n3,4,y\n", header=1)
    assert cells(read_as(file, "400,450\n5,6\n", like=training)) == {"400": [5], "450": [6]}


@pytest.mark.parametrize("nominal", [("a", "b"), ("a,b",), ("A, b",)])
def test_a_long_file_keeps_the_spelling_of_listed_columns(file, nominal):
    rows = "".join(f"{row}.50,{row}.10,{'xy'[row % 2]}\n" for row in range(2 * HEAD_ROWS))
    read = cells(read_as(file, "a,b,class\n" + rows, nominal=nominal))
    assert (read["a"][1], read["b"][1]) == ("1.50", "1.10")
