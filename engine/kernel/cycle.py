"""Generates the loop that fires rules in the usual case: within one module, with nobody listening."""

from __future__ import annotations

from collections.abc import Sequence
from heapq import heappop
from typing import TYPE_CHECKING

from ..network import firing
from ..network.frame import Frame
from ..network.nodes import Terminal
from ..network.routines import Function
from ..source import Source

if TYPE_CHECKING:
    from ..network.network import Network
    from ..network.runtime import Runtime

MOST_LINES = 400


def quick_loop(network: Network, runtime: Runtime, direct: bool, hot: Sequence[Terminal]) -> Function:
    """It takes a module's heap and the count of firings so far, and returns the new count."""
    source = Source("heap", "fired")
    with source.block("while True"):
        _write_choice(source, runtime)
        source.line("terminal = match[0]")
        with source.block("try"):
            _write_firing(Frame(network, source), runtime, direct, hot)
        with source.block("except Exception as failure"):
            source.line(f"raise {source.ref(runtime.blamed)}(failure, match)")
        source.line(f"{source.ref(runtime.recent.append)}(terminal); terminal.latest = match; fired += 1")
        source.line(f"if fired >= {source.ref(runtime)}.stop_at: return fired")
    return source.function()


def _write_choice(source: Source, runtime: Runtime) -> None:
    if runtime.agenda.strategy == "depth":
        source.line("if matches := heap[0][1]: match = matches.pop()")
    else:
        source.line(f"if match := {source.ref(runtime.agenda.pop_ranked)}(heap[0][2]): pass")
    with source.block("else"):
        source.line(f"{source.ref(heappop)}(heap)[2].asleep = True")
        source.line("if heap: continue")
        source.line("return fired")


def _write_firing(frame: Frame, runtime: Runtime, direct: bool, hot: Sequence[Terminal]) -> None:
    """Hot rules are written out. Any other is called, and its changes may wait for its end."""
    source, keyword = frame.source, "if"
    source.is_hot = True
    for terminal in hot:
        if source.line_number < MOST_LINES:
            with frame.within(f"{keyword} terminal is {source.ref(terminal)}") as inner:
                firing.write(inner, terminal, if_stale="continue")
            keyword = "elif"
    with frame.within("if True" if keyword == "if" else "else"):
        memory, queue = source.ref(runtime.memory), source.ref(runtime.memory.queue)
        source.line(f"if terminal.waits: {memory}.direct = False")
        source.line("fire = terminal.fire.call")
        with source.block("if fire(match)"):
            source.line(f"if not {source.ref(runtime)}.stop_at: return fired")
            source.line(f"{memory}.direct = {direct}; continue")
        with source.block(f"if {queue}"):
            source.line(f"if terminal.trials: terminal.judge({queue})")
            source.line(f"{memory}.settle()")
        source.line(f"{memory}.direct = {direct}")
