"""Each construct's own lines: a constant, a function, or a member of the engine's class."""

from __future__ import annotations

from collections import defaultdict

from ...clips.constructs import Construct, Deffacts, Deffunction, Defglobal, Defrule, Module, Template
from ...clips.reader import Form, read
from ...library.constructs import clips_name
from ...model.errors import Position
from ...model.expressions import Call, Constant
from ...model.rules import MAIN
from ...python.spelling import counterpart
from ..listing import actions_of, assertion, code_of
from .code import RETURN, Code
from .conditions import Conditions
from .layout import WIDTH
from .names import snake_case
from .plan import Plan
from .syntax import call, indented, string

_SHOW_NAMES = {"watch", "agenda", "matches", "refresh", "eval", "build", "funcall", "load", "load*", "batch*"}
_SHOW_NAMES |= {"set-break", "remove-break"}


class Members:
    def __init__(self, plan: Plan) -> None:
        self.plan = plan
        self._shows_names = bool(plan.deferred) or any(
            name in _SHOW_NAMES or "def" in name for name in plan.called
        )
        self._originals = {each.key: each for each in plan.constructs[::-1]}  # others replace these
        self._alike: dict[str, set[str]] = defaultdict(set)  # the rules' names, by their letters
        for rule in (each for each in plan.constructs if isinstance(each, Defrule)):
            self._alike[_letters(rule.name)].add(rule.name)
        self._deffacts_written = 0
        self._commented: Form | None = None  # the latest `defglobal`, which may define several

    def lines(self, code: Code) -> list[str]:
        match code.owner:
            case Defrule() as rule:
                return self._rule(code, rule)
            case Deffacts() as deffacts:
                return self._deffacts(code, deffacts)
            case Defglobal() as variable:
                comments = [] if code.comments.form is self._commented else code.comments.rest()
                self._commented = code.comments.form
                return [*comments, self._global(code, variable)]
            case Deffunction() as function:
                return self._function(code, function)
        return code.comments.rest()

    def defining(self, construct: Construct) -> str:
        """The statement that defines it among the commands, if one is needed."""
        if isinstance(construct, Module):
            return call("self.build", string(construct.text))
        if isinstance(construct, Template):
            return call("self.take", self.plan.class_name(construct))
        if not isinstance(construct, Deffunction):
            return call("self.take", string(self._name(construct)))
        is_original = self._originals[construct.key] is construct
        return "" if is_original else f"{self.plan.reference(construct.key)} = self.{self._name(construct)}"

    def _name(self, construct: Construct) -> str:
        name = construct.name.upper() if isinstance(construct, Defglobal) else construct.name
        is_original = self._originals[construct.key] is construct
        return self.plan.members.of(construct.key if is_original else construct, snake_case(name))

    def _placing(self, construct: Construct) -> list[str]:
        has_own = isinstance(construct, Defrule) or construct.module == MAIN
        module = [f"module={string(construct.module)}"] * (not has_own)
        return module + ["deferred=True"] * (construct in self.plan.deferred)

    def _marked(self, construct: Construct, *options: str) -> list[str]:
        """The decorator for what Experta's own cannot say."""
        name = self._name(construct)
        is_named = self._shows_names and clips_name(name) != construct.name
        if isinstance(construct, Defrule) and self.plan.holds_clips_values:  # `compare` must know it again
            is_named |= counterpart(name, self._alike[_letters(construct.name)]) != construct.name
        arguments = [*[f"name={string(construct.name)}"] * is_named, *self._placing(construct), *options]
        return [f"@{call(self.plan.library('construct'), *arguments)}"] if arguments else []

    def _global(self, code: Code, variable: Defglobal) -> str:
        value = variable.value
        if variable.key in self.plan.constants:
            return f"{self.plan.reference(variable.key)} = {code.expression(value)}"
        name = self._name(variable)
        arguments = [code.expression(value) if type(value) is Constant else code.function(["self"], value)]
        arguments += [f"name={string(variable.name)}"] * (clips_name(name.lower()) != variable.name)
        return f"{name} = {call(self.plan.library('Global'), *arguments, *self._placing(variable))}"

    def _function(self, code: Code, function: Deffunction) -> list[str]:
        plan, lines, rest = self.plan, code.comments.leading(), function.rest
        is_method = function.key in plan.methods
        parameters = ["self"] * is_method + [code.names[name] for name in function.parameters]
        body = code.comments.docstring(1 + is_method)
        if rest:
            parameters.append(f"*{code.names[rest]}")
            body.append(f"{code.names[rest]} = {plan.library('create')}({parameters[-1]})")
        sink = RETURN * (function.key in plan.returning)
        body += code.body(function.body, [*function.parameters, rest or ""], sink)
        lines += [f"@{plan.library('recursive')}"] if plan.is_recursive(function) else []
        name = self._name(function) if is_method else plan.reference(function.key)
        return [*lines, f"def {call(name, *parameters)}:", *indented([*body, *code.comments.rest()])]

    def _deffacts(self, code: Code, deffacts: Deffacts) -> list[str]:
        comments = code.comments
        lines, body = comments.leading(), comments.docstring(2)
        assert deffacts.position
        forms = [item for item in read(deffacts.text)[0] if isinstance(item, Form)]  # as they were written
        for fact, form in zip(deffacts.facts, forms, strict=True):
            body += comments.up_to(Position("", deffacts.position.line + form.position.line - 1))
            body += code.yielded(assertion(fact, [slot.head for slot in form if isinstance(slot, Form)]))
        body += ["yield from ()"] * (not deffacts.facts)
        earlier, self._deffacts_written = self._deffacts_written, self._deffacts_written + 1
        order = f"order={earlier}" * bool(earlier and self.plan.is_plain)  # Experta would go by their names
        lines += [*self._marked(deffacts), f"@DefFacts({order})", f"def {self._name(deffacts)}(self):"]
        return [*lines, *indented([*code.declared(), *body, *comments.rest()])]

    def _rule(self, code: Code, defrule: Defrule) -> list[str]:
        rule, action, comments = defrule.rule, actions_of(defrule.rule), code.comments
        variables = [name for name in action.types or action.variables if name in action.variables]
        lines, options = comments.leading(), []
        arguments = Conditions(code).lines(rule.conditions)
        salience = defrule.salience or (Constant(rule.salience) if rule.salience else None)
        if salience and (self.plan.needs_engine(salience) or salience.children or type(salience) is Call):
            options.append(f"salience={code.function(['self'], salience)}")
        elif salience:
            arguments.append(f"salience={code.expression(salience)}")
        arguments += [f"module={string(rule.module)}"] * (rule.module != MAIN)
        arguments += ["auto_focus=True"] * rule.auto_focus
        self.plan.need_library(rule.auto_focus)
        lines += [*self._marked(defrule, *options), *_decorator(arguments)]
        header = call(self._name(defrule), "self", *(code.names[variable] for variable in variables))
        body = [*comments.docstring(2), *code.body(code_of(defrule), variables), *comments.rest()]
        return [*lines, f"def {header}:", *indented(body)]


def _letters(name: str) -> str:
    return "".join(filter(str.isalnum, name)).casefold()


def _decorator(arguments: list[str]) -> list[str]:
    """Some of the arguments may be comments."""
    line = f"@{call('Rule', *arguments)}"
    if len(line) + 4 <= WIDTH and not any(each.startswith("#") for each in arguments):
        return [line]
    return ["@Rule(", *indented(each if each.startswith("#") else f"{each}," for each in arguments), ")"]
