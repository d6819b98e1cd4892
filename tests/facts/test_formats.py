import datetime
import io
import os
import random
import zipfile

import openpyxl
import pytest

from defrule.facts.datasets import load_dataset
from defrule.facts.options import DATASETS
from defrule.facts.reading import read
from defrule.model.errors import LoadError
from tests.facts.tables import cells, read_as

CELLS = {"size": [1.234, None, 0], "colour": ["red", "deep blue", "red"], "class": ["yes", "no", "yes"]}
HEADER = """% a comment
@RELATION two words
@attribute\tsize integer [0,9]
@attribute colour {red, 'deep blue'} % another
@attribute 'class' {no, yes}
@data
"""


def workbook(**sheets):
    book = openpyxl.Workbook()
    for title, rows in sheets.items():
        page = book.create_sheet(title)
        for row in rows:
            page.append(row)
    book.save(content := io.BytesIO())
    return content.getvalue()


ROWS = [list(CELLS), *zip(*CELLS.values(), strict=True)]
SAMPLES = {
    "dense.arff": HEADER + "1.234,red,yes\n\n?, 'deep blue', no % why\n0,red,yes\n",
    "sparse.arff": HEADER + "{0 1.234, 2 yes}\n{0 ?, 1 'deep blue'}\n{2 yes}\n",
    "slots.clp": """(deftemplate row (slot size) (slot colour (default red)) (slot class))
        (deffacts rows "three" (row (class yes) (size 1.234))
          (row (colour "deep blue") (class no)) (row (size 0) (class yes)))""",
    "features.txt": """; by feature
        (feature 1 size 1.234) (feature 1 colour red) (class 1 yes) (feature 2 colour "deep blue")
        (class 2 no) (feature 3 size 0) (feature 3 colour red) (class 3 yes)""",
    "titled.xlsx": workbook(data=[["A title"], [], *([None, *row] for row in ROWS)], notes=[["A remark"]]),
    "plain.csv": 'size,colour,class\n1.234,red,yes\n?,"deep blue",no\n0,red,yes\n',
}


@pytest.mark.parametrize("name", SAMPLES)
def test_every_format_gives_the_same_table(tmp_path, name):
    assert cells(read_as(tmp_path / name, SAMPLES[name])) == CELLS


def test_arff_levels_keep_their_declared_order(tmp_path):
    assert read_as(tmp_path / "a.arff", HEADER + "1,red,yes\n").target.levels == ("no", "yes")


@pytest.mark.parametrize("shape", ["(item {} {} {})", "(row (id {}) (feature1 {}) (class {}))"])
def test_many_facts_are_read_a_column_at_a_time(tmp_path, shape):
    numbers = [None if n == 300 else n / 8 for n in range(3000)]
    facts = [shape.format(n, "nil" if x is None else x, n % 2) for n, x in enumerate(numbers)]
    table = read_as(tmp_path / "a.fct", "\n".join(facts))
    assert (table.ids.tolist(), cells(table)) == (
        [*range(3000)],
        {"feature1": numbers, "class": ["0", "1"] * 1500},
    )
    with pytest.raises(LoadError, match=r":3001.*the id 7 is also on line 8"):
        read_as(tmp_path / "a.fct", "\n".join([*facts, facts[7]]))


def test_items_bring_their_ids_and_what_to_predict(tmp_path):
    (tmp_path / "a.fct").write_text("(item a 1.5 yes)\n(item 9 nil ?)\n(predict 9)")
    reading = read(tmp_path / "a.fct")
    assert cells(reading.table) == {"feature1": [1.5, None], "class": ["yes", None]}
    assert (reading.table.ids.tolist(), reading.to_predict) == (["a", 9], (9,))


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.arff", HEADER + "1,red,yes\n2,green,no\n", ":8: 'green' is not among the values"),
        ("a.arff", HEADER + "1,red,yes\n\n2,red\n", ":9: this row does not have one value for each"),
        ("a.arff", HEADER + "x,red,yes\n", ":7: 'x' is a word where a number belongs"),
        ("a.arff", "@relation r\n@attribute a complex\n@data\n", ":2: this attribute is not"),
        ("a.fct", "(item 1 a yes)\n(item 2 no)", ":2:1: this fact has 2 values where the first has 3"),
        ("a.fct", '(item 1 (system "ls") yes)', "expected a slot"),
        ("a.fct", "(item 1 a yes) (item 2 b no)\n(other 3)", ":2:1: a table's facts are all of one kind"),
        ("a.xlsx", workbook(one=ROWS, two=ROWS), "choose one with --sheet: one, two"),
        ("a.xlsx", "a,b\n1,2\n", "not a readable xlsx workbook"),
        ("a.xls", "", "save the table as CSV or xlsx"),
    ],
    ids=lambda value: value[-20:] if isinstance(value, str) else "",
)
def test_a_bad_file_is_refused_with_its_cause(tmp_path, name, content, message):
    with pytest.raises(LoadError, match=message):
        read_as(tmp_path / name, content)


def test_a_sheet_can_be_chosen(tmp_path):
    content = workbook(one=[["a", "b"], [1, "x"]], two=ROWS)
    assert cells(read_as(tmp_path / "a.xlsx", content, sheet="two")) == CELLS


def test_the_bundled_data_sets_have_their_published_sizes():
    sizes = {name: (len(table := load_dataset(name)), len(table.features)) for name in DATASETS}
    assert sizes == {
        "slides": (7, 3),
        "weather": (14, 4),
        "weather-numeric": (14, 4),
        "contact-lenses": (24, 4),
        "iris": (150, 4),
    }


SCRAPS = [*"\n\n,,;\t\"'?(){}%@\\ .-0\0é", "id", "1e400", "nan", "@data", "9" * 30, "(class", "Total"]


@pytest.mark.parametrize("name", [*SAMPLES, "long.csv"])
def test_a_damaged_file_is_read_or_refused(tmp_path, name):
    sample = SAMPLES.get(name) or "id,a,b,c\n" + "".join(f"{i},{i / 8},x,y\n" for i in range(210))
    chance = random.Random(name)
    refused = 0
    for _ in range(int(os.environ.get("DEFRULE_FUZZ", "80"))):
        content = bytearray(sample if isinstance(sample, bytes) else sample.encode())
        for _ in range(chance.randint(1, 5)):
            at = chance.randrange(len(content) + 1)
            content[at : at + chance.choice([0, 0, 1, 3, 20])] = chance.choice(["", *SCRAPS]).encode()
        try:
            table = read_as(tmp_path / name, bytes(content))
        except LoadError as error:
            assert name in str(error)
            refused += 1
        else:
            assert {len(values) for values in cells(table).values()} == {len(set(table.ids.tolist()))}
    assert refused


def test_a_workbook_reads_as_it_shows(tmp_path):
    day = datetime.date(2024, 5, 1)
    rows = [["group", "day", "class"], ["A", day, "x"], [None, day, None], [None, day, "y"], ["B", day, "x"]]
    book = openpyxl.load_workbook(io.BytesIO(workbook(data=rows)))
    for merged in "A2:A4", "C2:C3":
        book["data"].merge_cells(merged)
    book.save(content := io.BytesIO())
    expected = {"group": list("AAAB"), "day": ["2024-05-01"] * 4, "class": list("xxyx")}
    assert cells(read_as(tmp_path / "a.xlsx", content.getvalue(), nominal=("day",))) == expected


@pytest.mark.parametrize(
    ("value", "style", "shown"),
    [
        (0.07, "0%", "7%"),
        (0.12345, "0.0%", "12.3%"),
        (2.675, "0.00", "2.68"),
        (-0.001, "0.00", "0"),
        (-1234.5, '#,##0 "kg.";[Red](#,##0)', "-1235"),
        (9.996, '_("$"* #,##0.00_)', "10"),
        (5, '0"%"', "5"),
        (2134, "00000", "02134"),
        (1_250_000, "0.0,,", "1.3"),
        (0.123456, "General", "0.123456"),
        (0.25, "# ?/?", "0.25"),
        ("#DIV/0!", "0", None),
    ],
)
def test_a_cell_is_read_as_its_format_shows_it(tmp_path, value, style, shown):
    book = openpyxl.load_workbook(io.BytesIO(workbook(data=[["a", "class"], [value, "x"], ["other", "y"]])))
    book["data"]["A2"].number_format = style
    book.save(content := io.BytesIO())
    assert cells(read_as(tmp_path / "a.xlsx", content.getvalue(), nominal=("a",)))["a"] == [shown, "other"]


def with_saved(value):
    """A workbook of formulas, with this in place of each empty value."""
    rows = [["a", "double", "class"], [1, "=A2*2", "x"], [4, "=A3*2", "y"]]
    with (
        zipfile.ZipFile(io.BytesIO(workbook(data=rows))) as old,
        zipfile.ZipFile(new := io.BytesIO(), "w") as copy,
    ):
        for name in old.namelist():
            copy.writestr(name, old.read(name).replace(b"<v />", value).replace(b"<v></v>", value))
    return new.getvalue()


@pytest.mark.parametrize("value", [b"", b"<v/>", b"<v>0</v>"])
def test_a_formula_needs_its_saved_value(tmp_path, value):
    with pytest.raises(LoadError, match="formulas with no saved value, in column 'double'"):
        read_as(tmp_path / "a.xlsx", with_saved(value))
    assert read_as(tmp_path / "a.xlsx", with_saved(value), ignore=("double",)).names == ("a",)
    assert cells(read_as(tmp_path / "a.xlsx", with_saved(b"<v>8</v>")))["double"] == [8, 8]
