"""What a CLIPS program's engine must keep besides: its globals, and its changes to the constructs."""

from __future__ import annotations

from functools import reduce
from typing import Any

from ..kernel.elements import Relation
from ..model.errors import LoadError
from ..model.expressions import progn
from ..model.rules import MAIN, UNBOUND
from ..python.pickling import Keeper
from .constructs import Deffunction, Defglobal, Defrule, Key, Module, Template
from .fact_operations import TemplateRelation
from .namespace import INITIAL_FACT
from .parser.constructs import parse_construct
from .reader import read
from .trees import COMMAND_VARIABLE

_SETTINGS = {  # by their saved names
    "reset globals": "reset_globals",
    "sequence operators": "sequence_operators",
    "dynamic checking": "dynamic_checking",
    "next step": "_next_step",
    "next symbol": "function_state.next_symbol",
    "taken symbols": "function_state.taken_symbols",
    "error": "function_state.error",
}


class ClipsKeeper(Keeper):
    own = Keeper.own | {
        *("function_state", "watched", "namespace", "objects", "reset_globals"),
        *("_defaults", "_texts", "_next_step", "_in_batch", "_has_executed"),
    }

    def save_program(self) -> Any:
        engine, runtime = self.engine, self.runtime
        if files := engine.function_state.files:
            raise TypeError(
                f"an engine cannot be copied or pickled with a file open: close {', '.join(files)}"
            )
        if engine.has_objects and not engine.objects.population.is_empty():
            raise TypeError(
                "an engine cannot be copied or pickled while it has instances: use save-instances"
            )
        constructs, given = engine.namespace.constructs, set(engine.program.constructs)
        cells = {
            key: runtime.context.cells[number] for key, number in runtime.numbers.items() if _is_variable(key)
        }
        return {
            "defined": [(key, each.text) for key, each in constructs.items() if each not in given],
            "undefined": [each.key for each in engine.program.constructs if each.key not in constructs],
            "variables": {key: self.plain(value) for key, value in cells.items() if value is not UNBOUND},
            "settings": {name: reduce(getattr, path.split("."), engine) for name, path in _SETTINGS.items()},
        }

    def restore_constructs(self, program: Any) -> None:
        namespace, runtime = self.engine.namespace, self.runtime
        constructs = namespace.constructs
        defined = {
            key: text
            for key, text in program["defined"]
            if key not in constructs or constructs[key].text != text
        }
        for key in [*program["undefined"], *(key for key in defined if key[0] != Module.kind)]:
            if isinstance(constructs.pop(key, None), Module):
                del namespace.modules[key[2]]
            if key[0] == Defrule.kind and key[1:] in runtime.rules:
                runtime.remove_rule(runtime.rules[key[1:]])
        for key, value in program["variables"].items():  # a salience or a default may read one
            if not isinstance(value, list | tuple):
                runtime.context.cells[runtime.number(key)] = value
        namespace.sequence_operators = program["settings"]["sequence operators"]
        for kind, module, name in defined:
            if kind == Deffunction.kind:  # they may call each other
                namespace.add(Deffunction(name, module, (), "rest", progn()))
        self._define_all({key: text for key, text in defined.items() if key[0] != Defrule.kind})
        self._define_all({key: text for key, text in defined.items() if key[0] == Defrule.kind})

    def _define_all(self, texts: dict[Key, str]) -> None:
        """One that was defined again has moved behind those that use it, and they must wait."""
        while texts:
            errors = {}
            for key, text in texts.items():
                try:
                    self._define(key, text)
                except LoadError as error:
                    errors[key] = error
            if len(errors) == len(texts):
                raise next(iter(errors.values()))
            texts = {key: texts[key] for key in errors}

    def _define(self, key: Key, text: str) -> None:
        engine, (kind, module, name) = self.engine, key
        if not text:
            engine.define((Module if kind == Module.kind else Template)(name, module))
            return
        if kind != Module.kind:
            engine.namespace.current_module = module
        for construct in parse_construct(read(text)[0], engine.namespace):
            if construct.key == key:  # a global's first value is not wanted, nor whatever finding it does
                (engine.namespace.add if kind == Defglobal.kind else engine.define)(construct)
                return

    def restore_values(self, program: Any) -> None:
        runtime = self.runtime
        for key, value in program["variables"].items():
            runtime.context.cells[runtime.number(key)] = self.value(value)
        for name, value in program["settings"].items():
            *owners, attribute = _SETTINGS[name].split(".")
            setattr(reduce(getattr, owners, self.engine), attribute, value)

    def name_of(self, relation: Relation) -> Any:
        return relation.template.module if isinstance(relation, TemplateRelation) else MAIN, relation.name

    def relation_named(self, name: Any, slots: Any, is_there: bool) -> Relation:
        key = (Template.kind, *name)
        template = self.engine.namespace.constructs.get(
            key, INITIAL_FACT if key == INITIAL_FACT.key else None
        )
        relation: Relation | None = template and self.runtime.relation(template)
        if relation and relation.slots == slots:
            return relation
        if is_there:
            raise LoadError(
                f"the saved engine has {name[1]} facts, whose deftemplate has changed or gone since"
            )
        relation = Relation(name[1], slots)  # the address of a fact that has gone can outlast its template
        relation.number = self.runtime.number(Relation)
        return relation


def _is_variable(key: object) -> bool:
    return type(key) is tuple and key[0] in (Defglobal.kind, COMMAND_VARIABLE)
