"""A rule that could not be added leaves nothing behind that a second attempt would build on."""

from dataclasses import replace

import pytest

from defrule import Fact, KnowledgeEngine
from defrule.clips.code import Actions
from defrule.model.rules import Pattern, RuleDef, Slot, Term, Variable


class Item(Fact):
    pass


class Unbuildable(Actions):
    def action_tree(self, runtime, names, readers):
        raise ValueError("no tree")


def test_a_pattern_of_a_refused_rule_matches_in_the_next():
    pattern = Pattern(Item, (Slot(None, (Term((Variable("x"),)),)),))
    rule, engine = RuleDef("each", (pattern,), Actions(())), KnowledgeEngine()
    with pytest.raises(ValueError, match="no tree"):
        engine.add_rule(replace(rule, action=Unbuildable(())))
    engine.add_rule(rule)
    engine.reset()
    engine.declare(Item(1), Item(2))
    assert engine.run() == 2
