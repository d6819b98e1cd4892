"""One engine's classes, with their layouts and handlers."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from sys import intern
from typing import Any

from ...kernel import messages
from ...kernel.instances import Instance, Layout, Shared, Slot
from ...kernel.messages import Chain, Handler
from ...kernel.objects import Make
from ...kernel.population import Population
from ...kernel.trees import Constant, Frame
from ...model.errors import EvaluationError
from ...model.rules import OBJECT
from ...model.values import InstanceName, written
from ...python.engine import runtime_of
from ..constraints import PYTHON_TYPES
from ..constructs import Construct, Defrule
from ..fact_operations import slot_value
from ..generics.table import GenericTable
from ..namespace import suggestion
from ..trees import evaluate, routine_tree
from . import user_handlers
from .classes import (
    HANDLER_TYPES,
    INITIAL_OBJECT,
    PRIMARY,
    SELF,
    SYSTEM,
    TURN,
    USER,
    ClassSlot,
    Defclass,
    Defhandler,
    Definstances,
    find_class,
    implicit_handler,
    no_class,
    refuse_use,
)
from .watching import Tracer


class ObjectSystem:
    def __init__(self, engine: Any) -> None:
        self.engine = engine
        self.runtime = runtime = runtime_of(engine)
        self.population = Population(runtime.context, runtime.upkeep, runtime.relation(OBJECT), self)
        self.generics = GenericTable(engine, self.population)
        self.layouts: dict[Defclass, Layout] = {}
        self.subclasses: dict[Defclass, list[Defclass]] = {}  # the direct ones
        self.handlers: dict[Defclass, dict[tuple[str, str], Handler]] = {}  # by message and type
        self._stores: dict[ClassSlot, tuple[Shared | None, Any]] = {}  # with the static default
        self._linked: list[Layout] = []  # those that have chains
        for each in SYSTEM.values():
            self._add_class(each)
        for handler in user_handlers.handlers(engine):
            self.handlers[USER][handler.definition.message, PRIMARY] = handler
        names = {**PYTHON_TYPES, "MULTIFIELD": (tuple,), "EXTERNAL-ADDRESS": (object,)}
        self.population.primitives.update(
            {each: self.layouts[SYSTEM[name]] for name, types in names.items() for each in types}
        )
        runtime.memory.population = self.population
        self.follow_watch()

    def follow_watch(self) -> None:
        Tracer(self.engine).attach(self.population)

    def send(self, message: str, *arguments: object) -> Any:
        return messages.send(self.population, Frame(self.runtime.context), message, arguments)

    def class_named(self, function: str, name: object) -> Defclass:
        """One that the current module cannot see will do, if it is the only one of its name."""
        if type(name) is not str:
            raise EvaluationError(f"{function} expects a class's name, not {written(name)}")
        found = find_class(self.engine.namespace, name)
        if found is None and len(others := [each for each in self.layouts if each.name == name]) == 1:
            return others[0]
        if found is None:
            raise EvaluationError(no_class(self.engine.namespace, name))
        return found

    def layout(self, defclass: Defclass) -> Layout:
        if defclass is INITIAL_OBJECT and defclass not in self.layouts:
            self._add_class(defclass)
        if defclass not in self.layouts:
            raise EvaluationError(f"the class {defclass} has been removed")
        return self.layouts[defclass]

    def family(self, defclass: Defclass, module: str | None = None) -> list[Defclass]:
        """It and its subclasses, depth first; with a module, only as far as that can see them."""
        found: dict[Defclass, None] = {}
        pending = [defclass]
        while pending:
            if (each := pending.pop()) not in found and (module is None or self._sees(module, each)):
                found[each] = None
                pending += reversed(self.subclasses[each])
        return list(found)

    def family_layouts(self, layout: Layout, module: str) -> tuple[Layout, ...]:
        """What a query in that module goes through. A class that it cannot see is taken in its own module."""
        named = layout.definition
        if layout.is_removed:
            return ()
        family = self.family(named, module if self._sees(module, named) else named.module)
        return tuple([self.layouts[each] for each in family])

    def _sees(self, module: str, defclass: Defclass) -> bool:
        return not defclass.text or self.engine.namespace.find(Defclass, defclass.name, module) is defclass

    def define(self, construct: Construct) -> None:
        if isinstance(construct, Defclass):
            if old := self.engine.namespace.constructs.get(construct.key):
                self._remove_class(old, "redefine")
            self._add_class(construct)
        elif isinstance(construct, Defhandler):
            names = (TURN, SELF, *construct.parameters)
            function = routine_tree(self.runtime, construct, names, construct.rest, construct.body)
            self.layout(construct.owner)
            self.handlers[construct.owner][construct.message, construct.type] = messages.Written(
                construct, function
            )
            self._forget_chains()
        elif not isinstance(construct, Definstances):
            self.generics.define(construct)

    def undefine(self, construct: Construct) -> None:
        if isinstance(construct, Defclass):
            if construct in self.layouts:  # it may have gone with a superclass
                self._remove_class(construct, "remove")
            return
        if isinstance(construct, Defhandler):
            del self.handlers[construct.owner][construct.message, construct.type]
            self._forget_chains()
        elif not isinstance(construct, Definstances):
            self.generics.undefine(construct)
        self.engine.namespace.constructs.pop(construct.key, None)

    def _add_class(self, defclass: Defclass) -> None:
        for each in defclass.inherited:
            self.layout(each)
        self._stores |= {slot: self._store(defclass, slot) for slot in defclass.own_slots}
        parts = [
            self._slot(slot, owner, place) for place, (slot, owner) in enumerate(defclass.slots.values())
        ]
        layout = self.layouts[defclass] = Layout(defclass, parts, self.runtime.number(defclass))
        self.runtime.context.cells[layout.number] = layout
        for part in parts:
            if part.shared:
                part.shared.layouts.append(layout)
        self.subclasses[defclass], self.handlers[defclass] = [], dict(_accessors(defclass))
        for each in defclass.superclasses:
            self.subclasses[each].append(defclass)
        self._forget_families(defclass)
        self.population.adopt(self.runtime.network.columns(self.population.relation), [layout])

    def _store(self, owner: Defclass, slot: ClassSlot) -> tuple[Shared | None, Any]:
        default = None if slot.default is None or slot.dynamic else self._default(owner, slot)
        return Shared(() if slot.multi else "nil") if slot.is_shared else None, default

    def _default(self, owner: Defclass, slot: ClassSlot) -> object:
        values = slot.constant_default
        if values is None:
            values = tuple(self.engine.value_in(owner, node) for node in slot.default or ())
        return slot_value(slot, values)

    def _slot(self, definition: ClassSlot, owner: Defclass, position: int) -> Slot:
        shared, default = self._stores[definition]
        slot = Slot(definition, owner, position, shared)
        slot.default = default
        slot.make_default = partial(self._default, owner, definition) if definition.dynamic else None
        return slot

    def _remove_class(self, defclass: Defclass, verb: str) -> None:
        """Its subclasses and their handlers go with it."""
        family, constructs = self.family(defclass), self.engine.namespace.constructs
        keys = {each.key for each in family}
        going = keys | {handler.definition.key for each in family for handler in self.handlers[each].values()}
        if any(self.layouts[each].count for each in family):
            raise refuse_use(verb, defclass, "has instances")
        for user in constructs.values():
            if user.key not in going and not keys.isdisjoint(user.uses):
                raise refuse_use(verb, defclass, f"the {user.kind} {user.name} uses")
        for key in going:
            constructs.pop(key, None)
        self._forget_classes(family)

    def _forget_classes(self, classes: list[Defclass]) -> None:
        for each in classes:
            self._forget_families(each)
            for superclass in each.superclasses:
                self.subclasses[superclass].remove(each)
        for each in classes:
            self.layouts[each].is_removed = True
            self.population.layouts.remove(self.layouts.pop(each))
            del self.subclasses[each], self.handlers[each]

    def _forget_families(self, defclass: Defclass) -> None:
        for each in defclass.precedence:
            self.layouts[each].family = ()

    def _forget_chains(self) -> None:
        while self._linked:
            self._linked.pop().chains.clear()

    def applicable(self, defclass: Defclass, message: str) -> list[list[Handler]]:
        """For each type of handler, in the order in which they run."""
        tables = [self.handlers[each] for each in defclass.precedence]
        found = [
            [table[message, kind] for table in tables if (message, kind) in table] for kind in HANDLER_TYPES
        ]
        return [*found[:-1], found[-1][::-1]]

    def chain(self, layout: Layout, message: str, receiver: object) -> Chain:
        arounds, befores, primaries, afters = self.applicable(layout.definition, message)
        if not primaries:
            known = {name for each in layout.definition.precedence for name, _ in self.handlers[each]}
            hint = suggestion(message, known - {message})
            if type(receiver) is str and self.population.named(receiver):
                hint = f"; to name the instance, write [{receiver}]"
            who = written(receiver.name if type(receiver) is Instance else receiver)
            raise EvaluationError(
                f"{who}, of the class {layout.name}, has no primary handler for {message}{hint}"
            )
        self._linked.append(layout)
        chain = layout.chains[intern(message)] = Chain(self.population, arounds, befores, primaries, afters)
        return chain

    def has_own_delete(self, layout: Layout) -> bool:
        return sum(map(len, self.applicable(layout.definition, "delete"))) > 1

    def no_instance(self, function: str, name: str) -> str:
        names = self.population.by_name
        hint = suggestion(str(name), names, "[{}]") if len(names) < 1000 else ""
        return f"{function} finds no instance named [{name}]{hint}"

    def check(self, instance: Instance, slot: Slot, value: Any) -> None:
        """Under dynamic constraint checking."""
        fields = value if slot.multi else (value,)
        fault = slot.definition.fault(fields)
        allowed = [
            each
            for each in slot.definition.constraints.attributes.get("allowed-classes", ())
            if type(each) is str
        ]
        for field in fields if allowed and not fault else ():
            other = self.population.named(field) if type(field) is InstanceName else field
            if type(other) is Instance and not any(each.name in allowed for each in other.layout.ancestors):
                fault = f"must hold an instance of {' or '.join(allowed)}, not [{other.name}]"
        if fault:
            raise EvaluationError(f"the slot {slot.name} of [{instance.name}] {fault}")

    def delete_all(self) -> None:
        """Each gets a `delete` message, but cannot refuse it."""
        for instance in list(self.population.by_name.values()):
            if not instance.is_deleted and not instance.is_initialising:
                self.send("delete", instance)
        self.population.abandon()

    def make_initial(self) -> None:
        namespace = self.engine.namespace
        if any(INITIAL_OBJECT.key in rule.uses for rule in namespace.all(Defrule)):
            subjects = [Constant("initial-object"), Constant(self.layout(INITIAL_OBJECT))]
            evaluate(self.runtime, Make("make-instance", subjects, [], None))
        for definstances in namespace.all(Definstances):
            for call in definstances.calls:
                self.engine.value_in(definstances, call)

    def clear(self) -> None:
        self.delete_all()
        self._forget_classes([each for each in self.layouts if each.name not in SYSTEM])
        for table in self.handlers.values():
            for key in [key for key, handler in table.items() if handler.definition.text]:
                del table[key]
        self._stores.clear()
        self._forget_chains()


def _accessors(defclass: Defclass) -> Iterator[tuple[tuple[str, str], Handler]]:
    for slot in defclass.own_slots:
        for verb in slot.accessors:
            definition = implicit_handler(
                defclass, f"{verb}-{slot.name}", rest="value" if verb == "put" else None
            )
            kind = messages.Putter if verb == "put" else messages.Getter
            yield (definition.message, PRIMARY), kind(definition, slot.name)
