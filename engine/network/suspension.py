"""Puts off a search whose results may never be wanted.

A control fact, such as `(phase seat)`, can start a search that makes thousands of activations, of which the
first to fire retracts the control fact. So a match that enters such a part of the network is *suspended*: it
takes the activations' place on the agenda, and yields them one by one, last first, storing nothing. If a fact
is about to change what the search would find, or to block another match that would then be out of turn, the
search is run in full first, as if on time.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from itertools import count
from typing import TYPE_CHECKING, Any

from ..source import Source
from . import beta, scans
from .checks import predicates
from .frame import Frame, entry_cell
from .nodes import STALE, Join, Node, Terminal, are_live
from .routines import Routine

if TYPE_CHECKING:
    from ..kernel.agenda import Level, Match
    from .network import Network

PROBES = 200  # searches that are run in full, to see whether any is large
LARGE = 8  # activations
MAX_PATIENCE = 8  # searches in a row that may be needed after all, before a join stops putting them off
MAX_SEARCH_DEPTH = 8  # joins below, each a nested loop in one function
_serials = count()


class Postponer:
    """Suspends the matches that enter one join, once its searches prove large and while that pays."""

    def __init__(self, network: Network, join: Join, level: Level) -> None:
        self.network, self.level = network, level
        self.ends = [
            (node.end, node.is_gated) for node in join.below() if isinstance(node, Join) and node.end
        ]
        self.probes = PROBES
        self.patience = 0
        self.waiting: Suspension | None = None
        self.run = network.routines.get(beta.from_left, join)
        self.search = network.routines.get(_search, join)

    @property
    def is_wanted(self) -> bool:
        return self.probes > 0 or self.patience > 0

    def enter(self, match: Match) -> None:
        if self.waiting:
            self.resolve()
        if self.patience > 0 and not self.network.resolving:
            self.waiting = Suspension(self, match[1:])
            self.level.push((self.waiting,))
            for end, is_gated in self.ends:
                end.relation.searches[self] = None
                if is_gated:
                    end.relation.blocked_searches[self] = None
            return
        before = len(self.level.matches)
        self.run.call(match)
        if self.probes > 0:
            self.probes -= 1
            if len(self.level.matches) - before >= LARGE:
                self.probes, self.patience = 0, 2
            elif not self.probes:
                self.run.rewrite_callers()

    def resolve(self) -> None:
        """Run the suspended search in full, unless its match has died."""
        waiting, self.waiting = self.waiting, None
        if waiting is None:
            return
        waiting.results = []
        if not are_live(waiting.cells):
            self.patience = min(self.patience + 2, MAX_PATIENCE)
            return
        self.patience -= 1
        if not self.is_wanted:
            self.run.rewrite_callers()
        for rival in [rival for end, _ in self.ends for rival in end.relation.blocked_searches]:
            if rival.waiting and rival.waiting.serial < waiting.serial:  # a blocker holds gates in order
                rival.resolve()
        network, matches = self.network, self.level.matches
        waiting.take_back(matches)
        start, resolving, network.resolving = len(matches), network.resolving, True
        self.run.call((None, *waiting.cells))
        network.resolving = resolving
        waiting.results = matches[start:]
        del matches[start:]
        if waiting.yielded:
            yielded = set(map(_identity, waiting.yielded))
            waiting.results = [match for match in waiting.results if _identity(match) not in yielded]


def postponer(network: Network, join: Node) -> Postponer | None:
    """None if anyone could tell that the search below `join` was put off, or if it cannot pay."""
    if not isinstance(join, Join) or any(each.is_gated for each in (*join.chain, join)):
        return None
    above = {upper.end.relation for upper in join.chain if upper.end}
    if all(above.isdisjoint(node.handled) for node in join.below() if isinstance(node, Terminal)):
        return None  # no rule below retracts what started the search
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

    __slots__ = ("cells", "postponer", "results", "search", "serial", "yielded")

    fire = Routine(lambda: _unfold)
    is_live = Routine(lambda: lambda match: are_live(match[0].cells))
    waits = False

    def __init__(self, postponer: Postponer, cells: tuple[Any, ...]) -> None:
        self.postponer = postponer
        self.cells = cells
        self.serial = next(_serials)
        self.search: Iterator[Match] | None = None
        self.yielded: list[Match] = []
        self.results: list[Match] | None = None  # once the search has been run in full

    def take_back(self, matches: list[Match]) -> None:
        """Its last result may not have fired. No blocker can reach that copy, so the real one takes over."""
        for position in reversed(range(len(matches)) if self.yielded else ()):
            if matches[position][0] is self:
                return
            if matches[position] is self.yielded[-1]:
                self.yielded.pop()
                matches[position] = (spent := Suspension(self.postponer, self.cells),)
                spent.results = []
                return


def _unfold(match: Match) -> bool:
    """Put a suspension's next activation on top of the agenda."""
    suspension: Suspension = match[0]
    matches = suspension.postponer.level.matches
    if suspension.results is not None:
        matches += suspension.results
    elif are_live(suspension.cells):
        suspension.search = suspension.search or suspension.postponer.search.call((None, *suspension.cells))
        if found := next(suspension.search, None):
            suspension.yielded.append(found)
            matches += (match, found)
    return STALE


def _identity(match: Match) -> tuple[Any, ...]:
    return tuple(cell for cell in match if type(cell) is not list)


def _search(network: Network, join: Join) -> Callable[..., Iterator[Match]]:
    frame = Frame(network, Source("match"))
    frame.hold("match", join)
    _write_search(frame, join)
    return frame.source.function()


def _write_search(outer: Frame, node: Node) -> None:
    source = outer.source
    with outer.when(outer.has(scans.left_needs(node))) as frame:
        if not isinstance(node, Join):
            source.line(f"yield ({source.ref(node)}, {frame.cells_text(len(node.chain))}None)")
            return
        assert node.end
        if node.is_gated:
            with beta.without_gate(frame, node) as passed:
                for successor in node.successors:
                    _write_search(passed, successor)
            return
        key = frame.key(node.key)
        frame.network.thrift.need(node.end)
        inner = frame.fork()
        entry = inner.cells[node.level] = entry_cell(source.local(), node.end)
        with (
            source.block(f"for {entry.name} in {source.ref(node.end.memory)}.get({key}, ())[::-1]"),
            source.block(f"if {entry.element}.alive"),
            scans.matching(inner, node) as matched,
        ):
            for successor in node.successors:
                _write_search(matched, successor)
