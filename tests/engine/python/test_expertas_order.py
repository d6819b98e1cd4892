"""Random rules, in the part of the language that Experta gets right, fire here as they do there."""

from random import Random

import pytest

from defrule import EXISTS, FORALL, MATCH, NOT, OR, TEST, L, W
from tests.engine.python.engines import CLASSIC, STOCK, A, B, C, engine_with

KINDS = (A, B, C)


def random_rule(random):
    bound = []

    def pattern(binds=True):
        fields, used = [], []
        for _ in range(random.randint(0, 2)):
            name, value = random.choice("xyz"), random.randrange(3)
            choices = [value, W(), ~L(value), L(value) | L(value + 1)]
            if name not in used and (binds or name in bound):
                choices += [getattr(MATCH, name)] * 6
            if name in bound:
                choices.append(~getattr(MATCH, name))
            fields.append(random.choice(choices))
            used += [name] * (getattr(fields[-1], "__bind__", None) == name)
        bound.extend(used)
        return random.choice(KINDS)(*fields)

    conditions = [pattern()]
    for _ in range(random.randint(0, 2)):
        first, second = random.sample(KINDS, 2)
        conditions.append(
            random.choice(
                [
                    pattern,
                    pattern,
                    lambda: NOT(pattern(binds=False)),
                    lambda: TEST(lambda x: x != 1),
                    lambda a=first, b=second: OR(a(0), b(1)),
                    lambda a=first: EXISTS(a(W(), 2)),
                    lambda a=first, b=second: FORALL(a(0, MATCH.w), b(MATCH.w)),
                ]
            )()
        )
    repeats = len(set(map(repr, conditions))) < len(conditions)  # Experta ties equal patterns to one fact
    return random_rule(random) if repeats else conditions


def agenda(base, rules, facts):
    engine = engine_with(base, **rules)
    engine.reset()
    engine.declare(*(fact.copy() for fact in facts))
    return [
        (sorted({fact.__factid__ for fact in activation.facts} - {0}), activation.rule.__name__)
        for activation in engine.agenda.activations
    ]


@pytest.mark.parametrize("seed", range(60))
def test_the_agenda_is_expertas_but_for_ties(seed):
    random = Random(seed)
    rules = {f"r{n}": random_rule(random) for n in range(4)}
    facts = [random.choice(KINDS)(random.randrange(3), random.randrange(3)) for _ in range(9)]
    theirs, ours = agenda(STOCK, rules, facts), agenda(CLASSIC, rules, facts)
    assert [indices for indices, _ in ours] == [indices for indices, _ in theirs]
    assert sorted(ours) == sorted(theirs)
