"""The places where one engine keeps its globals and deffunctions. Generated code refers straight to them."""

from __future__ import annotations

from collections.abc import Callable
from functools import lru_cache
from typing import TYPE_CHECKING, Any

from ..model.expressions import Call, walk
from ..model.values import written
from .compiler.functions import compile_deffunction, compile_expression
from .constructs import Deffunction, Defglobal
from .depth import apply, borrow_room, return_room
from .kinds import Unbound
from .purity import is_pure

if TYPE_CHECKING:
    from .environment import Environment

_CALL_BY_NAME = {"funcall", "eval", "sort"}
_FEW_FUNCTIONS = 50
_REMEMBERED_CALLS = 4096
_WORTH_REMEMBERING = 12  # nodes; a smaller function is as quick as looking its result up


class Cell:
    """A variable that top-level commands share."""

    __slots__ = ("value",)

    def __init__(self) -> None:
        self.value: object = Unbound


class GlobalCell(Cell):
    __slots__ = ("definition", "engine")

    def __init__(self, engine: Environment, definition: Defglobal) -> None:
        super().__init__()
        self.engine = engine
        self.definition = definition

    def reset(self) -> None:
        self.value = compile_expression(self.engine, self.definition.value)()

    def watch(self, watched: bool) -> None:
        """Its class changes, so that a global that nobody watches is a bare attribute."""
        self.__class__ = _WatchedCell if watched else GlobalCell


class _WatchedCell(GlobalCell):
    __slots__ = ()

    def __setattr__(self, name: str, value: object) -> None:
        if name == "value":
            self.engine.write(
                f":== ?*{self.definition.name}* ==> {written(value)} <== {written(self.value)}\n"
            )
        super().__setattr__(name, value)


class Procedure:
    """A deffunction. It is compiled when it is first called."""

    __slots__ = ("call", "definition", "engine", "forget_results")

    def __init__(self, engine: Environment, definition: Deffunction) -> None:
        self.engine = engine
        self.definition = definition
        self.recompile()

    def recompile(self) -> None:
        self.call: Callable[..., Any] = self._compile_and_call
        self.forget_results: Callable[[], None] | None = None

    def _compile_and_call(self, *arguments: object) -> object:
        function = compile_deffunction(self.engine, self.definition)
        deep = self._may_go_deep()
        if "deffunctions" in self.engine.watched:
            function = self._traced(function)
        elif not deep and self._worth_remembering():  # the cache is written in C, and spends machine stack
            function = lru_cache(_REMEMBERED_CALLS)(function)
            self.forget_results = function.cache_clear
        self.call = self._with_room(function) if deep else function
        return apply(self.call, arguments)

    def _may_go_deep(self) -> bool:
        pending = [self]
        reached: set[Procedure] = set()
        while pending and len(reached) < _FEW_FUNCTIONS:
            for node in walk(pending.pop().definition.body):
                if type(node) is Call and not node.module and node.name in _CALL_BY_NAME:
                    return True
                if type(node) is Call and node.module:
                    callee = self.engine.procedure(node.module, node.name)
                    pending += [] if callee in reached else [callee]
                    reached.add(callee)
        return self in reached or bool(pending)

    def _with_room(self, function: Callable[..., Any]) -> Callable[..., Any]:
        def outermost(*arguments: object) -> object:
            borrow_room()
            try:
                self.call = function
                return apply(function, arguments)
            finally:
                if self.call is function:  # unless it has been defined again meanwhile
                    self.call = outermost
                return_room()

        return outermost

    def _worth_remembering(self) -> bool:
        body = self.definition.body
        if not is_pure(body, self.engine.namespace):
            return False
        calls_others = any(type(node) is Call and node.module for node in walk(body))
        return calls_others or sum(1 for _ in walk(body)) >= _WORTH_REMEMBERING

    def _traced(self, function: Callable[..., Any]) -> Callable[..., Any]:
        engine = self.engine

        def traced(*arguments: object) -> object:
            engine.call_depth += 1
            line = f"{self.definition.name} ED:{engine.call_depth} {written(arguments)}\n"
            try:
                engine.write(f"DFN >> {line}")
                result = apply(function, arguments)
                engine.write(f"DFN << {line}")
                return result
            finally:
                engine.call_depth -= 1

        return traced
