from xml.etree import ElementTree

import defrule
from defrule import MATCH, Fact, KnowledgeEngine, Rule
from defrule.facts.datasets import load_dataset
from defrule.rules.one_r import OneR

MARKUP = "<img src=x onerror=alert(1)> & </table>"


class Note(Fact):
    pass


class Reader(KnowledgeEngine):
    @Rule(Note(MATCH.text), salience=3)
    def read(self, text):
        pass


def cells(thing):
    root = ElementTree.fromstring(thing._repr_html_())
    return [[cell.text for cell in row] for row in root.iterfind(".//tbody/tr")]


def test_an_engine_shows_its_rules_agenda_and_facts_with_markup_as_text():
    engine = Reader()
    engine.reset()
    engine.declare(Note(MARKUP))
    assert cells(engine.facts) == [["f-0", "(initial-fact)"], ["f-1", f'(note "{MARKUP}")']]
    assert cells(engine.agenda) == [["3", "read: f-1", f'?text = "{MARKUP}"']]
    assert cells(engine) == [["read", "3", "(note ?text)", "1"], *cells(engine.agenda), *cells(engine.facts)]


def test_long_tables_are_cut_and_say_so():
    engine = defrule.loads("(defrule r => (loop-for-count (?n 1500) (assert (n ?n))))")()
    engine.reset()
    engine.run()
    assert len(cells(engine.facts)) == 100
    assert "the first 100 of 1,500" in engine.facts._repr_html_()


def test_learned_rules():
    rules = [row[1:] for row in cells(OneR().fit(load_dataset("weather"))) if row[0] == "rule"]
    assert rules == [
        ["outlook = sunny", "no", "5", "3"],
        ["outlook = overcast", "yes", "4", "4"],
        ["outlook = rainy", "yes", "5", "3"],
    ]
