"""One engine's generic functions."""

from __future__ import annotations

from typing import Any

from ...kernel.generics import Generic, Method
from ...kernel.population import Population
from ...kernel.trees import Frame
from ...python.engine import runtime_of
from ..constructs import Construct, Defgeneric
from ..functions import BUILTINS
from ..objects.classes import TURN, refuse_use
from ..trees import routine_tree
from .methods import CURRENT, Defmethod, builtin_method


class GenericTable:
    def __init__(self, engine: Any, population: Population) -> None:
        self.engine, self.runtime, self.population = engine, runtime_of(engine), population

    def generic(self, module: str, name: str) -> Generic:
        found: Generic = self.runtime.context.cells[self.runtime.number((Defgeneric.kind, module, name))]
        return found

    def call(self, module: str, name: str, arguments: tuple[object, ...]) -> object:
        return self.generic(module, name).call(self.population, Frame(self.runtime.context), arguments)

    def define(self, construct: Construct) -> None:
        if isinstance(construct, Defmethod):
            self._add(construct)
        elif isinstance(construct, Defgeneric) and construct.key not in self.engine.namespace.constructs:
            generic = self.runtime.context.cells[self.runtime.number(construct.key)] = Generic(construct.name)
            if builtin := BUILTINS.get(construct.name):
                method = builtin_method(construct, builtin)
                generic.methods = (Method(method, None, [None] * len(method.restrictions)),)

    def _add(self, method: Defmethod) -> None:
        def routine(first: str, body: Any) -> Any:
            return routine_tree(self.runtime, method, (first, *method.parameters), method.rest, body)

        queries = [each.query and routine(CURRENT, each.query) for each in method.restrictions]
        generic = self.generic(method.module, method.generic)
        others = [each for each in generic.methods if each.definition.index != method.index]
        later = (place for place, each in enumerate(others) if method.precedes(each.definition))
        same = (n for n, each in enumerate(generic.methods) if each.definition.signature == method.signature)
        others.insert(
            next(same, next(later, len(others))), Method(method, routine(TURN, method.body), queries)
        )
        generic.methods = tuple(others)

    def undefine(self, construct: Construct) -> None:
        namespace = self.engine.namespace
        if isinstance(construct, Defmethod):
            generic = self.generic(construct.module, construct.generic)
            generic.methods = tuple(each for each in generic.methods if each.definition is not construct)
            return
        generic = self.generic(construct.module, construct.name)
        own = [each.definition for each in generic.methods]
        for user in namespace.users(construct):
            if user not in own:
                raise refuse_use("remove", construct, f"the {user.kind} {user.name} uses")
        generic.methods = ()
        for each in own:
            namespace.constructs.pop(each.key, None)
