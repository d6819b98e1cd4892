"""Parses defclass, defmessage-handler and definstances."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from ...model.expressions import Node, Syntax, Variable
from ...model.values import String
from ..constructs import Construct
from ..parser.constructs import ConstructParser
from ..parser.scope import Binding
from ..parser.slots import attributes_of, slot_with
from ..reader import Form, Name, read
from .call_parser import SLOT_OF, known_class, making
from .classes import (
    HANDLER_TYPES,
    PRIMARY,
    SELF,
    SYSTEM,
    TURN,
    USER,
    ClassSlot,
    Defclass,
    Defhandler,
    Definstances,
    precedence_of,
)

FACETS = {  # the first choice is the default
    "storage": ("local", "shared"),
    "access": ("read-write", "read-only", "initialize-only"),
    "propagation": ("inherit", "no-inherit"),
    "source": ("exclusive", "composite"),
    "pattern-match": ("reactive", "non-reactive"),
    "visibility": ("private", "public"),
    "create-accessor": ("read-write", "read", "write", "?NONE"),
}
_OVERRIDE = "override-message"
_SLOT_WORDS = ("slot", "multislot", "single-slot")
_DEFAULTS = ("default", "default-dynamic")
_NAMES = ("INSTANCE", "INSTANCE-NAME", "INSTANCE-ADDRESS")
SYSTEM_MESSAGES = (
    *("init", "delete", "create", "print"),
    *("direct-modify", "message-modify", "direct-duplicate", "message-duplicate"),
)


def _choice(form: Form, choices: tuple[str, ...]) -> str:
    if len(form) < 2 or type(form[1]) not in (str, Name) or str(form[1]) not in choices:
        raise form.expected(f"{', '.join(choices[:-1])} or {choices[-1]}", 1)
    form.must_end(2)
    return str(form[1])


class ClassParser(ConstructParser):
    def defclass(self) -> Iterator[Construct]:
        form, name = self.form, self._name(Defclass)
        if name in SYSTEM:
            raise form.error(f"{name} is a built-in class, and cannot be redefined", 1)
        old = self.namespace.find(Defclass, name)
        if old and [form] == read(old.text):  # a file that is loaded again
            return
        superclasses = self._superclasses(form.form(self.start, "superclasses, as in (is-a USER)"), old)
        inherited = precedence_of(superclasses)
        if inherited is None:
            message = "these superclasses cannot be put in order: a class must come before its own"
            raise form.error(message, self.start)
        settings: dict[str, Form] = {}
        slots: dict[str, ClassSlot] = {}
        for index in range(self.start + 1, len(form)):
            item = form.form(index, "a slot, as in (slot name)")
            if item.head in _SLOT_WORDS:
                slot = self._slot(item, inherited)
                if slots.setdefault(slot.name, slot) is not slot:
                    raise item.error(f"the slot {slot.name} is defined twice", 1)
            elif item.head == "message-handler":  # it is only documentation
                item.symbol(1, "a message's name")
            elif item.head not in ("role", "pattern-match"):
                raise item.expected("role, pattern-match, slot, multislot or message-handler", 0)
            elif settings.setdefault(item[0], item) is not item:
                raise item.error(f"this class has its {item[0]} already", 0)
        role = self._role(settings, inherited[0])
        defclass = Defclass(name, "", superclasses, inherited, tuple(slots.values()), *role)
        yield replace(defclass, **self._common())

    def _superclasses(self, form: Form, old: Defclass | None) -> tuple[Defclass, ...]:
        if form.head != "is-a":
            raise form.expected("is-a, as in (is-a USER)", 0)
        found: list[Defclass] = []
        for index in range(1, max(2, len(form))):
            each = known_class(self.scope, form, index)
            if each in found:
                raise form.error(f"{each} is a superclass already", index)
            if old in each.precedence:
                raise form.error(f"{old} cannot be a superclass of itself", index)
            if each.name in _NAMES:
                raise form.error(f"{each} can have no subclasses", index)
            found.append(each)
        return tuple(found)

    def _role(self, settings: dict[str, Form], first: Defclass) -> tuple[bool, bool]:
        """Whether it is abstract, and whether reactive. By default it takes after its first superclass."""
        is_fresh = first.name in SYSTEM and self.namespace.class_defaults == "convenience"
        is_abstract = first.is_abstract and not is_fresh
        if "role" in settings:
            is_abstract = _choice(settings["role"], ("concrete", "abstract")) == "abstract"
        if "pattern-match" not in settings:
            return is_abstract, not is_abstract and (is_fresh or first.is_reactive)
        is_reactive = _choice(settings["pattern-match"], FACETS["pattern-match"]) == "reactive"
        if is_abstract and is_reactive:
            raise settings["pattern-match"].error("an abstract class cannot be reactive; add (role concrete)")
        return is_abstract, is_reactive

    def _slot(self, form: Form, inherited: tuple[Defclass, ...]) -> ClassSlot:
        name, multi = form.symbol(1, "the slot's name"), form.head == "multislot"
        if name in ("is-a", "name"):
            raise form.error(f"{name} has a meaning in object patterns, and cannot name a slot", 1)
        attributes = attributes_of(form, [*FACETS, _OVERRIDE])
        if "source" in attributes and _choice(attributes["source"], FACETS["source"]) == "composite":
            slots = (slot for each in inherited for slot in each.own_slots if slot.is_inherited)
            if source := next((slot for slot in slots if slot.name == name), None):
                has_default = attributes.keys() & _DEFAULTS
                kept = {key: item for key, item in source.attributes.items() if key not in _DEFAULTS}
                attributes = {**(kept if has_default else source.attributes), **attributes}
                multi = multi or (source.multi and form.head == "slot")
        facets = {facet: choices[0] for facet, choices in FACETS.items()}
        if self.namespace.class_defaults != "convenience":
            facets["create-accessor"] = "?NONE"
        facets |= {
            facet: _choice(attributes[facet], FACETS[facet]) for facet in FACETS if facet in attributes
        }
        message = f"put-{name}"
        if (override := attributes.get(_OVERRIDE)) and override[1:] != [Name("DEFAULT")]:
            message = override.symbol(1, "a message's name")
        plain = {key: item for key, item in attributes.items() if key not in FACETS and key != _OVERRIDE}
        slot = slot_with(name, multi, plain, self.expressions)
        if facets["access"] == "read-only" and slot.default is None:
            raise form.error(f"the slot {name} is read-only, so it needs a default", 1)
        return ClassSlot(
            name, multi, slot.constraints, slot.default, slot.dynamic, facets, attributes, message
        )

    def defmessage_handler(self) -> Iterator[Construct]:
        form, scope = self.form, self.scope
        module, _, _ = form.symbol(1, "a class's name").rpartition("::")
        if module:
            self.namespace.current_module = self._module(module, form, 1).name
        owner, message = known_class(scope, form, 1), form.symbol(2, "a message's name")
        scope.home = owner.module
        index, kind = 3, PRIMARY
        if index < len(form) and type(form[index]) is str:
            if form[index] not in HANDLER_TYPES:
                raise form.expected("around, before, primary or after, or else parameters in brackets", index)
            index, kind = index + 1, form[index]
        index += index < len(form) and type(form[index]) is String
        if owner.name in _NAMES:
            raise form.error(f"{owner} can have no handlers: a message goes to the instance itself", 1)
        if owner is USER and kind == PRIMARY and message in SYSTEM_MESSAGES:
            raise form.error(f"USER's own {message} handler cannot be replaced", 2)
        scope.variables[SELF] = Binding()
        parameters, rest = self._parameters(index)
        scope.admit_binds(form, index + 1)
        scope.variables[SELF] = Binding(loop="the message", slot_of=partial(_own_slot, owner))
        scope.variables[TURN], scope.may_return = Binding(), True
        body = self.expressions.body(form, index + 1)
        handler = Defhandler(f"{owner} {message} {kind}", "", owner, message, kind, parameters, rest, body)
        yield replace(handler, **{**self._common(), "module": owner.module})

    def definstances(self) -> Iterator[Construct]:
        form, name = self.form, self._name(Definstances)
        is_active = form[2:3] == ["active"]
        start = 2 + is_active
        start += start < len(form) and type(form[start]) is String
        function = "active-make-instance" if is_active else "make-instance"
        items = [form.form(index, "an instance, as in (name of CLASS)") for index in range(start, len(form))]
        self.scope.admit_binds(form, start)
        calls = tuple(making(self.expressions, item, function, 0) for item in items)
        yield Definstances(name, calls=calls, **self._common())


def _own_slot(owner: Defclass, form: Form, index: int) -> Node:
    name = form[index].text.partition(":")[2]
    if name not in owner.slots:
        raise form.error(owner.lacks(name), index)
    slot, source = owner.slots[name]
    if source is not owner and not slot.is_public:
        message = f"the slot {name} is private to {source}; give it (visibility public), or send get-{name}"
        raise form.error(message, index)
    if index == 1 and form.head == "bind" and not slot.is_initable:
        raise form.error(f"the slot {name} is read-only", index)
    return Syntax(
        SLOT_OF, (Variable(SELF),), str(form[index]), (name, source), position=form.position_of(index)
    )
