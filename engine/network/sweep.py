"""Drops the dead matches that no search has come across.

Counting them would slow down every join, so the sweeper goes by how much the process has grown. It waits for
growth in proportion to what is live, and so takes a fixed share of the time.
"""

from __future__ import annotations

from collections.abc import Callable, Collection, Hashable, Iterator, Mapping
from functools import partial
from itertools import chain
from sys import getallocatedblocks
from typing import TYPE_CHECKING, Any

from ..kernel.elements import Element
from ..source import Source
from . import links
from .frame import Frame, entry_cell
from .nodes import End, GroupInput, Join, Memory, Owner, are_live
from .routines import Routine

if TYPE_CHECKING:
    from .network import Network

MIN_GROWTH = 150_000  # blocks of memory: about 10 MB
GROWTH_PER_ITEM = 6  # blocks
MIN_INTERVAL, MAX_INTERVAL = 8, 4096  # asserts between two looks
SHORT = 8  # a list that is not worth pruning
SAMPLE = 12
LONG = 500  # items in a bucket


class Sweeper:
    def __init__(self, network: Network, tables: Collection[Mapping[Any, Element]]) -> None:
        self.network, self.tables = network, tables
        self._interval = MIN_INTERVAL
        self._allowance = MIN_GROWTH
        self._floor = self._seen = 0  # blocks after the last sweep, and at the last look
        self._swept = self._gone = 0  # the time of the last sweep, and how many facts had gone by then

    def look(self, now: int) -> int:
        """Returns the time tag at which to look again. Nothing may be waiting to be matched."""
        blocks = getallocatedblocks()
        calm = blocks - self._seen < self._allowance // 4
        longest = MAX_INTERVAL + blocks // 100  # counting blocks takes longer as they grow
        self._interval = min(self._interval * 2, longest) if calm else max(self._interval // 4, MIN_INTERVAL)
        self._seen, self._floor = blocks, min(self._floor or blocks, blocks)
        if max(blocks - self._floor, now - self._swept) > self._allowance:
            gone = now - sum(map(len, self.tables))
            size = self._sweep() if gone != self._gone else blocks // 4
            self._allowance = max(MIN_GROWTH, GROWTH_PER_ITEM * size)
            self._floor = self._seen = getallocatedblocks()
            self._swept, self._gone = now, gone
        return now + self._interval

    def _sweep(self) -> int:
        """Returns how much is left."""
        network = self.network
        size = sum(map(len, self.tables)) + network.agenda.sweep()
        for owner in network.memories():
            items = [*chain.from_iterable(owner.memory.values())]
            hollow = len(owner.memory) > 2 * len(items) + SHORT
            if hollow or (len(items) > SHORT and not self._all_live(owner, _sample(items))):
                network.routines.get(_swept, owner).call()
                size += sum(map(len, owner.memory.values())) - len(items)
            self._prune_links(owner)
            size += 1 + len(items)
        for arrivals in filter(None, (node.arrivals for node in network.late_nodes)):
            arrivals[:] = filter(are_live, arrivals)
            size += len(arrivals)
        for element in (element for table in self.tables for element in table.values()):
            if element.dependents and len(element.dependents) > SHORT:
                element.dependents = dependents = list(filter(None, element.dependents))
                if not all(map(self._is_live, _sample(dependents))):
                    element.dependents = list(filter(self._is_live, dependents))
        return size

    def _all_live(self, owner: Owner, items: list[Any]) -> bool:
        is_live = self.network.routines.get(_is_live_item, owner)
        return all(is_live.call(item) for item in items)

    def _prune_links(self, owner: Owner) -> None:
        if isinstance(owner, End) or not self.network.is_linked(owner):
            return
        for item in (item for bucket in owner.memory.values() for item in bucket):
            if isinstance(owner, GroupInput):
                item[0].gates = list(filter(self._is_live, item[0].gates))
                continue
            for link in (item[2][0], item[0]) if owner.is_gated else (item[0],):
                if link and len(link) > 1:
                    link[1:] = filter(None, link[1:])

    def _is_live(self, dependent: Any) -> Any:
        if type(dependent) is tuple:
            _, action, dependent = dependent
            if action is not links.release:
                return dependent
        return dependent and self.network.routines.get(_is_live_item, dependent[1]).call(dependent)


def _sample(items: list[Any]) -> list[Any]:
    """A process often grows because it must. Then a few items, evenly spread, show that all is well."""
    return items[:: len(items) // SAMPLE | 1]


def _live_item(network: Network, source: Source, owner: Owner) -> str:
    if isinstance(owner, End):
        return f"{entry_cell('item', owner).element}.present"
    frame = Frame(network, source)
    link = frame.hold("item[2]" if isinstance(owner, Join) and owner.is_gated else "item", owner)
    return frame.is_live(owner, link) or "True"


def _is_live_item(network: Network, owner: Owner) -> Callable[..., Any]:
    source = Source("item")
    source.line(f"return {_live_item(network, source, owner)}")
    return source.function()


def tidy(network: Network, owner: Owner, for_blockers: bool) -> Callable[..., Any]:
    """The function that files a bucket again without its dead. A search may be walking the old list."""
    source = Source("key", "bucket")
    _write_tidying(network, source, owner)
    if for_blockers:
        line = partial(_Line, network.routines.get(_is_live_item, owner), owner.memory)
        source.line(f"if len(kept) > {LONG}: {source.ref(owner.memory)}[key] = {source.ref(line)}(key, kept)")
    return source.function()


class _Line(list[Any]):
    """A long bucket that remembers where its live items start.

    Where the oldest go first, as in a queue of jobs, each search for a blocker would step over the same dead.
    """

    def __init__(self, is_live: Routine, memory: Memory, key: Hashable, items: list[Any]) -> None:
        super().__init__(items)
        self._is_live, self._memory, self._key = is_live, memory, key
        self._start = 0

    def __iter__(self) -> Iterator[Any]:
        while self._start < len(self) and not self._is_live.call(self[self._start]):
            self._start += 1
        if 2 * self._start > len(self) and self._memory.get(self._key) is self:
            self._memory[self._key] = self[self._start :]
        items = super().__iter__()
        items.__setstate__(self._start)  # type: ignore[attr-defined]
        return items


def _swept(network: Network, owner: Owner) -> Callable[..., Any]:
    source = Source()
    with source.block(f"for key, bucket in list({source.ref(owner.memory)}.items())"):
        with source.block("for item in bucket"):
            source.line(f"if not ({_live_item(network, source, owner)}): break")
        with source.block("else"):
            source.line("if bucket: continue")
        _write_tidying(network, source, owner)
    return source.function()


def _write_tidying(network: Network, source: Source, owner: Owner) -> None:
    source.line("kept = []")
    with source.block("for item in bucket"):
        source.line(f"if {_live_item(network, source, owner)}: kept.append(item)")
    source.line(f"if kept: {source.ref(owner.memory)}[key] = kept")
    source.line(f"else: {source.ref(owner.memory)}.pop(key, None)")
