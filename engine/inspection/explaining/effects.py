"""Says what a debugger may safely run a second time."""

from __future__ import annotations

import re
from collections.abc import Iterator
from types import FunctionType
from typing import Any

from ...clips.code import Check
from ...clips.constructs import Deffunction, Defgeneric
from ...clips.functions import BUILTINS
from ...clips.namespace import Namespace
from ...model.expressions import Assert, Bind, Call, Change, Constant, Global, Node, Query, Syntax, walk
from ...model.rules import Predicate

# What a loaded file calls is known once it has been loaded, so `load` and `batch` are not among these.
_OUTSIDE = {
    *("eval", "build", "funcall", "open", "with-open-file", "remove", "rename", "chdir", "system"),
    *("dribble-on", "save", "save-facts", "save-instances", "time", "timer", "local-time", "gm-time"),
}
_ONLY_LOOK = re.compile(
    r"fact|get-(?!char)|list-|show-|pp|print|format|(local-|gm-)?time|def|dependen|agenda|rules|matches"
    r"|type|class|instance|(sub|super)classp|slot-[a-z-]+$|dynamic-get|describe|browse|preview|message-handler"
)
_CHANGING_MESSAGES = re.compile("put-|(init|delete)$|(direct|message)-(modify|duplicate)$")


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
        if type(node) is Syntax and (node.name.endswith("-instance") or node.name == "set slot"):
            return "changes instances"
        if type(node) is Bind and type(node.target) is Global:
            return "binds a global"
        if (name := _impure_builtin(node)) and not _ONLY_LOOK.match(name) and not _only_asks(node):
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
    """Its nodes, and those of the functions and handlers that it calls."""
    pending, seen = [expression], set()
    while pending:
        for node in walk(pending.pop()):
            yield node
            for callee in _callees(node, namespace) if namespace else ():
                pending += [callee.body] if callee not in seen else []
                seen.add(callee)


def _callees(node: Node, namespace: Namespace) -> list[Any]:
    """The deffunction, the methods or the handlers that it may call."""
    if type(node) is not Call or not (node.module or node.name == "send"):
        return []
    constructs: dict[Any, Any] = namespace.constructs
    if function := constructs.get((Deffunction.kind, node.module, node.name)):
        return [function]
    if (Defgeneric.kind, node.module, node.name) in constructs:
        return [
            each for each in constructs.values() if each.kind == "defmethod" and each.generic == node.name
        ]
    handlers = (each for each in constructs.values() if each.kind == "defmessage-handler")
    return [each for each in handlers if node.arguments[1:2] == (Constant(each.message),)]


def _only_asks(node: Node) -> bool:
    """Whether it sends a message by name, which no built-in handler answers with a change."""
    message = node.arguments[1] if type(node) is Call and node.name == "send" else None
    return type(message) is Constant and not _CHANGING_MESSAGES.match(str(message.value))


def _impure_builtin(node: Node) -> str | None:
    is_builtin = type(node) is Call and not node.module and node.name in BUILTINS
    return node.name if is_builtin and not BUILTINS[node.name].pure else None  # type: ignore[attr-defined]
