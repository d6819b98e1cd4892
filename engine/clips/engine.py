"""The engine of a CLIPS program: its constructs, globals and functions, and the commands that it runs."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable
from dataclasses import replace
from typing import Any, ClassVar

from defrule.clips import fact_operations
from defrule.clips.cells import Cell, GlobalCell, Procedure
from defrule.clips.compiler.functions import compile_command, compile_expression
from defrule.clips.constructs import (
    ConstantFact,
    Construct,
    Deffacts,
    Deffunction,
    Defglobal,
    Defrule,
    SlotDef,
    Template,
)
from defrule.clips.fact_operations import TemplateRelation
from defrule.clips.functions.miscellany import follow_activations
from defrule.clips.functions.state import FunctionState
from defrule.clips.kinds import Unbound
from defrule.clips.namespace import INITIAL_FACT, Namespace
from defrule.clips.nodes import Assert, Global, Node
from defrule.clips.parser.constructs import is_construct, parse_construct, salience_fault
from defrule.clips.parser.expressions import ExpressionParser
from defrule.clips.parser.scope import Scope
from defrule.clips.program import OPEN_ENDED, Program, make_room, parse_command
from defrule.clips.reader import Form, read
from defrule.elements import Relation
from defrule.engine import KnowledgeEngine
from defrule.errors import EvaluationError
from defrule.model import MAIN, RuleDef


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


class ClipsEngine(KnowledgeEngine):
    """`load` makes a subclass of this for each program. By itself it is an empty CLIPS."""

    program: ClassVar[Program] = Program()
    drives_itself: ClassVar[bool] = False  # its commands reset or run it

    _first_index = 1
    _declare_initial_fact = None

    def __init__(self) -> None:
        self.function_state = FunctionState()
        self.reset_globals = True
        self.dynamic_checking = False
        self.watched: set[str] = set()
        self.call_depth = 0
        self.top_level: dict[str, Cell] = defaultdict(Cell)
        self._variables: dict[tuple[str, str], GlobalCell] = {}
        self._procedures: dict[tuple[str, str], Procedure] = {}
        self._defaults: dict[SlotDef, Callable[[], object]] = {}
        self._unsteady_count = len(self.program.unsteady)
        self._next_step = 0
        self._in_batch = False
        make_room()
        super().__init__()

    def _define_rules(self) -> None:
        program = self.program
        self.namespace: Namespace = _LiveNamespace(program, self.agenda)
        self._runtime.keeps_links = program.watches_activations
        self._runtime.reconsider()
        if program.called & {"random", "seed"}:
            follow_activations(self)
        for document in program.documents:
            self.function_state.note_symbols(document.text)
        self.agenda.focus(MAIN)
        self._runtime.network.start()
        for construct in program.constructs:
            self.define(construct)
        self.namespace.current_module = program.module
        super()._define_rules()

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
                self._runtime.add_rule(self._with_salience(construct))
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

    def _with_salience(self, construct: Defrule) -> RuleDef:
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

    def clear(self) -> None:
        """Remove every CLIPS construct and every fact."""
        for construct in self.namespace.all(Defrule):
            self._runtime.remove_rule(self.rule_of(construct))
        self._runtime.reset(1)
        self.namespace.clear()
        self._forget_values()

    def reset(self, **arguments: Any) -> None:
        """Start again from the globals' first values and the deffacts."""
        self._prepare()
        self._forget_values()
        # Before the network starts: a rule that opens with a test may read them.
        for definition in self.namespace.all(Defglobal) if self.reset_globals else ():
            self.variable(definition).reset()
        self._runtime.reset(0 if self.program.needs_initial_fact else 1)
        if self.program.needs_initial_fact:
            self.assert_facts([ConstantFact(INITIAL_FACT, ())])
        for deffacts in self.namespace.all(Deffacts):
            self.assert_facts(deffacts.facts)
        self._declare_deffacts(arguments)
        self.namespace.current_module = MAIN  # even if a rule has taken the focus

    def run(self, steps: float = float("inf")) -> int:
        self._prepare()
        return super().run(steps)

    def _prepare(self) -> None:
        """Take the batch as far as the program's own first reset or run."""
        program = self.program
        self._run_steps(len(program.batch) if program.first_drive is None else program.first_drive)

    def _forget_values(self) -> None:
        for cell in self.top_level.values():
            cell.value = Unbound
        for procedure in self._procedures.values():
            if procedure.forget_results:
                procedure.forget_results()

    def assert_facts(self, facts: Iterable[ConstantFact | Assert]) -> None:
        add, relation = self._runtime.memory.add, self._runtime.relation
        for fact in facts:
            if isinstance(fact, ConstantFact):
                add(relation(fact.template), fact.values)
            else:
                compile_expression(self, fact)()

    def run_batch(self) -> None:
        """Carry out the program's top-level commands, and define the constructs that follow the first."""
        self._run_steps(len(self.program.batch))

    def _run_steps(self, end: int) -> None:
        if self._in_batch:
            return
        self._in_batch = True
        try:
            while self._next_step < end:
                self._next_step += 1
                self.execute(self.program.batch[self._next_step - 1])
        finally:
            self._in_batch = False

    def execute(self, form: Form) -> object:
        """Define a construct, or carry out a command and return its CLIPS value."""
        if is_construct(form):
            for construct in parse_construct(form, self.namespace):
                self.define(construct)
            return None
        command = parse_command(form, self.namespace)
        if isinstance(command, Node):
            return self._carry_out(command)
        addresses = [
            fact_operations.assert_fact(self, self.relation(each.template), each.values) for each in command
        ]
        return addresses[-1]

    def evaluate(self, text: str, file: str = "<string>") -> object:
        """Run CLIPS text, as if typed at the prompt. Returns the CLIPS value of its last command."""
        self._prepare()
        result = None
        document = read(text, file)
        self.function_state.note_symbols(text)
        for index, item in enumerate(document):
            result = self.execute(item) if type(item) is Form else self.value_of(document, index)
        return result

    def value_of(self, form: Form, index: int) -> object:
        node = ExpressionParser(Scope(self.namespace, top_level=True)).expression(form, index)
        return self._carry_out(node)

    def _carry_out(self, command: Node) -> object:
        self._allow_for_changes()
        return compile_command(self, command)()

    def leave_module(self, module: str) -> None:
        """What `return` does among a rule's actions."""
        self._runtime.agenda.pop_focus(module)
