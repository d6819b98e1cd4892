"""A Python port against its CLIPS original: what counts as the same, and what never does."""

import json
from decimal import Decimal

import pytest

import defrule
from defrule import AS, MATCH, NOT, DefFacts, Fact, Field, InitialFact, KnowledgeEngine, Rule, W
from defrule.inspection.compare import Text, lockstep
from defrule.inspection.compare.result import Agenda, Firing


class Point(Fact):
    pass


class WaterTank(Fact):
    water_level = Field(int, default=5)


class Scratch(Fact):
    pass


def compare(engine, original, **options):
    return defrule.compare(engine, Text(original), **{"timed": False, **options})


def holding(*facts):
    class Port(KnowledgeEngine):
        @DefFacts()
        def start(self):
            yield from facts

    return Port


class Shout(KnowledgeEngine):
    @Rule(Point(MATCH.x))
    def say_it(self, x):
        print("point", x)


SHOUT = '(defrule say-it (point ?x) => (printout t "point " ?x crlf))'
TANK = "(deftemplate water-tank (slot water-level (default 5)) (slot owner) (multislot pipes) (slot ok?))"


def test_what_python_cannot_tell_apart_is_the_same():
    pairs = {
        "(point 1.0 2)": Point(1, 2.0),
        '(point "a" b "c d")': Point("a", "b", "c d"),
        "(point TRUE FALSE nil)": Point(True, False, None),
        "(point 0.3 1.5)": Point(0.1 + 0.2, Decimal("1.5")),
        "(point x y z)": Point("x", ["y", "z"]),
        "(point 7 8 9)": Point(x=7, y=8, z=9),
        "(point)": Point(),
        "(water-tank (pipes a b) (owner ann))": WaterTank(pipes=("a", "b"), owner="ann"),
        "(water-tank (water-level 6) (ok? TRUE))": WaterTank(ok=True, water_level=6),
        "(light red)": Fact(light="red"),
        "(door open wide)": Fact("door", "open", "wide"),
    }
    original = f"{TANK} (deffacts start {' '.join(pairs)})"
    assert compare(holding(*pairs.values()), original).agree


def test_any_other_difference_in_a_fact_counts():
    pairs = {
        "(point a 1)": Point("a", "1"),
        "(point b 1)": Point("b", True),
        "(point c 0.3)": Point("c", 0.3000001),
        "(point d 9007199254740993)": Point("d", 9007199254740992),
        "(point e x y)": Point("e", "x y"),
        "(point f 1 2)": Point("f", 1),
        "(point g nil)": Point("g", False),
        "(point h red)": Point("h", "Red"),
        "(water-tank (owner i) (water-level 6))": WaterTank(owner="i"),
        "(water-tank (owner j) (pipes a))": WaterTank(owner="j"),
        "(water-tank (owner k))": WaterTank(owner="k", colour="red"),
    }
    comparison = compare(holding(*pairs.values()), f"{TANK} (deffacts start {' '.join(pairs)})")
    assert comparison.verdict == "results"
    assert len(comparison.facts_only_ours) == len(comparison.facts_only_clips) == len(pairs)


def test_a_relation_that_clips_only_mentions_counts():
    comparison = compare(holding(Point(1), Scratch(1)), "(defrule never (point 2) =>)")
    assert (comparison.facts_only_ours, comparison.uncounted) == (["(point 1)"], ["(scratch 1)"])


def test_modify_initial_fact_negations_and_helper_facts_do_not_part_the_sides():
    class Port(KnowledgeEngine):
        @Rule(InitialFact(), NOT(WaterTank()))
        def start(self):
            self.declare(Scratch(3), Point(0), WaterTank(owner="ann"))

        @Rule(Scratch(MATCH.most), AS.tank << WaterTank(water_level=MATCH.level), Point(W()))
        def drain(self, tank, level, most):
            if level > most:
                self.modify(tank, water_level=level - 1)

    original = f"""{TANK}
        (defrule start (not (water-tank)) => (assert (point 0) (water-tank (owner ann))))
        (defrule drain (point ?) ?tank <- (water-tank (water-level ?level)) (not (point 1))
          => (if (> ?level 3) then (modify ?tank (water-level (- ?level 1)))))"""
    comparison = compare(Port, original)
    assert (comparison.verdict, comparison.firings, comparison.uncounted) == ("agree", 4, ["(scratch 3)"])


def test_a_fact_inside_a_fact_is_compared_by_its_contents():
    class Port(KnowledgeEngine):
        @Rule(AS.point << Point(1))
        def link(self, point):
            self.declare(Scratch(point))

    original = "(defrule link ?p <- (point 1) => (assert (scratch {})))"
    facts = [Point(2), Point(1)]
    assert compare(Port, original.format("?p"), facts=facts).agree
    assert not compare(Port, original.format("(nth$ 1 (find-fact ((?f point)) TRUE))"), facts=facts).agree


def test_only_the_order_differs():
    comparison = compare(Shout, "(set-strategy breadth)" + SHOUT, facts=[Point(1), Point(2), Point(3)])
    divergence = comparison.divergence
    assert (comparison.verdict, divergence.number) == ("order", 1)
    assert divergence.ours == Firing("say_it", ("(point 3)",))
    assert divergence.clips == Firing("say-it", ("(point 1)",))
    assert [firing.facts for firing in divergence.our_agenda.top] == [("(point 2)",), ("(point 1)",)]
    assert [firing.facts for firing in divergence.clips_agenda.top] == [("(point 2)",), ("(point 3)",)]
    assert "Only the order differs" in str(comparison)
    assert json.loads(json.dumps(comparison.as_dict()))["divergence"]["clips"]["rule"] == "say-it"


def test_a_side_that_stops_early():
    comparison = compare(Shout, SHOUT + "(defrule idle (declare (salience -1)) =>)", facts=Point(1))
    divergence = comparison.divergence
    assert (comparison.verdict, comparison.firings, comparison.clips_firings) == ("firings", 1, 2)
    assert (divergence.ours, divergence.clips, divergence.clips_agenda) == (
        None,
        Firing("idle", ()),
        Agenda(),
    )

    halting = compare(Shout, SHOUT.replace("crlf)", "crlf) (halt)"), facts=[Point(1), Point(2)])
    assert (halting.verdict, halting.divergence.clips) == ("results", None)
    assert halting.divergence.clips_agenda.size == 1


def test_two_facts_of_one_relation_cannot_change_places():
    class Port(KnowledgeEngine):
        @Rule(Point(1), Point(2))
        def pair(self):
            pass

    assert compare(Port, "(defrule pair (point 2) (point 1) =>)", facts=[Point(1), Point(2)]).divergence


def test_printed_text_counts_apart_from_white_space():
    facts = [Point(1), Point(2)]
    assert compare(Shout, SHOUT.replace('" ?x crlf', '" tab ?x'), facts=facts).agree
    comparison = compare(Shout, SHOUT.replace("?x crlf", "(max ?x 2) crlf"), facts=facts)
    assert (comparison.verdict, comparison.divergence) == ("results", None)
    assert (comparison.text.ours.number, comparison.text.ours.text) == (2, "point 1")
    assert comparison.text.clips.text == "point 2"


def test_a_port_that_never_stops_is_reported(monkeypatch):
    class Port(KnowledgeEngine):
        @Rule(AS.point << Point(MATCH.x))
        def say_it(self, point, x):
            self.modify(point, _0=x + 1)

    monkeypatch.setattr(lockstep, "FIRINGS_AFTER_DIVERGENCE", 100)
    comparison = compare(Port, SHOUT, facts=Point(1))
    assert (comparison.verdict, comparison.divergence.number) == ("unfinished", 2)


def test_a_failure_after_the_difference_does_not_hide_it():
    class Port(KnowledgeEngine):
        @Rule(Point(MATCH.x))
        def other(self, x):
            raise ValueError("no such point")

    comparison = compare(Port, SHOUT, facts=Point(1))
    assert comparison.divergence.ours.rule == "other"
    assert "no such point" in comparison.notes[0]


def test_the_assertion_and_the_truth_of_a_comparison():
    assert defrule.assert_same_as_clips(Shout, Text(SHOUT), facts=Point(1)).firings == 1
    with pytest.raises(AssertionError, match="differ at firing 1"):
        defrule.assert_same_as_clips(Shout, Text(SHOUT.replace("say-it", "tell")), facts=Point(1))
    assert not defrule.inspection.compare.Comparison("a", "b", facts_only_ours=["(x)"])


@pytest.mark.parametrize(
    ("arguments", "message"),
    [((Shout,), "--against"), ((Shout(), "a.clp"), "subclass"), (("a.clp", "b.py"), "port first")],
)
def test_wrong_arguments(arguments, message):
    with pytest.raises(defrule.DefruleError, match=message):
        defrule.compare(*arguments)


def test_python_code_runs_once_and_is_timed_in_that_run():
    done = []

    class Mail(KnowledgeEngine):
        @Rule(Point(MATCH.x))
        def send(self, x):
            done.append(x)

    comparison = compare(Mail, "(defrule send (point ?x) =>)", facts=[Point(7)], timed=True)
    assert comparison.agree and done == [7]
    assert comparison.seconds > 0 and comparison.clips_seconds > 0
    assert "while traced" in str(comparison)


def test_a_python_function_of_a_clips_program_is_called_once():
    done = []
    engine = defrule.loads("(defrule send => (mail 7))", functions={"mail": done.append})
    assert compare(engine, "(defrule send =>)", timed=True).agree and done == [7]


def test_given_facts_take_the_shape_that_clips_has_for_them(clp):
    class Port(KnowledgeEngine):
        @Rule(Fact(light="red"), Fact("door", "wide open"), Point(x=1, y=0.5), WaterTank(ok=True))
        def see(self):
            pass

    original = f'{TANK} (defrule see (light red) (door "wide open") (point 1 0.5) (water-tank (ok? TRUE)) =>)'
    facts = [
        Fact(light="red"),
        Fact("door", "wide open"),
        Point(x=1, y=0.5),
        WaterTank(ok=True, pipes=[1, 2]),
    ]
    for ours in (Port, clp(original)):
        comparison = compare(ours, original, facts=facts)
        assert (comparison.verdict, comparison.firings) == ("agree", 1)
