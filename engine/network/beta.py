"""Generates what joins do when a fact arrives from the right or a match from the left.

Order matters throughout. A fact meets waiting matches newest first; a match meets facts oldest first;
successors are visited newest first; and everything downstream finishes before the next item starts.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from heapq import heappush
from typing import TYPE_CHECKING, Any

from defrule.network import links
from defrule.network.checks import OWN, places
from defrule.network.frame import Cell, Frame, entry_cell
from defrule.network.nodes import End, GroupInput, Join, Kind, Needs, Node, Terminal
from defrule.source import Source

if TYPE_CHECKING:
    from defrule.network.network import Network

MAX_INLINED = 5  # joins fused into one function: calls cost time, but so does compiling
NO_LINK = "None"


def from_left(network: Network, node: Node) -> Callable[..., Any]:
    """The function that takes a match's cells and link into `node`."""
    names = [f"cell{level}" for level in range(len(node.chain))]
    frame = Frame(network, Source(*names, "link"))
    frame.name_cells(node.chain, names)
    JoinWriter(network, frame.source).receive(frame, node, "link")
    return frame.source.function()


def from_right(network: Network, join: Join) -> Callable[..., Any]:
    assert join.end
    frame = Frame(network, Source("entry"))
    JoinWriter(network, frame.source).from_right(frame, join, entry_cell("entry", join.end))
    return frame.source.function()


def release(network: Network, join: Join) -> Callable[..., Any]:
    frame = Frame(network, Source("gate"))
    JoinWriter(network, frame.source).release(frame, join)
    return frame.source.function()


def survivors(network: Network, owner: Join | End | GroupInput) -> Callable[..., Any]:
    """The function that files a bucket again without its dead. A search may be walking the old list."""
    frame = Frame(network, source := Source("key", "bucket"))
    if isinstance(owner, End):
        kept = f"[item for item in bucket if {entry_cell('item', owner).element}.present]"
    else:
        first = 2 if isinstance(owner, Join) and owner.is_gated else 0
        frame.name_cells(owner.chain, [f"item[{first + level}]" for level in range(len(owner.chain))])
        kept = f"[item for item in bucket if {_is_live(frame, owner, 'item[-1]')}]"
    source.line(f"kept = {kept}")
    source.line(f"if kept: {source.ref(owner.memory)}[key] = kept")
    source.line(f"else: {source.ref(owner.memory)}.pop(key, None)")
    return source.function()


def _flag(network: Network, node: Node) -> str:
    """A retracted fact is extended no further, unless someone could tell."""
    return "present" if network.is_linked(node) else "alive"


def _is_live(frame: Frame, node: Node, last: str) -> str:
    conditions = frame.liveness(len(node.chain), _flag(frame.network, node))
    if isinstance(node, GroupInput):
        conditions = [f"{last}.present", *(text for text in conditions if text.endswith(".present"))]
    elif frame.network.is_linked(node):
        conditions.append(f"({last} or {last} is None)")
    return " and ".join(conditions) or "True"


def left_needs(node: Node) -> list[Needs]:
    """The optional slots that a match must have to enter `node`, less those that it is sure to have."""
    certain = frozenset.intersection(*node.parent.needs) if node.parent else frozenset()
    return [frozenset(need for need in needs if need[0] < len(node.chain)) - certain for needs in node.needs]


class JoinWriter:
    def __init__(self, network: Network, source: Source) -> None:
        self.network, self.source = network, source
        self.inlined = 0

    def from_right(self, frame: Frame, join: Join, entry: Cell) -> None:
        assert join.end
        if self.inlined >= MAX_INLINED:
            self._call(from_right, join, [entry.name])
            return
        self.inlined += 1
        frame.cells = {OWN: entry}
        key = frame.own_key(join.end, OWN)
        frame.cells = {OWN: Cell("element")}
        inner = frame.fork()
        inner.cells = {join.level: entry}
        if join.is_gated:
            self._block_waiting(inner, join, key, entry)
        elif join.parent is None:
            with self.matching(inner, join) as matched:
                self._pass_on(matched, join, NO_LINK, entry)
        else:
            with (
                self._waiting(inner, join, key) as (waiting, _, link),
                self.matching(waiting, join) as matched,
            ):
                self._pass_on(matched, join, link, entry)

    def receive(self, frame: Frame, node: Node, link: str) -> None:
        with frame.when(frame.has(left_needs(node))) as inner:
            if isinstance(node, Terminal):
                self._activate(inner, node, link)
            elif isinstance(node, GroupInput):
                self._enter_group(inner, node, link)
            elif isinstance(node, Join):
                self.inlined += 1
                self._enter_join(inner, node, link)

    def release(self, frame: Frame, join: Join) -> None:
        source, names = self.source, frame.name_cells(join.chain)
        source.line(f"{', '.join(['passage', '_', *names, 'link'])} = gate")
        # CLIPS withdraws what an `exists` passed even from a match that is about to go.
        withdraws = join.kind is Kind.EXISTS and self.network.is_linked(join)
        with frame.when("link or link is None" if withdraws else _is_live(frame, join, "link")) as inner:
            source.line(f"if {self.is_blocked(inner, join, inner.key(join.key), 'gate')}: return")
            if join.kind is Kind.NOT:
                self._open(inner, join, "gate", self._adopted(inner, join, "link"))
            else:
                self._close(join, "gate", "passage")

    def _enter_join(self, frame: Frame, join: Join, link: str) -> None:
        source = self.source
        key, token = frame.key(join.key), source.local()
        cells = "".join(f"{name}, " for name in frame.names(join.level))
        if join.is_gated:
            source.line(f"{token} = [None, {source.ref(join)}, {cells}{link}]")
            frame.store(join.memory, key, token)
            blocked = self.is_blocked(frame, join, key, token)
            with frame.when(blocked if join.kind is Kind.EXISTS else f"not {blocked}") as inner:
                self._open(inner, join, token, link)
        else:
            source.line(f"{token} = ({cells}{link})")
            frame.store(join.memory, key, token)
            with self.entries(frame, join, key) as (inner, entry), self.matching(inner, join) as matched:
                self._pass_on(matched, join, link, entry)

    @contextmanager
    def _scan(self, owner: Join | End | GroupInput, key: str, charged: bool) -> Iterator[tuple[str, str]]:
        """Yields a bucket and a flag. Setting the flag, on meeting a dead item, has the bucket tidied."""
        source = self.source
        bucket, stale = source.local(), source.local()
        source.line(f"{bucket} = {source.ref(owner.memory)}.get({key})")
        with source.block(f"if {bucket}"):
            source.line(f"{stale} = False")
            if charged:
                source.line(f"{source.ref(self.network.meter)}.credit -= len({bucket})")
            yield bucket, stale
            with source.block(f"if {stale}"):
                self._call(survivors, owner, [key, bucket])

    @contextmanager
    def _waiting(self, frame: Frame, join: Join, key: str) -> Iterator[tuple[Frame, str, str]]:
        """Loop over the live matches in a left memory. Of gates, only those that have no blocker."""
        source, item, link = self.source, self.source.local(), self.source.local()
        with self._scan(join, key, not join.is_gated) as (bucket, stale):
            inner = frame.fork()
            inner.arguments(place for place in self._hoistable(join) if place.level == join.level)
            cells = ", ".join([*inner.name_cells(join.chain), link])
            target = item if join.is_gated else cells
            with source.block(f"for {target} in reversed({bucket})"):
                if join.is_gated:
                    source.line(f"if {item}[0] is {'' if join.kind is Kind.NOT else 'not '}None: continue")
                    source.line(f"_, _, {cells} = {item}")
                with source.block(f"if {_is_live(inner, join, link)}"):
                    yield inner, item, self._adopted(inner, join, link)
                source.line(f"else: {stale} = True")

    @contextmanager
    def entries(self, frame: Frame, join: Join, key: str) -> Iterator[tuple[Frame, Cell]]:
        """Loop over the live facts in a positive join's right memory."""
        assert join.end
        source, entry = self.source, entry_cell(self.source.local(), join.end)
        with self._scan(join.end, key, True) as (bucket, stale):
            inner = frame.fork()
            inner.arguments(place for place in self._hoistable(join) if place.level < join.level)
            inner.cells[join.level] = entry
            with source.block(f"for {entry.name} in {bucket}"):
                with source.block(f"if {entry.element}.{_flag(self.network, join)}"):
                    yield inner, entry
                source.line(f"else: {stale} = True")

    def _hoistable(self, join: Join) -> list[Any]:
        """The places that a loop's checks read, where it is safe to read them ahead of the loop."""
        return [] if any(self._right_needs(join)) else list(places(join.checks))

    def _right_needs(self, join: Join) -> list[Needs]:
        if join.end is None:
            return [frozenset()]
        certain = {slot for _, _, slot in frozenset.intersection(*join.end.needs)}
        return [
            frozenset(need for need in needs if need[0] == join.level and need[2] not in certain)
            for needs in join.needs
        ]

    @contextmanager
    def matching(self, frame: Frame, join: Join) -> Iterator[Frame]:
        with (
            frame.when(frame.has(self._right_needs(join))) as complete,
            complete.when(complete.passes(join.checks, join)) as matched,
        ):
            yield matched

    def _pass_on(self, frame: Frame, join: Join, parent_link: str, entry: Cell | None) -> None:
        source = self.source
        for node in reversed(join.successors):
            link = NO_LINK
            if self.network.is_linked(node):
                link = source.local()
                source.line(f"{link} = [{parent_link}]")
                if parent_link != NO_LINK:
                    source.line(f"{parent_link}.append({link})")
                if entry:
                    self._depend(entry, self._ranked(join, entry, links.LINK, link))
            cells = frame.names(join.level + 1)
            if postponer := self.network.postponer(node):
                with source.block(f"if {source.ref(postponer)}.patient"):
                    source.line(f"{source.ref(postponer)}.suspend({', '.join(cells)})")
                with source.block("else"):
                    self._call(from_left, node, [*cells, link])
            elif isinstance(node, Terminal) or self.inlined < MAX_INLINED:
                self.receive(frame, node, link)
            else:
                self._call(from_left, node, [*cells, link])

    def _ranked(self, join: Join, entry: Cell, kind: int, item: str) -> str:
        return (
            f"({self.source.ref(join.end)}, {f'{entry.name}.serial' if entry.is_fit else 0}, {kind}, {item})"
        )

    def _depend(self, entry: Cell, item: str) -> None:
        self.source.line(f"if {entry.element}.dependents is None: {entry.element}.dependents = [{item}]")
        self.source.line(f"else: {entry.element}.dependents.append({item})")

    def _hold(self, join: Join, blocker: Cell, gate: str) -> None:
        if join.group:
            self.source.line(f"{blocker.name}.gates.append({gate})")
        else:
            self._depend(blocker, self._ranked(join, blocker, links.GATE, gate) if blocker.is_fit else gate)

    def is_blocked(self, frame: Frame, join: Join, key: str, gate: str | None) -> str:
        """Look for the oldest blocker of the match in hand, and let it hold `gate`."""
        source, owner = self.source, join.end or join.group
        if owner is None:
            return "False"
        blocked, bucket, dead, inner = source.local(), source.local(), source.local(), frame.fork()
        source.line(f"{blocked} = False")
        source.line(f"{bucket} = {source.ref(owner.memory)}.get({key})")
        with source.block(f"if {bucket}"):
            source.line(f"{dead} = 0")
            if isinstance(owner, GroupInput):
                blocker = Cell(source.local())
                target = ", ".join([*inner.name_cells(owner.chain), blocker.name])
                live = _is_live(inner, owner, blocker.name)
            else:
                inner.arguments(place for place in self._hoistable(join) if place.level < join.level)
                blocker = inner.cells[join.level] = entry_cell(source.local(), owner)
                target, live = blocker.name, f"{blocker.element}.present"
            with source.block(f"for {target} in {bucket}"):
                with source.block(f"if {live}"), self.matching(inner, join):
                    if gate:
                        self._hold(join, blocker, gate)
                    source.line(f"{blocked} = True")
                    source.line("break")
                source.line(f"else: {dead} += 1")
            # The search stops at the first blocker, so a whole pass must be earned by the dead that it met.
            with source.block(f"if {dead} and {dead} * {dead} * 8 >= len({bucket})"):
                self._call(survivors, owner, [key, bucket])
        return blocked

    def _block_waiting(self, frame: Frame, join: Join, key: str, blocker: Cell) -> None:
        with (
            self._waiting(frame, join, key) as (waiting, gate, link),
            self.matching(waiting, join) as matched,
        ):
            self._hold(join, blocker, gate)
            if join.kind is Kind.NOT:
                self._close(join, gate, f"{gate}[0]")
            else:
                self._open(matched.fork(), join, gate, link)

    def _open(self, frame: Frame, join: Join, gate: str, link: str) -> None:
        source, passage = self.source, self.source.local()
        linked = self.network.is_linked(join) and join.parent is not None
        source.line(f"{passage} = {gate}[0] = [{link if linked else None}]")
        if linked:
            source.line(f"{link}.append({passage})")
        frame.cells[join.level] = Cell(passage, is_fact=False)
        with frame.when(frame.passes(join.gate_checks, join)) as inner:
            self._pass_on(inner, join, passage, None)

    def _close(self, join: Join, gate: str, passage: str) -> None:
        linked = self.network.is_linked(join)
        if journal := self.network.journal:
            self.source.line(f"{self.source.ref(journal.changes)}.append({passage})")
        self.source.line(f"{self.source.ref(links.sever)}({passage})" if linked else f"{passage}.clear()")
        self.source.line(f"{gate}[0] = None")

    def _adopted(self, frame: Frame, join: Join, link: str) -> str:
        """A match that was made before links were wanted gets one when it is next extended."""
        if not self.network.is_linked(join) or join.parent is None:
            return NO_LINK
        cells = ", ".join(frame.names(join.level))
        self.source.line(f"if {link} is None: {link} = {self.source.ref(links.adopt)}({cells})")
        return link

    def _enter_group(self, frame: Frame, group: GroupInput, link: str) -> None:
        source, blocker, token = self.source, self.source.local(), self.source.local()
        self.inlined += 1
        key = frame.key(group.join.key)
        source.line(f"{blocker} = {source.ref(links.InnerMatch)}()")
        source.line(f"{link}.append({blocker})")
        source.line(f"{token} = ({', '.join(frame.names(len(group.chain)))}, {blocker})")
        frame.store(group.memory, key, token)
        outer = frame.fork()
        outer.cells = {}
        self._block_waiting(outer, group.join, key, Cell(blocker))

    def _activate(self, frame: Frame, terminal: Terminal, link: str) -> None:
        source, level = self.source, terminal.level
        match = f"({', '.join([source.ref(terminal), *frame.names(len(terminal.chain)), link])})"
        if journal := self.network.journal:
            source.line(f"{source.ref(journal.matches)}.append(made := {match})")
            match = "made"
        if self.network.announces(terminal):
            source.line(f"{source.ref(self.network.agenda)}.activate({match})")
            return
        source.line(f"{source.ref(level.matches)}.append({match})")
        with source.block(f"if {source.ref(level)}.asleep"):
            source.line(f"{source.ref(level)}.asleep = False")
            source.line(f"{source.ref(heappush)}({source.ref(level.heap)}, {source.ref(level.entry)})")

    def _call(self, generator: Callable[..., Any], node: object, arguments: list[str]) -> None:
        routine = self.network.routine(generator, node)
        self.source.line(f"{self.source.ref(routine)}.call({', '.join(arguments)})")
