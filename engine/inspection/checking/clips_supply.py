"""What CLIPS actions and deffunctions may assert, change and focus."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from ...clips.code import Actions
from ...clips.constructs import Deffacts, Deffunction, Defglobal, Template
from ...clips.functions import BUILTINS
from ...clips.kinds import ANY, NOT_FIELD, Types
from ...clips.namespace import Namespace
from ...clips.parser.constructs import is_construct
from ...clips.parser.expressions import ExpressionParser
from ...clips.parser.scope import Scope
from ...clips.program import OPEN_ENDED
from ...clips.reader import Form
from ...model.errors import LoadError
from ...model.expressions import Assert, Call, Change, Constant, Fields, If, Node, Syntax, Variable, walk
from ...model.rules import RuleDef
from ...network.runtime import Runtime
from .supply import ANYTHING, OneOf, Sketch, Supply, Unknown, Values

_MAKE_UNSEEN_FACTS = OPEN_ENDED | {
    "funcall",
    "assert-string",
    "load-facts",
    "load-instances",
    "restore-instances",
}
_DEEPEST = 6  # calls and branches that are followed to find a value


def add_clips(supply: Supply, runtime: Runtime) -> None:
    layouts = runtime.memory.population.layouts if runtime.memory.population else ()
    supply.instances += [(layout.definition, None) for layout in layouts if layout.count]
    for rule in runtime.rules.values():
        if isinstance(rule.action, Actions):
            for statement in rule.action.statements:
                _add(supply, runtime, statement, rule, rule.action.types or {})
    namespace = runtime.engine.namespace
    for construct in namespace.constructs.values():
        if construct.kind in ("deffunction", "defmessage-handler", "defmethod"):
            _add(supply, runtime, construct.body, None, {})
        for call in construct.calls if construct.kind == "definstances" else ():
            _add(supply, runtime, call, None, {})
    for fact in (fact for deffacts in namespace.all(Deffacts) for fact in deffacts.facts):
        if isinstance(fact, Assert):
            _add(supply, runtime, fact, None, {})
        else:
            supply.add_values(runtime.relation(fact.template), fact.values)
    for variable in namespace.all(Defglobal):
        _add(supply, runtime, variable.value, None, {})
    defined = {construct.position for construct in namespace.constructs.values()}
    for form in runtime.engine.program.batch:
        if is_construct(form):
            supply.is_open |= form.head != Defglobal.kind and form.position not in defined
        else:
            _add_command(supply, runtime, form)
    if namespace.called & {*_MAKE_UNSEEN_FACTS, *namespace.python_functions}:
        supply.is_open = True
        supply.focused.add(None)


def _add_command(supply: Supply, runtime: Runtime, form: Form) -> None:
    try:
        command = ExpressionParser(Scope(runtime.engine.namespace, top_level=True)).call(form)
    except LoadError:  # it names something that an earlier command has yet to define
        supply.is_open = True
    else:
        _add(supply, runtime, command, None, {})


def _add(
    supply: Supply, runtime: Runtime, code: Node, rule: RuleDef | None, types: Mapping[str, Types]
) -> None:
    for node in walk(code):
        match node:
            case Assert(relation=Template() as template):
                defaults: dict[str | None, Values] = {
                    slot.name: slot.constant_default or ANYTHING for slot in template.slots or ()
                }
                slots = defaults | _slots(node.fields, types, runtime.engine.namespace)
                supply.sketches[runtime.relation(template)].append(Sketch(slots, True, rule, node.position))
            case Change():
                relation = runtime.relation(node.relation) if node.relation else None
                supply.changes[relation].append(Sketch(_slots(node.fields, types, runtime.engine.namespace)))
            case Syntax(name, (_, made, *_)) if name.endswith("make-instance"):
                supply.instances.append((made.value if type(made) is Constant else None, rule))
            case Call("focus", modules):
                supply.focused.update(each.value if isinstance(each, Constant) else None for each in modules)


def _slots(
    fields: tuple[Fields, ...], types: Mapping[str, Types], namespace: Namespace
) -> dict[str | None, Values]:
    return {each.slot: tuple(_value(node, types, namespace) for node in each.values) for each in fields}


def _value(node: Node, types: Mapping[str, Types], namespace: Namespace) -> object:
    if choices := _constants(node, namespace):
        return OneOf(choices) if len(choices) > 1 else choices[0]
    possible = ANY
    match node:
        case Variable(name):
            possible = types.get(name, ANY)
        case Call(name, module=None) if name in BUILTINS:
            possible = BUILTINS[name].result.types or ANY
    return Unknown.RUN if possible & NOT_FIELD else Unknown.FIELD


def _constants(node: Node, namespace: Namespace, depth: int = 0) -> list[object]:
    """All that it can give, if those are constants; otherwise none."""
    ends: Sequence[Node] = ()
    match node:
        case Constant(value) if not isinstance(value, tuple):
            return [value]
        case If(_, then, otherwise):
            ends = then, otherwise
        case Call("progn" | "return", arguments, None):
            ends = arguments[-1:]
        case Call(name, _, str(module)) if function := namespace.find(Deffunction, name, module):
            returns = (each for each in walk(function.body) if type(each) is Call and each.name == "return")
            ends = () if function.key in namespace.redefined else (function.body, *returns)
    parts = [_constants(end, namespace, depth + 1) for end in ends] if depth < _DEEPEST else []
    return [value for part in parts for value in part] if all(parts) else []
