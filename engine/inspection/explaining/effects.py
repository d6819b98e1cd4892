"""Says what a debugger may safely run a second time."""

from __future__ import annotations

import re

from ...clips.code import Check
from ...clips.constructs import Deffunction
from ...clips.functions import BUILTINS
from ...clips.namespace import Namespace
from ...model.expressions import Assert, Bind, Call, Change, Global, Node, walk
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
    pending = [expression]
    seen = set()
    while pending:
        for node in walk(pending.pop()):
            if isinstance(node, Assert | Change):
                return "changes facts"
            if type(node) is Bind and type(node.target) is Global:
                return "binds a global"
            if type(node) is not Call:
                continue
            function = namespace.constructs.get((Deffunction.kind, node.module or "", node.name))
            if isinstance(function, Deffunction):
                pending += [] if function.key in seen else [function.body]
                seen.add(function.key)
            elif node.name in BUILTINS and not (BUILTINS[node.name].pure or _ONLY_LOOK.match(node.name)):
                return f"calls {node.name}"
    return None
