"""Builds the same rules on our engine and on Experta's, and reports what fires."""

import defrule
from defrule import Fact
from defrule.python import classic
from defrule.python.stock import experta

STOCK, CLASSIC, OURS = experta.KnowledgeEngine, classic.KnowledgeEngine, defrule.KnowledgeEngine


class A(Fact):
    pass


class B(Fact):
    pass


class C(Fact):
    pass


def engine_with(base, **rules):
    """Each rule is a list of conditions. The engine's `log` gets the name and variables of each firing."""

    def logging(name, conditions):
        def action(self, **variables):
            self.log.append((name, variables))

        action.__name__ = name
        return defrule.Rule(*conditions)(action)

    engine = type("Engine", (base,), {name: logging(name, rule) for name, rule in rules.items()})()
    engine.log = []
    return engine


def firings(base, conditions, facts):
    """The variables of each firing of one rule, in order."""
    engine = engine_with(base, rule=conditions)
    engine.reset()
    for fact in facts:
        engine.declare(fact.copy())
    engine.run()
    return [variables for _, variables in engine.log]
