"""Says what a debugger may safely run a second time."""

from __future__ import annotations

import re
from collections.abc import Iterator
from types import FunctionType

from ...clips.code import Check
from ...clips.constructs import Deffunction
from ...clips.functions import BUILTINS
from ...clips.namespace import Namespace
from ...model.expressions import Assert, Bind, Call, Change, Global, Node, Query, walk
from ...model.rules import Predicate

# What a loaded file calls is known once it has been loaded, so `load` and `batch` are not among these.
_OUTSIDE = {
    *("eval", "build", "funcall", "open", "with-open-file", "remove", "rename", "chdir", "system"),
    *("dribble-on", "save", "save-facts", "time", "timer", "local-time", "gm-time"),
}
_ONLY_LOOK = re.compile(
    r"fact|get-(?!char)|list-|show-|pp|print|format|(local-|gm-)?time|def|dependen|agenda|rules|matches"
)


def why_unrepeatable(namespace: Namespace | None) -> str | None:
    """Why running an engine's program again could change something outside it, or go another way."""
    if namespace is None:
        return "Python code may have changed anything, and running it again would do so twice"
    outside = sorted(namespace.called & _OUTSIDE)
    return f"the program calls {', '.join(outside)}, which cannot be undone or repeated" if outside else None


def effect_of(predicate: Predicate, namespace: Namespace | None) -> str | None:
    """What a CLIPS test does besides looking and printing. Of a Python test nothing can be known."""
    if not isinstance(predicate, Check) or namespace is None:
        return None
    return effect_of_expression(predicate.expression, namespace)


def effect_of_expression(expression: Node, namespace: Namespace) -> str | None:
    for node in _reached(expression, namespace):
        if isinstance(node, Assert | Change):
            return "changes facts"
        if type(node) is Bind and type(node.target) is Global:
            return "binds a global"
        if (name := _impure_builtin(node)) and not _ONLY_LOOK.match(name):
            return f"calls {name}"
    return None


def reads_state(predicate: Predicate, namespace: Namespace | None) -> bool:
    """Whether a test names anything beyond its variables, which may have changed since it ran."""
    if isinstance(predicate, Check):
        nodes = _reached(predicate.expression, namespace)
        return any(type(node) in (Global, Query) or _impure_builtin(node) for node in nodes)
    function = getattr(predicate, "function", None)
    if not isinstance(function, FunctionType) or str(function.__module__).startswith("experta."):
        return False
    return bool(function.__closure__) or not function.__globals__.keys().isdisjoint(
        function.__code__.co_names
    )


def _reached(expression: Node, namespace: Namespace | None) -> Iterator[Node]:
    """Its nodes, and those of the deffunctions that it calls."""
    pending, seen = [expression], set()
    while pending:
        for node in walk(pending.pop()):
            yield node
            if type(node) is Call and node.module and namespace:
                function = namespace.constructs.get((Deffunction.kind, node.module, node.name))
                pending += (
                    [function.body] if isinstance(function, Deffunction) and function not in seen else []
                )
                seen.add(function)


def _impure_builtin(node: Node) -> str | None:
    is_builtin = type(node) is Call and not node.module and node.name in BUILTINS
    return node.name if is_builtin and not BUILTINS[node.name].pure else None  # type: ignore[attr-defined]
