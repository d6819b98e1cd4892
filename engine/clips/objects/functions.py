"""The functions that work on instances."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from ...kernel import messages
from ...kernel.instances import Instance, Slot
from ...model.errors import EvaluationError
from ...model.values import FALSE, TRUE, InstanceName
from ..constraints import DUMMY_INSTANCE
from ..functions import multifields
from ..functions.listing import EVERY
from ..functions.predicates import type_name
from ..functions.registry import ANY, BOOLEAN, INTEGER, SYMBOL, VOID, builtin, kind
from .user_handlers import print_instance

INSTANCE = kind("an instance or its name", Instance, InstanceName, str)

builtin("class", result=SYMBOL)(type_name)


def _found(engine: Any, function: str, instance: object) -> Instance:
    found: Instance = engine.objects.population.find(instance, function)
    return found


@builtin("send", ANY, SYMBOL, ANY)
def send(engine: Any, receiver: object, message: str, *arguments: object) -> object:
    return engine.objects.send(message, receiver, *arguments)


@builtin("instance-addressp", result=BOOLEAN)
def is_address(value: object) -> bool:
    return type(value) is Instance or value is DUMMY_INSTANCE


@builtin("instancep", result=BOOLEAN)
def is_instance(value: object) -> bool:
    return type(value) is InstanceName or is_address(value)


@builtin("instance-existp", result=BOOLEAN)
def exists(engine: Any, instance: object) -> bool:
    if type(instance) is Instance or instance is DUMMY_INSTANCE:
        return type(instance) is Instance and not instance.is_deleted
    if not INSTANCE.admits(instance):
        _found(engine, "instance-existp", instance)
    return engine.objects.population.named(instance) is not None


@builtin("instance-name", INSTANCE)
def name_of(engine: Any, instance: object) -> object:
    return _found(engine, "instance-name", instance).name


@builtin("instance-address", INSTANCE)
def address_of(engine: Any, first: object, second: object = None) -> object:
    """A module may come first, as it had to before 6.4."""
    return _found(engine, "instance-address", first if second is None else second)


@builtin("unmake-instance", INSTANCE, result=SYMBOL, least=1)
def unmake(engine: Any, *instances: object) -> str:
    system, all_gone = engine.objects, True
    for given in instances:
        if given == EVERY:
            chosen = list(system.population.by_name.values())
        else:
            chosen = [system.population.find(given, "unmake-instance")]
        for instance in chosen:
            if not instance.is_deleted:
                system.send("delete", instance)
            all_gone &= instance.is_deleted
    return TRUE if all_gone else FALSE


# The parser gives each of the next a first argument, ?self.


@builtin("delete-instance", result=BOOLEAN)
def delete_self(engine: Any, instance: object) -> bool:
    engine.objects.population.delete(_found(engine, "delete-instance", instance))
    return True


@builtin("init-slots")
def set_defaults(engine: Any, instance: object) -> object:
    messages.set_defaults(engine.objects.population, _found(engine, "init-slots", instance))
    return instance


@builtin("ppinstance", result=VOID)
def print_self(engine: Any, instance: object) -> None:
    print_instance(engine, _found(engine, "ppinstance", instance))


@builtin("dynamic-get get", ANY, SYMBOL)
def get_own(engine: Any, instance: object, slot: str) -> object:
    found = _found(engine, "dynamic-get", instance)
    return found.read(found.layout.slot(slot))


@builtin("dynamic-put put", ANY, SYMBOL, ANY)
def put_own(engine: Any, instance: object, slot: str, *values: object) -> object:
    found = _found(engine, "dynamic-put", instance)
    part = found.layout.slot(slot)
    return engine.objects.population.write(found, part, messages.given_value(part, values))


def _register_edit(verb: str, edit: Callable[..., object], positions: int, takes_values: bool) -> None:
    """`slot-VERB$` sends the new value in a message, and `slot-direct-VERB$` sets it."""

    def multislot(engine: Any, function: str, instance: object, name: str) -> tuple[Instance, Slot]:
        found = _found(engine, function, instance)
        if not (slot := found.layout.slot(name)).multi:
            raise EvaluationError(
                f"{function} needs a multislot, and {name} of [{found.name}] holds one value"
            )
        return found, slot

    def by_message(engine: Any, instance: object, name: str, *arguments: object) -> object:
        found, slot = multislot(engine, f"slot-{verb}$", instance, name)
        return engine.objects.send(slot.message, found, edit(found.read(slot), *arguments))

    def directly(engine: Any, instance: object, name: str, *arguments: object) -> object:
        found, slot = multislot(engine, f"slot-direct-{verb}$", instance, name)
        engine.objects.population.write(found, slot, edit(found.read(slot), *arguments))
        return TRUE

    least = 2 + positions + takes_values
    kinds = (INSTANCE, SYMBOL, *[INTEGER] * positions, ANY)
    for name, function in ((f"slot-{verb}$", by_message), (f"slot-direct-{verb}$", directly)):
        builtin(name, *kinds, least=least, most=None if takes_values else least)(function)


_register_edit("insert", multifields.insert, 1, True)
_register_edit("replace", multifields.replace, 2, True)
_register_edit("delete", multifields.delete, 2, False)
