"""The trees for calls: of deffunctions, of built-in functions, and of those that the kernel has itself."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from time import perf_counter
from typing import TYPE_CHECKING, Any

from ..kernel import arithmetic, calls, control
from ..kernel.changes import Retract
from ..kernel.trees import Both, Constant, Either, Not, Tree, equality, joined
from ..model import expressions
from ..model.errors import EvaluationError
from ..model.expressions import Call, Node
from ..model.values import FALSE, NIL, TRUE, number
from . import fact_operations
from .constructs import Deffunction, Defgeneric
from .functions import BUILTINS, Builtin
from .functions.input_output import print_items, printout
from .functions.predicates import TYPE_TESTS
from .functions.registry import reject
from .functions.state import warn
from .kinds import MULTIFIELD
from .parser.object_names import object_language

if TYPE_CHECKING:
    from .trees import Builder

_SIMPLE = (expressions.Constant, expressions.Variable, expressions.Global)
_NUMERIC_CHECKS = {name: BUILTINS[name].check for name in arithmetic.NAMES}
_VOID, _ENGINE = Constant(None), calls.TheEngine()
_STANDARD, _LINE_END = expressions.Constant("t"), expressions.Constant("crlf")


def call(builder: Builder, node: Call) -> Tree:
    if _has_expansion(node.arguments):
        return _expanded(builder, node)
    if builder.namespace and (Defgeneric.kind, node.module, node.name) in builder.namespace.constructs:
        return object_language().dispatch(builder, node)  # type: ignore[no-any-return]
    if node.module:
        number = builder.runtime.number((Deffunction.kind, node.module, node.name))
        return control.Invoke(number, builder.trees(node.arguments), builder.position)
    if node.name in _OWN_TREES:
        return _OWN_TREES[node.name](builder, node)
    builtin = _builtin(builder, node.name)
    is_common = node.name == "send" or (node.name == "unmake-instance" and len(node.arguments) == 1)
    if is_common and builtin is BUILTINS.get(node.name):
        return object_language().send_tree(builder, node)  # type: ignore[no-any-return]
    arguments = [_checked(builder, builtin, index, each) for index, each in enumerate(node.arguments)]
    kind = calls.Predicate if builtin.is_predicate else calls.Call
    return kind(builtin.function, [_ENGINE] * builtin.takes_engine + arguments, builder.position)


def with_engine(builder: Builder, function: Callable[..., Any], arguments: Sequence[Tree]) -> Tree:
    return calls.Call(function, [_ENGINE, *arguments], builder.position)


def _builtin(builder: Builder, name: str) -> Builtin:
    return (builder.namespace.python_functions.get(name) if builder.namespace else None) or BUILTINS[name]


def _checked(builder: Builder, builtin: Builtin, index: int, node: Node) -> Tree:
    tree, types = builder.tree(node), builtin.kind_of(index).types
    if not types or (type(tree) is Constant and type(tree.constant) in types):
        return tree
    return calls.Checked(tree, types, partial(builtin.check, index), builder.position)


def _is_expansion(node: Node) -> bool:
    return type(node) is Call and node.name == "expand$"


def _has_expansion(nodes: Sequence[Node]) -> bool:
    return True in [_is_expansion(node) for node in nodes]


def argument_list(builder: Builder, nodes: Sequence[Node]) -> Tree:
    """A tuple of their values, in which each `expand$` stands for its fields."""
    if not _has_expansion(nodes):
        return calls.Row(builder.trees(nodes), False)
    refuse = partial(reject, "expand$", 1, "a multifield")
    parts = [
        calls.Checked(builder.tree(each.children[0]), MULTIFIELD, refuse, builder.position)
        if _is_expansion(each)
        else calls.Row([builder.tree(each)], False)
        for each in nodes
    ]
    return calls.Call(lambda *groups: tuple([value for group in groups for value in group]), parts)


def _expanded(builder: Builder, node: Call) -> Tree:
    """Its arguments cannot be counted beforehand."""
    module, name = node.module, node.name
    builtin = None if module else _builtin(builder, name)

    def call_with(engine: Any, arguments: tuple[object, ...]) -> object:
        return builtin.call(engine, arguments) if builtin else engine.call(module, name, arguments)

    return with_engine(builder, call_with, [argument_list(builder, node.arguments)])


def _numeric(builder: Builder, node: Call) -> Tree:
    return arithmetic.numeric(
        node.name, builder.trees(node.arguments), _NUMERIC_CHECKS[node.name], builder.position
    )


def _equality(builder: Builder, node: Call) -> Tree:
    """As in CLIPS, nothing is evaluated once the answer is known."""
    first, second, *others = builder.trees(node.arguments)
    if not others:
        return equality(first, second, node.name == "eq")
    slot = builder.new_slot()
    pairs = [(control.SetLocal(slot, first), second), *[(builder.local(slot), other) for other in others]]
    return joined(Both, [equality(*pair, node.name == "eq") for pair in pairs])


def _print(builder: Builder, node: Call) -> Tree:
    """It prints in runs, each beginning at a call, since that might print, read or fail."""
    items = list(node.arguments)
    channel = items.pop(0) if node.name == "printout" else _STANDARD
    runs: list[list[Tree]] = [[]]
    for item in [*items, _LINE_END] if node.name == "println" else items:
        runs += [] if type(item) in _SIMPLE else [[]]
        runs[-1].append(builder.tree(item))
    if channel == _STANDARD:
        return control.Sequence([with_engine(builder, print_items, run) for run in runs if run] + [_VOID])
    slot = builder.new_slot()
    name = control.SetLocal(slot, _checked(builder, BUILTINS["printout"], 0, channel))
    steps = [with_engine(builder, printout, [builder.local(slot), *run]) for run in runs if run]
    return control.If(equality(name, Constant(NIL)), _VOID, control.Sequence([*steps, _VOID]))


def _special(function: Callable[..., Any]) -> Callable[[Builder, Call], Tree]:
    return lambda builder, node: calls.Special(function, builder.trees(node.arguments), builder.position)


def _timer(engine: Any, *actions: Callable[[], object]) -> float:
    start = perf_counter()
    for action in actions:
        action()
    return number(perf_counter() - start)


def _try(engine: Any, body: Callable[[], object], handler: Callable[[], object]) -> str:
    try:
        body()
    except EvaluationError as error:
        warn(str(error))
    else:
        return FALSE
    handler()
    return TRUE


def _with_open_file(engine: Any, *parts: Callable[[], object]) -> object:
    arguments = [part() for part in parts[:-1]]
    opened = BUILTINS["open"].call(engine, arguments)
    if opened == TRUE:
        try:
            parts[-1]()
        finally:
            BUILTINS["close"].call(engine, arguments[1:2])
    return opened


_OWN_TREES: dict[str, Callable[[Builder, Call], Tree]] = {
    "and": lambda builder, node: joined(Both, builder.trees(node.arguments)),
    "or": lambda builder, node: joined(Either, builder.trees(node.arguments)),
    "not": lambda builder, node: Not(builder.tree(node.arguments[0])),
    "create$": lambda builder, node: builder.multifield(node.arguments),
    "expand$": lambda builder, node: builder.tree(node.arguments[0]),
    "retract": lambda builder, node: Retract(
        builder.trees(node.arguments), fact_operations, builder.position
    ),
    "timer": _special(_timer),
    "try": _special(_try),
    "with-open-file": _special(_with_open_file),
    **dict.fromkeys(("eq", "neq"), _equality),
    **dict.fromkeys(("printout", "print", "println"), _print),
    **dict.fromkeys(arithmetic.NAMES, _numeric),
    **dict.fromkeys(
        TYPE_TESTS, lambda builder, node: calls.OfType(builder.tree(node.arguments[0]), TYPE_TESTS[node.name])
    ),
}
