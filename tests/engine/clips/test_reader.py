import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import defrule
from defrule.clips.notation import literal
from defrule.clips.reader import AND, NOT, Name, read
from defrule.model.errors import LoadError
from defrule.model.values import InstanceName, String
from defrule.values import from_python
from tests.engine.clips.both import ours


def test_atoms():
    assert read('a "a" [a] 1 ?x $?y ?*g* ? $? ?f<-(b ?x&~c)') == [
        *["a", String("a"), InstanceName("a"), 1],
        *[Name("x"), Name("y", multi=True), Name("g", is_global=True), Name(""), Name("", multi=True)],
        *[Name("f"), "<-", ["b", Name("x"), AND, NOT, "c"]],
    ]


def test_every_item_knows_its_place():
    outer = read('; (not this)\n(a "x\n;y" ; nor this\n\t(b  c) ?d)')[0]
    places = [outer.position_of(index) for index in range(5)] + [outer[2].position_of(1)]
    assert [(place.line, place.column) for place in places] == [
        (2, 2),
        (2, 4),
        (4, 2),
        (4, 9),
        (4, 11),
        (4, 6),
    ]


@settings(derandomize=True, deadline=None, max_examples=300)
@given(st.text('()"\\;?$*&|~<[]a1.e-: \n\0\xa0é'))
def test_any_text_is_read_or_refused_with_a_place(text):
    try:
        document = read(text)
    except LoadError as error:
        assert error.position.text[error.position.column - 1] in '()"'
    else:
        places = [document.position_of(index) for index in range(len(document))]
        assert len(set(places)) == len(document)


@settings(derandomize=True, deadline=None, max_examples=60)
@given(st.lists(st.text() | st.integers(-(2**63), 2**63 - 1) | st.floats(allow_nan=False)))
def test_values_read_back_equal(values):
    values = list(from_python(values))
    assert read(f"({' '.join(map(literal, values))})") == [values]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_a_file_saved_on_windows(tmp_path, encoding, capsys):
    text = '; café\r\n(defrule r =>\r\n  (println "déjà vu"))\r\n(run)\r\n\x1a'
    (tmp_path / "r.clp").write_bytes(text.encode(encoding))
    defrule.load(tmp_path / "r.clp")().run_batch()
    assert capsys.readouterr().out == "déjà vu\n"


def test_no_break_spaces_pasted_from_slides_separate_words():
    assert ours("(println\xa0(length$ (create$ a\xa0b)))") == "2\n"
