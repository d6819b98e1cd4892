"""Engines for random programs, ready to run: two in three are CLIPS, and the rest Python."""

import defrule
from tests.engine.order.programs import random_program


def engine_maker(seed, strategy="depth"):
    program = random_program(seed, clips_only=bool(seed % 3))
    if seed % 3:
        engine_class = defrule.loads(program.constructs)
    else:
        namespace = {}
        exec(program.python, namespace)
        engine_class = namespace["Engine"]

    def make():
        engine = engine_class()
        engine.agenda.strategy = strategy
        engine.reset()
        if seed % 3:
            engine.evaluate("\n".join(program.commands))
        else:
            engine.declare(*[fact.copy() for fact in namespace["facts"]])
        return engine

    return make
