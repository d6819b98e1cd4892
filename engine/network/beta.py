"""Generates what joins do when a fact arrives from the right or a match from the left.

Order matters throughout. A fact meets waiting matches newest first; a match meets facts oldest first;
successors are visited newest first; and everything downstream finishes before the next item starts.
"""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from ..source import Source
from . import links, scans
from .frame import NO_LINK, Cell, Frame, Held, entry_cell
from .nodes import GroupInput, Join, Kind, Node, Terminal
from .routines import Function, Routine

if TYPE_CHECKING:
    from .network import Network

MAX_FUSED = 8  # joins, one inside the other: Python nests no more than 20 loops
DEEPEST_COUNTED = 3  # further down, fusing a hot join seldom repays the counting and the compiling
MOST_LINES = 300  # of a function that takes in others


def from_left(network: Network, node: Node) -> Function:
    """The function that takes a match into `node`."""
    frame = Frame(network, Source("match"))
    if len(node.chain) <= DEEPEST_COUNTED:
        network.routines.count_calls(frame.source)
    receive(frame, node, frame.hold("match", node))
    return frame.source.function()


def from_right(network: Network, join: Join) -> Function:
    assert join.end
    frame = Frame(network, Source("entry"))
    network.routines.count_calls(frame.source)
    _meet_waiting(frame, join, entry_cell("entry", join.end))
    return frame.source.function()


def release(network: Network, join: Join) -> Function:
    """The function for a gate whose blocker has gone."""
    frame = Frame(network, source := Source("gate"))
    if join.removed:  # a blocker may still hold its gates
        return source.function()
    source.line("passage, _, match = gate")
    link = frame.hold("match", join)
    # CLIPS withdraws what an `exists` passed even from a match that is about to go.
    withdraws = join.kind is Kind.EXISTS and network.is_linked(join)
    with frame.when(f"{link} or {link} is None" if withdraws else frame.is_live(join, link)) as inner:
        source.line(f"if {is_blocked(inner, join, inner.key(join.key), 'gate')}: return")
        if join.kind is Kind.NOT:
            _open(inner, join, "gate", link)
        else:
            _close(inner, join, "gate", "passage")
    return source.function()


def _fuses(frame: Frame, routine: Routine) -> bool:
    frame.network.routines.note_call(routine)
    return routine.is_hot and frame.fused < MAX_FUSED and frame.source.line_number < MOST_LINES


def offer(frame: Frame, join: Join, entry: Cell) -> None:
    """A fact that has just been stored comes to a join from the right."""
    routine = frame.network.routines.get(from_right, join)
    if (log := frame.network.screens.log(join)) is not None:
        frame.source.line(f"{frame.source.ref(log)}.append({entry.name})")
    elif (join.parent is None and not join.is_gated) or frame.network.thrift.borrows(join):
        _meet_waiting(frame, join, entry)
    elif _fuses(frame, routine):
        with frame.when(frame.source.ref(join.memory) if join.key else None) as inner:
            _meet_waiting(inner, join, entry)
    else:
        frame.source.line(
            f"if {frame.source.ref(join.memory)}: {frame.source.ref(routine)}.call({entry.name})"
        )


def _meet_waiting(outer: Frame, join: Join, entry: Cell) -> None:
    assert join.end
    frame = outer.fork()
    frame.cells, frame.held = {join.level: entry}, None
    frame.known = outer.known  # no block has been opened yet
    frame.fused += 1
    if join.is_gated:
        _block_waiting(frame, join, frame.own_key(join.end, join.level), entry)
    elif join.parent is None:
        with scans.matching(frame, join) as matched:
            _pass_on(matched, join, NO_LINK, entry)
    else:
        key = frame.own_key(join.end, join.level)
        with scans.waiting(frame, join, key) as (inner, _, link), scans.matching(inner, join) as matched:
            _pass_on(matched, join, link, entry)


def receive(frame: Frame, node: Node, link: str) -> None:
    if node.arrivals is not None:
        cells = frame.cells_text(len(node.chain))
        frame.source.line(f"{frame.source.ref(node.arrivals)}.append(({cells}))")
    with frame.when(frame.has(scans.left_needs(node))) as inner:
        if isinstance(node, Terminal):
            _activate(inner, node, link)
        elif isinstance(node, GroupInput):
            _enter_group(inner, node, link)
        elif isinstance(node, Join) and (log := frame.network.screens.log(node)) is not None:
            frame.source.line(f"{frame.source.ref(log)}.append({inner.match(node.level, link)})")
            with without_gate(inner, node) as passed:
                _pass_on(passed, node, link, None)
        elif isinstance(node, Join):
            _enter_join(inner, node, link)


@contextmanager
def without_gate(frame: Frame, join: Join) -> Iterator[Frame]:
    """The block for a match that gets past a `not` or `exists` as things stand."""
    blocked = frame.network.screens.is_blocked(frame, join)
    with frame.when(f"not {blocked}" if join.kind is Kind.NOT else blocked) as free:
        free.cells[join.level] = Cell(free.source.local(), is_fact=False)
        free.source.line(f"{free.cells[join.level].name} = [None]")
        with free.when(free.passes(join.gate_checks, join)) as passed:
            yield passed


def _enter_join(outer: Frame, join: Join, link: str) -> None:
    source, key = outer.source, outer.key(join.key)
    frame = outer.fork()
    frame.fused += 1
    if not frame.network.thrift.borrows(join):
        match = frame.match(join.level, link)
        frame.held = Held(match := frame.keep(match), join.level, link)
        item = frame.keep(f"[None, {source.ref(join)}, {match}]") if join.is_gated else match
        frame.store(join.memory, key, item)
    if join.is_gated:
        blocked = is_blocked(frame, join, key, item)
        with frame.when(blocked if join.kind is Kind.EXISTS else f"not {blocked}") as inner:
            _open(inner, join, item, link)
    else:
        with scans.entries(frame, join, key) as (inner, entry):
            _pass_on(inner, join, link, entry)


def _pass_on(frame: Frame, join: Join, parent_link: str, entry: Cell | None) -> None:
    source, network = frame.source, frame.network
    for node in reversed(join.successors):
        link = NO_LINK
        if network.is_linked(node):
            link = source.local()
            source.line(f"{link} = [{parent_link}]")
            if parent_link != NO_LINK:
                source.line(f"{parent_link}.append({link})")
            if entry:
                depend(source, entry, _ranked(source, join, entry, links.sever_directly, link))
        if isinstance(node, Terminal):
            receive(frame, node, link)
            continue
        routine = network.routines.get(from_left, node)
        if (postponer := network.postponer(node)) and postponer.is_wanted:
            network.routines.note_call(routine)
            source.line(f"{source.ref(postponer)}.enter({frame.match(join.level + 1, link)})")
        elif _fuses(frame, routine):
            receive(frame, node, link)
        else:
            source.line(f"{source.ref(routine)}.call({frame.match(join.level + 1, link)})")


def _ranked(source: Source, join: Join, entry: Cell, action: Function, item: str) -> str:
    assert join.end
    step, _, kind = rank = links.rank(join.end, action)
    text = f"({source.ref(step)}, {entry.name}.serial, {kind})" if entry.is_fit else source.ref(rank)
    return f"({text}, {source.ref(action)}, {item})"


def depend(source: Source, entry: Cell, item: str) -> None:
    source.line(f"if {entry.element}.dependents is None: {entry.element}.dependents = [{item}]")
    source.line(f"else: {entry.element}.dependents.append({item})")


def _hold(frame: Frame, join: Join, blocker: Cell, gate: str) -> None:
    source = frame.source
    if join.end is None:
        source.line(f"{blocker.name}.gates.append({gate})")
        return
    frame.resolve(source.ref(join.end.relation.blocked_searches))
    depend(source, blocker, _ranked(source, join, blocker, links.release, gate) if blocker.is_fit else gate)


def is_blocked(frame: Frame, join: Join, key: str, gate: str | None) -> str:
    """Look for the oldest blocker of the match in hand, and let it hold `gate`."""
    if join.kind is Kind.TEST:
        return "False"
    source, blocked = frame.source, frame.source.local()
    source.line(f"{blocked} = False")
    with scans.entries(frame, join, key) as (_, blocker):
        if gate:
            _hold(frame, join, blocker, gate)
        source.line(f"{blocked} = True; break")
    return blocked


def _block_waiting(frame: Frame, join: Join, key: str, blocker: Cell) -> None:
    with scans.waiting(frame, join, key) as (inner, gate, link), scans.matching(inner, join) as matched:
        _hold(frame, join, blocker, gate)
        if join.kind is Kind.NOT:
            _close(matched, join, gate, f"{gate}[0]")
        else:
            _open(matched.fork(), join, gate, link)


def _open(frame: Frame, join: Join, gate: str, link: str) -> None:
    source, passage = frame.source, frame.source.local()
    linked = frame.network.is_linked(join) and join.parent is not None
    source.line(f"{passage} = {gate}[0] = [{link if linked else None}]")
    if linked:
        source.line(f"{link}.append({passage})")
    frame.cells[join.level] = Cell(passage, is_fact=False)
    with frame.when(frame.passes(join.gate_checks, join)) as inner:
        _pass_on(inner, join, passage, None)


def _close(frame: Frame, join: Join, gate: str, passage: str) -> None:
    source, network = frame.source, frame.network
    if network.journal:
        source.line(f"{source.ref(network.journal.changes)}.append({passage})")
    source.line(f"{source.ref(links.sever)}({passage})" if network.is_linked(join) else f"{passage}.clear()")
    source.line(f"{gate}[0] = None")


def _enter_group(frame: Frame, group: GroupInput, link: str) -> None:
    source, blocker = frame.source, frame.source.local()
    key = frame.key(group.join.key)
    source.line(f"{blocker} = {source.ref(links.InnerMatch)}()")
    source.line(f"{link}.append({blocker})")
    frame.store(group.memory, key, frame.match(len(group.chain), blocker))
    outer = frame.fork()
    outer.cells = {}
    outer.fused += 1
    _block_waiting(outer, group.join, key, Cell(blocker))


def _activate(frame: Frame, terminal: Terminal, link: str) -> None:
    source, network, level = frame.source, frame.network, terminal.level
    match = f"({source.ref(terminal)}, {frame.cells_text(len(terminal.chain))}{link})"
    if network.journal:
        source.line(f"{source.ref(network.journal.matches)}.append(made := {match})")
        match = "made"
    if network.announces(terminal):
        source.line(f"{source.ref(network.agenda)}.activate({match})")
        return
    name = source.ref(level)
    source.line(f"{source.ref(level.matches)}.append({match})")
    source.line(f"if {name}.asleep: {name}.wake()")
