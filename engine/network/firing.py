"""Generates what is done with a whole match: checking that it still holds, reading it, and firing it."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from defrule.network.frame import Frame
from defrule.network.nodes import STALE, Terminal
from defrule.source import Source
from defrule.strategies import STRATEGIES

if TYPE_CHECKING:
    from defrule.network.network import Network


def _unpacked(network: Network, terminal: Terminal, *parameters: str) -> tuple[Frame, str]:
    frame = Frame(network, Source("match", *parameters))
    frame.source.line(f"_, {', '.join(frame.name_cells(terminal.chain))}, _ = match")
    return frame, " and ".join(frame.liveness(len(terminal.chain), "alive"))


def fire(network: Network, terminal: Terminal) -> Callable[..., Any]:
    frame, live = _unpacked(network, terminal)
    source, action = frame.source, terminal.rule.action
    source.line(f"if not ({live}): return {source.ref(STALE)}")
    if network.journal:
        network.journal.emit_firing(source, "match")
    action.emit(source, network.engine, frame.arguments(map(terminal.scope.get, action.variables)))
    return source.function()


def is_live(network: Network, terminal: Terminal) -> Callable[..., Any]:
    frame, live = _unpacked(network, terminal)
    frame.source.line(f"return {live}")
    return frame.source.function()


def bindings(network: Network, terminal: Terminal) -> Callable[..., Any]:
    frame, _ = _unpacked(network, terminal)
    frame.source.line(f"return [{', '.join(frame.arguments(terminal.scope.values()))}]")
    return frame.source.function()


def key(network: Network, terminal: Terminal, strategy: str, if_live: bool = False) -> Callable[..., Any]:
    """The function that gives a match's key under `strategy`, with the match at its end."""
    frame, live = _unpacked(network, terminal, "age", "lot=0")
    cells = [cell.element if cell.is_fact else None for cell in frame.cells.values()]
    with frame.when(live if if_live else None):
        frame.source.line(f"return ({STRATEGIES[strategy](cells, terminal.specificity)}, match)")
    return frame.source.function()


def current_key(network: Network, terminal: Terminal) -> Callable[..., Any]:
    return key(network, terminal, network.agenda.strategy, if_live=True)
