"""The engine of a CLIPS program: it resets, and carries out commands."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any, ClassVar, SupportsIndex

from ..kernel import changes
from ..kernel.trees import Constant
from ..model.errors import Position
from ..model.expressions import Assert, Node
from ..model.rules import MAIN, UNBOUND
from ..python.pickling import Keeper
from . import fact_operations
from .constructs import ConstantFact, Deffacts, Defglobal, Defrule
from .environment import Environment
from .namespace import INITIAL_FACT
from .parser.constructs import is_construct, parse_construct
from .parser.expressions import ExpressionParser
from .parser.scope import Scope
from .program import needs_initial_fact, parse_command
from .reader import Form, read
from .trees import COMMAND_VARIABLE, evaluate, expression_tree


class ClipsEngine(Environment):
    """`load` makes a subclass of this for each program."""

    drives_itself: ClassVar[bool] = False  # its commands reset or run it

    _source: ClassVar[Any]  # of a class that `load` made
    _first_index = 1
    _declare_initial_fact: Any = None

    def __init__(self) -> None:
        self.reset_globals = True
        self._next_step = 0
        self._in_batch = False
        self._has_executed = False
        super().__init__()

    def _define_rules(self) -> bool:
        program = self.program
        self._runtime.rematches_on_reset = True
        for document in program.documents:
            self.function_state.note_symbols(document.text)
        self.agenda.focus(MAIN)
        self._runtime.start()
        for construct in program.constructs:
            self.define(construct)
        self.namespace.current_module = program.module
        if self.get_rules():
            self._prepare()  # so that Python rules find the templates that follow a command
        return super()._define_rules() and not self._has_executed

    def __reduce_ex__(self, protocol: SupportsIndex) -> Any:
        from .loader import blank_engine

        source = vars(type(self)).get("_source")
        return (blank_engine, (source,), self.__getstate__()) if source else super().__reduce_ex__(protocol)

    def _keeper(self) -> Keeper:
        from .pickling import ClipsKeeper

        return ClipsKeeper(self, ClipsEngine)

    def clear(self) -> None:
        """Remove every CLIPS construct and every fact."""
        if self.has_objects:
            self.objects.clear()
        for construct in self.namespace.all(Defrule):
            self._runtime.remove_rule(self.rule_of(construct))
        self._runtime.reset(1)
        self.namespace.clear()
        self._forget_values()

    def reset(self, **arguments: Any) -> None:
        """Start again from the globals' first values, the definstances and the deffacts."""
        self._prepare()
        self._forget_values()
        with_initial_fact = self.program.needs_initial_fact or (
            self._has_executed and needs_initial_fact(self.namespace.constructs.values())
        )
        if self.has_objects:
            self.objects.delete_all()
        # After the facts go, but before the network starts: a rule that opens with a test may read them.
        self._runtime.events.emptied.append(self._reset_variables)
        try:
            self._runtime.reset(0 if with_initial_fact else 1)
        finally:
            self._runtime.events.emptied.remove(self._reset_variables)
        if with_initial_fact:
            self.assert_facts([ConstantFact(INITIAL_FACT, ())])
        if self.has_objects:
            self.objects.make_initial()
        for deffacts in self.namespace.all(Deffacts):
            self.assert_facts(deffacts.facts)
        self._declare_deffacts(arguments)
        self.namespace.current_module = MAIN  # even if a rule has taken the focus

    def _reset_variables(self) -> None:
        for definition in self.namespace.all(Defglobal) if self.reset_globals else ():
            self.variable(definition).bind(self.first_value(definition))

    def run(self, steps: float = float("inf")) -> int:
        self._prepare()
        return super().run(steps)

    def _prepare(self) -> None:
        """Take the batch as far as the program's own first reset or run."""
        program = self.program
        self._run_steps(len(program.batch) if program.first_drive is None else program.first_drive)

    def _forget_values(self) -> None:
        runtime = self._runtime
        for key, number in runtime.numbers.items():
            if type(key) is tuple and key[0] == COMMAND_VARIABLE:
                runtime.context.cells[number] = UNBOUND

    def assert_facts(self, facts: Iterable[ConstantFact | Assert]) -> None:
        runtime = self._runtime
        runtime.memory.add_each(
            facts, runtime.relation, lambda fact: evaluate(runtime, expression_tree(runtime, fact))
        )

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

    def has_reported(self, position: Position | None) -> bool:
        """Whether the batch in hand has come to a fault of which a warning was given as it loaded."""
        return self._in_batch and position in self.program.reported

    def execute(self, form: Form) -> object:
        """Define a construct, or carry out a command and return its CLIPS value."""
        self._has_executed = True
        if is_construct(form):
            for construct in parse_construct(form, self.namespace):
                self.define(construct)
            return None
        command = parse_command(form, self.namespace)
        if isinstance(command, Node):
            return self._carry_out(command)
        for fact in command:
            relation = self._runtime.relation(fact.template)
            tree = changes.Assert(relation, map(Constant, fact.values), fact_operations, None)
            address = evaluate(self._runtime, tree)
        return address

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
        return evaluate(self._runtime, expression_tree(self._runtime, command, is_command=True))
