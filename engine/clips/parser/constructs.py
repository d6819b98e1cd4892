"""Parses constructs. Those of the object system have parsers of their own."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from ...model.data import untrack
from ...model.expressions import Constant, Fields, Node, progn
from ...model.rules import MAIN, Part, RuleDef
from ...model.values import FALSE, TRUE, String
from ..bulk import BulkReader, fact_items
from ..code import Actions, Check
from ..constructs import (
    Construct,
    Deffacts,
    Deffunction,
    Defgeneric,
    Defglobal,
    Defrule,
    Module,
    Port,
    SlotDef,
    Template,
)
from ..functions import BUILTINS
from ..namespace import Namespace, ResolutionError, suggestion
from ..reader import Form, Name, read
from .conditions import ConditionParser
from .expressions import CONSTRUCTS, SYNTAX, ExpressionParser
from .facts import more_like
from .object_names import OBJECT_CONSTRUCTS, OBJECT_FUNCTIONS, object_language
from .scope import CONDITION_KEYWORDS, Binding, Scope
from .slots import parse_slot

MAX_SALIENCE = 10_000
_NO_SALIENCE = Constant(0)
_ALL, _NONE = Name("ALL"), Name("NONE")
_ONCE_FREE = """
    print println flush seek tell rewind chdir unget-char union$ intersection$ difference$ str-replace atan2
    local-time gm-time void set-error get-error clear-error fact-addressp mv-delete mv-replace mv-subseq
"""
_PARSED = (Part, Node, Fields, Check, Actions, RuleDef, Defrule, dict)
_PORTABLE = ("deftemplate", "defglobal", "deffunction", "defclass", "defgeneric")


def is_construct(item: object) -> bool:
    return type(item) is Form and item.head in CONSTRUCTS


def is_reserved(name: str) -> bool:
    """A program may have its own function by a name that some version of CLIPS left free."""
    is_free = name in OBJECT_FUNCTIONS or name in _ONCE_FREE.split()
    return name in SYNTAX or (name in BUILTINS and BUILTINS[name].name == name and not is_free)


def parse_construct(form: Form, namespace: Namespace) -> Iterator[Construct]:
    """What a form defines. Add each to the namespace before asking for the next, which may use it."""
    if form.head in OBJECT_CONSTRUCTS:
        yield from object_language().parse_construct(form, namespace)
        return
    parser = ConstructParser(form, namespace)
    if form.head == "defglobal":
        yield from parser.defglobal()
    elif not parser.repeats_template():
        yield getattr(parser, form[0])()


class ConstructParser:
    def __init__(self, form: Form, namespace: Namespace) -> None:
        self.form = form
        self.namespace = namespace
        self.scope = Scope(namespace)
        self.expressions = ExpressionParser(self.scope)
        self.start = 3 if len(form) > 2 and type(form[2]) is String else 2  # after the name and the comment

    def _name(self, kind: type[Construct]) -> str:
        """The construct's own name. A module before it becomes the current one."""
        module, _, name = self.form.symbol(1, f"a name for the {kind.kind}").rpartition("::")
        if not name:
            raise self.form.expected("a name after the module's", 1)
        if module:
            self.namespace.current_module = self._module(module, self.form, 1).name
        self._refuse_imported(kind, name, 1)
        return name

    def _refuse_imported(self, kind: type[Construct], name: str, index: int) -> None:
        other = self.namespace.find(kind, name) if kind.kind in _PORTABLE else None
        if other and other.position and other.module != self.namespace.current_module:
            message = (
                f"{self.namespace.current_module} imports a {kind.kind} named {name} from {other.module}"
            )
            raise ResolutionError(f"{message}, and cannot define another", self.form.position_of(index))

    def _module(self, name: str, form: Form, index: int) -> Module:
        if name not in self.namespace.modules:
            hint = self.namespace.defined_later(Module, name) or suggestion(name, self.namespace.modules)
            raise ResolutionError(f"there is no module named {name}{hint}", form.position_of(index), name)
        return self.namespace.modules[name]

    def _common(self) -> dict[str, Any]:
        return {
            "module": self.namespace.current_module,
            "text": self.form.text,
            "position": self.form.position,
            "uses": tuple(self.scope.uses),
        }

    def repeats_template(self) -> bool:
        """Files that are loaded together often each begin with the same deftemplates."""
        old = self.form.head == "deftemplate" and self.namespace.find(Template, self._name(Template))
        return bool(old) and [self.form] == read(old.text if old else "")

    def deftemplate(self) -> Construct:
        form, name = self.form, self._name(Template)
        if name in CONDITION_KEYWORDS:
            raise form.error(f"{name} has a meaning in rules, and cannot name a deftemplate", 1)
        old = self.namespace.find(Template, name)
        if old and (users := self.namespace.users(old)):
            verb = "has used it for ordered facts" if old.slots is None else "uses it"
            message = f"cannot define the deftemplate {name} here: the {users[0].kind} {users[0].name} {verb}"
            raise ResolutionError(f"{message}, at {users[0].position}", form.position_of(1))
        slots: dict[str, SlotDef] = {}
        for index in range(self.start, len(form)):
            slot = parse_slot(form.form(index, "a slot, as in (slot name)"), self.expressions)
            if slots.setdefault(slot.name, slot) is not slot:
                raise form[index].error(f"the slot {slot.name} is defined twice", 1)
        return Template(name, slots=tuple(slots.values()), **self._common())

    def deffacts(self) -> Construct:
        form, name = self.form, self._name(Deffacts)
        reader = BulkReader(self.expressions.constant_fact, more_like)
        facts = [fact for item in fact_items(form, self.start) for fact in reader.facts(item)]
        return Deffacts(name, facts=tuple(facts), **self._common())

    def defglobal(self) -> Iterator[Construct]:
        form, start = self.form, 1
        if len(form) > 1 and type(form[1]) is str:
            self.namespace.current_module, start = self._module(form[1], form, 1).name, 2
        for index in range(start, len(form), 3):
            name = form[index]
            if type(name) is not Name or not name.is_global:
                raise form.expected("a global variable, as in ?*name*", index)
            if form[index + 1 : index + 2] != ["="]:
                raise form.expected("= with a space on each side", index + 1)
            self._refuse_imported(Defglobal, name.text, index)
            self.scope.admit_binds(form, index + 2, index + 3)
            value = self.expressions.expression(form, index + 2)
            yield Defglobal(name.text, value=value, **self._common())

    def deffunction(self) -> Construct:
        form, scope, name = self.form, self.scope, self._name(Deffunction)
        if name in CONSTRUCTS or is_reserved(name):
            raise form.error(f"{name} is built in, and cannot be redefined", 1)
        if self.namespace.find(Defgeneric, name):
            raise form.error(f"{name} is a generic function, and cannot be a deffunction too", 1)
        names, rest = self._parameters(self.start)
        scope.defining = function = Deffunction(name, self.namespace.current_module, names, rest, progn())
        scope.may_return = True
        scope.admit_binds(form, self.start + 1)
        body = self.expressions.body(form, self.start + 1)
        return replace(function, body=body, **self._common())

    def _parameters(self, place: int) -> tuple[tuple[str, ...], str | None]:
        """The single ones, and the `$?` one."""
        parameters, scope = self.form.form(place, "a list of parameters, or () for none"), self.scope
        for index, parameter in enumerate(parameters):
            if type(parameter) is not Name or not parameter.text or parameter.is_global:
                raise parameters.expected("a variable", index)
            if parameter.text in scope.variables:
                raise parameters.error(f"{parameter} is a parameter already", index)
            if parameter.multi:
                parameters.must_end(index + 1)
            scope.variables[parameter.text] = Binding()
        names = tuple(parameter.text for parameter in parameters if not parameter.multi)
        return names, parameters[-1].text if len(parameters) > len(names) else None

    def defrule(self) -> Construct:
        form, scope, name, start = self.form, self.scope, self._name(Defrule), self.start
        try:
            arrow = form.index("=>", start)
        except ValueError:
            raise form.error(f"the rule {name} has no =>, or a bracket before it is not closed", 1) from None
        salience: Node = _NO_SALIENCE
        auto_focus = False
        if type(form[start]) is Form and form[start].head == "declare":
            salience, auto_focus = self._declarations(form[start])
            start += 1
        conditions = ConditionParser(self.expressions).conditions(form, start, arrow)
        types = {name: binding.types for name, binding in scope.variables.items()}
        scope.may_return = True
        scope.admit_binds(form, arrow + 1)
        statements = self.expressions.statements(form, arrow + 1)
        common = self._common()
        module, position = common["module"], common["position"]
        action = Actions(statements, types, module, position)
        fixed = salience.value if type(salience) is Constant else 0
        assert isinstance(fixed, int)
        rule = RuleDef(name, conditions, action, fixed, module, auto_focus, position, common["text"])
        defrule = Defrule(
            name, rule=rule, salience=None if type(salience) is Constant else salience, **common
        )
        if not self.namespace.python_functions:  # they might lead back to an engine that holds the rule
            untrack(defrule, _PARSED)
        return defrule

    def _declarations(self, form: Form) -> tuple[Node, bool]:
        salience: Node = _NO_SALIENCE
        auto_focus = False
        for index in range(1, max(2, len(form))):
            item = form.form(index, "(salience N) or (auto-focus TRUE)")
            if item.head == "salience":
                salience = self.expressions.expression(item, 1)
                if type(salience) is Constant and (fault := salience_fault(salience.value)):
                    raise item.error(fault, 1)
            elif item.head != "auto-focus":
                raise item.expected("salience or auto-focus", 0)
            elif item[1:2] in ([TRUE], [FALSE]):
                auto_focus = item[1] == TRUE
            else:
                raise item.expected("TRUE or FALSE", 1)
            item.must_end(2)
        return salience, auto_focus

    def defmodule(self) -> Construct:
        form, name = self.form, self.form.symbol(1, "a name for the defmodule")
        old = self.namespace.modules.get(name)
        if old and (name != MAIN or old.position):
            raise ResolutionError(
                f"the module {name} is defined already, at {old.position}", form.position_of(1)
            )
        ports: dict[str, list[Port]] = {"import": [], "export": []}
        for index in range(self.start, len(form)):
            item = form.form(index, "(import ...) or (export ...)")
            if item.head not in ports:
                raise item.expected("import or export", 0)
            ports[item[0]].append(self._port(item))
        self.namespace.current_module = name
        return Module(name, imports=tuple(ports["import"]), exports=tuple(ports["export"]), **self._common())

    def _port(self, form: Form) -> Port:
        source = self._module(form.symbol(1, "a module's name"), form, 1) if form.head == "import" else None
        index, kind = 2 if source else 1, None
        if form[index:] not in ([_ALL], [_NONE]):
            if index >= len(form) or form[index] not in _PORTABLE:
                raise form.expected(f"?ALL, ?NONE or one of {', '.join(_PORTABLE)}", index)
            index, kind = index + 1, form[index]
        names: tuple[str, ...] | None
        if form[index:] in ([_ALL], [_NONE]):
            names = None if form[index] == _ALL else ()
        else:
            names = tuple(form.symbol(place, "a name") for place in range(index, max(index + 1, len(form))))
        if source and not source.exports and names != ():
            raise form.error(f"the module {source.name} exports nothing", 1)
        for place, name in enumerate(names or (), index):
            if source and kind and not any(port.covers(kind, name) for port in source.exports):
                raise form.error(f"the module {source.name} does not export the {kind} {name}", place)
        return Port(source.name if source else None, kind, names)


def salience_fault(value: object) -> str | None:
    if type(value) is int and abs(value) <= MAX_SALIENCE:
        return None
    return f"a salience must be an integer from -{MAX_SALIENCE} to {MAX_SALIENCE}"
