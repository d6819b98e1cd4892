"""The engine that programs written for Experta get: our matcher, with Experta's order and its loose ends."""

from functools import cached_property
from typing import Any

from . import engine
from .language import InitialFact


class ReteMatcher:
    """Programs make a new matcher to have an engine take up rules that were attached to it since."""

    def __init__(self, knowledge_engine: "KnowledgeEngine") -> None:
        self.engine = knowledge_engine
        runtime = engine.runtime_of(knowledge_engine)
        for rule in list(runtime.rules.values()):
            runtime.remove_rule(rule)
        knowledge_engine._define_rules()


class DepthStrategy:
    def update_agenda(self, agenda: object, added: object, removed: object) -> None:
        """Programs call this before they look at the agenda. Ours is always up to date."""


class KnowledgeEngine(engine.KnowledgeEngine):
    __strategy__ = "experta"
    __matcher__ = ReteMatcher
    strategy = DepthStrategy()

    @cached_property
    def matcher(self) -> ReteMatcher:
        matcher = object.__new__(ReteMatcher)  # without `__init__`, which would define the rules again
        matcher.engine = self
        return matcher

    def reset(self, **arguments: Any) -> None:
        """Experta starts a new fact list, so one that the program has kept does not change."""
        self.facts = self._facts = self._facts.successor()
        self._declarer.starter = self._runtime.relation(InitialFact)
        super().reset(**arguments)
