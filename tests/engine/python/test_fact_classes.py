"""Annotated Fact classes, and Python that must work or be refused by name."""

import os
import pickle
import shutil
import subprocess
import sys
from dataclasses import dataclass
from functools import wraps
from pathlib import Path
from typing import ClassVar, Literal, NamedTuple

import numpy
import pandas
import pytest

import defrule
from defrule import MATCH, NOT, TEST, Fact, Field, InitialFact, KnowledgeEngine, LoadError, P, Rule
from tests.engine.python.engines import CLASSIC, OURS, STOCK, A, engine_with, firings


class Line(Fact):
    kinds: ClassVar[int] = 2
    order: int
    price: float = 1
    tags: list[str] = ()
    note: "str | None" = None
    state: Literal["open", "paid"] = "open"


def test_annotations_are_fields():
    line = Line(order=3)
    assert (line.order, line.price, line["price"], line.kinds) == (3, 1, 1, 2)
    assert firings(OURS, [Line(price=1, order=MATCH.o)], [line, Line(order=4, price=2)]) == [{"o": 3}]
    engine = KnowledgeEngine()
    engine.declare(line)
    assert engine.declare(Line(order=3, price=1)) is None
    assert engine.modify(line, price=2.5, tags=["a"], order=numpy.int64(4)).tags == ("a",)
    with pytest.raises(RuntimeError, match="after declaration"):
        line.price = 5


def test_a_subclass_changes_a_default():
    class Dear(Line):
        price = 100

    assert (Dear(order=1).price, Dear(order=1, price=2).price, Line(order=1).price) == (100, 2, 1)


@pytest.mark.parametrize(
    "fields", [{}, {"order": "3"}, {"order": 1, "note": 2}, {"order": 1, "state": "lost"}]
)
def test_a_missing_or_mistyped_field_is_refused(fields):
    with pytest.raises(ValueError, match=f"field '{[*fields, 'order'][len(fields) - 1]}'"):
        KnowledgeEngine().declare(Line(**fields))


def test_a_field_cannot_hide_a_method():
    with pytest.raises(LoadError, match=r"Cart\.items would hide"):
        type("Cart", (Fact,), {"__annotations__": {"items": list}})

    class Basket(Fact):
        items: list = Field(list)
        size: int = Field(lambda size: size > 0, default=1)

    assert (Basket(items=[1]).as_dict(), Basket().size) == ({"items": [1]}, 1)
    with pytest.raises(ValueError, match="size"):
        KnowledgeEngine().declare(Basket(size=0))


def test_a_double_underscore_reaches_attributes():
    class Point(NamedTuple):
        x: int

    @dataclass(frozen=True)
    class Place:
        at: Point

    facts = [A(p=Place(Point(1))), A(p={"at": Point(2)}), A(p=Place(None)), A(p=3)]
    assert firings(OURS, [A(p__at__x=MATCH.x)], facts) == [{"x": 2}, {"x": 1}]
    assert firings(OURS, [A(p__items=MATCH.x)], facts) == []


def test_a_dataclass_is_refused():
    @dataclass
    class Customer(Fact):
        tier: str

    with pytest.raises(LoadError, match="Customer cannot be a dataclass"):
        KnowledgeEngine().declare(Customer("gold"))


async def waits(*_): ...


def yields(*_):
    yield


@pytest.mark.parametrize(("function", "message"), [(waits, "is async"), (yields, "yields")])
def test_code_that_would_never_run_is_refused(function, message):
    for rule in (Rule()(function), Rule(TEST(function))(print), Rule(A(P(function)))(print)):
        with pytest.raises(LoadError, match=f"rule late: .* {message}"):
            KnowledgeEngine().add_rule(rule, "late")


def test_a_decorator_must_run_the_generator_that_it_wraps():
    engine = KnowledgeEngine()
    engine.add_rule(Rule(A())(wraps(yields)(lambda self: list(yields(self)))), "driven")
    engine.add_rule(Rule(A(), salience=-1)(wraps(yields)(lambda self: yields(self))), "forgotten")
    engine.declare(A())
    with pytest.raises(defrule.RuleError, match=r"rule forgotten failed: .* did not run it"):
        engine.run()


def test_a_missing_value_of_pandas_does_not_match():
    assert firings(OURS, [A(n=1, k=MATCH.k)], [A(n=pandas.NA, k=1), A(n=1, k=2)]) == [{"k": 2}]


@pytest.mark.parametrize("comes_back", [False, True])
def test_expertas_rules_need_the_initial_fact(comes_back):
    def fired(base, initial):
        engine = engine_with(base, empty=[], negative=[NOT(A())])
        engine.reset()
        engine.retract(0)
        engine.declare(*[initial()] * comes_back)
        engine.run()
        return sorted(name for name, _ in engine.log)

    assert fired(CLASSIC, InitialFact) == fired(STOCK, InitialFact.__bases__[1])


def test_facts_can_be_pickled():
    engine = defrule.loads("(deftemplate result (slot price)) (deffacts d (result (price 3)))")()
    engine.reset()
    for fact in (engine.facts[1], KnowledgeEngine().declare(Line(order=1))):
        assert pickle.loads(pickle.dumps(fact)) == fact


USER = """
import defrule
from defrule import AS, MATCH, NOT, DefFacts, Fact, KnowledgeEngine, Rule

class Line(Fact):
    order: int
    price: int = 1

class Shop(KnowledgeEngine):
    @DefFacts()
    def start(self) -> object:
        yield Line(order=1)

    @Rule(AS.line << Line(order=MATCH.o), NOT(Line(price=0) | ~Line(price=2)), salience=1, module="M")
    def show(self, line: Line, o: int) -> None:
        self.modify(line, price=line.price + line["price"])
        self.declar(line)  # slip
        print(line.prize)  # slip
        line.price.upper()  # slip
        line.as_dic()  # slip

shop = Shop()
shop.reset()
shop.run() + len(shop.facts) + len(shop.agenda.activations)
shop.rn()  # slip
shop.agenda.activatons  # slip
shop.facts.itms()  # slip
defrule.laod("a.clp")  # slip
defrule.load("a.clp")().evaluat("(run)")  # slip
"""


def test_mypy_catches_slips_in_a_users_code(tmp_path):
    source = Path(defrule.__file__).parent
    shutil.copytree(source, tmp_path / "lib/defrule", ignore=shutil.ignore_patterns("*.so", "*.pyc"))
    (tmp_path / "user.py").write_text(USER)
    command = [
        sys.executable,
        "-m",
        "mypy",
        "--strict",
        "--no-site-packages",
        f"--cache-dir={os.devnull}",
        "user.py",
    ]
    environment = {**os.environ, "MYPYPATH": "lib"}
    report = subprocess.run(
        command, cwd=tmp_path, env=environment, capture_output=True, text=True, check=False
    )
    lines = [line.split(":") for line in report.stdout.splitlines() if ": error:" in line]
    found = [int(line[1]) for line in lines if line[0] == "user.py"]
    assert found == [number for number, line in enumerate(USER.split("\n"), 1) if line.endswith("# slip")]


@pytest.mark.parametrize(("package", "output"), [("experta", "{}"), ("defrule", "{'age': 1}")])
def test_annotations_are_nothing_to_a_program_written_for_experta(package, output, tmp_path):
    (tmp_path / "p.py").write_text(
        f"from {package} import *\n"
        "class Person(Fact):\n    age: int = 1\n"
        "engine = KnowledgeEngine()\n"
        "print(engine.declare(Person()).as_dict())\n"
        "engine.run()\n"
    )
    done = subprocess.run(
        [sys.executable, "-m", "defrule", "run", "p.py"], cwd=tmp_path, capture_output=True, text=True
    )
    assert done.stdout == output + "\n"


def test_a_field_that_validate_tidies_is_matched_as_tidied():
    class Person(Fact):
        def validate(self):
            self["name"] = self["name"].lower()

    found = []
    engine = KnowledgeEngine()
    engine.add_rule(Rule(Person(name=MATCH.name))(lambda self, name: found.append(name)), "greet")
    engine.reset()
    engine.declare(Person(name="ANN"), Person(name="BOB"))
    engine.run()
    assert found == ["bob", "ann"]
    assert engine.declare(Person(name="Ann")) is None  # a duplicate, as in stock Experta
