"""Whether a Python `str` reaches a CLIPS program as a symbol or as a string."""

import pytest

import defrule
from defrule import AS, MATCH, Fact, Rule, String, Symbol

ORDER = "(deftemplate order (slot country) (multislot tags) (slot total (default 0)))"


class Order(Fact):
    pass


class Row(Fact):
    pass


def latest(engine):
    return str([*engine.memory.elements.values()][-1])


@pytest.mark.parametrize(
    ("program", "value", "written"),
    [
        ("(deftemplate order (slot country (type STRING)))", "Peru", '"Peru"'),
        ("(deftemplate order (slot country (type SYMBOL)))", "New Zealand", "New Zealand"),
        ('(deftemplate order (slot country (allowed-values "Peru" Chad)))', "Peru", '"Peru"'),
        ('(deftemplate order (slot country (default "none")))', "Peru", '"Peru"'),
        (ORDER + '(defrule r (order (country "Chad"|"Peru")) =>)', "Peru", '"Peru"'),
        (ORDER + '(defrule r (order (country ~"Chad"&~nil)) =>)', "Peru", '"Peru"'),
        (ORDER + '(defrule r (order (country "Chad"|Peru)) =>)', "Peru", "Peru"),
        (ORDER + '(defrule r (order (country "Peru"|Chad)) =>)', "Peru", '"Peru"'),
        (ORDER + '(defrule r (order (country ?c)) (test (eq ?c "Chad")) =>)', "Peru", '"Peru"'),
        (ORDER + '(defrule r (order (country ?c&:(member$ ?c (create$ "Chad")))) =>)', "Peru", '"Peru"'),
        (ORDER + '(defrule r ?o <- (order) => (modify ?o (country "Chad")))', "Peru", '"Peru"'),
        (ORDER + '(deffacts d (order (country "Chad")))', "Peru", '"Peru"'),
        (ORDER + '(deffacts d (order (country "Chad")))', Symbol("Peru"), "Peru"),
        (ORDER + '(deffacts d (order (tags "Chad")))', "Peru", "Peru"),
        (ORDER, String("Peru"), '"Peru"'),
        (ORDER, "New Zealand", '"New Zealand"'),
    ],
)
def test_the_type_decides_then_the_literals_then_the_content(program, value, written):
    engine = defrule.loads(program)()
    engine.declare(Order(country=value))
    assert latest(engine).startswith(f"(order (country {written})")


def test_ordered_facts_go_by_position():
    engine = defrule.loads('(defrule r (row name "Ann" $?) =>)')()
    engine.declare(Row("town", "Lima", "x"))
    assert latest(engine) == '(row town "Lima" x)'


def test_a_python_pattern_matches_the_programs_strings():
    class Shop(defrule.loads(ORDER + '(deffacts d (order (country "Peru")))')):
        @Rule(AS.order << Order(country="Peru", total=MATCH.total))
        def found(self): ...

    engine = Shop()
    engine.reset()
    assert engine.run() == 1


def test_what_a_change_leaves_alone_keeps_its_type():
    engine = defrule.loads(ORDER + "(defrule r (order (country Chad)) =>)")()
    engine.evaluate('(assert (order (country "US") (tags a "a" "TRUE" TRUE [i] "b" 1.0)) (row "x" x 1))')
    kept = '(order (country "US") (tags a "a" "TRUE" TRUE [i] "b" 1.0) (total {}))'
    order = engine.modify(engine.facts[1], total=9)
    assert str(engine.memory.elements[1]) == kept.format(9)
    engine.duplicate(order, total=8)
    assert latest(engine) == kept.format(8)
    engine.duplicate(order, tags=("c", "b"))
    assert '(tags c "b")' in latest(engine)
    engine.modify(engine.facts[2], _2=2)
    assert latest(engine) == '(row "x" x 2)'
