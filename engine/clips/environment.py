"""The constructs that are defined in one engine, and the values of its globals."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any, ClassVar

from ..kernel.calls import Salience
from ..kernel.control import SetCell
from ..kernel.elements import Relation
from ..kernel.instances import Objects
from ..kernel.trees import Constant, Tree
from ..model.errors import EvaluationError
from ..model.expressions import Global, Node
from ..model.rules import MAIN, OBJECT, RuleDef
from ..network.runtime import Runtime
from ..python.engine import KnowledgeEngine
from . import fact_operations
from .constructs import (
    Construct,
    Deffunction,
    Defgeneric,
    Defglobal,
    Defrule,
    SlotDef,
    Template,
)
from .fact_operations import TemplateRelation
from .functions.state import FunctionState, warn
from .namespace import Namespace
from .parser.constructs import MAX_SALIENCE, salience_fault
from .parser.object_names import OBJECT_CONSTRUCTS, object_language
from .program import Program
from .trees import evaluate, expression_tree, function_tree


class _LiveNamespace(Namespace):
    """Its current module is the agenda's, which follows the focus."""

    def __init__(self, program: Program, agenda: Any) -> None:
        self._agenda = agenda
        super().__init__(program.python_functions)
        self.called, self.redefined = set(program.called), set(program.redefined)
        self.history = deque(maxlen=0)  # type: ignore[assignment]  # nothing replays it

    @property
    def current_module(self) -> str:
        return str(self._agenda.current_module)

    @current_module.setter
    def current_module(self, module: str) -> None:
        self._agenda.current_module = module


@dataclass(frozen=True)
class Variable:
    """A global, in one engine."""

    runtime: Runtime
    name: str
    number: int

    @property
    def value(self) -> object:
        return self.runtime.context.cells[self.number]

    def bind(self, value: object) -> None:
        evaluate(self.runtime, SetCell(self.number, Constant(value), self.name))


class Environment(KnowledgeEngine):
    program: ClassVar[Program] = Program()
    _texts: Any = None  # the class keeps the latest, for its other engines

    def __init__(self) -> None:
        self.function_state = FunctionState()
        self.watched: set[str] = set()
        self._defaults: dict[SlotDef, Callable[[], object]] = {}
        super().__init__()

    @cached_property
    def namespace(self) -> Namespace:
        return _LiveNamespace(self.program, self.agenda)

    def _modules(self) -> set[str]:
        return super()._modules() | self.namespace.modules.keys()

    @cached_property
    def objects(self) -> Any:
        """Its `ObjectSystem`, which most programs never need."""
        return object_language().ObjectSystem(self)

    @property
    def has_objects(self) -> bool:
        return OBJECT in self._runtime.relations

    def _new_relation(self, key: Hashable) -> Relation:
        if key == OBJECT:
            return Objects()
        return TemplateRelation(key) if isinstance(key, Template) else super()._new_relation(key)

    def _clips_relation(self, name: str) -> Relation | None:
        templates = (each for each in self.namespace.all(Template) if each.name == name)
        template = self.namespace.find(Template, name, MAIN) or next(templates, None)
        return self._runtime.relation(template) if template else None

    def _is_string(self, relation: Any, where: str | int, text: str) -> bool:
        constructs = self.namespace.constructs
        stamp = len(constructs), next(reversed(constructs.values()))  # a new construct goes to the end
        known = self._texts
        if known is None or known[0] != stamp:
            from .texts import Texts

            known = self._texts = type(self)._texts = stamp, Texts(constructs.values())
        return bool(known[1].is_string(relation.template, where, text))

    @property
    def sequence_operators(self) -> bool:
        return self.namespace.sequence_operators

    @sequence_operators.setter
    def sequence_operators(self, recognised: bool) -> None:
        self.namespace.sequence_operators = recognised

    @property
    def dynamic_checking(self) -> bool:
        return self._runtime.context.checks_constraints

    @dynamic_checking.setter
    def dynamic_checking(self, checking: bool) -> None:
        self._runtime.context.checks_constraints = checking

    def variable(self, named: Defglobal | Global) -> Variable:
        return Variable(
            self._runtime, named.name, self._runtime.number((Defglobal.kind, named.module, named.name))
        )

    def first_value(self, definition: Defglobal) -> object:
        return self.value_in(definition, definition.value)

    def value_in(self, owner: object, node: Node) -> Any:
        """The value of an expression that a construct holds. Its tree is kept for the next time."""
        runtime, key = self._runtime, (owner, id(node))
        if key not in runtime.trees:
            runtime.trees[key] = expression_tree(runtime, node)
        return evaluate(runtime, runtime.trees[key])

    def call(self, module: str, name: str, arguments: Sequence[object]) -> object:
        """Call a deffunction or a generic function."""
        if (Defgeneric.kind, module, name) in self.namespace.constructs:
            return self.objects.generics.call(module, name, tuple(arguments))
        context = self._runtime.context
        return context.cells[self._runtime.number((Deffunction.kind, module, name))].call(
            context, tuple(arguments)
        )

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
        runtime = self._runtime
        if old := self.namespace.constructs.get(construct.key):
            runtime.trees = {key: tree for key, tree in runtime.trees.items() if key[0] is not old}
        match construct:
            case Defrule():
                runtime.add_rule(self.with_salience(construct))
            case Template():
                self._define_template(construct)
            case Defglobal():
                runtime.context.cells[runtime.number(construct.key)] = self.first_value(construct)
            case Deffunction():
                if (construct, 0) not in runtime.trees:
                    runtime.trees[construct, 0] = function_tree(runtime, construct)
                runtime.context.cells[runtime.number(construct.key)] = runtime.trees[construct, 0]
            case _ if construct.kind in OBJECT_CONSTRUCTS:
                self.objects.define(construct)
        self.namespace.add(construct)

    def with_salience(self, construct: Defrule) -> RuleDef:
        if construct.salience is None:
            return construct.rule
        salience = self.value_in(construct, construct.salience)
        if fault := salience_fault(salience):
            raise EvaluationError(fault, construct.salience.position or construct.position)
        return replace(construct.rule, salience=salience, salience_tree=partial(_salience_tree, construct))

    def _define_template(self, template: Template) -> None:
        old = self.namespace.constructs.get(template.key)
        if old and self._has_facts(old):
            message = f"cannot define the deftemplate {template.name} while there are {template.name} facts"
            raise EvaluationError(message, template.position)
        for slot in template.slots or ():
            if slot.default is not None and slot.constant_default is None:
                self._defaults[slot] = self._default_maker(template, slot)

    def _has_facts(self, template: Construct) -> bool:
        return bool(self._runtime.memory.elements_of(self._runtime.relation(template), 1))

    def _default_maker(self, template: Template, slot: SlotDef) -> Callable[[], object]:
        def make() -> object:
            return fact_operations.slot_value(
                slot, [self.value_in(template, node) for node in slot.default or ()]
            )

        value = None if slot.dynamic else make()
        return make if slot.dynamic else lambda: value

    def undefine(self, construct: Construct) -> None:
        if construct.kind in OBJECT_CONSTRUCTS:
            self.objects.undefine(construct)
            return
        has_facts = isinstance(construct, Template) and self._has_facts(construct)
        if has_facts or self.namespace.users(construct):
            raise EvaluationError(f"cannot remove the {construct.kind} {construct.name}, which is in use")
        if isinstance(construct, Defrule) and (rule := self._runtime.rules.get(construct.key[1:])):
            self._runtime.remove_rule(rule)
        del self.namespace.constructs[construct.key]


def _salience_tree(construct: Defrule, runtime: Runtime) -> Tree:
    assert construct.salience
    position = construct.salience.position or construct.position

    def complain(value: object) -> None:
        warn(
            str(
                value
                if isinstance(value, Exception)
                else EvaluationError(salience_fault(value) or "", position)
            )
        )

    return Salience(expression_tree(runtime, construct.salience), MAX_SALIENCE, complain)
