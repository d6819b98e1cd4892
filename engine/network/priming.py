"""Feeds the nodes of a rule that is added while there are already matches or facts."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from typing import TYPE_CHECKING, Any

from ..source import Source
from . import alpha, beta, links, scans
from .frame import Frame, entry_cell
from .layout import Addition
from .nodes import GroupInput, Join, Kind, Node, are_live, element_in

if TYPE_CHECKING:
    from .network import Network

Cells = tuple[Any, ...]


def start(network: Network, first_joins: Iterable[Node]) -> None:
    """Send the empty match into the first joins that do not wait for a fact."""
    joins = [join for join in first_joins if isinstance(join, Join)]
    for kind in (Kind.EXISTS, Kind.TEST, Kind.NOT):
        for join in reversed(joins):
            if join.kind is kind:
                network.routines.get(beta.from_left, join).call((None,))


def stop(network: Network) -> None:
    """Withdraw what `start` let through, as CLIPS does before a reset retracts the facts."""
    joins = [join for join in network.layout.first_joins if isinstance(join, Join)]
    for kind in (Kind.TEST, Kind.NOT):
        for join in reversed(joins):
            for gate in join.memory.pop(None, ()) if join.kind is kind else ():
                passage, gate[0], gate[2] = gate[0], None, ([],)  # an empty link: nothing will release it
                if passage:
                    if network.journal:
                        network.journal.changes.append(passage)
                    links.sever(passage)


def prime(network: Network, added: Addition) -> None:
    new = set(added.nodes)
    topmost = [node for node in added.nodes if node.parent not in new]
    # Replays are gathered before any is run, and blockers go first, so that no match passes twice or wrongly.
    replays = [(node, _replay(network, node.parent, new) if node.parent else []) for node in topmost]
    for node, matches in sorted(replays, key=lambda replay: not isinstance(replay[0], GroupInput)):
        for cells in reversed(matches):
            feed(network, node, cells)
        if isinstance(node, Join) and node.parent is None:
            if node.kind is Kind.JOIN:
                for (entry,) in entries(network, node):
                    network.routines.get(beta.from_right, node).call(entry)
            elif network.started:
                start(network, [node])
    relations = {end.relation for end in added.ends if end.relation.table}
    walks = {r: alpha.walk(network, network.layout.trees[r], r, alpha.towards(added.ends)) for r in relations}
    for element in sorted((e for r in relations for e in r.table.values()), key=lambda e: e.index):
        walks[element.relation](element)


def feed(network: Network, node: Node, cells: Cells) -> None:
    """Send into `node` a match that was made earlier."""
    link = links.adopt(*cells) if network.is_linked(node) else None
    network.routines.get(beta.from_left, node).call((link, *cells))


def _replay(network: Network, parent: Join, new: set[Node]) -> list[Cells]:
    """The memory of the frontmost old successor. If that was added late too, its order is not by age."""
    front = next(node for node in reversed(parent.successors) if node not in new)
    return outputs(network, parent) if front.arrivals is None else list(filter(are_live, front.arrivals))


def outputs(network: Network, join: Join) -> list[Cells]:
    """The live matches that have left `join`, oldest first."""
    if network.thrift.is_borrowing(join) or join in network.screens.logs:
        network.regenerate()
    if not (join.memory or (join.parent is None and join.end and join.end.relation.table)):
        return []
    return sorted(network.routines.get(_outputs, join).call(), key=_age)


def entries(network: Network, join: Join) -> list[Cells]:
    """The live facts in a join's right memory, oldest first."""
    assert join.end
    if join.end.relation.table:
        network.thrift.need(join.end)
    entries = [(entry,) for bucket in join.end.memory.values() for entry in bucket]
    return sorted((cells for cells in entries if (e := element_in(cells[0])) and e.alive), key=_age)


def _age(cells: Cells) -> list[int]:
    """Orders matches as they were made: a fact that comes last meets the waiting matches newest first."""
    age: list[int] = []
    for element in filter(None, map(element_in, cells)):
        age = [element.tag, *(-tag for tag in age)] if age and element.tag > age[0] else [*age, element.tag]
    return age


def _outputs(network: Network, join: Join) -> Callable[[], Iterator[Cells]]:
    frame = Frame(network, source := Source())
    if join.kind is Kind.JOIN and join.parent is None:
        assert join.end
        frame.cells[0] = entry_cell("entry", join.end)
        with (
            source.block(f"for entry, in {source.ref(entries)}({source.ref(network)}, {source.ref(join)})"),
            scans.matching(frame, join),
        ):
            source.line("yield (entry,)")
        return source.function()
    frame.hold("match", join)
    live = frame.liveness(join.level, "alive")
    with (
        source.block(f"for key, bucket in {source.ref(join.memory)}.items()"),
        source.block(f"for {'passage, _, ' if join.is_gated else ''}match in bucket"),
        frame.when(" and ".join([*live, "passage"] if join.is_gated else live)) as inner,
    ):
        if join.is_gated:
            with inner.when(inner.passes(join.gate_checks, join)):
                source.line("yield (*match[1:], passage)")
        else:
            with scans.entries(inner, join, "key") as (_, entry):
                source.line(f"yield (*match[1:], {entry.name})")
    return source.function()
