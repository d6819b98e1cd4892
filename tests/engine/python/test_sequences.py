"""Sequence patterns and modules, against real CLIPS."""

import random

import clips
import pytest

import defrule
from defrule import END, MANY, MATCH, NOT, SEQ, Fact, KnowledgeEngine, L, LoadError, P, Rule, W
from tests.engine.python.engines import OURS, A, engine_with, firings


class Row(Fact):
    pass


class Spread(Fact):
    multifield = 0


def random_items(chance):
    """A sequence in both languages."""
    items = []
    for _ in range(chance.randint(0, 4)):
        one, run = chance.choice("xy"), chance.choice("pqr")
        single, many = getattr(MATCH, one), getattr(MATCH, run)
        items.append(
            chance.choice(
                [
                    ("?", W()),
                    ("1", 1),
                    ("~2", ~L(2)),
                    (f"?{one}", single),
                    ("$?", MANY()),
                    (f"$?{run}", MANY(many)),
                    (f"$?{run}&:(> (length$ ?{run}) 0)", MANY(many & P(len))),
                ]
            )
        )
    return " ".join(text for text, _ in items), [item for _, item in items]


FORMS = {  # the pattern or fact in CLIPS, the pattern in Python, the fact in Python
    "positional": ("(row {})", lambda items: Row(*items, END), lambda values: Row(*values)),
    "keyword": ("(row (items {}))", lambda items: Row(items=SEQ(*items)), lambda values: Row(items=values)),
    "multifield": ("(spread {})", lambda items: Spread(SEQ(*items)), Spread),
}


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("shares_a_clips_relation", [False, True])
def test_random_sequences_fire_as_in_clips(form, shares_a_clips_relation):
    notation, pattern, fact = FORMS[form]
    template = "(deftemplate row (multislot items))" if "items" in notation else ""
    base = OURS
    if shares_a_clips_relation:
        base = defrule.loads(template or f"(deffunction unused () (assert {notation.format(0)}))")
    for seed in range(60):
        chance, real, expected, rules = random.Random(seed), clips.Environment(), [], {}
        real.define_function(lambda name, *values, to=expected: to.append((str(name), values)), "note")
        if template:
            real.build(template)
        for name in ("first", "second", "third"):
            parts = [random_items(chance) for _ in range(chance.randint(1, 2))]
            text = " ".join(notation.format(words) for words, _ in parts)
            shown = " ".join(f"?{v} 0" for v in "pqrxy" if f"?{v}" in text)
            real.build(f"(defrule {name} {text} => (note {name} (create$ {shown})))")
            rules[name] = [pattern(items) for _, items in parts]
        engine = engine_with(base, **rules)
        engine.reset()
        real.reset()
        for _ in range(4):
            values = [chance.randint(1, 2) for _ in range(chance.randint(0, 4))]
            real.eval(f"(progn (assert {notation.format(' '.join(map(str, values)))}) 0)")
            engine.declare(fact(values))
        real.run()
        engine.run()
        got = [(name, flat(variables)) for name, variables in engine.log]
        assert got == [(name, flat({"": values})[:-1]) for name, values in expected], seed


def flat(variables):
    def leaves(value):
        return [leaf for each in value for leaf in leaves(each)] if isinstance(value, tuple) else [value]

    return [leaf for name in sorted(variables) for leaf in (*leaves(variables[name]), 0)]


def test_a_field_that_is_no_sequence_does_not_match():
    facts = [A(), A(items="ab"), A(items=3), A(items=[7]), A(items={"k": 1})]
    assert firings(OURS, [A(items=MATCH.all & SEQ(MANY(), MATCH.x, MANY()))], facts) == [
        {"all": (7,), "x": 7}
    ]
    assert firings(OURS, [A(items=SEQ(MANY(MATCH.x)))], facts) == [{"x": (7,)}]
    assert firings(OURS, [NOT(A(items=SEQ(MANY())))], facts[:3]) == [{}]
    assert firings(OURS, [A(1, SEQ(MANY(), MATCH.x))], [A(1), A(1, 2), A(1, (2, 3), 4)]) == [{"x": 3}]


@pytest.mark.parametrize(
    ("pattern", "message"),
    [
        (A(items=MANY()), "MANY must stand"),
        (A(MATCH.x & MANY()), "MANY must stand"),
        (A(MANY(1, 2)), "one constraint"),
        (A(END, 1), "END must be the last"),
        (A(items=~SEQ(1)), "SEQ must stand"),
        (A(items=SEQ(SEQ(1))), "SEQ must stand"),
        (A(MANY(), SEQ(1)), "SEQ must stand"),
        (Spread(MANY()), "put MANY in a SEQ"),
    ],
)
def test_a_misplaced_sequence_is_refused(pattern, message):
    with pytest.raises(LoadError, match=message):
        engine_with(OURS, rule=[pattern])


def test_modules_fire_as_in_clips():
    class Staged(KnowledgeEngine):
        @Rule()
        def start(self):
            log.append("start")
            self.focus("A", "B")

        @Rule(salience=-1)
        def finish(self):
            log.append("finish")

        @Rule(module="A")
        def a(self):
            log.append("a")
            self.declare(Fact("alarm"))

        @Rule(module="A", salience=-1)
        def leave(self):
            log.append("leave")
            self.pop_focus()

        @Rule(module="A", salience=-2)
        def never(self):
            log.append("never")

        @Rule(module="B")
        def b(self):
            log.append("b")

        @Rule(Fact("alarm"), module="C", auto_focus=True)
        def c(self):
            log.append("c")

    log, expected, real = [], [], clips.Environment()
    real.define_function(lambda name: expected.append(name), "note")
    for construct in [
        "(defmodule MAIN (export ?ALL))",
        "(deftemplate alarm)",
        "(defrule start => (note start) (focus A B))",
        "(defrule finish (declare (salience -1)) => (note finish))",
        "(defmodule A (import MAIN ?ALL))",
        "(defrule a => (note a) (assert (alarm)))",
        "(defrule leave (declare (salience -1)) => (note leave) (pop-focus))",
        "(defrule never (declare (salience -2)) => (note never))",
        "(defmodule B (import MAIN ?ALL))",
        "(defrule b => (note b))",
        "(defmodule C (import MAIN ?ALL))",
        "(defrule c (declare (auto-focus TRUE)) (alarm) => (note c))",
    ]:
        real.build(construct)
    engine = Staged()
    for each in (real, engine):
        each.reset()
        each.run()
    assert log == expected
    assert len(log) == 6
    with pytest.raises(defrule.DefruleError, match="no module 'D'; choose from A, B, C, MAIN"):
        engine.focus("D")
