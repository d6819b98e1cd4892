"""Random deffunctions, full of binds, branches, loops and jumps, against real CLIPS."""

from random import Random

import pytest

import defrule
from defrule.clips.constructs import Deffunction
from defrule.clips.notation import as_text
from tests.engine.clips.both import ours, real

NUMBERS = ["0", "1", "2", "-3", "1.0", "2.0", "0.5", "-0.0", "1073741823"]


class Author:
    """?a and ?b always hold numbers and ?m a multifield; ?x may hold anything."""

    def __init__(self, seed):
        self.random = Random(seed)
        self.counters = []

    def pick(self, depth, leaves, branches):
        template = self.random.choice(leaves if depth <= 0 or self.random.random() < 0.15 else branches)
        looping = "<loop>" in template
        pieces = template.replace("<loop>", "").split("@")
        text = pieces[0].replace("#", str(depth))
        for piece in pieces[1:]:
            inside = looping and piece[0] == "S"
            self.counters += [f"?i{depth}"] * (inside and "?i#" in template)
            write = {
                "N": self.number,
                "B": self.truth,
                "M": self.fields,
                "V": self.value,
                "S": self.statement,
            }
            text += (
                write[piece[0]](depth - 1)
                + (" (if (> ?a 1) then (break))" * inside)
                + piece[1:].replace("#", str(depth))
            )
            if inside and "?i#" in template:
                self.counters.pop()
        return text

    def number(self, depth):
        return self.pick(
            depth,
            [*NUMBERS, *["?a", "?b", "?*g*", *self.counters] * 3],
            ["(+ @N @N)", "(- @N @N @N)", "(* @N -1)", "(* 0.5 @N)", "(/ @N 2)", "(abs @N)", "(max @N @N)",
             "(if @B then @N else @N)", "(bind ?a @N)", "(bind ?*g* @N)", "(length$ @M)",
             "(progn (bind ?x @V) @N)", "(switch @V (case 1 then @N) (case a then @N) (default @N))",
             "(same @N)"],
        )  # fmt: skip

    def truth(self, depth):
        return self.pick(
            depth,
            ["TRUE", "FALSE", "?x"],
            ["(< @N @N)", "(>= @N @N @N)", "(= @N @N)", "(<> @N @N)", "(eq @V @V)", "(neq @V @V @V)",
             "(not @B)", "(and @B @B)", "(or @B @B @B)", "(floatp @N)", "(symbolp @V)", "(multifieldp ?x)",
             "(member$ @N @M)"],
        )  # fmt: skip

    def fields(self, depth):
        return self.pick(depth, ["?m", "(create$)"], ["(create$ @V @V)", "(rest$ @M)", "(bind ?m @N @V)"])

    def value(self, depth):
        return self.pick(depth, ["a", '"a"', "?x", "1"], ["@N", "@B", "@M", "(if @B then @V else @V)"])

    def statement(self, depth):
        return self.pick(
            depth,
            ["(print ?a ?x)", "(bind ?x ?m)", "(bind ?b 2.0)"],
            ["(bind ?x @V)", "(bind ?b @N)", "(print @V @V)", "(if @B then @S)",
             "(if @B then @S else @S @S)", "<loop>(loop-for-count (?i# 1 2) do @S)",
             "<loop>(foreach ?each (first$ @M) (print ?each-index) @S)", "(if @B then (return @V))",
             "(assert (got @V @N))", "(switch @N (case 1 then @S) (case 2.0 then @S))"],
        )  # fmt: skip


def program(seed):
    author = Author(seed)
    body = " ".join(author.statement(5) for _ in range(4))
    return f"""(defglobal ?*g* = 1)
        (deffunction same (?n) ?n)
        (deffunction f (?a ?b ?x $?m) {body} (create$ ?a ?b ?x ?m ?*g*))
        (println (f 1 2.0 FALSE))
        (println (f 2.5 0 a 1 b))
        (facts)"""


@pytest.mark.parametrize("seed", range(150))
def test_agrees_with_clips(seed):
    expected = real(program(seed))
    assert (ours(program(seed)), "") == (expected.output, expected.complaint)


@pytest.mark.parametrize("seed", range(30))
def test_notation_reads_back(seed):
    def body(text):
        return defrule.loads(text)().namespace.find(Deffunction, "f").body

    written = as_text(body(program(seed)))
    again = body(f"(defglobal ?*g* = 1) (deffunction same (?n) ?n) (deffunction f (?a ?b ?x $?m) {written})")
    assert as_text(again) == written
