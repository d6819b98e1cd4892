"""The places where one engine keeps its globals and deffunctions. Generated code refers straight to them."""

from __future__ import annotations

from collections.abc import Callable
from functools import lru_cache
from typing import TYPE_CHECKING, Any

from defrule.clips.compiler.functions import compile_deffunction, compile_expression
from defrule.clips.constructs import Deffunction, Defglobal, Key
from defrule.clips.kinds import Unbound
from defrule.clips.nodes import Call, walk
from defrule.clips.purity import is_pure
from defrule.values import written

if TYPE_CHECKING:
    from defrule.clips.environment import Environment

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
        if "deffunctions" in self.engine.watched:
            function = self._traced(function)
        elif self._worth_remembering():
            function = lru_cache(_REMEMBERED_CALLS)(function)
            self.forget_results = function.cache_clear
        self.call = function
        return function(*arguments)

    def _worth_remembering(self) -> bool:
        """Not if it is recursive: the cache is written in C, and would spend the machine's stack."""
        body = self.definition.body
        needs: set[Key] = set()
        if not is_pure(body, self.engine.namespace, needs) or self.definition.key in needs:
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
                result = function(*arguments)
                engine.write(f"DFN << {line}")
                return result
            finally:
                engine.call_depth -= 1

        return traced
