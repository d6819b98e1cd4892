"""Files of instances, as `save-instances` and Protégé write them. They hold constants only."""

from __future__ import annotations

from typing import Any

from ...files import read_text
from ...kernel.instances import Instance
from ...kernel.objects import Make
from ...kernel.trees import Constant
from ...model.errors import EvaluationError, LoadError
from ...model.values import FALSE, written
from ..constraints import DUMMY_INSTANCE
from ..functions.registry import INTEGER, LEXEME, SYMBOL, builtin, reject
from ..functions.saving import reads_back, write_file
from ..functions.state import warn
from ..kinds import CONSTANT_TYPES
from ..notation import literal
from ..reader import Form, read
from ..trees import evaluate
from .classes import Defclass


def _maker(system: Any, function: str, form: Form) -> Make:
    is_named = form[1:2] == ["of"]
    if not is_named and form.head != "of":
        raise form.expected("of, and then a class", 1)
    name = form[0] if is_named else system.engine.function_state.gensym_star()
    try:
        layout = system.layout(system.class_named(function, form.symbol(1 + is_named, "a class's name")))
    except EvaluationError as error:
        raise form.error(error.message, 1 + is_named) from None
    overrides = []
    for index in range(2 + is_named, len(form)):
        item = form.form(index, "a slot in brackets, as in (name value)")
        if item.symbol(0, "a slot's name") not in layout.by_name:
            raise item.error(layout.definition.lacks(item[0]), 0)
        if not CONSTANT_TYPES.issuperset(map(type, item)):
            raise item.error("a file of instances holds only constants, not variables or calls")
        overrides.append((Constant(item[0]), map(Constant, item[1:])))
    return Make(function, [Constant(name), Constant(layout)], overrides, form.position)


def load_file(engine: Any, function: str, path: str) -> int:
    """All of it is read before any instance is made."""
    text = read_text(str(path))
    document, system = read(text, str(path)), engine.objects
    engine.function_state.note_symbols(text)
    forms = [document.form(index, "an instance, as in ([name] of CLASS)") for index in range(len(document))]
    makers = [_maker(system, function, form) for form in forms]
    return sum(evaluate(system.runtime, maker) != FALSE for maker in makers)


def _register_loader(function: str) -> None:
    @builtin(function, LEXEME, result=INTEGER)
    def load(engine: Any, path: str) -> int:
        try:
            return load_file(engine, function, path)
        except LoadError as error:
            warn(str(error))
            return -1


_register_loader("load-instances")
_register_loader("restore-instances")


def _saved(instance: Instance) -> str:
    lines = [f"([{instance.name}] of {instance.layout.name}"]
    for slot in instance.layout.parts:
        value = instance.read(slot)
        if value is DUMMY_INSTANCE:  # left out, it is derived again
            continue
        fields = [
            each.name if type(each) is Instance else each for each in (value if slot.multi else [value])
        ]
        for field in (instance.name, *fields):
            if not reads_back(field):
                culprit = f"{written(field)!r} in [{instance.name}]"
                raise EvaluationError(f"save-instances wrote nothing: {culprit} would not load back the same")
        lines.append(f"   ({' '.join([slot.name, *map(literal, fields)])})")
    return "\n".join(lines) + ")\n\n"


@builtin("save-instances", LEXEME, SYMBOL, result=INTEGER)
def save(engine: Any, path: str, scope: str = "local", *names: str) -> int:
    system, namespace = engine.objects, engine.namespace
    if scope not in ("local", "visible"):
        reject("save-instances", 2, "local or visible", scope)
    own = (
        namespace.all(Defclass, namespace.current_module) if scope == "local" else namespace.visible(Defclass)
    )
    in_scope = set(own)
    instances = list(system.population.by_name.values())
    if names:
        with_subclasses = names[0] == "inherit"
        named = [system.class_named("save-instances", name) for name in names[with_subclasses:]]
        classes = [
            member for each in named for member in (system.family(each) if with_subclasses else [each])
        ]
        instances = [one for each in dict.fromkeys(classes) for one in system.layout(each).instances()]
    instances = [one for one in instances if one.layout.definition in in_scope]
    write_file(engine, path, map(_saved, instances))
    return len(instances)
