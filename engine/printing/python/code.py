"""CLIPS's actions as Python's statements. For `sink`, see `loops`."""

from __future__ import annotations

from collections.abc import Sequence

from ...clips.constructs import Construct, Deffunction, Defrule
from ...clips.parser.expressions import QUERY_TESTS
from ...model.expressions import (
    Assert,
    Bind,
    Call,
    Change,
    Constant,
    Global,
    If,
    Loop,
    Node,
    Query,
    SlotOf,
    Switch,
    Variable,
    bound_variables,
    free_variables,
    progn,
    walk,
)
from ...model.rules import MAIN
from ...model.values import FALSE
from ..listing import NO_OBJECTS
from .comments import Comments
from .kinds import VOID
from .loops import Loops, is_one_expression, to_sink
from .plan import BLOCK_FUNCTIONS, Plan
from .syntax import Level, call, indented, operation, string

RETURN = "return "
_BLOCKS = (Bind, Call, Loop, Query, Switch)
_SIMPLE = (Constant, Variable, Global)


class Code(Loops):
    def __init__(self, plan: Plan, owner: Construct | None, comments: Comments | None = None) -> None:
        super().__init__(plan, owner)
        self.comments = Comments() if comments is None else comments
        self._shared: dict[str, None] = {}  # the variables that inner functions bind
        self._first: dict[str, str] = {}  # where to find the values that a bare `bind` puts back
        self._may_return = True

    def body(self, node: Node, parameters: Sequence[str], sink: str = "") -> list[str]:
        """`parameters` are CLIPS's names for the variables that have values already."""
        self._outer |= {*parameters, *bound_variables(node), *free_variables(node)}
        unbound = [
            each.target.name
            for each in walk(node)
            if type(each) is Bind and not each.values and type(each.target) is Variable
        ]
        self._first = {
            name: self.names.fresh(f"first_{self.names[name]}") for name in unbound if name in parameters
        }
        lines = [f"{first} = {self.variable(name)}" for name, first in self._first.items()]
        lines += self.statements(node, sink)
        return [*self.declared(parameters), *lines]

    def commands(self, steps: Sequence[Node | str], comments: Sequence[Comments]) -> list[str]:
        """A step may be a line of Python already."""
        whole = progn(*(step for step in steps if isinstance(step, Node)))
        self._outer |= {*bound_variables(whole), *free_variables(whole)}
        lines = []
        for step, self.comments in zip(steps, comments, strict=True):
            self.position = step.position if isinstance(step, Node) else None
            lines += self.statements(step) if isinstance(step, Node) else [step] * bool(step)
            lines += self.comments.rest()
        return [*self.declared(), *lines]

    def yielded(self, fact: Assert) -> list[str]:
        self._blocks = []
        text = self.fact(fact)
        return [*self._blocks, f"yield {text}"]

    def declared(self, parameters: Sequence[str] = ()) -> list[str]:
        """`nonlocal` can name only a variable that the outer function has."""
        return [f"{self.variable(name)}: object" for name in self._shared if name not in parameters]

    def function(self, parameters: Sequence[str], node: Node, is_test: bool = False) -> str:
        """A lambda, or the name of a function if it needs statements."""
        outer, self._blocks, self._shared = self._blocks, [], {}
        self._outer |= {*bound_variables(node), *free_variables(node)}
        text = self.truth(node) if is_test else self.expression(node)
        shared = [self.variable(name) for name in self._shared]
        lines = [*(f"{name}: object" for name in shared if name not in parameters), *self._blocks]
        self._blocks, self._shared = outer, {}
        if not lines:
            return operation(f"lambda{' ' * bool(parameters)}{', '.join(parameters)}: {text}", Level.IF_ELSE)
        name = self.plan.names.fresh("test" if is_test else "value")
        self.plan.hoisted.append(
            [f"def {name}({', '.join(parameters)}):", *indented([*lines, RETURN + text])]
        )
        return name

    def compound(self, node: Node) -> str:
        match node:
            case Assert() | Change():
                self.plan.need_library()
                return self._effect(node)
            case SlotOf(fact, slot, relation):
                return self._slot_of(fact, slot, relation)
            case Bind(Variable(name), values) if values:
                return f"({self.variable(name)} := {self.slot_value(values, False)})"
            case Bind(Global() as target, values):
                attribute = string(self.expression(target).removeprefix("self."))
                return (
                    call("self.bind", attribute, self.slot_value(values, False))
                    if values
                    else call("self.restore", attribute)
                )
            case Call("progn", steps):
                effects = [text for step in steps[:-1] for text in self.effects(step)]
                return self.series([*effects, self.expression(steps[-1])]) if steps else "False"
            case Call("return" | "break" as name):
                return self.refuse(f"its {name} is within an expression", node.position)
            case Query(name) if name in QUERY_TESTS and is_one_expression(node.condition):
                return self._comprehension(node)
        return self._block(node) if type(node) in _BLOCKS else self.refuse(NO_OBJECTS, node.position)

    def _effect(self, node: Assert | Change) -> str:
        return call("self.declare", self.fact(node)) if isinstance(node, Assert) else self.change(node)

    def _block(self, node: Node) -> str:
        """Statements where a value is wanted."""
        name = self.names.fresh("block")
        bound = dict.fromkeys(bound_variables(node))
        self._shared |= bound
        outside, self._may_return, self._loop_sink = (self._may_return, self._loop_sink), False, None
        lines = [f"nonlocal {', '.join(map(self.variable, bound))}"] * bool(bound)
        lines += self.statements(node, RETURN)
        self._may_return, self._loop_sink = outside
        self._blocks += [f"def {name}():", *indented(lines)]
        return f"{name}()"

    def statements(self, node: Node, sink: str = "") -> list[str]:
        comments = self.comments.up_to(node.position)
        outer, self._blocks = self._blocks, []
        lines = self._statement(node, sink)
        blocks, self._blocks = self._blocks, outer
        return [*comments, *blocks, *lines]

    def _statement(self, node: Node, sink: str) -> list[str]:
        match node:
            case Call("progn", (*first, last), None):
                return [
                    *(line for step in first for line in self.statements(step)),
                    *self.statements(last, sink),
                ]
            case Call("progn", (), None):
                return to_sink(sink, "False")
            case Call("return", values, None) if self._may_return:
                return self._return(values)
            case Call("break", _, None) if self._loop_sink is not None:
                return [*to_sink(self._loop_sink, self._loop_sink and self.plan.library("VOID")), "break"]
            case Call("and" | "or" as name, (first, second), None) if not sink and _jumps(second):
                return self._branches([(self.truth(first, name == "and"), second)], None, sink)
            case Call(name, _, None) if name in BLOCK_FUNCTIONS:
                return self._block_function(node, sink)
            case Bind(target, values) if values and (type(target) is Variable or not sink):
                return self._assignment(self.expression(target), values, sink)
            case Bind(Variable(name)):
                return [*self._unbinding(name), *to_sink(sink, "False")]
            case If() if not sink or not all(type(each) in _SIMPLE for each in (node.then, node.otherwise)):
                tests = []
                while type(node) is If:
                    tests.append((self.truth(node.condition), node.then))
                    node = node.otherwise
                return self._branches(tests, node, sink)
            case Switch():
                return self._switch(node, sink)
            case Query(name) if name not in QUERY_TESTS or not is_one_expression(node.condition):
                return self._query(node, sink)
            case Loop() if type(node) is Loop:
                return self._loop(node, sink)
        return [sink + self.expression(node)] if sink else self._dropped(node)

    def _dropped(self, node: Node) -> list[str]:
        match node:
            case Constant() | Variable() | Global():
                return []
            case Assert() | Change():
                return [self._effect(node)]
            case Call("retract", facts, None):
                return self.retractions(facts)
            case Call("reset" | "run" as name, (), None) if not self.owner and not self.plan.is_watched:
                return [f"self.{name}()"]
        return self.effects(node)

    def _return(self, values: Sequence[Node]) -> list[str]:
        owner = self.owner
        if isinstance(owner, Defrule):
            self.plan.need_library()
            lines = [line for value in values for line in self.statements(value)]
            return [*lines, call("self.leave", *[string(owner.module)] * (owner.module != MAIN)), "return"]
        is_void = not values or self.kinds(values[0]) & VOID
        if isinstance(owner, Deffunction) and owner.key not in self.plan.returning and is_void:
            return [*(line for value in values for line in self.statements(value)), "return"]
        return self.statements(values[0], RETURN) if values else [RETURN + self.plan.library("VOID")]

    def _unbinding(self, name: str) -> list[str]:
        target = self.variable(name)
        return (
            [f"{target} = {self._first[name]}"]
            if name in self._first
            else [f"{target} = None", f"del {target}"]
        )

    def _assignment(self, target: str, values: Sequence[Node], sink: str) -> list[str]:
        if len(values) == 1:
            return [*self.statements(values[0], f"{target} = "), *to_sink(sink, target)]
        return [f"{target} = {self.multifield(values)}", *to_sink(sink, target)]

    def _branches(self, tests: Sequence[tuple[str, Node]], otherwise: Node | None, sink: str) -> list[str]:
        lines = []
        for place, (test, body) in enumerate(tests):
            lines += [f"{'elif' if place else 'if'} {test}:", *indented(self.statements(body, sink))]
        last = self.statements(otherwise, sink) if otherwise else []
        return [*lines, "else:", *indented(last)] if lines and last and sink != RETURN else [*lines, *last]

    def _switch(self, node: Switch, sink: str) -> list[str]:
        subject, lines = node.subject, []
        if type(subject) not in (Variable, Constant):
            name = self.names.fresh("subject")
            lines.append(f"{name} = {self.expression(subject)}")
            self.plan.kinds.assume(self.owner, f"<{name}>", self.kinds(subject))
            self.renamed[f"<{name}>"], subject = name, Variable(f"<{name}>")
        tests = [(self.truth(Call("eq", (subject, label))), body) for label, body in node.cases]
        return lines + self._branches(tests, node.default, sink)

    def _block_function(self, node: Call, sink: str) -> list[str]:
        *first, last = node.arguments or (Constant(FALSE),)
        if node.name == "timer":
            start, now = self.names.fresh("start"), call(self.plan.library("time"))
            steps = [line for step in node.arguments for line in self.statements(step)]
            return [f"{start} = {now}", *steps, *to_sink(sink, f"{now} - {start}")]
        self.plan.need_library()
        if node.name == "try":
            errors = self.names.fresh("errors")
            lines = [f"with self.attempt() as {errors}:", *indented(self.statements(first[0]))]
            return [
                *lines,
                f"if {errors}:",
                *indented(self.statements(last)),
                *to_sink(sink, f"bool({errors})"),
            ]
        opened, channel = self.names.fresh("opened"), self.names.fresh("channel")
        arguments = self.each(first)
        arguments[1] = f"{channel} := {arguments[1]}"
        lines = ["try:", *indented(self.statements(last)), "finally:", f"    self.close({channel})"]
        return [
            f"{opened} = {call('self.open', *arguments)}",
            f"if {opened}:",
            *indented(lines),
            *to_sink(sink, opened),
        ]


def _jumps(node: Node) -> bool:
    return any(type(each) is Call and each.name in ("return", "break") for each in walk(node))
