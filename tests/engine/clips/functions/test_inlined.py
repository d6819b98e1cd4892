"""Code that is written out in place must do what the function does, which is tested against CLIPS."""

import itertools

import pytest

import defrule
from defrule.clips.compiler.functions import compile_expression
from defrule.clips.compiler.inlining import SELF_CHECKING, SHORT_CUTS
from defrule.clips.functions import BUILTINS
from defrule.clips.kinds import ANY
from defrule.model.errors import EvaluationError
from defrule.model.expressions import Call, Constant, If, Variable
from defrule.model.values import FALSE, InstanceName, String, number, written
from tests.engine.clips.both import ours, real

FLOATS = [0.5, -0.5, 2.5, 0.49999999999999994, 2.0, 1e15 + 0.5, -1e300]
TEXTS = ["a", "%s", FALSE, String("a"), InstanceName("a")]
VALUES = [0, 1, 2, -7, 2**30, -(2**63), *map(number, FLOATS), *TEXTS, (), ("a",), (2, "a", String("a")), None]
COUNTS = {name: len(usual) for name, (usual, _, _) in SHORT_CUTS.items()}
COUNTS |= dict.fromkeys([*sorted(SELF_CHECKING), "str-cat", "sym-cat"], 2)


def outcome(function, *arguments):
    try:
        result = function(*arguments)
    except EvaluationError as error:
        return error.message
    return type(result), written(result)


@pytest.mark.parametrize("name", COUNTS)
def test_any_arguments(name):
    engine, builtin = defrule.loads("")(), BUILTINS[name]
    parameters = dict.fromkeys("xy"[: COUNTS[name]], ANY)
    call = Call(name, tuple(map(Variable, parameters)))
    value, truth = (
        compile_expression(engine, node, parameters) for node in (call, If(call, Constant(1), Constant(0)))
    )
    for arguments in itertools.product(VALUES, repeat=len(parameters)):
        expected = outcome(builtin.call, engine, arguments)
        assert outcome(value, *arguments) == expected, arguments
        holds = expected if isinstance(expected, str) else (int, str(int(expected != (str, FALSE))))
        assert outcome(truth, *arguments) == holds, arguments


@pytest.mark.parametrize("name", sorted(SELF_CHECKING))
def test_beside_a_constant(name):
    engine = defrule.loads("")()
    compiled = compile_expression(engine, Call(name, (Variable("x"), Constant(2))), {"x": ANY})
    for value in VALUES:
        assert outcome(compiled, value) == outcome(BUILTINS[name].call, engine, [value, 2]), value


@pytest.mark.parametrize("order", "<>")
def test_equal_numbers_keep_their_places_in_a_sort(order):
    text = f"(println (sort {order} 2 1.0 1 2.0 -0.0 0 0.0 1.5 1 1.0))"
    assert ours(text) == real(text).output
