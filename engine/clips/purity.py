"""Tells which expressions have no effects and depend on their variables alone."""

from __future__ import annotations

from ..model.expressions import Assert, Bind, Call, Change, Constant, Global, Node, Query, Variable, walk
from .constructs import Construct, Deffunction, Defglobal, Key
from .functions import BUILTINS
from .namespace import Namespace

_CONTROL = frozenset({"progn", "return", "break", "expand$"})


def is_pure(node: Node, namespace: Namespace | None) -> bool:
    seen: set[Key] = set()
    pending = [node]
    while pending:
        for each in walk(pending.pop()):
            if type(each) in (Constant, Variable):
                continue
            key = _dependency(each)
            if key is None and not _is_pure_step(each, namespace):
                return False
            if key and key not in seen:
                seen.add(key)
                definition = _steady(key, namespace)
                if not isinstance(definition, Deffunction | Defglobal):
                    return False
                pending.append(definition.body if isinstance(definition, Deffunction) else definition.value)
    return True


def _dependency(node: Node) -> Key | None:
    if type(node) is Global:
        return (Defglobal.kind, node.module, node.name)
    return (Deffunction.kind, node.module, node.name) if type(node) is Call and node.module else None


def _steady(key: Key, namespace: Namespace | None) -> Construct | None:
    if namespace is None or key in namespace.unsteady or namespace.open_ended:
        return None
    return namespace.constructs.get(key)


def _is_pure_step(node: Node, namespace: Namespace | None) -> bool:
    if type(node) is not Call:
        return not isinstance(node, Assert | Change | Query) and not (
            type(node) is Bind and type(node.target) is Global
        )
    if namespace and node.name in namespace.python_functions:
        return False
    return node.name in _CONTROL or (node.name in BUILTINS and BUILTINS[node.name].pure)
