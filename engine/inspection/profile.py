"""Firings, matches and time per rule."""

from __future__ import annotations

from dataclasses import dataclass
from time import perf_counter
from weakref import WeakSet

from ..kernel.events import Listener
from ..kernel.journal import Activation
from ..model.rules import RuleDef
from ..network.runtime import Runtime
from ..python.engine import KnowledgeEngine, runtime_of
from .sources import full_name


@dataclass(slots=True)
class RuleCost:
    name: str
    firings: int = 0
    matches: int = 0  # activations, whether or not they lasted until their turn
    seconds: float = 0.0  # in its action, and in matching the facts that the action changed


class Profile(Listener):
    """Adds up any number of engines. Rules of one name share a row."""

    def __init__(self) -> None:
        self._costs: dict[tuple[str, str], RuleCost] = {}
        self._observed: WeakSet[Runtime] = WeakSet()
        self._firing: list[RuleCost] = []  # more than one while an action runs an engine
        self._since = 0.0

    def observe(self, engine: KnowledgeEngine) -> None:
        runtime = runtime_of(engine)
        if runtime not in self._observed:
            self._observed.add(runtime)
            for rule in runtime.rules.values():
                self._cost(rule)
            for activation in runtime.agenda.listing():
                self.activated(activation)
            runtime.listen(self)

    def costs(self) -> list[RuleCost]:
        """The slowest first."""
        return sorted(self._costs.values(), key=lambda cost: -cost.seconds)

    def activated(self, activation: Activation) -> None:
        self._cost(activation.rule).matches += 1

    def fired(self, activation: Activation, count: int) -> None:
        self._charge()
        self._firing.append(cost := self._cost(activation.rule))
        cost.firings += 1

    def finished(self, activation: Activation) -> None:
        self._charge()
        del self._firing[-1:]

    def _charge(self) -> None:
        now = perf_counter()
        if self._firing:
            self._firing[-1].seconds += now - self._since
        self._since = now

    def _cost(self, rule: RuleDef) -> RuleCost:
        key = (rule.module, rule.name)
        if key not in self._costs:
            self._costs[key] = RuleCost(full_name(rule))
        return self._costs[key]
