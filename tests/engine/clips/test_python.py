"""CLIPS and Python together."""

import pytest

import defrule
from defrule import MATCH, Fact, KnowledgeEngine, Rule
from defrule.clips.code import Actions, Check
from defrule.model.errors import DefruleError, LoadError
from defrule.model.expressions import Assert, Call, Constant, Fields, Variable
from defrule.model.rules import Pattern, RuleDef, Slot, Term, Test
from defrule.model.rules import Variable as Binds
from tests.engine.clips.both import ours


class SensorReading(Fact):
    pass


class Alarm(Fact):
    pass


def test_python_functions_take_and_give_python_values():
    seen = []

    def look_at(*values):
        seen.extend(values)
        return [1, 2.0, "a", "b c", True, None, (3, 4)]

    text = '(println (look-at 1 2.0 a "b" TRUE nil (create$ x 1)))'
    assert ours(text, functions=[look_at]) == '(1 2.0 a "b c" TRUE nil 3 4)\n'
    assert [(type(value), value) for value in seen] == [
        (type(value), value) for value in (1, 2.0, "a", "b", True, None, ("x", 1))
    ]


def test_a_python_function_can_test_a_pattern_and_take_a_fact():
    text = """(deftemplate n (slot value))
        (defrule r ?f <- (n (value ?x&:(big ?x))) => (println (peek ?f) (same ?f)))
        (assert (n (value 1)) (n (value 9))) (run)"""
    functions = {"big": lambda x: x > 5, "peek": lambda fact: fact["value"], "same": lambda fact: fact}
    assert ours(text, functions=functions) == "9<Fact-2>\n"


def test_a_python_functions_arguments_are_counted_at_load():
    with pytest.raises(LoadError, match="half takes exactly 1 argument, not 2"):
        defrule.loads("(half 1 2)", functions={"half": lambda x: x / 2})


def test_a_python_function_cannot_replace_a_built_in():
    with pytest.raises(DefruleError, match="built into CLIPS"):
        defrule.loads("", functions=[abs])


def test_a_subclass_adds_python_rules_that_share_facts():
    program = """(set-strategy breadth)
        (deftemplate sensor-reading (slot place (default hall)) (slot level (type NUMBER)))
        (defrule high (sensor-reading (place ?p) (level ?l&:(> ?l 5))) => (assert (alarm ?p)))"""

    class Monitor(defrule.loads(program)):
        heard = ()

        @Rule(Alarm(MATCH.place))
        def ring(self, place):
            self.heard += (place,)

    engine = Monitor()
    engine.reset()
    engine.declare(SensorReading(level=9), SensorReading(place="attic", level=2))
    engine.run()
    assert engine.heard == ("hall",)
    with pytest.raises(DefruleError, match="level of sensor-reading must be of type"):
        engine.declare(SensorReading(level="high"))


def test_expressions_run_in_a_python_engine(capsys):
    level = Variable("level")
    test = Call("and", (Call("numberp", (level,)), Call("<=", (level, Constant(2.0)))))
    actions = (
        Assert(
            Alarm,
            (
                Fields(None, (level, Constant("two words"))),
                Fields("next", (Call("+", (level, Constant(1))),)),
            ),
        ),
        Call("printout", (Constant("t"), level, Constant(" is low"), Constant("crlf"))),
    )
    pattern = Pattern(SensorReading, (Slot("level", (Term((Binds("level"),)),)),))
    engine = KnowledgeEngine()
    engine.add_rule(RuleDef("low", (pattern, Test(Check(test))), Actions(actions)))
    engine.reset()
    engine.declare(*(SensorReading(level=value) for value in (2.0, 3, "none", None)))
    engine.run()
    alarms = [fact for fact in engine.facts.values() if isinstance(fact, Alarm)]
    assert [(fact[0], fact[1], fact["next"]) for fact in alarms] == [(2.0, "two words", 3.0)]
    assert capsys.readouterr().out == "2.0 is low\n"
    assert str(Check(test)) == "(and (numberp ?level) (<= ?level 2.0))"
