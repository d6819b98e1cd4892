import math
import random
import struct

import pytest

import defrule
from defrule.clips.constructs import Template
from defrule.model.errors import DefruleError
from defrule.model.values import InstanceName, String, is_symbol, number
from tests.engine.clips.functions.engines import Ours
from tests.engine.clips.functions.oracle import Oracle

TEMPLATES = "(deftemplate p (slot one) (multislot many)) (deffacts none (a))"


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def add(ours, name, values):
    engine = ours.engine
    engine.memory.add(engine.relation(engine.namespace.find(Template, name)), values)


def contents(ours):
    return [(element.relation.name, element.values) for element in ours.engine.memory.elements.values()]


def random_value(chance):
    text = "".join(chance.choices('ab1 .=:<?$[]()&|~;"\\\n\té€\xa0\u2028', k=chance.randint(0, 5)))
    real = struct.unpack("d", chance.randbytes(8))[0]
    return chance.choice(
        [
            String(text),
            text if is_symbol(text) else InstanceName("i"),
            chance.choice([chance.randint(-9, 9), 2**63 - 1, -(2**63)]),
            number(chance.choice([0.1 + 0.2, -0.0, 1e15, 1e22, 5e-324, math.inf, -math.inf])),
            0.5 if math.isnan(real) else number(real),
        ]
    )


def test_saved_facts_load_back_equal():
    chance, saver, loader = random.Random(1), Ours(TEMPLATES), Ours(TEMPLATES)
    for _ in range(1000):
        fields = tuple(random_value(chance) for _ in range(chance.randint(0, 3)))
        add(saver, "a", fields)
        add(saver, "p", (random_value(chance), fields))
    assert saver.value('(save-facts "f.fct")') == len(contents(saver)) > 1000
    loader.value('(load-facts "f.fct")')
    assert contents(loader) == contents(saver)


def test_clips_loads_saved_floats_exactly():
    Ours().value('(assert (a (+ 0.1 0.2) "q\\"\\\\")) (save-facts "f.fct")')
    oracle = Oracle()
    oracle.eval('(load-facts "f.fct")')
    assert oracle.eval("(fact-slot-value 1 implied)").value == [
        ("float", repr(0.1 + 0.2)),
        ("string", 'q"\\'),
    ]


@pytest.mark.parametrize(
    "value",
    ['(sym-cat "a b")', "(sym-cat 1)", "(- 1e999 1e999)", '(format nil "%r")', "(fact-index-to-fact 1)"],
)
def test_a_value_that_would_come_back_changed_leaves_the_old_file_alone(tmp_path, value):
    (tmp_path / "f.fct").write_text("(old)")
    with pytest.raises(DefruleError, match=r"(?s)save-facts wrote nothing: .* in f-2 \(b "):
        Ours().value(f'(assert (a)) (assert (b {value})) (save-facts "f.fct")')
    assert [path.read_text() for path in tmp_path.iterdir()] == ["(old)"]


@pytest.mark.parametrize("command", ["save", "save-facts"])
def test_the_program_is_never_saved_over(tmp_path, command):
    (tmp_path / "rules.clp").write_text(TEMPLATES)
    with pytest.raises(DefruleError, match="is an input"):
        defrule.load("rules.clp")().evaluate(f'({command} "rules.clp")')
    assert (tmp_path / "rules.clp").read_text() == TEMPLATES


def test_saved_constructs_run_alike_in_clips():
    ours = Ours(
        """(defglobal ?*third* = 0.3333333333333333) (deffunction f (?x) (* ?x ?*third*)) (deffacts d (a 3))
        (defrule r (a ?x&~0) => (println (= 1 (f ?x)) " \\"done\\""))"""
    )
    ours.value('(save "saved.clp")')
    oracle = Oracle()
    oracle.environment.load("saved.clp")
    assert oracle.eval("(progn (reset) (run))") == ours.eval("(progn (reset) (run))")
