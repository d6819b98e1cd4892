"""Says what a debugger may safely run a second time."""

from __future__ import annotations

from ...clips.code import Check
from ...clips.constructs import Deffunction
from ...clips.functions import BUILTINS
from ...clips.loader import load
from ...clips.namespace import Namespace
from ...clips.program import OPEN_ENDED
from ...model.expressions import Assert, Bind, Call, Change, Global, Node, walk
from ...model.rules import Predicate
from ...programs import Program

_OUTSIDE = OPEN_ENDED | {
    *("funcall", "open", "with-open-file", "remove", "rename", "chdir", "system", "dribble-on"),
    *("save", "save-facts", "load-facts", "time", "timer", "local-time", "gm-time"),
}
_ONLY_LOOK = ("fact-", "get-fact", "deftemplate-slot-", "print", "format", "time", "local-time", "gm-time")


def why_unrepeatable(program: Program) -> str | None:
    """Why starting it again could change something outside it, or go another way. None if it could not."""
    if not program.is_clips:
        return "Python code may have changed anything, and running it again would do so twice"
    outside = sorted(load(*program.files).program.called & _OUTSIDE)
    return f"the program calls {', '.join(outside)}, which cannot be undone or repeated" if outside else None


def effect_of(predicate: Predicate, namespace: Namespace | None) -> str | None:
    """What a CLIPS test does besides looking and printing. Of a Python test nothing can be known."""
    if not isinstance(predicate, Check) or namespace is None:
        return None
    pending: list[Node] = [predicate.expression]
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
            elif node.name in BUILTINS and not (BUILTINS[node.name].pure or node.name.startswith(_ONLY_LOOK)):
                return f"calls {node.name}"
    return None
