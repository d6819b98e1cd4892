from random import Random

import pytest

import defrule
from defrule import MATCH, Fact, Field, KnowledgeEngine, Rule
from defrule.clips.fact_files import assert_facts, assert_forms, facts_in
from defrule.clips.reader import WORTH_SKIMMING
from defrule.model.errors import LoadError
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


class Person(Fact):
    pets = Field(tuple)
    cars = Field([str])
    class_ = Field(object)
    age = Field(int)


class Census(KnowledgeEngine):
    @Rule(Person(ok=True), Parcel(weight=1))
    def count(self):
        pass


def test_slots_find_a_classes_keywords_and_sequences(path):
    path.write_text(
        "(person (pets rex) (cars vw) (class a) (ok? TRUE))\n" * 2 + "(person (ok 1) (ok? 2) (pets))"
    )
    engine = Census()
    assert_facts(engine, path)
    first, second = engine.facts.values()
    assert (first["pets"], list(first["cars"]), first["class_"], first["ok"]) == (("rex",), ["vw"], "a", True)
    assert (second["ok"], second["ok?"], second["pets"]) == (1, 2, ())


def test_python_strings_that_spell_constants_load_back_as_strings(path):
    class Mixed(defrule.loads("")):
        @Rule(Parcel())
        def count(self):
            pass

    values = ("nil", "TRUE", "FALSE", None, True, False)
    saver, loader = Mixed(), Mixed()
    saver.declare(Parcel(*values, notes=list(values), state="nil"))
    saver.evaluate(f'(save-facts "{path.as_posix()}")')
    assert path.read_text().startswith('(parcel "nil" "TRUE" "FALSE" nil TRUE FALSE (notes "nil"')
    assert_facts(loader, path)
    [fact] = loader.facts.values()
    assert fact.as_dict() == {**dict(enumerate(values)), "notes": values, "state": "nil"}


WORDS = ["1", "-2", "2.0", "1e3", "007", "a", "ok?", "é", "[i]", "TRUE", "a<b", 'a"b"', "; ) (\n"]
SOUND = [*WORDS, '""', '"a b"', '"("', '")"', '";"', r'"\""', '"x) (tags y"']
FAULTY = ["?x", "a&b", "(n (m))", "(", ")", '"', "(tags)", "(1 2)", "(a__b 1)", "(age x)", "()"]
BOX_SLOTS = [("id", "1"), ("width", "2.5"), ("tags", None)]


def random_facts(chance, ordered, slotted, slots, count, faults=0.0):
    def fields(count):
        return " ".join(chance.choice(FAULTY if chance.random() < faults else SOUND) for _ in range(count))

    def fact():
        if chance.random() < 0.4:
            return f"({ordered} {fields(chance.randrange(4))})"
        given = [f"({slot} {value or fields(chance.randrange(3))})" for slot, value in slots]
        given = chance.sample(given, chance.randrange(len(given) + 1))
        stray = chance.choice(SOUND + FAULTY) if chance.random() < faults * 3 else ""
        return f"({chance.choice(['', ' ']).join([slotted, *given])} {stray})"

    return "".join(fact() + chance.choice(["", "\n", " ; (x)\n"]) for _ in range(count))


@pytest.mark.parametrize("seed", range(3))
def test_a_long_deffacts_is_read_as_clips_reads_it(seed):
    facts = random_facts(Random(seed), "a", "box", BOX_SLOTS, 200)
    text = f'{BOX}(deffacts d "note" {facts} (a (+ 1 2)) (a (+ 1 (+ 2 3))) {facts})\n(reset)\n(facts)'
    assert len(text) > WORTH_SKIMMING
    assert ours(text) == real(text).output


@pytest.mark.parametrize("seed", range(150))
def test_a_file_is_taken_or_refused_just_as_its_forms_are(path, seed):
    if seed % 2:
        kind, shape = defrule.loads(BOX), ("a", "box", BOX_SLOTS)
    else:
        kind, shape = Census, ("parcel", "person", [("pets", None), ("class", None), ("age", "3")])
    assert_same_as_forms(kind, random_facts(Random(seed), *shape, 20, faults=0.015), path)


def assert_same_as_forms(kind, text, path):
    path.write_text(text, encoding="utf-8")

    def outcome(load):
        engine = kind()
        try:
            load(engine)
        except LoadError:
            return "refused", engine.memory.elements
        return [(str(each), repr(each.values)) for each in engine.memory.elements.values()]

    by_forms = outcome(lambda engine: assert_forms(engine, facts_in(text, str(path))))
    assert outcome(lambda engine: assert_facts(engine, path)) == by_forms


COLUMNS = [["1", "-2", "007"], ["2.0", "-0.0", "0.25"], ["a", "b-c", "nil", "TRUE"], SOUND[:10], SOUND[13:]]


@pytest.mark.parametrize("seed", range(24))
def test_many_facts_of_few_shapes_are_taken_or_refused_just_as_their_forms_are(path, seed):
    chance = Random(seed)
    if seed % 2:
        kind, shapes = (
            defrule.loads(BOX),
            ["(a % %)", "(a %)", "(box (tags % %) (width 1.5))", "( box (id %)(tags))"],
        )
    else:
        kind, shapes = Census, ["(parcel % %)", "(parcel % (ok? %))", "(person (pets %) (class % %) (age 3))"]
    shapes = [shape.split("%") for shape in chance.sample(shapes, chance.choice([1, 1, 3]))]
    columns = chance.choices(COLUMNS, k=3)
    facts = [
        first + "".join(chance.choice(column) + piece for column, piece in zip(columns, rest, strict=False))
        for first, *rest in chance.choices(shapes, k=1000)
    ]
    if seed % 3 == 0:
        place = chance.randrange(len(facts))
        facts[place] = facts[place].replace(chance.choice(columns[0]), chance.choice(FAULTY + SOUND), 1)
    assert_same_as_forms(kind, chance.choice(["\n", " ; (x 1)\n"]).join(facts), path)


def test_a_constructor_sees_each_fact_once_and_in_order(path):
    seen = []

    class Ticket(Fact):
        def __init__(self, *fields, **slots):
            seen.extend(fields[:1])
            super().__init__(*fields, **slots)

    class Desk(KnowledgeEngine):
        @Rule(Ticket())
        def serve(self):
            pass

    path.write_text("".join(f"(ticket {n}{' urgent' * (n % 2)})" for n in range(50)))
    assert_facts(Desk(), path)
    assert seen == list(range(50))


def test_an_error_deep_in_a_deffacts_has_its_place():
    facts = "(box (width 1))\n" * 500
    with pytest.raises(LoadError, match=r":502:13: the slot width must be of type"):
        defrule.loads(f"{BOX}(deffacts d {facts}(box (width wide)))")
    with pytest.raises(LoadError, match=r":502:1: expected a fact in brackets, not stray"):
        defrule.loads(f"{BOX}(deffacts d {facts}stray)")
