"""Weka is the oracle: an untidy file must read as Weka's own tidy copy of it does."""

import shutil
import subprocess
from pathlib import Path

import pytest

from defrule.model.errors import LoadError
from tests.facts.tables import cells, read_as

JAR = Path("/usr/share/java/weka.jar")

HEADER = r"""@relation,r
@attribute 'a b'real [0,1] of no account
@attribute word{x y,'?','it\'s','{', "%", '\101', <=5, ' x', #N/A}
@attribute class {p,q}
"""
UNTIDY = HEADER + "\n".join(
    [
        "@DATA 1,x,p",
        "2 y\tq",
        ",3,,x,p,,",
        "'4',\"y\",q % why",
        "5d,'?',p",
        "?,?,q",
        r"1e1f,'it\'s',p",
        "0x1p3,'{',q,{2}",
        "NaN,'%',p,surplus",
        "+.5,A,'q",
        "6,<=5,p",
        "7,' x',p",
        "8,#N/A,p",
        "{0 9, 2 q} {3}",
        "{}",
    ]
)
CELLS = {
    "a b": [1, 2, 3, 4, 5, None, 10, 8, None, 0.5, 6, 7, 8, 9, 0],
    "word": ["x", "y", "x", "y", "?", None, "it's", "{", "%", "A", "<=5", " x", "#N/A", "x", "x"],
    "class": list("pqpqpqpqpqpppqp"),
}


def test_an_untidy_file_is_read(tmp_path):
    assert cells(read_as(tmp_path / "a.arff", UNTIDY)) == CELLS


@pytest.mark.skipif(not (JAR.exists() and shutil.which("java")), reason="Weka is not installed")
def test_weka_reads_it_alike(tmp_path):
    (tmp_path / "a.arff").write_text(UNTIDY)
    command = ["java", "-cp", JAR, "weka.filters.AllFilter", "-i", tmp_path / "a.arff"]
    copy = subprocess.run(command, capture_output=True, check=True).stdout
    assert cells(read_as(tmp_path / "copy.arff", copy)) == CELLS


def test_identifiers_dates_and_nested_rows_are_no_features(tmp_path):
    header = """@relation r
        @attribute boat {b1,b2,b3}
        @attribute seen date "yyyy"
        @attribute bag relational
          @attribute depth numeric
        @end bag
        @attribute depth numeric
        @attribute choice {go,stay}
        @data
        """
    table = read_as(
        tmp_path / "a.arff", header + "b1,2001,'1\\n2',5,go\nb2,2001,'3',7,stay\nb3,2002,'3',5,go"
    )
    assert (table.ids.tolist(), table.names) == (["b1", "b2", "b3"], ("depth",))


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("1,x,p,q", "one value for each"),
        ("1_0,x,p", "a word where a number"),
        ("{1 x, 0 1}", "indexes.*rise"),
    ],
)
def test_a_row_that_may_be_misread_is_refused(tmp_path, row, message):
    with pytest.raises(LoadError, match=f":6: .*{message}"):
        read_as(tmp_path / "a.arff", f"{HEADER}@data\n{row}\n")
