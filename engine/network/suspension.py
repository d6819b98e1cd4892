"""Puts off a search whose results may never be wanted.

A control fact, such as `(phase seat)`, can start a search that makes thousands of activations, of which the
first to fire retracts the control fact. So a match that enters such a part of the network is *suspended*: it
takes the activations' place on the agenda, and yields them one by one, last first, storing nothing. If a fact
is about to change what the search would find, the search is run in full first, as if on time.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any

from defrule.network import beta, scans
from defrule.network.checks import predicates
from defrule.network.frame import Cell, Frame, entry_cell
from defrule.network.nodes import STALE, Join, Kind, Node, Terminal, element_in
from defrule.source import Source

if TYPE_CHECKING:
    from defrule.agenda import Level, Match
    from defrule.network.network import Network

MAX_PATIENCE = 8  # searches in a row that may be needed after all, before a join stops putting them off
MAX_SEARCH_DEPTH = 8  # joins below, each a nested loop in one function


class Postponer:
    """Suspends the matches that enter one join, for as long as that pays."""

    def __init__(self, network: Network, join: Join, level: Level) -> None:
        joins = [node for node in join.below() if isinstance(node, Join) and node.end]
        self.network, self.join, self.level = network, join, level
        self.reads = {node.end.relation for node in joins if node.end}
        self.blockers = {node.end.relation for node in joins if node.end and node.is_gated}
        self.patience = 2
        self.run = network.routines.get(beta.from_left, join)
        self.search = network.routines.get(_search, join)

    @property
    def patient(self) -> bool:
        return self.patience > 0

    def suspend(self, *cells: Any) -> None:
        network = self.network
        if earlier := network.suspended.get(self):
            earlier.resolve()
        if self.patient and not network.resolving:
            network.suspended[self] = suspension = Suspension(self, cells)
            self.level.push((suspension,))
        else:
            self.run.call(*cells, None)


def postponer(network: Network, join: Join) -> Postponer | None:
    """None if anyone could tell that the search below `join` was put off, or if it cannot pay."""
    if join.kind is not Kind.JOIN or any(upper.kind is not Kind.JOIN for upper in join.chain):
        return None
    above = {upper.end.relation for upper in join.chain if upper.end}
    levels = set()
    for node in join.below():
        if network.is_linked(node) or len(node.chain) > join.level + MAX_SEARCH_DEPTH:
            return None
        if isinstance(node, Terminal):
            if network.announces(node):
                return None
            levels.add(node.level)
        elif isinstance(node, Join):
            tests = predicates([*node.checks, *node.gate_checks])
            if (node.end and node.end.relation in above) or not all(map(network.is_pure, tests)):
                return None
    return Postponer(network, join, levels.pop()) if len(levels) == 1 else None


class Suspension:
    """On the agenda it stands where a terminal would, so it has a terminal's `fire` and `is_live`."""

    def __init__(self, postponer: Postponer, cells: tuple[Any, ...]) -> None:
        self.postponer = postponer
        self.cells = cells
        self.elements = [element for cell in cells if (element := element_in(cell))]
        self.search: Iterator[Match] | None = None
        self.yielded: set[tuple[Any, ...]] = set()
        self.results: list[Match] | None = None  # once the search has been run in full
        self.fire = _Call(self._unfold)
        self.is_live = _Call(lambda _: self.is_alive())

    def is_alive(self) -> bool:
        return all(element.alive for element in self.elements)

    def _unfold(self, match: Match) -> str:
        """Put the next activation on top of the agenda."""
        matches = self.postponer.level.matches
        if self.results is not None:
            matches += self.results
        elif self.is_alive():
            self.search = self.search or self.postponer.search.call(*self.cells)
            if found := next(self.search, None):
                self.yielded.add(_identity(found))
                matches += (match, found)
        return STALE

    def resolve(self) -> None:
        """Run the search in full, unless its match has died."""
        postponer = self.postponer
        network, matches = postponer.network, postponer.level.matches
        del network.suspended[postponer]
        if not self.is_alive():
            postponer.patience = min(postponer.patience + 2, MAX_PATIENCE)
            self.results = []
            return
        postponer.patience -= 1
        if not postponer.patient:
            postponer.run.rewrite_callers()
        start, resolving, network.resolving = len(matches), network.resolving, True
        postponer.run.call(*self.cells, None)
        network.resolving = resolving
        self.results = matches[start:]
        del matches[start:]
        if self.yielded:
            self.results = [match for match in self.results if _identity(match) not in self.yielded]


class _Call:
    def __init__(self, call: Callable[[Match], Any]) -> None:
        self.call = call


def _identity(match: Match) -> tuple[Any, ...]:
    return tuple(cell for cell in match if type(cell) is not list)


def _search(network: Network, join: Join) -> Callable[..., Iterator[Match]]:
    names = [f"cell{level}" for level in range(join.level)]
    frame = Frame(network, Source(*names))
    frame.name_cells(join.chain, names)
    _write_search(frame, join)
    return frame.source.function()


def _write_search(outer: Frame, node: Node) -> None:
    source = outer.source
    with outer.when(outer.has(scans.left_needs(node))) as frame:
        if not isinstance(node, Join):
            source.line(f"yield ({', '.join([source.ref(node), *frame.names(len(node.chain))])}, None)")
            return
        assert node.end
        key = frame.key(node.key)
        if node.is_gated:
            blocked = beta.is_blocked(frame, node, key, None)
            with frame.when(f"not {blocked}" if node.kind is Kind.NOT else blocked) as free:
                free.cells[node.level] = Cell(free.keep("[None]"), is_fact=False)
                with free.when(free.passes(node.gate_checks, node)) as passed:
                    for successor in node.successors:
                        _write_search(passed, successor)
            return
        inner = frame.fork()
        entry = inner.cells[node.level] = entry_cell(source.local(), node.end)
        with (
            source.block(f"for {entry.name} in reversed({source.ref(node.end.memory)}.get({key}, ()))"),
            source.block(f"if {entry.element}.alive"),
            scans.matching(inner, node) as matched,
        ):
            for successor in node.successors:
                _write_search(matched, successor)
