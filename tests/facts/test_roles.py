import random

import pytest

from defrule.model.errors import LoadError
from tests.facts.tables import cells, read_as

WORDS = [
    a + b for a in ("Al", "Ber", "Cor", "Dun", "El", "Fen") for b in ("ton", "by", "wick", "ford", "ham")
]
SCATTERED = random.Random(1).sample(range(10_000, 99_999), 30)


@pytest.fixture
def file(tmp_path):
    return tmp_path / "data.csv"


def beside_wind(heading, values):
    rows = (
        f'"{value}",{"calm" if n % 3 else "gusty"},{"go" if n % 2 else "stay"}\n'
        for n, value in enumerate(values)
    )
    return f"{heading},wind,choice\n" + "".join(rows)


@pytest.mark.parametrize(
    ("heading", "values"),
    [
        ("PassengerId", range(1, 9)),
        ("User ID", SCATTERED),
        ("customer_id", [f"{n}-AB" for n in SCATTERED]),
        ("userid", SCATTERED),
        ("TRIPID", range(1, 9)),
        ("Unnamed: 0", range(8)),
        ("rownames", SCATTERED),
        ("#", range(1, 4)),
        ("No.", range(1, 9)),
        ("Sl. No", range(1, 9)),
        ("Sample code number", SCATTERED),
        ("index", SCATTERED),
        ("Day", range(1, 15)),
        ("Day", [f"D{n}" for n in range(1, 15)]),
        ("Name", WORDS[:4]),
        ("town", WORDS[:8]),
        ("Ticket", [f"PC {n}" if n % 3 == 0 else n for n in SCATTERED]),
    ],
)
def test_an_identifier_names_the_rows_unless_it_is_taken_back(file, heading, values):
    table = read_as(file, content := beside_wind(heading, values))
    assert (table.names, table.ids.tolist()) == (("wind",), list(values))
    assert read_as(file, content, nominal=(heading,)).names == (heading, "wind")
    test = read_as(file, beside_wind(heading, values[1:3]), like=table)
    assert test.ids.tolist() == list(values[1:3])


@pytest.mark.parametrize(
    ("heading", "values"),
    [
        ("id", [7, 8, 7, 8]),
        ("id", [7, "", 9]),
        ("Order date", [44211, 44212, 44211]),
        ("", [0, 1, 0, 1]),
        ("patient_id", SCATTERED * 3),
        ("Surname", WORDS * 3),
        ("town", WORDS + WORDS[:9]),
        ("remark", [word * 40 for word in WORDS]),
        *(
            ("when", [style.format(day) for day in (1, 2, 3)] * 4)
            for style in (
                "2021-01-0{}",
                "2021-01-0{}T10:00:00Z",
                "{}/12/21",
                "12/{}/2021 9:30 PM",
                "0{}.12.2021",
                "{} Jan 2021",
                "{}-Jan-21",
                "Monday, March {}, 2021",
                "2021-0{}",
                "1974Q{}",
            )
        ),
    ],
)
def test_dates_and_identifiers_that_cannot_name_rows_are_left_out(file, heading, values):
    table = read_as(file, beside_wind(heading, values))
    assert (table.names, table.ids.tolist()) == (("wind",), [*range(1, len(values) + 1)])


@pytest.mark.parametrize(
    ("heading", "values", "kind"),
    [
        ("income", SCATTERED, "numeric"),
        ("acid", SCATTERED, "numeric"),
        ("lines of code", SCATTERED, "numeric"),
        ("smokes_yes_ill_no", SCATTERED, "numeric"),
        ("share", [f"{n}%" for n in range(9)], "numeric"),
        ("rooms", [3, 1, 2, 5, 4], "numeric"),
        ("glycemic index", SCATTERED, "numeric"),
        ("age", range(18, 48), "numeric"),
        ("Hours studied", range(1, 11), "numeric"),
        ("year", range(1990, 2020), "numeric"),
        ("flow", sorted(SCATTERED), "numeric"),
        ("pipe ID", [n / 7 for n in SCATTERED], "numeric"),
        ("store_id", [1, 2, 3] * 4, "nominal"),
        ("name", WORDS[:3] * 4, "nominal"),
        ("date", ["april", "may", "june"] * 4, "nominal"),
        ("size", ["10-14", "15-19", "5-9"] * 4, "nominal"),
    ],
)
def test_a_real_feature_stays(file, heading, values, kind):
    assert read_as(file, beside_wind(heading, values)).feature(heading).kind == kind


@pytest.mark.parametrize("values", [range(1, 9), WORDS[:8]])
def test_the_only_feature_stays(file, values):
    content = "id,trip,choice\n" + "".join(f"{n},{value},{n % 2}\n" for n, value in enumerate(values))
    assert read_as(file, content).names == ("trip",)


@pytest.mark.parametrize(
    ("heading", "values", "message"),
    [
        ("trip", range(1, 9), "counts from 1 to 8.*--id.*--numeric"),
        ("orderid", SCATTERED, "headed like an identifier"),
        ("X", [1, 2, 3, 5, 6, 7, 8, 9], "counts from 1 to 9"),
        ("Reynolds number", SCATTERED, "headed like an identifier.*--id.*--numeric"),
        ("height", [f"{n} cm" for n in range(160, 180)], "numbers with a unit"),
    ],
)
def test_a_column_that_could_be_either_is_refused(file, heading, values, message):
    with pytest.raises(LoadError, match=message):
        read_as(file, beside_wind(heading, values))
    assert read_as(file, beside_wind(heading, values), id=heading).ids.tolist() == list(values)


@pytest.mark.parametrize(
    ("values", "message"),
    [([7, 8, 7], ":4: the id 7 is also on line 2"), ([7, ""], ":3: this row has no id")],
)
def test_ids_that_were_asked_for_must_name_every_row(file, values, message):
    with pytest.raises(LoadError, match=message):
        read_as(file, beside_wind("trip", values), id="trip")


@pytest.mark.parametrize(
    ("header", "target"),
    [
        ("Class,a,b", "Class"),
        ("a,target,b", "target"),
        ("LABEL,a,b", "LABEL"),
        ("class,a,label", "label"),
        ("a,b,TripId", "b"),
    ],
)
def test_the_target_is_found_by_its_heading(file, header, target):
    assert read_as(file, header + "\nu,v,w\nx,y,z\n").target.name == target


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("class,label,a\nu,v,w\nx,y,z\n", "could be 'class' or 'label'; name it with --target"),
        ("a,b,when\nu,v,2021-01-01\nx,y,2021-01-02\n", "'when', holds dates.*--target"),
        ("a,town\n" + "".join(f"u,{word}\n" for word in WORDS), "'town', holds dates, names.*--target"),
    ],
)
def test_a_doubtful_target_is_refused(file, content, message):
    with pytest.raises(LoadError, match=message):
        read_as(file, content)


def test_orange_marks_the_target_and_what_is_no_feature(tmp_path):
    content = "code\ty\ta\tw\tb\ns\td\td\tc\tc\nm\tc\t\tw\nAnn\t10\t1\t2\t0.5\nBob\t35\t2\t1\n"
    table = read_as(tmp_path / "a.tab", content)
    assert cells(table) == {"a": ["1", "2"], "b": [0.5, None], "y": ["10", "35"]}
    assert table.ids.tolist() == ["Ann", "Bob"]


def test_every_doubtful_column_is_reported_at_once(file):
    content = "trip,a,b,c\n1,1,1,x\n2,l0,2,y\n3,3,3,x\n4,4,four,y\n5,1,1,x\n"
    with pytest.raises(
        LoadError, match=r"'trip' counts.*\n.*:3: 'l0' in column 'a'.*\n.*:5: 'four' in column 'b'"
    ):
        read_as(file, content)


def test_a_test_file_needs_one_label_that_training_has(file):
    training = read_as(file, "a,c\nu,x\nv,y\n")
    with pytest.raises(LoadError, match=r":2: no label in column 'c' occurs in training.*'x\.', 'y\.'"):
        read_as(file, "a,c\nu,x.\nv,y.\n", like=training)
    assert cells(read_as(file, "a,c\nu,x\nv,z\n", like=training))["c"] == ["x", "z"]
    assert cells(read_as(file, "a,c\nu,?\nv,\n", like=training))["c"] == [None, None]


def test_row_names_in_the_last_column_are_no_target(tmp_path):
    content = "play,windy,Day\n" + "".join(f"{'ny'[row % 2]},{'ft'[row > 3]},D{row}\n" for row in range(1, 9))
    with pytest.raises(LoadError, match="the last column, 'Day'"):
        read_as(tmp_path / "days.csv", content)
    assert read_as(tmp_path / "days.csv", content, target="play").id_name == "Day"
