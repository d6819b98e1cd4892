"""The engine of a CLIPS program: it resets, and carries out commands."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable
from typing import Any, ClassVar

from ..model.expressions import Assert, Node
from ..model.rules import MAIN
from . import fact_operations
from .cells import Cell
from .compiler.functions import compile_command, compile_expression
from .constructs import ConstantFact, Deffacts, Defglobal, Defrule
from .environment import Environment
from .functions.miscellany import follow_activations
from .kinds import Unbound
from .namespace import INITIAL_FACT
from .parser.constructs import is_construct, parse_construct
from .parser.expressions import ExpressionParser
from .parser.scope import Scope
from .program import parse_command
from .reader import Form, read


class ClipsEngine(Environment):
    """`load` makes a subclass of this for each program."""

    drives_itself: ClassVar[bool] = False  # its commands reset or run it

    _first_index = 1
    _declare_initial_fact = None

    def __init__(self) -> None:
        self.reset_globals = True
        self.top_level: dict[str, Cell] = defaultdict(Cell)
        self._next_step = 0
        self._in_batch = False
        super().__init__()

    def _define_rules(self) -> None:
        program = self.program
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
        self._runtime.runs_python = bool(program.python_functions)
        if self.get_rules():
            self._prepare()  # so that Python rules find the templates that follow a command
        super()._define_rules()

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
        # After the facts go, but before the network starts: a rule that opens with a test may read them.
        self._runtime.events.emptied.append(self._reset_variables)
        try:
            self._runtime.reset(0 if self.program.needs_initial_fact else 1)
        finally:
            self._runtime.events.emptied.remove(self._reset_variables)
        if self.program.needs_initial_fact:
            self.assert_facts([ConstantFact(INITIAL_FACT, ())])
        for deffacts in self.namespace.all(Deffacts):
            self.assert_facts(deffacts.facts)
        self._declare_deffacts(arguments)
        self.namespace.current_module = MAIN  # even if a rule has taken the focus

    def _reset_variables(self) -> None:
        for definition in self.namespace.all(Defglobal) if self.reset_globals else ():
            self.variable(definition).reset()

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
        runtime, template = self._runtime, None
        for fact in facts:
            if not isinstance(fact, ConstantFact):
                compile_expression(self, fact)()
                continue
            if fact.template is not template:
                template = fact.template
                asserter = runtime.memory.asserter(runtime.relation(template))
            asserter.call(fact.values)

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
