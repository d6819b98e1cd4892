"""A copy of an engine goes on as the original does."""

import copy
import pickle
from pathlib import Path

import pytest

import defrule
from defrule import AS, LOGICAL, MANY, MATCH, SEQ, SUM, DefruleError, Fact, KnowledgeEngine, Rule, String
from defrule.kernel.strategies import STRATEGIES
from tests.engine.inspection.random_engines import engine_maker
from tests.engine.python.engines import CLASSIC, A, engine_with

STORED = Path(__file__).with_name("format-1.pickle")  # of (shop(), program()). Never write it again.


def pickled(thing):
    return pickle.loads(pickle.dumps(thing))


each_way = pytest.mark.parametrize("clone", [pickled, copy.deepcopy])


def state(engine):
    return [repr(each) for each in engine.memory.elements.values()], str(engine.agenda), engine.agenda.order


@pytest.mark.parametrize("share", range(3))
def test_random_programs_are_restored_with_their_agenda(share, capsys):
    for seed in range(share * 24, share * 24 + 24):
        engine = engine_maker(seed, STRATEGIES[seed % len(STRATEGIES)])()
        engine.run(seed % 5)
        twin = (pickled if seed % 3 else copy.deepcopy)(engine)
        assert state(twin) == state(engine), seed
        capsys.readouterr()
        assert twin.run(1) == engine.run(1)
        assert state(twin)[0] == state(engine)[0], seed
        assert sorted(state(twin)[1].split("\n")) == sorted(state(engine)[1].split("\n")), seed


class Line(Fact):
    order: int
    price: float = 1
    tags: tuple = ()


class Total(Fact):
    pass


class Shop(KnowledgeEngine):
    def __init__(self, owner):
        self.owner, self.log, self.rules = owner, [], "a name of its own"
        super().__init__()

    @Rule(LOGICAL(AS.total << SUM(MATCH.p, Line(price=MATCH.p))), salience=1)
    def total(self, total):
        self.log.append(total)
        self.declare(Total(total))

    @Rule(Line(tags=SEQ(MANY(), MATCH.tag, MANY())))
    def tag(self, tag):
        self.log.append(tag)

    @Rule(Line())
    def unwanted(self):
        self.log.append("unwanted")


@Rule(Line(order=MATCH.order), module="LATE")
def late(self, order):
    self.log.append(-order)


def shop():
    engine = Shop("ann")
    engine.reset()
    engine.add_rule(late)
    engine.remove_rule("unwanted")
    engine.first = engine.declare(Line(order=1, price=2.5, tags=["a", "b", "c"]))
    engine.retract(engine.declare(Line(order=2)))
    engine.declare(Line(order=3))
    engine.run(2)
    return engine


def check_shop(engine):
    assert (engine.owner, engine.rules, engine.log) == ("ann", "a name of its own", [3.5, "a"])
    engine.focus("LATE")
    assert engine.run() == 4
    assert engine.facts[4][0] == 3.5
    engine.retract(engine.first)
    engine.run()
    assert engine.log == [3.5, "a", -3, -1, "b", "c", 1]
    assert list(engine.facts) == [0, 3, 5]


@each_way
def test_a_python_engine_goes_on_and_leaves_the_original_alone(clone):
    original = shop()
    check_shop(clone(clone(original)))
    check_shop(original)


PROGRAM = """
(defglobal ?*count* = 0 ?*held* = nil)
(deftemplate node (slot name) (slot next))
(deffunction twice (?x) (* 2 ?x))
(defrule old (node) => (printout t "old" crlf))
(defrule count (node (name ?name)) => (bind ?*count* (+ ?*count* 1)) (printout t ?name " " (gensym*) crlf))
"""


def program():
    engine = defrule.loads(PROGRAM)()
    engine.reset()
    engine.evaluate("""
        (undefrule old) (seed 5) (random)
        (bind ?a (assert (node (name "a"))))
        (bind ?*held* (assert (node (name 2.0) (next ?a))))
        (modify ?a (next ?*held*))
        (bind ?gone (assert (loose [x] 1))) (retract ?gone)
        (deffunction odd (?n)) (deffunction even (?n) (or (= ?n 0) (odd (- ?n 1))))
        (deffunction odd (?n) (and (> ?n 0) (even (- ?n 1))))
        (defglobal ?*late* = 7)
        (defrule new (declare (salience -1)) (node (name "a") (next ?next)) =>
            (printout t (fact-slot-value ?next name) " " (even 4) " " (twice ?*late*) crlf))
        (deffunction twice (?x) (* 3 ?x))
        (bind ?*late* 8)
        (run 1)""")
    return engine


def going_on(engine, capsys):
    capsys.readouterr()
    engine.evaluate("""
        (run) (printout t ?*count* ?*held* (fact-existp ?gone) (fact-index ?a) " " (random) crlf) (facts)
        (reset) (printout t ?*late* crlf)""")
    return capsys.readouterr().out


@each_way
def test_a_clips_engine_keeps_its_globals_and_constructs(clone, capsys):
    engine = program()
    twin = clone(clone(engine))
    assert twin.facts[1]["name"] == "a"
    assert going_on(twin, capsys) == (output := going_on(engine, capsys))
    assert output.startswith("2.0 gen2\n2.0 TRUE 24\n2<Fact-2>FALSE1 ")


def test_stored_engines_still_open(capsys):
    stored_shop, stored_program = pickle.loads(STORED.read_bytes())
    check_shop(stored_shop)
    assert stored_program.memory.elements[1].values[0] == String("a")
    assert going_on(stored_program, capsys) == going_on(program(), capsys)


def test_a_rule_that_is_new_since_the_saving_fires_and_the_others_do_not(monkeypatch):
    engine = shop()
    engine.run()
    saved = pickle.dumps(engine)
    monkeypatch.setattr(Shop, "fresh", Rule(Line(order=3))(lambda self: self.log.append("fresh")), False)
    twin = pickle.loads(saved)
    assert (twin.run(), twin.log[-1]) == (1, "fresh")


def test_an_engine_can_be_copied_from_its_own_action():
    engine, copies = engine_with(CLASSIC, rule=[A(MATCH.n)]), []
    engine.add_rule(Rule(A(2), salience=1)(lambda self: copies.append(copy.deepcopy(self))), "fork")
    engine.reset()
    engine.declare(A(1), A(2))
    assert (engine.run(), copies[0].run(), len(copies)) == (3, 2, 1)
    assert copies[0].log == engine.log


def test_what_cannot_be_kept_is_refused(tmp_path):
    state = shop().__getstate__()
    with pytest.raises(DefruleError, match="later defrule"):
        Shop.__new__(Shop).__setstate__({**state, "version": 99})
    engine = program()
    engine.evaluate(f'(open "{(tmp_path / "out").as_posix()}" out "w")')
    with pytest.raises(TypeError, match="file open: close out"):
        pickle.dumps(engine)


@pytest.mark.parametrize("protocol", range(pickle.HIGHEST_PROTOCOL + 1))
def test_values_keep_their_types_under_every_protocol(protocol):
    values = defrule.loads("")().evaluate('(create$ "s" s [s] 1.0 1 -0.0)')
    restored = pickle.loads(pickle.dumps(values, protocol))
    assert restored == values and list(map(type, restored)) == list(map(type, values))
