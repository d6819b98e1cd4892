import pytest

import defrule
from defrule import MATCH, Fact, KnowledgeEngine, Rule
from defrule.clips.fact_files import assert_facts
from defrule.errors import LoadError
from tests.engine.clips.both import ours, real

BOX = "(deftemplate box (slot id (default-dynamic (gensym))) (slot width (type NUMBER)) (multislot tags))\n"


class Parcel(Fact):
    pass


class Post(KnowledgeEngine):
    @Rule(Parcel(weight=MATCH.weight))
    def weigh(self, weight):
        pass


@pytest.fixture
def path(tmp_path):
    return tmp_path / "facts.fct"


def shown(engine):
    return [str(element) for element in engine.memory.elements.values()]


def test_load_facts_does_as_clips_does(path):
    path.write_text('; two kinds\n(a 1 2.0 "s")\n(box (tags x y) (width 2))\n(box (id 7))\n(a 1 2.0 "s")\n')
    text = f'{BOX}(println (load-facts "{path.as_posix()}"))\n(facts)'
    assert ours(text) == real(text).output


@pytest.mark.parametrize("text", ["(a 1) (b)", '(deffacts start "comment" (a 1) (b))', "(assert (a 1) (b))"])
def test_facts_may_be_wrapped(path, text):
    path.write_text(text)
    engine = defrule.loads("")()
    assert assert_facts(engine, path) == 2
    assert shown(engine) == ["(a 1)", "(b)"]


@pytest.mark.parametrize(
    ("bad", "message"),
    [
        ("(a (println ran))", "2:4: there is no deftemplate named a"),
        ("(box (width (progn (println ran) 1)))", "2:13: a facts file holds only constants"),
        ("(a ?*g*)", "2:4: a facts file holds only constants"),
        ("(box (width wide))", "2:13: the slot width must be of type"),
        ("(box (widht 1))", "did you mean width?"),
        ("(1 2)", "2:2: expected a symbol"),
        ("word", "2:1: expected a fact in brackets"),
        ("(defrule r =>)", "holds only facts"),
    ],
)
def test_a_bad_file_runs_nothing_and_asserts_nothing(path, bad, message, capsys):
    path.write_text(f"(good 1)\n{bad}")
    engine = defrule.loads(BOX + "(defglobal ?*g* = 1)")()
    with pytest.raises(LoadError) as caught:
        assert_facts(engine, path)
    assert message in str(caught.value)
    assert (shown(engine), capsys.readouterr().out) == ([], "")


def test_a_subclass_of_a_program_takes_facts_of_both_kinds_in_order(path):
    class Both(defrule.loads("(deftemplate box (slot width))"), Post):
        pass

    path.write_text("(box (width 1)) (parcel (weight 2)) (other)")
    engine = Both()
    engine.reset()
    assert_facts(engine, path)
    assert shown(engine) == ["(box (width 1))", "(parcel (weight 2))", "(other)"]
    assert engine.run() == 1


def test_a_python_engine_gets_its_own_facts_or_none(path):
    engine = Post()
    engine.reset()
    path.write_text("(parcel (weight 1))\n(parcl 2)")
    with pytest.raises(LoadError, match=r"2:1: .*did you mean parcel"):
        assert_facts(engine, path)
    assert engine.run() == 0
    path.write_text('(parcel 7 (weight 2.0) (label "a b") (fragile TRUE))')
    assert_facts(engine, path)
    fact = engine.facts[1]
    assert (type(fact), fact[0], fact["weight"], fact["label"], fact["fragile"]) == (
        Parcel,
        7,
        2.0,
        "a b",
        True,
    )
    assert engine.run() == 1
