"""The constructs that are defined in one engine, and the values of its globals."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable
from dataclasses import replace
from functools import cached_property
from typing import Any, ClassVar

from ..kernel.elements import Relation
from ..model.errors import EvaluationError
from ..model.expressions import Global, Node
from ..model.rules import MAIN, RuleDef
from ..python.engine import KnowledgeEngine
from . import fact_operations
from .cells import GlobalCell, Procedure
from .compiler.functions import compile_expression
from .constructs import (
    Construct,
    Deffunction,
    Defglobal,
    Defrule,
    SlotDef,
    Template,
)
from .fact_operations import TemplateRelation
from .functions.state import FunctionState
from .namespace import Namespace
from .parser.constructs import salience_fault
from .program import OPEN_ENDED, Program


class _LiveNamespace(Namespace):
    """Its current module is the agenda's, which follows the focus."""

    def __init__(self, program: Program, agenda: Any) -> None:
        self._agenda = agenda
        super().__init__(program.python_functions)
        self.called, self.unsteady = set(program.called), set(program.unsteady)
        self.open_ended = bool(program.called & OPEN_ENDED)

    @property
    def current_module(self) -> str:
        return str(self._agenda.current_module)

    @current_module.setter
    def current_module(self, module: str) -> None:
        self._agenda.current_module = module

    def add(self, construct: Construct) -> None:
        super().add(construct)
        self.history.clear()  # nothing replays it


class Environment(KnowledgeEngine):
    program: ClassVar[Program] = Program()

    def __init__(self) -> None:
        self.function_state = FunctionState()
        self.dynamic_checking = False
        self.watched: set[str] = set()
        self.call_depth = 0
        self._variables: dict[tuple[str, str], GlobalCell] = {}
        self._procedures: dict[tuple[str, str], Procedure] = {}
        self._defaults: dict[SlotDef, Callable[[], object]] = {}
        self._unsteady_count = len(self.program.unsteady)
        super().__init__()

    @cached_property
    def namespace(self) -> Namespace:
        return _LiveNamespace(self.program, self.agenda)

    def _new_relation(self, key: Hashable) -> Relation:
        return TemplateRelation(key, self) if isinstance(key, Template) else super()._new_relation(key)

    def _clips_relation(self, name: str) -> Relation | None:
        templates = (each for each in self.namespace.all(Template) if each.name == name)
        template = self.namespace.find(Template, name, MAIN) or next(templates, None)
        return self._runtime.relation(template) if template else None

    @property
    def sequence_operators(self) -> bool:
        return self.namespace.sequence_operators

    @sequence_operators.setter
    def sequence_operators(self, recognised: bool) -> None:
        self.namespace.sequence_operators = recognised

    def variable(self, named: Defglobal | Global) -> GlobalCell:
        return self._variables[named.module, named.name]

    def procedure(self, module: str, name: str) -> Procedure:
        return self._procedures[module, name]

    def rule_of(self, construct: Defrule) -> RuleDef:
        return self._runtime.rules[construct.module, construct.name]

    def slot_default(self, template: Template, slot: SlotDef) -> object:
        if slot.default is None:
            raise EvaluationError(
                f"the slot {slot.name} of {template.name} has no default, and needs a value"
            )
        if slot.constant_default is None:
            return self._defaults[slot]()
        return fact_operations.slot_value(slot, slot.constant_default)

    def define(self, construct: Construct) -> None:
        """Add a construct, in place of any of its name."""
        match construct:
            case Defrule():
                self._runtime.add_rule(self.with_salience(construct))
            case Template():
                self._define_template(construct)
            case Defglobal():
                self._define_global(construct)
            case Deffunction() if construct.key[1:] in self._procedures:
                self.procedure(construct.module, construct.name).definition = construct
                self.recompile()
            case Deffunction():
                self._procedures[construct.module, construct.name] = Procedure(self, construct)
        self.namespace.add(construct)
        self._allow_for_changes()

    def _allow_for_changes(self) -> None:
        """Text that came after the program may bind a global, or replace a function, that it never did."""
        if len(self.namespace.unsteady) > self._unsteady_count:
            self._unsteady_count = len(self.namespace.unsteady)
            self._runtime.network.regenerate()
            self.recompile()

    def with_salience(self, construct: Defrule) -> RuleDef:
        if construct.salience is None:
            return construct.rule
        salience = compile_expression(self, construct.salience)()
        if fault := salience_fault(salience):
            raise EvaluationError(fault, construct.salience.position or construct.position)
        return replace(construct.rule, salience=salience)

    def _define_global(self, definition: Defglobal) -> None:
        value = compile_expression(self, definition.value)()
        cell = self._variables.setdefault(definition.key[1:], GlobalCell(self, definition))
        cell.watch(False)
        cell.definition, cell.value = definition, value
        cell.watch("globals" in self.watched)

    def _define_template(self, template: Template) -> None:
        old = self.namespace.constructs.get(template.key)
        if old and self._runtime.relation(old).table:
            message = f"cannot define the deftemplate {template.name} while there are {template.name} facts"
            raise EvaluationError(message, template.position)
        for slot in template.slots or ():
            if slot.default is not None and slot.constant_default is None:
                self._defaults[slot] = self._default_maker(slot, slot.default)

    def _default_maker(self, slot: SlotDef, nodes: Iterable[Node]) -> Callable[[], object]:
        parts = [compile_expression(self, node) for node in nodes]

        def make() -> object:
            return fact_operations.slot_value(slot, [part() for part in parts])

        value = None if slot.dynamic else make()
        return make if slot.dynamic else lambda: value

    def undefine(self, construct: Construct) -> None:
        has_facts = isinstance(construct, Template) and self._runtime.relation(construct).table
        if has_facts or self.namespace.users(construct):
            raise EvaluationError(f"cannot remove the {construct.kind} {construct.name}, which is in use")
        if isinstance(construct, Defrule) and (rule := self._runtime.rules.get(construct.key[1:])):
            self._runtime.remove_rule(rule)
        del self.namespace.constructs[construct.key]

    def recompile(self) -> None:
        """Bring deffunctions and globals into line with their definitions, and with what is watched."""
        for procedure in self._procedures.values():
            procedure.recompile()
        for cell in self._variables.values():
            cell.watch("globals" in self.watched)
