"""Commands in random order beside CLIPS, and with random arguments by themselves."""

import contextlib
import math
import random

import pytest

from defrule import DefruleError, Fact, Field
from defrule.clips.functions import BUILTINS
from defrule.kernel.elements import FactAddress
from defrule.model.values import String
from tests.engine.clips.functions.engines import Ours
from tests.engine.clips.functions.oracle import Oracle
from tests.engine.clips.functions.test_pure_functions import VALUES
from tests.engine.clips.functions.test_sessions import agree

CONSTRUCTS = [
    "(defmodule MAIN (export ?ALL))",
    "(deftemplate p (slot n) (multislot m))",
    "(defglobal ?*g* = 0)",
    "(deffacts d (a 1) (b 2) (p (n 1) (m x y)))",
    "(defrule one (a ?x) => (println one ?x))",
    "(defrule pair (a ?x) (b ?y) => (println pair ?x ?y))",
    "(defrule lone (declare (salience 1)) (b ?x) (not (a 3)) => (println lone ?x))",
    "(defrule held (logical (b ?x)) (p) => (assert (c ?x)))",
    "(defmodule A (import MAIN ?ALL))",
    "(defrule away (c ?x) => (println away ?x (get-focus-stack)))",
]
COMMANDS = """
    (assert (a {n}))|(assert (b {n}))|(assert (a {n}) (b {n}))|(retract {index})|(run {n})|(run)|(reset)
    (facts)|(facts {n} {index})|(agenda)|(agenda *)|(get-fact-list)|(ppfact {index})|(fact-existp {index})
    (fact-relation {index})|(fact-slot-names {index})|(dependencies {index})|(dependents {index})
    (matches MAIN::{rule} succinct)|(refresh MAIN::{rule})|(set-break MAIN::{rule})|(remove-break)
    (focus {module})|(pop-focus)|(get-focus-stack)|(get-current-module)|(clear-focus-stack)
    (set-strategy {strategy})|({watch} facts)|({watch} rules)|({watch} focus)|(gensym*)
"""


def random_command(chance):
    return (chance.choice(COMMANDS.strip().replace("\n    ", "|").split("|"))).format(
        n=chance.randint(1, 4),
        index=chance.randint(1, 8),
        rule=chance.choice(["one", "pair", "lone", "held"]),
        module=chance.choice(["MAIN", "A"]),
        strategy=chance.choice(["depth", "breadth", "lex", "mea"]),
        watch=chance.choice(["watch", "unwatch"]),
    )


@pytest.mark.parametrize("seed", range(40))
def test_random_commands_agree_with_clips(seed):
    chance, oracle, ours = random.Random(seed), Oracle(), Ours("\n".join(CONSTRUCTS))
    for construct in CONSTRUCTS:
        oracle.environment.build(construct)
    commands = ["(reset)", *(random_command(chance) for _ in range(40))]
    for done, command in enumerate(commands, 1):
        # A fact that clipspy hands to Python stays alive inside CLIPS, so only its text comes back.
        shown = f"(println {command})"
        actual, expected = ours.eval(shown), oracle.eval(shown)
        assert agree(actual, expected), f"{' '.join(commands[:done])}\n{actual}\n{expected}"


class Note(Fact):
    text = Field(str)


NAMES = "t nil f * MAIN A p n m a g d one held all facts rules local terse seek-end random every-cycle"
ODD = [*NAMES.split() * 3, math.nan, None, *map(String, ["\0", "\ud800", "x" * 5000, "w", "r+", "%d%s", "."])]


@pytest.mark.parametrize("name", sorted(BUILTINS.keys() - {"exit"}))
def test_no_arguments_give_a_traceback(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    chance, builtin, ours = random.Random(name), BUILTINS[name], Ours("\n".join(CONSTRUCTS))
    ours.value('(reset) (open "file" f "w+")')
    ours.engine.declare(Note(text="from Python"))
    values = VALUES + ODD + [FactAddress(element) for element in ours.engine.memory.elements.values()] * 3
    pools = [[value for value in values if builtin.kind_of(index).admits(value)] for index in range(6)]
    for _ in range(40):
        count = chance.randint(builtin.least, builtin.least + 2 if builtin.most is None else builtin.most)
        with contextlib.suppress(DefruleError):
            result = builtin.call(ours.engine, [chance.choice(pool) for pool in pools[:count]])
            assert builtin.result.admits(result) or builtin.is_predicate
