"""Generates what is done with a whole match: checking that it still holds, reading it, and firing it."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from ..kernel.strategies import STRATEGIES
from ..source import Source
from .frame import FEW_CELLS, Frame
from .nodes import STALE, Terminal

if TYPE_CHECKING:
    from .network import Network

MOST_HOT = 8  # rules that the firing loop takes in, and tries in turn


def _unpack(frame: Frame, terminal: Terminal) -> str:
    """Returns the condition for the match to be live."""
    size = len(terminal.chain)
    if size > FEW_CELLS:
        frame.hold("match", terminal)
    else:
        names = [frame.source.local() for _ in range(size)]
        frame.source.line(f"_, {', '.join(names)}, _ = match")
        frame.name_cells(terminal.chain, names)
    if terminal.removed:
        return "False"
    screens, last = frame.network.screens, terminal.chain[-1]
    if screens.log(last) is not None:
        return f"not {screens.is_blocked(frame, last)}"
    return " and ".join(frame.liveness(size, "alive"))


def _unpacked(network: Network, terminal: Terminal, *parameters: str) -> tuple[Frame, str]:
    frame = Frame(network, Source("match", *parameters))
    return frame, _unpack(frame, terminal)


def fire(network: Network, terminal: Terminal) -> Callable[..., Any]:
    frame = Frame(network, Source("match"))
    is_hot = network.routines.count_calls(frame.source)
    fits_loop = is_hot and not (terminal.waits or terminal.removed or terminal.rule.action.returns)
    if fits_loop and len(network.hot_terminals) < MOST_HOT:
        network.hot_terminals[terminal] = None
    write(frame, terminal, if_stale=f"return {STALE}")
    return frame.source.function()


def write(frame: Frame, terminal: Terminal, if_stale: str) -> None:
    source, network, action = frame.source, frame.network, terminal.rule.action
    if live := _unpack(frame, terminal):
        source.line(f"if not ({live}): {if_stale}")
    if terminal.removed:  # what its action calls may have gone too
        return
    if network.journal:
        network.journal.emit_firing(source, "match")
    action.emit(source, network.engine, frame.arguments(map(terminal.scope.get, action.variables)))


def is_live(network: Network, terminal: Terminal) -> Callable[..., Any]:
    frame, live = _unpacked(network, terminal)
    frame.source.line(f"return {live or True}")
    return frame.source.function()


def bindings(network: Network, terminal: Terminal) -> Callable[..., Any]:
    frame, _ = _unpacked(network, terminal)
    frame.source.line(f"return [{', '.join(frame.arguments(terminal.scope.values()))}]")
    return frame.source.function()


def key(network: Network, terminal: Terminal, strategy: str, if_live: bool = False) -> Callable[..., Any]:
    """The function that gives a match's key under `strategy`, with the match at its end."""
    frame, live = _unpacked(network, terminal, "age", "lot=None")
    if strategy == "random":
        frame.source.line(f"if lot is None: lot = {frame.source.ref(network.agenda.lot)}(match)")
    cells = [cell.element if cell.is_fact else None for cell in frame.cells.values()]
    with frame.when(live if if_live else None):
        frame.source.line(f"return ({STRATEGIES[strategy](cells, terminal.specificity)}, match)")
    return frame.source.function()


def current_key(network: Network, terminal: Terminal) -> Callable[..., Any]:
    return key(network, terminal, network.agenda.strategy, if_live=True)
