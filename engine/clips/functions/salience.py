"""Salience that is evaluated again after a rule has been defined."""

from itertools import count
from typing import Any

from ...kernel.activation import Activation
from ...kernel.events import Listener
from ...model.errors import EvaluationError
from ...python.engine import runtime_of
from ..constructs import Defrule
from .listing import modules
from .registry import SYMBOL, VOID, builtin
from .state import warn

_MODES = WHEN_DEFINED, WHEN_ACTIVATED, EVERY_CYCLE = ("when-defined", "when-activated", "every-cycle")


class _Saliences(Listener):
    """Moves activations between saliences, keeping their order of arrival."""

    def __init__(self, engine: Any) -> None:
        self.engine = engine
        self.mode = WHEN_DEFINED
        self.clock = count()
        engine.listen(self)
        # First, so that other listeners see the salience that it chooses.
        hearers = engine.agenda.events.activated
        hearers.insert(0, hearers.pop())
        # Nobody counted the earlier activations, but most came with their newest fact.
        earlier = sorted(engine.agenda.activations, key=_newest_tag)
        self.ages = {activation: next(self.clock) for activation in earlier}

    def activated(self, activation: Activation) -> None:
        self.ages[activation] = next(self.clock)
        if self.mode != WHEN_DEFINED:
            self._evaluate(activation)

    def deactivated(self, activation: Activation) -> None:
        self.ages.pop(activation, None)

    def finished(self, activation: Activation) -> None:
        self.ages.pop(activation, None)
        if self.mode == EVERY_CYCLE:
            self.refresh(list(self.engine.namespace.modules))

    def refresh(self, module_names: list[str]) -> None:
        waiting = self.engine.agenda.remove(lambda activation: activation.rule.module in module_names)
        journal = runtime_of(self.engine).network.journal
        for activation in sorted(waiting, key=self.ages.__getitem__):
            if journal:
                age = self.ages.pop(activation)  # its hash is about to change
                journal.requeue(activation)
                self.ages[activation] = age
            self._evaluate(activation)
            activation.terminal.level.push(activation.match)

    def _evaluate(self, activation: Activation) -> None:
        """A failure must not interrupt matching, so as in CLIPS the last good salience stays."""
        rule = activation.rule
        definition = self.engine.namespace.constructs.get((Defrule.kind, rule.module, rule.name))
        if definition is None or definition.salience is None:
            return
        try:
            salience = self.engine.with_salience(definition).salience
        except EvaluationError as error:
            warn(str(error))
            return
        activation.terminal.level = self.engine.agenda.level(rule.module, salience)
        activation.salience = salience


def _newest_tag(activation: Activation) -> int:
    return max((element.tag for element in activation.elements if element), default=0)


def _saliences(engine: Any) -> _Saliences:
    if engine.function_state.saliences is None:
        engine.function_state.saliences = _Saliences(engine)
    saliences: _Saliences = engine.function_state.saliences
    return saliences


@builtin("get-salience-evaluation", result=SYMBOL)
def get_mode(engine: Any) -> str:
    return _saliences(engine).mode if engine.function_state.saliences else WHEN_DEFINED


@builtin("set-salience-evaluation", SYMBOL, result=SYMBOL)
def set_mode(engine: Any, mode: str) -> str:
    previous = get_mode(engine)
    if mode not in _MODES:
        warn(f"set-salience-evaluation knows no mode {mode}; choose from {', '.join(_MODES)}")
    elif mode != previous:
        _saliences(engine).mode = mode
    return previous


@builtin("refresh-agenda", SYMBOL, result=VOID)
def refresh_agenda(engine: Any, module: str | None = None) -> None:
    _saliences(engine).refresh(modules(engine, "refresh-agenda", module))
