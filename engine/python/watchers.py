"""Experta's `watch` and `unwatch`, which send an engine's events to its loggers."""

from __future__ import annotations

import logging
from collections.abc import Collection
from threading import get_ident
from typing import TYPE_CHECKING
from weakref import WeakKeyDictionary

from ..kernel.elements import Element
from ..kernel.events import Listener
from ..kernel.journal import Activation
from .stock import experta

if TYPE_CHECKING:
    from ..network.runtime import Runtime

_loggers = experta.watchers


def _facts(activation: Activation) -> str:
    return ", ".join(f"<f-{element.index}>" for element in activation.elements if element)


class _Facts(Listener):
    def asserted(self, element: Element, changed: Collection[int] | None = None) -> None:
        _loggers.FACTS.info(
            " ==> <f-%d>: %r", element.index, element if element.fact is None else element.fact
        )

    def retracted(self, element: Element, changed: Collection[int] | None = None) -> None:
        _loggers.FACTS.info(
            " <== <f-%d>: %r", element.index, element if element.fact is None else element.fact
        )


class _Activations(Listener):
    def activated(self, activation: Activation) -> None:
        _loggers.ACTIVATIONS.info(" ==> %r: %s", activation.rule.name, _facts(activation))

    def deactivated(self, activation: Activation) -> None:
        _loggers.ACTIVATIONS.info(" <== %r: %s", activation.rule.name, _facts(activation))


class _Rules(Listener):
    def fired(self, activation: Activation, count: int) -> None:
        _loggers.RULES.info("FIRE %s %s: %s", count, activation.rule.name, _facts(activation))


class _Agenda(Listener):
    def fired(self, activation: Activation, count: int) -> None:
        for place, waiting in enumerate([*activation.agenda.activations, activation]):
            _loggers.AGENDA.debug("%d: %r %r", place, waiting.rule.name, _facts(waiting))


_LISTENERS = {"FACTS": _Facts(), "ACTIVATIONS": _Activations(), "AGENDA": _Agenda(), "RULES": _Rules()}
_followed: WeakKeyDictionary[Runtime, list[Listener]] = WeakKeyDictionary()
_threads: WeakKeyDictionary[Runtime, int] = WeakKeyDictionary()  # that last made, reset or ran each


def follow(runtime: Runtime) -> None:
    """Have an engine report to the loggers that are switched on, now and after each `watch`."""
    _threads[runtime] = get_ident()
    wanted = [
        listener
        for name, listener in _LISTENERS.items()
        if _loggers.worth(name, "DEBUG" if name == "AGENDA" else "INFO")
    ]
    if wanted != _followed.setdefault(runtime, []):
        for listener in _followed[runtime]:
            runtime.unlisten(listener)
        for listener in wanted:
            runtime.listen(listener)
        _followed[runtime] = wanted


def watch(*what: str, level: int = logging.DEBUG) -> None:
    """Log "RULES", "FACTS", "ACTIVATIONS" or "AGENDA", or else all of them, in every engine."""
    if level < logging.CRITICAL:
        logging.basicConfig()
    _loggers.watch(*what, level=level)
    for reference in _threads.keyrefs():
        # Another thread's engine may be in the middle of a match. It follows at its next reset or run.
        if (runtime := reference()) and _threads[runtime] == get_ident():
            follow(runtime)


def unwatch(*what: str) -> None:
    watch(*what, level=logging.CRITICAL)
